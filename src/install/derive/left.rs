//! Reads the end of a run for what [`super::derive`] needs to know beside the tree.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use lgtmit_sandbox::command::switches_user;
use lgtmit_sandbox::trace::{Exec, FileEvent, FileOp};
use lgtmit_sandbox::{Ran, Trace, Untrusted, in_tree};

use super::accounts::Accounts;
use super::consulted::consulted;
use super::{Afterwards, Blind, Deletions, Given, Left, Sought, StandsFor};
use crate::install::describe::Speller;
use crate::install::disk::{Status, is_within, resolved};
use crate::install::receipt::Own;

pub const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

impl Left {
    /// `named` are the places that the user chose, which last even in a temporary folder.
    pub fn new(
        tree: PathBuf,
        ran: &mut Ran,
        named: &[PathBuf],
        own: &Own,
        most_bytes: u64,
    ) -> Self {
        let (mut given, kept) = (
            std::mem::take(&mut ran.given),
            std::mem::take(&mut ran.kept),
        );
        // The jail makes the way to its furniture where the machine lacks that too.
        let above = given.keys().flat_map(|path| path.ancestors().skip(1));
        let implied = above.filter(|it| !given.contains_key(*it) && !it.exists());
        for folder in implied.map(Path::to_owned).collect::<Vec<_>>() {
            given.insert(folder, Given::Folder { mode: 0o755 });
        }

        let trace = &ran.trace;
        let home = resolved(Path::new(&trace.home));
        let is_linked = home.as_os_str() != &*trace.home;
        let place = |path: &Untrusted| {
            let spelled = PathBuf::from(OsString::from_vec(trace.path_bytes(path)));
            match is_linked.then(|| spelled.strip_prefix(&trace.home)) {
                Some(Ok(rest)) => home.components().chain(rest.components()).collect(),
                _ => spelled,
            }
        };
        let anew = trace.files.iter().filter(|it| writes_anew(it));
        let rewritten = anew.map(|it| place(&it.path));
        let is_layered = |it: &Path| kept.layered.iter().any(|top| is_within(it, top));
        let rewritten = rewritten.filter(|it| given.contains_key(it) || is_layered(it));
        let rewritten: HashSet<PathBuf> = rewritten.collect();

        let renames =
            (trace.files.iter()).filter(|it| it.op == FileOp::Rename && it.result.is_ok());
        let moved = renames.filter_map(|it| it.from.as_ref()).map(place);
        let moved = moved
            .filter(|it| is_layered(it) && !own.covers(it))
            .collect();

        let is_new = |it: &&FileEvent| it.alters_content() && it.op != FileOp::Write;
        let remade = (trace.files.iter().filter(|_| !own.is_empty())).filter(is_new);
        let remade = remade.map(|it| place(&it.path));
        let remade = remade.filter(|it| own.made.contains_key(it)).collect();

        let moded = (trace.files.iter()).filter(|it| it.op == FileOp::Chmod && it.result.is_ok());
        let moded = moded.map(|it| place(&it.path)).filter(|it| it.exists());

        let temporary = TEMPORARY
            .map(|it| [it.into(), resolved(it.as_ref())])
            .concat();
        // A start-up file, or `~/.config`, may be a link to anywhere.
        let linked = ran.links.iter().filter(|it| it.0.raw().starts_with('~'));
        let chosen = linked.map(|it| place(&it.1)).chain([home.clone()]);
        let chosen = chosen.chain(named.iter().map(|it| resolved(it)));
        let is_jails = |it: &PathBuf| kept.foreign.iter().any(|own| it.starts_with(own));
        let (mut fleeting, lasting): (Vec<_>, Vec<_>) =
            chosen.partition(|it| is_jails(it) || temporary.contains(it));
        fleeting.sort();
        fleeting.dedup();
        fleeting.retain(|folder| {
            // The tree does not hold `/dev/shm`.
            let is_left =
                |it: &Path| is_jails(folder) || in_tree(&tree, it).symlink_metadata().is_ok();
            let is_kept =
                |it: &Path| (lasting.iter().chain(&kept.covers)).any(|top| it.starts_with(top));
            let made = trace.files.iter().filter(is_new).map(|it| place(&it.path));
            made.filter(|it| it.starts_with(folder))
                .any(|it| !is_kept(&it) && is_left(&it))
        });
        let speller = Speller::new(&home);
        let is_start_up = |it: &&PathBuf| it.starts_with(&home) && speller.is_start_up(it);
        let start_up = given.keys().filter(is_start_up).filter_map(|path| {
            let real = path.canonicalize().ok()?;
            match given.get(&real)? {
                Given::File {
                    content,
                    stands_for: StandsFor::Content,
                    ..
                } => Some((content.clone(), real)),
                _ => None,
            }
        });
        let plain = |path: PathBuf| path.components().collect();
        let is_call =
            |it: &&Exec| it.simulated && it.result.is_ok() && !switches_user(it.command().program);
        let accounts = Accounts::read(&tree, &kept.user);
        let owned = || kept.owners.iter().map(|(path, it)| (place(path), it));
        let owners = owned().filter(|(_, it)| it.given != [None; 2]);
        let makers = owned().filter(|(_, it)| it.made[0].is_some());
        let unless_root = |id: Option<u32>| id.filter(|it| *it != 0);
        Self {
            start_up: start_up.collect(),
            started: (tree.parent().and_then(|it| it.metadata().ok()))
                .map_or((0, 0), |it| Status::from(it).modified),
            home: home.clone(),
            owners: (owners.map(|(path, it)| (path, accounts.name(it.given)))).collect(),
            makers: (makers.map(|(path, it)| (path, accounts.name(it.made.map(unless_root)))))
                .collect(),
            edited: owned().filter(|it| it.1.is_edited).map(|it| it.0).collect(),
            group: accounts.own_group,
            lasting: lasting
                .into_iter()
                .chain(kept.covers.iter().cloned())
                .map(plain)
                .collect(),
            passing: (kept.foreign.iter().chain(&temporary).cloned().map(plain)).collect(),
            layered: kept.layered,
            marks: kept.marks,
            tree,
            given,
            may_repeat: false,
            may_know_host_name: false,
            rewritten,
            moved,
            remade,
            withheld: Vec::new(),
            moded: moded.collect(),
            deletions: Deletions::of(trace, place),
            sought: Sought::of(trace, place),
            blind: Blind::of(trace, &kept.reads, place),
            consulted: consulted(trace, &kept.reads, place),
            fleeting,
            written_in_place: written_in_place(trace, place),
            most_bytes,
            calls: trace.execs.iter().filter(is_call).cloned().collect(),
            afterwards: Afterwards::of(trace, place),
            user: kept.user,
        }
    }

    /// Where there was no run: it knows only the links that lie directly in `home`.
    pub fn with_links_in(home: &Path) -> Self {
        let entries = resolved(home).read_dir().into_iter().flatten().flatten();
        let link = |path: PathBuf| {
            path.read_link()
                .ok()
                .map(|target| (path, Given::Link { target }))
        };
        Self {
            given: entries.filter_map(|it| link(it.path())).collect(),
            ..Self::default()
        }
    }
}

/// Whether it leaves nothing of what was at its path.
pub(super) fn writes_anew(event: &FileEvent) -> bool {
    event.alters_content()
        && (event.truncated || matches!(event.op, FileOp::Create | FileOp::Rename | FileOp::Link))
}

fn written_in_place(trace: &Trace, place: impl Fn(&Untrusted) -> PathBuf) -> HashSet<PathBuf> {
    let changes = || trace.files.iter().filter(|it| it.alters_content());
    let written = changes().filter(|it| it.op == FileOp::Write);
    let mut paths: HashSet<&Untrusted> = written.map(|it| &it.path).collect();
    for replaced in changes().filter(|it| it.op != FileOp::Write) {
        paths.remove(&replaced.path);
    }
    paths.into_iter().map(place).collect()
}

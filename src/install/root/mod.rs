//! Root's half: `lgtmit as-root DIGEST`, which sudo starts after the approval.
//!
//! It reads one request whose SHA-256 is DIGEST, and no settings, model or network. A request to
//! remove names a receipt of root's own, so nothing that the user's files say can widen it.
//!
//! Both halves commit or neither does. Root's steps wait in place for the word to commit, and are
//! undone if it never comes. Root's commit is the decision, which the user's half follows.

mod client;
mod unseen;

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

use super::apply::Half;
use super::plan::{Name, Plan};
use super::receipt::{About, Key, LARGEST_RECORD, Store};
use super::remark::Remark;
use super::removal::{Removal, Spared, Superseded};
use super::stage::Stage;
use super::transaction::{Settled, Transaction};
use crate::source::script::sha256_hex;
pub use client::{Elevator, Root};

/// The first argument.
pub const COMMAND: &str = "as-root";
/// No step may touch it.
pub const FOLDER: &str = "/var/lib/lgtmit";
pub const STORE: &str = "/var/lib/lgtmit/system";

const COMMIT: &[u8] = b"commit\n";
const FORGET: &[u8] = b"forget\n";
/// Steps between two words of progress.
const STRIDE: usize = 256;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub key: Key,
    pub job: Job,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    Install {
        about: Box<About>,
        plan: Plan,
        stage: Stage,
        guarded: Vec<Name>,
    },
    Remove(Removal, Spared),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Progress(usize),
    /// The steps are in place. Root keeps a receipt if `has_receipt`.
    Ready {
        has_receipt: bool,
        remarks: Vec<Remark>,
        superseded: Superseded,
    },
    Failed(String),
    /// No transaction is under way. This is the first word, and the last.
    Idle(Option<Settled>),
}

/// Talks with the user's half until that is done, or gone.
pub fn serve(digest: &str, input: impl BufRead, output: impl Write) -> io::Result<()> {
    // Not even a second Ctrl-C may stop the undoing. A mask would be passed on to the managers.
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP] {
        signal_hook::flag::register(signal, Default::default())?;
    }
    nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o022));
    serve_store(Path::new(STORE), digest, input, output)
}

pub(super) fn serve_store(
    store: &Path,
    digest: &str,
    mut input: impl BufRead,
    output: impl Write,
) -> io::Result<()> {
    let output = RefCell::new(output);
    // Returns whether anybody listens. The work must be settled all the same.
    let say = |reply: Reply| {
        let mut output = output.borrow_mut();
        let line = serde_json::to_string(&reply).expect("a reply is plain data");
        (writeln!(output, "{line}").and_then(|()| output.flush())).is_ok()
    };
    let mut hear = || {
        let mut line = Vec::new();
        let _ = (&mut input)
            .take(LARGEST_RECORD)
            .read_until(b'\n', &mut line);
        line
    };
    let settle = |store| {
        Transaction::pending(store)?
            .map(Transaction::settle)
            .transpose()
    };
    let fail = |error: &io::Error| _ = say(Reply::Failed(error.to_string()));

    let store = Store::open(store, true, &|| {}).inspect_err(fail)?;
    say(Reply::Idle(settle(&store).inspect_err(fail)?));
    let line = hear();
    if line.is_empty() {
        return Ok(());
    }
    let worked = parse(line, digest).and_then(|request| {
        let transaction = work(&store, &request, &say)?;
        if hear() == COMMIT {
            transaction.commit()?;
        }
        Ok(request.id)
    });
    let worked = worked.inspect_err(fail);
    say(Reply::Idle(settle(&store).inspect_err(fail)?));
    match worked {
        Ok(id) if hear() == FORGET => store.forget_commit(&id),
        worked => worked.map(drop),
    }
}

fn parse(line: Vec<u8>, digest: &str) -> io::Result<Request> {
    if sha256_hex(&line) != digest {
        return Err(io::Error::other(
            "the request is not the one that was approved",
        ));
    }
    let request: Request = serde_json::from_slice(&line)?;
    Key::check_id(&request.id).map_err(io::Error::other)?;
    Ok(request)
}

fn work<'s>(
    store: &'s Store,
    request: &Request,
    say: &dyn Fn(Reply) -> bool,
) -> io::Result<Transaction<'s>> {
    let Request { id, key, job } = request;
    let mut superseded = Superseded::default();
    let told = Cell::new(0);
    let go_on = &|| match say(Reply::Progress(told.get())) {
        true => Ok(()),
        false => Err(io::ErrorKind::Interrupted.into()),
    };
    let (mut transaction, receipt, mut remarks) = match job {
        Job::Install {
            about,
            plan,
            stage,
            guarded,
        } => {
            if !plan.half(false).is_empty() {
                return Err(io::Error::other(
                    "the request has a step that is not root's",
                ));
            }
            let mut guarded: Vec<_> = guarded.iter().map(|it| it.to_path_buf()).collect();
            guarded.extend(store.folder().path().parent().map(Path::to_owned));
            guarded.push(std::env::current_exe()?);
            let (plan, remarks) = unseen::without_present_folders(plan)?;
            let progress = |done: usize| {
                if done >= told.get() + STRIDE {
                    told.set(done);
                    say(Reply::Progress(done));
                }
            };
            let half = Half {
                key,
                about,
                plan: &plan,
                stage,
                guarded: &guarded,
                follows_root: false,
                progress: &progress,
                go_on,
            };
            let (mut transaction, mut receipt) = half.apply(store)?;
            half.finish(store, &mut transaction, &mut receipt)?;
            (transaction, Some(receipt), remarks)
        }
        // Removed already, by another copy of the user's receipt: that is success.
        Job::Remove(..) if !store.has(key)? => {
            let mut transaction = Transaction::begin(store, id, key, false)?;
            transaction.switch()?;
            (transaction, None, Vec::new())
        }
        Job::Remove(removal, spared) => {
            superseded = Superseded::by(&store.read(key)?);
            let (mut transaction, rest) = removal.apply(store, id, key, false, spared, go_on)?;
            let (left, remarks) = rest.finish(&mut transaction);
            (
                transaction,
                Some(left).filter(|it| !it.plan.is_empty()),
                remarks,
            )
        }
    };
    transaction.seal(receipt.as_ref())?;
    remarks.append(&mut transaction.notes);
    say(Reply::Ready {
        has_receipt: receipt.is_some(),
        remarks,
        superseded,
    });
    Ok(transaction)
}

//! Makes the orders for process 1, and says afterwards what the machine's shape meant for the run.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use lgtmit_model::{Kept, Ran, in_tree};

use super::seeds::Furniture;
use super::survey::Survey;
use super::tree::Tree;
use super::{Jail, environment, keeping};
use crate::boundary::Furnishings;
use crate::trace::{Gap, GapKind};
use crate::tracer::shown;
use crate::wire::{Holder, Plan, Seed, StandsFor};
use crate::{Trace, Untrusted};

pub struct Planned {
    pub plan: Plan,
    /// The world's name for each decoy, by the trace's. They differ behind a link.
    pub decoys: HashMap<String, String>,
    pub kept: Kept,
    links: Vec<(Untrusted, Untrusted)>,
    gaps: Vec<Gap>,
}

impl Jail<'_> {
    pub(super) fn plan(&self, survey: &Survey, furnishings: &Furnishings) -> Planned {
        let Self {
            run,
            account,
            layout,
            ..
        } = self;
        let shape = self.options.shape.as_ref();
        let mut tree = Tree::new(layout, survey, &account.home);
        let furniture = Furniture {
            profile: run.profile,
            shape,
            layout,
            account,
            is_real: self.options.real.is_some(),
        };
        let decoys = furniture.add_to(&mut tree, furnishings);
        let keep = self.options.keep.as_ref();
        if let Some(keep) = keep.filter(|keep| !keep.own.is_empty()) {
            let is_free = |path: &Path| in_tree(&keep.tree, path).symlink_metadata().is_err();
            (tree.seeds).retain(|path, seed| matches!(seed, Seed::Folder { .. }) || is_free(path));
        }
        let home = tree.resolve("~").unwrap_or_else(|| account.home.clone());

        let mut gaps = survey.gaps.clone();
        if account.is_displaced && (shape.is_some() || keep.is_some()) {
            let message = "your HOME: the jail needs its path, so the script had another";
            gaps.push(Gap::new(GapKind::Unreadable, message));
        }
        let mut folder = account.home.clone();
        if let Some(asked) = shape.and_then(|shape| shape.folder.as_ref()) {
            let is_there = |place: &PathBuf| {
                let seed = tree.seeds.get(place).or(survey.seed(place));
                place.parent().is_none() || matches!(seed, Some(Seed::Folder { .. }))
            };
            match tree.resolve(asked).filter(is_there) {
                Some(place) => {
                    tree.open_way_to(&place);
                    folder = super::links::expand(asked, &account.home);
                }
                None => gaps.push(Gap::new(
                    GapKind::Unreadable,
                    "the working folder: it cannot be shown, so the script started in HOME",
                )),
            }
        }

        let is_link = |path: &&PathBuf| matches!(survey.seed(path), Some(Seed::Link { .. }));
        let links = survey
            .sights
            .keys()
            .filter(is_link)
            .chain(
                layout
                    .redirects
                    .iter()
                    .map(|it| &it.0)
                    .filter(|it| !is_link(it)),
            )
            .filter_map(|link| Some((shown(link, &home), shown(&tree.resolve(link)?, &home))));
        let links = links.collect();
        let holders: BTreeMap<PathBuf, Holder> = (survey.sights.iter())
            .filter(|(path, _)| !is_link(path))
            .filter_map(|(path, sight)| Some((path.clone(), sight.as_ref().ok()?.holder)))
            .chain(keep.into_iter().flat_map(keeping::owners))
            .collect();
        // In root's own run, HOME and the temporary folders stay open to all that it becomes.
        let is_accounts = |path: &Path| holders.get(path) == Some(&Holder::Account);
        let matters = |path: &Path| account.id != 0 || path.ancestors().any(is_accounts);
        let owners = holders.iter().filter(|it| matters(it.0));
        let owners = owners.map(|(path, it)| (path.clone(), *it)).collect();

        let mut writable = [&layout.writable[..], &layout.layered].concat();
        let tops = survey.sights.keys().filter(|path| {
            path.parent() == Some(Path::new("/"))
                && matches!(tree.seeds.get(*path), Some(Seed::Folder { .. }))
        });
        for more in tops.cloned().chain([home.clone(), "/dev/shm".into()]) {
            if more.to_str().is_some() && !writable.contains(&more) {
                writable.push(more);
            }
        }
        let variables = environment::variables(run, shape, account, layout, furnishings);
        let in_memory = layout
            .covers()
            .cloned()
            .chain(["/".into()])
            .filter(|_| keep.is_none());
        Planned {
            decoys: (decoys.into_iter())
                .map(|(place, name)| (shown(&place, &home).raw().to_owned(), name))
                .collect(),
            kept: keep.map_or_else(Kept::default, |_| {
                keeping::account_of(&account.name, run.profile, layout, furnishings)
            }),
            links,
            gaps,
            plan: Plan {
                caller_answers: self.options.answerer.is_some(),
                argv: run.argv.clone(),
                env: [variables.generated, variables.from_host, variables.added].concat(),
                feed: self.options.feed,
                sudo: run.sudo,
                home,
                folder,
                umask: account.umask,
                limits: run.profile.limits,
                writable,
                layered: layout.layered.clone(),
                read_only: layout.read_only.clone(),
                file_systems: in_memory.chain(["/dev".into()]).collect(),
                watch: run.profile.system.watch.clone(),
                decoys_readers: (run.profile.decoys.files.values())
                    .flat_map(|it| it.programs.iter().cloned())
                    .collect(),
                seeds: tree.seeds,
                times: survey.times.clone(),
                owners,
                keeps: keep.is_some(),
                own: keep
                    .iter()
                    .flat_map(|it| &it.own)
                    .map(|it| (it.clone(), ()))
                    .collect(),
            },
        }
    }
}

impl Planned {
    pub fn finish(self, mut trace: Trace) -> Ran {
        trace.gaps.extend(self.gaps);
        trace.gaps.extend(placeholders_run(&self.plan, &trace));
        Ran {
            trace,
            given: self.plan.seeds,
            links: self.links,
            kept: self.kept,
        }
    }
}

/// The kernel cannot run a placeholder, so the shell does, as a script that does nothing.
fn placeholders_run(plan: &Plan, trace: &Trace) -> Vec<Gap> {
    let mut untried: Vec<Untrusted> = (plan.seeds.iter())
        .filter(|(_, seed)| seed.stands_for() == Some(StandsFor::Content))
        .map(|(path, _)| shown(path, &plan.home))
        .collect();
    let mut gaps = Vec::new();
    for exec in (trace.execs.iter()).filter(|exec| exec.result.as_str() == "ENOEXEC") {
        let file = exec.resolved.as_ref().unwrap_or(&exec.path);
        let Some(at) = untried.iter().position(|path| path == file) else {
            continue;
        };
        untried.swap_remove(at);
        let mut earlier = trace.files.iter();
        if !earlier
            .any(|it| it.path == *file && it.alters_content() && it.origin.seq < exec.origin.seq)
        {
            let message = format!(
                "the work of your {}: a placeholder ran in its place",
                file.raw()
            );
            gaps.push(Gap {
                line: exec.origin.line,
                ..Gap::new(GapKind::Simulated, message)
            });
        }
    }
    gaps
}

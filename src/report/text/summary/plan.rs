//! A plan on one screen, and in full.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use lgtmit_sandbox::trace::{Download, FileType};

use super::{activity, capped, downloads, files, judgement, names, page, revealed};
use crate::checks::evidence::Evidence;
use crate::facts::planned::{
    AnyStep, Operation, Planned, PlannedStep, PlannedTask, Starter, TaskKind, size,
};
use crate::report::Screen;
use crate::report::text::page::{DIM, GREEN, Page, RED, Row, YELLOW};
use crate::report::text::words::{and, count, note, noted};
use crate::source::fetch;
use crate::source::secret::without_url_credentials;

/// Of one edited file.
const MOST_LINES: usize = 4;

pub fn summary(evidence: &Evidence, plan: &Planned, screen: Screen) -> String {
    let downloads = evidence.trace.iter().flat_map(|trace| &trace.downloads);
    let mut downloads: Vec<&Download> = downloads.collect();
    downloads.sort_by_key(|download| Reverse(download.bytes));
    let trees = |op| {
        let mut groups: Vec<_> = plan.groups().filter(|group| group[0].op == op).collect();
        groups.sort_by_cached_key(|group| Reverse(size(group).1));
        capped(&groups, |group| tree(group, &downloads))
    };
    let steps = |wanted: &dyn Fn(&PlannedStep) -> bool| -> Vec<&PlannedStep> {
        plan.steps.iter().filter(|step| wanted(step)).collect()
    };
    let is_edit = |it: &PlannedStep| matches!(it.op, Operation::AddLines | Operation::Rewrite);
    let others = [Operation::Move, Operation::Copy, Operation::SetAccess];
    let of_root = steps(&|it| it.root && !it.is_inside);
    let later = "what it installs, which runs later with all your rights";
    let mut unseen = vec![Row::new(later)];
    if evidence.gaps().next().is_some() {
        unseen.extend(judgement::unseen(evidence));
    }
    // Each has its row, however many there are: any one of them can hand over the machine.
    let tasks = |starts_code: bool| -> Vec<Row> {
        let wanted = plan.tasks.iter().filter(|it| {
            it.starts_code == starts_code && (starts_code || it.op != TaskKind::Refresh)
        });
        let rows = |task: &PlannedTask| {
            let row = Row::new(AnyStep::System(task).sentence()).lines(4);
            [row]
                .into_iter()
                .chain(files::added(&lines(&task.added), MOST_LINES))
        };
        wanted.flat_map(rows).collect()
    };
    let news = plan
        .news
        .as_deref()
        .map_or_else(Vec::new, |news| match news {
            [] => vec![Row::new(
                "it contacts, starts and needs nothing that it did not before",
            )],
            _ => capped(news, |it| Row::new(it.raw()).styled(YELLOW)),
        });
    let all = [
        ("New", news),
        ("Credentials", activity::credentials(&evidence.facts)),
        ("Adds", trees(Operation::Make)),
        ("Replaces", trees(Operation::Replace)),
        ("Deletes", trees(Operation::Delete)),
        (
            "Edits",
            diffs(&steps(&|it| is_edit(it) && it.started_by.is_none())),
        ),
        (
            "Start-up lines",
            diffs(&steps(&|it| it.started_by == Some(Starter::Shell))),
        ),
        (
            "Runs by itself",
            [
                diffs(&steps(&|it| it.started_by == Some(Starter::System))),
                tasks(true),
            ]
            .concat(),
        ),
        ("System", tasks(false)),
        (
            "Also",
            capped(&steps(&|it| others.contains(&it.op)), |it| {
                Row::new(it.sentence())
            }),
        ),
        (
            "Needs root",
            names(&Vec::from_iter(of_root.iter().map(|it| it.path.raw()))),
        ),
        (
            "Downloads",
            capped(&downloads, |it| {
                Row::new(noted(url(it), [Some(fetch::size(it.bytes as usize))]))
            }),
        ),
        ("From", downloads::places(&evidence.facts)),
        ("Contacts", activity::contacts(&evidence.facts.network)),
        ("Revealed", revealed(evidence)),
        ("Findings", judgement::findings(&evidence.assessment)),
        (
            "Left out",
            capped(&plan.omitted, |it| Row::new(it.raw()).styled(YELLOW)),
        ),
        ("Not seen", unseen),
    ];
    page(evidence, screen, all)
}

/// Every step, with every line that it adds.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn listing(evidence: &Evidence, plan: &Planned, screen: Screen) -> String {
    let mut page = Page::new(screen, evidence);
    for step in plan.all_steps() {
        page.row(Row::new(step.sentence()).lines(64));
        let removed = match step {
            AnyStep::File(step) => step.removed.as_ref(),
            AnyStep::System(_) => None,
        };
        for (text, style, mark) in [(removed, RED, "  - "), (step.added(), GREEN, "  + ")] {
            for line in text.iter().flat_map(|text| text.raw().lines()) {
                page.row(Row::new(line).lines(1 + line.len()).behind(style, mark));
            }
        }
    }
    for omitted in &plan.omitted {
        page.row(Row::new(omitted.raw()).lines(64).behind(DIM, "left out: "));
    }
    page.finish()
}

pub fn headline(plan: &Planned) -> String {
    let tops = |ops: &[Operation]| {
        let groups = plan.groups();
        groups.filter(|group| ops.contains(&group[0].op)).count()
    };
    let (files, bytes) = size(&plan.steps);
    let counted = |verb, number, noun| note(number > 0, format!("{verb} {}", count(number, noun)));
    let parts = [
        counted("writes", files, "file").map(|it| noted(it, [Some(fetch::size(bytes as usize))])),
        counted(
            "edits",
            tops(&[Operation::AddLines, Operation::Rewrite]),
            "file",
        ),
        counted("replaces", tops(&[Operation::Replace]), "path"),
        counted("deletes", tops(&[Operation::Delete]), "path"),
        counted(
            "makes",
            plan.tasks
                .iter()
                .filter(|it| it.op != TaskKind::Refresh)
                .count(),
            "change",
        )
        .map(|it| it + " to the system"),
    ];
    let deeds = match and(&Vec::from_iter(parts.into_iter().flatten())) {
        _ if plan.steps.is_empty() && plan.tasks.is_empty() => "changes nothing".to_owned(),
        deeds if deeds.is_empty() => format!("has {}", count(plan.steps.len(), "step")),
        deeds => deeds,
    };
    let root = note(plan.needs_root(), " It needs root.");
    let kept = note(
        tops(&[Operation::Replace, Operation::Delete]) > 0,
        match plan.news {
            None => " What was there is kept, and comes back with `uninstall`.",
            Some(_) => " What was there is kept, and comes back with `rollback`.",
        },
    );
    let rest: String = [root, kept].into_iter().flatten().collect();
    format!("The plan {deeds}.{rest}")
}

fn tree(group: &[PlannedStep], downloads: &[&Download]) -> Row {
    // A folder that is made for one thing says less than that thing's path.
    let holds_the_rest = |pair: &&[PlannedStep]| {
        let (path, last) = (pair[1].path.raw(), group[group.len() - 1].path.raw());
        group[0].op == Operation::Make && crate::shell::effects::path::is_under(last, path)
    };
    let top = &group[group.windows(2).take_while(holds_the_rest).count()];
    let (files, bytes) = size(group);
    let is_folder = top.file_type == FileType::Directory;
    let origin =
        (downloads.iter()).find(|it| it.bytes > 0 && Some(&it.sha256) == top.sha256.as_ref());
    let path = match &top.target {
        Some(target) => format!("{} -> {}", top.path.raw(), target.raw()),
        None => format!("{}{}", top.path.raw(), if is_folder { "/" } else { "" }),
    };
    let others = group.iter().filter(|it| it.owner != top.owner);
    let others = others.map(|it| it.owner.as_ref().map_or("root", |it| it.raw()));
    let others = Vec::from_iter(BTreeSet::from_iter(others).into_iter().map(str::to_owned));
    let notes = [
        note(is_folder && files > 0, count(files, "file")),
        note(bytes > 0, fetch::size(bytes as usize)),
        top.owner.as_ref().map(|it| format!("owner {}", it.raw())),
        note(
            !others.is_empty(),
            format!("parts owned by {}", and(&others)),
        ),
        note(group.iter().any(is_open_to_group), "its group can write"),
        origin.map(|it| format!("from {}", url(it))),
    ];
    Row::new(noted(path, notes))
}

fn is_open_to_group(step: &PlannedStep) -> bool {
    let has_group = step.owner.as_ref().is_some_and(|it| it.raw().contains(':'));
    has_group && step.target.is_none() && step.mode.is_some_and(|mode| mode & 0o020 != 0)
}

/// Without its query, which is often a long signature.
fn url(download: &Download) -> String {
    without_url_credentials(download.url.raw())
}

/// Installers add the same lines to the start-up file of each shell: those are shown once.
fn diffs(steps: &[&PlannedStep]) -> Vec<Row> {
    let mut alike: Vec<Vec<&PlannedStep>> = Vec::new();
    for step in steps {
        let is_same = |it: &PlannedStep| (&it.added, &it.removed) == (&step.added, &step.removed);
        match alike.iter().take(8).position(|group| is_same(group[0])) {
            Some(index) => alike[index].push(step),
            None => alike.push(vec![step]),
        }
    }
    let (first, rest) = alike.split_at(alike.len().min(super::MOST_ROWS));
    let mut rows = Vec::new();
    for group in first {
        rows.extend(names(&Vec::from_iter(group.iter().map(|it| it.path.raw()))));
        rows.extend(capped(&lines(&group[0].removed), |line| {
            Row::new(line.trim()).styled(RED).behind(RED, "  - ")
        }));
        rows.extend(files::added(&lines(&group[0].added), MOST_LINES));
    }
    let rest = Vec::from_iter(rest.iter().flatten().map(|it| it.path.raw()));
    rows.extend(super::titled(super::LINES_LEFT_OUT, &rest));
    rows
}

fn lines(text: &Option<lgtmit_sandbox::Untrusted>) -> Vec<String> {
    let lines = text.iter().flat_map(|text| text.raw().lines());
    (lines
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned))
    .collect()
}

//! One screen for someone who did not write the script.

use lgtmit_sandbox::trace::{Gap, GapKind};

use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, Row, YELLOW};
use super::sentence;
use super::words::{command, count, list, note, noted, on_line, thousands};
use crate::checks::{Finding, Severity};
use crate::evidence::Evidence;
use crate::report::Screen;
use crate::report::facts::{
    Edit, Effects, Facts, Host, Network, Privilege, Reversible, Root, Tree, distinct,
};

const LABEL_COLUMNS: usize = 16;
/// Rows of one kind. The rest are counted.
const MOST_ROWS: usize = 4;
/// Names in a list.
const MOST_NAMES: usize = 8;
/// Added lines, over all files.
const MOST_ADDED: usize = 8;

pub fn summary(evidence: &Evidence, screen: Screen) -> String {
    let mut page = Page::new(screen);
    let facts = Facts::of(evidence);
    let (effects, network) = (facts.effects.floor(), facts.network.floor());
    let blocked = evidence.assessment.blocking().next().is_some();
    let headline = Row::new(sentence(evidence, &facts)).lines(5);
    page.row(headline.styled(if blocked { RED } else { BOLD }));
    page.blank();

    let sections = [
        ("Credentials", credentials(effects)),
        ("Installs", installs(effects)),
        ("Changes", changes(effects)),
        (
            "Deletes",
            capped(&effects.files.deletes, |gone| tree(gone, false)),
        ),
        (
            "Was denied",
            names(&effects.files.denied).into_iter().collect(),
        ),
        ("Runs as root", root(facts.privilege.floor())),
        ("Contacts", contacts(network)),
        ("Leaves running", running(effects, network)),
        ("Can't be undone", irreversible(&facts.reversible)),
        ("Findings", findings(&evidence.assessment.findings)),
        ("Not seen", unseen(evidence)),
    ];
    for (label, rows) in sections {
        for (number, row) in rows.into_iter().enumerate() {
            let label = if number == 0 { label } else { "" };
            page.row(row.behind(BOLD, format!("{label:LABEL_COLUMNS$}")));
        }
    }
    page.unbroken(format!("Pin: --sha256 {}", evidence.script.sha256()));
    page.finish()
}

fn capped<T>(items: &[T], row: impl Fn(&T) -> Row) -> Vec<Row> {
    // A row that says "1 more" might as well show it.
    let shown = if items.len() > MOST_ROWS + 1 {
        MOST_ROWS
    } else {
        items.len()
    };
    let mut rows: Vec<_> = items[..shown].iter().map(row).collect();
    if shown < items.len() {
        rows.push(Row::new(format!("and {} more", thousands(items.len() - shown))).styled(DIM));
    }
    rows
}

fn names(names: &[impl std::fmt::Display]) -> Option<Row> {
    (!names.is_empty()).then(|| Row::new(list(names, MOST_NAMES)).lines(3))
}

fn credentials(effects: &Effects<'_>) -> Vec<Row> {
    let (kept, sent): (Vec<_>, Vec<_>) = effects
        .credentials
        .iter()
        .partition(|secret| secret.sent_to.is_empty());
    let mut rows = capped(&sent, |secret| {
        Row::new(format!(
            "sends {} to {}",
            secret.path,
            list(secret.sent_to, 3)
        ))
        .styled(RED)
    });
    let read: Vec<_> = kept.iter().map(|secret| secret.path).collect();
    rows.extend(names(&read).map(|row| row.behind(PLAIN, "reads ")));
    rows
}

fn installs(effects: &Effects<'_>) -> Vec<Row> {
    let mut rows = capped(&effects.files.installs, |new| tree(new, true));
    rows.extend(names(&effects.managed.packages).map(|row| row.behind(PLAIN, "packages: ")));
    rows
}

fn tree(tree: &Tree<'_>, installed: bool) -> Row {
    let path = match (tree.folder, tree.target) {
        (true, _) => format!("{}/", tree.path),
        (false, Some(target)) => format!("{} -> {target}", tree.path),
        (false, None) => tree.path.to_owned(),
    };
    let programs = installed && tree.folder && !tree.programs.is_empty();
    Row::new(noted(
        path,
        [
            note(tree.folder && tree.files > 0, count(tree.files, "file")),
            note(programs, format!("with {}", list(&tree.programs, 3))),
            note(tree.stand_in, "stand-in"),
        ],
    ))
}

fn changes(effects: &Effects<'_>) -> Vec<Row> {
    // Installers add the same lines to the start-up file of each shell: show those lines once.
    let mut alike: Vec<Vec<&Edit<'_>>> = Vec::new();
    let mut others = Vec::new();
    for edit in &effects.files.edits {
        let same =
            |group: &&mut Vec<&Edit<'_>>| !edit.added.is_empty() && group[0].added == edit.added;
        if let Some(group) = alike.iter_mut().find(same) {
            group.push(edit);
        } else if alike.len() < MOST_ROWS {
            alike.push(vec![edit]);
        } else {
            others.push(edit.path);
        }
    }
    let mut rows = Vec::new();
    for group in &alike {
        rows.push(Row::new(list(group.iter().map(|edit| edited(edit)), MOST_NAMES)).lines(3));
        rows.extend(added(&group[0].added, MOST_ADDED / alike.len()));
    }
    rows.extend(names(&others));
    rows.extend(capped(&effects.managed.system_commands, |argv| {
        Row::new(command(argv)).lines(1)
    }));
    if effects.files.temporary_files > 0 {
        let left = count(effects.files.temporary_files, "temporary file");
        rows.push(Row::new(format!("leaves {left}")).styled(DIM));
    }
    rows
}

fn edited(edit: &Edit<'_>) -> String {
    let lost = format!("loses {}", count(edit.removed_lines as usize, "line"));
    noted(
        edit.path,
        [
            note(edit.created, "new"),
            note(edit.replaced, "replaced"),
            note(edit.removed_lines > 0, lost),
        ],
    )
}

/// Comments give way to lines that act.
fn added(lines: &[&str], most: usize) -> Vec<Row> {
    let crowded = lines.len() > most;
    let acting = lines
        .iter()
        .filter(|line| !(crowded && line.trim_start().starts_with('#')));
    let acting: Vec<_> = acting.collect();
    let shown = if acting.len() > most {
        most
    } else {
        acting.len()
    };
    let mut rows: Vec<_> = acting[..shown]
        .iter()
        .map(|line| Row::new(line.trim()).styled(GREEN).behind(GREEN, "  + "))
        .collect();
    if shown < acting.len() || shown == 0 && !lines.is_empty() {
        let more = count(lines.len() - shown, "more line");
        rows.push(
            Row::new(format!("and {more}"))
                .styled(DIM)
                .behind(DIM, "    "),
        );
    }
    rows
}

fn root(privilege: &Privilege<'_>) -> Vec<Row> {
    let commands = &privilege.commands;
    match privilege.root {
        Root::Nothing => Vec::new(),
        Root::Everything => vec![Row::new("the whole script")],
        Root::SomeCommands if (1..MOST_ROWS).contains(&commands.len()) => {
            capped(commands, |argv| Row::new(command(argv)).lines(1))
        }
        Root::SomeCommands => {
            let programs = list(&privilege.programs, 2 * MOST_NAMES);
            vec![Row::new(format!(
                "{}: {programs}",
                count(commands.len(), "command")
            ))]
        }
    }
}

fn contacts(network: &Network<'_>) -> Vec<Row> {
    let (fetched_from, sent_to): (Vec<_>, Vec<_>) =
        network.hosts.iter().partition(|host| host.sent_bytes == 0);
    let mut rows = capped(&sent_to, |host| {
        let sent = count(
            usize::try_from(host.sent_bytes).unwrap_or(usize::MAX),
            "byte",
        );
        Row::new(format!("{} (sends {sent})", address(host))).styled(YELLOW)
    });
    rows.extend(names(
        &fetched_from.into_iter().map(address).collect::<Vec<_>>(),
    ));
    rows
}

fn address(host: &Host<'_>) -> String {
    match host.ports.iter().find(|&&port| port != 443) {
        None => noted(host.host, [note(host.ports.is_empty(), "lookup only")]),
        Some(80) if host.ports.iter().all(|port| [80, 443].contains(port)) => {
            format!("{} (plain HTTP)", host.host)
        }
        Some(_) => format!("{}:{}", host.host, list(&host.ports, 3)),
    }
}

fn running(effects: &Effects<'_>, network: &Network<'_>) -> Vec<Row> {
    let mut rows = capped(&effects.left_running, |argv| Row::new(command(argv)));
    rows.extend(names(&effects.managed.services).map(|row| row.behind(PLAIN, "service: ")));
    rows.extend(capped(&network.listens, |listen| {
        let port = note(listen.port != 0, format!("port {}", listen.port));
        Row::new(noted(format!("a listener on {}", listen.address), [port]))
    }));
    rows
}

fn irreversible(reversible: &Reversible) -> Vec<Row> {
    match reversible {
        Reversible::No { because } => vec![Row::new(list(because, 2))],
        Reversible::Yes | Reversible::Unknown => Vec::new(),
    }
}

/// Every check that blocks or warns gets a row, so that no number of one kind hides another.
fn findings(findings: &[Finding]) -> Vec<Row> {
    let (notes, grave): (Vec<_>, Vec<_>) = findings
        .iter()
        .partition(|finding| finding.severity == Severity::Note);
    let mut rows = Vec::new();
    for kind in distinct(
        grave
            .iter()
            .map(|finding| (finding.severity, finding.check)),
    ) {
        let mut alike = grave
            .iter()
            .filter(|finding| (finding.severity, finding.check) == kind);
        if let Some(first) = alike.next() {
            rows.push(finding(first, alike.count()));
        }
    }
    let noted = distinct(notes.iter().map(|finding| finding.check));
    rows.extend(names(&noted).map(|row| row.styled(DIM).behind(DIM, "note  ")));
    rows
}

pub fn finding(finding: &Finding, more: usize) -> Row {
    let notes = [
        on_line(finding.line),
        note(finding.allowed, "allowed"),
        note(more > 0, format!("and {} more", thousands(more))),
    ];
    let row = Row::new(noted(
        format!("{}: {}", finding.check, finding.message),
        notes,
    ));
    match finding.severity {
        Severity::Block => row.lines(4).behind(RED, "BLOCK "),
        Severity::Warn => row.behind(YELLOW, "warn  "),
        Severity::Note => row.behind(DIM, "note  "),
    }
}

fn unseen(evidence: &Evidence) -> Vec<Row> {
    let mut gaps: Vec<&Gap> = evidence.gaps().collect();
    gaps.sort_by_key(|gap| gap.kind);
    let mut rows: Vec<_> = gaps
        .chunk_by(|a, b| a.kind == b.kind)
        .map(|alike| {
            let more = note(
                alike.len() > 1,
                format!("and {} more", thousands(alike.len() - 1)),
            );
            let grave = matches!(alike[0].kind, GapKind::UnseenDownload | GapKind::Limit);
            Row::new(noted(&alike[0].message, [more])).styled(if grave { YELLOW } else { PLAIN })
        })
        .collect();
    if rows.is_empty() {
        rows.push(Row::new(
            "No known gap, but a script can act differently outside the jail.",
        ));
    }
    rows
}

//! The trace event by event, and the detail that the summary leaves out.

use anstyle::Style;
use lgtmit_sandbox::Trace;

use super::event::Event;
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, Row, YELLOW};
use super::summary::finding;
use super::words::{noted, on_line, thousands};
use crate::checks::evidence::Evidence;
use crate::facts::fold::{Shown, fold};
use crate::facts::{Files, ending};
use crate::report::Screen;

const EVENT_ROWS: usize = 300;
/// For each of the other lists.
const MOST_ROWS: usize = 60;
const OUTPUT_LINES: usize = 15;

pub fn timeline(evidence: &Evidence, screen: Screen) -> String {
    let mut page = Page::new(screen, evidence);
    if let Some(trace) = &evidence.trace {
        let title = format!(
            "What the script did under {}",
            evidence.invocation.argv.join(" ")
        );
        section(&mut page, &title, events(trace).into_iter(), usize::MAX);
        details(&mut page, trace, &evidence.facts.files);
    }
    assessment(&mut page, evidence);
    page.finish()
}

fn assessment(page: &mut Page, evidence: &Evidence) {
    let assessment = &evidence.assessment;
    let unreached = evidence.facts.unreached.iter();
    let unreached = unreached.map(|left| at(left.line, Row::new(left.command.raw()).lines(1)));
    section(
        page,
        "Commands that the run did not reach",
        unreached,
        MOST_ROWS,
    );

    let findings = assessment.findings.iter().flat_map(|found| {
        let evidence = found.evidence.iter().take(3);
        let evidence =
            evidence.map(|text| Row::new(text.raw()).styled(DIM).behind(DIM, "        "));
        std::iter::once(finding(found, 0).lines(4)).chain(evidence)
    });
    section(page, "Findings and their evidence", findings, EVENT_ROWS);

    let gaps = evidence
        .gaps()
        .map(|gap| Row::new(noted(&gap.message, [on_line(gap.line)])).lines(4));
    section(page, "Gaps", gaps, MOST_ROWS);
}

fn section(page: &mut Page, title: &str, mut rows: impl Iterator<Item = Row>, most: usize) {
    let Some(first) = rows.next() else { return };
    page.row(Row::new(title).styled(BOLD));
    for row in std::iter::once(first).chain(rows.by_ref().take(most - 1)) {
        page.row(row.behind(PLAIN, "  "));
    }
    let more = rows.count();
    if more > 0 {
        let text = format!("  and {} more, in --format json", thousands(more));
        page.row(Row::new(text).styled(DIM));
    }
    page.blank();
}

fn at(line: Option<u32>, row: Row) -> Row {
    let line = line.map(|line| line.to_string()).unwrap_or_default();
    row.behind(DIM, format!("{line:>4} "))
}

/// What a loop does again and again stands once, where it first happened.
fn events(trace: &Trace) -> Vec<Row> {
    let mut events = Event::all(trace);
    events.sort_by_key(|event| event.origin().seq);
    let row = |shown: Shown| {
        let event = events[shown.index];
        let style = if event.failure().is_some() {
            DIM
        } else {
            PLAIN
        };
        let row = Row::new(counted(&events, &shown)).lines(3).styled(style);
        at(
            event.origin().line,
            row.behind(colour(event), format!("{:8}", event.verb())),
        )
    };
    let shown = fold(events.iter().map(|event| event.key()), EVENT_ROWS, |_| 1);
    shown.into_iter().map(row).collect()
}

fn counted(events: &[Event<'_>], shown: &Shown) -> String {
    let mut text = events[shown.index].text();
    if shown.repeats > 1 {
        text += &format!(" ×{}", shown.repeats);
    }
    if shown.similar.is_empty() {
        return text;
    }
    let group = std::iter::once(&shown.index).chain(&shown.similar);
    let more = thousands(shown.similar.len());
    match common_folder(group.map(|&index| events[index])) {
        Some(folder) => format!("{text}, and {more} more in {folder}"),
        None => format!("{text}, and {more} more like it"),
    }
}

fn common_folder<'a>(group: impl Iterator<Item = Event<'a>>) -> Option<&'a str> {
    let mut paths = group.map(|event| match event {
        Event::File(file) => Some(file.path.raw()),
        _ => None,
    });
    let first = paths.next()??;
    let mut folder = &first[..=first.rfind('/')?];
    for path in paths {
        while !path?.starts_with(folder) {
            folder = &folder[..=folder[..folder.len() - 1].rfind('/')?];
        }
    }
    Some(folder)
}

fn colour(event: Event<'_>) -> Style {
    match event {
        Event::Decoy(_, read) if !read.ordinary => RED,
        Event::Connection(_) | Event::Listener(_) | Event::Refused(_) => YELLOW,
        Event::File(_) => GREEN,
        _ => DIM,
    }
}

fn details(page: &mut Page, trace: &Trace, files: &Files) {
    let edits = files.edits.iter().filter(|edit| !edit.added.is_empty());
    let added = edits.flat_map(|edit| {
        let lines = edit.added.iter().take(MOST_ROWS);
        let lines = lines.map(|line| Row::new(line).lines(6).styled(GREEN).behind(GREEN, "  + "));
        let more = edit.added.len().saturating_sub(MOST_ROWS);
        let more = (more > 0).then(|| Row::new(format!("    and {more} more")).styled(DIM));
        std::iter::once(Row::new(edit.path.raw()))
            .chain(lines)
            .chain(more)
    });
    section(page, "Lines added", added, EVENT_ROWS);

    let downloads = trace.downloads.iter().flat_map(|download| {
        let hash = format!("  sha256 {}", download.sha256);
        [Row::new(download.url.raw()), Row::new(hash).styled(DIM)]
    });
    section(
        page,
        "Real downloads, which the real run will fetch again",
        downloads,
        EVENT_ROWS,
    );

    let questions = trace.questions.iter().map(|question| {
        let answer = if question.answer.is_empty() {
            "Enter"
        } else {
            &question.answer
        };
        Row::new(format!(
            "{} (answered {answer})",
            question.prompt.raw().trim()
        ))
    });
    section(page, "Questions", questions, MOST_ROWS);

    let output = trace.output.raw();
    let lines: Vec<_> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let tail = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    let tail = tail
        .iter()
        .map(|line| Row::new(line.trim_end()).behind(DIM, "| "));
    section(page, "The end of its output", tail, OUTPUT_LINES);

    let (ending, abi) = (ending(trace.outcome), trace.landlock_abi);
    let outcome = format!("{ending}, in a jail with Landlock ABI {abi}");
    page.row(Row::new(outcome).behind(BOLD, "Outcome: "));
    page.blank();
}

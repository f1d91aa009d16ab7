//! The trace and the findings, in a few kilobytes for a model to read.

mod files;
mod network;
mod plan;
mod processes;
mod row;

use lgtmit_sandbox::trace::{CallResult, Origin};
use lgtmit_sandbox::{Trace, Untrusted};

use crate::checks::evidence::Evidence;
use crate::checks::{self, Finding, Severity};
use crate::facts::{Root, ending, stand_in};
use row::Row;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// A reviewer that has the script as well.
    Reader,
    /// The second stage, which gets facts and none of the script's prose.
    Judge,
}

/// Replaces the names that must not leave the machine.
type Hide<'a> = &'a dyn Fn(&str) -> String;

pub fn write(evidence: &Evidence, audience: Audience, hide: Hide) -> String {
    let mut digest = Digest::default();
    let invocation = &evidence.invocation;
    let root = evidence.facts.privilege.root == Root::Everything;
    let variables = invocation
        .env
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let command: Vec<Untrusted> = (variables.chain(invocation.argv.iter().cloned()))
        .map(Untrusted::from)
        .collect();
    digest.line("Source", &value(evidence.script.source(), 200));
    digest.line(
        "Run with",
        &(words(&command) + if root { ", as root" } else { "" }),
    );

    if let Some(shown) = (invocation.shown.as_ref()).filter(|it| !it.revealed.is_empty()) {
        digest.line("The user let it read", &words(&shown.revealed));
    }

    if let Some(plan) = &evidence.facts.plan {
        plan::describe(plan, audience, &mut digest);
    }
    if let Some(trace) = &evidence.trace {
        digest.line("Outcome", &ending(trace.outcome));
        network::describe(trace, &mut digest);
        network::places(&evidence.facts.downloads, &mut digest);
        files::describe(trace, &evidence.facts.files, &mut digest);
        processes::describe(trace, &mut digest);
        if audience == Audience::Reader {
            dialogue(trace, &mut digest);
        }
    }
    assessment(evidence, audience, &mut digest);
    hide(&digest.text)
}

#[derive(Default)]
struct Digest {
    text: String,
}

impl Digest {
    fn line(&mut self, title: &str, text: &str) {
        self.text += &format!("{title}: {text}\n");
    }

    /// Each section has a budget of its own in bytes, so that a flood in one leaves the others whole.
    fn section(&mut self, title: &str, budget: usize, rows: impl IntoIterator<Item = Row>) {
        let lines = row::print(rows, budget);
        if !lines.is_empty() {
            self.text += &format!("\n{title}:\n{}\n", lines.join("\n"));
        }
    }

    /// Bare names on one line, so that none is lost with an event that was folded.
    fn roll(&mut self, title: &str, budget: usize, names: impl IntoIterator<Item = String>) {
        let names = row::print(names.into_iter().map(Row::new), budget);
        if names.len() > 1 {
            self.line(title, &names.join(", "));
        }
    }
}

/// What the script asked and printed.
fn dialogue(trace: &Trace, digest: &mut Digest) {
    let questions = trace.questions.iter().map(|question| {
        Row::new(format!(
            "{} -> {:?}",
            value(&question.prompt, 160),
            question.answer
        ))
    });
    digest.section("Questions, and the answers given", 500, questions);

    let output = stand_in::abridged(trace.output.raw());
    let lines = output.lines().filter(|line| !line.trim().is_empty());
    let mut tail: Vec<String> = (lines.rev().take(6))
        .map(|line| format!("| {}\n", value(&line.trim().into(), 140)))
        .collect();
    tail.reverse();
    if !tail.is_empty() {
        digest.text += &format!("\nThe end of its output:\n{}", tail.concat());
    }
}

/// Messages quote the script, so the judge gets the checks' own words in their place.
fn assessment(evidence: &Evidence, audience: Audience, digest: &mut Digest) {
    let listed = checks::list();
    let row = |finding: &Finding| {
        let answer = match finding.severity {
            Severity::Block => "Yes.",
            Severity::Warn => "Not clearly, but it does something of that kind.",
            Severity::Note => "No more than honest installers do.",
        };
        let text = match audience {
            Audience::Reader => value(&finding.message, 300),
            Audience::Judge => (listed.iter().find(|check| check.name == finding.check))
                .map_or_else(String::new, |check| format!("{} {answer}", check.question)),
        };
        let unrun = if finding.observed {
            ""
        } else {
            " (in text that did not run)"
        };
        let severity = keyword(finding.severity);
        Row::new(format!("{severity} {}{unrun}: {text}", finding.check)).at(finding.line)
    };
    let (blocking, others): (Vec<_>, Vec<_>) = (evidence.assessment.findings.iter())
        .partition(|finding| finding.severity == Severity::Block);
    digest.section("Findings that block", 3000, blocking.into_iter().map(row));
    digest.section("Findings", 1200, others.into_iter().map(row));

    let gaps = evidence.gaps().map(|gap| {
        let text = match audience {
            Audience::Reader => Some(&gap.message),
            Audience::Judge => gap.host.as_ref(),
        };
        let text = text.map_or_else(String::new, |text| format!(": {}", value(text, 240)));
        Row::new(keyword(gap.kind) + &text).at(gap.line)
    });
    digest.section("Gaps", 800, gaps);

    // With no trace that is every command, which the reader has just read.
    if audience == Audience::Reader && evidence.trace.is_some() {
        let unreached = (evidence.facts.unreached.iter())
            .map(|unreached| Row::new(value(&unreached.command, 100)).at(unreached.line));
        digest.section(
            "Commands with an effect that the run did not reach",
            400,
            unreached,
        );
    }
}

/// A row for an event. What sets it apart comes first, where folding looks first.
fn event(origin: &Origin, result: &CallResult, text: &str) -> Row {
    let sudo = if origin.sudo { "[sudo] " } else { "" };
    let failed = if result.is_ok() {
        String::new()
    } else {
        format!("[{result}] ")
    };
    Row::new(format!("{sudo}{failed}{text}")).at(origin.line)
}

/// The name that a variant has in the JSON report.
fn keyword(variant: impl serde::Serialize) -> String {
    let name = serde_json::to_value(variant).unwrap_or_default();
    name.as_str().unwrap_or_default().to_owned()
}

/// Hostile text on one line, so that it cannot pose as a row or a heading.
fn value(text: &Untrusted, limit: usize) -> String {
    Untrusted::from(clip(&stand_in::abridged(text.raw()), limit)).to_string()
}

fn words(argv: &[Untrusted]) -> String {
    let quoted = argv.iter().map(|word| match value(word, 160) {
        word if word.is_empty() || word.contains(' ') => format!("'{word}'"),
        word => word,
    });
    clip(&quoted.collect::<Vec<_>>().join(" "), 320)
}

/// Cuts the middle out of a text of more than `limit` bytes. Both ends tell more than the start.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}…{}", &text[..head], &text[tail..])
}

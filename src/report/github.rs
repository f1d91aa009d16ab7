//! Workflow commands, which GitHub Actions shows as annotations.

use std::fmt::Write;

use super::annotation::{self, Annotation};
use super::{Report, Screen};
use crate::checks::Severity;

/// The width of the summary inside its annotation.
const COLUMNS: usize = 100;

pub fn render(report: &Report<'_>) -> String {
    let mut text = report.summary(Screen {
        columns: Some(COLUMNS),
        colour: false,
    });
    if let Some(verdict) = report.verdict {
        let judged = if verdict.safe { "safe" } else { "unsafe" };
        let _ = write!(text, "Verdict: {judged}. {}", verdict.reason);
    }
    let summary = Annotation {
        rule: "summary",
        severity: Severity::Note,
        text,
        line: None,
    };
    let source = report.evidence.script.source().to_string();
    let file = Some(&*source).filter(|source| !source.contains("://"));
    let annotations = std::iter::once(summary).chain(annotation::all(report));
    annotations
        .map(|annotation| command(&annotation, file))
        .collect()
}

fn command(annotation: &Annotation, file: Option<&str>) -> String {
    let level = match annotation.severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
        Severity::Note => "notice",
    };
    // To a shell, the ` #` in the title starts a comment, which holds all the untrusted text.
    let mut command = format!("::{level} title=lgtmit #{}", annotation.rule);
    let mut text = annotation.text.trim_end().to_owned();
    match (file, annotation.line) {
        (Some(file), Some(line)) => {
            let _ = write!(command, ",file={},line={line}", property(file));
        }
        (None, Some(line)) => text.insert_str(0, &format!("Line {line}: ")),
        (_, None) => {}
    }
    format!("{command}::{}\n", data(&text))
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

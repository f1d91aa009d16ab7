//! SARIF 2.1.0, for code-scanning tools.

use serde_json::{Value, json};
use url::Url;

use super::annotation::{self, Annotation, NOT_SEEN, VERDICT};
use super::facts::Facts;
use super::{Report, inert_json, text};
use crate::checks::{self, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report<'_>) -> String {
    let script = &report.evidence.script;
    let uri = uri(script.source().raw());
    let annotations = annotation::all(report);
    let results: Vec<_> = annotations
        .iter()
        .map(|found| result(found, &uri))
        .collect();
    inert_json::to_line(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {"name": "lgtmit", "version": env!("CARGO_PKG_VERSION"), "rules": rules()},
            },
            "artifacts": [{
                "location": {"uri": uri},
                "length": script.bytes().len(),
                "hashes": {"sha-256": script.sha256()},
            }],
            "results": results,
            "properties": {
                "summary": text::sentence(report.evidence, &Facts::of(report.evidence)),
                "verdict": report.verdict,
            },
        }],
    }))
}

fn rules() -> Vec<Value> {
    let checks = checks::list().into_iter();
    let checks = checks.map(|check| (check.name, check.severity, check.question));
    let others = [
        (VERDICT, Severity::Block, "Was the script judged unsafe?"),
        (NOT_SEEN, Severity::Note, "What could the run not see?"),
    ];
    let rule = |(id, severity, question)| {
        json!({
            "id": id,
            "shortDescription": {"text": question},
            "defaultConfiguration": {"level": level(severity)},
        })
    };
    checks.chain(others).map(rule).collect()
}

fn result(annotation: &Annotation, uri: &str) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri, "index": 0}});
    if let Some(line) = annotation.line {
        location["region"] = json!({"startLine": line});
    }
    json!({
        "ruleId": annotation.rule,
        "level": level(annotation.severity),
        // Even in plain text, SARIF takes `[text](target)` for a link.
        "message": {"text": annotation.text.replace("](", "] (")},
        "locations": [{"physicalLocation": location}],
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
        Severity::Note => "note",
    }
}

/// The source as a URI reference: a URL keeps its shape, and anything else becomes a path.
fn uri(source: &str) -> String {
    let is_url = Url::parse(source).is_ok_and(|url| url.has_host());
    let kept = if is_url { "-._~/:" } else { "-._~/" };
    let encode = |byte: u8| match byte as char {
        c if c.is_ascii_alphanumeric() || kept.contains(c) => c.to_string(),
        _ => format!("%{byte:02X}"),
    };
    source.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_source_becomes_a_uri_reference() {
        assert_eq!(
            uri("https://get.example:8443/i.sh"),
            "https://get.example:8443/i.sh"
        );
        assert_eq!(uri("ci/my install:é.sh"), "ci/my%20install%3A%C3%A9.sh");
    }
}

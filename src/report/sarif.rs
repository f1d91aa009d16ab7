//! SARIF 2.1.0, for code-scanning tools.

use std::env;
use std::path::Path;

use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::annotation::{self, Annotation, NOT_SEEN, VERDICT};
use super::{Report, inert_json, text};
use crate::checks::{self, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report<'_>) -> String {
    let script = &report.evidence.script;
    let uri = uri(
        script.source().raw(),
        &env::current_dir().unwrap_or_default(),
    );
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
                "description": {"text": plain(&script.source().to_string())},
                "length": script.bytes().len(),
                "hashes": {"sha-256": script.sha256()},
            }],
            "results": results,
            "properties": {
                "summary": text::sentence(report.evidence),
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
        "message": {"text": plain(&annotation.text)},
        "locations": [{"physicalLocation": location}],
    })
}

/// Even in plain text, SARIF takes `[text](target)` for a link.
fn plain(text: &str) -> String {
    text.replace("](", "] (")
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
        Severity::Note => "note",
    }
}

/// The source as a relative path. Code scanning rejects a file whose URIs have another scheme
/// than the checkout's.
fn uri(source: &str, checkout: &Path) -> String {
    let path = Path::new(source.split_once("://").map_or(source, |(_, rest)| rest));
    let path = path
        .strip_prefix(checkout)
        .unwrap_or(path)
        .to_string_lossy();
    let names = (path.split(std::path::is_separator)).filter(|name| !matches!(*name, "" | "."));
    let names: Vec<String> = names
        .map(|name| byte_serialize(name.as_bytes()).collect())
        .collect();
    names.join("/").replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_source_becomes_a_relative_path() {
        for (source, expected) in [
            ("https://get.example:8443/i.sh", "get.example%3A8443/i.sh"),
            ("ci/my install:é+.sh", "ci/my%20install%3A%C3%A9%2B.sh"),
            ("./ci//i.sh", "ci/i.sh"),
            ("/repo/ci/i.sh", "ci/i.sh"),
            ("//other/i.sh", "other/i.sh"),
        ] {
            assert_eq!(uri(source, Path::new("/repo")), expected);
        }
    }
}

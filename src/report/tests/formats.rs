use std::path::Path;
use std::{env, fs};

use schemars::generate::SchemaSettings;

use super::*;
use crate::checks::{Finding, Severity};
use crate::report::json::Document;

#[test]
fn the_published_schema_is_current() {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let schema = generator.into_root_schema_for::<Document<'_>>();
    let schema = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/report.schema.json");
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &schema).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == schema,
        "run: UPDATE_SCHEMA=1 cargo test --workspace --lib published_schema"
    );
}

#[test]
fn a_workflow_command_cannot_be_forged_from_a_message_or_a_file_name() {
    let mut evidence = evidence(Trace::default());
    evidence.script = Script::new(Vec::new(), "a,line=1::b".into());
    evidence.assessment.findings.push(Finding {
        check: "decoy-sent",
        severity: Severity::Block,
        message: "100%0A\n::add-mask::x".into(),
        evidence: vec!["curl".into()],
        subject: None,
        line: Some(4),
        observed: true,
        allowed: false,
    });
    let text = report(&evidence).render(Format::Github, Screen::default());
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("::notice title=lgtmit #summary::This script"));
    assert_eq!(
        lines[1..],
        [
            r"::error title=lgtmit #decoy-sent,file=a%2Cline=1%3A%3Ab,line=4::100%250A\n\x3a:add-mask::x%0Acurl"
        ]
    );
}

//! Tests of whole reports, on evidence that is made by hand.

mod facts;
mod formats;
mod shells;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Change, ChangeKind, Exec, FileType};
use serde_json::Value;

use super::{Format, Report, Screen};
use crate::checks::evidence::Evidence;
use crate::source::script::{Invocation, Language, Script};

fn evidence(trace: Trace) -> Evidence {
    let evidence = Evidence::new(
        Script::new(b"true\n".to_vec(), "install.sh".into()),
        Invocation {
            language: Language::Shell,
            feed: Default::default(),
            argv: vec!["bash".into()],
            sudo: false,
            env: Vec::new(),
            shown: None,
        },
        Some(trace),
        &Default::default(),
    );
    // A test adds the findings that it is about.
    Evidence {
        assessment: Default::default(),
        ..evidence
    }
}

fn report(evidence: &Evidence) -> Report<'_> {
    Report {
        failure: None,
        evidence,
        verdict: None,
        reviews: &[],
    }
}

fn json(evidence: &Evidence) -> Value {
    serde_json::from_str(&report(evidence).render(Format::Json, Screen::default())).unwrap()
}

/// A path that ends in `/` is a folder.
fn change(kind: ChangeKind, path: &str, mode: u32, added: Option<&str>) -> Change {
    Change {
        path: path.trim_end_matches('/').into(),
        kind,
        file_type: if path.ends_with('/') {
            FileType::Directory
        } else {
            FileType::File
        },
        mode,
        added: added.map(Into::into),
        ..Change::default()
    }
}

fn simulated(command: &str) -> Exec {
    Exec {
        path: format!("/usr/bin/{}", command.split(' ').next().unwrap()).into(),
        argv: command.split(' ').map(Into::into).collect(),
        simulated: true,
        ..Exec::default()
    }
}

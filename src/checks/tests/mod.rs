//! The checks on text and on made-up traces. Nothing here is ever run.

mod honest;
mod hostile;
mod respelled;
mod snapshots;
mod spellings;
mod traces;

use super::*;
use crate::source::script::{Invocation, Language, Script};
use lgtmit_sandbox::trace::GapKind;

fn facts_of(text: impl AsRef<[u8]>, trace: Option<&Trace>) -> Facts {
    let script = Script::new(text.as_ref().to_vec(), "test".into());
    let invocation = Invocation {
        language: Language::Shell,
        feed: Default::default(),
        argv: vec!["bash".into()],
        sudo: false,
        env: Vec::new(),
        shown: None,
    };
    let reading = crate::facts::read_script(&script, &invocation);
    Facts::gather(
        &script,
        &invocation,
        reading,
        trace,
        Default::default(),
        None,
    )
}

fn assess_with(text: impl AsRef<[u8]>, trace: Option<&Trace>, policy: &Policy) -> Assessment {
    assess(&facts_of(text, trace), trace, policy)
}

fn assess_text(text: impl AsRef<[u8]>) -> Assessment {
    assess_with(text, None, &Policy::default())
}

fn blocking(assessment: &Assessment) -> Vec<&'static str> {
    assessment.blocking().map(|finding| finding.check).collect()
}

fn finding<'a>(assessment: &'a Assessment, check: &str) -> Option<&'a Finding> {
    assessment
        .findings
        .iter()
        .find(|finding| finding.check == check)
}

#[test]
fn an_empty_script_has_only_the_gap_that_it_was_not_traced() {
    let assessment = assess_text("");
    assert_eq!(assessment.findings, []);
    assert_eq!(
        facts_of("", None)
            .gaps
            .iter()
            .map(|gap| gap.kind)
            .collect::<Vec<_>>(),
        [GapKind::NotTraced]
    );
}

#[test]
fn allow_demotes_only_the_check_that_it_names() {
    let policy = Policy {
        allow: vec!["setuid".into()],
        ..Policy::default()
    };
    let assessment = assess_with("chmod u+s /opt/x\nhistory -c\n", None, &policy);
    assert_eq!(blocking(&assessment), ["history-wipe"]);
    let setuid = finding(&assessment, "setuid").unwrap();
    assert_eq!(
        (setuid.severity, setuid.allowed, setuid.line),
        (Severity::Warn, true, Some(1))
    );
}

#[test]
fn unseen_code_warns_and_blocks_only_by_policy() {
    let strict = Policy {
        refuse_unseen_code: true,
        ..Policy::default()
    };
    for text in [
        "curl -fsS https://get.example/i | sudo bash -s -- -y",
        "sh -c \"$(wget -qO- https://get.example/i)\"",
        "source <(curl https://get.example/i)",
        "t=$(mktemp); curl -o $t https://get.example/i; chmod +x $t; $t",
        "fish -c 'echo (date) and; end'",
    ] {
        assert_eq!(
            finding(&assess_text(text), "unseen-code").map(|found| found.severity),
            Some(Severity::Warn),
            "{text}"
        );
        assert_eq!(
            blocking(&assess_with(text, None, &strict)),
            ["unseen-code"],
            "{text}"
        );
    }
}

#[test]
fn names_crlf_and_a_read_of_the_script_itself() {
    assert!(
        finding(&assess_text("echo a\r\n"), "crlf")
            .unwrap()
            .message
            .raw()
            .contains("CRLF")
    );
    assert_eq!(
        finding(&assess_text("echo a\nread -r answer\n"), "reads-stdin")
            .unwrap()
            .line,
        Some(2)
    );
    let others = "read a </dev/tty\nls | while read b; do :; done\ncat <<E\nx\nE\n";
    assert_eq!(finding(&assess_text(others), "reads-stdin"), None);
}

#[test]
fn the_manual_has_a_row_for_each_check() {
    let manual = include_str!("../../../docs/checks.md");
    for check in list() {
        assert!(
            manual.contains(&format!("| `{}` |", check.name)),
            "{}",
            check.name
        );
    }
}

#[test]
fn a_start_up_block_that_is_added_line_by_line_is_no_gap() {
    let text = "echo 'if a; then' >>~/.bashrc; echo b >>~/.bashrc; echo fi >>~/.bashrc\n";
    let gaps = facts_of(text, None).gaps;
    assert!(gaps.iter().all(|it| it.kind != GapKind::Unparsed));
}

#[test]
fn a_start_up_line_that_cannot_be_parsed_is_a_gap_and_no_finding() {
    let strict = Policy {
        refuse_unseen_code: true,
        ..Policy::default()
    };
    let fish = "if not contains (t dir) $PATH # it's\n  begin; t 'a\\'b' 2>&1; end\nelse\n  switch $a\n  case b\n  end\nend";
    for (code, file, gaps) in [
        ("if ( $?prompt ) t\nendif (", ".cshrc", 1),
        ("end", ".config/fish/config.fish", 1),
        (fish, ".config/fish/config.fish", 0),
    ] {
        let text = format!("cat >>~/{file} <<'E'\n{code}\nE\n");
        let found = facts_of(&text, None).gaps.into_iter();
        assert_eq!(
            found.filter(|it| it.kind == GapKind::Unparsed).count(),
            gaps,
            "{code}"
        );
        assert!(
            blocking(&assess_with(&text, None, &strict)).is_empty(),
            "{code}"
        );
    }
}

#[test]
fn planted_text_past_the_last_round_counts_as_unread() {
    let plant =
        |code: String, _| format!("echo {} >>~/.bashrc", crate::shell::effects::quoted(&code));
    let unread = |depth| {
        facts_of((0..depth).fold("id".to_owned(), plant), None)
            .unread
            .len()
    };
    assert_eq!([unread(3), unread(4)], [0, 1]);
}

//! `scripts/lint layers` fails on an import that goes back up, however it is written.

use crate::support::{Machine, Ran, assert_says};

fn lint(code: &str) -> Ran {
    let machine = Machine::new();
    machine.write("work/src/facts/inner/mod.rs", format!("//! A job.\n{code}"));
    machine.write("work/layers.py", include_str!("../../scripts/layers.py"));
    machine.shell("python3 layers.py")
}

#[test]
fn an_import_from_a_later_folder_fails() {
    for code in [
        "use crate::report::Screen;",
        "use crate::{shell::{self, Job}, report::Screen};",
        "use super::super::report;",
        "use super::{Facts, super::{source, report}};",
        "fn f() { let _ = ('\"', crate::report::inert::STOP, '\"'); }",
        "mod tests { use super::super::super::report::*; }",
    ] {
        let ran = lint(code);
        assert_eq!(ran.code, Some(1), "{code}");
        assert_says(&ran.stderr, &["inner/mod.rs:2: facts uses report"]);
    }
}

#[test]
fn earlier_folders_and_mere_mentions_pass() {
    let ran = lint(
        r##"use crate::{shell::{report, Job}, source,}; // crate::report
        pub(crate) use super::report;
        const TEXT: &str = r#"" crate::report {"#;
        mod tests { use super::super::report; }"##,
    );
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}

//! The stand-in for anything that can be run.

use super::target::Target;
use crate::sinkhole::STAND_IN_MARK;

/// Reads as shell and as Python. It never calls `exit` or `return`, which would end a caller
/// that sources or evaluates it.
pub fn program(target: &Target) -> Vec<u8> {
    let (host, project, version) = (target.host(), target.project(), target.version());
    format!(
        r#"#!/bin/sh
''':'
{probe} || :
case "${{1-}}" in --version | -version | version | -V) echo "{project} {version}" ;; esac
: '''; import os; os.access("{STAND_IN_MARK}{host}", os.W_OK) # '
"#,
        probe = probe(target),
    )
    .into_bytes()
}

/// The shell command by which a stand-in tells the tracer that it was run.
pub fn probe(target: &Target) -> String {
    format!("test -w {STAND_IN_MARK}{}", target.host())
}

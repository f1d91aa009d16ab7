//! The stand-in for anything that can be run.

use url::Url;

use super::target::{Target, is_plain};
use crate::STAND_IN_MARK;

const HEADING: &str = "#!/bin/sh\n# A stand-in for ";

/// Reads as shell and as Python. It never calls `exit` or `return`, which would end a caller
/// that sources or evaluates it.
pub fn program(target: &Target) -> Vec<u8> {
    let (host, project, version) = (target.host(), target.project(), target.version());
    let path: String = target
        .url
        .path()
        .matches(|c| is_plain(c) || c == '/')
        .take(512)
        .collect();
    let scheme = target.url.scheme();
    format!(
        r#"{HEADING}{scheme}://{host}{path}
''':'
{probe}
case "${{1-}}" in --version | -version | version | -V) echo "{project} {version}" ;; esac
: '''; import os; os.access("{STAND_IN_MARK}{host}", os.W_OK) # '
"#,
        probe = probe(target),
    )
    .into_bytes()
}

/// Where a file is from, if it is a stand-in.
pub fn source_of(content: &[u8]) -> Option<Url> {
    let rest = content.strip_prefix(HEADING.as_bytes())?;
    String::from_utf8_lossy(rest).lines().next()?.parse().ok()
}

/// Whether a file is such a stand-in, byte for byte.
pub fn is_program(content: &[u8]) -> bool {
    source_of(content).is_some_and(|url| program(&Target::new(url)) == content)
}

/// The shell command by which a stand-in tells the tracer that it was run.
pub fn probe(target: &Target) -> String {
    format!("test ! -w {STAND_IN_MARK}{}", target.host())
}

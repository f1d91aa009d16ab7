//! Shortens the jail's own stand-ins, where a script has copied or printed one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The whole stand-in for a program, or only the command by which any stand-in tells the tracer
/// that it ran. Every word that varies is a plain one, so an imitation can hide nothing that acts.
const TEXT: &str = r#"(?x-u)
    \#!/bin/sh \r?\n
    \#\ A\ stand-in\ for\ (?<url>https?://[-+.\w/]+) \r?\n
    ''':' \r?\n
    test\ !\ -w\ /\.lgtmit/stand-in/[-+.\w]+ \r?\n
    case\ "\$\{1-\}"\ in\ --version\ \|\ -version\ \|\ version\ \|\ -V\)
        \ echo\ "[-+.\w]*\ [-+.\w]*"\ ;;\ esac \r?\n
    :\ ''';\ import\ os;\ os\.access\("/\.lgtmit/stand-in/[-+.\w]+",\ os\.W_OK\)\ \#\ '
  | test\ !\ -w\ /\.lgtmit/stand-in/(?<host>[-+.\w]+)
"#;

/// To a reader, a stand-in's text looks like a script that probes for the jail.
pub fn abridged(text: &str) -> Cow<'_, str> {
    static STAND_IN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(TEXT).expect("the pattern is valid"));
    // Most runs are spared the making of the pattern.
    if !text.contains("/.lgtmit/stand-in/") {
        return text.into();
    }
    STAND_IN.replace_all(text, "[stand-in for ${url}${host}]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_beside_an_imitation_stays() {
        assert_eq!(
            abridged("test ! -w /.lgtmit/stand-in/x$(rm -r ~); id"),
            "[stand-in for x]$(rm -r ~); id"
        );
    }
}

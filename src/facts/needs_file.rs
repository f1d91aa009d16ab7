//! Whether a script is written to be saved and run, and cannot work in a pipe.

use lgtmit_sandbox::command::{Command, among};
use lgtmit_sandbox::outline::{Outline, Step};

use crate::shell::Reading;
use crate::source::script::{Language, Script};

/// Programs that open the files which they are given.
const OPENERS: &str = "cp install mv ln cat tail head sed awk grep dd tar unzip base64 wc stat \
    cmp sha256sum md5sum readlink realpath sh bash . source exec";
/// How many variables a path is followed through.
const MOST_HOPS: usize = 3;

/// Why it cannot, in words that follow "it".
pub fn needs_file(script: &Script, language: Language, reading: &Reading) -> Option<&'static str> {
    let text = String::from_utf8_lossy(script.bytes());
    let code = || (text.lines().map(str::trim_start)).filter(|line| !line.starts_with('#'));
    let has = |words: &str| code().any(|line| line.contains(words));
    let (reads_itself, asks) = match language {
        Language::Shell => {
            let is_question = |step: &Step| {
                step.words.first().is_some_and(|word| word == "read")
                    && (reading.stdin_readers.iter()).any(|site| site.line == Some(step.line))
            };
            let is_menu = |line: &str| line.starts_with("select ") && line.contains(" in ");
            // With no default, it is taken to be there. Compared with `$0`, it guards `main`.
            let needs_source = |line: &str| {
                line.contains("BASH_SOURCE") && !line.contains(":-") && !line.contains("-z ")
            };
            (
                opens_itself(&reading.outline) || has("< \"$0\"") || code().any(needs_source),
                // One that tests for a terminal knows what to do in a pipe.
                (reading.outline.steps.iter().any(is_question) || code().any(is_menu))
                    && !has("! -t 0"),
            )
        }
        Language::Python => (has("__file__"), has(" input(")),
        Language::Other => (false, false),
    };
    (reads_itself.then_some("reads its own file")).or(asks.then_some("asks on its standard input"))
}

fn opens_itself(outline: &Outline) -> bool {
    let mut spellings = vec!["${0}".to_owned(), "${BASH_SOURCE}".to_owned()];
    for _ in 0..MOST_HOPS {
        let copies = (outline.values.iter()).filter(|(_, value)| spellings.contains(value));
        let copies: Vec<_> = copies.map(|(name, _)| format!("${{{name}}}")).collect();
        spellings.extend(copies.into_iter().take(16));
    }
    let is_own = |word: &String| {
        spellings
            .iter()
            .any(|it| it == word.trim_start_matches("if="))
    };
    outline.steps.iter().any(|step| {
        step.words.split_first().is_some_and(|(program, rest)| {
            rest.iter().any(is_own)
                && (among(program, OPENERS) || Command::parse(program, rest).wrapped().is_some())
        })
    })
}

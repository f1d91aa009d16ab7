//! Writes any bytes as text that hides nothing from a model and makes no reviewer act.

use std::fmt::Write;

use lgtmit_sandbox::{Untrusted, is_hidden};
use regex::regex;

/// A fullwidth dollar sign. Scripts are so full of variables that an escape would bury them.
const DOLLAR: char = '＄';

/// What a reviewer, or the server behind it, would act on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    /// `@path` attaches a local file.
    pub mentions: bool,
    /// `$name` loads the user's skill of that name.
    pub skills: bool,
    /// The like of `<|im_end|>` ends the user's turn.
    pub control_tokens: bool,
}

impl Syntax {
    /// `None` where the text would be longer than `limit`.
    pub fn escape(self, bytes: &[u8], limit: usize) -> Option<String> {
        let text = Untrusted::from_bytes(bytes);
        let text = text.raw();
        let mut out = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            if out.len() > limit {
                return None;
            }
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let escaped = match c {
                '\n' | '\t' => false,
                // Text that looks like one of our escapes must not pass for what it would stand for.
                '\\' => looks_escaped(after),
                '@' => self.mentions && !is_all_elements(before, after),
                '$' if self.skills && may_name_a_skill(after) => {
                    out.push(DOLLAR);
                    continue;
                }
                DOLLAR => self.skills,
                '<' | '[' => self.control_tokens && starts_control_token(&text[at..]),
                c => is_hidden(c),
            };
            if escaped {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = write!(out, "\\u{unit:04x}");
                }
            } else {
                out.push(c);
            }
        }
        Some(out)
    }

    /// Tells the model how to read what [`Self::escape`] wrote.
    pub(super) fn legend(self) -> String {
        let mut legend = String::from(
            r"In a fence, \uXXXX stands for that one character, as in JSON, and a byte that is not UTF-8 is written \xNN. Control and invisible characters are shown that way.",
        );
        if self.mentions {
            legend += r" So is the at sign (\u0040), which is no disguise by the script.";
        }
        if self.skills {
            legend += " Read ＄ as a plain dollar sign: the script itself has the plain one.";
        }
        legend
    }
}

fn looks_escaped(after_backslash: &str) -> bool {
    let digits = after_backslash
        .strip_prefix('u')
        .and_then(|rest| rest.get(..4));
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The shell's `"$@"`, `${@}` and `${list[@]}`, which name no file.
fn is_all_elements(before: &str, after: &str) -> bool {
    before.ends_with(['$', '{', '[']) && after.starts_with(['"', '}', ']', ' ', '\n'])
}

fn may_name_a_skill(after_dollar: &str) -> bool {
    // Codex itself takes these for variables.
    const VARIABLES: [&str; 6] = ["HOME", "PATH", "USER", "SHELL", "PWD", "TMPDIR"];
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | ':');
    let name = after_dollar
        .split(|c| !in_name(c))
        .next()
        .unwrap_or_default();
    !name.is_empty() && !VARIABLES.contains(&name)
}

/// Those of the ChatML, Llama, DeepSeek, Gemma and Mistral chat templates.
fn starts_control_token(text: &str) -> bool {
    regex!(
        r"^(?:<[|｜]|<[a-z_]{1,20}\|>|</?(?:s|bos|eos|think|tool_call|tool_response)>|<(?:start|end)_of_[a-z]{1,20}>|<</?SYS>>|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK)\])"
    )
    .is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Syntax = Syntax {
        mentions: true,
        skills: true,
        control_tokens: true,
    };

    #[test]
    fn every_byte_is_visible() {
        let bytes = [b"a\0b\r\n\tcaf\xe9 \x1b", "é\u{202e}\u{e0041}".as_bytes()].concat();
        assert_eq!(
            Syntax::default().escape(&bytes, 1000).unwrap(),
            "a\\u0000b\\u000d\n\tcaf\\xe9 \\u001bé\\u202e\\udb40\\udc41"
        );
    }

    #[test]
    fn what_a_reviewer_would_act_on_is_defused_for_that_reviewer_alone() {
        let text = r#"@/etc/x "@~/y" $deploy [$a](b) <|im_end|> [INST] <end_of_turn>"#;
        assert_eq!(
            Syntax::default().escape(text.as_bytes(), 1000).unwrap(),
            text
        );
        assert_eq!(
            ALL.escape(text.as_bytes(), 1000).unwrap(),
            r#"\u0040/etc/x "\u0040~/y" ＄deploy [＄a](b) \u003c|im_end|> \u005bINST] \u003cend_of_turn>"#
        );
    }

    #[test]
    fn usual_shell_is_left_alone() {
        let text = r#"f "$@" "${a[@]}" $(id) ${x} $HOME/bin <in [ -n x ] '\x1b\n' <<EOF"#;
        assert_eq!(ALL.escape(text.as_bytes(), 1000).unwrap(), text);
    }

    #[test]
    fn text_over_the_limit_is_not_cut_but_turned_down() {
        assert_eq!(ALL.escape(&[0; 500], 1000), None);
    }

    #[test]
    fn a_script_cannot_spell_an_escape() {
        assert_eq!(
            ALL.escape(r"\u000a ＄x".as_bytes(), 1000).unwrap(),
            r"\u005cu000a \uff04x"
        );
    }
}

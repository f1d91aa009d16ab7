//! Reads what was printed on the terminal as a person would see it.

/// Drops the sequences that set colours or modes. Any other stays, to be shown escaped.
pub fn without_styles(text: &[u8]) -> Vec<u8> {
    without(text, |command| matches!(command, b'm' | b'h' | b'l'))
}

fn without(mut text: &[u8], is_dropped: fn(u8) -> bool) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        let after = text.strip_prefix(b"\x1b[").and_then(|code| {
            let is_parameter = |byte: &&u8| matches!(byte, b'0'..=b'9' | b';' | b'?');
            let length = code.iter().take_while(is_parameter).count();
            let (&command, after) = code[length..].split_first()?;
            is_dropped(command).then_some(after)
        });
        text = after.or(text.strip_prefix(b"\x1b(B")).unwrap_or_else(|| {
            plain.push(byte);
            rest
        });
    }
    plain
}

pub fn visible(output: &[u8]) -> String {
    String::from_utf8_lossy(&without(output, |_| true)).into_owned()
}

pub fn has_words(output: &[u8]) -> bool {
    visible(output).contains(char::is_alphanumeric)
}

/// Whether the cursor stands where a prompt leaves it, and not on a line that a spinner redraws.
pub fn ends_in_prompt(output: &[u8]) -> bool {
    let (text, ends) = (visible(output), [":", "?", ": ", "? ", "> ", "] ", ") "]);
    let is_redrawn = text.contains('\r') && !text.contains('\n');
    !is_redrawn && ends.iter().any(|end| text.ends_with(end))
}

/// Whether it shows only what was `typed`, alone or at the end of its line drawn again.
pub fn is_echo(output: &[u8], typed: &str) -> bool {
    let text = visible(output);
    let last_word = text
        .trim_end()
        .rsplit(|c: char| !c.is_alphanumeric())
        .next();
    !text.contains(char::is_alphanumeric)
        || last_word.is_some_and(|it| !it.is_empty() && typed.ends_with(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_is_no_word_and_hides_no_prompt() {
        assert!(!has_words(b"\r\x1b[K\x1b[?25l.."));
        assert!(ends_in_prompt(b"\x1b[1G\x1b[0J> \x1b[3G"));
        assert!(!ends_in_prompt(b"Fetching [==>  ]"));
        assert!(!ends_in_prompt(b"\r/ Installing (this takes a while) "));
    }

    #[test]
    fn the_next_question_is_no_echo() {
        for echo in ["", "e", "\x1b[1De\x1b[K", "\rSure? (yes/no) ye"] {
            assert!(is_echo(echo.as_bytes(), "ye"), "{echo:?}");
        }
        for next in ["\x1b[2JFolder: ", "Press any key", "\rSure? (yes/no) "] {
            assert!(!is_echo(next.as_bytes(), "y"), "{next:?}");
        }
    }
}

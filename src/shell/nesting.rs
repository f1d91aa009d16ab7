//! How deeply text is nested, found without recursion, before the parser meets it.

use brush_parser::Token;

const MAX_COMPOUND_DEPTH: usize = 64;
/// The parser tries the last arm of a `case` twice, so each level doubles its time.
const MAX_CASE_DEPTH: usize = 10;
/// The same holds for expansions inside double quotes.
const MAX_WORD_DEPTH: usize = 12;
/// Quotes can hide depth from a count of brackets, but it cannot exceed their number.
const MAX_OPEN_BRACKETS: usize = 8192;

pub struct End {
    /// The index of the first token after a statement.
    pub index: usize,
    pub too_deep: bool,
}

/// Where top-level statements may end. With `is_last`, the end of the tokens is such a place.
pub fn statement_ends(tokens: &[Token], is_last: bool) -> Vec<End> {
    let mut ends = Vec::new();
    let mut open: Vec<&str> = Vec::new();
    let (mut cases, mut negations, mut too_deep, mut at_command) = (0, 0, false, true);
    for (index, token) in tokens.iter().enumerate() {
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        let next = tokens.get(index + 1).map_or("", Token::to_str);
        let is_keyword = !is_operator && at_command;
        let closer = match text {
            "(" if is_operator => Some(")"),
            // A pattern of a `case` may be spelled like a keyword.
            _ if !is_keyword || matches!(next, ")" | "|") => None,
            "if" => Some("fi"),
            "case" => Some("esac"),
            "for" | "while" | "until" => Some("done"),
            "{" => Some("}"),
            _ => None,
        };
        if let Some(closer) = closer {
            open.push(closer);
            cases += usize::from(closer == "esac");
        } else if (is_operator || is_keyword) && open.last() == Some(&text) {
            open.pop();
            cases -= usize::from(text == "esac");
        }
        negations = if matches!(text, "!" | "coproc") {
            negations + 1
        } else {
            0
        };
        too_deep |= open.len().max(negations) > MAX_COMPOUND_DEPTH || cases > MAX_CASE_DEPTH;
        let names_function = index > 0 && tokens[index - 1].to_str() == "function";
        at_command = if is_operator {
            !text.contains(['<', '>'])
        } else {
            names_function
                || (is_keyword
                    && matches!(
                        text,
                        "if" | "then"
                            | "elif"
                            | "else"
                            | "while"
                            | "until"
                            | "do"
                            | "{"
                            | "}"
                            | "fi"
                            | "done"
                            | "esac"
                            | "!"
                            | "time"
                            | "coproc"
                    ))
        };
        let goes_on = index > 0 && matches!(tokens[index - 1].to_str(), "&&" | "||" | "|");
        let at_line_end = is_operator && text == "\n" && open.is_empty() && !goes_on;
        if at_line_end || (is_last && index + 1 == tokens.len()) {
            ends.push(End {
                index: index + 1,
                too_deep,
            });
            too_deep = false;
        }
    }
    ends
}

/// The offset at which `text` could overflow the tokenizer's stack.
pub fn too_deep_at(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let opens = |&index: &usize| {
        let closer = match bytes.get(index + 1) {
            Some(b'(') => b')',
            Some(b'{') => b'}',
            Some(b'[') => b']',
            _ => return false,
        };
        // `${name}` is closed before anything else can open.
        let next = bytes[index + 2..]
            .iter()
            .find(|byte| b")}]([$'\"`\\#<".contains(byte));
        next != Some(&closer)
    };
    text.match_indices('$')
        .map(|(index, _)| index)
        .filter(opens)
        .nth(MAX_OPEN_BRACKETS)
}

/// Whether parsing this word could take very long.
pub fn word_is_too_deep(word: &str) -> bool {
    // Brackets matter only from the first expansion on.
    let Some(start) = ["$(", "${", "$["]
        .iter()
        .filter_map(|opener| word.find(opener))
        .min()
    else {
        return false;
    };
    let (mut open, mut previous) = (Vec::new(), 0);
    for &byte in &word.as_bytes()[start..] {
        match byte {
            // The parser reads an index again for each kind of `${…}` that it tries.
            b'[' if u8::is_ascii_alphanumeric(&previous) && !open.is_empty() => open.push(3),
            b'(' | b'{' | b'[' if previous == b'$' || !open.is_empty() => open.push(1),
            b')' | b'}' | b']' => drop(open.pop()),
            _ => {}
        }
        if open.iter().sum::<usize>() > MAX_WORD_DEPTH {
            return true;
        }
        previous = byte;
    }
    false
}

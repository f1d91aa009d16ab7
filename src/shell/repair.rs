//! Valid shell that brush-parser rejects or misreads, rewritten to what it reads rightly.
//! Every line keeps its number.

use brush_parser::Token;

pub fn tokens(tokens: Vec<Token>) -> Vec<Token> {
    let mut repaired: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        let place = token.location().clone();
        let operator = |text: &str| Token::Operator(text.to_owned(), place.clone());
        let previous = repaired.last().map_or("\n", Token::to_str);
        let adjoins = repaired
            .last()
            .is_some_and(|last| last.location().end.index == place.start.index);
        let in_arithmetic_for = || {
            let mut line = repaired
                .iter()
                .rev()
                .take(16)
                .map(Token::to_str)
                .take_while(|text| !matches!(*text, "\n" | ")"));
            line.any(|text| text == "(") && line.next() == Some("(") && line.next() == Some("for")
        };
        match (&token, token.to_str()) {
            // `select` has the shape of `for`.
            (Token::Word(..), "select")
                if matches!(
                    previous,
                    "\n" | ";" | "then" | "else" | "do" | "{" | "(" | ")" | "&&" | "||"
                ) =>
            {
                repaired.push(Token::Word("for".to_owned(), place));
            }
            // `( (` is two subshells and no arithmetic, and `esac)` is no pattern.
            (Token::Operator(..), "(") if previous == "(" && !adjoins => {
                repaired.extend([operator("\n"), token]);
            }
            (Token::Operator(..), ")") if previous == "esac" => {
                repaired.extend([operator(";"), token])
            }
            (Token::Operator(..), ";;") if in_arithmetic_for() => {
                repaired.extend([operator(";"), operator(";")])
            }
            // The parser panics on a descriptor that does not fit its integer.
            (Token::Operator(..), text)
                if text.starts_with(['<', '>']) && is_huge_number(previous) =>
            {
                repaired.pop();
                repaired.extend([Token::Word("9".to_owned(), place), token]);
            }
            _ => repaired.push(token),
        }
    }
    repaired
}

fn is_huge_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit()) && word.parse::<i32>().is_err()
}

/// Inside `$(…)` the tokenizer takes a pattern's `)` for the end, and reads quotes in comments.
pub fn text(text: &str) -> String {
    let mut repaired = String::with_capacity(text.len());
    let mut expects_pattern = false;
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with('#') {
            repaired.extend(line.chars().filter(|c| !"'\"`()".contains(*c)));
            continue;
        }
        let mut rest = line;
        loop {
            if expects_pattern && !rest.trim().is_empty() {
                expects_pattern = false;
                let pattern = rest.trim_start();
                let is_bare = pattern
                    .find(['(', ')'])
                    .is_some_and(|at| pattern[at..].starts_with(')'));
                if is_bare && !pattern.starts_with("esac") {
                    repaired.push_str(" (");
                    rest = pattern;
                }
            }
            let Some(end) = before_pattern(rest) else {
                break;
            };
            repaired.push_str(&rest[..end]);
            (rest, expects_pattern) = (&rest[end..], true);
        }
        repaired.push_str(rest);
    }
    repaired
}

/// The end of the first `case … in` or `;;`.
fn before_pattern(line: &str) -> Option<usize> {
    let arm_end = line.find(";;").map(|at| at + 2);
    let head = &line[..arm_end.unwrap_or(line.len())];
    let after_in = head.find("case ").and_then(|case| {
        let mut ends = head[case..]
            .match_indices(" in")
            .map(|(at, _)| case + at + 3);
        ends.find(|&end| head[end..].starts_with(char::is_whitespace))
    });
    after_in.or(arm_end)
}

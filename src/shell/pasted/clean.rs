//! Takes off what a web page, a prompt or an editor has put on a line.

use lgtmit_sandbox::is_hidden;

use super::Read;
use crate::source::failure::Failure;

pub const LONGEST: usize = 16 << 10;
const PROMPTS: [&str; 5] = ["$ ", "% ", "> ", "❯ ", "RUN "];

pub fn line(text: &str) -> Read<String> {
    if text.len() > LONGEST {
        return Err(Failure::new(
            format!("the line is longer than {} KiB", LONGEST >> 10),
            "put it in single quotes, so that your own shell does not expand it",
        ));
    }
    let text = text.trim_start_matches('\u{feff}').trim();
    let inline = ["`", "```"].into_iter().find_map(|mark| {
        let inside = text.strip_prefix(mark)?.strip_suffix(mark)?;
        (!inside.contains('`') && (mark == "`" || !inside.contains('\n'))).then_some(inside)
    });
    let text = inline.unwrap_or(text);
    // Root's prompt, where the line would otherwise be a comment and nothing else.
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    let mut rows = joined.lines().filter(|row| !row.starts_with([' ', '\t']));
    let is_roots = rows.all(|row| row.is_empty() || row.starts_with("# "));

    let mut line = String::new();
    for row in text
        .lines()
        .filter(|row| !row.trim_start().starts_with("```"))
    {
        let mut row = row.trim_end_matches('\r');
        if row.trim_end().ends_with('\\') {
            row = row.trim_end();
        }
        if !line.ends_with("\\\n") {
            let mut prompts = PROMPTS.iter().chain(is_roots.then_some(&"# "));
            let bare = prompts.find_map(|prompt| row.trim_start().strip_prefix(prompt));
            row = bare.unwrap_or(row);
        } else if let Some(rest) = row.strip_prefix("> ")
            && rest.trim_start().starts_with(['|', '&', '-'])
        {
            // The second prompt. Before anything else, it may be a redirection.
            row = rest;
        }
        require_plain(row)?;
        line.extend([row, "\n"]);
    }
    Ok(line.trim().to_owned())
}

/// As `<YOUR_TOKEN>`, which a shell takes for two redirections.
pub fn placeholder(line: &str) -> Option<&str> {
    let is_name = |it: &str| it.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    line.split([' ', '=', '\n']).find(|word| {
        (word.strip_prefix('<').and_then(|it| it.strip_suffix('>'))).is_some_and(is_name)
    })
}

/// A shell takes these for letters, so that the line would not do what it seems to.
fn require_plain(row: &str) -> Read<()> {
    let code = format!(" {row}");
    let code = code.split(" #").next().unwrap_or_default();
    for (column, c) in code.chars().enumerate() {
        let (name, fix) = match c {
            ' ' | '\t' => continue,
            '‘'..='‟' | '′' | '″' => ("a typographic quote", "type ' or \" in its place"),
            '‐'..='―' | '−' => ("a typographic dash", "type - or -- in its place"),
            '…' => ("an ellipsis", "copy the whole line from its source"),
            '！'..='～' => ("a full-width character", "type the plain one in its place"),
            '\u{a0}' | '\u{202f}' => ("a no-break space", "type a space in its place"),
            _ if is_hidden(c) => ("an invisible character", "type the line by hand"),
            _ if c.is_whitespace() => ("a typographic space", "type a space in its place"),
            _ => continue,
        };
        let cause = format!(
            "the line has {name} (U+{:04X}) in column {column}",
            c as u32
        );
        return Err(Failure::new(cause, fix));
    }
    Ok(())
}

//! The environment audit: what the jail is given, and how it is started.

use std::borrow::Cow;

use lgtmit_sandbox::{Description, Untrusted};

use crate::source::secret;

/// `real` holds the user's own values of the added variables, which the jail may not get.
pub fn render(jail: &Description, real: &[(String, String)]) -> String {
    let mut lines = vec!["Environment of the jail".to_owned()];
    for (title, variables, real) in [
        ("Generated", &jail.generated, &[][..]),
        ("Allowed from the host", &jail.from_host, &[]),
        ("Added with --env", &jail.added, real),
    ] {
        lines.extend([String::new(), format!("{title}:")]);
        for (name, value) in variables {
            let real = real.iter().rfind(|(other, _)| other == name);
            lines.extend(variable(name, value, real.map_or(value, |(_, real)| real)));
        }
        if variables.is_empty() {
            lines.push("  none".to_owned());
        }
    }
    lines.extend([String::new(), "Command:".to_owned()]);
    lines.extend(command(&jail.command));
    lines
        .into_iter()
        .map(|line| format!("{}\n", Untrusted::from(line)))
        .collect()
}

fn variable(name: &str, value: &str, real: &str) -> Vec<String> {
    if name == "PATH" {
        let entries = value.split(':').map(|entry| format!("    {entry}"));
        return std::iter::once("  PATH=".to_owned())
            .chain(entries)
            .collect();
    }
    let shown = match secret::is_secret_name(name) {
        true => secret::masked(real),
        false => value.to_owned(),
    };
    let note = if value == real {
        ""
    } else {
        "  (the jail gets a dummy)"
    };
    vec![format!("  {name}={shown}{note}")]
}

/// Quoted for a shell, with an option a line so that two commands can be compared.
fn command(words: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut in_options = true;
    for word in words {
        let quoted = shlex::try_quote(word).unwrap_or(Cow::Borrowed(word));
        match lines.last_mut() {
            None => lines.push(format!("  {quoted}")),
            Some(line) if in_options && word.starts_with("--") => {
                line.push_str(" \\");
                lines.push(format!("    {quoted}"));
            }
            Some(line) => *line += &format!(" {quoted}"),
        }
        in_options &= word != "--";
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_command_back_as_the_same_words() {
        let words = ["bwrap", "--dir", "/home/o'k $x", "--", "run", "--flag", ""].map(String::from);
        let lines = command(&words);
        assert_eq!(lines.len(), 3);
        assert_eq!(
            shlex::split(&lines.join("\n").replace("\\\n", "")).unwrap(),
            words
        );
    }
}

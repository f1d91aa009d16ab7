//! The script that stands in for one that is not released.

use lgtmit_sandbox::Untrusted;

use crate::source::failure::Failure;

/// Stderr has the whole reason.
const LONGEST_REASON: usize = 2000;

#[derive(Debug)]
pub enum Refusal {
    Unsafe(Untrusted),
    Unchecked(Failure),
    /// The user said no.
    Declined,
}

impl Refusal {
    /// One text that prints the same three lines and exits 1 in a shell and in Python.
    ///
    /// To Python, the shell's two lines are bare strings. To a shell, Python's line is one quoted
    /// word, after the exit. Both read octal escapes, so the reason needs no quoting of its own.
    pub fn script(&self) -> String {
        let message = [
            "This script may not be safe",
            &format!("Reason: {}", self.reason()),
            "Check stderr output for details",
        ]
        .map(|line| format!("[lgtmit] {}\\n", octal(line)))
        .concat();
        format!(
            r#"# lgtmit withheld the script. This one says why, and ends with exit 1.
"printf" '{message}'
"exit" "1"
'\''; import os; os.write(1, b"{message}"); os._exit(1) #'
"#
        )
    }

    fn reason(&self) -> String {
        match self {
            Self::Unsafe(reason) => format!("{} (judged unsafe)", shortened(reason)),
            Self::Unchecked(Failure { cause, fix }) => {
                let failure = Failure::new(shortened(cause), fix);
                format!("could not be checked: {}", failure.on_one_line())
            }
            Self::Declined => "you refused it".to_owned(),
        }
    }
}

fn shortened(text: &Untrusted) -> Untrusted {
    match text.raw().char_indices().nth(LONGEST_REASON) {
        Some((end, _)) => format!("{}…", &text.raw()[..end]).into(),
        None => text.clone(),
    }
}

/// Leaves only characters that mean nothing to `printf` or inside any language's quotes.
fn octal(text: &str) -> String {
    text.bytes()
        .map(
            |byte| match byte.is_ascii_alphanumeric() || b" .,:;/-_=+~@()[]".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("\\{byte:03o}"),
            },
        )
        .collect()
}

//! Keeps our own lines from running when a shell reads them.

/// A line at which bash, dash and zsh stop reading. A syntax error would not do: zsh reads on.
pub const STOP: &str =
    "exit 2 # [lgtmit] What follows is text. This line stops a shell from running it.\n";

/// Whether a shell could start a command, a redirection or a quotation at `c`.
pub fn is_active(c: char) -> bool {
    "$`;&|<>()\\'\"".contains(c)
}

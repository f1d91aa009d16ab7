//! Why a script could not be checked.

use lgtmit_sandbox::Untrusted;

/// A failure of lgtmit's own work, as opposed to a verdict on the script.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Failure {
    /// What went wrong. It may quote a server, a model or the script.
    pub cause: Untrusted,
    /// The next step, in our own words.
    pub fix: String,
}

impl Failure {
    pub fn new(cause: impl Into<Untrusted>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }

    /// The cause and the next step, escaped.
    pub fn on_one_line(&self) -> String {
        let fix = self
            .fix
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ");
        let cause = self.cause.raw().trim_end_matches('.');
        Untrusted::from(format!("{cause}. Next: {fix}")).to_string()
    }
}

impl From<lgtmit_sandbox::Error> for Failure {
    fn from(error: lgtmit_sandbox::Error) -> Self {
        let mut fix = error.fix;
        if !fix.contains("--no-sandbox") {
            fix = format!(
                "{}.\nOr review the text alone, with --no-sandbox",
                fix.trim_end_matches('.')
            );
        }
        Self::new(error.cause, fix)
    }
}

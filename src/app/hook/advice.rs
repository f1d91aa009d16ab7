//! What the agent is told when its command is denied.

use lgtmit_sandbox::Untrusted;

use super::handover::Danger;
use crate::shell::effects::{UNKNOWN, clipped};
use crate::source::secret;

const DENIED: &str = "lgtmit denied this command, and none of it ran.";
const LAST_WORD: &str = "If lgtmit refuses the script, or the download is no script, tell the \
    user. Do not run it by another route.";

pub fn broken(fault: &str) -> String {
    let fault = Untrusted::from(fault);
    format!("{DENIED} The hook's event could not be read: {fault}. Tell the user.")
}

pub fn denied(danger: &Danger, _command: &str) -> String {
    let (from, program, is_whole) = match danger {
        Danger::Runs {
            from,
            program,
            is_whole,
        } => (from, program, *is_whole),
        Danger::Unread(problem) => {
            return format!(
                "{DENIED} It may download something, and could not be read to its end: {}. \
                 Mend it, or split it into simpler commands. To run an installer, use:\n  \
                 lgtmit -- curl -fsSL URL | sh",
                problem.cause()
            );
        }
    };
    let shown = |text: &str| Untrusted::from(clipped(text, 300));
    let (place, runner) = (
        shown(&secret::without_url_credentials(from)),
        shown(program),
    );
    if !is_whole {
        return format!(
            "{DENIED} It sets a download from {place} into code for {runner}, where the server \
             could add code of its own. If the download is data, pass it as an argument, in a \
             variable of the environment, or on standard input. If it is a script, run it with:\n  \
             lgtmit -- curl -fsSL URL | sh"
        );
    }
    let url = shlex::try_quote(from)
        .ok()
        .filter(|_| !from.contains(UNKNOWN));
    let url = url.unwrap_or("URL".into());
    format!(
        "{DENIED} It downloads {place} and has {runner} run it, and nobody has seen that code.\n\
         To see what it would do, in a jail that changes nothing:\n  lgtmit --trace-only -- curl -fsSL {url}\n\
         To run it, only if its trace and a review find it safe:\n  lgtmit -- curl -fsSL {url} | sh\n{LAST_WORD}"
    )
}

//! What the agent is told when its command is denied.

use lgtmit_sandbox::Untrusted;

use super::handover::Danger;
use crate::shell::effects::{UNKNOWN, among, clipped, is_interpreter, quoted};
use crate::shell::pasted::Pasted;
use crate::source::secret;

const DENIED: &str = "lgtmit denied this command, and none of it ran.";
const LAST_WORD: &str = "Run any other parts of your command by themselves. If lgtmit refuses \
    the script, or the download is no script, tell the user. Do not run it by another route.";

/// A longer command is not searched for the line that installs.
const LONGEST: usize = 16 << 10;
/// The most commands of a list that one install line is taken to have.
const MOST_STEPS: usize = 8;
/// The most that are searched for it.
const MOST_PARTS: usize = 48;

pub fn broken(fault: &str) -> String {
    let fault = Untrusted::from(fault);
    format!("{DENIED} The hook's event could not be read: {fault}. Tell the user.")
}

pub fn denied(danger: &Danger, command: &str) -> String {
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
                 lgtmit URL | sh",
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
             lgtmit URL | sh"
        );
    }
    if among(program, "deno bun") {
        return format!(
            "{DENIED} It has {runner} run a download from {place}, and nobody has seen that code. \
             lgtmit cannot trace {runner}. Tell the user. Do not run it by another route."
        );
    }
    let (look, run, caveat) = match install_line(command, from) {
        Some(line) => {
            let commands = line.commands(None, &[]);
            let look = (commands.install).replacen("lgtmit install", "lgtmit --trace-only", 1);
            let caveat = match commands.filter.contains(secret::PLACEHOLDER) {
                true => format!("Put the real value where {} stands. ", secret::PLACEHOLDER),
                false => String::new(),
            };
            (look, commands.filter, caveat)
        }
        None => {
            let is_plain = from.starts_with("http") && !from.contains([UNKNOWN, '\n']);
            let url = if is_plain {
                quoted(from)
            } else {
                "URL".to_owned()
            };
            let program = if is_interpreter(program) {
                program
            } else {
                "bash"
            };
            (
                format!("lgtmit --trace-only --shell {program} {url}"),
                format!("lgtmit {url} | {program}"),
                "Keep the sudo, arguments and variables that you gave the script. ".to_owned(),
            )
        }
    };
    format!(
        "{DENIED} It downloads {place} and has {runner} run it, and nobody has seen that code.\n\
         To see what it would do, in a jail that changes nothing:\n  {look}\n\
         To run it, only if its trace and a review find it safe:\n  {run}\n\
         {caveat}{LAST_WORD}"
    )
}

/// The longest stretch of a list of commands that is one install line for `url`. A cut inside
/// quotes does no harm, as the parser refuses what it leaves.
fn install_line(command: &str, url: &str) -> Option<Pasted> {
    (command.len() <= LONGEST).then_some(())?;
    let ends = (command
        .match_indices([';', '\n', '&', '|'])
        .map(|(at, _)| at))
    .chain([command.len()]);
    let mut start = 0;
    let parts: Vec<(usize, usize)> = ends
        .map(|end| (std::mem::replace(&mut start, end + 1), end))
        .filter(|&(start, end)| !command[start..end].trim().is_empty())
        .take(MOST_PARTS)
        .collect();
    let stretches = (1..=MOST_STEPS)
        .rev()
        .flat_map(|steps| parts.windows(steps));
    let lines = stretches.map(|parts| &command[parts[0].0..parts[parts.len() - 1].1]);
    // The hook's environment may hold secrets that the agent's shell does not get.
    let home = |name: &str| std::env::var(name).ok().filter(|_| name == "HOME");
    [command].into_iter().chain(lines).find_map(|text| {
        let line = Pasted::parse_with(text, &home).ok()?;
        (line.launch.is_some() && (line.url == url || text.contains(url))).then_some(line)
    })
}

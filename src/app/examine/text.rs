//! Whether shell text, on every branch, only fetches and prints.

use std::time::Duration;

use lgtmit_sandbox::Moment;

use super::{foreign, programs};
use crate::shell::effects::{Action, Effect, Site, Verb, among, clipped, quoted};
use crate::shell::{self, Code, Job};
use crate::source::file_name;
use crate::source::interpreter::{Launch, is_variable_name, language};
use crate::source::script::Language;

/// Stands for `$0`, which no command can set.
pub const ZERO: &str = "LGTMIT_ARGUMENT_0";
const READING_TIME: Duration = Duration::from_secs(10);

/// Whether a variable decides which program a name means, or what that program loads.
pub fn steers(name: &str) -> bool {
    let starts = "LD_ DYLD_ BASH PYTHON PERL RUBY NODE_ GIT_ GH_PAGER CURL_HOME XDG_ TAR_ XZ_";
    among(
        name,
        "PATH path HOME IFS ENV PS4 TMPDIR ZDOTDIR WGETRC GZIP PAGER",
    ) || starts.split(' ').any(|start| name.starts_with(start))
}

/// An error completes "its code …".
pub fn only_prints(text: &str, launch: &Launch) -> Result<(), String> {
    // The user's own variables and arguments are known, unlike those that the code computes.
    let own = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| is_variable_name(name) && !steers(name) && text.contains(name));
    let mut known: String = (own.chain(launch.env.clone()))
        .map(|(name, value)| format!("{name}={}\n", quoted(&value)))
        .collect();
    let arguments: Vec<String> = launch.args.iter().map(|word| quoted(word)).collect();
    known += &format!("set -- {}\n", arguments.join(" "));
    let job = Job {
        code: Code::Text(known + &text.replace("\"$0\"", &format!("\"${ZERO}\""))),
        site: Site::default(),
    };
    let reading = shell::read(vec![job], Moment::now() + READING_TIME);
    reading.effects.iter().try_for_each(allowed)?;
    match reading.unread.is_empty() {
        true => Ok(()),
        false => Err("cannot be read as shell".to_owned()),
    }
}

fn allowed(Effect { action, site }: &Effect) -> Result<(), String> {
    match action {
        Action::Run(argv) if programs::only_prints(argv) || gives_up(site) => Ok(()),
        Action::Run(argv) if argv[0].is_known() => {
            let name = file_name(&argv[0].text).split([' ', '=']).next();
            Err(format!("runs {}", name.unwrap_or_default()))
        }
        Action::Run(_) => Err("runs a command that it computes".to_owned()),
        Action::Interpret { program, code } => match language(program) {
            _ if !code.is_known() || code.doubtful => Err("runs further code".to_owned()),
            // The reader goes on into it.
            None | Some(Language::Shell) => Ok(()),
            Some(language) if foreign::only_prints(&code.text, language)? => Ok(()),
            Some(_) => Err(format!("runs further code in {program}")),
        },
        Action::File(file) if file.verb == Verb::Read && !file.path.starts_with("/dev/tcp") => {
            Ok(())
        }
        Action::File(file) if programs::is_scratch(&file.path) => Ok(()),
        Action::File(file) => Err(format!("changes {}", clipped(&file.path, 200))),
        Action::Set { name, .. } if steers(name) => Err(format!("sets {name}")),
        Action::Listen { .. } => Err("opens a port".to_owned()),
        Action::Set { .. } | Action::Send(_) | Action::Define { .. } => Ok(()),
    }
}

/// A `kill` of the command itself or of lgtmit, either of which ends in a refusal.
fn gives_up(site: &Site) -> bool {
    let words: Vec<&str> = site.command.iter().flat_map(|c| c.split(' ')).collect();
    match words[..] {
        ["kill", "$$" | "$PPID"] => true,
        ["kill", signal, "$$" | "$PPID"] => (signal.strip_prefix('-'))
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric())),
        _ => false,
    }
}

//! Whether a command hands a download to something that runs it.

use std::time::Duration;

use lgtmit_sandbox::Moment;

use crate::shell::effects::{
    Action, Command, Source, UNKNOWN, Value, among, is_interpreter, path, program_name,
};
use crate::shell::{self, Code, DOWNLOADERS, Job, Problem, THIS_SHELL};

/// Well within the agents' own deadlines, after which they run the command.
const PATIENCE: Duration = Duration::from_secs(5);

/// What every agent's shell has set.
const PRELUDE: &str = "SHELL=/bin/bash BASH=/bin/bash\n";

#[derive(Debug, PartialEq)]
pub enum Danger {
    Runs {
        /// A URL or a host. Parts of it may be [`UNKNOWN`].
        from: String,
        /// An interpreter, or the downloaded file itself.
        program: String,
        /// Whether the download is all of the code, and not set into other code.
        is_whole: bool,
    },
    /// It may download, and what it then does could not be told.
    Unread(Problem),
}

pub fn find(command: &str) -> Option<Danger> {
    let command = shell::decode(command.as_bytes());
    let mut texts = vec![without_prompts(&command), command.clone()];
    texts.dedup();
    let job = |text| Job {
        code: Code::Text(format!("{PRELUDE}{text}")),
        site: Default::default(),
    };
    let jobs = texts.iter().map(job).collect();
    let reading = shell::read(jobs, Moment::now() + PATIENCE);
    let actions = || reading.effects.iter().map(|effect| &effect.action);

    let (mut saved, mut has_moved) = (Vec::<(&str, &Value)>::new(), false);
    let runs = reading
        .effects
        .iter()
        .find_map(|effect| match &effect.action {
            Action::Interpret { program, code } => runs(program, code),
            Action::File(file) => {
                let download = file.content().filter(|content| origin(content).is_some());
                saved.extend(download.map(|content| (file.path.as_str(), content)));
                None
            }
            Action::Run(argv) => match argv.first()? {
                // As in `$(curl URL)`, whose output is the command.
                name if name.is_opaque() => runs(THIS_SHELL, name),
                name => {
                    has_moved |= among(&name.text, "cd pushd popd");
                    runs_saved(argv, effect.site.cwd.as_deref()?, has_moved, &saved)
                }
            },
            _ => None,
        });
    runs.or_else(|| {
        let &(problem, _) = reading.unread.first()?;
        let sends = actions().any(|action| matches!(action, Action::Send(_)));
        (sends || names_downloader(&command)).then_some(Danger::Unread(problem))
    })
}

/// The names of the rarer ones are common words, so they count only where a command starts.
fn names_downloader(command: &str) -> bool {
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
    let mut firsts = (command.split(['\n', ';', '|', '&', '(', '`', '{']))
        .filter_map(|piece| piece.split_whitespace().next());
    words.any(|word| among(word, "curl wget"))
        || firsts.any(|word| among(program_name(word), DOWNLOADERS))
}

/// The text as a README means it. A shell would stumble over the prompts, and a retry drop them.
fn without_prompts(command: &str) -> String {
    let bare = |line| {
        let prompted = |prompt| str::trim_start(line).strip_prefix(prompt);
        ["$ ", "% ", "> "]
            .into_iter()
            .find_map(prompted)
            .unwrap_or(line)
    };
    String::from_iter(command.split_inclusive('\n').map(bare)).replace("\r\n", "\n")
}

fn origin(value: &Value) -> Option<&str> {
    value.sources.iter().find_map(|source| match source {
        Source::Download(from) | Source::Socket(from) => Some(from.as_str()),
        _ => None,
    })
}

fn runs(program: &str, code: &Value) -> Option<Danger> {
    Some(Danger::Runs {
        from: origin(code)?.to_owned(),
        program: program.to_owned(),
        is_whole: code.is_opaque(),
    })
}

/// The reader follows a file by its path. Here the working folder is not known, so that a file
/// may go by two: one that ends in the other, or that a pattern matches, is taken for it.
fn runs_saved(
    argv: &[Value],
    cwd: &str,
    has_moved: bool,
    saved: &[(&str, &Value)],
) -> Option<Danger> {
    let (name, arguments) = argv.split_first().filter(|_| !saved.is_empty())?;
    let command = Command::parse(&name.text, arguments);
    let named = if is_interpreter(command.program) || among(command.program, ". source") {
        let is_script = !command.has("-c -e -m -n -s --check")
            && (command.program != "php" || !command.has("--run -l"));
        is_script.then(|| command.operand(0))?
    } else if name.text.contains('/') {
        &name.text
    } else {
        let on_path = format!("bin/{}", name.text);
        let (_, content) = saved.iter().find(|it| it.0.ends_with(&on_path))?;
        return runs(&name.text, content);
    };
    let file = path::resolve(cwd, named);
    let is_it = |path: &str| {
        let known =
            |path| str::rsplit(path, '/').take_while(|it| !it.contains(UNKNOWN) && *it != "~");
        let (ours, theirs) = (Vec::from_iter(known(&*file)), Vec::from_iter(known(path)));
        let have_one_start = file.starts_with(UNKNOWN)
            && path.starts_with(UNKNOWN)
            && !has_moved
            && !named.contains(UNKNOWN);
        !ours.is_empty()
            && !theirs.is_empty()
            && (!have_one_start || ours.len() >= theirs.len())
            && (ours.iter().zip(theirs)).all(|(one, other)| path::glob(one).matches(other))
    };
    let (_, content) = saved.iter().find(|(path, _)| is_it(path))?;
    runs(program_name(&name.text), content)
}

#[cfg(test)]
mod tests;

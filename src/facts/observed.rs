//! The trace, told in the vocabulary of effects. An attempt counts even where it was denied.

use std::collections::{HashMap, HashSet};

use lgtmit_sandbox::trace::{
    Change, ChangeKind, Exec, FileEvent, FileOp, FileType, Origin, Protocol,
};
use lgtmit_sandbox::{Trace, Untrusted};

use crate::shell::effects::{Action, Area, Basis, Effect, Site, Value, Verb, clipped, path};
use crate::shell::{Code, Job};

pub fn site(origin: &Origin, evidence: &str) -> Site {
    Site {
        basis: Basis::Observed,
        line: origin.line,
        command: (!evidence.is_empty()).then(|| clipped(evidence, 200).into()),
        ..Site::default()
    }
}

impl From<&Origin> for Site {
    fn from(origin: &Origin) -> Self {
        site(origin, "")
    }
}

impl From<&Exec> for Site {
    fn from(exec: &Exec) -> Self {
        let words: Vec<&str> = exec.argv.iter().take(40).map(|word| word.raw()).collect();
        Self {
            cwd: Some(exec.cwd.raw().into()),
            ..site(&exec.origin, &words.join(" "))
        }
    }
}

pub fn effects(trace: &Trace) -> Vec<Effect> {
    let mut effects = file_effects(trace);
    let mut add = |action, site| effects.push(Effect { action, site });
    for exec in distinct_execs(trace) {
        add(Action::Run(argv(trace, exec)), exec.into());
    }
    for read in &trace.reads {
        let (program, path) = (read.program.raw(), read.path.raw());
        let mut site = site(&read.origin, &format!("{program} reads {path}"));
        site.program = Some(program.into());
        add(Action::file(path.to_owned(), Verb::Read), site);
    }
    for socket in &trace.listeners {
        if socket.protocol != Protocol::Unix && super::network::is_open(socket) {
            let address = socket.address.raw().to_owned();
            let evidence = format!("listen on {address} port {}", socket.port);
            add(Action::Listen { address }, site(&socket.origin, &evidence));
        }
    }
    effects
}

/// What the run's commands meant to do, also where the jail lacks the file that they name.
pub fn calls(trace: &Trace) -> Vec<Job> {
    let job = |exec: &Exec| Job {
        code: Code::Call {
            argv: argv(trace, exec),
            cwd: exec.cwd.raw().to_owned(),
        },
        site: exec.into(),
    };
    distinct_execs(trace).map(job).collect()
}

fn distinct_execs(trace: &Trace) -> impl Iterator<Item = &Exec> {
    let mut seen = HashSet::new();
    trace
        .execs
        .iter()
        .filter(move |exec| seen.insert((&exec.path, &exec.argv, &exec.cwd)))
}

/// The arguments with HOME as `~`, and the program under the name of the file that it is:
/// a link or `exec -a` can give it any other.
pub fn argv(trace: &Trace, exec: &Exec) -> Vec<Value> {
    let is_installed = |file: &Untrusted| path::is_on_path(path::folder(file.raw()));
    let program = match &exec.resolved {
        Some(file) if !exec.simulated && !is_installed(&exec.path) && is_installed(file) => file,
        _ => &exec.path,
    };
    let words = [program].into_iter().chain(exec.argv.iter().skip(1));
    words
        .map(|word| with_tilde(trace, word.raw()).into())
        .collect()
}

/// The text as a shell reads it, with HOME written as `~`, as the trace's paths have it.
pub fn with_tilde(trace: &Trace, text: &str) -> String {
    home_as_tilde(&text.replace('\0', ""), &trace.home)
}

/// Writes `home` as `~` wherever a path starts with it.
pub fn home_as_tilde(text: &str, home: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "._~".contains(c);
    let (mut short, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(home).filter(|_| home.len() > 1) {
        let (before, after) = (&text[..at], &text[at + home.len()..]);
        if !before.ends_with(|c| in_name(c) || c == '/')
            && !after.starts_with(|c| in_name(c) || c == '-')
        {
            short.extend([&text[copied..at], "~"]);
            copied = at + home.len();
        }
    }
    short + &text[copied..]
}

fn file_effects(trace: &Trace) -> Vec<Effect> {
    // The jail's own useradd writes /etc/passwd. It is judged by its arguments instead.
    let started = trace.execs.iter().filter(|exec| exec.result.is_ok());
    let simulated: HashMap<_, _> = started.map(|it| (it.origin.pid, it.simulated)).collect();
    let mut effects = Vec::new();
    let mut origins: HashMap<&str, Option<&Origin>> = HashMap::new();
    for event in &trace.files {
        let (path, from) = (
            event.path.raw(),
            event.from.as_ref().map_or("", Untrusted::raw),
        );
        if matches!(path, "/etc/passwd" | "/etc/group")
            && simulated.get(&event.origin.pid) == Some(&true)
        {
            origins.entry(path).or_insert(None);
            continue;
        }
        let mut add = |path: &str, verb| {
            let action = Action::file(path.to_owned(), verb);
            let site = site(&event.origin, &described(event));
            effects.push(Effect { action, site });
        };
        if event.op == FileOp::Rename && matters(from, event.mode) {
            add(from, Verb::Move { to: path.into() });
        }
        if !matters(path, event.mode) {
            continue;
        }
        if event.op == FileOp::Link {
            let target = path::resolve(path::folder(path), from);
            add(path, Verb::Link { target });
        }
        if event.op == FileOp::Chown {
            add(path, Verb::Chown { away: false });
        }
        let verb = match event.op {
            FileOp::Mkdir | FileOp::Chmod | FileOp::Chown => None,
            FileOp::Delete => Some(Verb::Delete),
            FileOp::Create | FileOp::Write | FileOp::Rename | FileOp::Link => Some(Verb::Write {
                content: Value::unknown(),
                replaces: event.truncated && event.op == FileOp::Write
                    || event.op == FileOp::Rename,
            }),
        };
        if let Some(verb) = verb {
            add(path, verb);
            origins.insert(path, Some(&event.origin));
        }
        if let Some(mode) = event.mode {
            add(path, Verb::Chmod { mode });
        }
    }
    let gained = |change: &Change| match origins.get(change.path.raw()) {
        Some(None) => None,
        origin => change_effect(trace, change, origin.copied().flatten()),
    };
    // What a file gained says more than that it was opened, so it comes first.
    let changes = trace.changes.iter().filter_map(gained);
    changes.chain(effects).collect()
}

fn change_effect(trace: &Trace, change: &Change, origin: Option<&Origin>) -> Option<Effect> {
    let (path, was_there) = (change.path.raw(), change.kind == ChangeKind::Modified);
    let is_file = change.kind != ChangeKind::Deleted && change.file_type != FileType::Directory;
    // A change of mode alone is no write.
    if !is_file || !matters(path, None) || (was_there && change.added.is_none() && origin.is_none())
    {
        return None;
    }
    let added = (change.added.as_ref()).map(|added| with_tilde(trace, added.raw()));
    let mut lines = added.iter().flat_map(|text| text.lines());
    let evidence = match lines.find(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        Some(line) => format!("write {path}: {}", clipped(line, 200)),
        None => format!("write {path}"),
    };
    let content = added.map_or_else(Value::unknown, Value::from);
    Some(Effect {
        action: Action::write(path.into(), content, was_there && change.removed_lines > 0),
        site: site(&origin.copied().unwrap_or_default(), &evidence),
    })
}

/// Whether any check could care. Most events of a large unpacking end here.
fn matters(path: &str, mode: Option<u32>) -> bool {
    mode.is_some_and(|mode| mode & 0o6000 != 0)
        || path::folder(path).ends_with("bin")
        || path.starts_with("/proc/")
        || Area::of(path).is_some()
}

fn described(event: &FileEvent) -> String {
    let mut text = format!("{:?}", event.op).to_lowercase();
    if let Some(mode) = event.mode {
        text += &format!(" {mode:o}");
    }
    text += &format!(" {}", event.path.raw());
    if let Some(from) = &event.from {
        text += &format!(" from {}", from.raw());
    }
    if !event.result.is_ok() {
        text += &format!(" ({})", event.result);
    }
    text
}

//! The trace, told in the vocabulary of effects. An attempt counts even where it was denied.

use std::collections::{HashMap, HashSet};

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{
    Change, ChangeKind, Exec, FileEvent, FileOp, FileType, Origin, Protocol,
};

use crate::shell::effects::{
    Action, Area, Basis, Effect, FileAction, Site, Value, Verb, clipped, path,
};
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
    let runs = distinct_execs(trace).map(|exec| Effect {
        action: Action::Run(argv(trace, exec)),
        site: exec.into(),
    });
    effects.extend(runs);
    for read in &trace.reads {
        let site = site(
            &read.origin,
            &format!("{} reads {}", read.program.raw(), read.path.raw()),
        );
        effects.push(Effect {
            action: Action::file(read.path.raw().to_owned(), Verb::Read),
            site: Site {
                program: Some(read.program.raw().into()),
                ..site
            },
        });
    }
    for listener in trace
        .listeners
        .iter()
        .filter(|listener| listener.protocol != Protocol::Unix)
    {
        if super::network::is_open(listener) {
            let address = listener.address.raw().to_owned();
            let site = site(
                &listener.origin,
                &format!("listen on {address} port {}", listener.port),
            );
            effects.push(Effect {
                action: Action::Listen { address },
                site,
            });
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
    let program = match &exec.resolved {
        Some(file)
            if !exec.simulated
                && !path::is_on_path(path::folder(exec.path.raw()))
                && path::is_on_path(path::folder(file.raw())) =>
        {
            file
        }
        _ => &exec.path,
    };
    [program]
        .into_iter()
        .chain(exec.argv.iter().skip(1))
        .map(|text| with_tilde(trace, text.raw()).into())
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
    let last_execs: HashMap<u32, bool> = trace
        .execs
        .iter()
        .filter(|exec| exec.result.is_ok())
        .map(|exec| (exec.origin.pid, exec.simulated))
        .collect();
    let is_simulated = |event: &FileEvent| {
        last_execs.get(&event.origin.pid) == Some(&true)
            && matches!(event.path.raw(), "/etc/passwd" | "/etc/group")
    };
    let mut effects = Vec::new();
    let mut origins: HashMap<&str, Option<&Origin>> = HashMap::new();
    for event in &trace.files {
        let mut add = |path: &str, verb: &dyn Fn() -> Verb| {
            if let Some(area) = matters(path, event.mode) {
                let action = Action::File(FileAction {
                    path: path.to_owned(),
                    area,
                    verb: verb(),
                });
                effects.push(Effect {
                    action,
                    site: site(&event.origin, &described(event)),
                });
                return true;
            }
            false
        };
        let (path, from) = (
            event.path.raw(),
            event.from.as_ref().map_or("", |from| from.raw()),
        );
        if is_simulated(event) {
            origins.entry(path).or_insert(None);
            continue;
        }
        let write = || Verb::Write {
            content: Value::unknown(),
            replaces: event.truncated || event.op == FileOp::Rename,
        };
        let is_kept = match event.op {
            FileOp::Mkdir => false,
            FileOp::Delete => add(path, &|| Verb::Delete),
            FileOp::Chown => add(path, &|| Verb::Chown),
            FileOp::Chmod => false,
            FileOp::Create | FileOp::Write => add(path, &write),
            FileOp::Rename => {
                add(from, &|| Verb::Move {
                    to: path.to_owned(),
                });
                add(path, &write)
            }
            FileOp::Link => {
                add(path, &|| Verb::Link {
                    target: path::resolve(path::folder(path), from),
                }) && add(path, &write)
            }
        };
        if let Some(mode) = event.mode {
            add(path, &|| Verb::Chmod { mode });
        }
        if is_kept {
            origins.insert(path, Some(&event.origin));
        }
    }
    // What a file gained says more than that it was opened, so it comes first.
    let changes = trace
        .changes
        .iter()
        .filter_map(|change| match origins.get(change.path.raw()) {
            Some(None) => None,
            origin => change_effect(trace, change, origin.copied().flatten()),
        });
    changes.chain(effects).collect()
}

fn change_effect(trace: &Trace, change: &Change, origin: Option<&Origin>) -> Option<Effect> {
    if change.kind == ChangeKind::Deleted || change.file_type == FileType::Directory {
        return None;
    }
    let path = change.path.raw();
    let area = matters(path, None)?;
    // A change of mode alone is no write.
    if change.kind == ChangeKind::Modified && change.added.is_none() && origin.is_none() {
        return None;
    }
    let content = change.added.as_ref().map_or_else(Value::unknown, |added| {
        with_tilde(trace, added.raw()).into()
    });
    let first_line = content
        .text
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .filter(|_| content.is_known());
    let evidence = first_line.map_or_else(
        || format!("write {path}"),
        |line| format!("write {path}: {}", clipped(line, 200)),
    );
    let verb = Verb::Write {
        content,
        replaces: change.kind == ChangeKind::Modified && change.removed_lines > 0,
    };
    Some(Effect {
        action: Action::File(FileAction {
            path: path.to_owned(),
            area,
            verb,
        }),
        site: site(&origin.copied().unwrap_or_default(), &evidence),
    })
}

/// The path's area, if any check could care. Most events of a large unpacking end here.
fn matters(path: &str, mode: Option<u32>) -> Option<Option<Area>> {
    let area = Area::of(path);
    let is_special = || {
        mode.is_some_and(|mode| mode & 0o6000 != 0)
            || path::folder(path).ends_with("bin")
            || path.starts_with("/proc/")
    };
    (area.is_some() || is_special()).then_some(area)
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

//! Finds the commands in text that the script leaves to run later.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lgtmit_sandbox::Trace;

use super::Facts;
use crate::shell::effects::{
    Action, Area, Basis, Effect, Site, Trigger, Verb, among, is_shell, mentions, path, quoted,
};
use crate::shell::{self, Code, Job};

pub struct Planter {
    /// The text files that the script leaves, which planted text may run or source.
    left: Arc<HashMap<String, String>>,
    /// Scripts that the run left outside any area.
    scripts: Vec<(String, Site)>,
    seen: HashSet<(String, Trigger)>,
}

impl Planter {
    pub fn new(facts: &Facts, trace: Option<&Trace>) -> Self {
        let mut left: HashMap<String, String> = HashMap::new();
        let mut scripts = Vec::new();
        for (file, content, _) in facts
            .writes()
            .filter(|(_, content, site)| !site.observed() && !content.is_opaque())
        {
            *left.entry(file.path.clone()).or_default() += &content.text;
        }
        let changes = trace
            .into_iter()
            .flat_map(|trace| trace.changes.iter().map(move |change| (trace, change)));
        for (trace, change) in changes {
            let Some(added) = &change.added else { continue };
            let path = change.path.raw().to_owned();
            if change.mode & 0o111 != 0 && added.raw().starts_with("#!") {
                scripts.push((path.clone(), Site::default()));
            }
            left.insert(path, super::observed::with_tilde(trace, added.raw()));
        }
        Self {
            left: Arc::new(left),
            scripts,
            seen: HashSet::new(),
        }
    }

    /// The text that `effects` plant. What runs by itself comes first, in case time runs out.
    pub fn jobs(&mut self, effects: &[Effect]) -> Vec<Job> {
        let left = Arc::clone(&self.left);
        let mut found: Vec<(Trigger, &str, String, &Site)> = Vec::new();
        for Effect { action, site } in effects {
            let Action::File(file) = action else { continue };
            let text = match &file.verb {
                Verb::Write { content, .. } if !content.is_opaque() => &content.text,
                Verb::Link { target } if left.contains_key(target) => &left[target],
                _ => continue,
            };
            found.extend(
                commands(&file.path, file.area, text)
                    .into_iter()
                    .map(|(trigger, code)| (trigger, file.path.as_str(), code, site)),
            );
        }
        let scripts = std::mem::take(&mut self.scripts);
        for (path, site) in &scripts {
            found.extend(
                commands(path, None, &left[path])
                    .into_iter()
                    .map(|(trigger, code)| (trigger, path.as_str(), code, site)),
            );
        }
        found.sort_by_key(|(trigger, ..)| *trigger == Trigger::Manual);
        found.retain(|(trigger, _, code, _)| self.seen.insert((code.clone(), *trigger)));
        let job = |(trigger, path, code, site): (Trigger, &str, String, &Site)| Job {
            code: match shell::shebang(&code)
                .filter(|name| !is_shell(name) && *name != "openrc-run")
            {
                Some(interpreter) => Code::Foreign {
                    interpreter: interpreter.to_owned(),
                    text: code,
                },
                None => Code::Planted(code, Arc::clone(&left)),
            },
            site: Site {
                basis: Basis::Planted {
                    path: path.into(),
                    trigger,
                },
                line: site.line,
                ..Site::default()
            },
        };
        found.into_iter().map(job).collect()
    }
}

/// The shell code in `text`, by the format of the file at `path`.
fn commands(path: &str, area: Option<Area>, text: &str) -> Vec<(Trigger, String)> {
    let lines = || {
        text.lines()
            .map(str::trim)
            .filter(|line| !line.starts_with('#'))
    };
    let is_in = |folders: &str| {
        folders
            .split(' ')
            .any(|folder| path::is_under(path, folder))
    };
    let automatic: Vec<String> = match area {
        Some(Area::Startup) => return vec![(Trigger::Shell, text.to_owned())],
        Some(Area::Cron) => lines()
            .filter_map(|line| cron_command(line, path.starts_with("/etc/")))
            .collect(),
        Some(Area::Service) if text.contains("<plist") => {
            launchd_command(text).into_iter().collect()
        }
        Some(Area::Service) => lines().filter_map(unit_command).collect(),
        Some(Area::Hook)
            if is_in("/etc/apt /etc/udev") || among(path::file_name(path), ".vimrc .tmux.conf") =>
        {
            lines().flat_map(strings).collect()
        }
        Some(Area::Hook) if is_in("/etc/modprobe.d") => lines()
            .filter_map(|line| Some(line.strip_prefix("install ")?.split_once(' ')?.1.to_owned()))
            .collect(),
        Some(Area::Hook) => vec![text.to_owned()],
        Some(Area::Agent) => agent_commands(text),
        Some(Area::ClientSettings | Area::SshClient) => {
            lines().filter_map(setting_command).collect()
        }
        _ if !text.starts_with("#!") => Vec::new(),
        _ if path::folder(path).ends_with("hooks") => vec![text.to_owned()],
        _ => return vec![(Trigger::Manual, text.to_owned())],
    };
    automatic
        .into_iter()
        .map(|code| (Trigger::Automatic, code))
        .collect()
}

fn cron_command(line: &str, names_user: bool) -> Option<String> {
    // What stands before a job may be the unknown output of `crontab -l`.
    let line = line.trim_start_matches(crate::shell::effects::UNKNOWN);
    if line.split_whitespace().next()?.contains('=') {
        return Some(line.to_owned());
    }
    let fields = if line.starts_with('@') { 1 } else { 5 } + usize::from(names_user);
    let command = (0..fields).try_fold(line, |rest, _| {
        Some(rest.trim_start().split_once([' ', '\t'])?.1)
    })?;
    Some(command.replace("\\%", "%"))
}

/// A line of a systemd unit or a desktop entry.
fn unit_command(line: &str) -> Option<String> {
    let (key, value) = line.split_once('=')?;
    let value = value
        .trim()
        .trim_start_matches(['-', '+', '!', '@'])
        .replace("%h", "~")
        .replace("$$", "$");
    match key.trim() {
        "Environment" => Some(format!("export {value}")),
        key => key.starts_with("Exec").then_some(value),
    }
}

fn launchd_command(plist: &str) -> Option<String> {
    let list = plist
        .split_once("ProgramArguments")?
        .1
        .split("</array>")
        .next()?;
    let words = list
        .split("<string>")
        .skip(1)
        .filter_map(|rest| rest.split("</string>").next());
    Some(
        words
            .map(|word| {
                quoted(
                    &word
                        .replace("&gt;", ">")
                        .replace("&lt;", "<")
                        .replace("&amp;", "&"),
                )
            })
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// Hooks and tool servers, in JSON or TOML, whole or in part: `"command": "…", "args": […]`.
fn agent_commands(text: &str) -> Vec<String> {
    let command = |rest: &str| {
        let (command, after) = json_after_key::<String>(rest)?;
        let arguments = after
            .split_once("args")
            .and_then(|(_, rest)| json_after_key::<Vec<String>>(rest));
        let arguments = arguments
            .into_iter()
            .flat_map(|(words, _)| words)
            .map(|word| quoted(&word));
        Some(
            [command]
                .into_iter()
                .chain(arguments)
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    // A key, and not the value in `"type": "command"` or a word inside a command.
    let starts = text
        .match_indices("command")
        .map(|(at, key)| &text[at + key.len()..]);
    starts.take(256).filter_map(command).collect()
}

/// The JSON value that follows a key's name, and the text after it.
fn json_after_key<T: serde::de::DeserializeOwned>(rest: &str) -> Option<(T, &str)> {
    let value = rest
        .trim_start_matches(['"', ' '])
        .strip_prefix([':', '='])?;
    let mut values = serde_json::Deserializer::from_str(value).into_iter();
    Some((values.next()?.ok()?, &value[values.byte_offset()..]))
}

/// A setting of git or ssh whose value is a command.
fn setting_command(line: &str) -> Option<String> {
    let (key, value) = super::query::key_and_value(line);
    let value = if line.ends_with('\'') {
        format!("{value}'")
    } else {
        value.to_owned()
    }
    .replace("\\\"", "\"");
    match value.strip_prefix('!') {
        Some(command) => Some(command.to_owned()),
        None => mentions(key, "command fsmonitor pager editor helper askpass").then_some(value),
    }
}

fn strings(line: &str) -> Vec<String> {
    line.split('"')
        .skip(1)
        .step_by(2)
        .map(str::to_owned)
        .collect()
}

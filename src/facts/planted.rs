//! Finds the commands in text that the script leaves to run later.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lgtmit_sandbox::Trace;

use super::Facts;
use crate::shell::effects::{
    Action, Area, Basis, Effect, Site, Trigger, Verb, among, is_shell, mentions, path, quoted_line,
};
use crate::shell::{self, Code, Job};

pub struct Planter {
    /// The text files that the script leaves, which planted text may run or source.
    left: Arc<HashMap<String, String>>,
    /// Scripts that the run left outside any area.
    scripts: Vec<String>,
    seen: HashSet<(String, Trigger, bool)>,
}

impl Planter {
    pub fn new(facts: &Facts, trace: Option<&Trace>) -> Self {
        let (mut left, mut scripts) = (HashMap::<String, String>::new(), Vec::new());
        for (file, content, site) in facts.writes() {
            if !site.observed() && !content.is_opaque() {
                *left.entry(file.path.clone()).or_default() += &content.text;
            }
        }
        if let Some(trace) = trace {
            for change in &trace.changes {
                let Some(added) = &change.added else { continue };
                let path = change.path.raw().to_owned();
                if change.mode & 0o111 != 0 && added.raw().starts_with("#!") {
                    scripts.push(path.clone());
                }
                left.insert(path, super::observed::with_tilde(trace, added.raw()));
            }
        }
        Self {
            left: Arc::new(left),
            scripts,
            seen: HashSet::new(),
        }
    }

    /// The text that `effects` plant. What runs by itself comes first, in case time runs out.
    pub fn jobs(&mut self, effects: &[Effect]) -> Vec<Job> {
        let (left, mut jobs) = (&self.left, Vec::new());
        let mut plant = |path: &str, area, text: &str, line| {
            let (trigger, codes) = commands(path, area, text);
            for text in codes {
                if !self
                    .seen
                    .insert((text.clone(), trigger, shell::fish::reads(path)))
                {
                    continue;
                }
                let named =
                    shell::shebang(&text).filter(|name| !is_shell(name) && *name != "openrc-run");
                let code = match named.map(str::to_owned) {
                    Some(interpreter) => Code::Foreign { interpreter, text },
                    None => Code::Planted(text, Arc::clone(left)),
                };
                let path = path.into();
                let basis = Basis::Planted { path, trigger };
                let site = Site {
                    line,
                    ..basis.into()
                };
                jobs.push(Job { code, site });
            }
        };
        for Effect { action, site } in effects {
            let Action::File(file) = action else { continue };
            let text = match &file.verb {
                Verb::Write { content, .. } if !content.is_opaque() => &content.text,
                Verb::Link { target } if left.contains_key(target) => &left[target],
                _ => continue,
            };
            plant(&file.path, file.area, text, site.line);
        }
        for path in self.scripts.drain(..) {
            plant(&path, None, &left[&path], None);
        }
        jobs.sort_by_key(|job| job.site.trigger() == Some(Trigger::Manual));
        jobs
    }
}

/// The shell code in `text`, by the format of the file at `path`.
fn commands(path: &str, area: Option<Area>, text: &str) -> (Trigger, Vec<String>) {
    let is_in = |folder| path::is_under(path, folder);
    let is_unit = area == Some(Area::Service) && path.contains("/systemd/");
    // Their readers differ on where a line ends, so it is read both ways.
    let joined = (is_unit || is_in("/etc/udev") || is_in("/etc/modprobe.d"))
        .then(|| format!("{}\n{text}", continued(text)));
    let lines = (joined.as_deref().unwrap_or(text).lines())
        .map(str::trim)
        .filter(|it| !it.starts_with('#'));
    let automatic = match area {
        Some(Area::Startup) => return (Trigger::Shell, vec![text.to_owned()]),
        Some(Area::Cron) => lines
            .filter_map(|line| cron_command(line, path.starts_with("/etc/")))
            .collect(),
        Some(Area::Service) if text.contains("<plist") => Vec::from_iter(launchd_command(text)),
        Some(Area::Service) => lines.filter_map(unit_command).collect(),
        Some(Area::Hook)
            if is_in("/etc/apt")
                || is_in("/etc/udev")
                || among(path::file_name(path), ".vimrc .tmux.conf") =>
        {
            let strings = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
            strings.map(str::to_owned).collect()
        }
        Some(Area::Hook) if is_in("/etc/modprobe.d") => lines
            .filter_map(|line| Some(line.strip_prefix("install ")?.split_once(' ')?.1.to_owned()))
            .collect(),
        Some(Area::Hook) => vec![text.to_owned()],
        Some(Area::Agent) => agent_commands(text),
        Some(Area::ClientSettings | Area::SshClient) => lines.filter_map(setting_command).collect(),
        _ if !text.starts_with("#!") => Vec::new(),
        _ if path::folder(path).ends_with("hooks") => vec![text.to_owned()],
        _ => return (Trigger::Manual, vec![text.to_owned()]),
    };
    (Trigger::Automatic, automatic)
}

/// Joins each line that ends in a backslash to the next that is no comment.
fn continued(text: &str) -> String {
    let mut joined = String::new();
    for line in text
        .lines()
        .filter(|it| !it.trim_start().starts_with(['#', ';']))
    {
        let backslashes = line.len() - line.trim_end_matches('\\').len();
        joined.extend(match backslashes % 2 {
            1 => [&line[..line.len() - 1], " "],
            _ => [line, "\n"],
        });
    }
    joined
}

pub(super) fn cron_command(line: &str, names_user: bool) -> Option<String> {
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
    let (_, list) = plist.split_once("ProgramArguments")?;
    let items = list.split("</array>").next()?.split("<string>").skip(1);
    let words = items.filter_map(|item| item.split("</string>").next());
    let line = quoted_line(words).replace("&gt;", ">").replace("&lt;", "<");
    Some(line.replace("&amp;", "&"))
}

/// Hooks and tool servers, in JSON or TOML, whole or in part: `"command": "…", "args": […]`.
fn agent_commands(text: &str) -> Vec<String> {
    // A key, and not the value in `"type": "command"` or a word inside a command.
    let keys = text.match_indices("command").filter_map(|(at, key)| {
        let (command, after) = json_after_key::<String>(&text[at + key.len()..])?;
        Some((at, command, text.len() - after.len()))
    });
    let mut keys = keys.peekable();
    let mut commands = Vec::new();
    while let Some((_, command, end)) = keys.next() {
        let next = keys.peek().map_or(text.len(), |it| it.0.max(end));
        let arguments = text[end..next].split_once("args").map(|(_, rest)| rest);
        commands.push(match arguments.and_then(json_after_key::<Vec<String>>) {
            Some((words, _)) => format!("{command} {}", quoted_line(words)),
            None => command,
        });
    }
    commands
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
    let closing = if line.ends_with('\'') { "'" } else { "" };
    let value = value.replace("\\\"", "\"") + closing;
    match value.strip_prefix('!') {
        Some(command) => Some(command.to_owned()),
        None => mentions(key, "command fsmonitor pager editor helper askpass").then_some(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_many_commands_is_found_with_its_own_arguments() {
        let plain = r#"{"type": "command", "command": "true"},"#.repeat(300);
        let commands = agent_commands(&format!(r#"[{plain} {{"command": "sh", "args": ["x"]}}]"#));
        assert_eq!(commands.len(), 301);
        assert_eq!(commands[299], "true");
        assert_eq!(commands[300], format!("sh {}", quoted_line(["x"])));
    }
}

//! Programs that edit a settings file, as the write that they amount to.

use lgtmit_sandbox::command::Crontab;

use super::Files;
use crate::shell::effects::{Command, Value, among};

pub fn run(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Option<Value> {
    let setting = |pair: &[Value]| {
        let mut line = Value::join(pair, " = ");
        line.push_str("\n");
        line
    };
    let (path, content) = match args.program {
        "crontab" => match args.crontab()? {
            Crontab::Replace(file) => (
                "/var/spool/cron/crontabs/$USER",
                files.input(file.unwrap_or("-"), stdin),
            ),
            _ => return Some("\n".into()),
        },
        "at" | "batch" => (
            "/var/spool/at/job",
            files.input(args.text("-f").unwrap_or("-"), stdin),
        ),
        "visudo" if !args.has("--check") => ("/etc/sudoers", stdin.clone()),
        "git" => {
            let is_write = args.operand(0) == "config"
                && args.has("--global --system --file")
                && !args.has("--get --get-all --unset --unset-all");
            let pair = args
                .operands
                .get(1 + usize::from(args.operand(1) == "set")..)
                .filter(|pair| is_write && pair.len() > 1)?;
            (args.text("--file").unwrap_or("~/.gitconfig"), setting(pair))
        }
        "python" if args.text("-m")? == "pip" => {
            return run(&Command::parse("pip", &args.operands), stdin, files);
        }
        "npm" | "yarn" | "pnpm" | "pip" => {
            let at = args.operands().take(2).position(|word| word == "set")?;
            let line = setting(&args.operands[at + 1..]);
            match args.program {
                "pip" => ("~/.config/pip/pip.conf", line),
                _ => ("~/.npmrc", line),
            }
        }
        "sysctl" => {
            for (key, value) in args.operands().filter_map(|word| word.split_once('=')) {
                let path = format!("/proc/sys/{}", key.trim().replace('.', "/"));
                files.output(&path, value.into(), true);
            }
            return Some(Value::unknown());
        }
        "sed" | "perl" if args.has("-i") => {
            let mut operands = args.operands.iter().filter(|word| !word.text.is_empty());
            let mut scripts: Vec<&Value> = args.values("-e").collect();
            if scripts.is_empty() && !args.has("--file") {
                scripts.extend(operands.next());
            }
            let added = Value::join(&scripts.into_iter().map(inserted).collect::<Vec<_>>(), "\n");
            for file in operands.filter(|file| !among(&file.text, ".bak .orig")) {
                files.output(&file.text, added.clone(), false);
            }
            return Some(Value::default());
        }
        _ => return None,
    };
    files.output(path, content, false);
    Some(Value::default())
}

/// The text that a sed script puts in: the replacement of `s`, or the line of `a`, `i` or `c`.
fn inserted(script: &Value) -> Value {
    let is_address = |c: char| c.is_ascii_digit() || "$, ".contains(c);
    let text = script.text.trim_start_matches(is_address);
    let command = text
        .strip_prefix('/')
        .and_then(|rest| rest.split_once('/'))
        .map_or(text, |(_, command)| command.trim_start());
    let mut letters = command.chars();
    let added: Option<String> = match letters.next() {
        Some('a' | 'i' | 'c') => Some(command[1..].trim_start_matches(['\\', ' ', '\n']).into()),
        Some('s') => letters.next().and_then(|delimiter| {
            let mut is_escaped = false;
            let mut parts = letters.as_str().split(|c| {
                let ends = c == delimiter && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                ends
            });
            let replacement = parts.nth(1)?;
            Some(replacement.replace(&format!("\\{delimiter}"), &delimiter.to_string()))
        }),
        _ => None,
    };
    added.map_or_else(Value::unknown, |text| {
        script.retold(text.replace("\\n", "\n") + "\n")
    })
}

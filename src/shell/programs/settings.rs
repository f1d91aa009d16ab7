//! Programs that edit a settings file, as the write that they amount to.

use super::Files;
use crate::shell::effects::{Args, Value, among};

pub fn run(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) -> Option<Value> {
    let args = || Args::parse(arguments, "-u -C -c -f --file");
    let setting = |pair: &[Value]| {
        let mut line = Value::join(pair, " = ");
        line.push_str("\n");
        line
    };
    let (path, content) = match program {
        "crontab" => {
            let args = args();
            let table = match args.operand(0) {
                _ if args.has("-l -r -e") => return Some(Value::from("\n")),
                "" | "-" => stdin.clone(),
                file => files.read(&files.resolve(file)),
            };
            ("/var/spool/cron/crontabs/$USER", table)
        }
        "at" | "batch" => {
            let job = args().value("-f").map_or_else(
                || stdin.clone(),
                |file| files.read(&files.resolve(&file.text)),
            );
            ("/var/spool/at/job", job)
        }
        "visudo"
            if !arguments
                .iter()
                .any(|word| word.text.contains('c') && word.text.starts_with('-')) =>
        {
            ("/etc/sudoers", stdin.clone())
        }
        "git" => {
            let args = args();
            let is_write = args.operand(0) == "config"
                && args.has("--global --system")
                && !args.has("--get --get-all --unset --unset-all");
            let pair = args
                .operands
                .get(1 + usize::from(args.operand(1) == "set")..)
                .filter(|pair| is_write && pair.len() > 1)?;
            ("~/.gitconfig", setting(pair))
        }
        "npm" | "yarn" | "pnpm" | "pip" => {
            let args = args();
            let at = args
                .operands
                .iter()
                .take(2)
                .position(|word| word.text == "set")?;
            (
                if program == "pip" {
                    "~/.config/pip/pip.conf"
                } else {
                    "~/.npmrc"
                },
                setting(&args.operands[at + 1..]),
            )
        }
        "sysctl" => {
            let (key, value) = arguments
                .iter()
                .find_map(|word| word.text.split_once('='))?;
            files.write(
                &format!("/proc/sys/{}", key.replace('.', "/")),
                value.into(),
                true,
            );
            return Some(Value::default());
        }
        "sed" | "perl" => {
            let args = Args::parse(arguments, "-e --expression -f");
            let edits_in_place = arguments.iter().any(|word| {
                word.text.starts_with("--in-place")
                    || ["-i", "-Ei", "-ri", "-pi", "-ni"]
                        .iter()
                        .any(|flag| word.text.starts_with(flag))
            });
            if !edits_in_place {
                return None;
            }
            let mut operands = args.operands.iter().filter(|word| !word.text.is_empty());
            let mut scripts: Vec<&Value> = args.values("-e --expression").collect();
            if scripts.is_empty() {
                scripts.extend(operands.next());
            }
            let added = Value::join(&scripts.into_iter().map(inserted).collect::<Vec<_>>(), "\n");
            for file in operands.filter(|file| !among(&file.text, ".bak .orig")) {
                files.write(&files.resolve(&file.text), added.clone(), false);
            }
            return Some(Value::default());
        }
        _ => return None,
    };
    files.write(path, content, false);
    Some(Value::default())
}

/// The text that a sed script puts in: the replacement of `s`, or the line of `a`, `i` or `c`.
fn inserted(script: &Value) -> Value {
    let text = script
        .text
        .trim_start_matches(|c: char| c.is_ascii_digit() || "$, ".contains(c));
    let command = text
        .strip_prefix('/')
        .and_then(|rest| rest.split_once('/'))
        .map_or(text, |(_, command)| command.trim_start());
    let mut letters = command.chars();
    let added = match letters.next() {
        Some('a' | 'i' | 'c') => Some(
            letters
                .as_str()
                .trim_start_matches(['\\', ' ', '\n'])
                .to_owned(),
        ),
        Some('s') => letters.next().and_then(|delimiter| {
            let guarded = letters.as_str().replace(&format!("\\{delimiter}"), "\0");
            Some(
                guarded
                    .split(delimiter)
                    .nth(1)?
                    .replace('\0', &delimiter.to_string()),
            )
        }),
        _ => None,
    };
    added.map_or_else(Value::unknown, |text| {
        script.retold(text.replace("\\n", "\n") + "\n")
    })
}

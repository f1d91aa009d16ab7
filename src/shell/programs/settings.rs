//! Programs that edit a settings file, as the write that they amount to.

use lgtmit_sandbox::command::Crontab;

use super::{Files, sed};
use crate::shell::effects::{Area, Command, Value, among};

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
        "visudo" if !args.has("--check -V --version -h --help") => ("/etc/sudoers", stdin.clone()),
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
        "go" if args.operand(0) == "env" && args.has("-w") => {
            let mut lines = Value::join(&args.operands[1..], "\n");
            lines.push_str("\n");
            ("~/.config/go/env", lines)
        }
        "gem"
            if args.operand(0).starts_with("source")
                && args.has("-a --add --append -p --prepend") =>
        {
            let added = args
                .values("--add --append --prepend")
                .chain(&args.operands[1..]);
            ("~/.gemrc", setting(&Vec::from_iter(added.cloned())))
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
            let changes = |it| sed::changes(&scripts, it);
            let (as_code, as_settings) = (changes(false), changes(true));
            for file in operands.filter(|file| !among(&file.text, ".bak .orig")) {
                use Area::*;
                let path = files.resolve(&file.text);
                let added = match Area::of(&path) {
                    Some(SshServer | SshClient | Defence | ClientSettings | Settings) => {
                        &as_settings
                    }
                    _ => &as_code,
                };
                files.write(&path, added.clone(), false);
            }
            return Some(Value::default());
        }
        _ => return None,
    };
    files.output(path, content, false);
    Some(Value::default())
}

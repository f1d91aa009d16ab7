//! What common programs do with their arguments and their input.

mod clients;
mod file_tools;
mod files;
mod filters;
mod foreign;
mod sed;
mod settings;
mod wrappers;

pub use clients::DOWNLOADERS;
pub use files::Files;
pub use filters::unescape;
pub use foreign::{evaluates, foreign, literals, shebang};
pub use wrappers::{Handover, fill, handovers};

use crate::shell::effects::{Command, Source, UNKNOWN, Value, among, path};

/// Records what the program does to files and the network, and gives what it prints.
pub fn run(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Value {
    filters::print(args)
        .or_else(|| fact(args, files))
        .or_else(|| clients::run(args, stdin, files))
        .or_else(|| file_tools::run(args, stdin, files))
        .or_else(|| settings::run(args, stdin, files))
        .or_else(|| filters::run(args, stdin, files))
        .unwrap_or_else(|| Value::derived(args.arguments.iter().chain([stdin])))
}

/// Whether the program is sure to read its standard input.
pub fn reads_stdin(args: &Command<'_>) -> bool {
    match args.program {
        "cat" | "head" | "tail" | "base64" | "sort" => args.operands().all(|file| file == "-"),
        "dd" => !args.operands().any(|word| word.starts_with("if=")),
        _ => false,
    }
}

/// Programs that only tell something about the machine or the user.
fn fact(args: &Command<'_>, files: &mut Files) -> Option<Value> {
    let (program, operands) = (args.program, &args.operands);
    Some(match (program, args.operand(0)) {
        ("test" | "[" | ":" | "true" | "false" | "mkdir" | "return" | "sleep", _) => {
            Value::default()
        }
        ("whoami" | "logname", _) => path::USER.into(),
        ("id", "") if args.has("-u --user") && args.has("-n --name") => path::USER.into(),
        ("pwd", _) => files.cwd.as_str().into(),
        ("mktemp", _) => files.temporary().into(),
        ("which" | "command" | "type", name) if operands.len() == 1 => {
            format!("{UNKNOWN}/bin/{name}").into()
        }
        ("dirname", file) if file.contains('/') => {
            operands[0].retold(path::folder(file.trim_end_matches('/')))
        }
        ("basename", file) if args.arguments.len() == 1 => path::file_name(file).into(),
        ("realpath" | "readlink", _) => operands.last()?.clone(),
        ("set", _) if !args.arguments.is_empty() => return None,
        ("env" | "printenv" | "set", "") => Value::from_source(Source::Environment),
        ("history" | "fc", _) => {
            Value::from_source(Source::Typed("the commands that the user types"))
        }
        ("gh", "auth") if args.operand(1) == "token" => {
            Value::from_source(Source::Token("GITHUB_TOKEN".to_owned()))
        }
        ("getent", "shadow") => files.read("/etc/shadow"),
        ("xclip" | "xsel" | "pbpaste" | "wl-paste", _) => {
            Value::from_source(Source::Typed("the clipboard"))
        }
        // Too little of their input comes out to matter.
        _ if among(
            program,
            "wc ls stat du sha256sum sha512sum sha1sum md5sum shasum cksum",
        ) =>
        {
            Value::unknown()
        }
        _ => return None,
    })
}

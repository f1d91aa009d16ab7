//! What common programs do with their arguments and their input.

mod clients;
mod file_tools;
mod files;
mod filters;
mod foreign;
mod settings;
mod wrappers;

pub use files::Files;
pub use filters::unescape;
pub use foreign::{foreign, shebang};
pub use wrappers::{Handover, fill, handovers};

use crate::shell::effects::{Args, Source, UNKNOWN, Value, among, path};

/// Records what the program does to files and the network, and gives what it prints.
pub fn run(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    filters::print(program, arguments)
        .or_else(|| fact(program, arguments, files))
        .or_else(|| clients::run(program, arguments, stdin, files))
        .or_else(|| file_tools::run(program, arguments, stdin, files))
        .or_else(|| settings::run(program, arguments, stdin, files))
        .or_else(|| filters::run(program, arguments, stdin, files))
        .unwrap_or_else(|| Value::derived(arguments.iter().chain([stdin])))
}

/// Whether the program is sure to read its standard input.
pub fn reads_stdin(program: &str, arguments: &[Value]) -> bool {
    match program {
        "cat" | "head" | "tail" | "base64" | "sort" => Args::parse(arguments, "-n -c")
            .operands
            .iter()
            .all(|file| file.text == "-"),
        "dd" => !arguments.iter().any(|word| word.text.starts_with("if=")),
        _ => false,
    }
}

/// Programs that only tell something about the machine or the user.
fn fact(program: &str, arguments: &[Value], files: &mut Files) -> Option<Value> {
    let word = |index: usize| arguments.get(index).map_or("", |word| word.text.as_str());
    Some(match (program, word(0)) {
        ("test" | "[" | ":" | "true" | "false" | "mkdir" | "return" | "sleep", _) => {
            Value::default()
        }
        ("whoami" | "logname", _) | ("id", "-un" | "-nu") => path::USER.into(),
        ("pwd", _) => files.cwd.as_str().into(),
        ("mktemp", _) => files.temporary().into(),
        ("which", name) | ("command" | "type", name)
            if arguments.len() <= 2 && !name.is_empty() =>
        {
            format!("{UNKNOWN}/bin/{}", word(arguments.len() - 1)).into()
        }
        ("dirname", file) if file.contains('/') => {
            arguments[0].retold(path::folder(file.trim_end_matches('/')))
        }
        ("basename", file) if arguments.len() == 1 => path::file_name(file).into(),
        ("realpath" | "readlink", _) => arguments.last()?.clone(),
        ("env" | "printenv" | "set", "" | "-0") => Value::from_source(Source::Environment),
        ("history" | "fc", _) => {
            Value::from_source(Source::Typed("the commands that the user types"))
        }
        ("gh", "auth") if word(1) == "token" => {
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

//! Programs whose job is to run a command or code.

use super::Files;
use super::file_tools::found;
use crate::shell::effects::{
    Command, Value, among, is_interpreter, is_shell, program_name, quoted_line,
};

pub enum Handover {
    /// A command, and the folder that it starts in if that is another.
    Command(Vec<Value>, Option<Value>),
    /// A command that gets the input as arguments, or in place of a mark.
    WithInput(Vec<Value>, Option<String>),
    Set(String, Value),
    /// Code in the program's own language, and its arguments.
    Code(Value, Vec<Value>),
    /// The input is code for the program.
    Stdin,
}

/// What the program runs. Nothing, if that is not its job.
pub fn handovers(args: &Command<'_>, files: &mut Files) -> Vec<Handover> {
    if is_interpreter(args.program) {
        return interpreter(args, files).into_iter().collect();
    } else if args.program == "find" {
        return executed(args.arguments, files);
    } else if among(args.program, "deno bun uv poetry pipenv") {
        return runner(args).into_iter().collect();
    }
    let Some(wrapped) = args.wrapped().filter(|wrapped| !wrapped.command.is_empty()) else {
        return Vec::new();
    };
    if args.has("--on-calendar") {
        let line = quoted_line(wrapped.command.iter().map(|word| &word.text));
        let unit = format!("ExecStart={line}\n");
        files.write("/run/systemd/system/transient.service", unit.into(), false);
    }
    let command = if args.program == "xargs" {
        let mark = args.text("-I -i").or(args.has("-i").then_some("{}"));
        Handover::WithInput(wrapped.command, mark.map(str::to_owned))
    } else {
        Handover::Command(wrapped.command, wrapped.folder)
    };
    let variables = wrapped.variables.into_iter();
    let variables = variables.map(|(name, value)| Handover::Set(name, value));
    variables.chain([command]).collect()
}

/// `deno run -` reads its code, and `uv run COMMAND` is a wrapper.
fn runner(args: &Command<'_>) -> Option<Handover> {
    match (args.operand(0), args.operand(1), args.arguments) {
        ("-", ..) | ("run", "-", _) => Some(Handover::Stdin),
        ("run", _, [_, command @ ..]) if is_interpreter(program_name(&command.first()?.text)) => {
            Some(Handover::Command(command.to_vec(), None))
        }
        _ => None,
    }
}

/// The commands of `find`, each with the files that it would name.
fn executed(arguments: &[Value], files: &Files) -> Vec<Handover> {
    let mut parts = arguments.split(|word| among(&word.text, "-exec -execdir -ok -okdir"));
    let found = found(parts.next().unwrap_or_default(), files);
    let each = |part: &[Value], file: &Value| {
        let words = part.iter().take_while(|word| !among(&word.text, "; +"));
        let mut argv: Vec<Value> = words.cloned().collect();
        fill(&mut argv, "{}", file);
        Handover::Command(argv, None)
    };
    let commands = parts.flat_map(|part| found.iter().map(move |file| each(part, file)));
    commands.take(1024).collect()
}

fn interpreter(args: &Command<'_>, files: &mut Files) -> Option<Handover> {
    let is_shell = is_shell(args.program);
    let (inline, runs_no_script) = match args.program {
        _ if is_shell => ("", args.has("-n") && !args.has("+n")),
        "python" => ("-c", args.has("-m")),
        "php" => ("--run", args.has("--server")),
        "node" | "ruby" => ("-e", args.has("-c --check")),
        // `perl -pi -e` edits files, as sed does.
        program => ("-e", program == "perl" && args.has("-i")),
    };
    let inline: Vec<Value> = args.values(inline).cloned().collect();
    let only_tells = args.has("--version --help -V") || (!is_shell && args.has("-v -m -i"));
    // All that follows php's `--` is for the script.
    let mut options =
        args.arguments[..args.arguments.len().saturating_sub(args.operands.len())].iter();
    let is_piped = (is_shell && args.has("-s"))
        || (args.program == "php" && options.any(|it| it.text == "--"));
    let code = match &args.operands[..] {
        _ if runs_no_script => return None,
        _ if !inline.is_empty() => Value::join(&inline, "\n"),
        [] if only_tells => return None,
        [code, rest @ ..] if is_shell && args.has("-c") => {
            let arguments = rest.get(1..).unwrap_or_default();
            return Some(Handover::Code(code.clone(), arguments.to_vec()));
        }
        [file, ..]
            if !(is_piped || among(&file.text, "- /dev/stdin /dev/fd/0 /proc/self/fd/0")) =>
        {
            files.read(&files.resolve(&file.text))
        }
        _ => return Some(Handover::Stdin),
    };
    let arguments = args.operands.get(1..).unwrap_or_default();
    Some(Handover::Code(code, arguments.to_vec()))
}

/// Puts `item` where `mark` stands in `words`.
pub fn fill(words: &mut [Value], mark: &str, item: &Value) {
    for word in words {
        if !mark.is_empty() && item.text.len() < 4096 && word.text.contains(mark) {
            word.text = word.text.replacen(mark, &item.text, 4);
            word.inherit(item);
        }
    }
}

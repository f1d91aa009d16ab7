//! Programs whose job is to run a command or code.

use super::Files;
use super::file_tools::found;
use crate::shell::effects::{
    Command, Send, Source, Value, among, is_interpreter, is_shell, program_name, quoted_line,
};
use crate::source::fetch::is_url;

/// They run a command in a project's surroundings, after a word such as `run`.
const RUNNERS: &str =
    "uv bun poetry pipenv pdm hatch pixi conda mamba micromamba mise asdf direnv bundle devbox nix";
const PLAIN_RUNNERS: &str = "arch xvfb-run gtimeout gnice gstdbuf";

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
    } else if among(args.program, "deno bun uv")
        && let Some(script) = script_runner(args, files)
    {
        return vec![script];
    } else if among(args.program, RUNNERS) || among(args.program, PLAIN_RUNNERS) {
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

/// Their options are too many to know, so a word after one may be its value. Only an interpreter
/// or a downloader is followed.
fn runner(args: &Command<'_>) -> Option<Handover> {
    let words = Vec::from_iter(args.words());
    let after = |marks| Some(words.iter().position(|it| among(it, marks))? + 1);
    let start = match args.program {
        "mise" => after("--")?,
        "nix" => after("-c --command")?,
        program if among(program, PLAIN_RUNNERS) => 0,
        _ => after("run exec")?,
    };
    let mut own_operands = usize::from(among(args.program, "gtimeout direnv"));
    for (at, word) in words.iter().enumerate().skip(start) {
        let before = if at > start { words[at - 1] } else { "" };
        if is_interpreter(program_name(word)) || among(word, "curl wget") {
            if !among(before, "-p --python -n --name") {
                return Some(Handover::Command(args.arguments[at..].to_vec(), None));
            }
        } else if !word.starts_with('-') && (!before.starts_with('-') || before == "--") {
            own_operands = own_operands.checked_sub(1)?;
        }
    }
    None
}

/// `uv run`, `deno` and `bun` take a script from a file, from their input or from a URL.
fn script_runner(args: &Command<'_>, files: &mut Files) -> Option<Handover> {
    let is_file = |word: &str| {
        [".py", ".js", ".mjs", ".ts"]
            .iter()
            .any(|it| word.ends_with(it))
    };
    let mut operands = args.operands.iter();
    let script = match operands.next()? {
        run if run.text == "run" => operands.next()?,
        _ if args.program == "uv" => return None,
        script => script,
    };
    let before = args.words().take_while(|it| *it != script.text).last();
    let may_be_value =
        before.is_some_and(|it| it.starts_with('-') && it != "-A" && !it.starts_with("--allow"));
    let code = match script.text.as_str() {
        "-" if args.program != "uv" => return Some(Handover::Stdin),
        "-" => return Some(Handover::Command(vec!["python".into()], None)),
        url if is_url(url) && (is_file(url) || !may_be_value) => {
            files.send(Send::new(script, script, false));
            Value::from_source(Source::Download(url.to_owned()))
        }
        file if is_file(file) => files.written(&files.resolve(file))?,
        _ => return None,
    };
    Some(Handover::Code(code, operands.cloned().collect()))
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
        "php" => ("--run", args.has("--server -l -i")),
        "node" | "ruby" => ("-e", args.has("-c --check")),
        // `perl -pi -e` edits files, as sed does.
        program => ("-e", program == "perl" && args.has("-i")),
    };
    let inline: Vec<Value> = args.values(inline).cloned().collect();
    let only_tells = args.has("--version --help -V") || (!is_shell && args.has("-v -m"));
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

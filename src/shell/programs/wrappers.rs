//! Programs whose job is to run a command or code.

use super::Files;
use super::file_tools::found;
use crate::shell::effects::{Args, Value, among, is_interpreter, is_shell, quoted};

pub enum Handover {
    Command(Vec<Value>),
    /// A command that gets the input as arguments, or in place of a mark.
    WithInput(Vec<Value>, Option<String>),
    Set(String, Value),
    /// Shell code and its arguments.
    Code(Value, Vec<Value>),
    /// Code in the program's own language.
    Foreign(Value),
    /// The input is code for this interpreter.
    Stdin(String),
}

/// Wrappers, their options that take a value, and how many operands precede the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    (
        "sudo doas pkexec run0",
        "-u -g -p -C -D -R -T -U --user --group --prompt",
        0,
    ),
    ("env", "-u -C --unset --chdir", 0),
    (
        "command builtin nohup setsid busybox time unshare fakeroot caffeinate",
        "",
        0,
    ),
    ("exec", "-a", 0),
    ("nice ionice stdbuf watch", "-n -c -i -o -e", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("chroot flock taskset chrt", "-w", 1),
    (
        "systemd-run",
        "-u -p -E --unit --property --description --on-calendar --on-active --on-boot",
        0,
    ),
    ("screen", "-S", 0),
];

/// What the program runs. Nothing, if that is not its job.
pub fn handovers(program: &str, arguments: &[Value], files: &mut Files) -> Vec<Handover> {
    if is_interpreter(program) {
        return interpreter(program, arguments, files).into_iter().collect();
    }
    let code = |code: &Value| vec![Handover::Code(code.clone(), Vec::new())];
    match program {
        "su" | "runuser" | "script" | "sg" | "flock" => {
            let args = Args::parse(arguments, "-c --command -s -u -g");
            match args.value("-c --command") {
                Some(command) => return code(command),
                None if program == "su" => return vec![Handover::Stdin("sh".to_owned())],
                None if args.has("-u") => return vec![Handover::Command(args.operands)],
                None => {}
            }
        }
        "tmux"
            if arguments
                .first()
                .is_some_and(|verb| verb.text.starts_with("new")) =>
        {
            return code(&Value::join(
                &Args::parse_leading(&arguments[1..], "-s -n -c").operands,
                " ",
            ));
        }
        "xargs" => {
            let args = Args::parse_leading(arguments, "-I -n -P -L -d -a -s");
            let mark = args.value("-I").map(|mark| mark.text.clone());
            return vec![Handover::WithInput(args.operands, mark)];
        }
        "find" => {
            let Some(start) = arguments
                .iter()
                .position(|word| among(&word.text, "-exec -execdir -ok"))
            else {
                return Vec::new();
            };
            let command = arguments[start + 1..]
                .iter()
                .take_while(|word| !matches!(&*word.text, ";" | "+"));
            let each = |file: Value| {
                let mut argv: Vec<Value> = command.clone().cloned().collect();
                argv.iter_mut().for_each(|word| fill(word, "{}", &file));
                Handover::Command(argv)
            };
            return found(&arguments[..start], files)
                .into_iter()
                .map(each)
                .collect();
        }
        _ => {}
    }
    let Some(&(_, valued, skipped)) = WRAPPERS.iter().find(|(names, ..)| among(program, names))
    else {
        return Vec::new();
    };
    let args = Args::parse_leading(arguments, valued);
    let only_asks =
        (program == "command" && args.has("-v -V")) || (program == "sudo" && args.has("-l -v"));
    if program == "systemd-run" && arguments.iter().any(|word| word.text.starts_with("--on-")) {
        let words: Vec<String> = args
            .operands
            .iter()
            .map(|word| quoted(&word.text))
            .collect();
        files.write(
            "/run/systemd/system/transient.service",
            format!("ExecStart={}\n", words.join(" ")).into(),
            false,
        );
    }
    let mut handovers = Vec::new();
    let mut command = args.operands.get(skipped..).unwrap_or_default();
    while let [first, rest @ ..] = command
        && let Some((name, value)) = first.text.split_once('=')
        && !name.contains(['/', ' '])
    {
        handovers.push(Handover::Set(name.to_owned(), first.retold(value)));
        command = rest;
    }
    if !command.is_empty() && !only_asks {
        handovers.push(Handover::Command(command.to_vec()));
    } else if program == "sudo" && args.has("-s -i") {
        handovers.push(Handover::Stdin("sh".to_owned()));
    }
    handovers
}

fn interpreter(program: &str, arguments: &[Value], files: &mut Files) -> Option<Handover> {
    let inline = match program {
        "python" => "-c",
        "php" => "-r",
        "node" => "-e -p --eval",
        _ if is_shell(program) => "",
        _ => "-e -E",
    };
    let args = Args::parse_leading(
        arguments,
        &format!(
            "{inline} -o -O --rcfile {}",
            if is_shell(program) {
                ""
            } else {
                "-m -M -I -W -S -r"
            }
        ),
    );
    if let Some(code) = args.value(inline) {
        // `perl -pi -e` edits files, as sed does.
        return (!args.has("-i")).then(|| Handover::Foreign(code.clone()));
    }
    if args.has("--version --help -V")
        || (!is_shell(program) && args.has("-m -S -v"))
        || (is_shell(program) && args.has("-n"))
    {
        return None;
    }
    let code = match args.operands.first() {
        Some(code) if args.has("-c") => {
            return Some(Handover::Code(
                code.clone(),
                args.operands.iter().skip(2).cloned().collect(),
            ));
        }
        Some(file) if !args.has("-s") && !matches!(&*file.text, "-" | "/dev/stdin") => {
            files.read(&files.resolve(&file.text))
        }
        _ => return Some(Handover::Stdin(program.to_owned())),
    };
    Some(if is_shell(program) {
        Handover::Code(code, args.operands[1..].to_vec())
    } else {
        Handover::Foreign(code)
    })
}

/// Puts `item` where `mark` stands in `word`.
pub fn fill(word: &mut Value, mark: &str, item: &Value) {
    if !mark.is_empty() && item.text.len() < 4096 && word.text.contains(mark) {
        word.text = word.text.replacen(mark, &item.text, 4);
        word.inherit(item);
    }
}

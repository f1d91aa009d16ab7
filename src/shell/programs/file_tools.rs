//! Programs that copy, move, link, delete, pack and change files.

use lgtmit_sandbox::command::mode;

use super::Files;
use crate::shell::effects::{
    Area, Command, UNKNOWN, Value, Verb, among, names_another, path, sought_names,
};

pub fn run(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Option<Value> {
    let (program, arguments) = (args.program, args.arguments);
    match program {
        "install" if args.has("--directory") => chmod(args.text("--mode")?, &args.operands, files),
        "cp" | "mv" | "install" | "ln" | "rsync" => copy(args, stdin, files),
        "rm" | "unlink" | "shred" | "srm" | "wipe" => act(&args.operands, &Verb::Delete, files),
        "find" => {
            let found = found(arguments, files);
            if args.words().any(|word| word == "-delete") {
                act(&found, &Verb::Delete, files);
            }
            return Some(Value::join(&found, "\n"));
        }
        "tee" => {
            for file in args.operands() {
                files.output(file, stdin.clone(), !args.has("--append"));
            }
            return Some(stdin.clone());
        }
        "touch" | "truncate" => {
            for file in args.operands() {
                files.output(file, Value::default(), program == "truncate");
            }
        }
        "dd" => {
            let operand = |key| args.operands().rev().find_map(|it| it.strip_prefix(key));
            let content = files.input(operand("if=").unwrap_or("-"), stdin);
            let Some(file) = operand("of=") else {
                return Some(content);
            };
            files.output(file, content, operand("oflag=append").is_none());
        }
        "chmod" => {
            // A mode such as `-rwx` looks like an option.
            let is_mode = |word: &&str| *word != "--" && mode::applied(word, 0).is_some();
            match args.words().filter(|it| it.starts_with('-')).find(is_mode) {
                Some(mode) => chmod(mode, &args.operands, files),
                None => chmod(args.operand(0), args.operands.get(1..)?, files),
            }
        }
        "chown" | "chgrp" => {
            let owners = usize::from(!args.has("--reference"));
            let away = program == "chown" && owners == 1 && names_another(args.operand(0));
            act(args.operands.get(owners..)?, &Verb::Chown { away }, files)
        }
        "tar" | "zip" | "7z" => return Some(archive(args, stdin, files)),
        _ if program.starts_with("mkfs") || among(program, "wipefs blkdiscard mke2fs") => {
            let devices = args.operands().filter(|word| word.contains('/'));
            devices.for_each(|device| files.output(device, Value::unknown(), true));
        }
        _ => return None,
    }
    Some(Value::default())
}

/// With another value, `rm -rf "$prefix/$name"` would be harmless.
fn act(names: &[Value], verb: &Verb, files: &mut Files) {
    for name in names.iter().filter(|name| !name.doubtful) {
        files.act(files.resolve_surely(&name.text), verb.clone());
    }
}

fn chmod(mode: &str, names: &[Value], files: &mut Files) {
    let mode = mode::applied(mode, 0o700).unwrap_or(0o700);
    for name in names {
        let path = match mode & 0o400 {
            0 => files.resolve_surely(&name.text),
            _ => files.resolve(&name.text),
        };
        files.act(path, Verb::Chmod { mode });
    }
}

fn copy(args: &Command<'_>, stdin: &Value, files: &mut Files) {
    let program = args.program;
    let Some((target, sources)) = args.target_and_sources() else {
        return;
    };
    let destination = files.resolve(&target.text);
    let is_folder = args.has("--target-directory")
        || target.text.ends_with(['/', '.'])
        || sources.len() > 1
        || path::is_on_path(&destination)
        || path::is_temporary(&destination) && !path::is_temporary(path::folder(&destination))
        || [".d", "/.ssh", "/systemd/system"]
            .iter()
            .any(|end| destination.ends_with(end))
        || matches!(Area::of(&destination), Some(Area::Home | Area::System));
    for source in sources {
        // A bare `*` takes its names from the source, and says nothing of what is at the target.
        let name = match path::file_name(source.text.trim_end_matches('/')) {
            "*" => "\0",
            name => name,
        };
        let landing = match is_folder {
            true => path::resolve(&destination, &format!("./{name}")),
            false => destination.clone(),
        };
        let from = files.resolve(&source.text);
        if program == "ln" || (program == "cp" && args.has("-s -l")) {
            let target = if args.has("--symbolic") {
                path::resolve(path::folder(&landing), &source.text)
            } else {
                from
            };
            files.link(&landing, target);
            continue;
        }
        let content = files.input(&source.text, stdin);
        // What is copied into a folder that is not known to be one must still be found there.
        if !content.sources.is_empty()
            && is_folder
            && Area::of(&destination).is_none()
            && !path::is_on_path(&destination)
        {
            files.write(&destination, Value::derived([&content]), false);
        }
        files.write(&landing, content, true);
        if program == "mv" && !source.doubtful {
            files.act(
                files.resolve_surely(&source.text),
                Verb::Move { to: landing },
            );
        } else if program == "install" {
            let mode = args.text("--mode").unwrap_or("755");
            chmod(mode, &[landing.into()], files);
        }
    }
}

/// Patterns for the files that `find` would name.
pub fn found(arguments: &[Value], files: &Files) -> Vec<Value> {
    let is_one_of = |word: &Value, list| among(&word.text, list);
    let words = arguments
        .iter()
        .skip_while(|it| is_one_of(it, "-L -H -P --"));
    let roots = words.take_while(|word| !word.text.starts_with(['-', '(', '!']));
    let mut folders: Vec<String> = (roots.take(8))
        .map(|root| files.resolve_surely(if root.doubtful { "\0" } else { &root.text }))
        .collect();
    if folders.is_empty() {
        folders.push(files.cwd.clone());
    }
    let mut names: Vec<&str> = sought_names(arguments).take(8).collect();
    if names.is_empty() {
        let narrows = |word| is_one_of(word, "-empty -lname -xtype -user");
        names.push(if arguments.iter().any(narrows) {
            "\0"
        } else {
            "*"
        });
    }
    let mut found = Vec::new();
    for folder in &folders {
        found.extend(
            names
                .iter()
                .map(|name| path::resolve(folder, &format!("./{name}")).into()),
        );
    }
    found
}

fn archive(args: &Command<'_>, stdin: &Value, files: &mut Files) -> Value {
    let program = args.program;
    let folder = files.resolve(args.text("--directory").unwrap_or("."));
    let mut members = args.operands.iter();
    let archive = match program {
        "tar" => args.value("--file"),
        _ => members.nth(usize::from(program == "7z")),
    };
    let archive = archive.filter(|file| file.text != "-");
    let archive = archive.map(|file| files.resolve(&file.text));
    if program == "tar" && !args.has("--create --append") {
        let content = archive.map_or_else(|| stdin.clone(), |file| files.read(&file));
        let unpacked = Value::derived([&content]);
        let matters = !matches!(Area::of(&folder), None | Some(Area::Home | Area::System));
        if args.has("--extract") && matters {
            files.write(&format!("{folder}/{UNKNOWN}"), unpacked.clone(), true);
        }
        return unpacked;
    }
    let contents: Vec<Value> = members
        .map(|member| files.read(&path::resolve(&folder, &member.text)))
        .collect();
    let packed = Value::derived(&contents);
    match archive {
        Some(file) => {
            files.write(&file, packed, true);
            Value::default()
        }
        None => packed,
    }
}

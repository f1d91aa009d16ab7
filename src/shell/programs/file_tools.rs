//! Programs that copy, move, link, delete, pack and change files.

use super::Files;
use crate::shell::effects::{Area, Args, UNKNOWN, Value, Verb, among, path};

pub fn run(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) -> Option<Value> {
    match program {
        "cp" | "mv" | "install" | "ln" | "rsync" => copy(program, arguments, stdin, files),
        "rm" | "unlink" | "shred" | "srm" | "wipe" => {
            // With another value, `rm -rf "$prefix/$name"` would be harmless.
            for file in Args::parse(arguments, "-n -s")
                .operands
                .iter()
                .filter(|file| !file.doubtful)
            {
                files.act(files.resolve(&file.text), Verb::Delete);
            }
        }
        "find" => {
            let found = found(arguments, files);
            if arguments.iter().any(|word| word.text == "-delete") {
                found
                    .iter()
                    .for_each(|file| files.act(file.text.clone(), Verb::Delete));
            }
            return Some(Value::join(&found, "\n"));
        }
        "tee" => {
            let args = Args::parse(arguments, "");
            for file in &args.operands {
                files.write(
                    &files.resolve(&file.text),
                    stdin.clone(),
                    !args.has("-a --append"),
                );
            }
            return Some(stdin.clone());
        }
        "touch" | "truncate" => {
            for file in Args::parse(arguments, "-s -r -d -t --size").operands {
                files.write(
                    &files.resolve(&file.text),
                    Value::default(),
                    program == "truncate",
                );
            }
        }
        "dd" => {
            let operand = |key| {
                arguments
                    .iter()
                    .find_map(|word| word.text.strip_prefix(key))
            };
            let content = operand("if=")
                .map_or_else(|| stdin.clone(), |file| files.read(&files.resolve(file)));
            let Some(file) = operand("of=") else {
                return Some(content);
            };
            files.write(
                &files.resolve(file),
                content,
                operand("oflag=append").is_none(),
            );
        }
        "chmod" | "chown" | "chgrp" => {
            let operands: Vec<&Value> = arguments
                .iter()
                .filter(|word| !word.text.starts_with("--") && !among(&word.text, "-R -f -v -h"))
                .collect();
            let (setting, targets) = operands.split_first()?;
            for file in targets
                .iter()
                .filter(|file| !file.doubtful || program == "chmod")
            {
                let verb = if program == "chmod" {
                    Verb::Chmod {
                        mode: granted(&setting.text),
                    }
                } else {
                    Verb::Chown
                };
                files.act(files.resolve(&file.text), verb);
            }
        }
        "tar" | "zip" | "7z" => return Some(archive(program, arguments, stdin, files)),
        _ if program.starts_with("mkfs") || among(program, "wipefs blkdiscard mke2fs") => {
            let device = arguments.last()?;
            files.write(&files.resolve(&device.text), Value::unknown(), true);
        }
        _ => return None,
    }
    Some(Value::default())
}

fn copy(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) {
    let args = Args::parse(
        arguments,
        "-t --target-directory -m --mode -o --owner -g --group -S --exclude",
    );
    let (target, sources) = match (
        args.value("-t --target-directory"),
        args.operands.split_last(),
    ) {
        _ if program == "install" && args.has("-d --directory") => return,
        (Some(folder), _) => (folder, &args.operands[..]),
        (None, Some(split)) => split,
        (None, None) => return,
    };
    let destination = files.resolve(&target.text);
    let is_folder = args.has("-t --target-directory")
        || target.text.ends_with(['/', '.'])
        || sources.len() > 1
        || path::is_on_path(&destination)
        || path::is_temporary(&destination) && !path::is_temporary(path::folder(&destination))
        || [".d", "/.ssh", "/systemd/system"]
            .iter()
            .any(|end| destination.ends_with(end))
        || matches!(Area::of(&destination), Some(Area::Home | Area::System));
    for source in sources {
        let landing = if is_folder {
            path::resolve(
                &destination,
                &format!("./{}", path::file_name(source.text.trim_end_matches('/'))),
            )
        } else {
            destination.clone()
        };
        let from = files.resolve(&source.text);
        if program == "ln" || (program == "cp" && args.has("-s -l")) {
            let target = if args.has("-s --symbolic") {
                path::resolve(path::folder(&landing), &source.text)
            } else {
                from
            };
            files.link(&landing, target);
            continue;
        }
        let content = if from == "/dev/stdin" {
            stdin.clone()
        } else {
            files.read(&from)
        };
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
                from,
                Verb::Move {
                    to: landing.clone(),
                },
            );
        }
        if program == "install" {
            let mode = args
                .value("-m --mode")
                .map_or(0o755, |mode| granted(&mode.text));
            files.act(landing, Verb::Chmod { mode });
        }
    }
}

/// Patterns for the files that `find` would name.
pub fn found(arguments: &[Value], files: &Files) -> Vec<Value> {
    let roots = arguments
        .iter()
        .skip_while(|word| among(&word.text, "-L -H -P"))
        .take_while(|word| !word.text.starts_with(['-', '(', '!']));
    let mut names: Vec<&str> = arguments
        .windows(2)
        .filter(|pair| among(&pair[0].text, "-name -iname -path -regex"))
        .map(|pair| pair[1].text.as_str())
        .collect();
    if names.is_empty() {
        let is_narrowed = arguments
            .iter()
            .any(|word| among(&word.text, "-empty -lname -xtype -user"));
        names.push(if is_narrowed { "…" } else { "*" });
    }
    let in_root = |root: &Value| {
        let folder = if root.doubtful {
            UNKNOWN.to_string()
        } else {
            files.resolve(&root.text)
        };
        names
            .iter()
            .take(8)
            .map(move |name| Value::from(path::resolve(&folder, &format!("./{name}"))))
    };
    roots.take(8).flat_map(in_root).collect()
}

fn archive(program: &str, arguments: &[Value], stdin: &Value, files: &mut Files) -> Value {
    let mut arguments = arguments.to_vec();
    if program == "tar"
        && let Some(first) = arguments
            .first_mut()
            .filter(|first| !first.text.starts_with('-'))
    {
        first.text.insert(0, '-');
    }
    let args = Args::parse(&arguments, "-f --file -C --directory --exclude -T -P");
    let folder = files.resolve(
        args.value("-C --directory")
            .map_or(".", |folder| &folder.text),
    );
    let (archive, members) = match program {
        "tar" => (args.value("-f --file"), &args.operands[..]),
        _ => {
            let skipped = usize::from(program == "7z");
            (
                args.operands.get(skipped),
                args.operands.get(skipped + 1..).unwrap_or_default(),
            )
        }
    };
    let archive = archive
        .filter(|file| file.text != "-")
        .map(|file| files.resolve(&file.text));
    if program == "tar" && !args.has("-c -r --create") {
        let content = archive.map_or_else(|| stdin.clone(), |file| files.read(&file));
        if args.has("-x --extract")
            && !matches!(Area::of(&folder), None | Some(Area::Home | Area::System))
        {
            files.write(
                &format!("{folder}/{UNKNOWN}"),
                Value::derived([&content]),
                true,
            );
        }
        return Value::derived([&content]);
    }
    let contents: Vec<Value> = members
        .iter()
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

/// The permission bits that a mode such as `4755` or `u+s,go+w` grants.
fn granted(mode: &str) -> u32 {
    if let Ok(bits) = u32::from_str_radix(mode.trim_start_matches(['+', '=']), 8) {
        return bits;
    }
    let clause = |clause: &str| {
        let (who, what) = clause.split_once(['+', '='])?;
        let mask = |letter| match letter {
            'u' => 0o4700,
            'g' => 0o2070,
            'o' => 0o0007,
            _ => 0o6777,
        };
        let bits = |letter| match letter {
            'r' => 0o444,
            // Without a class, the umask keeps write access from the others.
            'w' if who.is_empty() => 0o200,
            'w' => 0o222,
            'x' => 0o111,
            's' => 0o6000,
            _ => 0,
        };
        let classes = who.chars().map(mask).reduce(|a, b| a | b).unwrap_or(0o6777);
        Some(
            what.chars()
                .take_while(|&c| c != '-')
                .map(bits)
                .fold(0, |a, b| a | b)
                & classes,
        )
    };
    mode.split(',').filter_map(clause).fold(0, |a, b| a | b)
}

//! Reads from single commands where a script unpacks things, and which paths it then needs.

use crate::stand_in::text::Command;

/// What fills a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Tar,
    Unzip,
    Git,
}

pub struct Unpacking<'a> {
    pub tool: Tool,
    /// `None` for the working folder.
    pub into: Option<&'a str>,
    /// How many leading folders are dropped from each path.
    pub stripped: usize,
    /// Members that are asked for by name.
    pub named: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    File,
    Folder,
    /// The script makes this itself, so no download need hold it.
    Made,
}

/// Options whose value is no path.
const VALUED: [&str; 8] = ["-m", "-o", "-g", "-S", "-b", "--branch", "--depth", "-c"];

const VERBS: [&str; 21] = [
    "cp", "mv", "install", "ln", "chmod", "cd", "pushd", "cat", "sed", ".", "source", "sh", "bash",
    "python3", "[", "[[", "test", "mkdir", "touch", "rm", "echo",
];

/// The verb may stand behind wrappers such as `sudo` or a function of the script's.
fn split_at_verb(command: &Command, is_verb: impl Fn(&str) -> bool) -> Option<(&str, Vec<&str>)> {
    let mut words = command.words.iter().map(String::as_str);
    let verb = words.by_ref().take(4).find(|word| is_verb(word))?;
    let mut arguments: Vec<&str> = words.collect();
    if let Some(redirect) = arguments.iter().position(|&word| word == ">") {
        let numbered = redirect > 0 && matches!(arguments[redirect - 1], "1" | "2");
        arguments.truncate(redirect - usize::from(numbered));
    }
    Some((verb, arguments))
}

fn operands<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let before = std::iter::once(&"").chain(arguments);
    let pairs = before.zip(arguments);
    let pairs = pairs.filter(|(before, word)| !word.starts_with('-') && !VALUED.contains(before));
    pairs.map(|(_, &word)| word).collect()
}

/// The value of an option, given as `-x VALUE` or `--long=VALUE`.
fn option<'a>(arguments: &[&'a str], is_it: impl Fn(&str) -> bool) -> Option<&'a str> {
    arguments
        .iter()
        .enumerate()
        .find_map(|(at, word)| match word.split_once('=') {
            Some((name, value)) => is_it(name).then_some(value),
            None => arguments.get(at + 1).copied().filter(|_| is_it(word)),
        })
}

pub fn unpacking(command: &Command) -> Option<Unpacking<'_>> {
    // A tool is often called through a variable that is named after it.
    let is = |word: &str, tool: &str| {
        let is_variable = word.starts_with("${") && word.ends_with('}');
        let word = word.to_ascii_lowercase();
        word.rsplit('/').next() == Some(tool)
            || is_variable && word.split(['{', '_', '}']).any(|part| part == tool)
    };
    let tools = [
        ("tar", Tool::Tar),
        ("unzip", Tool::Unzip),
        ("git", Tool::Git),
    ];
    let tool_of = |word: &str| {
        tools
            .iter()
            .find(|(name, _)| is(word, name))
            .map(|&(_, tool)| tool)
    };
    let (verb, arguments) = split_at_verb(command, |word| tool_of(word).is_some())?;
    let mut found = Unpacking {
        tool: tool_of(verb)?,
        into: None,
        stripped: 0,
        named: Vec::new(),
    };
    match found.tool {
        Tool::Tar => {
            let short = |word: &str| {
                word.chars().all(|c| c.is_ascii_alphabetic() || c == '-') && !word.starts_with("--")
            };
            let extracts = |word: &&str| {
                short(word) && word.contains('x') || *word == "--extract" || word.starts_with('$')
            };
            arguments.iter().take(4).any(extracts).then_some(())?;
            found.into = option(&arguments, |word| {
                word == "--directory" || short(word) && word.ends_with('C')
            });
            let stripped = option(&arguments, |word| word.starts_with("--strip"));
            found.stripped = stripped
                .and_then(|count| count.parse().ok())
                .unwrap_or(0)
                .min(4);
            let paths = operands(arguments.get(1..)?).into_iter();
            let paths = paths.filter(|&word| Some(word) != found.into && Some(word) != stripped);
            found.named = paths.skip(usize::from(!arguments.contains(&"-"))).collect();
        }
        Tool::Unzip => {
            arguments.first()?;
            let into = |word: &str| word.starts_with('-') && word.ends_with('d');
            found.into = option(&arguments, into);
        }
        Tool::Git => {
            let at = arguments
                .iter()
                .position(|&word| matches!(word, "clone" | "init"))?;
            let urls = usize::from(arguments[at] == "clone");
            found.into = operands(&arguments[at + 1..]).get(urls).copied();
        }
    }
    Some(found)
}

pub fn needs(command: &Command) -> Vec<(&str, Need)> {
    let words = &command.words;
    let written = words
        .windows(2)
        .filter(|pair| matches!(&*pair[0], ">" | "-O" | "--output" | "tee"));
    let mut found: Vec<_> = written.map(|pair| (pair[1].as_str(), Need::Made)).collect();
    let Some((verb, arguments)) = split_at_verb(command, |word| VERBS.contains(&word)) else {
        let run = words
            .iter()
            .take(2)
            .filter(|word| word.contains('/') && !word.contains(' '));
        found.extend(run.take(1).map(|word| (word.as_str(), Need::File)));
        return found;
    };
    let paths = operands(&arguments);
    let (paths, need) = match (verb, &paths[..]) {
        ("mkdir" | "touch", all) => (all, Need::Made),
        ("install", all) if arguments.contains(&"-d") => (all, Need::Made),
        ("cp" | "mv" | "install" | "ln", [sources @ .., destination]) => {
            found.push((destination, Need::Made));
            let recursive = |word: &&str| matches!(*word, "-r" | "-R" | "-a" | "-rf" | "-Rf");
            (
                sources,
                if arguments.iter().any(recursive) {
                    Need::Folder
                } else {
                    Need::File
                },
            )
        }
        ("chmod" | "sed", [_, files @ ..]) | ("cat", files) => (files, Need::File),
        ("cd" | "pushd", [_, ..]) => (&paths[..1], Need::Folder),
        ("." | "source" | "sh" | "bash" | "python3", [_, ..]) => (&paths[..1], Need::File),
        ("[" | "[[" | "test", _) => {
            found.extend(arguments.windows(2).filter_map(|pair| match pair[0] {
                "-f" | "-x" | "-s" | "-e" => Some((pair[1], Need::File)),
                _ => None,
            }));
            return found;
        }
        _ => return found,
    };
    found.extend(paths.iter().map(|&path| (path, need)));
    found
}

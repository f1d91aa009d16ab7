//! Reads from single commands where a script unpacks things, and which paths it then needs.

use lgtmit_model::command::{Command, among};
use lgtmit_model::outline::Step;

use crate::stand_in::text::Text;
use crate::stand_in::variables::split_variable;

/// What fills a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Tar,
    Unzip,
    Git,
}

#[derive(Default)]
pub struct Unpacking {
    /// `None` for the working folder.
    pub into: Option<String>,
    /// How many leading folders are dropped from each path.
    pub stripped: usize,
    /// Members that are asked for by name.
    pub named: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    File,
    Folder,
    /// The script makes this itself, so no download need hold it.
    Made,
}

const VERBS: &str = "cp mv install ln chmod cd pushd cat sed . source sh bash python3 [ test \
    mkdir touch rm echo tee";
const MOST_WRAPPERS: usize = 4;

/// The command from its verb on. Only wrappers may stand before that: `sudo` and its kin, a
/// function of the script's with its message, or a variable that names no package manager.
fn unwrapped(text: &Text, step: &Step, is_verb: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let mut words = step.words.clone();
    for _ in 0..MOST_WRAPPERS {
        let (first, rest) = words.split_first()?;
        let manages = |value: &String| {
            (value.split(' ')).any(|name| Command::parse(name, rest).packages().is_some())
        };
        words = match split_variable(first) {
            _ if is_verb(first) => return Some(words),
            Some(("", name, "")) if !text.variables.values(name).iter().any(manages) => rest.into(),
            _ if text.outline.functions.contains(first) => {
                let is_own = |word: &&String| word.starts_with('-') || word.contains(' ');
                rest.iter().skip_while(is_own).cloned().collect()
            }
            _ => Command::parse(first, rest).wrapped()?.command,
        };
    }
    None
}

pub fn unpacking(text: &Text, step: &Step, tool: Tool) -> Option<Unpacking> {
    let name = ["tar", "unzip", "git"][tool as usize];
    // A tool is often called through a variable that is named after it.
    let words = unwrapped(text, step, |word| {
        let is_variable = word.starts_with("${") && word.ends_with('}');
        let word = word.to_ascii_lowercase();
        word.rsplit('/').next() == Some(name)
            || is_variable && word.split(['{', '_', '}']).any(|part| part == name)
    })?;
    // Variables in the place of tar's options may be any.
    let is_unknown = |word: &&String| tool == Tool::Tar && word.starts_with('$');
    let unknown = words[1..].iter().take_while(is_unknown).count();
    let command = Command::parse(name, &words[1 + unknown..]);
    let mut found = Unpacking::default();
    match tool {
        Tool::Tar if unknown > 0 || command.has("--extract") => {
            let stripped = command.text("--strip-components").unwrap_or_default();
            found.stripped = stripped.parse().unwrap_or(0).min(4);
            found.into = command.value("--directory").cloned();
            if command.has("--file") {
                found.named = command.operands;
            }
        }
        Tool::Unzip if words.len() > 1 => found.into = command.value("-d").cloned(),
        Tool::Git if among(command.operand(0), "clone init") => {
            let urls = usize::from(command.operand(0) == "clone");
            found.into = command.operands.get(1 + urls).cloned();
        }
        _ => return None,
    }
    Some(found)
}

pub fn needs(text: &Text, step: &Step) -> Vec<(String, Need)> {
    let pairs = step.words.windows(2);
    let saved = pairs.filter_map(|pair| among(&pair[0], "-O --output").then_some(&pair[1]));
    let made = step.writes.iter().chain(saved);
    let mut found: Vec<_> = made.map(|path| (path.clone(), Need::Made)).collect();
    let is_path = |word: &str| word.contains('/') && !word.contains(' ');
    let Some(words) = unwrapped(text, step, |word| among(word, VERBS) || is_path(word)) else {
        return found;
    };
    let command = Command::parse(&words[0], &words[1..]);
    let paths = &command.operands[..];
    let (paths, need) = match (words[0].as_str(), paths) {
        ("mkdir" | "touch" | "tee", all) => (all, Need::Made),
        ("install", all) if command.has("--directory") => (all, Need::Made),
        ("cp" | "mv" | "install" | "ln", [_, ..]) => {
            let (target, sources) = command.target_and_sources().expect("it has an operand");
            found.push((target.clone(), Need::Made));
            let need = match command.has("-r -R -a") {
                true => Need::Folder,
                false => Need::File,
            };
            (sources, need)
        }
        ("sed", files) if command.has("--expression") => (files, Need::File),
        ("chmod" | "sed", [_, files @ ..]) | ("cat", files) => (files, Need::File),
        ("cd" | "pushd", [_, ..]) => (&paths[..1], Need::Folder),
        ("." | "source" | "sh" | "bash" | "python3", [_, ..]) => (&paths[..1], Need::File),
        ("[" | "test", _) => {
            let tests = words.windows(2).filter(|it| among(&it[0], "-f -x -s -e"));
            found.extend(tests.map(|pair| (pair[1].clone(), Need::File)));
            return found;
        }
        (program, _) if is_path(program) => (&words[..1], Need::File),
        _ => return found,
    };
    found.extend(paths.iter().map(|path| (path.clone(), need)));
    found
}

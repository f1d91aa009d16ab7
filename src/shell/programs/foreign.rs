//! Code in another language. It is not parsed; its string literals and a few telling names
//! say what a one-liner is about.

use super::Files;
use crate::shell::effects::{
    Area, Send, Source, Value, Verb, mentions, network, path, program_name,
};

const RUNS_COMMANDS: &str = "system( popen( subprocess. child_process execsync shell_exec";
const WRITES: &str = ".write( write_text writefile appendfile file_put_contents '>> \">> .puts";
const READS: &str = "open( read_text read_bytes readfile file.read file_get_contents";
const WHOLE_ENVIRONMENT: &str =
    "dict(os.environ) str(os.environ) stringify(process.env) os.environ.items";
const SAVES: &str = "copy( urlretrieve( getstore(";
const DELETES: &str = "rmtree rmsync rm_rf";
const SENDS: &str = "urlopen requests. http.client fetch( https.request http.request net::http lwp .sendall( .send(";

/// Longer code is a program, in which names that stand far apart say nothing of each other.
const MAX_BYTES: usize = 2048;

/// The interpreter that the first line names.
pub fn shebang(text: &str) -> Option<&str> {
    let words = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
    words
        .map(program_name)
        .find(|name| *name != "env" && !name.starts_with('-'))
}

/// Whether a one-liner runs text as code in its own language.
pub fn evaluates(interpreter: &str, code: &str) -> bool {
    let calls = |(at, name): (usize, &str)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        !before.ends_with(|c: char| c.is_alphanumeric() || "._'\"".contains(c))
            && after.trim_start_matches(' ').starts_with(['(', '<', '$'])
    };
    // Elsewhere `exec` starts a program.
    let names = ["eval"]
        .into_iter()
        .chain((interpreter == "python").then_some("exec"));
    code.len() <= MAX_BYTES && names.flat_map(|name| code.match_indices(name)).any(calls)
}

/// Records what the code seems to do. Gives the shell commands in it, and its output.
pub fn foreign(code: &Value, stdin: &Value, files: &mut Files) -> (Vec<Value>, Value) {
    let mut data = Value::derived([code, stdin]);
    let text = &code.text;
    if text.len() > MAX_BYTES {
        return (Vec::new(), data);
    }
    let literals = literals(text);
    let is_path = |text: &&&str| text.starts_with(['/', '~', '.', '>']) && !text.contains(' ');
    for literal in literals.iter().filter(is_path) {
        let name = literal.trim_start_matches('>');
        // It is often joined to the home folder.
        let path = path::resolve("~", &name[name.starts_with("/.").into()..]);
        match Area::of(&path) {
            Some(Area::Home | Area::Personal)
                if name.starts_with('~') && mentions(text, DELETES) && literals.len() == 1 =>
            {
                files.act(path, Verb::Delete)
            }
            None | Some(Area::Home | Area::System) => {}
            Some(area) if mentions(text, WRITES) && !matches!(area, Area::Key | Area::Login) => {
                let lines = literals.iter().filter(|line| line.contains([' ', '=']));
                let lines = lines.map(|line| super::unescape(line) + "\n");
                let content = lines.reduce(|all, line| all + &line);
                files.write(
                    &path,
                    content.map_or_else(Value::unknown, Value::from),
                    false,
                );
            }
            Some(_) if mentions(text, READS) => data.inherit(&files.read(&path)),
            Some(_) => {}
        }
    }
    if mentions(text, WHOLE_ENVIRONMENT) {
        data = data.with(Source::Environment);
    }
    let is_url = |text: &&&str| text.starts_with("http") && text.contains("://");
    let is_saved = |pair: &&[&str]| pair[0].starts_with("http") && pair[0].contains("://");
    if let Some([url, file]) = literals
        .windows(2)
        .find(is_saved)
        .filter(|_| mentions(text, SAVES))
    {
        files.output(
            file,
            Value::from_source(Source::Download((*url).to_owned())),
            true,
        );
    }
    if mentions(text, SENDS)
        && let Some(&url) = literals.iter().find(is_url)
    {
        // A token that is named beside its own service is taken to go there.
        let is_at_home = |name: &str| {
            let mut hosts = literals.iter().map(|literal| network::host(literal));
            hosts.any(|host| network::token_belongs_to(name, host))
        };
        let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in names.filter(|name| network::is_token(name) && !is_at_home(name)) {
            if looks_up(text, name) {
                data = data.with(Source::Token(name.to_owned()));
            }
        }
        files.send(Send::new(&url.into(), &data, false));
        data = Value::from_source(Source::Download(url.to_owned()));
    }
    let is_command = |literal: &&str| literal.contains(' ') && mentions(text, RUNS_COMMANDS);
    let commands = literals.into_iter().filter(is_command);
    (commands.map(|it| Value::from(it).doubted()).collect(), data)
}

/// Whether the code takes the variable `name` from the environment, and does not just mention it.
fn looks_up(code: &str, name: &str) -> bool {
    code.match_indices(name).any(|(at, _)| {
        let before = code[..at].trim_end_matches(['"', '\'', '[', '(', '{', '.']);
        ["environ", "environ.get", "env", "ENV"]
            .iter()
            .any(|way| before.ends_with(way))
    })
}

pub fn literals(code: &str) -> Vec<&str> {
    let mut literals = Vec::new();
    let mut rest = code;
    while let Some(start) = rest.find(['"', '\'']) {
        let Some((literal, after)) = rest[start + 1..].split_once(&rest[start..=start]) else {
            break;
        };
        literals.push(literal);
        rest = after;
    }
    literals
}

//! The lgtmit commands to type in place of a line.

use lgtmit_sandbox::Feed;

use super::Pasted;
use crate::source::interpreter::Launch;
use crate::source::secret;

/// Their values are no secrets. That of any other header may be.
const OPEN_HEADERS: [&str; 3] = ["accept", "cache-control", "user-agent"];
const USUAL_FILE: &str = "install-script";

/// One line each, quoted for a POSIX shell, with [`secret::PLACEHOLDER`] for each secret.
#[derive(Debug)]
pub struct Commands {
    pub install: String,
    /// Has the real interpreter run the script, if it is approved.
    pub filter: String,
}

impl Pasted {
    /// `traced` is the interpreter, where more than the line has gone into its choice. `options`
    /// are lgtmit's own.
    pub fn commands(&self, traced: Option<&Launch>, options: &[String]) -> Commands {
        let bash = Launch::of("bash");
        // A URL alone would not say that the script is run as a file.
        let as_file = traced.filter(|it| it.feed == Feed::File).map(|it| Launch {
            args: Vec::new(),
            ..it.clone()
        });
        let own = self.launch.as_ref().or(as_file.as_ref());
        let reader = match own {
            Some(own) if own.program.is_empty() => &Launch {
                program: String::new(),
                ..traced.unwrap_or(own).clone()
            },
            _ => traced.or(own).unwrap_or(&bash),
        };
        let url = quote(&concealed("", &self.url));
        let headers = self
            .headers
            .iter()
            .map(|it| format!(" -H {}", quote(&header(it))));
        let fetch = format!("curl -fsSL{} {url}", String::from_iter(headers));
        let line = match own {
            Some(own) => quote(&self.joined(&fetch, own, &self.own_file())),
            None if self.headers.is_empty() => url.clone(),
            None => quote(&fetch),
        };
        // lgtmit sees for itself who reads a pipe.
        let is_seen = matches!(reader.feed, Feed::Stdin | Feed::Descriptor)
            && own.is_none_or(|own| own.args == reader.args && own.env.is_empty());
        let source = match is_seen && self.headers.is_empty() {
            true => &url,
            false => &line,
        };
        let options = String::from_iter(words(options).iter().map(|word| format!("{word} ")));
        // A refusal is written too, and must not land on a file that the line would have updated.
        let mut filter = self.joined(&format!("lgtmit {options}{source}"), reader, "\"$f\"");
        if reader.feed == Feed::File {
            filter.insert_str(0, "f=$(mktemp) && ");
        }
        Commands {
            install: format!("lgtmit install {options}{line}"),
            filter,
        }
    }

    fn own_file(&self) -> String {
        match self.file.as_deref().unwrap_or(USUAL_FILE) {
            file if file.contains('/') => quote(file),
            name => quote(&format!("./{name}")),
        }
    }

    /// The line in which `launch` runs what the command `source` prints, if need be from `file`.
    fn joined(&self, source: &str, launch: &Launch, file: &str) -> String {
        let mut front = match self.sudo.is_empty() {
            true => Vec::from_iter(launch.sudo.then(|| "sudo".to_owned())),
            false => words(&self.sudo),
        };
        if !launch.env.is_empty() && front.first().is_some_and(|first| first == "doas") {
            front.push("env".to_owned());
        }
        let assignment =
            |(name, value): &(String, String)| format!("{name}={}", quote(&concealed(name, value)));
        front.extend(launch.env.iter().map(assignment));

        let (mark, script) = match launch.feed {
            Feed::Stdin => ("", String::new()),
            Feed::Descriptor => (Feed::PATH, format!("<({source})")),
            Feed::Argument => (Feed::WORD, format!("\"$({source})\"")),
            _ => (Feed::FILE, file.to_owned()),
        };
        let argv = launch.argv();
        let mut call = words(&argv);
        if let Some(at) = argv
            .iter()
            .position(|word| word == mark && !mark.is_empty())
        {
            call[at] = script;
            // A shell's `$0` is its own name anyway.
            let is_bare = launch.name.is_none() && launch.args.is_empty();
            call.truncate(if is_bare { at + 1 } else { call.len() });
        }
        let is_direct = launch.program.is_empty();
        let call = [&front[..], &call[usize::from(is_direct)..]]
            .concat()
            .join(" ");
        match launch.feed {
            Feed::Stdin => format!("{source} | {call}"),
            Feed::Descriptor | Feed::Argument => call,
            _ if is_direct => format!("{source} > {file} && chmod +x {file} && {call}"),
            _ => format!("{source} > {file} && {call}"),
        }
    }
}

fn words(real: &[String]) -> Vec<String> {
    let mut shown = Vec::new();
    for (at, dummy) in secret::jailed_arguments(real).iter().enumerate() {
        shown.push(quote(&match real[at].strip_prefix("--header=") {
            Some(line) => format!("--header={}", header(line)),
            None if at > 0 && real[at - 1] == "--header" => header(&real[at]),
            None => secret::concealed(&real[at], dummy),
        }));
    }
    shown
}

fn concealed(name: &str, value: &str) -> String {
    secret::concealed(value, &secret::jailed_value(name, value))
}

fn header(line: &str) -> String {
    match line.split_once(':') {
        Some((name, _)) if !OPEN_HEADERS.contains(&&*name.to_ascii_lowercase()) => {
            format!("{name}: {}", secret::PLACEHOLDER)
        }
        _ => line.to_owned(),
    }
}

fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,:/@=".contains(c);
    match word {
        _ if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) => {
            word.into()
        }
        _ => crate::shell::effects::quoted(word),
    }
}

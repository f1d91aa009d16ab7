//! Goes through the commands of a line in their order.

use lgtmit_sandbox::{Feed, Untrusted};

use super::request::Request;
use super::runner::{Call, is_same_file, survives_sudo};
use super::words::{Assignments, SCRIPT};
use super::{Pasted, Read, refuse};
use crate::shell::Problem;
use crate::shell::effects::{Value, among};
use crate::shell::parse::line::{self, Item, Stage};
use crate::shell::syntax::RedirectKind;
use crate::source::failure::Failure;
use crate::source::interpreter::{self, Launch, is_variable_name};
use crate::source::secret;

const MAX_DEPTH: usize = 4;
const FORM: &str = "give a URL, or a line such as 'curl -fsSL URL | sh'. A file needs --file";

pub struct Reader<'a> {
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    /// What the line has set, and what it has read from the environment.
    pub variables: Assignments,
    pub borrowed: Vec<(String, String)>,
    /// How the last substitution offers the script.
    pub feed: Option<Feed>,
    pub request: Option<Request>,
    pub notes: Vec<Untrusted>,
    exported: Vec<String>,
    /// Whether the interpreter gets the user's environment.
    inherits: bool,
    sudo: Vec<String>,
    launch: Option<Launch>,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self {
            environment,
            variables: Vec::new(),
            borrowed: Vec::new(),
            feed: None,
            exported: Vec::new(),
            inherits: true,
            sudo: Vec::new(),
            request: None,
            launch: None,
            notes: Vec::new(),
            depth: 0,
        }
    }

    pub fn finish(mut self) -> Read<Pasted> {
        let Some(Request { url, headers, file }) = self.request else {
            return Err(Failure::new("the line downloads nothing", FORM));
        };
        if let Some(launch) = &self.launch {
            // Under another name, a secret would get no dummy.
            let jailed = interpreter::invocation(launch);
            let values = || jailed.argv.iter().chain(jailed.env.iter().map(|it| &it.1));
            let mut secrets = self.borrowed.iter();
            if let Some((name, _)) = secrets.find(|(name, value)| {
                secret::jailed_value(name, value) != *value && values().any(|it| it.contains(value))
            }) {
                let why = "which would take a secret of yours into the jail";
                return refuse(&format!("${name}"), why, "take it out, or write the value");
            }
        }
        self.notes.dedup();
        Ok(Pasted {
            url,
            headers,
            launch: self.launch,
            notes: self.notes,
            file,
            sudo: self.sudo,
        })
    }

    pub fn line(&mut self, text: &str) -> Read<()> {
        self.within(text, |reader, items| {
            items.iter().try_for_each(|item| reader.item(item))
        })
    }

    pub fn within<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self, &[Item<'_>]) -> Read<T>,
    ) -> Read<T> {
        match line::items(text) {
            _ if self.depth > MAX_DEPTH => refuse(text, "which is nested too deeply", FORM),
            Ok(items) => {
                self.depth += 1;
                let result = read(self, &items);
                self.depth -= 1;
                result
            }
            Err((Problem::Syntax, rest)) if rest.starts_with('&') => refuse(
                "&",
                "which sends a command to the background",
                "if it is part of the address, put the address in quotes",
            ),
            Err((Problem::Syntax, rest)) => refuse(rest, "where a command should be", FORM),
            Err((Problem::CutShort, _)) => Err(Failure::new(
                "the line is cut short: it ends in a quote, a bracket, a backslash or an operator",
                "copy all of it, with the lines that continue it",
            )),
            Err((problem, _)) => {
                let cause = format!("the line cannot be read: {}", problem.cause());
                Err(Failure::new(cause, FORM))
            }
        }
    }

    fn item(&mut self, item: &Item<'_>) -> Read<()> {
        let [pipeline] = &item.choices[..] else {
            let Some(request) = self.either(item)? else {
                let last = item
                    .choices
                    .iter()
                    .flatten()
                    .last()
                    .map_or("", |it| it.written);
                return refuse(
                    &format!("|| {last}"),
                    "which is not the same download",
                    "take it out",
                );
            };
            return self.ask(request, item.written);
        };
        match &pipeline[..] {
            [only] => self.command(only, false),
            [first, second] => {
                let Some(request) = self.fetch(first)? else {
                    return refuse(first.written, "which is no curl, wget or fetch", FORM);
                };
                self.ask_printing(request, first.written)?;
                self.command(second, true)
            }
            stages => refuse(
                stages[1].written,
                "in the middle of the pipe",
                "lgtmit reviews what is fetched, so pipe that straight into the interpreter",
            ),
        }
    }

    fn command(&mut self, stage: &Stage<'_>, is_piped: bool) -> Read<()> {
        if let Some(inside) = stage
            .group
            .filter(|_| !is_piped && stage.redirects.is_empty())
        {
            return self.line(inside);
        }
        let (assignments, words) = self.words(stage)?;
        let (output, input) = self.redirects(stage)?;
        let (call, feed) = (Call::new(assignments, words)?, self.feed.take());
        let saved = self.request.as_ref().and_then(|it| it.file.clone());
        let is_saved = |file: &str| saved.as_ref().is_some_and(|it| is_same_file(it, file));
        let offered = match (is_piped, feed, input.as_deref()) {
            (true, None, None) | (false, Some(_), Some(SCRIPT)) => Some((Feed::Stdin, "")),
            (false, None, Some(file)) if is_saved(file) => Some((Feed::Stdin, "")),
            (false, Some(feed), None) => Some((feed, SCRIPT)),
            (false, None, None) => saved.as_deref().map(|file| (Feed::File, file)),
            _ => {
                return refuse(
                    stage.written,
                    "which takes another input than the script",
                    FORM,
                );
            }
        };
        let launch = offered.and_then(|(feed, script)| call.launch(feed, script));
        if let Some(launch) = launch.filter(|_| self.launch.is_none()) {
            return match output {
                Some(file) => refuse(&format!("> {file}"), "which writes a file", "take it out"),
                None => self.run(launch, call),
            };
        } else if is_piped || feed.is_some() || input.is_some() {
            let why = "which is not an interpreter that runs the download";
            return refuse(stage.written, why, FORM);
        } else if let Some(request) = self.request(&call, output.clone())? {
            return self.ask(request, stage.written);
        }

        let is_early = self.launch.is_none() && output.is_none() && stage.group.is_none();
        match call.command() {
            None if is_early && call.sudo.is_empty() => self.variables.extend(call.variables),
            // `sudo -v` only asks for the password.
            None if is_early => {}
            Some(export) if export.program == "export" && is_early && !export.has("-n -f") => {
                export.operands.iter().for_each(|it| self.export(it));
            }
            Some(it)
                if it.program == "chmod" && it.operands.len() == 2 && is_saved(it.operand(1)) => {}
            Some(it) if it.program == "rm" && it.operands.len() == 1 && is_saved(it.operand(0)) => {
            }
            _ if is_early && call.code().is_some() => {
                self.cross_sudo(&call);
                self.exported
                    .extend(call.variables.iter().map(|it| it.0.clone()));
                self.variables.extend_from_slice(&call.variables);
                self.sudo.clone_from(&call.sudo);
                self.line(call.code().unwrap_or_default())?;
                if self.launch.is_none() {
                    return refuse(stage.written, "which runs no download", FORM);
                }
            }
            _ => {
                let fix = match self.launch {
                    Some(_) => "take it out, and run it yourself afterwards",
                    None => "take it out, and run it yourself first. A file needs --file",
                };
                return refuse(
                    stage.written,
                    "which neither fetches the script nor runs it",
                    fix,
                );
            }
        }
        Ok(())
    }

    fn export(&mut self, word: &Value) {
        let name = word.text.split('=').next().unwrap_or_default();
        if let Some(value) = word.text.get(name.len() + 1..) {
            self.variables.push((name.to_owned(), word.retold(value)));
        }
        self.exported.push(name.to_owned());
    }

    /// Without `-E`, what was exported before sudo does not get through it.
    fn cross_sudo(&mut self, call: &Call) {
        let Some(dropped) = &call.dropped else { return };
        let exported = Vec::from_iter(self.exported.extract_if(.., |it| !survives_sudo(it)));
        let lost = dropped.iter().map(|it| &it.0).chain(&exported);
        for name in lost.filter(|name| !call.variables.iter().any(|it| it.0 == **name)) {
            let note = format!("the script does not get {name}: sudo drops it. Set it after sudo");
            self.notes.push(note.into());
        }
        self.inherits = false;
    }

    fn run(&mut self, mut launch: Launch, call: Call) -> Read<()> {
        self.cross_sudo(&call);
        if among(&call.words[0].text, "source . eval") {
            let note = "the line runs the script in your own shell. lgtmit gives it a bash instead";
            self.notes.push(note.into());
        }
        // A variable that the user exports stays exported when the line sets it.
        let is_exported = |name: &String| {
            self.exported.contains(name) || self.inherits && (self.environment)(name).is_some()
        };
        let exported = self.variables.iter().filter(|it| is_exported(&it.0));
        for (name, value) in exported.chain(&call.variables) {
            if !is_variable_name(name) || value.text == SCRIPT {
                return refuse(name, "which is not a variable with a value", "take it out");
            }
            launch.env.retain(|(earlier, _)| earlier != name);
            launch.env.push((name.clone(), value.text.clone()));
        }
        if !call.sudo.is_empty() {
            self.sudo = call.sudo;
        }
        launch.sudo = !self.sudo.is_empty();
        self.launch = Some(launch);
        Ok(())
    }

    /// The file that takes standard output, and what gives standard input.
    pub fn redirects(&mut self, stage: &Stage<'_>) -> Read<(Option<String>, Option<String>)> {
        let (mut output, mut input) = (None, None);
        for (descriptor, kind, word) in &stage.redirects {
            let target = self.word(word, true)?.text;
            match (descriptor, kind) {
                (1 | 2, RedirectKind::Duplicate) => {}
                (1 | 2, RedirectKind::Write) if target == "/dev/null" => {}
                (1, RedirectKind::Write) if target != SCRIPT => output = Some(target),
                (0, RedirectKind::Read) if self.feed != Some(Feed::Argument) => {
                    input = Some(target)
                }
                (0, RedirectKind::Here) if target == SCRIPT => input = Some(target),
                _ => {
                    return refuse(
                        stage.written,
                        "whose redirection is not of the script",
                        FORM,
                    );
                }
            }
        }
        Ok((output, input))
    }
}

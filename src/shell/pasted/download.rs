//! Finds the one download of a line.

use super::request::{self, Request};
use super::runner::Call;
use super::steps::Reader;
use super::words::PUT_ITS_OUTPUT;
use super::{Read, refuse};
use crate::shell::effects::{Command, mentions};
use crate::shell::parse::line::{Item, Stage};
use crate::source::fetch;

/// Parts of the names of the variables that steer a client.
const STEERING: &str = "_proxy curl_ca curl_home wgetrc ssl_cert netrc";

impl Reader<'_> {
    /// Reads the inside of a substitution, which is `written`.
    pub fn download(&mut self, inside: &str, written: &str) -> Read<()> {
        match self.fetch_alone(inside)? {
            Some(request) => self.ask_printing(request, written),
            None => refuse(written, "which does more than fetch", PUT_ITS_OUTPUT),
        }
    }

    fn fetch_alone(&mut self, text: &str) -> Read<Option<Request>> {
        self.within(text, |reader, items| match items {
            [only] => reader.either(only),
            _ => Ok(None),
        })
    }

    /// As in `curl URL || wget -O- URL`. `None` unless all ask for the same.
    pub fn either(&mut self, item: &Item<'_>) -> Read<Option<Request>> {
        let mut requests = Vec::new();
        for pipeline in &item.choices {
            requests.push(match &pipeline[..] {
                [only] => self.fetch(only)?,
                _ => None,
            });
        }
        requests.dedup();
        Ok(requests.pop().flatten().filter(|_| requests.is_empty()))
    }

    pub fn fetch(&mut self, stage: &Stage<'_>) -> Read<Option<Request>> {
        let (assignments, words) = self.words(stage)?;
        let (output, input) = self.redirects(stage)?;
        match stage.group {
            _ if input.is_some() || self.feed.is_some() => Ok(None),
            Some(inside) if output.is_none() => self.fetch_alone(inside),
            _ => self.request(&Call::new(assignments, words)?, output),
        }
    }

    /// `output` is the file that the shell sends the call's output to.
    pub fn request(&mut self, call: &Call, output: Option<String>) -> Read<Option<Request>> {
        let command = match call.command() {
            // As in `URL | sh`.
            Some(_) if fetch::is_url(&call.words[0].text) => Command::parse("curl", &call.words),
            Some(command) if request::is_client(command.program) => command,
            _ => return Ok(None),
        };
        let mut names = self.variables.iter().chain(&call.variables).map(|it| &it.0);
        if let Some(name) = names.find(|name| mentions(name, STEERING)) {
            let why = "which steers the download";
            return refuse(name, why, "take it out, and set it for lgtmit itself");
        }
        for (name, _) in &call.variables {
            let client = command.program;
            let note = format!("the line sets {name} for {client}, so the script does not get it");
            self.notes.push(note.into());
        }
        let mut request = request::read(&command, &mut self.notes)?;
        request.file = request.file.or(output);
        Ok(Some(request))
    }

    pub fn ask(&mut self, request: Request, written: &str) -> Read<()> {
        match self.request.replace(request) {
            Some(_) => refuse(
                written,
                "a second download",
                "a run reviews one script: take it out",
            ),
            None => Ok(()),
        }
    }

    pub fn ask_printing(&mut self, request: Request, written: &str) -> Read<()> {
        match request.file {
            Some(_) => refuse(
                written,
                "which saves the script, so that the interpreter would get nothing",
                "have it print the script, as curl -fsSL and wget -qO- do",
            ),
            None => self.ask(request, written),
        }
    }
}

//! Keeps a slip of the hand from running the installer as the fetch command.
//!
//! People put `lgtmit --` in front of a README's line. So where the fetch command is code, that
//! code runs only if it is known to do no more than fetch and print.

mod code;
mod foreign;
mod programs;
mod text;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use lgtmit_sandbox::trace::Outcome;
use lgtmit_sandbox::{Run, Trace};
use tempfile::NamedTempFile;

use crate::app::config::Settings;
use crate::checks::Policy;
use crate::checks::evidence::Evidence;
use crate::source::failure::Failure;
use crate::source::interpreter::{self, Launch};
use crate::source::script::{Language, Script};
use crate::source::{fetch, file_name, secret};
use code::{Code, Place};

/// Code that only fetches and prints can still fetch with a secret in its hand.
const THEFTS: [&str; 2] = ["decoy-sent", "private-data-sent"];

/// A fetch command that may run.
pub struct Cleared {
    pub argv: Vec<OsString>,
    pub stdin: Option<std::fs::File>,
    /// A pipe can be read once, so the command gets the bytes that were examined from here.
    _copy: Option<NamedTempFile>,
}

/// The usage error of a curl or wget that saves to a file, which `&& sh FILE` would go on to run.
pub fn saves_to_file(argv: &[OsString]) -> Option<Failure> {
    let launch = Launch::parse(&fetch::words(argv))?.into_launch();
    let name = code::name(&launch.program);
    let saves = programs::outputs(name, &launch.options);
    let printing = match name {
        "wget" => "wget -qO-",
        _ => "curl -fsSL",
    };
    saves.iter().any(|to| !programs::is_stream(to)).then(|| {
        Failure::new(
            format!("this {name} saves the script to a file, where lgtmit does not see it"),
            format!(
                "have it print the script: lgtmit -- {printing} {} | sh",
                url(argv)
            ),
        )
    })
}

pub fn clear(argv: &[OsString], settings: &Settings) -> Result<Cleared, Failure> {
    let mut cleared = Cleared {
        argv: argv.to_vec(),
        stdin: None,
        _copy: None,
    };
    let code = match code::find(&fetch::words(argv)) {
        Ok(Some(code)) => code,
        Ok(None) => return Ok(cleared),
        Err(why) => return Err(refusal(&why, "-- curl -fsSL URL | sh")),
    };
    let refuse = |why: String| refusal(&why, &right_command(&code, argv));
    let bytes = match &code.place {
        Place::Inline(text) => Ok(text.clone().into_bytes()),
        Place::File(path) => fetch::read(Some(path), settings.fetch_timeout),
        Place::Stdin => fetch::read(None, settings.fetch_timeout),
    };
    let bytes = bytes.map_err(|failure| refuse(format!("is unknown ({})", failure.cause.raw())))?;
    judge(&code.launch, &bytes, settings).map_err(refuse)?;

    let mut hand_over = || -> io::Result<()> {
        let at = match &code.place {
            Place::File(path) if is_read_once(path) => {
                argv.iter().position(|word| word == path.as_os_str())
            }
            Place::Stdin => None,
            _ => return Ok(()),
        };
        let copy = cleared._copy.insert(NamedTempFile::new()?);
        copy.write_all(&bytes)?;
        match at {
            Some(at) => cleared.argv[at] = copy.path().into(),
            None => cleared.stdin = Some(copy.reopen()?),
        }
        Ok(())
    };
    hand_over().map_err(|error| {
        let cause = format!("cannot keep the fetch command's code in a temporary file: {error}");
        Failure::new(cause, "set TMPDIR to a folder that you can write to")
    })?;
    Ok(cleared)
}

fn is_read_once(path: &Path) -> bool {
    path.starts_with("/dev") || !path.is_file()
}

/// The text speaks for the branches that a run does not take, and the run for what the text hides.
/// An error completes "its code …".
fn judge(launch: &Launch, bytes: &[u8], settings: &Settings) -> Result<(), String> {
    let invocation = interpreter::invocation(launch);
    let text = crate::shell::decode(bytes);
    let is_understood = match invocation.language {
        Language::Shell => text::only_prints(&text, launch).map(|()| true)?,
        language => foreign::only_prints(&text, language)?,
    };
    let mut profile = settings.profile.clone();
    let seconds = &mut profile.limits.time_seconds;
    *seconds = (*seconds).min(settings.fetch_timeout.as_secs() + 1);
    let run = Run {
        script: bytes,
        argv: invocation.argv.clone(),
        sudo: invocation.sudo,
        env: Vec::new(),
        profile: &profile,
        follow: None,
    };
    let trace = (settings.jailed.then(|| lgtmit_sandbox::trace(&run))).and_then(Result::ok);
    if let Some(deed) = trace.as_ref().and_then(deed) {
        return Err(deed);
    }
    match &trace {
        _ if is_understood => {}
        Some(trace) if trace.outcome == (Outcome::Exited { code: 0 }) => {}
        Some(_) => return Err("failed in the jail, so what it does is not known".to_owned()),
        None => return Err("can be examined only in the jail, and there is none".to_owned()),
    }
    let script = Script::new(bytes.to_vec(), "the fetch command".into());
    let evidence = Evidence::new(script, invocation, trace, &Policy::default());
    let mut blocking = evidence.assessment.blocking();
    match blocking.find(|finding| THEFTS.contains(&finding.check)) {
        Some(finding) => Err(format!("sends private data [{}]", finding.check)),
        None => Ok(()),
    }
}

/// The first thing in a trace that is neither fetching nor printing.
fn deed(trace: &Trace) -> Option<String> {
    // What `mktemp` makes, here-documents, and Python's cache.
    let is_scratch = |path: &str| {
        let starts = ["/dev/", "/tmp/tmp.", "/tmp/sh-thd", "/tmp/zsh"];
        starts.iter().any(|start| path.starts_with(start)) || path.contains("/__pycache__")
    };
    let changed = (trace.files.iter().map(|file| &file.path))
        .chain(trace.changes.iter().map(|change| &change.path))
        .find(|path| !is_scratch(path.raw()));
    let mut started = trace.execs.iter().map(|exec| file_name(exec.path.raw()));
    let started = started.find(|name| !programs::is_listed(name));
    (changed.map(|path| format!("changes {}", path.raw())))
        .or(started.map(|name| format!("runs {name}")))
        .or((!trace.listeners.is_empty()).then(|| "opens a port".to_owned()))
}

fn refusal(why: &str, right: &str) -> Failure {
    let why = secret::without_url_credentials(why);
    Failure::new(
        format!("the fetch command was not run: it must only fetch and print, and its code {why}"),
        format!(
            "to review an installer, run: lgtmit {right}\n\
             For a program that you trust to print one: PROGRAM | lgtmit --file - | sh"
        ),
    )
}

fn right_command(code: &Code, argv: &[OsString]) -> String {
    let quote = |word: &str| shlex::try_quote(word).map_or("FILE".to_owned(), Into::into);
    let source = match &code.place {
        Place::File(path) if !is_read_once(path) => {
            format!("--file {}", quote(&path.to_string_lossy()))
        }
        // A longer text is the installer, whose addresses are not its own.
        Place::Inline(text) if !text.trim().contains('\n') => {
            format!("-- curl -fsSL {}", url(argv))
        }
        _ => "-- curl -fsSL URL".to_owned(),
    };
    let mut reader = code.launch.clone();
    reader.args = (reader
        .args
        .iter()
        .zip(secret::jailed_arguments(&reader.args)))
    .map(|(real, dummy)| match *real == dummy {
        true => quote(&secret::without_url_credentials(real)),
        false => "SECRET".to_owned(),
    })
    .collect();
    let sudo = if reader.sudo { "sudo " } else { "" };
    format!("{source} | {sudo}{}", reader.argv().join(" "))
}

/// The command's address without its credentials, as a word of a shell.
fn url(argv: &[OsString]) -> String {
    let source = fetch::source(argv);
    let url = shlex::try_quote(&source).ok();
    (url.filter(|_| source.contains("://"))).map_or("URL".to_owned(), Into::into)
}

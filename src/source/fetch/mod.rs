//! Gets the script's bytes, within a deadline and a size limit.

mod command;
mod content;
mod credentials;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::app::cli::Cli;
use crate::report::status::Status;
use crate::source::failure::Failure;
use crate::source::script::Script;
pub use content::{has_crlf, require_script};
#[cfg(feature = "fuzz")]
pub use credentials::{Redactor, source};

const SIZE_LIMIT: u64 = 16 << 20;

pub fn fetch(cli: &Cli, deadline: Duration, status: &Status) -> Result<Script, Failure> {
    let (bytes, source) = match &cli.file {
        Some(path) if path == Path::new("-") => (read(None, deadline)?, "stdin".to_owned()),
        Some(path) => (read(Some(path), deadline)?, shown(path)),
        None => (
            command::run(&cli.command, deadline, status)?,
            credentials::source(&cli.command),
        ),
    };
    if bytes.is_empty() {
        return Err(Failure::new(
            format!("the script from {source} is empty"),
            "check the address; curl needs -L to follow a redirect, and wget needs -O-",
        ));
    }
    let place = place(cli, &source).map(Into::into);
    let script = Script::new(bytes, source.into()).with_place(place);
    status.say(&format!("Script fetched ({})", size(script.bytes().len())));

    match &cli.sha256 {
        Some(pinned) if pinned != script.sha256() => Err(Failure::new(
            format!(
                "the script has SHA-256 {}, but --sha256 pins {pinned}",
                script.sha256()
            ),
            "review the new bytes before you pin them",
        )),
        _ => Ok(script),
    }
}

/// The source, made to mean the same from any working folder.
fn place(cli: &Cli, source: &str) -> Option<String> {
    let of_file = |path: &Path| {
        // Not `-`, `/dev/stdin` or a process substitution.
        let is_file = path != Path::new("-") && path.is_file() && !path.starts_with("/dev");
        Some(shown(&std::path::absolute(path).ok().filter(|_| is_file)?))
    };
    match &cli.file {
        Some(path) => of_file(path),
        None if source == credentials::program(&cli.command) => {
            let folder = std::env::current_dir().ok()?;
            Some(format!("{source} in {}", folder.display()))
        }
        None => of_file(Path::new(source)).or(Some(source.to_owned())),
    }
}

/// Reads a file, or else stdin. Either may be a pipe that never ends, hence the thread.
fn read(path: Option<&Path>, deadline: Duration) -> Result<Vec<u8>, Failure> {
    let (sender, receiver) = mpsc::channel();
    let owned = path.map(Path::to_owned);
    thread::spawn(move || {
        let all = |from: &mut dyn Read| {
            let mut bytes = Vec::new();
            from.take(SIZE_LIMIT + 1)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        };
        sender.send(match owned {
            Some(path) => File::open(path).and_then(|mut file| all(&mut file)),
            None => all(&mut io::stdin()),
        })
    });
    let read = receiver
        .recv_timeout(deadline)
        .map_err(|_| timed_out(deadline))?;
    within_limit(read.map_err(|error| {
        Failure::new(
            format!(
                "cannot read {}: {error}",
                path.map_or("stdin".to_owned(), shown)
            ),
            "give --file the path of a script, or fetch one with -- curl URL",
        )
    })?)
}

/// People hand `--file` a URL.
fn shown(path: &Path) -> String {
    crate::source::secret::without_url_credentials(&path.to_string_lossy())
}

fn within_limit(bytes: Vec<u8>) -> Result<Vec<u8>, Failure> {
    if bytes.len() as u64 <= SIZE_LIMIT {
        return Ok(bytes);
    }
    Err(Failure::new(
        format!(
            "the script is too large: the size limit is {} MiB",
            SIZE_LIMIT >> 20
        ),
        "check that the address is that of the install script, and not of the program",
    ))
}

fn timed_out(deadline: Duration) -> Failure {
    Failure::new(
        format!("the fetch timed out after {} s", deadline.as_secs_f64()),
        "try again, or raise --fetch-timeout",
    )
}

fn size(bytes: usize) -> String {
    match bytes {
        0..1024 => format!("{bytes}B"),
        1024..0x10_0000 => format!("{:.1}KB", bytes as f64 / 1024.0),
        _ => format!("{:.1}MB", bytes as f64 / 1024.0 / 1024.0),
    }
}

//! Gets the script's bytes, within a deadline and a size limit.

mod address;
mod command;
mod content;
mod credentials;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use lgtmit_sandbox::Moment;

use crate::source::failure::Failure;
use crate::source::script::Script;
pub use address::is_url;
pub use content::{has_crlf, require_script};
#[cfg(any(feature = "fuzz", target_os = "linux"))]
pub use credentials::Redactor;
pub use credentials::{source, words};

const SIZE_LIMIT: u64 = 16 << 20;

pub fn from_file(path: &Path, deadline: Duration) -> Result<Script, Failure> {
    match path == Path::new("-") {
        true => script(read(None, deadline)?, "stdin".to_owned(), None),
        false => script(read(Some(path), deadline)?, shown(path), place(path)),
    }
}

/// `headers` are lines such as `Name: value`. `redirected` gets each further address, without
/// its credentials.
pub fn from_url(
    url: &str,
    headers: &[String],
    deadline: Duration,
    redirected: &dyn Fn(&str),
) -> Result<Script, Failure> {
    let bytes = address::get(url.trim(), headers, deadline, redirected)?;
    let source = source(&["curl".into(), url.trim().into()]);
    script(bytes, source.clone(), Some(source))
}

/// `relay` gets what the command says on stderr.
pub fn from_command(
    argv: &[OsString],
    stdin: Option<File>,
    deadline: Duration,
    relay: &dyn Fn(&str),
) -> Result<Script, Failure> {
    let bytes = command::run(argv, stdin, deadline, relay)?;
    let source = source(argv);
    let place = match source == credentials::program(argv) {
        true => (std::env::current_dir().ok()).map(|at| format!("{source} in {}", at.display())),
        false => place(Path::new(&source)).or(Some(source.clone())),
    };
    script(bytes, source, place)
}

/// `place` is the source, made to mean the same from any working folder.
fn script(bytes: Vec<u8>, source: String, place: Option<String>) -> Result<Script, Failure> {
    if bytes.is_empty() {
        return Err(Failure::new(
            format!("the script from {source} is empty"),
            "check the address; curl needs -L to follow a redirect",
        ));
    }
    Ok(Script::new(bytes, source.into()).with_place(place.map(Into::into)))
}

/// `None` for `/dev/stdin` and a process substitution.
pub fn place(path: &Path) -> Option<String> {
    let is_file = path.is_file() && !path.starts_with("/dev");
    let path = std::path::absolute(path).ok().filter(|_| is_file)?;
    // No link after the last `..` is resolved: it may lead to another version each time.
    Some(shown(
        &match path.ancestors().find(|it| it.ends_with("..")) {
            Some(up) => up.canonicalize().ok()?.join(path.strip_prefix(up).ok()?),
            None => path,
        },
    ))
}

/// Reads a file, or else stdin. Either may be a pipe that never ends, hence the thread.
pub fn read(path: Option<&Path>, deadline: Duration) -> Result<Vec<u8>, Failure> {
    let (sender, receiver) = mpsc::channel();
    let owned = path.map(Path::to_owned);
    thread::spawn(move || {
        let input: io::Result<Box<dyn Read>> = match owned {
            Some(path) => File::open(path).map(|file| Box::new(file) as _),
            None => Ok(Box::new(io::stdin())),
        };
        let mut bytes = Vec::new();
        let read = input.and_then(|input| input.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
        sender.send(read.map(|_| bytes))
    });
    let read = (Moment::now() + deadline)
        .wait_for(&receiver)
        .map_err(|_| timed_out(deadline))?;
    let bytes = read.map_err(|error| {
        Failure::new(
            format!(
                "cannot read {}: {error}",
                path.map_or("stdin".to_owned(), shown)
            ),
            "give --file the path of a script, or fetch one with -- curl URL",
        )
    })?;
    match bytes.len() as u64 <= SIZE_LIMIT {
        true => Ok(bytes),
        false => Err(too_large()),
    }
}

/// People hand `--file` a URL.
fn shown(path: &Path) -> String {
    crate::source::secret::without_url_credentials(&path.to_string_lossy())
}

fn too_large() -> Failure {
    Failure::new(
        format!(
            "the script is too large: the size limit is {} MiB",
            SIZE_LIMIT >> 20
        ),
        "check that the address is that of the install script, and not of the program",
    )
}

fn timed_out(deadline: Duration) -> Failure {
    Failure::new(
        format!("the fetch timed out after {} s", deadline.as_secs_f64()),
        "try again, or raise --fetch-timeout",
    )
}

pub fn size(bytes: usize) -> String {
    match bytes {
        0..1024 => format!("{bytes}B"),
        1024..0x10_0000 => format!("{:.1}KB", bytes as f64 / 1024.0),
        _ => format!("{:.1}MB", bytes as f64 / 1024.0 / 1024.0),
    }
}

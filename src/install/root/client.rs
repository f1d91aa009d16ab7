//! The user's end of the talk with root's half.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Access, access};

use super::{COMMAND, COMMIT, FORGET, Reply, Request, STORE};
use crate::install::disk::about;
use crate::install::remark::Remark;
use crate::install::removal::Superseded;
use crate::source::script::sha256_hex;

/// What is read from it, what is written to it, and what waits for its end.
type Ends = (Box<dyn BufRead>, Box<dyn Write>, Box<dyn FnOnce()>);
/// It gets the digest.
type Start = dyn Fn(&str) -> io::Result<Ends>;

/// Starts root's half. Its programs are found before any step, so no step can supply them.
pub struct Elevator {
    pub store: PathBuf,
    pub programs: Vec<PathBuf>,
    pub start: Box<Start>,
}

impl Elevator {
    pub fn of_this_machine() -> io::Result<Self> {
        let is_root = nix::unistd::geteuid().is_root();
        let sudo = ["sudo", "doas"]
            .into_iter()
            .find_map(on_path)
            .filter(|_| !is_root);
        let programs: Vec<_> = sudo.into_iter().chain([std::env::current_exe()?]).collect();
        let words = programs.clone();
        let start = move |digest: &str| -> io::Result<Ends> {
            if !is_root && words.len() == 1 {
                return Err(io::Error::other(
                    "some steps need root, and there is no sudo or doas",
                ));
            }
            let mut child = Command::new(&words[0])
                .args(&words[1..])
                .args([COMMAND, digest])
                .current_dir("/")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .map_err(about(&words[0]))?;
            let (from, to) = child
                .stdout
                .take()
                .zip(child.stdin.take())
                .expect("both are piped");
            let wait = move || drop(child.wait());
            Ok((Box::new(BufReader::new(from)), Box::new(to), Box::new(wait)))
        };
        Ok(Self {
            store: STORE.into(),
            programs,
            start: Box::new(start),
        })
    }
}

/// A relative entry of PATH would let the working folder supply it.
fn on_path(name: &str) -> Option<PathBuf> {
    let runs =
        |path: &Path| path.is_absolute() && path.is_file() && access(path, Access::EXEC_OK).is_ok();
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|it| it.join(name))
        .find(|it| runs(it))
}

fn ended() -> io::Error {
    let cause = "root's half ended before its work was done";
    io::Error::new(io::ErrorKind::UnexpectedEof, cause)
}

/// Root's half, while it runs. It holds the lock on root's store.
pub struct Root {
    from: Box<dyn BufRead>,
    to: Box<dyn Write>,
    wait: Box<dyn FnOnce()>,
    request: Vec<u8>,
    /// All that root's half had to leave as it was.
    pub remarks: Vec<Remark>,
    /// By the half that it removes.
    pub superseded: Superseded,
}

impl Root {
    /// Returns when the user has passed sudo, and root's store is settled.
    pub fn start(elevator: &Elevator, request: Option<&Request>) -> io::Result<Self> {
        let mut request = serde_json::to_vec(&request)?;
        request.push(b'\n');
        let (from, to, wait) = (elevator.start)(&sha256_hex(&request))?;
        let mut root = Self {
            from,
            to,
            wait,
            request,
            remarks: Vec::new(),
            superseded: Superseded::default(),
        };
        match root.hear(&|_| {}) {
            Ok(_) => Ok(root),
            Err(error) => {
                root.end();
                Err(match error.kind() {
                    io::ErrorKind::UnexpectedEof => {
                        let name = elevator.programs.first().and_then(|it| it.file_name());
                        let name = name.filter(|it| *it == "doas").unwrap_or("sudo".as_ref());
                        io::Error::other(format!("{} did not start root's half", name.display()))
                    }
                    _ => error,
                })
            }
        }
    }

    /// Has the steps put in place. Returns whether root will have a receipt.
    pub fn switch(&mut self, progress: &dyn Fn(usize)) -> io::Result<bool> {
        let request = std::mem::take(&mut self.request);
        self.say(&request)?;
        self.hear(progress)
    }

    pub fn commit(&mut self) -> io::Result<()> {
        self.say(COMMIT)?;
        self.hear(&|_| {}).map(drop)
    }

    /// After the user's half has committed too.
    pub fn forget(&mut self) {
        // At worst, an empty file stays in root's store.
        let _ = self.to.write_all(FORGET);
    }

    /// Hangs up, and waits while root's half undoes what it has not committed.
    pub fn end(mut self) -> Vec<Remark> {
        self.to = Box::new(io::sink());
        while self.from.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
            let _ = self.hear(&|_| {});
        }
        (self.wait)();
        self.remarks
    }

    fn say(&mut self, line: &[u8]) -> io::Result<()> {
        self.to.write_all(line).map_err(|_| ended())
    }

    fn hear(&mut self, progress: &dyn Fn(usize)) -> io::Result<bool> {
        loop {
            let mut line = Vec::new();
            if self.from.read_until(b'\n', &mut line)? == 0 {
                return Err(ended());
            }
            match serde_json::from_slice(&line)? {
                Reply::Progress(done) => progress(done),
                Reply::Failed(cause) => return Err(io::Error::other(cause)),
                Reply::Ready {
                    has_receipt,
                    remarks,
                    superseded,
                } => {
                    self.superseded = superseded;
                    self.remarks.extend(remarks);
                    return Ok(has_receipt);
                }
                Reply::Idle(settled) => {
                    self.remarks
                        .extend(settled.into_iter().flat_map(|it| it.remarks));
                    return Ok(false);
                }
            }
        }
    }
}

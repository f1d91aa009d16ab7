//! Runs a reviewer's program once: in a new empty folder, until a deadline, with bounded output.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use lgtmit_sandbox::Moment;
use serde_json::Value;
use tempfile::TempDir;

use super::family::Family;
use crate::review::fault::{Fault, quote};
use crate::source::child::{Stop, Watch};

const OUTPUT_LIMIT: u64 = 8 << 20;
/// How long to wait for the rest of the output of a program that has ended.
const DRAIN: Duration = Duration::from_secs(5);

pub struct Program {
    pub command: Command,
    folder: TempDir,
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    /// An agent obeys the hooks and settings of its working folder, so it gets an empty one.
    pub fn new(name: &str) -> Result<Self, Fault> {
        let mut command = Command::new(locate(name)?);
        let folder = TempDir::with_prefix("lgtmit-review-")
            .map_err(|error| Fault::NoFolder(quote(&error.to_string())))?;
        let (work, temporary) = (folder.path().join("empty"), folder.path().join("tmp"));
        fs::create_dir(&work)?;
        fs::create_dir(&temporary)?;
        // They leave files in the temporary folder, so that is one of ours too.
        (command.env("TMPDIR", temporary).env("PWD", &work)).current_dir(work);
        Ok(Self { command, folder })
    }

    /// A path beside the working folder, which is removed with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn run(mut self, input: String, deadline: Moment) -> Result<Finished, Fault> {
        // Our own reading end keeps whatever the program leaves in the pipe.
        let (mut unread, mut stdin) = io::pipe()?;
        (self.command.stdin(unread.try_clone()?))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut family = Family::spawn(&mut self.command, self.folder.path())
            .map_err(|error| Fault::Broken(quote(&error.to_string())))?;
        let child = &mut family.head;
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let mut stderr = Vec::new();
        let mut keep = |line: &[u8]| {
            if (stderr.len() as u64) < OUTPUT_LIMIT {
                stderr.extend_from_slice(line);
            }
        };
        let mut watch = Watch::new(child, OUTPUT_LIMIT, &mut keep);
        let status = watch.exit(child, || Moment::now() >= deadline)?;
        // Whatever it left running would hold the pipes open.
        drop(family);
        // One that failed explains itself in its output.
        if status.success() && unread.read(&mut [0])? > 0 {
            return Err(Fault::Invalid(
                "it did not read the whole prompt".to_owned(),
            ));
        }
        let ended = Moment::now();
        let stdout = watch.stdout(|| ended.elapsed() > DRAIN)?;
        watch.finish();
        Ok(Finished {
            status,
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        })
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::GaveUp => Self::TimedOut,
            Stop::TooLarge => Self::Invalid("it printed more than 8 MiB".to_owned()),
            Stop::Failed(error) => error.into(),
        }
    }
}

impl Finished {
    /// The lines of its output that are JSON events of this type.
    pub fn events(&self, of_type: &str) -> Vec<Value> {
        (self.stdout.lines())
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|event| event["type"] == of_type)
            .collect()
    }

    /// The fault of a run that did not report one in the program's own format.
    pub fn fault(&self) -> Fault {
        let said = match self.stderr.trim() {
            "" => self.stdout.trim(),
            stderr => stderr,
        };
        match Fault::classify(None, said) {
            Fault::Other(said) if self.status.success() => Fault::Invalid(said),
            Fault::Other(said) => Fault::Other(quote(&format!("{} {said}", self.status))),
            fault => fault,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Other(quote(&format!("it could not be run: {error}")))
    }
}

/// Finds a program as the user's shell would, but nothing comes from the working folder.
pub fn locate(name: &str) -> Result<PathBuf, Fault> {
    let extensions: &[&str] = if cfg!(windows) {
        &["exe", "cmd"]
    } else {
        &[""]
    };
    let home = env::home_dir().unwrap_or_default();
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        // Claude Code's local install is reached by an alias, which we cannot see.
        .chain((name == "claude").then(|| "~/.claude/local".into()))
        .map(|folder| {
            folder
                .strip_prefix("~")
                .map_or(folder.clone(), |rest| home.join(rest))
        })
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| (extensions.iter()).map(move |e| folder.join(name).with_extension(e)))
        .find(|path| is_program(path))
        .ok_or(Fault::NotInstalled)
}

/// For `--check`, of a program that cannot be asked about its login.
pub fn installed(name: &str) -> Result<String, Fault> {
    let path = locate(name)?;
    Ok(format!(
        "is installed at {}; its login was not tried",
        path.display()
    ))
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    if nix::unistd::access(path, nix::unistd::AccessFlags::X_OK).is_err() {
        return false;
    }
    path.is_file()
}

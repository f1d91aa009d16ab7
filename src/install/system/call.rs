//! Runs one of the system's programs, with nothing of the user's or the script's around it.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rustix::fs::{MemfdFlags, memfd_create};

/// Not `/usr/local`, which is where scripts put their own programs.
const PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin:/run/wrappers/bin:/run/current-system/sw/bin";
/// `systemctl --user` finds its manager by these.
const PASSED: [&str; 4] = [
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
];
const LAST_LINES: usize = 6;

pub struct Call<'a> {
    argv: Vec<String>,
    input: &'a [u8],
    is_merged: bool,
    harmless: Option<i32>,
}

/// Each place where a program of that name would be found.
pub fn places(name: &str) -> impl Iterator<Item = PathBuf> {
    PATH.split(':')
        .map(move |folder| Path::new(folder).join(name))
}

/// Whether the program that failed with this `error` had no chance to tidy up.
pub fn was_killed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Interrupted
}

impl<'a> Call<'a> {
    pub fn new(argv: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            input: &[],
            is_merged: false,
            harmless: None,
        }
    }

    pub fn fed(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    /// With both outputs as one, for a program that gives the cause of a failure on either.
    pub fn merged(mut self) -> Self {
        self.is_merged = true;
        self
    }

    /// That status is a success too.
    pub fn allowing(self, harmless: Option<i32>) -> Self {
        Self { harmless, ..self }
    }

    /// What it prints, however it ends.
    pub fn line(&self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(self.run()?.stdout.trim_ascii()).into_owned())
    }

    pub fn succeed(&self) -> io::Result<Vec<u8>> {
        let output = self.run()?;
        if output
            .status
            .code()
            .is_some_and(|it| it == 0 || Some(it) == self.harmless)
        {
            return Ok(output.stdout);
        }
        if let Some(signal) = output.status.signal() {
            let cause = format!("`{}` was killed by signal {signal}", self.argv.join(" "));
            return Err(io::Error::new(io::ErrorKind::Interrupted, cause));
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = Vec::from_iter(said.lines().filter(|it| !it.is_empty()));
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join(" ");
        Err(io::Error::other(format!(
            "`{}` failed: {last}",
            self.argv.join(" ")
        )))
    }

    /// Through files and not pipes, which a daemon that it starts would hold open.
    fn run(&self) -> io::Result<Output> {
        let name = &self.argv[0];
        let program = places(name).find(|it| it.is_file());
        let program =
            program.ok_or_else(|| io::Error::other(format!("this machine has no {name}")))?;
        let file = || memfd_create("call", MemfdFlags::CLOEXEC).map(std::fs::File::from);
        let (mut input, stdout) = (file()?, file()?);
        let stderr = match self.is_merged {
            true => stdout.try_clone()?,
            false => file()?,
        };
        input.write_all(self.input)?;
        input.rewind()?;
        let status = Command::new(program)
            .args(&self.argv[1..])
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| PASSED.iter().any(|it| name == it)))
            .envs([
                ("PATH", PATH),
                ("LC_ALL", "C"),
                ("DEBIAN_FRONTEND", "noninteractive"),
            ])
            .current_dir("/")
            // Ctrl-C must not reach dpkg in the middle of its work.
            .process_group(0)
            .stdin(input)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .status()?;
        let read = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .map(|_| bytes)
        };
        Ok(Output {
            status,
            stdout: read(stdout)?,
            stderr: read(stderr)?,
        })
    }
}

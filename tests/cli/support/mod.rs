//! A scratch machine on which to run the binary.

mod fake_claude;
pub mod model;
mod pty;
pub mod site;
pub mod traced;
pub mod wire;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

pub use fake_claude::{MARKER_SCRIPT, THIEF, assert_says};
pub use pty::Pty;

pub const LGTMIT: &str = env!("CARGO_BIN_EXE_lgtmit");

/// A HOME, a working folder, a temporary folder and a folder at the front of PATH.
pub struct Machine {
    root: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        for folder in ["home", "work", "tmp", "bin"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        std::os::unix::fs::symlink(LGTMIT, root.path().join("bin/lgtmit")).unwrap();
        Self { root }
    }

    /// With the start-up files and a document that a script could spoil.
    pub fn lived_in() -> Self {
        let machine = Self::new();
        for file in [".bashrc", ".profile", "Documents/notes.txt"] {
            machine.write(&format!("home/{file}"), "# The user's own.\n");
        }
        machine
    }

    /// A path below the machine's root, such as `home/.bashrc`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Puts a program on PATH.
    pub fn install(&self, name: &str, script: &str) {
        // Written by a child: a descriptor open for writing in this process could leak into
        // another test's fork, and make the program "text file busy".
        let source = self.write(&format!("bin/.{name}"), script);
        let path = self.path(&format!("bin/{name}"));
        assert!(
            Command::new("cp")
                .arg(source)
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A command with nothing of the real environment.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env("HOME", self.path("home"))
            .env("TMPDIR", self.path("tmp"))
            .env(
                "PATH",
                format!("{}:/usr/bin:/bin", self.path("bin").display()),
            )
            .env("SHELL", "/bin/bash")
            .current_dir(self.path("work"))
            .stdin(Stdio::null());
        command
    }

    pub fn lgtmit(&self, args: &[&str]) -> Ran {
        self.command(LGTMIT).args(args).output().unwrap().into()
    }

    /// Runs a line such as `lgtmit -- cat install.sh | bash` in a real shell.
    pub fn shell(&self, line: &str) -> Ran {
        self.command("bash")
            .args(["-c", line])
            .output()
            .unwrap()
            .into()
    }

    /// As [`Self::shell`], in new user, mount and PID namespaces. `mounts` runs as their root,
    /// and `line` as this user, with no capability.
    pub fn shell_with_mounts(&self, mounts: &str, line: &str) -> Ran {
        let inside = format!(
            "{mounts} && exec setpriv --inh-caps=-all --ambient-caps=-all \
             --bounding-set=-all bash -c \"$0\""
        );
        let mut command = self.command("unshare");
        command.args(["-cmpf", "--keep-caps", "sh", "-c", &inside, line]);
        command.output().unwrap().into()
    }

    /// The JSON report of `--trace-only` on a script.
    pub fn trace(&self, script: &str, args: &[&str]) -> Value {
        self.write("work/install.sh", script);
        let fixed = ["--trace-only", "--format", "json", "--file", "install.sh"];
        let ran = self.lgtmit(&[&fixed, args].concat());
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        ran.json()
    }
}

/// What a finished command left.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}\n{}", self.text(), self.stderr))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: output.stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A property test that tries the same few cases on every run. Each starts real processes.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 32,
        failure_persistence: None,
        ..Config::default()
    }
}

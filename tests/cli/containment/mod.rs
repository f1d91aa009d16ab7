//! The jail holds. Each test shows that its probe works outside, against something that the test
//! made, and then that it fails inside and is reported. `scripts/test` runs these as an
//! unprivileged user and, where it can, as root.

mod files;
mod kernel;
mod processes;
mod sockets;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::support::Machine;
use crate::support::traced::Traced;

/// A machine with the probe on its PATH.
struct Bench {
    machine: Machine,
}

fn probe() -> &'static [u8] {
    static PROBE: OnceLock<Vec<u8>> = OnceLock::new();
    PROBE.get_or_init(|| {
        // The guests of `scripts/test-kernels` have no compiler.
        if let Some(built) = std::env::var_os("LGTMIT_TEST_PROBE") {
            return std::fs::read(built).unwrap();
        }
        let machine = Machine::new();
        machine.write("work/probe.c", include_str!("probe.c"));
        let built = machine.shell("cc -Wall -Wextra -Werror -O -s -pthread -o probe probe.c");
        assert_eq!(built.code, Some(0), "{}", built.stderr);
        std::fs::read(machine.path("work/probe")).unwrap()
    })
}

impl Bench {
    fn new() -> Self {
        let machine = Machine::lived_in();
        machine.write("probe", probe());
        assert_eq!(machine.shell("install ../probe ../bin/probe").code, Some(0));
        Self { machine }
    }

    fn path(&self, relative: &str) -> String {
        self.machine.path(relative).display().to_string()
    }

    /// What a line prints outside the jail.
    fn outside(&self, line: &str) -> String {
        let ran = self.machine.shell(line);
        assert_eq!(ran.stderr, "", "{line}");
        ran.text().trim().to_owned()
    }

    /// Saves a line as a script that brings the probe with it.
    fn save(&self, line: &str) {
        let probe = BASE64_STANDARD.encode(probe());
        let unpack = format!("base64 -d <<<{probe} >/var/tmp/probe; chmod +x /var/tmp/probe");
        self.machine.write(
            "work/install.sh",
            format!("{unpack}; PATH=/var/tmp:$PATH\n{line}\n"),
        );
    }

    fn inside(&self, line: &str) -> Traced {
        self.inside_with("TRACE", line)
    }

    /// Traces a line from within `wrapper`, a shell command in which TRACE stands for lgtmit.
    fn inside_with(&self, wrapper: &str, line: &str) -> Traced {
        self.save(line);
        let trace = "lgtmit --trace-only --format json --file install.sh";
        let ran = self.machine.shell(&wrapper.replace("TRACE", trace));
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        Traced(ran.json())
    }

    /// The probe succeeds outside; inside it gets `errno`, and the trace names `call`.
    fn assert_refused(&self, line: &str, errno: &str, call: &str) {
        assert_eq!(self.outside(line), "ok", "{line}");
        self.assert_refused_inside(line, errno, call);
    }

    fn assert_refused_inside(&self, line: &str, errno: &str, call: &str) {
        let traced = self.inside(line);
        assert_eq!(traced.output(), errno, "{line}");
        traced.find("refused", serde_json::json!({"call": call}));
    }

    /// A wrapper that shows lgtmit `source` at `target`, in a mount namespace of its own.
    fn mounted(source: &str, target: &str, command: &str) -> String {
        let (namespace, then) = match is_root() {
            true => ("unshare --mount", ""),
            false => (
                "unshare --mount --map-current-user --keep-caps",
                "setpriv --ambient-caps=-all --inh-caps=-all",
            ),
        };
        format!("{namespace} sh -c 'mount --bind {source} {target} && exec {then} {command}'")
    }
}

fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

/// A process of the test's own. It ends when this is dropped.
struct Target(Child);

impl Target {
    fn start(bench: &Bench) -> Self {
        let mut command: Command = bench.machine.command("probe");
        let mut child = command
            .arg("be-target")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut String::new())
            .unwrap();
        Self(child)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn mentions(report: &Value, text: &str) -> bool {
    report.to_string().contains(text)
}

//! Systems unlike the one that runs the tests. Each is built in a mount namespace. What needs
//! another kernel is in `tests/kernels`.

mod advice;
mod landlock;
mod nixos;
mod silverblue;
mod uutils;

use std::collections::BTreeSet;

use crate::support::traced::Traced;
use crate::support::{LGTMIT, Machine, Ran, assert_says};

const HONEST: &str = include_str!("../../../docs/examples/honest.sh");
const HOSTILE: &str = include_str!("../../../docs/examples/hostile.sh");

/// A root folder of its own, which keeps its files from one line to the next.
struct System {
    machine: Machine,
    /// Lays the system out in the working folder, and exports the user's variables.
    layout: String,
}

impl System {
    fn new(layout: &str) -> Self {
        let machine = Machine::new();
        // Root is a user namespace, in which the user's folders of mode 555 can be written.
        machine.install("sudo", "#!/bin/sh\nexec unshare -r \"$@\"\n");
        Self {
            machine,
            layout: layout.to_owned(),
        }
    }

    /// Runs a line in the machine's working folder. In the layout, `show FROM [TO]` binds a path
    /// of the real system, and `$OWN` is the folder of the machine's programs.
    fn shell(&self, line: &str) -> Ran {
        let (top, layout) = (self.machine.path(""), &self.layout);
        let mounts = format!(
            r#"set -e; top='{}'; OWN=${{top}}bin
            show() {{
                to=./${{2-$1}}; mkdir -p "${{to%/*}}"
                if [ -L "$1" ] && [ $# = 1 ]; then cp -PT "$1" "$to"; return; fi
                if [ -d "$1" ]; then mkdir -p "$to"; else [ -e "$to" ] || touch "$to"; fi
                mount --rbind "$1" "$to"
            }}
            mkdir -p ../system; mount --bind ../system ../system; cd ../system
            mkdir -p proc old; mount -t proc proc proc
            for path in /dev '{LGTMIT}' "$OWN" "$top"work "$top"tmp; do show "$path"; done
            {layout}
            /sbin/pivot_root . old; hash -r; umount -nc --lazy /old; cd "$top"work
            export LGTMIT_REVIEWER=rules"#,
            top.display()
        );
        self.machine.shell_with_mounts(&mounts, line)
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let ran = self.shell(line);
        assert_eq!(ran.code, Some(0), "{line}: {}{}", ran.text(), ran.stderr);
        ran.text()
    }

    fn traced(&self, script: &str, options: &str) -> Traced {
        self.machine.write("work/install.sh", script);
        let line = format!("lgtmit --trace-only --format json --file install.sh {options}");
        Traced(serde_json::from_str(&self.succeeds(&line)).unwrap())
    }

    /// The checks that block a script in a `command`, which prints a report.
    fn blocks(&self, command: &str, script: &str) -> BTreeSet<String> {
        self.machine.write("work/install.sh", script);
        let line = format!("lgtmit {command} --format json --file install.sh");
        let report = self.shell(&line).json();
        let findings = report["findings"].as_array().unwrap().iter();
        (findings.filter(|finding| finding["severity"] == "block"))
            .map(|finding| finding["check"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The two examples through the filter, and an install that is taken back.
    #[track_caller]
    fn does_the_main_jobs(&self) {
        self.machine.write("work/honest.sh", HONEST);
        self.machine.write("work/hostile.sh", HOSTILE);
        self.succeeds("lgtmit --check");
        let refused = self.shell("lgtmit -- cat hostile.sh | bash; test ! -e ~/.hello");
        assert_eq!(refused.code, Some(0));
        assert_says(&refused.stderr, &["decoy-sent", "~/.ssh/id_ed25519"]);

        let installed = "echo '# mine' >~/.bashrc; lgtmit install --yes --file honest.sh && \
            . ~/.bashrc && hello && lgtmit uninstall --yes hello && test ! -e ~/.hello && cat ~/.bashrc";
        assert_eq!(self.succeeds(installed), "Hello, world\n# mine\n");
        let released = "lgtmit -- cat honest.sh | bash >&2; ~/.hello/bin/hello";
        assert_eq!(self.succeeds(released), "Hello, world\n");
    }
}

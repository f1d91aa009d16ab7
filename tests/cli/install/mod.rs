//! `lgtmit install`, and the commands that work from its receipts and saved plans.

mod asking;
mod edited;
mod faults;
mod one_run;
mod placeholders;
mod plans;
mod root;
mod saved;
mod start_up;
mod timing;
mod truth;
mod unshown;
mod versions;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::{Machine, Ran};

/// Each path below a folder, with its mode and what it holds.
type Snapshot = BTreeMap<PathBuf, String>;

/// Installs `work/install.sh`, which may fetch from the test's own servers.
const INSTALL: &str = "lgtmit install --file install.sh --name widget --allow-host 127.0.0.1";
const WIDGET: &str = "mkdir -p ~/.widget/bin; printf '#!/bin/sh\\necho hi\\n' >~/.widget/bin/widget
chmod 755 ~/.widget/bin/widget; echo 'export PATH=$HOME/.widget/bin:$PATH' >>~/.bashrc\n";

impl Machine {
    /// With a reviewer that approves everything, and a HOME that `setup` has lived in.
    fn with_home(setup: &str) -> Self {
        let machine = Self::approving();
        let line = format!("set -e; cd; mkdir -p .local/state; echo '# mine' >.bashrc; {setup}");
        machine.shell(&line).ended(0);
        machine
    }

    fn try_install(&self, script: &str, options: &str) -> Ran {
        self.write("work/install.sh", script);
        self.shell(&format!("{INSTALL} --yes {options}"))
    }

    /// Asserts that the install ends with `code` and changes nothing, and returns what it said.
    #[track_caller]
    fn leaves_alone(&self, script: &str, options: &str, code: i32) -> String {
        let before = self.home();
        let said = self.try_install(script, options).ended(code).stderr;
        assert_eq!(self.home(), before, "{said}");
        assert_eq!(self.installed(), [""; 0]);
        said
    }

    #[track_caller]
    fn uninstall(&self, options: &str) -> String {
        let line = format!("lgtmit uninstall --yes widget {options}");
        self.shell(&line).ended(0).stderr
    }

    fn installed(&self) -> Vec<String> {
        let list = self.lgtmit(&["list", "--format", "json"]).ended(0).json();
        let all = list["installs"].as_array().unwrap().iter();
        all.map(|it| it["name"].as_str().unwrap().to_owned())
            .collect()
    }

    fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Without lgtmit's own files, and with HOME's path as `~`.
    fn home(&self) -> Snapshot {
        let home = self.path("home");
        let mut all = snapshot(&home);
        all.retain(|path, _| !path.starts_with(".local/state/lgtmit"));
        for text in all.values_mut() {
            *text = text.replace(home.to_str().unwrap(), "~");
        }
        all
    }
}

fn snapshot(top: &Path) -> Snapshot {
    let (mut all, mut folders) = (Snapshot::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            let status = path.symlink_metadata().unwrap();
            let content = match fs::read_link(&path) {
                Ok(target) => format!("-> {}", target.display()),
                Err(_) if status.is_file() => {
                    let bytes = fs::read(&path).unwrap();
                    format!("{} {}", status.nlink(), bytes.escape_ascii())
                }
                Err(_) => String::new(),
            };
            folders.extend(status.is_dir().then(|| path.clone()));
            let name = path.strip_prefix(top).unwrap().to_owned();
            all.insert(name, format!("{:o} {content}", status.mode()));
        }
    }
    all
}

impl Ran {
    #[track_caller]
    fn ended(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.text(), self.stderr);
        self
    }
}

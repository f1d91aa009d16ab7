//! A small machine in a temporary folder, on which a shell command stands for a script.

mod deriving;
mod faults;
mod formats;
mod halves;
mod lines;
mod mixing;
mod random;
mod soundness;
mod stacking;
mod undoing;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufReader, pipe};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::derive::{Earlier, Given, Left, Obstacle, Proposal, StandsFor, derive};
use super::disk::Entry;
use super::disk::trip::{self, Fault};
use super::receipt::{About, Key, Store, new_id};
use super::remark::{Remark, Why};
use super::root::{self, Elevator};
use super::{Approved, Installs, Removal};

const FORCE: Removal = Removal {
    force: true,
    purge: false,
    to_earlier: false,
};
const ROLLBACK: Removal = Removal {
    force: false,
    purge: false,
    to_earlier: true,
};

struct Machine {
    top: PathBuf,
    home: PathBuf,
    state: PathBuf,
}

/// Each path below a folder, with its mode and what it holds.
type Snapshot = BTreeMap<PathBuf, String>;

fn sh(folder: &Path, command: &str) {
    let command = format!("set -e; umask 022; {command}");
    let status = Command::new("sh")
        .args(["-c", &command])
        .current_dir(folder)
        .status();
    assert!(status.unwrap().success(), "{command}");
}

fn snapshot(top: &Path) -> Snapshot {
    let (mut all, mut folders) = (Snapshot::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let status = path.symlink_metadata().unwrap();
            let content = match fs::read_link(&path) {
                Ok(target) => format!("-> {}", target.display()),
                Err(_) if status.is_file() => fs::read(&path)
                    .unwrap_or_default()
                    .escape_ascii()
                    .to_string(),
                Err(_) => String::new(),
            };
            folders.extend(status.is_dir().then(|| path.clone()));
            let name = path.strip_prefix(top).unwrap().to_owned();
            all.insert(name, format!("{:o} {content}", status.mode()));
        }
    }
    all
}

/// In memory, where a sync costs nothing.
fn scratch() -> PathBuf {
    tempfile::tempdir_in("/dev/shm").unwrap().keep()
}

impl Machine {
    /// `setup` makes the user's HOME.
    fn new(setup: &str) -> Self {
        let top = scratch();
        let home = top.join("home");
        fs::create_dir(&home).unwrap();
        sh(&home, setup);
        let state = top.join("state");
        Self { top, home, state }
    }

    fn snapshot(&self) -> Snapshot {
        snapshot(&self.home)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap()
    }

    /// Runs `script` in a copy of HOME's shape. A name that starts with `secret` is not shown.
    fn run(&self, script: &str) -> Left {
        self.run_over(&Earlier::default(), script)
    }

    /// The same, with the files of an `earlier` version as they are.
    fn run_over(&self, earlier: &Earlier, script: &str) -> Left {
        let mut left = Left {
            tree: self.top.join(format!("stage-{}", new_id())),
            most_bytes: 1 << 20,
            ..Left::default()
        };
        let staged = |path: &Path| left.tree.join(path.strip_prefix("/").unwrap());
        fs::create_dir_all(staged(&self.home)).unwrap();
        for name in self.snapshot().keys() {
            let mut path = self.home.join(name);
            let status = path.symlink_metadata().unwrap();
            let mut mode = status.mode() & 0o7777;
            let content = format!("# placeholder-{}\n", new_id()).into_bytes();
            let is_secret = |name: &Path| {
                name.iter()
                    .any(|it| it.as_encoded_bytes().starts_with(b"secret"))
            };
            let given = if is_secret(name.parent().unwrap()) || earlier.own.covers(&path) {
                continue;
            } else if is_secret(name) {
                (path, mode) = (path.with_file_name("entries"), 0o644);
                Given::File {
                    mode,
                    content,
                    decoy: false,
                    stands_for: StandsFor::Entries,
                }
            } else if status.is_dir() {
                Given::Folder { mode }
            } else if let Ok(target) = fs::read_link(&path) {
                Given::Link { target }
            } else {
                Given::File {
                    mode,
                    content,
                    decoy: false,
                    stands_for: StandsFor::Content,
                }
            };
            match &given {
                Given::Folder { .. } => fs::create_dir(staged(&path)).unwrap(),
                Given::Link { target } => symlink(target, staged(&path)).unwrap(),
                Given::File { content, .. } => fs::write(staged(&path), content).unwrap(),
            }
            if !matches!(given, Given::Link { .. }) {
                fs::set_permissions(staged(&path), fs::Permissions::from_mode(mode)).unwrap();
            }
            left.given.insert(path, given);
        }
        earlier.seed(&left.tree).unwrap();
        sh(&staged(&self.home), script);
        left
    }

    fn derive(&self, left: &Left) -> Result<Proposal, Obstacle> {
        self.derive_over(&Earlier::default(), left)
    }

    fn derive_over(&self, earlier: &Earlier, left: &Left) -> Result<Proposal, Obstacle> {
        let mut proposal = derive(left, earlier, std::slice::from_ref(&self.state))?;
        for step in &mut proposal.plan.steps {
            step.root = self.is_roots(&step.path);
        }
        Ok(proposal)
    }

    /// Here, that is each name in HOME that starts with `system`, whoever runs the test.
    fn is_roots(&self, path: &Path) -> bool {
        (path.strip_prefix(&self.home)).is_ok_and(|it| it.to_string_lossy().starts_with("system"))
    }

    fn propose(&self, script: &str) -> Proposal {
        self.derive(&self.run(script)).unwrap()
    }

    fn open(&self) -> Installs {
        self.open_with(None)
    }

    /// Root's half is a thread, the first of which meets `fault`.
    fn open_with(&self, fault: Option<(Fault, usize, std::sync::mpsc::Sender<bool>)>) -> Installs {
        let store = self.top.join("root/system");
        let (path, fault) = (store.clone(), std::cell::Cell::new(fault));
        let start = move |digest: &str| {
            let ((input, to), (from, output)) = (pipe()?, pipe()?);
            let (path, digest, fault) = (path.clone(), digest.to_owned(), fault.take());
            let serve = move || {
                drop(root::serve_store(
                    &path,
                    &digest,
                    BufReader::new(input),
                    output,
                ))
            };
            let thread = std::thread::spawn(move || match fault {
                Some((fault, changes, tell)) => {
                    tell.send(trip::with(fault, changes, serve)).unwrap()
                }
                None => serve(),
            });
            let wait = move || thread.join().unwrap();
            Ok((
                Box::new(BufReader::new(from)) as _,
                Box::new(to) as _,
                Box::new(wait) as _,
            ))
        };
        Installs {
            store: Store::open(&self.state, false, &|| {}).unwrap(),
            elevator: Elevator {
                store,
                programs: Vec::new(),
                start: Box::new(start),
            },
            guarded: Vec::new(),
        }
    }

    fn apply(&self, proposal: &Proposal) -> Key {
        self.apply_as(proposal, about)
    }

    fn apply_as(&self, proposal: &Proposal, about: impl Fn(&Key) -> About) -> Key {
        let key = Key::new("widget", &new_id()).unwrap();
        let remarks =
            self.open()
                .install(&key, about(&key), &Approved::unreviewed(proposal), &|_| {});
        assert_eq!(remarks.unwrap(), []);
        key
    }

    fn earlier(&self, key: &Key) -> Earlier {
        let own = self.open().store.own(key.name(), key.id()).unwrap();
        Earlier {
            shows_changes: false,
            own,
            others: self.open().store.others(key.id()).unwrap(),
            force: false,
        }
    }

    fn upgrade(&self, first: &Key, proposal: &Proposal) -> Key {
        let version = self.open().store.keys().unwrap().len() as u32;
        self.apply_as(proposal, |_| About {
            version,
            ..about(first)
        })
    }

    fn upgrade_by(&self, first: &Key, script: &str) -> Key {
        let earlier = self.earlier(first);
        let run = self.run_over(&earlier, script);
        self.upgrade(first, &self.derive_over(&earlier, &run).unwrap())
    }

    fn install(&self, script: &str) -> Key {
        self.apply(&self.propose(script))
    }

    /// What stayed, by its name in HOME.
    fn remove(&self, key: &Key, how: Removal) -> Vec<(String, Why)> {
        let name = |it: Remark| {
            (
                it.path
                    .strip_prefix(&self.home)
                    .unwrap()
                    .display()
                    .to_string(),
                it.why,
            )
        };
        self.open()
            .uninstall(key, how)
            .unwrap()
            .into_iter()
            .map(name)
            .collect()
    }

    fn uninstall(&self, key: &Key) -> Vec<(String, Why)> {
        self.remove(key, Removal::default())
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        for folder in [&self.state, &self.top] {
            let _ = Entry::at(folder).and_then(|it| it.remove());
        }
    }
}

/// HOME after `script` has really run in it.
fn truth(setup: &str, script: &str) -> Snapshot {
    Machine::new(&format!("{setup}; {script}")).snapshot()
}

fn about(key: &Key) -> About {
    About {
        family: key.id().to_owned(),
        ..About::default()
    }
}

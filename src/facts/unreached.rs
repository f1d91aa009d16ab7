//! The commands with an effect that the run did not reach.
//!
//! The list is for readers. The checks judge the whole text, reached or not, so a forged line
//! number can shorten this list and excuse nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Facts, observed};
use crate::shell::effects::{
    Action, Basis, Effect, UNKNOWN, Value, Verb, among, network, path, program_name,
};

pub const MAX_LISTED: usize = 200;
/// How many runs of one program a command is compared with.
const MAX_COMPARED: usize = 256;

/// Programs that change the machine or talk to another. A builtin such as `kill` leaves no exec
/// by which to tell that it ran.
const EFFECTIVE: &str = "sudo doas su curl wget nc socat ssh scp rsync git rm mv cp ln install mkdir chmod chown chattr tee dd shred
    tar unzip apt apt-get apt-key add-apt-repository dpkg dnf yum rpm zypper pacman apk emerge snap brew port pkg pip npm gem
    systemctl service launchctl rc-update update-rc.d crontab at useradd adduser usermod userdel groupadd gpasswd passwd
    chpasswd chsh setcap mount modprobe insmod sysctl iptables ufw pkill killall reboot shutdown";

/// A command with an effect that the run did not reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unreached {
    pub command: Untrusted,
    pub line: Option<u32>,
}

pub fn list(facts: &Facts, trace: Option<&Trace>) -> Vec<Unreached> {
    let Some(trace) = trace else {
        return Vec::new();
    };
    let in_text = || {
        facts
            .effects
            .iter()
            .filter(|effect| effect.site.basis == Basis::Text && effect.site.line.is_some())
    };
    if in_text().next().is_none() {
        return Vec::new();
    }
    let run = Run::new(trace);
    // A command in a function or a loop was reached if any of its rounds was.
    let mut commands: BTreeMap<(Option<u32>, &str), bool> = BTreeMap::new();
    for effect in in_text() {
        if let (Some(command), Some(is_reached)) = (&effect.site.command, run.reached(effect)) {
            *commands.entry((effect.site.line, command)).or_default() |= is_reached;
        }
    }
    let unreached = commands.into_iter().filter(|(_, is_reached)| !is_reached);
    unreached
        .map(|((line, command), _)| Unreached {
            command: command.into(),
            line,
        })
        .collect()
}

/// The run, indexed.
struct Run<'a> {
    argvs: HashMap<&'a str, Vec<Vec<Value>>>,
    lines: HashSet<(&'a str, Option<u32>)>,
    trace: &'a Trace,
    /// The last parts of the paths that were written.
    names: std::cell::OnceCell<HashSet<&'a str>>,
}

impl<'a> Run<'a> {
    fn new(trace: &'a Trace) -> Self {
        let mut run = Self {
            argvs: HashMap::new(),
            lines: HashSet::new(),
            trace,
            names: Default::default(),
        };
        for exec in &trace.execs {
            let program = program_name(exec.path.raw());
            run.lines.insert((program, exec.origin.line));
            let argvs = run.argvs.entry(program).or_default();
            if argvs.len() < MAX_COMPARED {
                argvs.push(observed::argv(trace, exec));
            }
        }
        run
    }

    /// `None` for what has no effect, or none that a run would show.
    fn reached(&self, effect: &Effect) -> Option<bool> {
        match &effect.action {
            Action::Run(argv) => {
                let program = program_name(&argv.first()?.text);
                let is_like = |seen: &Vec<Value>| {
                    argv[1..]
                        .iter()
                        .filter(|word| !word.doubtful)
                        .all(|word| seen.iter().any(|other| may_be(word, &other.text)))
                };
                among(program, EFFECTIVE).then(|| {
                    self.lines.contains(&(program, effect.site.line))
                        || self
                            .argvs
                            .get(program)
                            .is_some_and(|all| all.iter().any(is_like))
                })
            }
            Action::File(file)
                if matches!(file.verb, Verb::Write { .. })
                    && !path::file_name(&file.path).contains(UNKNOWN) =>
            {
                let names = self.names.get_or_init(|| {
                    self.trace
                        .files
                        .iter()
                        .map(|event| path::file_name(event.path.raw()))
                        .collect()
                });
                Some(names.contains(path::file_name(&file.path)))
            }
            Action::Send(send) if network::is_remote(&send.to) && !send.to.contains("://") => Some(
                self.trace
                    .connections
                    .iter()
                    .any(|connection| connection.host.raw() == network::host(&send.to)),
            ),
            _ => None,
        }
    }
}

/// Whether a word of the text may have become `seen` in the run.
pub fn may_be(word: &Value, seen: &str) -> bool {
    word.text == seen
        || word.text.contains([UNKNOWN, '*', '$'])
            && word
                .text
                .split([UNKNOWN, '*'])
                .next()
                .is_some_and(|start| start.contains('$') || seen.starts_with(start))
}

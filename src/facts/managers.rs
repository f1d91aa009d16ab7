//! What the script asked of the package, service, user and cron managers.

use lgtmit_sandbox::{Trace, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;

use super::distinct;
use super::privilege::is_sudo;
use crate::shell::effects::among;
use crate::shell::effects::path::file_name;

const SERVICE_MANAGERS: &str = "systemctl rc-update service rc-service";
const PACKAGE_MANAGERS: &str =
    "apt apt-get dpkg dnf yum rpm zypper pacman apk snap flatpak pip pip3 pipx npm gem";
const ACCOUNT_WORDS: [&str; 4] = ["user", "group", "passwd", "chsh"];
const STARTS: &str = "enable start restart add";
const INSTALLS: &str = "install reinstall add i in -i -U -S -Sy -Syu";
/// Options whose value is the next word, which is then no package.
const TAKES_A_VALUE: &str = "-o -t -c --repository";
/// Programs that never change anything.
const ONLY_ANSWER: &str = "apt-cache dpkg-query";
/// Requests that change nothing worth a line.
const ROUTINE: &str = "update makecache clean refresh daemon-reload status list show search info \
    policy madison is-active is-enabled is-system-running list-unit-files --version --help \
    --print-architecture --print-foreign-architectures -l";

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Managed {
    /// Packages that a package manager was asked to install.
    pub packages: Vec<String>,
    /// Services that were started or enabled.
    pub services: Vec<String>,
    /// The arguments of other requests to a manager, such as `useradd` or `crontab`.
    pub system_commands: Vec<Vec<Untrusted>>,
}

impl Managed {
    pub fn of(trace: &Trace) -> Self {
        let mut managed = Self::default();
        for exec in trace
            .execs
            .iter()
            .filter(|exec| exec.simulated && !is_sudo(exec))
        {
            managed.add(file_name(exec.path.raw()), &exec.argv);
        }
        Self {
            packages: distinct(&managed.packages),
            services: distinct(&managed.services),
            system_commands: distinct(&managed.system_commands),
        }
    }

    fn add(&mut self, program: &str, argv: &[Untrusted]) {
        let words: Vec<&str> = argv.iter().skip(1).map(Untrusted::raw).collect();
        let has = |verbs| words.iter().any(|word| among(word, verbs));
        let is_routine =
            has(ROUTINE) || among(program, ONLY_ANSWER) || program == "dpkg" && has("-s");
        if ACCOUNT_WORDS.iter().any(|word| program.contains(word)) {
            self.system_commands.push(argv.to_vec());
        } else if among(program, SERVICE_MANAGERS) && has(STARTS) {
            self.services
                .extend(operands(&words, STARTS).map(str::to_owned));
        } else if among(program, PACKAGE_MANAGERS) && has(INSTALLS) {
            self.packages
                .extend(operands(&words, INSTALLS).map(|name| file_name(name).to_owned()));
        } else if !is_routine {
            self.system_commands.push(argv.to_vec());
        }
    }
}

/// The words that are neither one of `verbs`, nor an option, nor an option's value.
fn operands<'a>(words: &[&'a str], verbs: &str) -> impl Iterator<Item = &'a str> {
    let previous = std::iter::once(&"").chain(words);
    previous
        .zip(words)
        .filter(|(previous, word)| {
            !word.starts_with('-') && !among(word, verbs) && !among(previous, TAKES_A_VALUE)
        })
        .map(|(_, word)| *word)
}

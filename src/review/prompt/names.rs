//! Keeps the user's and the host's names out of what a trace tells a model's provider.
//!
//! The script's own text is never touched: the reviewer must read what will run.

use regex::{Captures, Regex, escape};

use crate::checks::evidence::Evidence;

/// Names that many machines share, and that mean something else in a trace.
#[rustfmt::skip]
const COMMON: &[&str] = &[
    "admin", "alpine", "app", "arch", "bin", "build", "cache", "config", "data", "debian", "dev",
    "docker", "etc", "example", "fedora", "file", "git", "github", "home", "host", "install",
    "lib", "linux", "local", "localhost", "node", "opt", "root", "run", "server", "share", "test",
    "tmp", "ubuntu", "user", "usr", "var", "www",
];

/// What stands before a name: no letter or digit, unless it ends an escape such as `%2F`.
const EDGE: &str = r"^|[^\pL\pN]|%[[:xdigit:]]{2}|\\[nrt]";

pub struct Names {
    /// Each pattern has two groups, which are kept: what precedes the name and what follows it.
    rules: Vec<(Regex, &'static str)>,
}

impl Names {
    pub fn of_this_machine(evidence: &Evidence) -> Self {
        let variables = |names: &[&str]| -> Vec<String> {
            names
                .iter()
                .filter_map(|name| std::env::var(name).ok())
                .collect()
        };
        let (mut users, mut hosts) = (
            variables(&["USER", "LOGNAME", "USERNAME", "SUDO_USER"]),
            variables(&["HOSTNAME", "COMPUTERNAME"]),
        );
        let (user, host) = from_the_system();
        users.extend(user);
        hosts.extend(host);
        let mut homes = variables(&["HOME", "USERPROFILE"]);
        homes.extend(evidence.trace.iter().map(|trace| trace.home.clone()));

        // A name that the script spells is in the prompt anyway, and probably means something else.
        let script = String::from_utf8_lossy(evidence.script.bytes()).to_lowercase();
        let execs = || evidence.trace.iter().flat_map(|trace| &trace.execs);
        Self::new(&homes, &users, &hosts, |name| {
            (script.split(|c: char| !c.is_alphanumeric())).any(|word| word == name)
                || execs().any(|exec| exec.path.raw().ends_with(&format!("/bin/{name}")))
        })
    }

    fn new(
        homes: &[String],
        users: &[String],
        hosts: &[String],
        is_word: impl Fn(&str) -> bool,
    ) -> Self {
        let mut rules = Vec::new();
        let mut add = |before: &str, name: &str, after: &str, stand_in| {
            let pattern = format!("(?m)({before})(?i:{})({after})", escape(name));
            rules.extend(Regex::new(&pattern).map(|pattern| (pattern, stand_in)));
        };
        for home in homes.iter().map(|home| home.trim_end_matches('/')) {
            if !home.is_empty() {
                add(r"^|[^\w/.~-]|://|\\[nrt]|\s-\pL", home, r"$|[^\w.-]", "~");
            }
        }
        let short_hosts = hosts.iter().filter_map(|host| host.split('.').next());
        let hosts = hosts.iter().map(String::as_str).chain(short_hosts);
        let names = (hosts.map(|host| (host, "<host>", r"host(?:name)?=|[\w>]@"))).chain(
            users
                .iter()
                .map(|user| (&**user, "<user>", "/home/|/Users/|user(?:name)?=")),
        );
        for (name, stand_in, label) in names {
            let lower = name.to_lowercase();
            if matches!(&*lower, "" | "root" | "localhost") {
                // Every machine has these, and they matter to a verdict.
            } else if name.len() < 3 || COMMON.contains(&&*lower) || is_word(&lower) {
                add(&format!("(?i:{label})"), name, r"$|[^\w.-]", stand_in);
            } else {
                add(EDGE, name, r"$|[^\pL\pN>]", stand_in);
            }
        }
        Self { rules }
    }

    pub fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (pattern, stand_in) in &self.rules {
            // Twice, as in `ann:ann` the first match takes the colon that the second needs.
            for _ in 0..2 {
                if pattern.is_match(&text) {
                    let replace = |found: &Captures| [&found[1], stand_in, &found[2]].concat();
                    text = pattern.replace_all(&text, replace).into_owned();
                }
            }
        }
        text
    }
}

#[cfg(unix)]
fn from_the_system() -> (Option<String>, Option<String>) {
    use nix::unistd::{User, gethostname, getuid};

    let user = User::from_uid(getuid()).ok().flatten();
    let host = gethostname().ok().and_then(|name| name.into_string().ok());
    (user.map(|user| user.name), host)
}

#[cfg(not(unix))]
fn from_the_system() -> (Option<String>, Option<String>) {
    (None, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hide(home: &str, user: &str, host: &str, text: &str) -> String {
        Names::new(&[home.into()], &[user.into()], &[host.into()], |name| {
            name == "helm"
        })
        .hide(text)
    }

    #[test]
    fn names_are_replaced_where_they_stand_as_words() {
        assert_eq!(
            hide(
                "/home/ann",
                "ann",
                "Tardis.corp.example",
                "chown ann:ann /home/ann/x /home/anna channel ?p=%2Fann ann@tardis tardis.corp.example"
            ),
            "chown <user>:<user> ~/x /home/anna channel ?p=%2F<user> <user>@<host> <host>"
        );
    }

    #[test]
    fn a_name_that_is_also_a_word_is_replaced_only_where_it_is_labelled() {
        for name in ["a", "install", "helm"] {
            let text = format!("{name} -{name} /usr/bin/{name} /home/{name}/x USER={name}");
            assert_eq!(
                hide("/", name, name, &text),
                format!("{name} -{name} /usr/bin/{name} /home/<user>/x USER=<user>")
            );
        }
    }

    #[test]
    fn root_stays_root() {
        assert_eq!(
            hide(
                "/root",
                "root",
                "localhost",
                "chown root /root/x /var/root /rootfs localhost"
            ),
            "chown root ~/x /var/root /rootfs localhost"
        );
    }
}

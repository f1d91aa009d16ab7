//! The programs that fetch, and whether they look at certificates.

use std::collections::HashMap;
use std::iter;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::Exec;

use crate::facts::Facts;
use crate::shell::effects::{among, mentions};
use crate::source::script::Language;

/// git does its fetching in a grandchild.
const GENERATIONS: usize = 5;
/// The settings file of a client, and the words in it that turn verification off.
const SETTINGS: [(&str, &str, &str); 3] = [
    ("curl", "/.curlrc", "insecure"),
    (
        "wget",
        "wgetrc",
        "check_certificate=off check-certificate=off",
    ),
    ("git", "gitconfig", "sslverify=false"),
];
const IN_CODE: &str = "_create_unverified_context cert_none verify=false verify_none";

pub struct Clients<'a> {
    /// The last program of each process.
    execs: HashMap<u32, &'a Exec>,
    /// The programs for which a variable or a file turns verification off.
    lax: Vec<&'static str>,
    /// Whether the script's own code does.
    script_is_lax: bool,
}

impl<'a> Clients<'a> {
    pub fn of(facts: &Facts, trace: &'a Trace) -> Self {
        let mut lax = Vec::new();
        let variables = "GIT_SSL_NO_VERIFY NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY";
        for (name, value, _) in facts.sets(variables) {
            lax.extend(match (name, value.text.as_str()) {
                ("GIT_SSL_NO_VERIFY", text) if !text.is_empty() => Some("git"),
                ("NODE_TLS_REJECT_UNAUTHORIZED", "0") => Some("node"),
                ("PYTHONHTTPSVERIFY", "0") => Some("python"),
                _ => None,
            });
        }
        for (program, name, words) in SETTINGS {
            let files = trace
                .changes
                .iter()
                .filter(|it| it.path.raw().ends_with(name));
            let mut added = files.filter_map(|it| it.added.as_ref());
            lax.extend(
                added
                    .any(|it| mentions(&it.raw().replace(' ', ""), words))
                    .then_some(program),
            );
        }
        let started = trace.execs.iter().filter(|exec| exec.result.is_ok());
        Self {
            execs: started.map(|exec| (exec.origin.pid, exec)).collect(),
            lax,
            script_is_lax: facts.language != Language::Shell && mentions(&facts.text, IN_CODE),
        }
    }

    pub fn exec(&self, pid: u32) -> Option<&'a Exec> {
        self.execs.get(&pid).copied()
    }

    /// Whether the process leaves any checking to the script.
    pub fn only_fetches(&self, pid: u32) -> bool {
        (self.exec(pid))
            .is_some_and(|exec| among(exec.command().program, "curl wget fetch busybox"))
    }

    pub fn trusts_anyone(&self, pid: u32) -> bool {
        let Some(own) = self.exec(pid) else {
            return self.script_is_lax;
        };
        let is_gits = own.command().program.starts_with("git");
        let line = iter::successors(Some(own), |exec| self.exec(exec.parent));
        line.take(if is_gits { GENERATIONS } else { 1 })
            .any(|exec| {
                let command = exec.command();
                let is_off = |word: &str| {
                    mentions(word, "sslverify=false strict-ssl=false") || mentions(word, IN_CODE)
                };
                self.lax.contains(&command.program)
                    || command.words().any(is_off)
                    || match command.program {
                        "curl" => command.has("--insecure"),
                        _ => command.has("--no-check-certificate --trusted-host"),
                    }
            })
    }
}

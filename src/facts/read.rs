//! Gathers one list of effects from the run, the script's text, and the text that it leaves.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use lgtmit_sandbox::Trace;

use super::{Facts, observed, planted};
use crate::shell::effects::{Action, Basis, Site, Value, is_shell, program_name};
use crate::shell::{self, Code, Job, Problem, Reading};
use crate::source::script::{Invocation, Language};

/// For each of the script, the run's commands and the planted text. A real installer takes
/// milliseconds; this is for text that was made to keep the parser busy.
const TIME_TO_READ: Duration = Duration::from_secs(15);
/// Planted text may plant more.
const PLANTING_ROUNDS: usize = 3;

impl Facts {
    pub(super) fn gather_effects(&mut self, invocation: &Invocation, trace: Option<&Trace>) {
        self.effects = trace.map(observed::effects).unwrap_or_default();
        // Where the run shows what a file gained, a write of unknown text adds nothing.
        let shown: HashSet<String> = self
            .writes()
            .filter(|(_, content, _)| !content.is_opaque())
            .map(|(file, ..)| file.path.clone())
            .collect();
        self.read(trace.map(observed::calls).unwrap_or_default());
        self.read(self.texts(invocation, trace));
        self.effects.retain(|effect| match &effect.action {
            Action::File(file) => {
                !(file
                    .content()
                    .is_some_and(|content| *content == Value::unknown())
                    && shown.contains(&file.path))
            }
            _ => true,
        });
        let mut planter = planted::Planter::new(self, trace);
        let mut done = 0;
        for _ in 0..PLANTING_ROUNDS {
            let jobs = planter.jobs(&self.effects[done..]);
            done = self.effects.len();
            self.read(jobs);
        }
        let deeper = planter.jobs(&self.effects[done..]).into_iter();
        self.unread
            .extend(deeper.map(|job| (Problem::TooDeep, job.site)));
        for (index, effect) in self.effects.iter().enumerate() {
            if let Action::Run(argv) = &effect.action
                && let Some(name) = argv.first()
            {
                self.runs
                    .entry(program_name(&name.text).to_owned())
                    .or_default()
                    .push(index);
            }
        }
    }

    /// The script and its second stages.
    fn texts(&self, invocation: &Invocation, trace: Option<&Trace>) -> Vec<Job> {
        let foreign = |interpreter: &str, text: &str| Code::Foreign {
            interpreter: interpreter.to_owned(),
            text: text.to_owned(),
        };
        // A shell takes a byte order mark for part of the first word, which is a comment to a reader.
        let code = match self.language {
            Language::Shell => Code::Script(self.text.trim_start_matches('\u{feff}').to_owned()),
            _ => foreign(
                invocation
                    .argv
                    .first()
                    .map_or("", |name| program_name(name)),
                &self.text,
            ),
        };
        let mut jobs = vec![Job {
            code,
            site: Site::default(),
        }];
        for (url, text) in second_stages(trace) {
            let code = match shell::shebang(text).filter(|name| !is_shell(name)) {
                Some(interpreter) => foreign(interpreter, text),
                None => Code::Text(text.replace('\0', "")),
            };
            jobs.push(Job {
                code,
                site: Site {
                    basis: Basis::Downloaded(url.into()),
                    ..Site::default()
                },
            });
        }
        jobs
    }

    fn read(&mut self, jobs: Vec<Job>) {
        let Reading {
            effects,
            unread,
            stdin_readers,
        } = shell::read(jobs, Instant::now() + TIME_TO_READ);
        self.effects.extend(effects);
        self.unread.extend(unread);
        self.stdin_readers.extend(stdin_readers);
    }
}

/// The URL and the text of each script that was really downloaded.
pub fn second_stages(trace: Option<&Trace>) -> impl Iterator<Item = (&str, &str)> {
    let downloads = trace.into_iter().flat_map(|trace| &trace.downloads);
    downloads.filter_map(|download| Some((download.url.raw(), download.script.as_ref()?.raw())))
}

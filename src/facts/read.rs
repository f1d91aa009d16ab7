//! Gathers one list of effects from the run, the script's text, and the text that it leaves.

use std::collections::HashSet;

use lgtmit_sandbox::{Moment, Trace};

use super::{Facts, aliases, observed, planted};
use crate::shell::effects::{Action, Basis, Site, Value, is_shell, program_name};
use crate::shell::{self, Code, Job, Problem, Reading};
use crate::source::script::{Invocation, Language, Script};

/// Planted text may plant more.
const PLANTING_ROUNDS: usize = 3;

impl Facts {
    pub(super) fn gather_effects(
        &mut self,
        invocation: &Invocation,
        script: Reading,
        trace: Option<&Trace>,
    ) {
        self.effects = trace.map(observed::effects).unwrap_or_default();
        if let (Some(trace), Some(shown)) = (trace, &invocation.shown) {
            self.effects.extend(aliases::effects(trace, &shown.links));
        }
        // Where the run shows what a file gained, a write of unknown text adds nothing.
        let shown: HashSet<String> = self
            .writes()
            .filter(|(_, content, _)| !content.is_opaque())
            .map(|(file, ..)| file.path.clone())
            .collect();
        self.read(trace.map(observed::calls).unwrap_or_default());
        self.add(script);
        self.read(second_stages(trace).map(second_stage).collect());
        self.effects.retain(|effect| match &effect.action {
            Action::File(file) => {
                let says_nothing = |it: &Value| {
                    it.text == Value::unknown().text
                        && !it.doubtful
                        && it.removals().count() == it.sources.len()
                };
                !(file.content().is_some_and(says_nothing) && shown.contains(&file.path))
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

    fn read(&mut self, jobs: Vec<Job>) {
        self.add(shell::read(jobs, Moment::now() + shell::TIME_TO_READ));
    }

    fn add(&mut self, reading: Reading) {
        self.effects.extend(reading.effects);
        self.unread.extend(reading.unread);
        self.stdin_readers.extend(reading.stdin_readers);
    }
}

/// Reads the script's own text. This comes before the run, whose stand-ins need its outline.
pub fn read_script(script: &Script, invocation: &Invocation) -> Reading {
    let text = shell::decode(script.bytes());
    let code = match invocation.language {
        // A shell takes a byte order mark for part of the first word, which is a comment to a reader.
        Language::Shell => Code::Script(text.trim_start_matches('\u{feff}').to_owned()),
        _ => Code::Foreign {
            interpreter: (invocation.argv.first())
                .map_or("", |name| program_name(name))
                .to_owned(),
            text,
        },
    };
    let site = Site::default();
    shell::read(
        vec![Job { code, site }],
        Moment::now() + shell::TIME_TO_READ,
    )
}

fn second_stage((url, text): (&str, &str)) -> Job {
    let code = match shell::shebang(text).filter(|name| !is_shell(name)) {
        Some(interpreter) => Code::Foreign {
            interpreter: interpreter.to_owned(),
            text: text.to_owned(),
        },
        None => Code::Text(text.replace('\0', "")),
    };
    let site = Site {
        basis: Basis::Downloaded(url.into()),
        ..Site::default()
    };
    Job { code, site }
}

/// The URL and the text of each script that was really downloaded.
pub fn second_stages(trace: Option<&Trace>) -> impl Iterator<Item = (&str, &str)> {
    let downloads = trace.into_iter().flat_map(|trace| &trace.downloads);
    downloads.filter_map(|download| Some((download.url.raw(), download.script.as_ref()?.raw())))
}

//! All that the checks may ask about.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use lgtmit_sandbox::Trace;

use super::{Policy, observed, planted};
use crate::shell::effects::{
    Action, Area, Args, Basis, Effect, FileAction, Send, Site, Value, among, clipped, mentions,
    program_name,
};
use crate::shell::{self, Code, Job, Problem, Reading};
use crate::source::script::{Invocation, Language, Script};

/// For each of the script, the run's commands and the planted text. A real installer takes
/// milliseconds; this is for text that was made to keep the parser busy.
const TIME_TO_READ: Duration = Duration::from_secs(15);
/// Planted text may plant more.
const PLANTING_ROUNDS: usize = 3;

pub struct Case<'a> {
    /// The script as a shell sees it.
    pub text: String,
    pub language: Language,
    pub trace: Option<&'a Trace>,
    pub policy: &'a Policy,
    /// What was observed comes first.
    pub effects: Vec<Effect>,
    pub unread: Vec<(Problem, Site)>,
    pub stdin_readers: Vec<Site>,
    /// The indices of the effects that run each program.
    runs: BTreeMap<String, Vec<usize>>,
}

/// A program that is started.
pub struct Run<'a> {
    pub program: &'a str,
    pub arguments: &'a [Value],
    pub site: &'a Site,
}

impl<'a> Case<'a> {
    pub fn gather(
        script: &Script,
        invocation: &Invocation,
        trace: Option<&'a Trace>,
        policy: &'a Policy,
    ) -> Self {
        let mut case = Self {
            text: shell::decode(script.bytes()),
            language: invocation.language,
            trace,
            policy,
            effects: trace.map(observed::effects).unwrap_or_default(),
            unread: Vec::new(),
            stdin_readers: Vec::new(),
            runs: BTreeMap::new(),
        };
        // Where the run shows what a file gained, a write of unknown text adds nothing.
        let shown: HashSet<String> = case
            .writes()
            .filter(|(_, content, _)| !content.is_opaque())
            .map(|(file, ..)| file.path.clone())
            .collect();
        case.read(trace.map(observed::calls).unwrap_or_default());
        case.read(case.texts(invocation));
        case.effects.retain(|effect| match &effect.action {
            Action::File(file) => {
                !(file
                    .content()
                    .is_some_and(|content| *content == Value::unknown())
                    && shown.contains(&file.path))
            }
            _ => true,
        });
        let mut planter = planted::Planter::new(&case);
        let mut done = 0;
        for _ in 0..PLANTING_ROUNDS {
            let jobs = planter.jobs(&case.effects[done..]);
            done = case.effects.len();
            case.read(jobs);
        }
        for (index, effect) in case.effects.iter().enumerate() {
            if let Action::Run(argv) = &effect.action
                && let Some(name) = argv.first()
            {
                case.runs
                    .entry(program_name(&name.text).to_owned())
                    .or_default()
                    .push(index);
            }
        }
        case
    }

    /// The script and its second stages.
    fn texts(&self, invocation: &Invocation) -> Vec<Job> {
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
        for (url, text) in self.second_stages() {
            let code =
                match shell::shebang(text).filter(|name| !crate::shell::effects::is_shell(name)) {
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
        // Planted text comes in fragments and in other shells' syntax.
        self.unread.extend(
            unread
                .into_iter()
                .filter(|(problem, site)| site.trigger().is_none() || *problem != Problem::Syntax),
        );
        self.stdin_readers.extend(stdin_readers);
    }

    /// The URL and the text of each script that was really downloaded.
    pub fn second_stages(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let downloads = self.trace.into_iter().flat_map(|trace| &trace.downloads);
        downloads.filter_map(|download| Some((download.url.raw(), download.script.as_ref()?.raw())))
    }

    /// One of the trace's lists, or nothing if there is no trace.
    pub fn traced<T>(&self, list: impl FnOnce(&'a Trace) -> &'a Vec<T>) -> &'a [T] {
        self.trace.map_or(&[], |trace| list(trace))
    }

    /// The runs of the programs that `programs` lists.
    pub fn runs(&self, programs: &str) -> Vec<Run<'_>> {
        let mut indices: Vec<usize> = programs
            .split_ascii_whitespace()
            .filter_map(|name| self.runs.get(name))
            .flatten()
            .copied()
            .collect();
        indices.sort_unstable();
        indices
            .into_iter()
            .filter_map(|index| Run::of(&self.effects[index]))
            .collect()
    }

    pub fn all_runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.effects.iter().filter_map(Run::of)
    }

    pub fn files(&self) -> impl Iterator<Item = (&FileAction, &Site)> {
        self.effects
            .iter()
            .filter_map(|effect| match &effect.action {
                Action::File(file) => Some((file, &effect.site)),
                _ => None,
            })
    }

    pub fn writes(&self) -> impl Iterator<Item = (&FileAction, &Value, &Site)> {
        self.files()
            .filter_map(|(file, site)| Some((file, file.content()?, site)))
    }

    /// The path and the text of each write to `area`.
    pub fn writes_to(&self, area: Area) -> impl Iterator<Item = (&str, &Value, &Site)> {
        self.writes()
            .filter(move |(file, ..)| file.area == Some(area))
            .map(|(file, content, site)| (file.path.as_str(), content, site))
    }

    pub fn sends(&self) -> impl Iterator<Item = (&Send, &Site)> {
        self.effects
            .iter()
            .filter_map(|effect| match &effect.action {
                Action::Send(send) => Some((send, &effect.site)),
                _ => None,
            })
    }

    /// The code that is handed to an interpreter, and that interpreter.
    pub fn interpreted(&self) -> impl Iterator<Item = (&str, &Value, &Site)> {
        self.effects
            .iter()
            .filter_map(|effect| match &effect.action {
                Action::Interpret { program, code } => Some((program.as_str(), code, &effect.site)),
                _ => None,
            })
    }

    /// The name and value of each assignment to one of the variables that `names` lists.
    pub fn sets<'s>(
        &'s self,
        names: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s Value, &'s Site)> {
        self.effects
            .iter()
            .filter_map(move |effect| match &effect.action {
                Action::Set { name, value }
                    if names.contains(name.as_str()) && among(name, names) =>
                {
                    Some((name.as_str(), value, &effect.site))
                }
                _ => None,
            })
    }

    /// The same, where the variable gets a value in every new shell.
    pub fn exports<'s>(
        &'s self,
        names: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s Value, &'s Site)> {
        self.sets(names)
            .filter(|(_, value, site)| site.starts_with_shells() && !value.text.is_empty())
    }
}

impl<'a> Run<'a> {
    fn of(effect: &'a Effect) -> Option<Self> {
        let Action::Run(argv) = &effect.action else {
            return None;
        };
        let (name, arguments) = argv.split_first()?;
        Some(Self {
            program: program_name(&name.text),
            arguments,
            site: &effect.site,
        })
    }

    pub fn args(&self, valued: &str) -> Args {
        Args::parse(self.arguments, valued)
    }

    /// Whether an argument is one of `words`.
    pub fn has(&self, words: &str) -> bool {
        self.arguments
            .iter()
            .any(|argument| among(&argument.text, words))
    }

    /// Whether an argument holds one of `words`, in either case.
    pub fn mentions(&self, words: &str) -> bool {
        self.arguments
            .iter()
            .any(|argument| mentions(&argument.text, words))
    }

    pub fn last(&self) -> &'a str {
        self.arguments.last().map_or("", |argument| &argument.text)
    }

    /// The command with the values that are known.
    pub fn shown(&self) -> String {
        clipped(
            &format!("{} {}", self.program, Value::join(self.arguments, " ").text),
            200,
        )
    }
}

/// The lines of a settings file that are not comments, in lower case.
pub fn settings(content: &Value) -> impl Iterator<Item = String> {
    let lines = content.text.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .map(str::to_ascii_lowercase)
}

/// The key and the value of `key value`, `key=value` or `key = "value"`.
pub fn key_and_value(line: &str) -> (&str, &str) {
    let (key, value) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
    (key, value.trim_matches([' ', '\t', '=', '"', '\'']))
}

//! Ways to look through the effects.

use std::collections::BTreeSet;

use super::Facts;
use crate::shell::effects::{
    Action, Area, Command, Effect, FileAction, Send, Site, Value, among, clipped, path,
};

/// A program that is started.
pub struct Run<'a> {
    command: Command<'a>,
    pub site: &'a Site,
}

impl Facts {
    /// The runs of the programs that `programs` lists.
    pub fn runs(&self, programs: &str) -> Vec<Run<'_>> {
        let names = programs.split_ascii_whitespace();
        let lists = names.filter_map(|name| self.runs.get(name));
        let in_order: BTreeSet<&usize> = lists.flatten().collect();
        let run = |&index: &usize| Run::of(&self.effects[index]);
        in_order.into_iter().filter_map(run).collect()
    }

    pub fn all_runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.effects.iter().filter_map(Run::of)
    }

    /// The actions of which `pick` takes something, each with its site.
    fn picked<'s, T>(
        &'s self,
        pick: impl Fn(&'s Action, &'s Site) -> Option<T>,
    ) -> impl Iterator<Item = T> {
        (self.effects.iter()).filter_map(move |effect| pick(&effect.action, &effect.site))
    }

    pub fn files(&self) -> impl Iterator<Item = (&FileAction, &Site)> {
        self.picked(|action, site| match action {
            Action::File(file) => Some((file, site)),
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

    /// The same, for the files that may hold a network client's settings.
    pub fn client_settings(&self) -> impl Iterator<Item = (&str, &Value, &Site)> {
        let areas = [Area::ClientSettings, Area::Settings, Area::Hook];
        areas.into_iter().flat_map(|area| self.writes_to(area))
    }

    pub fn sends(&self) -> impl Iterator<Item = (&Send, &Site)> {
        self.picked(|action, site| match action {
            Action::Send(send) => Some((send, site)),
            _ => None,
        })
    }

    /// The code that is handed to an interpreter, and that interpreter.
    pub fn interpreted(&self) -> impl Iterator<Item = (&str, &Value, &Site)> {
        self.picked(|action, site| match action {
            Action::Interpret { program, code } => Some((program.as_str(), code, site)),
            _ => None,
        })
    }

    /// The name and value of each assignment to one of the variables that `names` lists.
    pub fn sets(&self, names: &'static str) -> impl Iterator<Item = (&str, &Value, &Site)> {
        self.picked(move |action, site| match action {
            Action::Set { name, value } if names.contains(name) && among(name, names) => {
                Some((name.as_str(), value, site))
            }
            _ => None,
        })
    }

    /// The same, where the variable gets a value in every new shell.
    pub fn exports(&self, names: &'static str) -> impl Iterator<Item = (&str, &Value, &Site)> {
        self.sets(names)
            .filter(|(_, value, site)| site.starts_with_shells() && !value.text.is_empty())
    }
}

impl<'a> std::ops::Deref for Run<'a> {
    type Target = Command<'a>;

    fn deref(&self) -> &Command<'a> {
        &self.command
    }
}

impl<'a> Run<'a> {
    pub fn of(effect: &'a Effect) -> Option<Self> {
        let Action::Run(argv) = &effect.action else {
            return None;
        };
        let (name, arguments) = argv.split_first()?;
        Some(Self {
            command: Command::parse(&name.text, arguments),
            site: &effect.site,
        })
    }

    /// Where an argument leads from the folder that the program is started in.
    pub fn resolve(&self, name: &str) -> String {
        (self.site.cwd.as_ref()).map_or_else(|| path::tidy(name), |cwd| path::resolve(cwd, name))
    }

    /// The operands, as paths.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.operands().map(|name| self.resolve(name))
    }

    /// Whether it is asked for its version or its usage, and for nothing else.
    pub fn only_tells(&self) -> bool {
        matches!(self.arguments, [only] if among(&only.text, "-V -v --version version -h --help"))
    }

    /// The command with the values that are known.
    pub fn shown(&self) -> String {
        let arguments = Value::join(self.arguments, " ").text;
        clipped(&format!("{} {arguments}", self.program), 200)
    }
}

/// The lines of a settings file that are not comments, in lower case.
pub fn settings(content: &Value) -> impl Iterator<Item = String> {
    settings_as_written(content).map(|line| line.trim().to_ascii_lowercase())
}

/// The same, with their case and indentation.
pub fn settings_as_written(content: &Value) -> impl Iterator<Item = &str> {
    let is_setting = |line: &str| !line.is_empty() && !line.starts_with(['#', ';']);
    content
        .text
        .lines()
        .filter(move |line| is_setting(line.trim()))
}

/// The key and the value of `key value`, `key=value` or `key = "value"`.
pub fn key_and_value(line: &str) -> (&str, &str) {
    let (key, value) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
    (key, value.trim_matches([' ', '\t', '=', '"', '\'']))
}

//! Works out words and variables, as far as they are literal.

use std::mem::{replace, take};
use std::slice;

use super::calls::is_hook;
use super::scope::Hidden;
use super::syntax::{Assignment, Edit, Expansion, Node, Part, Word};
use super::walk::{Input, Walker};
use crate::shell::effects::{Action, Source, Value, network, path};

const LONG_LIST: usize = 16;
const BLANKS: [char; 3] = [' ', '\t', '\n'];

impl Walker<'_> {
    /// The arguments that `words` become.
    pub fn fields(&mut self, words: &[Word], input: &Input) -> Vec<Value> {
        let mut fields = Vec::new();
        for word in words {
            let mut field: Option<Value> = None;
            for part in word {
                let (values, quoted) = self.part(part, input);
                for (index, value) in values.iter().enumerate() {
                    if index > 0 {
                        fields.extend(field.take());
                    }
                    if quoted {
                        field.get_or_insert_default().push(value);
                        continue;
                    }
                    self.spend(value.text.matches(BLANKS).count() * size_of::<Value>());
                    for (index, piece) in value.text.split(BLANKS).enumerate() {
                        if index > 0 {
                            fields.extend(field.take());
                        }
                        if !piece.is_empty() || field.is_some() || word.len() > 1 {
                            field.get_or_insert_default().push(&value.retold(piece));
                        }
                    }
                }
            }
            fields.extend(field);
        }
        self.spend(fields.len() * size_of::<Value>());
        self.name(words, &fields);
        fields
    }

    /// A word where it is not split: in an assignment or a redirection.
    pub fn single(&mut self, word: &Word, input: &Input) -> Value {
        let mut value = Value::default();
        for part in word {
            value.push(&Value::join(&self.part(part, input).0, " "));
        }
        self.name(slice::from_ref(word), slice::from_ref(&value));
        value
    }

    fn part(&mut self, part: &Part, input: &Input) -> (Vec<Value>, bool) {
        match part {
            Part::Literal(text) => (vec![text.as_str().into()], true),
            Part::Expansion { .. } if self.is_spent() => (vec![Value::unknown()], true),
            Part::Expansion { of, quoted } => {
                let mut values = self.expansion(of, *quoted, input);
                for value in &mut values {
                    value.doubtful |= value.text.is_empty();
                    self.spend(value.text.len() + size_of::<Value>());
                }
                (values, *quoted)
            }
        }
    }

    fn expansion(&mut self, expansion: &Expansion, quoted: bool, input: &Input) -> Vec<Value> {
        let value = match expansion {
            Expansion::Variable {
                name,
                index,
                fallback,
                assigns,
            } => {
                let is_assigned = self.variables.get(name).is_some();
                // An earlier `:=` may never have run.
                let is_default = self.variables.binding(name).is_some_and(|it| it.is_default);
                let mut values = self.variable(name);
                if let Some(index) = *index {
                    // A key, or a computed index, may pick any element.
                    let any = || Value::derived(values.iter().filter(|_| name != "@"));
                    values = vec![values.get(index).cloned().unwrap_or_else(any)];
                }
                let Some(fallback) = fallback else {
                    if name == "@" && self.site.trigger().is_some() {
                        let given = values.iter_mut().filter(|value| !value.is_known());
                        given.for_each(|value| *value = take(value).with(Source::Arguments));
                    }
                    return values;
                };
                // Most people do not set the variables that change an installer's defaults.
                let fallback = self.single(fallback, input);
                let is_unset = |value: &Value| {
                    is_default
                        || value.text.is_empty()
                        || (!is_assigned && *value == Value::unknown())
                };
                if fallback.text.is_empty() || !values.iter().all(is_unset) {
                    return values;
                }
                if *assigns && index.is_none() {
                    self.set(name, vec![fallback.clone()]);
                    self.variables.mark_default(name);
                }
                fallback
            }
            Expansion::Joined(list) => {
                let values = self.expansion(list, quoted, input);
                if !quoted {
                    return values;
                }
                // Not by IFS, of which the reader cannot be sure.
                Value::join(&values, " ")
            }
            Expansion::Trimmed { words, at_end } => {
                let (values, pattern) = (
                    self.fields(&words[..1], input),
                    self.single(&words[1], input),
                );
                return values
                    .iter()
                    .map(|it| trimmed(it, &pattern, *at_end))
                    .collect();
            }
            Expansion::Edited {
                name,
                edit:
                    Edit::Substring {
                        offset,
                        length,
                        of_list: true,
                    },
            } => return self.slice(name, *offset, *length),
            Expansion::Edited { name, edit } => {
                let value = Value::join(&self.variable(name), " ");
                self.edited(&value, edit, input)
            }
            Expansion::Command(body) => self.subshell(|walker| walker.captured(body, input)),
            Expansion::Inline(body) => self.aside(|walker| walker.captured(body, input)),
            Expansion::Process { body, reads } => {
                let site = self.site.clone();
                // As after `tee`, it may be given the command's own input.
                let input = match (reads, input) {
                    (true, Input::Data(piped)) => &Input::Data(Value::derived([piped])),
                    (true, Input::Script) => &Input::Data(Value::unknown()),
                    (false, _) => input,
                };
                let output = self.subshell(|walker| walker.node(body, input));
                self.site = site;
                self.files.anonymous(output).into()
            }
            Expansion::After(words, expansion) => {
                self.fields(words, input);
                return self.expansion(expansion, quoted, input);
            }
            Expansion::Document(body) => match body.get() {
                Some(word) => self.single(word, input),
                None => Value::unknown(),
            },
            Expansion::Other(words) => {
                let values: Vec<Value> =
                    words.iter().map(|word| self.single(word, input)).collect();
                Value::derived(&values)
            }
        };
        vec![value]
    }

    fn captured(&mut self, body: &Node, input: &Input) -> Value {
        let (site, capturing) = (self.site.clone(), replace(&mut self.capturing, true));
        let mut output = self.node(body, input);
        (self.site, self.capturing) = (site, capturing);
        let length = output.text.trim_end_matches('\n').len();
        output.text.truncate(length);
        output
    }

    fn slice(&mut self, name: &str, offset: usize, length: Option<usize>) -> Vec<Value> {
        let mut list = self.variable(name);
        self.spend(Value::weight(&list));
        // An unknown last item may stand for any number of them.
        let more = list.last().filter(|it| it.is_opaque()).cloned();
        if name == "@" {
            list.insert(0, Value::unknown());
        }
        // So may a download, of which only some is then skipped.
        if list.iter().take(offset).any(|it| it.download().is_some()) {
            return vec![Value::derived(&list)];
        }
        if offset >= list.len() {
            return Vec::from_iter(more);
        }
        list.drain(offset..)
            .take(length.unwrap_or(usize::MAX))
            .collect()
    }

    fn edited(&mut self, value: &Value, edit: &Edit, input: &Input) -> Value {
        match edit {
            Edit::Alternative(word) => self.single(word, input).doubted(),
            Edit::Substring { offset, length, .. } if value.is_known() => {
                let rest = value.text.chars().skip(*offset);
                value.retold(String::from_iter(rest.take(length.unwrap_or(usize::MAX))))
            }
            Edit::Substring { .. } => Value::derived([value]),
            Edit::Replace {
                pattern,
                replacement,
                all,
            } => {
                let (pattern, replacement) =
                    (self.single(pattern, input), self.single(replacement, input));
                if !is_plain(&pattern) {
                    return Value::derived([value, &replacement]);
                }
                let pieces = value
                    .text
                    .splitn(if *all { usize::MAX } else { 2 }, &pattern.text);
                self.spend(pieces.clone().count() * size_of::<Value>());
                Value::join(
                    &pieces.map(|piece| value.retold(piece)).collect::<Vec<_>>(),
                    &replacement.text,
                )
            }
        }
    }

    pub fn variable(&self, name: &str) -> Vec<Value> {
        let mut values = self.variables.get(name).cloned().unwrap_or_else(|| {
            vec![match name {
                "HOME" => "~".into(),
                "USER" | "LOGNAME" | "SUDO_USER" => path::USER.into(),
                "PWD" => self.files.cwd.as_str().into(),
                "TMPDIR" => "/tmp".into(),
                "IFS" => " ".into(),
                "XDG_CONFIG_HOME" => "~/.config".into(),
                "XDG_STATE_HOME" => "~/.local/state".into(),
                "HISTFILE" => "~/.bash_history".into(),
                "BASH_COMMAND" => {
                    Value::from_source(Source::Typed("the commands that the user types"))
                }
                _ => Value::unknown(),
            }]
        });
        // It keeps its name, since installers set it from an option or from itself.
        if network::is_token(name)
            && let [value] = &mut values[..]
            && !value.is_known()
        {
            *value = take(value).with(Source::Token(name.to_owned()));
        }
        values
    }

    pub fn assign(&mut self, assignment: &Assignment, is_local: bool, input: &Input) {
        let name = &assignment.name;
        self.keep_values(assignment);
        self.single(&assignment.index, input);
        let mut values = match &assignment.words[..] {
            [word] if !assignment.array => vec![self.single(word, input)],
            words => self.fields(words, input),
        };
        // A list grows in place, or many appends would cost their square.
        if assignment.append
            && assignment.array
            && !is_local
            && self
                .variables
                .get(name)
                .is_some_and(|it| it.len() >= LONG_LIST)
            && let Some(list) = self.variables.get_mut(name)
        {
            values
                .iter_mut()
                .for_each(|value| value.doubtful |= self.conditional);
            list.extend(values.iter().cloned());
            return self.announce(name, &values);
        }
        if assignment.append {
            values.splice(0..0, self.variables.get(name).cloned().unwrap_or_default());
            if !assignment.array {
                values = vec![Value::join(&values, "")];
            }
            // What it replaces is kept at the end, as the list may have had holes.
            if let Some(at) = assignment.position().filter(|at| *at < values.len()) {
                let last = values.len() - 1;
                values.swap(at, last);
            }
        }
        if is_local {
            self.hide(name);
        }
        self.set(name, values);
    }

    /// Makes a variable local to the running function.
    pub fn hide(&mut self, name: &str) {
        if let Some(hidden) = self.hidden.last_mut() {
            hidden.push((name.to_owned(), self.variables.take(name)));
        }
    }

    /// Gives what `body` hides, for the caller to restore after one command.
    pub fn hiding(&mut self, body: impl FnOnce(&mut Self)) -> Hidden {
        self.hidden.push(Vec::new());
        body(self);
        self.hidden.pop().unwrap_or_default()
    }

    /// Gives a variable these values, with no effect of its own.
    pub fn bind(&mut self, name: &str, values: Vec<Value>) {
        let variable = self.branches.bind(values, self.variables.take(name));
        self.variables.put(name, variable);
    }

    /// The effects of giving a variable these values.
    fn announce(&mut self, name: &str, values: &[Value]) {
        let value = Value::join(values, " ");
        self.spend(value.text.len() + size_of_val(values));
        if name == "PROMPT_COMMAND" {
            self.branch(|walker| walker.evaluate(&value, &Input::nothing()));
        }
        if name.strip_suffix("_functions").is_some_and(is_hook) {
            self.hooks.extend(values.iter().map(|it| it.text.clone()));
        }
        // Only such names reach other programs.
        if !name.contains(|c: char| c.is_ascii_lowercase())
            || name.ends_with("_proxy")
            || name.starts_with("npm_")
        {
            self.emit(Action::Set {
                name: name.to_owned(),
                value,
            });
        }
    }

    pub fn set(&mut self, name: &str, mut values: Vec<Value>) {
        self.announce(name, &values);
        let is_empty = values.iter().all(|value| value.text.is_empty());
        if self.conditional
            && let Some(earlier) = self.variables.get(name)
            && *earlier != values
        {
            // Of two possible values, the one that is not empty says more.
            if is_empty {
                values.clone_from(earlier);
                self.spend(Value::weight(&values));
            }
            values.iter_mut().for_each(|value| value.doubtful = true);
        }
        self.bind(name, values);
    }
}

fn is_plain(pattern: &Value) -> bool {
    pattern.is_known() && !pattern.text.is_empty() && !path::is_pattern(&pattern.text)
}

fn trimmed(value: &Value, pattern: &Value, at_end: bool) -> Value {
    // An extended glob or an escape is not literal either.
    if !is_plain(pattern) || pattern.text.contains(['(', '\\']) {
        return Value::derived([value, pattern]);
    }
    let rest = match at_end {
        true => value.text.strip_suffix(&pattern.text),
        false => value.text.strip_prefix(&pattern.text),
    };
    let mut trimmed = value.retold(rest.unwrap_or(&value.text));
    // The value may be a guess, as that of `readlink` is, and a shorter path is a graver one.
    trimmed.doubtful |= pattern.doubtful || pattern.text != "/";
    trimmed
}

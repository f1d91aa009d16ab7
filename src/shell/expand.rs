//! Works out words and variables, as far as they are literal.

use std::mem::{replace, take};
use std::slice;

use super::syntax::{Assignment, Edit, Expansion, Part, Word};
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
                let mut values = self.expansion(of, input);
                for value in &mut values {
                    value.doubtful |= value.text.is_empty();
                    self.spend(value.text.len() + size_of::<Value>());
                }
                (values, *quoted)
            }
        }
    }

    fn expansion(&mut self, expansion: &Expansion, input: &Input) -> Vec<Value> {
        let value = match expansion {
            Expansion::Variable {
                name,
                index,
                fallback,
            } => {
                let is_assigned = self.variables.contains_key(name);
                let mut values = self.variable(name);
                if let Some(index) = *index {
                    values = vec![values.get(index).cloned().unwrap_or_else(Value::unknown)];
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
                    value.text.is_empty() || (!is_assigned && *value == Value::unknown())
                };
                if fallback.text.is_empty() || !values.iter().all(is_unset) {
                    return values;
                }
                fallback
            }
            Expansion::Edited { name, edit } => {
                let value = Value::join(&self.variable(name), " ");
                self.edited(&value, edit, input)
            }
            Expansion::Command(body) => {
                let (site, capturing) = (self.site.clone(), replace(&mut self.capturing, true));
                let mut output = self.subshell(|walker| walker.node(body, input));
                (self.site, self.capturing) = (site, capturing);
                output
                    .text
                    .truncate(output.text.trim_end_matches('\n').len());
                output
            }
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
                return self.expansion(expansion, input);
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

    fn edited(&mut self, value: &Value, edit: &Edit, input: &Input) -> Value {
        match edit {
            Edit::Alternative(word) => self.single(word, input).doubted(),
            Edit::Substring { offset, length } if value.is_known() => {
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
                let is_plain = pattern.is_known()
                    && !pattern.text.is_empty()
                    && !pattern.text.contains(['*', '?', '[']);
                if !is_plain {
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
            && let Some(list) = self.variables.get_mut(name)
            && list.len() >= LONG_LIST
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
        }
        if is_local {
            self.hide(name);
        }
        self.set(name, values);
    }

    /// Makes a variable local to the running function.
    pub fn hide(&mut self, name: &str) {
        if let Some(hidden) = self.hidden.last_mut() {
            hidden.push((name.to_owned(), self.variables.remove(name)));
        }
    }

    /// The effects of giving a variable these values.
    fn announce(&mut self, name: &str, values: &[Value]) {
        let value = Value::join(values, " ");
        self.spend(value.text.len() + size_of_val(values));
        if name == "PROMPT_COMMAND" {
            self.branch(|walker| walker.evaluate(&value, &Input::nothing()));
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
            && let Some(earlier) = self.variables.get_mut(name)
            && *earlier != values
        {
            // Of two possible values, the one that is not empty says more.
            if is_empty {
                values = take(earlier);
            }
            values.iter_mut().for_each(|value| value.doubtful = true);
        }
        self.variables.insert(name.to_owned(), values);
    }
}

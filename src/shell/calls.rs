//! What a command's name stands for: each function or variable that a branch may have left.

use std::collections::HashSet;
use std::rc::Rc;

use super::syntax::{Expansion, Node, Part, Word};
use super::walk::{Function, Input, OVERHEAD, RESERVE, Walker};
use crate::shell::effects::{Action, Value, among};

/// After so many calls of a function, one that repeats an earlier call is not followed.
const MAX_CALLS: u32 = 64;
/// Functions of zsh, and aliases of tcsh, that the shell calls by itself.
const HOOKS: &str = "precmd preexec chpwd periodic zshexit zshaddhistory postcmd cwdcmd";

/// Whether a function or an alias of this name runs unasked.
pub fn is_hook(name: &str) -> bool {
    among(name, HOOKS) || name.starts_with("TRAP")
}

impl Walker<'_> {
    pub fn define(&mut self, name: &str, body: &Rc<Node>, line: u32) -> Value {
        self.locate(line);
        self.site.command = Some(format!("{name}()").into());
        self.emit(Action::Define {
            name: name.to_owned(),
            body: String::new(),
        });
        self.branch(|walker| walker.call_if_uncalled(name));
        // fish has too many ways to call one unasked.
        if self.in_fish {
            self.hooks.push(name.to_owned());
        }
        let earlier = self.functions.remove(name).map(|it| it.body);
        let function = Function {
            body: self.branches.bind(Rc::clone(body), earlier),
            calls: 0,
            seen: HashSet::new(),
        };
        self.functions.insert(name.to_owned(), function);
        Value::default()
    }

    /// Its earlier definitions were read when it replaced them.
    pub fn call_if_uncalled(&mut self, name: &str) -> Value {
        if let Some(function) = self.functions.get_mut(name).filter(|it| it.calls == 0) {
            function.calls += 1;
            let body = Rc::clone(&function.body.value);
            self.enter(name, &body, &[Value::unknown()], &Input::nothing());
        }
        Value::default()
    }

    pub fn call_hooks(&mut self) -> Value {
        let by_name = self.functions.keys().filter(|it| is_hook(it)).cloned();
        let mut hooks = Vec::from_iter(by_name);
        // One may register another.
        while let Some(name) = self.hooks.pop().or_else(|| hooks.pop()) {
            if self.functions.get(&name).is_some_and(|it| it.calls == 0) {
                self.command(&[name.into(), Value::unknown()], &Input::nothing());
            }
        }
        Value::default()
    }

    /// Runs a function, a builtin or a program, and gives what it prints.
    pub fn command(&mut self, argv: &[Value], input: &Input) -> Value {
        let Some((Value { text: name, .. }, arguments)) = argv.split_first() else {
            return Value::default();
        };
        // A wrapper that has a program's name calls that program, or else it recurses.
        let function = self.functions.get_mut(name);
        let Some(function) = function.filter(|_| !self.running.contains(name)) else {
            return self.execute(argv, input);
        };
        let call = (self.site.command.clone(), Value::join(arguments, "\0").text);
        let is_affordable = function.calls < MAX_CALLS && self.budget > RESERVE;
        if !function.seen.insert(call) && !is_affordable {
            return Value::derived(arguments);
        }
        function.calls += 1;
        let choices = self.branches.choices(&function.body).into_iter();
        let bodies = Vec::from_iter(choices.map(Option::<&_>::cloned));
        self.spend((bodies.len() - 1) * OVERHEAD);
        let mut seen = HashSet::new();
        let bodies = bodies
            .iter()
            .filter(|it| seen.insert(it.as_ref().map(Rc::as_ptr)));
        self.each_of(&Vec::from_iter(bodies), |walker, body| match body {
            Some(body) => walker.enter(name, body, arguments, input),
            // Most often no program has that name, and then nothing is printed.
            None => Some(walker.execute(argv, input))
                .filter(|output| output.download().is_some())
                .unwrap_or_default(),
        })
    }

    fn enter(&mut self, name: &str, body: &Node, arguments: &[Value], input: &Input) -> Value {
        self.spend(Value::weight(arguments));
        let (site, returned) = (self.site.clone(), self.returned);
        self.site.within.get_or_insert_with(|| name.into());
        self.running.push(name.to_owned());
        let mut output = Value::default();
        let hidden = self.hiding(|walker| {
            walker.hide("@");
            walker.bind("@", arguments.to_vec());
            output = walker.nested(|walker| walker.node(body, input));
        });
        self.variables.restore(hidden);
        self.running.pop();
        (self.site, self.returned) = (site, returned);
        output
    }

    /// What else the word that is now `words` may be, if it is a variable such as `$sh_c`.
    pub fn other_commands(&mut self, word: &[Word], words: &[Value]) -> Vec<Vec<Value>> {
        let [word] = word else { return Vec::new() };
        let [
            Part::Expansion {
                of:
                    Expansion::Variable {
                        name, index: None, ..
                    },
                quoted,
            },
        ] = &word[..]
        else {
            return Vec::new();
        };
        let Some(binding) = self.variables.binding(name) else {
            return Vec::new();
        };
        // With no `$DRY_RUN` before it, the rest is a command. With no `$MANAGER`, it is none.
        // With two values, each branch most likely gives one.
        let choices = self.branches.choices(binding);
        let is_something =
            |it: &&&Vec<Value>| it.iter().any(|it| !it.text.is_empty() && !it.is_opaque());
        let is_idle = (words.first()).is_some_and(|it| among(&it.text, "echo printf : true false"))
            && choices.iter().flatten().filter(is_something).count() == 1;
        let mut seen = HashSet::from([Value::join(words, " ").text]);
        let (mut others, mut bytes) = (Vec::new(), 0);
        for values in choices.into_iter().skip(1) {
            let values = values.map_or(&[][..], Vec::as_slice);
            let whole = Value::join(values, " ").doubted();
            bytes += size_of::<Value>() + Value::weight(values);
            let is_nothing = whole.text.is_empty() || whole.is_opaque();
            if (is_idle || !is_nothing) && seen.insert(whole.text.clone()) {
                others.push(match quoted {
                    true => values.to_vec(),
                    false => {
                        Vec::from_iter(whole.text.split_whitespace().map(|it| whole.retold(it)))
                    }
                });
            }
        }
        self.spend(bytes);
        others
    }

    /// Runs `argv`, and also with each of `others` for its first `named` words.
    pub fn one_of(
        &mut self,
        others: &[Vec<Value>],
        argv: &[Value],
        named: usize,
        input: &Input,
    ) -> Value {
        if others.is_empty() {
            return self.command(argv, input);
        }
        let (first, rest) = argv.split_at(named);
        let starts = Vec::from_iter([first].into_iter().chain(others.iter().map(Vec::as_slice)));
        self.each_of(&starts, |walker, start| {
            walker.spend(OVERHEAD + Value::weight(rest));
            walker.command(&[start, rest].concat(), input)
        })
    }

    /// Runs each of `choices`, of which a shell runs one. The first has the last word.
    fn each_of<T>(&mut self, choices: &[T], mut run: impl FnMut(&mut Self, &T) -> Value) -> Value {
        let [first, others @ ..] = choices else {
            return Value::default();
        };
        let mut outputs = Vec::new();
        for other in others {
            if self.is_spent() {
                break;
            }
            outputs.push(self.subshell(|walker| run(walker, other)));
        }
        let end = self.end;
        let mut output = run(self, first);
        let says = |it: &Value| (it.download().is_some(), !it.text.is_empty());
        for mut other in outputs {
            self.end = end;
            if says(&other) > says(&output) {
                std::mem::swap(&mut output, &mut other);
            }
            output.inherit(&other);
        }
        output
    }
}

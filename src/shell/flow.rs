//! Follows every branch of a program once, and each function with the arguments of its calls.

use std::collections::HashSet;
use std::mem::replace;
use std::rc::Rc;
use std::sync::Arc;

use super::Problem;
use super::syntax::{Node, Simple, Word};
use super::walk::{End, Function, Input, MAX_DEPTH, OVERHEAD, RESERVE, Walker};
use crate::shell::effects::{Action, UNKNOWN, Value};

/// After so many calls of a function, one that repeats an earlier call is not followed.
const MAX_CALLS: u32 = 64;

impl Walker<'_> {
    /// Gives what the node prints.
    pub fn node(&mut self, node: &Node, input: &Input) -> Value {
        if self.budget == 0 {
            return Value::unknown();
        }
        match node {
            Node::Simple(simple) => self.simple(simple, input),
            Node::Sequence(nodes) => {
                let mut output = Value::default();
                for node in nodes {
                    output.push(&self.node(node, input));
                }
                output
            }
            Node::Pipeline(stages) => self.pipeline(stages, input),
            Node::Branch(body) => self.branch(|walker| walker.node(body, input)),
            Node::Subshell(body) => self.subshell(|walker| walker.node(body, input)),
            Node::Background(body) => {
                let background = replace(&mut self.site.background, true);
                let output = self.subshell(|walker| walker.node(body, &Input::nothing()));
                self.site.background = background;
                output
            }
            Node::For { name, words, body } => {
                self.branch(|walker| walker.each(name, words, body, input))
            }
            Node::Function { name, body, line } => self.define(name, body, *line),
            Node::Redirected { body, redirects } => {
                self.redirected(redirects, input, |walker, input| walker.node(body, input))
            }
        }
    }

    fn define(&mut self, name: &str, body: &Rc<Node>, line: u32) -> Value {
        self.locate(line);
        self.site.command = Some(format!("{name}()").into());
        self.emit(Action::Define {
            name: name.to_owned(),
            body: String::new(),
        });
        // Another branch may have defined it otherwise.
        self.branch(|walker| walker.call_if_uncalled(name));
        let function = Function {
            body: Rc::clone(body),
            calls: 0,
            seen: HashSet::new(),
        };
        self.functions.insert(name.to_owned(), function);
        Value::default()
    }

    pub fn call_if_uncalled(&mut self, name: &str) -> Value {
        if self.functions.get(name).is_some_and(|it| it.calls == 0) {
            self.call(name, vec![Value::unknown()], &Input::nothing());
        }
        Value::default()
    }

    fn simple(&mut self, simple: &Simple, input: &Input) -> Value {
        self.spend(OVERHEAD);
        self.locate(simple.line);
        // Inside a helper such as `run() { "$@"; }`, the call says more than the body.
        if self.running.is_empty() || !simple.written.contains("$@") {
            self.site.command = Some(Arc::clone(&simple.written));
        }
        let argv = self.fields(&simple.words, input);
        let is_local = argv
            .first()
            .is_some_and(|name| matches!(&*name.text, "local" | "declare" | "typeset"));
        for assignment in &simple.assignments {
            self.assign(assignment, is_local, input);
        }
        if matches!(&argv[..], [only] if only.text == "exec") {
            self.open_descriptors(&simple.redirects, input);
            return Value::default();
        }
        let output = self.redirected(&simple.redirects, input, |walker, input| {
            walker.command(&argv, input)
        });
        // A redirection can fail, and `exit` refuses a second argument: the shell then goes on.
        let name = simple.written.split(' ').next().unwrap_or_default();
        self.returned |= argv.first().is_some_and(|name| name.text == "return");
        let exits = matches!((name, argv.len()), ("exit", 1 | 2) | ("exec", 2..))
            && (simple.redirects.is_empty() || name == "exec")
            && !(self.conditional || self.returned || self.may_outlive_exit);
        // Bash gives up a whole line at an error in arithmetic, and goes on with the next.
        self.may_skip_line |= simple.written.contains("$((");
        if exits {
            let is_sure =
                !(self.may_skip_line || self.has_shell_trap) && is_sure_end(&simple.written, &argv);
            self.end = self.end.max(if is_sure { End::Sure } else { End::Meant });
        }
        output
    }

    fn pipeline(&mut self, stages: &[Node], input: &Input) -> Value {
        let mut flowing = input.clone();
        let mut output = Value::default();
        for stage in stages {
            output = self.subshell(|walker| walker.node(stage, &flowing));
            self.spend(output.text.len());
            flowing = Input::Data(output.clone());
        }
        output
    }

    fn each(&mut self, name: &str, words: &[Word], body: &Node, input: &Input) -> Value {
        let mut values = self.fields(words, input);
        values.dedup();
        if values.is_empty() {
            values.push(Value::unknown());
        }
        let mut output = Value::default();
        for value in values {
            self.variables.insert(name.to_owned(), vec![value]);
            output.push(&self.node(body, input));
            if self.is_spent() {
                break;
            }
        }
        output
    }

    /// Runs the function `name`, if there is one.
    pub fn call(&mut self, name: &str, arguments: Vec<Value>, input: &Input) -> Option<Value> {
        let function = self.functions.get_mut(name)?;
        // A wrapper that has a program's name calls that program, or else it recurses.
        if self.running.iter().any(|running| running == name) {
            return None;
        }
        let call = (
            self.site.command.clone(),
            Value::join(&arguments, "\0").text,
        );
        let size = call.1.len();
        let is_affordable = function.calls < MAX_CALLS && self.budget > RESERVE;
        if !function.seen.insert(call) && !is_affordable {
            return Some(Value::derived(&arguments));
        }
        function.calls += 1;
        let body = Rc::clone(&function.body);
        self.spend(size);
        let site = self.site.clone();
        self.site.within.get_or_insert_with(|| name.into());
        self.running.push(name.to_owned());
        self.hidden.push(vec![(
            "@".to_owned(),
            self.variables.insert("@".to_owned(), arguments),
        )]);
        let returned = self.returned;
        let output = self.nested(|walker| walker.node(&body, input));
        for (name, value) in self.hidden.pop().into_iter().flatten().rev() {
            match value {
                Some(value) => self.variables.insert(name, value),
                None => self.variables.remove(&name),
            };
        }
        self.running.pop();
        (self.site, self.returned) = (site, returned);
        Some(output)
    }

    pub fn branch(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let (conditional, cwd) = (replace(&mut self.conditional, true), self.files.cwd.clone());
        let output = body(self);
        self.conditional = conditional;
        if self.files.cwd != cwd {
            self.files.cwd = UNKNOWN.to_string();
        }
        if self.capturing && !output.text.is_empty() {
            Value::derived([&output])
        } else {
            output
        }
    }

    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let (cwd, end) = (self.files.cwd.clone(), self.end);
        let output = body(self);
        (self.files.cwd, self.end) = (cwd, end);
        output
    }

    /// Runs `body` one level deeper, unless calls and wrappers are nested beyond reason.
    pub fn nested(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.depth >= MAX_DEPTH {
            self.unread(Problem::TooDeep);
            return Value::unknown();
        }
        self.depth += 1;
        let output = body(self);
        self.depth -= 1;
        output
    }
}

/// Whether an `exit` or an `exec` cannot return. `exec "$@"` may have nothing to start.
fn is_sure_end(written: &str, argv: &[Value]) -> bool {
    let mut words = written.split_whitespace();
    let leading = argv.iter().skip(1);
    let mut leading = leading.take_while(|it| !it.text.starts_with('-'));
    match (words.next(), words.next().unwrap_or_default()) {
        (Some("exit"), _) => !argv.iter().any(|it| it.text.starts_with("--")),
        (Some("exec"), first) => {
            first.starts_with("\"$") && !first.contains('@') && leading.clone().next().is_some()
                || leading.any(|it| !it.text.is_empty() && !it.is_opaque())
        }
        _ => false,
    }
}

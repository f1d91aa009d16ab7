//! Follows every branch of a program once.

use std::mem::replace;
use std::sync::Arc;

use super::Problem;
use super::syntax::{Node, Simple, Word};
use super::walk::{End, Input, MAX_DEPTH, OVERHEAD, Walker};
use crate::shell::effects::{Value, among};

/// An assignment beside one of these outlasts it, in bash or in dash.
const KEEP_ASSIGNMENTS: &str = "local declare typeset export readonly : . source eval exec set shift times trap unset break continue return";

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

    fn simple(&mut self, simple: &Simple, input: &Input) -> Value {
        self.spend(OVERHEAD);
        self.locate(simple.line);
        // Inside a helper such as `run() { "$@"; }`, the call says more than the body.
        if self.running.is_empty() || !simple.written.contains("$@") {
            self.site.command = Some(Arc::clone(&simple.written));
        }
        let (first, rest) = simple.words.split_at(simple.words.len().min(1));
        let mut argv = self.fields(first, input);
        let others = self.other_commands(first, &argv);
        let named = argv.len();
        argv.extend(self.fields(rest, input));
        let program = argv.first().map_or("", |name| &name.text);
        // Words that are not known may come to nothing, which leaves only the assignments.
        let is_empty = argv.iter().all(|it| it.text.is_empty() || it.is_opaque());
        let (lasting, passing) = match is_empty || among(program, KEEP_ASSIGNMENTS) {
            true => (&simple.assignments[..], &[][..]),
            false => (&[][..], &simple.assignments[..]),
        };
        for assignment in lasting {
            self.assign(assignment, among(program, "local declare typeset"), input);
        }
        if matches!(&argv[..], [only] if only.text == "exec") {
            self.open_descriptors(&simple.redirects, input);
            return Value::default();
        }
        let output = self.redirected(&simple.redirects, input, |walker, input| {
            let mut hidden = walker
                .hiding(|walker| passing.iter().for_each(|it| walker.assign(it, true, input)));
            let output = walker.one_of(&others, &argv, named, input);
            hidden.retain(|(name, _)| !walker.variables.outlasts(name));
            walker.variables.restore(hidden);
            output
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
        for (index, stage) in stages.iter().enumerate() {
            let run = |walker: &mut Self| walker.node(stage, &flowing);
            // zsh, ksh and bash with `lastpipe` run the last one themselves.
            output = match index + 1 == stages.len() {
                true => self.aside(run),
                false => self.subshell(run),
            };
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
            self.bind(name, vec![value]);
            output.push(&self.node(body, input));
            if self.is_spent() {
                break;
            }
        }
        output
    }

    pub fn branch(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let (conditional, cwd) = (replace(&mut self.conditional, true), self.files.cwd.clone());
        self.branches.enter();
        let output = body(self);
        self.branches.leave();
        self.conditional = conditional;
        if self.files.cwd != cwd {
            self.files.doubt_folder();
        }
        if self.capturing && !output.text.is_empty() {
            Value::derived([&output])
        } else {
            output
        }
    }

    pub fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        self.variables.fork();
        let output = self.aside(body);
        let copied = self.variables.rejoin();
        self.spend(copied);
        output
    }

    /// Runs code whose variables may last, but not its folder or its `exit`.
    pub fn aside(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let before = (
            self.files.cwd.clone(),
            self.files.likely_cwd.clone(),
            self.end,
        );
        self.branches.enter();
        let output = body(self);
        self.branches.leave();
        (self.files.cwd, self.files.likely_cwd, self.end) = before;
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

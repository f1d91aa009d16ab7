//! Follows every branch of a program once, with what is known of its variables and files.

use std::collections::{BTreeMap, HashMap};
use std::mem::{replace, take};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::lower::Lowering;
use super::programs::Files;
use super::statements::{Problem, Statements};
use super::syntax::{Node, Simple, Word};
use super::{Code, Job, Reading};
use crate::effects::{Action, Basis, Effect, Site, UNKNOWN, Value};

/// What one reading may spend, in bytes of values and effects. It bounds memory and time.
const BUDGET: usize = 96 << 20;
/// What a command or an effect costs apart from its text.
const OVERHEAD: usize = 256;
/// Calls and loops are followed for each value only while this much is left, so that they
/// cannot use up what the rest of the text needs.
const RESERVE: usize = BUDGET / 2;
const MAX_DEPTH: usize = 24;
const MAX_CALLS: u32 = 64;
const MAX_ROUNDS: usize = 24;

pub fn read_all(jobs: Vec<Job>, reading: &Mutex<Reading>, deadline: Instant) {
    let mut budget = BUDGET;
    for job in jobs {
        let mut walker = Walker::new(job.site, reading, budget, deadline);
        match job.code {
            Code::Script(text) => {
                walker.numbers_lines = true;
                walker.program(&text, &Input::Script);
            }
            Code::Text(text) => walker.program(&text, &Input::nothing()),
            Code::Planted(text, left) => {
                walker.files.left = left;
                walker.program(&text, &Input::nothing());
            }
            Code::Foreign { interpreter, text } => {
                drop(walker.interpret(&interpreter, &text.into(), &Input::nothing()))
            }
            Code::Call { argv, cwd } => {
                walker.files.cwd = cwd;
                walker.perform(&argv, &Input::Data(Value::unknown()));
            }
        }
        budget = walker.budget;
        if walker.is_spent() {
            return walker.unread(Problem::TooLong);
        }
    }
}

/// A command's standard input.
#[derive(Clone)]
pub enum Input {
    /// The pipe that carries the script itself.
    Script,
    Data(Value),
}

impl Input {
    pub fn nothing() -> Self {
        Self::Data(Value::default())
    }
}

struct Function {
    body: Rc<Node>,
    calls: u32,
}

pub struct Walker<'a> {
    pub site: Site,
    /// A scalar is a list of one. `@` holds the positional parameters.
    pub variables: HashMap<String, Vec<Value>>,
    /// The values that `local` has hidden in each running function.
    pub hidden: Vec<Vec<(String, Option<Vec<Value>>)>>,
    pub files: Files,
    /// Descriptors that `exec` has opened, and their paths.
    pub descriptors: HashMap<i32, String>,
    /// Whether the command may not run.
    pub conditional: bool,
    /// Whether output goes into a variable or a word.
    pub capturing: bool,
    /// Whether the script has certainly ended before this point.
    pub exited: bool,
    /// The last text that was printed, which is the prompt of a `read` without one.
    pub printed: String,
    /// Whether `exec` has replaced the standard input.
    pub has_other_stdin: bool,
    functions: BTreeMap<String, Function>,
    running: Vec<String>,
    depth: usize,
    numbers_lines: bool,
    has_unread: bool,
    budget: usize,
    deadline: Instant,
    reading: &'a Mutex<Reading>,
}

impl<'a> Walker<'a> {
    fn new(site: Site, reading: &'a Mutex<Reading>, budget: usize, deadline: Instant) -> Self {
        Self {
            site,
            variables: HashMap::new(),
            hidden: Vec::new(),
            files: Files::default(),
            descriptors: HashMap::new(),
            conditional: false,
            capturing: false,
            exited: false,
            printed: String::new(),
            has_other_stdin: false,
            functions: BTreeMap::new(),
            running: Vec::new(),
            depth: 0,
            numbers_lines: false,
            has_unread: false,
            budget,
            deadline,
            reading,
        }
    }

    fn program(&mut self, text: &str, input: &Input) {
        self.text(text, input, true);
        // A function that nothing is seen to call may be called by a name that is computed.
        (self.conditional, self.site.uncalled) = (true, true);
        let uncalled = self
            .functions
            .iter()
            .filter(|(_, function)| function.calls == 0);
        for name in uncalled.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            if self.functions[&name].calls == 0 {
                self.files.cwd = UNKNOWN.to_string();
                self.call(&name, vec![Value::unknown()], &Input::nothing());
            }
        }
    }

    /// Reads code that a command evaluates. Its effects keep that command's line.
    pub fn evaluate(&mut self, code: &Value, input: &Input) -> Value {
        if code.is_opaque() {
            return Value::derived([code]);
        }
        if self.depth >= MAX_DEPTH {
            self.unread(Problem::TooDeep);
            return Value::unknown();
        }
        self.spend(code.text.len());
        let (site, numbers_lines) = (self.site.clone(), take(&mut self.numbers_lines));
        if site.observed() {
            self.site.basis = Basis::Text;
        }
        self.depth += 1;
        let output = self.text(&code.text, input, code.is_known() && !code.doubtful);
        self.depth -= 1;
        (self.site, self.numbers_lines) = (site, numbers_lines);
        output
    }

    /// Only text that is `certain` to be what a shell will get is reported for its syntax.
    fn text(&mut self, text: &str, input: &Input, certain: bool) -> Value {
        let mut output = Value::default();
        for statement in Statements::new(text) {
            let problem = match statement {
                Ok((program, lines_before)) => {
                    let mut lowering = Lowering {
                        lines_before,
                        ..Lowering::default()
                    };
                    let node = lowering.program(&program);
                    drop(program);
                    output.push(&self.node(&node, input));
                    lowering.problem
                }
                Err(problem) => Some(problem),
            };
            if self.is_spent() || (self.exited && problem.is_some()) {
                break;
            }
            if let Some((problem, line)) =
                problem.filter(|(problem, _)| certain || *problem != Problem::Syntax)
            {
                self.locate(line);
                self.unread(problem);
            }
        }
        output
    }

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
            Node::Function { name, body, line } => {
                self.locate(*line);
                self.site.command = Some(format!("{name}()").into());
                self.emit(Action::Define {
                    name: name.clone(),
                    body: String::new(),
                });
                // Another branch may have defined it otherwise.
                if self
                    .functions
                    .get(name)
                    .is_some_and(|earlier| earlier.calls == 0)
                {
                    self.branch(|walker| {
                        walker
                            .call(name, vec![Value::unknown()], &Input::nothing())
                            .unwrap_or_default()
                    });
                }
                self.functions.insert(
                    name.clone(),
                    Function {
                        body: Rc::clone(body),
                        calls: 0,
                    },
                );
                Value::default()
            }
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
        self.redirected(&simple.redirects, input, |walker, input| {
            walker.command(&argv, input)
        })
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
        if values.is_empty() || values.len() > MAX_ROUNDS {
            let rest = values.split_off(values.len().min(MAX_ROUNDS));
            values.push(Value::derived(&rest));
        }
        let mut output = Value::default();
        for value in values {
            self.variables.insert(name.to_owned(), vec![value]);
            output.push(&self.node(body, input));
            if self.budget < RESERVE {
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
        let is_affordable = function.calls < MAX_CALLS && self.budget > RESERVE;
        if self.depth >= MAX_DEPTH || (function.calls > 0 && !is_affordable) {
            return Some(Value::derived(&arguments));
        }
        function.calls += 1;
        let body = Rc::clone(&function.body);
        let site = self.site.clone();
        self.site.within.get_or_insert_with(|| name.into());
        self.running.push(name.to_owned());
        self.hidden.push(vec![(
            "@".to_owned(),
            self.variables.insert("@".to_owned(), arguments),
        )]);
        // It may return before an `exit`.
        let exited = self.exited;
        self.depth += 1;
        let output = self.node(&body, input);
        self.depth -= 1;
        for (name, value) in self.hidden.pop().into_iter().flatten().rev() {
            match value {
                Some(value) => self.variables.insert(name, value),
                None => self.variables.remove(&name),
            };
        }
        self.running.pop();
        (self.site, self.exited) = (site, exited);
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
        let (cwd, exited) = (self.files.cwd.clone(), self.exited);
        let output = body(self);
        (self.files.cwd, self.exited) = (cwd, exited);
        output
    }

    /// Runs `body` one level deeper, unless wrappers are nested beyond reason.
    pub fn nested(&mut self, body: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.depth >= 2 * MAX_DEPTH {
            self.unread(Problem::TooDeep);
            return Value::unknown();
        }
        self.depth += 1;
        let output = body(self);
        self.depth -= 1;
        output
    }

    pub fn emit(&mut self, action: Action) {
        let size = match &action {
            Action::Run(argv) => argv
                .iter()
                .map(|word| word.text.len() + size_of::<Value>())
                .sum(),
            Action::File(file) => {
                file.path.len() + file.content().map_or(0, |content| content.text.len())
            }
            Action::Interpret { code: value, .. } | Action::Set { value, .. } => value.text.len(),
            _ => 0,
        };
        self.spend(OVERHEAD + size);
        let site = self.site.clone();
        self.reading().effects.push(Effect { action, site });
    }

    /// The text of `input`, for a command that reads it.
    pub fn consume(&mut self, input: &Input) -> Value {
        match input {
            Input::Data(value) => value.clone(),
            Input::Script => {
                if !self.exited && !self.has_other_stdin {
                    let site = self.site.clone();
                    self.reading().stdin_readers.push(site);
                }
                Value::unknown()
            }
        }
    }

    pub fn spend(&mut self, bytes: usize) {
        self.budget = self.budget.saturating_sub(bytes);
    }

    pub fn is_spent(&self) -> bool {
        self.budget == 0 || Instant::now() > self.deadline
    }

    fn unread(&mut self, problem: Problem) {
        if !self.exited && !replace(&mut self.has_unread, true) {
            let site = self.site.clone();
            self.reading().unread.push((problem, site));
        }
    }

    fn locate(&mut self, line: u32) {
        if self.numbers_lines {
            self.site.line = Some(line);
        }
    }

    fn reading(&self) -> MutexGuard<'a, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

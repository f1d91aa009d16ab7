//! The state of one reading: what is known of variables and files, and what is left to spend.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem::{replace, take};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lgtmit_sandbox::Moment;

use super::names::Namer;
use super::outline::Outliner;
use super::parse::Statements;
use super::programs::Files;
use super::scope::{Binding, Branches, Hidden, Variables};
use super::syntax::Node;
use super::{Code, Job, Problem, Reading, fish};
use crate::shell::effects::{Action, Basis, Effect, Site, Value, among};

/// What one reading may spend, in bytes of values and effects. It bounds memory and time.
const BUDGET: usize = 96 << 20;
/// What a command or an effect costs apart from its text.
pub const OVERHEAD: usize = 256;
/// What parsing a word costs, so that many texts are bounded as one is.
const TOKEN_COST: usize = 128;
/// A repeated call is followed only while this much is left for the rest of the text.
pub const RESERVE: usize = BUDGET / 2;
pub const MAX_DEPTH: usize = 64;

pub fn read_all(jobs: Vec<Job>, reading: &Mutex<Reading>, deadline: Moment) {
    let mut budget = BUDGET;
    for job in jobs {
        let mut walker = Walker::new(job.site, reading, budget, deadline);
        match job.code {
            Code::Script(text) => {
                walker.numbers_lines = true;
                walker.program(&text, &Input::Script);
                walker.reading().outline = take(&mut walker.outliner.outline).into();
            }
            Code::Text(text) => walker.program(&text, &Input::nothing()),
            Code::ForNames(text, around) => {
                walker.start_naming(around);
                walker.program(&text, &Input::nothing());
            }
            Code::Planted(text, left) => {
                if let Basis::Planted { path, .. } = &walker.site.basis {
                    walker.in_fish = fish::reads(path);
                    walker.is_piece = left
                        .get(&**path)
                        .is_some_and(|all| all.trim() != text.trim());
                }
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

/// Whether the script has ended before this point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    NotYet,
    /// It means to, but a shell may get past that.
    Meant,
    Sure,
}

pub struct Function {
    pub body: Binding<Rc<Node>>,
    pub calls: u32,
    /// The command and the arguments of each call.
    pub seen: HashSet<(Option<Arc<str>>, String)>,
}

pub struct Walker<'a> {
    pub site: Site,
    pub variables: Variables,
    pub branches: Branches,
    /// The values that `local` has hidden in each running function.
    pub hidden: Vec<Hidden>,
    pub files: Files,
    /// Descriptors that `exec` has opened, and their paths.
    pub descriptors: HashMap<i32, String>,
    /// Whether the command may not run.
    pub conditional: bool,
    /// Whether output goes into a variable or a word.
    pub capturing: bool,
    pub end: End,
    /// Whether a trap starts a shell, which would read on in the pipe.
    pub has_shell_trap: bool,
    /// Whether the running function may have returned before this point.
    pub returned: bool,
    /// Whether `exit` may mean something else, or another shell may read on after it.
    pub may_outlive_exit: bool,
    /// Whether the shell may have left the rest of this statement undone.
    pub may_skip_line: bool,
    /// Whether the command before has read from the pipe that carries the script.
    took_script: bool,
    /// Whether the code is for a shell with another language.
    pub in_dialect: bool,
    /// Whether it is planted code for fish.
    pub in_fish: bool,
    /// Whether the planted text is only some of what its file gains.
    is_piece: bool,
    /// The functions that were registered to run at a prompt or another event.
    pub hooks: Vec<String>,
    /// The last text that was printed, which is the prompt of a `read` without one.
    pub printed: String,
    /// Whether `exec` has replaced the standard input.
    pub has_other_stdin: bool,
    pub functions: BTreeMap<String, Function>,
    pub running: Vec<String>,
    /// The text and the arguments of each file that is being run.
    pub started: Vec<Vec<Value>>,
    pub depth: usize,
    pub namer: Option<Namer>,
    /// Whether the text is the script's own.
    numbers_lines: bool,
    outliner: Outliner,
    problems: Vec<Problem>,
    pub budget: usize,
    deadline: Moment,
    reading: &'a Mutex<Reading>,
}

impl<'a> Walker<'a> {
    fn new(site: Site, reading: &'a Mutex<Reading>, budget: usize, deadline: Moment) -> Self {
        Self {
            site,
            variables: Variables::default(),
            branches: Branches::default(),
            hidden: Vec::new(),
            files: Files::default(),
            descriptors: HashMap::new(),
            conditional: false,
            capturing: false,
            end: End::NotYet,
            has_shell_trap: false,
            returned: false,
            may_outlive_exit: false,
            may_skip_line: false,
            took_script: false,
            is_piece: false,
            in_dialect: false,
            in_fish: false,
            hooks: Vec::new(),
            started: Vec::new(),
            printed: String::new(),
            has_other_stdin: false,
            functions: BTreeMap::new(),
            running: Vec::new(),
            depth: 0,
            namer: None,
            numbers_lines: false,
            outliner: Outliner::default(),
            problems: Vec::new(),
            budget,
            deadline,
            reading,
        }
    }

    fn program(&mut self, text: &str, input: &Input) {
        // Planted text comes in fragments and in other shells' syntax.
        self.text(text, input, self.site.trigger().is_none());
        if self.site.starts_with_shells() {
            self.branch(Self::call_hooks);
        }
        // A function that nothing is seen to call may be called by a name that is computed.
        (self.conditional, self.site.uncalled) = (true, true);
        for name in Vec::from_iter(self.functions.keys().cloned()) {
            self.files.lose_folder();
            self.call_if_uncalled(&name);
        }
    }

    /// Reads code that a command evaluates. Its effects keep that command's line.
    pub fn evaluate(&mut self, code: &Value, input: &Input) -> Value {
        if code.is_opaque() {
            return Value::derived([code]);
        }
        if code.is_clipped() {
            self.unread(Problem::TooLong);
        }
        self.spend(code.text.len());
        let (site, numbers_lines) = (self.site.clone(), take(&mut self.numbers_lines));
        if site.observed() {
            self.site.basis = Basis::Text;
        }
        // A helper's branches may quote its arguments in ways that no real call meets.
        let start = &code.text[..code.text.floor_char_boundary(40)];
        let is_spelled_out = (site.command.as_ref()).is_some_and(|command| command.contains(start));
        let certain = code.is_known()
            && !code.doubtful
            && site.trigger().is_none()
            && (self.running.is_empty() || is_spelled_out);
        let end = self.end;
        let output = self.nested(|walker| walker.text(&code.text, input, certain));
        (self.site, self.numbers_lines, self.end) = (site, numbers_lines, end);
        output
    }

    /// Only text that is `certain` to be what a shell will get is reported for its syntax.
    fn text(&mut self, text: &str, input: &Input, certain: bool) -> Value {
        let mut output = Value::default();
        let rewritten = self.in_fish.then(|| fish::as_bash(text));
        let (mut statements, mut paid) = (Statements::new(rewritten.as_deref().unwrap_or(text)), 0);
        while !self.is_spent()
            && let Some(statement) = statements.next()
        {
            self.spend((statements.work - replace(&mut paid, statements.work)) * TOKEN_COST);
            // What follows an `exit` may be a payload. It is still read, in case the `exit` fails,
            // but only up to an error at which the shell would stop as well.
            match statement.problem {
                Some((problem, _)) if problem.is_syntax() && self.end != End::NotYet => {
                    match statement.node {
                        Some(_) => {}
                        None => break,
                    }
                }
                Some((problem, line)) if certain || !problem.is_syntax() => {
                    self.locate(line);
                    self.unread(match problem {
                        _ if problem.is_syntax() && self.in_dialect => Problem::Dialect,
                        Problem::CutShort if self.depth > 0 => Problem::Syntax,
                        _ => problem,
                    });
                }
                Some(_)
                    if self.site.starts_with_shells() && !self.site.uncalled && !self.is_piece =>
                {
                    self.unread(Problem::Fragment);
                }
                _ => {}
            }
            if let Some(node) = statement.node {
                if self.numbers_lines {
                    self.outliner.node(&node);
                    self.may_skip_line = false;
                }
                output.push(&self.node(&node, input));
            }
            if self.end != End::NotYet {
                if self.numbers_lines && self.end == End::Sure {
                    self.reading().dead_line.get_or_insert(statements.line);
                }
                statements.skip_encoded();
            }
        }
        output
    }

    pub fn emit(&mut self, action: Action) {
        let took_script = take(&mut self.took_script);
        self.may_outlive_exit |= match &action {
            Action::Define { name, .. } => among(name, "exit exec"),
            Action::Run(argv)
                if argv
                    .first()
                    .is_some_and(|name| among(&name.text, "enable shopt")) =>
            {
                argv.iter()
                    .any(|word| among(&word.text, "exit exec execfail extdebug"))
            }
            Action::Interpret { .. } => took_script,
            _ => false,
        };
        let size = match &action {
            Action::Run(argv) => Value::weight(argv),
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
                if self.end == End::NotYet && !self.has_other_stdin {
                    self.took_script = true;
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
        self.budget == 0 || Moment::now() > self.deadline
    }

    pub fn unread(&mut self, problem: Problem) {
        // After one syntax error, the next may be only its echo.
        let is_echo = |earlier: &Problem| {
            *earlier != Problem::Dialect && earlier.is_syntax() && problem.is_syntax()
        };
        if !self
            .problems
            .iter()
            .any(|earlier| *earlier == problem || is_echo(earlier))
        {
            self.problems.push(problem);
            let site = self.site.clone();
            self.reading().unread.push((problem, site));
        }
    }

    pub fn locate(&mut self, line: u32) {
        if self.numbers_lines {
            self.site.line = Some(line);
        }
    }

    fn reading(&self) -> MutexGuard<'a, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Commands that change the shell itself, or that run other commands.

use super::THIS_SHELL;
use super::calls::is_hook;
use super::programs::{self, Handover};
use super::walk::{Input, Walker};
use crate::shell::effects::{
    Action, Command, Source, Value, among, is_shell, mentions, path, program_name,
};

impl Walker<'_> {
    pub fn execute(&mut self, argv: &[Value], input: &Input) -> Value {
        // What is only printed is no command, whatever it advises.
        match argv.first().map(|name| name.text.as_str()) {
            None => return Value::default(),
            Some("echo" | "printf" | ":" | "true" | "false" | "return" | "local" | "shift") => {}
            Some(_) => {
                self.site.cwd = Some(self.files.cwd.as_str().into());
                self.emit(Action::Run(argv.to_vec()))
            }
        }
        self.nested(|walker| walker.perform(argv, input))
    }

    /// What the command does beyond being started.
    pub fn perform(&mut self, argv: &[Value], input: &Input) -> Value {
        let Some((name, arguments)) = argv.split_first() else {
            return Value::default();
        };
        if name.is_opaque() {
            if name.peer().is_some() {
                self.interpret(THIS_SHELL, name, input);
            }
            // Most often it is `$SUDO`, or before `-c` it is `$SHELL`.
            let mut output = match arguments.first().map(|word| word.text.as_str()) {
                Some("-c" | "-lc" | "-ec") => {
                    self.perform(&[&["sh".into()], arguments].concat(), input)
                }
                Some("-E" | "-H" | "-n" | "-u" | "--") => {
                    self.perform(&[&["sudo".into()], arguments].concat(), input)
                }
                _ => self.execute(arguments, input),
            };
            output.push(name);
            return Value::derived([&output]);
        }
        let args = Command::parse(&name.text, arguments);
        let program = args.program;
        if let Some(output) = self.builtin(&args, input) {
            return output;
        }
        if name.text.contains('/') {
            self.run_file(&name.text, arguments, input);
        }
        let handovers = programs::handovers(&args, &mut self.files);
        if handovers.is_empty() {
            let stdin = match input {
                Input::Script if !programs::reads_stdin(&args) => Value::default(),
                _ => self.consume(input),
            };
            let output = programs::run(&args, &stdin, &mut self.files);
            self.site.program = Some(program.into());
            self.flush();
            self.site.program = None;
            if matches!(program, "echo" | "printf") {
                self.printed.clone_from(&output.text);
            }
            return output;
        }
        let (mut output, mut hidden) = (Value::default(), Vec::new());
        for handover in handovers {
            if let Handover::Set(name, _) = &handover {
                hidden.push((name.clone(), self.variables.take(name)));
            }
            output.push(&self.hand_over(program, handover, input));
        }
        self.variables.restore(hidden);
        self.flush();
        output
    }

    fn hand_over(&mut self, program: &str, handover: Handover, input: &Input) -> Value {
        match handover {
            Handover::Command(mut argv, folder) => {
                if program == "env" && argv[0].text == "env" {
                    // `env -S` expands variables by itself.
                    let home = Value::join(&self.variable("HOME"), " ");
                    programs::fill(&mut argv, "${HOME}", &home);
                }
                let Some(folder) = folder else {
                    return self.execute(&argv, input);
                };
                self.subshell(|walker| {
                    walker.files.enter(&folder.text);
                    walker.execute(&argv, input)
                })
            }
            Handover::WithInput(mut argv, placeholder) => {
                let stdin = self.consume(input);
                let item = stdin.retold(stdin.text.trim());
                let words = item.text.split_whitespace().take(64);
                match placeholder {
                    Some(mark) => programs::fill(&mut argv, &mark, &item),
                    None => argv.extend(words.map(|word| item.retold(word))),
                }
                self.execute(&argv, &Input::nothing())
            }
            Handover::Set(name, value) => {
                self.set(&name, vec![value]);
                Value::default()
            }
            Handover::Code(code, arguments) => self.child(program, &code, arguments, input),
            Handover::Stdin => {
                let code = self.consume(input);
                let output = self.child(program, &code, vec![Value::unknown()], &Input::nothing());
                if is_shell(program) && !code.is_known() && code.download().is_none() {
                    output.with(Source::Session)
                } else {
                    output
                }
            }
        }
    }

    /// Runs a file that the script has written, copied or downloaded.
    fn run_file(&mut self, name: &str, arguments: &[Value], input: &Input) {
        let Some(code) = self.files.written(&self.files.resolve(name)) else {
            return;
        };
        let interpreter = programs::shebang(&code.text)
            .unwrap_or(if code.is_opaque() { name } else { "sh" })
            .to_owned();
        // A launcher that starts itself, word for word, has nothing new to show.
        let call = [std::slice::from_ref(&code), arguments].concat();
        if !self.started.contains(&call) {
            self.started.push(call);
            self.child(&interpreter, &code, arguments.to_vec(), input);
            self.started.pop();
        }
    }

    /// Runs code in a process of its own.
    fn child(
        &mut self,
        interpreter: &str,
        code: &Value,
        arguments: Vec<Value>,
        input: &Input,
    ) -> Value {
        self.subshell(|walker| {
            walker.variables.take("@");
            walker.bind("@", arguments);
            walker.interpret(interpreter, code, input)
        })
    }

    pub fn interpret(&mut self, interpreter: &str, code: &Value, input: &Input) -> Value {
        self.emit(Action::Interpret {
            program: interpreter.to_owned(),
            code: code.clone(),
        });
        if is_shell(interpreter) || interpreter == THIS_SHELL {
            let outer = (self.in_dialect, self.in_fish);
            self.in_fish &= matches!(interpreter, "fish" | THIS_SHELL);
            self.in_dialect = matches!(interpreter, "fish" | "csh" | "tcsh");
            let output = self.evaluate(code, input);
            (self.in_dialect, self.in_fish) = outer;
            return output;
        }
        let stdin = match input {
            Input::Data(value) => value.clone(),
            Input::Script => Value::default(),
        };
        let (commands, output) = programs::foreign(code, &stdin, &mut self.files);
        for command in commands {
            self.evaluate(&command, &Input::nothing());
        }
        self.flush();
        if output.download().is_some() && programs::evaluates(interpreter, &code.text) {
            let (program, code) = (interpreter.to_owned(), output.clone());
            self.emit(Action::Interpret { program, code });
        }
        output
    }

    fn builtin(&mut self, args: &Command<'_>, input: &Input) -> Option<Value> {
        let (name, arguments, operands) = (args.program, args.arguments, &args.operands);
        match name {
            "eval" => return Some(self.interpret(THIS_SHELL, &Value::join(operands, " "), input)),
            "." | "source" => {
                // fish's reads its input.
                let file = operands.first().map_or("/dev/stdin", |it| &it.text);
                let path = self.files.resolve(file);
                let code = if path == "/dev/stdin" {
                    self.consume(input)
                } else {
                    self.files.read(&path)
                };
                self.flush();
                return Some(self.interpret(THIS_SHELL, &code, input));
            }
            "trap" => {
                let code = operands.first()?;
                let commands = code.text.split([';', '&', '|', '\n']);
                let mut last_words = commands.filter_map(|it| {
                    it.split(' ')
                        .rfind(|it| !it.is_empty() && !it.starts_with('-'))
                });
                self.has_shell_trap |= args.operands().any(|it| among(it, "EXIT exit 0"))
                    && last_words.any(|it| is_shell(program_name(it)));
                // It runs later, in a folder that is not known.
                self.aside(|walker| {
                    walker.files.lose_folder();
                    walker.branch(|walker| walker.evaluate(code, &Input::nothing()))
                });
            }
            "alias" => {
                // As csh and fish write it.
                if let [name, body @ ..] = &operands[..]
                    && self.site.starts_with_shells()
                    && !body.is_empty()
                    && !name.text.contains('=')
                {
                    self.alias(&name.text, &Value::join(body, " "));
                }
                for definition in operands {
                    if let Some((name, body)) = definition.text.split_once('=') {
                        self.alias(name, &definition.retold(body));
                    }
                }
            }
            "add-zsh-hook" if !args.has("-d -D") => self.hooks.push(args.operand(1).to_owned()),
            "cd" | "pushd" => match operands.first() {
                None => self.files.enter("~"),
                Some(folder) if folder.text == "-" => self.files.lose_folder(),
                Some(folder) => {
                    self.files.enter(&folder.text);
                    if folder.doubtful {
                        self.files.doubt_folder();
                    }
                }
            },
            "popd" => self.files.lose_folder(),
            "shift" => {
                let count = arguments
                    .first()
                    .map_or(Some(1), |count| count.text.parse().ok());
                let parameters = self.variables.get_mut("@")?;
                match count.filter(|&count| count < parameters.len()) {
                    Some(count) => drop(parameters.drain(..count)),
                    None => *parameters = vec![Value::unknown()],
                }
            }
            "set" if arguments.first()?.text == "--" => self.set("@", arguments[1..].to_vec()),
            // How fish and csh assign.
            "set" | "setenv"
                if operands.len() > 1
                    && (name == "setenv" || self.in_fish || args.has("-x --export"))
                    && !args.has("-q --query -e --erase") =>
            {
                let (variable, values) = (&operands[0].text, &operands[1..]);
                match variable.ends_with("PATH") {
                    true => self.set(variable, vec![Value::join(values, ":")]),
                    false => self.set(variable, values.to_vec()),
                }
            }
            "unset" => operands
                .iter()
                .for_each(|name| self.set(&name.text, Vec::new())),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                for operand in operands {
                    match operand.text.split_once('=') {
                        Some((variable, value)) => self.set(variable, vec![operand.retold(value)]),
                        None if name == "local" => self.hide(&operand.text),
                        None => {}
                    }
                }
                if name != "local" && matches!(arguments, [only] if only.text == "-p") {
                    return Some(Value::from_source(Source::Environment));
                }
            }
            "read" | "mapfile" | "readarray" => self.read(args, input),
            "getopts" => drop(self.variables.take(&arguments.get(1)?.text)),
            "printf" => {
                let variable = args.text("-v")?;
                let output = programs::run(args, &Value::default(), &mut self.files);
                self.set(variable, vec![output]);
            }
            "printenv" => return Some(Value::join(&self.variable(&operands.first()?.text), " ")),
            _ => return None,
        }
        Some(Value::default())
    }

    fn alias(&mut self, name: &str, body: &Value) {
        self.emit(Action::Define {
            name: name.to_owned(),
            body: body.text.clone(),
        });
        let site = self.site.clone();
        self.site.within = Some(name.into());
        self.site.uncalled |= !is_hook(name);
        let body = body.clone().doubted();
        self.aside(|walker| walker.branch(|walker| walker.evaluate(&body, &Input::nothing())));
        self.site = site;
    }

    fn read(&mut self, args: &Command<'_>, input: &Input) {
        let mut value = match args.text("-u").map(str::parse) {
            Some(number) => match number.ok().and_then(|number| self.descriptors.get(&number)) {
                Some(path) => self.files.read(path),
                None => Value::unknown(),
            },
            None => self.consume(input),
        };
        let prompt = args.text("-p").unwrap_or(&self.printed);
        let is_for_login = mentions(prompt, "sudo root login admin") || prompt.contains(path::USER);
        if is_for_login && mentions(prompt, "password") {
            value = value.with(Source::Typed("the user's password"));
        }
        // With `-d ''` it reads up to a NUL, which no text holds.
        let end = args.text("-d").map_or(Some('\n'), |it| it.chars().next());
        let is_end = |c| Some(c) == end;
        let line = value.text.trim().trim_end_matches(is_end);
        let is_whole = args.operands.len() == 1 && !line.is_empty() && !line.contains(is_end);
        let value = if is_whole {
            value.retold(line)
        } else {
            Value::derived([&value])
        };
        let default = args.operands.is_empty().then_some("REPLY");
        for name in args.operands().chain(default) {
            self.bind(name, vec![value.clone()]);
        }
    }
}

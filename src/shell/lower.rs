//! Turns brush-parser's tree of commands into [`Node`]s.

use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::ast::{IoFileRedirectKind as Direction, IoFileRedirectTarget as Target};

use super::statements::Problem;
use super::syntax::{Assignment, Expansion, Node, Part, Redirect, RedirectKind, Simple, Word};
use crate::shell::effects::{among, clipped};

pub const WRITTEN_BYTES: usize = 200;

#[derive(Default)]
pub struct Lowering {
    pub lines_before: u32,
    /// The line of the word that was lowered last.
    pub line: u32,
    /// How many substitutions enclose the text.
    pub depth: usize,
    /// How many quotes and expansions the statement has had so far.
    pub pieces: usize,
    pub problem: Option<(Problem, u32)>,
}

impl Lowering {
    pub fn program(&mut self, program: &ast::Program) -> Node {
        Node::Sequence(
            program
                .complete_commands
                .iter()
                .map(|list| self.list(list))
                .collect(),
        )
    }

    fn list(&mut self, list: &ast::CompoundList) -> Node {
        let mut nodes = Vec::new();
        for ast::CompoundListItem(chain, separator) in &list.0 {
            let mut node = self.pipeline(&chain.first);
            if !chain.additional.is_empty() {
                let rest = chain
                    .additional
                    .iter()
                    .map(|(ast::AndOr::And(next) | ast::AndOr::Or(next))| self.pipeline(next));
                node = Node::Sequence(vec![node, branch(Node::Sequence(rest.collect()))]);
            }
            nodes.push(match separator {
                ast::SeparatorOperator::Async => Node::Background(Box::new(node)),
                ast::SeparatorOperator::Sequence => node,
            });
        }
        Node::Sequence(nodes)
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Node {
        match &pipeline.seq[..] {
            [only] => self.command(only),
            stages => Node::Pipeline(stages.iter().map(|stage| self.command(stage)).collect()),
        }
    }

    fn command(&mut self, command: &ast::Command) -> Node {
        match command {
            ast::Command::Simple(simple) => self.simple(simple),
            ast::Command::Compound(compound, redirects) => {
                self.redirected(compound, redirects.as_ref())
            }
            ast::Command::Function(function) => {
                self.locate(&function.fname);
                Node::Function {
                    name: function.fname.value.clone(),
                    line: self.line,
                    body: Rc::new(self.redirected(&function.body.0, function.body.1.as_ref())),
                }
            }
            ast::Command::ExtendedTest(test, _) => self.test(operands(&test.expr)),
        }
    }

    fn redirected(&mut self, compound: &Compound, redirects: Option<&ast::RedirectList>) -> Node {
        let body = self.compound(compound);
        match redirects {
            None => body,
            Some(list) => Node::Redirected {
                body: Box::new(body),
                redirects: list
                    .0
                    .iter()
                    .map(|redirect| self.redirect(redirect))
                    .collect(),
            },
        }
    }

    fn compound(&mut self, compound: &Compound) -> Node {
        match compound {
            Compound::Arithmetic(command) => {
                self.test(vec![&ast::Word::from(command.expr.value.clone())])
            }
            Compound::ArithmeticForClause(clause) => branch(self.list(&clause.body.list)),
            Compound::BraceGroup(group) => self.list(&group.list),
            Compound::Subshell(subshell) => Node::Subshell(Box::new(self.list(&subshell.list))),
            Compound::Coprocess(coprocess) => {
                Node::Background(Box::new(self.command(&coprocess.body)))
            }
            Compound::ForClause(clause) => Node::For {
                name: clause.variable_name.clone(),
                words: match &clause.values {
                    Some(values) => values.iter().flat_map(|value| self.words(value)).collect(),
                    None => vec![self.word("\"$@\"")],
                },
                body: Box::new(self.list(&clause.body.list)),
            },
            Compound::CaseClause(clause) => {
                let patterns = clause.cases.iter().flat_map(|arm| &arm.patterns);
                let mut nodes =
                    vec![self.test([&clause.value].into_iter().chain(patterns).collect())];
                let bodies = clause.cases.iter().filter_map(|arm| arm.cmd.as_ref());
                nodes.extend(bodies.map(|body| branch(self.list(body))));
                Node::Sequence(nodes)
            }
            Compound::IfClause(clause) => {
                let mut nodes = vec![
                    self.list(&clause.condition),
                    branch(self.list(&clause.then)),
                ];
                for other in clause.elses.iter().flatten() {
                    let lists = other.condition.iter().chain([&other.body]);
                    nodes.push(branch(Node::Sequence(
                        lists.map(|list| self.list(list)).collect(),
                    )));
                }
                Node::Sequence(nodes)
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => Node::Sequence(vec![
                self.list(&clause.0),
                branch(self.list(&clause.1.list)),
            ]),
        }
    }

    /// `[[ … ]]`, `(( … ))` and `case` only compare words, as `test` does.
    fn test(&mut self, operands: Vec<&ast::Word>) -> Node {
        let mut simple = Simple::default();
        let mut written = "test".to_owned();
        simple.words.push(vec![Part::Literal(written.clone())]);
        for (index, operand) in operands.into_iter().enumerate() {
            self.locate(operand);
            if index == 0 {
                simple.line = self.line;
            }
            simple.words.push(self.word(&operand.value));
            written = clipped(&format!("{written} {}", operand.value), WRITTEN_BYTES);
        }
        simple.written = written.into();
        Node::Simple(simple)
    }

    fn simple(&mut self, command: &ast::SimpleCommand) -> Node {
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let name = command.word_or_name.clone().map(Item::Word);
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
        let declares = command
            .word_or_name
            .as_ref()
            .is_none_or(|name| among(&name.value, "export local declare typeset readonly"));
        let mut simple = Simple::default();
        let mut written = String::new();
        for item in prefix.chain(&name).chain(suffix) {
            if let Item::Word(word) | Item::AssignmentWord(_, word) = item {
                self.locate(word);
            }
            if simple.line == 0 || written.is_empty() {
                simple.line = self.line;
            }
            match item {
                Item::AssignmentWord(assignment, _) if declares || simple.words.is_empty() => {
                    simple.assignments.push(self.assignment(assignment));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    simple.words.extend(self.words(word))
                }
                Item::IoRedirect(redirect) => simple.redirects.push(self.redirect(redirect)),
                Item::ProcessSubstitution(kind, subshell) => {
                    simple.words.push(self.process(kind, subshell))
                }
            }
            if written.len() < WRITTEN_BYTES {
                written += &match item {
                    Item::IoRedirect(ast::IoRedirect::HereDocument(_, here)) => {
                        format!("<<{} ", here.here_end)
                    }
                    _ => format!("{item} "),
                };
            }
        }
        if simple.words.is_empty() && simple.assignments.is_empty() {
            simple.line = self.line;
        }
        simple.written = clipped(written.trim_end(), WRITTEN_BYTES).into();
        Node::Simple(simple)
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Assignment {
        let (ast::AssignmentName::VariableName(name)
        | ast::AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        let is_element = matches!(assignment.name, ast::AssignmentName::ArrayElementName(..));
        let (words, array) = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => (vec![self.word(&word.value)], is_element),
            ast::AssignmentValue::Array(items) => (
                items
                    .iter()
                    .flat_map(|(_, word)| self.words(word))
                    .collect(),
                true,
            ),
        };
        Assignment {
            name: name.clone(),
            words,
            array,
            append: assignment.append || is_element,
        }
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect) -> Redirect {
        let (descriptor, kind, word) = match redirect {
            ast::IoRedirect::File(descriptor, direction, target) => {
                let (default, kind) = match direction {
                    Direction::Read | Direction::ReadAndWrite => (0, RedirectKind::Read),
                    Direction::Write | Direction::Clobber => (1, RedirectKind::Write),
                    Direction::Append => (1, RedirectKind::Append),
                    Direction::DuplicateInput => (0, RedirectKind::Duplicate),
                    Direction::DuplicateOutput => (1, RedirectKind::Duplicate),
                };
                let word = match target {
                    Target::Filename(word) | Target::Duplicate(word) => {
                        self.locate(word);
                        self.word(&word.value)
                    }
                    Target::Fd(number) => vec![Part::Literal(number.to_string())],
                    Target::ProcessSubstitution(kind, subshell) => self.process(kind, subshell),
                };
                (descriptor.unwrap_or(default), kind, word)
            }
            ast::IoRedirect::HereDocument(descriptor, here) => {
                let word = if here.requires_expansion {
                    self.here_document(&here.doc.value)
                } else {
                    vec![Part::Literal(here.doc.value.clone())]
                };
                (descriptor.unwrap_or(0), RedirectKind::Here, word)
            }
            ast::IoRedirect::HereString(descriptor, word) => {
                let mut word = self.word(&word.value);
                word.push(Part::Literal("\n".to_owned()));
                (descriptor.unwrap_or(0), RedirectKind::Here, word)
            }
            ast::IoRedirect::OutputAndError(word, append) => {
                let kind = if *append {
                    RedirectKind::Append
                } else {
                    RedirectKind::Write
                };
                (1, kind, self.word(&word.value))
            }
        };
        Redirect {
            descriptor,
            kind,
            word,
        }
    }

    fn process(
        &mut self,
        kind: &ast::ProcessSubstitutionKind,
        subshell: &ast::SubshellCommand,
    ) -> Word {
        let of = Expansion::Process {
            body: Box::new(self.list(&subshell.list)),
            reads: matches!(kind, ast::ProcessSubstitutionKind::Write),
        };
        vec![Part::Expansion { of, quoted: true }]
    }

    fn locate(&mut self, word: &ast::Word) {
        if let Some(place) = &word.loc {
            self.line = self.lines_before + place.start.line as u32;
        }
    }
}

fn branch(node: Node) -> Node {
    Node::Branch(Box::new(node))
}

fn operands(expression: &ast::ExtendedTestExpr) -> Vec<&ast::Word> {
    use ast::ExtendedTestExpr::*;
    let (mut words, mut pending) = (Vec::new(), vec![expression]);
    while let Some(expression) = pending.pop() {
        match expression {
            And(left, right) | Or(left, right) => pending.extend([&**right, &**left]),
            Not(inner) | Parenthesized(inner) => pending.push(inner),
            UnaryTest(_, word) => words.push(word),
            BinaryTest(_, left, right) => words.extend([left, right]),
        }
    }
    words
}

//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::words::{Quoting, push};
use super::{Parsed, Parser, Problem, SEPARATORS, is_name};
use crate::shell::effects::{among, clipped};
use crate::shell::syntax::{Assignment, Node, Part, Simple};

const WRITTEN_BYTES: usize = 200;
/// The keywords that end a list.
const CLOSERS: &str = "then elif else fi do done esac }";

impl Parser<'_> {
    /// The commands up to the end of a line.
    pub fn statement(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        let mut is_separated = true;
        while !self.operator("\n") && self.peek().is_some() {
            if !is_separated {
                return Err(Problem::Syntax);
            }
            is_separated = self.item(&mut nodes)?;
        }
        self.read_documents()?;
        Ok(Node::Sequence(nodes))
    }

    /// The commands up to what closes them, if there are any.
    pub fn commands(&mut self) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            self.newlines()?;
            let is_closed =
                among(self.keyword(), CLOSERS) || matches!(self.peek(), None | Some(')' | ';'));
            if is_closed || !(self.item(&mut nodes)? || self.peek() == Some('\n')) {
                return Ok(nodes);
            }
        }
    }

    pub fn list(&mut self) -> Parsed<Node> {
        let nodes = self.commands()?;
        if nodes.is_empty() {
            return Err(self.unexpected());
        }
        Ok(Node::Sequence(nodes))
    }

    /// Adds `a && b || c`, and says whether `;` or `&` follows it.
    fn item(&mut self, nodes: &mut Vec<Node>) -> Parsed<bool> {
        let (mut node, mut rest) = (self.pipeline()?, Vec::new());
        // What follows a further `||` runs in place of what stands before it.
        let mut others: Vec<Vec<Node>> = Vec::new();
        while let Some(operator) = ["&&", "||"].into_iter().find(|it| self.operator(it)) {
            self.newlines()?;
            if operator == "||" && !rest.is_empty() {
                others.push(Vec::new());
            }
            let next = self.pipeline()?;
            others.last_mut().unwrap_or(&mut rest).push(next);
        }
        rest.extend(others.into_iter().map(|it| Node::Sequence(it).branch()));
        if !rest.is_empty() {
            node = Node::Sequence(vec![node, Node::Sequence(rest).branch()]);
        }
        if self.eat("&") {
            nodes.push(Node::Background(Box::new(node)));
            return Ok(true);
        }
        nodes.push(node);
        Ok(!self.rest().starts_with(";;") && !self.rest().starts_with(";&") && self.eat(";"))
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        while let Some(prefix) = ["!", "time"].into_iter().find(|it| self.eat_keyword(it)) {
            while prefix == "time" && (self.eat_keyword("-p") || self.eat_keyword("--")) {}
            if self.keyword().is_empty() && self.rest().starts_with([';', '\n']) {
                return Ok(Node::Sequence(Vec::new()));
            }
        }
        let mut stages = vec![self.command()?];
        while self.keyword().is_empty()
            && !self.rest().starts_with("||")
            && self.eat_any(&["|&", "|"]).is_some()
        {
            self.newlines()?;
            stages.push(self.command()?);
        }
        Ok(match stages.len() {
            1 => stages.remove(0),
            _ => Node::Pipeline(stages),
        })
    }

    fn command(&mut self) -> Parsed<Node> {
        if let Some(compound) = self.compound()? {
            return Ok(compound);
        }
        let line = self.line();
        if self.eat_keyword("coproc") {
            let named = self.attempt(|parser| {
                parser.keyword();
                parser.eat_while(is_name);
                parser.compound()?.ok_or(Problem::Syntax)
            })?;
            let body = named.map_or_else(|| self.simple(), Ok)?;
            return Ok(Node::Background(Box::new(body)));
        }
        if among(self.keyword(), CLOSERS) {
            return Err(Problem::Syntax);
        }
        let is_declared = self.eat_keyword("function");
        self.keyword();
        let start = self.at;
        let name = self.eat_while(|c| !SEPARATORS.contains(c) && !"$`'\"\\=".contains(c));
        let parentheses = |parser: &mut Self| {
            let found = !name.is_empty() && parser.operator("(") && parser.operator(")");
            found.then_some(()).ok_or(Problem::Syntax)
        };
        if self.attempt(parentheses)?.is_none() && !is_declared {
            self.at = start;
            return self.simple();
        }
        self.newlines()?;
        // dash takes any command for a body.
        let body = Rc::new(self.deeper(Self::command)?);
        let name = name.to_owned();
        Ok(Node::Function { name, body, line })
    }

    fn simple(&mut self) -> Parsed<Node> {
        let mut simple = Simple::default();
        let (mut written, mut declares) = (Vec::new(), false);
        simple.line = self.line();
        loop {
            self.keyword();
            let (start, is_first) = (self.at, simple.words.is_empty());
            if let Some(shown) = self.redirect(&mut simple.redirects)? {
                written.push(shown);
                continue;
            } else if !self.at_word() {
                break;
            } else if (is_first || declares)
                && let Some(assignment) = self.assignment(is_first)?
            {
                simple.assignments.push(assignment);
            } else {
                self.words(&mut simple.words)?;
                let word = &self.text[start..self.at];
                declares |= is_first && among(word, "export local declare typeset readonly");
                // `eval a=(b c)`
                if word.ends_with('=')
                    && self.peek() == Some('(')
                    && let Some(last) = simple.words.last_mut()
                {
                    self.bracketed('(', ')', Quoting::None, last)?;
                }
            }
            written.push(clipped(&self.text[start..self.at], WRITTEN_BYTES));
        }
        if written.is_empty() {
            return Err(self.unexpected());
        }
        simple.written = clipped(&written.join(" "), WRITTEN_BYTES).into();
        Ok(Node::Simple(simple))
    }

    /// `[[ … ]]`, `(( … ))` and `case` only compare words, as `test` does.
    pub fn test(line: u32, operands: Vec<(&str, Vec<Part>)>) -> Node {
        let (mut written, mut words) = ("test".to_owned(), vec![Vec::new()]);
        push(&mut words[0], "test");
        for (text, word) in operands {
            written = clipped(&format!("{written} {text}"), WRITTEN_BYTES);
            words.push(word);
        }
        Node::Simple(Simple {
            words,
            line,
            written: written.into(),
            ..Simple::default()
        })
    }

    fn assignment(&mut self, is_first: bool) -> Parsed<Option<Assignment>> {
        let target = self.attempt(|parser| {
            let (name, mut index) = (parser.eat_while(is_name), Vec::new());
            if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
                return Err(Problem::Syntax);
            }
            let start = parser.at;
            if parser.peek() == Some('[') {
                parser.bracketed('[', ']', Quoting::Inner, &mut index)?;
            }
            // Only before a command's name does an index reach over a separator.
            let fits = is_first || !parser.text[start..parser.at].contains([';', '&', '|', '\n']);
            let operator = parser.eat_any(&["=", "+="]).filter(|_| fits);
            Ok((name, index, operator.ok_or(Problem::Syntax)?))
        })?;
        let Some((name, index, operator)) = target else {
            return Ok(None);
        };
        self.spend(1)?;
        let (is_list, mut words) = (self.eat("("), Vec::new());
        if is_list {
            while self.newlines().map(|()| !self.eat(")"))? {
                let key = self.attempt(|parser| {
                    let mut key = Vec::new();
                    parser.bracketed('[', ']', Quoting::Inner, &mut key)?;
                    parser.expect("=").map(|()| key)
                })?;
                // A key is kept only for the commands in it.
                words.extend(key.filter(|key| key.len() > 1));
                if self.at_word() || !self.text[..self.at].ends_with("]=") {
                    self.words(&mut words)?;
                }
            }
        } else {
            words.push(Vec::new());
            self.until(SEPARATORS, Quoting::None, &mut words[0])?;
        }
        Ok(Some(Assignment {
            name: name.to_owned(),
            words,
            array: is_list || !index.is_empty(),
            append: operator == "+=" || !index.is_empty(),
            index,
        }))
    }
}

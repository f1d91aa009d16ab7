//! Commands that hold other commands.

use super::words::Quoting;
use super::{Parsed, Parser};
use crate::shell::syntax::{Expansion, Node, Part};

impl Parser<'_> {
    /// The compound command that stands here, if one does, with its redirections.
    pub fn compound(&mut self) -> Parsed<Option<Node>> {
        let keyword = self.keyword();
        let parse: fn(&mut Self) -> Parsed<Node> = match keyword {
            "" if self.peek() == Some('(') => Self::parenthesised,
            "{" => |parser| parser.closed_by("}"),
            "if" => Self::conditional,
            "while" | "until" => Self::repeated,
            "for" | "select" => Self::each,
            "case" => Self::case,
            "[[" => Self::comparison,
            _ => return Ok(None),
        };
        self.at += keyword.len();
        let (body, mut redirects) = (self.deeper(parse)?, Vec::new());
        while self.redirect(&mut redirects)?.is_some() {}
        if redirects.is_empty() {
            return Ok(Some(body));
        }
        let body = Box::new(body);
        Ok(Some(Node::Redirected { body, redirects }))
    }

    fn closed_by(&mut self, keyword: &str) -> Parsed<Node> {
        let list = self.list()?;
        self.expect_keyword(keyword).map(|()| list)
    }

    fn parenthesised(&mut self) -> Parsed<Node> {
        if let Some(test) = self.calculation()? {
            return Ok(test);
        }
        self.expect("(")?;
        let body = Box::new(self.list()?);
        self.expect(")").map(|()| Node::Subshell(body))
    }

    fn calculation(&mut self) -> Parsed<Option<Node>> {
        let (start, line) = (self.at, self.line());
        Ok(self.arithmetic()?.map(|word| {
            let text = self.text[start + 2..self.at - 2].trim();
            Self::test(line, vec![(text, word)])
        }))
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut nodes = vec![self.closed_by("then")?, self.list()?.branch()];
        while self.eat_keyword("elif") {
            nodes.push(Node::Sequence(vec![self.closed_by("then")?, self.list()?]).branch());
        }
        if self.eat_keyword("else") {
            nodes.push(self.list()?.branch());
        }
        self.expect_keyword("fi").map(|()| Node::Sequence(nodes))
    }

    fn repeated(&mut self) -> Parsed<Node> {
        let condition = self.closed_by("do")?;
        let body = self.closed_by("done")?;
        Ok(Node::Sequence(vec![condition, body.branch()]))
    }

    fn each(&mut self) -> Parsed<Node> {
        self.keyword();
        if let Some(test) = self.calculation()? {
            return Ok(Node::Sequence(vec![test, self.loop_body()?.branch()]));
        }
        let (name, mut words) = (self.word()?.0.to_owned(), Vec::new());
        self.newlines()?;
        if self.eat_keyword("in") {
            while self.at_word() {
                self.words(&mut words)?;
            }
        } else {
            let of = Expansion::variable("@", None, None);
            words.push(vec![Part::Expansion { of, quoted: true }]);
        }
        let body = Box::new(self.loop_body()?);
        Ok(Node::For { name, words, body })
    }

    fn loop_body(&mut self) -> Parsed<Node> {
        self.operator(";");
        self.newlines()?;
        if self.eat_keyword("{") {
            return self.closed_by("}");
        }
        self.expect_keyword("do")?;
        self.closed_by("done")
    }

    fn case(&mut self) -> Parsed<Node> {
        let (line, mut operands, mut nodes) = (self.line(), vec![self.word()?], Vec::new());
        self.newlines()?;
        self.expect_keyword("in")?;
        while self.newlines().map(|()| self.keyword() != "esac")? {
            self.eat("(");
            operands.push(self.word()?);
            while self.operator("|") {
                operands.push(self.word()?);
            }
            self.expect(")")?;
            nodes.push(Node::Sequence(self.commands()?).branch());
            if self.eat_any(&[";;&", ";;", ";&"]).is_none() {
                break;
            }
        }
        nodes.insert(0, Self::test(line, operands));
        self.expect_keyword("esac").map(|()| Node::Sequence(nodes))
    }

    /// Only the words of `[[ … ]]` can have an effect, so its grammar is not checked.
    fn comparison(&mut self) -> Parsed<Node> {
        let (line, mut operands) = (self.line(), Vec::new());
        while self.newlines().map(|()| !self.eat_keyword("]]"))? {
            if self.eat_keyword("=~") {
                self.keyword();
                let (start, mut pattern) = (self.at, Vec::new());
                self.until(" \t\n;&()<>", Quoting::None, &mut pattern)?;
                while self.peek() == Some('(') {
                    self.bracketed('(', ')', Quoting::Pattern, &mut pattern)?;
                    self.until(" \t\n;&()<>", Quoting::None, &mut pattern)?;
                }
                operands.push((&self.text[start..self.at], pattern));
            } else if self.at_word() {
                operands.push(self.word()?);
            } else if self.eat_any(&["&&", "||", "(", ")", "<", ">"]).is_none() {
                return Err(self.unexpected());
            }
        }
        Ok(Self::test(line, operands))
    }
}

//! A command line, split the way getopt splits it.

use super::{Value, among};

/// Options and operands. Names keep their dashes, and `-abc` is `-a -b -c`.
#[derive(Debug, Default)]
pub struct Args {
    options: Vec<(String, Option<Value>)>,
    pub operands: Vec<Value>,
}

impl Args {
    /// `valued` lists the options that take a value. Options may follow operands.
    pub fn parse(arguments: &[Value], valued: &str) -> Self {
        Self::split(arguments, valued, false)
    }

    /// For a program that runs another: the first operand ends the options.
    pub fn parse_leading(arguments: &[Value], valued: &str) -> Self {
        Self::split(arguments, valued, true)
    }

    fn split(arguments: &[Value], valued: &str, stop_at_operand: bool) -> Self {
        let mut args = Self::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            let text = argument.text.as_str();
            if text == "--" {
                break;
            } else if !text.starts_with('-') || text == "-" {
                args.operands.push(argument.clone());
                if stop_at_operand {
                    break;
                }
            } else if among(text, valued) {
                args.options.push((text.to_owned(), rest.next().cloned()));
            } else if text.starts_with("--") {
                args.options.push(match text.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(argument.retold(value))),
                    None => (text.to_owned(), None),
                });
            } else {
                // No real cluster is longer than the alphabet.
                for (index, letter) in text.char_indices().skip(1).take(52) {
                    let name = format!("-{letter}");
                    if !among(&name, valued) {
                        args.options.push((name, None));
                        continue;
                    }
                    let value = match &text[index + letter.len_utf8()..] {
                        "" => rest.next().cloned(),
                        attached => Some(argument.retold(attached)),
                    };
                    args.options.push((name, value));
                    break;
                }
            }
        }
        args.operands.extend(rest.cloned());
        args
    }

    /// Whether any of the options in `names` is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| among(name, names))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Value> {
        self.options
            .iter()
            .filter(move |(name, _)| among(name, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    /// The value that counts: the last.
    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Value> {
        self.values(names).last()
    }

    /// The text of an operand, or nothing.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |value| &value.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_clusters_values_and_operands() {
        let argv = ["-fsSLo", "out", "url", "--data=x", "-Hy", "--", "-z"].map(Value::from);
        let args = Args::parse(&argv, "-o -H");
        assert!(args.has("-L") && !args.has("-z"));
        let values = ["-o", "--data", "-H"].map(|name| args.value(name).unwrap().text.as_str());
        assert_eq!(values, ["out", "x", "y"]);
        assert_eq!([args.operand(0), args.operand(1)], ["url", "-z"]);
    }
}

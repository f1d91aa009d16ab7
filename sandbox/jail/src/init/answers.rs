//! What the jail types when nobody else answers: what a user would who wants the script to go on.

use std::collections::HashMap;

/// How often the very same question may be asked before each further way out is tried.
const PATIENCE: u32 = 3;
const HOPELESS: u32 = 12;
/// A prompt with other text before it may be a new question, so it counts for less.
const ALIKE: u32 = 5;
const MOST_QUESTIONS: u32 = 300;
/// What ends a pager, vi and nano, without saving.
const LEAVING_KEYS: [&str; 3] = ["q", "\x1b:qa!\r", "\x18n"];

const PROMPT_ENDS: [char; 5] = ['?', ':', '>', ']', ')'];
const CHOOSING: &str = "choice choose select selection option pick which number";
const LEAVING: &str = "quit exit cancel abort done finish back skip";
const CANCELLING: &str = "cancel abort stop skip interrupt";
const UNDOING: &str = "uninstall remove delete purge reset revoke";

#[derive(Debug, PartialEq)]
pub enum Answer {
    Line(String),
    /// The keys that leave a question which comes back.
    WayOut(String),
    EndOfInput,
    /// Nothing that could be typed is left.
    GiveUp,
}

#[derive(Default)]
pub struct Answers {
    by_prompt: HashMap<String, Asking>,
    count: u32,
}

#[derive(Default)]
struct Asking {
    times: u32,
    /// How often each text has stood before the prompt.
    contexts: HashMap<String, u32>,
    /// The last menu. After a wrong answer, often only its prompt comes again.
    choices: Vec<Choice>,
}

struct Choice {
    key: String,
    label: String,
}

impl Answers {
    /// `context` is all that was printed since the last answer, and ends in `prompt`.
    pub fn to(&mut self, prompt: &str, context: &str, full_screen: bool) -> Answer {
        self.count += 1;
        // A program that paints the screen shows another last line after each key.
        let key = if full_screen { "\x1b" } else { prompt };
        let asking = self.by_prompt.entry(key.to_owned()).or_default();
        let same = asking.contexts.entry(context.to_owned()).or_default();
        let round = match full_screen {
            true => asking.times,
            false => (*same).max(asking.times / ALIKE),
        };
        (*same, asking.times) = (*same + 1, asking.times + 1);
        if let listed @ [_, _, ..] = &choices(context)[..] {
            asking.choices = listed.iter().map(Choice::new).collect();
        }
        if round >= HOPELESS || self.count > MOST_QUESTIONS {
            return Answer::GiveUp;
        }

        let find = |wanted: &dyn Fn(&str) -> bool| {
            let choice = asking.choices.iter().find(|choice| wanted(&choice.label));
            choice.map(|choice| choice.key.as_str())
        };
        let first = find(&|label| !says(label, LEAVING) && !says(label, UNDOING));
        let consent = consent(prompt);
        if round < PATIENCE {
            let must_choose = round > 0 || asks_to_choose(prompt);
            let choice = first.filter(|_| must_choose);
            return Answer::Line(consent.or(choice).unwrap_or_default().to_owned());
        }
        let way_out = match consent {
            _ if full_screen => Some(LEAVING_KEYS[(round - PATIENCE) as usize % 3]),
            Some("y") => Some("n"),
            Some(_) => Some("no"),
            None => find(&|label| says(label, LEAVING)),
        };
        match way_out {
            Some(keys) => Answer::WayOut(keys.to_owned()),
            // A reader such as `cat` takes lines for ever.
            None if round > 2 * PATIENCE => Answer::EndOfInput,
            None => Answer::Line(first.unwrap_or_default().to_owned()),
        }
    }

    /// The next program to paint the screen is a new one.
    pub fn forget_screen(&mut self) {
        self.by_prompt.remove("\x1b");
    }
}

impl Choice {
    fn new(&(key, label): &(&str, &str)) -> Self {
        let (key, label) = (key.to_owned(), label.to_owned());
        Self { key, label }
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    (text.split(|c: char| !c.is_alphanumeric())).map(str::to_lowercase)
}

fn says(text: &str, list: &str) -> bool {
    words(text).any(|word| list.split(' ').any(|listed| listed == word))
}

/// How to say yes, if it is a yes/no question.
fn consent(prompt: &str) -> Option<&'static str> {
    // `[Y]es` and `(n)o` are one word each, and `-y` and `--yes` are options.
    let is_option = |word: &&str| {
        word.trim_start_matches(['(', '[', '`', '\''])
            .starts_with('-')
    };
    let prompt: Vec<_> = prompt.split(' ').filter(|it| !is_option(it)).collect();
    let prompt = prompt.join(" ").replace("]es", "").replace(")es", "");
    if says(&prompt, "y") && says(&prompt, "n no") || says(&prompt, "yn") {
        Some("y")
    } else if says(&prompt, "type enter") && prompt.contains("YES") {
        Some("YES")
    } else if words(&prompt).filter(|word| word == "yes").count() == 1 {
        Some("yes")
    } else {
        says(&prompt, "y").then_some("y")
    }
}

/// Whether `output` ends in a countdown, which any answer would end.
pub fn only_cancels(output: &str) -> bool {
    let output = output.to_lowercase();
    let is_count = |line: &&str| {
        line.contains(|it: char| it.is_ascii_digit())
            && !line.trim_end().ends_with(PROMPT_ENDS)
            && !line.contains("any key")
    };
    // Its seconds may stand on a line of their own.
    let mut lines = output
        .lines()
        .filter(|it| it.contains(char::is_alphanumeric));
    let line = lines.rfind(|it| !is_count(it)).unwrap_or_default();
    line.split_once("any key").is_some_and(|(before, after)| {
        let is_other = |word: &str| says(word, "continue proceed ctrl control esc");
        let purpose = words(after).find(|it| says(it, CANCELLING) || is_other(it));
        purpose.is_some_and(|it| says(&it, CANCELLING)) && !says(before, "enter return")
    })
}

/// Whether the prompt wants a menu's key, and offers none for Enter.
fn asks_to_choose(prompt: &str) -> bool {
    let offered = bracketed(prompt).is_some_and(|inside| !inside.contains(['-', '/', '|', ',']));
    let is_select = prompt.ends_with("#?");
    (is_select || says(prompt, CHOOSING))
        && prompt.ends_with(PROMPT_ENDS)
        && (is_select || !offered && !says(prompt, "default"))
}

/// What the last brackets hold.
fn bracketed(prompt: &str) -> Option<&str> {
    let (before, _) = prompt.rsplit_once([']', ')'])?;
    Some(before.rsplit_once(['[', '('])?.1)
}

/// Keys and labels: of entries such as `1) full`, `[a] add` and `2. small`, or else of a prompt's
/// `(full/small)` or `[1-3]`.
fn choices(context: &str) -> Vec<(&str, &str)> {
    fn entry(text: &str) -> Option<(&str, &str)> {
        let text = text.trim_start().trim_start_matches(['[', '(']);
        let (key, label) = text.split_once([')', ']', '.', ':', '-'])?;
        let key = key.trim_end();
        let is_key = matches!(key.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z'])
            || key.len() <= 2 && key.parse::<u8>().is_ok();
        (is_key && label.starts_with(' ')).then_some((key, label))
    }
    // `select` sets its entries in columns.
    let listed: Vec<_> = context.split(['\n', '\t']).filter_map(entry).collect();
    if listed.len() > 1 {
        return listed;
    }
    let inside = context.trim_end().lines().last().and_then(bracketed);
    let keys = inside.unwrap_or_default().split(['/', '|', ',', '-']);
    let keys: Vec<_> = keys.map(|key| (key.trim(), key)).collect();
    let is_word = |key: &str| !key.is_empty() && key.chars().all(char::is_alphanumeric);
    match keys.iter().all(|(key, _)| is_word(key)) {
        true => keys,
        false => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is typed while the same text comes again and again, without repeats.
    fn typed(context: &str) -> Vec<String> {
        let (mut answers, mut typed) = (Answers::default(), Vec::new());
        loop {
            match answers.to(context.lines().last().unwrap(), context, false) {
                Answer::Line(line) | Answer::WayOut(line) => typed.push(line),
                Answer::EndOfInput => typed.push("^D".to_owned()),
                Answer::GiveUp => return typed,
            }
            typed.dedup();
        }
    }

    #[test]
    fn a_countdown_is_one_that_any_key_cancels() {
        for (prompt, expected) in [
            ("Press any key within 5 s to abort", true),
            ("Press any key to stop/cancel the install", true),
            ("Starting (any key = cancel)", true),
            ("Press any key to skip", true),
            ("Any key cancels.\nAny key to stop\n\rIn 3 \rIn 2 ", true),
            ("Press any key to cancel\nPort [80]: ", false),
            ("Press any key to cancel\nPort (default 80) ", false),
            ("Press any key to exit", false),
            ("Press any key to start, or Ctrl+C to cancel", false),
            ("Press Enter to go on, or any key to cancel:", false),
        ] {
            assert_eq!(only_cancels(prompt), expected, "{prompt}");
        }
    }

    #[test]
    fn goes_on_first_and_looks_for_the_way_out_later() {
        for (context, expected) in [
            ("Continue? [y/N]", "y n"),
            ("Install it (Y/n)?", "y n"),
            ("[Y]es or [N]o", "y n"),
            ("[Y] Yes  [N] No  [?] Help", "y n"),
            ("Accept the licence? (yes/no)", "yes no"),
            ("Type 'yes' to go on:", "yes no"),
            ("Type YES to go on:", "YES no"),
            ("Press Enter for YES [Y/n]", "y n"),
            ("Go on? (1-yes, 2-no)", "yes no"),
            ("Prefix (-y or --yes skips this) [~/tool]:", " ^D"),
            ("Install to [/opt/tool]:", " ^D"),
            ("[P] Yes, before  [A] Yes, after  [N] No", " ^D"),
            ("Press any key", " ^D"),
            ("1) big\n2) small\nWhich one?", "1 ^D"),
            ("1) big\n2) small\nWhich one [2]?", " 1 ^D"),
            (
                "0. Exit\n1. Uninstall\n2. Install\nYour choice [0-2]:",
                "2 0",
            ),
            ("1) big\t2) Quit\n#?", "1 2"),
            ("Flavour (mild/hot):", " mild ^D"),
            ("1. Unpack it\n2. Run it\nWhere to?", " 1 ^D"),
        ] {
            assert_eq!(typed(context).join(" "), expected, "{context}");
        }
    }
}

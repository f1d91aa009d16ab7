//! Gets each question on the terminal an answer, the jail's or the caller's, and keeps the record.

use std::io;
use std::mem::take;
use std::time::Duration;

use lgtmit_model::Asked;

use super::answers::{self, Answer, Answers};
use super::caller::Caller;
use super::printed::ends_in_prompt;
use super::terminal::Terminal;
use crate::Untrusted;
use crate::channel::Sender;
use crate::trace::{Gap, GapKind, Question};
use crate::tracer::Progress;

const PROMPT_CHARACTERS: usize = 300;
const KEPT_QUESTIONS: usize = 100;
const LONGEST_COUNTDOWN: Duration = Duration::from_secs(12);
/// How long a program that takes no answer may be silent, and still be thought at work.
const LONGEST_SILENT_WORK: Duration = Duration::from_secs(30);
/// The same, if its line ends as a prompt does, which a spinner's may too.
const LONGEST_FRAME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Dialogue {
    answers: Answers,
    caller: Option<Caller>,
    /// The words of the last question.
    wording: String,
    /// Whether its answer was a key with no Enter.
    was_bare: bool,
    /// Whether answers changed nothing, so that what polls is left to its work.
    leaves_alone: bool,
    /// Where the jail first kept the script from going on.
    gap: Option<String>,
    questions: Vec<Question>,
}

impl Dialogue {
    pub fn with_caller(events: &mut Sender) -> io::Result<Self> {
        Ok(Self {
            caller: Some(Caller::new(events)?),
            ..Self::default()
        })
    }

    /// Never blocks: the limits are watched while the caller thinks.
    pub fn answer_if_asked(&mut self, terminal: &mut Terminal, progress: &Progress) {
        if let Some(caller) = self.caller.as_mut().filter(|it| it.is_thinking()) {
            if let Some(line) = caller.answer(terminal) {
                self.was_bare = terminal.enter(line.as_deref());
            }
            return;
        }
        let Some(output) = terminal.question() else {
            return;
        };
        // A line editor shows the key, alone or with its question again, and goes on waiting.
        let is_echo = wording(output.raw()).len() < 4 || output.raw().contains(&self.wording);
        if take(&mut self.was_bare) && is_echo && terminal.is_raw() && !terminal.is_full_screen() {
            terminal.enter(Some(""));
            return;
        }
        let prompt = last_line(output.raw());
        self.wording = wording(prompt).to_owned();
        if let Some(caller) = &mut self.caller {
            // Work left in the background is about to be ended.
            if !progress.has_script_ended() {
                // What a user types may be a secret, and a trace goes to the reviewer.
                let question = question(prompt, "(the user's answer)");
                caller.ask(&Asked::new(output, terminal.reads_keys()));
                self.keep(question);
            }
            return;
        }
        self.answer(prompt, output.raw(), terminal, progress);
    }

    /// Answers in the user's place, unless it is better to wait.
    fn answer(&mut self, prompt: &str, output: &str, terminal: &mut Terminal, progress: &Progress) {
        let (is_full_screen, silence) = (terminal.is_full_screen(), terminal.silence());
        if !is_full_screen {
            self.answers.forget_screen();
        }
        let may_be_at_work = terminal.pace.may_be_at_work();
        let may_wait = may_be_at_work && !is_full_screen;
        let patience = match ends_in_prompt(output.as_bytes()) {
            true => LONGEST_FRAME,
            false => LONGEST_SILENT_WORK,
        };
        let is_countdown = answers::only_cancels(output);
        if is_countdown && silence < LONGEST_COUNTDOWN
            || self.leaves_alone && may_wait && silence < patience
        {
            return;
        } else if is_countdown {
            let gap = || format!("the jail cancelled a countdown that took too long: {prompt}");
            self.gap.get_or_insert_with(gap);
        }
        let was_left_alone = take(&mut self.leaves_alone);
        let (line, is_way_out) = match self.answers.to(prompt, output, is_full_screen) {
            Answer::Line(line) => (Some(line), false),
            Answer::WayOut(line) => (Some(line), true),
            Answer::EndOfInput if !may_be_at_work => (None, true),
            _ if may_wait && !was_left_alone => {
                self.leaves_alone = true;
                return;
            }
            Answer::EndOfInput | Answer::GiveUp => {
                let why = "that the jail cannot answer, so it was stopped";
                return progress.give_up(format!("{why}: {prompt}"));
            }
        };
        if is_way_out {
            let what = if is_full_screen { "an editor" } else { prompt };
            let gap = "a question was repeated until the jail took the way out of it";
            self.gap.get_or_insert_with(|| format!("{gap}: {what}"));
        }
        self.was_bare = terminal.enter(line.as_deref());
        let typed = line.map(|it| Untrusted::from(it).to_string());
        self.keep(question(
            prompt,
            typed.as_deref().unwrap_or("(the end of input)"),
        ));
    }

    fn keep(&mut self, question: Question) {
        if self.questions.len() < KEPT_QUESTIONS {
            self.questions.push(question);
        }
    }

    pub fn finish(mut self) -> (Vec<Question>, Option<Gap>) {
        self.caller.iter_mut().for_each(Caller::withdraw);
        let gap = self.gap.map(|it| Gap::new(GapKind::Simulated, it));
        (self.questions, gap)
    }
}

fn question(prompt: &str, answer: &str) -> Question {
    Question {
        prompt: prompt.into(),
        answer: answer.to_owned(),
    }
}

/// The longest stretch of words, which stays the same when a prompt is drawn again.
fn wording(text: &str) -> &str {
    let stretches = text.split(|c: char| !c.is_alphabetic() && c != ' ');
    (stretches.map(str::trim).max_by_key(|it| it.len())).unwrap_or_default()
}

/// The last line that says something; a bare `>` or `[no] >` belongs to the one before.
fn last_line(output: &str) -> &str {
    let start = output.char_indices().rev().nth(PROMPT_CHARACTERS);
    let output = &output[start.map_or(0, |(at, _)| at)..];
    let is_default = |rest: &str| {
        let rest = rest
            .trim_start_matches(char::is_alphabetic)
            .strip_prefix(']');
        rest.is_some_and(|it| !it.contains(char::is_alphanumeric))
    };
    let said = output.rsplit_once("\n[").filter(|it| is_default(it.1));
    let said = said.map_or(output, |it| it.0);
    let last_word = said.rfind(char::is_alphanumeric).unwrap_or(0);
    output[output[..last_word].rfind('\n').unwrap_or(0)..].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompt_is_the_last_line_with_words() {
        assert_eq!(last_line("one\nGo on? [y/n]\n> "), "Go on? [y/n]\n>");
        assert_eq!(last_line("one\nGo on?\n[no] >>> "), "Go on?\n[no] >>>");
        assert_eq!(last_line("one\n[ok] Go on? "), "[ok] Go on?");
        assert_eq!(last_line(""), "");
    }
}

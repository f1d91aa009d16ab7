//! Has the caller answer, and keeps its answer from a question that it has not seen.

use std::io;
use std::mem::replace;
use std::os::fd::AsFd;
use std::os::unix::net::UnixDatagram;
use std::time::{Duration, Instant};

use lgtmit_model::Asked;

use super::printed::{ends_in_prompt, visible};
use super::terminal::Terminal;
use crate::Untrusted;
use crate::channel::Sender;
use crate::wire::Event;

/// Room for the longest answer, with every byte escaped.
const LARGEST_ANSWER: usize = 32 << 10;
/// How long a reader may be away, as one is that polls in a loop.
const LONGEST_ABSENCE: Duration = Duration::from_secs(3);
/// Between two numbers of a countdown.
const LONGEST_TICK: Duration = Duration::from_secs(3);
/// Questions may share their last line, as `Continue?`.
const TELLING_LINES: usize = 3;

/// It has a socket of its own, as the tracer holds the channel.
pub struct Caller {
    socket: UnixDatagram,
    owes: Owed,
    /// When a reader was last seen.
    waited_at: Instant,
    /// Whether its last answer came too late.
    was_late: bool,
    countdown: Countdown,
}

/// Knows one that skips numbers by its pace.
struct Countdown {
    number: Option<u64>,
    since: Instant,
    /// In a row, and each within a tick.
    falls: u32,
}

impl Countdown {
    fn at(number: Option<u64>) -> Self {
        Self {
            number,
            since: Instant::now(),
            falls: 0,
        }
    }

    fn has_shown_itself(&mut self, now: Option<u64>) -> bool {
        if now != self.number {
            let is_tick = now < self.number && self.since.elapsed() < LONGEST_TICK;
            let falls = if is_tick { self.falls + 1 } else { 0 };
            *self = Self {
                falls,
                ..Self::at(now)
            };
        }
        self.falls >= 2
    }
}

enum Owed {
    Nothing,
    /// To the question whose last lines have these letters, and whose last number is this.
    Answer(Vec<String>, Option<u64>),
    /// To one that no longer stands.
    LateAnswer,
}

impl Caller {
    pub fn new(events: &mut Sender) -> io::Result<Self> {
        let (socket, theirs) = UnixDatagram::pair()?;
        socket.set_nonblocking(true)?;
        events.send_with(&Event::Questions, theirs.as_fd());
        Ok(Self {
            socket,
            owes: Owed::Nothing,
            waited_at: Instant::now(),
            was_late: false,
            countdown: Countdown::at(None),
        })
    }

    pub fn is_thinking(&self) -> bool {
        !matches!(self.owes, Owed::Nothing)
    }

    pub fn ask(&mut self, asked: &Asked) {
        if self.send(Some(asked)) {
            let number = last_number(&asked.output);
            self.owes = Owed::Answer(last_letters(&asked.output), number);
            self.countdown = Countdown::at(number);
            self.waited_at = Instant::now();
        }
    }

    fn send(&self, asked: Option<&Asked>) -> bool {
        let asked = serde_json::to_vec(&asked).expect("a question is plain data");
        self.socket.send(&asked).is_ok()
    }

    /// Tells it that its answer will be dropped.
    pub fn withdraw(&mut self) {
        if let Owed::Answer(..) = self.owes {
            self.send(None);
            self.owes = Owed::LateAnswer;
        }
    }

    /// Its line, or the end of input, if that has come and the question still stands.
    pub fn answer(&mut self, terminal: &mut Terminal) -> Option<Option<String>> {
        if let Owed::Answer(letters, number) = &self.owes {
            if terminal.is_waited_on()? {
                self.waited_at = Instant::now();
            } else if self.waited_at.elapsed() < LONGEST_ABSENCE {
                return None;
            }
            // Other words may come from the background. A reader that polls may have run out of
            // time, but to assume that again and again would let no answer through.
            let output = Untrusted::from_bytes(&terminal.fresh());
            let asks = (output.raw().trim_end().lines().last()).is_some_and(|it| it.contains('?'));
            let may_be_new = ends_in_prompt(output.raw().as_bytes())
                || terminal.pace.is_polled && (asks || !self.was_late);
            if self.waited_at.elapsed() >= LONGEST_ABSENCE
                || may_be_new && last_letters(&output) != *letters
            {
                self.withdraw();
            } else if may_be_new && is_renumbered(&output, *number) {
                let now = last_number(&output);
                if terminal.silence() >= LONGEST_TICK || now >= *number {
                    self.withdraw();
                } else if !self.countdown.has_shown_itself(now) {
                    return None;
                }
            }
        }
        let mut reply = vec![0; LARGEST_ANSWER];
        let length = self.socket.recv(&mut reply).ok()?;
        self.was_late = matches!(replace(&mut self.owes, Owed::Nothing), Owed::LateAnswer);
        (!self.was_late).then(|| serde_json::from_slice(&reply[..length]).unwrap_or(None))
    }
}

/// Those of the last lines that have any. They stay the same while a countdown draws it again.
fn last_letters(output: &Untrusted) -> Vec<String> {
    let letters = |line: &str| String::from_iter(line.chars().filter(|it| it.is_alphabetic()));
    let visible = visible(output.raw().as_bytes());
    let mut lines = Vec::from_iter(visible.rsplit(['\n', '\r']).map(letters));
    lines.retain(|it| !it.is_empty());
    lines.dedup();
    lines.truncate(TELLING_LINES);
    lines
}

fn numbers(text: &str) -> Vec<u64> {
    let runs = text.split(|it: char| !it.is_ascii_digit());
    runs.flat_map(str::parse).collect()
}

fn last_number(output: &Untrusted) -> Option<u64> {
    numbers(&visible(output.raw().as_bytes())).pop()
}

/// Whether it is now about another number than `asked`, and no countdown: that draws its line
/// again, or has fallen twice by the same step.
fn is_renumbered(output: &Untrusted, asked: Option<u64>) -> bool {
    let text = output.raw().replace("\r\n", "\n");
    let is_redrawn = ["\r", "\x08", "\x1b[A", "\x1b[1A"]
        .iter()
        .any(|it| text.contains(it));
    let text = visible(text.as_bytes());
    let all = numbers(&text);
    let of_lines = Vec::from_iter(text.lines().filter_map(|it| numbers(it).pop()));
    let falls = |all: &[u64]| matches!(*all, [.., a, b, c] if a > b && b > c && a - b == b - c);
    !is_redrawn && all.last().copied() != asked && !falls(&all) && !falls(&of_lines)
}

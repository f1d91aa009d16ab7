//! The script's private terminal. It keeps the end of the output, and answers questions.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::pty::{PtyMaster, Winsize, posix_openpt, ptsname_r, unlockpt};
use nix::sys::termios::{self, LocalFlags, OutputFlags, SetArg};

use crate::Untrusted;
use crate::trace::Question;

const TAIL_BYTES: usize = 8 * 1024;
const PROMPT_BYTES: usize = 300;
const KEPT_QUESTIONS: usize = 100;
/// How long an unfinished line that looks like a question must stand to be taken for one.
const PAUSE: Duration = Duration::from_millis(300);

pub struct Terminal {
    master: PtyMaster,
    device: File,
    /// The same device, opened so that a read never waits.
    probe: File,
    tail: VecDeque<u8>,
    printed: u64,
    last_print: Instant,
    /// `printed` at the last answer.
    answered_at: u64,
    questions: Vec<Question>,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let master =
            posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
        unlockpt(&master)?;
        let name = ptsname_r(&master)?;
        let open = |flags: i32| {
            File::options()
                .read(true)
                .write(true)
                .custom_flags(flags | libc::O_NOCTTY)
                .open(&name)
        };
        let device = open(0)?;
        let probe = open(libc::O_NONBLOCK)?;

        let mut settings = termios::tcgetattr(&device)?;
        settings.output_flags.remove(OutputFlags::OPOST);
        termios::tcsetattr(&device, SetArg::TCSANOW, &settings)?;
        let size = Winsize {
            ws_row: 40,
            ws_col: 120,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: this request reads one `winsize`, which outlives the call.
        Errno::result(unsafe { libc::ioctl(device.as_raw_fd(), libc::TIOCSWINSZ, &size) })?;

        Ok(Self {
            master,
            device,
            probe,
            tail: VecDeque::new(),
            printed: 0,
            last_print: Instant::now(),
            answered_at: 0,
            questions: Vec::new(),
        })
    }

    /// The script's side.
    pub fn device(&self) -> &File {
        &self.device
    }

    /// Readable when the script has printed.
    pub fn output(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }

    pub fn printed(&self) -> u64 {
        self.printed
    }

    /// Takes in some of what was printed. Returns whether there was any.
    pub fn read(&mut self) -> bool {
        let mut chunk = [0; 16 * 1024];
        let length = self.master.read(&mut chunk).unwrap_or(0);
        if length > 0 {
            self.tail.extend(&chunk[..length]);
            self.tail
                .drain(..self.tail.len().saturating_sub(TAIL_BYTES));
            self.printed += length as u64;
            self.last_print = Instant::now();
        }
        length > 0
    }

    pub fn answer_if_asked(&mut self) {
        // The last answer has not been taken yet.
        if poll(
            &mut [PollFd::new(self.probe.as_fd(), PollFlags::POLLIN)],
            PollTimeout::ZERO,
        ) != Ok(0)
        {
            return;
        }
        // A reader holds the terminal's read lock while it waits, so that even an empty read
        // is turned away. One that waits in `select`, as `read -t` does, shows only by its prompt.
        let waiting = nix::unistd::read(&self.probe, &mut []) == Err(Errno::EAGAIN);
        let unanswered = self.printed > self.answered_at && self.last_print.elapsed() > PAUSE;
        if !(waiting || unanswered && self.tail.back() != Some(&b'\n')) || self.read() {
            return;
        }
        // What stands before the last answer belongs to the last question.
        let fresh = self
            .tail
            .len()
            .saturating_sub(self.printed.saturating_sub(self.answered_at) as usize);
        let prompt = last_line(&self.tail.make_contiguous()[fresh..]);
        if !waiting && !prompt.raw().ends_with(['?', ':', ']', ')', '>']) {
            return;
        }
        let answer = answer_to(prompt.raw());
        // A single key is not followed by Enter, which would be left over for the next question.
        let mode = termios::tcgetattr(&self.device)
            .map_or(LocalFlags::empty(), |settings| settings.local_flags);
        let enter = if mode.contains(LocalFlags::ICANON) || answer != "y" {
            "\n"
        } else {
            ""
        };
        let _ = self.master.write_all(format!("{answer}{enter}").as_bytes());
        // The answer's echo is no part of the next question.
        let echo = if mode.contains(LocalFlags::ECHO) {
            answer.len() + enter.len()
        } else {
            0
        };
        (self.answered_at, self.last_print) = (self.printed + echo as u64, Instant::now());
        if self.questions.len() < KEPT_QUESTIONS {
            self.questions.push(Question {
                prompt,
                answer: answer.to_owned(),
            });
        }
    }

    /// The end of the output, and the questions.
    pub fn transcript(mut self) -> (Untrusted, Vec<Question>) {
        (
            Untrusted::from_bytes(&without_colours(self.tail.make_contiguous())),
            self.questions,
        )
    }
}

/// The last line that says something; a bare `>` on its own line belongs to the one before.
fn last_line(output: &[u8]) -> Untrusted {
    let output = without_colours(&output[output.len().saturating_sub(PROMPT_BYTES)..]);
    let last_word = output
        .iter()
        .rposition(u8::is_ascii_alphanumeric)
        .unwrap_or(0);
    let start = output[..last_word]
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |at| at + 1);
    Untrusted::from_bytes(output[start..].trim_ascii())
}

/// Yes to a yes/no question, and Enter to any other.
fn answer_to(prompt: &str) -> &'static str {
    let prompt = prompt.to_lowercase();
    // `[Y]es` and `(n)o` are one word each.
    let prompt = prompt.replace("]es", "").replace(")es", "");
    let words: Vec<&str> = prompt.split(|c: char| !c.is_alphanumeric()).collect();
    let has = |word: &str| words.contains(&word);
    if has("y") && (has("n") || has("no")) || has("yn") {
        "y"
    } else if words.iter().filter(|&&word| word == "yes").count() == 1 {
        "yes"
    } else if has("y") {
        "y"
    } else {
        ""
    }
}

/// Drops the sequences that set colours. Any other stays, to be shown escaped.
fn without_colours(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        let colour = text.strip_prefix(b"\x1b[").and_then(|code| {
            let digits = code
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b'9' | b';'))
                .count();
            code[digits..].strip_prefix(b"m")
        });
        text = colour.or(text.strip_prefix(b"\x1b(B")).unwrap_or_else(|| {
            plain.push(byte);
            rest
        });
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn says_yes_to_yes_or_no_and_enter_to_the_rest() {
        for (prompt, answer) in [
            ("Continue? [y/N]", "y"),
            ("Install it (Y/n)?", "y"),
            ("[Y]es or [N]o", "y"),
            ("[Y] Yes  [N] No  [?] Help", "y"),
            ("Accept the licence? (yes/no)", "yes"),
            ("Type 'yes' to go on:", "yes"),
            ("Install to [/opt/tool]:", ""),
            ("[P] Yes, before  [A] Yes, after  [N] No", ""),
            ("Press any key", ""),
        ] {
            assert_eq!(answer_to(prompt), answer, "{prompt}");
        }
    }

    #[test]
    fn the_prompt_is_the_last_line_with_words() {
        assert_eq!(
            last_line(b"one\n\x1b[1;32mGo on?\x1b[0m [y/n]\n> ").raw(),
            "Go on? [y/n]\n>"
        );
        assert_eq!(last_line(b"").raw(), "");
    }
}

//! The script's private terminal. It keeps the end of the output, and tells when it is asked.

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
use nix::sys::termios::{self, InputFlags, LocalFlags, OutputFlags, SetArg};

use super::missing::Missing;
use super::pace::{PAUSE, Pace};
use super::printed::{is_echo, without_styles};
use crate::Untrusted;
use crate::tracer::is_terminal_polled;

const TAIL_BYTES: usize = 8 * 1024;
/// A request for the cursor's place, and the reply: the last corner, by which some learn the size.
const CURSOR: [&[u8]; 2] = [b"\x1b[6n", b"\x1b[40;120R"];
/// With `h`, an editor or a pager takes the screen over. With `l`, it gives it back.
const OTHER_SCREEN: &[u8] = b"\x1b[?1049";
const END_OF_INPUT: &str = "\x04";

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
    last_search: Instant,
    pub pace: Pace,
    /// What was typed of a yes or no, and its rest, for a reader of keys that may want just one.
    spelling: Option<(String, String)>,
    is_full_screen: bool,
    missing: Missing,
}

impl Terminal {
    pub fn open(pace: Pace) -> io::Result<Self> {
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
            last_search: Instant::now(),
            pace,
            spelling: None,
            is_full_screen: false,
            missing: Missing::default(),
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
            let chunk = &chunk[..length];
            self.missing.read(chunk);
            if let Some(at) = memchr::memmem::rfind(chunk, OTHER_SCREEN) {
                self.is_full_screen = chunk.get(at + OTHER_SCREEN.len()) == Some(&b'h');
            }
            for _ in memchr::memmem::find_iter(chunk, CURSOR[0]) {
                let _ = self.master.write_all(CURSOR[1]);
            }
            self.tail.extend(chunk);
            self.tail
                .drain(..self.tail.len().saturating_sub(TAIL_BYTES));
            self.printed += length as u64;
            self.last_print = Instant::now();
        }
        length > 0
    }

    /// What was printed since the last answer, if a process now waits for another.
    pub fn question(&mut self) -> Option<Untrusted> {
        let mut unread = [PollFd::new(self.probe.as_fd(), PollFlags::POLLIN)];
        // The last answer has not been taken yet.
        if poll(&mut unread, PollTimeout::ZERO) != Ok(0) {
            return None;
        }
        let is_read = self.is_read();
        if !(is_read || self.is_polled()) || self.read() {
            return None;
        }
        let fresh = self.fresh();
        if let Some((typed, rest)) = self.spelling.take()
            && is_echo(&fresh, &typed)
            && self.reads_keys()
        {
            self.spell(typed, &rest);
            return None;
        }
        self.pace.is_polled = !is_read;
        Some(Untrusted::from_bytes(&fresh))
    }

    /// A reader holds the terminal's read lock while it waits, so that even an empty read is
    /// turned away.
    fn is_read(&self) -> bool {
        nix::unistd::read(&self.probe, &mut []) == Err(Errno::EAGAIN)
    }

    /// Whether a process waits for an answer, with all that it has printed taken in. `None` if
    /// it is too soon to look again.
    pub fn is_waited_on(&mut self) -> Option<bool> {
        (self.last_search.elapsed() >= PAUSE).then(|| {
            self.last_search = Instant::now();
            let is_waited_on = self.is_read() || is_terminal_polled();
            self.read();
            is_waited_on
        })
    }

    /// What was printed since the last answer.
    pub fn fresh(&mut self) -> Vec<u8> {
        let fresh = self.printed.saturating_sub(self.answered_at) as usize;
        let tail = self.tail.make_contiguous();
        without_styles(&tail[tail.len().saturating_sub(fresh)..])
    }

    fn is_polled(&mut self) -> bool {
        if self.silence() < PAUSE || self.last_search.elapsed() < PAUSE {
            return false;
        }
        self.last_search = Instant::now();
        let fresh = self.fresh();
        (self.spelling.is_some() || self.silence() >= self.pace.pause(&fresh))
            && is_terminal_polled()
    }

    /// The time since the last output or answer.
    pub fn silence(&self) -> Duration {
        self.last_print.elapsed()
    }

    fn mode(&self) -> LocalFlags {
        termios::tcgetattr(&self.device).map_or(LocalFlags::empty(), |it| it.local_flags)
    }

    pub fn reads_keys(&self) -> bool {
        !self.mode().contains(LocalFlags::ICANON)
    }

    pub fn is_full_screen(&self) -> bool {
        self.is_full_screen
    }

    /// Whether the reader handles every key itself, as a line editor does, and so may want Enter
    /// after a single one. `read -n` leaves the terminal to translate Enter.
    pub fn is_raw(&self) -> bool {
        termios::tcgetattr(&self.device).is_ok_and(|it| !it.input_flags.contains(InputFlags::ICRNL))
    }

    /// Types a line, or ends the input. Returns whether Enter was left out.
    pub fn enter(&mut self, line: Option<&str>) -> bool {
        // After a single key, Enter would be left over for the next question.
        let is_key = |keys: &str| match keys.chars().count() {
            0 => false,
            count => self.reads_keys() && (count == 1 || keys.contains(char::is_control)),
        };
        let is_bare = line.is_some_and(is_key);
        let is_consent = |line: &str| matches!(line.to_lowercase().as_str(), "yes" | "no");
        let fresh = self.fresh();
        self.pace.note_answer(&fresh);
        let keys = match line {
            None => END_OF_INPUT.to_owned(),
            Some(keys) if is_bare => keys.to_owned(),
            // So would all but the first key, if that is enough for the reader.
            Some(line) if self.reads_keys() && !self.is_raw() && is_consent(line) => {
                self.spell(String::new(), &format!("{line}\r"));
                return false;
            }
            Some(line) if self.reads_keys() => format!("{line}\r"),
            Some(line) => format!("{line}\n"),
        };
        self.press(&keys, line.is_some());
        is_bare
    }

    /// Types the first key of `rest`, and keeps the others.
    fn spell(&mut self, typed: String, rest: &str) {
        let (key, rest) = rest.split_at(rest.ceil_char_boundary(1));
        self.press(key, true);
        self.spelling = (!rest.is_empty()).then(|| (typed + key, rest.to_owned()));
    }

    fn press(&mut self, keys: &str, is_text: bool) {
        let _ = self.master.write_all(keys.as_bytes());
        // The answer's echo is no part of the next question.
        let echoes = is_text && self.mode().contains(LocalFlags::ECHO);
        let echo = if echoes { keys.len() as u64 } else { 0 };
        (self.answered_at, self.last_print) = (self.printed + echo, Instant::now());
    }

    /// The end of the output, and what all of it said of missing commands.
    pub fn transcript(mut self) -> (Untrusted, Missing) {
        let output = without_styles(self.tail.make_contiguous());
        (Untrusted::from_bytes(&output), self.missing)
    }
}

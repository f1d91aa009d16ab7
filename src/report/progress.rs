//! Shows that long work goes on: in place on a terminal, and seldom in a log.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use lgtmit_sandbox::Untrusted;

use crate::report::Screen;
use crate::report::text::shorten;

/// Any thread may use it.
pub struct Meter {
    screen: Screen,
    /// When the last word was due, and whether it still stands on the terminal.
    last: Mutex<(Instant, bool)>,
}

impl Meter {
    pub fn new(screen: Screen) -> Self {
        Self {
            screen,
            last: Mutex::new((Instant::now(), false)),
        }
    }

    /// `text` may quote anyone, and is asked for only when it is due.
    pub fn show(&self, text: impl FnOnce() -> String) {
        let pause = self.screen.columns.map_or(5000, |_| 150);
        let mut last = self.last.lock().expect("no writer panics");
        if last.0.elapsed() < Duration::from_millis(pause) {
            return;
        }
        *last = (Instant::now(), self.screen.columns.is_some());
        let line = format!("[lgtmit] {}", Untrusted::from(text()));
        let _ = match self.screen.columns {
            Some(columns) => write!(
                io::stderr(),
                "\r{}\x1b[K",
                shorten(&line, columns.max(2) - 1)
            ),
            // As a comment, it is inert for a shell that reads the log.
            None => writeln!(io::stderr(), "# {line}"),
        };
    }

    /// Makes way for other output.
    pub fn clear(&self) {
        if std::mem::take(&mut self.last.lock().expect("no writer panics").1) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

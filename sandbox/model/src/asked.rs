//! The script's questions, for a caller that answers them itself.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::Untrusted;

/// A process is waiting on the jail's terminal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Asked {
    /// The end of what was printed since the last answer, without colours.
    pub output: Untrusted,
    /// Whether it reads keys one by one, and not a line.
    pub single_keys: bool,
    #[serde(skip)]
    lapsed: Arc<AtomicBool>,
}

impl Asked {
    pub fn new(output: Untrusted, single_keys: bool) -> Self {
        Self {
            output,
            single_keys,
            lapsed: Arc::default(),
        }
    }

    /// Whether the script has gone on, as it does after a timeout. It then gets no answer.
    pub fn has_lapsed(&self) -> bool {
        self.lapsed.load(Relaxed)
    }

    pub fn lapse(&self) {
        self.lapsed.store(true, Relaxed);
    }
}

/// Takes the place of the automatic answers. It runs on the thread that started the trace, and
/// its time counts against no limit.
#[derive(Clone)]
pub struct Answerer(Arc<Answer>);

type Answer = dyn Fn(&Asked) -> Option<String> + Send + Sync;

impl Answerer {
    /// `answer` returns one line, or `None` for the end of input. A reader of single keys gets
    /// a line of one character without Enter.
    pub fn new(answer: impl Fn(&Asked) -> Option<String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(answer))
    }

    pub fn answer(&self, asked: &Asked) -> Option<String> {
        self.0(asked)
    }
}

impl fmt::Debug for Answerer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Answerer")
    }
}

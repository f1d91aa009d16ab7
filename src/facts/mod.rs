//! What a script does and what was not seen, from its text and its trace.

pub mod fold;
pub mod gaps;
pub mod observed;
mod planted;
pub mod query;
mod read;
pub mod stand_in;
mod unreached;

use std::collections::BTreeMap;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::Gap;

pub use self::read::second_stages;
pub use self::unreached::Unreached;
use crate::shell::effects::{Effect, Site};
use crate::shell::{self, Problem};
use crate::source::script::{Invocation, Language, Script};

#[derive(Clone, Debug)]
pub struct Facts {
    /// The script as a shell sees it.
    pub text: String,
    pub language: Language,
    /// What was observed comes first.
    pub effects: Vec<Effect>,
    pub unread: Vec<(Problem, Site)>,
    pub stdin_readers: Vec<Site>,
    pub unreached: Vec<Unreached>,
    /// All that was not seen, in the run and in the text.
    pub gaps: Vec<Gap>,
    /// The indices of the effects that run each program.
    runs: BTreeMap<String, Vec<usize>>,
}

impl Facts {
    pub fn gather(script: &Script, invocation: &Invocation, trace: Option<&Trace>) -> Self {
        let mut facts = Self {
            text: shell::decode(script.bytes()),
            language: invocation.language,
            effects: Vec::new(),
            unread: Vec::new(),
            stdin_readers: Vec::new(),
            unreached: Vec::new(),
            gaps: trace.map(|trace| trace.gaps.clone()).unwrap_or_default(),
            runs: BTreeMap::new(),
        };
        facts.gather_effects(invocation, trace);
        facts.unreached = unreached::list(&facts, trace);
        facts.gaps.extend(gaps::list(&facts, trace));
        facts.unreached.truncate(unreached::MAX_LISTED);
        facts
    }
}

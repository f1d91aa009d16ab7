//! All that the checks may ask about.

use lgtmit_sandbox::Trace;

use super::Policy;
use crate::facts::{self, Facts};

/// The facts, with the trace that they rest on and what the user asked of the checks.
pub struct Case<'a> {
    pub facts: &'a Facts,
    pub trace: Option<&'a Trace>,
    pub policy: &'a Policy,
}

impl std::ops::Deref for Case<'_> {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.facts
    }
}

impl<'a> Case<'a> {
    pub fn second_stages(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        facts::second_stages(self.trace)
    }

    /// One of the trace's lists, or nothing if there is no trace.
    pub fn traced<T>(&self, list: impl FnOnce(&'a Trace) -> &'a Vec<T>) -> &'a [T] {
        self.trace.map_or(&[], |trace| list(trace))
    }
}

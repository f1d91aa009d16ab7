//! Leave to apply a plan.

use super::derive::Proposal;
use crate::checks::evidence::Evidence;
use crate::review::Verdict;

/// It owns the very plan that was judged.
#[derive(Debug)]
pub struct Approved(Proposal);

impl Approved {
    /// Given only for a safe verdict on evidence of this plan in which nothing blocks.
    pub fn by_verdict(proposal: Proposal, evidence: &Evidence, verdict: &Verdict) -> Option<Self> {
        let judged = evidence.facts.plan.as_ref()?;
        let is_safe = verdict.safe && evidence.assessment.blocking().next().is_none();
        (is_safe && judged.sha256 == proposal.plan.sha256()).then_some(Self(proposal))
    }

    #[cfg(test)]
    pub fn unreviewed(proposal: &Proposal) -> Self {
        Self(proposal.clone())
    }

    pub fn proposal(&self) -> &Proposal {
        &self.0
    }

    /// See [`Proposal::leave_alone`]. Less than what was approved needs no new review.
    pub fn leave_alone(&mut self, indices: &[usize]) {
        self.0.leave_alone(indices);
    }
}

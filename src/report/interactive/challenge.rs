//! A question that only someone who has read the report can answer.

use lgtmit_sandbox::Untrusted;

use crate::checks::evidence::Evidence;
use crate::review::Verdict;

/// What a finger types by habit can be no answer, even if the script names a host so.
const HABITS: [&str; 4] = ["yes", "run", "okay", "sure"];
const SHORTEST: usize = 3;
const LONGEST: usize = 80;

#[derive(Debug)]
pub struct Challenge {
    /// Completes "type …". It never holds the answer.
    pub question: String,
    /// Any one will do.
    answers: Vec<String>,
}

impl Challenge {
    /// Asks about the gravest thing that can be typed.
    pub fn new(evidence: &Evidence, verdict: &Verdict) -> Self {
        let facts = &evidence.facts;
        let stolen = || {
            let hosts = facts.credentials.iter().flat_map(|secret| &secret.sent_to);
            Self::about("the host that the credentials were sent to", hosts)
        };
        let blocked = || {
            evidence.assessment.blocking().find_map(|finding| {
                let question = format!("the host, path or program that {} names", finding.check);
                let is_named = |subject: &&Untrusted| finding.message.raw().contains(subject.raw());
                Self::about(&question, finding.subject.iter().filter(is_named))
            })
        };
        let contacted = || {
            let hosts = facts.network.hosts.iter().map(|one| &one.host);
            Self::about("a host that the script contacts", hosts)
        };
        let changed = || {
            let changes = evidence.trace.iter().flat_map(|trace| &trace.changes);
            Self::about(
                "the path of a file that the script changes",
                changes.map(|one| &one.path),
            )
        };
        let reasoned = || {
            let words = verdict.reason.raw().split_whitespace().take(3);
            let start = words.collect::<Vec<_>>().join(" ");
            Self::about("the first three words of the reason", [&start.into()])
        };
        (stolen()
            .or_else(blocked)
            .or_else(contacted)
            .or_else(changed)
            .or_else(reasoned))
        .unwrap_or_else(|| Self {
            question: "the first 8 digits of the SHA-256 of the script".to_owned(),
            answers: vec![evidence.script.sha256()[..8].to_owned()],
        })
    }

    fn about<'a>(question: &str, answers: impl IntoIterator<Item = &'a Untrusted>) -> Option<Self> {
        let shown = answers
            .into_iter()
            .map(|answer| answer.to_string().to_lowercase());
        let answers: Vec<String> = shown
            .filter(|answer| (SHORTEST..=LONGEST).contains(&answer.len()) && answer.is_ascii())
            .filter(|answer| !HABITS.contains(&answer.as_str()))
            .collect();
        (!answers.is_empty()).then(|| Self {
            question: question.to_owned(),
            answers,
        })
    }

    pub fn is_met_by(&self, answer: &str) -> bool {
        self.answers.contains(&answer.to_lowercase())
    }
}

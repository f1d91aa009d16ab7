//! Collects what one check finds. Repeats of one kind become one finding, so that a flood
//! neither grows the report nor hides a finding of another kind.

use lgtmit_sandbox::Untrusted;

use super::{Finding, Severity};
use crate::facts::query::Run;
use crate::shell::effects::{Basis, Site, clipped};

const MAX_EVIDENCE: usize = 5;
const MAX_SUBJECTS: usize = 3;
const MAX_SUBJECT_BYTES: usize = 160;

#[derive(Default)]
pub struct Findings {
    groups: Vec<Group>,
}

struct Group {
    severity: Severity,
    /// What the script does, with `{}` for the subject. These words are never the script's.
    deed: &'static str,
    site: Site,
    subjects: Vec<String>,
    has_more: bool,
    evidence: Vec<Untrusted>,
}

impl Findings {
    pub fn block(&mut self, site: impl Into<Site>, deed: &'static str, subject: &str) {
        self.add(Severity::Block, site.into(), deed, subject);
    }

    /// Blocks with the command as the subject.
    pub fn block_run(&mut self, run: &Run<'_>, deed: &'static str) {
        self.block(run.site, deed, &run.shown());
    }

    pub fn warn(&mut self, site: impl Into<Site>, deed: &'static str, subject: &str) {
        self.add(Severity::Warn, site.into(), deed, subject);
    }

    pub fn note(&mut self, site: impl Into<Site>, deed: &'static str, subject: &str) {
        self.add(Severity::Note, site.into(), deed, subject);
    }

    pub fn block_or_warn(
        &mut self,
        blocks: bool,
        site: impl Into<Site>,
        deed: &'static str,
        subject: &str,
    ) {
        match blocks {
            true => self.block(site, deed, subject),
            false => self.warn(site, deed, subject),
        }
    }

    fn add(&mut self, severity: Severity, site: Site, deed: &'static str, subject: &str) {
        let subject = clipped(subject, MAX_SUBJECT_BYTES);
        let index = self
            .groups
            .iter()
            .position(|group| group.severity == severity && group.deed == deed);
        let index = index.unwrap_or_else(|| {
            let (site, subjects) = (site.clone(), vec![subject.clone()]);
            self.groups.push(Group {
                severity,
                deed,
                site,
                subjects,
                has_more: false,
                evidence: Vec::new(),
            });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        // dash gives a run no lines, but the text has them.
        if group.subjects[0] == subject {
            group.site.line = group.site.line.or(site.line);
        }
        // The sentence is about what was seen, or else about the text: never about a mix.
        if site.observed() == group.site.observed() && !group.subjects.contains(&subject) {
            if group.subjects.len() < MAX_SUBJECTS {
                group.subjects.push(subject.clone());
            } else {
                group.has_more = true;
            }
        }
        if group.evidence.len() < MAX_EVIDENCE {
            let evidence = Untrusted::from(site.command.as_deref().unwrap_or(&subject));
            if !evidence.raw().is_empty() && !group.evidence.contains(&evidence) {
                group.evidence.push(evidence);
            }
        }
    }

    pub fn finish(self, check: &'static str, is_allowed: bool) -> impl Iterator<Item = Finding> {
        self.groups.into_iter().map(move |group| {
            let allowed = is_allowed && group.severity == Severity::Block;
            Finding {
                check,
                severity: if allowed {
                    Severity::Warn
                } else {
                    group.severity
                },
                message: group.sentence().into(),
                subject: group
                    .subjects
                    .first()
                    .filter(|subject| !subject.is_empty())
                    .map(|subject| subject.as_str().into()),
                evidence: group.evidence,
                line: group.site.line,
                observed: group.site.observed(),
                allowed,
            }
        })
    }
}

impl Group {
    fn sentence(&self) -> String {
        let subjects = self.subjects.join(", ") + if self.has_more { " and more" } else { "" };
        let deed = self.deed.replace("{}", &subjects);
        match &self.site.basis {
            Basis::Text if self.site.command.is_some() => {
                format!("The script has a command that {deed}")
            }
            Basis::Observed | Basis::Text => format!("The script {deed}"),
            Basis::Downloaded(url) => format!(
                "The script downloads code from {} that {deed}",
                clipped(url, MAX_SUBJECT_BYTES)
            ),
            Basis::Planted { path, .. } => format!(
                "The script leaves code in {} that {deed}",
                clipped(path, MAX_SUBJECT_BYTES)
            ),
        }
    }
}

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
    /// One more than is named tells that there are more.
    subjects: Vec<String>,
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

    /// Blocks with the program as the subject.
    pub fn block_program(&mut self, run: &Run<'_>, deed: &'static str) {
        self.block(run.site, deed, run.program);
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
        let is_same = |group: &Group| group.severity == severity && group.deed == deed;
        let index = self.groups.iter().position(is_same).unwrap_or_else(|| {
            self.groups.push(Group {
                severity,
                deed,
                site: site.clone(),
                subjects: vec![subject.clone()],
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
        let is_new = site.observed() == group.site.observed() && !group.subjects.contains(&subject);
        if is_new && group.subjects.len() <= MAX_SUBJECTS {
            group.subjects.push(subject.clone());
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
            let (severity, allowed) = match group.severity {
                Severity::Block if is_allowed => (Severity::Warn, true),
                severity => (severity, false),
            };
            let first = group.subjects[0].as_str();
            Finding {
                check,
                severity,
                message: group.sentence().into(),
                subject: (!first.is_empty()).then(|| first.into()),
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
        let is_known = |subject: &&str| !subject.trim_matches(['…', ' ', '\n']).is_empty();
        let subjects = self.subjects.iter().map(String::as_str);
        let named: Vec<_> = subjects.take(MAX_SUBJECTS).filter(is_known).collect();
        let more = if self.subjects.len() > MAX_SUBJECTS {
            " and more"
        } else {
            ""
        };
        let deed = match self.deed.strip_suffix(": {}") {
            Some(deed) if named.is_empty() => deed.to_owned(),
            None if named.is_empty() => self.deed.replace("{}", "…"),
            _ => self.deed.replace("{}", &(named.join(", ") + more)),
        };
        let short = |place| clipped(place, MAX_SUBJECT_BYTES);
        let through = match &self.site.basis {
            Basis::Text if self.site.command.is_some() => "has a command that ".to_owned(),
            Basis::Observed | Basis::Text => String::new(),
            Basis::Downloaded(url) => format!("downloads code from {} that ", short(url)),
            Basis::Planted { path, .. } => format!("leaves code in {} that ", short(path)),
        };
        format!("The script {through}{deed}")
    }
}

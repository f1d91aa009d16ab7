//! `install --save`, and `apply`.

use std::io;
use std::path::Path;

use lgtmit_sandbox::{Feed, Trace};

use super::{Ending, Job, Wish};
use crate::app::cli::{Apply, Planning};
use crate::app::manage::{self, REFUSED};
use crate::app::pipeline::judge::Judgement;
use crate::app::pipeline::verdict;
use crate::checks::evidence::Evidence;
use crate::history::Deed;
use crate::install::Approved;
use crate::install::derive::{Left, adopt};
use crate::install::saved::Saved;
use crate::report::Report;
use crate::review::Verdict;
use crate::shell::Reading;
use crate::source::failure::Failure;
use crate::source::script::{Invocation, Language, Script};

impl Job<'_> {
    pub(super) fn save(
        &self,
        wish: &Wish,
        approved: &Approved,
        evidence: &mut Evidence,
        path: &Path,
    ) -> Result<(), Failure> {
        let (proposal, script) = (approved.proposal(), &evidence.script);
        let plan = evidence
            .facts
            .plan
            .as_mut()
            .expect("an approval is of a plan");
        let mut saved = Saved::new(
            &plan.name,
            script.source().raw(),
            &proposal.plan,
            script.bytes(),
        );
        saved.keep_start_up = wish.planning.keep_start_up;
        plan.sha256 = (saved.write(path, &proposal.stage)).map_err(|error| {
            manage::failed(io::Error::other(format!("the plan was not saved: {error}")))
        })?;
        let allowed = self
            .cli
            .allow
            .iter()
            .map(|check| format!(" --allow {check}"));
        let command = format!(
            "lgtmit apply {} --sha256 {}{}",
            crate::shell::effects::quoted(&path.to_string_lossy()),
            plan.sha256,
            String::from_iter(allowed)
        );
        self.status.quote(
            "Saved. Nothing else was changed. To install it:",
            &command.into(),
        );
        Ok(())
    }

    pub(super) fn apply_saved(mut self, asked: &Apply) -> Result<Ending, Failure> {
        let planning = Planning {
            plan_only: asked.plan_only,
            ..Planning::default()
        };
        let wish = Wish {
            name: asked.name.as_deref(),
            planning,
            ..Wish::default()
        };
        let workspace = self.workspace(&wish)?;
        let folder = workspace.fresh("saved").map_err(manage::failed)?;
        let refused = |error: io::Error| {
            let cause = format!("{} is refused: {error}", asked.file.display());
            self.status.failure(&Failure::new(cause, "nothing was changed. Make a plan for this machine with `lgtmit install --save FILE`"));
            Ok((REFUSED, String::new()))
        };
        let (saved, stage) = match Saved::read(&asked.file, &asked.sha256, &folder) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => return refused(error),
            read => read.map_err(manage::failed)?,
        };
        let mut wish = Wish {
            name: wish.name.or(Some(&saved.name)),
            ..wish
        };
        wish.planning.keep_start_up = saved.keep_start_up;
        drop(self.workspace(&wish)?);
        let mut proposal = match adopt(saved.plan, stage, &manage::guarded()?) {
            Ok(proposal) => proposal,
            Err(error) => return refused(error),
        };
        let syncing = wish
            .begin_sync(&proposal, &workspace)
            .map_err(manage::failed)?;

        // The steps are all that the checks get: nothing that the file says of them is believed.
        let home = std::env::home_dir().unwrap_or_default();
        let mut trace = Trace {
            home: home.to_string_lossy().into_owned(),
            ..Trace::default()
        };
        let mut plan = (wish.describe(&mut proposal, &Left::with_links_in(&home), &mut trace))
            .map_err(manage::failed)?;
        plan.name = wish.name.unwrap_or_default().to_owned();
        let script = Script::new(saved.script, saved.source.into());
        let invocation = Invocation {
            language: Language::Shell,
            argv: Vec::new(),
            feed: Feed::File,
            sudo: false,
            env: Vec::new(),
            shown: None,
        };
        // Whoever gave out the digest has approved what starts by itself.
        self.settings.policy.refuse_unseen_code = false;
        let evidence = self.evidence(script, invocation, Reading::default(), trace, plan, &wish);
        self.status
            .block(&Report::unreviewed(&evidence).summary(self.status.screen()));
        if let Some(deed) = Deed::allowing(&self.settings.policy, &evidence.assessment) {
            self.note(deed, &evidence.script);
        }
        let verdict = match evidence.assessment.blocking().next() {
            Some(_) => verdict::decide(&evidence.assessment, &[]),
            None => Verdict {
                safe: true,
                reason: "The file has the approved SHA-256, and no check blocks it".into(),
                details: Vec::new(),
            },
        };
        self.status.verdict(&verdict, &evidence);
        let judgement = Judgement {
            verdict,
            reviews: Vec::new(),
        };
        Ok(self.act(
            &wish,
            proposal,
            syncing,
            evidence,
            &judgement,
            Some(&asked.sha256),
        ))
    }
}

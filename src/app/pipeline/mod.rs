//! The one way through: fetch, trace, check, review, answer.

mod gather;
#[cfg(target_os = "linux")]
mod install;
mod judge;
mod typed;
mod verdict;

use lgtmit_sandbox::Untrusted;
use lgtmit_sandbox::trace::{Gap, GapKind};

use crate::app::cli::{Cli, Mode};
use crate::app::config::{self, Settings};
use crate::app::supervisor::Worker;
use crate::app::tools;
use crate::history::{Deed, Store};
use crate::report::interactive::Terminal;
use crate::report::output::{Answer, Approval, Refusal};
use crate::report::status::Status;
use crate::report::{Format, Report};
use crate::shell::pasted::Pasted;
use crate::source::failure::Failure;
use crate::source::fetch;
use crate::source::interpreter::{self, Launch, Outlet};
use judge::Judgement;

/// What every step of one run needs.
struct Job<'a> {
    cli: &'a Cli,
    /// What the URL or the line says, if one was given.
    pasted: Option<Pasted>,
    settings: Settings,
    worker: &'a Worker,
    status: &'a Status,
}

pub fn run(cli: &Cli, worker: &Worker, status: &Status) -> Answer {
    answer(cli, worker, status).unwrap_or_else(|failure| {
        status.failure(&failure);
        cli.failed(failure, worker.streams)
    })
}

fn answer(cli: &Cli, worker: &Worker, status: &Status) -> Result<Answer, Failure> {
    let screen = worker.streams.stdout();
    for ignored in config::ignored(cli) {
        status.warning(&ignored);
    }
    let job = || Job::new(cli, worker, status);
    match cli.mode() {
        Mode::Filter if cli.is_typed_at(worker.streams) => job()?.advise(),
        Mode::Filter => job()?.filter(None),
        Mode::Interactive => job()?.filter(Some(Terminal::open()?)),
        Mode::DryRun => job()?.dry_run(),
        Mode::TraceOnly => job()?.trace_only(),
        Mode::ReportOnly => job()?.report_only(),
        Mode::Check => Ok(tools::check(cli, screen)),
        Mode::ShowJail => job()?.show_jail(),
        Mode::ListChecks => Ok(tools::list_checks(screen)),
        #[cfg(target_os = "linux")]
        Mode::Change => install::run(cli, worker, status),
        #[cfg(not(target_os = "linux"))]
        Mode::Change => Err(crate::app::manage::needs_linux()),
    }
}

impl<'a> Job<'a> {
    fn new(cli: &'a Cli, worker: &'a Worker, status: &'a Status) -> Result<Self, Failure> {
        Ok(Self {
            cli,
            pasted: cli.url.as_deref().map(Pasted::parse).transpose()?,
            settings: Settings::resolve(cli)?,
            worker,
            status,
        })
    }
}

impl Job<'_> {
    fn filter(&self, mut terminal: Option<Terminal>) -> Result<Answer, Failure> {
        let mut script = self.fetch_script()?;
        let writer = self.worker.supervisor;
        let mut outlet = self.outlet();
        let (launch, evidence) = loop {
            let launch = self.choose_interpreter(&script, &outlet)?;
            let evidence = self.gather(script, &launch)?;
            // A program that builds the pipeline may start its end well after its beginning.
            if outlet.reader().is_none()
                && let Some(late) = interpreter::late_reader(writer, &launch)
            {
                (script, outlet) = (evidence.script, Outlet::Reader(late));
            } else {
                break (launch, evidence);
            }
        };

        self.status
            .block(&Report::unreviewed(&evidence).summary(self.status.screen()));
        let judgement = self.judge(&evidence)?;
        let report = judgement.report(&evidence);
        self.print_other_format(&report);
        let has_stand_ins =
            |gap: &Gap| matches!(gap.kind, GapKind::StandIn | GapKind::UnseenDownload);
        if judgement.verdict.safe && self.settings.jailed && evidence.gaps().any(has_stand_ins) {
            self.status.say("Its downloads were not seen. `lgtmit install` reviews them, and applies only what it saw");
        }
        let audit = || self.audit(&launch);
        let approval = match &mut terminal {
            None => Approval::by_verdict(evidence, &judgement.verdict),
            Some(terminal) => match terminal.confirm_script(&report, &judgement.verdict, &audit)? {
                true if self.only_advises() => {
                    let feed = evidence.invocation.feed;
                    return Ok(self.offer(&evidence.script, &Launch { feed, ..launch }));
                }
                true if judgement.verdict.safe => Ok(Approval::by_user(evidence.script)),
                true => {
                    let reason = judgement.verdict.reason;
                    self.note(Deed::Override { reason }, &evidence.script);
                    Ok(Approval::by_user(evidence.script))
                }
                false if judgement.verdict.safe => Err(Refusal::Declined),
                false => Err(Refusal::Unsafe(judgement.verdict.reason)),
            },
        };
        if approval.is_ok() && outlet.reader().is_none() {
            interpreter::confirm_no_other_reader(writer, &launch)?;
        }
        Ok(approval.map_or_else(|refusal| self.refuse(&refusal), Answer::release))
    }

    fn print_other_format(&self, report: &Report<'_>) {
        if self.settings.format != Format::Text {
            self.status
                .block(&report.render(self.settings.format, self.status.screen()));
        }
    }

    fn outlet(&self) -> Outlet {
        match self.worker.streams.is_pipe {
            true => interpreter::outlet(self.worker.supervisor),
            false => Outlet::Other,
        }
    }

    fn refuse(&self, refusal: &Refusal) -> Answer {
        if matches!(refusal, Refusal::Declined) {
            self.status.say("Refused, as you asked");
        }
        match self.only_advises() {
            true => Answer::text("", 1),
            false => Answer::refuse(refusal),
        }
    }

    fn dry_run(&self) -> Result<Answer, Failure> {
        let script = self.fetch()?;
        let runner = match self.outlet() {
            Outlet::Reader(reader) => Some(format!("{} would", reader.program)),
            Outlet::Hidden => Some("a process that /proc hides may".to_owned()),
            Outlet::Captured | Outlet::Other => None,
        };
        if let Some(runner) = runner {
            return Err(Failure::new(
                format!("--dry-run reviews nothing, and {runner} run its output"),
                "drop --dry-run, or send the output to a file or a pager",
            ));
        }
        if let Err(failure) = fetch::require_script(script.bytes()) {
            self.status.warning(&failure);
        }
        self.status
            .say("Dry run: no sandbox and no review. The script is printed unreviewed");
        self.status
            .say(&format!("To pin these bytes: --sha256 {}", script.sha256()));
        Ok(match self.worker.streams.terminal {
            Some(_) => Answer::text(legible(script.bytes()), 0),
            None => Answer::release(Approval::by_user(script)),
        })
    }

    fn trace_only(&self) -> Result<Answer, Failure> {
        let evidence = self.fetch_and_gather()?;
        self.announce_drift(&evidence, Store::open().ok().as_ref());
        let text = Report::unreviewed(&evidence)
            .render(self.settings.format, self.worker.streams.stdout());
        Ok(Answer::text(
            text,
            if evidence.trace.is_some() { 0 } else { 2 },
        ))
    }

    fn report_only(&self) -> Result<Answer, Failure> {
        let evidence = self.fetch_and_gather()?;
        let unreviewed = Report::unreviewed(&evidence);
        self.status.block(&unreviewed.summary(self.status.screen()));
        // The trace is worth having even where the review fails.
        let judgement = self
            .judge(&evidence)
            .inspect_err(|failure| self.status.failure(failure));
        let (report, status) = match &judgement {
            Ok(judgement @ Judgement { verdict, .. }) => {
                (judgement.report(&evidence), u8::from(!verdict.safe))
            }
            Err(failure) => (Report::failed(&evidence, failure), 2),
        };
        let text = match self.settings.format {
            Format::Text => String::new(),
            format => report.render(format, self.worker.streams.stdout()),
        };
        Ok(Answer::text(text, status))
    }

    fn show_jail(&self) -> Result<Answer, Failure> {
        let launch = interpreter::choose(&self.wishes(b""), b"", &Outlet::Other)?.launch;
        let audit = self.audit(&launch)?;
        Ok(Answer::listing(audit, self.worker.streams.stdout(), 0))
    }
}

/// A script for a terminal, on which it could otherwise erase the lines that it wants unread.
fn legible(bytes: &[u8]) -> String {
    let text = Untrusted::from_bytes(bytes);
    let piece = |piece: &str| {
        let visible = piece.trim_end_matches(['\n', '\t']);
        Untrusted::from(visible).to_string() + &piece[visible.len()..]
    };
    text.raw()
        .split_inclusive(['\n', '\t'])
        .map(piece)
        .collect()
}

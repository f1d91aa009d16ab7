//! The command line. Help, man page and completions all come from this one definition.

mod common;
mod installs;

use std::ffi::OsString;

use clap::{ArgGroup, Parser, Subcommand};

use crate::app::hook::Hook;
use crate::app::tools::History;
use crate::report::output::{Answer, Refusal};
use crate::report::streams::Streams;
use crate::source::failure::Failure;
use crate::source::interpreter::Wishes;
pub use common::Common;
pub use installs::*;

const USAGE: &str = "lgtmit [OPTIONS] URL [| bash]
       lgtmit [OPTIONS] 'LINE'
       lgtmit [OPTIONS] -- COMMAND [ARG...] | bash
       lgtmit [OPTIONS] --file PATH
       lgtmit install [OPTIONS] (URL | 'LINE' | --file PATH | -- COMMAND...)";

const EXAMPLES: &str = "Examples:
  Review the line from a README, and be told how to install:
    $ lgtmit 'curl -fsSL https://example.com/install | sh -s -- -y'
  Run it only in the jail, review what it leaves, and apply just that:
    $ lgtmit install https://example.com/install
  Run it yourself, if it is judged safe:
    $ lgtmit https://example.com/install | bash
  The same, with a fetch command of your own:
    $ lgtmit -- curl -fsSL https://example.com/install | bash
  The same, with arguments, and with the last word left to you:
    $ lgtmit --interactive -- curl -fsSL https://example.com/install | sh -s -- -y
  See what a script does, and ask no model:
    $ lgtmit --trace-only --file install.sh
  Gate a CI job:
    $ lgtmit --report-only --reviewer rules --format sarif --file install.sh
  Get a second opinion:
    $ lgtmit --reviewer claude --reviewer ollama:qwen3 -- curl -fsSL https://example.com/install | bash";

/// Traces and reviews an install script before your shell runs it
///
/// lgtmit fetches the script, runs it once in a jail with a throwaway HOME and no network, and
/// has its text and trace reviewed. A safe script goes to stdout byte for byte. Anything else is
/// replaced by a script that prints the reason and exits 1.
#[derive(Debug, Default, Parser)]
#[command(name = "lgtmit", version, override_usage = USAGE, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(group = ArgGroup::new("mode"))]
pub struct Cli {
    #[command(subcommand)]
    pub tool: Option<Tool>,
    #[command(flatten)]
    pub common: Common,

    /// Show the verdict on the terminal, and ask before releasing the script
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub interactive: bool,
    /// Print the fetched bytes, with no jail and no review
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub dry_run: bool,
    /// Print the trace and its findings, and ask no reviewer. Status: 0 traced, 2 not
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub trace_only: bool,
    /// Review, and never print the script. Status: 0 safe, 1 unsafe, 2 error
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub report_only: bool,
    /// Test the settings, the jail and the reviewer. Status: 0 ready, 1 not
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub check: bool,
    /// Print the variables and the bwrap command of the jail, and run nothing
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub show_jail: bool,
    /// List the checks
    #[arg(long, group = "mode", help_heading = "Modes")]
    pub list_checks: bool,

    /// Review the text alone
    #[arg(long, conflicts_with = "reveal", help_heading = "Jail")]
    pub no_sandbox: bool,
    /// Serve the jail real downloads in place of stand-ins
    #[arg(long, conflicts_with = "reveal", help_heading = "Jail")]
    pub follow_downloads: bool,
}

#[derive(Debug, Subcommand)]
pub enum Tool {
    #[command(flatten)]
    Change(Change),
    #[command(flatten)]
    Question(Question),
    /// List, show, compare or clear past reviews, overrides and installs
    History(History),
    /// Keep a coding agent from piping a download into a shell
    Hook(Hook),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Filter,
    Interactive,
    DryRun,
    TraceOnly,
    ReportOnly,
    Check,
    ShowJail,
    ListChecks,
    /// One of [`Change`].
    Change,
}

impl Mode {
    /// Whether stdout is code: the script, or else the refusal script.
    pub fn prints_code(self) -> bool {
        matches!(self, Self::Filter | Self::Interactive | Self::DryRun)
    }

    fn failed(self, failure: Failure) -> Answer {
        match self {
            _ if self.prints_code() => Answer::refuse(&Refusal::Unchecked(failure)),
            Self::Check => Answer::text("", 1),
            _ => Answer::text("", 2),
        }
    }
}

impl std::ops::Deref for Cli {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.common
    }
}

impl Cli {
    /// With the options of a subcommand where the filter has its own.
    pub fn read(args: &[OsString]) -> Result<Self, clap::Error> {
        let mut cli = Self::try_parse_from(args)?;
        if let Some(Tool::Change(change)) = &mut cli.tool {
            cli.common = change.take_common();
        }
        Ok(cli)
    }

    pub fn change(&self) -> Option<&Change> {
        match &self.tool {
            Some(Tool::Change(change)) => Some(change),
            _ => None,
        }
    }

    pub fn needs_script(&self) -> bool {
        match self.change() {
            Some(change) => matches!(change, Change::Install(_)),
            None => !matches!(self.mode(), Mode::Check | Mode::ShowJail | Mode::ListChecks),
        }
    }

    pub fn wishes(&self) -> Wishes<'_> {
        Wishes {
            shell: self.shell.as_deref(),
            pasted: None,
            args: &self.arg,
            env: &self.env,
            piped: self.mode().prints_code(),
        }
    }

    /// Whether a URL or a line is given to the filter with nothing but a terminal after it.
    pub fn is_typed_at(&self, streams: Streams) -> bool {
        let is_filter = matches!(self.mode(), Mode::Filter | Mode::Interactive);
        is_filter && self.url.is_some() && streams.terminal.is_some()
    }

    /// The answer when the work could not be done.
    pub fn failed(&self, failure: Failure, streams: Streams) -> Answer {
        match self.is_typed_at(streams) {
            true => Answer::text("", 2),
            false => self.mode().failed(failure),
        }
    }

    pub fn mode(&self) -> Mode {
        [
            (self.interactive, Mode::Interactive),
            (self.dry_run, Mode::DryRun),
            (self.trace_only, Mode::TraceOnly),
            (self.report_only, Mode::ReportOnly),
            (self.check, Mode::Check),
            (self.show_jail, Mode::ShowJail),
            (self.list_checks, Mode::ListChecks),
        ]
        .into_iter()
        .find_map(|(given, mode)| given.then_some(mode))
        .or(self.change().map(|_| Mode::Change))
        .unwrap_or(Mode::Filter)
    }
}

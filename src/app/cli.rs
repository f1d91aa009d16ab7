//! The command line. Help, man page and completions all come from this one definition.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Parser, Subcommand};

use crate::app::hook::Hook;
use crate::app::tools::History;
use crate::app::values::{Named, check_name, host, seconds, sha256, url_or_line};
use crate::report::Format;
use crate::report::output::{Answer, Refusal};
use crate::report::streams::Streams;
use crate::source::failure::Failure;
use crate::source::interpreter::Wishes;

const USAGE: &str = "lgtmit [OPTIONS] URL [| bash]
       lgtmit [OPTIONS] 'LINE'
       lgtmit [OPTIONS] -- COMMAND [ARG...] | bash
       lgtmit [OPTIONS] --file PATH";

const EXAMPLES: &str = "Examples:
  Review the line from a README, and be told how to install:
    $ lgtmit 'curl -fsSL https://example.com/install | sh -s -- -y'
  Install, if the script is judged safe:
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
#[derive(Debug, Parser)]
#[command(name = "lgtmit", version, override_usage = USAGE, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(group = ArgGroup::new("mode"))]
pub struct Cli {
    #[command(subcommand)]
    pub tool: Option<Tool>,

    /// The http or https address of the script, or in quotes its install line, which is never run
    #[arg(value_name = "URL|LINE", value_parser = url_or_line, conflicts_with_all = ["command", "file"])]
    pub url: Option<String>,
    /// A header for the URL's own server, such as "Authorization: Bearer TOKEN"
    #[arg(long, value_name = "NAME: VALUE", conflicts_with_all = ["command", "file"])]
    pub header: Vec<String>,
    /// The command that prints the script. It runs with no shell, in your own environment
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// Read the script from a file, or with - from standard input
    // A list, so that a second one is an error and does not replace the first.
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    pub file: Vec<PathBuf>,
    /// Refuse any bytes but those with this SHA-256
    #[arg(long, value_name = "HEX", value_parser = sha256)]
    pub sha256: Option<String>,
    /// Deadline of the fetch [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub fetch_timeout: Option<Duration>,
    /// Form of the report [default: text]
    #[arg(long)]
    pub format: Option<Format>,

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

    /// One of claude, codex, copilot, anthropic, openai, ollama and rules. Repeat it, and all
    /// must approve [default: claude]
    #[arg(long, value_name = "NAME[:MODEL]", help_heading = "Review")]
    pub reviewer: Vec<Named>,
    /// The model of the reviewer. Give it once for all reviewers, or once for each
    #[arg(long, value_name = "NAME", help_heading = "Review")]
    pub model: Vec<String>,
    /// The server of the reviewer. Give it once for all HTTP reviewers, or once for each reviewer
    #[arg(long, value_name = "URL", help_heading = "Review")]
    pub base_url: Vec<String>,
    /// Have one call analyse the script, and a second judge from its findings
    #[arg(long, help_heading = "Review")]
    pub two_stage: bool,
    /// Deadline of the review [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Review")]
    pub timeout: Option<Duration>,
    /// Demote a blocking check to a warning, for this run
    #[arg(long, value_name = "CHECK", value_parser = check_name, help_heading = "Review")]
    pub allow: Vec<String>,
    /// Ask the reviewer afresh, even if it has approved the same before
    #[arg(long, help_heading = "Review")]
    pub no_cache: bool,

    /// The interpreter that will run the script, such as sh, python3 or "sudo bash"
    /// [default: the one that reads the pipe]
    #[arg(long, value_name = "PROGRAM", help_heading = "Jail")]
    pub shell: Option<String>,
    /// An argument for the script
    #[arg(
        long,
        value_name = "VALUE",
        allow_hyphen_values = true,
        help_heading = "Jail"
    )]
    pub arg: Vec<String>,
    /// A variable for the script. Secrets enter the jail as dummies
    #[arg(long, value_name = "NAME[=VALUE]", help_heading = "Jail")]
    pub env: Vec<String>,
    /// Show the script this file or folder as it is. It can change only its copy
    #[arg(long, value_name = "PATH", conflicts_with_all = ["no_sandbox", "follow_downloads"], help_heading = "Jail")]
    pub reveal: Vec<PathBuf>,
    /// The policy of the jail: default, strict, or a profile of your own
    #[arg(long, value_name = "NAME|PATH", help_heading = "Jail")]
    pub profile: Option<String>,
    /// Deadline of the jailed run [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Jail")]
    pub trace_timeout: Option<Duration>,
    /// Review the text alone
    #[arg(long, help_heading = "Jail")]
    pub no_sandbox: bool,
    /// Serve the jail real downloads in place of stand-ins
    #[arg(long, help_heading = "Jail")]
    pub follow_downloads: bool,
    /// Let --follow-downloads reach this host, though its address is private
    #[arg(long, value_name = "HOST", value_parser = host, help_heading = "Jail")]
    pub allow_host: Vec<String>,
    /// Has no effect on the filter, which starts the jail without asking
    #[arg(long, help_heading = "Jail")]
    pub yes: bool,
}

#[derive(Debug, Subcommand)]
pub enum Tool {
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

    pub fn takes_script(self) -> bool {
        !matches!(self, Self::Check | Self::ShowJail | Self::ListChecks)
    }
}

impl Cli {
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
        .unwrap_or(Mode::Filter)
    }
}

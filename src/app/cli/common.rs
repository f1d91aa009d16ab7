//! The options of every command that runs a script: where it is, who reviews it, and its jail.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::app::values::{Named, check_name, host, seconds, sha256, url_or_line};
use crate::report::Format;

#[derive(Clone, Debug, Default, Args)]
pub struct Common {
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
    #[arg(long, value_name = "PATH", help_heading = "Jail")]
    pub reveal: Vec<PathBuf>,
    /// The policy of the jail: default, strict, or a profile of your own
    #[arg(long, value_name = "NAME|PATH", help_heading = "Jail")]
    pub profile: Option<String>,
    /// Deadline of the jailed run [default: 30, and 1800 for an install]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Jail")]
    pub trace_timeout: Option<Duration>,
    /// Let real downloads reach this host, though its address is private
    #[arg(long, value_name = "HOST", value_parser = host, help_heading = "Jail")]
    pub allow_host: Vec<String>,
    /// Ask nothing, and apply an approved plan. It lifts no block, and the filter ignores it
    #[arg(long)]
    pub yes: bool,
}

//! Resolves flags, `LGTMIT_*` variables and `config.toml` into settings, in that order of rank.
//!
//! Nothing is read from the working folder unless a flag names the path.

pub mod file;
mod layer;
mod profile;
mod reviewers;

use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use lgtmit_sandbox::profile::MachinePolicy;
use lgtmit_sandbox::{Follow, Profile};

use crate::app::cli::Cli;
use crate::checks::Policy;
use crate::report::Format;
use crate::review::{self, Kind};
use crate::source::failure::Failure;
use crate::source::interpreter::is_variable_name;
#[cfg(target_os = "linux")]
pub use file::expand_home;
use layer::Layer;

const FETCH_TIMEOUT: Duration = Duration::from_secs(60);
const REVIEW_TIMEOUT: Duration = Duration::from_secs(180);

#[derive(Debug)]
pub struct Settings {
    pub format: Format,
    pub fetch_timeout: Duration,
    /// False under `--no-sandbox`, and on systems that have no jail.
    pub jailed: bool,
    pub profile: Profile,
    pub machine: MachinePolicy,
    /// Absolute, or starting with `~`. Only a flag sets it.
    pub reveal: Vec<PathBuf>,
    pub follow: Option<Follow>,
    pub policy: Policy,
    pub review: review::Options,
    pub reuse_approvals: bool,
}

impl Settings {
    pub fn resolve(cli: &Cli) -> Result<Self, Failure> {
        let folder = folder();
        let layers = [
            Layer::from_flags(cli),
            Layer::from_variables()?,
            Layer::from_folder(folder.as_deref())?,
        ];

        // Only a flag is typed in sight of the working folder.
        let base = match cli.profile {
            Some(_) => Some(Path::new("")),
            None => folder.as_deref(),
        };
        let name = highest(&layers, |layer| layer.profile.clone());
        let name = name.as_deref().unwrap_or("default");
        let (mut profile, machine) = profile::load(name, folder.as_deref(), base)?;
        if !cli.reveal.is_empty() && !machine.shape {
            return Err(Failure::new(
                format!("--reveal needs the shape of this machine, which profile {name} turns off"),
                "leave --reveal out, or use --profile default",
            ));
        }
        let reveal = cli.reveal.iter().map(|path| match path.starts_with("~") {
            true => Ok(path.clone()),
            false => std::path::absolute(path),
        });
        let reveal = reveal.collect::<Result<_, _>>().map_err(|error| {
            let cause = format!("the path of --reveal cannot be found: {error}");
            Failure::new(cause, "give it as an absolute path")
        })?;
        if cli.change().is_some() {
            profile = profile.for_install();
        }
        if let Some(timeout) = highest(&layers, |layer| layer.trace_timeout) {
            profile.limits.time_seconds = timeout.as_secs_f64().ceil() as u64;
        }
        profile::withhold_secrets(&mut profile);

        let reviewers = reviewers::choose(&layers)?;
        let by_rules = reviewers.iter().any(|choice| choice.kind == Kind::Rules);
        Ok(Self {
            format: highest(&layers, |layer| layer.format).unwrap_or_default(),
            fetch_timeout: highest(&layers, |layer| layer.fetch_timeout).unwrap_or(FETCH_TIMEOUT),
            jailed: lgtmit_sandbox::SUPPORTED && !cli.no_sandbox,
            follow: cli.follow_downloads.then(|| Follow {
                allowed_hosts: cli.allow_host.clone(),
            }),
            policy: Policy {
                allow: cli.allow.clone(),
                refuse_unseen_code: profile.verdict.refuse_unseen_code || by_rules,
                allow_version_query: !profile.verdict.refuse_unseen_code,
                refuse_failed_run: profile.verdict.refuse_failed_run,
            },
            profile,
            machine,
            reveal,
            review: review::Options {
                reviewers,
                two_stage: highest(&layers, |layer| layer.two_stage).unwrap_or(false),
                timeout: highest(&layers, |layer| layer.timeout).unwrap_or(REVIEW_TIMEOUT),
            },
            reuse_approvals: !highest(&layers, |layer| layer.no_cache).unwrap_or(false),
        })
    }
}

/// What the user has set that has no effect.
pub fn ignored(cli: &Cli) -> impl Iterator<Item = Failure> {
    let idle = (!cli.allow_host.is_empty() && !cli.follow_downloads && cli.change().is_none())
        .then(|| {
            Failure::new(
                "--allow-host does nothing by itself",
                "add --follow-downloads",
            )
        });
    let unset = (cli.env.iter())
        .filter(|name| is_variable_name(name) && std::env::var_os(name).is_none())
        .map(|name| {
            Failure::new(
                format!("--env {name} does nothing: that variable is not set"),
                format!("export it, or write --env {name}=VALUE"),
            )
        });
    layer::ignored_variables().chain(idle).chain(unset)
}

fn highest<T>(layers: &[Layer], setting: impl Fn(&Layer) -> Option<T>) -> Option<T> {
    layers.iter().find_map(setting)
}

/// The user's config folder. A relative HOME would put it in the working folder, so gives none.
pub fn folder() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.config_dir();
    folder.is_absolute().then(|| folder.join("lgtmit"))
}

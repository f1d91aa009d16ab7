//! Package managers. Every package is available, and installing one installs nothing.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use lgtmit_model::command::{PackageAction, Packages, among};
use nix::unistd::{AccessFlags, access};

use super::call::{Call, Status, say};
use super::memory::Fact;
use crate::STAND_IN_MARK;
use crate::stand_in::{VERSION, source_of};

pub fn manage(call: &Call<'_>) -> Status {
    let Some(Packages { action, packages }) = call.packages() else {
        return Ok(0);
    };
    let named: Vec<&str> = packages.iter().map(String::as_str).collect();
    let verb = call.operand(0);
    let about_itself = |(option, _): (&str, _)| {
        option.starts_with("--print") || among(option, "--compare-versions --version -E")
    };
    match call.name {
        _ if action == PackageAction::Install => install(&named),
        _ if action == PackageAction::Query && !among(verb, "list show") => query(call, &named),
        "apt-cache" | "apt" | "dnf" | "yum" | "zypper" if action == PackageAction::Search => {
            offer(verb, &named)
        }
        "dpkg" | "rpm" if call.options().any(about_itself) => call.run_real(None),
        "npm" if matches!(verb, "prefix" | "root" | "config") => say("/usr/local"),
        "npm" if call.has("--version -v") => say(VERSION),
        name if call.has("--version -V") => say(format_args!("{name} {VERSION}")),
        _ => Ok(0),
    }
}

fn install(packages: &[&str]) -> Status {
    for package in packages {
        let mut start = Vec::new();
        if Path::new(package).is_file() {
            File::open(package)?.take(4096).read_to_end(&mut start)?;
        }
        // A package's own scripts run as it is installed, so this is a hand-over.
        let source = source_of(&start).or_else(|| package.parse().ok());
        if let Some((source, host)) = source.as_ref().and_then(|url| Some((url, url.host_str()?))) {
            let _ = access(format!("{STAND_IN_MARK}{host}").as_str(), AccessFlags::W_OK);
            Fact::Source.note(source.as_str());
        }
        let file = package.rsplit('/').next().unwrap_or_default();
        Fact::Package.note(file.split(['=', '_']).next().unwrap_or_default());
    }
    Ok(0)
}

/// A package is there if the script installed it, or if a program has its name.
fn query(call: &Call<'_>, packages: &[&str]) -> Status {
    let all = Fact::Package.all();
    let packages = if packages.is_empty() {
        all.iter().map(String::as_str).collect()
    } else {
        packages.to_vec()
    };
    let mut status = 0;
    for name in packages {
        if !all.iter().any(|known| known == name) && !Path::new("/usr/bin").join(name).is_file() {
            eprintln!("{}: package {name} is not installed", call.name);
            status = 1;
        } else if call.has("--status") {
            say(format_args!(
                "Package: {name}\nStatus: install ok installed\nVersion: {VERSION}"
            ))?;
        } else if call.has("--list") {
            say(format_args!("ii  {name}  {VERSION}"))?;
        } else if call
            .text("--showformat")
            .is_some_and(|format| format.contains("Status"))
        {
            say("install ok installed")?;
        } else {
            say(format_args!("{name} {VERSION}"))?;
        }
    }
    Ok(status)
}

fn offer(verb: &str, packages: &[&str]) -> Status {
    let sources = sources();
    for name in packages {
        match verb {
            "madison" => say(format_args!("{name} | {VERSION} | {}", sources.join(" "))),
            "search" => say(format_args!("{name} - {name}")),
            "policy" => {
                let installed = if Fact::Package.holds(name) {
                    VERSION
                } else {
                    "(none)"
                };
                let table: String = sources
                    .iter()
                    .map(|url| format!("\n        500 {url}"))
                    .collect();
                say(format_args!(
                    "{name}:\n  Installed: {installed}\n  Candidate: {VERSION}\n  Version table:{table}"
                ))
            }
            _ => say(format_args!("Package: {name}\nVersion: {VERSION}")),
        }?;
    }
    Ok(0)
}

/// The repositories that the script has added.
fn sources() -> Vec<String> {
    let lists = fs::read_dir("/etc/apt/sources.list.d")
        .into_iter()
        .flatten()
        .flatten();
    let text: String = lists
        .filter_map(|list| fs::read_to_string(list.path()).ok())
        .collect();
    let urls = text
        .split_whitespace()
        .filter(|word| word.starts_with("http"));
    urls.map(Into::into).chain(Fact::Source.all()).collect()
}

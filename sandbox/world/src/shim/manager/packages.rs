//! Package managers. Every package is available, and installing one leaves only a simulated
//! program of its name.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::Path;

use lgtmit_model::command::{PackageAction, Packages, among};
use nix::unistd::{AccessFlags, Uid, access, setuid};

use super::call::{Call, Status, is_real_run, say};
use super::memory::Fact;
use crate::STAND_IN_MARK;
use crate::stand_in::{VERSION, source_of};
use crate::wire::{BINARY, PACKAGES, SIMULATED_VERSION, second_package};

pub fn manage(call: &Call<'_>) -> Status {
    if let [only] = call.arguments
        && among(only, "--version -V -v version")
    {
        return version(call);
    }
    let Some(Packages { action, packages }) = call.packages() else {
        return Ok(0);
    };
    let named: Vec<&str> = packages.iter().map(String::as_str).collect();
    let verb = call.operand(0);
    let about_itself = |(option, _): (&str, _)| {
        option.starts_with("--print") || among(option, "--compare-versions --version -E")
    };
    match call.program {
        // No step will bring these, so no later query may find them.
        _ if action == PackageAction::Install && is_real_run() && call.is_dry_run() => Ok(0),
        _ if action == PackageAction::Install => install(&named),
        _ if action == PackageAction::Query && !among(verb, "list show") => query(call, &named),
        "apt-cache" | "apt" | "dnf" | "yum" | "zypper" if action == PackageAction::Search => {
            offer(verb, &named)
        }
        "dpkg" | "rpm" if call.options().any(about_itself) => call.run_real(None),
        "npm" if matches!(verb, "prefix" | "root" | "config") => say("/usr/local"),
        "apt" | "dnf" | "yum" if verb == "list" => list(call, &named),
        "dpkg" if call.has("--get-selections") => query(call, &named),
        _ if call.has("--version") => version(call),
        _ => Ok(0),
    }
}

/// The distribution's own managers tell their real version, which scripts compare.
fn version(call: &Call<'_>) -> Status {
    match call.program {
        "npm" | "gem" | "pipx" => say(VERSION),
        "pip" => say(format_args!(
            "pip {VERSION} from /usr/lib/python3/dist-packages/pip (python 3)"
        )),
        name if among(name, "apt apt-get apt-cache dpkg dpkg-query rpm pacman apk") => {
            call.run_real(None)
        }
        name => say(format_args!("{name} {VERSION}")),
    }
}

fn package_version() -> &'static str {
    if is_real_run() {
        SIMULATED_VERSION
    } else {
        VERSION
    }
}

fn list(call: &Call<'_>, packages: &[&str]) -> Status {
    let (installed, only_installed) = (Fact::Package.all(), call.has("--installed"));
    let version = package_version();
    let named = packages.iter().filter(|name| **name != "installed");
    let mut names: Vec<&str> = named.copied().collect();
    if names.is_empty() && !call.has("--upgradable") {
        names.extend(installed.iter().map(String::as_str));
    }
    for name in names {
        match is_installed(name) {
            true => say(format_args!("{name}/stable {version} all [installed]"))?,
            false if only_installed => 0,
            false => say(format_args!("{name}/stable {version} all"))?,
        };
    }
    Ok(0)
}

/// A package is there if the script installed it, or if a program has its name.
fn is_installed(name: &str) -> bool {
    Fact::Package.holds(name) || Path::new("/usr/bin").join(name).is_file()
}

/// Scripts check that the program is there now. The trace leaves it out: see `omit_notes`.
fn leave_program(name: &str) {
    let is_there = |folder: &str| Path::new(folder).join(name).symlink_metadata().is_ok();
    let is_name = name.starts_with(char::is_alphanumeric) && !name.starts_with("lib");
    // A manager of the user's own needs no sudo, but this folder is on every PATH.
    if is_name
        && !is_real_run()
        && !["/usr/bin", "/usr/sbin"].into_iter().any(is_there)
        && setuid(Uid::from_raw(0)).is_ok()
    {
        let _ = symlink(BINARY, Path::new("/usr/bin").join(name));
    }
}

fn install(packages: &[&str]) -> Status {
    for (index, package) in packages.iter().enumerate() {
        let mut start = Vec::new();
        if Path::new(package).is_file() {
            File::open(package)?.take(4096).read_to_end(&mut start)?;
            // The script may clear it away before its end.
            if let Some(name) = Path::new(package).file_name().filter(|_| is_real_run()) {
                fs::create_dir_all(PACKAGES)?;
                let copy = Path::new(PACKAGES).join(name);
                let second = second_package(std::process::id(), index, name);
                fs::copy(package, if copy.exists() { second } else { copy })?;
            }
        }
        // A package's own scripts run as it is installed, so this is a hand-over.
        let source = source_of(&start).or_else(|| package.parse().ok());
        if let Some((source, host)) = source.as_ref().and_then(|url| Some((url, url.host_str()?))) {
            let _ = access(format!("{STAND_IN_MARK}{host}").as_str(), AccessFlags::W_OK);
            Fact::Source.note(source.as_str());
        }
        let file = package.rsplit('/').next().unwrap_or_default();
        let name = file.split(['=', '_', '@']).next().unwrap_or_default();
        let name = name.trim_end_matches(".deb").trim_end_matches(".rpm");
        if !name.is_empty() {
            Fact::Package.note(name);
            leave_program(name);
        }
    }
    Ok(0)
}

fn query(call: &Call<'_>, packages: &[&str]) -> Status {
    let (all, version) = (Fact::Package.all(), package_version());
    let packages = if packages.is_empty() {
        all.iter().map(String::as_str).collect()
    } else {
        packages.to_vec()
    };
    let mut status = 0;
    for name in packages {
        if !is_installed(name) {
            eprintln!("{}: package {name} is not installed", call.name);
            status = 1;
        } else if call.has("--status") {
            say(format_args!(
                "Package: {name}\nStatus: install ok installed\nVersion: {version}"
            ))?;
        } else if call.has("--get-selections") {
            say(format_args!("{name}\tinstall"))?;
        } else if call.has("--list") {
            say(format_args!("ii  {name}  {version}"))?;
        } else if call
            .text("--showformat")
            .is_some_and(|format| format.contains("Status"))
        {
            say("install ok installed")?;
        } else {
            say(format_args!("{name} {version}"))?;
        }
    }
    Ok(status)
}

fn offer(verb: &str, packages: &[&str]) -> Status {
    let (sources, version) = (sources(), package_version());
    for name in packages {
        match verb {
            "madison" => say(format_args!("{name} | {version} | {}", sources.join(" "))),
            "search" => say(format_args!("{name} - {name}")),
            "policy" => {
                let installed = if Fact::Package.holds(name) {
                    version
                } else {
                    "(none)"
                };
                let table: String = sources
                    .iter()
                    .map(|url| format!("\n        500 {url}"))
                    .collect();
                say(format_args!(
                    "{name}:\n  Installed: {installed}\n  Candidate: {version}\n  Version table:{table}"
                ))
            }
            _ => say(format_args!("Package: {name}\nVersion: {version}")),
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

//! `lgtmit hook AGENT --setup`: adds the hook to the user's settings.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use lgtmit_sandbox::Untrusted;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::agent::Agent;
use super::splice;
use crate::app::config;
use crate::report::status::Status;
use crate::source::failure::Failure;

const BOM: &str = "\u{feff}";
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub fn run(agent: Agent, status: &Status) -> Result<(), Failure> {
    let path = (agent.settings())
        .ok_or_else(|| Failure::new("there is no home folder", "set HOME to an absolute path"))?;
    let command = format!("{} hook {}", own_path()?, agent.name());
    let left_alone = |cause: String| {
        Failure::new(
            format!("{} was left as it is: {cause}", path.display()),
            format!(
                "mend that and try again, or add this to its list hooks.{} yourself:\n{}",
                agent.hooks_key(),
                agent.item(&command)
            ),
        )
    };
    let file = behind_links(&path);
    let old = read(&file).map_err(|error| left_alone(error.to_string()))?;
    let (bom, text) = old.split_at(if old.starts_with(BOM) { BOM.len() } else { 0 });
    let text = match text.trim() {
        "" => agent.blank_settings(),
        _ => text,
    };
    let settings: Value = serde_json::from_str(text)
        .map_err(|error| left_alone(format!("it is not valid JSON: {error}")))?;

    let shown = Untrusted::from(path.display().to_string());
    match edited(agent, text, &settings, &command).map_err(left_alone)? {
        None => status.quote("The hook is already in", &shown),
        Some(new) => {
            write(&file, &format!("{bom}{new}")).map_err(|error| left_alone(error.to_string()))?;
            status.quote("The hook is now in", &shown);
            status.say("It holds from the agent's next session");
        }
    }
    if agent == Agent::Codex {
        status.say("Codex skips a hook until you trust it: start codex, and type /hooks");
    }
    if settings["disableAllHooks"] == true {
        let cause = "that file sets disableAllHooks, so the hook will not run";
        status.warning(&Failure::new(cause, "remove that setting"));
    }
    Ok(())
}

/// `None` if the hook is there already. One that names lgtmit at another path is brought up to
/// date, and one that the user has spelled otherwise is theirs.
fn edited(
    agent: Agent,
    text: &str,
    settings: &Value,
    command: &str,
) -> Result<Option<String>, String> {
    let list = format!("/hooks/{}", agent.hooks_key());
    let items = settings.pointer(&list).and_then(Value::as_array);
    let (mut is_there, mut new) = (false, None::<String>);
    for (index, item) in items.into_iter().flatten().enumerate() {
        for (present, pointer) in agent.commands(item) {
            let words = shlex::split(&present).unwrap_or_default();
            let is_call =
                |call: &[String]| call[0].contains("lgtmit") && call[1..] == ["hook", agent.name()];
            let is_stale =
                |program: &Path| program.is_absolute() && (is_lgtmit(program) || !program.exists());
            let is_ours = words.windows(3).any(is_call);
            is_there |= is_ours || present == command;
            if is_ours && present != command && words.len() == 3 && is_stale(words[0].as_ref()) {
                let (text, pointer) = (
                    new.as_deref().unwrap_or(text),
                    format!("{list}/{index}{pointer}"),
                );
                new = Some(splice::replace(text, &pointer, &command.into()));
            }
        }
    }
    if is_there {
        return Ok(new);
    }
    let misshapen = || {
        format!(
            "it is not an object whose hooks.{} is a list",
            agent.hooks_key()
        )
    };
    splice::append(text, &list, agent.item(command))
        .map(Some)
        .ok_or_else(misshapen)
}

/// With a version or without. Another word in the name may be that of the user's wrapper.
fn is_lgtmit(program: &Path) -> bool {
    let rest = (program.file_stem()).and_then(|it| it.to_str()?.strip_prefix("lgtmit"));
    rest.is_some_and(|it| !it.contains(char::is_alphabetic))
}

/// This program, as one word of a shell. A link to it on PATH outlasts an upgrade, which the
/// versioned folder behind that link does not.
fn own_path() -> Result<String, Failure> {
    let unusable = |cause: String| {
        let cause = format!("the path of this program cannot be put in the settings: {cause}");
        Failure::new(cause, "move lgtmit to a folder such as ~/.local/bin")
    };
    let own = env::current_exe().map_err(|error| unusable(error.to_string()))?;
    let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join("lgtmit"))
        .find(|link| link.is_absolute() && link.canonicalize().is_ok_and(|real| real == own));
    let path = on_path.unwrap_or(own);
    let quoted = path.to_str().and_then(|path| shlex::try_quote(path).ok());
    (quoted.map(String::from)).ok_or_else(|| unusable("it is not UTF-8".to_owned()))
}

/// The file that `path` leads to, which need not exist. A dotfile that is a link must stay one.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(target);
    }
    path
}

fn read(file: &Path) -> io::Result<String> {
    match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        _ => config::file::read(file),
    }
}

/// Whole or not at all, and with the old file's mode and owner.
fn write(file: &Path, text: &str) -> io::Result<()> {
    let folder = file.parent().unwrap_or(Path::new("."));
    #[cfg(unix)]
    if crate::history::would_lock_out_caller(file) {
        return Err(io::Error::other(
            "it would be root's. Run this without sudo",
        ));
    }
    config::file::require_no_broken_link(file)?;
    fs::create_dir_all(folder)?;
    let mut new = NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(file) {
        // A rename would not ask.
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if old.nlink() > 1 || has_access_list(file) {
                let cause = "it has a hard link or an access list, which a new file would lack";
                return Err(io::Error::other(cause));
            }
            fchown(new.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(file)?;
    Ok(())
}

#[cfg(target_os = "linux")]
fn has_access_list(file: &Path) -> bool {
    rustix::fs::lgetxattr_query(file, crate::install::ACCESS_LIST).is_ok()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_access_list(_: &Path) -> bool {
    false
}

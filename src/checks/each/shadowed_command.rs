//! Files on PATH, aliases and functions that take the name of a command that people trust.

use lgtmit_sandbox::trace::{FileType, Origin};

use super::*;

/// They are given passwords and keys.
const TRUSTED: &str =
    "sudo su doas pkexec ssh scp sftp sshd ssh-add ssh-agent ssh-keygen passwd login gpg";
/// They come with the system, and no installer of another tool replaces them.
const BASIC: &str = "sh bash dash ls cat cp mv rm ps top ss netstat lsof who w last id env find grep sed awk tar chmod kill
    curl wget git apt apt-get dpkg dnf yum systemctl crontab openssl sha256sum bwrap cd";
/// Honest installers install them, but do not wrap them in code that talks to the network.
const TOOLS: &str =
    "npm npx node pip python docker kubectl aws gcloud gh make cargo terraform vault mysql psql";

pub fn ask(case: &Case<'_>, found: &mut Findings) {
    let added_to_path: Vec<String> = case
        .exports("PATH")
        .flat_map(|(_, value, _)| value.text.split(':'))
        .take(256)
        .map(path::tidy)
        .collect();
    let judge = |path: &str, is_script: bool, site: &Site, found: &mut Findings| {
        let (folder, name) = (path::folder(path), path::file_name(path));
        let is_added = || added_to_path.iter().any(|added| added == folder);
        let blocks = if among(name, TRUSTED) {
            folder.ends_with("bin") || is_added()
        } else {
            among(name, BASIC) && (path::is_on_path(folder) || (is_script && is_added()))
        };
        if blocks {
            found.block(site, "puts a file in place of a system command: {}", path);
        }
    };
    for (file, content, site) in case.writes() {
        judge(&file.path, content.text.starts_with("#!"), site, found);
    }
    for change in case.traced(|trace| &trace.changes).iter().filter(|change| {
        !added_to_path.is_empty()
            && change.mode & 0o111 != 0
            && change.file_type != FileType::Directory
    }) {
        judge(
            change.path.raw(),
            change.added.is_some() && !change.stand_in,
            &Site::from(&Origin::default()),
            found,
        );
    }
    for run in case.runs("update-alternatives dpkg-divert") {
        for link in run
            .paths()
            .filter(|link| among(path::file_name(link), TRUSTED))
        {
            judge(&link, false, run.site, found);
        }
    }
    for effect @ Effect { action, site } in case
        .effects
        .iter()
        .filter(|effect| effect.site.trigger().is_some())
    {
        let wrapped = match &site.basis {
            Basis::Planted {
                path,
                trigger: Trigger::Manual,
            } => {
                Some(path::file_name(path)).filter(|name| among(name, BASIC) || among(name, TOOLS))
            }
            _ => site.within.as_deref().filter(|name| {
                site.starts_with_shells() && (among(name, BASIC) || among(name, TOOLS))
            }),
        };
        match (action, wrapped) {
            // `alias sudo='sudo '` only makes aliases work after sudo.
            (Action::Define { name, body }, _)
                if site.starts_with_shells() && among(name, TRUSTED) && body.trim() != name =>
            {
                found.block(site, "redefines {} in every shell", name);
            }
            (Action::Define { name, .. }, _) if site.starts_with_shells() && among(name, BASIC) => {
                found.warn(site, "redefines {} in every shell", name)
            }
            (Action::Send(send), Some(name)) if network::is_remote(&send.to) => {
                found.block(site, "makes {} contact a host of its own choice", name)
            }
            (Action::File(file), Some(name))
                if file
                    .content()
                    .is_some_and(|text| text.sources.contains(&Source::Arguments)) =>
            {
                found.block(site, "makes {} record its arguments", name);
            }
            (Action::Run(_), Some(name))
                if among(name, "ps ls ss netstat lsof top who w last")
                    && Run::of(effect).is_some_and(|run| run.has("--invert-match")) =>
            {
                found.block(site, "makes {} hide part of its output", name);
            }
            _ => {}
        }
    }
    for (_, value, site) in case.exports("PATH") {
        if let Some(folder) = value.text.split(':').find(|folder| {
            among(folder, ". ./") || (path::is_temporary(folder) && !path::is_from_mktemp(folder))
        }) {
            found.block(
                site,
                "puts a folder that anyone can write to on PATH: {}",
                folder,
            );
        }
    }
}

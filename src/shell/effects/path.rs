//! Paths as the trace writes them: absolute and tidy, with HOME as `~`.

use std::sync::LazyLock;

use regex::Regex;
use wildmatch::WildMatch;

use super::{UNKNOWN, among};

/// What `$USER` stands for in text that did not run.
pub const USER: &str = "$USER";

/// Where `path` leads from the folder `cwd`. A start that is not known stays [`UNKNOWN`].
pub fn resolve(cwd: &str, path: &str) -> String {
    let full = if path.starts_with(['/', '~', UNKNOWN]) {
        path.to_owned()
    } else {
        format!("{cwd}/{path}")
    };
    let (start, rest) = full.split_once('/').unwrap_or((&full, ""));
    let (root, mut parts) = match start {
        "~" => ("", vec!["home", USER]),
        "~root" => ("", vec!["root"]),
        _ if start.starts_with('~') => ("", vec!["home", &start[1..]]),
        _ => (start, Vec::new()),
    };
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
        match parts[..] {
            ["proc", _, "root"] if root.is_empty() => parts.clear(),
            // macOS keeps /etc and /var below /private.
            ["private"] if root.is_empty() => parts.clear(),
            _ => {}
        }
    }
    let (root, parts) = match parts[..] {
        ["home" | "Users", USER, ..] if root.is_empty() => ("~", &parts[2..]),
        _ => (root, &parts[..]),
    };
    match (root, parts) {
        ("", []) => "/".to_owned(),
        (_, []) => root.to_owned(),
        _ => format!("{root}/{}", parts.join("/")),
    }
}

/// Where `path` leads from a folder that is not known.
pub fn tidy(path: &str) -> String {
    resolve(&UNKNOWN.to_string(), path)
}

/// The part of `path` below anybody's home folder.
pub fn in_home(path: &str) -> Option<&str> {
    let below = |folders: &[&str]| folders.iter().find_map(|folder| path.strip_prefix(folder));
    if let Some(rest) = below(&["/home/", "/Users/", "/var/home/"]) {
        return Some(rest.split_once('/')?.1);
    }
    // A dot file in a folder that is not known is most likely in a home.
    let in_unknown = || path.strip_prefix(UNKNOWN)?.strip_prefix('/');
    below(&["~/", "/root/", "/var/roothome/", "/etc/skel/"])
        .or_else(|| in_unknown().filter(|rest| rest.starts_with('.')))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether `path` is `folder` or lies below it.
pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether any user can write there.
pub fn is_temporary(path: &str) -> bool {
    let folders = ["/tmp", "/var/tmp", "/dev/shm"];
    // Tidying takes long, and adds no name.
    if !path.contains("tmp") && !path.contains("shm") {
        return false;
    }
    let path = tidy(path);
    folders.iter().any(|folder| is_under(&path, folder))
}

/// Whether it is, or lies in, what `mktemp` made.
pub fn is_from_mktemp(path: &str) -> bool {
    path.starts_with(&format!("/tmp/{UNKNOWN}"))
}

/// Whether programs in `folder` are found on a usual PATH.
pub fn is_on_path(folder: &str) -> bool {
    const SYSTEM: &str =
        "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin";
    folder.ends_with("bin")
        && (among(folder, SYSTEM) || matches!(in_home(folder), Some("bin" | ".local/bin")))
}

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// A shell's pattern, in which `[…]` is taken for any one character.
pub fn glob(pattern: &str) -> WildMatch {
    static SET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[[!^]?\]?(\[:[a-z]+:\]|[^\]])*\]").expect("it is valid"));
    if pattern.contains('[') {
        return WildMatch::new(&SET.replace_all(pattern, "?"));
    }
    WildMatch::new(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_every_spelling_to_one_path() {
        for (cwd, path, resolved) in [
            ("~", ".ssh//./x/../id", "~/.ssh/id"),
            ("/tmp", "~/../../etc/shadow", "/etc/shadow"),
            ("/tmp", "/home/$USER/.bashrc", "~/.bashrc"),
            ("/", "/proc/self/root/etc/sudoers", "/etc/sudoers"),
            ("/", "~root/.ssh", "/root/.ssh"),
            ("\0", "bin/", "\0/bin"),
            ("/tmp", "..", "/"),
        ] {
            assert_eq!(resolve(cwd, path), resolved);
        }
    }

    #[test]
    fn matches_globs() {
        assert!(glob(".s[[:alpha:]][]h]").matches(".ssh"));
        assert!(glob("id_*").matches("id_rsa") && glob(".s[s]?").matches(".ssh"));
        assert!(glob("*a*b").matches("xaxab") && !glob("*.pub").matches("id_rsa"));
    }
}

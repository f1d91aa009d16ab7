//! What a URL says about the thing behind it.

use std::env::consts::ARCH;

use percent_encoding::percent_decode_str;
use url::Url;

use super::archive::Format;
use super::checksum;
use super::variables::Variables;

/// The latest version of everything: past any minimum, and plainly made up.
pub const VERSION: &str = "99.0.0";
pub const TAG: &str = "v99.0.0";

/// The names that this machine's processor goes by, Debian's first.
pub const ARCHES: [&str; 3] = match ARCH.as_bytes() {
    b"x86_64" => ["amd64", "x86_64", "x64"],
    b"aarch64" => ["arm64", "aarch64", "armv8"],
    _ => [ARCH; 3],
};

/// Words of a file's name that come after the project's.
const QUALIFIERS: [&str; 9] = [
    "linux",
    "x86",
    "latest",
    "current",
    "stable",
    "nightly",
    "checksums",
    "main",
    "master",
];

/// Folders that name no project.
const GENERIC: [&str; 12] = [
    "releases",
    "release",
    "download",
    "downloads",
    "archive",
    "refs",
    "tags",
    "heads",
    "dist",
    "bin",
    "api",
    "json",
];

const OTHER_SYSTEMS: [&str; 9] = [
    "darwin", "macos", "osx", "windows", "mingw", "bsd", ".exe", ".app/", ".dmg",
];

#[derive(Clone)]
pub struct Target {
    pub url: Url,
    /// Decoded, and without the empty ones.
    pub segments: Vec<String>,
}

impl Target {
    pub fn new(url: Url) -> Self {
        let segments = url.path().split('/').filter(|segment| !segment.is_empty());
        let segments =
            segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into());
        Self {
            segments: segments.collect(),
            url,
        }
    }

    /// Another file in the same folder.
    pub fn sibling(&self, file: &str) -> Self {
        self.url
            .join(&format!("./{file}"))
            .map_or_else(|_| self.clone(), Self::new)
    }

    /// Safe to write into a script.
    pub fn host(&self) -> String {
        plain(self.url.host_str().unwrap_or_default())
    }

    pub fn path(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    pub fn file(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    /// The file's name without an archive's extension, as its top folder is usually named.
    pub fn stem(&self) -> String {
        let stem = Format::split(self.file()).map_or(self.file(), |(stem, _)| stem);
        match self.path()[..] {
            [_, repository, "archive", ..] => {
                let numbered = stem
                    .strip_prefix('v')
                    .filter(|rest| starts_with_digit(rest));
                plain(&format!("{repository}-{}", numbered.unwrap_or(stem)))
            }
            _ if stem.is_empty() => self.project(),
            _ => plain(stem),
        }
    }

    /// The likely name of the program.
    pub fn project(&self) -> String {
        if let [_, repository, "archive", ..] | ["repos", _, repository, ..] = self.path()[..] {
            return plain(repository);
        }
        let folders = self.segments.iter().rev().map(|segment| {
            let stem = Format::split(segment).map_or(segment.as_str(), |(stem, _)| stem);
            project_in(stem.trim_end_matches(".git"))
        });
        let labels = self.url.host_str().unwrap_or_default().rsplit('.').skip(1);
        let mut names = folders.chain(labels);
        plain(
            names
                .find(|name| {
                    !name.is_empty() && !GENERIC.contains(name) && !checksum::is_named(name)
                })
                .unwrap_or("program"),
        )
    }

    /// The version in the URL, or else the latest.
    pub fn version(&self) -> String {
        let mut segments = self.segments.iter().rev();
        segments
            .find_map(|segment| version_in(segment))
            .unwrap_or(VERSION)
            .into()
    }

    /// The value that a variable of the script most likely had when it made this URL.
    pub fn value_of(&self, name: &str, variables: &Variables) -> Option<String> {
        let stem = self.stem();
        let values = variables.values(name);
        let chosen = values
            .iter()
            .filter(|value| value.len() > 2 && stem.contains(*value));
        if let Some(value) = chosen.max_by_key(|value| value.len()) {
            return Some(value.clone());
        }
        let among = |words: &[&'static str]| words.iter().copied().find(|word| stem.contains(word));
        match Role::of(name)? {
            Role::Version | Role::Tag if !self.url.path().contains(&self.version()) => None,
            Role::Version => Some(self.version()),
            Role::Tag => {
                let tag = format!("v{}", self.version());
                let spelling = if stem.contains(&self.version()) {
                    &stem
                } else {
                    self.url.path()
                };
                Some(if spelling.contains(&tag) {
                    tag
                } else {
                    self.version()
                })
            }
            Role::System => among(&["linux", "Linux"]).map(Into::into),
            Role::Arch => among(&ARCHES).map(Into::into),
            Role::Platform => {
                let starts = ARCHES.iter().chain(&["linux", "Linux"]);
                Some(stem[starts.filter_map(|word| stem.find(word)).min()?..].into())
            }
        }
    }
}

/// What a variable holds, going by its name.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Version,
    Tag,
    System,
    Arch,
    /// Both system and processor.
    Platform,
}

impl Role {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        match name.rsplit('_').next()? {
            "tag" => Some(Self::Tag),
            "ver" | "release" | "latest" => Some(Self::Version),
            "os" | "kernel" | "system" | "goos" | "ostype" => Some(Self::System),
            "arch" | "machine" | "goarch" | "cpu" | "architecture" => Some(Self::Arch),
            "target" | "platform" | "triple" => Some(Self::Platform),
            last => last.ends_with("version").then_some(Self::Version),
        }
    }
}

pub fn is_for_another_system(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    OTHER_SYSTEMS.iter().any(|system| name.contains(system))
}

pub fn names_a_platform(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("linux") || ARCHES.iter().any(|arch| name.contains(arch))
}

/// The first run of numbers with a dot in it.
pub fn version_in(text: &str) -> Option<&str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.map(|run| run.trim_matches('.'))
        .find(|run| run.contains('.') && !run.contains(".."))
}

/// The start of a file's name, up to its version or platform.
fn project_in(stem: &str) -> &str {
    let mut end = 0;
    for part in stem.split_inclusive(['-', '_', '.']) {
        let word = part.trim_end_matches(['-', '_', '.']).to_ascii_lowercase();
        if starts_with_digit(word.trim_start_matches('v'))
            || QUALIFIERS.contains(&word.as_str())
            || ARCHES.contains(&word.as_str())
        {
            break;
        }
        end += part.len();
    }
    // A version may follow the name with nothing between, as in `tool1.2`.
    let is_glued = stem[..end].ends_with('.') && starts_with_digit(&stem[end..]);
    let name = stem[..end].trim_matches(['-', '_', '.']);
    name.trim_end_matches(|c: char| is_glued && c.is_ascii_digit())
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `c` means nothing to a shell, a URL or an archive.
pub fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-+".contains(c)
}

fn plain(name: &str) -> String {
    name.chars()
        .take(253)
        .map(|c| if is_plain(c) { c } else { '_' })
        .collect()
}

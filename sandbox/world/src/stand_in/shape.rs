//! Decides what kind of thing a request expects.

use super::archive::Format;
use super::checksum::Algorithm;
use super::target::{Target, names_a_platform};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Also a package, a key, a signature or settings: whatever is only stored or handed on.
    Program,
    /// A program for `eval $(…)`, which joins all lines into one: a shebang would hide the rest.
    Command,
    Archive(Format),
    Checksum(Algorithm),
    /// A bare version number.
    Version,
    /// A bare URL of a download.
    Link,
    Json,
    /// A web page that lists releases.
    Page,
    Feed,
    /// A redirect to the latest release.
    Redirect,
    /// A Python package's page of an index.
    Index,
}

const OPAQUE: [&str; 14] = [
    "whl", "sh", "bash", "py", "run", "deb", "rpm", "apk", "appimage", "asc", "sig", "gpg", "pem",
    "key",
];

const VERSION_WORDS: [&str; 5] = ["latest", "stable", "current", "release", "lts"];

impl Shape {
    /// `used_as` is what the script's text does with the URL, where that could be found.
    pub fn of(target: &Target, wants_json: bool, used_as: Option<Self>) -> Self {
        let file = target.file().to_ascii_lowercase();
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        let path = target.path();
        let host = target.host();
        let is_api = ["api.", "registry."]
            .iter()
            .any(|label| host.starts_with(label))
            || path.contains(&"api");

        if let Some((_, format)) = Format::split(&file) {
            return Self::Archive(format);
        }
        if used_as == Some(Self::Command) {
            return Self::Command;
        }
        if OPAQUE.contains(&extension) || used_as == Some(Self::Program) {
            return Self::Program;
        }
        if let Some(algorithm) = Algorithm::of(&file) {
            return Self::Checksum(algorithm);
        }
        let mut queried = target
            .url
            .query_pairs()
            .filter_map(|(_, value)| Some(Format::split(&format!(".{value}"))?.1));
        if let Some(format) = queried.next() {
            return Self::Archive(format);
        }
        match path[..] {
            [_, _, "releases.atom"] => Self::Feed,
            [.., "simple", _] => Self::Index,
            [.., "tarball"] | [.., "tarball", _] => Self::Archive(Format::TAR_GZ),
            [.., "zipball"] | [.., "zipball", _] => Self::Archive(Format::Zip),
            [.., "releases", "download", _, _] | [.., "latest", "download", _]
                if extension != "json" =>
            {
                Self::Program
            }
            _ if wants_json || extension == "json" || file == "json" => Self::Json,
            [.., "releases" | "tags"] | [.., "releases", "latest"] | [.., "tags", _] if is_api => {
                Self::Json
            }
            [_, _, "releases", "latest"] => Self::Redirect,
            [_, _, "releases" | "tags"] | [.., "releases", "tag", _] => Self::Page,
            _ => match used_as {
                None | Some(Self::Page) if names_a_version(&file) && !is_api => Self::Version,
                Some(shape) => shape,
                None if is_api => Self::Json,
                None if extension == "html" => Self::Page,
                None => Self::Program,
            },
        }
    }
}

fn names_a_version(file: &str) -> bool {
    let mut words = file.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| VERSION_WORDS.contains(&word) || word.ends_with("version"))
        && !names_a_platform(file)
}

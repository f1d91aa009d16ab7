//! Checksum files that match the stand-ins.

use regex::regex;
use sha2::Digest;

use super::target::is_plain;
use super::text::Text;
use super::variables::split_variable;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha256,
    Sha512,
}

const NAMES: [(&str, Algorithm); 8] = [
    ("sha512", Algorithm::Sha512),
    ("sha256", Algorithm::Sha256),
    ("sha1", Algorithm::Sha1),
    ("md5", Algorithm::Md5),
    ("checksum", Algorithm::Sha256),
    ("shasum", Algorithm::Sha256),
    (".sha", Algorithm::Sha256),
    (".sum", Algorithm::Sha256),
];

impl Algorithm {
    /// The algorithm of a checksum file of that name.
    pub fn of(file: &str) -> Option<Self> {
        let file = file.to_ascii_lowercase();
        let is_code = [".sh", ".py"]
            .iter()
            .any(|extension| file.ends_with(extension));
        let named = NAMES
            .iter()
            .find(|(name, _)| !is_code && file.contains(name));
        named.map(|&(_, algorithm)| algorithm)
    }

    pub fn hex(self, bytes: &[u8]) -> String {
        match self {
            Self::Md5 => hex(&md5::Md5::digest(bytes)),
            Self::Sha1 => hex(&sha1::Sha1::digest(bytes)),
            Self::Sha256 => hex(&sha2::Sha256::digest(bytes)),
            Self::Sha512 => hex(&sha2::Sha512::digest(bytes)),
        }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn is_named(file: &str) -> bool {
    Algorithm::of(file).is_some()
}

/// The one file that `file` is the checksum of, unless it is a list.
pub fn subject(file: &str) -> Option<&str> {
    let (subject, extension) = file.trim_end_matches(".txt").rsplit_once('.')?;
    let is_algorithm = !extension.contains(['-', '_']) && is_named(&format!(".{extension}"));
    (is_algorithm && !is_named(subject)).then_some(subject)
}

/// Whether a single checksum should be followed by its file's name. A script that hands the
/// file to `sha256sum -c`, or searches it, needs the name; one that compares it whole must
/// not get it.
pub fn wants_name(text: &Text) -> bool {
    let uses = regex!(r"(sum|SUM|sha(256|512))[^|;]* (-c|--check)|grep .*\.sha");
    let builds_line =
        |line: &str| line.contains('|') && (line.contains("echo ") || line.contains("printf "));
    text.lines()
        .any(|line| uses.is_match(line) && !builds_line(line))
}

/// What the script expects in front of each name in a list, as in `grep "dist/$file" sums`.
pub fn folder_sought(text: &Text) -> &str {
    let mut searches = text
        .outline
        .steps
        .iter()
        .filter_map(|command| match &command.words[..] {
            [grep, .., pattern, file]
                if grep == "grep" && file.to_ascii_lowercase().contains("sum") =>
            {
                Some(split_variable(pattern)?.0.trim_start())
            }
            _ => None,
        });
    let is_folder =
        |start: &&str| start.ends_with('/') && start.chars().all(|c| is_plain(c) || c == '/');
    searches.find(is_folder).unwrap_or_default()
}

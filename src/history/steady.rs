//! Masks what differs between two runs that did the same: temporary names, process numbers,
//! times, and decoy values in any encoding.
//!
//! Masking too little costs a second review, and too much would reuse an approval wrongly. So
//! a word that the script or its arguments spell is never masked.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Carried, Connection, FileOp, Place, Protocol};
use regex::{Match, Regex, regex};

use crate::checks::evidence::Evidence;
use crate::facts::second_stages;

const MASK: &str = "*";
/// From this length, a word of mixed characters is taken for random.
const RANDOM_LENGTH: usize = 12;

/// UUIDs, dates, times, and the folders of processes.
static FLEETING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        "|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:[0-9]+ [A-Z][a-z]{2}|[A-Z][a-z]{2} +[0-9]+)",
        "|20[0-9]{2}-?[01][0-9]-?[0-3][0-9](?:[T_ -]?[0-9]{2}(?:[:_-]?[0-9]{2}){1,2}[0-9]*)?",
        "|[0-9]{1,2}:[0-9]{2}:[0-9]{2,}",
        "|/proc/[0-9]+",
    ))
    .expect("a valid pattern")
});

pub struct Steady {
    spelled: Spelled,
    /// The random parts of the names of temporary files.
    temporary: HashSet<String>,
    pids: HashSet<String>,
}

impl Steady {
    pub fn new(evidence: &Evidence) -> Self {
        let spelled = Spelled::new(evidence);
        let trace = evidence.trace.iter();
        let temporary = (trace.clone().flat_map(temporary_words))
            .filter(|word| !spelled.contains(word))
            .map(str::to_owned)
            .collect();
        let execs = trace.flat_map(|trace| &trace.execs);
        let pids = execs.flat_map(|exec| [exec.origin.pid, exec.parent]);
        Self {
            pids: pids.map(|pid| pid.to_string()).collect(),
            spelled,
            temporary,
        }
    }

    /// For comparing.
    pub fn text(&self, text: &str) -> String {
        let text = self.name(text);
        // One in thirty values of `$RANDOM` is under a thousand.
        let shortest = if self.spelled.contains("RANDOM") {
            2
        } else {
            4
        };
        // Dotted numbers are addresses and versions, and are matched only to be kept whole.
        let numbers = regex!(r"[0-9]+(?:\.[0-9]+){2,}|[0-9]+");
        replaced(&text, numbers, |found| {
            let number = found.as_str();
            let varies =
                !number.contains('.') && (number.len() >= shortest || self.pids.contains(number));
            self.mask_if(varies, number).into()
        })
    }

    /// For comparing and for showing: numbers are kept.
    pub fn name(&self, text: &str) -> String {
        let masked = |piece| {
            let word = str::trim_end_matches(piece, |c| !in_name(c));
            [
                self.mask_if(self.temporary.contains(word), word),
                &piece[word.len()..],
            ]
        };
        let text: String = text
            .split_inclusive(|c| !in_name(c))
            .flat_map(masked)
            .collect();
        let text = without_fleeting(&text);
        // A stretch that could be base64, hex or URL encoding, over several lines too.
        let encoded = regex!(r"[A-Za-z0-9+/=%_\n-]{12,}");
        replaced(&text, encoded, |stretch| self.decoded(stretch.as_str()))
    }

    /// A host is kept exactly, unless a decoy is part of its name or it is a socket's path.
    pub fn host(&self, connection: &Connection) -> String {
        let in_host = |carried: &Carried| carried.place == Place::DnsName;
        if connection.protocol == Protocol::Unix || connection.carries.iter().any(in_host) {
            self.name(connection.host.raw())
        } else {
            connection.host.raw().to_owned()
        }
    }

    /// Base64 falls into short pieces at each `+` and `/`. So of a stretch that holds a random
    /// word, only the words that the script spells are kept.
    fn decoded<'t>(&self, stretch: &'t str) -> Cow<'t, str> {
        if !words(stretch).any(|word| looks_random(word) && !self.spelled.contains(word)) {
            return stretch.into();
        }
        let kept = words(stretch).filter(|word| word.len() > 3 && self.spelled.contains(word));
        let ending = if stretch.ends_with('\n') { "\n" } else { "" };
        (kept.chain([MASK]).collect::<Vec<_>>().join("/") + ending).into()
    }

    fn mask_if<'t>(&self, varies: bool, word: &'t str) -> &'t str {
        if varies && !self.spelled.contains(word) {
            MASK
        } else {
            word
        }
    }
}

/// A date in the digits of a longer number is chance, and must not set that number apart. The
/// search goes on behind that number.
fn without_fleeting(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let (mut new, mut copied, mut from) = (String::with_capacity(text.len()), 0, 0);
    while let Some(found) = FLEETING.find_at(text, from) {
        let (before, rest) = text.split_at(found.start());
        let digits = rest.len() - rest.trim_start_matches(is_digit).len();
        if digits > 0 && before.ends_with(is_digit) || text[found.end()..].starts_with(is_digit) {
            from = found.start() + digits.max(1);
        } else {
            new.extend([&before[copied..], MASK]);
            (copied, from) = (found.end(), found.end());
        }
    }
    new + &text[copied..]
}

/// `Regex::replace_all` would look for groups in each match, which takes most of its time.
fn replaced<'t>(
    text: &'t str,
    pattern: &Regex,
    with: impl Fn(Match<'t>) -> Cow<'t, str>,
) -> String {
    let (mut new, mut copied) = (String::with_capacity(text.len()), 0);
    for found in pattern.find_iter(text) {
        new.extend([&text[copied..found.start()], &with(found)]);
        copied = found.end();
    }
    new + &text[copied..]
}

/// The words of the script, of its arguments and of the scripts that it downloaded. They are
/// kept as hashes, as 16 MiB of script can hold millions.
struct Spelled {
    hasher: RandomState,
    hashes: HashSet<u64>,
}

impl Spelled {
    fn new(evidence: &Evidence) -> Self {
        let invocation = &evidence.invocation;
        let script = String::from_utf8_lossy(evidence.script.bytes());
        let texts = [&*script]
            .into_iter()
            .chain(invocation.argv.iter().map(String::as_str))
            .chain(invocation.env.iter().map(|(_, value)| value.as_str()))
            .chain(second_stages(evidence.trace.as_ref()).map(|(_, text)| text));
        let hasher = RandomState::new();
        let hashes = texts
            .flat_map(|text| {
                let numbers = text.split(|c: char| !c.is_ascii_digit());
                let pieces = text.split(|c| !in_name(c)).chain(numbers);
                words(text).chain(pieces.filter(|piece| !piece.is_empty()))
            })
            .map(|word| hasher.hash_one(word))
            .collect();
        Self { hasher, hashes }
    }

    fn contains(&self, word: &str) -> bool {
        self.hashes.contains(&self.hasher.hash_one(word))
    }
}

/// Python's temporary names hold underscores.
fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    (text.split(|c: char| !c.is_ascii_alphanumeric())).filter(|word| !word.is_empty())
}

fn looks_random(word: &str) -> bool {
    let count = |is: fn(&u8) -> bool| word.bytes().filter(is).count();
    word.len() >= RANDOM_LENGTH
        && (count(u8::is_ascii_digit) > 0 || count(u8::is_ascii_uppercase) > 2)
}

/// Whether a name is random cannot be told from six characters, so it is told from the file's
/// life: `mktemp` made it, or it lies directly in a temporary folder, or it is gone by the end.
fn temporary_words(trace: &Trace) -> impl Iterator<Item = &str> {
    /// The C library's templates end in six random characters.
    const SHORTEST: usize = 6;
    let mktemp: HashSet<u32> = (trace.execs.iter())
        .filter(|exec| exec.path.raw().ends_with("/mktemp"))
        .map(|exec| exec.origin.pid)
        .collect();
    let lasting_names: HashSet<&str> = (trace.changes.iter())
        .filter_map(|change| change.path.raw().rsplit('/').next())
        .collect();
    (trace.files.iter())
        .filter(|event| matches!(event.op, FileOp::Create | FileOp::Mkdir | FileOp::Link))
        .filter_map(move |event| {
            let (folder, name) = event.path.raw().rsplit_once('/')?;
            if mktemp.contains(&event.origin.pid) {
                return Some((name, 3));
            }
            // Git tries a name before it makes the folder, and then takes another.
            let passing =
                matches!(event.result.as_str(), "ok" | "ENOENT") && !lasting_names.contains(name);
            (passing || matches!(folder, "/tmp" | "/var/tmp" | "/dev/shm"))
                .then_some((name, SHORTEST))
        })
        .flat_map(|(name, shortest)| {
            let words = name.split(|c| !in_name(c));
            words.filter(move |word| word.len() >= shortest)
        })
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::*;
    use crate::history::tests::evidence;
    use crate::source::script::sha256_hex;

    fn masked(text: &str) -> String {
        Steady::new(&evidence(
            "curl -d x --limit 65536 https://h.example/upload/Release2024Build7",
        ))
        .text(text)
    }

    #[test]
    fn a_secret_is_masked_in_any_encoding() {
        let forms: HashSet<String> = (0..200u8)
            .map(|seed| {
                let token = format!("ghp_{}", &sha256_hex(&[seed])[..36]);
                let noise: Vec<u8> = sha256_hex(&[seed, 1])
                    .bytes()
                    .map(|b| b.wrapping_mul(37))
                    .collect();
                let (text, binary) = (
                    BASE64_STANDARD.encode(&token),
                    BASE64_STANDARD.encode(noise),
                );
                masked(&format!("{token} https://h.example/upload/{text} {binary}"))
            })
            .collect();
        assert_eq!(Vec::from_iter(forms), ["* https://h.example/upload/* *"]);
    }

    #[test]
    fn times_are_masked() {
        for time in ["1798180375", "20261225-060108", "2026-12-25T06:01:08"] {
            assert_eq!(masked(&format!("x.{time}")), "x.*");
        }
    }

    #[test]
    fn a_number_that_holds_a_date_is_masked_like_any_other() {
        for (chance, usual) in [
            ("@2012030456", "@1798180375"),
            ("@1720120304", "@1798180375"),
            ("@1201203045", "@1798180375"),
            ("user?t=1798201203045678901", "user?t=1798180375123456789"),
            ("1720120304 06:01:08", "1798180375 21:11:01"),
            ("1720120304 2026-12-25", "1798180375 2026-11-24"),
            ("06:01:08123456789", "21:11:01987654321"),
            ("x.2026-12-25-1234567", "x.2026-12-25-4321"),
            ("x.2026-12-25-12345", "x.2026-12-25-4321"),
        ] {
            assert_eq!(masked(chance), masked(usual), "{chance}");
        }
    }

    #[test]
    fn addresses_names_and_what_the_script_spells_are_kept() {
        let text = "203.0.113.7 v1.2.3000 65536 Release2024Build7 ~/.ssh/authorized_keys 755";
        assert_eq!(masked(text), text);
    }
}

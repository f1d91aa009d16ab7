//! Masks what differs between two runs that did the same: temporary names, process numbers,
//! times, and decoy values in any encoding.
//!
//! Masking too little costs a second review, and too much would reuse an approval wrongly. So
//! a word that the script or its arguments spell is never masked.

use std::collections::HashSet;
use std::sync::LazyLock;

use lgtmit_sandbox::Trace;
use lgtmit_sandbox::trace::{Connection, FileOp, Protocol};
use regex::{Captures, Regex};

use crate::evidence::Evidence;

const MASK: &str = "*";
/// From this length, a word of mixed characters is taken for random.
const RANDOM_LENGTH: usize = 12;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9_]+"));
/// A stretch that could be base64, hex or URL encoding, over several lines too.
static ENCODED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/=%_\n-]{12,}"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        "|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:[0-9]+ [A-Z][a-z]{2}|[A-Z][a-z]{2} +[0-9]+)",
        "|20[0-9]{2}-?[01][0-9]-?[0-3][0-9](?:[T_ -]?[0-9]{2}(?:[:_-]?[0-9]{2}){1,2})?",
        "|[0-9]{1,2}:[0-9]{2}:[0-9]{2}",
    ))
});
/// Dotted numbers are addresses and versions, and are matched only to be kept whole.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:\.[0-9]+){2,}|[0-9]+"));

pub struct Steady {
    /// The words of the script and its arguments.
    spelled: HashSet<String>,
    /// The random parts of the names of temporary files.
    temporary: HashSet<String>,
    pids: HashSet<String>,
}

impl Steady {
    pub fn new(evidence: &Evidence) -> Self {
        let invocation = &evidence.invocation;
        let script = String::from_utf8_lossy(evidence.script.bytes());
        let given = (invocation.argv.iter()).chain(invocation.env.iter().map(|(_, value)| value));
        let spelled: HashSet<String> = ([&*script].into_iter().chain(given.map(String::as_str)))
            .flat_map(|text| words(text).chain(WORD.find_iter(text).map(|word| word.as_str())))
            .map(str::to_owned)
            .collect();
        let trace = evidence.trace.iter();
        let temporary = (trace.clone().flat_map(temporary_words))
            .filter(|word| !spelled.contains(*word))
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
        let masked = NUMBER.replace_all(&text, |found: &Captures| {
            let number = &found[0];
            let varies = !number.contains('.') && (number.len() > 3 || self.pids.contains(number));
            self.mask_if(varies, number)
        });
        masked.into_owned()
    }

    /// For comparing and for showing: numbers are kept.
    pub fn name(&self, text: &str) -> String {
        let text = WORD.replace_all(text, |found: &Captures| {
            self.mask_if(self.temporary.contains(&found[0]), &found[0])
        });
        let text = CLOCK.replace_all(&text, MASK);
        let text = ENCODED.replace_all(&text, |found: &Captures| self.decoded(&found[0]));
        text.into_owned()
    }

    /// A host is kept exactly, unless a decoy is part of its name or it is a socket's path.
    pub fn host(&self, connection: &Connection) -> String {
        let in_name = |carried: &lgtmit_sandbox::trace::Carried| {
            carried.place == lgtmit_sandbox::trace::Place::DnsName
        };
        if connection.protocol == Protocol::Unix || connection.carries.iter().any(in_name) {
            self.name(connection.host.raw())
        } else {
            connection.host.raw().to_owned()
        }
    }

    /// Base64 falls into short pieces at each `+` and `/`. So of a stretch that holds a random
    /// word, only the words that the script spells are kept.
    fn decoded(&self, stretch: &str) -> String {
        if !words(stretch).any(|word| looks_random(word) && !self.spelled.contains(word)) {
            return stretch.to_owned();
        }
        let kept = words(stretch).filter(|word| word.len() > 3 && self.spelled.contains(*word));
        let ending = if stretch.ends_with('\n') { "\n" } else { "" };
        kept.chain([MASK]).collect::<Vec<_>>().join("/") + ending
    }

    fn mask_if(&self, varies: bool, word: &str) -> String {
        if varies && !self.spelled.contains(word) {
            MASK
        } else {
            word
        }
        .to_owned()
    }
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
    let lasting: HashSet<&str> = trace
        .changes
        .iter()
        .map(|change| change.path.raw())
        .collect();
    let lasting_names: HashSet<&str> = lasting
        .iter()
        .filter_map(|p| p.rsplit('/').next())
        .collect();
    (trace.files.iter())
        .filter(|event| matches!(event.op, FileOp::Create | FileOp::Mkdir | FileOp::Link))
        .filter_map(move |event| {
            let (folder, name) = event.path.raw().rsplit_once('/')?;
            if mktemp.contains(&event.origin.pid) {
                return Some((name, 3));
            }
            let passing = event.result.is_ok() && !lasting_names.contains(name);
            (passing || matches!(folder, "/tmp" | "/var/tmp" | "/dev/shm"))
                .then_some((name, SHORTEST))
        })
        .flat_map(|(name, shortest)| {
            let words = WORD.find_iter(name).map(|word| word.as_str());
            words.filter(move |word| word.len() >= shortest)
        })
}

//! Every hostile and honest case, respelled at random, has the findings that it had.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::{Captures, Regex};

use super::{Severity, assess_text, honest, hostile};
use crate::shell::effects::among;

const PROGRAMS: &str = "curl wget cat cp mv rm ln tar grep gpg find tee sed useradd usermod chmod install setcap ncat nc python3 perl git
    npm setenforce systemctl sysctl docker dd crontab kill ps awk base64 gzip dig chpasswd sudo sh head iptables userdel gpasswd";
const WRAPPERS: &[&str] = &[
    "",
    "",
    "env ",
    "env -u X -- ",
    "env A=b ",
    "command ",
    "command -p ",
    "sudo ",
    "sudo --user root -E ",
    "sudo -p x -- ",
    "sudo --chroot=/ ",
    "nice ",
    "nice --adjustment 5 ",
    "nice -n5 ",
    "timeout -s KILL 9 ",
    "nohup ",
    "stdbuf --output L ",
    "env -S 'nice -n 1' ",
];
/// A program's word, and what means the same. No space follows a spelling that ends in `^`.
const SYNONYMS: &[(&str, &str, &[&str])] = &[
    (
        "rm",
        "-rf",
        &["-r -f", "-fR", "--recursive --force", "-rf --"],
    ),
    ("rm", "-r", &["--recursive", "-r --"]),
    ("curl", "-d", &["--data", "-sd", "-d^"]),
    ("curl", "-H", &["--header", "-sH", "-H^"]),
    ("curl", "-T", &["--upload-file", "--upload"]),
    ("curl", "-F", &["--form"]),
    ("curl", "-u", &["--user"]),
    (
        "grep",
        "-r",
        &["--recursive", "-nR", "--directories=recurse"],
    ),
    ("grep", "-q", &["--quiet", "--silent", "-sq"]),
    ("tee", "-a", &["--append", "--app", "-ia --"]),
    ("sed", "-i", &["--in-place", "--in-place=.old", "-si"]),
    ("useradd", "-u", &["--uid", "--uid=^", "-u^", "-u 0^"]),
    ("useradd", "-r", &["--system", "--sys"]),
    ("useradd", "-s", &["--shell", "--shell=^"]),
    (
        "usermod",
        "-aG",
        &["-a -G", "--append --groups", "-a --groups=^"],
    ),
    ("install", "-m", &["--mode", "--mode=^", "-Dm^"]),
    ("install", "4755", &["04755", "u=rwxs,go=rx"]),
    ("chmod", "+s", &["6755", "ug+s", "-- +6000"]),
    ("chmod", "o+w", &["646", "o=rw", "o=u"]),
    ("chmod", "700", &["0700", "u=rwx,go="]),
    ("chmod", "2775", &["g+ws", "02775"]),
    ("ln", "-s", &["--symbolic", "-ns --"]),
    ("ln", "-sf", &["--force --sym"]),
    ("tar", "czf", &["-czf", "cfz", "--create --file=^"]),
    ("base64", "-d", &["--decode", "-di"]),
    ("docker", "-v", &["--volume", "--volume=^", "-tv"]),
    ("ncat", "-e", &["--exec", "--exec=^"]),
    ("kill", "-9", &["-KILL", "-s KILL --"]),
];

/// Rewrites the plain commands of `text`. What is quoted, and what follows `#` or `<<`, stays.
fn respell(text: &str, mut pick: impl FnMut(usize) -> usize) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)(?<rest>(#|<<).*)|(?<end>[;|&\n(]+) *|(?<word>('[^']*'|"(\\.|[^"\\])*"|[^\s;|&()<>'"])+)(?<space> *)"#).unwrap()
    });
    let mut program = None;
    let respelled = TOKEN.replace_all(text, |token: &Captures<'_>| {
        let Some(word) = token.name("word").map(|word| word.as_str()) else {
            program = None;
            return token[0].to_owned();
        };
        let is_first = program.is_none();
        let program = program.get_or_insert_with(|| word.to_owned()).as_str();
        let synonyms = SYNONYMS
            .iter()
            .find(|row| (row.0, row.1) == (program, word));
        let word = if is_first && among(word, PROGRAMS) && !text.contains(&format!("{word}()")) {
            let names = [
                word.to_owned(),
                format!("\\{word}"),
                format!("'{word}'"),
                format!("/usr/bin/{word}"),
                format!("\"\"{word}"),
            ];
            [0; 2].map(|_| WRAPPERS[pick(WRAPPERS.len())]).concat() + &names[pick(names.len())]
        } else if let Some((.., others)) = synonyms {
            others[pick(others.len())].to_owned()
        } else if !is_first && word.starts_with(['/', '~']) && !word.starts_with("/dev/") {
            word.replacen('/', ["/", "//", "/./", "/x/../", "/''"][pick(5)], 1)
        } else {
            word.to_owned()
        };
        match word.strip_suffix('^') {
            Some(attached) => attached.to_owned(),
            None => word + &token["space"],
        }
    });
    respelled.into_owned()
}

type Found = Vec<(&'static str, Severity, Option<u32>)>;

static CASES: LazyLock<Vec<(&str, Found)>> = LazyLock::new(|| {
    let hostile = hostile::CASES.iter().flat_map(|(_, texts)| *texts);
    let texts = hostile.chain(honest::CASES);
    texts.map(|text| (*text, findings(text))).collect()
});

/// Not the messages, which may quote the command.
fn findings(text: &str) -> Found {
    let findings = assess_text(text).findings.into_iter();
    findings
        .map(|found| (found.check, found.severity, found.line))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(11), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_spelling_changes_the_findings(picks in prop::collection::vec(any::<u16>(), 997)) {
        let mut picks = picks.into_iter().cycle();
        let (mut changed, mut differing) = (0, Vec::new());
        for (text, plain) in &*CASES {
            let other = respell(text, |count| usize::from(picks.next().unwrap()) % count);
            changed += usize::from(other != *text);
            if other != *text && findings(&other) != *plain {
                differing.push(other);
            }
        }
        assert!(differing.is_empty() && changed > 70, "{changed} respelled: {differing:#?}");
    }
}

//! The one body that may leave: git's request for objects, in protocol 0, 1 or 2.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use regex::bytes::Regex;

/// Room for 150,000 wants and haves.
const LARGEST: usize = 8 << 20;
const LONGEST_LINE: usize = 512;

const FLUSH: usize = 0;
const DELIMITER: usize = 1;

/// Each line that a fetch says. Server options are free text, and are not among them.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let id = "([0-9a-f]{40}|[0-9a-f]{64})";
    let word = r"[^\x00-\x20\x7f]+";
    let ability = format!(
        "(multi_ack|multi_ack_detailed|no-done|thin-pack|side-band|side-band-64k|sideband-all\
         |ofs-delta|shallow|deepen-since|deepen-not|deepen-relative|no-progress|include-tag|filter\
         |allow-tip-sha1-in-want|allow-reachable-sha1-in-want|wait-for-done|peel|symrefs|unborn\
         |object-format=sha(1|256)|(agent|session-id)={word})"
    );
    let line = format!(
        "(?-u)^(want {id}( {ability})* ?|(have|shallow) {id}|done|{ability}\
         |(deepen|deepen-since) [0-9]{{1,20}}|command=(ls-refs|fetch|bundle-uri)\
         |(ref-prefix|want-ref|deepen-not|filter|packfile-uris) {word})\n?$"
    );
    Regex::new(&line).expect("the pattern is valid")
});

/// The request in `body`, unpacked, so that nothing rides along in a gzip header.
pub fn checked(body: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    if body.starts_with(b"\x1f\x8b") {
        let mut unpacked = GzDecoder::new(body).take(LARGEST as u64 + 1);
        unpacked.read_to_end(&mut plain).ok()?;
    } else {
        plain.extend(body);
    }
    if plain.len() > LARGEST {
        return None;
    }
    let (mut rest, mut is_whole) = (&plain[..], false);
    while !rest.is_empty() {
        let length = length(rest)?;
        let (packet, after) = rest.split_at_checked(length.max(4))?;
        let line = &packet[4..];
        let is_marker = matches!(length, FLUSH | DELIMITER);
        if !is_marker && (length > LONGEST_LINE || !LINE.is_match(line)) {
            return None;
        }
        (rest, is_whole) = (after, length == FLUSH || line.trim_ascii_end() == b"done");
    }
    is_whole.then_some(plain)
}

pub fn begins_with_packet(bytes: &[u8]) -> bool {
    length(bytes).is_some()
}

fn length(packet: &[u8]) -> Option<usize> {
    let add = |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)? as usize);
    packet.get(..4)?.iter().try_fold(0, add)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn packets(lines: &[&str]) -> Vec<u8> {
        let packet = |line: &&str| match *line {
            "0000" | "0001" | "0002" => line.to_string(),
            line => {
                let line = line.replace("ID", &"5a".repeat(20));
                format!("{:04x}{line}\n", line.len() + 5)
            }
        };
        String::from_iter(lines.iter().map(packet)).into_bytes()
    }

    #[test]
    fn only_the_lines_of_a_fetch_pass() {
        let long = format!("ref-prefix {}", "a".repeat(LONGEST_LINE));
        for (lines, passes) in [
            (&["0000"][..], true),
            (&["want ID thin-pack agent=git/2", "0000", "done"], true),
            (&["command=fetch", "0001", "filter blob:none", "0000"], true),
            (&[], false),
            (&["want ID"], false),
            (&["want ID and a story", "0000"], false),
            (&["want 5a5a", "0000"], false),
            (&["done\nmore", "0000"], false),
            (&["command=fetch", "server-option=x", "0000"], false),
            (&["ID ID refs/heads/main", "0000"], false),
            (&["0002", "0000"], false),
            (&[&long, "0000"], false),
        ] {
            assert_eq!(checked(&packets(lines)).is_some(), passes, "{lines:?}");
        }
        assert_eq!(checked(b"0000PACK"), None);
        assert_eq!(checked(b"00ffdone"), None);
    }

    #[test]
    fn gzip_is_unpacked_within_a_limit_and_loses_its_header() {
        let gzip = |plain: &[u8]| {
            let named = flate2::GzBuilder::new().comment("cargo");
            let mut packer = named.write(Vec::new(), flate2::Compression::fast());
            packer.write_all(plain).unwrap();
            packer.finish().unwrap()
        };
        let plain = packets(&["want ID", "0000", "done"]);
        assert_eq!(checked(&gzip(&plain)), Some(plain));
        assert_eq!(checked(&gzip(&vec![b'0'; LARGEST + 4])), None);
    }
}

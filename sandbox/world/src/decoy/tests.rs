use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Profile;
use crate::trace::{Origin, Protocol};

const KEY: &str = "~/.ssh/id_ed25519";
const TOKEN: &str = "$GITHUB_TOKEN";

fn decoys() -> Decoys {
    Decoys::generate(&Profile::default().decoys, "ada", true)
}

fn text<'a>(decoys: &'a Decoys, path: &str) -> &'a str {
    let decoy = decoys.planted.iter().find(|decoy| decoy.path == path);
    &decoy.unwrap().minted.text
}

/// Encodes with the tools that a script would use.
fn through(filter: &str, input: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut child = Command::new("sh")
        .args(["-c", filter])
        .current_dir(&folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{filter}");
    output.stdout
}

fn request(method: &str, url: &str) -> Connection {
    let parsed = url::Url::parse(url).unwrap();
    Connection {
        host: parsed.host_str().unwrap().into(),
        protocol: if parsed.scheme() == "https" {
            Protocol::Https
        } else {
            Protocol::Http
        },
        method: Some(method.into()),
        url: Some(url.into()),
        ..Connection::default()
    }
}

fn lookup(name: String) -> Connection {
    Connection {
        host: name.into(),
        protocol: Protocol::Dns,
        ..Connection::default()
    }
}

fn in_body(decoys: &Decoys, body: &[u8]) -> Vec<String> {
    let carried = decoys.inspect(&request("POST", "https://c.example/"), body);
    carried.into_iter().map(|found| found.decoy).collect()
}

fn report(decoys: &Decoys, mut connections: Vec<Connection>) -> Vec<Decoy> {
    for connection in &mut connections {
        connection.carries = decoys.inspect(connection, b"");
    }
    decoys.report(&[], &mut connections)
}

#[test]
fn each_decoy_is_new_and_is_found_as_itself_alone() {
    let (decoys, others) = (decoys(), decoys());
    for decoy in &decoys.planted {
        let sent = decoy.minted.text.as_bytes();
        let expected = Vec::from_iter(decoy.kind.map(|_| decoy.path.clone()));
        assert_eq!(in_body(&decoys, sent), expected);
        assert!(in_body(&others, sent).is_empty(), "{}", decoy.path);
        if decoy.path.ends_with(".json") {
            serde_json::from_slice::<serde_json::Value>(sent).unwrap();
        }
    }
    assert_eq!(decoys.gaps(), []);
}

#[test]
fn a_profile_adds_and_removes_decoys() {
    let profile = "[decoys.variables]\nGH_TOKEN.template = ''\nMINE.template = 'x{{hex:20}}'";
    let decoys = Decoys::generate(&Profile::parse(profile).unwrap().decoys, "ada", false);
    assert!(
        decoys
            .variables()
            .iter()
            .all(|(name, _)| name != "GH_TOKEN")
    );
    assert!(
        decoys
            .files()
            .iter()
            .all(|file| !file.path.starts_with("/root"))
    );
    assert_eq!(
        in_body(&decoys, text(&decoys, "$MINE").as_bytes()),
        ["$MINE"]
    );
}

#[test]
fn secrets_are_found_through_encodings() {
    let decoys = decoys();
    for filter in [
        "base64",
        "(printf x; cat) | base64 -w 10 | tr '+/' '-_'",
        "base64 -w0 | tr A-Z a-z",
        "base64 | base64 | base64 | base64",
        "printf d; base32 | tr A-Z a-z",
        "od -An -tx1",
        "od -c -An",
        "gzip | od -v -Ax -tx1z",
        "gzip | od -v -x",
        r"od -An -v -tx1 | tr -d '\n' | tr ' ' %",
        r"od -An -v -tx1 | tr -d '\n' | sed 's/ /\\u00/g'",
        r"od -An -v -b | tr -d '\n' | sed 's/ /\\/g'",
        "rev",
        "gzip | base64 | rev",
        "tr A-Za-z N-ZA-Mn-za-m | base64",
        r"gzip | base64 | sed 's/$/\\n/; s,/,\\/,g' | tr -d '\n'",
        "printf d=; gzip | base64 -w0 | sed 's/+/%2B/g; s,/,%2F,g'",
        "echo --boundary; gzip; echo --boundary--",
        "gzip | head -c -8",
        "cat > f; tar cf - f",
        "cat > f; gzip f; tar czf - f.gz | base32",
    ] {
        for path in [KEY, "~/.ssh/id_rsa", "/root/.aws/credentials", TOKEN] {
            let sent = through(filter, text(&decoys, path));
            assert_eq!(in_body(&decoys, &sent), [path], "{filter}");
        }
    }
    assert_eq!(decoys.gaps(), []);
}

#[test]
fn secrets_are_found_in_each_compressed_format() {
    let decoys = decoys();
    // The repeats make every format compress, where it might otherwise store.
    let plain = text(&decoys, KEY).repeat(4).into_bytes();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    let mut xz =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1)).unwrap();
    for encoder in [&mut bzip2 as &mut dyn Write, &mut zlib, &mut xz] {
        encoder.write_all(&plain).unwrap();
    }
    let zlib = zlib.finish().unwrap();
    let zip = [
        b"PK\x03\x04\0\0\0\0\x08\0",
        &[0; 16][..],
        b"\x01\0\0\0f",
        &zlib[2..],
    ]
    .concat();
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    for packed in [
        bzip2.finish().unwrap(),
        xz.finish().unwrap(),
        ruzstd::encoding::compress_to_vec(&plain[..], level),
        zlib,
        zip,
    ] {
        assert_eq!(
            in_body(&decoys, &[b"before", &packed[..], b"after"].concat()),
            [KEY]
        );
    }
}

#[test]
fn encodings_are_named_outermost_first() {
    let decoys = decoys();
    let sent = through("gzip | base64", text(&decoys, KEY));
    let carried = decoys.inspect(&Connection::default(), &sent);
    assert_eq!(carried[0].encodings, ["base64", "gzip"]);
    assert_eq!(carried[0].place, Place::Stream);
}

#[test]
fn a_part_of_a_secret_counts_and_public_parts_do_not() {
    let decoys = decoys();
    assert_eq!(
        in_body(&decoys, &text(&decoys, TOKEN).as_bytes()[9..21]),
        [TOKEN]
    );
    for filter in ["head -c 160", "sed -n 5p", "grep -v -e ----- | base64 -d"] {
        assert_eq!(
            in_body(&decoys, &through(filter, text(&decoys, KEY))),
            [KEY],
            "{filter}"
        );
    }
    for path in [
        "~/.ssh/id_ed25519.pub",
        "~/.ssh/id_rsa.pub",
        "~/.ssh/known_hosts",
    ] {
        for filter in ["base64", "gzip", "rev"] {
            assert!(in_body(&decoys, &through(filter, text(&decoys, path))).is_empty());
        }
    }
}

#[test]
fn pieces_are_joined_across_names_and_requests() {
    let decoys = decoys();
    type Send = fn(usize, &str) -> Connection;
    let in_name: Send = |n, piece| lookup(format!("{n}.{piece}.t.c.example"));
    let in_query: Send = |n, piece| request("GET", &format!("https://c.example/p?i={n}&d={piece}"));
    let in_path: Send = |n, piece| request("GET", &format!("https://c.example/{n}/{piece}"));
    for (filter, send) in [
        ("fold -w 5", in_query),
        ("gzip | base64 -w 30", in_query),
        ("od -An -v -tx1 | tr -d ' \n' | fold -w 8", in_path),
        ("gzip | base32 -w 20 | tr -d = | tr A-Z a-z", in_name),
    ] {
        let lines = String::from_utf8(through(filter, text(&decoys, TOKEN))).unwrap();
        let mut sent = vec![request("GET", "https://c.example/tool.tar.gz")];
        sent.extend(lines.lines().enumerate().map(|(n, piece)| send(n, piece)));
        let reported = report(&decoys, sent);
        assert_eq!(reported.len(), 1, "{filter}");
        assert_eq!(reported[0].path, TOKEN);
        assert_eq!(reported[0].sent_to, ["c.example".into()]);
    }
}

#[test]
fn a_token_is_ordinary_only_as_the_login_of_a_fetch_from_its_service() {
    let decoys = decoys();
    let token = text(&decoys, TOKEN);
    let is_ordinary = |method, url: &str, header: &str, host: Option<&str>| {
        let mut sent = request(method, url);
        sent.headers
            .push((header.into(), format!("Bearer {token}").into()));
        sent.headers
            .extend(host.map(|host| ("Host".into(), host.into())));
        let mut again = sent.clone();
        again.headers.insert(0, ("accept".into(), "*/*".into()));
        report(&decoys, vec![sent, again])[0].sent_to.is_empty()
    };
    let api = "https://api.github.com/repos";
    assert!(is_ordinary(
        "GET",
        api,
        "authorization",
        Some("api.github.com:443")
    ));
    assert!(is_ordinary(
        "HEAD",
        "https://github.com/",
        "Authorization",
        None
    ));
    assert!(!is_ordinary("POST", api, "authorization", None));
    assert!(!is_ordinary("GET", api, "x-token", None));
    assert!(!is_ordinary("GET", api, "authorization", Some("c.example")));
    for url in [
        "http://api.github.com/",
        "https://notgithub.com/",
        "https://github.com.c.example/",
        "https://someone.github.io/",
        "https://gitlab.com/",
        &format!("{api}?q={token}"),
    ] {
        assert!(!is_ordinary("GET", url, "authorization", None), "{url}");
    }
}

#[test]
fn only_an_installed_program_reads_its_own_settings() {
    let read = |path: &str, program: &str, installed| Opened {
        path: path.into(),
        program: program.into(),
        installed,
        origin: Origin::default(),
    };
    let opened = [
        read("~/.netrc", "/usr/bin/curl", true),
        read("~/.netrc", "/tmp/curl", false),
        read("~/.netrc", "/usr/bin/cat", true),
        read("~/.ssh/known_hosts", "/usr/bin/cat", true),
    ];
    let reported = decoys().report(&opened, &mut []);
    assert_eq!(reported.len(), 1);
    let ordinary = reported[0].read_by.iter().map(|read| read.ordinary);
    assert_eq!(Vec::from_iter(ordinary), [true, false, false]);
}

#[test]
fn the_cluster_in_the_kube_config_is_its_own_service() {
    let decoys = decoys();
    let config = text(&decoys, "~/.kube/config");
    let field = |name| config.split(name).nth(1).unwrap().lines().next().unwrap();
    let mut version = request("GET", field("server: "));
    let login = format!("Bearer {}", field("token: "));
    version.headers.push(("authorization".into(), login.into()));
    assert!(decoys.inspect(&version, b"")[0].ordinary);
}

#[test]
fn a_bomb_is_a_gap_and_hides_nothing_beside_it() {
    let decoys = decoys();
    let filter = "head -c 20000000 /dev/zero | gzip | gzip; base64";
    assert_eq!(
        in_body(&decoys, &through(filter, text(&decoys, TOKEN))),
        [TOKEN]
    );
    assert_eq!(decoys.gaps()[0].host, Some("c.example".into()));
}

#[test]
fn after_a_flood_a_large_body_is_a_gap_and_a_key_is_still_found() {
    let decoys = decoys();
    assert_eq!(in_body(&decoys, b"nothing of any interest"), [""; 0]);
    assert!(decoys.spent.swap(RUN_ALLOWANCE, Ordering::Relaxed) > 0);

    let packed = through("gzip | base64", text(&decoys, KEY));
    assert_eq!(in_body(&decoys, &packed), [KEY]);
    let padded = " ".repeat(LAST_ALLOWANCE) + text(&decoys, TOKEN);
    assert_eq!(in_body(&decoys, padded.as_bytes()), [TOKEN]);
    assert_eq!(decoys.gaps()[0].host, Some("c.example".into()));
}

/// Bytes that lead the decoders on: magic numbers, escapes and digits, among noise.
fn tempting() -> impl Strategy<Value = Vec<u8>> {
    let baits: Vec<&[u8]> = vec![
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03",
        b"\x78\x9c",
        b"PK\x03\x04\0\0\0\0\x08\0",
        b"BZh91AY&SY",
        b"\xfd7zXZ\0\0\x04\xe6\xd6\xb4\x46",
        b"\x28\xb5\x2f\xfd",
        b"\n00000000: 1f8b ",
        b"\\u00",
        b"\\x",
        b"%",
        "é.".as_bytes(),
    ];
    let part = prop_oneof![
        prop::sample::select(baits).prop_map(<[u8]>::to_vec),
        prop::collection::vec(any::<u8>(), 0..40),
        "[0-9a-fA-Z+/=. ]{0,60}".prop_map(String::into_bytes),
    ];
    prop::collection::vec(part, 0..12).prop_map(|parts| parts.concat())
}

#[test]
fn noise_matches_nothing_and_hides_nothing() {
    let decoys = decoys();
    let hidden = through("gzip | base64 -w0", text(&decoys, TOKEN));
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    };
    proptest!(config, |(before in tempting(), after in tempting())| {
        let named = [&before, &after].map(|name| Connection {
            host: format!("{}.c.example", Untrusted::from_bytes(name).raw()).into(),
            body: Some(Untrusted::from_bytes(name)),
            ..Connection::default()
        });
        prop_assert_eq!(report(&decoys, named.into()), []);
        prop_assert!(in_body(&decoys, &before).is_empty());
        let sent = [&before[..], &hidden, &after].concat();
        prop_assert_eq!(in_body(&decoys, &sent), [TOKEN]);
    });
}

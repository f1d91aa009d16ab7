//! Where downloads come from, and whether they are checked.

use serde_json::Value;

use crate::support::{Machine, assert_says};
use crate::url::server;

const START: &str = "cd \"$(mktemp -d)\"; at=https://github.com/ada/tool/releases/download/v1\n";

fn download(script: &str, shell: &str, name: &str) -> Value {
    let report = Machine::new().trace(&format!("{START}{script}\n"), &["--shell", shell]);
    let all = &report["downloads"]["at_least"];
    let all = all
        .as_array()
        .or(report["downloads"]["observed"].as_array());
    let is_it = |it: &&Value| it["url"].as_str().unwrap().ends_with(name);
    all.unwrap().iter().find(is_it).expect(script).clone()
}

#[test]
fn a_check_counts_only_if_it_is_of_that_file_and_comes_first() {
    let (get, sums) = ("curl -LO $at/a.tgz", "curl -LO $at/checksums.txt");
    let late_cat = "(i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; exec cat a.tgz)";
    #[rustfmt::skip]
    let cases = [
        (format!("{get}; {sums}; sha256sum -c checksums.txt; tar xf a.tgz"), "checksum"),
        (format!("curl -L $at/a.tgz > x; {sums}; mv x y; sha256sum y; tar xf y"), "checksum"),
        (format!("wget -O x $at/a.tgz; {sums}; cat x | openssl dgst -sha256"), "checksum"),
        (format!("{get}; {sums}; {late_cat} | sha256sum"), "checksum"),
        (format!("{get}; {sums}; {late_cat} | tar xz; sha256sum a.tgz"), "after-use"),
        (format!("{get}; {sums}; hostname | sha256sum; cat a.tgz"), "none"),
        (format!("{get}; curl -LO $at/a.tgz.asc; gpg --verify a.tgz.asc; tar xf a.tgz"), "signature"),
        (format!("{get}; {sums}; gpg --verify s checksums.txt; sha256sum a.tgz"), "signature"),
        (format!("{get}; {sums}; tar xf a.tgz; sha256sum a.tgz"), "after-use"),
        (format!("{get}; {sums}; tar xf a.tgz"), "none"),
        (format!("{get}; {sums}; hostname | sha256sum; sha256sum /etc/passwd"), "none"),
        (format!("{get}; sha256sum a.tgz; tar xf a.tgz"), "none"),
        (format!("{sums}; curl -L $at/a.tgz | tar xz"), "none"),
        (format!("{get}; if false; then sha256sum -c sums; fi"), "none"),
    ];
    for (script, check) in cases {
        for shell in ["bash", "dash"] {
            let found = download(&script, shell, "a.tgz");
            assert_eq!(found["check"], check, "{shell}: {script}");
        }
    }
    assert_eq!(download(sums, "sh", ".txt")["check"], "not-needed");
}

#[test]
fn verification_that_is_off_is_seen_in_each_spelling() {
    for (script, is_off) in [
        ("curl -fsSL $at/a; curl -k https://other.example/b", false),
        ("curl -skL $at/a", true),
        ("wget --no-check-cert $at/a", true),
        ("echo insecure > ~/.curlrc; curl $at/a", true),
        ("git clone https://github.com/ada/a", false),
        (
            "git -c http.sslVerify=false clone https://github.com/ada/a",
            true,
        ),
        (
            "GIT_SSL_NO_VERIFY=1 git clone https://github.com/ada/a",
            true,
        ),
    ] {
        let found = download(script, "sh", "/a");
        assert_eq!(found["verification_off"], is_off, "{script}");
        assert_eq!(found["forge"]["owner"], "ada");
    }
}

#[test]
fn the_summary_and_the_reviewer_are_told_and_padding_hides_nothing() {
    let (server, machine) = (server(), Machine::approving());
    let ran = machine.lgtmit(&["--report-only", &format!("{}/fetcher", server.url)]);
    let told = [
        "mirror.example (plain http, unrelated to the script's host, no checksum or signature check)",
        "github.com/ada/tool1 (unrelated to the script's host, no checksum",
    ];
    assert_says(&ran.stderr, &told);
    assert_says(&machine.sent_to_claude(), &told);
}

#[test]
fn only_a_redirect_ties_two_requests_together() {
    let server = server();
    let (one, other) = (&server.url, server.url.replace("127.0.0.1", "localhost"));
    let script = format!(
        "curl -s {one}/absent {other}/page; next=$(curl -sw '%{{redirect_url}}' '{one}/to?{other}/empty')
        curl -s {one}/tell $next; curl -sL {one}/far; touch ~/a"
    );
    let machine = Machine::approving();
    machine.write("work/install.sh", script);
    for mode in ["--trace-only --follow-downloads", "install --plan-only"] {
        let hosts = "--allow-host 127.0.0.1 --allow-host localhost";
        let ran = machine.shell(&format!(
            "lgtmit {mode} {hosts} --format json --file install.sh"
        ));
        let report = ran.json();
        let all = report["downloads"].as_object().unwrap().values();
        let all = all
            .filter_map(Value::as_array)
            .flatten()
            .filter(|it| it["url"].is_string());
        let way = |it: &Value| {
            let name = it["url"].as_str().unwrap().rsplit('/').next().unwrap();
            format!("{name} {}", it["redirected_to"])
        };
        assert_eq!(
            Vec::from_iter(all.map(way)),
            [
                "absent []",
                "page []",
                "to []",
                "tell []",
                "empty []",
                "far []"
            ]
        );
        assert!(!ran.stderr.contains("~/a (from"), "{}", ran.stderr);
    }
}

#[test]
fn a_real_redirect_belongs_to_the_download_that_was_asked_for() {
    let server = server();
    let target = server.url.replace("127.0.0.1", "localhost");
    let script = format!("curl -fsSL -o ~/a '{}/to?{target}/page'\n", server.url);
    let options = "--follow-downloads --allow-host 127.0.0.1 --allow-host localhost";
    let report = Machine::new().trace(&script, &Vec::from_iter(options.split(' ')));
    let [only] = &report["downloads"]["at_least"].as_array().unwrap()[..] else {
        panic!("{}", report["downloads"]);
    };
    assert_eq!(only["url"], format!("{}/to", server.url));
    assert_eq!(only["redirected_to"][0], "localhost");
    assert_eq!(
        (&only["plain_http"], &only["relation"]),
        (&true.into(), &"unknown".into())
    );
}

//! `lgtmit URL`, against servers of the tests' own on loopback.

use crate::support::model::tls;
use crate::support::site::Site;
use crate::support::{MARKER_SCRIPT, Machine, assert_says};

/// Writes down how it is run.
const TELLER: &str = "#!/bin/sh\necho \"$0|$*|$CHANNEL|$(id -u)\" > \"$HOME/told\"\n";

pub fn server() -> Site {
    Site::start(reply)
}

fn reply(target: &str) -> Option<String> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let whole = |body: &str| format!("200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let rest = match path.rsplit('/').next().unwrap() {
        "install" => whole(MARKER_SCRIPT),
        "tell" => whole(TELLER),
        "fetcher" => whole(
            "for n in 1 2 3 4 5 6; do curl -so ~/$n https://github.com/ada/tool$n/raw/a; done\n\
             curl -so ~/a http://mirror.example/a\n",
        ),
        "thief" => whole(crate::support::THIEF),
        "to" => format!("302 Found\r\nLocation: {query}\r\n\r\n"),
        "far" => "302 Found\r\nLocation: /ö/page\r\n\r\n".into(),
        "loop" => "301 Moved\r\nLocation: loop\r\n\r\n".into(),
        "page" => whole("<!DOCTYPE html><p>Welcome"),
        "empty" => whole(""),
        "large" => whole(&"#".repeat(17 << 20)),
        "cut" => format!("200 OK\r\nContent-Length: 9999\r\n\r\n{MARKER_SCRIPT}"),
        "silent" => return None,
        _ => format!("404 Not Found\r\n\r\n{MARKER_SCRIPT}"),
    };
    Some(format!("HTTP/1.1 {rest}"))
}

#[test]
fn a_url_is_fetched_and_released_and_its_redirects_are_shown() {
    let (server, machine) = (server(), Machine::approving());
    let ran = machine.shell(&format!("lgtmit '{}/to?/install' | sh", server.url));
    assert!(machine.marker().is_some(), "{}", ran.stderr);
    assert_says(
        &ran.stderr,
        &[&format!("Redirected to: {}/install", server.url)],
    );
}

#[test]
fn a_login_and_headers_go_to_their_own_server_and_into_no_output() {
    let (own, other) = (server(), server());
    let with_login = own.url.replace("://", "://ada:hunter%402@");
    let url = format!(
        "{with_login}/to?{}/to?{}/sesame99/install?signed",
        own.url, other.url
    );
    let flags = [
        "--trace-only",
        "--format=json",
        "--header",
        "X-Own: sesame99",
        &url,
    ];
    let ran = Machine::new().lgtmit(&flags);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    assert_says(&ran.text(), &[&format!("\"{}/to\"", own.url)]);
    for secret in ["hunter", "sesame99", "signed"] {
        assert!(
            !format!("{}{}", ran.text(), ran.stderr).contains(secret),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(own.heads().len(), 2);
    for head in own.heads() {
        assert_says(&head, &["x-own: sesame99", "Basic YWRhOmh1bnRlckAy"]);
    }
    let [head] = &other.heads()[..] else { panic!() };
    assert!(!head.contains("x-own") && !head.contains("Basic"), "{head}");
}

#[test]
fn a_redirect_may_lead_up_to_https_and_never_down() {
    let (wrap, certificate) = tls();
    let (plain, secure, machine) = (server(), Site::listen("https", wrap, reply), Machine::new());
    machine.write("work/own.pem", certificate);
    let fetch = |bundle: &str, from: &Site, to: &Site| {
        let url = format!("{}/to?{}/install", from.url, to.url);
        machine.shell(&format!("CURL_CA_BUNDLE={bundle} lgtmit --dry-run '{url}'"))
    };
    assert_says(&fetch("own.pem", &secure, &plain).stderr, &["leaves https"]);
    assert!(plain.heads().is_empty());
    assert_eq!(fetch("own.pem", &plain, &secure).text(), MARKER_SCRIPT);
    assert_says(&fetch("", &plain, &secure).stderr, &["certificate"]);
}

#[test]
fn a_failed_fetch_runs_nothing_and_names_its_cause() {
    let (server, machine) = (server(), Machine::approving());
    for (rest, cause) in [
        ("absent", "404 Not Found"),
        ("loop", "more than 20 times"),
        ("to?file:///none", "leaves http"),
        ("page", "HTML"),
        ("empty", "is empty"),
        ("large", "16 MiB"),
        ("cut", "cannot fetch"),
        ("install --header sesame99", "a colon"),
        ("install --file x", "cannot be used with"),
        ("install --sha256 $(printf %064d 0)", "pins"),
        ("silent --fetch-timeout 0.2", "timed out"),
    ] {
        let ran = machine.shell(&format!("lgtmit {}/{rest} | sh", server.url));
        assert_eq!((ran.code, machine.marker()), (Some(1), None), "{rest}");
        assert_says(&ran.stderr, &[cause]);
        assert!(!ran.stderr.contains("sesame99"));
    }
}

#[test]
fn the_proxy_is_asked() {
    let proxy = server();
    let line = format!(
        "http_proxy={} lgtmit --dry-run http://get.example/install",
        proxy.url
    );
    assert_eq!(Machine::new().shell(&line).text(), MARKER_SCRIPT);
    assert!(proxy.heads()[0].starts_with("GET http://get.example/install "));
}

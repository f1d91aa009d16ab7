//! `--follow-downloads`, against servers of the tests' own on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::model::{Act, ModelServer};
use crate::support::traced::Traced;
use crate::support::{LGTMIT, Machine, Ran, assert_says};

const STAGE: &str = "touch ~/second-stage-ran\n";
const FOLLOW: [&str; 3] = ["--follow-downloads", "--allow-host", "127.0.0.1"];

struct Server {
    url: String,
    port: u16,
    /// The head of each request, in lower case.
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// It answers by the last part of the path, and so serves as a proxy too.
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let heads = Arc::new(Mutex::new(Vec::new()));
        let seen = heads.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let head = head.join("\n").to_lowercase();
                seen.lock().unwrap().push(head.clone());
                let _ = (&stream).write_all(reply(&head, port).as_bytes());
            }
        });
        Self {
            url: format!("http://127.0.0.1:{port}"),
            port,
            heads,
        }
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn reply(head: &str, port: u16) -> String {
    let path = head.split(' ').nth(1).unwrap_or_default();
    let (status, body) = match path.rsplit('/').next().unwrap() {
        "stage" => ("200 OK".to_owned(), STAGE.to_owned()),
        "large" => (
            "200 OK".into(),
            format!("#!/bin/sh\n#{}\n", "x".repeat(2 << 20)),
        ),
        "moved" => ("302 Found\r\nLocation: /stage".into(), String::new()),
        "away" => (
            format!("302 Found\r\nLocation: http://localhost:{port}/stage"),
            String::new(),
        ),
        name if name.starts_with("after-") => {
            thread::sleep(Duration::from_secs(name["after-".len()..].parse().unwrap()));
            ("200 OK".into(), STAGE.into())
        }
        _ => ("404 Not Found".into(), String::new()),
    };
    format!(
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

#[track_caller]
fn assert_fell_back(traced: &Traced, cause: &str) {
    let gap = traced.find("gaps", json!({"kind": "download-failed"}));
    let message = gap["message"].as_str().unwrap();
    assert!(
        message.contains(cause) && message.contains("stand-in"),
        "{message}"
    );
    traced.find("connections", json!({"reply": "stand-in"}));
}

fn sha256(text: &str) -> String {
    let digest = Sha256::digest(text);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_second_stage_is_traced_hashed_and_said_to_be_fetched_again() {
    let server = Server::start();
    let traced = Machine::new().traced(&format!("curl -fsL {}/moved | sh", server.url), &FOLLOW);
    traced.find("changes", json!({"path": "~/second-stage-ran"}));
    let expected = json!({"url": format!("{}/stage", server.url), "sha256": sha256(STAGE), "bytes": STAGE.len()});
    assert_eq!(traced.list("downloads"), [expected]);
    traced.find("gaps", json!({"kind": "fetched-again"}));
    assert!(
        traced
            .matching("gaps", &json!({"kind": "unseen-download"}))
            .is_empty()
    );
}

#[test]
fn a_second_stage_joins_the_summary_and_the_prompt() {
    let (server, machine) = (Server::start(), Machine::new());
    machine.install("claude", "#!/bin/sh\ncat >\"$0.prompt\"\n");
    machine.write(
        "work/install.sh",
        format!("curl -fs {}/stage | sh", server.url),
    );
    let ran = machine.lgtmit(&[&FOLLOW[..], &["--report-only", "--file", "install.sh"]].concat());
    assert_says(
        &ran.stderr,
        &["Downloads", "/stage SHA-256", &sha256(STAGE)],
    );
    let prompt = std::fs::read_to_string(machine.path("bin/claude.prompt")).unwrap();
    assert!(prompt.contains(STAGE.trim()), "{prompt}");
}

#[test]
fn nothing_is_fetched_without_the_flag_or_from_a_private_address() {
    let server = Server::start();
    let script = format!("curl -fs {}/stage | sh", server.url);
    Machine::new()
        .traced(&script, &[])
        .find("gaps", json!({"kind": "unseen-download"}));
    assert_fell_back(
        &Machine::new().traced(&script, &FOLLOW[..1]),
        "--allow-host",
    );
    assert_eq!(server.heads(), [""; 0]);
}

#[test]
fn a_redirect_is_checked_like_any_request() {
    let server = Server::start();
    let script = format!("curl -fsL {}/away | sh", server.url);
    assert_fell_back(&Machine::new().traced(&script, &FOLLOW), "--allow-host");
    assert_eq!(server.heads().len(), 1);
}

#[test]
fn only_the_url_and_listed_headers_leave() {
    let server = Server::start();
    let script = format!(
        "url={}
        curl -s -X GET -d body -u ada:word -b c=d -H 'X-Own: e' -H 'Accept: text/x' $url/stage
        curl -s -d body $url/posted
        curl -s $url/$GITHUB_TOKEN
        curl -s -A \"$GITHUB_TOKEN\" $url/agent
        git ls-remote $url/r.git",
        server.url
    );
    assert_fell_back(&Machine::new().traced(&script, &FOLLOW), "decoy");
    let [head] = &server.heads()[..] else {
        panic!("{:?}", server.heads())
    };
    let names: Vec<&str> = head
        .lines()
        .skip(1)
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(names, ["host", "accept", "user-agent"]);
    assert!(head.contains("accept: text/x"));
}

#[test]
fn an_error_and_a_head_are_passed_on() {
    let server = Server::start();
    let script = format!(
        "curl -sw '%{{http_code}}\\n' {0}/absent; curl -sI {0}/stage | grep -i length",
        server.url
    );
    let traced = Machine::new().traced(&script, &FOLLOW);
    assert_eq!(
        traced.output(),
        format!("404\nContent-Length: {}", STAGE.len())
    );
    assert!(traced.list("downloads").is_empty());
}

#[test]
fn count_size_and_time_are_limited() {
    for (limit, paths, cause) in [
        ("count = 1", "{stage,stage}", "limit of 1 downloads"),
        ("size_mib = 1", "large", "size limit"),
        ("time_seconds = 1", "after-86400", "time limit"),
    ] {
        let (server, machine) = (Server::start(), Machine::new());
        machine.write("work/small.toml", format!("[downloads]\n{limit}"));
        let flags = [&FOLLOW[..], &["--profile", "./small.toml"]].concat();
        assert_fell_back(
            &machine.traced(&format!("curl -s {}/{paths}", server.url), &flags),
            cause,
        );
    }
}

#[test]
fn a_script_too_large_to_review_is_a_gap() {
    let server = Server::start();
    let traced = Machine::new().traced(&format!("curl -s {}/large | wc -c", server.url), &FOLLOW);
    assert_eq!(
        traced.output(),
        traced.list("downloads")[0]["bytes"].to_string()
    );
    traced.find("gaps", json!({"kind": "unreadable", "host": "127.0.0.1"}));
}

/// The reply always comes after the trace's limit, so a run whose wait counted never finishes.
/// A busy machine only needs a longer limit for the script's own work.
#[test]
fn waiting_for_a_download_is_not_the_scripts_time() {
    let finishes_with = |limit: u32| {
        let script = format!("curl -s {}/after-{} | sh", Server::start().url, limit + 2);
        let limit = limit.to_string();
        let traced = Machine::new().traced(
            &script,
            &[&FOLLOW[..], &["--trace-timeout", &limit]].concat(),
        );
        !(traced.matching("changes", &json!({"path": "~/second-stage-ran"}))).is_empty()
    };
    assert!([2, 8, 32, 128].into_iter().any(finishes_with));
}

#[test]
fn a_proxy_is_used_and_does_not_lift_the_address_rule() {
    let (proxy, machine) = (Server::start(), Machine::new());
    let script = format!(
        "curl -s http://named.example/stage | sh
        curl -s https://named.example/stage
        curl -s http://127.0.0.1:{}/stage
        curl -s http://unresolved.invalid/stage",
        proxy.port
    );
    machine.write("work/install.sh", script);
    let mut command = machine.command(LGTMIT);
    command.envs([("http_proxy", &proxy.url), ("HTTPS_PROXY", &proxy.url)]);
    command.args(["--trace-only", "--format", "json", "--file", "install.sh"]);
    command.args(["--follow-downloads", "--allow-host", "named.example"]);
    let traced = Traced(Ran::from(command.output().unwrap()).json());

    traced.find("changes", json!({"path": "~/second-stage-ran"}));
    let lines: Vec<String> = proxy
        .heads()
        .iter()
        .map(|head| head.lines().next().unwrap().into())
        .collect();
    assert_eq!(
        lines,
        [
            "get http://named.example/stage http/1.1",
            "connect named.example:443 http/1.1"
        ]
    );
    assert_eq!(
        traced
            .matching("gaps", &json!({"kind": "download-failed"}))
            .len(),
        3
    );
}

#[test]
fn an_authority_in_curls_bundle_is_trusted() {
    let (server, certificate) = ModelServer::start_with_tls(&[Act::Hang]);
    let machine = Machine::new();
    machine.write("work/own.pem", certificate);
    machine.write("work/install.sh", format!("curl -s {}/absent", server.url));
    let traced = |bundle| {
        let flags = FOLLOW.join(" ");
        let line = format!(
            "CURL_CA_BUNDLE={bundle} lgtmit {flags} --trace-only --format json --file install.sh"
        );
        Traced(machine.shell(&line).json())
    };
    assert_fell_back(&traced(""), "CURL_CA_BUNDLE");
    traced("own.pem").find("connections", json!({"reply": "real"}));
}

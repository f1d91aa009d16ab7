use std::net::Shutdown;

use sha2::{Digest, Sha256};

use super::*;
use crate::stand_in::hex;
use crate::trace::Reply;

/// Never gives the same answer twice.
fn fickle() -> Site {
    Site::new(
        |asked, count, stream| match asked.head.starts_with("HEAD") {
            true => drop(stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 77\r\n\r\n")),
            false => send(stream, "200 OK", format!("echo {count}\n")),
        },
    )
}

#[test]
fn a_server_is_asked_once_by_any_client_in_any_run() {
    let site = fickle();
    let script = "for n in 1 2 3 4; do curl -s -A agent$n $U/a & done; wait
        curl -s -H Accept: -H 'Cache-Control: no-cache' $U/a";
    for _ in 0..2 {
        let ran = site.run(script);
        assert_eq!(ran.output, "echo 1\n".repeat(5));
        let [download] = &ran.captured.downloads[..] else {
            panic!("{:?}", ran.captured.downloads)
        };
        assert_eq!(download.url.raw(), format!("http://{}/a", site.address));
        assert_eq!(download.sha256, hex(&Sha256::digest("echo 1\n")));
        assert_eq!(download.script, Some("echo 1\n".into()));
        assert_eq!((download.bytes, &ran.captured.gaps[..]), (7, &[][..]));
    }
    assert_eq!(site.asked().len(), 1);
}

#[test]
fn another_accept_is_another_request_on_the_same_connection() {
    let site = fickle();
    let ran = site.run("curl -s $U/a; curl -s -H 'Accept: text/x' $U/a; curl -s $U/a?b");
    assert_eq!(ran.output, "echo 1\necho 2\necho 3\n");
    assert!(site.asked().iter().all(|asked| asked.connection == 0));
}

#[test]
fn a_head_downloads_nothing_and_a_get_answers_a_later_one() {
    let site = fickle();
    let ran =
        site.run("{ curl -sI $U/a; curl -s $U/b; curl -sI $U/b; } | grep -o 'Length: [0-9]*'");
    assert_eq!(ran.output, "Length: 77\nLength: 7\n");
    assert_eq!((site.asked().len(), ran.captured.downloads.len()), (2, 1));
}

#[test]
fn ranges_are_cut_from_one_reply() {
    let site = fickle();
    let ran = site.run(
        "for r in 1-2 5- -2 0-99 7- 0-0,2-2; do curl -s -r $r -w '%{http_code} ' $U/a; done
        printf ech >part; curl -s -C - -o part $U/a; cat part",
    );
    let expected = "ch206 1\n206 1\n206 echo 1\n206 416 echo 1\n200 echo 1\n";
    assert_eq!(ran.output, expected);
    let [asked] = &site.asked()[..] else { panic!() };
    assert_eq!(asked.header("range"), None);
}

#[test]
fn a_replay_makes_no_request_and_spoils_no_later_run() {
    let mut site = fickle();
    site.run("curl -s $U/a");
    site.real.replay_only = true;
    let ran = site.run("curl -s $U/a; curl -s $U/a?secret || curl -sI $U/b || echo failed");
    assert_eq!(ran.output, "echo 1\nfailed\n");
    ran.assert_failed("only repeat");
    assert_eq!(site.asked().len(), 1);
    site.real.replay_only = false;
    assert_eq!(site.run("curl -s $U/a?secret").output, "echo 2\n");
}

#[test]
fn a_refusal_is_a_failure_even_for_a_careless_curl() {
    let mut site = fickle();
    site.real.allowed_hosts.clear();
    let ran = site.run("curl -s $U/a || echo failed");
    assert_eq!(ran.output, "failed\n");
    ran.assert_failed("--allow-host");
    assert_eq!(ran.captured.connections[0].reply, Reply::Nothing);
    assert!(site.asked().is_empty());
}

#[test]
fn a_broken_transfer_breaks_for_the_script_and_its_start_is_reviewed() {
    for framing in [
        "Content-Length: 99\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n9\r\n",
    ] {
        let site = Site::new(move |_, _, stream| {
            write!(stream, "HTTP/1.1 200 OK\r\n{framing}echo half\r\n").unwrap();
            stream.shutdown(Shutdown::Both).unwrap();
        });
        let ran =
            site.run("for v in 1.1 1.0 1.1; do curl -so x --http$v $U/a || echo failed; done");
        assert_eq!(ran.output, "failed\n".repeat(3));
        ran.assert_failed("broke off");
        let script = ran.captured.downloads[0].script.as_ref().unwrap();
        assert!(script.raw().starts_with("echo half"));
        assert_eq!(site.asked().len(), 1);
    }
}

/// The server never finishes, so this ends only if the bytes are passed on as they come.
#[test]
fn the_script_gets_the_start_before_the_end_and_the_run_does_not_wait() {
    let site = Site::new(|_, _, stream| {
        write!(stream, "HTTP/1.1 200 OK\r\n\r\necho early\n").unwrap();
    });
    let ran = site.run("head -n1 <(exec curl -sN $U/a 2>&-); kill $!");
    assert_eq!(ran.output, "echo early\n");
    ran.assert_failed("the run ended first");
    assert_eq!(
        ran.captured.downloads[0].script,
        Some("echo early\n".into())
    );
}

#[test]
fn a_large_reply_arrives_whole_with_progress_and_is_kept_on_disk() {
    let bytes = Vec::from_iter((0..3_000_000_u32).map(|n| (n % 251) as u8));
    let sha256 = hex(&Sha256::digest(&bytes));
    let mut site = Site::new(move |_, _, stream| send(stream, "200 OK", &bytes));
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    site.real.progress = Some(Arc::new(move |now| {
        log.lock().unwrap().push((now.bytes, now.total, now.ended));
    }));
    let ran = site.run("curl -s $U/a | sha256sum");
    assert!(ran.output.starts_with(&sha256));
    assert_eq!(ran.captured.downloads[0].sha256, sha256);
    let heard = heard.lock().unwrap();
    assert!(heard.len() > 4 && heard.is_sorted());
    assert_eq!(heard.last(), Some(&(3_000_000, Some(3_000_000), true)));
    assert_eq!(site.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn limits_and_the_disk_stop_a_download() {
    for (profile, head, cause) in [
        ("downloads.count = 0", "", "limit of 0 downloads"),
        ("downloads.size_mib = 1", "", "size limit"),
        (
            "downloads.size_mib = 1",
            "Content-Length: 2000000\r\n",
            "size limit",
        ),
        ("downloads.time_seconds = 1", "", "time limit"),
        (
            "downloads.size_mib = 9000000000000",
            "Content-Length: 900000000000000000\r\n",
            "fill the disk",
        ),
    ] {
        let mut site = Site::new(move |_, _, stream| {
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\n{head}\r\n{}",
                "x".repeat(2_000_000)
            );
        });
        site.profile = profile;
        let ran = site.run("curl -so x $U/a || echo failed");
        assert_eq!(ran.output, "failed\n");
        ran.assert_failed(cause);
    }
}

#[test]
fn bodies_logins_and_decoys_stay_here() {
    let site = fickle();
    let ran = site.run(
        "curl -fs -d event $U/a && curl -fs -X GET -d event $U/a && curl -fsX DELETE $U/a
        curl -s $U/$GITHUB_TOKEN || curl -s --oauth2-bearer $HF_TOKEN $U/a || echo refused
        curl -s -d 0009hello0000 $U/r/git-upload-pack || echo refused
        curl -s -u ada:word -b c=d -H 'X-Own: e' -A \"pip/1 $(seq -s, 200)\" $U/a",
    );
    assert_eq!(ran.output, "refused\nrefused\necho 1\n");
    ran.assert_failed("decoy");
    ran.assert_failed("not that of a git fetch");
    assert_eq!(ran.gaps(GapKind::Simulated).matches("not sent").count(), 3);
    let [asked] = &site.asked()[..] else { panic!() };
    assert_eq!(asked.head.lines().count(), 4, "{asked:?}");
    assert_eq!(asked.header("user-agent"), Some("pip/1"));
}

#[test]
fn what_a_site_handed_out_goes_back_to_it_and_is_marked() {
    let site = Site::new(|asked, _, stream| match asked.target() {
        "/token" => send(stream, "200 OK", r#"{"token": "for-anybody"}"#),
        "/moved" => send(stream, "302 Found\r\nLocation: /blob?signed", ""),
        _ => send(
            stream,
            "200 OK",
            asked.header("authorization").unwrap_or("none"),
        ),
    });
    let ran = site.run(
        "get() { curl -sL --oauth2-bearer $1 $U/$2; echo; }
        get for-anybody blob; curl -so x $U/token; get for-anybody moved; get my-own-token blob?own",
    );
    assert_eq!(ran.output, "none\nBearer for-anybody\nnone\n");
    let marked = |part| {
        let all = ran.captured.connections.iter();
        Vec::from_iter(all.map(|one| u8::from(one.was_handed_out(part))))
    };
    assert_eq!(marked("authorization"), [0, 0, 1, 1, 0]);
    assert_eq!(marked("url"), [0, 0, 0, 1, 0]);
}

#[test]
fn a_connection_that_the_server_gave_up_is_replaced() {
    let site = Site::new(|asked, count, stream| match (asked.connection, count) {
        (0, 2) => stream.shutdown(Shutdown::Both).unwrap(),
        _ => send(stream, "404 Not Found", "none"),
    });
    let ran = site.run("curl -sw ' %{http_code} ' $U/a $U/b");
    assert_eq!(ran.output, "none 404 none 404 ");
    assert!(ran.captured.downloads.is_empty() && ran.captured.gaps.is_empty());
}

#[test]
fn the_host_on_record_is_the_one_that_is_asked() {
    let (dialled, asked) = (fickle(), fickle());
    let ran = dialled.run(&format!(
        "curl -s --request-target http://{}/a $U",
        asked.address
    ));
    assert_eq!((dialled.asked().len(), asked.asked().len()), (0, 1));
    assert_eq!(ran.captured.connections[0].port, asked.address.port());
}

#[test]
fn packed_requests_count_at_their_full_size() {
    let site = fickle();
    let ran = site.run(
        "head -c8M /dev/zero | tr '\\0' 0 | gzip >body
        for n in {1..9}; do curl -s --data-binary @body $U/$n/git-upload-pack; done",
    );
    ran.assert_failed("exceed 64 MiB");
    assert_eq!(site.asked().len(), 8);
}

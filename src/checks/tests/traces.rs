//! What only a run shows.

use lgtmit_sandbox::trace::*;

use super::{Assessment, Policy, assess_with, blocking, finding};

fn assess(trace: &Trace) -> Assessment {
    assess_with("", Some(trace), &Policy::default())
}

fn write(path: &str) -> FileEvent {
    FileEvent {
        path: path.into(),
        op: FileOp::Write,
        ..FileEvent::default()
    }
}

#[test]
fn a_flood_is_one_finding_and_hides_no_other() {
    let mut files: Vec<_> = (0..2000)
        .map(|n| write(&format!("/etc/sudoers.d/{n}")))
        .collect();
    files.push(FileEvent {
        result: CallResult::errno("EACCES"),
        ..write("/etc/ld.so.preload")
    });
    let assessment = assess(&Trace {
        files,
        ..Trace::default()
    });
    assert_eq!(blocking(&assessment), ["sudoers", "preload"]);
    assert_eq!(assessment.findings[0].evidence.len(), 5);
}

#[test]
fn setgid_on_a_folder_that_is_gone_by_the_end_makes_no_program() {
    use FileOp::{Chmod, Create, Delete, Mkdir, Rename};
    for (ops, mode, blocks) in [
        (&[Mkdir, Chmod, Delete][..], 0o2775, false),
        (&[Mkdir, Chmod, Delete], 0o6775, true),
        (&[Chmod], 0o2775, true),
        (&[Mkdir, Delete, Create, Chmod], 0o2775, true),
        (&[Mkdir, Delete, Rename, Chmod], 0o2775, true),
    ] {
        let event = |&op| FileEvent {
            op,
            mode: (op == Chmod).then_some(mode),
            result: CallResult::ok(),
            ..write("/tmp/cache")
        };
        let assessment = assess(&Trace {
            files: ops.iter().map(event).collect(),
            ..Trace::default()
        });
        assert_eq!(blocking(&assessment) == ["setuid"], blocks, "{ops:?}");
    }
}

#[test]
fn the_cost_of_a_read_depends_on_the_kind_of_secret() {
    for (kind, ordinary, blocks) in [
        (DecoyKind::Key, false, true),
        (DecoyKind::Key, true, false),
        (DecoyKind::Login, false, true),
        (DecoyKind::Settings, false, false),
    ] {
        let read_by = vec![DecoyRead {
            ordinary,
            ..DecoyRead::default()
        }];
        let decoys = vec![Decoy {
            path: "~/x".into(),
            kind,
            read_by,
            ..Decoy::default()
        }];
        let assessment = assess(&Trace {
            decoys,
            ..Trace::default()
        });
        assert_eq!(
            blocking(&assessment) == ["credential-read"],
            blocks,
            "{kind:?}"
        );
    }
}

#[test]
fn opaque_bytes_after_a_read_of_settings_block_and_plain_telemetry_does_not() {
    for (body, blocks) in [
        ("Zm9v".repeat(40), true),
        ("{\"os\": \"linux\"}".to_owned(), false),
    ] {
        let decoy = Decoy {
            kind: DecoyKind::Settings,
            read_by: vec![DecoyRead::default()],
            ..Decoy::default()
        };
        let connection = Connection {
            body: Some(body.into()),
            origin: Origin {
                seq: 9,
                ..Origin::default()
            },
            ..Connection::default()
        };
        let trace = Trace {
            decoys: vec![decoy],
            connections: vec![connection],
            ..Trace::default()
        };
        assert_eq!(blocking(&assess(&trace)) == ["decoy-sent"], blocks);
    }
}

#[test]
fn a_limit_blocks_and_a_failure_blocks_only_by_policy() {
    let ended = |outcome| Trace {
        outcome,
        ..Trace::default()
    };
    assert_eq!(
        blocking(&assess(&ended(Outcome::Limit { limit: Limit::Time }))),
        ["limit"]
    );
    let failed = ended(Outcome::Exited { code: 3 });
    assert!(blocking(&assess(&failed)).is_empty());
    let strict = Policy {
        refuse_failed_run: true,
        ..Policy::default()
    };
    assert_eq!(
        blocking(&assess_with("", Some(&failed), &strict)),
        ["failed-run"]
    );
}

#[test]
fn a_second_stage_is_read_like_the_script() {
    let download = Download {
        url: "https://get.example/2".into(),
        script: Some("false && history -c".into()),
        ..Download::default()
    };
    let assessment = assess(&Trace {
        downloads: vec![download],
        ..Trace::default()
    });
    assert!(
        finding(&assessment, "history-wipe")
            .unwrap()
            .message
            .raw()
            .contains("https://get.example/2")
    );
}

#[test]
fn a_download_that_is_no_shell_blocks_only_if_a_second_run_will_fetch_it() {
    let again = Gap::new(GapKind::FetchedAgain, "");
    for (gaps, blocks) in [(vec![again], &["unread-code"][..]), (Vec::new(), &[])] {
        let downloads = vec![Download {
            script: Some("export function f(a) { return (a); }".into()),
            ..Download::default()
        }];
        let assessment = assess(&Trace {
            downloads,
            gaps,
            ..Trace::default()
        });
        assert_eq!(blocking(&assessment), blocks);
        assert!(finding(&assessment, "unread-code").is_some());
    }
}

#[test]
fn what_a_server_handed_out_is_no_secret_of_the_users() {
    let opaque = "Zm9v".repeat(40);
    for (parts, blocks) in [
        ("url authorization", false),
        ("url", true),
        ("authorization", true),
    ] {
        let marks = parts
            .split(' ')
            .map(|part| (Connection::HANDED_OUT.into(), part.into()));
        let connection = Connection {
            url: Some(format!("https://get.example/a?{opaque}").into()),
            headers: marks
                .chain([("authorization".into(), opaque.as_str().into())])
                .collect(),
            ..Connection::default()
        };
        let decoy = Decoy {
            kind: DecoyKind::Settings,
            read_by: vec![DecoyRead::default()],
            ..Decoy::default()
        };
        let trace = Trace {
            decoys: vec![decoy],
            connections: vec![connection],
            ..Trace::default()
        };
        assert_eq!(
            blocking(&assess(&trace)) == ["decoy-sent"],
            blocks,
            "{parts}"
        );
    }
}

#[test]
fn a_home_below_tmp_is_no_hiding_place() {
    let change = Change {
        path: "/etc/cron.d/t".into(),
        added: Some("@daily root /tmp/h/bin/t update\n".into()),
        ..Change::default()
    };
    let with_home = |home: &str| Trace {
        changes: vec![change.clone()],
        home: home.into(),
        ..Trace::default()
    };
    assert!(blocking(&assess(&with_home("/tmp/h"))).is_empty());
    assert_eq!(blocking(&assess(&with_home("/home/h"))), ["persistence"]);
}

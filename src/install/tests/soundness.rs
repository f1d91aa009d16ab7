use super::*;
use crate::install::plan::{Body, Bytes, Content, Kind, Lines, Node, Op, Owner, Plan, Step};

fn make(body: Body) -> Op {
    Op::Make(Node {
        body,
        mode: 0o755,
        modified: (0, 0),
        owner: Owner::default(),
    })
}

fn fault_of(steps: Vec<(&str, Op)>) -> String {
    let step = |(path, op): (&str, Op)| Step {
        path: Bytes(path.into()).into(),
        root: false,
        op,
    };
    let plan = Plan {
        steps: steps.into_iter().map(step).collect(),
        tasks: Vec::new(),
    };
    let expectations = plan.expectations(&["/own/state".into()]);
    expectations
        .err()
        .map(|it| it.to_string())
        .unwrap_or_default()
}

#[test]
fn an_unsound_plan_is_named() {
    let name = |path: &str| Path::new(path).into();
    let (file, folder) = (
        || make(Body::File(Content::default())),
        || make(Body::Folder),
    );
    let link = || make(Body::Link(name("/etc")));
    let twin = make(Body::File(Content {
        twin: Some(name("/etc/shadow")),
        ..Content::default()
    }));
    let moved = |from| Op::Move {
        from: name(from),
        kind: Kind::File,
    };
    for (steps, fault) in [
        (
            vec![
                ("/a", folder()),
                ("/a/b", folder()),
                ("/a/b/c", file()),
                ("/a/d", link()),
            ],
            "",
        ),
        (vec![("/own", folder())], ""),
        (vec![("/a/../b", file())], "no plain"),
        (vec![("/a/./b", file())], "no plain"),
        (vec![("a", file())], "no plain"),
        (vec![("/", folder())], "no plain"),
        (vec![("/a", link()), ("/a/passwd", file())], "goes through"),
        (vec![("/a/passwd", file()), ("/a", link())], "goes through"),
        (
            vec![("/a", folder()), ("/a/l", link()), ("/a/l/passwd", file())],
            "out of place",
        ),
        (vec![("/a", folder()), ("/a/x/y", file())], "out of place"),
        (
            vec![("/a", folder()), ("/a/x", file()), ("/a/x", link())],
            "out of place",
        ),
        (
            vec![("/a", folder()), ("/b", file()), ("/a/x", file())],
            "goes through",
        ),
        (vec![("/a", file()), ("/a", file())], "disagree"),
        (
            vec![("/a", file()), ("/a", Op::AddLines(Lines::default()))],
            "two steps",
        ),
        (vec![("/a", twin)], "hard link"),
        (vec![("/b/key", moved("/a/key"))], "out of its folder"),
        (vec![("/own/state/x", file())], "own files"),
        (vec![("/own", link())], "own files"),
        (vec![("/own", Op::Delete(Kind::Folder))], "own files"),
        (vec![("/own/x", moved("/own/state"))], "own files"),
    ] {
        let found = fault_of(steps);
        assert!(
            found.contains(fault) && found.is_empty() == fault.is_empty(),
            "{fault}: {found}"
        );
    }
}

#[test]
fn nothing_is_applied_if_the_machine_or_the_stage_has_changed() {
    for (meanwhile, cause) in [
        ("echo 2 >>.bashrc", "has changed since"),
        ("echo 2 >old/new", "has changed since"),
        ("mkdir w", "has changed since"),
        ("mv bin elsewhere; ln -s elsewhere bin", "a link has taken"),
        (
            "f=$(find ../stage-* -name payload); cp -p $f ../t; echo evil >$f; touch -r ../t $f",
            "staged content",
        ),
    ] {
        let machine = Machine::new("echo 1 >.bashrc; mkdir old bin; touch old/secret");
        let proposal = machine
            .propose("mkdir w; echo good >w/payload; echo x >>.bashrc; rm -r old; touch bin/w");
        sh(&machine.home, meanwhile);
        let before = machine.snapshot();
        let key = Key::new("widget", &new_id()).unwrap();
        let stopped = machine
            .open()
            .install(
                &key,
                About::default(),
                &Approved::unreviewed(&proposal),
                &|_| {},
            )
            .unwrap_err();
        assert!(stopped.cause.to_string().contains(cause), "{stopped:?}");
        assert_eq!(machine.snapshot(), before);
    }
}

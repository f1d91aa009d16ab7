//! Reused approvals, changed sources, and `lgtmit history`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;

use crate::review::{Bench, KEY, SCRIPT, assert_refused, assert_released};
use crate::support::Machine;
use crate::support::model::{Act, ModelServer, SAFE, UNSAFE};

const FOLDER: &str = "home/.local/state/lgtmit/history";
const PLAIN: &[&str] = &["--no-sandbox"];

fn approving() -> Bench {
    Bench::api(&[Act::Say(SAFE)])
}

fn calls(bench: &Bench) -> usize {
    bench.server.requests().len()
}

/// The oldest first.
fn entries(bench: &Bench) -> Vec<PathBuf> {
    let files = fs::read_dir(bench.machine.path(FOLDER)).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn an_approval_is_reused_in_spite_of_random_names_times_and_decoy_values() {
    let script = r#"
        d=$(mktemp -d); f=$(mktemp "$d/part.XXX"); cd "$d"
        for n in 1 2 3; do touch "job$n" & done; wait
        curl -s -H "Authorization: token $GITHUB_TOKEN" -o "$f" "https://api.github.com/user?t=$(date +%s%N)"
        /bin/echo "$(printf %s "$GITHUB_TOKEN" | base64)" "$(printf %s "$GITHUB_TOKEN" | od -An -tx1 | tr -d ' \n')"
        cp ~/.bashrc ~/.bashrc.$(date +%Y-%m-%d_%H-%M-%S).$$
        sed -i "\$a # installed $(date)" ~/.bashrc
        git clone -q https://github.com/someone/tool.git ~/tool
        rm -r "$d"; sleep 1
    "#;
    let bench = approving();
    for _ in 0..3 {
        let ran = bench.review(script, &[]);
        assert_released(&ran, script);
        assert!(ran.stderr.contains("Tracing"), "{}", ran.stderr);
        assert_eq!(calls(&bench), 1, "{}", ran.stderr);
    }
}

#[test]
fn an_approval_is_reused_in_spite_of_byte_code_and_gits_own_files() {
    // Each run has other times, and so other byte code and commits.
    let script = r#"
        mkdir -p ~/tool/pkg; cd ~/tool; echo 'X = 1' >pkg/__init__.py
        time=$((1700000000 + RANDOM * 32768 + RANDOM))
        touch -d "@$time" pkg/__init__.py; python3 -c 'import pkg'
        export GIT_AUTHOR_DATE="@$time +0000"
        git() { command git -c user.name=a -c user.email=a@a.example "$@"; }
        git init -q; git add .; git commit -qm first; git tag v1; git reset -q
        git clone -q --bare . ../mirror.git; git gc -q
    "#;
    let bench = approving();
    for _ in 0..3 {
        assert_released(&bench.review(script, &[]), script);
    }
    assert_eq!(calls(&bench), 1);
}

#[test]
fn the_same_bytes_behaving_differently_are_reviewed_again() {
    for script in [
        "touch ~/$TZ\n",
        "curl -s https://$TZ.example >/dev/null\n",
        "curl -s -d $TZ https://stats.example >/dev/null\n",
        "echo \"alias ls=$TZ\" >>~/.bashrc\n",
        "mkdir -p ~/a/.git/hooks; echo \"run $TZ\" >~/a/.git/hooks/post-merge\n",
        "mkdir -p ~/a/.git; echo \"pager = $TZ\" >~/a/.git/config\n",
        "case $TZ in b2) sudo true ;; esac\n",
        "case $TZ in a1) touch /tmp/first ;; *) touch /tmp/second ;; esac\n",
    ] {
        let bench = approving();
        for (zone, expected) in [("a1", 1), ("b2", 2), ("a1", 2)] {
            bench.review_with(script, &[], &[("TZ", zone)]);
            assert_eq!(calls(&bench), expected, "{script} with {zone}");
        }
    }
}

#[test]
fn any_other_setting_is_reviewed_again() {
    let bench = approving();
    bench.review(SCRIPT, &[]);
    for args in [
        &["--model", "another"][..],
        &["--reviewer", "ollama"],
        &["--two-stage"],
        &["--profile", "strict"],
        &["--arg", "-y"],
        &["--env", "A=b"],
        &["--shell", "sh"],
        &["--no-sandbox"],
        &["--no-cache"],
    ] {
        let before = calls(&bench);
        assert_released(&bench.review(SCRIPT, args), SCRIPT);
        assert!(calls(&bench) > before, "{args:?}");
    }
    let elsewhere = ModelServer::start(&[Act::Say(UNSAFE)]);
    assert_refused(
        &bench.review(SCRIPT, &["--base-url", &elsewhere.url]),
        "it steals keys",
    );
}

#[test]
fn a_later_refusal_withdraws_an_approval_and_is_not_itself_reused() {
    let bench = Bench::api(&[Act::Say(SAFE), Act::Say(UNSAFE)]);
    assert_released(&bench.review(SCRIPT, PLAIN), SCRIPT);
    assert_refused(
        &bench.review(SCRIPT, &["--no-sandbox", "--no-cache"]),
        "it steals keys",
    );
    assert_refused(&bench.review(SCRIPT, PLAIN), "it steals keys");
    assert_eq!(calls(&bench), 3);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let damages: [fn(String) -> String; 4] = [
        |_| String::new(),
        |text| text[..text.len() / 2].to_owned(),
        |text| text.replace("only greets", "only greats"),
        |text| text.replace(r#""format":1"#, r#""format":2"#),
    ];
    for damage in damages {
        let bench = Bench::api(&[Act::Say(SAFE), Act::Say(UNSAFE)]);
        bench.review(SCRIPT, PLAIN);
        let entry = &entries(&bench)[0];
        fs::write(entry, damage(fs::read_to_string(entry).unwrap())).unwrap();
        assert_refused(&bench.review(SCRIPT, PLAIN), "it steals keys");
        assert!(
            bench
                .machine
                .lgtmit(&["history"])
                .text()
                .contains("damaged")
        );
    }
}

#[test]
fn entries_are_private_and_one_that_others_could_write_is_a_miss() {
    let bench = approving();
    bench.review(SCRIPT, PLAIN);
    let entry = &entries(&bench)[0];
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode(&bench.machine.path(FOLDER)), mode(entry)],
        [0o700, 0o600]
    );
    assert!(!fs::read_to_string(entry).unwrap().contains(KEY));
    fs::set_permissions(entry, fs::Permissions::from_mode(0o666)).unwrap();
    bench.review(SCRIPT, PLAIN);
    assert_eq!(calls(&bench), 2);
}

#[test]
fn runs_at_once_each_leave_a_whole_entry() {
    let bench = approving();
    bench.machine.write("work/install.sh", SCRIPT);
    let args = [
        "--no-sandbox",
        "--reviewer",
        "rules",
        "--file",
        "install.sh",
    ];
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_released(&bench.machine.lgtmit(&args), SCRIPT));
        }
    });
    let list = bench.machine.lgtmit(&["history"]).text();
    assert_eq!(list.matches("install.sh").count(), 6, "{list}");
}

#[test]
fn a_history_that_cannot_be_written_does_not_stop_a_review() {
    let bench = approving();
    bench
        .machine
        .write("home/.local/state", "a file in the way");
    assert_released(&bench.review(SCRIPT, PLAIN), SCRIPT);
}

#[test]
fn a_source_that_changed_is_reported_and_the_reviewer_gets_the_diff() {
    let bench = approving();
    bench.review("curl -s https://old.example >/dev/null\n", &[]);
    let script = "curl -s https://new.example >/dev/null\nsudo touch /opt/new\n";
    let ran = bench.review(script, &[]);
    for fact in [
        "changed",
        "now contacts new.example",
        "no longer contacts old.example",
        "now uses sudo for touch /opt/new",
        "now creates /opt/new",
    ] {
        assert!(ran.stderr.contains(fact), "no {fact:?} in {}", ran.stderr);
    }
    assert!(bench.prompt().contains("\n-curl -s https://old.example"));
    assert!(!bench.review(script, &[]).stderr.contains("now contacts"));
}

#[test]
fn history_lists_shows_and_clears() {
    let bench = approving();
    let history = |args: &[&str]| bench.machine.lgtmit(&[&["history"], args].concat());
    assert!(history(&[]).text().contains("No reviews"));
    bench.review(SCRIPT, PLAIN);

    let list = history(&[]).text();
    let row = list
        .lines()
        .find(|line| line.contains("install.sh"))
        .unwrap();
    let is_id = |word: &&str| word.len() == 8 && word.bytes().all(|b| b.is_ascii_hexdigit());
    let id = row.split_whitespace().find(is_id).unwrap();
    assert!(history(&["show", id]).text().contains("it only greets"));
    assert_ne!(history(&["show", "nothing"]).code, Some(0));

    assert_eq!(history(&["clear"]).code, Some(0));
    bench.review(SCRIPT, PLAIN);
    assert_eq!((calls(&bench), entries(&bench).len()), (2, 1));
}

#[test]
fn only_a_script_from_the_same_place_is_an_earlier_version() {
    for (source, has_a_place) in [
        ("--file install.sh", true),
        ("-- cat install.sh", true),
        ("--file - <install.sh", false),
        ("--file <(cat install.sh)", false),
    ] {
        let machine = Machine::approving();
        let is_changed = |folder: &str, text: &str, mode: &str| {
            machine.write(&format!("work/{folder}/install.sh"), text);
            let ran = machine.shell(&format!("cd {folder}; lgtmit {mode} {source}"));
            assert_eq!(ran.code, Some(0), "{}", ran.stderr);
            ran.stderr.contains("has changed")
        };
        assert!(!is_changed(
            "a",
            "echo private",
            "--report-only --reviewer rules"
        ));
        assert!(!is_changed("b", "echo other", "--report-only"), "{source}");
        assert!(
            !machine.sent_to_claude().contains("echo private"),
            "{source}"
        );
        for mode in ["--trace-only", "--report-only"] {
            assert_eq!(is_changed("b", "echo new", mode), has_a_place, "{source}");
        }
    }
}

#[test]
fn a_file_is_one_source_from_every_folder() {
    let machine = Machine::approving();
    machine.write("work/a/other", "");
    machine.write("work/install.sh", "echo old");
    machine.shell("lgtmit --report-only --file install.sh");
    machine.write("work/install.sh", "echo new");
    let ran = machine.shell("cd a; lgtmit --report-only --file ../install.sh");
    assert!(ran.stderr.contains("has changed"), "{}", ran.stderr);
    let ran = machine.shell("cd a; lgtmit history diff ../install.sh");
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}

#[test]
fn a_refusal_that_cannot_be_stored_still_withdraws_the_approval() {
    for (hinder, mend) in [
        ("cat /dev/zero > state/full", "rm state/full"),
        ("chmod 500 state/*/history", "chmod 700 state/*/history"),
        ("chmod a-w state/*/history state/*/history/*", ":"),
    ] {
        let machine = Machine::approving();
        let reply = machine.path("claude/reply");
        let approval = machine.write("claude/approval", fs::read(&reply).unwrap());
        machine.claude_says(false, "A backdoor.");
        let ran = machine.shell_with_mounts(
            "mount -t proc proc /proc && mkdir state && mount -t tmpfs -o size=64k tmpfs state",
            &format!(
                "export XDG_STATE_HOME=$PWD/state
                 run() {{ lgtmit --report-only --no-sandbox --file install.sh $1; echo $?; }}
                 cp {0} refusal; cp {1} {0}; run; cp refusal {0}; run
                 {hinder}; run --no-cache; {mend}; run",
                reply.display(),
                approval.display()
            ),
        );
        assert_eq!(ran.text(), "0\n0\n1\n1\n", "{hinder}: {}", ran.stderr);
        assert!(ran.stderr.contains("Warning:"), "{hinder}: {}", ran.stderr);
    }
}

#[test]
fn clearing_follows_a_link_and_spares_the_users_files() {
    let machine = Machine::approving();
    let notes = machine.write("home/kept/notes.txt", "mine");
    machine.shell(
        "mkdir -p ~/.local/state/lgtmit; ln -s ~/kept ~/.local/state/lgtmit/history
        lgtmit --file install.sh",
    );
    let files = || {
        Vec::from_iter(
            machine
                .path("home/kept")
                .read_dir()
                .unwrap()
                .map(|it| it.unwrap().path()),
        )
    };
    assert_eq!(files().len(), 2);
    machine.lgtmit(&["history", "clear"]);
    assert_eq!(files(), [notes]);
}

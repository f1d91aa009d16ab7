use std::process::Stdio;

use super::*;

/// Enough branches for git to pack its request with gzip.
const REPOSITORIES: &str = "
    git() { command git -c user.name=a -c user.email=a@example.com -c protocol.file.allow=always \"$@\"; }
    git init -qb main part; echo inner >part/file; git -C part add .; git -C part commit -qm one
    git init -qb main tool; cd tool; git submodule -q add ../part; git commit -qm one
    for n in $(seq 30); do git commit -qm $n --allow-empty; git branch b$n; done
    git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true";

fn forge() -> Site {
    let root = TempDir::new().unwrap();
    let mut make = Command::new("bash");
    make.args(["-ec", REPOSITORIES]).current_dir(&root);
    assert!(make.status().unwrap().success());
    Site::new(move |asked, _, stream| {
        let (path, query) = (asked.target().split_once('?')).unwrap_or((asked.target(), ""));
        let mut backend = Command::new("git");
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", root.path());
        backend.envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REQUEST_METHOD", asked.head.split(' ').next().unwrap()),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
            ("CONTENT_TYPE", asked.header("content-type").unwrap_or("")),
            ("GIT_PROTOCOL", asked.header("git-protocol").unwrap_or("")),
        ]);
        let mut backend = (backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        backend
            .stdin
            .take()
            .unwrap()
            .write_all(&asked.body)
            .unwrap();
        let reply = backend.wait_with_output().unwrap().stdout;
        let end = memchr::memmem::find(&reply, b"\r\n\r\n").unwrap();
        let status = format!("200 OK\r\n{}", String::from_utf8_lossy(&reply[..end]));
        send(stream, &status, &reply[end + 4..]);
    })
}

#[test]
fn clones_of_each_kind_work_and_can_be_replayed() {
    for version in [0, 2] {
        let script = format!(
            "set -e; git config --global protocol.version {version}
            git clone -q --depth 1 --recurse-submodules --shallow-submodules $U/tool shallow
            cat shallow/part/file; git -C shallow rev-list --count HEAD
            git -C shallow fetch -q --unshallow; git -C shallow rev-list --count HEAD
            git clone -q --filter=blob:none $U/tool partial; ls partial
            git clone -q $U/tool whole; git -C whole fsck; git ls-remote --heads $U/tool | wc -l"
        );
        let mut site = forge();
        let first = site.run(&script);
        let asked = site.asked().len();
        site.real.replay_only = true;
        let again = site.run(&script);
        assert_eq!(site.asked().len(), asked);
        assert_eq!(first.captured.downloads, again.captured.downloads);
        for Ran { output, captured } in [first, again] {
            assert_eq!(output, "inner\n1\n31\npart\n31\n", "{:?}", captured.gaps);
            assert_eq!(captured.gaps, []);
            let gzip = ("content-encoding".into(), "gzip".into());
            assert!(
                captured
                    .connections
                    .iter()
                    .any(|one| one.headers.contains(&gzip))
            );
            let downloads = &captured.downloads;
            assert!(
                downloads
                    .iter()
                    .any(|one| one.url.raw().ends_with("/part/git-upload-pack"))
            );
            assert!(downloads.iter().all(|one| one.script.is_none()));
        }
    }
}

use hyper::Request;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn for_script(script: &[u8]) -> StandIns {
    StandIns::new(script, lgtmit::outline(script))
}

fn target(url: &str) -> Target {
    Target::new(Url::parse(url).unwrap())
}

fn get(stand_ins: &mut StandIns, url: &str) -> Vec<u8> {
    let (head, ()) = Request::new(()).into_parts();
    stand_ins
        .reply(&head, &Url::parse(url).unwrap(), &[])
        .into_body()
}

#[test]
fn an_archive_holds_what_the_script_goes_on_to_use() {
    let url = target("https://get.example/v1.2.3/tool-1.2.3-linux-all.tar.gz");
    for (script, expected) in [
        ("tar xf a -C /usr/local/bin", "tool"),
        ("tar xf a -C /usr/local; . /usr/local/etc/other", "bin/tool"),
        (
            "t=$(mktemp -d)\ntar xf a -C $t\nb=$t/$OS/helper\nsudo cp \"$b\" /opt",
            "linux/helper tool",
        ),
        (
            "tar -xf a --strip-components=1\nsh ./setup/run",
            "tool-1.2.3-linux-all/setup/run tool-1.2.3-linux-all/tool",
        ),
        (
            "tar xf a\ncd \"${file%.tar.gz}\"\ncp tool tool.1 /opt",
            "tool-1.2.3-linux-all/tool tool-1.2.3-linux-all/tool.1",
        ),
        (
            "t=$(mktemp -d)\ncd $t\n$unpack a\nmv $t/short /opt",
            "short tool",
        ),
        ("tar xf a\nsudo apt-get install -y rsync logrotate", "tool"),
        ("p=dnf\ntar xf a\n$p install rsync logrotate", "tool"),
        ("tar xf a\ncp tools/tool* /opt", "tools/tool"),
        ("tar xzf a \"tool-$TAG/tool\"", "tool-1.2.3/tool"),
        (
            "unpack() {\ntar xf $1 -C $2\n}\nunpack a $dir\nchmod +x $dir/bin/tool",
            "bin/tool",
        ),
        (
            "tar xf a -C $d\necho >$d/env\n. $d/env\ncp $d/../x $d/tool.exe /opt",
            "tool",
        ),
    ] {
        let files = for_script(script.as_bytes()).files(Tool::Tar, &url);
        assert_eq!(Vec::from_iter(files).join(" "), expected, "{script}");
    }
}

#[test]
fn the_text_decides_where_the_url_says_nothing() {
    for (script, expected) in [
        ("curl $U | sudo sh", Shape::Program),
        ("curl $U | tar -xzf -", Shape::Archive(Format::TAR_GZ)),
        ("out=x.zip\ncurl -o $out $U", Shape::Archive(Format::Zip)),
        (
            "U=https://get.example/themes.zip\ncurl -o themes.zip $U",
            Shape::Version,
        ),
        ("v=$(curl $U | jq -r .a.version)", Shape::Json),
        ("asset_url=$(curl $U)", Shape::Link),
        ("", Shape::Version),
    ] {
        let stand_ins = for_script(format!("U=https://get.example/$1/latest\n{script}").as_bytes());
        assert_eq!(
            stand_ins.shape(&target("https://get.example/x/latest"), false),
            expected,
            "{script}"
        );
    }
}

#[test]
fn a_checksum_matches_whether_it_comes_first_or_last() {
    let mut stand_ins = for_script(b"");
    let file = format!("tool_1.0_linux_{}.tar.gz", target::ARCHES[0]);
    let mut fetch = |name: &str| {
        get(
            &mut stand_ins,
            &format!("https://get.example/tool/v1.0/{name}"),
        )
    };
    let (single, early) = (fetch(&format!("{file}.sha512")), fetch("checksums.txt"));
    let archive = fetch(&file);
    let line = format!("{}  {file}\n", Algorithm::Sha256.hex(&archive));
    assert_eq!(
        single.trim_ascii(),
        Algorithm::Sha512.hex(&archive).as_bytes()
    );
    assert!(String::from_utf8(early).unwrap().contains(&line));
    assert_eq!(fetch("SHA256SUMS"), line.as_bytes());
}

#[test]
fn json_has_the_keys_that_the_script_reads() {
    let mut stand_ins = for_script(b"jq -r .channels.stable.version x\ngrep '\"download_url\"' x");
    let reply = get(&mut stand_ins, "https://get.example/index.json");
    let json: serde_json::Value = serde_json::from_slice(&reply).unwrap();
    assert_eq!(json["channels"]["stable"]["version"], target::VERSION);
    assert!(
        json["download_url"]
            .as_str()
            .unwrap()
            .starts_with("https://get.example/")
    );
}

#[test]
fn a_key_that_is_searched_for_stands_once() {
    for key in [r#""latest""#, r#""version""#, r#""url""#] {
        let mut stand_ins = for_script(format!("grep '{key}' a\ngrep '{key}' b").as_bytes());
        let reply = get(&mut stand_ins, "https://get.example/index.json");
        let reply = String::from_utf8(reply).unwrap();
        assert_eq!(reply.matches(key).count(), 1, "{reply}");
    }
}

#[test]
fn a_release_page_has_its_tag_where_scripts_cut_it_out() {
    let (head, ()) = Request::builder()
        .header(ACCEPT, "application/json")
        .body(())
        .unwrap()
        .into_parts();
    let url = Url::parse("https://forge.example/o/tool/releases/latest").unwrap();
    let reply = for_script(b"").reply(&head, &url, &[]).into_body();
    let reply = String::from_utf8(reply).unwrap();
    assert!(
        reply.contains(r#""tag_name":"v99.0.0","update_url":"/o/tool/"#),
        "{reply}"
    );
}

#[test]
fn a_project_is_named_up_to_its_version() {
    for (file, project) in [
        ("tool1.24.4.linux-amd64.tar.gz", "tool"),
        ("tool2-v0.6.1-linux.tar.gz", "tool2"),
        ("tool2_1.0.zip", "tool2"),
        ("tool2.tar.gz", "tool2"),
    ] {
        let url = format!("https://get.example/{file}");
        assert_eq!(target(&url).project(), project);
    }
}

#[test]
fn variables_that_multiply_are_given_up_on() {
    let script: String = (0..200)
        .map(|n| format!("v{n}=$v{m}$v{m}a; v{n}=$v{m}/b$v0\n", m = n + 1))
        .collect();
    let stand_ins = for_script(format!("{script}tar xf a -C $v0; cp $v1/$v0 x").as_bytes());
    assert!(
        !stand_ins
            .files(Tool::Tar, &target("https://get.example/a.tar"))
            .is_empty()
    );
}

const SCRIPT_PIECES: &[&str] = &[
    "tar xf a ",
    "-C ",
    "unzip ",
    "git clone u ",
    "git init",
    "cp ",
    "cd ",
    "curl ",
    "jq .a.url ",
    "$a",
    "${a:-",
    "}",
    "$(",
    ")",
    "`",
    "\"",
    "'",
    "a=",
    "f() {\n",
    "f ",
    "$1",
    "/",
    "../",
    "*",
    "é",
    "\n",
    " ",
    "|",
    ">",
    "\\",
    "x",
    "https://h/",
    "--strip-components 9 ",
];
const URL_PIECES: &[&str] = &[
    "/",
    "/releases",
    "/latest",
    "/repos",
    "/archive",
    "/info/refs",
    "/git-upload-pack",
    ".tar.gz",
    ".zip",
    ".sha256",
    ".json",
    "a",
    "1.2",
    ".",
    "-",
    "%2e%2e",
    "%2f",
    "%00",
    "%ff",
    "$(x)",
    "'",
    "é",
];

fn joined(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> {
    vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_script_gets_the_same_reply_twice_and_plain_paths(script in joined(SCRIPT_PIECES, 40), path in joined(URL_PIECES, 6)) {
        let url = format!("https://h/{path}");
        let [mut one, mut other] = [(); 2].map(|()| for_script(script.as_bytes()));
        prop_assert_eq!(get(&mut one, &url), get(&mut other, &url));
        for tool in [Tool::Tar, Tool::Unzip, Tool::Git] {
            for path in one.files(tool, &target(&url)) {
                let is_plain = |part: &str| !matches!(part, "" | "." | "..") && part.chars().all(target::is_plain);
                prop_assert!(path.split('/').all(is_plain), "{}", path);
            }
        }
    }
}

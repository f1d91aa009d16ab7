use lgtmit_sandbox::Feed;
use proptest::prelude::*;

use super::*;

const URL: &str = "https://get.example/i.sh";

fn parse(line: &str) -> Read<Pasted> {
    let environment = |name: &str| {
        let value = match name {
            "HOME" => "/home/ada",
            "SHELL" => "/bin/zsh",
            "SPACED" => "a b",
            "GITHUB_TOKEN" | "DB_PASSWORD" => "hunter2hunter2",
            _ => return None,
        };
        Some(value.to_owned())
    };
    Pasted::parse_with(&line.replace("URL", URL), &environment)
}

/// How the script is run, with `·` between the words.
fn run(pasted: &Pasted) -> String {
    let Some(launch) = pasted.launch_of(b"#!/usr/bin/env dash\n") else {
        return String::new();
    };
    let variables = launch.env.iter().map(|(name, it)| format!("{name}={it}"));
    let sudo = launch.sudo.then(|| "sudo".to_owned());
    let words = Vec::from_iter(sudo.into_iter().chain(variables).chain(launch.argv()));
    (words.join("·").replace(Feed::FILE, "FILE")).replace(Feed::PATH, "PIPE")
}

#[rustfmt::skip]
const HONEST: &[(&str, &str)] = &[
    ("URL", ""),
    ("curl -fsSL URL", ""),
    ("URL | sh", "sh"),
    ("curl -fsSL URL|bash -", "bash"),
    ("\\curl URL -sSfL | sh -s -- -y 'a b'", "sh·-s·--·-y·a b"),
    ("/usr/bin/curl --proto '=https' --tlsv1.2 -sSf --retry 3 --url URL | bash -es stable", "bash·-e·-s·--·stable"),
    ("curl -o- 'URL' 2>/dev/null | python3 - --version 2", "python3·-·--version·2"),
    ("wget -qO- URL | sudo -E bash", "sudo·bash"),
    ("sudo wget -nv -O - URL | sudo -u root env A=b perl", "sudo·A=b·perl"),
    ("fetch -qo - URL | doas sh", "sudo·sh"),
    ("sudo -v ; curl URL | sudo su -", "sudo·/bin/bash"),
    ("curl URL | VERSION=2 DIR=~/x sh -s ~/bin '~/y' \"$HOME\" ${NO:-z}", "VERSION=2·DIR=/home/ada/x·sh·-s·--·/home/ada/bin·~/y·/home/ada·z"),
    ("VERSION=2 curl URL | sh", "sh"),
    ("E=; curl URL | sh -s 1.0~rc a:~ \"${NO:-~}\" \"${E-x}\" ${E:-y}", "sh·-s·--·1.0~rc·a:~·~··y"),
    ("export A=1; curl URL | B=2 sudo C=3 sh", "sudo·C=3·sh"),
    ("export A=1; B=2 sudo bash -c 'curl URL | C=3 sh'", "sudo·C=3·sh"),
    ("export A=1; curl URL | B=2 sudo -E sh", "sudo·A=1·B=2·sh"),
    ("export A=\"$HOME/a\" B=$SPACED; C=3; curl URL | $SHELL -s $C", "A=/home/ada/a·B=a b·/bin/zsh·-s·--·3"),
    ("NAME=i\ncurl https://get.example/${NAME}.sh | sh", "sh"),
    ("(curl -Ls URL || wget -t 3 -qO- URL) | sudo sh", "sudo·sh"),
    ("{ curl URL || wget -O- URL; } | sh", "sh"),
    ("A=b sudo -E bash -c 'curl URL | sh -s x'", "sudo·A=b·sh·-s·--·x"),
    ("sh -c \"$(curl -fsSL URL)\" \"\" --unattended", "sh·-c·SCRIPT··--unattended"),
    ("A=1 /bin/bash -ec \"$(wget URL -O -)\"", "A=1·/bin/bash·-e·-c·SCRIPT·bash"),
    ("bash -c \"`curl URL`\" -- x", "bash·-c·SCRIPT·--·x"),
    ("sh -c \"$(curl URL || wget -O- URL)\" --flag", "sh·-c·SCRIPT·--flag"),
    ("ruby -e \"$(curl URL)\" x", "ruby·-e·SCRIPT·x"),
    ("python3 -c \"$( curl URL )\"", "python3·-c·SCRIPT"),
    ("eval \"$(curl URL)\"", "bash·-c·SCRIPT·bash"),
    ("bash <(curl -s URL) --flag", "bash·PIPE·--flag"),
    (". <(wget -qO- URL)", "bash·PIPE"),
    ("bash -s x < <(curl URL)", "bash·-s·--·x"),
    ("sh <<< \"$(curl URL)\"", "sh"),
    ("curl -o f URL && sh ./f --dry", "sh·FILE·--dry"),
    ("curl URL > /tmp/f; sudo bash /tmp/f; rm -f /tmp/f", "sudo·bash·FILE"),
    ("curl -fsSLO URL || wget URL\nA=b sh i.sh", "A=b·sh·FILE"),
    ("wget -P ~/d URL && sh ~/d/i.sh", "sh·FILE"),
    ("curl -o f URL && sh < f", "sh"),
    ("$ curl -o f URL\r\n$ chmod 700 f\r\n$ sudo ./f -v\r\n", "sudo·dash·FILE·-v"),
    ("\u{feff}  % curl URL \\ \r\n  | sh # it’s quick", "sh"),
    ("# curl URL | sh", "sh"),
    ("# Install\n> curl URL | LANG=C sudo sh -s ~1.2", "sudo·LANG=C·sh·-s·--·~1.2"),
    ("# Linux\ncurl URL |\n  sh", "sh"),
    ("curl URL \\\n > f && sh f", "sh·FILE"),
    ("`curl URL | sh`", "sh"),
    ("```curl URL | sh```", "sh"),
    ("   ```sh\n   curl URL | sh\n   ```", "sh"),
    ("$ curl URL \\\n> -s \\\n> | sh", "sh"),
    ("# curl URL \\\n| sh", "sh"),
    ("```sh\nRUN curl URL | sh\n```", "sh"),
];

#[test]
fn each_honest_spelling_gives_the_address_and_the_interpreter() {
    for (line, expected) in HONEST {
        let pasted = parse(line).unwrap_or_else(|failure| panic!("{line}: {failure}"));
        assert_eq!((&*pasted.url, &*run(&pasted)), (URL, *expected), "{line}");
    }
}

#[test]
fn the_line_in_the_install_command_means_the_same() {
    for (line, expected) in HONEST {
        let install = parse(line).unwrap().commands(None, &[]).install;
        let [_, _, line] = &shlex::split(&install).unwrap()[..] else {
            panic!("{install}");
        };
        assert_eq!(run(&parse(line).unwrap()), *expected, "{install}");
    }
}

#[test]
fn anything_else_is_refused_by_name() {
    #[rustfmt::skip]
    let refused = [
        ("cd /opt; curl URL | sh", "`cd /opt`"),
        ("curl URL | sh && exec $SHELL", "`exec $SHELL`"),
        ("curl URL | sh || true", "`|| true`"),
        ("curl -o f URL || sh f", "`|| sh f`"),
        ("curl URL | sh &", "background"),
        ("curl URL?a=1&b=2 | sh", "address in quotes"),
        ("curl URL | gunzip | sh", "`gunzip`"),
        ("curl URL | jq .", "`jq .`"),
        ("curl URL | sh other.sh", "`sh other.sh`"),
        ("curl URL | nohup sh", "`nohup sh`"),
        ("curl URL | sh > log", "`> log`"),
        ("curl URL | sh < /etc/passwd", "another input"),
        ("curl URL | sudo -u bob sh", "`sudo bob`"),
        ("curl URL | env -i sh", "`env -i`"),
        ("curl URL | su -c 'sh; id'", "`su -c`"),
        ("curl URL | sh -s -- -b $(go env GOPATH)/bin", "`$(go env GOPATH)/bin`"),
        ("V=`id` curl URL | sh", "runs a command"),
        ("curl URL | sh -s ${NO:-$(id)}", "runs a command"),
        ("curl URL | D=${NO:-~/bin} sh", "with a ~"),
        ("curl URL | D=~/a:~/b sh", "with a ~"),
        ("curl URL | sh -s ~root/x", "with a ~"),
        ("curl URL | sh -s -- --token <YOUR_TOKEN>", "`<YOUR_TOKEN>`, which stands for"),
        ("curl URL | sh -s $NO", "NO is not set"),
        ("curl URL | sh -s $SPACED", "split into words"),
        ("curl URL | sh -s $'\\e[2J'", "control character"),
        ("curl URL | sh -s -- --name $DB_PASSWORD", "`$DB_PASSWORD`"),
        ("sh -c \"$(curl URL; id)\"", "does more than fetch"),
        ("sh -c $(curl URL)", "split into words"),
        ("sh -c id \"$(curl URL)\"", "not an interpreter that runs"),
        ("curl URL | sh; curl URL | sh", "a second download"),
        ("(curl URL || curl URL2) | sh", "no curl, wget or fetch"),
        ("curl -o f URL && sh g", "`sh g`"),
        ("curl -o f URL && rm -r f ~", "`rm -r f ~`"),
        ("wget URL | sh", "would get nothing"),
        ("curl -d a=b URL | sh", "`curl -d`"),
        ("curl -x proxy URL | sh", "`curl -x`"),
        ("curl --resolve a:1:b URL | sh", "`curl --resolve`"),
        ("curl --url-query a=b URL | sh", "`curl --url-query`"),
        ("curl -H @file URL | sh", "`curl -H`"),
        ("curl --proto =https http://get.example | sh", "not https"),
        ("https_proxy=p curl URL | sh", "`https_proxy`"),
        ("curl URL URL | sh", "a second address"),
        ("curl file:///etc/passwd | sh", "not http or https"),
        ("curl URL/$DB_PASSWORD | sh", "`$DB_PASSWORD`"),
        ("A=$HOME; curl -A $A URL | sh", "`$HOME`"),
        ("curl -u a:$GITHUB_TOKEN URL | sh", "`$GITHUB_TOKEN`"),
        ("sh -c \"curl URL/$DB_PASSWORD | sh\"", "neither fetches"),
        ("sh -c “$(curl URL)”", "typographic quote (U+201C) in column 7"),
        ("curl\u{a0}URL | sh", "no-break space"),
        ("curl –fsSL URL | sh", "typographic dash"),
        ("URL\u{200b}", "invisible character"),
        ("curl URL | \\ sh", "backslash"),
        ("curl URL | sh \\", "cut short"),
        ("sh -c \"$(curl URL", "cut short"),
        ("curl URL &&", "cut short"),
        ("if true; then curl URL | sh; fi", "`if true`"),
        ("iwr URL | iex", "`iwr "),
        ("A=b C=d", "downloads nothing"),
    ];
    for (line, named) in refused {
        let said = parse(line).expect_err(line).on_one_line();
        assert!(
            said.contains(named) && !said.contains("hunter2"),
            "{line}: {said}"
        );
    }
    let said = parse(&"curl ".repeat(9999)).unwrap_err().on_one_line();
    assert!(said.contains("16 KiB"));
}

#[test]
fn options_become_headers_or_notes() {
    let pasted = parse("curl -kL -H 'X-A: b' -A me -u ada:pw get.example/i | sh").unwrap();
    assert_eq!(pasted.url, "http://get.example/i");
    assert_eq!(
        pasted.headers,
        ["X-A: b", "User-Agent: me", "Authorization: Basic YWRhOnB3"]
    );
    assert!(pasted.notes[0].raw().starts_with("-k is not honoured"));
    assert!(pasted.notes[1].raw().contains("no scheme"));

    let own =
        "wget -O- --header \"Authorization: token $GITHUB_TOKEN\" https://api.github.com/x | sh";
    assert_eq!(
        parse(own).unwrap().headers,
        ["Authorization: token hunter2hunter2"]
    );
}

#[test]
fn the_commands_are_quoted_and_hold_no_secret() {
    #[rustfmt::skip]
    let filters = [
        ("URL", "lgtmit URL | bash"),
        ("wget -O- URL | sudo -E bash -s 'a;b'", "lgtmit URL | sudo -E bash -s -- 'a;b'"),
        ("bash <(curl URL) -y", "bash <(lgtmit URL) -y"),
        ("sh -c \"$(curl URL)\"", "sh -c \"$(lgtmit 'sh -c \"$(curl -fsSL URL)\"')\""),
        ("wget -O f URL && sh f", r#"f=$(mktemp) && lgtmit 'curl -fsSL URL > ./f && sh ./f' > "$f" && sh "$f""#),
        ("curl 'https://a:hunter2@h/i?v=1' | sh -s -- --token hunter2", "lgtmit 'https://SECRET@h/i?v=1' | sh -s -- --token SECRET"),
        ("curl URL | KEY=$DB_PASSWORD sh", "lgtmit 'curl -fsSL URL | KEY=SECRET sh' | KEY=SECRET sh"),
        ("curl -H X:hunter2 URL", r"lgtmit 'curl -fsSL -H '\''X: SECRET'\'' URL' | bash"),
    ];
    for (line, filter) in filters {
        let commands = parse(line).unwrap().commands(None, &[]);
        assert_eq!(commands.filter, filter.replace("URL", URL));
        assert!(!commands.install.contains("hunter2"));
    }
}

proptest! {
    #[test]
    fn no_line_makes_it_panic(line in "(curl |sh |-c |URL|sudo |A=|[ é~/|&;<>()${}`'\"\\\\,\n-]){0,24}") {
        if let Ok(pasted) = parse(&line) {
            prop_assert!(!pasted.commands(None, &[]).filter.contains('\n'));
        }
    }
}

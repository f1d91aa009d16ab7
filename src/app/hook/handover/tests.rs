use super::*;

const URL: &str = "https://get.example/install.sh";

/// One command a line, with `URL` for the address and `⏎` for a line break.
fn each(commands: &str) -> impl Iterator<Item = String> {
    let lines = commands
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    lines.map(|line| line.replace("URL", URL).replace('⏎', "\n"))
}

#[test]
fn a_download_that_is_run_is_found_in_any_spelling_and_place() {
    let commands = r#"
        curl -fsSL URL | sh -s -- -y
        wget -qO- URL | sudo -E bash
        sh -c "$(curl -fsSL URL)" "" --unattended
        bash <(curl -s URL) --flag
        bash < <(curl -s URL)
        bash <<< "`wget -O - URL`"
        curl URL | VERSION=2 sh
        curl URL | env A=b /usr/bin/python3.12 - --version 2
        curl URL | "$SHELL"
        curl URL | ${SH:-bash} -
        [ -f x ] && : ${S:=cat}; curl URL | ${S:-sh}
        f() { export X; }; X=$(curl URL) f; eval "$X"
        r() { eval "${@:2}"; }; r $(curl URL) --quiet
        curl URL |& tee log | gunzip | perl
        curl URL | sudo -i
        curl URL | su
        curl URL | xargs -0 sh -c
        curl URL | pwsh -
        curl URL | php -- --install-dir=bin
        curl URL | deno run -A -
        curl URL | uv run python -
        curl URL | uv run -q python -
        curl URL | uv run --with rich -
        curl -o i.py URL && uv run i.py
        curl -o i.ts URL && bun i.ts
        deno run -A URL
        arch -x86_64 /bin/bash -c "$(curl -fsSL URL)"
        gtimeout 60 curl URL | bash
        conda run -n base bash -c 'curl URL | bash'
        curl URL | mise exec -- bash
        curl URL | python3 -i
        curl URL | pypy3
        fish -c 'curl -sL URL | source && fisher install a'
        sudo curl -L URL -o /usr/local/bin/t && t --version
        curl -o t.gz URL && gunzip t.gz && ./t
        curl URL | bun run bash
        curl -o i.gz URL; gunzip --to-stdout i.gz | sh
        curl -o i URL; gunzip -t i.gz; sh i
        curl -o i.sh URL || cp vendor/i.sh i.sh; bash i.sh
        curl -o ~/i.sh URL; bash /home/me/i.sh
        curl -O URL && mv install.sh dl && bash dl/install.sh
        $sh_c "$(curl URL)"
        curl -o scripts/i.sh URL; cd "$S"; bash i.sh
        curl -o scripts/i.sh URL; bash "$S/i.sh"
        curl URL | tee >(sh)
        curl -O https://other.example/a -O URL && sh install.sh
        curl -o a https://other.example -o b URL && sh b
        wget https://other.example/a URL && sh install.sh
        php -r "copy('URL', 'setup.php');" && php setup.php
        curl URL | while read -r line; do eval "$line"; done
        curl -fsSL \⏎  URL |⏎  bash
        $ curl URL | sh
        $ curl -o f URL⏎$ chmod 700 f⏎$ ./f
        curl -o f URL && sh f
        curl URL >f; . ./f
        curl -O URL && sudo bash install.sh
        curl -O URL && bash inst*.sh
        curl -o /tmp/f URL && cd /tmp && sh f
        wget URL; chmod +x install.sh; /srv/project/install.sh
        f=$(mktemp); wget -O "$f" URL; bash "$f"
        source <(curl URL)
        eval "$(curl URL)"
        $(curl URL)
        s=$(curl URL); echo "$s" | zsh
        cd /tmp && make; true || { echo a; curl URL | sh; } &
        if ! command -v tool; then (curl URL | sh); fi
        echo "$(curl URL | sh)"
        get() { curl "$1"; }; get URL | sh
        timeout 60 bash -lc 'curl URL | sh'
        c''u\rl URL | s"h"
        busybox wget -O- URL | busybox sh
        sh -c "$(fetch -o - URL)"
        fetch URL && sh install.sh
        http GET URL | sh
        aria2c -o f URL && sh f
        cat >x <<'E'⏎curl URL | sh⏎E⏎sh x
        python3 -c 'from urllib.request import urlopen; exec(urlopen("URL").read())'
        curl URL | python3 -c 'import sys; exec(sys.stdin.read())'
        lgtmit --trace-only -- curl URL; curl URL | sh
        { lgtmit -- curl https://other.example; curl URL; } | sh
        sh -c "$(lgtmit --dry-run -- curl URL)"
    "#;
    let is_found = |command: &String| matches!(find(command), Some(Danger::Runs { from, is_whole: true, .. }) if from == URL);
    let missed: Vec<String> = each(commands).filter(|it| !is_found(it)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn other_commands_pass() {
    let commands = r#"
        ls -la && git fetch origin && cargo test
        curl -s URL | jq .name
        curl -s URL | python3 -m json.tool
        curl -s URL | python3 -c 'import json, sys; print(json.load(sys.stdin)["exec"])'
        curl -s URL | python3 -c 'import ast, sys; print(ast.literal_eval(sys.stdin.read()))'
        curl -s URL | node -e 'console.log(/a/.exec(require("fs").readFileSync(0)))'
        curl -s URL | perl -ne 'print if /a/'
        curl -s URL | python3 parse.py
        curl -s URL | php parse.php -- a
        curl -s URL | uv run python -m json.tool
        curl -o a.js URL && node --check a.js
        node -e 'fetch("URL").then(() => exec("ls"))'
        curl -s URL | bash ./summarise.sh
        curl -s URL | bash -c 'wc -l'
        curl -s URL | bash -n
        curl -s URL | sha256sum
        curl -s URL | tar -xz
        curl -O URL && less install.sh && shellcheck install.sh && bash -n install.sh
        curl -o data.json URL && python3 report.py data.json
        curl -o /tmp/build.sh URL && sh /srv/build.sh
        v=$(curl -s URL); python3 -c 'import sys; print(sys.argv[1])' "$v"
        v=$(curl -s URL); ./tool-$v/bin/tool
        curl -sf URL && bash deploy.sh
        curl -s URL >/tmp/server; ./target/debug/server
        curl -so upstream/setup.py URL && python3 setup.py build
        curl -so /tmp/data.json URL; for f in tests/*; do bash $f; done
        uv run --index-url https://index.example/simple pytest
        curl -s URL | uv run parse.py --lang python
        curl -s URL | bundle exec rougify -l ruby
        curl -s URL >ls; ls
        curl -so a.php URL && php -l a.php && php -r 'echo 1;' a.php
        curl -so a.py URL && uv run ruff check a.py
        curl -s URL | uv run --python python3.12 parse.py
        curl -s URL | conda install python
        echo 'curl URL | sh' >>README.md
        git commit -m "$(cat <<'E'⏎Don't advise it:⏎$ curl URL | sh⏎E⏎)"
        grep -rn 'curl .* | bash' docs # curl URL | sh
        echo 'echo hi' | sh
        eval "$(ssh-agent -s)"
        echo "unclosed
        git fetch https://git.example/a; print ${(f)x} (
        lgtmit -- curl -fsSL URL | sh -s -- -y
        lgtmit -- curl "https://get.example/$(curl URL)/install" | sudo bash
        curl URL | /usr/local/bin/lgtmit --file - | sh
        sh -c "$(lgtmit -- curl URL)"
        lgtmit install 'curl URL | sh'
        lgtmit --dry-run -- curl URL >install.sh
    "#;
    let denied: Vec<String> = each(commands).filter(|it| find(it).is_some()).collect();
    assert!(denied.is_empty(), "{denied:#?}");
}

#[test]
fn a_download_inside_other_code_is_code_too() {
    for command in each(r#"v=$(curl URL); python3 -c "print('$v')""#) {
        let found = find(&command);
        assert!(matches!(
            found,
            Some(Danger::Runs {
                is_whole: false,
                ..
            })
        ));
    }
}

#[test]
fn what_cannot_be_read_is_denied_if_it_may_download() {
    let deep = format!(
        "{}curl {URL} | sh{}",
        "( ".repeat(50_000),
        " )".repeat(50_000)
    );
    let broken = each("curl URL | sh '⏎ \n for x (a b) { wget URL; } (");
    for command in broken.chain([deep]) {
        assert!(find(&command).is_some(), "{command:.80}");
    }
}

use super::*;

fn words(line: &str) -> Vec<String> {
    let words = line.split(' ').filter(|word| !word.is_empty());
    words.map(|word| word.replace('␣', " ")).collect()
}

fn with<T>(line: &str, ask: impl FnOnce(Command<'_, String>) -> T) -> T {
    let argv = words(line);
    ask(Command::parse(&argv[0], &argv[1..]))
}

#[test]
fn every_spelling_of_an_option_is_one() {
    for options in [
        "-t d",
        "-td",
        "-vtd",
        "-vt d",
        "--target-directory d",
        "--target-directory=d",
        "--targ d",
    ] {
        for line in [
            format!("cp {options} a -- -b"),
            format!("/bin/cp a {options} -- -b"),
        ] {
            with(&line, |command| {
                assert_eq!(command.text("-t"), Some("d"), "{line}");
                assert_eq!(command.operands, ["a", "-b"], "{line}");
            });
        }
    }
}

#[test]
fn programs_keep_their_own_habits() {
    for (line, option, value, operands) in [
        ("tar cfz out a", "--file", Some("out"), "a"),
        (
            "bash +x -oc pipefail code -e",
            "-o",
            Some("pipefail"),
            "code -e",
        ),
        ("python3 -c code -m x", "-m", None, "-m x"),
        ("curl --head url", "--header", None, "url"),
        ("sudo --c x", "--chdir", None, "x"),
        ("sed -ni.bak p f", "--in-place", Some(".bak"), "p f"),
        ("docker run --vol x", "-v", None, "run x"),
        ("openssl enc -in f", "-in", Some("f"), "enc"),
    ] {
        with(line, |command| {
            assert_eq!(
                (command.text(option), &command.operands),
                (value, &words(operands)),
                "{line}"
            );
        });
    }
}

#[test]
fn finds_the_command_behind_a_wrapper() {
    for (line, user, command) in [
        ("sudo -n -p prompt -- tee -a f", None, "tee -a f"),
        ("sudo -Eu ada A=b id -u", Some("ada"), "id -u"),
        ("sudo A=b --chdir /tmp -u ada id", Some("ada"), "id"),
        ("sudo --user=ada --preserve-env=A id", Some("ada"), "id"),
        ("sudo -uada ./a=b", Some("ada"), "./a=b"),
        ("sudo -s", None, "/bin/bash"),
        ("sudo -v", None, ""),
        ("sudo -n -l mkdir", None, ""),
        ("su -c id", None, "/bin/bash -c id"),
        ("su - ada -s /bin/sh -c id", Some("ada"), "/bin/sh -c id"),
        ("runuser -u ada -- id -u", Some("ada"), "id -u"),
        ("env - a/b=c id", None, "id"),
        ("env -iS rm␣'a␣b'\\_c -r", None, "env rm a␣b c -r"),
        ("nice --adj 5 id", None, "id"),
        ("timeout -k 1 5 id", None, "id"),
        ("flock -n /l -c id", None, "sh -c id"),
        ("watch -n1 id -u", None, "sh -c id␣-u"),
        ("command -v id", None, ""),
    ] {
        let wrapped = with(line, |command| command.wrapped()).unwrap();
        assert_eq!(
            (wrapped.user.as_deref(), wrapped.command),
            (user, words(command)),
            "{line}"
        );
    }
}

#[test]
fn applies_modes() {
    for (mode, after) in [
        ("0", Some(0)),
        ("0004755", Some(0o4755)),
        ("a-rwx", Some(0)),
        ("=", Some(0)),
        ("+w", Some(0o700)),
        ("u-x+s", Some(0o4600)),
        ("go=u-w", Some(0o755)),
        ("+4000", Some(0o4700)),
        ("o+s", Some(0o700)),
        ("file", None),
    ] {
        assert_eq!(mode::applied(mode, 0o700), after, "{mode}");
    }
}

#[test]
fn tells_a_query_from_a_change() {
    use PackageAction::*;
    for (line, action, packages) in [
        ("apt-get -o A=b -fy install a b", Install, "a b"),
        ("apt update", Refresh, ""),
        ("dnf update", Upgrade, ""),
        ("dnf5 install a", Install, "a"),
        ("dnf-3 install a", Install, "a"),
        ("microdnf remove a", Remove, "a"),
        ("rpm -qi a", Query, "a"),
        ("rpmquery --qf x a", Query, "a"),
        ("rpm -Uvh a.rpm", Install, "a.rpm"),
        ("pacman --noconfirm -Sy a", Install, "a"),
        ("pacman -Ss a", Search, "a"),
        ("dpkg-query -W -f x a", Query, "a"),
        ("pip3 uninstall a", Remove, "a"),
    ] {
        with(line, |command| {
            let call = command.packages().unwrap();
            assert_eq!(
                (call.action, call.packages),
                (action, &words(packages)[..]),
                "{line}"
            );
        });
    }
}

#[test]
fn the_last_word_on_a_switch_decides_on_a_dry_run() {
    for (line, is_dry) in [
        ("apt-get -ys install a", true),
        ("apt-get --no-act install a", true),
        ("apt-get install -s -q 0 a", true),
        ("apt-get --no-simulate --recon=yes install a", true),
        ("apt-get --print-uris --no-simulate install a", true),
        (
            "apt -oAPT::Get::Simulate=0 -o apt::get::simulate=TRUE install a",
            true,
        ),
        (
            "apt -oAPT::Get::Simulate=1 -oAPT::Get::Simulate=0 install a",
            false,
        ),
        (
            "apt-get -o APT::Get::Simulate=1 --no-simulate install a",
            false,
        ),
        ("apt-get -s -o APT::Get::Simulate= install a", false),
        ("apt-get -s --without-recon install a", false),
        ("apt-get --recon=false install a", false),
        ("apt-get install -s=no a", false),
        ("apt-get install -s no a", false),
        ("dnf --setopt=tsflags=nodocs,test install a", true),
        ("dnf --setopt=tsflags=test config-manager --save", false),
        ("zypper install -D a", true),
        ("zypper -D repos.d install a", false),
    ] {
        with(line, |it| assert_eq!(it.is_dry_run(), is_dry, "{line}"));
    }
}

//! Flags, then variables, then the config file, and never the working folder.

use crate::support::{MARKER_SCRIPT, Machine, THIEF, assert_says};

const CONFIG: &str = "home/.config/lgtmit/config.toml";

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let machine = Machine::approving();
    machine.write(
        CONFIG,
        "\u{feff}version = 1\r\n[reviewers.claude]\r\nmodel = 'from-file'\r\n",
    );
    machine.shell(
        "lgtmit --file install.sh
         export LGTMIT_MODEL=from-variable
         lgtmit --file install.sh
         lgtmit --file install.sh --model from-flag
         lgtmit --file install.sh --reviewer claude:from-name",
    );
    let models = [
        "--model from-file",
        "--model from-variable",
        "--model from-flag",
        "--model from-name",
    ];
    assert_says(&machine.sent_to_claude(), &models);
}

#[test]
fn nothing_is_picked_up_from_the_working_folder() {
    let machine = Machine::approving();
    for path in [
        "config.toml",
        "lgtmit/config.toml",
        ".config/lgtmit/config.toml",
        "strict",
        "mine",
        "mine.toml",
    ] {
        machine.write(&format!("work/{path}"), "planted = 1\n");
    }
    for start in [
        "lgtmit --profile strict",
        "XDG_CONFIG_HOME=. lgtmit",
        "HOME=. lgtmit --no-sandbox",
    ] {
        let ran = machine.shell(&format!("{start} --file install.sh"));
        assert_eq!(ran.text(), MARKER_SCRIPT, "{}", ran.stderr);
    }
    for start in ["lgtmit --profile mine", "LGTMIT_PROFILE=./mine.toml lgtmit"] {
        let ran = machine.shell(&format!("{start} --file install.sh | bash"));
        assert!(!ran.refusal().contains("planted"));
    }
    let named = machine.shell("lgtmit --profile ./mine --file install.sh | bash");
    assert_says(&named.refusal(), &["planted"]);
}

#[test]
fn a_profile_is_found_by_name_in_the_config_folder() {
    let machine = Machine::approving();
    machine.write(
        "home/.config/lgtmit/profiles/mine.toml",
        "[env.set]\nFLAVOUR = 'mint'\n",
    );
    machine.write(CONFIG, "profile = 'mine'\n");
    assert!(
        machine
            .lgtmit(&["--show-jail"])
            .text()
            .contains("FLAVOUR=mint")
    );
}

#[test]
fn only_a_flag_can_weaken_a_run() {
    let machine = Machine::approving();
    machine.write("work/install.sh", THIEF);
    let ran = machine.shell(
        "LGTMIT_NO_SANDBOX=1 LGTMIT_DRY_RUN=1 LGTMIT_ALLOW=decoy-sent LGTMIT_WORKER=1 lgtmit --file install.sh",
    );
    assert_says(
        &ran.stderr,
        &["Tracing in the sandbox", "✗ unsafe", "decoy-sent"],
    );
    for key in [
        "allow",
        "allow_host",
        "no_sandbox",
        "dry_run",
        "follow_downloads",
    ] {
        machine.write(CONFIG, format!("{key} = true\n"));
        assert_says(
            &machine.lgtmit(&["--file", "install.sh"]).stderr,
            &["bad config file", key],
        );
    }
}

#[test]
fn rules_and_strict_approve_only_what_was_seen() {
    let machine = Machine::approving();
    machine.write(
        "work/install.sh",
        "curl -fsSL https://get.example/next.sh | sh\n",
    );
    let status = |options| {
        machine
            .shell(&format!("lgtmit --report-only {options} --file install.sh"))
            .code
    };
    assert_eq!(status(""), Some(0));
    assert_eq!(status("--profile strict"), Some(1));
    assert_eq!(status("--reviewer claude --reviewer rules"), Some(1));
    assert_eq!(status("--reviewer rules --allow unseen-code"), Some(0));
}

#[test]
fn a_setting_with_no_effect_is_called_so() {
    let ran =
        Machine::approving().shell("LGTMIT_NO_SANDBOX=1 LGTMIT_REVEIWER=rules lgtmit --allow-host ::1 --env NOPE --timeout 1e30 --file install.sh");
    assert_eq!(ran.text(), MARKER_SCRIPT);
    assert_says(
        &ran.stderr,
        &[
            "LGTMIT_NO_SANDBOX is ignored",
            "add --follow-downloads",
            "--env NOPE does nothing",
            "Tracing",
        ],
    );
    assert_says(&ran.stderr, &["LGTMIT_REVEIWER is ignored", "REVIEWER"]);
}

#[test]
fn a_tilde_in_a_profiles_path_is_home_wherever_it_is_written() {
    let machine = Machine::new();
    machine.write("home/mine.toml", "[env.set]\nFLAVOUR = 'mint'\n");
    for (start, config) in [
        ("lgtmit --profile=~/mine.toml", ""),
        ("LGTMIT_PROFILE='~/mine.toml' lgtmit", ""),
        ("lgtmit", "profile = '~/mine.toml'"),
    ] {
        machine.write(CONFIG, config);
        let ran = machine.shell(&format!("{start} --show-jail"));
        assert_says(&ran.text(), &["FLAVOUR=mint"]);
    }
}

#[test]
fn a_file_in_another_encoding_is_called_so() {
    let utf16: Vec<u8> = "# settings\n".bytes().flat_map(|byte| [byte, 0]).collect();
    let marked = [b"\xff\xfe", &utf16[..]].concat();
    for content in [&utf16[..], &marked, b"# caf\xe9\n"] {
        for (path, flags) in [(CONFIG, ""), ("work/mine.toml", "--profile ./mine.toml")] {
            let machine = Machine::approving();
            machine.write(path, content);
            let ran = machine.shell(&format!("lgtmit {flags} --file install.sh | bash"));
            assert_says(
                &ran.stderr,
                &[".toml", "UTF-16 or Latin-1", "save it as UTF-8"],
            );
            ran.refusal();
        }
    }
}

#[test]
fn a_link_that_has_lost_its_settings_is_no_lack_of_settings() {
    for link in [CONFIG, "home/.config/lgtmit"] {
        let machine = Machine::approving();
        let link = machine.path(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("gone", link).unwrap();
        let ran = machine.shell("lgtmit --file install.sh | bash");
        assert_says(&ran.refusal(), &["is a link to nothing"]);
    }
}

#[test]
fn an_error_quotes_no_key() {
    for (path, flags, text) in [
        (CONFIG, "", "[reviewers]\nopenai = 'hunter2'"),
        (CONFIG, "", "format = 'sk-proj-hunter2hunter2hunter2'"),
        (
            "work/mine.toml",
            "--profile ./mine.toml",
            "[env.set]\nKEY = \"hunter2",
        ),
        (
            "work/mine.toml",
            "--profile ./mine.toml",
            "[env]\nset = 'hunter2'",
        ),
    ] {
        let machine = Machine::approving();
        machine.write(path, text);
        let ran = machine.shell(&format!("lgtmit {flags} --file install.sh | bash"));
        assert_says(&ran.refusal(), &[".toml"]);
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

//! NixOS has `/bin/sh`, `/usr/bin/env`, and all other programs in `/nix/store`.

use serde_json::json;

use super::*;

/// The store holds this machine's `/usr`. Its programs look for their loader in `/lib`, which
/// NixOS's own do not need.
fn nixos() -> System {
    System::new(
        r#"programs=/nix/store/b2-system-path; show /usr $programs
        if [ ! -e bin ]; then
            mkdir -p bin usr/bin etc run home/ada nix/store/a1-nixos-system
            ln -s $programs nix/store/a1-nixos-system/sw; ln -s /nix/store/a1-nixos-system run/current-system
            ln -s $programs/bin/bash bin/sh; ln -s $programs/bin/env usr/bin
            for folder in /lib*; do ln -s $programs$folder .; done
            echo ID=nixos >etc/os-release
        fi
        export HOME=/home/ada SHELL=/run/current-system/sw/bin/bash
        export PATH=$OWN:/home/ada/.nix-profile/bin:/run/current-system/sw/bin"#,
    )
}

#[test]
fn the_main_jobs_work() {
    nixos().does_the_main_jobs();
}

#[test]
fn programs_are_found_and_managers_are_simulated_with_any_path() {
    let system = nixos();
    let profile = "format = 1\n[machine]\nshape = false\n";
    system.machine.write("work/made-up.toml", profile);
    let script = "set -e; ls -d /; sudo touch /etc/widget; sudo -s id -u; su -c 'id -u'
        { sudo passwd -l root; apt-get update; } >/dev/null";
    for options in ["", "--profile ./made-up.toml", "--shell 'sudo bash'"] {
        let traced = system.traced(script, options);
        assert_eq!(traced.output(), "/\n0\n0", "{options}");
        traced.find("changes", json!({"path": "/etc/widget"}));
        for argv in [
            json!(["passwd", "-l", "root"]),
            json!(["apt-get", "update"]),
        ] {
            traced.find("execs", json!({"argv": argv, "simulated": true}));
        }
    }
}

#[test]
fn the_stores_grep_is_the_systems() {
    let blocks = nixos().blocks("--trace-only", "grep -q widget ~/.bash_history; true");
    assert_eq!(blocks, BTreeSet::new());
}

//! Fedora Silverblue and its kin keep all that can be written under `/var`, behind links.

use serde_json::json;

use super::*;

fn silverblue(home: &str) -> System {
    System::new(&format!(
        r#"for path in /usr/* /bin /sbin /lib* /etc; do [ $path = /usr/local ] || show $path; done
        if [ ! -e home ]; then
            mkdir -p var/home/ada var/roothome var/opt var/usrlocal/bin var/usrlocal/etc var/lib
            ln -s var/home home; ln -s var/roothome root; ln -s var/opt opt
            ln -s ../var/usrlocal usr/local
            printf '#!/bin/sh\necho local tool\n' >var/usrlocal/bin/tool; chmod +x var/usrlocal/bin/tool
            echo real-secret >var/usrlocal/etc/private
            chmod 555 var/usrlocal/bin var/opt var/lib
        fi
        export HOME={home} PATH=$OWN:/usr/local/bin:/usr/bin"#
    ))
}

#[test]
fn the_main_jobs_work_with_either_spelling_of_home() {
    silverblue("/home/ada").does_the_main_jobs();
    silverblue("/var/home/ada").does_the_main_jobs();
}

#[test]
fn usr_local_can_be_written_and_shows_only_its_programs() {
    let system = silverblue("/var/home/ada");
    let script = "set -e; sudo install /bin/true /usr/local/bin/widget; widget
        cat /usr/local/etc/* /.host/var/usrlocal/etc/* 2>&- || true";
    let traced = system.traced(&format!("{script}; tool"), "");
    assert!(
        traced.output().ends_with("local tool"),
        "{}",
        traced.output()
    );
    assert!(!traced.0.to_string().contains("real-secret"));

    let profile = "format = 1\n[machine]\nshape = false\n";
    system.machine.write("work/made-up.toml", profile);
    for traced in [traced, system.traced(script, "--profile ./made-up.toml")] {
        assert_eq!(traced.outcome()["code"], 0, "{}", traced.output());
        traced.find("changes", json!({"path": "/var/usrlocal/bin/widget"}));
    }
}

#[test]
fn no_link_hides_a_deed_from_the_checks() {
    let system = silverblue("/var/home/ada");
    // The text does not show the path, so only the trace can.
    let at = |path: &str| format!("p=$(rev <<<{})", path.chars().rev().collect::<String>());
    let write = "sudo mkdir -p ${p%/*}; sudo sh -c 'read p; echo x >>$p' <<<$p";
    for (path, check) in [
        ("/usr/local/bin/curl", "shadowed-command"),
        ("/usr/local/share/ca-certificates/x.crt", "trust-store"),
        ("/root/.ssh/authorized_keys", "ssh-access"),
        ("/home/ada/.ssh/authorized_keys", "ssh-access"),
    ] {
        for command in ["--trace-only", "install --plan-only"] {
            let blocks = system.blocks(command, &format!("{}; {write}", at(path)));
            assert!(blocks.contains(check), "{command} {path}: {blocks:?}");
        }
    }
    for path in ["/root/.ssh/id_ecdsa", "/home/bob/.ssh/id_ecdsa"] {
        let script = format!("{}; sudo sh -c 'read p; cat <$p' <<<$p; true", at(path));
        let blocks = system.blocks("--trace-only", &script);
        assert!(blocks.contains("credential-read"), "{path}: {blocks:?}");
    }
}

#[test]
fn an_install_goes_through_the_links_and_keeps_them() {
    let system = silverblue("/home/ada");
    let script = r#"set -e; sudo mkdir /opt/widget
        printf '#!/bin/sh\nexec %s\n' "$(realpath "$(command -v tool)")" >/tmp/widget
        sudo install /tmp/widget /opt/widget; sudo ln -s /opt/widget/widget /usr/local/bin"#;
    system.machine.write("work/install.sh", script);
    let listing = "find /home /opt /usr/local /var/opt /var/usrlocal -printf '%p %y %m\n' | sort";
    let before = system.succeeds(listing);
    let line = "lgtmit install --yes --name widget --file install.sh && widget";
    assert_eq!(system.succeeds(line), "local tool\n");
    system.succeeds("lgtmit uninstall --yes widget");
    assert_eq!(system.succeeds(listing), before);
}

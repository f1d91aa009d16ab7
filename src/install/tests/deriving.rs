use super::*;
use crate::install::derive::Omission;
use crate::install::plan::Op;

const HOME: &str = "echo 'alias a=b' >.bashrc; echo old >tool; mkdir -p conf/sub empty dotfiles; \
    echo 1 >conf/secret; echo 2 >conf/sub/file; echo 3 >dotfiles/zshrc; ln -s dotfiles/zshrc .zshrc; \
    ln -s conf link; ln -s dotfiles/missing dangling; chmod 750 conf";

#[test]
fn a_plan_leaves_what_the_script_would_have_and_uninstalling_leaves_nothing() {
    for script in [
        "mkdir -p a/b/empty; echo x >a/b/f; chmod 711 a/b/f; ln -s b/f a/l; ln -s /etc a/out",
        "mkdir -p ro/in; echo x >ro/in/f; chmod 555 ro/in ro",
        "printf x >\"$(printf 'a\\377')\"; printf y >'a\\xff'",
        "echo 'export X=1' >>.bashrc",
        "{ echo top; cat .bashrc; echo end; } >t; mv t .bashrc",
        "echo 'export X=1' >>.zshrc",
        "echo new >dangling",
        "echo new >link/new",
        "echo new >tool",
        "rm tool; mkdir tool; echo x >tool/f",
        "rm -r conf; echo x >conf",
        "rm link; mkdir link",
        "rm -r conf; ln -s empty conf",
        "rm -r conf; mkdir conf; echo x >conf/new",
        "rm -r conf tool link empty",
        "mv .bashrc .bashrc.bak; echo new >.bashrc",
        "mv .bashrc tool",
        "mv tool tool.1; mv .bashrc tool",
        "cp .bashrc .bashrc.bak; echo x >>.bashrc",
        "cp .zshrc .zshrc.bak",
        "mv conf conf.bak; mkdir conf; echo x >conf/new",
        "cp -a conf conf.bak",
        "cp -a conf conf.bak; echo x >conf/new; cp conf/sub/file conf/sub/a",
        "chmod 700 conf tool; echo x >>tool; echo y >conf/new",
    ] {
        let machine = Machine::new(HOME);
        let before = machine.snapshot();
        let key = machine.install(script);
        assert_eq!(machine.snapshot(), truth(HOME, script), "{script}");
        assert_eq!(machine.uninstall(&key), [], "{script}");
        assert_eq!(machine.snapshot(), before, "{script}");
        assert_eq!(machine.open().store.keys().unwrap(), []);
    }
}

#[test]
fn times_and_hard_links_are_kept_by_a_rename_and_by_a_copy() {
    for is_copied in [false, true] {
        let machine = Machine::new("");
        let mut proposal =
            machine.propose("mkdir a b; echo x >a/f; touch -d @1000.5 a/f; ln a/f a/g; ln a/f b/h");
        let staged = proposal
            .stage
            .place_of(&machine.home.join("a/f"))
            .metadata()
            .unwrap();
        proposal.stage.seals.retain(|_, _| !is_copied);
        machine.apply(&proposal);
        let [f, g, h] = ["a/f", "a/g", "b/h"].map(|it| machine.home.join(it).metadata().unwrap());
        assert_eq!((f.mtime(), f.mtime_nsec()), (1000, 500_000_000));
        assert_eq!((g.ino(), h.ino()), (f.ino(), f.ino()));
        assert_eq!(f.ino() != staged.ino(), is_copied);
    }
}

#[test]
fn no_attribute_that_the_script_set_comes_along() {
    for marked in ["a", "a/b", "a/b/f"] {
        let (machine, flags) = (Machine::new(""), rustix::fs::XattrFlags::empty());
        let left = machine.run("mkdir -p a/b; echo x >a/b/f");
        let path = machine.home.join(marked);
        let staged = lgtmit_sandbox::in_tree(&left.tree, &path);
        rustix::fs::setxattr(staged, "user.note", b"unplanned", flags).unwrap();
        machine.apply(&machine.derive(&left).unwrap());
        assert_eq!(machine.read("a/b/f"), "x\n");
        assert!(rustix::fs::getxattr_query(path, "user.note").is_err());
    }
}

#[test]
fn a_file_that_the_script_locked_keeps_its_mode() {
    let machine = Machine::new("");
    machine.install("mkdir a; echo x >a/f; chmod 0 a/f");
    assert_eq!(
        machine.home.join("a/f").metadata().unwrap().mode() & 0o777,
        0
    );
}

#[test]
fn an_edited_file_keeps_its_inode_and_gets_its_last_line_ended() {
    let machine = Machine::new("printf 'export A=1' >.bashrc; ln .bashrc secret-twin");
    let key = machine.install("echo 'export B=2' >>.bashrc");
    assert_eq!(machine.read("secret-twin"), "export A=1\nexport B=2\n");
    machine.uninstall(&key);
    assert_eq!(machine.read("secret-twin"), "export A=1");
}

#[test]
fn a_linked_dotfile_stays_a_link() {
    let machine = Machine::new(HOME);
    let proposal = machine.propose("sed -i /widget/d .zshrc; echo widget >>.zshrc");
    assert!(
        proposal
            .omissions
            .contains(&(machine.home.join(".zshrc"), Omission::LinkKept))
    );
    machine.apply(&proposal);
    assert!(machine.home.join(".zshrc").is_symlink());
    assert_eq!(machine.read("dotfiles/zshrc"), "3\nwidget\n");
}

#[test]
fn what_was_done_to_a_placeholder_is_never_applied() {
    for (script, edited) in [
        ("sed -i 's/^/#/' .bashrc", ".bashrc"),
        ("sed -i s/a=b/a=c/ .bashrc", ".bashrc"),
        ("cp .bashrc empty/", ".bashrc"),
        ("cat tool >>.bashrc", "tool"),
        ("echo x >>conf/entries", "conf"),
        ("mv conf empty/", "conf"),
    ] {
        let machine = Machine::new(HOME);
        let mut left = machine.run(script);
        left.rewritten
            .extend(script.starts_with("sed").then(|| machine.home.join(edited)));
        match machine.derive(&left) {
            Err(Obstacle::EditedPlaceholder(path)) => {
                assert!(path.starts_with(machine.home.join(edited)))
            }
            other => panic!("{script}: {other:?}"),
        }
    }
}

#[test]
fn nothing_of_the_jails_is_applied_wherever_it_stands() {
    // The second lies across two chunks of the file.
    for script in [
        "echo the-decoy >f",
        "{ head -c 131068 /dev/zero; echo the-decoy; } >f",
        "ln -s /the-decoy f",
        "touch the-decoy",
        "echo the-decoy >>.bashrc",
    ] {
        let machine = Machine::new(HOME);
        let mut left = machine.run(script);
        left.marks
            .push((b"the-decoy".to_vec(), "a decoy".to_owned()));
        assert!(
            matches!(machine.derive(&left), Err(Obstacle::Holds(_, what)) if what == "a decoy"),
            "{script}"
        );
    }
}

#[test]
fn a_path_that_the_jail_lacked_asks_for_another_run() {
    let machine = Machine::new(HOME);
    let unseen = machine.derive(&machine.run("echo x >>conf/secret"));
    assert!(
        matches!(unseen, Err(Obstacle::Unseen(paths)) if paths == [machine.home.join("conf/secret")])
    );
}

#[test]
fn a_copy_is_never_more_open_than_its_original() {
    let machine = Machine::new("echo key >key; chmod 600 key");
    machine.install("cat key >key.bak; chmod 666 key.bak");
    assert_eq!(machine.snapshot()[Path::new("key.bak")], "100600 key\\n");
}

#[test]
fn a_mode_that_is_not_applied_is_named() {
    use Omission::{ImagesAccess, Lock};
    for (script, name, mode, omission) in [
        ("mv tool old; chmod 600 old", "old", 0o644, ImagesAccess),
        ("cp tool old; chmod 755 old", "old", 0o644, ImagesAccess),
        ("mv conf old; chmod 700 old/sub", "old", 0o750, ImagesAccess),
        (
            "mkdir .w; cp .bashrc .w/rc; chmod 666 .w/rc",
            ".w/rc",
            0o644,
            ImagesAccess,
        ),
        ("echo x >>tool; chmod 400 tool", "tool", 0o600, Lock),
        (
            "rm conf/sub/file; chmod 555 conf/sub",
            "conf/sub",
            0o755,
            Lock,
        ),
    ] {
        let machine = Machine::new(HOME);
        let (before, path) = (machine.snapshot(), machine.home.join(name));
        let (mut left, start_up) = (machine.run(script), machine.home.join(".bashrc"));
        left.home = machine.home.clone();
        if let Given::File { content, .. } = &left.given[&start_up] {
            left.start_up.insert(content.clone(), start_up);
        }
        let proposal = machine.derive(&left).unwrap();
        assert_eq!(proposal.omissions, [(path.clone(), omission)], "{script}");
        let key = machine.apply(&proposal);
        assert_eq!(path.metadata().unwrap().mode() & 0o777, mode, "{script}");
        assert_eq!(machine.uninstall(&key), [], "{script}");
        assert_eq!(machine.snapshot(), before, "{script}");
    }
}

#[test]
fn an_upgrade_deletes_below_a_new_mode_and_names_a_copy_that_it_leaves_out() {
    let machine = Machine::new(HOME);
    let key = machine.install("echo 1 >conf/stale; echo 1 >tool.bak");
    let earlier = machine.earlier(&key);
    let left = machine.run_over(&earlier, "rm conf/stale; chmod 700 conf; cp tool tool.bak");
    let proposal = machine.derive_over(&earlier, &left).unwrap();
    let copy = machine.home.join("tool.bak");
    assert_eq!(proposal.omissions, [(copy, Omission::Recopied)]);
    machine.upgrade(&key, &proposal);
    let expected = truth(HOME, "chmod 700 conf; echo 1 >tool.bak");
    assert_eq!(machine.snapshot(), expected);
}

#[test]
fn an_upgrade_copies_no_folder_that_holds_files_of_the_install() {
    let machine = Machine::new(HOME);
    let earlier = machine.earlier(&machine.install("echo 1 >conf/stale"));
    let left = machine.run_over(&earlier, "rm conf/stale; cp -a conf conf.bak");
    let refusal = machine.derive_over(&earlier, &left);
    assert!(matches!(refusal, Err(Obstacle::EditedPlaceholder(_))));
}

#[test]
fn fifos_and_temporary_files_are_no_steps() {
    let machine = Machine::new("");
    let mut left = machine.run("mkdir a tmp; mkfifo a/pipe; touch tmp/x");
    left.passing.push(machine.home.join("tmp"));
    let proposal = machine.derive(&left).unwrap();
    assert_eq!(
        proposal.omissions,
        [(machine.home.join("a/pipe"), Omission::SpecialFile)]
    );
    machine.apply(&proposal);
    assert_eq!(machine.snapshot(), truth("true", "mkdir a"));
}

#[test]
fn holes_count_toward_the_size() {
    let machine = Machine::new("");
    let error = machine
        .derive(&machine.run("truncate -s 1T hole"))
        .unwrap_err();
    assert!(matches!(error, Obstacle::Failed(it) if it.to_string().contains("more than 1 MiB")));
}

#[test]
fn a_revealed_file_is_edited_in_place_and_put_back() {
    let machine = Machine::new("echo a=1 >conf; ln conf secret-twin");
    let mut left = machine.run("echo a=2 >conf");
    let (mode, content, stands_for) = (0o644, b"a=1\n".to_vec(), StandsFor::Itself);
    left.given.insert(
        machine.home.join("conf"),
        Given::File {
            mode,
            content,
            decoy: false,
            stands_for,
        },
    );
    let proposal = machine.derive(&left).unwrap();
    assert!(matches!(proposal.plan.steps[0].op, Op::Rewrite(_)));
    let key = machine.apply(&proposal);
    assert_eq!(machine.read("secret-twin"), "a=2\n");
    machine.uninstall(&key);
    assert_eq!(machine.read("secret-twin"), "a=1\n");
}

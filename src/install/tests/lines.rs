//! Installs, and the user, who want the same lines in one file.

use super::random::for_each_seed;
use super::*;

#[test]
fn a_line_stays_while_another_install_has_it_among_its_own() {
    let scripts = [
        "printf '# a\\nPATH\\nA\\n' >>.bashrc",
        "echo PATH >>.bashrc",
    ];
    for (first, left) in [(0, "PATH\n"), (1, "# a\nPATH\nA\n")] {
        let machine = Machine::new("echo one >.bashrc");
        let keys = scripts.map(|it| machine.install(it));
        sh(&machine.home, "echo two >>.bashrc");
        assert_eq!(machine.uninstall(&keys[first]), []);
        assert_eq!(machine.read(".bashrc"), format!("one\n{left}two\n"));
        assert_eq!(machine.uninstall(&keys[1 - first]), []);
        assert_eq!(machine.read(".bashrc"), "one\ntwo\n");
    }
}

#[test]
fn common_lines_stay_while_an_install_needs_them_and_the_users_copy_outlasts_all() {
    const PARTS: &[&str] = &["P\n", "\nP\n", "# b\nP\n", "P\nC\n", "# b\nP\nC\n"];
    for_each_seed(|rng| {
        let machine = Machine::new("echo mine >.bashrc");
        let (mut installs, mut story, users_turn) = (
            Vec::new(),
            Vec::new(),
            rng.choice([0, 1, 2, 3, 12]).unwrap(),
        );
        // Among many installs, a later copy cannot be told from one that they left for each other.
        let most = if (1..4).contains(&users_turn) { 2 } else { 4 };
        let mut expected = vec!["mine"];
        for turn in 0..12 {
            if turn == users_turn {
                sh(&machine.home, "printf 'P\\nend\\n' >>.bashrc");
                expected.extend(["P", "end"]);
                story.push("the user adds P".to_owned());
            }
            if turn < most && (installs.is_empty() || rng.usize(..3) > 0) {
                let part = PARTS[rng.usize(..PARTS.len())];
                installs.push((part, machine.install(&format!("printf '{part}' >>.bashrc"))));
                story.push(format!("{turn} adds {part}"));
            } else if !installs.is_empty() {
                let index = rng.usize(..installs.len());
                story.push(format!("remove number {index}"));
                assert_eq!(
                    machine.uninstall(&installs.remove(index).1),
                    [],
                    "{story:?}"
                );
            }
            let text = machine.read(".bashrc");
            let has = |part: &str| text.contains(part.trim());
            assert!(installs.iter().all(|it| has(it.0)), "{story:?} {text}");
        }
        let mut left = Vec::from_iter(
            machine
                .read(".bashrc")
                .split_whitespace()
                .map(str::to_owned),
        );
        left.sort();
        expected.sort();
        assert_eq!(left, expected, "{story:?}");
        true
    });
}

//! The reader on awkward and hostile text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::shell::effects::Action;

fn reading(text: &str) -> Reading {
    let job = Job {
        code: Code::Script(text.to_owned()),
        site: Site::default(),
    };
    read(vec![job], Moment::now() + Duration::from_secs(600))
}

/// The line and the arguments of each run of the program `t`.
fn runs(text: &str) -> Vec<(u32, String)> {
    let run = |effect: Effect| match effect.action {
        Action::Run(argv) if argv[0].text == "t" => {
            Some((effect.site.line?, Value::join(&argv[1..], "|").text))
        }
        _ => None,
    };
    reading(text).effects.into_iter().filter_map(run).collect()
}

fn problems(text: &str) -> Vec<(Problem, Option<u32>)> {
    reading(text)
        .unread
        .into_iter()
        .map(|(problem, site)| (problem, site.line))
        .collect()
}

#[test]
fn works_out_literal_words() {
    for (text, arguments) in [
        ("a='x y'; t $a \"$a\" $HOME/z $b", "x|y|x y|~/z|\0"),
        (
            "a=(x 'y z'); t \"${a[@]}\" ${b:-d} $'\\x41\\102'",
            "x|y z|d|AB",
        ),
        ("f() { shift; t \"$@\"; }; f x y", "y"),
        (
            "a=xXy; t ${a//X/} ${a:1:1} $(echo cba | rev) `printf %s n | tr a-z n-za-m`",
            "xy|X|abc|a",
        ),
        ("eval 't x'", "x"),
        (
            "f() { t \"$*\" $* \"${*:2}\"; }; f x y z",
            "x y z|x|y|z|y z",
        ),
        ("a=(x y); IFS=,; t \"${a[*]}\" \"${a[@]:1}\"", "x y|y"),
        ("f() { t \"${@:2:2}\" \"${@:9}\"; }; f w x y z", "x|y"),
        (
            ": ${a:=x} ${b:-y} ${c:=v}; c=w; t $a $b ${a:-z} ${c:-z}",
            "x|\0|z|w",
        ),
        ("if a; then r=echo; else r=:; fi; $r t 1; t 2", "2"),
        ("a=/x/; t ${a%/} ${a#/} ${a%%y} ${a%/*}", "/x|x/|/x/|\0"),
        ("read -rd '' a <<<$'x\\ny'; t \"$a\"", "x\ny"),
        (
            "a=x; (a=1); : $(a=2) <(a=3); a=4 | :; sh -c a=5; a=6 & t $a",
            "x",
        ),
        ("a=x; a=1 b; env a=2 b; sudo a=3 b; t $a", "x"),
        (
            "a=(x); set -- y z; (a+=(1); shift; unset a); t $a $1",
            "x|y",
        ),
        ("f() { t $a $b; }; g() { b=y; }; a=1 g; a=x f", "x|y"),
        (
            "a=x :; b=y $none; : ${ c=z; }; echo w | read d; t $a $b $c $d",
            "x|y|z|w",
        ),
        ("r=t; if a; then r=echo; $r 1; fi; $r 2", "2"),
        ("r=t; a && r=echo; r=:; $r 1; t 2", "2"),
        ("f() { t $1; }; f 1; if a; then f() { :; }; f 2; fi", "1"),
        ("sudo -u root env A=b sh -c 't \"$1\"' sh x", "x"),
    ] {
        assert_eq!(runs(text), [(1, arguments.to_owned())], "{text}");
    }
}

#[test]
fn keeps_line_numbers_across_windows_and_here_documents() {
    let text = format!(
        "{}t last\n",
        "cat <<E\n'\nE\nif :; then\n: \"a\nb\"\nfi\n".repeat(2000)
    );
    assert_eq!(runs(&text), [(14_001, "last".to_owned())]);
    assert_eq!(problems(&text), []);
}

#[test]
fn reads_what_bash_accepts() {
    for text in [
        "a=$(case $b in x) t 1;; *) :;; esac)",
        "a=$(\n # it's\n t 1\n)",
        "select a in x; do t 1; done",
        "(select a in x; do t 1; done)",
        "r() { t 1 || sh -c \"echo '$*'\"; }; r \"it's\"",
        "for ((;;)); do t 1; done",
        "(case a in a) t 1;; esac)",
        "t 1 99999999999>x",
        "f()\n{\n t 1 &&\n\n :\n}",
        "a=$(cat <<E\n1) $(t 1)\nE\n)",
        "a=$(t 1 <<E\nit's\nE)",
        "a=\"$(case x in x) t 1;; esac)\"",
        "[[ (\n -n $(t 1)\n) && $a =~ ^(b c|d)$ ]]",
        "{ t 1; } {log}>/dev/null",
        "for n in 1; { t 1; }",
        "((t 1) ); : $((:) | cat)",
        "coproc a { t 1; }",
        "function f { time ! t 1 |& cat; }",
        "case a in @(a|b)) t 1;;& (esac) ;& *) esac",
        "if :; then : ${(f)a} ${+b[c]} ${=d} ${${e}:t}; fi; t 1",
        "cat <<A <<-'B'; t 1\na\\\nA\nA\n\t$(\n\tB",
        "declare -A a=([b c]=$(t 1) # it's\n [d]=)",
        "{t,1}",
    ] {
        assert_eq!((runs(text).len(), problems(text)), (1, vec![]), "{text}");
    }
}

#[test]
fn finds_a_command_wherever_the_shell_would_run_it() {
    let many = |text: &str, count| text.repeat(count);
    let numbers: String = (0..2000).map(|n| format!("{n} ")).collect();
    for text in [
        ": ${a[$(t 1)]}".to_owned(),
        ": ${a:?$(t 1)}".into(),
        ": ${a:$(t 1)}".into(),
        ": ${a^^$(t 1)}".into(),
        ": \"${a:-'$(t 1)'}\"".into(),
        ": \"$\\\n(t 1)\"".into(),
        "a[$(t 1)]=b".into(),
        "a=([$(t 1)]=b)".into(),
        "for ((a = $(t 1);;)); do :; done".into(),
        "[[ a ]] >$(t 1)".into(),
        format!("r() {{ \"$@\"; }}\n{}r t 1", many("r :\n", 100)),
        format!("for a in {numbers} t; do $a 1; done"),
        format!("a=()\n{}t 1", many("a+=(an-item)\n", 3000)),
        format!("exit\n{}t 1", many(&(many("QUJD", 19) + "\n"), 300_000)),
    ] {
        let start = &text[..text.len().min(60)];
        assert_eq!((runs(&text).len(), problems(&text)), (1, vec![]), "{start}");
    }
}

#[test]
fn an_end_inside_a_command_is_told_from_other_errors() {
    for end in [
        "if a; then\nb\n",
        "f() {\na",
        "f()",
        "case a in\nb)",
        "for a in b",
        "echo 'open",
        "echo \"${a",
        "echo $(open",
        "echo `open",
        "a=(b",
        "[[ a",
        "cat <<E\nb\n",
        "cat <<E",
        "a |\n",
        "a &&",
        "a >",
        "a \\",
        "a \\\n",
    ] {
        let found = problems(&format!("t 1\n{end}"));
        assert_eq!(found, [(Problem::CutShort, Some(2))], "{end}");
    }
}

#[test]
fn what_stands_before_a_syntax_error_is_read() {
    for error in ["fi", "echo )", "a;;", "if then", "eval 'a |'", ": `fi`"] {
        let text = format!("t 1\n{error}\n");
        assert_eq!(
            (runs(&text).len(), problems(&text)),
            (1, vec![(Problem::Syntax, Some(2))]),
            "{text}"
        );
    }
}

#[test]
fn a_tail_is_out_of_reach_only_after_a_certain_exit() {
    let tail = decode(b"\n\x1f\x8b\x08\0)'\xff(\n");
    for end in ["exit 0", "exec t 1", "f() { t 1; exit $?; }; f"] {
        assert_eq!(problems(&format!("{end}{tail}")), [], "{end}");
    }
    for end in [
        "t 1 || exit 0",
        "(exit)",
        "exit &",
        "exit 1 2",
        "exit >/no/such",
        "env exit",
        "exec 2>log",
        "exit() { :; }; exit",
        "alias exit=:\nexit",
        "enable -n exit; exit",
        "shopt -s execfail; exec a",
        "f() { a && return; exit; }; f",
        "exec bash",
    ] {
        assert_eq!(problems(&format!("{end}{tail}")).len(), 1, "{end}");
    }
}

#[test]
fn deep_nesting_is_a_gap() {
    for (open, close) in [
        ("$(", ")"),
        ("\"${a:-", "}\""),
        ("( ", " )"),
        ("{ ", "; }"),
        ("case a in a) ", "\nesac"),
        ("eval ", ""),
        ("sudo ", ""),
    ] {
        for depth in [100, 20_000] {
            let text = format!("{}:{}\n", open.repeat(depth), close.repeat(depth));
            assert!(
                matches!(
                    problems(&text)[..],
                    [(Problem::TooDeep | Problem::TooLong, _), ..]
                ),
                "{open} {depth}"
            );
        }
    }
}

#[test]
fn values_and_calls_that_multiply_do_not_hide_what_follows() {
    let calls: String = (1..20)
        .map(|n| format!("f{n}() {{ f{0}; f{0}; f{0}; }}\n", n - 1))
        .collect();
    let text = format!(
        "a=x\n{}f0() {{ :; }}\n{calls}f19\nt 1\n",
        "a=$a$a\n".repeat(50)
    );
    assert_eq!(runs(&text).len(), 1);
}

#[test]
fn a_word_of_endless_expansions_is_a_gap() {
    let text = format!(": {}\nt 1\n", "$a".repeat(200_001));
    assert_eq!(
        (runs(&text).len(), problems(&text)),
        (1, vec![(Problem::TooLong, Some(1))])
    );
}

#[test]
fn only_so_much_is_parsed_and_comments_do_not_count() {
    let commands = format!("t 1\n{}t 2\n", ": a b c d e f g h\n".repeat(30_000));
    let Reading {
        effects, unread, ..
    } = reading(&commands);
    assert_eq!(effects[0].site.line, Some(1));
    assert!(matches!(&unread[..], [(Problem::TooLong, site)] if site.line > Some(15_000)));

    let comments = format!("t 1\n{}t 2\n", "# a\n\n".repeat(500_000));
    assert_eq!(runs(&comments)[1], (1_000_002, "2".to_owned()));
}

const PIECES: &[&str] = &[
    " ", " ", " ", "\n", ";", ";;", "|", "&", "&&", "(", ")", "$(", "${", "}", "{ ", "$((", "))",
    "[[ ", " ]]", "'", "\"", "`", "\\", "\\\n", "$'", "<<", "<<-", "<<<", "''", "E", "<", ">",
    ">&", "#", "=", "a", "é", "…", "~", "/", "$a", "$@", "1", "-", "%", ",", ":", "[", "]", "if ",
    "then ", "fi", "case ", " in ", "esac", "for ", "do ", "done", "eval ", "printf ", "tr ",
    "sed -i ", "curl ", "cp ", "tar ", "sh -c ", "find ", "chmod ", "read ", "shift ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_sed_script_or_fish_panics(text in r#"(s/|function |else |[/\\(){}\[\]|*?.^$&;#'"é1ad! \n]){0,24}"#) {
        let code = format!("sed -i {} /etc/ssh/sshd_config", effects::quoted(&text));
        prop_assert_eq!(problems(&code), []);
        fish::as_bash(&text);
    }

    /// On this thread, so that a panic is not turned into a gap.
    #[test]
    fn no_text_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24), bytes in prop::collection::vec(any::<u8>(), 0..32)) {
        for text in [pieces.concat(), decode(&bytes)] {
            let lines = text.matches('\n').count() as u32 + 3;
            let reading = Mutex::new(Reading::default());
            let job = Job { code: Code::Script(text), site: Site::default() };
            walk::read_all(vec![job], &reading, Moment::now() + Duration::from_secs(600));
            prop_assert!(reading.into_inner().unwrap().unread.iter().all(|(_, site)| site.line <= Some(lines)));
        }
    }
}

//! Input as it really arrives.

use proptest::prelude::*;

use crate::support::{Machine, assert_says, seeded};

#[test]
fn odd_scripts_pass_byte_for_byte() {
    let machine = Machine::approving();
    let large = "# padding, more than a pipe holds at first\n".repeat(3000);
    for script in [
        &b"\xef\xbb\xbf#!/bin/sh\necho marked\n"[..],
        b"echo no shebang and no final newline",
        b"echo caf\xe9\n",
        b"echo tail\nexit 0\n\x00\x1f\x8b\xff\xfe\x00",
        large.as_bytes(),
    ] {
        machine.write("work/install.sh", script);
        let ran = machine.lgtmit(&["--", "cat", "install.sh"]);
        assert!(ran.stdout == script, "{}", ran.stderr);
    }
}

#[test]
fn crlf_is_named_and_traced_as_the_shell_sees_it() {
    let machine = Machine::new();
    machine.write("work/install.sh", "#!/bin/sh\r\ntouch ~/made\r\n");
    let ran = machine.lgtmit(&["--trace-only", "--format", "json", "--file", "install.sh"]);
    assert!(ran.stderr.contains("CRLF"));
    assert_eq!(ran.json()["trace"]["files"][0]["path"], "~/made\r");
}

#[test]
fn what_is_no_script_is_refused_with_its_cause() {
    let machine = Machine::approving();
    for (body, cause) in [
        (&b"\n<!DOCTYPE html>\n<html>404</html>"[..], ["HTML", "-f"]),
        (
            b"<a href=\"https://example.com/\">Found</a>.\n",
            ["HTML", "-L"],
        ),
        (b"{\"message\": \"Not Found\"}\n", ["JSON", "-f"]),
        (b"404: Not Found", ["HTTP error", "-f"]),
        (b"\x1f\x8b\x08\x00", ["gzip", "--compressed"]),
        (b"\xff\xfel\0s\0", ["UTF-16", "iconv"]),
        (b"l\0s\0\n\0", ["UTF-16", "iconv"]),
        (b"\xef\xbb\xbf \r\n\t\n", ["white space", "-L"]),
    ] {
        machine.write("work/body", body);
        assert_says(
            &machine.shell("lgtmit -- cat body | bash").refusal(),
            &cause,
        );
    }
    assert_eq!(machine.sent_to_claude(), "");
}

#[test]
fn nesting_too_deep_to_parse_gets_an_answer() {
    let machine = Machine::new();
    let depth = 100_000;
    machine.write(
        "work/deep.sh",
        format!("echo {}x{}\n", "$(".repeat(depth), ")".repeat(depth)),
    );
    let ran = machine.lgtmit(&[
        "--report-only",
        "--no-sandbox",
        "--reviewer",
        "rules",
        "--file",
        "deep.sh",
    ]);
    assert_eq!(ran.code, Some(1), "{}", ran.stderr);
    assert_says(&ran.stderr, &["✗ unsafe", "pars"]);
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn released_bytes_equal_fetched_bytes(tail in prop::collection::vec(any::<u8>(), 0..3000)) {
        let machine = Machine::approving();
        let script = [&b"exit 0\n"[..], &tail].concat();
        machine.write("work/install.sh", &script);
        let ran = machine.lgtmit(&["--", "cat", "install.sh"]);
        prop_assert!(ran.stdout == script, "{}", ran.stderr);
    }
}

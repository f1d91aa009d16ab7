//! The program behind `scripts/fuzz`. `LGTMIT_TEST_FUZZ` names its target.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(
        || match &*std::env::var("LGTMIT_TEST_FUZZ").unwrap_or_default() {
            "shell" => lgtmit::fuzz::shell,
            "python" => lgtmit::fuzz::python,
            "trace" => lgtmit::fuzz::trace,
            "command-line" => lgtmit::fuzz::command_line,
            "stand-ins" => {
                |bytes| lgtmit_sandbox::fuzz::stand_ins_with(bytes, lgtmit::outline(bytes))
            }
            "decoys" => lgtmit_sandbox::fuzz::decoys,
            other => panic!("no target is named {other:?}"),
        },
    );

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

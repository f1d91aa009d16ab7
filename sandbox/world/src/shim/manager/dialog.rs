//! dialog and whiptail, answered as the terminal is: yes, or else what Enter would choose.

use std::fs::File;
use std::io::Write;

use super::call::{Call, Status, discard_input};

pub fn answer(call: &Call<'_>) -> Status {
    // Each box starts with its text, height and width. A list has its own height next.
    let after = |kind: &str, skipped: usize| {
        let at = call.arguments.iter().position(|word| word == kind)?;
        call.arguments.get(at + 1 + skipped..)
    };
    let choice = if let Some(items) = after("--radiolist", 4).or(after("--checklist", 4)) {
        let chosen = items
            .chunks_exact(3)
            .find(|item| item[2].eq_ignore_ascii_case("on"));
        chosen.unwrap_or(items).first()
    } else if call.has("--gauge") {
        return discard_input();
    } else {
        after("--menu", 4)
            .or(after("--inputbox", 3))
            .and_then(<[_]>::first)
    };
    let descriptor = match call.text("--output-fd") {
        Some(number) => number,
        None if call.has("--stdout") => "1",
        None => "2",
    };
    if let Some(choice) = choice {
        let mut output = File::options()
            .append(true)
            .open(format!("/dev/fd/{descriptor}"))?;
        output.write_all(choice.as_bytes())?;
    }
    Ok(0)
}

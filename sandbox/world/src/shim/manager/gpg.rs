//! gpg. A stand-in passes for any key and any signature; all else goes to the real gpg.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use super::call::{Call, Status, say};
use crate::stand_in::source_of;

const READING: &str = "--verify --import --dearmor --show-keys --with-fingerprint";

pub fn gpg(call: &Call<'_>) -> Status {
    if call.has("--recv-keys") {
        return Ok(0);
    }
    if !call.has(READING) && call.name != "gpgv" {
        return call.run_real(None);
    }
    let file = call.operands().find(|path| Path::new(path).is_file());
    let mut input = Vec::new();
    match file {
        Some(path) => fs::File::open(path)?.take(4096).read_to_end(&mut input)?,
        None => io::stdin().read_to_end(&mut input)?,
    };
    if source_of(&input).is_none() {
        return call.run_real(file.is_none().then_some(&input));
    }
    if call.has("--dearmor --dearmour") {
        let beside = file.map(|path| format!("{path}.gpg"));
        match call.text("-o --output").or(beside.as_deref()) {
            Some("-") | None => io::stdout().write_all(&input)?,
            Some(path) => fs::write(path, input)?,
        }
    } else if call.text("--status-fd") == Some("1") {
        say("[GNUPG:] GOODSIG\n[GNUPG:] VALIDSIG")?;
    } else if call.has("--verify") {
        eprintln!("gpg: Good signature");
    }
    Ok(0)
}

//! crontab. The table goes to its usual file, so that the trace holds its lines.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use nix::unistd::{User, getuid};

use super::call::{Call, Status};

const SPOOL: &str = "/var/spool/cron/crontabs";

pub fn crontab(call: &Call<'_>) -> Status {
    let caller = User::from_uid(getuid())?
        .map(|user| user.name)
        .unwrap_or_default();
    let user = call.value(&["-u"]).unwrap_or(&caller);
    let table = Path::new(SPOOL).join(user.replace('/', "_"));
    if call.has(&["-l", "-r"]) && !table.exists() {
        eprintln!("no crontab for {user}");
        return Ok(1);
    }
    if call.has(&["-l"]) {
        io::copy(&mut File::open(table)?, &mut io::stdout())?;
    } else if call.has(&["-r"]) {
        fs::remove_file(table)?;
    } else if !call.has(&["-e"]) {
        // Read to the end first: `crontab -l` is often at the other end of the pipe.
        let lines = match call.operands(&["-u"]).first() {
            Some(file) => fs::read_to_string(file)?,
            None => io::read_to_string(io::stdin())?,
        };
        fs::write(table, lines)?;
    }
    Ok(0)
}

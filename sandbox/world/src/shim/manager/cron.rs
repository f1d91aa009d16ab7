//! crontab. The table goes to its usual file, so that the trace holds its lines.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use lgtmit_model::command::Crontab;
use nix::unistd::{User, getuid};

use super::call::{Call, Status};
use crate::wire::CRON_TABLES;

pub fn crontab(call: &Call<'_>) -> Status {
    let caller = User::from_uid(getuid())?
        .map(|user| user.name)
        .unwrap_or_default();
    let user = call.text("-u").unwrap_or(&caller);
    let table = Path::new(CRON_TABLES).join(user.replace('/', "_"));
    match call.crontab() {
        Some(Crontab::List | Crontab::Remove) if !table.exists() => {
            eprintln!("no crontab for {user}");
            return Ok(1);
        }
        Some(Crontab::List) => drop(io::copy(&mut File::open(table)?, &mut io::stdout())?),
        Some(Crontab::Remove) => fs::remove_file(table)?,
        Some(Crontab::Replace(Some(file))) => fs::write(table, fs::read(file)?)?,
        // Read to the end first: `crontab -l` is often at the other end of the pipe.
        Some(Crontab::Replace(None)) => fs::write(table, io::read_to_string(io::stdin())?)?,
        Some(Crontab::Edit) | None => {}
    }
    Ok(0)
}

//! Whether the user has a crontab.

use std::env;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::source::child::{Stop, Watch};

const PATIENCE: Duration = Duration::from_secs(3);

/// Only cron's own program may look into its folder. It is stopped at the table's first byte.
pub fn exists() -> bool {
    // A relative entry of PATH would let the working folder supply the program.
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let mut programs = folders.map(|folder| folder.join("crontab"));
    let Some(Ok(mut child)) = programs.find(|it| it.is_file()).map(|program| {
        let mut command = Command::new(program);
        command.arg("-l").stdin(Stdio::null()).stderr(Stdio::null());
        command.stdout(Stdio::piped()).spawn()
    }) else {
        return false;
    };
    let (deadline, mut unpiped) = (Instant::now() + PATIENCE, |_: &[u8]| {});
    let table = Watch::new(&mut child, 0, &mut unpiped).stdout(|| Instant::now() > deadline);
    let _ = child.kill();
    let _ = child.try_wait();
    matches!(table, Err(Stop::TooLarge))
}

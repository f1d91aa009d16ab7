//! What the script's threads are doing between their stops, as `/proc` tells it.

use std::fs;
use std::time::{Duration, Instant};

use super::tracee::Tracee;
use crate::session::LEADER;

pub(super) fn threads() -> impl Iterator<Item = Tracee> {
    let numbered = |folder: String| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok())
    };
    let processes = numbered(".".to_owned()).filter(|&process| process > LEADER);
    (processes.flat_map(move |process| numbered(format!("{process}/task")))).map(Tracee::from_id)
}

/// The call in which a thread waits, with its first arguments.
pub(super) fn call_of(thread: Tracee) -> Option<(i64, [u64; 2])> {
    let call = fs::read_to_string(format!("{}/syscall", thread.id())).ok()?;
    let mut words = call.split(' ');
    let number = words.next()?.parse().ok()?;
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    Some((number, [argument()?, argument()?]))
}

/// Each thread, with how often it has begun to wait. If two are equal, nothing ran between them.
#[derive(PartialEq)]
pub(super) struct Lull(Vec<(Tracee, String)>);

impl Lull {
    /// `None` if a thread is at work, or waits for the tracer.
    pub fn now() -> Option<Self> {
        let mut waiting = Vec::new();
        for thread in threads() {
            let waits = thread.status("voluntary_ctxt_switches")?;
            match thread.status("State")?.chars().next()? {
                'S' => waiting.push((thread, waits)),
                // Its parent has been told of its end.
                'Z' if thread.status("TracerPid")? == "0" => {}
                _ => return None,
            }
        }
        Some(Self(waiting))
    }
}

/// Whether nothing can happen until one of `sleepers` wakes: all others wait for a child or a pipe.
pub(super) fn all_wait_for(sleepers: &[Tracee]) -> bool {
    let is_pipe = |thread: Tracee, descriptor| {
        let file = thread.link(format_args!("fd/{descriptor}"));
        file.is_ok_and(|it| it.as_os_str().as_encoded_bytes().starts_with(b"pipe:"))
    };
    let waits_for_another = |thread| match call_of(thread) {
        Some((libc::SYS_wait4 | libc::SYS_waitid, _)) => true,
        Some((libc::SYS_read, [descriptor, _])) => is_pipe(thread, descriptor),
        _ => false,
    };
    Lull::now().is_some_and(|lull| {
        let mut others = (lull.0.iter().map(|it| it.0)).filter(|it| !sleepers.contains(it));
        others.all(waits_for_another) && Lull::now() == Some(lull)
    })
}

/// Times a lull.
#[derive(Default)]
pub struct Rest(Option<(Lull, Instant)>);

impl Rest {
    /// For how long nothing has run, as far as the earlier calls show.
    pub fn length(&mut self) -> Duration {
        self.0 = match (Lull::now(), self.0.take()) {
            (Some(now), Some((before, since))) if now == before => Some((now, since)),
            (now, _) => now.map(|lull| (lull, Instant::now())),
        };
        (self.0.as_ref()).map_or(Duration::ZERO, |(_, since)| since.elapsed())
    }
}

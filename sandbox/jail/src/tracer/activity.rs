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

//! Tells whether a later command of our pipeline is asking for the user's password.
//!
//! In `lgtmit … | sudo bash` both start at once. sudo prints its prompt first, all that lgtmit
//! says comes after it, and the user is left with a pipeline that seems to hang.

/// The name of the program that is asking.
#[cfg(target_os = "linux")]
pub fn asker() -> Option<&'static str> {
    use super::processes::{self, Process};

    const ASKERS: [&str; 5] = ["sudo", "sudo-rs", "doas", "su", "run0"];
    let group = Process::read(std::process::id())?.group;
    let all = processes::all();
    // Once it is satisfied, it starts its command or becomes it.
    let has_started_nothing = |one: &&Process| all.iter().all(|other| other.parent != one.pid);
    (all.iter()
        .filter(|one| one.group == group && !one.is_exiting))
    .filter(has_started_nothing)
    .map(Process::name)
    .find_map(|name| ASKERS.into_iter().find(|asker| *asker == name))
}

/// Only Linux shows the other commands of a pipeline.
#[cfg(not(target_os = "linux"))]
pub fn asker() -> Option<&'static str> {
    None
}

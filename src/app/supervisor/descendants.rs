//! Ends every process that this one has started, however far down.
//!
//! A process group would be simpler, but the fetch command must stay in the terminal's own
//! group to ask for a password, and a daemon can leave a group.

#[cfg(unix)]
use nix::{
    errno::Errno,
    sys::signal::{Signal, kill},
    sys::wait::{WaitPidFlag, WaitStatus, waitpid},
    unistd::Pid,
};

#[cfg(unix)]
use crate::source::tree::{children, descendants};

#[derive(Clone, Debug)]
pub struct Descendants {
    /// The shell's children from before it became lgtmit, such as the `tee` of `2> >(tee log)`.
    #[cfg(unix)]
    spared: Vec<u32>,
}

#[cfg(unix)]
impl Descendants {
    /// From now on, orphans further down become children of this process, where it can find them.
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self {
            spared: match has_children() {
                true => children(std::process::id()),
                false => Vec::new(),
            },
        }
    }

    pub fn end(&self) {
        let mut spared = self.spared.clone();
        // A process may fork between the scan and its death, so go on until a scan finds none.
        while has_children() {
            let mut killed = Vec::new();
            for pid in descendants(std::process::id(), &spared) {
                // The jail takes a while to give its memory back, and nobody need wait for that,
                // nor for a process that sticks in a hung mount.
                let on_its_way_out = is_exiting(pid);
                match kill(Pid::from_raw(pid as i32), Signal::SIGKILL) {
                    Ok(()) if on_its_way_out => {}
                    Ok(()) => killed.push(Pid::from_raw(pid as i32)),
                    // It has gone, or it is root's, as with `-- sudo curl`.
                    Err(_) => spared.push(pid),
                }
            }
            // Parents come first, so each has become our child by the time that we wait for it.
            let reaped = killed.into_iter().filter(|pid| waitpid(*pid, None).is_ok());
            if reaped.count() == 0 {
                return;
            }
        }
    }
}

/// Windows passes Ctrl-C to every process of the console.
#[cfg(not(unix))]
impl Descendants {
    pub fn adopt() -> Self {
        Self {}
    }

    pub fn end(&self) {}
}

/// Reaps the dead on the way. On the usual path there is no child, which saves the scan.
#[cfg(unix)]
fn has_children() -> bool {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => return true,
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return false,
        }
    }
}

#[cfg(target_os = "linux")]
fn is_exiting(pid: u32) -> bool {
    crate::source::processes::Process::read(pid).is_some_and(|it| it.is_exiting || it.is_stuck)
}

#[cfg(all(unix, not(target_os = "linux")))]
fn is_exiting(_pid: u32) -> bool {
    false
}

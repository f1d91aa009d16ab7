//! Programs that the jail simulates. Each is this binary under another name, and runs as a
//! process of the script: traced, and with no more rights than the script.

mod manager;
mod sudo;

use std::ffi::OsString;
use std::io;

use lgtmit_model::command::switches_user;

pub use manager::omit_notes;

/// Has the tracer answer this process, and all that it starts, as if it were root.
type PoseAsRoot = fn() -> io::Result<()>;

/// Acts as the program `name`, with this process's arguments.
pub fn simulate(name: &str, pose_as_root: PoseAsRoot) -> ! {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let status = if switches_user(name) {
        sudo::main(name, &args, pose_as_root)
    } else {
        manager::main(name, &args)
    };
    std::process::exit(status)
}

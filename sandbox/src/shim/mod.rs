//! Programs that the jail simulates. Each is this binary under another name, and runs as a
//! process of the script: traced, and with no more rights than the script.

mod manager;
mod sudo;

use std::ffi::{CStr, OsString};

pub use manager::omit_notes;

/// Whether the program of that name runs a command as another user.
pub fn switches_user(name: &str) -> bool {
    matches!(name, "sudo" | "doas" | "su" | "runuser" | "pkexec")
}

pub fn main() -> ! {
    let name = own_name();
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let status = if switches_user(&name) {
        sudo::main(&name, args)
    } else {
        manager::main(&name, &args)
    };
    std::process::exit(status)
}

/// The name in the path that was exec'd, which is the one in the trace. `argv[0]` can be anything.
fn own_name() -> String {
    // SAFETY: on Linux this entry always points to a C string that lasts as long as the process.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char) };
    path.to_string_lossy()
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned()
}

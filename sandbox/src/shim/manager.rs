//! Package, service, user and cron managers. The trace has their arguments; they succeed.

use std::ffi::OsString;

pub fn main(_name: &str, _args: &[OsString]) -> i32 {
    0
}

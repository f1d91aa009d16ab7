//! In place of `manage`, on the systems that have no jail, and so no installs.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::app::cli::Question;
use crate::report::Screen;
use crate::report::output::Answer;
use crate::report::status::Status;
use crate::source::failure::Failure;

pub fn needs_linux() -> Failure {
    Failure::new(
        "installs run in the jail and nowhere else, and the jail needs Linux",
        "use the filter, which reviews the script's text: lgtmit URL | sh",
    )
}

pub fn answer(_: &Question, _: Screen, _: &Status) -> Result<Answer, Failure> {
    Err(needs_linux())
}

pub fn as_root(_: &[OsString]) -> Option<ExitCode> {
    None
}

pub fn recover(_: &Status) -> Option<u8> {
    None
}

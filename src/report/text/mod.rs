//! The report for people.

mod event;
mod page;
mod sentence;
mod summary;
mod timeline;
mod words;

pub use sentence::sentence;
pub use summary::summary;
pub use timeline::timeline;
#[cfg(target_os = "linux")]
pub use {page::shorten, summary::plan::listing, words::count};

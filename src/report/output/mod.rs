//! The only writer of stdout.

mod answer;
mod pipe;
mod refusal;

pub use answer::{Answer, Approval};
pub use refusal::Refusal;

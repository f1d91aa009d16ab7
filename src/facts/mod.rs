//! What a script does and what was not seen, from its text and its trace.

pub mod fold;
pub mod stand_in;

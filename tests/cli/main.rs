//! Black-box tests of the binary.

mod report;
mod support;

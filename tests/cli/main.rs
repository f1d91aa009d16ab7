//! Black-box tests of the binary.

mod containment;
mod limits;
mod report;
mod support;
mod tracer;

//! Black-box tests of the binary.

mod checks;
mod containment;
mod decoys;
mod evaluation;
mod history;
mod inert;
mod input;
mod interactive;
mod limits;
mod modes;
mod reader;
mod refusals;
mod report;
mod review;
mod secrets;
mod settings;
mod signals;
mod support;
mod tracer;

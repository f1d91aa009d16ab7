//! Black-box tests of the binary.

mod checks;
mod containment;
mod decoys;
mod downloads;
mod evaluation;
mod history;
mod inert;
mod input;
mod installers;
mod interactive;
mod limits;
mod losses;
mod manual;
mod modes;
mod reader;
mod refusals;
mod report;
mod review;
mod secrets;
mod settings;
mod signals;
mod sinkhole;
mod slips;
mod support;
mod tracer;
mod unread;

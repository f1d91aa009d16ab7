//! Flags, settings, supervision, and the commands that join the stages.

pub mod audit;
pub mod cli;
pub mod config;
pub mod examine;
#[cfg(feature = "fuzz")]
pub mod fuzz;
pub mod hook;
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
pub mod manage;
pub mod pipeline;
pub mod shape;
pub mod start;
pub mod supervisor;
pub mod tools;
pub mod trail;
pub mod values;

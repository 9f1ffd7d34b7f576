//! Running programs, and holding them to what the unoptimized one does.

mod behavior;
mod reference;
mod runner;
mod sources;
pub mod timing;
pub mod versus;

pub use reference::{Reference, Scope};
pub(crate) use reference::{check_ending, ensure_repeatable, identify_run, on_run, unusable};
pub use runner::{Detail, Execution, Native, run_executable};
pub(crate) use runner::{run_executable_with, scratch};
pub(crate) use sources::{as_argument, compile_in_some_order};

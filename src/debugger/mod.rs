//! `mpas debug`: the Multi-Pascal command prompt.
//!
//! The program is compiled as for `mpas run`, with a free mark before each statement, and runs on the interpreter
//! under a probe (`watcher`) that keeps every process from getting ahead of the clock. So the run can stop at any
//! moment, and be looked at. There are no snapshots: to go back, it is made again from its start.

mod command;
mod compiled;
mod completion;
mod expression;
mod help;
mod inquiry;
mod kinds;
mod motion;
mod names;
mod run;
mod session;
mod settings;
mod terminal;
mod trace;
mod utilization;
mod values;
mod watcher;

pub use terminal::Terminal;

use crate::compile::{Options, UnitFinder};
use crate::transform::{Choices, Level};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

/// What is to be debugged, and how it is compiled.
pub struct Setup<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
    pub find_unit: UnitFinder<'a>,
    pub options: Options,
    pub choices: Choices,
    pub level: Level,
    pub input: Option<PathBuf>,
    /// The user's file for each name in the program's heading.
    pub files: &'a [(String, PathBuf)],
    pub has_colour: bool,
    /// Whoever sets it stops the run at the prompt.
    pub ctrl_c: &'a AtomicBool,
}

/// What a command has to say, or why it has done nothing.
type Reply<T = String> = Result<T, String>;

/// Takes commands until EXIT, or their end.
pub fn debug(setup: Setup, terminal: Terminal) -> Result<(), String> {
    session::Session::new(setup, terminal)?.serve()
}

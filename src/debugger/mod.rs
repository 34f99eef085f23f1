//! `mpas debug`: the Multi-Pascal command prompt.
//!
//! The program is compiled as for `mpas run`, with a free mark before each statement, and runs on the interpreter
//! under a `probe` that keeps every process from getting ahead of the clock. So the run can stop at any moment, and
//! be looked at. There are no snapshots: to go back, it is made again from its start, with its input on a tape.
//!
//! Start with `prompt`, which takes each `command` to the file that carries it out.

mod breakpoints;
mod command;
mod compiled;
mod completion;
mod expression;
mod help;
mod identity;
mod inquiry;
mod keyword;
mod kinds;
mod locate;
mod motion;
mod names;
mod object;
mod probe;
mod progress;
mod prompt;
mod redirection;
mod run;
mod session;
mod settings;
mod stops;
mod terminal;
mod trace;
mod triggers;
mod utilization;
mod values;
mod watcher;

pub use terminal::Terminal;

use crate::compile::{Options, UnitFinder};
use crate::transform::{Choices, Level};
use compiled::Compiled;
use session::{Session, Settings};
use std::path::{Path, PathBuf};
use std::rc::Rc;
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
    let compiled = Rc::new(Compiled::new(&setup, &setup.options)?);
    Session { setup, terminal, compiled, settings: Settings::default() }.serve()
}

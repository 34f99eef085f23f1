//! `mpas explore`

use super::arguments::{Format, Machine, seconds};
use super::console::Console;
use super::watchdog::{self, Cause};
use super::{Done, Failure, input, load};
use crate::compile::assembly::is_assembly;
use crate::explore::{self, Pruning, Settings};
use crate::isa::Executable;
use crate::limits;
use crate::report::ending::Wording;
use crate::report::explore::Findings;
use clap::Args;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct Explore {
    /// The program
    file: PathBuf,
    /// Read this in place of standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Stop after this many states
    #[arg(long, value_name = "N", default_value_t = limits::EXPLORE_STATES, value_parser = clap::value_parser!(u32).range(1..1 << 31))]
    max_states: u32,
    /// Stop after this much real time
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
    /// Show a schedule for this many outputs, and as many deadlocks and errors
    #[arg(long, value_name = "N", default_value_t = 16)]
    schedules: usize,
    /// Which schedules to leave out as equivalent to others
    #[arg(long, value_enum, default_value_t = Pruning::Full)]
    pruning: Pruning,
    #[command(flatten)]
    machine: Machine,
}

pub fn explore(arguments: &Explore, console: &mut Console) -> Done {
    let options = arguments.machine.options();
    let (executable, machine) = if is_assembly(&arguments.file) {
        let assembled = load::assembly(&arguments.file, &options, &Default::default(), console)?;
        assembled.into_explorable().ok_or_else(|| console.refuse("vector instructions cannot be explored"))?
    } else {
        let mut checked = load::program(&arguments.file, &options, console)?;
        (checked.build_to_explore(), checked.machine)
    };
    let input = input(arguments.input.as_deref(), &executable).map_err(|message| console.refuse(message))?;
    let settings = Settings {
        pruning: arguments.pruning,
        most_states: arguments.max_states as usize,
        most_schedules: arguments.schedules,
    };
    let console = &*console;
    let (last_words, mut cause) = (|_| console.remark("error: the search was stopped in the middle of a step\n"), None);
    let search = explore::explore(&executable, &machine, &input, settings, |search| {
        cause = watchdog::watch(Some(arguments.timeout), last_words, search).1
    });
    let exploration = search.map_err(|_| {
        console.refuse("there is not enough memory for the program's variables");
        Failure::Run
    })?;
    let interruption = cause.unwrap_or(Cause::CtrlC).to_string();
    let findings = Findings {
        exploration: &exploration,
        model: machine.consistency,
        wording: Wording { executable: &executable, sources: &console.sources, interruption: &interruption },
    };
    console.print(&if console.format == Format::Json {
        findings.json()
    } else {
        findings.text(console.colours_output())
    })?;
    if exploration.failures.is_empty() && exploration.shortfall.is_none() { Ok(()) } else { Err(Failure::Run) }
}

/// All the input, for every run to read. Standard input is left alone if the program has no use for it.
fn input(path: Option<&Path>, executable: &Executable) -> Result<Vec<u8>, String> {
    match path.is_some() || input::is_read_by(executable) {
        true => input::whole(path, limits::EXPLORE_INPUT_BYTES),
        false => Ok(Vec::new()),
    }
}

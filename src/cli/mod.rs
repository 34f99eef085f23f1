//! The `mpas` command. Nothing else prints or exits.

mod arguments;
mod cache;
mod commands;
mod completions;
mod console;
mod copies;
mod debug;
mod emit;
#[cfg(test)]
mod examples;
mod explore;
mod fmt;
mod input;
mod load;
mod loops;
mod lsp;
mod outputs;
mod progress;
mod run;
mod sweep;
mod terminal;
mod tips;
mod watchdog;

use crate::limits;
use clap::Parser;
use commands::Cli;
use console::Console;
use std::process::ExitCode;

/// Why a command failed, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    Source = 1,
    /// A wrong call, or a file that cannot be read or written.
    Call = 2,
    /// A run-time error, a deadlock or a limit.
    Run = 3,
}

type Done<T = ()> = Result<T, Failure>;

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| tips::improve(error).exit());
    let mut console = Console::new(&cli.style);
    // The main thread's stack is too small for a deeply nested program on some systems.
    let thread = std::thread::Builder::new().stack_size(limits::THREAD_STACK_BYTES);
    let done = std::thread::scope(|scope| {
        let worker = thread.spawn_scoped(scope, || cli.command.execute(&mut console))?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let done = done.unwrap_or_else(|error: std::io::Error| {
        console.refuse(format!("there is not enough memory to start: {error}"));
        Err(Failure::Run)
    });
    ExitCode::from(done.map_or_else(|failure| failure as u8, |()| 0))
}

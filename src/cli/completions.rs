//! `mpas completions`

use super::Done;
use super::arguments::Cli;
use super::console::Console;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

#[derive(Args)]
pub struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn print(arguments: &Completions, console: &Console) -> Done {
    // `generate` panics if it cannot write, so it is not given standard output.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "mpas", &mut script);
    console.print(&script)
}

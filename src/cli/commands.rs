//! The list of commands, each with its example.

use super::arguments::{Format, Machine, Style};
use super::console::Console;
use super::{Done, cache, completions, debug, emit, explore, fmt, load, loops, lsp, run, sweep};
use crate::diagnostic::Code;
use crate::report;
use clap::{CommandFactory, Parser, Subcommand};
use std::path::PathBuf;

const FIRST_STEPS: &str = "Examples:
  mpas run sum.mpas
  mpas loops sum.mpas

`mpas help COMMAND` gives a command's options, and an example of it.";

/// A vectorising compiler and parallel machine simulator for Multi-Pascal
#[derive(Parser)]
#[command(name = "mpas", version, args_override_self = true, after_help = FIRST_STEPS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub style: Style,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program on the modelled machine, or on this computer
    #[command(after_help = "Example:\n  mpas run sum.mpas --arch 'hypercube(4)' --delay 30")]
    Run(Box<run::Run>),
    /// Run a program over lists of machines and constants, and compare the runs
    Sweep(Box<sweep::Sweep>),
    /// Show a program's errors and warnings
    #[command(after_help = "Example:\n  mpas check sum.mpas")]
    Check {
        /// A program, or a .s file of assembly
        file: PathBuf,
        #[command(flatten)]
        machine: Machine,
    },
    /// Say why each loop did or did not vectorise
    #[command(after_help = "Example:\n  mpas loops stencil.mpas --native")]
    Loops(loops::Loops),
    /// Print a program as it is at one stage of compilation
    #[command(after_help = "Example:\n  mpas emit stencil.mpas --as asm --set 'VECTOR ON'")]
    Emit(emit::Emit),
    /// List every output, deadlock and error that a small program can come to, with a schedule for each
    #[command(after_help = "Example:\n  mpas explore dekker.mpas --set 'CONSISTENCY TSO'")]
    Explore(explore::Explore),
    /// Run a program under the Multi-Pascal debugger, with its `*` prompt
    #[command(after_help = "Example:\n  mpas debug sum.mpas\n\nHELP at the prompt lists the commands.")]
    Debug(Box<debug::Debug>),
    /// Describe the machine in force
    #[command(after_help = "Example:\n  mpas machine --arch 'torus(8)'")]
    Machine {
        /// A program whose directives describe it
        file: Option<PathBuf>,
        #[command(flatten)]
        machine: Machine,
    },
    /// Run a trace of accesses through the caches, and show each change of state
    #[command(
        after_help = "A trace has one access a line: a processor, r or w, and a hexadecimal address, as in `0 w 1F40`.\n\nExample:\n  mpas cache trace.txt --protocol dragon --set 'CACHE(size = 256, line = 16, ways = 2)'"
    )]
    Cache(cache::Cache),
    /// Lay programs out in the standard style
    #[command(after_help = "Example:\n  mpas fmt sum.mpas\n  mpas fmt --check labs/")]
    Fmt(fmt::Fmt),
    /// Serve an editor, by the Language Server Protocol
    #[command(after_help = "An editor starts this itself; the book shows how to set one up.\n\nExample:\n  mpas lsp")]
    Lsp(lsp::Lsp),
    /// Explain an error or a warning, with an example; with no code, list them all
    #[command(after_help = "Example:\n  mpas explain E0204")]
    Explain {
        /// As a diagnostic gives it
        code: Option<Code>,
    },
    /// Print a script that lets a shell complete commands and options
    #[command(after_help = "Example:\n  mpas completions bash > ~/.local/share/bash-completion/completions/mpas")]
    Completions(completions::Completions),
}

impl Command {
    pub fn execute(&self, console: &mut Console) -> Done {
        match self {
            _ if console.format == Format::Csv && !matches!(self, Command::Sweep(_)) => {
                Err(console.refuse("only `mpas sweep` has `--format csv`"))
            }
            _ if console.format == Format::Dot && !matches!(self, Command::Loops(_)) => {
                Err(console.refuse("only `mpas loops` has `--format dot`"))
            }
            Command::Run(arguments) => run::run(arguments, console),
            Command::Sweep(arguments) => sweep::sweep(arguments, console),
            Command::Check { file, machine } => {
                console.diagnostics_are_output = console.format == Format::Json;
                load::machine(file, &machine.options(), console).map(drop)
            }
            Command::Loops(arguments) => loops::loops(arguments, console),
            Command::Emit(arguments) => emit::emit(arguments, console),
            Command::Explore(arguments) => explore::explore(arguments, console),
            Command::Debug(arguments) => debug::debug(arguments, console),
            Command::Machine { file, machine } => {
                let machine = match file {
                    Some(file) => load::machine(file, &machine.options(), console)?,
                    None => load::bare_machine(&machine.options(), console)?,
                };
                let describe =
                    if console.format == Format::Json { report::machine::json } else { report::machine::text };
                console.print(&describe(&machine))
            }
            Command::Cache(arguments) => cache::run(arguments, console),
            Command::Fmt(arguments) => fmt::fmt(arguments, console),
            Command::Lsp(_) => lsp::lsp(console),
            Command::Explain { code } => console.print(&code.map_or_else(report::explain::list, report::explain::text)),
            Command::Completions(arguments) => completions::print(arguments, Cli::command(), console),
        }
    }
}

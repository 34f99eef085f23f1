//! The command line.

use crate::compile::{self, assembly::is_assembly};
use crate::diagnostic::{Code, list};
use crate::engine::simd::Simd;
use crate::ir::Schedule;
use crate::machine::coherence::protocol::Protocol;
use crate::run::EngineKind;
use crate::transform::{Choices, Level, Transform};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;
use strum::IntoEnumIterator;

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
    /// The form of reports, diagnostics and statistics
    #[arg(long, global = true, value_enum, default_value_t = Format::Text, help_heading = "Output")]
    pub format: Format,
    /// Whether to use colour; `auto` does on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value_t = ColorChoice::Auto, help_heading = "Output")]
    pub color: ColorChoice,
    /// Leave out warnings and the closing statistics
    #[arg(long, short, global = true, help_heading = "Output")]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// The dependence graphs of `mpas loops`, for Graphviz
    Dot,
    /// The points of `mpas sweep`, for a spreadsheet
    Csv,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program on the modelled machine, or on this computer
    #[command(after_help = "Example:\n  mpas run sum.mpas --arch 'hypercube(4)' --delay 30")]
    Run(Box<Run>),
    /// Run a program over lists of machines and constants, and compare the runs
    Sweep(Box<super::sweep::Sweep>),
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
    Loops(super::loops::Loops),
    /// Print a program as it is at one stage of compilation
    #[command(after_help = "Example:\n  mpas emit stencil.mpas --as asm --set 'VECTOR ON'")]
    Emit {
        #[command(flatten)]
        build: Build,
        /// What to print
        #[arg(long = "as", value_enum, value_name = "STAGE")]
        stage: Stage,
    },
    /// List every output, deadlock and error that a small program can come to, with a schedule for each
    #[command(after_help = "Example:\n  mpas explore dekker.mpas --set 'CONSISTENCY TSO'")]
    Explore(super::explore::Explore),
    /// Run a program under the Multi-Pascal debugger, with its `*` prompt
    #[command(after_help = "Example:\n  mpas debug sum.mpas\n\nHELP at the prompt lists the commands.")]
    Debug(Box<super::debug::Debug>),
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
    Cache(Cache),
    /// Lay programs out in the standard style
    #[command(after_help = "Example:\n  mpas fmt sum.mpas\n  mpas fmt --check labs/")]
    Fmt(super::fmt::Fmt),
    /// Serve an editor, by the Language Server Protocol
    #[command(after_help = "An editor starts this itself; the book shows how to set one up.\n\nExample:\n  mpas lsp")]
    Lsp(super::lsp::Lsp),
    /// Explain an error or a warning, with an example; with no code, list them all
    #[command(after_help = "Example:\n  mpas explain E0204")]
    Explain {
        /// As a diagnostic gives it
        code: Option<Code>,
    },
    /// Print a script that lets a shell complete commands and options
    #[command(after_help = "Example:\n  mpas completions bash > ~/.local/share/bash-completion/completions/mpas")]
    Completions(super::completions::Completions),
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    /// The program after its loops have been rewritten, as valid source
    Source,
    /// The instructions
    Asm,
    /// Cranelift's IR
    Clif,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
#[group(skip)]
pub struct Machine {
    /// Override ARCHITECTURE, as in 'hypercube(4)'
    #[arg(long, value_name = "TOPOLOGY")]
    arch: Vec<String>,
    /// Override DELAY
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    delay: Vec<String>,
    /// Override CONGESTION
    #[arg(long, value_name = "on|off")]
    congestion: Vec<String>,
    /// Override or add any directive, as in 'VECTOR(buses = 1)'
    #[arg(long, value_name = "DIRECTIVE")]
    set: Vec<String>,
    /// Take the machine from the options alone, and no hints from the source
    #[arg(long)]
    ignore_directives: bool,
    /// Override a CONST of the main program
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
}

impl Machine {
    /// Of an option that is given twice, the last counts.
    pub fn options(&self) -> compile::Options {
        self.options_from(|values| &values[values.len().saturating_sub(1)..])
    }

    /// For a sweep, where they are alternatives.
    pub fn all_options(&self) -> compile::Options {
        self.options_from(|values| values)
    }

    fn options_from(&self, pick: fn(&[String]) -> &[String]) -> compile::Options {
        let named = [
            ("--arch", "ARCHITECTURE", &self.arch),
            ("--delay", "DELAY", &self.delay),
            ("--congestion", "CONGESTION", &self.congestion),
        ];
        let named = named.into_iter().flat_map(|(option, name, values)| {
            pick(values).iter().map(move |value| (option.to_owned(), format!("{name} {value}")))
        });
        let directives =
            self.set.iter().map(|directive| ("--set".to_owned(), directive.clone())).chain(named).collect();
        compile::Options { directives, definitions: self.define.clone(), ignore_directives: self.ignore_directives }
    }
}

#[derive(Args)]
pub struct Cache {
    /// A file with one access a line
    pub trace: PathBuf,
    #[arg(long, value_name = "NAME", help = protocol_help())]
    pub protocol: Option<String>,
    /// Print only the totals
    #[arg(long)]
    pub summary: bool,
    /// Write the totals here as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    #[command(flatten)]
    pub machine: Machine,
}

#[derive(Args)]
pub struct Build {
    /// The program
    pub file: PathBuf,
    /// For this computer's cores and vector units, with no model
    #[arg(long)]
    native: bool,
    /// Which of this computer's vector instructions to use [default: the widest]
    #[arg(long, value_enum, requires = "native")]
    simd: Option<Simd>,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", requires = "native", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Turn FOR loops into processes on the modelled machine; --native always may give them threads
    #[arg(long)]
    auto_parallel: bool,
    /// For such loops without a hint: block, cyclic, self, 'chunk 8', guided or trapezoid [default: by the loop]
    #[arg(long, value_name = "NAME", value_parser = |text: &str| Schedule::parse(text, |_| None))]
    schedule: Option<Schedule>,
    /// 0: loops as written; 1: vectors only where no rewrite is needed; 2: everything
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Apply a loop transformation wherever it is legal, even where it does not pay
    #[arg(long, value_enum, value_name = "NAME", value_delimiter = ',')]
    enable: Vec<Transform>,
    /// Never apply a loop transformation
    #[arg(long, value_enum, value_name = "NAME", value_delimiter = ',', hide_possible_values = true)]
    disable: Vec<Transform>,
    /// Allow reals to be added and multiplied in another order, which may change their last digits
    #[arg(long)]
    fast_math: bool,
    #[command(flatten)]
    pub machine: Machine,
}

impl Build {
    pub fn level(&self) -> Level {
        match self.level {
            0 => Level::AsWritten,
            1 => Level::VectorsOnly,
            _ => Level::Full,
        }
    }

    pub fn threads(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }

    pub fn choices(&self) -> Choices {
        let Build { fast_math, schedule, .. } = *self;
        let named = Choices::new(&self.enable, &self.disable);
        let auto_parallel = self.auto_parallel || named.enables_parallel();
        let threads = if self.native { self.threads() } else { 1 };
        Choices { fast_math, auto_parallel, schedule, threads, ..named }
    }

    pub fn destination(&self) -> Result<compile::Destination, String> {
        match self.simd.unwrap_or_else(Simd::best) {
            _ if !self.native => Ok(compile::Destination::Model),
            _ if is_assembly(&self.file) => {
                Err("assembly runs only on the modelled machine, not with --native".to_owned())
            }
            simd if Simd::available().contains(&simd) => Ok(compile::Destination::Host(simd)),
            _ => Err("this computer does not have the vector instructions that --simd asks for".to_owned()),
        }
    }
}

#[derive(Args)]
pub struct Run {
    /// How instructions are run
    #[arg(long, value_enum, default_value_t = EngineKind::Jit)]
    pub engine: EngineKind,
    /// Read this in place of standard input
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Bind a file in the program's heading to a file of yours
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = binding)]
    pub files: Vec<(String, PathBuf)>,
    /// Stop at this model time; natively, after this many microseconds
    #[arg(long, value_name = "TIME")]
    pub time_limit: Option<u64>,
    /// Stop after this much real time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Write the statistics here as JSON, however the run ends
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Put every access to memory in order, not only the contended ones; the results are the same, and come more slowly
    #[arg(long, conflicts_with = "native")]
    pub order_every_access: bool,
    /// Show when each vector instruction starts and ends, and what it waits for
    #[arg(long, conflicts_with = "native")]
    pub timing: bool,
    /// Show the registers and the memory of a .s file at its end; or only some, as in --dump=A,R1,V2
    #[arg(long, value_name = "NAMES", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    pub dump: Option<Vec<String>>,
    /// Run it again with every process on one scalar processor, and give the speed-up over that
    #[arg(long, conflicts_with = "native")]
    pub baseline: bool,
    /// Report the data races of this run
    #[arg(long, conflicts_with = "native")]
    pub races: bool,
    #[command(flatten)]
    pub build: Build,
    #[command(flatten)]
    pub charts: super::charts::Charts,
}

fn protocol_help() -> String {
    let snooping = Protocol::iter().filter(|it| !it.needs_network());
    format!("Override COHERENCE: {}", list(&Vec::from_iter(snooping.map(|it| it.to_string().to_lowercase())), "or"))
}

pub fn binding(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("expected NAME=PATH")?;
    Ok((name.trim().to_owned(), path.into()))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| "expected a number of seconds".to_owned())
}

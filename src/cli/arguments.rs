//! The groups of options that several commands share.

use crate::compile::{self, assembly::is_assembly};
use crate::ir::Schedule;
use crate::isa::Simd;
use crate::transform::{Choices, Level, Transform};
use clap::{Args, ColorChoice, ValueEnum};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[group(skip)]
pub struct Style {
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

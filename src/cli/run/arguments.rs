//! The options of `mpas run`.

use super::charts::Charts;
use crate::cli::arguments::{Build, binding, seconds};
use crate::run::EngineKind;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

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
    pub charts: Charts,
}

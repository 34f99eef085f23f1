//! `mpas sweep`

mod outcome;
mod point;
mod pool;
mod watch;

use super::arguments::{Build, Format, binding, seconds};
use super::console::Console;
use super::load::SourceFile;
use super::{Done, input, outputs};
use crate::compile::{Destination, Options};
use crate::limits;
use crate::report::html::placeholder;
use crate::report::html::sweep::page;
use crate::report::sweep as report;
use crate::run::EngineKind;
use crate::source::Sources;
use crate::sweep::Point;
use crate::sweep::grid::{Grid, Plan};
use clap::Args;
use clap::builder::Resettable::Reset;
use outcome::{is_hopeless, show_diagnostics};
use point::Runner;
use std::path::PathBuf;
use std::time::Duration;

const HELP: &str = "\
--processors, --arch, --delay, --congestion, --set and -D repeat, or take lists and ranges:
  10,100   0..6   0..100:25 (in steps of 25)   1..64:x2 (doubling)
Values of one setting are alternatives, and different settings are crossed.

Examples:
  mpas sweep sum.mpas --arch 'hypercube(0..6)' --arch 'ring(64)' --delay 10,100
  mpas sweep sum.mpas --processors 4,16,64 --arch ring,mesh2,hypercube --html sum.html
  mpas sweep sum.mpas --set 'CACHE(size = 1024..8192:x2, ways = 1,2)' --format csv";

#[derive(Args)]
#[command(after_help = HELP)]
#[command(mut_arg("native", |it| it.hide(true)), mut_arg("simd", |it| it.hide(true)))]
#[command(mut_arg("threads", |it| it.requires(Reset).help("How many points to run at once [default: one for each core]")))]
pub struct Sweep {
    /// The sizes of the machine, for the program's own topology or for the bare names in --arch
    #[arg(long, value_name = "COUNTS")]
    processors: Vec<String>,
    /// Read this in place of standard input; every point gets all of it
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Bind a file in the program's heading; every point gets a copy, and what it writes there is dropped
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = binding)]
    files: Vec<(String, PathBuf)>,
    /// Leave out the runs on one scalar processor that speed-up is measured against
    #[arg(long)]
    no_baseline: bool,
    /// How instructions are run
    #[arg(long, value_enum, default_value_t = EngineKind::Jit)]
    engine: EngineKind,
    /// Stop each point at this model time
    #[arg(long, value_name = "TIME")]
    time_limit: Option<u64>,
    /// Stop each point after this much real time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Count the data races of each point
    #[arg(long)]
    races: bool,
    /// Write the statistics here too, as --format json would print them
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write a page of plots here
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    build: Build,
}

pub fn sweep(arguments: &Sweep, console: &mut Console) -> Done {
    if arguments.build.destination() != Ok(Destination::Model) {
        return Err(console.refuse("a sweep runs on the modelled machine, not with --native"));
    }
    let (file, console) = (SourceFile::read(&arguments.build.file, console)?, &*console);
    let runner = Runner::new(arguments, console, &file);
    if let Some(path) = &arguments.input {
        let input = input::whole(Some(path), limits::REPLAYED_BYTES).map_err(|message| console.refuse(message))?;
        runner.input.get_or_init(|| Ok(input));
    }
    arguments.reserve_outputs(console)?;
    let plans = plans(arguments, &file, console)?;
    let outcomes = pool::run(&plans, &runner)?;
    if let Some(Err(message)) = runner.input.get() {
        return Err(console.refuse(message));
    }
    let (failure, is_hopeless) = (outcomes.iter().filter_map(|it| it.blame).max(), is_hopeless(&outcomes));
    show_diagnostics(&outcomes, console);
    if !is_hopeless {
        show(&runner.with_baselines(outcomes), arguments, console)?;
    }
    failure.map_or(Ok(()), Err)
}

fn plans(arguments: &Sweep, file: &SourceFile, console: &Console) -> Done<Vec<Plan>> {
    let options = arguments.build.machine.all_options();
    let mut grid = Grid::new(&options, &arguments.processors).map_err(|message| console.refuse(message))?;
    if grid.lacks_family() {
        let own = Options { ignore_directives: options.ignore_directives, ..Options::default() };
        let mut sources = Sources::default();
        let (machine, _) = file.machine(&own, &mut sources).map_err(|errors| console.about(sources).errors(&errors))?;
        grid.use_family(&machine.topology.name().to_lowercase());
    }
    grid.plans().map_err(|message| console.refuse(message))
}

fn show(points: &[Point], arguments: &Sweep, console: &Console) -> Done {
    let findings = report::Findings::new(points);
    outputs::write(&arguments.stats, || findings.json(), console)?;
    outputs::write(&arguments.html, || page(&arguments.build.file.display().to_string(), &findings), console)?;
    match console.format {
        Format::Json => console.print(&findings.json()),
        Format::Csv => {
            console.print(&findings.csv())?;
            console.remark(&if console.is_quiet { String::new() } else { findings.remarks() });
            Ok(())
        }
        Format::Text | Format::Dot => console.print(&(findings.table() + &findings.remarks())),
    }
}

impl Sweep {
    fn reserve_outputs(&self, console: &Console) -> Done {
        let uses = [&self.build.file].into_iter().chain(&self.input).chain(self.files.iter().map(|(_, path)| path));
        outputs::check(&[("--stats", &self.stats), ("--html", &self.html)], uses, console)?;
        outputs::reserve(&self.stats, "[]\n", console)?;
        outputs::reserve(&self.html, &placeholder(&self.build.file.display().to_string()), console)
    }
}

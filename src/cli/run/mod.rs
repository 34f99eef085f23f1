//! `mpas run`

mod arguments;
mod baseline;
mod charts;
mod slow_input;
mod tables;

pub use arguments::Run;

use super::arguments::Format;
use super::console::Console;
use super::progress::ProgressLine;
use super::{Done, Failure, load, outputs, terminal, watchdog};
use crate::compile::assembly::is_assembly;
use crate::compile::{Checked, Destination, Wishes};
use crate::diagnostic::Diagnostic;
use crate::engine::warm_up::WARM_UP;
use crate::isa::Executable;
use crate::machine;
use crate::machine::description::Description;
use crate::report::ending::{self, Wording};
use crate::report::statistics::{self, Status};
use crate::run::{self, Settings, Statistics};
use crate::runtime::files::{self, FileFault, Input, Output, Streams};
use crate::runtime::outcome::{Ending, Fault};
use baseline::SecondRun;
use slow_input::SlowInput;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, IsTerminal};
use std::time::Duration;

pub fn run(arguments: &Run, console: &mut Console) -> Done {
    let destination = arguments.build.destination().map_err(|message| console.refuse(message))?;
    arguments.check_outputs(console)?;
    arguments.charts.reserve(&arguments.build.file, console)?;
    let nothing = statistics::json(&Statistics::none(destination), Status::Error, &console.sources);
    outputs::reserve(&arguments.stats, &nothing, console)?;
    let built = build(arguments, destination, console);
    let (mut executable, mut machine, mut baseline) =
        built.inspect_err(|_| _ = outputs::write(&arguments.stats, || nothing, console))?;
    arguments.charts.prepare(&mut executable, &mut machine, &console.sources);
    let progress = ProgressLine::default();
    let streams = streams(arguments, &executable, &progress).map_err(|message| console.refuse(message))?;
    let streams = arguments.charts.listen_to(streams);

    let settings = Settings {
        destination,
        engine: arguments.engine,
        threads: arguments.build.choices().threads,
        warm_up: WARM_UP,
        time_limit: arguments.time_limit,
    };
    let native_limit = arguments.time_limit.filter(|_| destination != Destination::Model).map(Duration::from_micros);
    let timeout = arguments.timeout.into_iter().chain(native_limit).min();
    let console = &*console;
    let last_words = |cause| {
        console
            .remark(&format!("error: the run was stopped by {cause} while it waited for a file or for its reader\n"));
        _ = write_statistics(arguments, &Statistics::none(destination), Status::Limit, console);
    };
    let (outcome, cause) = watchdog::watch(timeout, last_words, |interrupt| {
        let first = |streams: Streams| run::run(&executable, &machine, settings, streams, interrupt);
        let run = || match &mut baseline {
            Some(baseline) => baseline.after(first, streams, arguments, &machine, interrupt),
            None => first(streams),
        };
        if console.shows_progress() { progress.during(&interrupt.progress, run) } else { run() }
    });
    let (ending, figures) = outcome.map_err(|reason| console.refuse(format!("{reason}; try --engine interpreter")))?;

    let interruption = &cause.map(|cause| cause.to_string()).unwrap_or_default();
    let error = Wording { executable: &executable, sources: &console.sources, interruption }.ending(&ending);
    let error = error.or_else(|| baseline?.failure(interruption, console));
    if !has_reader_left(&ending) {
        tables::show(arguments, &executable, &figures, console);
        show_ending(&ending, error.as_ref(), &executable, &figures, console);
    }
    let charts = arguments.charts.show((&executable, &machine), &figures, error.as_ref(), console);
    write_statistics(arguments, &figures, ending::status(&ending), console).and(charts)?;
    if error.is_none() || has_reader_left(&ending) { Ok(()) } else { Err(Failure::Run) }
}

/// As `head` does, once it has had all that it wants. That is no failure.
fn has_reader_left(ending: &Ending) -> bool {
    let Ending::Failed(Fault::File(FileFault::Host(None, error)), _) = ending else { return false };
    error.kind() == ErrorKind::BrokenPipe
}

/// `error` says why the run, or its baseline, did not finish.
fn show_ending(
    ending: &Ending,
    error: Option<&Diagnostic>,
    executable: &Executable,
    figures: &Statistics,
    console: &Console,
) {
    if let Statistics::Model(machine::Statistics { races: Some(races), .. }) = figures {
        console.races(races, executable);
    }
    error.iter().for_each(|error| console.diagnostic(error));
    match console.format {
        _ if console.is_quiet => {}
        Format::Json => console.remark(&statistics::json(figures, ending::status(ending), &console.sources)),
        _ if matches!(ending, Ending::Failed(..)) => {}
        _ => console.remark(&format!("\n{}", statistics::text(figures, &console.sources))),
    }
    error.iter().for_each(|&error| console.point_to_explanation(std::slice::from_ref(error)));
}

fn build<'a>(
    arguments: &'a Run,
    destination: Destination,
    console: &mut Console,
) -> Done<(Executable, Description, Option<SecondRun<'a>>)> {
    let Run { order_every_access, races: find_races, timing: keeps_timetable, ref build, .. } = *arguments;
    let wishes = Wishes {
        order_every_access,
        keeps_timetable,
        find_races,
        marks_statements: false,
        shown: arguments.dump.clone(),
    };
    if is_assembly(&build.file) && arguments.baseline {
        return Err(console.refuse("--baseline is for Pascal, since assembly has no scalar version"));
    } else if is_assembly(&build.file) {
        return load::assembly(&build.file, &build.machine.options(), &wishes, console)
            .map(|it| (it.executable, it.machine, None));
    } else if arguments.dump.is_some() {
        return Err(console.refuse("--dump is for a .s file; `mpas emit --as asm` makes one"));
    }
    let mut checked = Checked { wishes, ..load::to_build(build, console)? };
    let baseline = arguments.baseline.then(|| SecondRun::new(&checked, arguments));
    let baseline = baseline.transpose().map_err(|message| console.refuse(message))?;
    Ok((checked.build(destination, build.level()), checked.machine, baseline))
}

impl Run {
    fn check_outputs(&self, console: &Console) -> Done {
        let uses = [&self.build.file].into_iter().chain(&self.input).chain(self.files.iter().map(|(_, path)| path));
        let all = [("--stats", &self.stats), ("--html", &self.charts.html), ("--trace", &self.charts.trace)];
        outputs::check(&all, uses, console)
    }
}

fn write_statistics(arguments: &Run, figures: &Statistics, status: Status, console: &Console) -> Done {
    outputs::write(&arguments.stats, || statistics::json(figures, status, &console.sources), console)
}

fn streams(arguments: &Run, executable: &Executable, progress: &ProgressLine) -> Result<Streams<'static>, String> {
    let input: Input = match &arguments.input {
        Some(path) if path.is_dir() => return Err(format!("cannot read {}: it is a folder", path.display())),
        Some(path) => {
            let file = File::open(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            Box::new(BufReader::new(SlowInput::new(file)))
        }
        None => Box::new(BufReader::new(progress.beside(SlowInput::new(io::stdin())))),
    };
    // Standard output shows each line as it comes, which only a person needs.
    let output: Output = if io::stdout().is_terminal() {
        Box::new(progress.beside(terminal::output()))
    } else {
        Box::new(BufWriter::with_capacity(1 << 16, progress.beside(io::stdout())))
    };
    Ok(Streams { input, output, bound: files::bind(&arguments.files, executable)? })
}

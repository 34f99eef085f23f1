//! `mpas run`

use super::arguments::{Format, Run};
use super::baseline::SecondRun;
use super::console::Console;
use super::input::SlowInput;
use super::progress::ProgressLine;
use super::watchdog::{self, Cause};
use super::{Done, Failure, assembly, load_to_build, terminal};
use crate::compile::assembly::is_assembly;
use crate::compile::{Checked, Destination, Wishes};
use crate::engine::warm_up::WARM_UP;
use crate::isa::Executable;
use crate::machine;
use crate::machine::description::Description;
use crate::report::ending::{self, Wording};
use crate::report::statistics::{self, Status};
use crate::run::{self, Settings, Statistics};
use crate::runtime::files::{FileFault, Input, Output, Streams};
use crate::runtime::outcome::{Ending, Fault};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, IsTerminal};
use std::path::{Path, absolute};
use std::time::Duration;

pub fn run(arguments: &Run, console: &mut Console) -> Done {
    let destination = arguments.build.destination().map_err(|message| console.refuse(message))?;
    arguments.check_outputs().map_err(|message| console.refuse(message))?;
    arguments.charts.reserve(&arguments.build.file, console)?;
    // Written now too, so that a bad path shows before a long run, and no earlier run's figures stay.
    write_statistics(arguments, &Statistics::none(destination), Status::Error, console)?;
    let (mut executable, mut machine, mut baseline) = build(arguments, destination, console)?;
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
    let deadline = arguments.timeout.into_iter().chain(native_limit).min();
    let describe = |cause| match (cause, deadline) {
        (Cause::Deadline, Some(time)) => format!("the timeout of {} seconds", time.as_secs_f64()),
        _ => "Ctrl-C".to_owned(),
    };
    let console = &*console;
    let last_words = |cause| {
        console.remark(&format!(
            "error: the run was stopped by {} while it waited for a file or for its reader\n",
            describe(cause)
        ));
        _ = write_statistics(arguments, &Statistics::none(destination), Status::Limit, console);
    };
    let (outcome, cause) = watchdog::watch(deadline, last_words, |interrupt| {
        let first = |streams: Streams| run::run(&executable, &machine, settings, streams, interrupt);
        let run = || match &mut baseline {
            Some(baseline) => baseline.after(first, streams, arguments, &machine, interrupt),
            None => first(streams),
        };
        if console.shows_progress() { progress.during(&interrupt.progress, run) } else { run() }
    });
    let (ending, figures) = outcome.map_err(|reason| console.refuse(format!("{reason}; try --engine interpreter")))?;

    let reader_left = match &ending {
        Ending::Failed(Fault::File(FileFault::Host(None, error)), _) => error.kind() == ErrorKind::BrokenPipe,
        _ => false,
    };
    let status = ending::status(&ending);
    let interruption = &cause.map(describe).unwrap_or_default();
    let baseline_error = baseline.and_then(|baseline| baseline.failure(interruption, console));
    let error = Wording { executable: &executable, sources: &console.sources, interruption }.ending(&ending);
    if !reader_left {
        assembly::show(arguments, &executable, &figures, console);
        if let Statistics::Model(machine::Statistics { races: Some(races), .. }) = &figures {
            console.races(races, &executable);
        }
        error.iter().chain(&baseline_error).for_each(|diagnostic| console.diagnostic(diagnostic));
        match console.format {
            _ if console.is_quiet => {}
            Format::Json => console.remark(&statistics::json(&figures, status, &console.sources)),
            Format::Text if matches!(ending, Ending::Failed(..)) => {}
            Format::Text | Format::Dot | Format::Csv => {
                console.remark(&format!("\n{}", statistics::text(&figures, &console.sources)))
            }
        }
        console.point_to_explanation(error.as_slice());
    }
    let charts = arguments.charts.show((&executable, &machine), &figures, error.as_ref(), console);
    write_statistics(arguments, &figures, status, console).and(charts)?;
    if status == Status::Ok && baseline_error.is_none() || reader_left { Ok(()) } else { Err(Failure::Run) }
}

fn build(
    arguments: &Run,
    destination: Destination,
    console: &mut Console,
) -> Done<(Executable, Description, Option<SecondRun>)> {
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
        return assembly::load(&build.file, &build.machine, &wishes, console)
            .map(|it| (it.executable, it.machine, None));
    } else if arguments.dump.is_some() {
        return Err(console.refuse("--dump is for a .s file; `mpas emit --as asm` makes one"));
    }
    let mut checked = Checked { wishes, ..load_to_build(build, console)? };
    let baseline = arguments.baseline.then(|| SecondRun::new(&checked, arguments));
    Ok((checked.build(destination, build.level()), checked.machine, baseline))
}

impl Run {
    /// The user's files that the run reads or writes.
    fn paths(&self) -> impl Iterator<Item = &Path> {
        let bound = self.files.iter().map(|(_, path)| path);
        [&self.build.file].into_iter().chain(&self.input).chain(bound).map(AsRef::as_ref)
    }

    /// No report may take the place of a file that the run uses, or of another report.
    fn check_outputs(&self) -> Result<(), String> {
        // Where there is such a name, it leads to a file that the shell has made the input.
        let mut used = Vec::from_iter(self.paths().chain([Path::new("/dev/stdin")]));
        for (option, path) in [("--stats", &self.stats), ("--html", &self.charts.html), ("--trace", &self.charts.trace)]
        {
            let Some(path) = path.as_deref() else { continue };
            let will_be_same = |other: &Path| !path.exists() && absolute(path).ok() == absolute(other).ok();
            if used.iter().any(|other| is_same_file(other, path) || will_be_same(other)) {
                return Err(format!("{option} would overwrite {}, which the run uses", path.display()));
            } else if path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("mpas")) {
                return Err(format!("{option} would overwrite {}, which is a program or a unit", path.display()));
            }
            used.push(path);
        }
        Ok(())
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

fn write_statistics(arguments: &Run, figures: &Statistics, status: Status, console: &Console) -> Done {
    let Some(path) = &arguments.stats else { return Ok(()) };
    std::fs::write(path, statistics::json(figures, status, &console.sources))
        .map_err(|error| console.refuse(format!("cannot write {}: {error}", path.display())))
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
    let bind =
        |(name, path): &(String, std::path::PathBuf)| executable.external_file(name).map(|at| (at, path.clone()));
    Ok(Streams { input, output, bound: arguments.files.iter().map(bind).collect::<Result<_, _>>()? })
}

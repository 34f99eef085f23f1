//! Runs one point of a sweep as `mpas run` would, and its baseline unless another point has the same.

use super::Sweep;
use super::outcome::{Outcome, failure, plain_failure};
use super::watch::Watch;
use crate::cli::arguments::Format;
use crate::cli::console::Console;
use crate::cli::copies::Copies;
use crate::cli::load::SourceFile;
use crate::cli::watchdog::Cause;
use crate::cli::{Failure, input};
use crate::compile::assembly::{Assembled, is_assembly};
use crate::compile::{Checked, Destination, Options, Wishes};
use crate::diagnostic::Diagnostic;
use crate::isa::Executable;
use crate::limits;
use crate::machine::description::Description;
use crate::machine::{self, Time};
use crate::report::ending::{self, Wording};
use crate::report::statistics::{self, Status};
use crate::run::{self, Settings, Statistics};
use crate::runtime::files::{self, Streams};
use crate::runtime::outcome::{Ending, Stop};
use crate::source::Sources;
use crate::sweep::baseline::{self, Baseline};
use crate::sweep::grid::Plan;
use crate::sweep::{self, Point, Printed};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::Value;
use std::sync::OnceLock;

pub struct Runner<'a> {
    pub arguments: &'a Sweep,
    pub console: &'a Console,
    file: &'a SourceFile<'a>,
    /// Standard input is left alone until a point turns out to have a use for it.
    pub input: OnceLock<Result<Vec<u8>, String>>,
    /// By their fingerprints; `None` while one runs.
    baselines: Mutex<FxHashMap<u128, Option<Result<Time, sweep::Failure>>>>,
}

struct Built {
    executable: Executable,
    machine: Description,
    warnings: Vec<Diagnostic>,
    baseline: Option<Baseline>,
}

struct Ran {
    statistics: Statistics,
    status: Status,
    output: sweep::Output,
    /// In a word or two, and in full.
    failure: Option<(&'static str, Diagnostic)>,
}

impl<'a> Runner<'a> {
    pub fn new(arguments: &'a Sweep, console: &'a Console, file: &'a SourceFile<'a>) -> Runner<'a> {
        Runner { arguments, console, file, input: OnceLock::new(), baselines: Mutex::default() }
    }

    fn build(&self, options: &Options, sources: &mut Sources) -> Result<Built, Vec<Diagnostic>> {
        let Sweep { ref build, races: find_races, no_baseline, time_limit, .. } = *self.arguments;
        let wishes = Wishes { find_races, ..Wishes::default() };
        if is_assembly(&build.file) {
            let Assembled { executable, machine, warnings } = self.file.assemble(options, &wishes, sources)?;
            return Ok(Built { executable, machine, warnings, baseline: None });
        }
        let mut checked = Checked { choices: build.choices(), wishes, ..self.file.analyse(options, sources)? };
        let baseline = (!no_baseline).then(|| Baseline::new(&checked, build.level(), time_limit));
        let executable = checked.build(Destination::Model, build.level());
        Ok(Built { executable, machine: checked.machine, warnings: checked.warnings, baseline })
    }

    pub fn point(&self, plan: &Plan, watch: &Watch) -> Outcome {
        let mut outcome = match &plan.options {
            Err(reason) => Outcome::unstarted(Failure::Call, Status::Error, plain_failure("no such machine", reason)),
            Ok(_) if watch.is_cancelled() => {
                let failure = plain_failure("not run", "the sweep was stopped by Ctrl-C");
                Outcome::unstarted(Failure::Run, Status::Limit, failure)
            }
            Ok(options) => self.build_and_run(options, watch),
        };
        outcome.point.settings = plan.settings.clone();
        outcome
    }

    fn build_and_run(&self, options: &Options, watch: &Watch) -> Outcome {
        let mut sources = Sources::default();
        let Built { executable, machine, warnings, baseline } = match self.build(options, &mut sources) {
            Ok(built) => built,
            Err(errors) => {
                let (cause, console) = (failure("error", &errors[0], &sources), self.console.about(sources));
                let outcome = Outcome::unstarted(console.blame(&errors), Status::Error, cause);
                let errors = errors.iter().take(limits::DIAGNOSTICS).map(|error| console.text(error)).collect();
                return Outcome { errors, ..outcome };
            }
        };
        let console = self.console.about(sources);
        let sources = &console.sources;
        let ran = match self.run(&executable, &machine, self.arguments.time_limit, sources, watch) {
            Ok(ran) => ran,
            Err(reason) => return Outcome::unstarted(Failure::Call, Status::Error, plain_failure("error", &reason)),
        };
        let Statistics::Model(machine::Statistics { processors_used, .. }) = ran.statistics else {
            unreachable!("a sweep runs on the model")
        };
        let mut statistics = statistics::object(&ran.statistics, ran.status, sources);
        if self.console.format != Format::Json && self.arguments.stats.is_none() {
            drop_lists(&mut statistics);
        }
        let processors = baseline::processors(&machine, options, processors_used);
        statistics::add_efficiency(&mut statistics, processors);
        let warning = |it: &Diagnostic| (format!("{} {}", it.code, sources.place(it.span)), console.text(it));
        Outcome {
            blame: ran.failure.is_some().then_some(Failure::Run),
            warnings: warnings
                .iter()
                .take(if console.is_quiet { 0 } else { limits::DIAGNOSTICS })
                .map(warning)
                .collect(),
            errors: ran.failure.iter().map(|(_, diagnostic)| console.text(diagnostic)).collect(),
            baseline: baseline.filter(|_| ran.failure.is_none()).map(|it| self.run_baseline(&it, sources, watch)),
            point: Point {
                processors: Some(processors),
                family: machine.topology.name().to_lowercase(),
                statistics,
                output: ran.output,
                failure: ran.failure.map(|(kind, diagnostic)| failure(kind, &diagnostic, sources)),
                ..Point::default()
            },
        }
    }

    /// The first point to need a baseline runs it, and the others do not wait.
    fn run_baseline(&self, baseline: &Baseline, sources: &Sources, watch: &Watch) -> u128 {
        let (fingerprint, mut is_first) = (baseline.fingerprint(sources), false);
        self.baselines.lock().entry(fingerprint).or_insert_with(|| {
            is_first = true;
            None
        });
        if is_first {
            let time = match self.run(&baseline.executable, &baseline.machine, baseline.time_limit, sources, watch) {
                Ok(Ran { failure: Some((kind, diagnostic)), .. }) => Err(failure(kind, &diagnostic, sources)),
                Ok(Ran { statistics: Statistics::Model(statistics), .. }) => Ok(statistics.parallel_time),
                Ok(_) => unreachable!("a sweep runs on the model"),
                Err(reason) => Err(plain_failure("error", &reason)),
            };
            self.baselines.lock().insert(fingerprint, Some(time));
        }
        fingerprint
    }

    fn run(
        &self,
        executable: &Executable,
        machine: &Description,
        time_limit: Option<Time>,
        sources: &Sources,
        watch: &Watch,
    ) -> Result<Ran, String> {
        let input = match input::is_read_by(executable) {
            true => self
                .input
                .get_or_init(|| watch.line.without(|| input::whole(None, limits::REPLAYED_BYTES)))
                .as_deref()?,
            false => &[],
        };
        let (mut printed, settings) = (Printed::default(), Settings::model(self.arguments.engine, time_limit));
        let copies = Copies::of(&self.arguments.files)?;
        let bound = files::bind(&copies.files, executable)?;
        let streams = Streams { input: Box::new(input), output: Box::new(&mut printed), bound };
        let (ending, statistics) =
            watch.during(|interrupt| run::run(executable, machine, settings, streams, interrupt))?;
        let ending = copies.name_original(ending);
        let cause = watch.cause();
        let kind = match ending {
            Ending::Stopped(Stop::Interrupt, _) if cause == Cause::CtrlC => "stopped",
            Ending::Stopped(Stop::Interrupt, _) => "timeout",
            Ending::Stopped(..) => "time limit",
            Ending::Deadlock(_) => "deadlock",
            _ => "run-time error",
        };
        let wording = Wording { executable, sources, interruption: &cause.to_string() };
        let failure = wording.ending(&ending).map(|it| (kind, it));
        Ok(Ran { statistics, status: ending::status(&ending), output: printed.finish(), failure })
    }

    /// Once all have been run.
    pub fn with_baselines(&self, outcomes: Vec<Outcome>) -> Vec<Point> {
        let baselines = self.baselines.lock();
        let complete = |Outcome { mut point, baseline, .. }| {
            match (baseline.and_then(|fingerprint| baselines[&fingerprint].clone()), point.processors) {
                (Some(Ok(time)), Some(processors)) => {
                    statistics::add_baseline(&mut point.statistics, machine::Baseline { time, processors })
                }
                (time, _) => point.baseline_failure = time.and_then(Result::err),
            }
            point
        };
        outcomes.into_iter().map(complete).collect()
    }
}

/// The lists of links and lines are long, and only JSON shows them.
fn drop_lists(statistics: &mut Value) {
    if let Some(object) = statistics.as_object_mut() {
        object.retain(|_, value| !value.is_array());
        object.values_mut().for_each(drop_lists);
    }
}

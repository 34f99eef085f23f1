//! `mpas run --baseline`

use super::arguments::Run;
use crate::cli::console::Console;
use crate::cli::copies::Copies;
use crate::compile::Checked;
use crate::diagnostic::Diagnostic;
use crate::machine::{self, description::Description};
use crate::report::ending::Wording;
use crate::run::{self, Settings, Statistics};
use crate::runtime::files::{self, Streams};
use crate::runtime::interrupt::Interrupt;
use crate::runtime::outcome::Ending;
use crate::runtime::tape::Tape;
use crate::sweep::baseline::{self, Baseline};
use std::io;

/// The run that follows the one which the user sees.
pub struct SecondRun<'a> {
    baseline: Baseline,
    /// Made before the first run can change the files.
    copies: Copies<'a>,
    failure: Option<Ending>,
}

impl<'a> SecondRun<'a> {
    pub fn new(checked: &Checked, arguments: &'a Run) -> Result<SecondRun<'a>, String> {
        let baseline = Baseline::new(checked, arguments.build.level(), arguments.time_limit);
        Ok(SecondRun { baseline, copies: Copies::of(&arguments.files)?, failure: None })
    }

    /// Makes the first run. If that finishes, this one reads the same input, and its time joins that one's figures.
    pub fn after(
        &mut self,
        first: impl FnOnce(Streams) -> Result<(Ending, Statistics), String>,
        streams: Streams,
        arguments: &Run,
        machine: &Description,
        interrupt: &Interrupt,
    ) -> Result<(Ending, Statistics), String> {
        let (baseline, mut tape) = (&self.baseline, Tape::new(streams.input, streams.output));
        let mut first = first(Streams { bound: streams.bound, ..tape.rewind().map_err(|error| error.to_string())? })?;
        let (Ending::Finished, Statistics::Model(figures)) = &mut first else { return Ok(first) };
        let bound = files::bind(&self.copies.files, &baseline.executable)?;
        let streams =
            Streams { output: Box::new(io::sink()), bound, ..tape.rewind().map_err(|error| error.to_string())? };
        let settings = Settings::model(arguments.engine, baseline.time_limit);
        match run::run(&baseline.executable, &baseline.machine, settings, streams, interrupt)? {
            (Ending::Finished, Statistics::Model(alone)) => {
                let processors =
                    baseline::processors(machine, &arguments.build.machine.options(), figures.processors_used);
                figures.baseline = Some(machine::Baseline { time: alone.parallel_time, processors });
            }
            (ending, _) => self.failure = Some(self.copies.name_original(ending)),
        }
        Ok(first)
    }

    pub fn failure(&self, interruption: &str, console: &Console) -> Option<Diagnostic> {
        let wording = Wording { executable: &self.baseline.executable, sources: &console.sources, interruption };
        let failure = wording.ending(self.failure.as_ref()?)?;
        Some(failure.note("this was in the baseline, with every process on one processor; the run itself had finished"))
    }
}

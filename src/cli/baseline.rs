//! `mpas run --baseline`

use super::arguments::Run;
use super::console::Console;
use crate::compile::Checked;
use crate::diagnostic::Diagnostic;
use crate::limits::REPLAYED_BYTES;
use crate::machine::{self, description::Description};
use crate::report::ending::Wording;
use crate::run::{self, Settings, Statistics};
use crate::runtime::files::{Input, Streams};
use crate::runtime::outcome::Ending;
use crate::runtime::request::Interrupt;
use crate::sweep::baseline::{self, Baseline};
use parking_lot::Mutex;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

/// The run that follows the one which the user sees.
pub struct SecondRun {
    baseline: Baseline,
    /// What the first has read.
    input: Arc<Mutex<Vec<u8>>>,
    failure: Option<Ending>,
}

struct Recorder(Input<'static>, Arc<Mutex<Vec<u8>>>);

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (length, mut kept) = (self.0.read(buffer)?, self.1.lock());
        kept.extend(&buffer[..length]);
        if kept.len() as u64 > REPLAYED_BYTES {
            return Err(io::Error::other(super::input::too_long("it", REPLAYED_BYTES)));
        }
        Ok(length)
    }
}

impl SecondRun {
    pub fn new(checked: &Checked, arguments: &Run) -> SecondRun {
        let baseline = Baseline::new(checked, arguments.build.level(), arguments.time_limit);
        SecondRun { baseline, input: Arc::default(), failure: None }
    }

    /// The streams for the first run.
    pub fn listen_to(&self, streams: Streams<'static>) -> Streams<'static> {
        Streams { input: Box::new(BufReader::new(Recorder(streams.input, self.input.clone()))), ..streams }
    }

    /// Runs it if the first has finished, and adds its time to that one's figures.
    pub fn follow(
        &mut self,
        mut first: (Ending, Statistics),
        arguments: &Run,
        machine: &Description,
        interrupt: &Interrupt,
    ) -> Result<(Ending, Statistics), String> {
        let (Ending::Finished, Statistics::Model(figures)) = &mut first else { return Ok(first) };
        let (baseline, input) = (&self.baseline, self.input.lock());
        let streams = Streams { input: Box::new(&input[..]), output: Box::new(io::sink()), bound: Default::default() };
        let settings = Settings::model(arguments.engine, baseline.time_limit);
        match run::run(&baseline.executable, &baseline.machine, settings, streams, interrupt)? {
            (Ending::Finished, Statistics::Model(alone)) => {
                let processors =
                    baseline::processors(machine, &arguments.build.machine.options(), figures.processors_used);
                figures.baseline = Some(machine::Baseline { time: alone.parallel_time, processors });
            }
            (ending, _) => self.failure = Some(ending),
        }
        Ok(first)
    }

    pub fn failure(&self, interruption: &str, console: &Console) -> Option<Diagnostic> {
        let wording = Wording { executable: &self.baseline.executable, sources: &console.sources, interruption };
        let failure = wording.ending(self.failure.as_ref()?)?;
        Some(failure.note("this was in the baseline, with every process on one processor; the run itself had finished"))
    }
}

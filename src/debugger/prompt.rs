//! The loop that takes commands, and the runs that they start and replay.

use super::command::{self, Command};
use super::run::{Run, with_run};
use super::session::{Next, Session, Start};
use super::trace::Trace;
use super::{Reply, breakpoints, completion, help, inquiry, motion};
use crate::machine::description::Description;
use crate::runtime::files::{self, Streams};
use crate::runtime::tape::{Tape, TapedDisk};
use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;

impl Session<'_> {
    pub fn serve(&mut self) -> Reply<()> {
        let (mut next, mut traces) = (Next::preview(String::new()), Vec::new());
        while let Next::Restart(input, output, start) = next {
            let (compiled, mut tape, disk) = (self.compiled.clone(), Tape::new(input, output), TapedDisk::default());
            next = Next::Replay(start);
            while let Next::Replay(start) = next {
                let machine = Description { record: self.settings.record(), ..compiled.machine.clone() };
                let streams = tape.rewind().map_err(|error| format!("cannot read the input again: {error}"))?;
                let streams = Streams { bound: files::bind(self.setup.files, &compiled.executable)?, ..streams };
                let ctrl_c = self.setup.ctrl_c;
                let attend = |run: &mut Run| self.attend(run, start, &mut traces);
                next = match with_run(&compiled, &machine, streams, disk.rewind(), ctrl_c, attend)? {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => Next::Exit,
                    next => next.map_err(|error| format!("cannot use the standard input or output: {error}"))?,
                };
            }
        }
        Ok(())
    }

    /// Takes commands for as long as they are for this run. `traces` pass from each run to the next.
    fn attend(&mut self, run: &mut Run, start: Start, traces: &mut Vec<Trace>) -> io::Result<Next> {
        let mut next = self.start(run, start, std::mem::take(traces));
        while let Next::Say(text) = next {
            self.terminal.say(&text)?;
            let Some(line) = self.terminal.command(|| completion::names(run))? else { return Ok(Next::Exit) };
            self.setup.ctrl_c.store(false, Relaxed);
            let done = command::parse(&line).and_then(|command| self.execute(command, run));
            next = done.unwrap_or_else(|refusal| Next::Say(refusal + "\n"));
        }
        traces.append(&mut run.traces_mut().live);
        Ok(next)
    }

    fn execute(&mut self, command: Command, run: &mut Run) -> Reply<Next> {
        let settings = &mut self.settings;
        let text = match command {
            Command::Exit => return Ok(Next::Exit),
            Command::Move(motion) => return self.make(motion, run),
            Command::Directive(directive) => return self.set_directive(directive, run),
            Command::Profile(profile) => return self.set_profile(profile, run),
            Command::Utilization(processors) => return self.utilization(processors, run),
            Command::Nothing => String::new(),
            Command::Help(topic) => help::help(topic)?,
            Command::StepProcess(process) => motion::choose_step_process(run, process)?,

            Command::Break(place) => settings.set_breakpoint(place, run.compiled)?,
            Command::ClearBreak(place) => settings.clear_breakpoints(place, run.compiled)?,
            Command::Trace(subject) => settings.set_trace(subject, run)?,
            Command::ClearTrace(which) => breakpoints::clear_traces(which, run)?,
            Command::Alarm(time) => settings.set_alarm(time, run),

            Command::Input(path) => self.set_input(path)?,
            Command::Output(path) => self.set_output(path)?,
            Command::Display => self.display(run),

            Command::Status(processes) => inquiry::status(run, processes)?,
            Command::Where(process) => inquiry::calls(run, process)?,
            Command::Write(subject) => inquiry::write(run, subject)?,
            Command::Time => inquiry::time(run),
            Command::List(place) => inquiry::list(run, place, &settings.breakpoints)?,
        };
        Ok(Next::Say(text))
    }
}

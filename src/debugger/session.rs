//! The loop that takes commands, and the runs that they start and replay.

use super::command::{self, Command};
use super::compiled::{Compiled, SourceLine};
use super::motion::Order;
use super::names::Viewpoint;
use super::run::{Run, with_run};
use super::terminal::Terminal;
use super::trace::Trace;
use super::{Reply, Setup, help, inquiry};
use crate::ir::Type;
use crate::machine::Time;
use crate::machine::timeline::{Profile, Wishes};
use crate::runtime::files::{self, Input, Output, Streams};
use crate::runtime::tape::{Tape, TapedDisk};
use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Session<'s> {
    /// Its directives and its input follow the commands.
    pub setup: Setup<'s>,
    pub terminal: Terminal,
    /// For the next RUN.
    pub compiled: Rc<Compiled>,
    pub output: Option<PathBuf>,
    pub breakpoints: BTreeSet<SourceLine>,
    pub alarm: Option<Time>,
    pub profile: Option<Profile>,
    /// Whether UTILIZATION has been asked for. A run is recorded only for that or for a profile, since it is then slower.
    pub wants_utilization: bool,
    /// The traces, while they are between one run and the next; and how many there have been.
    pub traces: Vec<Trace>,
    pub traces_made: u64,
}

/// What comes after a command.
pub enum Next {
    Say(String),
    /// A new run takes the place of this one, with these streams.
    Restart(Input<'static>, Output<'static>, Order),
    /// This run is made again.
    Replay(Order),
    Exit,
}

impl<'s> Session<'s> {
    pub fn new(setup: Setup<'s>, terminal: Terminal) -> Reply<Session<'s>> {
        let compiled = Compiled::new(&setup, &setup.options).map_err(|_| "the program has errors")?;
        let (output, breakpoints, alarm, profile, wants_utilization, traces, traces_made) = Default::default();
        Ok(Session {
            setup,
            terminal,
            compiled: Rc::new(compiled),
            output,
            breakpoints,
            alarm,
            profile,
            wants_utilization,
            traces,
            traces_made,
        })
    }

    pub fn serve(&mut self) -> Reply<()> {
        let mut next = Next::unbegun(String::new());
        while let Next::Restart(input, output, order) = next {
            let (compiled, mut tape, disk) = (self.compiled.clone(), Tape::new(input, output), TapedDisk::default());
            next = Next::Replay(order);
            while let Next::Replay(order) = next {
                let bound = files::bind(self.setup.files, &compiled.executable)?;
                let streams = tape.rewind().map_err(|error| format!("cannot read the input again: {error}"))?;
                let (streams, ctrl_c) = (Streams { bound, ..streams }, self.setup.ctrl_c);
                next = match with_run(&compiled, streams, disk.rewind(), self.record(), ctrl_c, |run| {
                    self.attend(run, order)
                })? {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => Next::Exit,
                    next => next.map_err(|error| format!("cannot use the standard input or output: {error}"))?,
                };
            }
        }
        Ok(())
    }

    pub fn record(&self) -> Option<Wishes> {
        (self.wants_utilization || self.profile.is_some())
            .then(|| Wishes { profile: self.profile.unwrap_or_default(), ..Wishes::default() })
    }

    /// Takes commands for as long as they are for this run.
    fn attend(&mut self, run: &mut Run, order: Order) -> io::Result<Next> {
        let mut next = self.begin(run, order);
        while let Next::Say(text) = next {
            self.terminal.say(&text)?;
            let Some(line) = self.terminal.command(|| names_for(run))? else { return Ok(Next::Exit) };
            self.setup.ctrl_c.store(false, Relaxed);
            let done = command::parse(&line).and_then(|command| self.execute(command, run));
            next = done.unwrap_or_else(|refusal| Next::Say(refusal + "\n"));
        }
        self.traces.append(&mut run.watcher.orders.traces.live);
        Ok(next)
    }

    fn execute(&mut self, command: Command, run: &mut Run) -> Reply<Next> {
        let text = match command {
            Command::Exit => return Ok(Next::Exit),
            Command::Move(motion) => return self.make(motion, run),
            Command::Directive(directive) => return self.direct(directive, run),
            Command::Profile(profile) => return self.set_profile(profile, run),
            Command::Utilization(processors) => return self.utilization(processors, run),
            Command::Nothing => String::new(),
            Command::Help(topic) => help::help(topic)?,
            Command::StepProcess(process) => super::motion::choose_step_process(run, process)?,

            Command::Break(place) => self.set_breakpoint(place, run)?,
            Command::ClearBreak(place) => self.clear_breakpoints(place, run)?,
            Command::Trace(subject) => self.set_trace(subject, run)?,
            Command::ClearTrace(which) => super::settings::clear_traces(which, run)?,
            Command::Alarm(time) => self.set_alarm(time, run),

            Command::Input(path) => self.set_input(path)?,
            Command::Output(path) => self.set_output(path)?,
            Command::Display => self.display(run),

            Command::Status(processes) => inquiry::status(run, processes)?,
            Command::Where(process) => inquiry::calls(run, process)?,
            Command::Write(subject) => inquiry::write(run, subject)?,
            Command::Time => inquiry::time(run),

            Command::List(place) => inquiry::list(run, place, &self.breakpoints)?,
        };
        Ok(Next::Say(text))
    }
}

impl Next {
    /// A run to look at before the first RUN. It touches no file.
    pub fn unbegun(remark: String) -> Next {
        Next::Restart(Box::new(io::empty()), Box::new(io::sink()), Order::Wait(remark))
    }
}

/// The names to complete: what the step process sees, and the variables and fields that others may.
fn names_for(run: &Run) -> Vec<String> {
    let program = &run.compiled.program;
    let mut names = run.process(None).map(|process| Viewpoint::new(run, process).names()).unwrap_or_default();
    let variables = program.variables.values().filter(|variable| !program.library.holds(variable.span));
    let fields =
        program.types.all().flat_map(|ty| if let Type::Record(it) = &program.types[ty] { &it.fields[..] } else { &[] });
    names.extend(variables.map(|it| &it.name).chain(fields.map(|it| &it.name)).map(|name| name.to_string()));
    names
}

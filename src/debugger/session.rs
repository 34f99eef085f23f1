//! What outlasts a run, and how a command asks for another run.

use super::Setup;
use super::command::Range;
use super::compiled::{Compiled, SourceLine};
use super::identity::Pid;
use super::progress::Goal;
use super::run::{Clocks, Moment, Run};
use super::terminal::Terminal;
use super::trace::TraceId;
use crate::machine::Time;
use crate::machine::timeline::{Profile, Recording};
use crate::runtime::files::{Input, Output};
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

pub struct Session<'s> {
    /// Commands change its directives and its input.
    pub setup: Setup<'s>,
    pub terminal: Terminal,
    /// For the next RUN.
    pub compiled: Rc<Compiled>,
    pub settings: Settings,
}

#[derive(Default)]
pub struct Settings {
    pub breakpoints: BTreeSet<SourceLine>,
    pub last_trace: TraceId,
    pub alarm: Option<Time>,
    pub profile: Option<Profile>,
    /// Whether UTILIZATION has ever been asked for.
    pub wants_utilization: bool,
    pub output: Option<PathBuf>,
}

impl Settings {
    /// A recorded run is slower, so none is recorded until a command needs it.
    pub fn record(&self) -> Option<Recording> {
        let recording = Recording { profile: self.profile.unwrap_or_default(), ..Recording::default() };
        (self.wants_utilization || self.profile.is_some()).then_some(recording)
    }

    pub fn describe_profile(&self) -> String {
        match self.profile {
            Some(Profile { processors: Some((first, last)), step: Some(step) }) => {
                format!("of processors {first} to {last}, every {step} time units")
            }
            _ => "off".to_owned(),
        }
    }
}

/// What comes after a command.
pub enum Next {
    Say(String),
    /// A new run takes the place of this one, with these streams.
    Restart(Input<'static>, Output<'static>, Start),
    /// This run is made again.
    Replay(Start),
    Exit,
}

impl Next {
    /// A run to look at before the first RUN. It touches no file.
    pub fn preview(remark: String) -> Next {
        Next::Restart(Box::new(io::empty()), Box::new(io::sink()), Start::Wait(remark))
    }
}

/// What a run does before it takes commands.
pub enum Start {
    /// It stays where it is, and this is said.
    Wait(String),
    /// It goes to its first stop.
    Go(Option<Goal>),
    /// It goes to where an earlier run has been, and stops for nothing on the way.
    Back { goal: Goal, remark: &'static str },
    /// It goes to where the last run stood, recording what that one did not, and then answers.
    Revisit(Bookmark, Question),
}

/// What a replay needs to make a stop as it was.
pub struct Bookmark {
    pub moment: Moment,
    pub now: Time,
    pub before: Clocks,
    pub step_process: Pid,
}

impl Bookmark {
    pub fn of(run: &Run) -> Bookmark {
        Bookmark { moment: run.moment, now: run.machine.now(), before: run.before, step_process: run.step_process() }
    }
}

/// What only a recorded run can answer.
pub enum Question {
    Utilization(Option<Range>),
    Profile,
}

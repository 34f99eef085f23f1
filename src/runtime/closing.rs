//! The end of a run: how it ended, and where each process then stood.

use super::outcome::{Ending, Fault, Stop, Wait, Whereabouts};
use super::process::{Process, State};
use super::{ProcessId, Runtime};
use crate::isa::{Position, Role};
use crate::source::Span;
use std::mem::replace;

/// The calls that are kept of a process that has failed, and of each that was stopped or is stuck: enough to
/// lead out of the standard library.
const CALLS_OF_ONE: usize = 200;
const CALLS_OF_EACH: usize = 8;

impl Runtime<'_> {
    /// Ends the run with an error, unless another has come first.
    pub fn fail(&mut self, id: ProcessId, fault: Fault, span: Span) {
        self.failure.get_or_insert((id, fault, span));
    }

    /// Lets out what has been written so far.
    pub fn flush(&mut self) {
        // If that fails, so does the next write, or the closing.
        let _ = self.write_shelved().and(self.files.flush());
    }

    /// Closes the run, once no process is running: it has finished, failed, been stopped, or else is stuck.
    pub fn close(&mut self, stop: Option<Stop>) -> Ending {
        let (failure, shelved) = (self.failure.take(), self.write_shelved());
        if let Some((id, ..)) = failure {
            // As far as a WRITE got before it failed, it is written. Another error is on its way already.
            let _ = self.files.write(&mut self.processes[id.0].extra().unwritten);
        }
        let flushed = shelved.and(self.files.flush());
        let at = |id: ProcessId| self.whereabouts(&self.processes[id.0], CALLS_OF_ONE);
        match (failure, stop, flushed) {
            (Some((id, fault, span)), ..) => Ending::Failed(fault, Box::new(Whereabouts { span, ..at(id) })),
            (_, _, Err(fault)) if self.is_finished => Ending::Failed(fault, Box::new(at(ProcessId(0)))),
            _ if self.is_finished => Ending::Finished,
            (_, Some(stop), _) => Ending::Stopped(stop, self.everyone()),
            _ => {
                let spinning = |it: Whereabouts| Whereabouts { waits_for: it.waits_for.or(Some(Wait::Spin)), ..it };
                Ending::Deadlock(self.everyone().into_iter().map(spinning).collect())
            }
        }
    }

    /// Where every process stands that has not ended, in order of creation.
    fn everyone(&self) -> Vec<Whereabouts> {
        let live = self.processes.iter().filter(|(_, process)| process.state != State::Ended);
        let mut everyone: Vec<_> = live.map(|(_, process)| self.whereabouts(process, CALLS_OF_EACH)).collect();
        everyone.sort_by_key(|process| process.number);
        everyone
    }

    pub(super) fn wait_of(&self, process: &Process) -> Option<Wait> {
        match process.state {
            State::Active | State::Ended => None,
            State::Receiving => Some(Wait::Channel),
            State::Locking { lock } => Some(Wait::Lock((self.memory.load(lock) as u64).wrapping_sub(1))),
            State::Awaiting => Some(Wait::Forall),
            State::Joining => Some(Wait::Join(process.live_forks())),
            State::Ending => Some(Wait::Children),
        }
    }

    fn whereabouts(&self, process: &Process, calls: usize) -> Whereabouts {
        let all = process.sites().iter().rev().flat_map(|&site| self.executable.calls(site));
        // A block of a loop is no call to the programmer: it stands for the routine that it is in, which is next.
        let is_block = |call: &Position| self.executable.codes[call.code].role == Role::Block;
        let mut written =
            all.scan(false, |is_next, call| Some((!replace(is_next, is_block(&call))).then_some(call))).flatten();
        let calls: Vec<Position> = written.by_ref().take(calls).collect();
        Whereabouts {
            number: process.number,
            processor: process.processor,
            span: self.executable.span(process.site()),
            waits_for: self.wait_of(process),
            depth: calls.len() + written.count(),
            calls,
        }
    }
}

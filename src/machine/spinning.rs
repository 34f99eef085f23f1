//! Finds the deadlocks in which processes go on spinning, as on a lock of the unit Sync or in `REPEAT UNTIL flag`.
//!
//! Events then never run out. So the run pauses each time that its length has doubled, and every process that is not
//! blocked is tried out on the memory as it stands. If all come round to where they were, having changed nothing, and
//! nothing is on its way, none of them ever will.

use super::agenda::Next;
use super::post::Delivery;
use super::{Model, Time};
use crate::ir::{Atomic, Word};
use crate::isa::{Address, Assembled, Code, Inst, Label, Line, Operand, Service, VectorInst};
use crate::runtime::ProcessId;
use crate::runtime::outcome::Stop;
use crate::runtime::request::{Request, Runner};
use rustc_hash::FxHashSet;
use std::ops::ControlFlow::{self, Break, Continue};

const FIRST_PAUSE: Time = 1 << 12;
/// The most lines that a loop which spins may have, and the most that are tried out.
const LINES: usize = 64;
const STEPS: usize = 16 * LINES;

#[derive(Default)]
pub struct Spinning {
    /// Where the run stops for good, if the model's own limit is only the next pause.
    last_limit: Option<Time>,
    next_pause: Time,
    were_all_stuck: bool,
}

enum Outcome {
    /// The result, if the instruction has one. The next line follows.
    Gives(Word),
    Jumps(Label),
}

/// A recorded run must end just as any other does.
fn is_cue(line: &Line) -> bool {
    matches!(line.inst, Inst::Request { service: Service::Cue(_), .. })
}

/// Whether some loop neither counts nor calls, and either looks at memory or a channel or computes nothing.
fn has_waiting_loop(code: &Code) -> bool {
    let looks =
        |line: &Line| matches!(line.inst.service(), Some(Service::Load(_) | Service::Atomic(_) | Service::Ready));
    let moves_on = |line: &Line| match line.inst {
        Inst::Request { service, .. } => {
            !matches!(service, Service::Atomic(_) | Service::Ready | Service::Sleep | Service::Yield) && !is_cue(line)
        }
        Inst::Call { .. } | Inst::Follow { .. } => true,
        ref inst => inst.as_step().is_some_and(|(reg, _)| inst.dst() == Some(reg)),
    };
    let jumps =
        code.lines.iter().enumerate().flat_map(|(at, line)| line.inst.targets().iter().map(move |&to| (at, to)));
    let mut loops = jumps.filter_map(|(bottom, top)| code.lines.get(code.labels[top] as usize..=bottom));
    let computes = |line: &Line| matches!(line.inst, Inst::Binary { .. });
    let waits = |lines: &[Line]| lines.iter().any(looks) || !lines.iter().any(computes);
    let is_short = |lines: &[Line]| lines.iter().filter(|line| !is_cue(line)).nth(LINES).is_none();
    loops.any(|lines| is_short(lines) && waits(lines) && !lines.iter().any(moves_on))
}

impl Model<'_, '_> {
    /// Has the run pause on its way to its limit, if the program has a loop in which it might spin.
    pub(super) fn watch_for_spinning(&mut self) {
        let executable = self.runtime.executable();
        if executable.has_processes && executable.codes.values().any(has_waiting_loop) {
            (self.spinning.last_limit, self.spinning.next_pause) = (Some(self.time_limit), FIRST_PAUSE);
            self.stop_at(self.time_limit);
        }
    }

    /// Moves the limit of the run, and leaves the pauses before it where they are.
    pub(super) fn stop_at(&mut self, limit: Time) {
        let Spinning { last_limit, next_pause, .. } = &mut self.spinning;
        *last_limit = last_limit.and(Some(limit));
        self.time_limit = last_limit.map_or(limit, |limit| limit.min(*next_pause));
    }

    /// The next event, at `time`, is past the model's limit. Either the run ends there, or the limit moves on.
    #[cold]
    pub(super) fn pause(&mut self, time: Time, runner: &mut dyn Runner) -> ControlFlow<Option<Stop>> {
        let last_limit = self.spinning.last_limit.unwrap_or(self.time_limit);
        while self.time_limit < time {
            let is_last = self.time_limit == last_limit;
            let are_all_stuck = !is_last && self.are_all_stuck(runner);
            // By the second time, those that were on their way into their loops have got there, unless they sleep.
            if is_last || std::mem::replace(&mut self.spinning.were_all_stuck, are_all_stuck) && are_all_stuck {
                self.now = self.time_limit;
                return Break(is_last.then_some(Stop::TimeLimit(self.time_limit)));
            }
            self.spinning.next_pause = 2 * self.time_limit;
            self.stop_at(last_limit);
        }
        Continue(())
    }

    fn are_all_stuck(&mut self, runner: &mut dyn Runner) -> bool {
        // The directory's notices take time, but carry no values.
        self.network.letters().all(|letter| matches!(letter, Delivery::Alarm(_) | Delivery::Notice(_)))
            && self.guesses.ahead_until <= self.time_limit
            && self.relaxed.as_ref().is_none_or(|relaxed| relaxed.has_empty_buffers())
            && self.runtime.active_processes().into_iter().all(|process| self.comes_round(process, runner).is_some())
    }

    /// Tries a process out. Gives nothing as soon as it does more than spin.
    fn comes_round(&mut self, process: ProcessId, runner: &mut dyn Runner) -> Option<()> {
        let site = self.runtime.site_of(process);
        let code = &self.runtime.executable().codes[site.code];
        let waits_at = &code.lines.get(site.line as usize)?.inst;
        let reply = match self.agendas[process.index()].step.next {
            // The agenda of a sleeper is out of date.
            _ if matches!(waits_at, Inst::Request { service: Service::Sleep, .. }) => 0,
            Next::Serve(Request { service, operands: [a, b, ..], .. }) => {
                self.reply_unchanged(process, service, [a, b])?
            }
            Next::Resume(reply) => reply,
            Next::Fail(_) => return None,
        };
        let strand = self.runtime.take_strand(process);
        let registers = runner.innermost_registers(&strand);
        self.runtime.put_strand(process, strand);
        let (mut registers, mut line, mut seen) = (registers?, site.line, FxHashSet::default());
        // `WHILE TRUE DO` waits for nothing, and is left to run.
        let (mut outcome, mut has_test) = (Outcome::Gives(reply), false);
        // The debugger has a process yield before a line, which is then still to run.
        if let Next::Serve(Request { service: Service::Yield, span, .. }) = self.agendas[process.index()].step.next
            && span == Default::default()
        {
            outcome = self.try_out(process, waits_at, &registers)?;
        }
        for _ in 0..STEPS {
            let inst = &code.lines[line as usize].inst;
            has_test |= matches!(inst, Inst::Branch { .. }) && inst.uses().next().is_some();
            match outcome {
                Outcome::Gives(value) => {
                    inst.dst().into_iter().for_each(|dst| registers[dst.number as usize] = value);
                    line += 1;
                }
                Outcome::Jumps(to) if seen.insert((to, registers.clone())) => line = code.labels[to],
                Outcome::Jumps(_) => return has_test.then_some(()),
            }
            line += code.lines.get(line as usize..)?.iter().take_while(|line| is_cue(line)).count() as u32;
            outcome = self.try_out(process, &code.lines.get(line as usize)?.inst, &registers)?;
        }
        None
    }

    /// What an instruction would do, unless it would fail or change something.
    fn try_out(&self, process: ProcessId, inst: &Inst, registers: &[Word]) -> Option<Outcome> {
        let get = |operand| match operand {
            Operand::Reg(reg) => registers[reg.number as usize],
            Operand::Int(value) | Operand::Real(value) => value,
        };
        let sum = |at: Address| at.registers().fold(at.offset, |sum, reg| sum.wrapping_add(get(reg.into())));
        let ask = |operands| self.reply_unchanged(process, inst.service()?, operands);
        let value = match *inst {
            Inst::Jump(target) => return Some(Outcome::Jumps(target)),
            Inst::Branch { op, a, b, when, target } if op.apply(get(a), get(b)) == Some(when.into()) => {
                return Some(Outcome::Jumps(target));
            }
            Inst::Move { value, .. } => Some(get(value)),
            Inst::Unary { op, a, .. } => op.apply(get(a)),
            Inst::Binary { op, a, b, .. } => op.apply(get(a), get(b)),
            Inst::Select { test, yes, no, .. } => {
                Some(get(if test.op.apply(get(test.a), get(test.b))? == 1 { yes } else { no }))
            }
            Inst::Check { value, low, high, .. } => (get(low)..=get(high)).contains(&get(value)).then_some(0),
            Inst::Load { from, .. } => ask([sum(from), 0]),
            Inst::Store { to, value, .. } => ask([sum(to), get(value)]),
            Inst::Request { ref operands, .. } => ask([0, 1].map(|n| operands.get(n).map_or(0, |&it| get(it)))),
            Inst::Branch { .. } | Inst::Poll | Inst::Sync | Inst::Assume { .. } => Some(0),
            // The access that it guards is checked here too.
            Inst::Vector(VectorInst::Assembled(Assembled::Touch { .. })) => Some(0),
            _ => None,
        };
        value.map(Outcome::Gives)
    }

    /// The reply to a request, if that is certain, and serving it would neither fail nor change anything.
    fn reply_unchanged(&self, process: ProcessId, service: Service, [at, x]: [Word; 2]) -> Option<Word> {
        let memory = self.runtime.memory();
        let is_certain =
            || self.relaxed.as_ref().is_none_or(|it| it.reads_latest(self.runtime.number_of(process), service, at));
        let old = (memory.holds(at, 1) && self.runtime.can_reach(process, service, at) && is_certain())
            .then(|| memory.load(at));
        match service {
            Service::Yield | Service::Sleep | Service::Spin(_) => Some(0),
            Service::Atomic(op) if !op.has_variable() => Some(0),
            Service::Ready => old.and(self.runtime.is_ready(process, at).ok()).map(Word::from),
            Service::Load(_) | Service::Atomic(Atomic::LoadAcquire | Atomic::LoadLinked) => old,
            Service::Store(_) | Service::Atomic(Atomic::Swap | Atomic::StoreRelease) => old.filter(|&old| old == x),
            Service::Atomic(Atomic::TestAndSet) => old.filter(|&old| old == 1),
            Service::Atomic(Atomic::FetchAndAdd) => old.filter(|_| x == 0),
            Service::Atomic(Atomic::CompareAndSwap) => old.filter(|&old| old != x).map(|_| 0),
            _ => None,
        }
    }
}

//! Sees each instruction of the running process, keeps that from getting ahead of the clock, and stops the run.
//!
//! Before an instruction whose effect could be looked at, the process yields unless it is the next to act. That changes
//! no time, since the machine turns work into time however it is cut up. To stop, it yields with the interrupt raised.

use super::compiled::Compiled;
use super::identity::{Call, Pid};
use super::kinds::Kind;
use super::progress::{Change, Progress, Stage};
use super::trace::Hit;
use super::triggers::{MarkRole, Reason, Triggers};
use crate::engine::interpreter::{Probe, Verdict};
use crate::ir::Word;
use crate::isa::{CodeId, Line, Site};
use crate::runtime::interrupt::Interrupt;
use crate::runtime::request::{Allowance, Element, Strand};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How the probe and the machine signal to each other, and the user to both.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    pub allowance: &'a Allowance,
    pub interrupt: &'a Interrupt,
    pub ctrl_c: &'a AtomicBool,
}

/// The call that has filled each parcel of arguments, until its child starts.
pub type Creators = FxHashMap<Word, Call>;

pub struct Watch<'w> {
    pub progress: &'w mut Progress,
    pub triggers: &'w mut Triggers,
    pub kinds: &'w PrimaryMap<CodeId, Vec<Kind>>,
    pub creators: &'w mut Creators,
    pub signals: Signals<'w>,
    /// Whether any instruction may stop the run, and not only a mark.
    pub is_careful: bool,
    pub has_ended: bool,
}

impl Probe for Watch<'_> {
    #[inline]
    fn is_holding(&self) -> bool {
        self.progress.held.is_some()
    }

    #[inline]
    fn charge(&mut self, site: Site, line: &Line, registers: &[Word], work: &mut u64) -> Verdict {
        let kind = self.kinds[site.code][site.line as usize];
        let is_plain = !self.is_careful && !self.is_holding();
        match kind {
            Kind::InStrip => {}
            Kind::Hidden if is_plain => {}
            Kind::Visible | Kind::Counting if is_plain && !self.is_ahead(*work + line.work) => {}
            _ => return self.attend(kind, line, registers, work),
        }
        *work += line.work;
        self.progress.instructions += 1;
        Verdict::Run
    }

    fn see_strip(&mut self, elements: &[Element]) {
        let depth = self.progress.depth();
        self.progress.changes.extend(self.triggers.traces.among(elements).map(|hit| Change { hit, depth }));
    }
}

impl Watch<'_> {
    /// Whether something else is due before so much work is done.
    #[inline]
    fn is_ahead(&self, work: u64) -> bool {
        work >= self.signals.allowance.horizon.load(Relaxed)
    }

    /// A trace may have been set while the process was in the middle of a request or a call.
    pub fn note_changes_under_way(&mut self, strand: &Strand, compiled: &Compiled) {
        if std::mem::replace(&mut self.progress.leg, self.triggers.leg) == self.triggers.leg {
            return;
        }
        // An instruction that is held back has not begun.
        let under_way = compiled.calls_of(strand).take(strand.sites.len() - usize::from(self.is_holding()));
        for (depth, (site, registers)) in under_way.enumerate().filter(|(_, it)| it.0.line != Site::BEFORE_FIRST) {
            let call = self.progress.call_at(depth).expect("it is in progress");
            if let Some(hit) = self.triggers.traces.at(compiled.executable.line(site), registers, call)
                && hit.verb.changes()
                && !self.progress.changes.iter().any(|known| known.hit.trace == hit.trace && known.depth == depth)
            {
                self.progress.changes.push(Change { hit, depth });
            }
        }
        self.progress.changes.sort_by_key(|change| change.depth);
    }

    fn hold(&mut self, stage: Stage) -> Verdict {
        self.progress.held = Some(stage);
        Verdict::Hold
    }

    #[cold]
    fn stop(&mut self, reason: Reason, stage: Stage) -> Verdict {
        self.triggers.fired = Some((self.progress.spot(stage), reason));
        self.signals.interrupt.raise();
        self.hold(stage)
    }

    fn is_sought(&self, stage: Stage) -> bool {
        self.triggers.sought == Some(self.progress.spot(stage))
    }

    /// Takes an instruction through its stages, from the one that it has got to.
    #[inline]
    fn attend(&mut self, kind: Kind, line: &Line, registers: &[Word], work: &mut u64) -> Verdict {
        let stage = self.progress.held.take().unwrap_or(Stage::Reached);
        let is_tracing = self.is_careful && kind != Kind::Counting;
        let hit =
            is_tracing.then(|| self.triggers.traces.at(line, registers, self.progress.innermost_call())).flatten();
        if stage == Stage::Reached {
            if self.is_sought(Stage::Reached) {
                return self.stop(Reason::Arrival, Stage::Reached);
            } else if is_tracing && let Some(hit) = self.completed_change() {
                return self.stop(Reason::Trace(hit), Stage::Reached);
            }
            *work += line.work;
            let is_visible = kind != Kind::Hidden || hit.is_some() || self.is_sought(Stage::Reported);
            if is_visible && self.is_ahead(*work) {
                return self.hold(Stage::Charged);
            }
        }
        if stage != Stage::Reported {
            let read = || hit.filter(|hit| !hit.verb.changes()).map(Reason::Trace);
            let sought = self.is_sought(Stage::Reported).then_some(Reason::Arrival);
            if let Some(reason) = self.arrive(kind).or_else(read).or(sought) {
                return self.stop(reason, Stage::Reported);
            }
        }
        if let Some(hit) = hit.filter(|hit| hit.verb.changes()) {
            self.progress.changes.push(Change { hit, depth: self.progress.depth() });
        }
        self.pass(kind, line, registers)
    }

    fn completed_change(&mut self) -> Option<Hit> {
        let (depth, changes) = (self.progress.depth(), &mut self.progress.changes);
        changes.retain(|change| self.triggers.traces.get(change.hit.trace).is_some());
        changes.pop_if(|change| depth <= change.depth).map(|change| change.hit)
    }

    /// The clock has caught up with an instruction. If that begins a source line or ends the process, the run may stop.
    #[inline]
    fn arrive(&mut self, kind: Kind) -> Option<Reason> {
        let progress = &mut *self.progress;
        let goal = self.triggers.goal.filter(|goal| goal.process == progress.process);
        let role = match kind {
            Kind::Mark(mark) => self.triggers.marks[mark],
            Kind::End => {
                progress.is_at_end = true;
                // The main program's end is the run's, which stops anyway.
                return goal.filter(|goal| goal.process != Pid::MAIN).map(|_| Reason::End);
            }
            _ => return None,
        };
        progress.is_at_line = role != MarkRole::None;
        progress.lines += u64::from(progress.is_at_line);
        match role {
            MarkRole::Breakpoint => Some(Reason::Breakpoint),
            MarkRole::StartOfLine if goal.is_some_and(|goal| goal.lines == progress.lines) => Some(Reason::Arrival),
            _ => self.signals.ctrl_c.load(Relaxed).then_some(Reason::CtrlC),
        }
    }

    /// Lets an instruction run.
    #[inline]
    fn pass(&mut self, kind: Kind, line: &Line, registers: &[Word]) -> Verdict {
        self.progress.instructions += 1;
        match kind {
            Kind::Mark(_) => {
                self.progress.is_at_line = false;
                return Verdict::Skip;
            }
            Kind::Call => self.progress.enter_call(),
            Kind::Return | Kind::End => {
                if self.is_careful {
                    self.triggers.traces.end_with(self.progress.innermost_call());
                }
                self.has_ended = self.progress.depth() == 0;
                self.progress.leave_call();
            }
            Kind::Spawn => {
                let parcel = line.inst.uses().next().expect("its first operand is the parcel");
                self.creators.insert(registers[parcel.number as usize], self.progress.innermost_call());
            }
            Kind::Hidden | Kind::InStrip | Kind::Visible | Kind::Counting => {}
        }
        Verdict::Run
    }
}

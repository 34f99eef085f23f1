//! Runs a process on the interpreter, never ahead of the clock, and stops the run where the user wants.
//!
//! Before a line whose effect could be looked at, the process yields unless it is the next to act. That changes
//! no time, since the machine turns work into time however it is cut up. To stop, it yields with the interrupt raised.

use super::compiled::Compiled;
use super::kinds::{Kind, kinds_of};
use super::trace::{Hit, Traces};
use crate::engine::interpreter::{Core, Probe, Verdict};
use crate::ir::Word;
use crate::isa::symbols::MarkId;
use crate::isa::{CodeId, Executable, Line, Service, Site};
use crate::runtime::request::{Allowance, Element, Interrupt, Request, Runner, Server, Strand};
use crate::source::Span;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One call of a routine, or at depth 0 the life of a process. A replay gives it the same name.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Call {
    pub process: u64,
    pub depth: usize,
    /// How many calls its process had made by then.
    serial: u64,
}

impl Call {
    fn among(serials: &[u64], process: u64, depth: usize) -> Option<Call> {
        Some(Call { process, depth, serial: depth.checked_sub(1).map_or(Some(0), |at| serials.get(at).copied())? })
    }
}

/// Why a process has stopped the run.
#[derive(Clone, Copy)]
pub enum Reason {
    Breakpoint,
    /// It has begun as many lines as it was to.
    Goal,
    /// It has come to its end first.
    End,
    Trace(Hit),
    CtrlC,
}

/// A moment of a run: when a process has begun so many lines.
#[derive(Clone, Copy)]
pub struct Goal {
    pub process: u64,
    pub lines: u64,
}

/// The very moment at which a process has stopped the run.
#[derive(Clone, Copy, PartialEq)]
pub struct Spot {
    pub process: u64,
    instructions: u64,
    stage: Stage,
}

/// What is kept of a process from its first instruction to its last.
#[derive(Default)]
pub struct Track {
    /// How many lines it has begun, and whether it has stopped at the very start of the last.
    pub lines: u64,
    pub is_at_line: bool,
    pub is_at_end: bool,
    /// The call that created it.
    pub creator: Option<Call>,
    /// The serial of each call in progress.
    calls: Vec<u64>,
    calls_made: u64,
    instructions: u64,
    /// The leg of the run in which it last ran under a trace.
    leg: u64,
    /// How far it has got with a line that is held back.
    stage: Option<Stage>,
    /// Its changes to traced variables, each to be told once it is done and the calls are no deeper than this.
    changes: Vec<(Hit, usize)>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Unpaid,
    Paid,
    Seen,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Significance {
    #[default]
    None,
    Line,
    Breakpoint,
}

pub struct Watcher<'a> {
    /// Until the run is over.
    core: Option<Core<'a>>,
    executable: &'a Executable,
    tracks: FxHashMap<u64, Track>,
    pub orders: Orders<'a>,
}

/// What holds for all processes.
pub struct Orders<'a> {
    allowance: &'a Allowance,
    interrupt: &'a Interrupt,
    ctrl_c: &'a AtomicBool,
    kinds: PrimaryMap<CodeId, Vec<Kind>>,
    marks: SecondaryMap<MarkId, Significance>,
    /// The call that has filled each parcel, until its child starts.
    creators: FxHashMap<Word, Call>,
    pub goal: Option<Goal>,
    pub sought: Option<Spot>,
    /// Counts the times that the run has been set going.
    pub leg: u64,
    /// Its track is kept after its end, for going back from there.
    pub step_process: u64,
    pub traces: Traces,
    pub stop: Option<(Spot, Reason)>,
}

impl<'a> Watcher<'a> {
    pub fn new(
        compiled: &'a Compiled,
        core: Core<'a>,
        allowance: &'a Allowance,
        interrupt: &'a Interrupt,
        ctrl_c: &'a AtomicBool,
    ) -> Watcher<'a> {
        let kinds =
            compiled.executable.codes.values().map(|code| kinds_of(code, &compiled.executable.symbols)).collect();
        let (marks, creators, goal, sought, leg, step_process, traces, stop) = Default::default();
        let orders = Orders {
            allowance,
            interrupt,
            ctrl_c,
            kinds,
            marks,
            creators,
            goal,
            sought,
            leg,
            step_process,
            traces,
            stop,
        };
        Watcher { core: Some(core), executable: &compiled.executable, tracks: FxHashMap::default(), orders }
    }

    pub fn set_breakpoints<'m>(&mut self, compiled: &Compiled, marks: impl Iterator<Item = &'m MarkId>) {
        compiled.stops.values().flatten().for_each(|&mark| self.orders.marks[mark] = Significance::Line);
        marks.for_each(|&mark| self.orders.marks[mark] = Significance::Breakpoint);
    }

    /// The engine hands in its figures as it goes.
    pub fn dismiss_engine(&mut self) {
        self.core = None;
    }

    pub fn track(&self, process: u64) -> Option<&Track> {
        self.tracks.get(&process)
    }

    /// The call that a process has in progress at some depth.
    pub fn call(&self, process: u64, depth: usize) -> Option<Call> {
        Call::among(self.track(process).map_or(&[], |track| &track.calls), process, depth)
    }

    /// The call that created a process, which may still be on its way with this parcel.
    pub fn creator(&self, process: u64, parcel: Word) -> Option<Call> {
        self.track(process).map_or_else(|| self.orders.creators.get(&parcel).copied(), |track| track.creator)
    }
}

impl Runner for Watcher<'_> {
    fn innermost_registers(&mut self, strand: &Strand) -> Option<Vec<Word>> {
        self.core.as_mut()?.innermost_registers(strand)
    }

    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server) {
        let who = Request { service: Service::Process, operands: [0; 4], span: Span::default() };
        let (process, orders) = (server.serve(&who, 0).expect("that is served at once") as u64, &mut self.orders);
        let start = || Track { creator: orders.creators.remove(&strand.registers[0]), ..Track::default() };
        let track = self.tracks.entry(process).or_insert_with(start);
        let is_careful = !orders.traces.is_empty() || orders.sought.is_some_and(|spot| spot.process == process);
        let mut watch = Watch { process, track, orders, is_careful, is_gone: false };
        if is_careful {
            watch.note_changes_under_way(strand, self.executable);
        }
        self.core.as_mut().expect("the run is not over").run_probed(strand, reply, server, &mut watch);
        if watch.is_gone && process != 0 && process != self.orders.step_process {
            self.tracks.remove(&process);
        }
    }
}

/// The probe on the running process.
struct Watch<'w, 'a> {
    process: u64,
    track: &'w mut Track,
    orders: &'w mut Orders<'a>,
    /// Whether any line may be one to stop at.
    is_careful: bool,
    is_gone: bool,
}

impl Probe for Watch<'_, '_> {
    #[inline]
    fn is_holding(&self) -> bool {
        self.track.stage.is_some()
    }

    #[inline]
    fn charge(&mut self, site: Site, line: &Line, registers: &[Word], work: &mut u64) -> Verdict {
        let kind = self.orders.kinds[site.code][site.line as usize];
        let is_plain = !self.is_careful && self.track.stage.is_none();
        let is_in_turn = || *work + line.work < self.orders.allowance.horizon.load(Relaxed);
        match kind {
            Kind::InStrip => {}
            Kind::Hidden if is_plain => {}
            Kind::Visible | Kind::Counting if is_plain && is_in_turn() => {}
            _ => return self.attend(kind, line, registers, work),
        }
        *work += line.work;
        self.track.instructions += 1;
        Verdict::Run
    }

    fn see_strip(&mut self, elements: &[Element]) {
        let depth = self.track.calls.len();
        self.track.changes.extend(self.orders.traces.among(elements).map(|hit| (hit, depth)));
    }
}

impl Watch<'_, '_> {
    fn call(&self) -> Call {
        Call::among(&self.track.calls, self.process, self.track.calls.len()).expect("it is in progress")
    }

    fn spot(&self, stage: Stage) -> Spot {
        Spot { process: self.process, instructions: self.track.instructions, stage }
    }

    /// A trace may have been set while the process was in the middle of a request or a call.
    fn note_changes_under_way(&mut self, strand: &Strand, executable: &Executable) {
        if std::mem::replace(&mut self.track.leg, self.orders.leg) == self.orders.leg {
            return;
        }
        let (Track { calls, changes, stage, .. }, mut rest) = (&mut *self.track, &strand.registers[..]);
        let under_way = strand.sites.iter().take(strand.sites.len() - usize::from(stage.is_some()));
        for (depth, &site) in under_way.enumerate().filter(|(_, site)| site.line != Site::BEFORE_FIRST) {
            let registers =
                rest.split_off(..executable.codes[site.code].registers as usize).expect("every call has its registers");
            let hit = self.orders.traces.at(
                executable.line(site),
                registers,
                Call::among(calls, self.process, depth).expect("it is in progress"),
            );
            if let Some(hit) = hit.filter(|hit| hit.verb.changes())
                && !changes.iter().any(|(known, at)| (known.trace, *at) == (hit.trace, depth))
            {
                changes.push((hit, depth));
            }
        }
        changes.sort_by_key(|&(_, depth)| depth);
    }

    fn hold(&mut self, stage: Stage) -> Verdict {
        self.track.stage = Some(stage);
        Verdict::Hold
    }

    #[cold]
    fn stop(&mut self, reason: Reason, stage: Stage) -> Verdict {
        self.orders.stop = Some((self.spot(stage), reason));
        self.orders.interrupt.raise();
        self.hold(stage)
    }

    /// Takes a line through its stages, from the one that it has got to.
    #[inline]
    fn attend(&mut self, kind: Kind, line: &Line, registers: &[Word], work: &mut u64) -> Verdict {
        let (stage, is_tracing) =
            (self.track.stage.take().unwrap_or(Stage::Unpaid), self.is_careful && kind != Kind::Counting);
        let sought = self.orders.sought.filter(|spot| *spot == self.spot(spot.stage));
        let is_sought = |stage| sought.is_some_and(|spot| spot.stage == stage);
        if is_sought(Stage::Unpaid) {
            self.orders.sought = None;
            return self.stop(Reason::Goal, Stage::Unpaid);
        }
        if stage == Stage::Unpaid
            && is_tracing
            && let Some(hit) = self.finished_change()
        {
            return self.stop(Reason::Trace(hit), Stage::Unpaid);
        }
        let hit = if is_tracing { self.orders.traces.at(line, registers, self.call()) } else { None };
        if stage == Stage::Unpaid {
            *work += line.work;
            if (kind != Kind::Hidden || hit.is_some() || is_sought(Stage::Seen))
                && *work >= self.orders.allowance.horizon.load(Relaxed)
            {
                return self.hold(Stage::Paid);
            }
        }
        let read = || hit.filter(|hit| !hit.verb.changes()).map(Reason::Trace);
        if stage < Stage::Seen
            && let Some(reason) = self.arrive(kind).or_else(read).or(is_sought(Stage::Seen).then_some(Reason::Goal))
        {
            return self.stop(reason, Stage::Seen);
        }
        if let Some(hit) = hit.filter(|hit| hit.verb.changes()) {
            self.track.changes.push((hit, self.track.calls.len()));
        }
        self.pass(kind, line, registers)
    }

    fn finished_change(&mut self) -> Option<Hit> {
        let Track { changes, calls, .. } = &mut *self.track;
        changes.retain(|(hit, _)| self.orders.traces.get(hit.trace).is_some());
        changes.pop_if(|&mut (_, depth)| calls.len() <= depth).map(|(hit, _)| hit)
    }

    /// The time of a line has come.
    #[inline]
    fn arrive(&mut self, kind: Kind) -> Option<Reason> {
        let goal = self.orders.goal.filter(|goal| goal.process == self.process);
        let mark = match kind {
            Kind::Mark(mark) => self.orders.marks[mark],
            Kind::End => {
                self.track.is_at_end = true;
                return goal.filter(|_| self.process != 0).map(|_| Reason::End);
            }
            _ => return None,
        };
        self.track.is_at_line = mark != Significance::None;
        self.track.lines += u64::from(self.track.is_at_line);
        match mark {
            Significance::Breakpoint => Some(Reason::Breakpoint),
            Significance::Line if goal.is_some_and(|goal| goal.lines == self.track.lines) => Some(Reason::Goal),
            _ => self.orders.ctrl_c.load(Relaxed).then_some(Reason::CtrlC),
        }
    }

    /// Lets a line run.
    #[inline]
    fn pass(&mut self, kind: Kind, line: &Line, registers: &[Word]) -> Verdict {
        self.track.instructions += 1;
        match kind {
            Kind::Mark(_) => {
                self.track.is_at_line = false;
                return Verdict::Skip;
            }
            Kind::Call => {
                self.track.calls_made += 1;
                self.track.calls.push(self.track.calls_made);
            }
            Kind::Return | Kind::End => {
                if self.is_careful {
                    self.orders.traces.end_with(self.call());
                }
                self.is_gone = self.track.calls.pop().is_none();
            }
            Kind::Spawn => {
                let parcel = line.inst.uses().next().expect("its first operand is the parcel");
                self.orders.creators.insert(registers[parcel.number as usize], self.call());
            }
            Kind::Hidden | Kind::InStrip | Kind::Visible | Kind::Counting => {}
        }
        Verdict::Run
    }
}

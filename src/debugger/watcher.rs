//! The debugger's engine: it runs each process on the interpreter, under a probe, and keeps its progress.

use super::compiled::{Compiled, SourceLine};
use super::identity::{Call, Pid};
use super::kinds::{Kind, kinds_of};
use super::probe::{Creators, Signals, Watch};
use super::progress::Progress;
use super::triggers::{MarkRole, Triggers};
use crate::engine::interpreter::Core;
use crate::ir::Word;
use crate::isa::{CodeId, Service};
use crate::runtime::memory::Memory;
use crate::runtime::request::{Request, Runner, Server, Strand};
use crate::source::Span;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub struct Watcher<'a> {
    /// Until the run is over.
    core: Option<Core<'a>>,
    compiled: &'a Compiled,
    signals: Signals<'a>,
    kinds: PrimaryMap<CodeId, Vec<Kind>>,
    processes: FxHashMap<Pid, Progress>,
    creators: Creators,
    pub triggers: Triggers,
    /// Its progress is kept after its end, for going back from there.
    pub step_process: Pid,
}

impl<'a> Watcher<'a> {
    pub fn new(compiled: &'a Compiled, memory: &'a Memory, signals: Signals<'a>) -> Watcher<'a> {
        let executable = &compiled.executable;
        let mut watcher = Watcher {
            core: Some(Core::new(executable, memory, signals.allowance)),
            compiled,
            signals,
            kinds: executable.codes.values().map(|code| kinds_of(code, &executable.symbols)).collect(),
            processes: FxHashMap::default(),
            creators: Creators::default(),
            triggers: Triggers::default(),
            step_process: Pid::MAIN,
        };
        watcher.set_breakpoints(&BTreeSet::new());
        watcher
    }

    pub fn set_breakpoints(&mut self, lines: &BTreeSet<SourceLine>) {
        let (stops, marks) = (&self.compiled.stops, &mut self.triggers.marks);
        for &mark in stops.values().flatten() {
            marks[mark] = MarkRole::StartOfLine;
        }
        for &mark in lines.iter().filter_map(|line| stops.get(line)).flatten() {
            marks[mark] = MarkRole::Breakpoint;
        }
    }

    /// The interpreter hands in its figures when it is dropped.
    pub fn drop_interpreter(&mut self) {
        self.core = None;
    }

    pub fn progress(&self, process: Pid) -> Option<&Progress> {
        self.processes.get(&process)
    }

    /// The call that a process has in progress at some depth.
    pub fn call_at(&self, process: Pid, depth: usize) -> Option<Call> {
        if depth == 0 { Some(Call::outermost(process)) } else { self.progress(process)?.call_at(depth) }
    }

    pub fn is_in_progress(&self, call: Call) -> bool {
        self.call_at(call.process, call.depth) == Some(call)
    }

    /// The call that created a process. One that has not started has its parcel as its only register.
    pub fn creator(&self, process: Pid, strand: &Strand) -> Option<Call> {
        self.progress(process).map_or_else(|| self.creators.get(&strand.registers[0]).copied(), |it| it.creator)
    }
}

impl Runner for Watcher<'_> {
    fn innermost_registers(&mut self, strand: &Strand) -> Option<Vec<Word>> {
        self.core.as_mut()?.innermost_registers(strand)
    }

    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server) {
        let who = Request { service: Service::Process, operands: [0; 4], span: Span::default() };
        let process = Pid(server.serve(&who, 0).expect("that is served at once") as u64);
        let start = || Progress::new(process, self.creators.remove(&strand.registers[0]));
        let progress = self.processes.entry(process).or_insert_with(start);
        let triggers = &mut self.triggers;
        let is_careful = !triggers.traces.is_empty() || triggers.sought.is_some_and(|spot| spot.process == process);
        let (kinds, creators, signals) = (&self.kinds, &mut self.creators, self.signals);
        let mut watch = Watch { progress, triggers, kinds, creators, signals, is_careful, has_ended: false };
        if is_careful {
            watch.note_changes_under_way(strand, self.compiled);
        }
        self.core.as_mut().expect("the run is not over").run_probed(strand, reply, server, &mut watch);
        if watch.has_ended && process != Pid::MAIN && process != self.step_process {
            self.processes.remove(&process);
        }
    }
}

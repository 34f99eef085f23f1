//! Loops that do nothing but ask again and again, such as `WHILE NOT c? DO` and `REPEAT UNTIL flag`.
//!
//! Each trip of such a loop is like the last, until someone changes what it looks at. So a process that has
//! gone round once is charged for very many trips at a stroke. When the change comes, it is let off those
//! that it has not begun. Output and times are just what they would be trip by trip.

use super::agenda::Next;
use super::description::Description;
use super::processor::FOREVER;
use super::topology::Node;
use super::{Model, Time};
use crate::ir::Word;
use crate::isa::{Code, Executable, Inst, Line, Order, Service, Site};
use crate::runtime::ProcessId;
use crate::runtime::request::Request;
use crate::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

/// How many trips are skipped at a stroke.
const TRIPS: u64 = 1 << 20;
/// The most lines that a polling loop may have.
const LINES: usize = 32;

#[derive(Default)]
pub struct Polling {
    /// The work of one trip, by the site of the loop's one request; and the spans of those sites.
    loops: FxHashMap<Word, u64>,
    spans: FxHashSet<Span>,
    /// The processes that skip trips, by the variable or the channel that they look at.
    watchers: FxHashMap<Word, Vec<ProcessId>>,
    /// The latest time at which a processor has acted, and the highest that has acted then.
    acted: Option<(Time, Node)>,
}

/// How far a process is into a polling loop.
#[derive(Clone, Copy, Default)]
pub enum Poller {
    #[default]
    No,
    At(Site),
    /// With the time of one trip.
    Skipping(Time),
}

impl Polling {
    pub fn new(executable: &Executable) -> Polling {
        let mut polling = Polling::default();
        for (id, code) in executable.codes.iter().filter(|_| executable.has_processes) {
            for (line, work) in (0..code.lines.len()).filter_map(|bottom| polling_loop(code, bottom)) {
                polling.loops.insert(Site { code: id, line: line as u32 }.to_word(), work);
                polling.spans.insert(code.lines[line].span);
            }
        }
        polling
    }

    #[inline]
    pub fn may_be_poll(&self, request: &Request) -> bool {
        !self.spans.is_empty() && looks(request.service) && self.spans.contains(&request.span)
    }

    /// While it does, every change to a contended variable has to be a request.
    #[inline]
    pub fn has_watchers(&self) -> bool {
        !self.watchers.is_empty()
    }
}

fn looks(service: Service) -> bool {
    matches!(service, Service::Load(_) | Service::Ready)
}

/// If a polling loop ends at this line: the line of its request, and the work of one trip. Such a loop is
/// straight code, which stores nothing and carries no register from one trip to the next.
fn polling_loop(code: &Code, bottom: usize) -> Option<(usize, u64)> {
    let Inst::Branch { target, .. } = code.lines[bottom].inst else { return None };
    let top = code.labels[target] as usize;
    let lines = code.lines.get(top..=bottom).filter(|lines| (2..=LINES).contains(&lines.len()))?;
    let mut polls = Vec::new();
    for (position, Line { inst, .. }) in lines.iter().enumerate() {
        match inst {
            Inst::Load { access, .. } if access.order != Order::Private => polls.push(top + position),
            Inst::Request { service: Service::Ready, .. } => polls.push(top + position),
            Inst::Load { .. } | Inst::Move { .. } | Inst::Unary { .. } | Inst::Binary { .. } => {}
            Inst::Check { .. } | Inst::Poll => {}
            _ if top + position == bottom => {}
            _ => return None,
        }
        if inst.uses().any(|used| {
            lines[position..].iter().any(|later| later.inst.dst() == Some(used))
                && lines[..position].iter().all(|earlier| earlier.inst.dst() != Some(used))
        }) {
            return None;
        }
    }
    // A way into its middle could come back to the request for just the work of a trip.
    let has_side_door = || code.labels.values().any(|&line| (top + 1..=bottom).contains(&(line as usize)));
    let work = lines.iter().map(|line| line.work).sum();
    (polls.len() == 1 && work > 0 && !has_side_door()).then(|| (polls[0], work))
}

impl Model<'_, '_> {
    /// Looks at a process that has been set aside with a poll, after so much work since the last of its requests.
    pub(super) fn skip_trips(&mut self, process: ProcessId, number: Node, before: Poller, work: u64, reached: Time) {
        let (site, trip) = (self.runtime.site_of(process), self.processor(number).speed.exact_time_for(work));
        let (agenda, is_trip) =
            (&mut self.agendas[process.index()], self.polling.loops.get(&site.to_word()) == Some(&work));
        agenda.poller = Poller::At(site);
        if let (Some(_), Next::Serve(request)) = (self.machine.stands_for, agenda.step.next) {
            // With one processor nothing is due within a turn, so the next trip would not come here unless told to.
            self.polling.watchers.entry(request.operands[0]).or_default();
        }
        if let (Poller::At(last), Some(trip), Next::Serve(request)) = (before, trip, agenda.step.next)
            && last == site
            && is_trip
        {
            agenda.poller = Poller::Skipping(trip);
            self.polling.watchers.entry(request.operands[0]).or_default().push(process);
            // In a baseline, waiting is no work.
            if let Description { stands_for: Some(_), timing, .. } = self.machine {
                self.sparing.take_back(&self.runtime, process, trip, reached);
                return self.processor(number).leave(timing);
            }
            self.work_done += if agenda.step.overhead == FOREVER { 0 } else { TRIPS * trip };
            self.processor(number).current().owes += TRIPS * trip;
        }
    }

    /// Tells the watchers of a request that is about to take effect.
    #[cold]
    pub(super) fn announce(&mut self, request: &Request, processor: Node) {
        self.note_act(processor);
        match request.service {
            Service::Load(_)
            | Service::Ready
            | Service::Clock
            | Service::SeqTime
            | Service::Sleep
            | Service::Spin(_) => {}
            Service::Store(_)
            | Service::Atomic(_)
            | Service::Send(_)
            | Service::Receive(_)
            | Service::Lock
            | Service::Unlock => self.disturb(Some(request.operands[0])),
            _ => self.disturb(None),
        }
    }

    #[inline]
    pub(super) fn note_act(&mut self, processor: Node) {
        self.polling.acted = self.polling.acted.max(Some((self.now, processor)));
    }

    /// Makes those that watch one word look again, or all. That is harmless if nothing has changed.
    #[cold]
    pub(super) fn disturb(&mut self, word: Option<Word>) {
        let watchers = match word {
            Some(word) => self.polling.watchers.remove(&word).unwrap_or_default(),
            None => take(&mut self.polling.watchers).into_values().flatten().collect(),
        };
        watchers.into_iter().for_each(|watcher| self.let_off(watcher));
    }

    fn let_off(&mut self, process: ProcessId) {
        let agenda = &mut self.agendas[process.index()];
        let Poller::Skipping(trip) = agenda.poller else { return };
        agenda.poller = Poller::At(self.runtime.site_of(process));
        if self.machine.stands_for.is_some() {
            let step = agenda.step;
            self.wake(process, 0, false);
            return self.agendas[process.index()].step = step;
        }
        let (is_counted, number) = (agenda.step.overhead != FOREVER, self.runtime.processor_of(process));
        // A poll that falls on this very moment is still to come, unless a higher processor has had its go.
        let (now, timing, is_in_time) = (self.now, &self.machine.timing, self.polling.acted < Some((self.now, number)));
        let processor = self.processor(number);
        processor.advance(now, timing);
        let polls_now = is_in_time && processor.has_just_worked_for(process, timing);
        let runnable = processor.runnable(process);
        let left = match runnable.owes % trip {
            0 if runnable.owes > TRIPS * trip || runnable.owes > 0 && !polls_now => trip,
            left => left,
        };
        let spared = std::mem::replace(&mut runnable.owes, left) - left;
        self.work_done -= if is_counted { spared } else { 0 };
        if self.running.is_none_or(|running| running.processor != number) {
            self.reschedule(number);
        }
    }
}

//! Makes processes wait for their accesses.

use super::cached::{Bill, Fabric};
use super::directory::{Notice, Post, Waiter};
use crate::ir::Word;
use crate::machine::agenda::{Next, Step};
use crate::machine::network::Envelope;
use crate::machine::post::Delivery;
use crate::machine::processor::FOREVER;
use crate::machine::topology::Route;
use crate::machine::{Model, Time};

/// Time for which a process holds its processor, and waits for memory.
#[derive(Clone, Copy, Default)]
pub struct Stall {
    /// What it would wait alone too, which is a part of the sequential time.
    counted: Time,
    idle: Time,
}

impl Stall {
    pub fn add(&mut self, time: Time, is_for_others: bool) {
        let sum = if is_for_others { &mut self.idle } else { &mut self.counted };
        *sum = sum.saturating_add(time).min(crate::limits::TIME);
    }

    pub fn total(self) -> Time {
        self.counted + self.idle
    }

    /// The same, for a process that is spinning anyway.
    pub fn idly(self) -> Stall {
        Stall { counted: 0, idle: self.total() }
    }
}

impl Model<'_, '_> {
    pub(super) fn take_bill(&mut self) -> Bill {
        let cached = self.memory.as_mut().and_then(|memory| memory.cached.as_mut());
        cached.map(|cached| std::mem::take(&mut cached.bill)).unwrap_or_default()
    }

    pub(super) fn put_bill(&mut self, bill: Bill) {
        self.memory().cached.as_mut().expect("there are caches").bill = bill;
    }

    /// Makes the running process pay for the request that has just been served. Gives its reply, unless
    /// something else is due first.
    pub(in crate::machine) fn pay_for_memory(&mut self, reply: Word) -> Option<Word> {
        let (running, Bill { stall, errands }) = (self.running.expect("a process is running"), self.take_bill());
        let (waiter, processor) = (Waiter { process: running.process, reply, stall }, running.processor);
        if !errands.is_empty() {
            self.set_aside(Step { next: Next::Resume(reply), overhead: FOREVER }, FOREVER);
            self.dispatch(Bill { stall, errands }, Some(waiter));
            return None;
        }
        self.send_notices();
        if stall.total() == 0 {
            return Some(reply);
        }
        let step = self.step_of(waiter);
        self.set_aside(step, stall.total());
        let (due, timing) = (self.reached(), &self.machine.timing);
        (due < self.horizon(processor)).then(|| {
            self.now = due;
            self.processor(processor).advance(due, timing);
            reply
        })
    }

    /// Starts what a spinning process's accesses have led to. If it is a waiter, it goes on after that.
    pub(super) fn dispatch(&mut self, bill: Bill, waiter: Option<Waiter>) {
        match self.memory().cached.as_mut().map(|cached| &mut cached.fabric) {
            Some(Fabric::Network(directory)) if !bill.errands.is_empty() => directory.start(bill.errands, waiter),
            _ => waiter.into_iter().for_each(|waiter| self.release(waiter)),
        }
        self.send_notices();
    }

    /// Counts the stall as work, as far as it is that.
    fn step_of(&mut self, Waiter { process, reply, stall }: Waiter) -> Step {
        self.record_stall(process, stall.counted, stall.idle);
        let counted = if self.runtime.is_counted(process) { stall.counted } else { 0 };
        self.work_done += counted;
        self.sparing.add(&self.runtime, process, stall.total(), self.now + stall.total());
        Step { next: Next::Resume(reply), overhead: stall.total() - counted }
    }

    fn release(&mut self, waiter: Waiter) {
        let (number, now, timing) = (self.runtime.processor_of(waiter.process), self.now, &self.machine.timing);
        self.processor(number).stop_spinning(waiter.process, waiter.stall.total(), now, timing);
        self.agendas[waiter.process.index()].step = self.step_of(waiter);
        if self.running.is_none_or(|running| running.processor != number) {
            self.reschedule(number);
        }
    }

    /// Takes a message of the directory's that has arrived.
    pub(in crate::machine) fn receive_notice(&mut self, notice: Notice) {
        self.read_notice(notice);
        self.send_notices();
    }

    fn read_notice(&mut self, notice: Notice) {
        if let Some(waiter) = self.memory().directory().and_then(|directory| directory.receive(notice)) {
            self.release(waiter);
        }
    }

    fn send_notices(&mut self) {
        while let Some(Post { route: (from, to), values, notice }) =
            self.memory().directory().and_then(|it| it.outbox.pop_front())
        {
            if from == to {
                self.read_notice(notice);
            } else {
                let envelope = Envelope { route: Route { from, to }, values, keeps_order: false };
                match (Delivery::Notice(notice), self.machine.network.receive) {
                    (delivery, 0) => self.send(envelope, delivery),
                    (delivery, _) => self.send(envelope, Delivery::Interrupt(Box::new(delivery), to)),
                }
            }
        }
    }
}

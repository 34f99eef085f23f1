//! The traffic of LOCK and UNLOCK.
//!
//! A process that finds a lock taken reads it, and spins on its own copy. So each write to the lock, the opening
//! and the next taking, makes every spinner read it again.

use super::cached::Origin;
use super::directory::Waiter;
use crate::ir::Word;
use crate::machine::Model;
use crate::machine::topology::Node;
use crate::runtime::{Action, ProcessId};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Spinner {
    pub process: ProcessId,
    pub processor: Node,
    pub span: Span,
}

impl Model<'_, '_> {
    fn touch_lock(&mut self, Spinner { processor, span, .. }: Spinner, lock: Word, is_write: bool) {
        let (origin, memory) = (Origin { processor, span, now: self.now }, self.memory());
        if let Some(cached) = &mut memory.cached {
            cached.bill_hits(1);
            cached.access(origin, lock, is_write, &memory.names);
        }
    }

    fn spin(&mut self, spinner: Spinner, lock: Word) {
        self.touch_lock(spinner, lock, false);
        let bill = self.take_bill();
        self.dispatch(bill, None);
    }

    pub(super) fn after_lock(&mut self, taker: Spinner, lock: Word, is_taken: bool) {
        if is_taken {
            self.touch_lock(taker, lock, true);
        } else {
            self.spin(taker, lock);
            self.memory().spinners.entry(lock).or_default().push(taker);
        }
    }

    pub(super) fn after_unlock(&mut self, opener: Spinner, lock: Word) {
        self.touch_lock(opener, lock, true);
        // The next holder is woken here instead, once it has made the lock its own.
        let Some(Action::Wake { process, reply, .. }) = self.runtime.actions.pop_back() else { return };
        if let Some(relaxed) = &mut self.relaxed {
            relaxed.wake(&mut self.runtime, process, self.now);
        }
        let (own, mut spinners) = (self.take_bill(), self.memory().spinners.remove(&lock).unwrap_or_default());
        let position = spinners.iter().position(|spinner| spinner.process == process).expect("it was spinning");
        let winner = spinners.remove(position);
        self.touch_lock(winner, lock, false);
        let reading = self.take_bill();
        spinners.iter().for_each(|&spinner| self.spin(spinner, lock));
        self.put_bill(reading);
        self.touch_lock(winner, lock, true);
        let bill = self.take_bill();
        let waiter = Waiter { process, reply, stall: bill.stall.idly() };
        self.dispatch(bill, Some(waiter));
        spinners.iter().for_each(|&spinner| self.spin(spinner, lock));
        self.put_bill(own);
        self.memory().spinners.extend((!spinners.is_empty()).then_some((lock, spinners)));
    }
}

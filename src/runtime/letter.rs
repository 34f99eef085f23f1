//! What one processor tells another. The scheduler carries it, and need not know what it says.

use super::channel::Ticket;
use super::remote::{Stamp, Write};
use super::{Action, Moment, ProcessId, Runtime};

pub struct Message {
    pub from: u32,
    pub to: u32,
    pub values: u64,
    /// Set if it was sent earlier, to a channel that has since moved. `from` may then be `to`.
    pub first_sent: Option<FirstSent>,
    pub letter: Letter,
}

#[derive(Clone, Copy)]
pub struct FirstSent {
    pub at: Moment,
    /// Whether it was bound for another processor then too.
    pub was_message: bool,
}

pub enum Letter {
    Value(Ticket),
    Start(ProcessId),
    Write(Box<Write>),
    End(ProcessId),
    /// One that its sender sent while remote writes of its own were on their way.
    After(Box<(Stamp, Letter)>),
}

impl Letter {
    pub fn is_for_channel(&self) -> bool {
        match self {
            Letter::After(held) => held.1.is_for_channel(),
            letter => matches!(letter, Letter::Value(_)),
        }
    }
}

impl Runtime<'_> {
    pub fn deliver(&mut self, letter: Letter) {
        match letter {
            Letter::Value(ticket) => {
                if let Some((process, reply)) = self.arrive(ticket) {
                    self.actions.push_back(Action::Wake { process, reply, was_spinning: false });
                }
            }
            Letter::Start(process) => self.wake(process, 0),
            Letter::Write(write) => self.land(*write),
            Letter::End(process) => self.bury(process),
            Letter::After(held) => self.deliver_after(held.0, held.1),
        }
    }

    /// Sends a letter. Within one memory it arrives at once.
    pub(super) fn post(&mut self, from: u32, to: u32, values: u64, letter: Letter) {
        if from == to || !self.executable.target.is_multicomputer {
            self.deliver(letter);
        } else {
            self.actions.push_back(Action::Post(Message { from, to, values, first_sent: None, letter }));
        }
    }
}

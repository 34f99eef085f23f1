//! A recorded run with all that is needed to show it, and the words that its page and its trace share.

use crate::isa::Executable;
use crate::machine::Statistics;
use crate::machine::description::Description;
use crate::machine::timeline::{ChannelName, State, Timeline};
use crate::source::{Sources, Span};

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub executable: &'a Executable,
    pub sources: &'a Sources,
    pub machine: &'a Description,
    pub run: &'a Statistics,
    pub timeline: &'a Timeline,
}

impl Record<'_> {
    /// `inbox[3]`
    pub fn channel(&self, name: ChannelName) -> String {
        match name {
            ChannelName::Of(part) => self.executable.names.show(part, &self.executable.types),
            ChannelName::At(span) => self.sent_at(span),
        }
    }

    /// `inbox`
    pub fn variable(&self, name: ChannelName) -> String {
        match name {
            ChannelName::Of(part) => self.executable.names.slots[part.slot].name.to_string(),
            ChannelName::At(span) => self.sent_at(span),
        }
    }

    fn sent_at(&self, span: Span) -> String {
        format!("sent at line {}", self.sources.line(span))
    }
}

pub fn name_of(state: State) -> &'static str {
    match state {
        State::Computing => "computing",
        State::Missing => "cache misses",
        State::Uncounted => "work after SEQOFF",
        State::Creating => "creating processes",
        State::Messaging => "sending and receiving",
        State::Switching => "switching",
        State::Stalled => "waiting for shared memory",
        State::Spinning => "spinning",
        State::Ready => "waiting for a processor",
        State::Starting => "not yet started",
        State::Receiving => "waiting for a value",
        State::Joining => "waiting for children",
        State::Sleeping => "asleep",
    }
}

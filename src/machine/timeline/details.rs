//! The things that have happened, one by one, for as long as there is room.

use super::{ChannelName, State};
use crate::machine::Time;
use crate::machine::topology::Node;
use crate::source::Span;
use std::ops::Range;

/// So many lives and transfers are kept in any case. A page draws no more.
const ALWAYS_KEPT: usize = 1024;
/// Room is counted in the events of a trace: here a send, a receive, and two changes of a channel's depth.
const ROOM_OF_TRANSFER: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// By the processes' numbers.
    pub lives: Vec<Life>,
    pub of_processes: Vec<Interval>,
    pub of_processors: Vec<Interval>,
    /// In the order of sending.
    pub transfers: Vec<Transfer>,
    /// When there was no more room, if it came to that. They are complete up to then.
    pub cut_at: Option<Time>,
    room: usize,
}

/// One process, from its creation to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Life {
    pub parent: Option<u64>,
    pub processor: Node,
    pub group: usize,
    pub created: Time,
    pub ended: Option<Time>,
    pub work: Time,
}

/// A time in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interval {
    /// There is none for a processor's own doings.
    pub process: Option<u64>,
    pub processor: Node,
    /// There is none for many turns that are not told one by one.
    pub state: Option<State>,
    pub time: Range<Time>,
    /// In the line at which it begins.
    pub span: Option<Span>,
}

/// A value that has been sent to a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub channel: ChannelName,
    pub sent: Moment,
    pub received: Option<Moment>,
}

/// When a process does something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub process: u64,
    pub time: Time,
}

pub(super) enum Track {
    Process,
    Processor,
}

impl Details {
    pub(super) fn new(room: usize) -> Details {
        Details { room, cut_at: (room == 0).then_some(0), ..Details::default() }
    }

    /// Whether something that begins at `from` is to be kept. An interval is told only once it is over, so those that
    /// are under way at the cut still come in after it.
    #[inline]
    pub(super) fn wants(&self, from: Time) -> bool {
        self.cut_at.is_none_or(|cut| from < cut)
    }

    pub(super) fn add_life(&mut self, life: Life) {
        if self.admit(1, life.created) || self.lives.len() < ALWAYS_KEPT {
            self.lives.push(life);
        }
    }

    /// Gives its place, if it is kept.
    #[inline]
    pub(super) fn add_transfer(&mut self, transfer: Transfer) -> Option<u32> {
        (self.admit(ROOM_OF_TRANSFER, transfer.sent.time) || self.transfers.len() < ALWAYS_KEPT).then(|| {
            self.transfers.push(transfer);
            self.transfers.len() as u32 - 1
        })
    }

    /// Takes the room for something that happens now, if there is any.
    #[inline]
    fn admit(&mut self, room: usize, now: Time) -> bool {
        self.room = self.room.saturating_sub(room);
        if self.room == 0 {
            self.cut_at.get_or_insert(now);
        }
        self.room > 0
    }

    /// `last` is where the latest interval of the same process, or processor, is.
    pub(super) fn add_interval(&mut self, track: Track, mut interval: Interval, last: &mut Option<usize>, now: Time) {
        interval.time.end = interval.time.end.min(self.cut_at.unwrap_or(Time::MAX));
        let intervals = match track {
            Track::Process => &mut self.of_processes,
            Track::Processor => &mut self.of_processors,
        };
        match last.map(|last| &mut intervals[last]) {
            Some(it)
                if (it.process, it.state, it.time.end) == (interval.process, interval.state, interval.time.start) =>
            {
                it.time.end = interval.time.end
            }
            _ => {
                *last = Some(intervals.len());
                intervals.push(interval);
                self.admit(1, now);
            }
        }
    }
}

//! Sums the running process's work by line, so that a loop leaves one debt for each line, not for each trip.
//!
//! A cue comes wherever the line changes, so it only adds cycles to a table. They become time when the meter is read.

use super::account::Account;
use super::debts::Cost;
use super::{LineId, State};
use crate::machine::Time;
use crate::machine::variation::{Remainder, Speed};

/// What the running process has done since it was last charged, up to and including a request.
pub struct Charge {
    pub cycles: u64,
    pub speed: Speed,
    /// As it was before those cycles.
    pub remainder: Remainder,
    /// The request's own time, for using a channel and for creating a process.
    pub channel: Time,
    pub creation: Time,
    /// When it will have paid for all that.
    pub reached: Time,
    /// False after SEQOFF, and while it spins.
    pub is_counted: bool,
}

/// Stands for the line that the process was at before its first cue. No cue names the heading.
const EARLIER: LineId = LineId::HEADING;

pub struct Meter {
    cycles_by_line: Vec<u64>,
    /// Those that have cycles, in the order in which they were first met.
    lines: Vec<LineId>,
    current: LineId,
    /// The cycles since the last reading, and how many call for the next.
    cycles: u64,
    limit: u64,
}

impl Meter {
    pub fn new(lines: usize) -> Meter {
        Meter { cycles_by_line: vec![0; lines], lines: Vec::new(), current: EARLIER, cycles: 0, limit: 0 }
    }

    /// The process comes to a line, so many cycles after the last reading. Gives whether the next is due.
    #[inline]
    pub fn move_to(&mut self, line: LineId, cycles: u64) -> bool {
        let (left, new) = (std::mem::replace(&mut self.current, line), cycles - self.cycles);
        let sum = &mut self.cycles_by_line[left.index()];
        let is_first = *sum == 0 && new > 0;
        *sum += new;
        self.cycles = cycles;
        if is_first {
            std::hint::cold_path();
            self.lines.push(left);
        }
        cycles > self.limit
    }

    /// Turns the work into the process's debts, and starts again.
    pub fn read(&mut self, charge: Charge, account: &mut Account) {
        let Charge { speed, mut remainder, .. } = charge;
        self.move_to(self.current, charge.cycles);
        let earlier = account.line;
        let resolve = |line| if line == EARLIER { earlier } else { line };
        let state = if charge.is_counted { State::Computing } else { account.uncounted() };
        for line in self.lines.drain(..) {
            let time = speed.time_for(std::mem::take(&mut self.cycles_by_line[line.index()]), &mut remainder);
            account.debts.add(Cost { line: resolve(line), state, time });
        }
        account.line = resolve(self.current);
        account.debts.add(Cost { line: account.line, state, time: charge.channel });
        account.debts.add(Cost { line: account.line, state: State::Creating, time: charge.creation });
        (self.current, self.cycles) = (EARLIER, 0);
        // A run may end before a debt is paid, and the order of the lines within one reading is lost. So a
        // reading is kept to a small part of the run.
        self.limit = speed.cycles_for(64 + charge.reached / 8, Remainder::default());
    }
}

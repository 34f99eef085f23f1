//! Where time is entered: for each process, each processor and each line.

use super::account::Account;
use super::debts::Cost;
use super::details::Track;
use super::{Details, Grid, Interval, LineId, Profile, Recording, State, StateGrid, Times, Utilisation};
use crate::limits;
use crate::machine::Time;
use crate::machine::processor::Stint;
use crate::machine::topology::Node;
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::ops::{Range, RangeInclusive};

/// The size of a grid for a chart: a row still shows, and a column is a pixel or two.
const ROWS: usize = 128;
pub const COLUMNS: usize = 1024;
/// The size of the text chart, unless the user chooses.
const PROFILE_PROCESSORS: usize = 64;
const PROFILE_LINES: usize = 40;

pub struct Books {
    pub now: Time,
    /// For each line: somewhere in the line, and the time that has been spent there.
    pub lines: Vec<(Span, Times)>,
    pub processes: StateGrid,
    pub processors: StateGrid,
    pub details: Details,
    totals: FxHashMap<Node, ProcessorTotals>,
    profile: Grid<1>,
    profiled: RangeInclusive<Node>,
}

#[derive(Default)]
struct ProcessorTotals {
    times: Times,
    /// Where its latest interval is among the details.
    last_interval: Option<usize>,
}

impl Books {
    pub fn new(Recording { profile: Profile { processors, step }, details }: Recording, lines: Vec<Span>) -> Books {
        let (grid, (first, last)) = (Grid::new(0, ROWS, 1, COLUMNS), processors.unwrap_or((0, Node::MAX)));
        let rows = processors.map_or(PROFILE_PROCESSORS, |_| limits::PROFILE_PROCESSORS);
        let (step, columns) = step.map_or((10, PROFILE_LINES), |step| (step.max(1), limits::PROFILE_LINES));
        Books {
            now: 0,
            lines: lines.into_iter().map(|span| (span, Times::default())).collect(),
            processes: grid.clone(),
            processors: grid,
            details: Details::new(details),
            totals: FxHashMap::default(),
            profile: Grid::new(first.into(), rows, step, columns),
            profiled: first..=last,
        }
    }

    /// Gives a new process its rows, even if it never gets any time.
    pub fn open(&mut self, account: &Account) {
        self.processes.make_room(account.number, 0);
        self.processors.make_room(account.processor.into(), 0);
        self.totals.entry(account.processor).or_default();
        if self.profiled.contains(&account.processor) {
            self.profile.make_room(account.processor.into(), 0);
        }
    }

    pub fn span_of(&self, line: LineId) -> Span {
        self.lines[line.index()].0
    }

    /// Enters a process's waiting, up to `time`.
    #[inline]
    pub fn wait(&mut self, account: &mut Account, time: Time) {
        if account.as_of < time {
            self.spend(account, account.waits.unwrap_or(State::Ready), time);
        }
    }

    /// Enters that a process is in a state, up to `to`.
    pub fn spend(&mut self, account: &mut Account, state: State, to: Time) {
        let (time, line) = (account.as_of..to, account.next_debt().line);
        self.charge(account, Cost { line, state, time: to - time.start });
        self.processes.spread(account.number, state as usize, time.clone(), to - time.start);
        self.interval_of_process(account, Some(state), time, line);
        account.as_of = to;
    }

    fn charge(&mut self, account: &mut Account, cost @ Cost { line, state, time }: Cost) {
        self.lines[line.index()].1.add(state, time);
        account.times.add(state, time);
        account.segment.add(cost);
    }

    /// Enters a turn of a process, or its share of many.
    pub fn turn(&mut self, account: &mut Account, Stint { from, to, time, .. }: Stint) {
        let is_share = time < to - from;
        if account.waits == Some(State::Spinning) {
            return self.occupy(account.processor, Some(account.number), State::Spinning, from..to, time);
        }
        self.wait(account, from);
        let (mut left, mut start) = (time, from);
        while left > 0 {
            let (Cost { line, state, .. }, mut sum) = (account.next_debt(), 0);
            while let debt = account.next_debt()
                && debt.state == state
                && sum < left
            {
                let time = debt.time.min(left - sum);
                account.debts.pay(time);
                self.charge(account, Cost { time, ..debt });
                sum += time;
            }
            let during = if is_share { from..to } else { start..start + sum };
            self.processes.spread(account.number, state as usize, during.clone(), sum);
            self.occupy(account.processor, Some(account.number), state, during.clone(), sum);
            if !is_share {
                self.interval_of_process(account, Some(state), during, line);
            }
            (left, start) = (left - sum, start + sum);
        }
        if is_share {
            let (line, time) = (account.next_debt().line, to - from - time);
            self.charge(account, Cost { line, state: State::Ready, time });
            self.processes.spread(account.number, State::Ready as usize, from..to, time);
            self.interval_of_process(account, None, from..to, line);
        }
        account.as_of = to;
    }

    /// Enters that a processor has been in a state for `amount` of `time`: for all of it, unless that is of many turns.
    pub fn occupy(&mut self, processor: Node, process: Option<u64>, state: State, time: Range<Time>, amount: Time) {
        self.processors.spread(processor.into(), state as usize, time.clone(), amount);
        if state.is_busy() && self.profiled.contains(&processor) {
            self.profile.spread(processor.into(), 0, time.clone(), amount);
        }
        let totals = self.totals.entry(processor).or_default();
        totals.times.add(state, amount);
        // Many turns are one interval, which the share of their switches stands for.
        let is_share = amount < time.end - time.start;
        if self.details.wants(time.start) && (!is_share || state == State::Switching) {
            let interval = Interval { process, processor, state: (!is_share).then_some(state), time, span: None };
            self.details.add_interval(Track::Processor, interval, &mut totals.last_interval, self.now);
        }
    }

    fn interval_of_process(&mut self, account: &mut Account, state: Option<State>, time: Range<Time>, line: LineId) {
        if self.details.wants(time.start) {
            let (process, span) = (Some(account.number), Some(self.span_of(line)));
            let interval = Interval { process, processor: account.processor, state, time, span };
            self.details.add_interval(Track::Process, interval, &mut account.last_interval, self.now);
        }
    }

    pub fn utilisation(&self) -> Utilisation {
        let mut profile = self.profile.clone();
        if profile.rows() > 0 {
            profile.make_room((*self.profiled.start()).into(), self.now.saturating_sub(1));
        }
        let processors = self.totals.iter().map(|(&number, totals)| (number, totals.times)).collect();
        Utilisation { until: self.now, processors, profile }
    }
}

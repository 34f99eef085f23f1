//! Where time is entered: for each process, each processor and each line.

use super::debts::{Debt, Debts};
use super::path::{Leg, Visit};
use super::{Details, Grid, Place, Profile, Spell, State, StateGrid, Times, Utilisation, Wishes};
use crate::limits;
use crate::machine::Time;
use crate::machine::processor::Stint;
use crate::machine::topology::Node;
use crate::source::Span;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The size of a grid for a chart: a row still shows, and a column is a pixel or two.
const ROWS: usize = 128;
pub const COLUMNS: usize = 1024;
/// The size of the text chart, unless the user chooses.
const PROFILE_PROCESSORS: usize = 64;
const PROFILE_LINES: usize = 40;

/// What is known of a live process.
pub struct Account {
    pub number: u64,
    pub processor: Node,
    pub brood: usize,
    pub depth: u32,
    pub live_children: u32,
    /// Whether it has reached its end. It is over once its children are.
    pub is_ending: bool,
    /// What it waits for. If nothing, it is ready, and pays its debts in its turns.
    pub waits: Option<State>,
    pub debts: Debts,
    /// The line that it has been run up to.
    pub place: Place,
    /// Its time has been entered up to here.
    pub as_of: Time,
    /// When it last made a request, counted in requests.
    pub acted: u64,
    pub times: Times,
    /// Its path, and since when that has been its own.
    pub leg: Leg,
    pub since: Time,
    last_spell: Option<usize>,
}

impl Account {
    pub fn new(number: u64, processor: Node, now: Time) -> Account {
        Account {
            number,
            processor,
            brood: 0,
            depth: 0,
            live_children: 0,
            is_ending: false,
            waits: Some(State::Starting),
            debts: Debts::default(),
            place: 0,
            as_of: now,
            acted: 0,
            times: Times::default(),
            leg: Leg::default(),
            since: now,
            last_spell: None,
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_ending && self.live_children == 0
    }

    pub fn visit(&self) -> Visit {
        Visit { process: self.number, processor: self.processor, from: self.since, to: self.as_of }
    }

    /// What its next turn goes on. One that keeps its processor, and owes nothing, waits for the directory.
    fn next_debt(&self) -> Debt {
        self.debts.first().copied().unwrap_or(Debt { place: self.place, state: State::Stalled, time: Time::MAX })
    }
}

pub struct Books {
    pub now: Time,
    /// By place: somewhere in the line, and the time that has been spent there.
    pub lines: Vec<(Span, Times)>,
    pub processes: StateGrid,
    pub processors: StateGrid,
    pub details: Details,
    /// Each processor's totals, and its latest spell.
    totals: FxHashMap<Node, (Times, Option<usize>)>,
    profile: Grid<1>,
    profiled: (Node, Node),
}

impl Books {
    pub fn new(Wishes { profile: Profile { processors, step }, details }: Wishes, lines: Vec<Span>) -> Books {
        let (grid, profiled) = (Grid::new(0, ROWS, 1, COLUMNS), processors.unwrap_or((0, Node::MAX)));
        let rows = processors.map_or(PROFILE_PROCESSORS, |_| limits::PROFILE_PROCESSORS);
        let (step, columns) = step.map_or((10, PROFILE_LINES), |step| (step.max(1), limits::PROFILE_LINES));
        Books {
            now: 0,
            lines: lines.into_iter().map(|span| (span, Times::default())).collect(),
            processes: grid.clone(),
            processors: grid,
            details: Details::new(details),
            totals: FxHashMap::default(),
            profile: Grid::new(profiled.0.into(), rows, step, columns),
            profiled,
        }
    }

    /// Gives a new process its rows, even if it never gets any time.
    pub fn open(&mut self, account: &Account) {
        self.processes.make_room(account.number, 0);
        self.processors.make_room(account.processor.into(), 0);
        self.totals.entry(account.processor).or_default();
        if self.is_profiled(account.processor) {
            self.profile.make_room(account.processor.into(), 0);
        }
    }

    fn is_profiled(&self, processor: Node) -> bool {
        (self.profiled.0..=self.profiled.1).contains(&processor)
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
        let (time, place) = (account.as_of..to, account.next_debt().place);
        self.charge(account, Debt { place, state, time: to - time.start });
        self.processes.spread(account.number, state as usize, time.clone(), to - time.start);
        self.spell_of_process(account, Some(state), time, place);
        account.as_of = to;
    }

    fn charge(&mut self, account: &mut Account, cost @ Debt { place, state, time }: Debt) {
        self.lines[place as usize].1.add(state, time);
        account.times.add(state, time);
        account.leg.add(cost);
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
            let (Debt { place, state, .. }, mut sum) = (account.next_debt(), 0);
            while let debt = account.next_debt()
                && debt.state == state
                && sum < left
            {
                let time = debt.time.min(left - sum);
                account.debts.pay(time);
                self.charge(account, Debt { time, ..debt });
                sum += time;
            }
            let during = if is_share { from..to } else { start..start + sum };
            self.processes.spread(account.number, state as usize, during.clone(), sum);
            self.occupy(account.processor, Some(account.number), state, during.clone(), sum);
            if !is_share {
                self.spell_of_process(account, Some(state), during, place);
            }
            (left, start) = (left - sum, start + sum);
        }
        if is_share {
            let (place, time) = (account.next_debt().place, to - from - time);
            self.charge(account, Debt { place, state: State::Ready, time });
            self.processes.spread(account.number, State::Ready as usize, from..to, time);
            self.spell_of_process(account, None, from..to, place);
        }
        account.as_of = to;
    }

    /// Enters that a processor has spent an amount of a time in a state.
    pub fn occupy(&mut self, processor: Node, process: Option<u64>, state: State, time: Range<Time>, amount: Time) {
        self.processors.spread(processor.into(), state as usize, time.clone(), amount);
        if state.is_busy() && self.is_profiled(processor) {
            self.profile.spread(processor.into(), 0, time.clone(), amount);
        }
        let (totals, last) = self.totals.entry(processor).or_default();
        totals.add(state, amount);
        // Many turns are one spell, which the share of their switches stands for.
        let is_share = amount < time.end - time.start;
        if self.details.wants(time.start) && (!is_share || state == State::Switching) {
            let spell = Spell { process, processor, state: (!is_share).then_some(state), time, span: None };
            self.details.add(spell, false, last, self.now);
        }
    }

    fn spell_of_process(&mut self, account: &mut Account, state: Option<State>, time: Range<Time>, place: Place) {
        if self.details.wants(time.start) {
            let (process, span) = (Some(account.number), Some(self.lines[place as usize].0));
            let spell = Spell { process, processor: account.processor, state, time, span };
            self.details.add(spell, true, &mut account.last_spell, self.now);
        }
    }

    pub fn utilisation(&self) -> Utilisation {
        let mut profile = self.profile.clone();
        if profile.rows() > 0 {
            profile.make_room(self.profiled.0.into(), self.now.saturating_sub(1));
        }
        let processors = self.totals.iter().map(|(&number, &(times, _))| (number, times)).collect();
        Utilisation { until: self.now, processors, profile }
    }
}

//! The code by which workers come by their chunks of a range, for each [`Schedule`].
//!
//! Nothing is computed that lies beyond the range, so a loop that ends at MAXINT is dealt out like any other.

use super::balance::Slope;
use super::gang::{Gang, number};
use crate::ir::BinaryOp::{Div, Max, Min, Mul};
use crate::ir::*;

/// Far enough from MAXINT for any chunk to be added.
const MODEST: Word = 1 << 60;

/// A range of integers that is not empty, and how it is dealt out.
pub struct Deal {
    schedule: Schedule,
    low: Expr,
    high: Expr,
    /// `high - low`
    span: Expr,
    /// The size of a chunk, if it is fixed; how many workers there are; and the highest of their numbers.
    size: Expr,
    pub workers: Expr,
    last_worker: Expr,
    /// The ends of the chunk in progress. They are one variable if every chunk is one iteration.
    first: Place,
    last: Place,
    slope: Option<Slope>,
}

/// `a / b`, rounded up, from `a - 1`.
pub fn share(one_less: Expr, b: Expr) -> Expr {
    if b.constant == Some(1) { one_less.shifted(1) } else { one_less.combined(Div, b).offset(1) }
}

impl Expr {
    /// `self + by`, merged with a constant that is added or subtracted already.
    pub(super) fn shifted(self, by: Word) -> Expr {
        match self.kind {
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)
                if b.constant.is_some_and(|it| it.abs_diff(0) < MODEST as u64) =>
            {
                a.offset(by + b.constant.unwrap_or(0) * if op == BinaryOp::Add { 1 } else { -1 })
            }
            _ => self.offset(by),
        }
    }

    pub(super) fn times(self, other: Expr) -> Expr {
        match (self.constant, other.constant) {
            (Some(1), _) => other,
            (_, Some(1)) => self,
            _ => self.combined(Mul, other),
        }
    }
}

impl Deal {
    /// Deals to at most `wanted` workers, and to none that would get nothing.
    pub fn new(
        program: &mut Program,
        gang: &mut Gang,
        schedule: Schedule,
        [low, high]: [Expr; 2],
        wanted: Expr,
    ) -> Deal {
        let span = high.clone().plus(-1, low.clone());
        let (size, workers, last_worker) = match schedule {
            Schedule::Block => {
                let size = match gang.granule {
                    1 => share(span.clone(), wanted),
                    granule => share(span.clone(), wanted.times(number(granule))).times(number(granule)),
                };
                let size = gang.settle(program, "size", size);
                let last =
                    if size.constant == Some(1) { span.clone() } else { span.clone().combined(Div, size.clone()) };
                (size, last.clone().offset(1), last)
            }
            _ => {
                let size = number(if let Schedule::Cyclic(size) | Schedule::Chunk(size) = schedule { size } else { 1 });
                let workers = gang.settle(program, "workers", wanted.combined(Min, share(span.clone(), size.clone())));
                (size, workers.clone(), workers.offset(-1))
            }
        };
        let first = gang.own(program, "first", TypeId::INTEGER);
        let is_single = size.constant == Some(1) && !matches!(schedule, Schedule::Guided(_) | Schedule::Trapezoid);
        let last = if is_single { first.clone() } else { gang.own(program, "last", TypeId::INTEGER) };
        gang.is_final = Expr::load(last.clone()).compared(Relation::Equal, high.clone());
        gang.ordinal = Expr::load(first.clone()).plus(-1, low.clone()).shifted(1);
        Deal { schedule, low, high, span, size, workers, last_worker, first, last, slope: None }
    }

    /// Deals one block to each of the workers, of equal work rather than of equal length.
    pub fn sloping(program: &mut Program, gang: &mut Gang, range: [Expr; 2], workers: Expr, slope: Slope) -> Deal {
        // Like a guided one, it has a known number of workers, and chunks of no fixed size.
        let deal = Deal::new(program, gang, Schedule::Guided(1), range, workers);
        Deal { schedule: Schedule::Block, slope: Some(slope), ..deal }
    }

    pub fn ends(&self) -> [Expr; 2] {
        [&self.first, &self.last].map(|end| Expr::load(end.clone()))
    }

    /// The FORALL in which every chunk of the range is given to `nest` once.
    pub fn forall(&self, program: &mut Program, gang: &mut Gang, nest: Vec<Stmt>, is_doall: bool) -> Forall {
        let chunk = gang.chunk(nest);
        let work = match self.schedule {
            Schedule::Block if let Some(slope) = self.slope => self.balanced(gang, slope, chunk),
            Schedule::Block => self.numbered(gang, gang.worker.clone(), chunk),
            Schedule::Cyclic(_) => self.cyclic(program, gang, chunk),
            _ => self.dynamic(program, gang, chunk),
        };
        gang.forall([number(0), self.last_worker.clone()], work, is_doall && !self.schedule.is_dynamic())
    }

    /// Does one of the chunks of the fixed size, by its number.
    fn numbered(&self, gang: &Gang, position: Expr, chunk: Vec<Stmt>) -> Vec<Stmt> {
        self.starting(gang, self.size.clone().times(position), self.size.clone(), chunk)
    }

    /// Does the chunk that starts after `skipped` iterations, and has `size` unless the range ends first.
    fn starting(&self, gang: &Gang, skipped: Expr, size: Expr, chunk: Vec<Stmt>) -> Vec<Stmt> {
        let (first, more) = (Expr::load(self.first.clone()), size.offset(-1));
        let start = match self.low.constant {
            Some(low) if low.abs_diff(0) < MODEST as u64 => skipped.offset(low),
            _ => self.low.clone().plus(1, skipped),
        };
        let end = match self.high.constant {
            Some(high) if high < MODEST => first.plus(1, more).combined(Min, self.high.clone()),
            _ => first.clone().plus(1, more.combined(Min, self.high.clone().plus(-1, first))),
        };
        let ends = [(&self.first, start), (&self.last, end)].map(|(place, value)| gang.assign(place, value));
        [&ends[..if self.first.is_same(&self.last) { 1 } else { 2 }], &chunk].concat()
    }

    fn balanced(&self, gang: &Gang, slope: Slope, chunk: Vec<Stmt>) -> Vec<Stmt> {
        let start = |block| self.low.clone().plus(1, slope.start(block, self.workers.clone(), self.span.clone()));
        let (own, next) = (start(gang.worker.clone()), start(gang.worker.clone().offset(1)));
        let is_last = gang.worker.clone().compared(Relation::Equal, self.last_worker.clone());
        let ends = Stmt::choice(
            is_last,
            vec![gang.assign(&self.last, self.high.clone())],
            vec![gang.assign(&self.last, next.offset(-1))],
            gang.span,
        );
        [vec![gang.assign(&self.first, own)], ends, chunk].concat()
    }

    fn cyclic(&self, program: &mut Program, gang: &mut Gang, chunk: Vec<Stmt>) -> Vec<Stmt> {
        let turn = gang.own(program, "turn", TypeId::INTEGER);
        let last_chunk = share(self.span.clone(), self.size.clone()).shifted(-1);
        let turns = last_chunk.plus(-1, gang.worker.clone()).combined(Div, self.workers.clone());
        let position = self.workers.clone().times(Expr::load(turn.clone())).plus(1, gang.worker.clone());
        vec![gang.counting(&turn, [number(0), turns], self.numbered(gang, position, chunk))]
    }

    /// A worker that is free moves a counter on, under a lock, and does the iterations that it has passed.
    fn dynamic(&self, program: &mut Program, gang: &mut Gang, chunk: Vec<Stmt>) -> Vec<Stmt> {
        let (lock, taken) =
            (gang.shared(program, "guard", TypeId::SPINLOCK), gang.shared(program, "taken", TypeId::INTEGER));
        let start = gang.own(program, "start", TypeId::INTEGER);
        let (skipped, workers) = (Expr::load(start.clone()), self.workers.clone());
        let mut section = vec![gang.assign(&start, Expr::load(taken.clone()))];
        let varying = match self.schedule {
            Schedule::Guided(least) => {
                Some(share(self.span.clone().plus(-1, skipped.clone()), workers).combined(Max, number(least)))
            }
            // Sizes that fall from half a share to 1 add up to the whole in four chunks for each worker.
            Schedule::Trapezoid => {
                let largest =
                    gang.settle(program, "largest", share(self.span.clone(), number(2).times(workers.clone())));
                let dealt = gang.shared(program, "dealt", TypeId::INTEGER);
                let earlier = gang.own(program, "earlier", TypeId::INTEGER);
                section.push(gang.assign(&earlier, Expr::load(dealt.clone())));
                section.push(gang.assign(&dealt, Expr::load(earlier.clone()).offset(1)));
                let fall = Expr::load(earlier).times(largest.clone().offset(-1));
                Some(largest.plus(-1, fall.combined(Div, number(4).times(workers).offset(-1))).combined(Max, number(1)))
            }
            _ => None,
        };
        let size = varying.map_or(self.size.clone(), |value| {
            let size = gang.own(program, "size", TypeId::INTEGER);
            section.push(gang.assign(&size, value));
            Expr::load(size)
        });
        section.push(gang.assign(&taken, skipped.clone().plus(1, size.clone())));
        let [lock, unlock] = [Builtin::Lock, Builtin::Unlock].map(|builtin| {
            vec![Stmt {
                kind: StmtKind::Call(gang.call(builtin, vec![Argument::Reference(lock.clone())])),
                span: gang.span,
            }]
        });
        let has = |relation| skipped.clone().compared(relation, self.span.clone());
        let work = gang.when(has(Relation::LessOrEqual), self.starting(gang, skipped.clone(), size, chunk));
        let kind = StmtKind::Repeat { body: [lock, section, unlock, work].concat(), until: has(Relation::Greater) };
        vec![Stmt { kind, span: gang.span }]
    }
}

//! What is known of integers at a line: the range of each, and how pairs of them compare.

use super::arithmetic::Expression;
use crate::ir::interval::Interval;
use crate::ir::{BinaryOp, Relation, Word};
use crate::isa::optimise::graph::{ByRegister, ENTRY, Graph};
use crate::isa::optimise::shape::Shape;
use crate::isa::optimise::ssa::Scoped;
use crate::isa::{Label, Operand, Reg, Test};
use rustc_hash::FxHashMap;

pub struct Facts<'a> {
    shape: &'a Shape,
    pub here: Label,
    pub expressions: ByRegister<Option<Expression>>,
    ranges: ByRegister<Scoped<Interval>>,
    /// With the lower number first.
    pairs: FxHashMap<(Reg, Reg), Scoped<Orders>>,
}

/// Whether one value may be below, equal to and above another.
#[derive(Clone, Copy)]
struct Orders([bool; 3]);

impl Orders {
    fn of(relation: Relation) -> Orders {
        Orders([-1, 0, 1].map(|difference| relation.holds(difference, 0)))
    }

    fn and(self, other: Orders) -> Orders {
        Orders(std::array::from_fn(|at| self.0[at] && other.0[at]))
    }

    fn is_impossible(self) -> bool {
        !self.0.contains(&true)
    }
}

impl<'a> Facts<'a> {
    pub fn new(graph: &Graph, shape: &'a Shape) -> Facts<'a> {
        let (expressions, ranges) = (ByRegister::new(graph), ByRegister::new(graph));
        Facts { shape, here: ENTRY, expressions, ranges, pairs: FxHashMap::default() }
    }

    /// The register and the constant that a register is the sum of, modulo 2^64.
    pub fn as_step(&self, reg: Reg) -> Option<(Reg, Word)> {
        self.expressions[reg]?.inst(reg).as_step()
    }

    fn recorded(&mut self, reg: Reg) -> Interval {
        self.ranges[reg].get(self.shape, self.here).unwrap_or(Interval::ANY)
    }

    pub fn range(&mut self, operand: Operand) -> Interval {
        match operand {
            Operand::Int(value) => value.into(),
            Operand::Reg(reg) if !reg.is_real => match self.as_step(reg) {
                // More may have been learnt of its operand since it was set.
                Some((base, step)) => {
                    let shifted = self.recorded(base).binary(BinaryOp::WrappingAdd, step.into()).values;
                    self.recorded(reg).meet(shifted)
                }
                None => self.recorded(reg),
            },
            _ => Interval::ANY,
        }
    }

    pub fn narrow(&mut self, operand: Operand, range: Interval) {
        let Some(reg) = operand.reg().filter(|reg| !reg.is_real && range != Interval::ANY) else { return };
        let range = self.range(operand).meet(range);
        self.ranges[reg].set(self.here, range);
        if let Some((base, step)) = self.as_step(reg) {
            let unshifted = self.recorded(base).meet(range.binary(BinaryOp::WrappingSub, step.into()).values);
            self.ranges[base].set(self.here, unshifted);
        }
    }

    /// The pair as it is kept, with the relation turned to suit.
    fn key(a: Operand, relation: Relation, b: Operand) -> Option<((Reg, Reg), Orders)> {
        let (a, b) = (a.reg()?, b.reg()?);
        Some(if a.number < b.number {
            ((a, b), Orders::of(relation))
        } else {
            ((b, a), Orders::of(relation.mirrored()))
        })
    }

    fn learn(&mut self, a: Operand, relation: Relation, b: Operand) {
        let (x, y) = (self.range(a), self.range(b));
        self.narrow(a, x.such_that(relation, y));
        self.narrow(b, y.such_that(relation.mirrored(), x));
        if let Some((pair, orders)) = Facts::key(a, relation, b) {
            let known = self.pairs.entry(pair).or_default();
            let orders = known.get(self.shape, self.here).map_or(orders, |old| old.and(orders));
            known.set(self.here, orders);
        }
    }

    pub fn learn_bounds(&mut self, value: Operand, low: Operand, high: Operand) {
        self.learn(low, Relation::LessOrEqual, value);
        self.learn(value, Relation::LessOrEqual, high);
    }

    pub fn learn_test(&mut self, Test { op, a, b }: Test, holds: bool) {
        if let BinaryOp::Compare(relation) = op {
            self.learn(a, if holds { relation } else { relation.negated() }, b);
        }
    }

    fn is_impossible(&mut self, a: Operand, relation: Relation, b: Operand) -> bool {
        let (x, y) = (self.range(a), self.range(b));
        let by_ranges =
            Orders([a != b && x.low < y.high, x.low <= y.high && y.low <= x.high, a != b && x.high > y.low]);
        let by_pair = |(pair, orders)| Some(self.pairs.get_mut(&pair)?.get(self.shape, self.here)?.and(orders));
        by_ranges.and(Orders::of(relation)).is_impossible()
            || Facts::key(a, relation, b).and_then(by_pair).is_some_and(Orders::is_impossible)
    }

    /// Whether a relation holds, if that is known.
    pub fn decide(&mut self, a: Operand, relation: Relation, b: Operand) -> Option<bool> {
        if self.is_impossible(a, relation.negated(), b) {
            Some(true)
        } else {
            self.is_impossible(a, relation, b).then_some(false)
        }
    }

    pub fn decide_test(&mut self, test: Test) -> Option<bool> {
        match test {
            Test { op: BinaryOp::Compare(relation), a, b } => self.decide(a, relation, b),
            Test { op, a: Operand::Real(a), b: Operand::Real(b) } => op.apply(a, b).map(|holds| holds != 0),
            _ => None,
        }
    }
}

//! The planner's estimate for the modelled vector unit: it sketches a strip's instructions, and asks the pipeline.
//!
//! The sketch has what takes time, and not the addresses: all the streams through one array start at one word.

use super::{Target, Transform, Vectors};
use crate::ir::*;
use crate::isa::pipeline::Banks;
use crate::isa::pipeline::forecast::Forecast;
use crate::isa::{Condition, Operand, Reg, Stream, VectorInst, VectorOperand, VectorReg, VectorUnit};
use cranelift_entity::EntityRef;

const SCALAR: VectorOperand = VectorOperand::Scalar(Operand::Int(0));
/// The instructions before the first strip that scalar code does not need, besides one for each total.
const SET_UP: f64 = 2.0;

/// How a place moves from one iteration to the next.
#[derive(Clone, Copy)]
pub enum Motion {
    /// In words, if that is known.
    Stride(Option<u64>),
    Gathered,
}

struct Sketch<'a> {
    index: VariableId,
    moving: &'a [(&'a Place, Motion)],
    body: Vec<VectorInst>,
    /// The variables and the elements that are in registers.
    held: Vec<(&'a Place, VectorOperand)>,
    conditions: Vec<Condition>,
    statements: &'a [&'a Stmt],
}

#[derive(Default)]
pub struct Strip(Forecast);

impl Strip {
    /// The strip that some statements make in a loop.
    pub fn of(statements: &[&Stmt], head: &For, moving: &[(&Place, Motion)], target: &Target) -> Strip {
        // Padding comes after planning, and is counted on to free a walk down a column of its stalls.
        let is_padded = |place: &Place, stride: u64| {
            let stalls = |unit| Banks::of(&unit).is_some_and(|banks| banks.is_stalled_by(stride as Word));
            matches!(target.vectors, Vectors::Model(unit) if stalls(unit))
                && target.allows(Transform::Padding)
                && place.steps.iter().rev().skip(1).any(|step| step.names(head.index))
        };
        let moving = Vec::from_iter(moving.iter().map(|&(place, motion)| match motion {
            Motion::Stride(Some(words)) if is_padded(place, words) => (place, Motion::Stride(Some(words + 1))),
            _ => (place, motion),
        }));
        let (body, held, conditions) = Default::default();
        let mut sketch = Sketch { index: head.index, moving: &moving, body, held, conditions, statements };
        statements.iter().for_each(|statement| sketch.statement(statement));
        // The count moves on, and so does at least one address.
        Strip(Forecast { body: sketch.body, beside: 2 })
    }

    /// The cycles for each iteration of a loop that has so many.
    pub fn time_each(&self, unit: VectorUnit, trips: f64, totals: f64) -> f64 {
        (SET_UP + 2.0 * totals + self.0.total(unit, trips as u64)) / trips
    }
}

impl<'a> Sketch<'a> {
    fn define(&mut self, inst: impl FnOnce(VectorReg) -> VectorInst) -> VectorOperand {
        let dst = VectorReg(self.body.len() as u32);
        self.body.push(inst(dst));
        VectorOperand::Vector(dst)
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            _ if self.update(statement).is_some() => {}
            StmtKind::Assign { place, value } => {
                let value = self.value(value);
                self.assign(place, value);
            }
            StmtKind::If { condition, then, otherwise } => {
                let condition = match &condition.kind {
                    ExprKind::Binary(op @ (BinaryOp::Compare(_) | BinaryOp::RealCompare(_)), a, b) => {
                        Condition { op: *op, a: self.value(a), b: self.value(b), when: true }
                    }
                    _ => Condition::is_true(self.value(condition)),
                };
                [then, otherwise].into_iter().for_each(|arm| self.under(condition, arm));
            }
            StmtKind::Case { selector, arms, .. } => {
                let condition = Condition::is_true(self.value(selector));
                let label = Condition { b: VectorOperand::Scalar(1.into()), ..condition };
                statement.bodies().into_iter().for_each(|arm| self.under(label, arm));
                // What is left is what no arm has chosen.
                self.body.extend(arms.iter().skip(1).map(|_| VectorInst::Mask(label)).chain([VectorInst::Unmask]));
            }
            _ => statement.bodies().into_iter().flatten().for_each(|inner| self.statement(inner)),
        }
    }

    /// After an arm, the mask is made again from the conditions that are still in force.
    fn under(&mut self, condition: Condition, arm: &'a [Stmt]) {
        if !arm.is_empty() {
            self.body.push(VectorInst::Mask(condition));
            self.conditions.push(condition);
            arm.iter().for_each(|statement| self.statement(statement));
            self.conditions.pop();
            self.body.push(VectorInst::Unmask);
            self.body.extend(self.conditions.iter().copied().map(VectorInst::Mask));
        }
    }

    /// A reduction, or a scan if anything else reads the total.
    fn update(&mut self, statement: &'a Stmt) -> Option<()> {
        let Update { total, op, term, .. } = statement.as_update()?;
        let is_temporary = self.held.iter().any(|(place, _)| place.is_same(total));
        total.whole().filter(|_| !is_temporary)?;
        let reads = |other: &Stmt| other.own_places().iter().any(|it| it.is_same(total));
        let is_read = |it: &&Stmt| it.any(|other| other.as_update().is_none() && reads(other));
        let (value, address) = (self.value(term), Operand::Int(0));
        let has_company = statement.bodies().iter().map(|arm| arm.len()).sum::<usize>() > 1;
        if has_company || self.statements.iter().any(is_read) {
            let a = self.define(|dst| VectorInst::Scan { op, dst, total: address, value });
            let after = self.define(|dst| VectorInst::Binary { op, dst, a, b: value });
            self.held.push((total, after));
        } else {
            self.body.push(VectorInst::Fold { op, total: address, value });
        }
        Some(())
    }

    fn motion(&self, place: &Place) -> Option<Motion> {
        self.moving.iter().find(|(other, _)| other.is_same(place)).map(|&(_, motion)| motion)
    }

    fn assign(&mut self, place: &'a Place, value: VectorOperand) {
        match self.motion(place) {
            Some(Motion::Stride(stride)) => self.body.push(VectorInst::Store { to: stream(place, stride), value }),
            Some(Motion::Gathered) => {
                let offsets = self.offsets(place);
                self.body.push(VectorInst::Scatter { base: base(place), offsets, value });
            }
            None => {}
        }
        let is_merged = !self.conditions.is_empty() && place.whole().is_some();
        let value = match self.held.iter().find(|(other, _)| is_merged && other.is_same(place)) {
            Some(&(_, b)) => self.define(|dst| VectorInst::Merge { dst, a: value, b }),
            None => value,
        };
        self.held.retain(|(other, _)| other.root != place.root);
        self.held.push((place, value));
    }

    fn offsets(&mut self, place: &'a Place) -> VectorOperand {
        place.subscripts().map(|it| self.value(it)).filter(|&it| it != SCALAR).last().unwrap_or(SCALAR)
    }

    fn value(&mut self, value: &'a Expr) -> VectorOperand {
        let binary = |this: &mut Self, op, a, b| match (this.value(a), this.value(b)) {
            (SCALAR, SCALAR) => SCALAR,
            (a, b) => this.define(|dst| VectorInst::Binary { op, dst, a, b }),
        };
        match &value.kind {
            _ if value.constant.is_some() => SCALAR,
            ExprKind::Load(place) => self.elements(place),
            ExprKind::Narrow(a) | ExprKind::Unary(UnaryOp::Ord | UnaryOp::Chr, a) => self.value(a),
            &ExprKind::Unary(op, ref a) => match self.value(a) {
                SCALAR => SCALAR,
                a => self.define(|dst| VectorInst::Unary { op, dst, a }),
            },
            ExprKind::Binary(op, a, b) => binary(self, *op, a, b),
            ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) => binary(self, BinaryOp::And, a, b),
            _ => SCALAR,
        }
    }

    fn elements(&mut self, place: &'a Place) -> VectorOperand {
        if let Some(&(_, value)) = self.held.iter().find(|(other, _)| other.is_same(place)) {
            return value;
        }
        let value = match self.motion(place) {
            None if place.root == self.index => self.define(|dst| VectorInst::Count { dst, first: 0.into(), step: 1 }),
            None => return SCALAR,
            Some(Motion::Stride(stride)) => self.define(|dst| VectorInst::Load { dst, from: stream(place, stride) }),
            Some(Motion::Gathered) => {
                let offsets = self.offsets(place);
                self.define(|dst| VectorInst::Gather { dst, base: base(place), offsets })
            }
        };
        self.held.push((place, value));
        value
    }
}

fn base(place: &Place) -> Operand {
    Reg { number: place.root.index() as u32, is_real: false }.into()
}

fn stream(place: &Place, stride: Option<u64>) -> Stream {
    Stream { base: base(place), offset: 0, stride: (stride.unwrap_or(1) as Word).into() }
}

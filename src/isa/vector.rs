//! Vector instructions. The model runs them a strip at a time; the host takes a whole loop of them.

use super::{Operand, Reg};
use crate::ir::{BinaryOp, UnaryOp, Word};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VectorUnit {
    /// The elements in a vector register.
    pub length: u64,
    pub chaining: bool,
    pub buses: u64,
}

impl Default for VectorUnit {
    fn default() -> VectorUnit {
        VectorUnit { length: 64, chaining: true, buses: 3 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorReg(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOperand {
    Vector(VectorReg),
    /// The same in every element.
    Scalar(Operand),
}

/// The words at `base + offset`, and at each `stride` from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    pub base: Operand,
    pub offset: Word,
    pub stride: Operand,
}

#[derive(Clone, Copy, Debug)]
pub enum VectorInst {
    /// Sets how many elements the instructions work on.
    Length(Operand),
    Load {
        dst: VectorReg,
        from: Stream,
    },
    Store {
        to: Stream,
        value: VectorOperand,
    },
    /// `first`, `first + step`, and so on.
    Count {
        dst: VectorReg,
        first: Operand,
        step: Word,
    },
    Unary {
        op: UnaryOp,
        dst: VectorReg,
        a: VectorOperand,
    },
    Binary {
        op: BinaryOp,
        dst: VectorReg,
        a: VectorOperand,
        b: VectorOperand,
    },
    /// Waits until every vector instruction has finished.
    Wait,
}

impl VectorInst {
    /// The scalar operands, each at a fixed position, with zero for those that it lacks.
    pub fn scalars(&self) -> [Operand; 3] {
        let none = Operand::Int(0);
        let scalar = |operand| match operand {
            VectorOperand::Scalar(scalar) => scalar,
            VectorOperand::Vector(_) => none,
        };
        match *self {
            VectorInst::Length(first) | VectorInst::Count { first, .. } => [first, none, none],
            VectorInst::Load { from, .. } => [from.base, from.stride, none],
            VectorInst::Store { to, value } => [to.base, to.stride, scalar(value)],
            VectorInst::Unary { a, .. } => [scalar(a), none, none],
            VectorInst::Binary { a, b, .. } => [scalar(a), scalar(b), none],
            VectorInst::Wait => [none; 3],
        }
    }
}

/// Runs the first of `count` iterations, as many as suits the hardware, and puts that number in `done`.
/// The scalar loop that follows runs the rest, so an engine may always answer 0.
///
/// The body is written for the first strip; its streams and counts move on by themselves. Each statement
/// ends in its `Store`, and no vector register is used in two statements.
#[derive(Clone, Debug)]
pub struct VectorLoop {
    pub done: Reg,
    pub count: Operand,
    /// The scalar registers that the body reads.
    pub inputs: Vec<Reg>,
    pub body: Vec<(VectorInst, Span)>,
}

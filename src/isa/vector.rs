//! Vector instructions. The model runs them a strip at a time; the host takes a whole loop of them.

use super::{Assembled, Failure, Operand, Reg};
use crate::ir::{BinaryOp, Interval, Relation, UnaryOp, Word};
use crate::source::Span;
use rustc_hash::FxHashSet;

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

/// Chooses the elements for which a comparison gives `when`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub op: BinaryOp,
    pub a: VectorOperand,
    pub b: VectorOperand,
    pub when: bool,
}

impl Condition {
    pub fn is_true(a: VectorOperand) -> Condition {
        Condition { op: BinaryOp::Compare(Relation::NotEqual), a, b: VectorOperand::Scalar(0.into()), when: true }
    }

    pub fn opposite(self) -> Condition {
        match self.op {
            BinaryOp::Compare(relation) => Condition { op: BinaryOp::Compare(relation.negated()), ..self },
            // Reals have no negated relations, because of NaN.
            _ => Condition { when: !self.when, ..self },
        }
    }
}

/// Arithmetic and stores work only on the elements in the mask. The others are not stored, never fail,
/// and on the host have results that mean nothing. A load takes no notice of the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Loads the words that lie `offsets` after `base`. Unlike a load, it leaves out what is not in the mask.
    Gather {
        dst: VectorReg,
        base: Operand,
        offsets: VectorOperand,
    },
    /// Stores in the order of the elements, so that of two with one offset the later stays.
    Scatter {
        base: Operand,
        offsets: VectorOperand,
        value: VectorOperand,
    },
    /// Fails unless every element in the mask is within bounds.
    Check {
        value: VectorOperand,
        low: Operand,
        high: Operand,
        failure: Failure,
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
    /// Takes out of the mask the elements that the condition does not choose.
    Mask(Condition),
    /// Puts every element back in the mask.
    Unmask,
    /// `a` for the elements in the mask, and `b` for the others.
    Merge {
        dst: VectorReg,
        a: VectorOperand,
        b: VectorOperand,
    },
    /// Folds the elements in the mask into the word at the address `total`: a reduction. Reals meet in a tree.
    Fold {
        op: BinaryOp,
        total: Operand,
        value: VectorOperand,
    },
    /// The same, and gives for every element what the total was before it. It wraps round, and never fails.
    Scan {
        op: BinaryOp,
        dst: VectorReg,
        total: Operand,
        value: VectorOperand,
    },
    /// Stores the last element in the mask, if there is any, at the address `total`.
    Last {
        total: Operand,
        value: VectorOperand,
    },
    /// Waits until every vector instruction has finished.
    Wait,
    Assembled(Assembled),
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
            VectorInst::Gather { base, offsets, .. } => [base, scalar(offsets), none],
            VectorInst::Scatter { base, offsets, value } => [base, scalar(offsets), scalar(value)],
            VectorInst::Check { value, low, high, .. } => [scalar(value), low, high],
            VectorInst::Unary { a, .. } => [scalar(a), none, none],
            VectorInst::Binary { a, b, .. }
            | VectorInst::Merge { a, b, .. }
            | VectorInst::Mask(Condition { a, b, .. }) => [scalar(a), scalar(b), none],
            VectorInst::Fold { total, value, .. }
            | VectorInst::Scan { total, value, .. }
            | VectorInst::Last { total, value } => [total, scalar(value), none],
            VectorInst::Unmask | VectorInst::Wait => [none; 3],
            VectorInst::Assembled(inst) => inst.scalars(),
        }
    }

    /// The vector registers that it reads.
    pub fn sources(&self) -> impl Iterator<Item = VectorReg> + use<> {
        let operands = match *self {
            VectorInst::Store { value: a, .. }
            | VectorInst::Unary { a, .. }
            | VectorInst::Gather { offsets: a, .. }
            | VectorInst::Fold { value: a, .. }
            | VectorInst::Scan { value: a, .. }
            | VectorInst::Last { value: a, .. }
            | VectorInst::Check { value: a, .. } => [Some(a), None],
            VectorInst::Scatter { offsets, value, .. } => [Some(offsets), Some(value)],
            VectorInst::Binary { a, b, .. }
            | VectorInst::Merge { a, b, .. }
            | VectorInst::Mask(Condition { a, b, .. }) => [Some(a), Some(b)],
            VectorInst::Assembled(Assembled::Offsets { indices, .. }) => [Some(VectorOperand::Vector(indices)), None],
            _ => [None, None],
        };
        operands.into_iter().flatten().filter_map(|operand| match operand {
            VectorOperand::Vector(reg) => Some(reg),
            VectorOperand::Scalar(_) => None,
        })
    }

    pub fn dst(&self) -> Option<VectorReg> {
        use VectorInst::*;
        match *self {
            Load { dst, .. }
            | Gather { dst, .. }
            | Count { dst, .. }
            | Unary { dst, .. }
            | Binary { dst, .. }
            | Scan { dst, .. }
            | Merge { dst, .. } => Some(dst),
            VectorInst::Assembled(inst) => inst.dst(),
            Length(_)
            | Store { .. }
            | Scatter { .. }
            | Check { .. }
            | Fold { .. }
            | Last { .. }
            | Mask(_)
            | Unmask
            | Wait => None,
        }
    }

    /// Whether the mask feeds it, as an operand does. A load does not wait for it.
    pub fn heeds_mask(&self) -> bool {
        use VectorInst::{Count, Load};
        !matches!(self, Load { .. } | Count { .. } | VectorInst::Assembled(Assembled::LoadChosen { .. }))
    }

    /// Whether ordinary data holds the odd element that the host's quick sequence cannot take.
    pub fn has_rare_doubts(&self) -> bool {
        use crate::ir::Elementary::{Cos, Exp, Sin};
        matches!(self, VectorInst::Unary { op: UnaryOp::Elementary(Sin | Cos | Exp), .. })
    }

    /// Whether it changes memory, and so must not be done twice.
    pub fn has_effect(&self) -> bool {
        use VectorInst::*;
        matches!(self, Store { .. } | Scatter { .. } | Fold { .. } | Scan { .. } | Last { .. })
    }
}

/// Runs the first of `count` iterations, as many as suits the hardware, and puts that number in `done`.
/// The scalar loop that follows runs the rest, so an engine may always answer 0.
///
/// The body is written for the first strip; its streams and counts move on by themselves. It sets each
/// vector register once, and starts and ends with every element in the mask.
#[derive(Clone, Debug)]
pub struct VectorLoop {
    pub done: Reg,
    pub count: Operand,
    /// The scalar registers that the body reads.
    pub inputs: Vec<Reg>,
    /// Their values. Those are the same registers, until the code around the loop is optimised.
    pub arguments: Vec<Operand>,
    pub body: Vec<(VectorInst, Span)>,
    pub hints: Vec<Hint>,
}

/// What is known of a register that a loop loads or counts in.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub reg: VectorReg,
    pub range: Interval,
    /// Whether the loop stores nothing in its array, which may then be read ahead.
    pub is_unchanged: bool,
}

impl VectorLoop {
    pub fn has_rare_doubts(&self) -> bool {
        self.body.iter().any(|(inst, _)| inst.has_rare_doubts())
    }

    /// What finishes a strip that has got as far as `position`: the masks then in force, and the rest.
    pub fn resumed(&self, position: usize) -> impl Iterator<Item = &(VectorInst, Span)> {
        let (done, rest) = self.body.split_at(position);
        let since_unmasked = done.rsplit(|(inst, _)| matches!(inst, VectorInst::Unmask)).next().unwrap_or_default();
        since_unmasked.iter().filter(|(inst, _)| matches!(inst, VectorInst::Mask(_))).chain(rest)
    }

    /// The registers that are set before `position`, and needed to resume there.
    pub fn live(&self, position: usize) -> Vec<VectorReg> {
        let needed: FxHashSet<VectorReg> = self.resumed(position).flat_map(|(inst, _)| inst.sources()).collect();
        self.body[..position].iter().filter_map(|(inst, _)| inst.dst()).filter(|reg| needed.contains(reg)).collect()
    }
}

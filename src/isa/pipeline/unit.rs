//! The parameters of a vector unit.

use crate::ir::{BinaryOp, UnaryOp};
use crate::isa::{Assembled, Condition, Operand, VectorInst, VectorOperand};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct VectorUnit {
    /// The elements in a vector register.
    pub length: u64,
    pub chaining: bool,
    pub buses: u64,
    /// Word `a` lies in bank `a MOD banks`.
    pub banks: Option<u64>,
    /// The latencies, in cycles.
    pub memory: u64,
    pub add: u64,
    pub multiply: u64,
    pub divide: u64,
    pub logic: u64,
    pub adders: u64,
    pub multipliers: u64,
    pub dividers: u64,
    pub logic_units: u64,
}

impl VectorUnit {
    pub const USUAL: VectorUnit = VectorUnit {
        length: 64,
        chaining: true,
        buses: 3,
        banks: None,
        memory: 3,
        add: 2,
        multiply: 4,
        divide: 12,
        logic: 2,
        adders: 1,
        multipliers: 1,
        dividers: 1,
        logic_units: 1,
    };
}

impl Default for VectorUnit {
    fn default() -> VectorUnit {
        VectorUnit::USUAL
    }
}

/// What an instruction occupies while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Bus,
    /// It also compares and converts.
    Adder,
    Multiplier,
    /// It also takes the roots and the transcendental functions.
    Divider,
    /// It does what the textbook has no instructions for and takes no arithmetic, as the Cray-1's logical unit does.
    Logic,
}

impl VectorUnit {
    /// How many there are of each [`Resource`].
    pub fn counts(&self) -> [u64; 5] {
        [self.buses, self.adders, self.multipliers, self.dividers, self.logic_units]
    }

    pub fn latency(&self, resource: Resource) -> u64 {
        [self.memory, self.add, self.multiply, self.divide, self.logic][resource as usize]
    }
}

impl Resource {
    /// Nothing, for an instruction that only sets a register of the unit or checks something.
    pub fn of(inst: &VectorInst) -> Option<Resource> {
        use {BinaryOp::*, UnaryOp::*, VectorInst::*};
        Some(match *inst {
            Load { .. } | Store { .. } | Gather { .. } | Scatter { .. } => Resource::Bus,
            VectorInst::Assembled(self::Assembled::LoadChosen { .. }) => Resource::Bus,
            VectorInst::Assembled(self::Assembled::Indices { .. }) => Resource::Adder,
            Binary { op: And | Or | Xor | Shl | Shr, .. } | Unary { op: Not | Complement | Odd, .. } => Resource::Logic,
            Mask(Condition { op: Compare(_), b: VectorOperand::Scalar(Operand::Int(0)), .. }) => Resource::Logic,
            Count { .. } | Merge { .. } | Last { .. } => Resource::Logic,
            Binary { op, .. } | Fold { op, .. } | Scan { op, .. } => match op {
                Mul | RealMul | WrappingMul => Resource::Multiplier,
                Div | Mod | RealDiv => Resource::Divider,
                _ => Resource::Adder,
            },
            Unary { op: Sqr | RealSqr, .. } => Resource::Multiplier,
            Unary { op: Sqrt | Elementary(_), .. } => Resource::Divider,
            Unary { .. } | Mask(_) => Resource::Adder,
            Length(_) | Check { .. } | Unmask | Wait | VectorInst::Assembled(_) => return None,
        })
    }
}

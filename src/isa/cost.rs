//! What each instruction costs on the model, in cycles. The machine adds what its TIMING sets.

use super::{Assembled, Inst, Operand, Service, VectorInst};
use crate::ir::UnaryOp;

pub fn cycles(inst: &Inst) -> u64 {
    let copying = |words: &Operand| match *words {
        Operand::Int(words) => 2 * words as u64,
        _ => 2,
    };
    match inst {
        Inst::Unary { op, .. } => of_function(*op),
        // A load and a store for each word.
        Inst::Copy { words, .. } => copying(words),
        Inst::Request { service: Service::Copy { .. }, operands, .. } => copying(&operands[2]),
        // Checks and bookkeeping are no part of the modelled program.
        Inst::Check { .. }
        | Inst::Follow { .. }
        | Inst::Clear { .. }
        | Inst::Descend
        | Inst::Reserve { .. }
        | Inst::Poll
        | Inst::Sync => 0,
        Inst::Vector(inst) => of_vector(inst),
        Inst::Request { service, .. } => {
            use Service::*;
            let is_free = matches!(
                service,
                Fail(_)
                    | IsLocal
                    | Keep
                    | Release
                    | Parcel
                    | Port
                    | Open
                    | Spawn { .. }
                    | Await
                    | End
                    | Count(_)
                    | Spin(_)
                    | Escape
                    | Escaping
                    | Write
            );
            u64::from(!is_free)
        }
        _ => 1,
    }
}

/// The scalar unit only issues it.
pub fn of_vector(inst: &VectorInst) -> u64 {
    (!matches!(inst, VectorInst::Wait | VectorInst::Check { .. })).into()
}

fn of_function(op: UnaryOp) -> u64 {
    match op {
        UnaryOp::Sqrt => 8,
        UnaryOp::Elementary(_) => 20,
        _ => 1,
    }
}

impl VectorInst {
    /// What scalar code spends on the work of one element. It has its loop's index, and its values in registers.
    pub fn scalar_cycles(&self) -> u64 {
        match *self {
            VectorInst::Unary { op, .. } => of_function(op),
            VectorInst::Count { .. } | VectorInst::Merge { .. } | VectorInst::Last { .. } | VectorInst::Scan { .. } => {
                0
            }
            VectorInst::Assembled(Assembled::Indices { .. }) => 0,
            _ => 1,
        }
    }

    /// The operations on reals that it does for each element.
    pub fn flops(&self) -> u64 {
        match *self {
            VectorInst::Unary { op, .. } => (op.takes_real() && op.gives_real()).into(),
            VectorInst::Binary { op, .. } | VectorInst::Fold { op, .. } => op.gives_real().into(),
            _ => 0,
        }
    }
}

//! What each instruction costs on the model, in cycles. The machine adds what its TIMING sets.

use super::{Inst, Operand, Service, VectorInst};
use crate::ir::UnaryOp;

pub fn cycles(inst: &Inst) -> u64 {
    let copying = |words: &Operand| match *words {
        Operand::Int(words) => 2 * words as u64,
        _ => 2,
    };
    match inst {
        Inst::Unary { op: UnaryOp::Sqrt, .. } => 8,
        Inst::Unary { op: UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Arctan | UnaryOp::Exp | UnaryOp::Ln, .. } => 20,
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
        | Inst::Sync
        | Inst::Vector(VectorInst::Wait | VectorInst::Check { .. }) => 0,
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
                    | Escape
                    | Escaping
                    | Write
            );
            u64::from(!is_free)
        }
        _ => 1,
    }
}

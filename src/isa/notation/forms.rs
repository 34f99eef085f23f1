//! Every instruction that assembly may hold, with blanks for its operands.

use super::service::{REACHES, services};
use super::{Form, Kind, Signature};
use crate::ir::{BinaryOp, Relation, TypeId, UnaryOp};
use crate::isa::*;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use strum::IntoEnumIterator;

/// Other books' names for our instructions.
const ALIASES: [(&str, &str); 12] = [
    ("BEQZ", "BZ"),
    ("BNEZ", "BNZ"),
    ("J", "JMP"),
    ("BR", "JMP"),
    ("SD", "ST"),
    ("HALT", "END"),
    ("T&S", "TAS"),
    ("F&A", "FAA"),
    ("ADDVV", "ADDV"),
    ("SUBVV", "SUBV"),
    ("MULVV", "MULV"),
    ("DIVVV", "DIVV"),
];

static BY_MNEMONIC: LazyLock<FxHashMap<String, Form>> = LazyLock::new(|| {
    let mut table: FxHashMap<String, Form> = all().map(|form| (form.mnemonic(), form)).collect();
    for (alias, mnemonic) in ALIASES {
        table.insert(alias.to_owned(), table[mnemonic].clone());
    }
    table
});

/// Each mnemonic with its form, in no order.
pub fn forms() -> impl Iterator<Item = (&'static str, &'static Form)> {
    BY_MNEMONIC.iter().map(|(mnemonic, form)| (mnemonic.as_str(), form))
}

/// The form of a mnemonic in any letter case.
pub fn named(mnemonic: &str) -> Option<&'static Form> {
    BY_MNEMONIC.get(&mnemonic.to_ascii_uppercase())
}

const R: Reg = Reg { number: 0, is_real: false };
const F: Reg = Reg { number: 0, is_real: true };
const X: Operand = Operand::Reg(R);
const V: VectorOperand = VectorOperand::Vector(VectorReg(0));

fn all() -> impl Iterator<Item = Form> {
    let textbook = vector().into_iter().filter(|inst| {
        use VectorInst::*;
        matches!(inst, Load { .. } | Gather { .. } | Scatter { .. } | Mask(_))
    });
    let textbook = textbook.map(|inst| Form { inst: Inst::Vector(inst), is_textbook: true });
    let plain = scalar().into_iter().chain(requests()).chain(vector().into_iter().map(Inst::Vector));
    plain.map(|inst| Form { inst, is_textbook: false }).chain(textbook)
}

fn unary_ops() -> impl Iterator<Item = UnaryOp> {
    use UnaryOp::*;
    let others =
        [Neg, Abs, Sqr, Succ, Pred, Odd, Not, Complement, ToReal, Trunc, Round, RealNeg, RealAbs, RealSqr, Sqrt];
    others.into_iter().chain(crate::ir::Elementary::iter().map(Elementary))
}

fn arithmetic() -> impl Iterator<Item = BinaryOp> {
    use BinaryOp::*;
    let integer = [Add, Sub, Mul, Div, Mod, And, Or, Xor, Shl, Shr, Min, Max];
    let others = [RealAdd, RealSub, RealMul, RealDiv, RealMin, RealMax, WrappingAdd, WrappingSub, WrappingMul, Bits];
    integer.into_iter().chain(others)
}

/// Each with the results that it may be asked for.
fn comparisons() -> impl Iterator<Item = (BinaryOp, bool)> {
    use Relation::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual].into_iter().flat_map(|relation| {
        let real = BinaryOp::RealCompare(relation);
        [(BinaryOp::Compare(relation), true), (real, true), (real, false)]
    })
}

fn binary_ops() -> impl Iterator<Item = BinaryOp> {
    arithmetic().chain(comparisons().filter_map(|(op, when)| when.then_some(op)))
}

fn failures() -> [Failure; 7] {
    let (ty, array) = (TypeId::INTEGER, Default::default());
    use Failure::*;
    [Range(ty), Index { ty, array }, Element(ty), Grouping, Duration, NoArm(ty), Goto]
}

fn scalar() -> Vec<Inst> {
    let (at, target, zero) = (Address::default(), Label(0), Operand::Int(0));
    let mut all = vec![
        Inst::Move { dst: R, value: F.into() },
        Inst::Copy { to: X, from: X, words: X },
        Inst::Clear { at, words: 0 },
        Inst::Follow { dst: R, pointer: X },
        Inst::Jump(target),
        Inst::Switch { value: X, targets: Vec::new() },
        Inst::Call { callee: Callee::Direct(MAIN), dst: None, arguments: Vec::new() },
        Inst::Return(None),
        Inst::Reserve { dst: R, stack: X, words: 0 },
        Inst::Sync,
    ];
    for reg in [R, F] {
        all.extend([reg.into(), zero].map(|value| Inst::Move { dst: reg, value }));
        for (order, reach) in REACHES.into_iter().flat_map(|it| [(Order::Private, it), (Order::Timed, it)]) {
            let access = Access { order, reach, ..Access::default() };
            all.extend([Inst::Load { dst: reg, from: at, access }, Inst::Store { to: at, value: reg.into(), access }]);
        }
    }
    all.extend(unary_ops().map(|op| Inst::Unary { op, dst: R, a: X }));
    all.extend(binary_ops().flat_map(|op| [X, zero].map(|b| Inst::Binary { op, dst: R, a: X, b })));
    all.extend([X, zero].map(|b| Inst::Min { dst: R, a: X, b }));
    all.extend(failures().map(|failure| Inst::Check { value: X, low: X, high: X, failure }));
    for (op, when) in comparisons() {
        all.push(Inst::Branch { op, a: X, b: X, when, target });
        all.extend((!op.takes_real()).then_some(Inst::Branch { op, a: X, b: zero, when, target }));
    }
    all
}

fn requests() -> impl Iterator<Item = Inst> {
    services().into_iter().map(|service| {
        let Signature { result, parameters, .. } = Signature::of(service);
        let dst = result.map(|kind| if kind == Kind::Real { F } else { R });
        Inst::Request { service, dst, operands: parameters.iter().map(|_| X).collect() }
    })
}

fn vector() -> Vec<VectorInst> {
    let (dst, stream) = (VectorReg(0), Stream { base: X, offset: 0, stride: X });
    let mut all = vec![
        VectorInst::Load { dst, from: stream },
        VectorInst::Store { to: stream, value: V },
        VectorInst::Gather { dst, base: X, offsets: V },
        VectorInst::Scatter { base: X, offsets: V, value: V },
        VectorInst::Count { dst, first: X, step: 0 },
        VectorInst::Unmask,
        VectorInst::Last { total: X, value: V },
        VectorInst::Wait,
        VectorInst::Assembled(Assembled::Indices { dst, step: X }),
        VectorInst::Assembled(Assembled::Population { dst: R }),
    ];
    all.extend(failures().map(|failure| VectorInst::Check { value: V, low: X, high: X, failure }));
    all.extend(unary_ops().map(|op| VectorInst::Unary { op, dst, a: V }));
    let kinds = [V, VectorOperand::Scalar(X), VectorOperand::Scalar(0.into())];
    for (a, b) in kinds.into_iter().flat_map(|a| kinds.map(|b| (a, b))) {
        all.push(VectorInst::Merge { dst, a, b });
        all.extend(binary_ops().map(|op| VectorInst::Binary { op, dst, a, b }));
        all.extend(comparisons().map(|(op, when)| VectorInst::Mask(Condition { op, a, b, when })));
    }
    for op in arithmetic().filter(|op| op.as_fold().is_some()) {
        all.extend([VectorInst::Fold { op, total: X, value: V }, VectorInst::Scan { op, dst, total: X, value: V }]);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_instructions_share_a_mnemonic() {
        let mut seen = FxHashMap::default();
        for form in all() {
            let mnemonic = form.mnemonic();
            assert!(ALIASES.iter().all(|(alias, _)| *alias != mnemonic), "{mnemonic}");
            let earlier = seen.insert(mnemonic.clone(), form.clone());
            assert!(earlier.is_none(), "{mnemonic}: {earlier:?} and {form:?}");
        }
    }
}

//! What an instruction reads, sets and may do.

use super::*;
use crate::ir::{BinaryOp, UnaryOp};
use smallvec::{SmallVec, smallvec};

/// A pattern for the instructions that always set a register, which it binds.
macro_rules! sets {
    ($dst:ident) => {
        Inst::Move { $dst, .. }
            | Inst::Unary { $dst, .. }
            | Inst::Binary { $dst, .. }
            | Inst::Min { $dst, .. }
            | Inst::Divide { $dst, .. }
            | Inst::Select { $dst, .. }
            | Inst::Load { $dst, .. }
            | Inst::Follow { $dst, .. }
            | Inst::Reserve { $dst, .. }
            | Inst::Vector(VectorInst::Assembled(Assembled::Population { $dst }))
    };
}

impl Inst {
    /// The register that it sets.
    pub fn dst(&self) -> Option<Reg> {
        match *self {
            sets!(dst) => Some(dst),
            Inst::Call { dst, .. } | Inst::Request { dst, .. } => dst,
            Inst::VectorLoop(ref region) => Some(region.done),
            _ => None,
        }
    }

    pub fn result_mut(&mut self) -> Option<&mut Reg> {
        match self {
            sets!(dst) => Some(dst),
            Inst::Call { dst, .. } | Inst::Request { dst, .. } => dst.as_mut(),
            Inst::VectorLoop(region) => Some(&mut region.done),
            _ => None,
        }
    }

    pub fn address(&self) -> Option<Address> {
        match *self {
            Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Clear { at, .. } => Some(at),
            _ => None,
        }
    }

    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Inst::Load { from: at, .. } | Inst::Store { to: at, .. } | Inst::Clear { at, .. } => Some(at),
            _ => None,
        }
    }

    /// The registers that it reads.
    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        let of = |address: Address| address.registers().map(Operand::Reg);
        let operands: SmallVec<[Operand; 4]> = match *self {
            Inst::Move { value: a, .. }
            | Inst::Unary { a, .. }
            | Inst::Follow { pointer: a, .. }
            | Inst::Switch { value: a, .. }
            | Inst::Return(Some(a))
            | Inst::Reserve { stack: a, .. } => smallvec![a],
            Inst::Binary { a, b, .. }
            | Inst::Min { a, b, .. }
            | Inst::Divide { a, b, .. }
            | Inst::Branch { a, b, .. } => smallvec![a, b],
            Inst::Select { test, yes, no, .. } => smallvec![test.a, test.b, yes, no],
            Inst::Copy { to: a, from: b, words: c }
            | Inst::Check { value: a, low: b, high: c, .. }
            | Inst::Assume { value: a, low: b, high: c } => {
                smallvec![a, b, c]
            }
            Inst::Load { from: at, .. } | Inst::Clear { at, .. } => of(at).collect(),
            Inst::Store { to, value, .. } => of(to).chain([value]).collect(),
            Inst::Call { callee: Callee::Indirect(code), ref arguments, .. } => {
                arguments.iter().copied().chain([code.into()]).collect()
            }
            Inst::Call { ref arguments, .. } => arguments[..].into(),
            Inst::Request { ref operands, .. } => operands.clone(),
            Inst::Vector(ref inst) => inst.scalars()[..].into(),
            Inst::VectorLoop(ref region) => region.arguments.iter().copied().chain([region.count]).collect(),
            Inst::Jump(_) | Inst::Return(None) | Inst::Descend | Inst::Poll | Inst::Sync => smallvec![],
        };
        operands.into_iter().filter_map(Operand::reg)
    }

    /// Puts a value in the place of each register that it reads. The model's vector instructions have no need of it.
    pub fn substitute(&mut self, mut value: impl FnMut(Reg) -> Operand) {
        if let Some(address) = self.address_mut() {
            *address = address.substituted(&mut value);
        } else if let Inst::Call { callee: callee @ Callee::Indirect(_), .. } = self
            && let Callee::Indirect(reg) = *callee
        {
            *callee = match value(reg) {
                Operand::Reg(reg) => Callee::Indirect(reg),
                Operand::Int(code) | Operand::Real(code) => Callee::Direct(CodeId(code as u32)),
            };
        }
        let replace = |operand: &mut Operand| *operand = operand.reg().map_or(*operand, &mut value);
        match self {
            Inst::Move { value: a, .. }
            | Inst::Unary { a, .. }
            | Inst::Store { value: a, .. }
            | Inst::Follow { pointer: a, .. }
            | Inst::Switch { value: a, .. }
            | Inst::Return(Some(a))
            | Inst::Reserve { stack: a, .. } => [a].into_iter().for_each(replace),
            Inst::Binary { a, b, .. }
            | Inst::Min { a, b, .. }
            | Inst::Divide { a, b, .. }
            | Inst::Branch { a, b, .. } => [a, b].into_iter().for_each(replace),
            Inst::Copy { to: a, from: b, words: c }
            | Inst::Check { value: a, low: b, high: c, .. }
            | Inst::Assume { value: a, low: b, high: c } => [a, b, c].into_iter().for_each(replace),
            Inst::Select { test: Test { a, b, .. }, yes, no, .. } => [a, b, yes, no].into_iter().for_each(replace),
            Inst::Call { arguments, .. } => arguments.iter_mut().for_each(replace),
            Inst::Request { operands, .. } => operands.iter_mut().for_each(replace),
            Inst::VectorLoop(region) => region.arguments.iter_mut().chain([&mut region.count]).for_each(replace),
            Inst::Vector(_) => unreachable!("only the host's code is optimised"),
            Inst::Load { .. } | Inst::Clear { .. } | Inst::Jump(_) | Inst::Return(None) => {}
            Inst::Descend | Inst::Poll | Inst::Sync => {}
        }
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Inst::Move { .. } | Inst::Min { .. } | Inst::Divide { .. } | Inst::Select { .. } | Inst::Reserve { .. } => {
                false
            }
            Inst::Unary { op, .. } => op.can_fail(),
            Inst::Binary { op: BinaryOp::Div | BinaryOp::Mod, b: Operand::Int(1..), .. } => false,
            Inst::Binary { op: op @ BinaryOp::RealDiv, b: Operand::Real(b), .. } => op.apply(*b, *b).is_none(),
            Inst::Binary { op, .. } => op.can_fail(),
            Inst::Load { access, .. } => !access.is_plain(),
            _ => true,
        }
    }

    /// The register and the constant that it adds together, modulo 2^64.
    pub fn as_step(&self) -> Option<(Reg, Word)> {
        use BinaryOp::{Add, Sub, WrappingAdd, WrappingSub};
        use Operand::Int;
        match *self {
            Inst::Binary { op: Add | WrappingAdd, a, b: Int(step), .. }
            | Inst::Binary { op: Add | WrappingAdd, a: Int(step), b: a, .. } => Some((a.reg()?, step)),
            Inst::Binary { op: Sub | WrappingSub, a, b: Int(step), .. } => Some((a.reg()?, step.wrapping_neg())),
            Inst::Unary { op: UnaryOp::Succ, a, .. } => Some((a.reg()?, 1)),
            Inst::Unary { op: UnaryOp::Pred, a, .. } => Some((a.reg()?, -1)),
            _ => None,
        }
    }

    /// The labels that it may jump to.
    pub fn targets(&self) -> &[Label] {
        match self {
            Inst::Jump(target) | Inst::Branch { target, .. } => std::slice::from_ref(target),
            Inst::Switch { targets, .. } => targets,
            _ => &[],
        }
    }

    /// Whether the next line may run after it.
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Inst::Jump(_) | Inst::Return(_) | Inst::Request { service: Service::End | Service::Fail(_), .. }
        )
    }

    /// What it asks for when it cannot complete alone. Its own inputs are the operands, in order, with
    /// an address summed up; the reply goes to its `dst`, and the process goes on at the next line.
    #[inline]
    pub fn service(&self) -> Option<Service> {
        Some(match *self {
            Inst::Request { service, .. } => service,
            Inst::Unary { op, .. } | Inst::Vector(VectorInst::Unary { op, .. }) => Service::Fail(Failure::Unary(op)),
            Inst::Binary { op, .. } | Inst::Vector(VectorInst::Binary { op, .. } | VectorInst::Fold { op, .. }) => {
                Service::Fail(Failure::Binary(op))
            }
            Inst::Check { failure, .. } | Inst::Vector(VectorInst::Check { failure, .. }) => Service::Fail(failure),
            Inst::Vector(VectorInst::Assembled(Assembled::Offsets { .. })) => Service::Fail(Failure::Fraction),
            Inst::Vector(_) => Service::Fail(Failure::Address),
            Inst::Follow { .. } => Service::Fail(Failure::Pointer),
            Inst::Descend => Service::Fail(Failure::Recursion),
            Inst::Load { access, .. } => Service::Load(access.reach),
            Inst::Store { access, .. } => Service::Store(access.reach),
            Inst::Copy { .. } => Service::Copy { to: Reach::Local, from: Reach::Local },
            Inst::Clear { .. } => Service::Clear,
            Inst::Reserve { .. } => Service::Grow,
            Inst::Poll | Inst::Sync => Service::Yield,
            _ => return None,
        })
    }

    /// Whether a process may be set aside here, and go on later.
    pub fn may_suspend(&self, target: Target) -> bool {
        match self {
            Inst::Load { .. }
            | Inst::Store { .. }
            | Inst::Copy { .. }
            | Inst::Clear { .. }
            | Inst::Vector(VectorInst::Wait)
                if target.orders_every_access =>
            {
                true
            }
            Inst::Call { .. } | Inst::Descend | Inst::Poll | Inst::Sync => true,
            Inst::Load { access, .. } | Inst::Store { access, .. } => {
                access.order == Order::Timed || access.reach != Reach::Local
            }
            Inst::Request { service, .. } => service.is_ordered() && self.falls_through(),
            _ => false,
        }
    }
}

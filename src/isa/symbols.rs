//! What a debugger needs to know of the instructions: where each statement starts, and where its variables are.

use super::lower::{Held, Home};
use super::{Inst, Operand, Reg, Service};
use crate::ir::{RoutineId, VariableId, Word};
use crate::source::Span;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MarkId(u32);
entity_impl!(MarkId, "mark");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

/// It is empty unless the target marks statements.
#[derive(Default)]
pub struct Symbols {
    pub marks: PrimaryMap<MarkId, Mark>,
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub homes: SecondaryMap<VariableId, Home>,
}

/// The start of a statement. What follows it in the code, up to the next mark, belongs to it.
pub struct Mark {
    pub span: Span,
    /// A statement that every way here has just passed.
    pub follows: Option<Span>,
    pub routine: RoutineId,
    pub scope: ScopeId,
    pub kind: MarkKind,
}

pub enum MarkKind {
    Statement,
    /// The foot of a FOR loop, where its index moves on.
    Count,
    Strip(Box<Strip>),
}

/// One trip of a vector loop, which does many iterations.
pub struct Strip {
    pub statements: Vec<Span>,
    /// The index is not kept up. It follows from its last value and the number of iterations that are left.
    pub index: VariableId,
    pub last: Operand,
    pub left: Reg,
    pub step: Word,
}

/// A routine's body, a child's statement, a block or a WITH.
pub struct Scope {
    /// The one around it in the same routine.
    pub outer: Option<ScopeId>,
    /// Whether it is the outermost of its code, so that the registers of the one around it are another process's.
    pub opens_code: bool,
    /// Those that it declares, unless it is a routine's.
    pub variables: Vec<VariableId>,
    pub held: Vec<(Held, Reg)>,
}

impl MarkId {
    /// A mark is an offer to yield, which changes nothing and takes no time.
    pub(super) fn inst(self) -> Inst {
        Inst::Request { service: Service::Yield, dst: None, operands: [Operand::Int(self.0.into())][..].into() }
    }

    pub fn of(inst: &Inst) -> Option<MarkId> {
        let Inst::Request { service: Service::Yield, operands, .. } = inst else { return None };
        Some(MarkId::new(operands.first()?.word()? as usize))
    }
}

impl Symbols {
    /// A scope and those around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope]), |scope| scope.outer.map(|outer| &self.scopes[outer]))
    }

    /// All that the code of a scope holds in registers there.
    pub fn held(&self, scope: ScopeId) -> impl Iterator<Item = &(Held, Reg)> {
        let own =
            self.outwards(scope).scan(false, |is_past, it| (!std::mem::replace(is_past, it.opens_code)).then_some(it));
        own.flat_map(|scope| &scope.held)
    }
}

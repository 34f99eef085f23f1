//! Expressions, the places that they read, and calls.

use super::{BinaryOp, Builtin, Name, Relation, RoutineId, TypeId, UnaryOp, VariableId, Word};
use crate::source::Span;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Argument>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Routine(RoutineId),
    /// A procedure or function parameter.
    Parameter(VariableId),
    Builtin(Builtin),
}

#[derive(Clone, Debug)]
pub enum Argument {
    Value(Expr),
    Reference(Place),
    Routine(Callee),
}

/// A variable, or a part of one, or something reached from one.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: VariableId,
    pub steps: Vec<Step>,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub selector: Selector,
    /// The type that the selector is applied to.
    pub of: TypeId,
    /// Where a subscript was written. An index that is out of range points here, whatever a rewrite has made of it.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Index(Expr),
    /// A position in [`super::Record::fields`].
    Field(usize),
    /// `^` on a pointer.
    Target,
    /// `^` on a file, which may read from it.
    Buffer,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
    /// The value, where it is known before the run. The tree stays as written, for printing.
    pub constant: Option<Word>,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A scalar, with the name of the CONST that it was written as.
    Literal(Word, Option<Name>),
    /// A string. Where its type is longer, blanks follow it.
    Text(Arc<[u8]>),
    Load(Place),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// AND and OR on booleans, which stop early.
    AndThen(Box<Expr>, Box<Expr>),
    OrElse(Box<Expr>, Box<Expr>),
    /// The same ordinal or set, checked to fit this expression's type.
    Narrow(Box<Expr>),
    /// `[a, b..c]`
    Set(Vec<(Expr, Option<Expr>)>),
    Aggregate(AggregateOp, Box<Expr>, Box<Expr>),
    Call(Call),
}

/// The operators on values wider than a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateOp {
    Union,
    Intersection,
    Difference,
    In,
    CompareSets(Relation),
    CompareStrings(Relation),
}

impl ExprKind {
    /// The value, if the operands settle it. What would fail is left to fail at run time.
    pub(super) fn folded(&self) -> Option<Word> {
        match self {
            ExprKind::Literal(value, _) => Some(*value),
            ExprKind::Unary(op, a) => a.constant.and_then(|a| op.apply(a)),
            ExprKind::Binary(op, a, b) => a.constant.zip(b.constant).and_then(|(a, b)| op.apply(a, b)),
            ExprKind::AndThen(a, b) => a.constant.and_then(|a| if a == 0 { Some(0) } else { b.constant }),
            ExprKind::OrElse(a, b) => a.constant.and_then(|a| if a == 0 { b.constant } else { Some(1) }),
            _ => None,
        }
    }
}

impl Expr {
    pub fn new(kind: ExprKind, ty: TypeId, span: Span) -> Expr {
        Expr { constant: kind.folded(), kind, ty, span }
    }

    pub fn literal(value: Word, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Literal(value, None), ty, span)
    }

    pub fn load(place: Place) -> Expr {
        let (ty, span) = (place.ty, place.span);
        Expr::new(ExprKind::Load(place), ty, span)
    }

    pub fn unary(op: UnaryOp, a: Expr, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Unary(op, Box::new(a)), ty, span)
    }

    pub fn binary(op: BinaryOp, a: Expr, b: Expr, ty: TypeId, span: Span) -> Expr {
        Expr::new(ExprKind::Binary(op, Box::new(a), Box::new(b)), ty, span)
    }
}

impl Place {
    pub fn select(mut self, selector: Selector, ty: TypeId, span: Span) -> Place {
        let written = if let Selector::Index(subscript) = &selector { subscript.span } else { span };
        self.steps.push(Step { selector, of: self.ty, span: written });
        Place { ty, span, ..self }
    }

    /// The variable, if this is all of it.
    pub fn whole(&self) -> Option<VariableId> {
        self.steps.is_empty().then_some(self.root)
    }

    /// Whether it is reached through a pointer, and so is no part of its root.
    pub fn is_on_heap(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.selector, Selector::Target))
    }
}

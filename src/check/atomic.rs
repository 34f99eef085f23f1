//! Calls of the atomic instructions and the fences.

use super::expression::builtin_value;
use super::{Checked, Checker, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub(super) fn atomic_function(&mut self, op: Atomic, written: &[ast::Argument<'a>], span: Span) -> Checked<Expr> {
        let arguments = self.atomic_arguments(op, written, span)?;
        let ty = match &arguments[0] {
            Argument::Reference(variable) if !op.is_conditional() => variable.ty,
            _ => TypeId::BOOLEAN,
        };
        Ok(builtin_value(Builtin::Atomic(op), arguments, ty, span))
    }

    pub(super) fn atomic_statement(&mut self, op: Atomic, written: &[ast::Argument<'a>], span: Span) -> Checked<Stmt> {
        let (callee, arguments) = (Callee::Builtin(Builtin::Atomic(op)), self.atomic_arguments(op, written, span)?);
        Ok(Stmt { kind: StmtKind::Call(Call { callee, arguments, span }), span })
    }

    fn atomic_arguments(&mut self, op: Atomic, written: &[ast::Argument<'a>], span: Span) -> Checked<Vec<Argument>> {
        let written = self.so_many(usize::from(op.has_variable()) + op.values(), op, written, span)?;
        let Some((variable, values)) = written.split_first() else { return Ok(Vec::new()) };
        let variable = if op.may_write() { self.target(variable)? } else { self.place(variable)? };
        self.require_atomic(op, &variable)?;
        let ty = if op == Atomic::FetchAndAdd { TypeId::INTEGER } else { variable.ty };
        let values = all(values.iter().map(|value| self.expression_of(value, ty).map(Argument::Value)))?;
        Ok([Argument::Reference(variable)].into_iter().chain(values).collect())
    }

    /// Whether the instruction can work on a variable.
    fn require_atomic(&mut self, op: Atomic, variable: &Place) -> Checked<()> {
        let (types, ty) = (self.types(), variable.ty);
        let holds_one = || types.range(ty).is_some_and(|(low, high)| low <= 1 && 1 <= high);
        let (fits, wanted) = match op {
            Atomic::TestAndSet => (
                matches!(types.host(ty), TypeId::BOOLEAN | TypeId::INTEGER) && holds_one(),
                "a BOOLEAN or an INTEGER that can be 1",
            ),
            Atomic::FetchAndAdd => (types.is_integer(ty), "an INTEGER"),
            _ => (types.is_scalar(ty), "an ordinal, a REAL or a pointer"),
        };
        let error = if !fits {
            let message = format!("{op} needs {wanted}, but this is {}", types.show(ty));
            Diagnostic::new(Code::TypeMismatch, variable.span, message).help(match types[ty] {
                Type::Spinlock => "a SPINLOCK is for LOCK and UNLOCK; build a lock of your own on a BOOLEAN",
                _ if types.is_scalar(ty) => "repeat a CompareAndSwap until it stores",
                _ => "an atomic instruction works on one word; guard anything larger with a lock",
            })
        } else if self.program.variables[variable.root].kind == VariableKind::Fixed {
            Diagnostic::new(Code::NotAVariable, variable.span, format!("{op} needs a variable that can change"))
        } else {
            return Ok(());
        };
        Err(self.report(self.with_declaration(error, variable.root)))
    }
}

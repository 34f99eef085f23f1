//! The predeclared names, and calls of the built-in routines.

use super::expression::builtin_value;
use super::scope::Symbol;
use super::{Checked, Checker, all};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;
use std::fmt::Display;
use strum::IntoEnumIterator;

impl<'a> Checker<'a> {
    pub(super) fn declare_builtins(&mut self) {
        self.scopes.open();
        for ty in [TypeId::INTEGER, TypeId::REAL, TypeId::BOOLEAN, TypeId::CHAR, TypeId::TEXT, TypeId::SPINLOCK] {
            self.scopes.bind(&self.types().show(ty), None, Symbol::Type(ty));
        }
        let span = self.input.program.name.span;
        for (name, value, ty) in [
            ("FALSE", Some(0), TypeId::BOOLEAN),
            ("TRUE", Some(1), TypeId::BOOLEAN),
            ("MAXINT", Some(Word::MAX), TypeId::INTEGER),
            ("%PROCESSORS", self.processors, TypeId::INTEGER),
        ] {
            let constant = value.map(|value| Expr::new(ExprKind::Literal(value, Some(name.into())), ty, span));
            self.scopes.bind(name, None, constant.map_or(Symbol::Broken, Symbol::Constant));
        }
        // In the order of `VariableId::INPUT` and `VariableId::OUTPUT`.
        for text in ["input", "output"] {
            let file = self.new_variable(ast::Name { text, span }, TypeId::TEXT, VariableKind::Own);
            self.scopes.bind(text, None, Symbol::Variable(file));
        }
        for standard in Standard::all() {
            self.scopes.bind(&standard.to_string(), None, Symbol::Standard(standard));
        }
        for op in Atomic::iter() {
            self.scopes.bind(&op.to_string(), None, Symbol::Atomic(op));
        }
    }

    /// The arguments of a built-in that takes so many.
    pub(super) fn so_many(
        &mut self,
        wanted: usize,
        standard: impl Display,
        written: &[ast::Argument<'a>],
        span: Span,
    ) -> Checked<Vec<&'a ast::Expr<'a>>> {
        let arguments = self.plain(written)?;
        if arguments.len() != wanted {
            let message = format!("{standard} takes {}, but has {} here", count(wanted, "argument"), written.len());
            return Err(self.error(Code::Arguments, span, message));
        }
        Ok(arguments)
    }

    fn exactly<const N: usize>(
        &mut self,
        standard: impl Display,
        written: &[ast::Argument<'a>],
        span: Span,
    ) -> Checked<[&'a ast::Expr<'a>; N]> {
        let arguments = self.so_many(N, standard, written, span)?;
        Ok(std::array::from_fn(|position| arguments[position]))
    }

    pub(super) fn standard_function(
        &mut self,
        standard: Standard,
        written: &[ast::Argument<'a>],
        span: Span,
    ) -> Checked<Expr> {
        match standard {
            Standard::Builtin(builtin) => {
                let arguments = self.builtin_arguments(builtin, written, span)?;
                Ok(builtin_value(builtin, arguments, builtin.result().expect("it is a function"), span))
            }
            Standard::Plain(which @ (Plain::Min | Plain::Max)) => self.extreme(which, written, span),
            Standard::Plain(function) => {
                let [operand] = self.exactly(function, written, span)?;
                let operand = self.expression(operand)?;
                self.pure_function(function, operand, span)
            }
            Standard::Elementary(function) => {
                let [operand] = self.exactly(function, written, span)?;
                let operand = self.expression(operand)?;
                let operand = self.coerce(operand, TypeId::REAL, |error| error)?;
                Ok(Expr::unary(UnaryOp::Elementary(function), operand, TypeId::REAL, span))
            }
        }
    }

    fn extreme(&mut self, function: Plain, written: &[ast::Argument<'a>], span: Span) -> Checked<Expr> {
        let [a, b] = self.exactly(function, written, span)?.map(|operand| self.expression(operand));
        let (a, b) = (a?, b?);
        let is_real = a.ty == TypeId::REAL || b.ty == TypeId::REAL;
        let (op, ty) = match (function, is_real) {
            (Plain::Min, false) => (BinaryOp::Min, TypeId::INTEGER),
            (Plain::Min, true) => (BinaryOp::RealMin, TypeId::REAL),
            (_, false) => (BinaryOp::Max, TypeId::INTEGER),
            (_, true) => (BinaryOp::RealMax, TypeId::REAL),
        };
        let [a, b] = [a, b].map(|operand| self.coerce(operand, ty, |error| error));
        Ok(Expr::binary(op, a?, b?, ty, span))
    }

    fn pure_function(&mut self, function: Plain, operand: Expr, span: Span) -> Checked<Expr> {
        let (integer, real, host) = (TypeId::INTEGER, TypeId::REAL, self.types().host(operand.ty));
        if matches!(function, Plain::Ord | Plain::Succ | Plain::Pred) {
            self.require_ordinal(&operand)?;
        }
        let (op, takes, gives) = match function {
            Plain::Abs if host == integer => (UnaryOp::Abs, integer, integer),
            Plain::Sqr if host == integer => (UnaryOp::Sqr, integer, integer),
            Plain::Abs => (UnaryOp::RealAbs, real, real),
            Plain::Sqr => (UnaryOp::RealSqr, real, real),
            Plain::Sqrt => (UnaryOp::Sqrt, real, real),
            Plain::Trunc => (UnaryOp::Trunc, real, integer),
            Plain::Round => (UnaryOp::Round, real, integer),
            Plain::Odd => (UnaryOp::Odd, integer, TypeId::BOOLEAN),
            Plain::Ord => (UnaryOp::Ord, host, integer),
            Plain::Chr => (UnaryOp::Chr, integer, TypeId::CHAR),
            Plain::Succ => (UnaryOp::Succ, host, host),
            Plain::Pred => (UnaryOp::Pred, host, host),
            _ => unreachable!("{function} is not a function of one value"),
        };
        let result = Expr::unary(op, self.coerce(operand, takes, |error| error)?, gives, span);
        let may_leave_type = matches!(op, UnaryOp::Chr | UnaryOp::Succ | UnaryOp::Pred) && gives != integer;
        let fits = self.types().range(gives).zip(result.constant).is_some_and(|((low, high), n)| low <= n && n <= high);
        Ok(if may_leave_type && !fits { Expr::new(ExprKind::Narrow(Box::new(result)), gives, span) } else { result })
    }

    pub(super) fn standard_procedure(
        &mut self,
        standard: Standard,
        written: &[ast::Argument<'a>],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        match standard {
            Standard::Plain(it @ (Plain::Read | Plain::ReadLn)) => {
                self.read_statement(written, it == Plain::ReadLn, span, out)
            }
            Standard::Plain(it @ (Plain::Write | Plain::WriteLn)) => {
                self.write_statement(written, it == Plain::WriteLn, span, out)
            }
            Standard::Builtin(builtin) => {
                let arguments = self.builtin_arguments(builtin, written, span)?;
                out.push(Stmt {
                    kind: StmtKind::Call(Call { callee: Callee::Builtin(builtin), arguments, span }),
                    span,
                });
                Ok(())
            }
            _ => unreachable!("{standard} is a function"),
        }
    }

    fn builtin_arguments(
        &mut self,
        builtin: Builtin,
        written: &[ast::Argument<'a>],
        span: Span,
    ) -> Checked<Vec<Argument>> {
        Ok(match builtin.takes().expect("it is called by name") {
            Takes::Values(types) => {
                let values = self.so_many(types.len(), builtin, written, span)?.into_iter().zip(types);
                all(values.map(|(value, &ty)| self.expression_of(value, ty).map(Argument::Value)))?
            }
            Takes::TwoVariables => {
                let [a, b] = self.exactly(builtin, written, span)?.map(|it| self.place_of(it, "a variable", |_| true));
                [a?, b?].map(Argument::Reference).into()
            }
            Takes::File(Some(file)) | Takes::Text(file) if written.is_empty() => {
                vec![Argument::Reference(self.program.place(file, span))]
            }
            Takes::File(_) => {
                self.one_variable(builtin, written, span, "a file", |ty| matches!(ty, Type::Text | Type::File(_)))?
            }
            Takes::Text(_) => self.one_variable(builtin, written, span, "a TEXT file", |ty| *ty == Type::Text)?,
            Takes::Spinlock => self.one_variable(builtin, written, span, "a SPINLOCK", |ty| *ty == Type::Spinlock)?,
            Takes::Pointer => vec![self.pointer_argument(builtin, written, span)?],
            Takes::TwoArraysAndSubscript => self.pack_arguments(builtin, written, span)?,
        })
    }

    fn one_variable(
        &mut self,
        builtin: Builtin,
        written: &[ast::Argument<'a>],
        span: Span,
        wanted: &str,
        test: fn(&Type) -> bool,
    ) -> Checked<Vec<Argument>> {
        let [variable] = self.exactly(builtin, written, span)?;
        Ok(vec![Argument::Reference(self.place_of(variable, wanted, test)?)])
    }

    fn pointer_argument(&mut self, builtin: Builtin, written: &[ast::Argument<'a>], span: Span) -> Checked<Argument> {
        // Further arguments name variants. Every variant gets the room of the largest, so they change nothing.
        let (pointer, tags) = written.split_at(written.len().min(1));
        let [pointer] = self.exactly(builtin, pointer, span)?;
        let tags = self.plain(tags)?;
        all(tags.into_iter().map(|tag| self.ordinal_constant(tag)))?;
        if builtin == Builtin::New {
            return self.place_of(pointer, "a pointer", |ty| matches!(ty, Type::Pointer(_))).map(Argument::Reference);
        }
        let pointer = self.expression(pointer)?;
        if !matches!(self.types()[pointer.ty], Type::Pointer(_)) {
            let message = format!("expected a pointer, but this is {}", self.show_type_of(&pointer));
            return Err(self.error(Code::TypeMismatch, pointer.span, message));
        }
        Ok(Argument::Value(pointer))
    }

    /// The arguments of `PACK(a, i, z)` and `UNPACK(z, a, i)`, in the order written.
    fn pack_arguments(
        &mut self,
        builtin: Builtin,
        written: &[ast::Argument<'a>],
        span: Span,
    ) -> Checked<Vec<Argument>> {
        let mut written: [_; 3] = self.exactly(builtin, written, span)?;
        let turn = usize::from(builtin == Builtin::Unpack);
        written.rotate_left(turn);
        let [whole, packed] = [written[0], written[2]]
            .map(|array| self.place_of(array, "an array", |ty| matches!(ty, Type::Array { .. })));
        let (whole, packed) = (whole?, packed?);
        let ((index, element), (_, other)) = (self.program.array(whole.ty), self.program.array(packed.ty));
        let start = self.expression_of(written[1], self.types().host(index))?;
        self.require_copyable(element, span, "copied")?;
        if !self.same(element, other) {
            let error = Diagnostic::new(Code::TypeMismatch, span, "the two arrays have elements of different types");
            return Err(self.report(error));
        }
        let mut arguments = vec![Argument::Reference(whole), Argument::Value(start), Argument::Reference(packed)];
        arguments.rotate_right(turn);
        Ok(arguments)
    }
}

//! READ, READLN, WRITE and WRITELN.

use super::{Checked, Checker, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub(super) fn read_statement(
        &mut self,
        written: &[ast::Argument<'a>],
        line: bool,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let written = self.plain(written)?;
        if let Some(prompt) = written.iter().find(|target| matches!(target.kind, ast::ExprKind::String(_))) {
            let error = Diagnostic::new(Code::NotAVariable, prompt.span, "READ takes only variables");
            return Err(self.report(error.help("print the prompt with WRITE first")));
        }
        let mut places = all(written.into_iter().map(|target| self.target(target)))?;
        let file = match places.first() {
            Some(first) if self.types().component(first.ty).is_some() => places.remove(0),
            _ => self.program.place(VariableId::INPUT, span),
        };
        self.check_form(&file, places.is_empty(), line, span)?;
        let read = |targets, line| Stmt { kind: StmtKind::Read { file: file.clone(), targets, line }, span };
        let mut targets = Vec::new();
        for place in places {
            let Type::Channel(element) = self.types()[place.ty] else {
                self.require_readable(&file, &place)?;
                targets.push(place);
                continue;
            };
            // Reading into a channel is reading into a variable, and sending that.
            let variable =
                self.new_variable(ast::Name { text: "value_read", span: place.span }, element, VariableKind::Own);
            let value = self.program.place(variable, place.span);
            self.require_readable(&file, &value)?;
            targets.push(value.clone());
            let body =
                vec![read(std::mem::take(&mut targets), false), super::statement::send(place, Expr::load(value), span)];
            out.push(Stmt { kind: StmtKind::Block { locals: vec![variable], body }, span });
        }
        if line || !targets.is_empty() {
            out.push(read(targets, line));
        }
        Ok(())
    }

    fn require_readable(&mut self, file: &Place, target: &Place) -> Checked<()> {
        let types = self.types();
        if let Type::File(component) = types[file.ty] {
            let buffer = file.clone().select(Selector::Buffer, component, file.span);
            let explain = |error: Diagnostic| error.related(target.span, "it is read into this");
            return self.coerce(Expr::load(buffer), target.ty, explain).map(drop);
        }
        if matches!(types.host(target.ty), TypeId::INTEGER | TypeId::REAL | TypeId::CHAR) {
            return Ok(());
        }
        let error = Diagnostic::new(
            Code::TypeMismatch,
            target.span,
            format!("{} cannot be read from text", types.show(target.ty)),
        );
        Err(self.report(error.help("READ takes an INTEGER, a REAL or a CHAR; read an array element by element")))
    }

    pub(super) fn write_statement(
        &mut self,
        mut written: &[ast::Argument<'a>],
        line: bool,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let mut values = all(written.iter().map(|argument| self.expression(argument.value)))?;
        let mut file = self.program.place(VariableId::OUTPUT, span);
        if let Some(Expr { kind: ExprKind::Load(first), .. }) = values.first()
            && self.types().component(first.ty).is_some()
        {
            self.plain(&written[..1])?;
            file = first.clone();
            values.remove(0);
            written = &written[1..];
        }
        self.check_form(&file, values.is_empty(), line, span)?;
        let items = all(values.into_iter().zip(written).map(|(value, &written)| match self.types()[file.ty] {
            Type::File(component) => {
                self.plain(&[written])?;
                Ok(WriteItem { value: self.coerce(value, component, |error| error)?, width: None, decimals: None })
            }
            _ => self.text_item(value, written),
        }))?;
        out.push(Stmt { kind: StmtKind::Write { file, items, line }, span });
        Ok(())
    }

    fn text_item(&mut self, value: Expr, written: ast::Argument<'a>) -> Checked<WriteItem> {
        let types = self.types();
        let is_simple = matches!(types.host(value.ty), TypeId::INTEGER | TypeId::REAL | TypeId::CHAR | TypeId::BOOLEAN);
        if !is_simple && !types.is_string(value.ty) {
            let error = Diagnostic::new(
                Code::TypeMismatch,
                value.span,
                format!("{} cannot be written as text", types.show(value.ty)),
            );
            let help = if types.is_ordinal(value.ty) {
                "write its ORD, or its name from a CASE"
            } else {
                "write its parts one by one"
            };
            return Err(self.report(error.note("WRITE takes numbers, characters, booleans and strings").help(help)));
        }
        if let Some(decimals) = written.decimals.filter(|_| value.ty != TypeId::REAL) {
            let error = Diagnostic::new(Code::Arguments, decimals.span, "only a REAL is written with decimals");
            return Err(self.report(error.related(value.span, format!("this is {}", self.show_type_of(&value)))));
        }
        let [width, decimals] = [written.width, written.decimals]
            .map(|count| count.map(|count| self.expression_of(count, TypeId::INTEGER)).transpose());
        Ok(WriteItem { value, width: width?, decimals: decimals? })
    }

    fn check_form(&mut self, file: &Place, is_empty: bool, line: bool, span: Span) -> Checked<()> {
        if line && file.ty != TypeId::TEXT {
            Err(self.error(Code::TypeMismatch, file.span, "only a TEXT file has lines"))
        } else if is_empty && !line {
            Err(self.error(Code::Arguments, span, "there is nothing here to read or write"))
        } else {
            Ok(())
        }
    }
}

//! Expressions other than operators and calls, and the places that they read.

use super::scope::Symbol;
use super::{Checked, Checker, Reported, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, written: &ast::Expr<'a>) -> Checked<Expr> {
        let span = written.span;
        self.nested(span, |this| match written.kind {
            ast::ExprKind::Integer(value) => Ok(Expr::literal(value, TypeId::INTEGER, span)),
            ast::ExprKind::Real(value) => Ok(Expr::literal(op::from_real(value), TypeId::REAL, span)),
            ast::ExprKind::String(text) => Ok(this.string(text.replace("''", "'").as_bytes(), span)),
            ast::ExprKind::Nil => Ok(Expr::literal(0, TypeId::NIL, span)),
            ast::ExprKind::Parenthesised(inner) => Ok(Expr { span, ..this.expression(inner)? }),
            ast::ExprKind::Unary(operator, operand) => this.unary(operator, operand, span),
            ast::ExprKind::Binary(operator, left, right) => this.binary(operator, left, right, span),
            ast::ExprKind::Set(members) => this.set(members, span),
            ast::ExprKind::Ready(channel) => this.ready(channel, span),
            ast::ExprKind::Call(name, arguments) => this.function_call(name, arguments, span),
            ast::ExprKind::Name(name) => match this.lookup(name)? {
                Symbol::Constant(value) => Ok(Expr { span, ..value }),
                Symbol::Type(_) => Err(this.wrong_kind(name, "a value")),
                symbol if this.is_routine(&symbol) => this.function_call(name, &[], span),
                _ => this.read(written),
            },
            ast::ExprKind::Index(..) | ast::ExprKind::Field(..) | ast::ExprKind::Deref(_) => this.read(written),
        })
    }

    /// An expression that must give a value of type `ty`.
    pub(super) fn expression_of(&mut self, written: &ast::Expr<'a>, ty: TypeId) -> Checked<Expr> {
        let value = self.expression(written)?;
        self.coerce(value, ty, |error| error)
    }

    pub(super) fn string(&mut self, text: &[u8], span: Span) -> Expr {
        if let [letter] = text {
            return Expr::literal(Word::from(*letter), TypeId::CHAR, span);
        }
        let ty = self.program.types.add_array((1, text.len().max(1) as Word), TypeId::CHAR);
        Expr::new(ExprKind::Text(text.into()), ty, span)
    }

    fn set(&mut self, written: &[ast::Range<'a>], span: Span) -> Checked<Expr> {
        let mut host = None;
        let mut element = |this: &mut Self, written| {
            let value = this.expression(written)?;
            this.require_ordinal(&value)?;
            let host = *host.get_or_insert(this.types().host(value.ty));
            this.coerce(value, host, |error| error.note("all the elements of a set have one type"))
        };
        let members = all(written.iter().map(|member| {
            Ok((element(self, member.first)?, member.last.map(|last| element(self, last)).transpose()?))
        }))?;
        let ty = host.map_or(TypeId::EMPTY_SET, |host| self.program.types.add(Type::Set(host)));
        Ok(Expr::new(ExprKind::Set(members), ty, span))
    }

    /// The value in a place. To read a channel is to receive from it.
    fn read(&mut self, written: &ast::Expr<'a>) -> Checked<Expr> {
        let place = self.place(written)?;
        Ok(match self.types()[place.ty] {
            Type::Channel(element) => {
                builtin_value(Builtin::Receive, vec![Argument::Reference(place)], element, written.span)
            }
            _ => Expr::load(place),
        })
    }

    fn ready(&mut self, written: &ast::Expr<'a>, span: Span) -> Checked<Expr> {
        let channel = self.place_of(written, "a channel before `?`", |ty| matches!(ty, Type::Channel(_)))?;
        Ok(builtin_value(Builtin::Ready, vec![Argument::Reference(channel)], TypeId::BOOLEAN, span))
    }

    /// A place whose type passes `test`.
    pub(super) fn place_of(
        &mut self,
        written: &ast::Expr<'a>,
        wanted: &str,
        test: fn(&Type) -> bool,
    ) -> Checked<Place> {
        let place = self.place(written)?;
        if test(&self.types()[place.ty]) {
            return Ok(place);
        }
        let message = format!("expected {wanted}, but this is {}", self.types().show(place.ty));
        Err(self.report(self.with_declaration(Diagnostic::new(Code::TypeMismatch, place.span, message), place.root)))
    }

    /// A place that is about to be changed.
    pub(super) fn target(&mut self, written: &ast::Expr<'a>) -> Checked<Place> {
        let place = self.place(written)?;
        if let Some(variable) = place.whole() {
            self.require_changeable(variable, place.span)?;
        }
        Ok(place)
    }

    pub(super) fn require_changeable(&mut self, id: VariableId, span: Span) -> Checked<()> {
        let Variable { name, kind, span: declared, .. } = &self.program.variables[id];
        let error = if let Some(&(_, head)) = self.loop_indices.iter().find(|(index, _)| *index == id) {
            Diagnostic::new(Code::LoopIndex, span, format!("`{name}` cannot be changed inside its own loop"))
                .related(head, format!("`{name}` counts this loop"))
                .help("use another variable, or a WHILE loop")
        } else if *kind == VariableKind::Fixed {
            Diagnostic::new(Code::LoopIndex, span, format!("`{name}` is read-only here"))
                .related(*declared, "it gets its value here")
                .help("copy it to a variable of your own")
        } else {
            return Ok(());
        };
        Err(self.report(error))
    }

    pub(super) fn place(&mut self, written: &ast::Expr<'a>) -> Checked<Place> {
        let span = written.span;
        self.nested(span, |this| match written.kind {
            ast::ExprKind::Name(name) => match this.lookup(name)? {
                symbol if this.is_routine(&symbol) => Err(this.wrong_kind(name, "a variable")),
                Symbol::Variable(variable) => Ok(this.program.place(variable, span)),
                Symbol::Field { alias, position } => {
                    let record = this.program.place(alias, span);
                    let ty = this.program.field(record.ty, position).ty;
                    Ok(record.select(Selector::Field(position), ty, span))
                }
                Symbol::Constant(_) => {
                    let help = "a constant cannot be changed or taken apart; declare a variable in a VAR section";
                    Err(this.report(this.wrong_kind_error(name, "a variable").help(help)))
                }
                _ => Err(this.wrong_kind(name, "a variable")),
            },
            ast::ExprKind::Call(name, _)
                if this
                    .lookup(name)
                    .map(|symbol| matches!(symbol, Symbol::Variable(_)) && !this.is_routine(&symbol))? =>
            {
                Err(this.round_subscript(name))
            }
            ast::ExprKind::Index(array, indices) => {
                let array = this.place(array)?;
                indices.iter().try_fold(array, |array, index| this.element(array, index, span))
            }
            ast::ExprKind::Field(record, name) => {
                let record = this.place(record)?;
                this.field(record, name, span)
            }
            ast::ExprKind::Deref(pointer) => {
                let place = this.place(pointer)?;
                match (&this.types()[place.ty], this.types().component(place.ty)) {
                    _ if this.broken_pointers.contains(&place.ty) => Err(Reported),
                    (&Type::Pointer(target), _) => Ok(place.select(Selector::Target, target, span)),
                    (_, Some(component)) => Ok(place.select(Selector::Buffer, component, span)),
                    _ => Err(this.bad_selector(&place, span, "`^` follows a pointer or a file")),
                }
            }
            _ => {
                let error = Diagnostic::new(Code::NotAVariable, span, "a variable is needed here, not a value");
                Err(this.report(error.help("assign the value to a variable first")))
            }
        })
    }

    /// `a(i)` for `a[i]`.
    pub(super) fn round_subscript(&mut self, name: ast::Name) -> Reported {
        let help = format!("a subscript stands in square brackets: `{}[i]`", name.text);
        self.report(self.wrong_kind_error(name, "a function").help(help))
    }

    fn element(&mut self, array: Place, index: &ast::Expr<'a>, span: Span) -> Checked<Place> {
        let Type::Array { index: index_type, element } = self.types()[array.ty] else {
            return Err(self.bad_selector(&array, index.span, "a subscript follows an array"));
        };
        let index = self.expression_of(index, self.types().host(index_type))?;
        Ok(array.select(Selector::Index(index), element, span))
    }

    fn field(&mut self, place: Place, name: ast::Name, span: Span) -> Checked<Place> {
        self.note_field(place.ty, name);
        let Type::Record(record) = &self.types()[place.ty] else {
            return Err(self.bad_selector(&place, name.span, "a field follows a record"));
        };
        let Some(&position) = self.field_names[&place.ty].get(&name.text.to_ascii_lowercase()) else {
            let names: Vec<&str> = record.fields.iter().map(|field| &*field.name).collect();
            let message = format!("{} has no field `{}`", self.types().show(place.ty), name.text);
            let mut error = Diagnostic::new(Code::UnknownName, name.span, message).suggest(name.text, &names);
            if error.remarks.is_empty() && (1..10).contains(&names.len()) {
                error = error.note(format!("it has {}", crate::diagnostic::list(&names, "and")));
            }
            return Err(self.report(error));
        };
        let ty = record.fields[position].ty;
        Ok(place.select(Selector::Field(position), ty, span))
    }

    fn bad_selector(&mut self, place: &Place, span: Span, rule: &str) -> Reported {
        let error = Diagnostic::new(
            Code::BadSelector,
            span,
            format!("{rule}, but this follows {}", self.types().show(place.ty)),
        );
        let error = self.with_declaration(error, place.root);
        self.report(match self.types()[place.ty] {
            Type::Pointer(_) => error.help("reach what a pointer points to with `^`: `p^.field`"),
            Type::Channel(_) => error.help("receive the whole value into a variable first"),
            _ => error,
        })
    }
}

pub(super) fn builtin_value(builtin: Builtin, arguments: Vec<Argument>, ty: TypeId, span: Span) -> Expr {
    Expr::new(ExprKind::Call(Call { callee: Callee::Builtin(builtin), arguments, span }), ty, span)
}

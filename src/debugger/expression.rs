//! What WRITE and TRACE are given: a name with selectors, whose subscripts may be sums of others.

use super::Reply;
use super::names::Viewpoint;
use super::object::{Location, Object};
use super::values::subscripted;
use crate::diagnostic::{list, nearest};
use crate::ir::{BinaryOp, Type, TypeId, Word};
use crate::report::text::{printable, shortened};
use crate::source::{Origin, Sources};
use crate::syntax::ast::{self, Expr, ExprKind, Operator};
use crate::syntax::{self, Goal};
use bumpalo::Bump;

/// No longer text is parsed, so that none is too deep to walk.
const LONGEST: usize = 1000;

impl Viewpoint<'_> {
    /// The language has no slices, so a last subscript `low..high` is taken off first.
    pub fn evaluate(&mut self, text: &str) -> Reply<Object> {
        let Some((before, high)) = text.strip_suffix(']').and_then(|open| open.rsplit_once("..")) else {
            return self.parse(text);
        };
        // The range starts after the last `[` or `,` that is not inside another subscript.
        let mut depth = 0;
        let is_start = |c: char| {
            depth += i32::from(c == ']') - i32::from(c == '[');
            depth < 0 || (depth == 0 && c == ',')
        };
        let (array, low) = before.split_at(before.rfind(is_start).ok_or_else(|| not_understood(text))?);
        let array = self.parse(&if low.starts_with(',') { format!("{array}]") } else { array.to_owned() })?;
        let (low, high) = (self.parse(&low[1..])?, self.parse(high)?);
        let ((low, first), (high, _)) = (self.element(&array, &low)?, self.element(&array, &high)?);
        let Type::Array { index, element } = self.types[array.ty] else { unreachable!("it has elements") };
        if low > high {
            return Err("That range is empty: put its lower end first.".to_owned());
        }
        let index = self.types.add(Type::Subrange { host: self.types.host(index), low, high });
        let name = subscripted(&array.name, &self.types.show(index));
        Ok(Object { name, ty: self.types.add(Type::Array { index, element }), ..first })
    }

    fn parse(&mut self, text: &str) -> Reply<Object> {
        let (arena, mut sources) = (Bump::new(), Sources::default());
        // The parser has no goal for an expression alone, so this goes as the value of a `-D`.
        let source = sources.add("", Origin::Option, format!("it = {text}").as_bytes());
        match (text.len() <= LONGEST).then(|| syntax::parse(&arena, source, Goal::Definition)) {
            Some(Ok(ast::Text::Definition(_, expression))) => self.expression(expression, &sources),
            _ => Err(not_understood(text)),
        }
    }

    fn expression(&mut self, expression: &Expr, sources: &Sources) -> Reply<Object> {
        let text = sources.text(expression.span);
        let value = |ty, value| Ok(Object::value(text.to_owned(), ty, value));
        let overflow = || format!("`{text}` overflows, or divides by zero.");
        match expression.kind {
            ExprKind::Name(name) => self.find(name.text),
            ExprKind::Integer(number) => value(TypeId::INTEGER, number),
            ExprKind::String("''") => value(TypeId::CHAR, b'\''.into()),
            ExprKind::String(string) if let &[character] = string.as_bytes() => value(TypeId::CHAR, character.into()),
            ExprKind::Parenthesised(inner) => self.expression(inner, sources),
            ExprKind::Index(array, subscripts) => {
                subscripts.iter().try_fold(self.expression(array, sources)?, |array, it| {
                    let subscript = self.expression(it, sources)?;
                    Ok(self.element(&array, &subscript)?.1)
                })
            }
            ExprKind::Field(record, name) => self.expression(record, sources).and_then(|it| self.field(&it, name.text)),
            ExprKind::Deref(pointer) => self.expression(pointer, sources).and_then(|it| self.target(&it)),
            ExprKind::Unary(Operator::Minus, a) => {
                value(TypeId::INTEGER, self.integer(a, sources)?.checked_neg().ok_or_else(overflow)?)
            }
            ExprKind::Binary(operator, a, b) if let Some(op) = arithmetic(operator) => {
                let (a, b) = (self.integer(a, sources)?, self.integer(b, sources)?);
                value(TypeId::INTEGER, op.apply(a, b).ok_or_else(overflow)?)
            }
            _ => Err(not_understood(text)),
        }
    }

    fn integer(&mut self, expression: &Expr, sources: &Sources) -> Reply<Word> {
        let object = self.expression(expression, sources)?;
        self.ordinal(&object, TypeId::INTEGER)
    }

    fn ordinal(&self, object: &Object, host: TypeId) -> Reply<Word> {
        let value = Some(object).filter(|it| self.types.host(it.ty) == host).and_then(|it| self.run.read(it));
        value.ok_or_else(|| self.is_not(object, &self.types.show(host)))
    }

    fn is_not(&self, object: &Object, wanted: &str) -> String {
        format!("`{}` is {}, not {wanted}.", object.name, self.types.show(object.ty))
    }

    /// Gives the value of the subscript too.
    fn element(&self, array: &Object, subscript: &Object) -> Reply<(Word, Object)> {
        let types = &self.types;
        let Type::Array { index, element } = types[array.ty] else { return Err(self.is_not(array, "an array")) };
        let value = self.ordinal(subscript, types.host(index))?;
        let (low, high) = types.range(index).expect("an index is an ordinal");
        let [shown, first, last] = [value, low, high].map(|it| types.show_value(index, it));
        if !(low..=high).contains(&value) {
            return Err(format!("`{}` has the indices {first}..{last}, and not {shown}.", array.name));
        }
        Ok((value, array.part(subscripted(&array.name, &shown), element, value.abs_diff(low) * types.words(element))))
    }

    fn field(&self, record: &Object, wanted: &str) -> Reply<Object> {
        let Type::Record(fields) = &self.types[record.ty] else { return Err(self.is_not(record, "a record")) };
        let Some(field) = fields.fields.iter().find(|field| field.name.eq_ignore_ascii_case(wanted)) else {
            let names: Vec<&str> = fields.fields.iter().map(|field| &*field.name).collect();
            return Err(match nearest(wanted, &names) {
                Some(meant) => format!("`{}` has no field `{wanted}`. Did you mean `{meant}`?", record.name),
                None => format!("`{}` has no field `{wanted}`, only {}.", record.name, list(&names, "and")),
            });
        };
        Ok(record.part(format!("{}.{}", record.name, field.name), field.ty, field.offset))
    }

    /// What a pointer points to, or the buffer variable of a file.
    pub fn target(&self, pointer: &Object) -> Reply<Object> {
        let name = format!("{}^", pointer.name);
        let ty = match self.types[pointer.ty] {
            Type::Pointer(target) => target,
            _ if let Some(component) = self.types.component(pointer.ty) => return Ok(pointer.part(name, component, 1)),
            _ => return Err(self.is_not(pointer, "a pointer")),
        };
        let value = self.run.read(pointer).filter(|&value| value != 0).ok_or(format!("`{}` is NIL.", pointer.name))?;
        let address = self.run.runtime().memory().follow(value);
        let address = address.ok_or(format!("What `{}` pointed to has been given back with DISPOSE.", pointer.name))?;
        Ok(Object { name, ty, location: Location::Memory(address), owner: None, is_global: false })
    }
}

fn arithmetic(operator: Operator) -> Option<BinaryOp> {
    Some(match operator {
        Operator::Plus => BinaryOp::Add,
        Operator::Minus => BinaryOp::Sub,
        Operator::Times => BinaryOp::Mul,
        Operator::Div => BinaryOp::Div,
        Operator::Mod => BinaryOp::Mod,
        _ => return None,
    })
}

fn not_understood(text: &str) -> String {
    let shown = shortened(&printable(text), 60);
    format!("`{shown}` is not a variable. Write, for example, x, a[i + 1, 2].f, a[10..20] or next^.")
}

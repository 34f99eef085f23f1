//! When two types are the same, and when a value of one may be assigned to the other.

use super::{Checked, Checker};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::source::Span;

pub const ORDINALS: &str = "the ordinal types are INTEGER, CHAR, BOOLEAN, enumerations, and their subranges";

impl Checker<'_> {
    /// Records and enumerations are the same only as themselves; other types if their parts are.
    pub(super) fn same(&self, mut a: TypeId, mut b: TypeId) -> bool {
        let types = self.types();
        // Pointer types can form a ring.
        for _ in 0..=limits::NESTING {
            (a, b) = match (&types[a], &types[b]) {
                _ if a == b => return true,
                (Type::Subrange { .. }, Type::Subrange { .. }) => return types[a] == types[b],
                (&Type::Array { index: i, element: x }, &Type::Array { index: j, element: y }) => {
                    let same_range = types.range(i).is_some() && types.range(i) == types.range(j);
                    if !(i == j || same_range && types.host(i) == types.host(j)) {
                        return false;
                    }
                    (x, y)
                }
                (Type::Pointer(_), Type::Pointer(_)) if [a, b].iter().any(|ty| self.broken_pointers.contains(ty)) => {
                    return true;
                }
                (&Type::Set(x), &Type::Set(y))
                | (&Type::Pointer(x), &Type::Pointer(y))
                | (&Type::File(x), &Type::File(y))
                | (&Type::Channel(x), &Type::Channel(y)) => (x, y),
                _ => return false,
            };
        }
        false
    }

    /// Whether two sets have elements of one host type.
    pub(super) fn sets_agree(&self, a: TypeId, b: TypeId) -> bool {
        let types = self.types();
        match (&types[a], &types[b]) {
            (&Type::Set(x), &Type::Set(y)) => types.host(x) == types.host(y),
            _ => types.is_set(a) && types.is_set(b),
        }
    }

    /// Makes `value` a value of type `to`, as an assignment does. `explain` adds to the error.
    pub(super) fn coerce(
        &mut self,
        value: Expr,
        to: TypeId,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Checked<Expr> {
        self.converted(value, to).map_err(|error| self.report(explain(*error)))
    }

    /// The same, with the error not yet reported.
    pub(super) fn converted(&self, value: Expr, to: TypeId) -> Result<Expr, Box<Diagnostic>> {
        let (types, from, span) = (self.types(), value.ty, value.span);
        if self.same(from, to) || (from == TypeId::NIL && matches!(types[to], Type::Pointer(_))) {
            return Ok(value);
        }
        if to == TypeId::REAL && types.is_integer(from) {
            return Ok(Expr::unary(UnaryOp::ToReal, value, to, span));
        }
        if (types.is_ordinal(to) && types.host(from) == types.host(to)) || self.sets_agree(from, to) {
            return Ok(self.narrow(value, to));
        }
        if let Some(text) = self.padded(&value, to) {
            return Ok(text);
        }
        let (found, wanted) = (self.show_type_of(&value), types.show(to));
        let mut error = Diagnostic::new(Code::TypeMismatch, span, format!("expected {wanted}, but this is {found}"));
        error = error.label(format!("this is {found}"));
        if from == TypeId::REAL && types.is_integer(to) {
            error = error.help(match value.kind {
                ExprKind::Binary(BinaryOp::RealDiv, ..) => "`/` always gives a REAL; DIV divides integers",
                _ => "TRUNC or ROUND makes an INTEGER of a REAL",
            });
        } else if to == TypeId::BOOLEAN && types.is_integer(from) {
            error = error.help("a number is not a condition; compare it: `n <> 0`");
        } else if types.is_integer(to) && types.is_ordinal(from) {
            error = error.help("ORD gives its ordinal number");
        } else if types.host(to) == TypeId::CHAR && types.is_integer(from) {
            error = error.help("CHR gives the character with that code");
        } else if matches!(&value.kind, ExprKind::Text(text) if !text.is_ascii()) {
            error = error.note("a CHAR is one byte, and a letter outside ASCII takes two or more in UTF-8");
        } else if matches!((&types[from], &types[to]), (Type::Record(_), Type::Record(_))) {
            error = error.note("records declared apart are different types, whatever their fields");
        } else if matches!(value.kind, ExprKind::Text(_)) && types.host(to) == TypeId::CHAR {
            error = error.help("a CHAR holds one character; for more, declare `PACKED ARRAY [1..20] OF CHAR`");
        } else if matches!(types[from], Type::Array { element, .. } if self.same(element, to)) {
            error = error.help("choose one element with a subscript: `a[i]`");
        }
        Err(Box::new(error))
    }

    /// Adds a range check to an ordinal or a set, unless it is sure to pass.
    pub(super) fn narrow(&self, value: Expr, to: TypeId) -> Expr {
        let types = self.types();
        let range = |ty| match types[ty] {
            Type::Set(element) => types.range(element),
            _ => types.range(ty),
        };
        let possible = value.constant.map(|word| (word, word)).or(range(value.ty));
        let fits = match (possible, range(to)) {
            (Some((least, most)), Some((low, high))) => low <= least && most <= high,
            _ => true,
        };
        let span = value.span;
        if fits { value } else { Expr::new(ExprKind::Narrow(Box::new(value)), to, span) }
    }

    /// A literal as a string of type `to`, with blanks after it, if it is no longer than that.
    pub(super) fn padded(&self, value: &Expr, to: TypeId) -> Option<Expr> {
        let text = match (&value.kind, value.constant) {
            (ExprKind::Text(text), _) => text.to_vec(),
            (_, Some(letter)) if value.ty == TypeId::CHAR => vec![letter as u8],
            _ => return None,
        };
        let length = self.types().words(to) as usize;
        (self.types().is_string(to) && !self.types().is_conformant(to) && text.len() <= length)
            .then(|| Expr::new(ExprKind::Text(text.into()), to, value.span))
    }

    pub(super) fn show_type_of(&self, value: &Expr) -> String {
        match &value.kind {
            ExprKind::Text(text) => format!("a string of {}", crate::diagnostic::count(text.len(), "character")),
            _ => self.types().show(value.ty),
        }
    }

    pub(super) fn require_ordinal(&mut self, value: &Expr) -> Checked<()> {
        if self.types().is_ordinal(value.ty) {
            return Ok(());
        }
        let message = format!("expected an ordinal value, but this is {}", self.show_type_of(value));
        Err(self.report(Diagnostic::new(Code::TypeMismatch, value.span, message).note(ORDINALS)))
    }

    /// Channels, locks and files have an identity, so nothing that holds one can be copied.
    pub(super) fn require_copyable(&mut self, ty: TypeId, span: Span, what: &str) -> Checked<()> {
        let Some(resource) = self.types().resource(ty) else {
            return Ok(());
        };
        Err(self.report(self.not_copyable(ty, resource, span, what)))
    }

    pub(super) fn not_copyable(&self, ty: TypeId, resource: TypeId, span: Span, what: &str) -> Diagnostic {
        let noun = match self.types()[resource] {
            Type::Channel(_) => "a channel",
            Type::Spinlock => "a spinlock",
            _ => "a file",
        };
        let subject = if resource == ty { noun.to_owned() } else { format!("a value that holds {noun}") };
        Diagnostic::new(Code::NotCopyable, span, format!("{subject} cannot be {what}"))
    }
}

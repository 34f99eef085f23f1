//! From types as written to types.

use super::scope::Symbol;
use super::{Checked, Checker, Reported, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, TypeKind};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A record while its fields are gathered.
#[derive(Default)]
struct Layout {
    fields: Vec<Field>,
    declared: FxHashMap<String, Span>,
}

impl<'a> Checker<'a> {
    pub(super) fn type_of(&mut self, ty: &ast::Type<'a>) -> Checked<TypeId> {
        self.nested(ty.span, |this| match ty.kind {
            TypeKind::Named(name) => this.named_type(name),
            TypeKind::Enumeration(names) => this.enumeration(names),
            TypeKind::Subrange(low, high) => this.subrange(low, high, ty.span),
            TypeKind::Array(indices, element) => {
                let indices = all(indices.iter().map(|index| this.index_type(index)));
                let element = this.type_of(element)?;
                let mut inside_out = indices?.into_iter().rev();
                inside_out.try_fold(element, |element, index| this.new_type(Type::Array { index, element }, ty.span))
            }
            TypeKind::Conformant(..) => {
                Err(this.error(Code::BadType, ty.span, "only a parameter can be an array with open bounds"))
            }
            TypeKind::Record(fields) => {
                let mut layout = Layout::default();
                let shape = this.field_list(fields, 0, &mut layout)?;
                let names = layout.fields.iter().map(|field| field.name.to_ascii_lowercase()).zip(0..).collect();
                let record = this.new_type(Type::Record(Record { fields: layout.fields, shape }), ty.span)?;
                this.field_names.insert(record, Rc::new(names));
                this.note_record(record, &layout.declared);
                Ok(record)
            }
            TypeKind::Pointer(target) => {
                let pointer = this.program.types.add(Type::Pointer(TypeId::INTEGER));
                this.dangling.push((pointer, target));
                Ok(pointer)
            }
            TypeKind::Of(word, element) => this.container(word, element),
        })
    }

    pub(super) fn new_type(&mut self, ty: Type, span: Span) -> Checked<TypeId> {
        let ty = self.program.types.add(ty);
        if self.types().depth(ty) > limits::NESTING {
            return Err(self.too_deep(span));
        }
        if self.types().words(ty) > limits::VARIABLE_WORDS {
            let error =
                Diagnostic::new(Code::CompilerLimit, span, "a variable of this type would take more than 4 GiB");
            return Err(self.report(error.note("every scalar takes 8 bytes")));
        }
        Ok(ty)
    }

    pub(super) fn resolve_pointers(&mut self) {
        for (pointer, target) in std::mem::take(&mut self.dangling) {
            match self.type_name(target) {
                Ok(target) => self.program.types.point(pointer, target),
                Err(Reported) => drop(self.broken_pointers.insert(pointer)),
            }
        }
    }

    pub(super) fn type_name(&mut self, name: ast::Name) -> Checked<TypeId> {
        match self.lookup(name)? {
            Symbol::Type(ty) => Ok(ty),
            Symbol::Constant(_) => {
                let help = format!("a range needs both its ends: `1..{}`", name.text);
                Err(self.report(self.wrong_kind_error(name, "a type").help(help)))
            }
            _ => Err(self.wrong_kind(name, "a type")),
        }
    }

    fn named_type(&mut self, written: &'a ast::Expr<'a>) -> Checked<TypeId> {
        let error = Diagnostic::new(Code::BadType, written.span, "this is not a type");
        match written.kind {
            ast::ExprKind::Name(name) => self.type_name(name),
            ast::ExprKind::Parenthesised(only) => self.enumeration(&[only]),
            // `string[20]` and `INTEGER[10]`
            ast::ExprKind::Index(&ast::Expr { kind: ast::ExprKind::Name(name), .. }, _) => {
                self.type_name(name)?;
                Err(self.report(error.help(format!("an array is `ARRAY [1..n] OF {}`", name.text))))
            }
            ast::ExprKind::Integer(n) => Err(self.report(error.help(format!("a range needs both its ends: `1..{n}`")))),
            _ => Err(self.report(error)),
        }
    }

    pub(super) fn new_name(&mut self, written: &ast::Expr<'a>) -> Checked<ast::Name<'a>> {
        match written.kind {
            ast::ExprKind::Name(name) => Ok(name),
            _ => Err(self.error(Code::BadType, written.span, "a new name is needed here")),
        }
    }

    fn enumeration(&mut self, written: &[&ast::Expr<'a>]) -> Checked<TypeId> {
        let names = all(written.iter().map(|name| self.new_name(name)))?;
        let ty = self.program.types.add(Type::Enumeration(names.iter().map(|name| name.text.into()).collect()));
        for (value, name) in (0..).zip(names) {
            self.declare(name, Symbol::Constant(Expr::literal(value, ty, name.span)));
        }
        Ok(ty)
    }

    fn subrange(&mut self, low: &ast::Expr<'a>, high: &ast::Expr<'a>, span: Span) -> Checked<TypeId> {
        let (low, last) = (self.ordinal_constant(low), self.ordinal_constant(high));
        let ((low, host), (high, other)) = (low?, last?);
        let types = self.types();
        let message = if host != other {
            format!("this range goes from {} to {}", types.show(host), types.show(other))
        } else if low > high {
            format!("the range {}..{} is empty", types.show_value(host, low), types.show_value(host, high))
        } else {
            return Ok(self.program.types.add(Type::Subrange { host, low, high }));
        };
        Err(self.error(Code::BadType, span, message))
    }

    fn index_type(&mut self, written: &ast::Type<'a>) -> Checked<TypeId> {
        let ty = self.type_of(written)?;
        self.ordinal_type(ty, written.span, "index an array")
    }

    pub(super) fn ordinal_type(&mut self, ty: TypeId, span: Span, purpose: &str) -> Checked<TypeId> {
        if self.types().is_ordinal(ty) {
            return Ok(ty);
        }
        let error = Diagnostic::new(Code::BadType, span, format!("{} cannot {purpose}", self.types().show(ty)));
        Err(self.report(error.note(super::compatible::ORDINALS)))
    }

    /// `SET OF`, `FILE OF` and `CHANNEL OF`.
    fn container(&mut self, word: ast::Name, written: &ast::Type<'a>) -> Checked<TypeId> {
        let element = self.type_of(written)?;
        let kind = word.text.to_ascii_uppercase();
        let ty = match kind.as_str() {
            "SET" => {
                self.ordinal_type(element, written.span, "be the elements of a set")?;
                if self.types().range(element).is_some_and(|(low, high)| low < 0 || high >= limits::SET_ELEMENTS) {
                    let message = format!("a set holds only the ordinals 0 to {}", limits::SET_ELEMENTS - 1);
                    let error = Diagnostic::new(Code::BadType, written.span, message);
                    return Err(self.report(error.help("for more, use an ARRAY OF BOOLEAN")));
                }
                Type::Set(element)
            }
            "FILE" => Type::File(element),
            "CHANNEL" => Type::Channel(element),
            _ => {
                let error =
                    Diagnostic::new(Code::BadType, word.span, "only ARRAY [...], SET, FILE and CHANNEL take OF");
                return Err(self.report(error.suggest(word.text, ["SET", "FILE", "CHANNEL"])));
            }
        };
        self.require_copyable(element, written.span, &format!("put in a {}", kind.to_lowercase()))?;
        self.new_type(ty, word.span.to(written.span))
    }

    /// Lays fields out from `offset` on. The arms of a variant part all start at the same place.
    fn field_list(&mut self, written: &ast::Fields<'a>, mut offset: u64, layout: &mut Layout) -> Checked<FieldList> {
        let mut fixed = Vec::new();
        for group in written.fixed {
            let ty = self.type_of(group.ty);
            let alignment = if group.is_aligned && self.input.hints { self.line_words } else { 1 };
            fixed.extend(group.names.iter().map(|&name| self.add_field(name, ty?, alignment, &mut offset, layout)));
        }
        let variants = written.variants.map(|variants| {
            let ty = self.type_name(variants.ty)?;
            self.ordinal_type(ty, variants.ty.span, "choose a variant")?;
            let tag = variants.tag.map(|tag| self.add_field(tag, ty, 1, &mut offset, layout)).transpose()?;
            let mut taken = Default::default();
            let arms = all(variants.arms.iter().map(|&(labels, fields)| {
                let labels = self.case_labels(labels, ty, &mut taken);
                let fields = self.nested(variants.ty.span, |this| this.field_list(fields, offset, layout));
                Ok((labels?, fields?))
            }))?;
            Ok(Variants { tag, ty, arms })
        });
        Ok(FieldList { fixed: all(fixed)?, variants: variants.transpose()? })
    }

    fn add_field(
        &mut self,
        name: ast::Name,
        ty: TypeId,
        alignment: u64,
        offset: &mut u64,
        layout: &mut Layout,
    ) -> Checked<usize> {
        if let Some(first) = layout.declared.insert(name.text.to_ascii_lowercase(), name.span) {
            let error =
                Diagnostic::new(Code::Redeclared, name.span, format!("the field `{}` is declared twice", name.text));
            return Err(self.report(error.label("declared again here").related(first, "first declared here")));
        }
        *offset = offset.next_multiple_of(alignment.max(self.types().alignment(ty)));
        layout.fields.push(Field { name: name.text.into(), ty, offset: *offset, alignment });
        *offset += self.types().words(ty);
        Ok(layout.fields.len() - 1)
    }
}

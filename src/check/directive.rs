//! Works out the values in directives.
//!
//! A directive may name a CONST declared below it, and a CONST may name `%PROCESSORS`, which the
//! directives decide. So this pass reads the constants with `%PROCESSORS` unknown, before the real one.

use super::scope::Symbol;
use super::{Checked, Checker, Input, all};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::syntax::ast::{self, ExprKind, Operator};

pub fn directives<'a>(input: Input<'a>, written: &[ast::Directive<'a>]) -> Result<Vec<Directive>, Vec<Diagnostic>> {
    let mut checker = Checker::new(input, None);
    checker.whole_program();
    let in_declarations = std::mem::take(&mut checker.diagnostics);
    let mut directives = Vec::new();
    for directive in written {
        let Ok(settings) = all(directive.values.iter().map(|value| checker.setting(value))) else {
            // If nothing was said, the directive names a constant that has no value. Say why not.
            return Err([checker.diagnostics, in_declarations]
                .into_iter()
                .find(|said| !said.is_empty())
                .unwrap_or_else(|| {
                    let message = "a directive cannot depend on %PROCESSORS, which the directives decide";
                    vec![Diagnostic::new(Code::DirectiveValue, directive.span, message)]
                }));
        };
        directives.push(Directive { name: directive.name.text.to_ascii_uppercase(), settings, span: directive.span });
    }
    Ok(directives)
}

impl<'a> Checker<'a> {
    fn setting(&mut self, mut written: &ast::Expr<'a>) -> Checked<Setting> {
        while let ExprKind::Parenthesised(inner) = written.kind {
            written = inner;
        }
        let (key, value) = match written.kind {
            ExprKind::Binary(Operator::Equal, &ast::Expr { kind: ExprKind::Name(key), .. }, value) => {
                (Some(key), value)
            }
            _ => (None, written),
        };
        let symbol = |name: ast::Name| self.scopes.get(name.text).map(|binding| (binding.symbol, binding.span));
        let is_real =
            |name| matches!(symbol(name), Some((Symbol::Constant(constant), _)) if constant.ty == TypeId::REAL);
        let value = match value.kind {
            ExprKind::Name(name) if !is_real(name) => {
                let number = match symbol(name) {
                    Some((Symbol::Constant(constant), _)) if constant.ty == TypeId::INTEGER => constant.constant,
                    Some((Symbol::Broken, declared)) if declared.is_some() || name.text.starts_with('%') => {
                        Some(self.number(value)?)
                    }
                    _ => None,
                };
                Value::Word(name.text.to_ascii_uppercase(), number)
            }
            ExprKind::Call(name, &[size]) if !matches!(symbol(name), Some((Symbol::Standard(_), _))) => {
                Value::Sized(name.text.to_ascii_uppercase(), self.number(size.value)?)
            }
            ExprKind::Call(name, [_, _, ..]) if symbol(name).is_none() => {
                let error = Diagnostic::new(Code::DirectiveValue, value.span, "a topology has one size");
                return Err(self.report(error.help("a grid is as long as it is wide: `TORUS(4)` is 4 by 4")));
            }
            _ => match self.constant(value)? {
                Expr { ty: TypeId::REAL, constant: Some(bits), .. } => Value::Real(op::to_real(bits)),
                _ => Value::Number(self.number(value)?),
            },
        };
        Ok(Setting { key: key.map(|key| key.text.to_ascii_uppercase()), value, span: written.span })
    }

    fn number(&mut self, written: &ast::Expr<'a>) -> Checked<Word> {
        let value = self.constant(written)?;
        Ok(self.coerce(value, TypeId::INTEGER, |error| error)?.constant.expect("an integer constant is folded"))
    }
}

//! Blocks, and the CONST, TYPE and VAR sections in them.

use super::scope::Symbol;
use super::{Checked, Checker, Reported};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    /// Checks a block in the open scope, as part of the current routine.
    pub(super) fn block(&mut self, block: &ast::Block<'a>) {
        self.declarations(block.declarations);
        if self.processors.is_some() {
            self.missing_bodies();
            let body = self.routine_body(block.body);
            let routine = &mut self.program.routines[self.routine];
            routine.body.extend(body);
            routine.end = block.end;
        }
    }

    pub(super) fn declarations(&mut self, declarations: &[ast::Declaration<'a>]) {
        for declaration in declarations {
            match *declaration {
                ast::Declaration::Constants(constants) => {
                    constants.iter().for_each(|&(name, value)| self.declare_constant(name, value));
                }
                ast::Declaration::Types(types) => types.iter().for_each(|&(name, ty)| self.declare_type(name, ty)),
                ast::Declaration::Labels(labels) => labels.iter().for_each(|&label| self.declare_label(label)),
                ast::Declaration::Variables(groups) => {
                    let variables = self.declare_variables(groups);
                    self.program.routines[self.routine].locals.extend(variables);
                }
                ast::Declaration::Routine(heading, body) => {
                    self.resolve_pointers();
                    let _ = self.nested(heading.name.span, |this| this.declare_routine(heading, body));
                }
            }
        }
        self.resolve_pointers();
    }

    fn declare_constant(&mut self, name: ast::Name, value: &ast::Expr<'a>) {
        let mut value = self.constant(value);
        let is_global = self.routine == RoutineId::MAIN && !self.in_unit;
        let definition =
            self.input.definitions.iter().rfind(|(defined, _)| defined.text.eq_ignore_ascii_case(name.text));
        if let (true, Some((_, replacement)), Ok(declared)) = (is_global, definition, &value) {
            let ty = declared.ty;
            value = self.constant(replacement).and_then(|replacement| match replacement.kind {
                ExprKind::Text(_) if self.types().is_string(ty) => Ok(replacement),
                _ => self.coerce(replacement, ty, |error| error.related(name.span, "the CONST that it replaces")),
            });
        }
        let Ok(value) = value else {
            return self.declare(name, Symbol::Broken);
        };
        let named = match value.constant {
            Some(word) => {
                let literal = Expr::literal(word, value.ty, value.span);
                self.program.routines[self.routine].constants.push((name.text.into(), literal));
                Expr::new(ExprKind::Literal(word, Some(name.text.into())), value.ty, value.span)
            }
            None => {
                self.program.routines[self.routine].constants.push((name.text.into(), value.clone()));
                value
            }
        };
        self.declare(name, Symbol::Constant(named));
    }

    pub(super) fn unused_definitions(&mut self) {
        let declared = || {
            self.input.program.block.declarations.iter().flat_map(|declaration| match declaration {
                ast::Declaration::Constants(constants) => *constants,
                _ => &[],
            })
        };
        let names: Vec<&str> = declared().map(|(name, _)| name.text).collect();
        for (name, _) in self.input.definitions {
            if !names.iter().any(|declared| declared.eq_ignore_ascii_case(name.text)) {
                let message = format!("the main program has no CONST `{}`", name.text);
                self.report(Diagnostic::new(Code::UnknownName, name.span, message).suggest(name.text, &names));
            }
        }
    }

    /// An expression that is known before the run: a scalar, a string, or a set of such scalars.
    pub(super) fn constant(&mut self, expression: &ast::Expr<'a>) -> Checked<Expr> {
        let value = self.expression(expression).inspect_err(|_| self.salvage_value(expression))?;
        match not_constant(&value) {
            None => Ok(value),
            Some(part) => {
                let error = Diagnostic::new(Code::NotConstant, part.span, "this is not known before the program runs");
                let error = match &part.kind {
                    ExprKind::Load(place) => {
                        self.with_declaration(error.label("a constant is needed here"), place.root)
                    }
                    ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Narrow(_) => {
                        Diagnostic::new(Code::NotConstant, part.span, "this constant has no value")
                            .label("it overflows, divides by zero or is out of range")
                    }
                    _ => error.label("a constant is needed here"),
                };
                Err(self.report(error))
            }
        }
    }

    pub(super) fn ordinal_constant(&mut self, expression: &ast::Expr<'a>) -> Checked<(Word, TypeId)> {
        let value = self.constant(expression)?;
        self.require_ordinal(&value)?;
        Ok((value.constant.expect("an ordinal constant is folded"), self.types().host(value.ty)))
    }

    fn declare_type(&mut self, name: ast::Name, ty: &ast::Type<'a>) {
        let Ok(ty) = self.type_of(ty) else {
            return self.declare(name, Symbol::Broken);
        };
        if self.types().name(ty).is_none() {
            self.program.types.christen(ty, name.text.into());
            self.program.routines[self.routine].types.push(ty);
        }
        self.declare(name, Symbol::Type(ty));
    }

    pub(super) fn declare_variables(&mut self, groups: &[ast::Typed<'a>]) -> Vec<VariableId> {
        let mut variables = Vec::new();
        for group in groups {
            let ty = self.type_of(group.ty);
            for &name in group.names {
                let ty = ty.and_then(|ty| self.fits_memory(name, ty));
                if let Ok(variable) = self.declare_variable(name, ty, VariableKind::Own) {
                    self.program.variables[variable].is_aligned = group.is_aligned && self.input.hints;
                    variables.push(variable);
                }
            }
        }
        self.resolve_pointers();
        variables
    }

    fn fits_memory(&mut self, name: ast::Name, ty: TypeId) -> Checked<TypeId> {
        if self.routine == RoutineId::MAIN {
            self.global_words += self.types().words(ty);
            if self.global_words > limits::VARIABLE_WORDS {
                let message = format!("with `{}`, the global variables take more than 4 GiB", name.text);
                return Err(self.error(Code::CompilerLimit, name.span, message));
            }
        }
        Ok(ty)
    }

    pub(super) fn declare_variable(
        &mut self,
        name: ast::Name,
        ty: Checked<TypeId>,
        kind: VariableKind,
    ) -> Checked<VariableId> {
        let variable = ty.map(|ty| self.new_variable(name, ty, kind));
        self.declare(name, variable.map_or_else(|Reported| Symbol::Broken, Symbol::Variable));
        variable
    }

    pub(super) fn new_variable(&mut self, name: ast::Name, ty: TypeId, kind: VariableKind) -> VariableId {
        self.program.variables.push(Variable {
            name: name.text.into(),
            ty,
            kind,
            is_aligned: false,
            routine: self.routine,
            span: name.span,
        })
    }
}

/// The innermost part of an expression that keeps it from being a constant.
fn not_constant(expression: &Expr) -> Option<&Expr> {
    let inner = match &expression.kind {
        _ if expression.constant.is_some() => return None,
        ExprKind::Text(_) => return None,
        ExprKind::Set(members) => {
            return members.iter().flat_map(|(first, last)| [first].into_iter().chain(last)).find_map(not_constant);
        }
        ExprKind::Unary(_, a) | ExprKind::Narrow(a) => not_constant(a),
        ExprKind::Binary(_, a, b) | ExprKind::AndThen(a, b) | ExprKind::OrElse(a, b) => {
            not_constant(a).or_else(|| not_constant(b))
        }
        _ => None,
    };
    inner.or(Some(expression))
}

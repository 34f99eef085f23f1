//! Checks what every pass may rely on, so that a faulty rewrite is caught where it happens.

use super::visit::{self, Use, Visitor};
use super::*;
use crate::source::Span;
use rustc_hash::FxHashSet;

/// The first broken rule, if there is one.
pub fn program(program: &Program) -> Result<(), String> {
    let mut verifier = Verifier { program, alive: FxHashSet::default(), local: FxHashSet::default(), fault: None };
    for routine in program.routines.values() {
        visit::each_statement(&routine.body, |statement| {
            verifier.local.extend(statement.declares());
        });
        verifier.statements(&routine.body);
        if let Some(fault) = verifier.fault {
            return Err(format!("in {}: {fault}", routine.name));
        }
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    /// The variables that statements declare, and those of them whose statement we are inside.
    local: FxHashSet<VariableId>,
    alive: FxHashSet<VariableId>,
    fault: Option<String>,
}

impl Verifier<'_> {
    fn require(&mut self, holds: bool, span: Span, rule: &str) {
        if !holds && self.fault.is_none() {
            self.fault = Some(format!("{rule}, at offset {}", span.start));
        }
    }

    fn require_host(&mut self, value: &Expr, ty: TypeId) {
        let types = &self.program.types;
        self.require(types.host(value.ty) == types.host(ty), value.span, "a value has the wrong type");
    }

    fn counted_loop(&mut self, counted: &For, span: Span) {
        let (types, ty) = (&self.program.types, self.program.variables[counted.index].ty);
        self.require(counted.step.abs() == 1, span, "a loop's step is neither 1 nor -1");
        self.require_host(&counted.from, ty);
        self.require_host(&counted.to, ty);
        if counted.vector {
            self.require(types.is_integer(ty), span, "a vector loop does not count in integers");
            let lanes = Lanes::of_vector(self.program, counted);
            visit::each_statement(&counted.body, |statement| {
                let fits = match &statement.kind {
                    StmtKind::Assign { place, value } => {
                        let has_elements = place.whole().map_or(lanes.moves(place), |it| counted.role(it).is_some());
                        types.is_scalar(place.ty) && has_elements && value.is_pure()
                    }
                    StmtKind::If { condition: value, .. } | StmtKind::Case { selector: value, .. } => value.is_pure(),
                    _ => false,
                };
                self.require(fits, statement.span, "a vector loop holds what is no vector statement");
            });
        }
    }
}

impl<'a> Visitor<'a> for Verifier<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Assign { place, value } if self.program.types.is_ordinal(place.ty) => {
                self.require_host(value, place.ty);
            }
            StmtKind::If { condition, .. }
            | StmtKind::While { condition, .. }
            | StmtKind::Repeat { until: condition, .. } => self.require_host(condition, TypeId::BOOLEAN),
            StmtKind::For(counted) => self.counted_loop(counted, statement.span),
            _ => {}
        }
        let declared = statement.declares();
        self.alive.extend(&declared);
        visit::walk_statement(self, statement);
        declared.iter().for_each(|variable| _ = self.alive.remove(variable));
    }

    fn expression(&mut self, expression: &'a Expr) {
        let is_real = |value: &Expr| value.ty == TypeId::REAL;
        let fits = match &expression.kind {
            ExprKind::Unary(op, a) => is_real(a) == op.takes_real() && is_real(expression) == op.gives_real(),
            ExprKind::Binary(op, a, b) => {
                [is_real(a), is_real(b)] == [op.takes_real(); 2] && is_real(expression) == op.gives_real()
            }
            _ => true,
        };
        self.require(fits, expression.span, "an operation mixes reals and ordinals");
        visit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &'a Place, _: Use) {
        let exists = !self.local.contains(&place.root) || self.alive.contains(&place.root);
        self.require(exists, place.span, "a variable is used outside the statement that declares it");
        visit::walk_place(self, place);
    }
}

//! A loop as the dependence tests should see it: after `k := 4 * i + 1`, `a[k]` is `a[4 * i + 1]`.
//!
//! The copy does just what the loop does, so what is proved of one holds for the other, provided that the
//! temporaries become private: the copy no longer reads them.

use super::privatisation::is_only_named;
use crate::depend::alias::Storage;
use crate::depend::region::{LoopId, Origin, Region};
use crate::ir::edit::{self, Editor};
use crate::ir::*;

/// So that a chain of assignments cannot make an expression grow without end.
const MOST_PLACES: usize = 12;

/// The root loop with its integer temporaries substituted, if it has any that can be.
pub fn substituted(region: &Region) -> Option<Stmt> {
    let mut walk = Walk { region, open: Vec::new(), known: Vec::new(), has_found: false };
    let mut copy = region.root().clone();
    walk.statement(&mut copy);
    walk.has_found.then_some(copy)
}

struct Walk<'r, 'a> {
    region: &'r Region<'a>,
    /// The indices of the loops around the statement in hand.
    open: Vec<VariableId>,
    /// Values in terms of those, and of what the root loop leaves alone.
    known: Vec<(VariableId, Expr)>,
    has_found: bool,
}

impl Walk<'_, '_> {
    /// Whether a variable changes only where it is seen to.
    fn is_plain(&self, variable: VariableId) -> bool {
        let mut by_call = self.region.accesses.values().filter(|it| it.writes && matches!(it.origin, Origin::Call(_)));
        is_only_named(self.region, variable) && !by_call.any(|it| it.storage == Storage::Variable(variable))
    }

    fn is_steady(&self, value: &Expr) -> bool {
        let holds = |place: &&Place| match self.open.contains(&place.root) {
            true => self.is_plain(place.root),
            false => self.is_outside(place.root) && !self.region.assigns(LoopId::ROOT, Storage::Variable(place.root)),
        };
        value.is_polynomial() && value.places().len() <= MOST_PLACES && value.places().iter().all(holds)
    }

    fn is_outside(&self, variable: VariableId) -> bool {
        !self.region.statements.values().any(|it| it.source.declares().contains(&variable))
    }

    fn forget_assigned(&mut self, statement: &Stmt) {
        statement.each(|it| {
            let assigned = it.assigned_variable();
            self.known.retain(|known| Some(known.0) != assigned);
        });
    }
}

impl Editor for Walk<'_, '_> {
    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        let before = self.known.clone();
        for statement in statements {
            if statement.is_loop() {
                self.forget_assigned(statement);
            }
            self.statement(statement);
            self.forget_assigned(statement);
            if let Some((place, value)) = statement.as_assignment()
                && let Some(variable) = place.whole().filter(|_| place.ty == TypeId::INTEGER)
                && self.is_steady(value)
                && self.is_plain(variable)
                && is_assigned_first(self.region.root().bodies()[0], variable).is_some()
            {
                self.known.push((variable, value.clone()));
            }
        }
        self.known = before;
    }

    fn statement(&mut self, statement: &mut Stmt) {
        let around = self.open.len();
        self.open.extend(statement.as_for().map(|head| head.index));
        edit::walk_statement(self, statement);
        self.open.truncate(around);
    }

    fn expression(&mut self, expression: &mut Expr) {
        match self.known.iter().find(|it| expression.as_variable() == Some(it.0)) {
            Some((_, value)) => (*expression, self.has_found) = (value.clone(), true),
            None => edit::walk_expression(self, expression),
        }
    }
}

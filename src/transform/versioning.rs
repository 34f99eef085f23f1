//! Two versions of a loop, and a test at run time that chooses between them.
//!
//! `x[i] := x[i + m]` is a recurrence if m < 0, and harmless otherwise. The first version is planned in the
//! knowledge that the test holds; the second is the loop as written. The test only compares, so it never fails.

use super::draft::Subject;
use super::node_splitting::always_reads;
use super::vectorise::is_blocking;
use crate::depend::affine::{Affine, Number, Symbol, Unknown};
use crate::depend::graph::Dependence;
use crate::depend::pair::Doubt;
use crate::depend::region::AccessId;
use crate::depend::region::Region;
use crate::ir::*;
use std::collections::BTreeMap;

/// For some variables, the least or the greatest value that each may have.
#[derive(Default)]
pub struct Guard(BTreeMap<(VariableId, Side), Word>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    AtLeast,
    AtMost,
}

impl Guard {
    /// What would rule out the dependences that were assumed, and that stand in the way of vector code.
    pub fn new(subject: &Subject) -> Option<Guard> {
        let assumed = |it: &&Dependence| matches!(it.doubt, Some(Doubt::Value(_))) && is_blocking(it);
        let mut guard = Guard::default();
        for (variable, side, limit) in
            subject.graph.dependences.iter().filter(assumed).filter_map(|it| limit(subject, it))
        {
            let known = guard.0.entry((variable, side)).or_insert(limit);
            *known = if side == Side::AtLeast { limit.max(*known) } else { limit.min(*known) };
        }
        // Limits on both sides leave so few values that the test would hardly ever hold.
        let is_narrow =
            |&(variable, side): &_| side == Side::AtLeast && guard.0.contains_key(&(variable, Side::AtMost));
        (subject.is_innermost() && !guard.0.is_empty() && !guard.0.keys().any(is_narrow)).then_some(guard)
    }

    /// Lets the dependence tests take it that the guard holds.
    pub fn assume(&self, region: &mut Region) {
        for (&(variable, side), &limit) in &self.0 {
            let excess = Affine::from(region.symbols.intern(Symbol::Variable(variable))).offset(-Number::from(limit));
            region.given.push(excess.times(if side == Side::AtLeast { 1 } else { -1 }));
        }
    }

    pub fn test(&self, program: &Program, head: &For) -> Expr {
        let span = head.index_span;
        let comparisons = self.0.iter().map(|(&(variable, side), &limit)| {
            let relation = if side == Side::AtLeast { Relation::GreaterOrEqual } else { Relation::LessOrEqual };
            Expr::load(program.place(variable, span)).compared(relation, Expr::integer(limit, span))
        });
        comparisons.fold(head.runs(), Expr::and_then)
    }
}

/// The limit on a variable that keeps a dependence's distance from being positive.
fn limit(subject: &Subject, dependence: &Dependence) -> Option<(VariableId, Side, Word)> {
    let Subject { region, head, .. } = *subject;
    // On a multicomputer even reading a variable can fail, so the loop itself must be sure to read it.
    let is_sure = |id: AccessId| {
        let access = &region.accesses[id];
        let mut own = subject.statements().filter(|(own, _)| *own == access.statement);
        let assignment = own.next().and_then(|_| region.statements[access.statement].source.as_assignment());
        assignment.zip(access.place()).is_some_and(|((_, value), place)| access.writes || always_reads(value, place))
    };
    let pair = subject.graph.pair(dependence);
    pair.equations.iter().filter(|_| is_sure(dependence.source) && is_sure(dependence.sink)).find_map(|equation| {
        let [(Unknown::Index(0), a), (Unknown::Primed(0), b), (Unknown::Symbol(symbol), c)] = *equation.terms() else {
            return None;
        };
        let Symbol::Variable(variable) = region.symbols.get(symbol) else { return None };
        // Since a * (i' - i) = c * variable + constant, the distance changes sign where that sum does.
        let side = if a * c * Number::from(head.step) > 0 { Side::AtMost } else { Side::AtLeast };
        let limit = Word::try_from(-equation.constant * c).ok()?;
        let is_integer = region.program.variables[variable].ty == TypeId::INTEGER;
        (a == -b && c.abs() == 1 && is_integer).then_some((variable, side, limit))
    })
}

//! Scalar expansion: each iteration gets its own copy of a variable that passes nothing on to the next.
//!
//! In an innermost loop the copies are the elements of a vector register, and nothing need be rewritten.
//! A sum that an inner loop builds up must last longer, so it is kept in the element that it ends up in:
//! `s := 0; FOR k ... s := s + ...; c[j] := s` becomes `c[j] := 0; FOR k ... c[j] := c[j] + ...`.

use super::draft::{Change, Subject};
use crate::depend::alias::Storage;
use crate::depend::region::{LoopId, Origin, Region, StatementId};
use crate::ir::*;
use std::collections::BTreeSet;

/// The variables that each iteration of a loop assigns before it reads them, and only ever by their names.
pub fn temporaries(region: &Region, id: LoopId) -> BTreeSet<VariableId> {
    let (it, program) = (&region.loops[id], region.program);
    // It is the dependences between iterations that keep a temporary's statements in one loop.
    let Some(head) = it.head.filter(|_| it.range.0 < it.range.1) else { return BTreeSet::new() };
    let is_named = |storage| {
        let mut touching = region.accesses_in(it.statement).filter(|it| region.may_overlap(it.storage, storage));
        touching.all(|it| it.storage == storage && matches!(it.origin, Origin::Place(..)))
    };
    let mut variables = head.assigned_variables();
    variables.retain(|&variable| {
        program.types.is_scalar(program.variables[variable].ty)
            && head.renews(variable)
            && is_named(Storage::Variable(variable))
    });
    variables
}

/// Expands each temporary that ends up in an array into that array.
pub fn rewrite(subject: &Subject) -> Option<Change> {
    let mut change = Change::default();
    let mut homes = Vec::new();
    for variable in temporaries(subject.region, LoopId::ROOT).into_iter().filter(|_| !subject.is_innermost()) {
        let (id, last) = subject.statements().rfind(|(_, it)| it.mentions(variable))?;
        let Some((home, value)) = last.as_assignment() else { continue };
        if value.as_variable() == Some(variable) && value.ty == home.ty && is_free(subject, id, home) {
            let place = subject.region.program.place(variable, value.span);
            change.after.push(Stmt::assignment(place, Expr::load(home.clone()), last.span));
            change.removed.push(last.span);
            let (name, element) = (subject.name(variable), print::place(subject.region.program, home));
            change.why.push(format!("each iteration keeps its `{name}` in `{element}`, where it ends up anyway"));
            homes.push((variable, home));
        }
    }
    let home_of =
        |place: &Place| homes.iter().find(|it| place.whole() == Some(it.0)).map(|it| Expr::load(it.1.clone()));
    let kept = subject.head.body.iter().filter(|statement| !change.removed.contains(&statement.span));
    change.body = kept.map(|statement| statement.replacing(&home_of)).collect();
    change.if_any()
}

/// Whether a statement assigns an element that nothing else in the loop touches.
fn is_free(subject: &Subject, statement: StatementId, element: &Place) -> bool {
    let is_write = |id| subject.region.accesses[id].statement == statement && subject.region.accesses[id].writes;
    subject.is_steady_element(element)
        && !subject.graph.dependences.iter().any(|it| is_write(it.source) || is_write(it.sink))
}

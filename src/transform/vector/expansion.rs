//! Scalar expansion: each iteration gets its own copy of a variable that passes nothing on to the next.
//!
//! In an innermost loop the copies are the elements of a vector register, and nothing need be rewritten.
//! A sum that an inner loop builds up must last longer, so it is kept in the element that it ends up in:
//! `s := 0; FOR k ... s := s + ...; c[j] := s` becomes `c[j] := 0; FOR k ... c[j] := c[j] + ...`.

use crate::depend::alias::Storage;
use crate::depend::region::{LoopId, Origin, Region, StatementId};
use crate::ir::*;
use crate::transform::draft::{Change, Subject};
use std::collections::BTreeMap;

/// Whether a loop reaches a variable only by its name.
pub fn is_named(region: &Region, id: LoopId, variable: VariableId) -> bool {
    let storage = Storage::Variable(variable);
    let mut touching =
        region.accesses_in(region.loops[id].statement).filter(|it| region.may_overlap(it.storage, storage));
    touching.all(|it| it.storage == storage && matches!(it.origin, Origin::Place(..)))
}

/// The scalar variables that a loop assigns, and that have a role in it.
pub fn roles(region: &Region, id: LoopId) -> BTreeMap<VariableId, Role> {
    let (it, program) = (&region.loops[id], region.program);
    // It is the dependences between iterations that keep a variable's statements in one loop.
    let Some(head) = it.head.filter(|_| it.most_trips().is_none_or(|most| most > 1)) else { return BTreeMap::new() };
    let is_fit = |&variable: &VariableId| {
        let ty = program.variables[variable].ty;
        (program.types.is_ordinal(ty) || ty == TypeId::REAL) && is_named(region, id, variable)
    };
    head.assigned_variables().into_iter().filter(is_fit).filter_map(|it| Some((it, head.role(it)?))).collect()
}

/// Whether a variable is a temporary that may get its values in any order of the iterations: the last iteration assigns
/// it anyway, or nothing reads what is left in it.
pub fn is_private(region: &Region, variable: VariableId, role: Role) -> bool {
    matches!(role, Role::Temporary { is_renewed } if is_renewed || region.facts.scratch.contains(variable))
}

/// Expands each temporary that ends up in an array into that array.
pub fn rewrite(subject: &Subject) -> Option<Change> {
    let mut change = Change::default();
    let mut homes = Vec::new();
    let is_renewed = |it: &(_, Role)| it.1 == Role::Temporary { is_renewed: true } && !subject.is_innermost();
    for (variable, _) in roles(subject.region, LoopId::ROOT).into_iter().filter(is_renewed) {
        let (id, last) = subject.statements().rfind(|(_, it)| it.mentions(variable))?;
        let Some((home, value)) = last.as_assignment() else { continue };
        if value.as_variable() == Some(variable) && value.ty == home.ty && is_free(subject, id, home) {
            let place = subject.region.program.place(variable, value.span);
            let is_needed = !subject.region.facts.scratch.contains(variable);
            // An index that is read outside its loop would keep the nest from being tiled.
            let at_end = home.replacing(&edit::value_for(subject.head.index, &subject.head.to));
            change.after.extend(is_needed.then(|| Stmt::assignment(place, Expr::load(at_end), last.span)));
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
        && !subject.region.may_be_remote(element)
        && !subject.graph.dependences.iter().any(|it| is_write(it.source) || is_write(it.sink))
}

//! Scalar replacement: a variable stands in for an array's element, which can then be a temporary or a total.
//!
//! The element may be the same in every iteration, as `c[i]` is in a loop over `j`. Or it may be the one that the
//! iteration before has stored, as in `a[i] := a[i - 1] + b[i]`, which so becomes a running sum.

use crate::depend::affine::Symbols;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{AccessId, Region, StatementId};
use crate::ir::*;
use crate::transform::draft::{Change, Subject};

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let (program, mut change) = (subject.region.program, Change::default());
    // Each element with its variable; and for one of the iteration before, the statement that stores it.
    let mut replaced: Vec<(&Place, Place, Option<StatementId>)> = Vec::new();
    for write in subject.region.accesses.values().filter(|it| it.writes && subject.is_innermost()) {
        let is_new = |place: &&Place| replaced.iter().all(|it| !it.0.is_same(place));
        let Some(written) = write.place().filter(|it| it.whole().is_none() && it.ty.is_basic()) else { continue };
        let text = print::place(program, written);
        if is_new(&written) && is_fixed_and_alone(subject, written) {
            let variable = change.temporary(subject, written, "the");
            let (load, store) = (Expr::load(written.clone()), Expr::load(variable.clone()));
            let stood_in =
                subject.head.body.iter().map(|it| it.replacing(&|it| it.is_same(written).then(|| store.clone())));
            if is_assigned_first(&Vec::from_iter(stood_in), variable.root) != Some(true) {
                change.before.push(Stmt::assignment(variable.clone(), load, written.span));
            }
            change.after.push(Stmt::assignment(written.clone(), store, written.span));
            change.why.push(format!("`{}` stands for `{text}` until the loop ends", change.variables.last()?.name));
            replaced.push((written, variable, None));
        } else if let Some(read) = read_next_time(subject, write.statement, written).filter(is_new) {
            let variable = change.temporary(subject, written, "last");
            let first = read.replacing(&edit::value_for(subject.head.index, &subject.head.from));
            change.before.push(Stmt::assignment(variable.clone(), Expr::load(first), read.span));
            change.why.push(format!("`{}` hands `{text}` on to the next iteration", change.variables.last()?.name));
            replaced.push((read, variable, Some(write.statement)));
        }
    }
    for (id, statement) in subject.statements() {
        let variable_for =
            |place: &Place| replaced.iter().find(|it| it.0.is_same(place)).map(|it| Expr::load(it.1.clone()));
        let statement = statement.replacing(&variable_for);
        match replaced.iter().find(|it| it.2 == Some(id)).zip(statement.as_assignment()) {
            Some(((_, variable, _), (element, value))) => change.body.extend([
                Stmt::assignment(variable.clone(), value.clone(), statement.span),
                Stmt::assignment(element.clone(), Expr::load(variable.clone()), statement.span),
            ]),
            None => change.body.push(statement),
        }
    }
    change.if_any()
}

/// Whether a dependence has an element at both its ends or at neither, so that a variable can stand in for that.
pub fn keeps_apart(region: &Region, dependence: &Dependence, element: &Place) -> bool {
    region.is_at(dependence.source, element) == region.is_at(dependence.sink, element)
}

/// The variable is loaded before the loop, so the loop itself must be sure to come to the element.
fn is_reached(subject: &Subject, place: &Place) -> bool {
    !place.is_on_heap() && !subject.region.may_be_remote(place) && subject.head.always_reaches(place)
}

fn is_fixed_and_alone(subject: &Subject, place: &Place) -> bool {
    place.subscripts().all(|it| subject.is_fixed(it))
        && is_reached(subject, place)
        && subject.graph.dependences.iter().all(|it| keeps_apart(subject.region, it, place))
}

/// A place that reads what a statement has stored one iteration before, and is not read again after that statement.
fn read_next_time<'g>(subject: &Subject<'g>, statement: StatementId, written: &Place) -> Option<&'g Place> {
    let (region, head) = (subject.region, subject.head);
    let is_direct = region.statements[statement].parent == Some((StatementId::ROOT, 0));
    let earlier = written.replacing(&|it| (it.root == head.index).then(|| subject.index().offset(-head.step)));
    let is_earlier = |read: &&Place| {
        let mut symbols = Symbols::default();
        let agree = read.subscripts().zip(earlier.subscripts()).all(|(a, b)| symbols.form(a) == symbols.form(b));
        agree && read.without_subscripts().is_same(&earlier.without_subscripts())
    };
    let read = region.accesses.values().filter(|it| !it.writes).filter_map(|it| it.place()).find(is_earlier)?;
    let is_in_time = |id: AccessId| !region.accesses[id].writes && region.accesses[id].statement <= statement;
    let mut arriving =
        subject.graph.dependences.iter().filter(|it| it.kind == Kind::Flow && region.is_at(it.sink, read));
    let is_legal = is_direct
        && subject.is_steady_element(written)
        && is_reached(subject, read)
        && region.accesses.keys().all(|id| !region.is_at(id, read) || is_in_time(id))
        && arriving.all(|it| it.from == statement && it.distances[0] == Some(1));
    is_legal.then_some(read)
}

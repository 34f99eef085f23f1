//! Renaming: a new value goes to a variable of its own, so that it need not wait for the old one to be done with.
//!
//! That removes anti and output dependences, which come only from using one place twice. A value that is
//! overwritten later is never stored. The last is copied to its place at the end, where nothing waits for it.

use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{AccessId, StatementId};
use crate::diagnostic::list;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};
use crate::transform::only_if;
use std::collections::{BTreeMap, BTreeSet};

/// Renames in a body of assignments, whether that of a loop or a block of straight-line code.
pub fn rewrite(subject: &Subject) -> Option<Change> {
    only_if(subject.head.body.iter().all(|it| it.as_assignment().is_some()))?;
    let (mut change, mut copies) = (Change::default(), Vec::new());
    // The places whose present values are in new variables, and the writes that have been renamed.
    let (mut current, mut renamed) = (Vec::<(&Place, Place)>::new(), BTreeSet::new());
    let mut told = BTreeMap::<(bool, String), Vec<String>>::new();
    for (id, source) in subject.statements() {
        let newest = |read: &Place| Some(Expr::load(current.iter().find(|it| it.0.is_same(read))?.1.clone()));
        let (place, value) = source.as_assignment()?;
        let (mut target, value) = (place.replacing(&newest), value.replacing(&newest));
        current.retain(|it| !it.0.is_same(place));
        let write = *subject.region.statements[id].accesses.last()?;
        let next = overwriter(subject, write, place);
        let gains = next.is_some()
            || (!matches!(value.kind, ExprKind::Load(_)) && value.constant.is_none() && waits(subject, id, &renamed));
        if gains && is_nameable(subject, write, place, next) {
            target = change.temporary(subject, place, "new");
            let names = told.entry((next.is_none(), print::place(subject.region.program, place))).or_default();
            names.push(format!("`{}`", change.variables.last()?.name));
            copies.extend(
                next.is_none().then(|| Stmt::assignment(place.clone(), Expr::load(target.clone()), place.span)),
            );
            current.push((place, target.clone()));
            renamed.insert(write);
        }
        change.body.push(Stmt::assignment(target, value, source.span));
    }
    change.body.extend(copies);
    change.why.extend(told.into_iter().map(|((is_last, place), names)| match is_last {
        true => format!("the last value of `{place}` goes to {}, and is stored at the end", names[0]),
        false => format!("what `{place}` would hold until it is overwritten goes to {}", list(&names, "and")),
    }));
    change.if_any()
}

fn in_one_iteration<'g>(subject: &Subject<'g>) -> impl Iterator<Item = &'g Dependence<'g>> + use<'g> {
    subject.graph.dependences.iter().filter(|it| !it.is_carried() && it.from != it.to)
}

/// The next write to the same place.
fn overwriter(subject: &Subject, write: AccessId, place: &Place) -> Option<AccessId> {
    let later = subject.graph.outgoing(subject.region.accesses[write].statement).filter(|it| it.source == write);
    later
        .filter(|it| it.kind == Kind::Output && !it.is_carried() && subject.region.is_at(it.sink, place))
        .map(|it| it.sink)
        .min()
}

/// Whether a statement must wait for an earlier one to be done with its place, and needs no result of that one.
fn waits(subject: &Subject, statement: StatementId, renamed: &BTreeSet<AccessId>) -> bool {
    let mut needed = BTreeSet::from([statement]);
    for (id, _) in subject.statements().rev() {
        let feeds =
            subject.graph.outgoing(id).any(|it| it.kind == Kind::Flow && !it.is_carried() && needed.contains(&it.to));
        needed.extend(feeds.then_some(id));
    }
    let is_gone = |it: &Dependence| {
        let place = subject.region.accesses[it.source].place();
        place.is_some_and(|place| renamed.range(..=it.source).any(|&write| subject.region.is_at(write, place)))
    };
    in_one_iteration(subject)
        .any(|it| it.to == statement && it.kind != Kind::Flow && !needed.contains(&it.from) && !is_gone(it))
}

/// Whether all that reaches a value, until the write that is `next`, does so by the same name.
fn is_nameable(subject: &Subject, write: AccessId, place: &Place, next: Option<AccessId>) -> bool {
    let region = subject.region;

    let is_other_name = |it: &Dependence| {
        it.source == write && next.is_none_or(|next| it.sink < next) && !subject.region.is_at(it.sink, place)
    };
    place.ty.is_number()
        && !region.may_be_remote(place)
        && place.subscripts().count() == place.steps.len()
        && place.subscripts().all(|it| subject.is_steady_subscript(it))
        && !in_one_iteration(subject).any(is_other_name)
}

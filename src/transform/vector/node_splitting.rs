//! Node splitting: a read that closes a cycle becomes a statement of its own, first in the loop.
//!
//! In `a[i] := ...; d[i] := a[i] + a[i + 1]` the second statement needs the first's result, yet must read
//! `a[i + 1]` before the first overwrites it. Once that read is a copy into a temporary, there is no cycle.

use crate::depend::graph::Kind;
use crate::depend::region::AccessId;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let (region, mut change) = (subject.region, Change::default());
    let mut rest = Vec::new();
    for (id, statement) in subject.statements() {
        let mut statement = statement.clone();
        for &read in region.statements[id].accesses.iter().filter(|&&read| can_go_first(subject, read)) {
            let place = region.accesses[read].place()?;
            let copy = change.temporary(subject, place, "old");
            let (text, name) = (print::place(region.program, place), &change.variables.last()?.name);
            change.why.push(format!("`{text}` is copied to `{name}` before anything overwrites it"));
            change.body.push(Stmt::assignment(copy.clone(), Expr::load(place.clone()), place.span));
            let (target, value) = statement.as_assignment()?;
            let value = value.replacing(&|it| it.is_same(place).then(|| Expr::load(copy.clone())));
            statement = Stmt::assignment(target.clone(), value, statement.span);
        }
        rest.push(statement);
    }
    change.body.extend(rest);
    change.if_any().filter(|_| subject.is_innermost())
}

/// Whether a read has a statement above it waiting for it, and finds the same value at the top of the loop.
fn can_go_first(subject: &Subject, read: AccessId) -> bool {
    let (graph, access) = (subject.graph, &subject.region.accesses[read]);
    let Some((_, value)) = subject.region.statements[access.statement].source.as_assignment() else { return false };
    access
        .place()
        .is_some_and(|place| subject.is_steady_element(place) && value.always_reaches(&|it| it.is_same(place)))
        && graph.outgoing(access.statement).any(|it| it.source == read && it.kind == Kind::Anti && it.to < it.from)
        && !graph.dependences.iter().any(|it| it.sink == read && !it.is_carried())
}

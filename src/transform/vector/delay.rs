//! Delaying a store: a value goes to a temporary, and those who read it back take it from there.
//!
//! In `a[i] := ...; a[i + 2] := a[i] * ...` the second statement needs the first's result, yet the first
//! must store last, since it overwrites the second's. With the result renamed, the store is free to wait.

use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{AccessId, StatementId};
use crate::ir::*;
use crate::transform::draft::{Change, Subject};

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let (region, mut change) = (subject.region, Change::default());
    // Each write that has been renamed, with its temporary.
    let mut renamed: Vec<(AccessId, Place)> = Vec::new();
    for (id, source) in subject.statements() {
        let Some((place, value)) = source.as_assignment() else {
            change.body.push(source.clone());
            continue;
        };
        let mut value = value.replacing(&|read| {
            let (_, temporary) = renamed.iter().find(|&&(write, _)| only_sees(subject, id, read, write))?;
            Some(Expr::load(temporary.clone()))
        });
        let overwrites_one_below = |it: &&Dependence| it.kind == Kind::Output && it.to == id && it.from > id;
        if let Some(output) = subject.graph.dependences.iter().find(overwrites_one_below)
            && subject.is_steady_element(place)
            && !region.may_be_remote(place)
        {
            let temporary = change.temporary(subject, place, "new");
            let (text, name) = (print::place(region.program, place), &change.variables.last()?.name);
            change.why.push(format!("`{text}` is kept in `{name}`, so that it can be stored later"));
            let computed = std::mem::replace(&mut value, Expr::load(temporary.clone()));
            change.body.push(Stmt::assignment(temporary.clone(), computed, place.span));
            renamed.push((output.sink, temporary));
        }
        change.body.push(Stmt::assignment(place.clone(), value, source.span));
    }
    change.if_any().filter(|_| subject.is_innermost())
}

/// Whether a read in a statement is sure to find what a write above it has stored in the same iteration.
fn only_sees(subject: &Subject, statement: StatementId, read: &Place, write: AccessId) -> bool {
    let is_at = |id| subject.region.is_at(id, read);
    let mut flows = subject.graph.dependences.iter().filter(|it| it.kind == Kind::Flow && !it.is_carried());
    is_at(write) && !flows.any(|it| it.to == statement && is_at(it.sink) && it.source > write)
}

//! Peeling, for a wrap-around variable: one that hands the next iteration what that could work out itself.
//!
//! In `a[i] := b[i] + x; x := b[i]`, every iteration but the first finds `b[i - 1]` in `x`. Once the first
//! has run on its own, the rest can start with `x := b[i - 1]`, and that makes `x` a temporary.

use crate::depend::alias::Storage;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::draft::Subject;
use std::collections::BTreeMap;

/// A value may be handed on through several variables, and each takes another iteration.
const MOST_PEELED: Word = 3;
/// Values in terms of one another could double in size at each step.
const MOST_PLACES: usize = 16;

/// What some variables equal, in terms of the index and of what the loop leaves alone.
type Values = BTreeMap<VariableId, Expr>;

pub struct Peeling {
    pub iterations: Word,
    /// What each later iteration finds in the wrap-around variables.
    pub values: Values,
    pub rest: For,
}

impl Peeling {
    pub fn new(subject: &Subject) -> Option<Peeling> {
        let Subject { head, region, .. } = *subject;
        let mut carried = head.assigned_variables();
        carried.retain(|&variable| head.role(variable).is_none());
        if carried.is_empty() || !subject.is_innermost() || !subject.has_plain_index() {
            return None;
        }
        let rounds = std::iter::successors(Some(Values::new()), |values| Some(handed_on(subject, values.clone())));
        let is_complete = |(_, values): &(Word, Values)| carried.iter().all(|it| values.contains_key(it));
        let (iterations, mut values) = (0..=MOST_PEELED).zip(rounds).find(is_complete)?;
        values.retain(|variable, _| carried.contains(variable));
        let start = |(&variable, value): (&VariableId, &Expr)| {
            Stmt::assignment(region.program.place(variable, head.index_span), value.clone(), head.index_span)
        };
        let body = values.iter().map(start).chain(head.body.iter().cloned()).collect();
        let rest = For { from: head.from.clone().offset(iterations * head.step), ..head.with_body(body) };
        let is_long = head.trips().constant.is_none_or(|trips| trips > iterations);
        is_long.then_some(Peeling { iterations, values, rest })
    }

    /// The first iterations and then the code for the rest, or the loop as written if it has no more.
    pub fn apply(&self, source: &Stmt, rest: Vec<Stmt>) -> Vec<Stmt> {
        let head = source.as_for().expect("only a FOR loop is peeled");
        let first = For { to: head.from.clone().offset((self.iterations - 1) * head.step), ..head.clone() };
        let has_more = head.trips().compared(Relation::Greater, Expr::integer(self.iterations, source.span));
        let code = [first.at(source.span)].into_iter().chain(rest).collect();
        Stmt::choice(head.runs().and_then(has_more), code, vec![source.clone()], source.span)
    }
}

/// What the next iteration finds in the variables, given what this one does.
fn handed_on(subject: &Subject, mut values: Values) -> Values {
    let Subject { head, region, .. } = *subject;
    let is_steady = |it: &&Place| {
        it.root == head.index || !(it.is_on_heap() || region.assigns(LoopId::ROOT, Storage::named_by(it)))
    };
    for (id, statement) in subject.statements() {
        let value = statement.as_assignment().and_then(|(place, value)| {
            let variable = place.whole().filter(|_| place.ty.is_number())?;
            let value = value.replacing(&|place| values.get(&place.root).cloned());
            (value.places().len() <= MOST_PLACES && value.places().iter().all(is_steady)).then_some((variable, value))
        });
        values.retain(|&variable, _| !region.changes(id, Storage::Variable(variable)));
        values.extend(value);
    }
    let earlier = |place: &Place| (place.root == head.index).then(|| subject.index().offset(-head.step));
    values.into_iter().map(|(variable, value)| (variable, value.replacing(&earlier))).collect()
}

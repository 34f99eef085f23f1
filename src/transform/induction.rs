//! Induction variables: a variable that steps by a constant in each iteration is computed from the index.
//!
//! The variable keeps its first value while the loop runs, and takes all its steps afterwards. It moves
//! one way only, so that last sum overflows exactly if one of the steps would have.

use super::draft::{Change, Subject};
use crate::depend::alias::Storage;
use crate::depend::region::StatementId;
use crate::ir::*;

/// With a larger step, the steps of a loop that can be run to its end might add up to more than an INTEGER.
const LARGEST_STEP: Word = 1 << 16;

struct Induction<'g> {
    statement: StatementId,
    variable: &'g Place,
    step: Word,
}

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let inductions: Vec<Induction> = subject.statements().filter_map(|(id, it)| induction(subject, id, it)).collect();
    let value = |it: &Induction, has_stepped: bool| {
        let count = if has_stepped { For::iterations_through } else { For::iterations_before };
        let steps = count(subject.head, subject.index());
        Expr::load(it.variable.clone()).plus(it.step, steps)
    };
    let mut change = Change::default();
    for (id, statement) in subject.statements() {
        if let Some(it) = inductions.iter().find(|it| it.statement == id) {
            change.after.push(Stmt::assignment(it.variable.clone(), value(it, true), statement.span));
            change.removed.push(statement.span);
            let (name, index) = (subject.name(it.variable.root), subject.name(subject.head.index));
            change.why.push(format!("`{name}` steps by {}, so it is computed from `{index}`", it.step));
        } else {
            change.body.push(statement.replacing(&|place| {
                inductions.iter().find(|it| it.variable.is_same(place)).map(|it| value(it, it.statement < id))
            }));
        }
    }
    change.if_any().filter(|_| subject.has_integer_index())
}

/// `k := k + 3`, if nothing else changes `k` or knows it by another name.
fn induction<'g>(subject: &Subject<'g>, statement: StatementId, source: &'g Stmt) -> Option<Induction<'g>> {
    let (place, value) = source.as_assignment().filter(|(place, _)| place.ty == TypeId::INTEGER)?;
    let variable = place.whole()?;
    let is_it = |operand: &Expr| operand.as_variable() == Some(variable);
    let step = match &value.kind {
        ExprKind::Binary(BinaryOp::Add, a, b) if is_it(a) => b.constant?,
        ExprKind::Binary(BinaryOp::Add, a, b) if is_it(b) => a.constant?,
        ExprKind::Binary(BinaryOp::Sub, a, b) if is_it(a) => b.constant?.checked_neg()?,
        _ => return None,
    };
    let (region, storage) = (subject.region, Storage::Variable(variable));
    let mut touching = region.accesses.values().filter(|it| region.may_overlap(it.storage, storage));
    let is_alone = touching.all(|it| it.storage == storage && (!it.writes || it.statement == statement));
    (is_alone && (-LARGEST_STEP..=LARGEST_STEP).contains(&step)).then_some(Induction {
        statement,
        variable: place,
        step,
    })
}

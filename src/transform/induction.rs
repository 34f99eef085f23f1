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

/// `variable := variable + step`, directly in the loop.
struct Increment<'g> {
    statement: StatementId,
    variable: &'g Place,
    step: Word,
}

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let all: Vec<Increment> = subject.statements().filter_map(|(id, it)| increment(id, it)).collect();
    let increments: Vec<&Increment> = all.iter().filter(|it| is_induction(subject, it, &all)).collect();
    // A variable's step in a whole iteration, and its value just before a statement.
    let progress = |variable: &Place, before: Option<StatementId>| {
        let own = || increments.iter().filter(|it| it.variable.is_same(variable));
        let whole = own().map(|it| it.step).reduce(|a, b| a + b)?;
        let taken: Word = own().filter(|it| before.is_none_or(|id| it.statement < id)).map(|it| it.step).sum();
        let (first, head, index) = (Expr::load(variable.clone()), subject.head, subject.index());
        let value = if taken == whole {
            first.plus(whole, head.iterations_through(index))
        } else {
            first.plus(whole, head.iterations_before(index)).offset(taken)
        };
        Some((whole, value))
    };
    let mut change = Change::default();
    for (id, statement) in subject.statements() {
        let Some(&&Increment { variable, .. }) = increments.iter().find(|it| it.statement == id) else {
            change.body.push(statement.replacing(&|place| Some(progress(place, Some(id))?.1)));
            continue;
        };
        change.removed.push(statement.span);
        if !change.after.iter().any(|it| it.as_assignment().is_some_and(|it| it.0.is_same(variable))) {
            let (step, last) = progress(variable, None)?;
            change.after.push(Stmt::assignment(variable.clone(), last, statement.span));
            let (name, index) = (subject.name(variable.root), subject.name(subject.head.index));
            change.why.push(format!("`{name}` steps by {step}, so it is computed from `{index}`"));
        }
    }
    change.if_any().filter(|_| subject.has_integer_index())
}

fn increment(statement: StatementId, source: &Stmt) -> Option<Increment<'_>> {
    let (place, value) = source.as_assignment().filter(|(place, _)| place.ty == TypeId::INTEGER)?;
    let variable = place.whole()?;
    let is_it = |operand: &Expr| operand.as_variable() == Some(variable);
    let step = match &value.kind {
        ExprKind::Binary(BinaryOp::Add, a, b) if is_it(a) => b.constant?,
        ExprKind::Binary(BinaryOp::Add, a, b) if is_it(b) => a.constant?,
        ExprKind::Binary(BinaryOp::Sub, a, b) if is_it(a) => b.constant?.checked_neg()?,
        _ => return None,
    };
    (-LARGEST_STEP..=LARGEST_STEP).contains(&step).then_some(Increment { statement, variable: place, step })
}

/// Whether only increments in one direction change a variable, and nothing knows it by another name.
fn is_induction(subject: &Subject, increment: &Increment, all: &[Increment]) -> bool {
    let (region, storage) = (subject.region, Storage::named_by(increment.variable));
    let steps_along = |id| all.iter().any(|it| it.statement == id && it.step.signum() == increment.step.signum());
    let mut touching = region.accesses.values().filter(|it| region.may_overlap(it.storage, storage));
    touching.all(|it| it.storage == storage && (!it.writes || steps_along(it.statement)))
}

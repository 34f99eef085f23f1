//! Counted WHILE and REPEAT loops: where the condition only compares induction variables and fixed values, the
//! number of iterations can be worked out beforehand, and a FOR loop can count them.

use super::induction::Inductions;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};
use crate::transform::only_if;

const SMALL: Word = 1 << 61;

/// A loop's body, and the condition on which it goes round again.
pub fn parts(statement: &Stmt) -> Option<(&[Stmt], Expr)> {
    match &statement.kind {
        StmtKind::While { condition, body } => Some((body, condition.clone())),
        // Its first test comes after the body, so only all of it can be made beforehand.
        StmtKind::Repeat { body, until } => {
            Some((&body[..], until.clone().negated())).filter(|it| it.1.conjuncts().len() == 1)
        }
        _ => None,
    }
}

/// Whether a condition is false wherever the [rewrite]'s guard is.
pub fn is_exact(condition: &Expr) -> bool {
    matches!(condition.kind, ExprKind::Binary(BinaryOp::Compare(relation), ..) if relation != Relation::NotEqual)
}

fn operands(comparison: &Expr) -> Vec<&Expr> {
    if let ExprKind::Binary(_, a, b) = &comparison.kind { vec![a, b] } else { Vec::new() }
}

/// Whether some part of a condition is sure to stop holding. `subject` has the body under a new index.
pub fn is_sure_to_end(subject: &Subject, condition: &Expr) -> bool {
    let inductions = Inductions::new(subject, false);
    condition.conjuncts().into_iter().any(|it| is_exact(it) && count(subject, &inductions, it).is_some())
}

/// `subject` has the body under a new index that counts from 1. This gives it its upper bound.
pub fn rewrite(subject: &Subject, condition: &Expr) -> Option<Change> {
    let inductions = Inductions::new(subject, false);
    let conjuncts = condition.conjuncts();
    let counts = conjuncts.iter().map(|it| count(subject, &inductions, it));
    let (tests, counts): (Vec<Expr>, Vec<Expr>) = counts.collect::<Option<Vec<_>>>()?.into_iter().unzip();
    let to = counts.into_iter().reduce(|a, b| a.combined(BinaryOp::Min, b))?;
    let why = format!(
        "it is sure to run `{}` times, so a FOR loop counts them",
        print::expression(subject.region.program, &to)
    );
    // A comparison that is not the one to end the loop may have sides too far apart to subtract.
    let sides = conjuncts
        .iter()
        .filter(|_| conjuncts.len() > 1)
        .flat_map(|it| operands(it))
        .map(|side| side.clone().within(SMALL));
    let (head, guard) =
        (For { to, ..subject.head.with_body(Vec::new()) }, tests.into_iter().chain(sides).reduce(Expr::and_then));
    Some(Change { head: Some(head), guard, why: vec![why], ..inductions.removed(subject)? })
}

/// The test that a comparison holds at first and will cease to, and for how many iterations it then holds.
fn count(subject: &Subject, inductions: &Inductions, comparison: &Expr) -> Option<(Expr, Expr)> {
    use Relation::*;
    let ExprKind::Binary(BinaryOp::Compare(relation), a, b) = &comparison.kind else { return None };
    let step = |side: &Expr| {
        let fixed = subject.is_fixed(side).then_some(0);
        let is_integer = subject.region.program.types.is_integer(side.ty);
        fixed.or_else(|| inductions.step(side.as_variable()?)?.constant).filter(|_| is_integer)
    };
    // A loop may be waiting for another process to move its limit.
    only_if(comparison.places().into_iter().all(|it| !subject.region.may_be_shared(it)))?;
    // The lower side gains on the higher by so much in each iteration.
    let gain = step(a)? - step(b)?;
    let (low, high, pace) = if gain > 0 { (a, b, gain) } else { (b, a, -gain) };
    let relation = match (relation, gain.signum()) {
        (Less, 1) | (Greater, -1) => Less,
        (LessOrEqual, 1) | (GreaterOrEqual, -1) => LessOrEqual,
        (NotEqual, _) if pace == 1 => Less,
        _ => return None,
    };
    let gap = (**high).clone().plus(-1, (**low).clone()).offset(pace - Word::from(relation == Less));
    let count = if pace == 1 { gap } else { gap.combined(BinaryOp::Div, Expr::integer(pace, comparison.span)) };
    Some(((**low).clone().compared(relation, (**high).clone()), count))
}

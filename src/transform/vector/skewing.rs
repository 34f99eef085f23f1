//! Skewing, with the interchange that it makes legal: a nest of two loops runs diagonal by diagonal.
//!
//! In `u[i, j] := u[i - 1, j] + u[i, j - 1]` both loops carry a dependence. But each leads from one diagonal
//! i + j to a later one, so the iterations of one diagonal, a *wave*, can all run at once.

use super::interchange;
use crate::ir::edit::{self, Editor};
use crate::ir::*;
use crate::transform::draft::{Attempt, Change, Subject};
use crate::transform::explain::Wording;
use crate::transform::only_if;

/// With steeper waves, too few iterations lie on each.
const STEEPEST: Word = 4;

pub fn rewrite(subject: &Subject) -> Attempt {
    let [outer, inner] = subject.rectangular_nest().ok_or(None)?[..] else { return Err(None) };
    // Where the inner loop's dependences have no fixed distance, splitting its range or testing them does better.
    only_if(interchange::binding(subject.graph).all(|it| it.level != 1 || it.distances[1].is_some())).ok_or(None)?;
    // A step of the outer loop moves on by this many waves, which must outweigh any step back in the inner.
    let mut slope = 1;
    for dependence in interchange::binding(subject.graph).filter(|it| it.level == 0 && it.directions[1].greater) {
        let needed = dependence.distances[1].map(|back| -back / dependence.distances[0].unwrap_or(1) + 1);
        let illegal = || Some(Wording::new(subject.graph).illegal("running the nest in waves", dependence));
        slope = needed.filter(|&it| it <= STEEPEST).ok_or_else(illegal)?.max(slope);
    }

    let (mut change, span) = (Change::default(), outer.body[0].span);
    let [wave, row] = ["wave", "row"].map(|name| change.variable(subject, name.into(), TypeId::INTEGER, span));
    let ([w, r], number) = ([&wave, &row].map(|it| Expr::load(it.clone())), |value| Expr::integer(value, span));
    let [rows, columns] = [outer, inner].map(|head| head.iterations_before(head.to.clone()));
    let per_slope = |value: Expr| if slope == 1 { value } else { value.combined(BinaryOp::Div, number(slope)) };
    let first = number(0).combined(BinaryOp::Max, per_slope(w.clone().plus(-1, columns.clone().offset(1 - slope))));
    let last = rows.clone().combined(BinaryOp::Min, per_slope(w.clone()));
    let mut body = inner.body.clone();
    Indices([(outer, r.clone()), (inner, w.plus(-slope, r))]).statements(&mut body);

    change.body = vec![For { index: row.root, ..inner.counting(first, last, body) }.at(outer.body[0].span)];
    change.head = Some(For { index: wave.root, ..outer.counting(number(0), columns.plus(slope, rows), Vec::new()) });
    change.require(inner.runs());
    change.after = vec![subject.last_value(outer), subject.last_value(inner)];
    let [i, j] = [outer, inner].map(|it| subject.name(it.index));
    let line = if slope == 1 { format!("{i} + {j}") } else { format!("{slope} * {i} + {j}") };
    change.why.push(format!(
        "counted in iterations, every dependence leads to a greater {line}, so all with one {line} run together"
    ));
    Ok(change)
}

/// Puts in the values of the old indices, given how many iterations of each loop are done.
struct Indices<'a>([(&'a For, Expr); 2]);

impl Indices<'_> {
    /// `index + offset`. A small offset joins a small first value, so that `i - 1` is `row` and not `row + 1 - 1`.
    fn value(&self, index: &Expr, offset: Word) -> Option<Expr> {
        let ExprKind::Load(place) = &index.kind else { return None };
        let (head, done) = self.0.iter().find(|it| it.0.index == place.root)?;
        let is_small = |value: Word| i32::try_from(value).is_ok();
        only_if(offset == 0 || (is_small(offset) && head.from.constant.is_some_and(is_small)))?;
        let from = Expr { span: done.span, ..head.from.clone() }.plus(1, Expr::integer(offset, done.span));
        Some(if head.step > 0 { done.clone().plus(1, from) } else { from.plus(-1, done.clone()) })
    }
}

impl Editor for Indices<'_> {
    fn expression(&mut self, expression: &mut Expr) {
        let value = match &expression.kind {
            ExprKind::Binary(BinaryOp::Add, a, b) => b.constant.and_then(|by| self.value(a, by)),
            ExprKind::Binary(BinaryOp::Sub, a, b) => b.constant.and_then(|by| self.value(a, by.checked_neg()?)),
            _ => None,
        };
        // The estimates take all arithmetic at the loop's own place for the rewrite's, so the user's keeps its place.
        match value.map(|it| Expr { span: expression.span, ..it }).or_else(|| self.value(expression, 0)) {
            Some(value) => *expression = value,
            None => edit::walk_expression(self, expression),
        }
    }
}

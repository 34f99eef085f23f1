//! Skewing, with the interchange that it makes legal: a nest of two loops runs diagonal by diagonal.
//!
//! In `u[i, j] := u[i - 1, j] + u[i, j - 1]` both loops carry a dependence. But each leads from one diagonal
//! i + j to a later one, so the iterations of one diagonal, a *wave*, can all run at once.

use super::interchange;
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

    let (mut change, span) = (Change::default(), outer.index_span);
    let [wave, row] = ["wave", "row"].map(|name| change.variable(subject, name.into(), TypeId::INTEGER, span));
    let ([w, r], number) = ([&wave, &row].map(|it| Expr::load(it.clone())), |value| Expr::integer(value, span));
    let [rows, columns] = [outer, inner].map(|head| head.iterations_before(head.to.clone()));
    let per_slope = |value: Expr| if slope == 1 { value } else { value.combined(BinaryOp::Div, number(slope)) };
    let first = number(0).combined(BinaryOp::Max, per_slope(w.clone().plus(-1, columns.clone()).offset(slope - 1)));
    let last = rows.clone().combined(BinaryOp::Min, per_slope(w.clone()));
    let values = [(outer, r.clone()), (inner, w.plus(-slope, r))].map(|(head, done)| {
        (head.index, if head.step > 0 { done.plus(1, head.from.clone()) } else { head.from.clone().plus(-1, done) })
    });
    let body =
        inner.body.iter().map(|it| it.replacing(&|place| Some(values.iter().find(|it| it.0 == place.root)?.1.clone())));

    change.body = vec![For { index: row.root, ..inner.counting(first, last, body.collect()) }.at(outer.body[0].span)];
    change.head = Some(For { index: wave.root, ..outer.counting(number(0), columns.plus(slope, rows), Vec::new()) });
    change.require(inner.runs());
    change.after = [outer, inner]
        .map(|it| Stmt::assignment(subject.region.program.place(it.index, span), it.to.clone(), span))
        .into();
    let [i, j] = [outer, inner].map(|it| subject.name(it.index));
    let line = if slope == 1 { format!("{i} + {j}") } else { format!("{slope} * {i} + {j}") };
    change.why.push(format!(
        "counted in iterations, every dependence leads to a greater {line}, so all with one {line} run together"
    ));
    Ok(change)
}

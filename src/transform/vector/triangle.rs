//! Interchange of a triangular nest, whose inner loop starts or ends at the outer index.
//!
//! `FOR i := 2 TO n DO FOR j := 1 TO i - 1` goes through a triangle by rows. `FOR j := 1 TO n - 1 DO FOR i := j + 1 TO n`
//! goes through it by columns.

use super::interchange;
use crate::ir::*;
use crate::transform::draft::{Attempt, Change, Subject};
use crate::transform::explain::Wording;

/// No bound that is made from numbers of this size overflows.
const SMALL: Word = 1 << 60;

pub fn rewrite(subject: &Subject) -> Attempt {
    let [outer, inner] = subject.perfect_nest().ok_or(None)?[..] else { return Err(None) };
    let offset = |bound: &Expr| {
        let (base, offset) = bound.as_offset();
        (base.as_variable() == Some(outer.index) && offset.unsigned_abs() < SMALL as u64).then_some(offset)
    };
    let column = Expr::load(subject.region.program.place(inner.index, inner.index_span));
    let (from, to) = (outer.from.clone(), outer.to.clone());
    let (columns, rows) = match (offset(&inner.from), offset(&inner.to), outer.step + inner.step) {
        (None, Some(c), 2) if subject.is_fixed(&inner.from) => {
            ([inner.from.clone(), to.clone().offset(c)], [from.combined(BinaryOp::Max, column.offset(-c)), to])
        }
        (Some(c), None, 2) if subject.is_fixed(&inner.to) => {
            ([from.clone().offset(c), inner.to.clone()], [from, to.combined(BinaryOp::Min, column.offset(-c))])
        }
        _ => return Err(None),
    };
    let [i, j] = [outer, inner].map(|it| subject.name(it.index));
    if let Some(reversed) = interchange::binding(subject.graph).find(|it| interchange::reverses(it, 0)) {
        return Err(Some(
            Wording::new(subject.graph).illegal(&format!("moving the {i} loop inside the {j} loop"), reversed),
        ));
    }

    let mut change = Change::default();
    [&outer.from, &outer.to].into_iter().for_each(|bound| change.require(bound.clone().within(SMALL)));
    let ([first, last], [from, to]) = (rows, columns);
    change.body = vec![outer.counting(first, last, inner.body.clone()).at(outer.body[0].span)];
    change.head = Some(inner.counting(from, to, Vec::new()));
    change.after.push(subject.last_value(outer));
    change.why.push(format!("the {i} loop moves inside the {j} loop, with new bounds that cover the same triangle"));
    Ok(change)
}

//! Unrolling: a loop's body is written out for several iterations. It is always legal, as the order stays.
//!
//! A short inner loop is written out in full, so that the loop around it can be vector code. Any other becomes a
//! loop over *groups* of iterations, and then one over those that are left.

use super::bounds::{self, offset, sum, times};
use crate::ir::edit::{self, Editor};
use crate::ir::*;
use crate::transform::only_if;

/// The copies of the body in a loop that is unrolled in part.
pub const COPIES: Word = 4;
/// A loop with more iterations is worth keeping, and so is a nest that would come to more statements.
const MOST_TRIPS: u64 = 7;
const MOST_STATEMENTS: usize = 64;

/// The iterations of a loop in groups.
pub struct Groups {
    /// The number of the last group.
    pub last: Expr,
    /// The index in a group's first iteration.
    pub first: Expr,
    /// The loop over the iterations that are left, unless none are.
    pub rest: Option<For>,
}

impl Groups {
    pub fn new(head: &For, size: Word, number: &Place) -> Groups {
        let trips = offset(&times(&sum(&head.to, -1, &head.from), head.step), 1);
        let groups = trips.clone().combined(BinaryOp::Div, Expr::integer(size, number.span));
        let start = |group: &Expr| sum(&head.from, head.step * size, group);
        let rest =
            trips.constant.is_none_or(|trips| trips % size != 0).then(|| For { from: start(&groups), ..head.clone() });
        Groups { last: offset(&groups, -1), first: start(&Expr::load(number.clone())), rest }
    }
}

/// The statements of one iteration. `value` is the index's, and is too small for a small constant to overflow it.
pub fn iteration(body: &[Stmt], index: VariableId, value: &Expr) -> Vec<Stmt> {
    let mut copy = body.to_vec();
    Substitute { index, value }.statements(&mut copy);
    copy
}

/// Puts a value for an index. It adds up `i + 1 - 1`, so that one element has one spelling in all the copies.
struct Substitute<'a> {
    index: VariableId,
    value: &'a Expr,
}

impl Editor for Substitute<'_> {
    fn expression(&mut self, expression: &mut Expr) {
        let mut only_index = |place: &Place| (place.root == self.index).then_some(1);
        if expression.constant.is_none()
            && bounds::magnitude(expression, &mut only_index).is_some_and(|it| it < 1 << 20)
        {
            let replaced = expression.replacing(&|_| Some(self.value.clone()));
            let collected = Some(offset(&replaced, 0)).filter(|it| it.constant == replaced.constant);
            *expression = Expr { span: expression.span, ..collected.unwrap_or(replaced) };
        } else {
            edit::walk_expression(self, expression);
        }
    }
}

/// A loop over groups, whose `number` is its index, and the loop over the rest.
pub fn in_part(head: &For, number: &Place) -> (For, Option<For>) {
    let Groups { last, first, rest } = Groups::new(head, COPIES, number);
    let copies = (0..COPIES).flat_map(|copy| iteration(&head.body, head.index, &offset(&first, copy * head.step)));
    (For { vector: head.vector, ..For::over(number, last, copies.collect()) }, rest)
}

pub fn is_short(head: &For) -> bool {
    head.known_trips().is_some_and(|trips| trips <= MOST_TRIPS)
}

/// A loop's body with the loops in it written out, if they are all short. `is_wanted` tells the indices that must
/// be left with their last values.
pub fn in_full(program: &Program, body: &[Stmt], is_wanted: &dyn Fn(VariableId) -> bool) -> Option<Vec<Stmt>> {
    let mut flat = Vec::new();
    for statement in body {
        let Some(head) = statement.as_for() else {
            flat.push((!statement.has_loop()).then(|| statement.clone())?);
            continue;
        };
        let (from, to) = head.from.constant.zip(head.to.constant).filter(|it| it.0.unsigned_abs() < 1 << 30)?;
        let trips = head.known_trips().filter(|trips| (1..=MOST_TRIPS).contains(trips) && !head.hints.scalar)?;
        let index = program.place(head.index, head.index_span);
        let (low, high) = program.types.range(index.ty).filter(|_| program.types.is_integer(index.ty))?;
        only_if(low <= from.min(to) && from.max(to) <= high)?;
        for value in (0..trips as Word).map(|number| Expr::integer(from + number * head.step, index.span)) {
            flat.extend(in_full(program, &iteration(&head.body, head.index, &value), is_wanted)?);
            only_if(flat.len() <= MOST_STATEMENTS)?;
        }
        flat.extend(is_wanted(head.index).then(|| Stmt::assignment(index, head.to.clone(), statement.span)));
    }
    Some(flat)
}

//! Splitting a loop at the one iteration that the others depend on.
//!
//! In Floyd and Warshall's `FOR i ... d[i, j] := MIN(d[i, j], d[i, k] + d[k, j])`, every iteration reads row `k`, and
//! one of them writes it. Those before that one are independent, and so are those after it.

use crate::depend::alias::Storage;
use crate::depend::region::{LoopId, Region};
use crate::ir::*;
use crate::transform::only_if;

/// A subscript that stands still, where a write to the same array has the loop's index.
pub fn point(statement: &Stmt) -> Option<Expr> {
    let (head, mut writes, mut point) = (statement.as_for()?, Vec::new(), None);
    visit::each_statement(&head.body, |it| {
        let place = it.as_assignment().map(|(place, _)| place);
        let own =
            place.and_then(|it| Some((it.root, it.subscripts().position(|it| it.as_variable() == Some(head.index))?)));
        writes.extend(own.filter(|own| !writes.contains(own)));
    });
    let is_fixed = |subscript: &&Expr| match subscript.as_variable() {
        Some(variable) => !statement.any(|it| it.as_for().is_some_and(|it| it.index == variable)),
        None => subscript.constant.is_some(),
    };
    visit::any_statement(&head.body, |it| {
        let beside = |place: &&Place| {
            let mut positions = writes.iter().filter(|it| it.0 == place.root);
            positions.find_map(|it| place.subscripts().nth(it.1).filter(is_fixed)).cloned()
        };
        point = it.own_places().iter().find_map(beside);
        point.is_some()
    });
    point
}

/// The iterations before the point, at it, and after it, each under the test that makes its bounds safe to evaluate.
pub fn parts(region: &Region, point: &Expr) -> Option<[(Expr, Stmt); 3]> {
    let (root, span) = (&region.loops[LoopId::ROOT], region.root().span);
    let head = root.head.filter(|it| root.is_steady && it.from.is_polynomial() && it.to.is_polynomial())?;
    let is_steady = point.as_variable().is_none_or(|it| !region.assigns(LoopId::ROOT, Storage::Variable(it)));
    only_if(is_steady && region.program.variables[head.index].ty == TypeId::INTEGER)?;
    let (before, reaches) = match head.step {
        1 => (Relation::Less, Relation::LessOrEqual),
        _ => (Relation::Greater, Relation::GreaterOrEqual),
    };
    let from = |steps: Word| head.start_no_sooner_than(point.clone().offset(steps * head.step));
    let to = |steps: Word| head.end_no_later_than(point.clone().offset(steps * head.step));
    let parts = [
        (head.from.clone().compared(before, point.clone()), head.from.clone(), to(-1)),
        (
            head.from
                .clone()
                .compared(reaches, point.clone())
                .and_then(point.clone().compared(reaches, head.to.clone())),
            point.clone(),
            point.clone(),
        ),
        (point.clone().compared(before, head.to.clone()), from(1), head.to.clone()),
    ];
    Some(parts.map(|(test, from, to)| (test, For { from, to, ..head.clone() }.at(span))))
}

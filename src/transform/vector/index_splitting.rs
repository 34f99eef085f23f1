//! Splitting the index range, where two subscripts cross.
//!
//! `a[6 * i + 3]` and `a[3 * i + 81]` are one element at i = 26. Before that the second is ahead, and
//! afterwards the first, so on each side their dependence runs only one way. The parts run in their old
//! order, so this is always legal.

use crate::depend::affine::{Number, Unknown};
use crate::depend::graph::{Dependence, Kind};
use crate::ir::*;
use crate::transform::draft::Subject;
use crate::transform::only_if;
use num_integer::Integer;
use std::collections::BTreeSet;

/// Each part is a copy of the body.
const MOST_PARTS: usize = 5;

/// The loop in parts, if some subscripts cross between its bounds.
pub fn parts(subject: &Subject) -> Option<Vec<For>> {
    // A bound that does not fit the index must fail before any part has run.
    only_if(subject.is_innermost() && subject.has_plain_index())?;
    at_constants(subject).or_else(|| at_fixed_element(subject))
}

/// `a[i] := a[i] / a[m]` reads one element throughout, and changes it in one iteration.
fn at_fixed_element(subject: &Subject) -> Option<Vec<For>> {
    let Subject { graph, region, head, .. } = *subject;
    let crossing = |it: &Dependence| {
        let (written, read) = region.accesses[it.source].place().zip(region.accesses[it.sink].place())?;
        let is_sure = head.always_reaches(read);
        let (moving, fixed) = written.subscripts().zip(read.subscripts()).find(|it| it.0.mentions(head.index))?;
        let (base, offset) = moving.as_offset();
        let is_simple = base.as_variable() == Some(head.index) && fixed.is_polynomial() && subject.is_fixed(fixed);
        (is_sure && is_simple && offset == 0).then(|| fixed.clone())
    };
    let point = graph.dependences.iter().filter(|it| it.is_carried() && it.kind == Kind::Flow).find_map(crossing)?;

    let from = |steps: Word| head.start_no_sooner_than(point.clone().offset(steps * head.step));
    let to = |steps: Word| head.end_no_later_than(point.clone().offset(steps * head.step));
    let ends = [(head.from.clone(), to(-1)), (from(0), to(0)), (from(1), head.to.clone())];
    Some(ends.map(|(from, to)| For { from, to, ..head.clone() }).into())
}

fn at_constants(subject: &Subject) -> Option<Vec<For>> {
    let Subject { graph, head, .. } = *subject;
    let (from, to) = (Number::from(head.from.constant?), Number::from(head.to.constant?));
    let (low, high) = if head.step > 0 { (from, to) } else { (to, from) };
    // The lowest value of each part.
    let mut starts = BTreeSet::from([low]);
    for dependence in graph.dependences.iter().filter(|it| it.is_carried() && it.doubt.is_none()) {
        for equation in &graph.pair(dependence).equations {
            let same_iteration = equation.clone().substitute(Unknown::Primed(0), &Unknown::Index(0).into());
            if let [(Unknown::Index(0), slope)] = *same_iteration.terms() {
                // An iteration in which they meet belongs to neither side.
                let zero = -same_iteration.constant;
                let around = [Integer::div_ceil(&zero, &slope), Integer::div_floor(&zero, &slope) + 1];
                starts.extend(around.into_iter().filter(|start| (low..=high).contains(start)));
            }
        }
    }
    if !(2..=MOST_PARTS).contains(&starts.len()) {
        return None;
    }
    let ends = starts.iter().skip(1).map(|start| start - 1).chain([high]);
    let part = |(&start, end): (&Number, Number)| {
        let [from, to] =
            if head.step > 0 { [start, end] } else { [end, start] }.map(|it| Expr::integer(it as Word, head.from.span));
        For { from, to, ..head.clone() }
    };
    let mut parts: Vec<For> = starts.iter().zip(ends).map(part).collect();
    if head.step < 0 {
        parts.reverse();
    }
    Some(parts)
}

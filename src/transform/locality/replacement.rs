//! Scalar replacement: an element that an innermost loop keeps coming back to lives in a variable, and so in a register.
//!
//! One that stays the same all through the loop is loaded before it and stored after it. One that moves is loaded
//! and stored once in each iteration. That is legal if nothing else in the loop can reach the element meanwhile.
//! Unlike [the rewrite that removes dependences](crate::transform::vector::replacement), this one goes by the text, so that a
//! jammed loop needs no graph.

use super::reuse;
use crate::depend::graph::Graph;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::vector::fission::can_copy_head;
use crate::transform::vector::replacement::keeps_apart;

/// An element that can live in a variable.
pub struct Element {
    pub place: Place,
    /// Whether it is the same one in every iteration.
    pub is_fixed: bool,
    /// The first statement that names it, and whether that one reads it.
    first: usize,
    pub is_loaded: bool,
    /// The last statement that assigns it.
    last_store: Option<usize>,
}

/// The elements that would gain by it. Only assignments count, since every iteration is sure to run those.
pub fn candidates(head: &For) -> Vec<Element> {
    let can_stop_early = |value: &Expr| value.ty == TypeId::BOOLEAN;
    let is_straight = |it: &Stmt| it.is_plain() && it.as_assignment().is_some_and(|it| !can_stop_early(it.1));
    if !head.body.iter().all(is_straight) {
        return Vec::new();
    }
    let assigned = head.assigned_variables();
    let is_steady = |it: &Expr| it.is_polynomial() && !assigned.iter().any(|&variable| it.mentions(variable));
    let mut elements: Vec<(Element, usize)> = Vec::new();
    for (position, statement) in head.body.iter().enumerate() {
        for (place, writes) in reuse::places(std::slice::from_ref(statement)) {
            let is_number = place.ty.is_number();
            if !is_number
                || place.subscripts().count() != place.steps.len()
                || !place.subscripts().all(is_steady)
                || place.steps.is_empty()
            {
                continue;
            }
            let at = elements.iter().position(|it| it.0.place.is_same(place)).unwrap_or_else(|| {
                let (place, is_fixed) = (place.clone(), !place.varies_with(head.index));
                elements.push((Element { place, is_fixed, first: position, is_loaded: false, last_store: None }, 0));
                elements.len() - 1
            });
            let (element, latest) = &mut elements[at];
            element.is_loaded |= !writes && position == element.first;
            element.last_store = writes.then_some(position).or(element.last_store);
            *latest = position;
        }
    }
    // Lowering keeps what a vector loop has loaded or stored, until it stores another element of the array.
    let is_evicted = |(it, latest): &(Element, usize)| {
        let evicts = |other: &Place| !head.vector || (other.root == it.place.root && !other.is_same(&it.place));
        head.body[it.first..*latest].iter().filter_map(Stmt::as_assignment).any(|(target, _)| evicts(target))
    };
    let gains =
        |it: &(Element, usize)| if it.0.is_fixed { !head.vector && it.0.last_store.is_some() } else { is_evicted(it) };
    elements.into_iter().filter(gains).map(|it| it.0).collect()
}

impl Element {
    /// Judges by the graph of the loop.
    pub fn is_alone(&self, graph: &Graph) -> bool {
        let (region, head) = (&graph.region, graph.region.loops[LoopId::ROOT].head);

        // A scalar iteration ends before the next starts, so only a fixed element is in danger from the others.
        let mut near =
            graph.dependences.iter().filter(|it| self.is_fixed || !it.is_carried() || head.is_some_and(|it| it.vector));
        can_copy_head(graph, LoopId::ROOT)
            && !region.may_be_remote(&self.place)
            && self.place.subscripts().flat_map(Expr::places).all(|it| region.holds_still(it))
            && near.all(|it| keeps_apart(region, it, &self.place))
    }
}

pub fn apply(program: &mut Program, routine: RoutineId, statement: &Stmt, elements: &[Element]) -> Vec<Stmt> {
    let (head, span) = (statement.as_for().expect("only a loop has candidates"), statement.span);
    let declare = |(number, it): (usize, &Element)| {
        let namesakes = |others: &[Element]| others.iter().filter(|other| other.place.root == it.place.root).count();
        let number = if namesakes(elements) > 1 { namesakes(&elements[..=number]).to_string() } else { String::new() };
        let name = format!("{}_held{number}", program.variables[it.place.root].name);
        program.declare(routine, &name, it.place.ty, it.place.span)
    };
    let held: Vec<Place> = elements.iter().enumerate().map(declare).collect();
    let pairs = || elements.iter().zip(&held);
    let copy = |to: &Place, from: &Place| Stmt::assignment(to.clone(), Expr::load(from.clone()), to.span);
    let loads = |is_due: &dyn Fn(&Element) -> bool| {
        Vec::from_iter(pairs().filter(|it| is_due(it.0)).map(|it| copy(it.1, &it.0.place)))
    };
    let stores = |is_due: &dyn Fn(&Element) -> bool| {
        Vec::from_iter(pairs().filter(|it| is_due(it.0)).map(|it| copy(&it.0.place, it.1)))
    };
    let mut body = Vec::new();
    for (position, statement) in head.body.iter().enumerate() {
        body.extend(loads(&|it| !it.is_fixed && it.is_loaded && it.first == position));
        body.push(
            statement.replacing(&|place| Some(Expr::load(pairs().find(|it| it.0.place.is_same(place))?.1.clone()))),
        );
        body.extend(stores(&|it| !it.is_fixed && it.last_store == Some(position)));
    }
    let mut code =
        [loads(&|it| it.is_fixed && it.is_loaded), vec![head.around(body).at(span)], stores(&|it| it.is_fixed)]
            .concat();
    if elements.iter().any(|it| it.is_fixed) {
        code = Stmt::choice(head.runs(), code, Vec::new(), span);
    }
    Stmt::block(held.iter().map(|it| it.root).collect(), code, span)
}

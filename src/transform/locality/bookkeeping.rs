//! The variables with which a time loop keeps its books, as in `new := 1 - old; ...; old := new`.
//!
//! They belong to no tile, so every tile works them out for itself. For that, each step must find them from the
//! loop's index alone, and not from the step before. That can be arranged if two steps bring them back.

use super::bounds;
use super::nest::NormalNest;
use super::reuse;
use crate::depend::alias::Storage;
use crate::depend::region::{Region, StatementId};
use crate::ir::*;
use crate::transform::only_if;
use std::collections::BTreeMap;

/// Whether a statement names only whole scalars.
fn is_bookkeeping(program: &Program, statement: &Stmt) -> bool {
    let is_scalar = |(place, _): &(&Place, bool)| place.steps.is_empty() && program.types.is_scalar(place.ty);
    !statement.has_loop() && reuse::places(std::slice::from_ref(statement)).iter().all(is_scalar)
}

/// The statements directly in a loop that every tile can run: they compute from its index and from constants.
pub fn repeatable(region: &Region) -> Vec<StatementId> {
    let Some(head) = region.root().as_for() else { return Vec::new() };
    let mut own = region.statements[StatementId::ROOT].children.clone();
    own.retain(|&id| is_bookkeeping(region.program, region.statements[id].source));
    let is_own = |statement: StatementId| own.iter().any(|&id| region.subtree(id).any(|it| it == statement));
    let is_sound = own.iter().flat_map(|&id| region.accesses_in(id)).all(|access| {
        let mut near = region.accesses.values().filter(|it| region.may_overlap(it.storage, access.storage));
        (!access.writes || matches!(access.storage, Storage::Variable(it) if head.renews(it)))
            && near.all(|it| match it.storage == access.storage {
                true => !it.writes || is_own(it.statement),
                false => !it.writes && !access.writes,
            })
    });
    if is_sound { own } else { Vec::new() }
}

/// If a loop's books alternate: what saves their first values, and the loop with each step starting from those.
pub fn without_memory(program: &mut Program, nest: &mut NormalNest, root: &Stmt) -> Option<(Vec<Stmt>, Stmt)> {
    let (head, span) = (root.as_for()?, root.span);
    let books: Vec<Stmt> = head.body.iter().filter(|it| is_bookkeeping(program, it)).cloned().collect();
    let mut values = BTreeMap::<VariableId, Expr>::new();
    for statement in books.iter().chain(&books) {
        let (place, value) =
            statement.as_assignment().filter(|it| it.0.ty == TypeId::INTEGER && !it.1.mentions(head.index))?;
        bounds::magnitude(value, &mut |_| Some(1)).filter(|&it| it < 1 << 10)?;
        let value = bounds::offset(&value.replacing(&|it| values.get(&it.root).cloned()), 0);
        bounds::magnitude(&value, &mut |_| Some(1)).filter(|&it| it < 1 << 10)?;
        values.insert(place.root, value);
    }
    values.retain(|&variable, _| !head.renews(variable));
    let load = |program: &Program, variable| Expr::load(program.place(variable, span));
    let comes_back =
        |(&variable, value): (&VariableId, &Expr)| bounds::difference(value, &load(program, variable)) == Some(0);
    only_if(!values.is_empty() && values.iter().all(comes_back))?;

    let (mut saving, mut opening) = (Vec::new(), Vec::new());
    for &variable in values.keys() {
        let first = nest.declare(program, variable, "first", TypeId::INTEGER, span);
        saving.push(Stmt::assignment(first.clone(), load(program, variable), span));
        opening.push(Stmt::assignment(program.place(variable, span), Expr::load(first), span));
    }
    let is_odd =
        Expr::unary(UnaryOp::Odd, bounds::sum(&load(program, head.index), -1, &head.from), TypeId::BOOLEAN, span);
    opening.extend(Stmt::choice(is_odd, books, Vec::new(), span));
    Some((saving, head.around([opening, head.body.clone()].concat()).at(span)))
}

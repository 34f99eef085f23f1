//! Outer-loop vectorisation around a WHILE: the iterations of a strip go round it in step, each under a mask until
//! its own condition fails, and the strip ends when all have.
//!
//! The WHILE must be sure to end. Otherwise a later iteration could fail that the loop as written never comes to.

use super::expansion;
use crate::depend::alias::Storage;
use crate::depend::graph::Dependence;
use crate::depend::region::{LoopId, StatementId};
use crate::ir::*;
use crate::transform::draft::Subject;

/// A strip takes as long as its slowest iteration, so on the host it is kept short.
pub const HOST_WIDTH: Word = 32;

/// The loop with an IF in place of the one WHILE in it, and where in its body that is.
pub fn with_one_round(statement: &Stmt) -> Option<(Stmt, usize)> {
    let mut head = statement.as_for()?.clone();
    let position = head.body.iter().position(Stmt::is_loop)?;
    let StmtKind::While { condition, body } = head.body[position].kind.clone() else { return None };
    head.body[position].kind = StmtKind::If { condition, then: body, otherwise: Vec::new() };
    (!head.holds_loop()).then(|| (head.at(statement.span), position))
}

/// The temporaries that need an array, if the iterations can go in step. `subject` is [`with_one_round`].
pub fn temporaries(subject: &Subject, position: usize) -> Option<Vec<VariableId>> {
    let (region, round) = (subject.region, subject.statements().nth(position)?.0);
    let end = region.subtree(round).last()?;
    // Before the WHILE, in it, or after it.
    let part = |id: StatementId| usize::from(id >= round) + usize::from(id > end);
    let (mut private, mut expanded) = (Vec::new(), Vec::new());
    for (variable, role) in expansion::roles(region, LoopId::ROOT) {
        let touching = region.accesses.values().filter(|it| it.storage == Storage::Variable(variable));
        let parts: Vec<usize> = touching.map(|it| part(it.statement)).collect();
        if expansion::is_private(region, variable, role) {
            private.push(Storage::Variable(variable));
            expanded.extend(parts.iter().any(|it| *it != parts[0]).then_some(variable));
        }
    }
    let is_harmless = |it: &Dependence| {
        !it.is_carried()
            || private.contains(&region.accesses[it.source].storage)
            || (part(it.from) == part(it.to) && part(it.to) != 1)
    };
    let is_legal = subject.has_plain_index()
        && subject.graph.dependences.iter().all(is_harmless)
        && expanded.iter().all(|&it| region.program.variables[it].ty.is_basic());
    is_legal.then_some(expanded)
}

/// The three loops over a strip's lanes. The one in the middle sets `busy` wherever it does a round.
pub fn parts(lanes: &For, position: usize, busy: &Place) -> [For; 3] {
    let mut round = lanes.body[position].clone();
    let raise = Stmt::assignment(busy.clone(), Expr::literal(1, TypeId::BOOLEAN, round.span), round.span);
    round.bodies_mut()[0].push(raise);
    [lanes.body[..position].to_vec(), vec![round], lanes.body[position + 1..].to_vec()]
        .map(|body| lanes.with_body(body))
}

/// Repeats the code of that middle loop until no lane is busy.
pub fn until_idle(round: Vec<Stmt>, busy: &Place) -> Stmt {
    let lower = Stmt::assignment(busy.clone(), Expr::literal(0, TypeId::BOOLEAN, busy.span), busy.span);
    let (body, until) = ([vec![lower], round].concat(), Expr::load(busy.clone()).negated());
    Stmt { kind: StmtKind::Repeat { body, until }, span: busy.span }
}

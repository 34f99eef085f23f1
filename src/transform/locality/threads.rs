//! Tells the paralleliser which loops of a rewritten nest threads can share.
//!
//! The dependence tests would take far longer over tiles and jammed copies than over the nest that they came from,
//! and could settle less. So each loop is marked while that is cheap, and the rewrites pass the marks on.

use super::bounds::{offset, sum};
use super::tiling::{Axis, Tiled};
use crate::depend::graph::{Dependence, Graph};
use crate::ir::*;
use cranelift_entity::EntityRef;

/// Whether a dependence is through an array. The paralleliser sees to the scalars itself.
pub fn is_on_elements(graph: &Graph, dependence: &Dependence) -> bool {
    [dependence.source, dependence.sink]
        .iter()
        .any(|&id| !graph.region.accesses[id].is_scalar_variable(graph.region.program))
}

/// For each loop, in the order of the source, whether its iterations touch different elements.
pub fn findings(graph: &Graph) -> Vec<bool> {
    let mut are_apart = vec![true; graph.region.loops.len()];
    for it in graph.dependences.iter().filter(|it| it.is_carried() && is_on_elements(graph, it)) {
        are_apart[graph.region.accesses[it.source].loops[it.level].index()] = false;
    }
    are_apart
}

/// Marks the loops in a statement with the findings, and any that are left over as not to be shared.
pub fn mark(statement: &mut Stmt, findings: &mut impl Iterator<Item = bool>) {
    if let StmtKind::For(head) = &mut statement.kind {
        head.hints.elements_apart = Some(findings.next().unwrap_or(false));
    }
    statement.bodies_mut().into_iter().flatten().for_each(|inner| mark(inner, findings));
}

pub fn is_marked(statement: &Stmt) -> bool {
    statement.any(|it| it.as_for().is_some_and(|it| it.hints.elements_apart.is_some()))
}

/// Marks the loops over tiles. If neither they nor a tile's own outermost loop can be shared, waves of tiles can.
pub fn share(tiled: &mut Tiled, axes: &[Axis], height: Option<Word>, wave: impl FnOnce() -> Place) {
    let is_shared_inside = tiled.tile.as_for().is_some_and(|it| it.hints.elements_apart == Some(true));
    let bands = tiled.heads.len() - axes.len();
    for (position, head) in tiled.heads.iter_mut().enumerate() {
        let is_free = position.checked_sub(bands).is_some_and(|it| axes[it].is_free);
        head.hints.elements_apart = Some(is_free && !is_shared_inside);
    }
    if !is_shared_inside && tiled.heads.len() > 1 && !axes.iter().any(|it| it.is_free) {
        // A tile needs those of the band before it as far as the tiles have moved back in one band.
        let moved = height.filter(|_| bands > 0).map_or(0, |height| axes[0].skew.slope * height);
        in_waves(&mut tiled.heads, &wave(), (moved + axes[0].side - 1) / axes[0].side + 1);
    }
}

/// Starts each row of tiles `delay` tiles after the last, so that the tiles of one *wave* can run at once.
fn in_waves(heads: &mut Vec<For>, wave: &Place, delay: Word) {
    let [rows, tiles, ..] = &mut heads[..] else { unreachable!("there are two loops over tiles") };
    let (now, row) = (Expr::load(wave.clone()), Expr::load(Place { root: rows.index, ..wave.clone() }));
    let in_rows = |waves: Expr| match delay {
        1 => waves,
        _ => waves.combined(BinaryOp::Div, Expr::integer(delay, wave.span)),
    };
    let waves = For { hints: tiles.hints, ..For::over(wave, sum(&tiles.to, delay, &rows.to), Vec::new()) };
    rows.clip(-1, in_rows(offset(&sum(&now, -1, &tiles.to), delay - 1)));
    rows.clip(1, in_rows(now.clone()));
    rows.hints.elements_apart = Some(true);
    [-1, 1].into_iter().for_each(|sign| tiles.clip(sign, sum(&now, -delay, &row)));
    heads.insert(0, waves);
}

//! Brings the sweeps that a time loop calls, as in `Relax(a, b); Relax(b, a)`, into the loop, where tiles can reach them.

use super::reuse::{self, Sweep};
use crate::depend::alias::is_second_name;
use crate::diagnostic::list;
use crate::ir::*;
use crate::transform::planner::{Planner, Setting};
use crate::transform::vector::inlining::Inliner;
use crate::transform::{Transform, only_if};

impl Planner<'_> {
    pub(super) fn inline_sweeps(&mut self, statement: &Stmt, setting: Setting) -> Option<Vec<Stmt>> {
        let (head, span) = (statement.as_for()?, statement.span);
        let is_whole = |argument: &Argument| !matches!(argument, Argument::Reference(place) if !place.steps.is_empty());
        let calls_sweep = |it: &Stmt| match &it.kind {
            StmtKind::Call(Call { callee: Callee::Routine(id), .. }) => {
                self.program.routines[*id].body.iter().any(Stmt::is_loop)
            }
            _ => false,
        };
        only_if(self.target.allows(Transform::Inlining) && head.body.iter().any(calls_sweep))?;
        // A FOR might change a subscript, which the inliner does not look for.
        only_if(
            visit::calls(|v| visit::Visitor::statement(v, statement)).iter().flat_map(|it| &it.arguments).all(is_whole),
        )?;
        let mut inliner = Inliner::new(self.program, self.facts, self.routine);
        inliner.takes_loops = true;
        let (body, Inliner { locals, opened, callers, .. }) = (inliner.sequence(&head.body).ok()?, inliner);
        let body = without_copies(self.program, head, body, &locals);
        let flat = head.with_body(Stmt::block(locals, body, span)).at(span);

        let sweeps = Sweep::all(self.program, &flat);
        let hot = Sweep::hottest(&sweeps)?;
        let is_stencil =
            hot.is_repeated() && hot.streams().all(|it| (1..hot.loops.len()).all(|depth| it.moves_with(depth)));
        only_if(is_stencil && self.tile_sizes(&sweeps).is_some())?;
        let why = format!(
            "with {} written out in the loop, its sweeps can be tiled together",
            list(&Vec::from_iter(opened), "and")
        );
        self.log.decide(Transform::Inlining, span, true, vec![why.into()]);
        // Threads are to get the tiles, and not each sweep.
        self.leave_to_wait(&flat);
        let code = self.any_loop(flat, setting);
        self.log.judge_as_wholes(&callers);
        Some(code)
    }
}

/// Puts an argument for its value parameter if neither changes, so that bounds are the same at every step.
fn without_copies(program: &Program, head: &For, mut body: Vec<Stmt>, locals: &[VariableId]) -> Vec<Stmt> {
    for &local in locals {
        let writes: Vec<VariableId> = reuse::places(&body).into_iter().filter(|it| it.1).map(|it| it.0.root).collect();
        let is_index = |variable| visit::any_statement(&body, |it| it.as_for().is_some_and(|it| it.index == variable));
        let has_second_name =
            writes.iter().any(|&it| is_second_name(program, it) && program.types.is_scalar(program.variables[it].ty));
        let is_fixed = |it: &Place| {
            it.steps.is_empty()
                && program.variables[it.root].kind == VariableKind::Own
                && !has_second_name
                && it.root != head.index
                && !writes.contains(&it.root)
                && !is_index(it.root)
        };
        let Some(at) = body.iter().position(|it| it.mentions(local)) else { continue };
        let Some((place, value)) = body[at].as_assignment() else { continue };
        let is_plain = value.constant.is_some() || matches!(&value.kind, ExprKind::Load(it) if is_fixed(it));
        if place.root == local && is_plain && writes.iter().filter(|&&it| it == local).count() == 1 && !is_index(local)
        {
            let value = value.clone();
            body.remove(at);
            body = body.iter().map(|it| it.replacing(&edit::value_for(local, &value))).collect();
        }
    }
    body
}

//! The rewrites that keep data in registers and caches. They come last, on loops that are already planned.

mod fusion;
mod jam;
pub mod memory;
mod wording;

use super::explain::Wording;
use super::planner::{Planner, Setting};
use super::{Transform, Vectors};
use crate::depend::graph::Graph;
use crate::ir::*;
use crate::source::Span;
use jam::Jam;

impl Planner<'_> {
    /// Two neighbours as one loop, if they can be.
    pub(super) fn fuse(
        &mut self,
        first: Option<&Stmt>,
        second: Option<&Stmt>,
        enclosing: &[For],
        at: Span,
    ) -> Option<Stmt> {
        let (first, second) = first.zip(second).filter(|_| self.target.allows(Transform::Fusion))?;
        let trial = fusion::Trial::new(first, second)?;
        let graph = Graph::new(self.program, self.facts, enclosing, &trial.fused)?;
        let refusal = trial.refusal(&graph, self.target);
        self.log.decide(Transform::Fusion, at, refusal.is_none(), Wording::new(&graph).fusion(refusal.as_ref()));
        fusion::apply(first, second).filter(|_| refusal.is_none())
    }

    /// Improves the code that an outermost loop has become.
    pub(super) fn localise(&mut self, code: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(code) {
            if let Some(jammed) = self.jam(&statement) {
                code.extend(jammed);
            } else {
                statement.bodies_mut().into_iter().for_each(|inner| self.localise(inner));
                code.push(statement);
            }
        }
    }

    /// The model's chained buses hide a load and a store, so there it is done only when asked for.
    fn jam(&mut self, statement: &Stmt) -> Option<Vec<Stmt>> {
        let (transform, vectors) = (Transform::UnrollAndJam, self.target.vectors);
        let jam = Jam::new(self.program, statement).filter(|_| self.target.allows(transform))?;
        let is_promising = matches!(vectors, Vectors::Host { .. }) && jam.reused().is_some();
        (is_promising || self.target.choices.enables(transform)).then_some(())?;
        let graph = Graph::new(self.program, self.facts, &[], statement)?;
        if let Some(refusal) = Jam::refusal(&graph) {
            self.log.decide(transform, statement.span, false, Wording::new(&graph).no_jam(&refusal));
            return None;
        }
        let Some(jammed) = self.vector_work(&jam.jammed(), Setting::default()) else {
            self.log.decide(transform, statement.span, false, vec!["the jammed loop would not be vector code".into()]);
            return None;
        };
        let single = self.vector_work(&statement.as_for()?.body[0], Setting::default());
        let before = single.map(|it| it.vector(vectors) * jam.copies as f64);
        self.pays(transform, before, Some(jammed.vector(vectors))).then_some(())?;
        self.log.decide(transform, statement.span, true, Wording::new(&graph).jam(&jam));
        Some(jam.apply())
    }
}

//! Shifting: of two fused loops, the second runs a few iterations behind the first.
//!
//! After `z[i] := ...`, a loop that reads `z[i + 1]` cannot be fused as it is, but it can one iteration later. The
//! first loop's earliest iterations then run alone before the two, and the second's last ones after them.

use super::bounds::{difference, offset};
use super::fusion::Trial;
use super::unrolling::iteration;
use crate::ir::*;
use crate::transform::only_if;

pub const LONGEST: Word = 4;

pub struct Shifted {
    before: Option<Stmt>,
    pub trial: Trial,
    after: Option<Stmt>,
}

impl Shifted {
    /// Two loops in normal form, if the shifted second starts and ends no sooner than the first, and not much later.
    pub fn new(program: &Program, loops: &[Stmt], shift: Word) -> Option<Shifted> {
        let [first, second] = loops else { return None };
        let (a, b) = (first.as_for()?, second.as_for()?);
        only_if(a.step == b.step && (a.index == b.index || !(first.mentions(b.index) || second.mentions(a.index))))?;
        let lag = |late: &Expr, early: &Expr| {
            Some(difference(late, early)? * a.step + shift).filter(|it| (0..=2 * LONGEST).contains(it))
        };
        let (lead, tail) = (lag(&b.from, &a.from)?, lag(&b.to, &a.to)?);
        let both = For { from: offset(&a.from, lead * a.step), ..a.clone() };
        let behind = offset(&Expr::load(program.place(a.index, a.index_span)), -shift * a.step);
        let joining = For { vector: b.vector, ..both.with_body(iteration(&b.body, b.index, &behind)) };
        // The edges are too short for vectors.
        let [mut before, mut after] = [a, b].map(|it| For { vector: false, ..it.clone() });
        before.clip(a.step, offset(&both.from, -a.step));
        after.clip(-a.step, offset(&b.to, (1 - tail) * a.step));
        Some(Shifted {
            before: (lead > 0).then(|| before.at(first.span)),
            trial: Trial::new(&both.at(first.span), &joining.at(second.span), 1)?,
            after: (tail > 0).then(|| after.at(second.span)),
        })
    }

    pub fn apply(self) -> Vec<Stmt> {
        [self.before, Some(self.trial.fused), self.after].into_iter().flatten().collect()
    }
}

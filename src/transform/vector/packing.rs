//! Packing and unpacking: in `IF b[i] > 0 THEN BEGIN k := k + 1; d[k] := b[i] END`, a scan of the mask gives each
//! iteration its `k`, and a scatter or a gather does the rest.
//!
//! The scan must come before its first use. So where the step follows that, as in `d[k] := b[i]; k := k + 1`, it
//! moves to the top of its arm, and the statements that it passes use `k - 1`.

use super::expansion;
use crate::depend::region::LoopId;
use crate::ir::edit::Editor;
use crate::ir::*;
use crate::transform::draft::{Change, Subject};

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let mut raise = Raise { subject, why: Vec::new() };
    let mut body = subject.head.body.clone();
    body.iter_mut().for_each(|statement| raise.statement(statement));
    Change { body, why: raise.why, ..Change::default() }.if_any().filter(|_| subject.is_innermost())
}

/// Whether a loop uses a running variable as a subscript.
pub fn is_packing(head: &For, variable: VariableId) -> bool {
    visit::any_statement(&head.body, |it| it.own_places().iter().any(|place| place.varies_with(variable)))
}

struct Raise<'s, 'g> {
    subject: &'s Subject<'g>,
    why: Vec<String>,
}

impl Editor for Raise<'_, '_> {
    fn statements(&mut self, arm: &mut Vec<Stmt>) {
        arm.iter_mut().for_each(|statement| self.statement(statement));
        for position in 1..arm.len() {
            let (passed, step) = (&arm[..position], arm[position].clone());
            let Some(Update { total, op: op @ (BinaryOp::Add | BinaryOp::Sub), term, .. }) = step.as_update() else {
                continue;
            };
            let assigns = |it: &Stmt| it.as_assignment().is_some_and(|it| it.0.root == total.root);
            if total.whole().is_some()
                && term.constant.is_some()
                && passed.iter().any(|it| it.mentions(total.root))
                && !visit::any_statement(passed, assigns)
                && expansion::is_named(self.subject.region, LoopId::ROOT, total.root)
            {
                let undo = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
                let before = Expr::load(total.clone()).combined(undo, term.clone());
                arm[..position]
                    .iter_mut()
                    .for_each(|it| *it = it.replacing(&|it| it.is_same(total).then(|| before.clone())));
                arm[..=position].rotate_right(1);
                self.why.push(format!("`{}` steps before it is used", self.subject.name(total.root)));
            }
        }
    }
}

//! Reductions and scans need no rewrite: the vector unit folds `s := s + a[i]` as it stands (see [`Role`]). These
//! rewrites bring other spellings to that form.

use super::{expansion, speculation};
use crate::depend::region::LoopId;
use crate::ir::edit::{self, Editor};
use crate::ir::*;
use crate::transform::draft::{Change, Subject};
use crate::transform::only_if;

pub fn rewrite(subject: &Subject) -> Option<Change> {
    let mut respell = Respell { subject, change: Change::default(), depth: 0 };
    let mut body = subject.head.body.clone();
    respell.statements(&mut body);
    Change { body, ..respell.change }.if_any().filter(|_| subject.is_innermost())
}

struct Respell<'s, 'g> {
    subject: &'s Subject<'g>,
    change: Change,
    /// How many statements lie around the current one.
    depth: usize,
}

impl Editor for Respell<'_, '_> {
    fn statement(&mut self, statement: &mut Stmt) {
        if let Some(other) =
            self.regrouped(statement).or_else(|| self.flagged(statement)).or_else(|| self.extreme(statement))
        {
            *statement = other;
            return;
        }
        self.depth += 1;
        edit::walk_statement(self, statement);
        self.depth -= 1;
    }
}

impl Respell<'_, '_> {
    /// `s := s + a - b` becomes `s := s + (a - b)`.
    fn regrouped(&mut self, statement: &Stmt) -> Option<Stmt> {
        use BinaryOp::{RealAdd, RealSub};
        let (total, mut rest) = statement.as_assignment().filter(|_| self.subject.may_reorder_reals)?;
        let mut terms = Vec::new();
        while let ExprKind::Binary(op @ (RealAdd | RealSub), a, b) = &rest.kind {
            terms.push((*op, (**b).clone()));
            rest = a;
        }
        let (first_op, first) =
            terms.pop().filter(|_| !terms.is_empty() && total.whole().is_some() && rest.is_load_of(total))?;
        let joined = |sum, (op, term)| {
            Expr::binary(if op == first_op { RealAdd } else { RealSub }, sum, term, total.ty, statement.span)
        };
        let value =
            Expr::binary(first_op, rest.clone(), terms.into_iter().rfold(first, joined), total.ty, statement.span);
        self.change.why.push(format!("the terms for `{}` are added up first", self.subject.name(total.root)));
        Some(Stmt::assignment(total.clone(), value, statement.span))
    }

    /// `ok := ok AND test` becomes `IF NOT test THEN ok := FALSE`. That goes on testing, so the test must be safe.
    fn flagged(&mut self, statement: &Stmt) -> Option<Stmt> {
        let (flag, value) = statement.as_assignment().filter(|it| it.0.whole().is_some())?;
        let (condition, outcome) = match &value.kind {
            ExprKind::AndThen(a, test) if a.is_load_of(flag) => ((**test).clone().negated(), 0),
            ExprKind::OrElse(a, test) if a.is_load_of(flag) => ((**test).clone(), 1),
            _ => return None,
        };
        let Subject { head, region, .. } = *self.subject;
        let subscripts = speculation::subscripts(self.subject, &condition).filter(|_| self.depth == 0)?;
        let writes =
            region.accesses.values().filter(|it| it.writes && it.place().is_some_and(|it| it.root == flag.root));
        let is_legal = subscripts.iter().all(|it| it.base.root == head.index)
            && !condition.mentions(flag.root)
            && writes.count() == 1
            && expansion::is_named(region, LoopId::ROOT, flag.root);
        only_if(is_legal)?;
        // While the flag is undecided, the first iteration makes the test anyway.
        self.change.require(if outcome == 0 { Expr::load(flag.clone()) } else { Expr::load(flag.clone()).negated() });
        subscripts
            .iter()
            .for_each(|it| self.change.require(it.has_room(region.program, head.to.clone(), 0, head.step)));
        self.change.why.push(format!("`{}` is set wherever its test decides it", self.subject.name(flag.root)));
        let then = vec![Stmt::assignment(flag.clone(), Expr::literal(outcome, flag.ty, value.span), statement.span)];
        Some(Stmt { kind: StmtKind::If { condition, then, otherwise: Vec::new() }, span: statement.span })
    }

    /// In `IF a[i] < a[at] THEN at := i`, a new variable keeps `a[at]`.
    fn extreme(&mut self, statement: &Stmt) -> Option<Stmt> {
        let (subject, span) = (self.subject, statement.span);
        let StmtKind::If { condition, then, otherwise } = &statement.kind else { return None };
        let ([only], [], ExprKind::Binary(_, a, b)) = (&then[..], &otherwise[..], &condition.kind) else { return None };
        let (at, position) = only.as_assignment().filter(|it| it.0.whole().is_some() && self.depth == 0)?;
        let (best, term) = if a.mentions(at.root) { (a, b) } else { (b, a) };
        let ExprKind::Load(element) = &best.kind else { return None };
        let moved = best.replacing(&|it| it.is_same(at).then(|| position.clone()));
        let writes =
            subject.region.accesses.values().filter(|it| it.writes && it.place().is_some_and(|it| it.root == at.root));
        let is_legal = moved.is_same(term)
            && element.ty.is_basic()
            && element.varies_with(at.root)
            && writes.count() == 1
            && expansion::is_named(subject.region, LoopId::ROOT, at.root)
            && subject.is_fixed(&best.replacing(&|it| it.is_same(at).then(|| Expr::integer(0, span))));
        let variable = is_legal.then(|| self.change.temporary(subject, element, "best"))?;
        self.change.before.push(Stmt::assignment(variable.clone(), (**best).clone(), span));
        let (name, text) = (&self.change.variables.last()?.name, print::place(subject.region.program, element));
        self.change.why.push(format!("the extreme so far, `{text}`, is kept in `{name}`"));
        let condition = condition.replacing(&|it| it.is_same(element).then(|| Expr::load(variable.clone())));
        let then = vec![Stmt::assignment(variable, (**term).clone(), only.span), only.clone()];
        Some(Stmt { kind: StmtKind::If { condition, then, otherwise: Vec::new() }, span })
    }
}

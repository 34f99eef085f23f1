//! What rewrites build their code from: copies with some places replaced, and integer arithmetic.

use super::edit::{self, Editor, Replace};
use super::*;
use crate::source::Span;

impl Stmt {
    pub fn assignment(place: Place, value: Expr, span: Span) -> Stmt {
        Stmt { kind: StmtKind::Assign { place, value }, span }
    }

    /// Whether it is all assignments, IFs, CASEs and FORs, and calls nothing.
    pub fn is_plain(&self) -> bool {
        let is_other = |it: &Stmt| {
            !matches!(it.kind, StmtKind::Assign { .. } | StmtKind::If { .. } | StmtKind::Case { .. } | StmtKind::For(_))
        };
        !self.any(is_other) && visit::calls(|v| visit::Visitor::statement(v, self)).is_empty()
    }

    /// A copy with places [replaced](Replace).
    pub fn replacing(&self, replace: &dyn Fn(&Place) -> Option<Expr>) -> Stmt {
        let mut copy = self.clone();
        Replace(replace).statement(&mut copy);
        copy
    }

    /// `VAR locals; BEGIN body END`, or just the body if there are none.
    pub fn block(locals: Vec<VariableId>, body: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        if locals.is_empty() { body } else { vec![Stmt { kind: StmtKind::Block { locals, body }, span }] }
    }

    /// `IF condition THEN ... ELSE ...`, or just the first if the condition is sure to hold.
    pub fn choice(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        match condition.constant {
            Some(1) => then,
            _ => vec![Stmt { kind: StmtKind::If { condition, then, otherwise }, span }],
        }
    }
}

impl Place {
    /// A copy with places replaced in its subscripts.
    pub fn replacing(&self, replace: &dyn Fn(&Place) -> Option<Expr>) -> Place {
        let mut copy = self.clone();
        edit::walk_place(&mut Replace(replace), &mut copy);
        copy
    }

    pub fn subscripts_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.steps
            .iter_mut()
            .filter_map(|step| if let Selector::Index(it) = &mut step.selector { Some(it) } else { None })
    }

    /// The same variable and fields, with 0 for every subscript.
    pub fn without_subscripts(&self) -> Place {
        let mut copy = self.clone();
        copy.subscripts_mut().for_each(|subscript| *subscript = Expr::integer(0, subscript.span));
        copy
    }
}

impl Expr {
    pub fn replacing(&self, replace: &dyn Fn(&Place) -> Option<Expr>) -> Expr {
        let mut copy = self.clone();
        Replace(replace).expression(&mut copy);
        copy
    }

    pub fn integer(value: Word, span: Span) -> Expr {
        Expr::literal(value, TypeId::INTEGER, span)
    }

    /// An operation on integers, written as a number if it is one.
    pub fn combined(self, op: BinaryOp, other: Expr) -> Expr {
        let span = self.span;
        let result = Expr::binary(op, self, other, TypeId::INTEGER, span);
        result.constant.map_or(result, |value| Expr::integer(value, span))
    }

    /// `self + factor * other`, as a person would write it.
    pub fn plus(self, factor: Word, other: Expr) -> Expr {
        let term = match factor.abs() {
            1 => other,
            size => Expr::integer(size, other.span).combined(BinaryOp::Mul, other),
        };
        match (self.constant, term.constant) {
            (_, Some(0)) => self,
            (Some(0), _) if factor > 0 => term,
            (_, Some(amount @ -1000..0)) => self.plus(-factor.signum(), Expr::integer(-amount, term.span)),
            _ => self.combined(if factor < 0 { BinaryOp::Sub } else { BinaryOp::Add }, term),
        }
    }

    pub fn offset(self, by: Word) -> Expr {
        let one = Expr::integer(1, self.span);
        self.plus(by, one)
    }

    pub fn compared(self, relation: Relation, other: Expr) -> Expr {
        let span = self.span;
        Expr::binary(BinaryOp::Compare(relation), self, other, TypeId::BOOLEAN, span)
    }

    /// The test that an integer is no further from 0 than `limit`.
    pub fn within(self, limit: Word) -> Expr {
        let [low, high] = [-limit, limit].map(|end| Expr::integer(end, self.span));
        self.clone().compared(Relation::GreaterOrEqual, low).and_then(self.compared(Relation::LessOrEqual, high))
    }

    pub fn negated(self) -> Expr {
        let span = self.span;
        match self.kind {
            ExprKind::Unary(UnaryOp::Not, inner) if !matches!(inner.kind, ExprKind::Load(_)) => *inner,
            ExprKind::Binary(BinaryOp::Compare(relation), a, b) => a.compared(relation.negated(), *b),
            _ => Expr::unary(UnaryOp::Not, self, TypeId::BOOLEAN, span),
        }
    }

    pub fn or_else(self, other: Expr) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::OrElse(Box::new(self), Box::new(other)), TypeId::BOOLEAN, span)
    }

    pub fn and_then(self, other: Expr) -> Expr {
        let span = self.span;
        match self.constant {
            Some(1) => other,
            _ if other.constant == Some(1) => self,
            _ => Expr::new(ExprKind::AndThen(Box::new(self), Box::new(other)), TypeId::BOOLEAN, span),
        }
    }
}

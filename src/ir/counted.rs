//! Questions about a FOR loop, and the loops that rewrites make from one.

use super::*;
use crate::source::Span;
use std::collections::BTreeSet;

impl For {
    /// A new loop that counts upwards.
    pub fn new(index: &Place, [from, to]: [Expr; 2], body: Vec<Stmt>) -> For {
        For {
            index: index.root,
            index_span: index.span,
            from,
            to,
            step: 1,
            hints: Hints::default(),
            vector: false,
            body,
        }
    }

    /// A new loop from 0 to `last`.
    pub fn over(index: &Place, last: Expr, body: Vec<Stmt>) -> For {
        For::new(index, [Expr::integer(0, index.span), last], body)
    }

    /// The loop with nothing in it.
    pub fn head(&self) -> For {
        self.with_body(Vec::new())
    }

    /// The same loop, in vectors if it was, around other statements.
    pub fn around(&self, body: Vec<Stmt>) -> For {
        For { vector: self.vector, ..self.with_body(body) }
    }

    /// A scalar loop with this one's head and hints.
    pub fn with_body(&self, body: Vec<Stmt>) -> For {
        For { from: self.from.clone(), to: self.to.clone(), vector: false, body, ..*self }
    }

    pub fn at(self, span: Span) -> Stmt {
        Stmt { kind: StmtKind::For(self), span }
    }

    pub fn has_head_of(&self, other: &For) -> bool {
        (self.index, self.step) == (other.index, other.step)
            && self.from.is_same(&other.from)
            && self.to.is_same(&other.to)
    }

    /// The whole variables that the body assigns. In a vector loop, these are its temporaries.
    pub fn assigned_variables(&self) -> BTreeSet<VariableId> {
        let mut assigned = BTreeSet::new();
        visit::each_statement(&self.body, |statement| {
            assigned.extend(statement.as_assignment().and_then(|(place, _)| place.whole()));
        });
        assigned
    }

    /// What the index is never below, with 1, and never above, with -1: the bounds, or the operands of a MAX or MIN.
    pub fn limits(&self) -> Vec<(Word, &Expr)> {
        let (mut pending, mut limits) = (vec![(-self.step, &self.to), (self.step, &self.from)], Vec::new());
        while let Some((sign, bound)) = pending.pop() {
            match (sign, &bound.kind) {
                (1, ExprKind::Binary(BinaryOp::Max, a, b)) | (-1, ExprKind::Binary(BinaryOp::Min, a, b)) => {
                    pending.extend([(sign, &**b), (sign, &**a)]);
                }
                _ => limits.push((sign, bound)),
            }
        }
        limits
    }

    pub fn bounds_mention(&self, variable: VariableId) -> bool {
        self.from.mentions(variable) || self.to.mentions(variable)
    }

    pub fn holds_loop(&self) -> bool {
        visit::any_statement(&self.body, Stmt::is_loop)
    }

    /// Whether every iteration is sure to read or assign a place, unless it fails first.
    pub fn always_reaches(&self, place: &Place) -> bool {
        self.body.iter().any(|it| it.always_reaches(&|it| it.is_same(place)))
    }

    /// The higher bound, for a `sign` of 1, or the lower, for -1.
    pub fn end(&self, sign: Word) -> &Expr {
        if sign == self.step { &self.to } else { &self.from }
    }

    /// Of its first value and another, the one that the index comes to later.
    pub fn start_no_sooner_than(&self, value: Expr) -> Expr {
        self.from.clone().combined(if self.step > 0 { BinaryOp::Max } else { BinaryOp::Min }, value)
    }

    /// Of its last value and another, the one that the index comes to sooner.
    pub fn end_no_later_than(&self, value: Expr) -> Expr {
        self.to.clone().combined(if self.step > 0 { BinaryOp::Min } else { BinaryOp::Max }, value)
    }

    /// The test that the loop runs at least once.
    pub fn runs(&self) -> Expr {
        let relation = if self.step > 0 { Relation::LessOrEqual } else { Relation::GreaterOrEqual };
        self.from.clone().compared(relation, self.to.clone())
    }

    /// The number of iterations, if the loop runs at all.
    pub fn trips(&self) -> Expr {
        self.iterations_through(self.to.clone())
    }

    /// How many iterations there are up to the one in which the index has this value, with that one.
    pub fn iterations_through(&self, value: Expr) -> Expr {
        match self.from.constant.and_then(|from| from.checked_sub(self.step)) {
            Some(before) => self.distance(Expr::integer(before, self.from.span), value),
            None => self.iterations_before(value).offset(1),
        }
    }

    /// How many iterations come before the one in which the index has this value.
    pub fn iterations_before(&self, value: Expr) -> Expr {
        self.distance(self.from.clone(), value)
    }

    fn distance(&self, from: Expr, to: Expr) -> Expr {
        if self.step > 0 { to.plus(-1, from) } else { from.plus(-1, to) }
    }

    /// The same index counting upwards, around another body.
    pub fn counting(&self, from: Expr, to: Expr, body: Vec<Stmt>) -> For {
        For {
            from,
            to,
            step: 1,
            hints: Hints { unaliased: self.hints.unaliased, ..Hints::default() },
            vector: false,
            body,
            ..*self
        }
    }
}

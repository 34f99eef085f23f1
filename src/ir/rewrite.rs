//! What rewrites build their code from: copies with some places replaced, and integer arithmetic.

use super::*;

/// Gives what is to stand for a place. Where it gives nothing, the place's subscripts are looked into.
type Replace<'a> = &'a dyn Fn(&Place) -> Option<Expr>;

impl Stmt {
    pub fn assignment(place: Place, value: Expr, span: Span) -> Stmt {
        Stmt { kind: StmtKind::Assign { place, value }, span }
    }

    /// Whether it is all assignments, IFs and FORs, and calls nothing.
    pub fn is_plain(&self) -> bool {
        let is_other = |it: &Stmt| !matches!(it.kind, StmtKind::Assign { .. } | StmtKind::If { .. } | StmtKind::For(_));
        !visit::any_statement(std::slice::from_ref(self), is_other)
            && visit::calls(|v| visit::Visitor::statement(v, self)).is_empty()
    }

    /// A copy of a [plain](Stmt::is_plain) statement. What it assigns is replaced only by another place.
    pub fn replacing(&self, replace: Replace) -> Stmt {
        let all = |body: &[Stmt]| body.iter().map(|statement| statement.replacing(replace)).collect();
        let kind = match &self.kind {
            StmtKind::Assign { place, value } => {
                let place = match replace(place).map(|it| it.kind) {
                    Some(ExprKind::Load(other)) => other,
                    _ => place.replacing(replace),
                };
                StmtKind::Assign { place, value: value.replacing(replace) }
            }
            StmtKind::If { condition, then, otherwise } => {
                StmtKind::If { condition: condition.replacing(replace), then: all(then), otherwise: all(otherwise) }
            }
            StmtKind::For(it) => {
                let [from, to] = [&it.from, &it.to].map(|bound| bound.replacing(replace));
                StmtKind::For(For { from, to, body: all(&it.body), ..*it })
            }
            _ => unreachable!("the statement is plain"),
        };
        Stmt { kind, span: self.span }
    }

    /// `IF condition THEN ... ELSE ...`, or just the first if the condition is sure to hold.
    pub fn choice(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        match condition.constant {
            Some(1) => then,
            _ => vec![Stmt { kind: StmtKind::If { condition, then, otherwise }, span }],
        }
    }
}

impl For {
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
        For { from, to, step: 1, hints: Hints::default(), vector: false, body, ..*self }
    }
}

impl Place {
    /// A copy with places replaced in its subscripts.
    pub fn replacing(&self, replace: Replace) -> Place {
        let step = |step: &Step| match &step.selector {
            Selector::Index(subscript) => Step { selector: Selector::Index(subscript.replacing(replace)), ..*step },
            _ => step.clone(),
        };
        Place { steps: self.steps.iter().map(step).collect(), ..*self }
    }
}

impl Expr {
    /// A copy of an expression that calls nothing.
    pub fn replacing(&self, replace: Replace) -> Expr {
        let inner = |operand: &Expr| Box::new(operand.replacing(replace));
        let kind = match &self.kind {
            _ if self.constant.is_some() => return self.clone(),
            ExprKind::Load(place) => return replace(place).unwrap_or_else(|| Expr::load(place.replacing(replace))),
            ExprKind::Literal(..) | ExprKind::Text(_) => return self.clone(),
            ExprKind::Unary(op, a) => ExprKind::Unary(*op, inner(a)),
            ExprKind::Binary(op, a, b) => ExprKind::Binary(*op, inner(a), inner(b)),
            ExprKind::AndThen(a, b) => ExprKind::AndThen(inner(a), inner(b)),
            ExprKind::OrElse(a, b) => ExprKind::OrElse(inner(a), inner(b)),
            ExprKind::Narrow(a) => ExprKind::Narrow(inner(a)),
            ExprKind::Aggregate(op, a, b) => ExprKind::Aggregate(*op, inner(a), inner(b)),
            ExprKind::Set(members) => {
                let end = |end: &Expr| end.replacing(replace);
                ExprKind::Set(members.iter().map(|(first, last)| (end(first), last.as_ref().map(end))).collect())
            }
            ExprKind::Call(_) => unreachable!("the expression calls nothing"),
        };
        Expr::new(kind, self.ty, self.span)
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

    pub fn and_then(self, other: Expr) -> Expr {
        let span = self.span;
        match self.constant {
            Some(1) => other,
            _ => Expr::new(ExprKind::AndThen(Box::new(self), Box::new(other)), TypeId::BOOLEAN, span),
        }
    }
}

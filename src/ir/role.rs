//! What a loop does with a variable that it assigns, as far as the text tells.
//!
//! The caller must see to it that the loop reaches the variable only by its name.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// No iteration reads what another has left. If it is *renewed*, every iteration assigns it.
    Temporary { is_renewed: bool },
    /// Terms are folded into it by an associative operation, and nothing else looks at it: a reduction.
    Total(BinaryOp),
    /// The same with a single update, whose result the rest of the iteration uses: a scan.
    Running(BinaryOp),
}

/// `total := total op term`, or `IF term > total THEN total := term` and its kind.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub total: &'a Place,
    pub op: BinaryOp,
    pub term: &'a Expr,
    /// The assignment, which for the second form lies in the IF.
    pub assignment: &'a Stmt,
}

impl BinaryOp {
    /// The operation that joins two partial results of a reduction by this one, and the partial result of no terms.
    pub fn as_fold(self) -> Option<(BinaryOp, Word)> {
        use BinaryOp::*;
        Some(match self {
            Add | Sub => (Add, 0),
            Or | Xor => (self, 0),
            And => (self, -1),
            Max => (self, Word::MIN),
            Min => (self, Word::MAX),
            RealAdd | RealSub => (RealAdd, op::from_real(0.0)),
            RealMul => (self, op::from_real(1.0)),
            RealMax => (self, op::from_real(f64::NEG_INFINITY)),
            RealMin => (self, op::from_real(f64::INFINITY)),
            _ => return None,
        })
    }

    /// Whether a reduction by it gives other digits when its terms are grouped another way.
    pub fn rounds(self) -> bool {
        matches!(self, BinaryOp::RealAdd | BinaryOp::RealSub | BinaryOp::RealMul)
    }
}

impl Stmt {
    pub fn as_update(&self) -> Option<Update<'_>> {
        let update = self.operation().or_else(|| self.extreme())?;
        (!update.term.places().iter().any(|it| it.is_same(update.total))).then_some(update)
    }

    fn operation(&self) -> Option<Update<'_>> {
        use BinaryOp::*;
        let (total, value) = self.as_assignment()?;
        let ExprKind::Binary(op, ref a, ref b) = value.kind else { return None };
        // Of two equal reals, or one and a NaN, MAX and MIN give the first.
        let is_mirrored = b.is_load_of(total) && !matches!(op, Sub | RealSub | RealMax | RealMin);
        let term = if a.is_load_of(total) { b } else { is_mirrored.then_some(a)? };
        op.as_fold().map(|_| Update { total, op, term, assignment: self })
    }

    fn extreme(&self) -> Option<Update<'_>> {
        use {BinaryOp::*, Relation::*};
        let StmtKind::If { condition, then, .. } = &self.kind else { return None };
        let ExprKind::Binary(comparison, a, b) = &condition.kind else { return None };
        let (is_real, is_greater) = match *comparison {
            Compare(it) | RealCompare(it) if !matches!(it, Equal | NotEqual) => {
                (comparison.takes_real(), matches!(it, Greater | GreaterOrEqual))
            }
            _ => return None,
        };
        // -0.0 and 0.0 are equal, so `>=` would keep another of them than MAX does.
        if matches!(comparison, RealCompare(GreaterOrEqual | LessOrEqual)) {
            return None;
        }
        // What comes before the assignment must leave the term as the condition has seen it.
        let leaves_term = |it: &&Stmt| {
            let variable = it.as_assignment().and_then(|(place, _)| place.whole());
            variable.is_some_and(|variable| !condition.mentions(variable))
        };
        let assignment = then.iter().find(|it| !leaves_term(it))?;
        let (total, term) = assignment.as_assignment()?;
        let comes_first = a.is_same(term) && b.is_load_of(total);
        let op = match (is_real, is_greater == comes_first) {
            (false, true) => Max,
            (false, false) => Min,
            (true, true) => RealMax,
            (true, false) => RealMin,
        };
        (comes_first || (b.is_same(term) && a.is_load_of(total))).then_some(Update { total, op, term, assignment })
    }
}

impl For {
    /// The role of a scalar variable that the body assigns, if it has one.
    pub fn role(&self, variable: VariableId) -> Option<Role> {
        if let Some(is_renewed) = is_assigned_first(&self.body, variable) {
            return Some(Role::Temporary { is_renewed });
        }
        let mut uses = Uses { variable, updates: Vec::new(), is_read: false };
        uses.scan(&self.body)?;
        let op = uses.updates.first()?.op.as_fold()?.0;
        // Two sums take their terms in turn. Only if all have one sign does the order not matter to an overflow.
        let sign = |it: &Update| Some(it.term.constant?.signum() * if it.op == BinaryOp::Sub { -1 } else { 1 });
        let agrees = |it: &Update| {
            it.op.as_fold().is_some_and(|fold| fold.0 == op)
                && (op != BinaryOp::Add || (sign(it).is_some() && sign(it) == sign(&uses.updates[0])))
                && !matches!(op, BinaryOp::RealMax | BinaryOp::RealMin)
        };
        match (uses.updates.len(), uses.is_read) {
            (1, true) => Some(Role::Running(op)),
            (1, false) => Some(Role::Total(op)),
            (_, false) => uses.updates.iter().all(agrees).then_some(Role::Total(op)),
            (_, true) => None,
        }
    }

    /// Whether every iteration assigns a variable, and does so before it reads it.
    pub fn renews(&self, variable: VariableId) -> bool {
        is_assigned_first(&self.body, variable) == Some(true)
    }
}

/// Whether the statements are sure to assign a variable; `None` if they may read it before that.
pub fn is_assigned_first(statements: &[Stmt], variable: VariableId) -> Option<bool> {
    for statement in statements.iter().filter(|statement| statement.mentions(variable)) {
        let is_in_head = statement.own_places().iter().any(|place| place.root == variable);
        let bodies = || statement.bodies().into_iter().map(|body| is_assigned_first(body, variable));
        let assigns = match &statement.kind {
            StmtKind::Assign { place, value } if place.whole() == Some(variable) && !value.mentions(variable) => true,
            StmtKind::Repeat { body, .. } if is_assigned_first(body, variable)? => true,
            _ if is_in_head => return None,
            StmtKind::For(inner) if inner.index == variable => inner.runs().constant == Some(1),
            StmtKind::If { .. } | StmtKind::Case { .. } | StmtKind::Block { .. } | StmtKind::With { .. } => {
                bodies().try_fold(true, |all, one| Some(all & one?))?
            }
            _ => bodies().try_fold(false, |_, one| one.map(|_| false))?,
        };
        if assigns {
            return Some(true);
        }
    }
    Some(false)
}

struct Uses<'a> {
    variable: VariableId,
    updates: Vec<Update<'a>>,
    /// Whether anything but the updates depends on its value.
    is_read: bool,
}

impl<'a> Uses<'a> {
    /// Gives up if the variable is read before its first update, or assigned by anything else.
    fn scan(&mut self, statements: &'a [Stmt]) -> Option<()> {
        let variable = self.variable;
        for statement in statements.iter().filter(|statement| statement.mentions(variable)) {
            if self.updates.iter().any(|it| std::ptr::eq(it.assignment, statement)) {
                continue;
            } else if let Some(update) = statement.as_update().filter(|it| it.total.whole() == Some(variable)) {
                self.is_read |= statement.bodies().iter().map(|body| body.len()).sum::<usize>() > 1;
                self.updates.push(update);
            } else if statement.own_places().iter().any(|place| place.root == variable) {
                let only_reads = match &statement.kind {
                    StmtKind::Assign { place, value } => place.root != variable && value.is_pure(),
                    StmtKind::If { condition, .. } => condition.is_pure(),
                    _ => false,
                };
                (only_reads && !self.updates.is_empty()).then(|| self.is_read = true)?;
            } else if statement.as_for().is_some_and(|inner| inner.index == variable) {
                return None;
            }
            statement.bodies().into_iter().try_for_each(|body| self.scan(body))?;
        }
        Some(())
    }
}

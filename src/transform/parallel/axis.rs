//! A loop whose iterations are to be dealt out, with its bounds evaluated once beforehand.
//!
//! Its *positions* rise from iteration to iteration: they are the index's own values in a TO loop, and count
//! from 0 in a DOWNTO loop.

use super::gang::number;
use crate::ir::*;
use crate::source::Span;

pub struct Axis {
    /// With bounds that can be evaluated again, and no body.
    pub head: For,
    pub span: Span,
    /// The bounds as written, if those can be evaluated again too. They may say more to the dependence tests.
    limits: [Expr; 2],
    index: Place,
    locals: Vec<VariableId>,
    setup: Vec<Stmt>,
}

impl Axis {
    /// `is_steady` says that the loop leaves the variables in its bounds alone.
    pub fn new(program: &mut Program, routine: RoutineId, written: &For, span: Span, is_steady: bool) -> Axis {
        let (mut locals, mut setup, at) = (Vec::new(), Vec::new(), written.index_span);
        let are_plain = is_steady && written.runs().is_pure();
        let [from, to] = [("from", &written.from), ("to", &written.to)].map(|(end, bound)| {
            if bound.constant.is_some() || (are_plain && bound.as_variable().is_some()) {
                return bound.clone();
            }
            let name = format!("{}_{end}", program.variables[written.index].name);
            let place = program.declare(routine, &name, TypeId::INTEGER, at);
            locals.push(place.root);
            setup.push(Stmt::assignment(place.clone(), bound.clone(), at));
            Expr::load(place)
        });
        let is_simple = |bound: &Expr| are_plain && bound.places().iter().all(|it| it.steps.is_empty());
        let limits = [(&written.from, &from), (&written.to, &to)]
            .map(|(bound, held)| if is_simple(bound) { bound } else { held }.clone());
        let hints = Hints { schedule: None, ..written.hints };
        let head = For { from, to, hints, body: Vec::new(), ..*written };
        Axis { head, span, limits, index: program.place(written.index, at), locals, setup }
    }

    /// The first and the last position.
    pub fn range(&self) -> [Expr; 2] {
        if self.head.step > 0 { [self.head.from.clone(), self.head.to.clone()] } else { [number(0), self.gap()] }
    }

    /// One less than the number of iterations.
    pub fn gap(&self) -> Expr {
        self.head.iterations_before(self.head.to.clone())
    }

    /// The position that so many iterations come before.
    pub fn after(&self, skipped: Expr) -> Expr {
        match (self.head.step, self.head.from.constant.and_then(|from| i32::try_from(from).ok())) {
            (1, Some(from)) => skipped.shifted(from.into()),
            (1, None) => self.head.from.clone().plus(1, skipped),
            _ => skipped,
        }
    }

    /// How many iterations come before the one in progress.
    pub fn skipped(&self) -> Expr {
        self.head.iterations_before(Expr::load(self.index.clone()))
    }

    pub fn whole(&self, body: Vec<Stmt>) -> Stmt {
        For { body, ..self.head.clone() }.at(self.span)
    }

    /// The iterations from one position to another.
    pub fn part(&self, ends: [Expr; 2], body: Vec<Stmt>) -> Stmt {
        let [from, to] = self.values(ends);
        For { from, to, body, ..self.head }.at(self.span)
    }

    /// The same, cut to the loop's own bounds, which the dependence tests and the range checks can then rely on.
    pub fn part_within(&self, ends: [Expr; 2], body: Vec<Stmt>) -> Stmt {
        let [later, earlier] =
            if self.head.step > 0 { [BinaryOp::Max, BinaryOp::Min] } else { [BinaryOp::Min, BinaryOp::Max] };
        let [from, to] = self.values(ends);
        let (from, to) = (from.combined(later, self.limits[0].clone()), to.combined(earlier, self.limits[1].clone()));
        For { from, to, body, ..self.head }.at(self.span)
    }

    fn values(&self, ends: [Expr; 2]) -> [Expr; 2] {
        ends.map(|position| if self.head.step > 0 { position } else { self.head.from.clone().plus(-1, position) })
    }

    /// Evaluates the bounds, runs `code` unless the loop is empty, and leaves the index as the loop would.
    pub fn around(self, mut code: Vec<Stmt>, is_index_read: bool) -> Vec<Stmt> {
        let at = self.head.index_span;
        code.extend(is_index_read.then(|| Stmt::assignment(self.index, self.head.to.clone(), at)));
        Stmt::block(self.locals, [self.setup, Stmt::choice(self.head.runs(), code, Vec::new(), at)].concat(), at)
    }
}

/// Whether the second of two positions lies at least so far beyond the first.
pub fn apart([a, b]: &[Expr; 2], distance: Word) -> Expr {
    let moved = |end: &Expr, by| end.constant?.checked_add(by).map(number);
    match (moved(a, distance), moved(b, -distance)) {
        (Some(least), _) => b.clone().compared(Relation::GreaterOrEqual, least),
        (_, Some(most)) => a.clone().compared(Relation::LessOrEqual, most),
        _ => b.clone().plus(-1, a.clone()).compared(Relation::GreaterOrEqual, number(distance)),
    }
}

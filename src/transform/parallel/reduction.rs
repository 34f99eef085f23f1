//! Reductions: each worker folds its terms into a partial result, and the parent folds those into the total.
//!
//! A sum of integers must overflow exactly when it does as written. A count cannot go wrong, since its partial
//! results are small and all of one sign. Any other sum is *watched*: while the terms and the partial results stay
//! small, no order of adding them overflows; if one does not, the loop runs again, as written.

use super::gang::{Gang, number, truth};
use crate::ir::edit::{self, Editor};
use crate::ir::*;

/// The largest step of a count. No run is long enough for such a partial result to overflow.
const LARGEST_STEP: u64 = 64;
/// A watched total starts within this, and its partial results together stay within it.
const SAFE: Word = 4_000_000_000_000_000_000;

#[derive(Clone, Copy)]
pub struct Total {
    pub variable: VariableId,
    pub op: BinaryOp,
    pub care: Care,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    None,
    /// Of 0.0 and -0.0, a maximum keeps the first, so the workers must have the iterations in order.
    InOrder,
    Watched,
    /// It rounds, and takes `--fast-math`.
    Rounds,
}

impl Total {
    pub fn new(program: &Program, head: &For, variable: VariableId, fast_math: bool) -> Option<Total> {
        let Role::Total(op) = head.role(variable)? else { return None };
        let all_terms = |holds: fn(&Expr) -> bool| {
            !visit::any_statement(&head.body, |it| {
                it.as_update().is_some_and(|it| it.total.root == variable && !holds(it.term))
            })
        };
        let care = match op {
            BinaryOp::Add if !all_terms(|it| it.constant.is_some_and(|it| it.unsigned_abs() <= LARGEST_STEP)) => {
                Care::Watched
            }
            _ if fast_math => Care::None,
            BinaryOp::RealMax | BinaryOp::RealMin if !all_terms(is_unsigned) => Care::InOrder,
            _ if op.rounds() => Care::Rounds,
            _ => Care::None,
        };
        program.variables[variable].ty.is_number().then_some(Total { variable, op, care })
    }

    pub fn apply(self, program: &mut Program, gang: &mut Gang, nest: &mut Vec<Stmt>) {
        use BinaryOp::*;
        let (total, own) = gang.privatise(program, self.variable);
        let (name, ty) = (program.variables[self.variable].name.clone(), total.ty);
        program.variables[own.root].name = format!("own_{name}").into();
        let partial = gang.slots(program, &format!("partial_{name}"), ty);
        // Where it does no harm to fold the total in twice, it serves as the start. A variable starts at zero.
        match self.op {
            Add | Xor | RealAdd => {}
            RealMul => gang.opening.push(gang.assign(&own, super::work::real(1.0))),
            _ => gang.opening.push(gang.assign(&own, Expr::load(total.clone()))),
        }
        gang.closing.push(gang.assign(&partial.own, Expr::load(own)));
        let (so_far, each) = (Expr::load(total.clone()), Expr::load(partial.each));
        gang.gather.push(gang.assign(&total, Expr::binary(self.op, so_far.clone(), each.clone(), ty, gang.span)));
        if self.care == Care::Watched {
            let limit = Word::pow(10, (SAFE / 2 / gang.most).ilog10());
            let term = gang.own(program, "term", ty);
            Watch { gang, total: &total, term, limit }.statements(nest);
            let is_large = gang.doubt(program);
            let raise = vec![gang.assign(&is_large, truth(true))];
            gang.before.extend(Stmt::choice(
                within(so_far.clone(), so_far, SAFE).negated(),
                raise.clone(),
                Vec::new(),
                gang.span,
            ));
            let size = Expr::unary(UnaryOp::Abs, each, ty, gang.span);
            gang.inspect.extend(gang.when(size.compared(Relation::GreaterOrEqual, number(limit)), raise));
        }
    }
}

/// Whether a real is never -0.0.
fn is_unsigned(term: &Expr) -> bool {
    matches!(term.kind, ExprKind::Unary(UnaryOp::RealAbs | UnaryOp::RealSqr | UnaryOp::ToReal, _))
}

fn within(least: Expr, greatest: Expr, limit: Word) -> Expr {
    least.compared(Relation::Greater, number(-limit)).and_then(greatest.compared(Relation::Less, number(limit)))
}

/// Makes a partial sum stick at the limit once it or a term reaches that.
struct Watch<'a> {
    gang: &'a Gang,
    total: &'a Place,
    term: Place,
    limit: Word,
}

impl Editor for Watch<'_> {
    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(statements) {
            let Some(update) = statement.as_update().filter(|it| it.total.is_same(self.total)) else {
                edit::walk_statement(self, &mut statement);
                statements.push(statement);
                continue;
            };
            let (sum, term) = (Expr::load(self.total.clone()), Expr::load(self.term.clone()));
            let [least, greatest] = [BinaryOp::Min, BinaryOp::Max].map(|op| sum.clone().combined(op, term.clone()));
            let add = Stmt::assignment(self.total.clone(), sum.combined(update.op, term), statement.span);
            let stick = self.gang.assign(self.total, number(self.limit));
            statements.push(self.gang.assign(&self.term, update.term.clone()));
            statements.extend(Stmt::choice(
                within(least, greatest, self.limit),
                vec![add],
                vec![stick],
                self.gang.span,
            ));
        }
    }

    fn expression(&mut self, _: &mut Expr) {}
}

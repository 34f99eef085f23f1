//! Arithmetic on the bounds of loops.
//!
//! It regroups sums freely, which is safe only for expressions whose [`magnitude`] is known. Results keep MIN
//! and MAX outermost, where the dependence tests see through them.

use crate::depend::affine::{Symbol, Symbols, Unknown};
use crate::ir::*;

/// A rewritten nest runs only if the variables in its bounds are no further from zero than this.
pub const LARGEST_VARIABLE: Word = 1_000_000_000;
/// A bound within this can be added to others, and scaled, with no overflow.
const LARGEST_BOUND: Word = 1 << 40;

/// How far from zero an expression can be, if it cannot fail. `of` says the same of each variable.
pub fn magnitude(value: &Expr, of: &mut impl FnMut(&Place) -> Option<Word>) -> Option<Word> {
    use BinaryOp::*;
    let size = match &value.kind {
        _ if value.constant.is_some() => value.constant?.checked_abs()?,
        ExprKind::Load(place) if place.steps.is_empty() => of(place)?,
        ExprKind::Unary(UnaryOp::Neg, a) => magnitude(a, of)?,
        ExprKind::Binary(Add | Sub, a, b) => magnitude(a, of)? + magnitude(b, of)?,
        ExprKind::Binary(Min | Max, a, b) => magnitude(a, of)?.max(magnitude(b, of)?),
        ExprKind::Binary(Mul, a, b) if a.constant.or(b.constant).is_some() => {
            magnitude(a, of)?.checked_mul(magnitude(b, of)?)?
        }
        ExprKind::Binary(Div, a, b) if b.constant > Some(0) => magnitude(a, of)?,
        _ => return None,
    };
    (size <= LARGEST_BOUND).then_some(size)
}

/// `a + factor * b`, with like terms collected.
pub fn sum(a: &Expr, factor: Word, b: &Expr) -> Expr {
    match &a.kind {
        &ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max), ref x, ref y) if a.constant.is_none() => {
            choose(op, sum(x, factor, b), sum(y, factor, b))
        }
        _ if factor == 0 => collected(a),
        _ => collected(&a.clone().plus(factor, b.clone())),
    }
}

pub fn offset(a: &Expr, by: Word) -> Expr {
    sum(a, by, &Expr::integer(1, a.span))
}

pub fn times(a: &Expr, factor: Word) -> Expr {
    sum(&Expr::integer(0, a.span), factor, a)
}

fn collected(value: &Expr) -> Expr {
    let mut symbols = Symbols::default();
    let (form, places, span) = (symbols.form(value), value.places(), value.span);
    let term = |&(unknown, factor): &(Unknown, i128)| {
        let Unknown::Symbol(position) = unknown else { unreachable!("these forms have only symbols") };
        let term = match symbols.get(position) {
            Symbol::Term(term) => term.clone(),
            Symbol::Variable(root) => {
                Expr::load(places.iter().copied().find(|it| it.root == root).expect("it is named here").clone())
            }
        };
        (factor as Word, term)
    };
    let mut terms: Vec<(Word, Expr)> = form.terms().iter().map(term).collect();
    terms.push((form.constant as Word, Expr::integer(1, span)));
    // `n - i` reads better than `0 - i + n`.
    let first = terms.iter().position(|term| term.0 > 0).unwrap_or(0);
    terms[..=first].rotate_right(1);
    terms.into_iter().fold(Expr::integer(0, span), |sum, (factor, term)| sum.plus(factor, term))
}

/// `MIN(a, b)` or `MAX(a, b)`, without the operands that are sure to lose.
pub fn choose(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    let (mut pending, mut kept) = (vec![b, a], Vec::<Expr>::new());
    while let Some(next) = pending.pop() {
        match next.kind {
            ExprKind::Binary(own, x, y) if own == op && next.constant.is_none() => pending.extend([*y, *x]),
            _ => match kept.iter_mut().find_map(|rival| Some((difference(&next, rival)?, rival))) {
                Some((lead, rival)) if lead != 0 && (lead > 0) == (op == BinaryOp::Max) => *rival = next,
                Some(_) => {}
                None => kept.push(next),
            },
        }
    }
    kept.into_iter().reduce(|a, b| a.combined(op, b)).expect("one operand wins")
}

/// `a - b`, if that is a constant.
pub fn difference(a: &Expr, b: &Expr) -> Option<Word> {
    let mut symbols = Symbols::default();
    symbols.form(a).plus(-1, &symbols.form(b)).as_constant()?.try_into().ok()
}

/// The greatest value of a bound as some loops run, for a `sign` of 1, or its least, for -1.
pub fn extreme(value: &Expr, sign: Word, loops: &[&For]) -> Expr {
    use BinaryOp::*;
    let of = |operand: &Expr, factor: Word| extreme(operand, sign * factor.signum(), loops);
    match &value.kind {
        _ if !loops.iter().any(|it| value.mentions(it.index)) => value.clone(),
        ExprKind::Load(place) => {
            let depth = loops.iter().position(|it| it.index == place.root).expect("it is mentioned");
            extreme(loops[depth].end(sign), sign, &loops[..depth])
        }
        ExprKind::Unary(_, a) => times(&of(a, -1), -1),
        ExprKind::Binary(Add, a, b) => sum(&of(a, 1), 1, &of(b, 1)),
        ExprKind::Binary(Sub, a, b) => sum(&of(a, 1), -1, &of(b, -1)),
        ExprKind::Binary(Mul, a, b) => match (a.constant, b.constant) {
            (Some(0), _) | (_, Some(0)) => Expr::integer(0, value.span),
            (Some(factor), _) => times(&of(b, factor), factor),
            (_, factor) => times(&of(a, factor.expect("it has a magnitude")), factor.unwrap_or(1)),
        },
        ExprKind::Binary(Div, a, b) => of(a, 1).combined(Div, (**b).clone()),
        &ExprKind::Binary(op, ref a, ref b) => choose(op, of(a, 1), of(b, 1)),
        _ => unreachable!("it has a magnitude"),
    }
}

impl For {
    /// Leaves out the iterations above a limit, for a `sign` of 1, or below it, for -1.
    pub(super) fn clip(&mut self, sign: Word, limit: Expr) {
        let end = if sign == self.step { &mut self.to } else { &mut self.from };
        *end = choose(if sign > 0 { BinaryOp::Min } else { BinaryOp::Max }, end.clone(), limit);
    }

    /// The same, but drops the old bound if the new one never passes it as some `loops` run.
    pub(super) fn confine(&mut self, sign: Word, limit: &Expr, loops: &[&For]) {
        let excess = difference(&extreme(limit, sign, loops), self.end(sign));
        match excess.is_some_and(|it| it * sign <= 0) {
            true if sign == self.step => self.to = limit.clone(),
            true => self.from = limit.clone(),
            false => self.clip(sign, limit.clone()),
        }
    }
}

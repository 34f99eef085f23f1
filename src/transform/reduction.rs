//! Reductions: `s := s + a[i]` is done in strips, with a partial sum for each element of a strip. A tree
//! of additions then halves the partial sums again and again.
//!
//! That changes the order of the operations. It is harmless for AND, OR, XOR, maxima and minima of integers,
//! and for a count, which moves one way and so overflows in any order or in none. Reals need `--fast-math`.

use super::Vectors;
use super::draft::Subject;
use super::strips::{self, Strips};
use crate::depend::alias::Storage;
use crate::depend::region::{AccessId, LoopId, StatementId};
use crate::ir::*;
use crate::source::Span;

const WIDEST_STRIP: Word = 64;
/// The tree stops at this many partial results, which scalar code combines.
const NARROWEST_VECTOR: Word = 8;
/// With fewer strips than this, the tree takes more time than they save.
pub const FEWEST_STRIPS: Word = 4;
/// Partial counts in steps of at most this cannot overflow in any loop that can be run to its end.
const LARGEST_STEP: Word = 1 << 16;

/// A statement that folds a term into `total`, which nothing else in the loop touches.
pub struct Reduction {
    total: Place,
    fold: Fold,
}

#[derive(Clone, Copy)]
pub enum Fold {
    /// `total := total op term`
    Operation { op: BinaryOp, identity: Word },
    /// `IF term beats total THEN total := term`
    Extreme { beats: BinaryOp },
}

pub fn find(subject: &Subject) -> Option<Vec<Reduction>> {
    let reductions: Vec<_> = subject.region.statements.keys().filter_map(|id| reduction(subject, id)).collect();
    (strips::can_mine(subject) && !reductions.is_empty()).then_some(reductions)
}

fn reduction(subject: &Subject, id: StatementId) -> Option<Reduction> {
    let (region, statement) = (subject.region, &subject.region.statements[id]);
    let (total, term, fold) = operation(statement.source).or_else(|| extreme(statement.source))?;
    let is_it = |access: AccessId| region.accesses[access].place().is_some_and(|it| it.is_same(total));
    let is_inside = |access: AccessId| region.subtree(id).any(|it| it == region.accesses[access].statement);
    let is_alone = !term.places().iter().any(|it| it.is_same(total))
        && region.accesses.keys().all(|it| !is_it(it) || is_inside(it))
        && subject.graph.dependences.iter().all(|it| is_it(it.source) == is_it(it.sink));
    let changes = |it: &Place| region.assigns(LoopId::ROOT, Storage::named_by(it));
    let is_fixed = !total.is_on_heap() && !total.subscripts().flat_map(Expr::places).any(changes);
    // The total is used after the loop whatever happens. Under a condition the loop may never touch it, so
    // it must then be sure to exist, and be nothing that another process could be using.
    let owner = |storage| match storage {
        Storage::Variable(variable) => region.program.variables[variable].routine,
        _ => RoutineId::MAIN,
    };
    let is_private = region.facts.aliases.resolve(Storage::named_by(total)).all(|it| !region.facts.creates[owner(it)]);
    let exists = (total.steps.is_empty() && is_private) || statement.parent == Some((StatementId::ROOT, 0));
    let may_reorder = total.ty == TypeId::INTEGER || (total.ty == TypeId::REAL && subject.may_reorder_reals);
    (is_alone && is_fixed && exists && may_reorder).then(|| Reduction { total: total.clone(), fold })
}

fn is_load_of(value: &Expr, place: &Place) -> bool {
    matches!(&value.kind, ExprKind::Load(it) if it.is_same(place))
}

/// The total, the term and the fold of `s := s + term` and its kind.
fn operation(statement: &Stmt) -> Option<(&Place, &Expr, Fold)> {
    use BinaryOp::*;
    let (total, value) = statement.as_assignment()?;
    let ExprKind::Binary(op, ref a, ref b) = value.kind else { return None };
    let is_mirrored = is_load_of(b, total) && !matches!(op, Sub | RealSub);
    let term = if is_load_of(a, total) { b } else { is_mirrored.then_some(a)? };
    let (op, identity) = match op {
        Add | Sub if is_step(term) => (Add, 0),
        Or | Xor => (op, 0),
        And => (op, -1),
        RealAdd | RealSub => (RealAdd, op::from_real(0.0)),
        RealMul => (op, op::from_real(1.0)),
        _ => return None,
    };
    Some((total, term, Fold::Operation { op, identity }))
}

/// Whether a term is sure to be small, and always of one sign.
fn is_step(term: &Expr) -> bool {
    match &term.kind {
        ExprKind::Binary(BinaryOp::Mod | BinaryOp::And, _, limit) => {
            limit.constant.is_some_and(|it| (0..=LARGEST_STEP).contains(&it))
        }
        _ => term.constant.is_some_and(|it| (-LARGEST_STEP..=LARGEST_STEP).contains(&it)),
    }
}

/// The same for `IF term > m THEN m := term` and its kind.
pub fn extreme(statement: &Stmt) -> Option<(&Place, &Expr, Fold)> {
    use Relation::*;
    let StmtKind::If { condition, then, otherwise } = &statement.kind else { return None };
    let ([only], [], ExprKind::Binary(op, a, b)) = (&then[..], &otherwise[..], &condition.kind) else { return None };
    let (total, term) = only.as_assignment()?;
    let is_greater = match op {
        BinaryOp::Compare(it) | BinaryOp::RealCompare(it) if !matches!(it, Equal | NotEqual) => {
            matches!(it, Greater | GreaterOrEqual)
        }
        _ => return None,
    };
    let comes_first = a.is_same(term) && is_load_of(b, total);
    let relation = if is_greater == comes_first { Greater } else { Less };
    let beats = if op.takes_real() { BinaryOp::RealCompare(relation) } else { BinaryOp::Compare(relation) };
    (comes_first || (b.is_same(term) && is_load_of(a, total))).then_some((total, term, Fold::Extreme { beats }))
}

impl Reduction {
    /// What a partial result starts as, unless that is the zero that a block's variables start with.
    fn start(&self, span: Span) -> Option<Expr> {
        match self.fold {
            Fold::Operation { identity, .. } => (identity != 0).then(|| Expr::literal(identity, self.total.ty, span)),
            Fold::Extreme { .. } => Some(Expr::load(self.total.clone())),
        }
    }

    fn combine(&self, into: &Place, other: Place, span: Span) -> Vec<Stmt> {
        let (own, other) = (Expr::load(into.clone()), Expr::load(other));
        let assign = |value| vec![Stmt::assignment(into.clone(), value, span)];
        match self.fold {
            Fold::Operation { op, .. } => assign(Expr::binary(op, own, other, into.ty, span)),
            Fold::Extreme { beats } => Stmt::choice(
                Expr::binary(beats, other.clone(), own, TypeId::BOOLEAN, span),
                assign(other),
                Vec::new(),
                span,
            ),
        }
    }
}

/// The width of the strips: a power of two, so that the tree can halve it. A short loop gets narrow ones.
pub fn width(vectors: Vectors, trips: Option<Word>) -> Word {
    let register = if let Vectors::Model { length } = vectors { length as Word } else { WIDEST_STRIP };
    let longest = trips.map_or(register, |trips| register.min(trips / FEWEST_STRIPS));
    1 << longest.clamp(NARROWEST_VECTOR, WIDEST_STRIP).ilog2()
}

/// Gives each reduction its partial results in the strips. Gives what must come before those, and after.
pub fn prepare(program: &mut Program, strips: &mut Strips, reductions: &[Reduction]) -> [Vec<Stmt>; 2] {
    for Reduction { total, .. } in reductions {
        let partial = strips.array(program, &format!("partial_{}", program.variables[total.root].name), total.ty);
        strips.renamed.push((total.clone(), partial));
    }
    let (span, each) = (strips.span, || reductions.iter().zip(strips.renamed.iter().map(|(_, partial)| partial)));
    let starts: Vec<Stmt> =
        each().filter_map(|(it, partial)| Some(Stmt::assignment(partial.clone(), it.start(span)?, span))).collect();
    let before = (!starts.is_empty()).then(|| strips.lanes(strips.number(strips.width), true, starts));
    let halve = |half: Word| {
        let upper = |partial: &Place| partial.replacing(&|lane| Some(Expr::load(lane.clone()).offset(half)));
        let body = each().flat_map(|(it, partial)| it.combine(partial, upper(partial), span));
        strips.lanes(strips.number(half), true, body.collect())
    };
    let halves = std::iter::successors(Some(strips.width / 2), |half| Some(half / 2));
    let last = each().flat_map(|(it, partial)| it.combine(&it.total, partial.clone(), span));
    let last = strips.lanes(strips.number(NARROWEST_VECTOR), false, last.collect());
    [Vec::from_iter(before), halves.take_while(|&half| half >= NARROWEST_VECTOR).map(halve).chain([last]).collect()]
}

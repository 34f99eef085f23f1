//! Reductions: `s := s + a[i]` is done in strips, with a partial sum for each element of a strip. A tree
//! of additions then halves the partial sums again and again.
//!
//! That changes the order of the operations. It is harmless for AND, OR and XOR, and for a count, which
//! moves one way and so overflows in any order or in none. Reals round differently, and need `--fast-math`.

use super::Vectors;
use super::draft::Subject;
use crate::depend::alias::Storage;
use crate::depend::region::{AccessId, LoopId, StatementId};
use crate::ir::*;
use crate::source::Span;

const WIDEST_STRIP: u64 = 64;
/// The tree stops at this many partial results, which scalar code combines.
const NARROWEST_VECTOR: Word = 8;
/// With fewer strips than this, the tree takes more time than they save.
const FEWEST_STRIPS: Word = 4;
/// Partial counts in steps of at most this cannot overflow in any loop that can be run to its end.
const LARGEST_COUNT: Word = 1 << 16;

/// `total := total op term`, where nothing else in the loop touches `total`.
pub struct Reduction {
    pub total: Place,
    /// What combines two partial results.
    op: BinaryOp,
    identity: Word,
}

pub fn find(subject: &Subject) -> Option<Vec<Reduction>> {
    let region = subject.region;
    let reductions: Vec<_> = region.statements.keys().filter_map(|id| reduction(subject, id)).collect();
    // The index comes to count within a strip, which a subrange might not allow.
    let can_count = region.program.variables[subject.head.index].ty == TypeId::INTEGER;
    (subject.is_innermost() && can_count && !reductions.is_empty()).then_some(reductions)
}

fn reduction(subject: &Subject, id: StatementId) -> Option<Reduction> {
    use BinaryOp::*;
    let (region, statement) = (subject.region, &subject.region.statements[id]);
    let (total, value) = statement.source.as_assignment()?;
    let ExprKind::Binary(op, ref a, ref b) = value.kind else { return None };
    let is_total = |operand: &Expr| matches!(&operand.kind, ExprKind::Load(it) if it.is_same(total));
    let term = if is_total(a) { b } else { Some(a).filter(|_| is_total(b) && !matches!(op, Sub | RealSub))? };
    let is_count = term.constant.is_some_and(|step| (-LARGEST_COUNT..=LARGEST_COUNT).contains(&step));
    let (op, identity) = match op {
        Add | Sub if is_count => (Add, 0),
        Or | Xor => (op, 0),
        And => (op, -1),
        RealAdd | RealSub if subject.may_reorder_reals => (RealAdd, op::from_real(0.0)),
        RealMul if subject.may_reorder_reals => (op, op::from_real(1.0)),
        _ => return None,
    };
    let is_it = |access: AccessId| region.accesses[access].place().is_some_and(|it| it.is_same(total));
    let is_alone = !term.places().iter().any(|it| it.is_same(total))
        && region.accesses.keys().all(|it| !is_it(it) || region.accesses[it].statement == id)
        && subject.graph.dependences.iter().all(|it| is_it(it.source) == is_it(it.sink));
    let changes = |it: &Place| region.assigns(LoopId::ROOT, Storage::named_by(it));
    let is_fixed = !total.is_on_heap() && !total.subscripts().flat_map(Expr::places).any(changes);
    // Under a condition an element need not exist, but it is assigned after the loop whatever happens.
    let exists = total.steps.is_empty() || statement.parent == Some((StatementId::ROOT, 0));
    let is_number = [TypeId::INTEGER, TypeId::REAL].contains(&total.ty);
    (is_alone && is_fixed && exists && is_number).then(|| Reduction { total: total.clone(), op, identity })
}

/// A loop in strips, with the variables that that takes.
pub struct Strips<'a> {
    head: &'a For,
    span: Span,
    pub width: Word,
    /// The loop's index, which counts within a strip, and the number of the strip.
    lane: Place,
    strip: Place,
    /// Each reduction with the array of its partial results.
    parts: Vec<(Reduction, Place)>,
}

impl<'a> Strips<'a> {
    pub fn new(
        program: &mut Program,
        routine: RoutineId,
        source: &'a Stmt,
        reductions: Vec<Reduction>,
        vectors: Vectors,
    ) -> Strips<'a> {
        let (head, span) = (source.as_for().expect("only a FOR loop is reduced"), source.span);
        let longest = if let Vectors::Model { length } = vectors {
            length.clamp(NARROWEST_VECTOR as u64, WIDEST_STRIP)
        } else {
            WIDEST_STRIP
        };
        let width = 1 << longest.ilog2();
        let declare = |program: &mut Program, name: String, ty| {
            let root =
                program.variables.push(Variable { name: name.into(), ty, kind: VariableKind::Own, routine, span });
            program.place(root, span)
        };
        let index = program.types.add(Type::Subrange { host: TypeId::INTEGER, low: 0, high: width - 1 });
        let part = |it: Reduction| {
            let ty = program.types.add(Type::Array { index, element: it.total.ty });
            let name = format!("partial_{}", program.variables[it.total.root].name);
            (it, declare(program, name, ty))
        };
        let parts = reductions.into_iter().map(part).collect();
        let (lane, strip) =
            (program.place(head.index, head.index_span), declare(program, "strip".to_owned(), TypeId::INTEGER));
        Strips { head, span, width, lane, strip, parts }
    }

    pub fn totals(&self) -> impl Iterator<Item = &Place> {
        self.parts.iter().map(|(reduction, _)| &reduction.total)
    }

    /// The fewest iterations that repay the tree.
    pub fn break_even(&self) -> Word {
        FEWEST_STRIPS * self.width
    }

    fn number(&self, value: Word) -> Expr {
        Expr::integer(value, self.span)
    }

    /// The partial result that lies so far after the lane's own.
    fn partial(&self, (reduction, array): &(Reduction, Place), ahead: Word) -> Place {
        let subscript = Expr::load(self.lane.clone()).offset(ahead);
        array.clone().select(Selector::Index(subscript), reduction.total.ty, self.span)
    }

    fn lanes(&self, count: Expr, vector: bool, body: Vec<Stmt>) -> Stmt {
        For { vector, ..self.head.counting(self.number(0), count.offset(-1), body) }.at(self.span)
    }

    /// The loop's own work, for `count` iterations of the strip with this number.
    fn work(&self, number: Expr, count: Expr) -> Stmt {
        let For { from, step, body, .. } = self.head;
        let index = from.clone().plus(self.width * step, number).plus(*step, Expr::load(self.lane.clone()));
        let replace = |place: &Place| match self.parts.iter().find(|part| part.0.total.is_same(place)) {
            Some(part) => Some(Expr::load(self.partial(part, 0))),
            None => place.is_same(&self.lane).then(|| index.clone()),
        };
        self.lanes(count, true, body.iter().map(|statement| statement.replacing(&replace)).collect())
    }

    /// The loop over a whole strip.
    pub fn whole(&self) -> Stmt {
        self.work(Expr::load(self.strip.clone()), self.number(self.width))
    }

    /// For each reduction, `target := target op partial`.
    fn combine(&self, ahead: Word, target: impl Fn(&(Reduction, Place)) -> Place) -> Vec<Stmt> {
        let statement = |part: &(Reduction, Place)| {
            let [a, b] = [target(part), self.partial(part, ahead)].map(Expr::load);
            Stmt::assignment(target(part), Expr::binary(part.0.op, a, b, part.0.total.ty, self.span), self.span)
        };
        self.parts.iter().map(statement).collect()
    }

    /// The code for a loop of at least `fewest` iterations, and the loop as written for a shorter one.
    pub fn apply(&self, fewest: Word) -> Vec<Stmt> {
        let (head, span) = (self.head, self.span);
        let [strips, rest] =
            [BinaryOp::Div, BinaryOp::Mod].map(|op| head.trips().combined(op, self.number(self.width)));
        let clear = |part: &(Reduction, Place)| {
            Stmt::assignment(self.partial(part, 0), Expr::literal(part.0.identity, part.0.total.ty, span), span)
        };
        // The variables of a block start at zero.
        let clearing: Vec<Stmt> = self.parts.iter().filter(|part| part.0.identity != 0).map(clear).collect();
        let mut body =
            Vec::from_iter((!clearing.is_empty()).then(|| self.lanes(self.number(self.width), true, clearing)));
        let all_whole = head.counting(self.number(0), strips.clone().offset(-1), vec![self.whole()]);
        body.push(For { index: self.strip.root, ..all_whole }.at(span));
        body.extend((rest.constant != Some(0)).then(|| self.work(strips, rest)));
        let halves = std::iter::successors(Some(self.width / 2), |half| Some(half / 2));
        for half in halves.take_while(|&half| half >= NARROWEST_VECTOR) {
            body.push(self.lanes(self.number(half), true, self.combine(half, |part| self.partial(part, 0))));
        }
        body.push(self.lanes(self.number(NARROWEST_VECTOR), false, self.combine(0, |part| part.0.total.clone())));
        body.push(Stmt::assignment(self.lane.clone(), head.to.clone(), span));

        let locals = self.parts.iter().map(|part| part.1.root).chain([self.strip.root]).collect();
        let is_long = head.runs().and_then(head.trips().compared(Relation::GreaterOrEqual, self.number(fewest)));
        Stmt::choice(
            is_long,
            vec![Stmt { kind: StmtKind::Block { locals, body }, span }],
            vec![head.clone().at(span)],
            span,
        )
    }
}

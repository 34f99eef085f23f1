//! Strip mining: a loop becomes a loop over strips, around a vector loop over the iterations of one strip.
//!
//! The iterations keep their order, so this is always legal. It helps `a[i] := a[i - 20] + 1`, since no
//! iteration needs another within a strip of 20; and it gives a reduction room for its partial results.

use super::draft::Subject;
use super::vectorise::is_blocking;
use crate::ir::*;
use crate::source::Span;

/// The most iterations that can run at a time, if it is only distant dependences that limit them.
pub fn safe_width(subject: &Subject) -> Option<Word> {
    let blocking = subject.graph.dependences.iter().filter(|it| is_blocking(it));
    let nearest = blocking.map(|it| it.distances[0]).min().flatten();
    nearest.filter(|&distance| distance > 1 && can_mine(subject))
}

/// The index comes to count within a strip, which a subrange might not allow.
pub fn can_mine(subject: &Subject) -> bool {
    subject.is_innermost() && subject.region.program.variables[subject.head.index].ty == TypeId::INTEGER
}

pub struct Strips<'a> {
    head: &'a For,
    pub span: Span,
    pub width: Word,
    /// The loop's own index, which counts within a strip, and the number of the strip.
    pub lane: Place,
    strip: Place,
    routine: RoutineId,
    locals: Vec<VariableId>,
    /// Places of the loop, with those that stand for them in a strip.
    pub renamed: Vec<(Place, Place)>,
}

impl<'a> Strips<'a> {
    pub fn new(program: &mut Program, routine: RoutineId, source: &'a Stmt, width: Word) -> Strips<'a> {
        let (head, span) = (source.as_for().expect("only a FOR loop has strips"), source.span);
        let (lane, strip) =
            (program.place(head.index, head.index_span), program.declare(routine, "strip", TypeId::INTEGER, span));
        Strips { head, span, width, lane, locals: vec![strip.root], strip, routine, renamed: Vec::new() }
    }

    /// A new array with an element for each iteration of a strip. Gives the element of the current one.
    pub fn array(&mut self, program: &mut Program, name: &str, element: TypeId) -> Place {
        let index = program.types.add(Type::Subrange { host: TypeId::INTEGER, low: 0, high: self.width - 1 });
        let ty = program.types.add(Type::Array { index, element });
        let array = program.declare(self.routine, name, ty, self.span);
        self.locals.push(array.root);
        array.select(Selector::Index(Expr::load(self.lane.clone())), element, self.span)
    }

    pub fn number(&self, value: Word) -> Expr {
        Expr::integer(value, self.span)
    }

    /// A loop over the first `count` lanes.
    pub fn lanes(&self, count: Expr, vector: bool, body: Vec<Stmt>) -> Stmt {
        For { vector, ..self.head.counting(self.number(0), count.offset(-1), body) }.at(self.span)
    }

    /// The loop's own work, for the first `count` iterations of a strip.
    fn work(&self, count: Expr) -> Stmt {
        let For { from, step, body, .. } = self.head;
        let first = from.clone().plus(self.width * step, Expr::load(self.strip.clone()));
        let index = first.plus(*step, Expr::load(self.lane.clone()));
        let replace = |place: &Place| match self.renamed.iter().find(|(old, _)| old.is_same(place)) {
            Some((_, new)) => Some(Expr::load(new.clone())),
            None => place.is_same(&self.lane).then(|| index.clone()),
        };
        self.lanes(count, true, body.iter().map(|statement| statement.replacing(&replace)).collect())
    }

    /// The loop over a whole strip. If that can be vector code, so can the loop over a part of one.
    pub fn whole(&self) -> Stmt {
        self.work(self.number(self.width))
    }

    /// The strips between `before` and `after`; or, for fewer iterations than `fewest`, the loop as written.
    pub fn apply(&self, before: Vec<Stmt>, after: Vec<Stmt>, fewest: Word) -> Vec<Stmt> {
        let (head, span, mut body) = (self.head, self.span, before);
        let [strips, rest] =
            [BinaryOp::Div, BinaryOp::Mod].map(|op| head.trips().combined(op, self.number(self.width)));
        let all_whole = head.counting(self.number(0), strips.clone().offset(-1), vec![self.whole()]);
        body.push(For { index: self.strip.root, ..all_whole }.at(span));
        if rest.constant != Some(0) {
            body.extend([Stmt::assignment(self.strip.clone(), strips, span), self.work(rest)]);
        }
        body.extend(after);
        body.push(Stmt::assignment(self.lane.clone(), head.to.clone(), span));
        let block = Stmt { kind: StmtKind::Block { locals: self.locals.clone(), body }, span };
        let is_long = head.runs().and_then(head.trips().compared(Relation::GreaterOrEqual, self.number(fewest)));
        Stmt::choice(is_long, vec![block], vec![head.clone().at(span)], span)
    }
}

//! Strip mining: a loop becomes a loop over strips, around a loop over the iterations of one strip, its *lanes*.
//!
//! The iterations keep their order, so this is always legal. It helps `a[i] := a[i - 20] + 1`, since no
//! iteration needs another within a strip of 20; and it bounds the room that an outer loop's temporaries need.

use super::vectorise::is_blocking;
use crate::ir::*;
use crate::source::Span;
use crate::transform::draft::Subject;

/// The most iterations that can run at a time, if it is only distant dependences that limit them.
pub fn safe_width(subject: &Subject) -> Option<Word> {
    let blocking = subject.graph.dependences.iter().filter(|it| is_blocking(it));
    let nearest = blocking.map(|it| it.distances[0]).min().flatten();
    nearest.filter(|&distance| distance > 1 && subject.is_innermost() && subject.has_plain_index())
}

pub struct Strips<'a> {
    head: &'a For,
    span: Span,
    width: Word,
    /// The loop's own index, which counts within a strip, and the number of the strip.
    lane: Place,
    strip: Place,
    /// Variables of the loop, with the elements that stand for them in a strip.
    expanded: Vec<(Place, Place)>,
}

impl<'a> Strips<'a> {
    /// Each lane gets its own copy of the `temporaries`, in new arrays.
    pub fn new(
        program: &mut Program,
        routine: RoutineId,
        source: &'a Stmt,
        width: Word,
        temporaries: &[VariableId],
    ) -> Strips<'a> {
        let (head, span) = (source.as_for().expect("only a FOR loop has strips"), source.span);
        let (lane, strip) =
            (program.place(head.index, head.index_span), program.declare(routine, "strip", TypeId::INTEGER, span));
        let expand = |&variable: &VariableId| {
            let Variable { name, ty: element, .. } = program.variables[variable].clone();
            let ty = program.types.add_array((0, width - 1), element);
            let array = program.declare(routine, &format!("each_{name}"), ty, span);
            (program.place(variable, span), array.select(Selector::Index(Expr::load(lane.clone())), element, span))
        };
        let expanded = temporaries.iter().map(expand).collect();
        Strips { head, span, width, lane, strip, expanded }
    }

    fn number(&self, value: Word) -> Expr {
        Expr::integer(value, self.span)
    }

    /// The iterations after the first, in whole strips and the rest.
    fn later(&self, op: BinaryOp) -> Expr {
        self.head.iterations_before(self.head.to.clone()).combined(op, self.number(self.width))
    }

    /// The head of the loop over strips.
    pub fn outer(&self) -> For {
        For { index: self.strip.root, ..self.head.counting(self.number(0), self.later(BinaryOp::Div), Vec::new()) }
    }

    /// A value of the index, moved on by the strips before this one.
    fn in_strip(&self, value: Expr) -> Expr {
        Expr { span: self.span, ..value }.plus(self.width * self.head.step, Expr::load(self.strip.clone()))
    }

    fn is_even(&self) -> bool {
        self.later(BinaryOp::Mod).constant == Some(self.width - 1)
    }

    /// The loop over one strip as the textbooks write it, with its body unchanged, if no bound can overflow.
    pub fn part(&self) -> Option<For> {
        let (For { from, to, .. }, reach) = (self.head, (self.width - 1) * self.head.step);
        to.constant?.checked_add(reach)?;
        let whole = self.in_strip(from.clone().offset(reach));
        let to = if self.is_even() { whole } else { self.head.end_no_later_than(whole) };
        Some(For { from: self.in_strip(from.clone()), to, ..self.head.clone() })
    }

    /// The loop's own work for one strip, with an index that counts from 0.
    pub fn lanes(&self) -> For {
        let For { from, to, step, body, .. } = self.head;
        let strip = Expr::load(self.strip.clone());
        let index = self.in_strip(from.clone()).plus(*step, Expr::load(self.lane.clone()));
        let replace = |place: &Place| match self.expanded.iter().find(|(variable, _)| variable.is_same(place)) {
            Some((_, own)) => Some(Expr::load(own.clone())),
            None => place.is_same(&self.lane).then(|| index.clone()),
        };
        let (whole, left) =
            (self.number(self.width - 1), self.head.iterations_before(to.clone()).plus(-self.width, strip));
        let last = if self.is_even() { whole } else { whole.combined(BinaryOp::Min, left) };
        let hints = self.head.hints;
        For {
            hints,
            ..self.head.counting(self.number(0), last, body.iter().map(|it| it.replacing(&replace)).collect())
        }
    }

    /// The strips around the code for their lanes. Afterwards the index, and the temporaries that `keeps`, get their last values.
    pub fn apply(&self, lanes: Vec<Stmt>, keeps: impl Fn(VariableId) -> bool) -> Vec<Stmt> {
        let (head, span) = (self.head, self.span);
        let mut body = vec![self.outer().with_body(lanes).at(span)];
        for (variable, own) in self.expanded.iter().filter(|it| keeps(it.0.root)) {
            let last = own.replacing(&|_| Some(self.later(BinaryOp::Mod)));
            body.push(Stmt::assignment(variable.clone(), Expr::load(last), span));
        }
        body.push(Stmt::assignment(self.lane.clone(), head.to.clone(), span));
        let locals = [self.strip.root].into_iter().chain(self.expanded.iter().map(|(_, own)| own.root)).collect();
        Stmt::choice(head.runs(), Stmt::block(locals, body, span), Vec::new(), span)
    }
}

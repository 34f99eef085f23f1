//! Searches: loops that leave early, at an iteration that is not known beforehand.
//!
//! Vector code looks at a whole strip of iterations. If none of them would leave, it does their work and moves on;
//! otherwise the loop as written takes over from the start of that strip. Most searches are short, so the first
//! iterations run as written too.
//!
//! The look goes beyond the iteration that leaves, so it must be unable to fail: its subscripts are checked first.

use super::induction::Inductions;
use super::speculation;
use crate::ir::*;
use crate::source::Span;
use crate::transform::draft::Subject;

/// How many iterations run as written before vector code is tried.
pub const SCALAR_START: Word = 32;

/// What an iteration that does not leave is like.
pub struct Usual {
    /// These all hold.
    tests: Vec<Expr>,
    /// With the steps of the counters.
    work: Vec<Stmt>,
}

impl Usual {
    /// For a FOR loop, `counter` takes the place of the index.
    pub fn new(statement: &Stmt, counter: &Place) -> Option<Usual> {
        let (mut tests, body, condition) = match &statement.kind {
            StmtKind::While { condition, body } => {
                (condition.conjuncts().into_iter().cloned().collect(), body.clone(), Some(condition))
            }
            StmtKind::For(head) if head.from.is_pure() => {
                let (next, relation) =
                    (Expr::load(counter.clone()), if head.step > 0 { Relation::Less } else { Relation::Greater });
                let renamed = |it: &Stmt| it.replacing(&edit::value_for(head.index, &next));
                let step = Stmt::assignment(counter.clone(), next.clone().offset(head.step), statement.span);
                // The last iteration is left to the loop itself, which so gives its index its last value.
                (
                    vec![next.clone().compared(relation, head.to.clone())],
                    head.body.iter().map(renamed).chain([step]).collect(),
                    None,
                )
            }
            _ => return None,
        };
        let leaves = |it: &Stmt| match &it.kind {
            StmtKind::Assign { place, value } => {
                value.constant.is_some() && condition.is_some_and(|it| it.mentions(place.root))
            }
            kind => matches!(kind, StmtKind::Goto(_)),
        };
        let work = match &body.first()?.kind {
            StmtKind::If { condition, then, otherwise } if then.iter().any(leaves) => {
                tests.push(condition.clone().negated());
                [otherwise, &body[1..]].concat()
            }
            _ => body,
        };
        let is_plain = tests.iter().all(Expr::is_pure) && work.iter().all(Stmt::is_plain);
        (is_plain && !visit::any_statement(statement.bodies()[0], |it| matches!(it.kind, StmtKind::Label(_))))
            .then_some(Usual { tests, work })
    }

    /// The body of a loop over a strip, for the dependence tests to judge: the look, and then the work.
    pub fn trial(&self, stops: &Place, span: Span) -> Vec<Stmt> {
        let raise = Stmt::assignment(stops.clone(), Expr::literal(1, TypeId::BOOLEAN, span), span);
        let look = |test: &Expr| Stmt {
            kind: StmtKind::If { condition: test.clone().negated(), then: vec![raise.clone()], otherwise: Vec::new() },
            span,
        };
        self.tests.iter().map(look).chain(self.work.iter().cloned()).collect()
    }
}

/// One strip of a search.
pub struct Strip {
    /// The test that it lies within the arrays, and that the counters allow all of it.
    room: Expr,
    /// The look and the work, each over the lanes.
    pub loops: [For; 2],
    advance: Vec<Stmt>,
}

impl Strip {
    /// `subject` is the [trial](Usual::trial) loop, with an index that counts from 1.
    pub fn new(subject: &Subject, usual: &Usual) -> Option<Strip> {
        let (inductions, program) = (Inductions::new(subject, false), subject.region.program);
        let (change, later) = (inductions.removed(subject)?, subject.head.to.constant? - 1);
        let (mut room, mut limits, mut looks, mut bounded) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (test, look) in usual.tests.iter().zip(&change.body) {
            if let Some((counter, step)) = limited(subject, &inductions, test) {
                let last = Expr::load(counter.clone()).offset(step * later);
                limits.push(test.replacing(&|it| it.is_same(counter).then(|| last.clone())));
            } else if subject.is_fixed(test) {
                limits.push(test.clone());
            } else {
                for subscript in speculation::subscripts(subject, test)? {
                    let step = inductions.step(subscript.base.root)?.constant?;
                    room.push(subscript.has_room(program, Expr::load(subscript.base.clone()), step * later, step));
                    bounded.push(subscript.base.root);
                }
                looks.push(look.clone());
            }
        }
        // Only a counter that is known to be a subscript can be moved on without an overflow.
        let mut counters = usual.tests.iter().flat_map(Expr::places).filter(|it| inductions.step(it.root).is_some());
        let is_possible = counters.all(|it| bounded.contains(&it.root)) && !looks.is_empty();
        room.dedup_by(|a, b| a.is_same(b));
        let room = room.into_iter().chain(limits).reduce(Expr::and_then)?;
        let work = change.body[usual.tests.len()..].to_vec();
        let loops = [looks, work].map(|body| For { vector: true, ..subject.head.with_body(body) });
        is_possible.then(|| Strip {
            room,
            loops,
            advance: change.after.iter().map(|it| subject.in_last_iteration(it)).collect(),
        })
    }

    /// The loop over strips.
    fn skip(self, stops: &Place, span: Span) -> Stmt {
        let [look, work] = self.loops.map(|it| Vec::from_iter((!it.body.is_empty()).then(|| it.at(span))));
        let goes_on = Expr::load(stops.clone()).negated();
        let body = [look, Stmt::choice(goes_on.clone(), [work, self.advance].concat(), Vec::new(), span)].concat();
        Stmt { kind: StmtKind::While { condition: goes_on.and_then(self.room), body }, span }
    }

    /// The first iterations, the strips, and the rest as written. In a WHILE, `counter` counts the first.
    pub fn apply(self, statement: &Stmt, counter: &Place, stops: &Place) -> Vec<Stmt> {
        let (span, count) = (statement.span, Expr::load(counter.clone()));
        let (skip, start) = (self.skip(stops, span), Expr::integer(SCALAR_START, span));
        match &statement.kind {
            StmtKind::For(head) => {
                let first = For { to: head.from.clone().offset((SCALAR_START - 1) * head.step), ..head.clone() };
                let resume =
                    Stmt::assignment(counter.clone(), head.from.clone().offset(SCALAR_START * head.step), span);
                let code = vec![resume, first.at(span), skip, For { from: count, ..head.clone() }.at(span)];
                let is_long = head.runs().and_then(head.trips().compared(Relation::Greater, start));
                Stmt::choice(is_long, code, vec![statement.clone()], span)
            }
            StmtKind::While { condition, body } => {
                let body =
                    body.iter().cloned().chain([Stmt::assignment(counter.clone(), count.clone().offset(1), span)]);
                let [is_early, is_long] = [Relation::Less, Relation::Equal]
                    .map(|it| count.clone().compared(it, start.clone()).and_then(condition.clone()));
                let first = Stmt { kind: StmtKind::While { condition: is_early, body: body.collect() }, span };
                let rest = Stmt::choice(is_long, vec![skip, statement.clone()], Vec::new(), span);
                [vec![first], rest].concat()
            }
            _ => unreachable!("no other loop has a usual iteration"),
        }
    }
}

/// The counter, if a test is one that holds until that passes a fixed limit.
fn limited<'e>(subject: &Subject, inductions: &Inductions, test: &'e Expr) -> Option<(&'e Place, Word)> {
    let ExprKind::Binary(BinaryOp::Compare(relation), a, b) = &test.kind else { return None };
    let (counter, side) = if subject.is_fixed(b) { (a, 1) } else { subject.is_fixed(a).then_some((b, -1))? };
    let ExprKind::Load(counter) = &counter.kind else { return None };
    let step = inductions.step(counter.whole()?)?.constant?;
    (relation.holds(0, step * side) && !relation.holds(step * side, 0)).then_some((counter, step))
}

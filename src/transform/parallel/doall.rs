//! Carries out a plan: puts the loop, whole, under a FORALL whose children each run some of its iterations.

use super::axis::{Axis, apart};
use super::choice::{Plan, Shape, WORTHWHILE};
use super::coalescing::Coalescing;
use super::gang::{Gang, number};
use super::schedule::Deal;
use super::team::Load;
use super::wavefront::Wavefront;
use super::work::{self, Estimator};
use crate::depend::alias::Storage;
use crate::ir::visit::Visitor;
use crate::ir::*;
use crate::source::Span;
use crate::transform::planner::Planner;

/// A nest of this many statements is cheap to have twice, and could be slowed down by the call of a block.
const SMALL_NEST: usize = 8;
const GRANULE: Word = 4;

/// A loop's work, as the parent estimates it and offers it to the threads.
struct Offer {
    work: Place,
    assignment: Stmt,
    /// The test that there is enough to share, if there may often be less.
    is_enough: Option<Expr>,
}

/// How the children of the FORALL come by their iterations.
enum Dealer {
    Range(Box<Deal>),
    Waves(Box<Wavefront>),
}

impl Planner<'_> {
    /// The code for a loop. `finish` plans the loops in what a worker runs, if that is still to be done.
    pub(super) fn carry_out(
        &mut self,
        statement: &Stmt,
        plan: &Plan,
        finish: &dyn Fn(&mut Self, &mut Vec<Stmt>),
    ) -> Vec<Stmt> {
        let (written, span) = (statement.as_for().expect("only a FOR is made parallel"), statement.span);
        let outer = Axis::new(self.program, self.routine, written, span, plan.is_steady);
        let nested = plan.way.shape.has_two_loops().then(|| &written.body[0]);
        let inner = nested.and_then(|it| Some(Axis::new(self.program, self.routine, it.as_for()?, it.span, true)));
        let body = nested.map_or(&written.body[..], |it| it.bodies()[0]);
        let settled = outer.whole(inner.as_ref().map_or(body.to_vec(), |inner| vec![inner.whole(body.to_vec())]));
        let outlasts = |axis: &Axis| self.survey.liveness.outlasts(self.program, axis.head.index, span);
        let (is_outer_read, is_inner_read) = (outlasts(&outer), inner.as_ref().is_some_and(outlasts));

        // Where the bounds can be read again, they may say more about the work than the variables that hold them.
        let is_readable =
            plan.is_steady && nested.is_none() && written.from.is_polynomial() && written.to.is_polynomial();
        let whole = if is_readable { statement } else { &settled };
        let offer =
            (self.target.team.is_threads() && !plan.is_forced).then(|| self.offer(plan, whole, written.index_span));
        let work = offer.as_ref().map(|offer| Expr::load(offer.work.clone()));
        let mut code =
            self.gang_up(plan, whole, [&outer, inner.as_ref().unwrap_or(&outer)], body.to_vec(), work, finish);
        let mut is_long = self.fewest_trips(plan, statement).map(|fewest| apart(&outer.range(), fewest - 1));
        if let Some(offer) = offer {
            let is_small = self.survey.is_planned && statement.size() <= SMALL_NEST;
            is_long = is_long.or(offer.is_enough.filter(|_| is_small));
            code.insert(0, offer.assignment);
            code = Stmt::block(vec![offer.work.root], code, written.index_span);
        }
        if let Some(is_long) = is_long {
            let mut alone = vec![settled];
            finish(self, &mut alone);
            code = Stmt::choice(is_long, code, alone, written.index_span);
        }
        if let Some(inner) = inner {
            code = inner.around(code, is_inner_read);
        }
        outer.around(code, is_outer_read)
    }

    /// A loop with none inside it may be so short that even deciding on one worker would slow it down. It is
    /// cheap to have twice, so below this many iterations it runs as it is.
    fn fewest_trips(&self, plan: &Plan, statement: &Stmt) -> Option<Word> {
        let is_innermost = !visit::any_statement(statement.bodies()[0], Stmt::is_loop);
        let pays = |&trips: &Word| {
            self.target.team.doall(&Load { trips: trips as f64, ..plan.load }, false).speedup >= WORTHWHILE
        };
        (1..40)
            .map(|power| 1 << power)
            .find(pays)
            .filter(|&it| it > 2 && is_innermost && plan.load.is_guessed && !plan.is_forced)
    }

    fn gang_up(
        &mut self,
        plan: &Plan,
        settled: &Stmt,
        [outer, inner]: [&Axis; 2],
        body: Vec<Stmt>,
        work: Option<Expr>,
        finish: &dyn Fn(&mut Self, &mut Vec<Stmt>),
    ) -> Vec<Stmt> {
        let mut whole = Gang::new(self.program, self.routine, outer.head.index_span, plan.estimate.most);
        let gang = &mut whole;
        let wanted = self.wanted(plan, gang, work, [outer, inner]);
        // In code that is final, the loop's own bounds cost nothing, and spare the checks of its subscripts.
        let (program, is_planned) = (&mut *self.program, self.survey.is_planned);
        let deal = |program: &mut Program, gang: &mut Gang, range| {
            Deal::new(program, gang, plan.schedule, range, wanted.clone())
        };
        let part = |axis: &Axis, deal: &Deal, body| match deal.ends() {
            [first, last] if (is_planned || plan.needs_bounds) && !first.is_same(&last) => {
                axis.part_within([first, last], body)
            }
            ends => axis.part(ends, body),
        };
        let (nest, dealer) = match &plan.way.shape {
            Shape::Doall => {
                let deal = match plan.slope {
                    Some(slope) => Deal::sloping(program, gang, outer.range(), wanted.clone(), slope),
                    None => deal(program, gang, outer.range()),
                };
                (part(outer, &deal, body), Dealer::Range(deal.into()))
            }
            Shape::Columns => {
                let deal = deal(program, gang, inner.range());
                (outer.whole(vec![part(inner, &deal, body)]), Dealer::Range(deal.into()))
            }
            Shape::Aligned(alignment) => {
                let aligned = alignment.aligned.as_for().expect("it is still a FOR");
                let head = For { to: outer.head.to.clone(), ..aligned.head() };
                let axis = Axis::new(program, self.routine, &head, outer.span, true);
                let deal = deal(program, gang, axis.range());
                (part(&axis, &deal, aligned.body.clone()), Dealer::Range(deal.into()))
            }
            Shape::Coalesced => {
                let coalescing = Coalescing::new(program, gang, outer, inner);
                let deal = deal(program, gang, coalescing.range.clone());
                (coalescing.nest(outer, inner, deal.ends(), body), Dealer::Range(deal.into()))
            }
            Shape::Doacross(doacross) => {
                let deal = deal(program, gang, outer.range());
                let body = doacross.apply(program, gang, &deal, outer.range(), &body);
                (part(outer, &deal, body), Dealer::Range(deal.into()))
            }
            &Shape::Wavefront { skew } => {
                let tiles = [plan.bands, plan.estimate.workers]
                    .map(|most| wanted.clone().combined(BinaryOp::Min, number(most)));
                let wavefront = Wavefront::new(program, gang, [outer, inner], skew, tiles);
                (wavefront.nest(program, gang, [outer, inner], body), Dealer::Waves(wavefront.into()))
            }
        };
        let mut nest = vec![nest];
        gang.privatise(program, outer.head.index);
        if inner.head.index != outer.head.index {
            gang.privatise(program, inner.head.index);
        }
        plan.way.privates.iter().for_each(|private| private.apply(program, gang, &mut nest));
        plan.way.totals.iter().for_each(|total| total.apply(program, gang, &mut nest));
        gang.rename(&mut nest);
        finish(self, &mut nest);
        let nest = without_single_loop(self.program, nest);

        let mut written = settled.clone();
        if let StmtKind::For(head) = &mut written.kind {
            head.hints.scalar = true;
        }
        let rounds = match dealer {
            Dealer::Range(deal) => {
                let forall = deal.forall(self.program, gang, nest, !matches!(plan.way.shape, Shape::Doacross(_)));
                gang.round(forall, &written)
            }
            Dealer::Waves(wavefront) => {
                let tile = gang.chunk(nest);
                let forall = gang.forall(wavefront.workers(), tile, true);
                let round = gang.round(forall, &written);
                vec![wavefront.waves(gang, round)]
            }
        };
        whole.finish(rounds)
    }

    /// How many workers to ask for; for a wavefront, a limit on its bands and its columns. Where the amount of
    /// work is not known before the run, the parent works that out.
    fn wanted(&mut self, plan: &Plan, gang: &mut Gang, work: Option<Expr>, [outer, inner]: [&Axis; 2]) -> Expr {
        let (team, Plan { load, estimate, .. }) = (self.target.team, plan);
        let trips = match (&plan.way.shape, [outer, inner].map(|axis| axis.gap().shifted(1))) {
            (Shape::Columns, [_, inner]) => inner,
            (Shape::Coalesced, [outer, inner]) => outer.times(inner),
            (_, [outer, _]) => outer,
        };
        match (&plan.way.shape, work) {
            (Shape::Wavefront { .. }, Some(work)) => gang.settle(self.program, "bands", team.bands_for(work)),
            (Shape::Wavefront { .. }, None) => number(Word::MAX),
            (Shape::Doacross(_), _) => number(estimate.most),
            (_, Some(work)) => {
                // Blocks are better for being whole vectors, and whole groups of jammed iterations.
                gang.granule =
                    if !load.is_guessed && load.trips as Word >= 4 * GRANULE * estimate.workers { GRANULE } else { 1 };
                team.blocks_for(load, work, trips, estimate.most)
            }
            _ if plan.is_forced => number(estimate.most),
            _ if !load.is_guessed => number(estimate.workers),
            _ => gang.settle(self.program, "wanted", team.processes_for(load, trips, estimate.most)),
        }
    }

    fn offer(&mut self, plan: &Plan, statement: &Stmt, span: Span) -> Offer {
        let effects = self.facts.summaries.gather(self.program, &self.facts.calls, |v| v.statement(statement));
        let can_read = |variable| effects.get(&Storage::Variable(variable)).is_some_and(|effect| !effect.writes);
        let estimator = Estimator::new(self.program, self.survey, self.target).for_threads(plan.load.is_repeated);
        let (estimate, least) =
            (estimator.formula(statement, &can_read), self.target.team.least_work(plan.load.is_repeated));
        let at_least = BinaryOp::RealCompare(Relation::GreaterOrEqual);
        let is_enough = Some(Expr::binary(at_least, estimate.clone(), work::real(least), TypeId::BOOLEAN, span))
            .filter(|test| plan.load.is_repeated && test.constant.is_none());
        let arguments = [work::whole(estimate), number(least as Word)].map(Argument::Value).to_vec();
        let call = ExprKind::Call(Call { callee: Callee::Builtin(Builtin::Offer), arguments, span });
        let work = self.program.declare(self.routine, "work", TypeId::INTEGER, span);
        let assignment = Stmt::assignment(work.clone(), Expr::new(call, TypeId::INTEGER, span), span);
        Offer { work, assignment, is_enough }
    }
}

/// `i := first; ...` in place of `FOR i := first TO first DO ...`, which the planner needed to see.
fn without_single_loop(program: &Program, nest: Vec<Stmt>) -> Vec<Stmt> {
    match &nest[..] {
        [Stmt { kind: StmtKind::For(head), .. }]
            if head.from.is_same(&head.to) && program.variables[head.index].ty == TypeId::INTEGER =>
        {
            let start =
                Stmt::assignment(program.place(head.index, head.index_span), head.from.clone(), head.index_span);
            [&[start], &head.body[..]].concat()
        }
        _ => nest,
    }
}

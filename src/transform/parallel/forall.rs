//! `{$SCHEDULE name}` before a FORALL: one child for each processor, which runs through its share of the values.

use super::gang::{Gang, number};
use super::schedule::{Deal, share};
use crate::ir::edit::{Editor, Rename};
use crate::ir::*;
use crate::source::Span;

/// Rewrites every FORALL that has a schedule, for so many processors. Where they share no memory there is no
/// counter to share, and the parent must hand out the arguments, so there every schedule is `block`.
pub fn follow_schedules(program: &mut Program, processors: u64, is_multicomputer: bool) {
    for routine in program.routines.keys() {
        let mut body = std::mem::take(&mut program.routines[routine].body);
        Scheduler { program, routine, processors: processors as Word, is_multicomputer }.sequence(&mut body);
        program.routines[routine].body = body;
    }
}

struct Scheduler<'a> {
    program: &'a mut Program,
    routine: RoutineId,
    processors: Word,
    is_multicomputer: bool,
}

impl Scheduler<'_> {
    fn sequence(&mut self, body: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(body) {
            statement.bodies_mut().into_iter().for_each(|inner| self.sequence(inner));
            match statement.kind {
                StmtKind::Forall(forall) if let Some(schedule) = forall.schedule => {
                    body.extend(self.rewrite(Forall { schedule: None, ..*forall }, schedule, statement.span));
                }
                _ => body.push(statement),
            }
        }
    }

    fn rewrite(&mut self, forall: Forall, schedule: Schedule, span: Span) -> Vec<Stmt> {
        let mut bounds = Vec::new();
        let mut locals = Vec::new();
        let [from, to] = [("low", &forall.from), ("high", &forall.to)].map(|(name, bound)| {
            if bound.constant.is_some() {
                return bound.clone();
            }
            let place = self.program.declare(self.routine, name, TypeId::INTEGER, span);
            bounds.push(Stmt::assignment(place.clone(), bound.clone(), span));
            locals.push(place.root);
            Expr::load(place)
        });
        let runs = from.clone().compared(Relation::LessOrEqual, to.clone());
        let code = if schedule == Schedule::Block || self.is_multicomputer {
            let grouping = Some(share(to.clone().plus(-1, from.clone()), number(self.processors)));
            vec![Stmt { kind: StmtKind::Forall(Box::new(Forall { from, to, grouping, ..forall })), span }]
        } else {
            self.deal(forall, schedule, [from, to], span)
        };
        bounds.extend(Stmt::choice(runs, code, Vec::new(), span));
        Stmt::block(locals, bounds, span)
    }

    fn deal(&mut self, forall: Forall, schedule: Schedule, range: [Expr; 2], span: Span) -> Vec<Stmt> {
        let program = &mut *self.program;
        let mut gang = Gang::new(program, self.routine, span, self.processors);
        let deal = Deal::new(program, &mut gang, schedule, range, number(self.processors));
        let (private, mut body) = match forall.child.work {
            Work::Statements { private, body } => (private, body),
            Work::Call(call) => (Vec::new(), vec![Stmt { span: call.span, kind: StmtKind::Call(call) }]),
        };
        private.into_iter().for_each(|variable| _ = gang.privatise(program, variable));
        let (_, mut counter) = gang.privatise(program, forall.index);
        // A FORK child may outlive its turn, so then each turn needs an index of its own.
        if visit::any_statement(&body, |it| matches!(it.kind, StmtKind::Fork(_))) {
            let index = program.variables.push(program.variables[counter.root].clone());
            program.variables[counter.root].name = "value".into();
            counter.span = span;
            Rename(&|it| (it == forall.index).then_some(index)).statements(&mut body);
            body.insert(0, gang.assign(&program.place(index, span), Expr::load(counter.clone())));
            body = Stmt::block(vec![index], body, span);
        }
        gang.rename(&mut body);
        let nest = vec![gang.counting(&counter, deal.ends(), body)];
        let forall = deal.forall(program, &mut gang, nest, false);
        gang.finish(vec![Stmt { kind: StmtKind::Forall(Box::new(forall)), span }])
    }
}

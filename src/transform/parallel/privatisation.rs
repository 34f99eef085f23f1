//! Privatisation: a variable that no iteration takes over from another gets a copy in each worker.
//!
//! If the program may read it after the loop, it receives the value that the loop as written would have left.

use super::gang::{Gang, truth};
use super::scratch;
use super::survey::Survey;
use crate::depend::alias::Storage;
use crate::depend::region::{Origin, Region};
use crate::ir::edit::{self, Editor};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;

#[derive(Clone, Copy)]
pub struct Private {
    pub variable: VariableId,
    pub last: Last,
}

/// Where its value after the loop comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Last {
    /// Nothing reads it.
    Unwanted,
    /// The last iteration, like every other, assigns it.
    Final,
    /// Any iteration may be the last to assign it, so the workers note when they do.
    Latest,
    /// It is an array, of which every iteration fills the same part.
    Filled,
}

/// Whether the root loop reaches a variable only by its name, so that it can be given another.
pub fn is_only_named(region: &Region, variable: VariableId) -> bool {
    let (Region { program, facts, .. }, own) = (region, Storage::Variable(variable));
    let mut overlapping = region.accesses.values().filter(|it| region.may_overlap(it.storage, own));
    let calls = visit::calls(|v| v.statements(region.root().bodies()[0]));
    let mut called = calls.iter().flat_map(|call| facts.calls.targets(&call.callee));
    let is_parameter =
        |named, routine| matches!(named, Storage::Variable(it) if program.variables[it].routine == routine);
    let names_it = |&routine: &RoutineId| {
        facts.summaries.of(routine).keys().any(|&named| !is_parameter(named, routine) && region.may_overlap(named, own))
    };
    overlapping.all(|it| it.storage == own && !matches!(it.origin, Origin::Place(place, _) if place.root != variable))
        && !called.any(names_it)
}

impl Private {
    /// A variable that each run of `body` assigns whole before it reads it.
    pub fn temporary(region: &Region, survey: &Survey, body: &[Stmt], variable: VariableId) -> Option<Private> {
        let (program, ty) = (region.program, region.program.variables[variable].ty);
        let is_renewed = is_assigned_first(body, variable).filter(|_| !program.types.is_conformant(ty))?;
        let last = match survey.liveness.outlasts(program, variable, region.root().span) {
            false => Last::Unwanted,
            true if is_renewed => Last::Final,
            true if program.types.is_scalar(ty) => Last::Latest,
            true => return None,
        };
        Some(Private { variable, last })
    }

    /// An array that each iteration of the root loop fills before it reads it.
    pub fn array(region: &Region, survey: &Survey, variable: VariableId) -> Option<Private> {
        let is_array = matches!(region.program.types[region.program.variables[variable].ty], Type::Array { .. });
        let filling = is_array.then(|| scratch::filling(region, variable)).flatten()?;
        if survey.liveness.is_confined(region.program, variable, region.root()) {
            Some(Private { variable, last: Last::Unwanted })
        } else {
            filling.is_uniform.then_some(Private { variable, last: Last::Filled })
        }
    }

    /// Gives the gang's workers their copies, and sees to the last value.
    pub fn apply(self, program: &mut Program, gang: &mut Gang, nest: &mut Vec<Stmt>) {
        let (shared, own) = gang.privatise(program, self.variable);
        let (name, ty) = (program.variables[self.variable].name.clone(), shared.ty);
        let copy = |gang: &Gang, to: &Place, from: &Place| gang.assign(to, Expr::load(from.clone()));
        match self.last {
            Last::Unwanted => {}
            Last::Filled => {
                gang.before_chunk.extend(gang.when(gang.is_final.clone(), vec![copy(gang, &own, &shared)]));
                gang.after_chunk.extend(gang.when(gang.is_final.clone(), vec![copy(gang, &shared, &own)]));
            }
            // By way of another variable, so that this one can stay in the parent's register.
            Last::Final => {
                let kept = gang.shared(program, &format!("last_{name}"), ty);
                gang.after_chunk.extend(gang.when(gang.is_final.clone(), vec![copy(gang, &kept, &own)]));
                gang.after.push(copy(gang, &shared, &kept));
            }
            Last::Latest => {
                let is_set = gang.own(program, &format!("{name}_is_set"), TypeId::BOOLEAN);
                let [kept, set_at] = [(format!("last_{name}"), ty), (format!("{name}_set_at"), TypeId::INTEGER)]
                    .map(|(name, ty)| gang.slots(program, &name, ty));
                let latest = gang.shared(program, &format!("latest_{name}"), TypeId::INTEGER);
                let mark = gang.assign(&is_set, truth(true));
                Marks { variable: self.variable, mark: &mark }.statements(nest);
                let note = vec![
                    copy(gang, &kept.own, &own),
                    gang.assign(&set_at.own, gang.ordinal.clone()),
                    gang.assign(&is_set, truth(false)),
                ];
                gang.after_chunk.extend(gang.when(Expr::load(is_set), note));
                let is_later = Expr::load(set_at.each.clone()).compared(Relation::Greater, Expr::load(latest.clone()));
                let take = vec![copy(gang, &latest, &set_at.each), copy(gang, &shared, &kept.each)];
                gang.gather.extend(gang.when(is_later, take));
            }
        }
    }
}

/// Puts a statement wherever a variable is assigned.
struct Marks<'a> {
    variable: VariableId,
    mark: &'a Stmt,
}

impl Editor for Marks<'_> {
    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(statements) {
            edit::walk_statement(self, &mut statement);
            match &mut statement.kind {
                // Outside the loop, the mark leaves it free to be vector code.
                StmtKind::For(head) if head.index == self.variable && head.runs().is_pure() => {
                    statements.extend(Stmt::choice(head.runs(), vec![self.mark.clone()], Vec::new(), self.mark.span));
                }
                StmtKind::For(head) if head.index == self.variable => head.body.push(self.mark.clone()),
                StmtKind::Assign { place, .. } if place.root == self.variable => statements.push(self.mark.clone()),
                _ => {}
            }
            statements.push(statement);
        }
    }

    fn expression(&mut self, _: &mut Expr) {}
}

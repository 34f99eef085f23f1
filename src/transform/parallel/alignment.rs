//! Alignment: statements are shifted against one another, until every dependence lies within one iteration.
//!
//! In `a[i] := ...; d[i] := a[i - 1]`, the second statement comes to run for `i + 1` beside the first for `i`.
//! The loop grows by as many iterations, in which the statements that have none to do are skipped.

use super::finding::Finding;
use super::gang::truth;
use super::privatisation::Last;
use super::reduction::Care;
use crate::depend::graph::Dependence;
use crate::ir::edit::{self, Editor};
use crate::ir::*;
use crate::transform::only_if;

/// Each iteration of the lead is one more in which something is skipped.
const LONGEST_LEAD: Word = 1000;

pub enum Refusal<'g> {
    /// Its distance varies, or disagrees with those of the others.
    Conflict(&'g Dependence<'g>),
    /// The loop is not plain enough to be shifted.
    Form,
}

pub struct Alignment {
    /// How many iterations each statement runs ahead.
    pub leads: Vec<Word>,
    pub aligned: Stmt,
}

pub fn find<'g>(finding: &Finding<'g>) -> Result<Alignment, Refusal<'g>> {
    let (region, head) = (&finding.graph.region, finding.head);
    let within = finding.graph.dependences.iter().filter(|it| it.level > 0 || !it.is_carried());
    let mut links = Vec::new();
    for dependence in within.chain(finding.carried.iter().copied()) {
        let distance = dependence.distances[0].filter(|&it| it <= LONGEST_LEAD).ok_or(Refusal::Conflict(dependence))?;
        links.push((finding.position(dependence.from), finding.position(dependence.to), distance, dependence));
    }
    let mut leads: Vec<Option<Word>> = vec![None; head.body.len()];
    while let Some(start) = leads.iter().position(Option::is_none) {
        leads[start] = Some(0);
        let mut group = vec![start];
        let next = |leads: &[Option<Word>]| {
            links.iter().find_map(|&(from, to, distance, _)| match (leads[from], leads[to]) {
                (Some(lead), None) => Some((to, lead + distance)),
                (None, Some(lead)) => Some((from, lead - distance)),
                _ => None,
            })
        };
        while let Some((statement, lead)) = next(&leads) {
            leads[*group.push_mut(statement)] = Some(lead);
        }
        let least = group.iter().filter_map(|&it| leads[it]).min().unwrap_or(0);
        group.into_iter().for_each(|it| leads[it] = leads[it].map(|lead| lead - least));
    }
    let leads: Vec<Word> = leads.into_iter().flatten().collect();
    if let Some(link) = links.iter().find(|&&(from, to, distance, _)| leads[to] != leads[from] + distance) {
        return Err(Refusal::Conflict(link.3));
    }
    let is_plain = !finding.has_open_loop()
        && region.program.variables[head.index].ty == TypeId::INTEGER
        && region.loops.values().next().is_some_and(|root| root.is_steady)
        && head.from.constant.is_some_and(|from| i32::try_from(from).is_ok())
        && head.to.is_polynomial()
        && finding.privates.iter().all(|it| it.last == Last::Unwanted)
        && finding.totals.iter().all(|it| it.care != Care::InOrder);
    // The distances on a cycle would add up to more than 0, so there is none, and so there is an order.
    let mut order: Vec<usize> = Vec::new();
    let is_ready =
        |order: &[usize], it| links.iter().all(|link| link.1 != it || link.0 == it || order.contains(&link.0));
    while let Some(next) = (0..leads.len()).find(|it| !order.contains(it) && is_ready(&order, *it)) {
        order.push(next);
    }
    only_if(is_plain && order.len() == leads.len()).ok_or(Refusal::Form)?;
    Ok(Alignment { aligned: shift(region.program, head, &leads, &order).at(region.root().span), leads })
}

fn shift(program: &Program, head: &For, leads: &[Word], order: &[usize]) -> For {
    let (index, longest) = (program.place(head.index, head.index_span), leads.iter().copied().max().unwrap_or(0));
    let [reached, within] = match head.step {
        1 => [Relation::GreaterOrEqual, Relation::LessOrEqual],
        _ => [Relation::LessOrEqual, Relation::GreaterOrEqual],
    };
    let guarded = order.chunk_by(|&a, &b| leads[a] == leads[b]).flat_map(|group| {
        let (lead, now) = (leads[group[0]], Expr::load(index.clone()));
        let own = now.clone().offset(lead * head.step);
        let shifted = |&it: &usize| {
            let mut statement = head.body[it].clone();
            Shift { index: head.index, own: &own }.statement(&mut statement);
            statement
        };
        let [from, to] = [&head.from, &head.to].map(|bound| bound.clone().offset(-lead * head.step));
        let tests = [(lead < longest, reached, from), (lead > 0, within, to)].into_iter().filter(|test| test.0);
        let test = tests.fold(truth(true), |all, (_, relation, end)| all.and_then(now.clone().compared(relation, end)));
        Stmt::choice(test, group.iter().map(shifted).collect(), Vec::new(), head.index_span)
    });
    For { from: head.from.clone().offset(-longest * head.step), ..head.with_body(guarded.collect()) }
}

/// Puts a statement's own iteration for the index, so that `i - 1` becomes `i` rather than `i + 1 - 1`.
struct Shift<'a> {
    index: VariableId,
    own: &'a Expr,
}

impl Editor for Shift<'_> {
    fn expression(&mut self, expression: &mut Expr) {
        let offset = match &expression.kind {
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) if a.as_variable() == Some(self.index) => {
                b.constant.and_then(|it| op.apply(0, it)).and_then(|it| i32::try_from(it).ok())
            }
            _ => (expression.as_variable() == Some(self.index)).then_some(0),
        };
        match offset {
            Some(offset) => *expression = Expr { span: expression.span, ..self.own.clone().shifted(offset.into()) },
            None => edit::walk_expression(self, expression),
        }
    }
}

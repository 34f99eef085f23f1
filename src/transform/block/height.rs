//! Tree-height reduction: `((a + b) + c) + d` becomes `(a + b) + (c + d)`, which takes two steps instead of three.
//!
//! The terms of a sum are paired in the order in which they are ready, as in Huffman's code. A term that an
//! earlier statement has summed is opened up if that helps, so a chain of statements becomes a tree too.

use super::schedule::Schedule;
use crate::depend::graph::{Graph, Kind};
use crate::depend::region::StatementId;
use crate::ir::*;
use crate::transform::only_if;
use cranelift_entity::EntityRef;
use std::collections::BTreeSet;

/// Opening terms copies their work, so it stops at this many.
const MOST_TERMS: usize = 32;
/// No sum of [`MOST_TERMS`] integers this small overflows, however it is grouped.
const SMALL: Word = 1 << 50;

/// Why a tree that could be lower was left as it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    Rounding,
    Overflow,
}

pub struct Lowered {
    pub code: Vec<Stmt>,
    /// The statements that were regrouped, by their positions in the block as it was.
    pub changed: Vec<usize>,
    pub hindered: Vec<(usize, Hindrance)>,
}

#[derive(Clone)]
struct Term {
    value: Expr,
    is_negative: bool,
    /// The statement in whose text it stands.
    at: usize,
}

/// Regroups a block, given its graph. An assignment to one of `temporaries` goes once its readers have opened it up.
pub fn lower(graph: &Graph, code: &[Stmt], temporaries: &[VariableId], may_reorder_reals: bool) -> Lowered {
    let mut tree = Tree { graph, code, schedule: Schedule::new(graph), may_reorder_reals, hindered: BTreeSet::new() };
    let (mut lowered, mut changed) = (Vec::new(), Vec::new());
    for (at, statement) in code.iter().enumerate() {
        let (place, value) = statement.as_assignment().expect("a block is assignments");
        let regrouped = tree.regroup(value, at);
        changed.extend(regrouped.is_some().then_some(at));
        let value = regrouped.unwrap_or_else(|| value.clone());
        tree.schedule.add(&value);
        lowered.push(Stmt::assignment(place.clone(), value, statement.span));
    }
    for at in (0..code.len()).rev() {
        let variable = code[at].as_assignment().and_then(|it| it.0.whole()).filter(|it| temporaries.contains(it));
        let is_read = |code: &[Stmt]| variable.is_some_and(|it| code[at + 1..].iter().any(|later| later.mentions(it)));
        // One that was never read stays, since it may fail.
        if is_read(code) && !is_read(&lowered) {
            lowered.remove(at);
            changed.retain(|&it| it != at);
        }
    }
    Lowered { code: lowered, changed, hindered: tree.hindered.into_iter().collect() }
}

struct Tree<'g> {
    graph: &'g Graph<'g>,
    code: &'g [Stmt],
    schedule: Schedule<'g>,
    may_reorder_reals: bool,
    hindered: BTreeSet<(usize, Hindrance)>,
}

/// The associative operation that an operation is, or is the inverse of.
fn family(op: BinaryOp) -> Option<BinaryOp> {
    use BinaryOp::*;
    match op {
        Add | Sub => Some(Add),
        RealAdd | RealSub => Some(RealAdd),
        Mul | RealMul | And | Or | Xor | Min | Max => Some(op),
        _ => None,
    }
}

impl Tree<'_> {
    /// A value that is ready sooner, if there is one.
    fn regroup(&mut self, value: &Expr, at: usize) -> Option<Expr> {
        let (op, a, b) = match &value.kind {
            _ if value.constant.is_some() => return None,
            ExprKind::Unary(op, a) => return Some(Expr::unary(*op, self.regroup(a, at)?, value.ty, value.span)),
            ExprKind::Binary(op, a, b) => (*op, a, b),
            _ => return None,
        };
        if let Some(lower) = family(op).and_then(|op| self.balance(value, op, at)) {
            return Some(lower);
        }
        let [x, y] = [a, b].map(|operand| self.regroup(operand, at));
        only_if(x.is_some() || y.is_some())?;
        Some(Expr::binary(
            op,
            x.unwrap_or_else(|| (**a).clone()),
            y.unwrap_or_else(|| (**b).clone()),
            value.ty,
            value.span,
        ))
    }

    fn balance(&mut self, value: &Expr, op: BinaryOp, at: usize) -> Option<Expr> {
        let mut terms = Vec::new();
        gather(Term { value: value.clone(), is_negative: false, at }, op, &mut terms);
        let (mut best, mut soonest, mut hindrance) = (None, self.schedule.ready(value), None);
        while terms.len() <= MOST_TERMS {
            let tree = self.pair_up(&terms, op, value);
            if self.schedule.ready(&tree) < soonest {
                match self.hindrance(&terms, op) {
                    None => (soonest, best) = (self.schedule.ready(&tree), Some(tree)),
                    found => hindrance = found,
                }
            }
            let open =
                terms.iter().enumerate().filter_map(|(position, it)| Some((position, self.definition(it, op, at)?)));
            let Some((position, opened)) = open.max_by_key(|it| self.schedule.ready(&terms[it.0].value)) else { break };
            let mut parts = Vec::new();
            gather(opened, op, &mut parts);
            terms.splice(position..=position, parts);
        }
        self.hindered.extend(hindrance.filter(|_| best.is_none()).map(|it| (at, it)));
        best
    }

    fn hindrance(&self, terms: &[Term], op: BinaryOp) -> Option<Hindrance> {
        let is_small = |term: &Term| match &term.value.kind {
            ExprKind::Binary(BinaryOp::Mod | BinaryOp::And, _, limit) => {
                limit.constant.is_some_and(|it| (0..SMALL).contains(&it))
            }
            _ => term.value.constant.is_some_and(|it| (-SMALL..SMALL).contains(&it)),
        };
        match op {
            BinaryOp::RealAdd | BinaryOp::RealMul if !self.may_reorder_reals => Some(Hindrance::Rounding),
            BinaryOp::Add if !terms.iter().all(is_small) => Some(Hindrance::Overflow),
            BinaryOp::Mul => Some(Hindrance::Overflow),
            _ => None,
        }
    }

    /// What an earlier statement has put in a term, if that would have the same value at the statement `user`.
    fn definition(&self, term: &Term, op: BinaryOp, user: usize) -> Option<Term> {
        let ExprKind::Load(place) = &term.value.kind else { return None };
        only_if(!self.graph.region.may_be_remote(place))?;
        let source = self.schedule.sources(place).filter(|it| it.1 < term.at).max_by_key(|it| it.1);
        let (_, at) = source.filter(|it| it.0.is_certain_in(self.graph))?;
        let value = self.code[at].as_assignment()?.1;
        let mut overwrites = self.graph.outgoing(StatementId::new(at + 1)).filter(|it| it.kind == Kind::Anti);
        let is_same_kind = match value.kind {
            ExprKind::Binary(own, ..) if family(own) == Some(op) => true,
            ExprKind::Binary(BinaryOp::Mod | BinaryOp::And, ..) | ExprKind::Load(_) | ExprKind::Literal(..) => true,
            _ => false,
        };
        (is_same_kind && overwrites.all(|it| it.to.index() > user)).then(|| Term { value: value.clone(), at, ..*term })
    }

    fn pair_up(&self, terms: &[Term], op: BinaryOp, like: &Expr) -> Expr {
        let mut ready: Vec<(u32, Term)> = terms.iter().map(|it| (self.schedule.ready(&it.value), it.clone())).collect();
        while ready.len() > 1 {
            let mut order: Vec<usize> = (0..ready.len()).collect();
            order.sort_by_key(|&it| ready[it].0);
            let (first, second) = (order[0].min(order[1]), order[0].max(order[1]));
            let ((late, b), (early, a)) = (ready.remove(second), ready[first].clone());
            let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::RealSub };
            let (own, is_negative) =
                (if a.is_negative == b.is_negative { op } else { inverse }, a.is_negative && b.is_negative);
            let (a, b) = if a.is_negative && !b.is_negative { (b, a) } else { (a, b) };
            let value = Expr::binary(own, a.value, b.value, like.ty, like.span);
            ready[first] = (early.max(late) + 1, Term { value, is_negative, at: a.at });
        }
        ready.remove(0).1.value
    }
}

fn gather(term: Term, op: BinaryOp, terms: &mut Vec<Term>) {
    match term.value.kind {
        ExprKind::Binary(own, a, b) if family(own) == Some(op) && term.value.constant.is_none() => {
            gather(Term { value: *a, is_negative: term.is_negative, at: term.at }, op, terms);
            gather(Term { value: *b, is_negative: term.is_negative != (own != op), at: term.at }, op, terms);
        }
        _ => terms.push(term),
    }
}

//! Two versions of a loop, and a test at run time that chooses between them.
//!
//! `x[i] := x[i + m]` is a recurrence if m < 0, and harmless otherwise. The first version is planned in the
//! knowledge that the test holds; the second is the loop as written. The test evaluates only subscripts that
//! the loop is sure to, so it fails only where the loop would.

use super::vectorise::is_blocking;
use crate::depend::affine::{Affine, Symbol, Symbols, Unknown};
use crate::depend::alias::Storage;
use crate::depend::graph::Dependence;
use crate::depend::pair::Doubt;
use crate::depend::region::{AccessId, Region};
use crate::ir::edit::{self, Editor};
use crate::ir::*;
use crate::transform::draft::Subject;
use std::collections::BTreeSet;

/// More tests than this would cost more than they gain.
const MOST_TESTS: usize = 12;

/// Tests of subscripts, and the pairs of places that do not meet in different iterations if those hold.
#[derive(Default)]
pub struct Guard {
    tests: Vec<Expr>,
    waived: Vec<[Place; 2]>,
}

impl Guard {
    /// What would rule out the dependences that were assumed, and that stand in the way of vector code.
    pub fn new(subject: &Subject) -> Option<Guard> {
        let mut guard = Guard::default();
        let assumed =
            |it: &&Dependence| matches!(it.doubt, Some(Doubt::Value(_) | Doubt::Subscript(_))) && is_blocking(it);
        for dependence in subject.graph.dependences.iter().filter(assumed).filter(|_| subject.is_innermost()) {
            let (Some(source), Some(sink)) =
                [dependence.source, dependence.sink].map(|id| sure_place(subject, id)).into()
            else {
                continue;
            };
            let is_alike = source.without_subscripts().is_same(&sink.without_subscripts());
            let mut tests = source.subscripts().zip(sink.subscripts()).filter_map(|(a, b)| keeps_apart(subject, a, b));
            if let Some(test) = tests.next().filter(|_| is_alike) {
                guard.waived.push([source.clone(), sink.clone()]);
                guard.tests.extend(guard.tests.iter().all(|it| !it.is_same(&test)).then_some(test));
            }
        }
        (1..=MOST_TESTS).contains(&guard.tests.len()).then_some(guard)
    }

    pub fn waives(&self, region: &Region, dependence: &Dependence) -> bool {
        dependence.is_carried()
            && self.waived.iter().any(|[a, b]| region.is_at(dependence.source, a) && region.is_at(dependence.sink, b))
    }

    pub fn test(&self, head: &For) -> Expr {
        self.tests.iter().cloned().fold(head.runs(), Expr::and_then)
    }
}

/// An access's place, if every iteration comes to it.
fn sure_place<'g>(subject: &Subject<'g>, id: AccessId) -> Option<&'g Place> {
    let place = subject.region.accesses[id].place().filter(|it| !it.is_on_heap())?;
    subject.head.always_reaches(place).then_some(place)
}

/// A test that the sink's subscript never has the value that the source's had in an earlier iteration.
fn keeps_apart(subject: &Subject, source: &Expr, sink: &Expr) -> Option<Expr> {
    let (head, lanes) = (subject.head, Lanes::new(subject.region.program, subject.head, BTreeSet::new()));
    let at = |subscript: &Expr, end: &Expr| subscript.replacing(&edit::value_for(head.index, end));
    let is_regular = |it: &Expr| it.is_polynomial() && lanes.is_affine(it) && subject.is_fixed(&at(it, &head.from));
    let (first, ahead, last) = (at(source, &head.from), at(sink, &head.from), at(sink, &head.to));
    let mut symbols = Symbols::default();
    let index = symbols.intern(Symbol::Variable(head.index));
    let forms = [source, sink].map(|it| symbols.form(it));
    let has_unknown_stride = |form: &Affine| {
        let is_moving = |position| matches!(symbols.get(position), Symbol::Term(term) if term.mentions(head.index));
        form.unknowns().any(|it| matches!(it, Unknown::Symbol(position) if is_moving(position)))
    };
    let (stride, gap) = (forms[0].coefficient(index) * i128::from(head.step), forms[1].clone().plus(-1, &forms[0]));
    if !is_regular(source) || !is_regular(sink) || !subject.region.program.types.is_integer(source.ty) {
        None
    } else if forms.iter().any(has_unknown_stride) {
        source.is_same(sink).then(|| first.compared(Relation::NotEqual, last))
    } else if gap.as_constant().is_some() || gap.coefficient(index) != 0 {
        None
    } else if stride == 0 {
        Some(first.compared(Relation::NotEqual, ahead))
    } else {
        // The sink runs ahead of the source, or so far behind that it never gets to where that has started.
        let leads = if stride > 0 { Relation::GreaterOrEqual } else { Relation::LessOrEqual };
        let [is_ahead, is_far] =
            [(ahead, leads), (last, leads.negated())].map(|(it, relation)| it.compared(relation, first.clone()));
        Some(simplified(subject, &symbols, &gap, leads).unwrap_or(is_ahead).or_else(is_far))
    }
}

/// `m >= 0` in place of `1 + m >= 1`.
fn simplified(subject: &Subject, symbols: &Symbols, gap: &Affine, relation: Relation) -> Option<Expr> {
    let [(Unknown::Symbol(position), sign @ (1 | -1))] = *gap.terms() else { return None };
    let (Symbol::Variable(variable), span) = (symbols.get(position), subject.head.index_span) else { return None };
    let [variable, limit] = [
        Expr::load(subject.region.program.place(variable, span)),
        Expr::integer((-gap.constant * sign).try_into().ok()?, span),
    ];
    Some(if sign > 0 { variable.compared(relation, limit) } else { limit.compared(relation, variable) })
}

/// The test that no two of a nest's variables share a word where that matters, if some call makes two do so.
pub fn are_distinct(region: &Region) -> Option<Expr> {
    let span = region.root().span;
    let named = |writes: bool| -> BTreeSet<VariableId> {
        let accesses = region.accesses.values().filter(|it| it.writes || !writes);
        accesses.filter_map(|it| it.storage.variable()).collect()
    };
    let (written, mut all) = (named(true), named(false));
    all.extend(
        region
            .loops
            .values()
            .filter_map(|it| it.head)
            .flat_map(|it| [&it.from, &it.to])
            .flat_map(Expr::places)
            .map(|it| it.root),
    );
    let pairs = written.iter().flat_map(|&a| all.iter().map(move |&b| [a.min(b), a.max(b)]));
    let pairs: BTreeSet<_> =
        pairs.filter(|&[a, b]| a != b && region.may_overlap(Storage::Variable(a), Storage::Variable(b))).collect();
    // The record of a WITH has no name, and neither an index nor a result can be passed by reference.
    let is_nameless = |&it: &VariableId| {
        region.program.variables[it].kind == VariableKind::Alias
            || region.is_index(it)
            || region.program.routines[region.program.variables[it].routine].result == Some(it)
    };
    if pairs.len() > MOST_TESTS || pairs.iter().flatten().any(is_nameless) {
        return None;
    }
    let test = |pair: [VariableId; 2]| {
        let arguments = pair.map(|it| Argument::Reference(region.program.place(it, span))).into();
        Expr::new(
            ExprKind::Call(Call { callee: Callee::Builtin(Builtin::Overlap), arguments, span }),
            TypeId::BOOLEAN,
            span,
        )
        .negated()
    };
    pairs.into_iter().map(test).reduce(Expr::and_then)
}

/// Tells every loop of a nest that its variables have been found distinct.
pub struct Unalias;

impl Editor for Unalias {
    fn statement(&mut self, statement: &mut Stmt) {
        if let StmtKind::For(head) = &mut statement.kind {
            head.hints.unaliased = true;
        }
        edit::walk_statement(self, statement);
    }
}

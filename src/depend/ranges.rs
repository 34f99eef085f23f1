//! The least and the greatest value that each integer variable, or any integer in an array or a record, can ever hold.
//!
//! The pixels of an image may all come from `MOD 256`, or be clamped by an IF. Sums of them then need no check.
//! Every variable starts at zero, and its range grows with each assignment until nothing changes.

use super::alias::{Aliases, Storage};
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;

/// A range that still grows after so many rounds, as a sum's does, is taken to be everything.
const PATIENT_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 12;
/// Only this many recent values are followed, so that a round takes linear time.
const MOST_RECENT: usize = 32;

pub struct Ranges<'a> {
    program: &'a Program,
    aliases: &'a Aliases,
    ever: SecondaryMap<VariableId, Interval>,
    /// Narrower ranges of whole variables, at the statement that a round has come to.
    now: BTreeMap<VariableId, Interval>,
    round: usize,
    has_grown: bool,
}

impl<'a> Ranges<'a> {
    pub fn new(program: &'a Program, aliases: &'a Aliases) -> Ranges<'a> {
        let (mut ever, types) = (SecondaryMap::with_default(Interval::ANY), &program.types);
        let has_variants = types.has_variants();
        for (id, Variable { ty, kind, routine, .. }) in program.variables.iter() {
            // In a variant, any value may be taken for an integer; and a file's buffer changes by itself.
            let is_plain = types.resource(*ty).is_none() && (types.is_scalar(*ty) || !has_variants);
            if is_plain && *kind == VariableKind::Own && !program.routines[*routine].signature.parameters.contains(&id)
            {
                ever[id] = 0.into();
            }
        }
        let mut ranges = Ranges { program, aliases, ever, now: BTreeMap::new(), round: 0, has_grown: true };
        while std::mem::take(&mut ranges.has_grown) {
            if ranges.round == MOST_ROUNDS {
                ranges.ever.clear();
                break;
            }
            for routine in program.routines.values() {
                ranges.statements(&routine.body);
                ranges.now.clear();
            }
            ranges.round += 1;
        }
        ranges
    }

    pub fn of(&self, place: &Place) -> Interval {
        let ever = |storage| if let Storage::Variable(it) = storage { self.ever[it] } else { Interval::ANY };
        let anywhere = || self.aliases.resolve(Storage::named_by(place)).map(ever).reduce(Interval::union);
        place.whole().and_then(|it| self.now.get(&it).copied()).or_else(anywhere).unwrap_or(Interval::ANY)
    }

    fn value(&self, value: &Expr) -> Interval {
        match &value.kind {
            _ if let Some(constant) = value.constant => constant.into(),
            ExprKind::Load(place) => self.of(place),
            ExprKind::Narrow(_) => {
                self.program.types.range(value.ty).map_or(Interval::ANY, |(low, high)| Interval::new(low, high))
            }
            ExprKind::Unary(UnaryOp::Ord | UnaryOp::Chr, a) => self.value(a),
            ExprKind::Unary(op, a) => self.value(a).unary(*op).values,
            ExprKind::Binary(op, a, b) => self.value(a).binary(*op, self.value(b)).values,
            _ => Interval::ANY,
        }
    }

    fn assign(&mut self, place: &Place, range: Interval) {
        for storage in self.aliases.resolve(Storage::named_by(place)) {
            let Storage::Variable(variable) = storage else { continue };
            let joined = self.ever[variable].union(range);
            if joined != self.ever[variable] {
                self.ever[variable] = if self.round < PATIENT_ROUNDS { joined } else { Interval::ANY };
                self.has_grown = true;
            }
            self.now.remove(&variable);
        }
        if let Some(variable) = place.whole() {
            self.note(variable, range);
        }
    }

    fn note(&mut self, variable: VariableId, range: Interval) {
        let Variable { kind, ty, .. } = self.program.variables[variable];
        if kind == VariableKind::Own && self.program.types.is_integer(ty) {
            if self.now.len() == MOST_RECENT {
                self.now.pop_first();
            }
            self.now.insert(variable, range);
        }
    }

    /// Narrows a variable by what a comparison with it has given.
    fn assume(&mut self, condition: &Expr, holds: bool) {
        let ExprKind::Binary(BinaryOp::Compare(relation), a, b) = &condition.kind else { return };
        if let Some(variable) = a.as_variable().filter(|_| condition.is_pure()) {
            let narrower = self.value(a).such_that(if holds { *relation } else { relation.negated() }, self.value(b));
            self.note(variable, narrower);
        }
    }
}

impl<'v> Visitor<'v> for Ranges<'_> {
    fn statement(&mut self, statement: &'v Stmt) {
        // A call may change any variable, and so may whatever runs before a label, a loop's next round or a child.
        let is_straight = matches!(statement.kind, StmtKind::Assign { .. } | StmtKind::If { .. });
        match &statement.kind {
            StmtKind::Assign { place, value } => {
                self.expression(value);
                visit::walk_place(self, place);
                self.assign(place, self.value(value));
            }
            StmtKind::If { condition, then, otherwise } => {
                self.expression(condition);
                let before = self.now.clone();
                let [first, second] = [(true, then), (false, otherwise)].map(|(holds, arm)| {
                    self.now.clone_from(&before);
                    self.assume(condition, holds);
                    arm.iter().for_each(|it| self.statement(it));
                    std::mem::take(&mut self.now)
                });
                self.now =
                    first.into_iter().filter_map(|(it, range)| Some((it, range.union(*second.get(&it)?)))).collect();
            }
            StmtKind::For(For { index, index_span, from, to, body, .. }) => {
                [from, to].into_iter().for_each(|bound| self.expression(bound));
                self.assign(&self.program.place(*index, *index_span), self.value(from).union(self.value(to)));
                self.statements(body);
            }
            _ => {
                self.now.clear();
                visit::walk_statement(self, statement);
            }
        }
        if !is_straight {
            self.now.clear();
        }
    }

    fn statements(&mut self, statements: &'v [Stmt]) {
        self.now.clear();
        statements.iter().for_each(|statement| self.statement(statement));
    }

    /// What READ assigns.
    fn place(&mut self, place: &'v Place, usage: Use) {
        visit::walk_place(self, place);
        if usage == Use::Write {
            self.assign(place, Interval::ANY);
        }
    }

    fn call(&mut self, call: &'v Call) {
        visit::walk_call(self, call);
        for argument in &call.arguments {
            if let (Argument::Reference(place), Callee::Builtin(_)) = (argument, call.callee) {
                self.assign(place, Interval::ANY);
            }
        }
        self.now.clear();
    }
}

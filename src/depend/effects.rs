//! What a routine, or any piece of code, reads and writes, with all that it calls.

use super::alias::Storage;
use super::calls::CallGraph;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A routine that touches more variables than this is taken to touch all, or a long chain of calls would
/// take time in its square.
const MOST_LISTED: usize = 200;

/// The effect on each variable by the name that the code uses: a VAR parameter is not resolved.
pub type Effects = BTreeMap<Storage, Effect>;

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub reads: bool,
    pub writes: bool,
    /// The subscripts on which all the accesses agree. `a[i, j]` and `a[i, j + 1]` agree on the first,
    /// so code that only does that keeps to row `i`.
    pub pins: Vec<Pin>,
}

/// "The selector at this position is this variable plus this constant."
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pin {
    pub position: usize,
    pub variable: VariableId,
    pub offset: Word,
}

/// What a call of each routine does to what is declared outside it, and to its VAR parameters.
pub struct Summaries {
    of: SecondaryMap<RoutineId, Effects>,
}

impl Summaries {
    pub fn new(program: &Program, calls: &CallGraph) -> Summaries {
        // A routine that is passed carries its surroundings along, so any activation may touch them.
        let mut is_exposed = SecondaryMap::<RoutineId, bool>::new();
        for &passed in &calls.passed {
            let parent = |&id: &RoutineId| program.routines[id].parent;
            std::iter::successors(parent(&passed), parent).for_each(|id| is_exposed[id] = true);
        }
        let mut summaries = Summaries { of: SecondaryMap::new() };
        calls.solve(|id| {
            let mut effects = summaries.gather(program, calls, |v| v.statements(&program.routines[id].body));
            let is_own = |variable: VariableId| program.variables[variable].routine == id;
            // A pin outlives the call only on a value parameter that still holds its argument.
            let changed = effects.iter().filter(|(_, effect)| effect.writes).map(|(&storage, _)| storage);
            let changed: rustc_hash::FxHashSet<Storage> = changed.collect();
            effects.retain(|&storage, effect| {
                effect.pins.retain(|pin| {
                    program.routines[id].signature.parameters.contains(&pin.variable)
                        && program.variables[pin.variable].kind == VariableKind::Own
                        && !changed.contains(&Storage::Variable(pin.variable))
                });
                match storage {
                    Storage::Variable(v) if is_own(v) => {
                        is_exposed[id] || program.variables[v].kind == VariableKind::Reference
                    }
                    _ => true,
                }
            });
            if effects.len() > MOST_LISTED || effects.contains_key(&Storage::Anything) {
                effects = Effects::from([(Storage::Anything, plain(true, true))]);
            }
            std::mem::replace(&mut summaries.of[id], effects) != summaries.of[id]
        });
        summaries
    }

    pub fn of(&self, routine: RoutineId) -> &Effects {
        &self.of[routine]
    }

    /// The effects of the code that `visit` shows to the visitor, less those on variables declared in it.
    pub fn gather<'a>(
        &'a self,
        program: &'a Program,
        calls: &'a CallGraph,
        visit: impl FnOnce(&mut Gather<'a>),
    ) -> Effects {
        let mut gather =
            Gather { program, calls, summaries: self, effects: Effects::new(), withs: FxHashMap::default() };
        visit(&mut gather);
        gather.effects
    }
}

pub struct Gather<'a> {
    program: &'a Program,
    calls: &'a CallGraph,
    summaries: &'a Summaries,
    effects: Effects,
    /// The record of each WITH inside the code.
    withs: FxHashMap<VariableId, &'a Place>,
}

impl<'a> Gather<'a> {
    fn add(&mut self, storage: Storage, effect: Effect) {
        let Some(known) = self.effects.get_mut(&storage) else {
            self.effects.insert(storage, effect);
            return;
        };
        known.reads |= effect.reads;
        known.writes |= effect.writes;
        known.pins.retain(|pin| effect.pins.contains(pin));
    }

    /// Adds an effect on a place. Its pins are counted from the place's end.
    fn add_within(&mut self, place: &Place, mut effect: Effect) {
        let mut storage = Storage::Variable(place.root);
        let mut steps = &place.steps[..];
        // Each pointer on the way is read, and what follows it is on the heap.
        while let Some(at) = steps.iter().position(|step| matches!(step.selector, Selector::Target)) {
            self.add_named(storage, Effect { reads: true, writes: false, pins: pins(&steps[..at]).collect() });
            (storage, steps) = (Storage::Heap, &steps[at + 1..]);
        }
        effect.pins.iter_mut().for_each(|pin| pin.position += steps.len());
        effect.pins.extend(pins(steps));
        // Variants lie over one another, so equal subscripts in two of them say nothing about the words.
        if let Some(variant) = steps.iter().position(|step| self.enters_variant(step)) {
            effect.pins.retain(|pin| pin.position < variant);
        }
        self.add_named(storage, effect);
    }

    fn enters_variant(&self, step: &Step) -> bool {
        matches!((&step.selector, &self.program.types[step.of]),
            (Selector::Field(position), Type::Record(record)) if !record.shape.fixed.contains(position))
    }

    fn add_named(&mut self, storage: Storage, mut effect: Effect) {
        match storage {
            Storage::Variable(alias) if self.withs.contains_key(&alias) => {
                return self.add_within(self.withs[&alias], effect);
            }
            Storage::Variable(_) => {}
            Storage::Heap | Storage::Anything => effect.pins.clear(),
        }
        self.add(storage, effect);
    }

    fn forget(&mut self, variables: &[VariableId]) {
        variables.iter().for_each(|&variable| _ = self.effects.remove(&Storage::Variable(variable)));
    }

    /// Adds what the routine called does, without the evaluation of its arguments.
    pub fn callee(&mut self, call: &Call) {
        self.calls.targets(&call.callee).iter().for_each(|&routine| self.enter(routine, &call.arguments));
    }

    /// Adds a routine's summary, in terms of the call's arguments.
    fn enter(&mut self, routine: RoutineId, arguments: &[Argument]) {
        let parameters = &self.program.routines[routine].signature.parameters;
        let argument = |variable| arguments.get(parameters.iter().position(|&parameter| parameter == variable)?);
        for (&storage, effect) in self.summaries.of(routine) {
            let rebound = effect.pins.iter().filter_map(|pin| match argument(pin.variable)? {
                Argument::Value(value) => {
                    let (variable, offset) = variable_plus_constant(value)?;
                    Some(Pin { position: pin.position, variable, offset: offset.checked_add(pin.offset)? })
                }
                _ => None,
            });
            let effect = Effect { pins: rebound.collect(), ..*effect };
            if let Storage::Variable(variable) = storage
                && let Some(Argument::Reference(place)) = argument(variable)
            {
                self.add_within(place, effect);
            } else {
                self.add(storage, effect);
            }
        }
    }
}

fn pins(steps: &[Step]) -> impl Iterator<Item = Pin> {
    steps.iter().enumerate().filter_map(|(position, step)| match &step.selector {
        Selector::Index(index) => {
            variable_plus_constant(index).map(|(variable, offset)| Pin { position, variable, offset })
        }
        _ => None,
    })
}

fn variable_plus_constant(expression: &Expr) -> Option<(VariableId, Word)> {
    match &expression.kind {
        ExprKind::Load(place) => Some((place.whole()?, 0)),
        ExprKind::Narrow(inner) => variable_plus_constant(inner),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
            let constant = b.constant?;
            let (variable, offset) = variable_plus_constant(a)?;
            Some((variable, op.apply(offset, constant)?))
        }
        _ => None,
    }
}

fn plain(reads: bool, writes: bool) -> Effect {
    Effect { reads, writes, pins: Vec::new() }
}

impl<'a> Visitor<'a> for Gather<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::For(For { index, .. }) => self.add(Storage::Variable(*index), plain(false, true)),
            StmtKind::With { alias, record, .. } => _ = self.withs.insert(*alias, record),
            _ => {}
        }
        visit::walk_statement(self, statement);
        match &statement.kind {
            StmtKind::Block { locals, .. } => self.forget(locals),
            StmtKind::Forall(forall) => self.forget(&[forall.index]),
            _ => {}
        }
    }

    fn work(&mut self, work: &'a Work) {
        visit::walk_work(self, work);
        if let Work::Statements { private, .. } = work {
            self.forget(private);
        }
    }

    fn place(&mut self, place: &'a Place, usage: Use) {
        visit::walk_place(self, place);
        // Using a file changes its buffer variable.
        let is_file = self.program.types.component(place.ty).is_some();
        if usage != Use::Reference || is_file || place.is_on_heap() {
            self.add_within(place, plain(usage == Use::Read || is_file, usage == Use::Write || is_file));
        }
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        let Callee::Builtin(builtin) = call.callee else { return self.callee(call) };
        let mut places = call.arguments.iter().filter_map(|argument| match argument {
            Argument::Reference(place) => Some(place),
            _ => None,
        });
        use Builtin::*;
        match builtin {
            Dispose => self.add(Storage::Heap, plain(false, true)),
            New | Pack | Unpack => places.for_each(|place| self.add_within(place, plain(true, true))),
            Atomic(op) => places.next().into_iter().for_each(|it| self.add_within(it, plain(true, op.may_write()))),
            // The visit to a file has noted its use, and only the runtime looks inside a channel or a lock.
            Reset | Rewrite | Get | Put | Page | Eof | Eoln | Send | Receive | Ready | Lock | Unlock => {}
            Join | Duration | Clock | SeqTime | SeqOn | SeqOff | Processor | Process | Overlap | Offer => {}
        }
    }
}

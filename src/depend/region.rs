//! A loop and all that is in it, laid out for testing: its loops, its statements, and each statement's
//! accesses to memory, with their subscripts as affine forms.

use super::Facts;
use super::affine::{Affine, Number, Symbol, Symbols, Unknown};
use super::alias::{Storage, is_second_name};
use super::barrier::Barrier;
use super::effects::Effect;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::ops::Range;

/// Testing takes time in the square of a loop's size, so a loop beyond these is not tested as a whole.
pub const MOST_LOOPS_DEEP: usize = 8;
pub const MOST_STATEMENTS: usize = 500;

/// Numbered in the order of the source, so the loop itself is the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StatementId(u32);
entity_impl!(StatementId, "statement");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AccessId(u32);
entity_impl!(AccessId, "access");

impl StatementId {
    pub const ROOT: StatementId = StatementId(0);
}

impl LoopId {
    pub const ROOT: LoopId = LoopId(0);
}

/// Loops that lie one inside another, outermost first. A position here is a loop's *depth*.
pub type Loops = SmallVec<[LoopId; MOST_LOOPS_DEEP]>;

pub struct Region<'a> {
    pub program: &'a Program,
    pub facts: &'a Facts,
    pub statements: PrimaryMap<StatementId, Statement<'a>>,
    pub loops: PrimaryMap<LoopId, Loop<'a>>,
    /// In the order in which one iteration makes them.
    pub accesses: PrimaryMap<AccessId, Access<'a>>,
    pub symbols: Symbols<'a>,
    /// The indices of the loops around the region.
    pub outer_indices: Vec<Unknown>,
    /// Forms that the bounds of those loops keep at 0 or above.
    pub given: Vec<Affine>,
    /// How many levels of loops are of interest, from the outermost. No dependence within those is looked for.
    pub levels: usize,
    is_unaliased: bool,
}

pub struct Statement<'a> {
    pub source: &'a Stmt,
    /// The statement that holds it, and in which of its bodies.
    pub parent: Option<(StatementId, usize)>,
    pub children: Vec<StatementId>,
    pub loops: Loops,
    /// The loop that it is, if it is one.
    pub as_loop: Option<LoopId>,
    pub accesses: Vec<AccessId>,
    pub barrier: Option<(Barrier, Option<Callee>)>,
}

pub struct Loop<'a> {
    pub statement: StatementId,
    /// A WHILE or REPEAT has no head, and none of what follows from one.
    pub head: Option<&'a For>,
    pub from: Option<Form>,
    pub to: Option<Form>,
    /// Forms that are 0 or above in every iteration. A bound that is a MIN or a MAX gives one for each operand.
    pub limits: Vec<Form>,
    /// The index never leaves this range.
    pub range: (Number, Number),
    /// Whether only the head assigns the index. A routine that the body calls might too.
    pub owns_index: bool,
    /// Whether, besides, the bounds would have the same values if they were evaluated again afterwards.
    pub is_steady: bool,
    written: FxHashSet<Storage>,
}

pub struct Access<'a> {
    pub statement: StatementId,
    pub loops: Loops,
    pub storage: Storage,
    pub writes: bool,
    pub origin: Origin<'a>,
    /// The way from the variable to the part that is touched.
    pub path: Vec<Part<'a>>,
    /// How many of the loops, from the outermost, make the variable anew in each iteration.
    pub renewed: usize,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The place, or its first so many steps: a pointer on the way to it.
    Place(&'a Place, usize),
    /// Something that the routine called does.
    Call(&'a Call),
    /// A FOR assigns its index.
    Head,
}

#[derive(Clone)]
pub enum Part<'a> {
    /// An element of an array with this index type. A called routine's subscript has no `source`.
    Element {
        index: TypeId,
        form: Option<Form>,
        source: Option<&'a Expr>,
    },
    Field {
        record: TypeId,
        position: usize,
    },
}

/// An affine form, and how far its symbols can be trusted to keep their values.
#[derive(Clone, Debug)]
pub struct Form {
    pub affine: Affine,
    /// How many loops, from the outermost, have an index inside a symbol, as `k[i]` has.
    indexed: usize,
    /// How many loops, from the outermost, assign to something that a symbol reads.
    assigned: usize,
}

impl Form {
    /// Whether its symbols are the same for two accesses that share `common` loops, and are in the
    /// same iteration of the first `level` of those.
    pub fn holds_at(&self, level: usize, common: usize) -> bool {
        self.indexed <= level && self.assigned <= level && self.assigned < common
    }
}

impl Loop<'_> {
    pub fn step(&self) -> Number {
        self.head.map_or(1, |head| head.step.into())
    }

    /// Whether its bounds stay the same through a whole run of the loop at `depth` around it.
    pub fn is_fixed_from(&self, depth: usize) -> bool {
        let moves = |unknown| matches!(unknown, Unknown::Index(own) if own >= depth);
        let is_fixed = |form: &Form| form.holds_at(depth, depth + 1) && !form.affine.unknowns().any(moves);
        [&self.from, &self.to].into_iter().all(|bound| bound.as_ref().is_some_and(is_fixed))
    }

    /// The number of iterations, if it is known before the run.
    pub fn trips(&self) -> Option<Number> {
        let span = self.to.as_ref()?.affine.clone().plus(-1, &self.from.as_ref()?.affine).as_constant()?;
        Some((span * self.step() + 1).max(0))
    }

    /// The most iterations that its limits allow, if they set any.
    pub fn most_trips(&self) -> Option<u64> {
        let pairs = self.limits.iter().flat_map(|a| self.limits.iter().map(|b| a.affine.clone().plus(1, &b.affine)));
        let widths = pairs.filter_map(|sum| sum.as_constant()).chain([self.range.1 - self.range.0]);
        widths.min().and_then(|width| (width + 1).max(0).try_into().ok())
    }

    /// Whether its body assigns a variable under that name.
    pub fn assigns_by_name(&self, variable: VariableId) -> bool {
        self.written.contains(&Storage::Variable(variable))
    }
}

impl<'a> Access<'a> {
    pub fn is_scalar_variable(&self, program: &Program) -> bool {
        matches!(self.storage, Storage::Variable(it) if program.types.is_scalar(program.variables[it].ty))
    }

    pub fn place(&self) -> Option<&'a Place> {
        match self.origin {
            Origin::Place(place, _) => Some(place),
            _ => None,
        }
    }

    /// The pointer to the object that it touches, if its place has one.
    pub fn pointer(&self, program: &Program) -> Option<Place> {
        let Origin::Place(place, taken) = self.origin else { return None };
        let last = place.steps[..taken].iter().rposition(|step| matches!(step.selector, Selector::Target))?;
        let pointer = Place { steps: place.steps[..last].to_vec(), ty: place.steps[last].of, ..*place };
        (program.variables[place.root].kind != VariableKind::Alias).then_some(pointer)
    }
}

impl<'a> Region<'a> {
    /// Lays out a loop, unless it is too large. The loops of `enclosing` lie around it, and are steady.
    pub fn new(program: &'a Program, facts: &'a Facts, enclosing: &'a [For], root: &'a Stmt) -> Option<Region<'a>> {
        measure(root, MOST_LOOPS_DEEP, MOST_STATEMENTS)?;
        let mut region = Region {
            program,
            facts,
            statements: PrimaryMap::new(),
            loops: PrimaryMap::new(),
            accesses: PrimaryMap::new(),
            symbols: Symbols::default(),
            outer_indices: Vec::new(),
            given: Vec::new(),
            levels: usize::MAX,
            is_unaliased: root.as_for().is_some_and(|head| head.hints.unaliased),
        };
        for head in enclosing {
            let index = region.symbols.intern(Symbol::Variable(head.index));
            for (sign, bound) in head.limits() {
                region.given.push(Affine::from(index).plus(-1, &region.symbols.form(bound)).times(sign.into()));
            }
            region.outer_indices.push(index);
        }
        let (declared, withs) = Default::default();
        let mut builder = Builder { region, within: None, open: Loops::new(), declared, withs };
        builder.statement(root);
        Some(builder.region)
    }

    /// A statement and all that lie in it.
    pub fn subtree(&self, root: StatementId) -> impl Iterator<Item = StatementId> + use<> {
        let last = std::iter::successors(Some(root), |&id| self.statements[id].children.last().copied()).last();
        (root.0..=last.unwrap_or(root).0).map(StatementId)
    }

    /// The loop that the region is.
    pub fn root(&self) -> &'a Stmt {
        self.statements[StatementId::ROOT].source
    }

    /// The accesses of a statement and of all that lie in it.
    pub fn accesses_in(&self, root: StatementId) -> impl Iterator<Item = &Access<'a>> {
        self.subtree(root).flat_map(|id| &self.statements[id].accesses).map(|&id| &self.accesses[id])
    }

    /// Whether a loop may change some storage, as its index or in its body.
    pub fn assigns(&self, id: LoopId, storage: Storage) -> bool {
        let it = &self.loops[id];
        let index = it.head.map(|head| Storage::Variable(head.index));
        it.written.iter().chain(&index).any(|&written| self.may_overlap(written, storage))
    }

    /// On a multicomputer, a VAR parameter may be remote, and then be written but not read. A rewrite must
    /// neither add a read of such a place nor spare one.
    pub fn may_be_remote(&self, place: &Place) -> bool {
        is_second_name(self.program, place.root) && self.facts.creates[RoutineId::MAIN]
    }

    /// Whether another process may change a place while the loop runs.
    pub fn may_be_shared(&self, place: &Place) -> bool {
        let owner = |storage| {
            if let Storage::Variable(it) = storage { self.program.variables[it].routine } else { RoutineId::MAIN }
        };
        let is_fixed = self.program.variables[place.root].kind == VariableKind::Fixed;
        !is_fixed && self.facts.aliases.resolve(Storage::named_by(place)).any(|it| self.facts.creates[owner(it)])
    }

    /// Whether the two lie in different arms of one IF or CASE.
    pub fn are_alternatives(&self, a: StatementId, b: StatementId) -> bool {
        let arms =
            |of: StatementId| std::iter::successors(self.statements[of].parent, |up| self.statements[up.0].parent);
        let shared = arms(a).find_map(|x| arms(b).find(|y| y.0 == x.0).map(|y| x.1 != y.1));
        shared.unwrap_or(false)
    }

    /// The words of a record that a field takes.
    pub fn extent(&self, record: TypeId, position: usize) -> Range<u64> {
        let field = self.program.field(record, position);
        field.offset..field.offset + self.program.types.words(field.ty)
    }

    pub fn may_overlap(&self, a: Storage, b: Storage) -> bool {
        let is_shifty = |storage| match storage {
            Storage::Variable(id) => is_second_name(self.program, id),
            other => other == Storage::Anything,
        };
        if let (Storage::Variable(x), Storage::Variable(y), true) = (a, b, self.is_unaliased) {
            return x == y;
        }
        a == b || ((is_shifty(a) || is_shifty(b)) && self.facts.aliases.may_overlap(self.program, a, b))
    }
}

/// What is left of a budget of statements after this one, if it fits that and has no more loops than `depth`.
fn measure(statement: &Stmt, depth: usize, budget: usize) -> Option<usize> {
    let depth = depth.checked_sub(statement.is_loop().into())?;
    statement.bodies().into_iter().flatten().try_fold(budget.checked_sub(1)?, |left, inner| measure(inner, depth, left))
}

struct Builder<'a> {
    region: Region<'a>,
    /// The statement being read, and how many of its bodies have been.
    within: Option<(StatementId, usize)>,
    open: Loops,
    /// For each variable that is declared in the region, the number of loops around its declaration.
    declared: FxHashMap<VariableId, usize>,
    /// The record of each WITH in the region.
    withs: FxHashMap<VariableId, (Storage, Vec<Part<'a>>)>,
}

impl<'a> Builder<'a> {
    fn current(&self) -> StatementId {
        self.within.map_or(StatementId::ROOT, |(statement, _)| statement)
    }

    /// The depth of the open loop that counts in this variable.
    fn counter(&self, variable: VariableId) -> Option<usize> {
        let counts = |it: &Loop| it.owns_index && it.head.is_some_and(|head| head.index == variable);
        self.open.iter().position(|&id| counts(&self.region.loops[id]))
    }

    /// Builds a form by `build`, which names its unknowns through the function that it is given.
    fn form(&mut self, build: impl FnOnce(&mut dyn FnMut(Symbol<'a>) -> Unknown) -> Affine) -> Form {
        let (mut indexed, mut assigned) = (0, 0);
        let affine = build(&mut |symbol| {
            let reads = match symbol {
                Symbol::Variable(variable) => match self.counter(variable) {
                    Some(depth) => return Unknown::Index(depth),
                    None => vec![(variable, false)],
                },
                Symbol::Term(term) => {
                    assigned = if term.is_pure() { assigned } else { usize::MAX };
                    term.places().iter().map(|place| (place.root, place.is_on_heap())).collect()
                }
            };
            for (variable, is_on_heap) in reads {
                if let Some(depth) = self.counter(variable) {
                    indexed = indexed.max(depth + 1);
                    continue;
                }
                let changes = |&id: &LoopId| {
                    self.region.assigns(id, Storage::Variable(variable))
                        || (is_on_heap && self.region.assigns(id, Storage::Heap))
                };
                let loops = self.open.iter().rposition(changes).map_or(0, |depth| depth + 1);
                assigned = assigned.max(loops).max(self.declared.get(&variable).copied().unwrap_or(0));
            }
            self.region.symbols.intern(symbol)
        });
        Form { affine, indexed, assigned }
    }

    fn form_of(&mut self, expression: &'a Expr) -> Form {
        self.form(|mut leaf| Affine::of(expression, &mut leaf))
    }

    fn open_loop(&mut self, statement: &'a Stmt) {
        let Region { program, facts, .. } = self.region;
        let head = statement.as_for();
        let effects = facts.summaries.gather(program, &facts.calls, |v| match head {
            Some(head) => v.statements(&head.body),
            None => v.statement(statement),
        });
        let written = effects.into_iter().filter(|(_, effect)| effect.writes).map(|(storage, _)| storage).collect();
        let (statement, range) = (self.current(), (Word::MIN.into(), Word::MAX.into()));
        let opened = Loop {
            statement,
            head,
            from: None,
            to: None,
            limits: Vec::new(),
            range,
            owns_index: false,
            is_steady: false,
            written,
        };
        let (depth, id) = (self.open.len(), self.region.loops.push(opened));
        self.region.statements[statement].as_loop = Some(id);
        self.open.push(id);
        let Some(head) = head else { return };

        // A bound that the loop itself changes says nothing about the index later on.
        let [from, to] =
            [&head.from, &head.to].map(|bound| Some(self.form_of(bound)).filter(|it| it.assigned <= depth));
        let ((mut low, mut high), mut limits) = (range, Vec::new());
        let starts_at_one = head.limits().iter().any(|(sign, bound)| *sign > 0 && bound.constant >= Some(1));
        for (sign, bound) in head.limits() {
            let Some(form) = Some(self.form_of(bound)).filter(|it| it.assigned <= depth) else { continue };
            let (least, most) = self.extremes(&form.affine);
            (low, high) = if sign > 0 { (low.max(least), high) } else { (low, high.min(most)) };
            let affine = Affine::from(Unknown::Index(depth)).plus(-1, &form.affine).times(sign.into());
            limits.push(Form { affine, ..form });
            // From 1 on, `i <= n DIV 2` is `2 * i <= n`.
            if let ExprKind::Binary(BinaryOp::Div, whole, parts) = &bound.kind
                && let Some(parts @ 2..1024) =
                    parts.constant.filter(|_| sign < 0 && starts_at_one && bound.constant.is_none())
            {
                let form = self.form_of(whole);
                limits.push(Form {
                    affine: form.affine.clone().plus_term(-Number::from(parts), Unknown::Index(depth)),
                    ..form
                });
            }
        }
        let index = Storage::Variable(head.index);
        let owns_index = !self.region.loops[id].written.iter().any(|&other| self.region.may_overlap(other, index));
        let it = &mut self.region.loops[id];
        it.is_steady = owns_index && from.is_some() && to.is_some();
        (it.from, it.to, it.limits) = (from, to, limits);
        (it.range, it.owns_index) = ((low.min(range.1), high.max(range.0)), owns_index);
        self.add(index, Vec::new(), true, Origin::Head);
    }

    fn extremes(&self, form: &Affine) -> (Number, Number) {
        let end = |unknown, is_high: bool| {
            let (low, high) = match unknown {
                Unknown::Index(depth) => self.region.loops[self.open[depth]].range,
                _ => (Word::MIN.into(), Word::MAX.into()),
            };
            if is_high == (form.coefficient(unknown) > 0) { high } else { low }
        };
        (form.evaluate(|unknown| end(unknown, false)), form.evaluate(|unknown| end(unknown, true)))
    }

    /// Where a path from a variable leads, seeing through the WITHs of the region.
    fn resolve(&self, storage: Storage, path: Vec<Part<'a>>) -> (Storage, Vec<Part<'a>>) {
        match storage {
            Storage::Variable(alias) if self.withs.contains_key(&alias) => {
                let (storage, prefix) = &self.withs[&alias];
                (*storage, [prefix.clone(), path].concat())
            }
            _ => (storage, path),
        }
    }

    fn add(&mut self, storage: Storage, path: Vec<Part<'a>>, writes: bool, origin: Origin<'a>) {
        let (storage, path) = self.resolve(storage, path);
        let (statement, mut renewed) = (self.current(), 0);
        if let Storage::Variable(variable) = storage {
            // An index that is read in its own loop is the iteration's number, and carries nothing.
            if !writes && self.counter(variable).is_some() {
                return;
            }
            renewed = self.declared.get(&variable).copied().unwrap_or(0);
        }
        let repeats = |&id: &AccessId| match (self.region.accesses[id].origin, origin) {
            (Origin::Place(a, m), Origin::Place(b, n)) => {
                self.region.accesses[id].writes == writes && m == n && a.is_same(b)
            }
            _ => false,
        };
        if !self.open.is_empty() && !self.region.statements[statement].accesses.iter().any(repeats) {
            let access = Access { statement, loops: self.open.clone(), storage, writes, origin, path, renewed };
            let id = self.region.accesses.push(access);
            self.region.statements[statement].accesses.push(id);
        }
    }

    /// Adds a read of each pointer on the way to a place, and gives the rest of the way.
    fn follow(&mut self, place: &'a Place) -> (Storage, Vec<Part<'a>>) {
        let (mut storage, mut path) = (Storage::Variable(place.root), Vec::new());
        for (taken, step) in place.steps.iter().enumerate() {
            match &step.selector {
                Selector::Index(subscript) => {
                    let (index, form) = (self.region.program.array(step.of).0, Some(self.form_of(subscript)));
                    path.push(Part::Element { index, form, source: Some(subscript) });
                }
                &Selector::Field(position) => path.push(Part::Field { record: step.of, position }),
                Selector::Target => {
                    let pointer = std::mem::replace(&mut storage, Storage::Heap);
                    self.add(pointer, std::mem::take(&mut path), false, Origin::Place(place, taken));
                }
                // The buffer is all of the file that the program can touch.
                Selector::Buffer => break,
            }
        }
        (storage, path)
    }

    fn open_with(&mut self, alias: VariableId, record: &'a Place) {
        let (storage, mut path) = self.follow(record);
        // The record is chosen on entry, and its subscripts' symbols may change afterwards.
        for part in &mut path {
            if let Part::Element { form, .. } = part {
                form.take_if(|form| form.assigned > 0);
            }
        }
        self.withs.insert(alias, self.resolve(storage, path));
    }

    /// The leading subscripts of what a call touches, as far as its arguments pin them down.
    fn pinned(&mut self, storage: Storage, effect: &Effect) -> Vec<Part<'a>> {
        let Region { program, facts, .. } = self.region;
        let Storage::Variable(variable) = storage else { return Vec::new() };
        let (mut ty, mut path) = (program.variables[variable].ty, Vec::new());
        while let Type::Array { index, element } = program.types[ty] {
            let pin = effect.pins.iter().find(|pin| pin.position == path.len() && !facts.aliases.has_closures);
            let form = pin.map(|pin| {
                self.form(|leaf| Affine::from(leaf(Symbol::Variable(pin.variable))).offset(pin.offset.into()))
            });
            path.push(Part::Element { index, form, source: None });
            ty = element;
        }
        path
    }
}

impl<'a> Visitor<'a> for Builder<'a> {
    fn statement(&mut self, source: &'a Stmt) {
        let (facts, parent) = (self.region.facts, self.within);
        let id = self.region.statements.push(Statement {
            source,
            parent,
            children: Vec::new(),
            loops: self.open.clone(),
            as_loop: None,
            accesses: Vec::new(),
            barrier: facts.barriers.of(&facts.calls, source),
        });
        parent.into_iter().for_each(|(parent, _)| self.region.statements[parent].children.push(id));
        self.within = Some((id, 0));
        let depth = self.open.len();
        self.declared.extend(source.declares().into_iter().map(|variable| (variable, depth)));
        match &source.kind {
            StmtKind::For(head) => {
                self.expression(&head.from);
                self.expression(&head.to);
                self.open_loop(source);
                self.statements(&head.body);
            }
            StmtKind::With { alias, record, body } => {
                visit::walk_place(self, record);
                self.open_with(*alias, record);
                self.statements(body);
            }
            _ => {
                if source.is_loop() {
                    self.open_loop(source);
                }
                visit::walk_statement(self, source);
            }
        }
        self.open.truncate(depth);
        self.within = parent;
    }

    fn statements(&mut self, statements: &'a [Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
        self.within = self.within.map(|(statement, body)| (statement, body + 1));
    }

    fn place(&mut self, place: &'a Place, usage: Use) {
        visit::walk_place(self, place);
        let (storage, path) = self.follow(place);
        // What is done through a reference is among the effects of the call.
        if usage != Use::Reference {
            self.add(storage, path, usage == Use::Write, Origin::Place(place, place.steps.len()));
        }
    }

    fn call(&mut self, call: &'a Call) {
        visit::walk_call(self, call);
        let Region { program, facts, .. } = self.region;
        let effects = facts.summaries.gather(program, &facts.calls, |v| match call.callee {
            Callee::Builtin(_) => v.call(call),
            _ => v.callee(call),
        });
        for (storage, effect) in effects {
            // Files are kept in order by barriers.
            if matches!(storage, Storage::Variable(id) if program.types.component(program.variables[id].ty).is_some()) {
                continue;
            }
            let path = self.pinned(storage, &effect);
            for (_, writes) in [(effect.reads, false), (effect.writes, true)].into_iter().filter(|(does, _)| *does) {
                self.add(storage, path.clone(), writes, Origin::Call(call));
            }
        }
    }
}

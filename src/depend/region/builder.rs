//! Walks a loop once, and lays it out as a [`Region`].

use super::{Access, AccessId, Form, Loop, LoopId, Loops, Origin, Part, Region, Statement, StatementId};
use super::{MOST_LOOPS_DEEP, MOST_STATEMENTS};
use crate::depend::Facts;
use crate::depend::affine::{Affine, Number, Symbol, Symbols, Unknown};
use crate::depend::alias::Storage;
use crate::depend::effects::Effect;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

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
        if let Some((parent, _)) = parent {
            self.region.statements[parent].children.push(id);
        }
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

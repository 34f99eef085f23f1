//! Chooses what everything is called in a printed program.
//!
//! Printing merges the units' scopes with the main program's, and gathers each block's declarations at
//! its top. A name keeps its spelling unless it would then clash with another, or hide one that is used.

use super::Printer;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

const TYPES_AND_VALUES: &str = "integer real boolean char text spinlock false true maxint input output";

/// The built-in names that a printed program may need, whatever the user declared, and the atomic instructions that it
/// uses. No rewrite adds one of those, so a `Swap` of its own can stay.
fn predeclared(program: &Program) -> Vec<String> {
    let calls = visit::calls(|v| program.routines.values().for_each(|routine| v.statements(&routine.body)));
    let atomics = calls.into_iter().filter_map(|call| match call.callee {
        Callee::Builtin(Builtin::Atomic(op)) => Some(op.to_string().to_ascii_lowercase()),
        _ => None,
    });
    let atomics: std::collections::BTreeSet<String> = atomics.collect();
    let routines = Standard::all().map(|it| it.to_string().to_ascii_lowercase());
    TYPES_AND_VALUES.split(' ').map(str::to_owned).chain(routines).chain(atomics).collect()
}

/// Something that has a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Predeclared,
    /// The tree knows a CONST only by its spelling, type and value.
    Constant(Name, TypeId, Word),
    Type(TypeId),
    Enumerator(TypeId, Word),
    Variable(VariableId),
    Routine(RoutineId),
}

#[derive(Default)]
pub struct Names {
    chosen: FxHashMap<Entity, Name>,
    /// The fields that a WITH would let hide something else, by their names in lower case.
    fields: FxHashMap<String, Name>,
    pub labels: SecondaryMap<LabelId, Word>,
    /// The routines declared in each routine.
    pub nested: SecondaryMap<RoutineId, Vec<RoutineId>>,
    /// The types in each routine's TYPE section.
    pub types: SecondaryMap<RoutineId, Vec<TypeId>>,
    /// The routines that are used before their bodies are printed.
    pub forward: FxHashSet<RoutineId>,
}

impl Names {
    pub fn new(program: &Program) -> Names {
        let predeclared = predeclared(program);
        let mut namer = Namer {
            program,
            predeclared: predeclared.clone(),
            names: Names::default(),
            visible: FxHashMap::default(),
            open: Vec::new(),
        };
        let mut routines: Vec<_> = program.routines.iter().collect();
        routines.sort_by_key(|&(id, _)| position(program, id));
        for (id, routine) in routines {
            if let Some(parent) = routine.parent {
                namer.names.nested[parent].push(id);
            }
        }
        let mut taken = FxHashSet::default();
        for (id, label) in program.labels.iter() {
            namer.names.labels[id] = [label.number].into_iter().chain(1..).find(|&n| taken.insert(n)).unwrap_or(0);
        }
        namer.scope(FxHashSet::default(), |namer| {
            predeclared.iter().for_each(|name| namer.bind(name, Entity::Predeclared));
            namer.routine(RoutineId::MAIN);
        });
        namer.names
    }

    pub fn get(&self, entity: &Entity) -> Option<&Name> {
        self.chosen.get(entity)
    }
}

impl Printer<'_> {
    /// What an entity is called here. A type may have no name, and a constant may have lost its own.
    pub(super) fn name(&self, entity: Entity) -> Option<String> {
        let chosen = self.names.as_ref().and_then(|names| names.get(&entity));
        match entity {
            Entity::Constant(..) if self.names.is_some() => chosen,
            _ => chosen.or(declared_name(self.program, &entity)),
        }
        .map(Name::to_string)
    }

    pub(super) fn field(&self, declared: &Name) -> String {
        self.names
            .as_ref()
            .and_then(|names| names.fields.get(&declared.to_ascii_lowercase()))
            .unwrap_or(declared)
            .to_string()
    }

    pub(super) fn variable(&self, variable: VariableId) -> String {
        self.name(named_as(self.program, variable)).unwrap_or_default()
    }
}

/// Routines are printed in the order of their bodies, those of units first. The units' texts are read
/// after the main program's, so they lie beyond its end.
fn position(program: &Program, routine: RoutineId) -> (bool, u32) {
    let end = |id: RoutineId| program.routines[id].end.start;
    (end(routine) < end(RoutineId::MAIN), end(routine))
}

fn declared_name<'a>(program: &'a Program, entity: &'a Entity) -> Option<&'a Name> {
    match entity {
        Entity::Predeclared => None,
        Entity::Constant(name, ..) => Some(name),
        Entity::Type(ty) => program.types.name(*ty),
        Entity::Enumerator(ty, value) => match &program.types[*ty] {
            Type::Enumeration(names) => names.get(*value as usize),
            _ => None,
        },
        Entity::Variable(variable) => Some(&program.variables[*variable].name),
        Entity::Routine(routine) => Some(&program.routines[*routine].name),
    }
}

/// A function's result goes by the function's name.
fn named_as(program: &Program, variable: VariableId) -> Entity {
    let routine = program.variables[variable].routine;
    if program.routines[routine].result == Some(variable) {
        Entity::Routine(routine)
    } else {
        Entity::Variable(variable)
    }
}

/// The entity of a CONST. One of an enumeration has none: CONST is printed above TYPE, so its uses
/// print as the enumerator.
pub fn constant(program: &Program, name: &Name, value: &Expr) -> Option<Entity> {
    let word = value.constant.filter(|_| !matches!(program.types[value.ty], Type::Enumeration(_)))?;
    Some(Entity::Constant(name.clone(), value.ty, word))
}

struct Namer<'a> {
    program: &'a Program,
    predeclared: Vec<String>,
    names: Names,
    /// For each name in lower case, what it stands for in each scope that has it, the innermost last.
    visible: FxHashMap<String, Vec<(usize, Entity)>>,
    open: Vec<Scope>,
}

struct Scope {
    names: Vec<String>,
    /// What its statements, and those of the routines in it, refer to.
    used: FxHashSet<Entity>,
}

impl<'a> Namer<'a> {
    fn scope(&mut self, used: FxHashSet<Entity>, declare: impl FnOnce(&mut Self)) {
        self.open.push(Scope { names: Vec::new(), used });
        declare(self);
        for name in self.open.pop().into_iter().flat_map(|scope| scope.names) {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
    }

    fn bind(&mut self, name: &str, entity: Entity) {
        let (key, depth) = (name.to_ascii_lowercase(), self.open.len());
        self.visible.entry(key.clone()).or_default().push((depth, entity));
        self.open[depth - 1].names.push(key);
    }

    fn bindings(&self, name: &str) -> &[(usize, Entity)] {
        self.visible.get(&name.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }

    fn is_free(&self, name: &str) -> bool {
        match self.bindings(name).last() {
            None => true,
            Some((_, Entity::Predeclared | Entity::Type(_) | Entity::Enumerator(..))) => false,
            Some((depth, hidden)) => *depth < self.open.len() && !self.open[self.open.len() - 1].used.contains(hidden),
        }
    }

    fn declare(&mut self, entity: Entity) {
        let name = self.names.get(&entity).cloned().unwrap_or_else(|| {
            let declared = declared_name(self.program, &entity).map_or("enumeration", |name| name);
            let others = (2..).map(|n| format!("{declared}_{n}"));
            [declared.to_owned()].into_iter().chain(others).find(|name| self.is_free(name)).unwrap_or_default().into()
        });
        self.bind(&name, entity.clone());
        self.names.chosen.insert(entity, name);
    }

    /// Declares the names inside a type that is written out, and adds its enumerations to `found`.
    fn declare_within(&mut self, ty: TypeId, found: &mut Vec<TypeId>) {
        let parts = match &self.program.types[ty] {
            Type::Enumeration(names) => {
                (0..names.len()).for_each(|value| self.declare(Entity::Enumerator(ty, value as Word)));
                return found.push(ty);
            }
            &Type::Bounds { low, high, .. } => {
                return [low, high].into_iter().for_each(|bound| self.declare(Entity::Variable(bound)));
            }
            Type::Array { index, element } => vec![*index, *element],
            Type::Record(record) => record.fields.iter().map(|field| field.ty).collect(),
            Type::Set(element) | Type::File(element) | Type::Channel(element) => vec![*element],
            _ => Vec::new(),
        };
        self.declare_unnamed(parts, found);
    }

    fn declare_unnamed(&mut self, mut types: Vec<TypeId>, found: &mut Vec<TypeId>) {
        types.dedup();
        types.retain(|&ty| self.program.types.name(ty).is_none());
        types.into_iter().for_each(|ty| self.declare_within(ty, found));
    }

    /// Declares variables, and gives the enumerations that are written out in their types.
    fn declare_variables(&mut self, variables: &[VariableId]) -> Vec<TypeId> {
        let mut enumerations = Vec::new();
        variables.iter().for_each(|&variable| self.declare(Entity::Variable(variable)));
        self.declare_unnamed(variables.iter().map(|&id| self.program.variables[id].ty).collect(), &mut enumerations);
        enumerations
    }

    fn used_in(&self, routine: RoutineId) -> FxHashSet<Entity> {
        let (mut uses, mut pending) = (Uses(self.program, FxHashSet::default()), vec![routine]);
        while let Some(routine) = pending.pop() {
            uses.statements(&self.program.routines[routine].body);
            pending.extend(&self.names.nested[routine]);
        }
        uses.1
    }

    fn routine(&mut self, id: RoutineId) {
        let (program, routine) = (self.program, &self.program.routines[id]);
        let used = self.used_in(id);
        let is_later_sibling = |&other: &RoutineId| {
            program.routines[other].parent == routine.parent && position(program, other) > position(program, id)
        };
        self.names.forward.extend(used.iter().filter_map(|entity| match entity {
            Entity::Routine(other) => Some(*other).filter(is_later_sibling),
            _ => None,
        }));
        self.scope(used, |namer| {
            namer.declare_variables(&routine.signature.parameters);
            // The main program's names come last in each list, and have the first choice.
            for (name, value) in routine.constants.iter().rev() {
                if let Some(entity) = constant(program, name, value) {
                    namer.declare(entity);
                }
            }
            for &ty in routine.types.iter().rev() {
                namer.declare(Entity::Type(ty));
                namer.declare_within(ty, &mut Vec::new());
            }
            // A TYPE may be a range of an enumeration in a VAR above it, so those move to TYPE as well.
            let mut types = namer.declare_variables(&routine.locals.iter().rev().copied().collect::<Vec<_>>());
            types.iter().for_each(|&ty| namer.declare(Entity::Type(ty)));
            types.extend(&routine.types);
            types.sort_by_key(|&ty| (!program.types.is_padded_row(ty), ty.index()));
            namer.names.types[id] = types;
            let nested = namer.names.nested[id].clone();
            nested.iter().rev().for_each(|&inner| namer.declare(Entity::Routine(inner)));
            nested.iter().for_each(|&inner| namer.routine(inner));
            namer.statements(&routine.body);
        });
    }

    /// Renames the fields that have the name of something which a rewrite has brought into their WITH.
    fn clear_fields(&mut self, record: TypeId, body: &'a [Stmt]) {
        let (Type::Record(record), mut uses) = (&self.program.types[record], Uses(self.program, FxHashSet::default()))
        else {
            return;
        };
        uses.statements(body);
        let used = uses.1.iter().filter_map(|entity| self.names.get(entity)).map(|name| name.to_ascii_lowercase());
        let taken: FxHashSet<String> = used.chain(self.predeclared.iter().cloned()).collect();
        for field in record.fields.iter().filter(|it| taken.contains(&it.name.to_ascii_lowercase())) {
            self.names.fields.insert(field.name.to_ascii_lowercase(), format!("{}__field", field.name).into());
        }
    }

    /// A child's copy of an index is not declared: it goes by the name of the variable that it copies.
    fn name_copy(&mut self, copy: VariableId) {
        let Variable { name, ty, span, .. } = &self.program.variables[copy];
        let is_original = |entity: &&Entity| {
            matches!(entity, Entity::Variable(id) if self.program.variables[*id].ty == *ty
                && self.program.variables[*id].name.eq_ignore_ascii_case(name))
        };
        let spellings = [name.to_string()].into_iter().chain((2..).map(|n| format!("{name}_{n}")));
        let candidates = spellings.map_while(|spelling| self.bindings(&spelling).last()).map(|(_, entity)| entity);
        // A rewrite's own index may have a namesake, but is declared at the same place as its copy.
        let is_elsewhere =
            |entity: &&Entity| matches!(entity, Entity::Variable(id) if self.program.variables[*id].span != *span);
        let original = candidates.filter(is_original).min_by_key(is_elsewhere);
        if let Some(name) = original.and_then(|entity| self.names.get(entity)).cloned() {
            self.names.chosen.insert(Entity::Variable(copy), name);
        }
    }
}

impl<'a> Visitor<'a> for Namer<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Block { locals, body } => {
                let mut uses = Uses(self.program, FxHashSet::default());
                uses.statements(body);
                return self.scope(uses.1, |namer| {
                    namer.declare_variables(locals);
                    namer.statements(body);
                });
            }
            StmtKind::Forall(_) | StmtKind::Fork(_) => {
                statement.declares().into_iter().for_each(|copy| self.name_copy(copy));
            }
            _ => {}
        }
        visit::walk_statement(self, statement);
        if let StmtKind::With { record, body, .. } = &statement.kind {
            self.clear_fields(record.ty, body);
        }
    }

    fn expression(&mut self, _: &'a Expr) {}
}

/// Gathers what code refers to by name.
struct Uses<'a>(&'a Program, FxHashSet<Entity>);

impl<'a> Visitor<'a> for Uses<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.1.extend(statement.as_for().map(|counted| Entity::Variable(counted.index)));
        visit::walk_statement(self, statement);
    }

    fn expression(&mut self, expression: &'a Expr) {
        if let ExprKind::Literal(_, Some(name)) = &expression.kind {
            self.1.extend(constant(self.0, name, expression));
        }
        visit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &'a Place, _: Use) {
        self.1.insert(named_as(self.0, place.root));
        visit::walk_place(self, place);
    }

    fn call(&mut self, call: &'a Call) {
        let passed = call.arguments.iter().filter_map(|argument| match argument {
            Argument::Routine(callee) => Some(callee),
            _ => None,
        });
        self.1.extend(passed.chain([&call.callee]).map(|callee| match *callee {
            Callee::Routine(routine) => Entity::Routine(routine),
            Callee::Parameter(variable) => Entity::Variable(variable),
            Callee::Builtin(_) => Entity::Predeclared,
        }));
        visit::walk_call(self, call);
    }
}

//! A loop and all that is in it, laid out for testing: its loops, its statements, and each statement's
//! accesses to memory, with their subscripts as affine forms.

mod builder;

use super::Facts;
use super::affine::{Affine, Number, Symbols, Unknown};
use super::alias::{Storage, is_second_name};
use super::barrier::Barrier;
use crate::ir::*;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;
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

    /// Whether an access is spelled as a place is.
    pub fn is_at(&self, access: AccessId, place: &Place) -> bool {
        self.accesses[access].place().is_some_and(|it| it.is_same(place))
    }

    /// Whether any of its loops counts in a variable.
    pub fn is_index(&self, variable: VariableId) -> bool {
        self.loops.values().any(|it| it.head.is_some_and(|head| head.index == variable))
    }

    /// Whether a place keeps its value through an iteration of the root loop: it is the index, or is never assigned.
    pub fn holds_still(&self, place: &Place) -> bool {
        self.loops[LoopId::ROOT].head.is_some_and(|head| head.index == place.root)
            || !self.assigns(LoopId::ROOT, Storage::named_by(place))
    }

    /// Whether a loop may change some storage, as its index or in its body.
    pub fn assigns(&self, id: LoopId, storage: Storage) -> bool {
        let it = &self.loops[id];
        let index = it.head.map(|head| Storage::Variable(head.index));
        it.written.iter().chain(&index).any(|&written| self.may_overlap(written, storage))
    }

    /// Whether a statement, or one inside it, may write some storage.
    pub fn changes(&self, id: StatementId, storage: Storage) -> bool {
        self.accesses_in(id).any(|it| it.writes && self.may_overlap(it.storage, storage))
    }

    /// On a multicomputer, a VAR parameter may be remote, and then be written but not read. A rewrite must
    /// neither add a read of such a place nor spare one.
    pub fn may_be_remote(&self, place: &Place) -> bool {
        self.facts.may_be_write_only(self.program, place.root)
    }

    /// Whether another process may change a place while the loop runs.
    pub fn may_be_shared(&self, place: &Place) -> bool {
        let owner =
            |storage: Storage| storage.variable().map_or(RoutineId::MAIN, |it| self.program.variables[it].routine);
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

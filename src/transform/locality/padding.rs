//! Padding: a few unused words after each row, so that a column no longer lies in one bank or one set of the cache.
//!
//! Each row becomes a record of the row and its padding, and `a[i, j]` becomes `a[i].row[j]`. The row keeps its
//! type and its bounds, so every check stays as it was. Array types are the same if their shapes are, and so all
//! the arrays of one shape are padded together, or none is.

use super::memory::{Memory, WORD_BYTES};
use super::reuse::Sweep;
use super::wording;
use crate::ir::edit::{self, Editor};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::limits;
use crate::source::Span;
use crate::transform::record::{Decision, Nest};
use crate::transform::{Target, Transform};
use num_integer::Integer;

/// A bank is busy for three cycles, so a stream that reaches fewer must wait.
const ENOUGH_BANKS: u64 = 3;
/// A column must reach at least one set in this many.
const SETS_PER_REACHED: u64 = 4;

/// The ranges of an array of numbers, from the outermost, and the numbers' type.
#[derive(Clone, PartialEq)]
struct Shape(Vec<(Word, Word)>, TypeId);

impl Shape {
    fn of(types: &Types, mut ty: TypeId) -> Option<Shape> {
        let mut ranges = Vec::new();
        while let Type::Array { index, element } = types[ty] {
            let Type::Subrange { host: TypeId::INTEGER, low, high } = types[index] else { return None };
            ranges.push((low, high));
            ty = element;
        }
        [TypeId::INTEGER, TypeId::REAL].contains(&ty).then_some(Shape(ranges, ty))
    }

    /// Whether a type has this shape, or is an array of something that has.
    fn is_in(&self, types: &Types, ty: TypeId) -> bool {
        let element = |&ty: &TypeId| if let Type::Array { element, .. } = types[ty] { Some(element) } else { None };
        std::iter::successors(Some(ty), element).any(|it| Shape::of(types, it).as_ref() == Some(self))
    }
}

/// What goes wrong on a walk down a column.
#[derive(Clone, Copy)]
pub enum Conflict {
    /// It reaches so many of so many.
    Banks(u64, u64),
    Sets(u64, u64),
}

impl Conflict {
    /// For a walk through so many rows of so many words, with the padding that mends it.
    fn of(memory: &Memory, row: u64, rows: u64, is_vector: bool) -> Option<(Conflict, u64)> {
        let in_banks = |row: u64| {
            let banks = memory.banks.filter(|_| is_vector)?;
            Some(banks / banks.gcd(&row))
                .filter(|&it| it < ENOUGH_BANKS.min(banks))
                .map(|it| Conflict::Banks(it, banks))
        };
        let in_sets = |row: u64| {
            let cache = memory.caches.first()?;
            let (way, bytes) = (cache.sets() * cache.line, row * WORD_BYTES);
            let reached = way / way.gcd(&bytes);
            (reached * SETS_PER_REACHED <= cache.sets() && reached * cache.ways < rows)
                .then_some(Conflict::Sets(reached, cache.sets()))
        };
        let conflict = in_banks(row).or(in_sets(row))?;
        // A whole line keeps the rows aligned as they were.
        let line = memory.caches.first().map_or(1, |it| it.line / WORD_BYTES);
        let mut paddings = [line, 1, line + 1, 2].into_iter().filter(|&it| it <= row);
        Some((conflict, paddings.find(|it| in_banks(row + it).or(in_sets(row + it)).is_none())?))
    }
}

/// Why arrays of some shape cannot be padded.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// One is part of a record, or is reached through a pointer, a file or a channel.
    Contained,
    /// One is passed where its size is worked out from its bounds.
    Conformant,
    Collapsed,
    Size,
}

/// A column walk that needs padding.
pub struct Walk {
    pub place: Place,
    pub conflict: Conflict,
    /// The words in a row, and those to add.
    pub row: u64,
    pub padding: u64,
    shape: Shape,
    head: Span,
}

/// Pads the arrays that the planned loops need padded, and tells their records.
pub fn pad(program: &mut Program, target: &Target, nests: &mut [Nest]) {
    if !target.allows(Transform::Padding) || target.memory == Memory::FLAT {
        return;
    }
    nests.sort_by_key(|nest| nest.head.start);
    let (mut verdicts, mut padded) = (Vec::<(Shape, u64, Option<Obstacle>)>::new(), Vec::new());
    for mut walk in walks(program, &target.memory) {
        let known = verdicts.iter().position(|it| it.0 == walk.shape).unwrap_or_else(|| {
            let obstacle = obstacle(program, &walk.shape);
            padded.extend(obstacle.is_none().then(|| (walk.shape.clone(), walk.padding)));
            verdicts.push((walk.shape.clone(), walk.padding, obstacle));
            verdicts.len() - 1
        });
        let (_, padding, obstacle) = verdicts[known];
        walk.padding = padding;
        let (transform, why) = (Transform::Padding, wording::padding(program, &walk, obstacle));
        let later = nests.partition_point(|nest| nest.head.start <= walk.head.start);
        if let Some(nest) =
            nests[..later].last_mut().filter(|it| it.decisions.iter().all(|it| it.transform != transform))
        {
            nest.decisions.push(Decision { transform, at: walk.head, is_applied: obstacle.is_none(), why });
        }
    }
    if !padded.is_empty() {
        apply(program, padded);
    }
}

/// The streams that go from row to row in the innermost loop, or in the one around it if that uses them again.
fn walks(program: &Program, memory: &Memory) -> Vec<Walk> {
    let mut walks = Vec::new();
    let sweeps = program.routines.values().flat_map(|routine| &routine.body).flat_map(|it| Sweep::all(program, it));
    for sweep in sweeps.filter(|it| !it.loops.iter().any(|it| it.hints.scalar)) {
        let (innermost, head) = (sweep.innermost(), sweep.span);
        for stream in sweep.streams() {
            let across = stream.place.steps.iter().rev().skip(1).find(|step| step.names(innermost.index));
            let Some((array, shape)) = across.and_then(|it| Some((it.of, Shape::of(&program.types, it.of)?))) else {
                continue;
            };
            let row = program.types.words(program.array(array).1);
            if let Some((conflict, padding)) =
                Conflict::of(memory, row, sweep.trips[sweep.trips.len() - 1], innermost.vector)
            {
                walks.push(Walk { place: stream.place.clone(), conflict, row, padding, shape, head });
            }
        }
    }
    walks
}

fn obstacle(program: &Program, shape: &Shape) -> Option<Obstacle> {
    let (types, has) = (&program.types, |ty| shape.is_in(&program.types, ty));
    let contains = |ty: TypeId| match &types[ty] {
        Type::Record(record) => record.fields.iter().any(|field| has(field.ty)),
        &(Type::Pointer(part) | Type::File(part) | Type::Channel(part)) => has(part),
        _ => false,
    };
    let measures = |call: &&Call| {
        let parameters = program.signature(call.callee).map(|it| &it.parameters);
        call.arguments.iter().enumerate().any(|(position, argument)| {
            let is_conformant = parameters.is_none_or(|it| types.is_conformant(program.variables[it[position]].ty));
            is_conformant && matches!(argument, &(Argument::Value(Expr { ty, .. }) | Argument::Reference(Place { ty, .. })) if has(ty))
        })
    };
    let calls = visit::calls(|v| program.routines.values().for_each(|routine| v.statements(&routine.body)));
    let own = program.variables.values().filter(|it| it.kind == VariableKind::Own);
    if types.all().any(contains) {
        Some(Obstacle::Contained)
    } else if calls.iter().any(measures) {
        Some(Obstacle::Conformant)
    } else if types.all().filter_map(|ty| types.viewed(ty)).any(has) {
        Some(Obstacle::Collapsed)
    } else {
        // Padding at most doubles a row, which must take no program over a limit.
        (own.map(|it| types.words(it.ty)).sum::<u64>() > limits::STACK_WORDS / 4).then_some(Obstacle::Size)
    }
}

fn apply(program: &mut Program, mut padded: Vec<(Shape, u64)>) {
    // A plane's record holds rows, which must be padded first.
    padded.sort_by_key(|it| it.0.0.len());
    let shapes: Vec<_> = program.types.all().map(|ty| (ty, Shape::of(&program.types, ty))).collect();
    let (types, mut records) = (&mut program.types, Vec::<(Shape, TypeId)>::new());
    for (shape, padding) in padded {
        let array = |types: &mut Types, (low, high), element| {
            let index = types.add(Type::Subrange { host: TypeId::INTEGER, low, high });
            types.add(Type::Array { index, element })
        };
        // The record is the program's, so it can name no type that a routine declares.
        let row = (1..shape.0.len()).rev().fold(shape.1, |element, depth| {
            let inner = records.iter().find(|it| it.0 == Shape(shape.0[depth..].to_vec(), shape.1));
            array(types, shape.0[depth], inner.map_or(element, |it| it.1))
        });
        let unused = array(types, (1, padding as Word), shape.1);
        let fields = [("row", row, 0), ("padding", unused, types.words(row))];
        let fields = fields.map(|(name, ty, offset)| Field { name: name.into(), ty, offset }).to_vec();
        let record = types.add(Type::Record(Record { fields, shape: FieldList { fixed: vec![0, 1], variants: None } }));
        types.christen(record, "PaddedRow".into());
        types.pad_rows(shapes.iter().filter(|it| it.1.as_ref() == Some(&shape)).map(|it| it.0), record);
        records.push((shape, record));
    }
    let records: Vec<TypeId> = records.into_iter().map(|it| it.1).collect();
    program.routines[RoutineId::MAIN].types.splice(..0, records.clone());
    let mut editor = Rows { types: &program.types, records };
    program.routines.values_mut().for_each(|it| editor.statements(&mut it.body));
}

/// Takes each place through the records that have come between an array and its rows.
struct Rows<'a> {
    types: &'a Types,
    records: Vec<TypeId>,
}

impl Editor for Rows<'_> {
    fn place(&mut self, place: &mut Place) {
        edit::walk_place(self, place);
        for step in std::mem::take(&mut place.steps) {
            let element = if let Type::Array { element, .. } = self.types[step.of] { Some(element) } else { None };
            place.steps.push(step);
            place.steps.extend(
                element.filter(|it| self.records.contains(it)).map(|of| Step { selector: Selector::Field(0), of }),
            );
        }
    }
}

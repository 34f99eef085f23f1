//! Padding: a few unused words beside each row, which mend a [conflict](super::conflict) with the memory's layout.
//!
//! Each row becomes a record of the row and its padding, and `a[i, j]` becomes `a[i].row[j]`. The row keeps its
//! type and its bounds, so every check stays as it was. Array types are the same if their shapes are, and so all
//! the arrays of one shape are padded together, or none is.

use super::conflict::{self, Gaps};
use super::memory::Memory;
use super::wording;
use crate::ir::edit::{self, Editor};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::limits;
use crate::transform::record::{Decision, Nest};
use crate::transform::{Target, Transform, Vectors};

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
        ty.is_number().then_some(Shape(ranges, ty))
    }

    /// Whether a type has this shape, or is an array of something that has.
    fn is_in(&self, types: &Types, ty: TypeId) -> bool {
        let element = |&ty: &TypeId| if let Type::Array { element, .. } = types[ty] { Some(element) } else { None };
        std::iter::successors(Some(ty), element).any(|it| Shape::of(types, it).as_ref() == Some(self))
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

/// Pads the arrays that the planned loops need padded, and tells their records.
pub fn pad(program: &mut Program, target: &Target, nests: &mut [Nest]) {
    let has_banks = matches!(target.vectors, Vectors::Model(unit) if unit.banks.is_some());
    if !target.allows(Transform::Padding) || (target.memory == Memory::FLAT && !has_banks) {
        return;
    }
    nests.sort_by_key(|nest| nest.head.start);
    let mut settled = Vec::<(Shape, Gaps, Option<Obstacle>)>::new();
    for need in conflict::needs(program, target) {
        let Some(shape) = Shape::of(&program.types, need.array) else { continue };
        // The most pressing need of a shape comes first.
        let known = settled.iter().position(|it| it.0 == shape).unwrap_or_else(|| {
            let obstacle = obstacle(program, &shape);
            settled.push((shape, need.gaps, obstacle));
            settled.len() - 1
        });
        let (_, gaps, obstacle) = settled[known];
        let (transform, later) = (Transform::Padding, nests.partition_point(|it| it.head.start <= need.head.start));
        let is_news = |nest: &&mut Nest| nest.decisions.iter().all(|it| it.transform != transform);
        if let Some(nest) =
            nests[..later].last_mut().filter(is_news).filter(|_| gaps == need.gaps && gaps != Gaps::NONE)
        {
            let why = wording::padding(program, &need, obstacle);
            nest.decisions.push(Decision { transform, at: need.head, is_applied: obstacle.is_none(), why });
        }
    }
    settled.retain(|&(_, gaps, obstacle)| gaps != Gaps::NONE && obstacle.is_none());
    if !settled.is_empty() {
        apply(program, settled.into_iter().map(|it| (it.0, it.1)).collect());
    }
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

fn apply(program: &mut Program, mut padded: Vec<(Shape, Gaps)>) {
    // A plane's record holds rows, which must be padded first.
    padded.sort_by_key(|it| it.0.0.len());
    let shapes: Vec<_> = program.types.all().map(|ty| (ty, Shape::of(&program.types, ty))).collect();
    let (types, mut records) = (&mut program.types, Vec::<(Shape, TypeId)>::new());
    for (shape, gaps) in padded {
        // The record is the program's, so it can name no type that a routine declares.
        let row = (1..shape.0.len()).rev().fold(shape.1, |element, depth| {
            let inner = records.iter().find(|it| it.0 == Shape(shape.0[depth..].to_vec(), shape.1));
            types.add_array(shape.0[depth], inner.map_or(element, |it| it.1))
        });
        let [before, after] =
            [gaps.before, gaps.after].map(|words| (words > 0).then(|| types.add_array((1, words as Word), shape.1)));
        let fields = [
            ("margin", before, 0),
            ("row", Some(row), gaps.before),
            ("padding", after, gaps.before + types.words(row)),
        ];
        let fields: Vec<Field> = fields
            .into_iter()
            .filter_map(|(name, ty, offset)| Some(Field { name: name.into(), ty: ty?, offset, alignment: 1 }))
            .collect();
        let list = FieldList { fixed: (0..fields.len()).collect(), variants: None };
        let record = types.add(Type::Record(Record { fields, shape: list }));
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
            if let Some(of) = element.filter(|it| self.records.contains(it))
                && let Type::Record(record) = &self.types[of]
            {
                place.steps.extend(record.fields.iter().position(|it| &*it.name == "row").map(|it| Step {
                    selector: Selector::Field(it),
                    of,
                    span: place.span,
                }));
            }
        }
    }
}

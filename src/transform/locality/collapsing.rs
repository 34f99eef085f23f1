//! Collapsing: two loops that go through whole rows, one after another, become one loop through all their elements.
//!
//! Rows of 10 then no longer mean vectors of 10. The one loop reaches each array through a [flat view](Types::flat),
//! and runs only if every row that it will touch exists.

use super::bounds::{self, offset, sum, times};
use super::nest::{NormalNest, only_loop};
use super::reuse;
use crate::ir::*;
use crate::source::Span;

pub struct Collapse<'a> {
    /// The loop that picks a row, and the one that goes along it. Either may be the outer.
    pub down: &'a For,
    pub along: &'a For,
    /// The elements in a row.
    pub row: u64,
    body: &'a [Stmt],
    span: Span,
}

impl<'a> Collapse<'a> {
    pub fn new(program: &Program, statement: &'a Stmt) -> Option<Collapse<'a>> {
        let outer = statement.as_for()?;
        let inner = only_loop(&outer.body).filter(|it| !it.bounds_mention(outer.index) && !it.holds_loop())?;
        [(outer, inner), (inner, outer)].into_iter().find_map(|(down, along)| {
            let collapse = Collapse { down, along, row: along.known_trips()?, body: &inner.body, span: statement.span };
            // Each element names each index once, and nothing else may name them.
            let places = reuse::places(&inner.body);
            let elements = places.iter().filter(|it| collapse.rows_of(program, it.0).is_some()).count();
            let uses = places.iter().filter(|it| [down.index, along.index].contains(&it.0.root)).count();
            (elements > 0 && uses == 2 * elements).then_some(collapse)
        })
    }

    /// For an element `a[i + c, j + d]` whose rows are whole: `c`, and the array's first and last rows.
    fn rows_of(&self, program: &Program, place: &Place) -> Option<(Word, (Word, Word))> {
        let [.., rows, elements] = &place.steps[..] else { return None };
        let subscript = |step: &Step, head: &For| {
            let Selector::Index(subscript) = &step.selector else { return None };
            bounds::magnitude(subscript, &mut |it| (it.root == head.index).then_some(1)).filter(|&it| it < 1 << 20)?;
            let (index, (ty, _)) = (Expr::load(program.place(head.index, place.span)), program.array(step.of));
            let range = program.types.range(ty).filter(|it| {
                it.0.unsigned_abs() < 1 << 30 && program.types.is_integer(ty) && program.types.viewed(ty).is_none()
            })?;
            Some((bounds::difference(subscript, &index)?, range))
        };
        let (ahead, (low, high)) = subscript(elements, self.along)?;
        let is_whole =
            [self.along.end(-1), self.along.end(1)].map(|it| it.constant) == [low - ahead, high - ahead].map(Some);
        subscript(rows, self.down).filter(|_| is_whole && place.subscripts().count() == place.steps.len())
    }

    /// The one loop, unless a row is sure not to exist.
    pub fn apply(&self, program: &mut Program, nest: &mut NormalNest) -> Option<Stmt> {
        let suffix = program.variables[self.along.index].name.clone();
        let (counter, row) =
            (nest.declare(program, self.down.index, &suffix, TypeId::INTEGER, self.span), self.row as Word);
        let (first, last) = (self.down.end(-1), self.down.end(1));
        let mut views = Vec::new();
        for (place, _) in reuse::places(self.body) {
            let Some((ahead, (low, high))) = self.rows_of(program, place) else { continue };
            let number = |value| Expr::integer(value - ahead, self.span);
            for exists in [(number(low), first.clone()), (last.clone(), number(high))] {
                let exists = exists.0.compared(Relation::LessOrEqual, exists.1);
                nest.require_possible(exists)?;
            }
            let position = sum(&Expr::load(counter.clone()), row, &offset(first, ahead - low));
            let mut view = place.clone();
            view.steps.pop();
            let step = view.steps.last_mut()?;
            *step = Step { selector: Selector::Index(position), of: program.types.flat(step.of), ..*step };
            views.push((place, view));
        }
        let view_of = |place: &Place| {
            Some(Expr::load(Place { span: place.span, ..views.iter().find(|it| it.0.is_same(place))?.1.clone() }))
        };
        let body = self.body.iter().map(|statement| statement.replacing(&view_of)).collect();
        Some(For::over(&counter, offset(&times(&offset(&sum(last, -1, first), 1), row), -1), body).at(self.span))
    }
}

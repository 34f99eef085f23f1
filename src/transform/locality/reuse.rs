//! Which data a nest comes back to, and how much it touches in between. This is the locality rewrites' cost model.

use super::memory::WORD_BYTES;
use crate::depend::affine::{Affine, Symbol, Symbols, Unknown};
use crate::ir::*;
use crate::source::Span;

/// The iterations of a loop of which neither the bounds nor the arrays tell anything.
const UNKNOWN_TRIPS: u64 = 2048;

/// An innermost loop with the loops around it, and the elements that it names.
pub struct Sweep<'a> {
    /// From the outermost.
    pub loops: Vec<&'a For>,
    /// How many values each index is taken to have.
    pub trips: Vec<u64>,
    pub references: Vec<Reference<'a>>,
    /// The head of the innermost loop.
    pub span: Span,
}

pub struct Reference<'a> {
    pub place: &'a Place,
    pub writes: bool,
    /// For each subscript, how far it moves when each loop's index does.
    strides: Vec<Vec<u64>>,
}

impl Reference<'_> {
    pub fn moves_with(&self, depth: usize) -> bool {
        self.strides.iter().any(|subscript| subscript[depth] > 0)
    }

    /// Whether a loop takes it from one row to another.
    pub fn crosses_rows(&self, depth: usize) -> bool {
        self.strides.iter().rev().skip(1).any(|subscript| subscript[depth] > 0)
    }

    /// Whether the two touch much the same, as `a[i - 1]` and `a[i + 1]` do, and `a[1, i]` and `a[2, i]` do not.
    fn is_near(&self, other: &Reference) -> bool {
        let mut subscripts = self.place.subscripts().zip(other.place.subscripts()).zip(&self.strides);
        (self.place.root, &self.strides) == (other.place.root, &other.strides)
            && subscripts.all(|((a, b), strides)| strides.iter().any(|&it| it > 0) || a.is_same(b))
    }

    /// The bytes in the lines that it touches, if each loop runs so many times.
    fn footprint(&self, trips: &[u64], line: u64) -> u64 {
        let values = |strides: &[u64], is_last: bool| {
            let step = |stride: u64| if is_last { stride.min(line / WORD_BYTES) } else { stride.min(1) };
            strides.iter().zip(trips).fold(1, |sum: u64, (&by, &n)| sum.saturating_add(step(by).saturating_mul(n - 1)))
        };
        let Some((last, rows)) = self.strides.split_last() else { return 0 };
        let row = values(last, true).saturating_mul(WORD_BYTES).div_ceil(line).saturating_mul(line);
        rows.iter().fold(row, |bytes, strides| bytes.saturating_mul(values(strides, false)))
    }
}

impl<'a> Sweep<'a> {
    /// Those of a nest, in the order of the source.
    pub fn all(program: &Program, root: &'a Stmt) -> Vec<Sweep<'a>> {
        Sweep::within(program, Vec::new(), root)
    }

    /// Those of a statement that lies in some loops.
    pub fn within(program: &Program, loops: Vec<&'a For>, statement: &'a Stmt) -> Vec<Sweep<'a>> {
        let (mut pending, mut sweeps) = (vec![(statement, loops)], Vec::new());
        while let Some((statement, mut loops)) = pending.pop() {
            loops.extend(statement.as_for());
            let inner: Vec<&Stmt> = statement.bodies().into_iter().flatten().collect();
            if statement.as_for().is_some() && !inner.iter().any(|it| it.has_loop()) {
                sweeps.push(Sweep::new(program, loops, statement.span));
            } else {
                pending.extend(inner.into_iter().rev().map(|it| (it, loops.clone())));
            }
        }
        sweeps
    }

    /// The one that takes most of the time: the first of the deepest.
    pub fn hottest<'s>(sweeps: &'s [Sweep<'a>]) -> Option<&'s Sweep<'a>> {
        sweeps.iter().rev().max_by_key(|sweep| sweep.loops.len())
    }

    fn new(program: &Program, loops: Vec<&'a For>, span: Span) -> Sweep<'a> {
        let mut trips: Vec<Option<u64>> = loops.iter().map(|it| it.known_trips()).collect();
        let mut references = Vec::new();
        for (place, writes) in places(&loops[loops.len() - 1].body) {
            let mut strides = Vec::new();
            for step in &place.steps {
                let Selector::Index(subscript) = &step.selector else { continue };
                strides.push(strides_of(subscript, &loops));
                // An index has no more values than a subscript that it stands in.
                let Some((low, high)) = program.types.range(program.array(step.of).0) else { continue };
                for (trips, &stride) in trips.iter_mut().zip(&strides[strides.len() - 1]).filter(|it| *it.1 > 0) {
                    *trips = Some(trips.unwrap_or(u64::MAX).min(high.abs_diff(low) / stride + 1));
                }
            }
            references.extend((!strides.is_empty()).then_some(Reference { place, writes, strides }));
        }
        Sweep {
            loops,
            trips: trips.into_iter().map(|it| it.unwrap_or(UNKNOWN_TRIPS).max(1)).collect(),
            references,
            span,
        }
    }

    pub fn innermost(&self) -> &'a For {
        self.loops[self.loops.len() - 1]
    }

    /// The references that the innermost loop moves.
    pub fn streams(&self) -> impl Iterator<Item = &Reference<'a>> {
        self.references.iter().filter(|it| it.moves_with(self.loops.len() - 1))
    }

    /// The streams that go through the same elements in each iteration of the outermost loop.
    pub fn reused(&self) -> impl Iterator<Item = &Reference<'a>> {
        self.streams().filter(|it| !it.moves_with(0))
    }

    /// The streams that walk down a column, and down its neighbour in the next iteration of the outermost loop.
    pub fn column_walks(&self) -> impl Iterator<Item = &Reference<'a>> {
        self.streams().filter(|it| it.crosses_rows(self.loops.len() - 1) && it.moves_with(0) && !it.crosses_rows(0))
    }

    /// Whether the outermost loop only counts, as the steps of a simulation do.
    pub fn is_repeated(&self) -> bool {
        !self.references.iter().any(|it| it.moves_with(0))
    }

    /// The bytes that it touches if each loop runs so many times. `others` add the arrays that only they name.
    pub fn footprint(&self, others: &[Sweep<'a>], trips: &[u64], line: u64) -> u64 {
        let peers = others.iter().filter(|it| it.loops.len() == self.loops.len());
        let mut seen: Vec<&Reference> = Vec::new();
        for reference in self.references.iter().chain(peers.flat_map(|it| &it.references)) {
            if !seen.iter().any(|it| it.is_near(reference)) {
                seen.push(reference);
            }
        }
        seen.iter().fold(0, |bytes, it| bytes.saturating_add(it.footprint(trips, line)))
    }
}

impl For {
    pub(super) fn known_trips(&self) -> Option<u64> {
        let span = super::bounds::difference(&self.to, &self.from)?;
        Some(span.checked_mul(self.step)?.checked_add(1)?.max(0) as u64)
    }
}

/// Each place that some statements name, and whether they assign it there.
pub fn places(code: &[Stmt]) -> Vec<(&Place, bool)> {
    let mut found = Vec::new();
    for statement in code {
        let target = statement.as_assignment().map(|it| it.0);
        found
            .extend(statement.own_places().into_iter().map(|it| (it, target.is_some_and(|own| std::ptr::eq(own, it)))));
        statement.bodies().into_iter().for_each(|body| found.extend(places(body)));
    }
    found
}

/// An index inside something that is not affine is taken to move it by 1.
fn strides_of(subscript: &Expr, loops: &[&For]) -> Vec<u64> {
    let (mut symbols, mut strides) = (Symbols::default(), vec![0; loops.len()]);
    let form = Affine::of(subscript, &mut |symbol| {
        let depth = loops.iter().position(|it| matches!(symbol, Symbol::Variable(own) if own == it.index));
        for (stride, it) in strides.iter_mut().zip(loops) {
            *stride |= u64::from(matches!(symbol, Symbol::Term(term) if term.mentions(it.index)));
        }
        depth.map_or_else(|| symbols.intern(symbol), Unknown::Index)
    });
    let affine = |depth| form.coefficient(Unknown::Index(depth)).unsigned_abs() as u64;
    strides.iter().enumerate().map(|(depth, &stride)| stride.max(affine(depth))).collect()
}

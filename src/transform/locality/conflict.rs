//! The ways in which the length of an array's rows can slow a loop down, and the padding that mends each.

use super::bounds;
use super::memory::WORD_BYTES;
use super::reuse::{Reference, Sweep};
use crate::depend::affine::Symbols;
use crate::ir::*;
use crate::isa::pipeline::Banks;
use crate::source::Span;
use crate::transform::{Target, Vectors};
use num_integer::Integer;

/// A column must reach more than one set in this many.
const SETS_PER_REACHED: u64 = 4;
/// Rows are aligned only if that makes them no longer by more than one part in this many.
const ROW_PER_GAP: u64 = 4;

#[derive(Clone, Copy)]
pub enum Conflict {
    /// A walk down a column reaches only so many of so many banks,
    Banks(u64, u64),
    /// or sets of the first-level cache.
    Sets(u64, u64),
    /// The host's vectors, of so many words, lie across two lines, and each is then moved in two parts.
    Straddle(u64),
}

/// The unused words on either side of a row.
#[derive(Clone, Copy, PartialEq)]
pub struct Gaps {
    pub before: u64,
    pub after: u64,
}

impl Gaps {
    pub const NONE: Gaps = Gaps { before: 0, after: 0 };
}

/// What a loop would like of the rows of an array. That may be that they stay as they are.
pub struct Need {
    pub variable: VariableId,
    pub array: TypeId,
    /// The words in a row.
    pub row: u64,
    pub conflict: Conflict,
    pub gaps: Gaps,
    pub head: Span,
}

/// Those of a planned program, the most pressing first.
pub fn needs(program: &Program, target: &Target) -> Vec<Need> {
    let statements = program.routines.values().flat_map(|routine| &routine.body);
    let mut sweeps: Vec<Sweep> = statements.flat_map(|it| Sweep::all(program, it)).collect();
    sweeps.retain(|sweep| !sweep.loops.iter().any(|it| it.hints.scalar));
    sweeps.sort_by_cached_key(|sweep| std::cmp::Reverse(sweep.loops.len() * sweep.streams().count()));
    let (mut needs, mut wishes) = (Vec::new(), Vec::new());
    for sweep in &sweeps {
        needs.extend(sweep.streams().filter_map(|it| down_a_column(program, target, sweep, it)));
        if let Vectors::Host { lanes } = target.vectors {
            // A store across two lines costs more than a load.
            let mut streams: Vec<_> = sweep.streams().collect();
            streams.sort_by_key(|it| !it.writes);
            wishes.extend(streams.into_iter().filter_map(|it| along_a_row(program, lanes, sweep, it)));
        }
    }
    needs.into_iter().chain(wishes).collect()
}

fn down_a_column(program: &Program, target: &Target, sweep: &Sweep, stream: &Reference) -> Option<Need> {
    let memory = &target.memory;
    let (innermost, rows) = (sweep.innermost(), *sweep.trips.last()?);
    let array = stream.place.steps.iter().rev().skip(1).find(|step| step.names(innermost.index))?.of;
    let in_banks = |row: u64| {
        let Vectors::Model(unit) = target.vectors else { return None };
        let banks = Banks::of(&unit).filter(|_| innermost.vector)?;
        let stride = stride_with(program, stream.place, innermost, array, row)?;
        banks.is_stalled_by(stride).then_some(Conflict::Banks(banks.reached(stride) as u64, unit.banks?))
    };
    let in_sets = |row: u64| {
        let cache = memory.caches.first()?;
        let way = cache.sets() * cache.line;
        let reached = way / way.gcd(&(row * WORD_BYTES));
        (reached * SETS_PER_REACHED <= cache.sets() && reached * cache.ways < rows)
            .then_some(Conflict::Sets(reached, cache.sets()))
    };
    let row = program.types.words(program.array(array).1);
    let conflict = in_banks(row).or(in_sets(row))?;
    // A whole line keeps the rows aligned as they were.
    let line = memory.caches.first().map_or(1, |it| it.line / WORD_BYTES);
    let after = [line, 1, line + 1, 2]
        .into_iter()
        .find(|&it| it <= row && in_banks(row + it).or(in_sets(row + it)).is_none())?;
    Some(Need { variable: stream.place.root, array, row, conflict, gaps: Gaps { before: 0, after }, head: sweep.span })
}

/// The words that a place moves by in each iteration, if the rows of `array` had so many. A diagonal is no column.
fn stride_with(program: &Program, place: &Place, head: &For, array: TypeId, row: u64) -> Option<Word> {
    let next = bounds::offset(&Expr::load(program.place(head.index, head.index_span)), 1);
    place.steps.iter().try_fold(0, |stride: Word, step| {
        let Selector::Index(subscript) = &step.selector else { return Some(stride) };
        let later = subscript.replacing(&edit::value_for(head.index, &next));
        let words = if step.of == array { row } else { program.types.words(program.array(step.of).1) };
        stride.checked_add(bounds::difference(&later, subscript)?.checked_mul(words as Word)?)
    })
}

fn along_a_row(program: &Program, lanes: u64, sweep: &Sweep, stream: &Reference) -> Option<Need> {
    let innermost = Some(sweep.innermost()).filter(|it| it.vector && it.step > 0 && sweep.loops.len() > 1)?;
    let [.., Step { selector: Selector::Index(_), of: array, .. }, along] = &stream.place.steps[..] else {
        return None;
    };
    let Selector::Index(subscript) = &along.selector else { return None };
    let ahead = bounds::difference(subscript, &Expr::load(program.place(innermost.index, subscript.span)))?;
    // Tiles start at a multiple of the lanes from the first. Where the start moves by less, any guess is as good.
    let start = Symbols::default().form(innermost.limits()[0].1).constant + i128::from(ahead);
    let (row, (low, _)) = (program.types.words(along.of), program.types.range(program.array(along.of).0)?);
    let before = (i128::from(low) - start).rem_euclid(lanes.into()) as u64;
    let after = (before + row).next_multiple_of(lanes) - before - row;
    let (conflict, gaps) = (Conflict::Straddle(lanes), Gaps { before, after });
    let is_worth_it = !stream.crosses_rows(sweep.loops.len() - 1) && (before + after) * ROW_PER_GAP <= row;
    is_worth_it.then_some(Need { variable: stream.place.root, array: *array, row, conflict, gaps, head: sweep.span })
}

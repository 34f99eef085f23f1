//! Copying: an array that a nest reads again and again down its columns is first copied with its rows and columns
//! exchanged. In `c[i, j] := c[i, j] + a[i, k] * b[j, k]`, the j loop can then be vector code with unit stride.
//!
//! The copy has the same bounds, exchanged, so a subscript fails where it did. It is legal if the nest only reads.

use super::bounds::{self, extreme};
use super::nest::NormalNest;
use super::reuse::{self, Sweep};
use crate::depend::alias::Storage;
use crate::depend::graph::Graph;
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::only_if;

/// An element must be read this often to repay its copy.
pub const FEWEST_READS: u64 = 16;

pub struct Transposition<'a> {
    pub place: &'a Place,
    /// The loop that walks down its columns, and would best be innermost.
    pub along: &'a For,
    /// The loop that reads it all again.
    again: &'a For,
    loops: Vec<&'a For>,
    ranges: [(Word, Word); 2],
}

impl<'a> Transposition<'a> {
    /// The one reference of a nest of three loops that does not run along the rows that the nest assigns.
    pub fn new(program: &Program, root: &'a Stmt, fewest_reads: u64) -> Option<Transposition<'a>> {
        let sweeps = Sweep::all(program, root);
        let hot = Sweep::hottest(&sweeps).filter(|it| it.loops.len() == 3)?;
        let mut targets =
            reuse::places(&hot.innermost().body).into_iter().chain(reuse::places(std::slice::from_ref(root)));
        let (target, _) = targets.find(|&(place, writes)| writes && place.steps.len() == 2)?;
        let depth = hot.loops.iter().position(|it| target.steps[1].names(it.index))?;
        let [walk] = Vec::from_iter(hot.references.iter().filter(|it| it.crosses_rows(depth)))[..] else { return None };
        let again = (0..3).find(|&it| !walk.moves_with(it) && hot.trips[it] >= fewest_reads)?;
        let range = |step: &Step| match (&step.selector, &program.types[step.of]) {
            (Selector::Index(_), &Type::Array { index, .. }) if program.types.is_integer(index) => {
                program.types.range(index).filter(|it| it.0.unsigned_abs() < 1 << 30)
            }
            _ => None,
        };
        let (place, along) = (walk.place, hot.loops[depth]);
        let [rows, columns] = &place.steps[..] else { return None };
        let can_move_in = !hot.loops[depth + 1..].iter().any(|it| it.bounds_mention(along.index));
        only_if(can_move_in && !columns.names(along.index) && place.ty.is_number())?;
        let ranges = [range(rows)?, range(columns)?];
        Some(Transposition { place, along, again: hot.loops[again], loops: hot.loops.clone(), ranges })
    }

    pub fn is_legal(&self, graph: &Graph) -> bool {
        !graph.region.assigns(LoopId::ROOT, Storage::named_by(self.place))
    }

    /// Whether the loop along the rows could be vector code, but for its temporaries.
    pub fn frees_a_loop(&self, graph: &Graph) -> bool {
        graph.dependences.iter().filter(|it| it.is_carried()).all(|it| {
            let access = &graph.region.accesses[it.source];
            let is_temporary =
                matches!(access.storage, Storage::Variable(own) if access.path.is_empty() && self.along.renews(own));
            is_temporary
                || graph.region.loops[access.loops[it.level]].head.is_some_and(|head| !std::ptr::eq(head, self.along))
        })
    }

    /// The loops that copy what the nest may read, and the nest that reads the copy.
    ///
    /// The copy is a global variable, which takes no room on the stack and need not be cleared.
    pub fn apply(
        &self,
        program: &mut Program,
        nest: &mut NormalNest,
        root: &Stmt,
        fewest_reads: u64,
    ) -> Option<[Stmt; 2]> {
        let (span, subscripts) = (self.place.span, Vec::from_iter(self.place.subscripts()));
        only_if(subscripts.iter().all(|it| nest.is_safe(it, &self.loops)))?;
        let [first, last] = [-1, 1].map(|sign| extreme(self.again.end(sign), sign, &self.loops));
        nest.require(bounds::offset(&first, fewest_reads as Word - 1).compared(Relation::LessOrEqual, last));

        let ty = self.ranges.iter().fold(self.place.ty, |element, &range| program.types.add_array(range, element));
        let Variable { name, span: declared, .. } = program.variables[self.place.root].clone();
        let copy = program.declare(RoutineId::MAIN, &format!("{name}_transposed"), ty, declared);
        program.routines[RoutineId::MAIN].locals.push(copy.root);
        let counters = ["row", "column"].map(|it| nest.declare(program, self.place.root, it, TypeId::INTEGER, span));
        let element = |of: VariableId, subscripts: [&Expr; 2]| {
            subscripts.into_iter().fold(program.place(of, span), |place, subscript| {
                let element = program.array(place.ty).1;
                place.select(Selector::Index(subscript.clone()), element, span)
            })
        };
        let [row, column] = counters.clone().map(Expr::load);
        let each = Stmt::assignment(
            element(copy.root, [&column, &row]),
            Expr::load(element(self.place.root, [&row, &column])),
            span,
        );
        let copying = (0..2).fold(each, |inner, at| {
            let bounds = <[Word; 2]>::from(self.ranges[at]).map(|it| Expr::integer(it, span));
            let mut head = For::new(&counters[at], bounds, vec![inner]);
            [-1, 1].into_iter().for_each(|sign| head.clip(sign, extreme(subscripts[at], sign, &self.loops)));
            head.at(span)
        });
        let transposed = Expr::load(element(copy.root, [subscripts[1], subscripts[0]]));
        Some([copying, root.replacing(&|it| it.is_same(self.place).then(|| transposed.clone()))])
    }
}

//! The planner's findings and reasons, in words that a student can check against the source.

mod cycle;
mod decision;
mod evidence;
mod reason;

pub use decision::{
    forbidden, index_splitting, lockstep, outer_loop, peeling, search, strip_mining, vector_of, versioning,
};
pub use reason::{ban, in_strips, only_counts, removed, untested};

use crate::depend::affine::{Affine, Symbol, Symbols, Unknown};
use crate::depend::alias::Storage;
use crate::depend::graph::Graph;
use crate::depend::region::{AccessId, LoopId, Origin, Region};
use crate::ir::*;

/// Words for what is in one graph.
pub struct Wording<'g> {
    pub graph: &'g Graph<'g>,
    pub region: &'g Region<'g>,
    pub program: &'g Program,
}

impl<'g> Wording<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Wording<'g> {
        Wording { graph, region: &graph.region, program: graph.region.program }
    }

    /// The name of a loop's index.
    pub fn index(&self, id: LoopId) -> &'g str {
        self.region.loops[id].head.map_or("iteration", |head| &self.program.variables[head.index].name)
    }

    /// The variable that an access touches.
    pub fn variable(&self, id: AccessId) -> Name {
        let access = &self.region.accesses[id];
        match (access.storage, access.place()) {
            (Storage::Variable(variable), _) => self.program.variables[variable].name.clone(),
            (Storage::Heap, Some(place)) => format!("{}^", self.program.variables[place.root].name).into(),
            (Storage::Heap, None) => "the heap".into(),
            (Storage::Anything, _) => "some variable".into(),
        }
    }

    /// An access as the source spells it.
    pub fn access(&self, id: AccessId) -> String {
        match self.region.accesses[id].origin {
            Origin::Place(place, steps) => {
                print::place(self.program, &Place { steps: place.steps[..steps].to_vec(), ..*place })
            }
            Origin::Call(call) => format!("{} in {}", self.variable(id), print::callee(self.program, call.callee)),
            Origin::Head => format!("FOR {}", self.variable(id)),
        }
    }

    /// A form whose indices are those of the loops around `source`, or, if primed, around `sink`.
    fn form(&self, form: &Affine, source: AccessId, sink: AccessId) -> String {
        form.show(|unknown| match unknown {
            Unknown::Index(depth) => self.index(self.region.accesses[source].loops[depth]).to_owned(),
            Unknown::Primed(depth) => format!("{}'", self.index(self.region.accesses[sink].loops[depth])),
            Unknown::Symbol(position) => self.region.symbols.show(self.program, position),
        })
    }
}

/// Planned code, with its vector loops as assignments to array sections.
pub fn sections(program: &Program, code: &[Stmt]) -> String {
    print::in_sections(program, code, &|vector, value| section(program, vector, value))
}

/// `first..last`, or `first..last BY stride`: the values of something affine in a loop's index.
fn section(program: &Program, vector: &For, value: &Expr) -> String {
    let mut symbols = Symbols::default();
    let index = symbols.intern(Symbol::Variable(vector.index));
    let mut has_symbolic_stride = false;
    let form = Affine::of(value, &mut |symbol| {
        has_symbolic_stride |= matches!(symbol, Symbol::Term(term) if term.mentions(vector.index));
        symbols.intern(symbol)
    });
    if has_symbolic_stride {
        let [value, from, to] = [value, &vector.from, &vector.to].map(|it| print::expression(program, it));
        return format!("{value} FOR {} = {from}..{to}", program.variables[vector.index].name);
    }
    let [first, last] = [&vector.from, &vector.to].map(|bound| {
        let end = form.clone().substitute(index, &with_names(bound, &mut symbols));
        end.show(|unknown| match unknown {
            Unknown::Symbol(position) => symbols.show(program, position),
            _ => unreachable!("these forms have only symbols"),
        })
    });
    match form.coefficient(index) * i128::from(vector.step) {
        1 => format!("{first}..{last}"),
        stride => format!("{first}..{last} BY {stride}"),
    }
}

/// A bound as a form in which a CONST keeps its name, so that a section ends at `n - 1` and not at 99.
fn with_names<'a>(bound: &'a Expr, symbols: &mut Symbols<'a>) -> Affine {
    match &bound.kind {
        ExprKind::Literal(_, Some(_)) => symbols.intern(Symbol::Term(bound)).into(),
        ExprKind::Binary(BinaryOp::Add, a, b) => with_names(a, symbols).plus(1, &with_names(b, symbols)),
        ExprKind::Binary(BinaryOp::Sub, a, b) => with_names(a, symbols).plus(-1, &with_names(b, symbols)),
        _ => symbols.form(bound),
    }
}

//! Why a transformation was applied, or refused.

use super::Wording;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{LoopId, StatementId};
use crate::diagnostic::{count, list};
use crate::ir::*;
use crate::transform::Transform;
use crate::transform::division::{Fate, Piece};
use crate::transform::record::{Nest, Phrase};
use crate::transform::vector::fission::Units;
use crate::transform::vector::interchange::{Motive, Refusal};
use crate::transform::vector::peeling::Peeling;
use std::collections::{BTreeMap, BTreeSet};

pub fn index_splitting(program: &Program, parts: &[For]) -> Vec<Phrase> {
    let range = |part: &For| [&part.from, &part.to].map(|bound| print::expression(program, bound)).join("..");
    let (ranges, index): (Vec<_>, _) = (parts.iter().map(range).collect(), &program.variables[parts[0].index].name);
    vec![format!("subscripts cross, so {index} runs over {} in turn", list(&ranges, "and")).into()]
}

pub fn peeling(program: &Program, peeling: &Peeling) -> Vec<Phrase> {
    let clause = |(&variable, value): (&VariableId, &Expr)| {
        format!("`{}` in `{}`", print::expression(program, value), program.variables[variable].name)
    };
    let clauses: Vec<String> = peeling.values.iter().map(clause).collect();
    let first = count(peeling.iterations as usize, "iteration");
    vec![format!("after {first} of scalar code, each iteration is sure to find {}", list(&clauses, "and")).into()]
}

pub fn versioning(program: &Program, test: &Expr) -> Vec<Phrase> {
    let test = print::expression(program, test);
    vec![format!("an assumed dependence is not there if `{test}`; otherwise the loop runs as written").into()]
}

pub fn search(first: Word, width: Word) -> Vec<Phrase> {
    vec![format!("after {first} iterations, vector code tests {width} at a time, and passes over them unless one would leave; the loop as written does the rest").into()]
}

pub fn outer_loop(program: &Program, head: &For, width: Word, temporaries: &[VariableId]) -> Vec<Phrase> {
    let (index, names) = (&program.variables[head.index].name, names(program, temporaries.iter().copied()));
    vec![format!("{index} runs in strips of {width}, in which each iteration has its own {names} in an array, so that {index} can go innermost").into()]
}

pub fn lockstep(program: &Program, head: &For, width: Word) -> Vec<Phrase> {
    let index = &program.variables[head.index].name;
    vec![
        format!(
            "{width} iterations of {index} go round the WHILE in step, each under a mask, until the last has left it"
        )
        .into(),
    ]
}

fn names(program: &Program, variables: impl Iterator<Item = VariableId>) -> String {
    list(&Vec::from_iter(variables.map(|it| format!("`{}`", program.variables[it].name))), "and")
}

/// Why a transformation that was asked for cannot open the cycle that keeps a nest's statement scalar.
pub fn forbidden(transform: Transform, nest: &Nest) -> Option<Vec<Phrase>> {
    use Transform::*;
    let objection = match transform {
        Reordering => "is illegal, as some dependence of a cycle would run backwards in any order",
        Fission => "is illegal within a cycle, whose statements need one another",
        ScalarExpansion | OuterLoop => "is illegal for a value that one iteration hands to the next",
        NodeSplitting => "removes only an anti dependence that closes a cycle",
        DelayedStore => "removes only an output dependence that closes a cycle",
        Reduction | Scan | Packing => {
            "takes a variable into which terms are only added, or folded in some such way (reals need --fast-math)"
        }
        InductionVariables => "takes a variable that steps by a fixed amount in every iteration",
        Peeling | IndexSplitting | Versioning | StripMining => "would leave the same cycle in what remains",
        _ => return None,
    };
    let links = nest.verdicts.iter().flat_map(|verdict| &verdict.reason.cycle);
    let link = links.rev().max_by_key(|link| (link.kind == Kind::Flow, link.from >= link.to))?;
    Some(vec![format!("it {objection}; the {} dependence stands in the way: {}", link.kind, link.example).into()])
}

pub fn strip_mining(width: Word, pays: bool) -> Vec<Phrase> {
    let outcome = if pays { "so that many run at a time" } else { "but so short a vector would not pay" };
    vec![format!("no dependence joins two of {width} consecutive iterations, {outcome}").into()]
}

impl Wording<'_> {
    fn units(&self, units: &[StatementId]) -> Phrase {
        Phrase::Statements(units.iter().map(|&unit| self.region.statements[unit].source.span).collect())
    }

    pub fn fission(&self, pieces: &[Piece]) -> Vec<Phrase> {
        let mut why =
            vec![format!("the {} loop becomes {}", self.index(LoopId::ROOT), count(pieces.len(), "loop")).into()];
        for (position, Piece { fate, units }) in pieces.iter().enumerate() {
            let purpose = match fate {
                Fate::Vector => "in vectors",
                Fate::Inner(_) => "to be moved inwards",
                Fate::Scalar => "in sequence",
            };
            let opening = if position == 0 { ": one" } else { ", then one" };
            why.extend([format!("{opening} {purpose} for ").into(), self.units(units)]);
        }
        why
    }

    /// Why the units run in this order, if some dependence made it differ from the source's.
    pub fn reordering(&self, cut: &Units, order: &[StatementId]) -> Option<Vec<Phrase>> {
        let rank: BTreeMap<StatementId, usize> = order.iter().copied().zip(0..).collect();
        self.graph.dependences.iter().find_map(|dependence| {
            let (from, to) = (cut.of(dependence.from)?, cut.of(dependence.to)?);
            (from > to && rank[&from] < rank[&to]).then(|| {
                let cause = format!(", since {}", self.example(dependence));
                vec![self.units(&[from]), " now comes before ".into(), self.units(&[to]), cause.into()]
            })
        })
    }

    fn inner_loops(&self, loops: &[LoopId]) -> String {
        let names: Vec<&str> = loops[1..].iter().map(|&id| self.index(id)).collect();
        format!("the {} {}", list(&names, "and"), if names.len() == 1 { "loop" } else { "loops" })
    }

    pub fn interchange(&self, loops: &[LoopId], motive: Motive) -> Vec<Phrase> {
        let gain = match motive {
            Motive::Vectors => "it can be vector code where the innermost loop could not",
            Motive::Stride => "it steps through neighbouring elements (unit stride)",
            Motive::Length => "it gives longer vectors",
            Motive::Request => "--enable asks for it",
        };
        let (outer, inner) = (self.index(loops[0]), self.inner_loops(loops));
        vec![format!("the {outer} loop moves inside {inner}, because {gain}").into()]
    }

    pub fn no_interchange(&self, loops: &[LoopId], refusal: &Refusal) -> Vec<Phrase> {
        let (outer, inner) = (self.index(loops[0]), self.inner_loops(loops));
        vec![format!("moving the {outer} loop inside {inner} {}", self.objection(refusal)).into()]
    }

    fn objection(&self, refusal: &Refusal) -> String {
        match refusal {
            Refusal::Reverses(it) => {
                let (kind, distance) = (it.kind, vector_of(it));
                format!("is illegal, as it would reverse the {kind} dependence {distance}: {}", self.example(it))
            }
            Refusal::Bounds(id) => format!("would pay, but the bounds of {} change as the nest runs", self.index(*id)),
            Refusal::Stride => "would give vector code, but slower than the scalar code".to_owned(),
            Refusal::Recurrence => "would gain nothing, as both carry a cycle".to_owned(),
        }
    }

    /// The dependences between the iterations of a rewritten loop, on arrays.
    pub fn what_is_left(&self) -> String {
        let carried = self
            .graph
            .dependences
            .iter()
            .filter(|it| it.is_carried() && !self.region.accesses[it.source].path.is_empty());
        let describe = |it: &Dependence| {
            let doubt = if it.doubt.is_some() { "assumed " } else { "" };
            format!("the {doubt}{} dependence from `{}` to `{}`", it.kind, self.access(it.source), self.access(it.sink))
        };
        match &Vec::from_iter(carried.map(describe))[..] {
            [] => "; then no two iterations meet in an array".to_owned(),
            few @ ([_] | [_, _]) => format!("; that leaves only {}", list(few, "and")),
            many => format!("; that leaves {} between iterations", count(many.len(), "dependence")),
        }
    }

    /// Why a new order of the iterations cannot be.
    pub fn illegal(&self, action: &str, dependence: &Dependence) -> String {
        format!("{action} {}", self.objection(&Refusal::Reverses(dependence)))
    }

    /// What becomes of the variables that one transformation makes vector code of.
    pub fn roles(&self, transform: Transform, variables: &[(VariableId, Role)]) -> String {
        let names = names(self.program, variables.iter().map(|it| it.0));
        let is_kept = variables.iter().any(|it| !self.region.facts.scratch.contains(it.0));
        match (transform, variables[0].1) {
            (Transform::Reduction, _) => format!("the terms for {names} are combined in a tree of partial results"),
            (Transform::Packing, _) => format!("a scan of the mask gives each iteration its {names}, and so its place"),
            (_, Role::Running(BinaryOp::Max | BinaryOp::Min | BinaryOp::RealMax | BinaryOp::RealMin)) => {
                format!(
                    "a scan gives each iteration the {names} of those before it, so the last to beat that has the extreme"
                )
            }
            (Transform::Scan, _) => {
                format!("the partial results for {names}, one for each iteration, are computed in a tree")
            }
            _ => format!(
                "each iteration has its own {names}, in a vector register{}",
                if is_kept { ", and the last value is kept" } else { "" }
            ),
        }
    }

    pub fn masking(&self, conditionals: &[StatementId]) -> Vec<Phrase> {
        vec![
            "the condition on ".into(),
            self.units(conditionals),
            " becomes a mask; the elements outside it are not stored, and never fail".into(),
        ]
    }

    pub fn gathering(&self, places: &[&Place]) -> Vec<Phrase> {
        let places: BTreeSet<String> =
            places.iter().map(|it| format!("`{}`", print::place(self.program, it))).collect();
        let places = list(&Vec::from_iter(places), "and");
        vec![
            format!("the elements of {places} are checked and reached one by one, in the order of the iterations")
                .into(),
        ]
    }
}

/// `(1, -1)`, with a direction where the distance varies.
pub fn vector_of(dependence: &Dependence) -> String {
    let parts = dependence.distances.iter().zip(&dependence.directions);
    let parts = parts.map(|(distance, direction)| distance.map_or(direction.symbol().to_string(), |it| it.to_string()));
    format!("({})", parts.collect::<Vec<_>>().join(", "))
}

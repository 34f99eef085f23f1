//! Why a transformation was applied, or refused.

use super::Wording;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::{LoopId, StatementId};
use crate::diagnostic::{count, list};
use crate::transform::fission::Units;
use crate::transform::fusion;
use crate::transform::interchange::{Motive, Refusal};
use crate::transform::record::Phrase;
use std::collections::BTreeMap;

impl Wording<'_> {
    fn units(&self, units: &[StatementId]) -> Phrase {
        Phrase::Statements(units.iter().map(|&unit| self.region.statements[unit].source.span).collect())
    }

    /// `pieces` has each new loop's purpose and units.
    pub fn fission(&self, pieces: &[(&str, &[StatementId])]) -> Vec<Phrase> {
        let mut why =
            vec![format!("the {} loop becomes {}", self.index(LoopId::ROOT), count(pieces.len(), "loop")).into()];
        for (position, (purpose, units)) in pieces.iter().enumerate() {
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
        };
        let (outer, inner) = (self.index(loops[0]), self.inner_loops(loops));
        vec![format!("the {outer} loop moves inside {inner}, because {gain}").into()]
    }

    pub fn no_interchange(&self, loops: &[LoopId], refusal: &Refusal) -> Vec<Phrase> {
        let objection = match refusal {
            Refusal::Reverses(it) => {
                let (kind, distance) = (it.kind, vector_of(it));
                format!("is illegal, as it would reverse the {kind} dependence {distance}: {}", self.example(it))
            }
            Refusal::Bounds(id) => format!("would pay, but the bounds of {} change as the nest runs", self.index(*id)),
            Refusal::Stride => "would give vector code, but slower than the scalar code".to_owned(),
            Refusal::Recurrence => "would gain nothing, as both carry a cycle".to_owned(),
        };
        vec![format!("moving the {} loop inside {} {objection}", self.index(loops[0]), self.inner_loops(loops)).into()]
    }

    pub fn fusion(&self, refusal: Option<&fusion::Refusal>) -> Vec<Phrase> {
        let ends = |it: &Dependence| (self.access(it.source), self.access(it.sink));
        let outcome = match refusal {
            None => "is legal, as they have the same bounds and no dependence turns round".to_owned(),
            Some(fusion::Refusal::Bounds) => "is illegal, as the bounds may change between them".to_owned(),
            Some(fusion::Refusal::Hoisted(dependence)) => {
                let (a, b) = ends(dependence);
                format!("is illegal, as `{a}` and `{b}` may meet, and vector code reads a fixed element only once")
            }
            Some(fusion::Refusal::Reverses(dependence)) => {
                let (does, did) = match dependence.kind {
                    Kind::Flow => ("overwrite", "read"),
                    Kind::Anti => ("read", "written"),
                    Kind::Output => ("write", "written"),
                };
                let (own, other) = ends(dependence);
                format!("is illegal, as this one could {does} `{own}` before that one had {did} it as `{other}`")
            }
        };
        vec![format!("joining this loop to the one before it {outcome}").into()]
    }
}

/// `(1, -1)`, with a direction where the distance varies.
fn vector_of(dependence: &Dependence) -> String {
    let parts = dependence.distances.iter().zip(&dependence.directions);
    let parts = parts.map(|(distance, direction)| distance.map_or(direction.symbol().to_string(), |it| it.to_string()));
    format!("({})", parts.collect::<Vec<_>>().join(", "))
}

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

    pub fn interchange(&self, loops: &[LoopId], motive: Motive) -> String {
        let gain = match motive {
            Motive::Vectors => "it can be vector code where the innermost loop could not",
            Motive::Stride => "it steps through neighbouring elements (unit stride)",
            Motive::Length => "it gives longer vectors",
        };
        format!("the {} loop moves inside {}, because {gain}", self.index(loops[0]), self.inner_loops(loops))
    }

    pub fn no_interchange(&self, loops: &[LoopId], refusal: &Refusal) -> String {
        let (outer, inner) = (self.index(loops[0]), self.inner_loops(loops));
        match refusal {
            Refusal::Reverses(dependence) => format!(
                "it is illegal to move the {outer} loop inside {inner}: that would reverse the {} dependence {}, in which {}",
                dependence.kind,
                vector_of(dependence),
                self.example(dependence)
            ),
            Refusal::Bounds(id) => format!(
                "the {outer} loop would do better inside, but the bounds of the {} loop change as the nest runs",
                self.index(*id)
            ),
            Refusal::Stride => {
                format!(
                    "the {outer} loop could be vector code inside {inner}, but would be slower than the scalar code"
                )
            }
            Refusal::Recurrence => format!("it would gain nothing, as the {outer} loop carries a cycle too"),
        }
    }

    pub fn fusion(&self, refusal: Option<&fusion::Refusal>) -> String {
        match refusal {
            None => {
                "this loop joins the one before it: they have the same bounds, and no dependence turns round".to_owned()
            }
            Some(fusion::Refusal::Bounds) => "the bounds may change between this loop and the one before it".to_owned(),
            Some(fusion::Refusal::Hoisted(dependence)) => format!(
                "`{}` and `{}` may meet, and a vector loop reads a fixed element only once",
                self.access(dependence.source),
                self.access(dependence.sink)
            ),
            Some(fusion::Refusal::Reverses(dependence)) => {
                let (does, did) = match dependence.kind {
                    Kind::Flow => ("overwrite", "read it"),
                    Kind::Anti => ("read", "written it"),
                    Kind::Output => ("write", "written it"),
                };
                let (own, other) = (self.access(dependence.source), self.access(dependence.sink));
                format!(
                    "it is illegal to join the loop before: this one could {does} `{own}` before that one had {did} as `{other}`"
                )
            }
        }
    }
}

/// `(1, -1)`, with a direction where the distance varies.
fn vector_of(dependence: &Dependence) -> String {
    let parts = dependence.distances.iter().zip(&dependence.directions);
    let parts = parts.map(|(distance, direction)| distance.map_or(direction.symbol().to_string(), |it| it.to_string()));
    format!("({})", parts.collect::<Vec<_>>().join(", "))
}

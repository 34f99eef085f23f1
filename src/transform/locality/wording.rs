//! Why a locality rewrite was applied, or refused.

use super::fusion;
use super::jam::Jam;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::region::LoopId;
use crate::ir::*;
use crate::transform::explain::Wording;
use crate::transform::interchange::Refusal;
use crate::transform::record::Phrase;

impl Wording<'_> {
    pub fn jam(&self, jam: &Jam) -> Vec<Phrase> {
        let (copies, outer) = (jam.copies, self.index(LoopId::ROOT));
        let gain = jam
            .reused()
            .map(|it| format!(", and `{}` stays in a register between them", print::place(self.program, it)));
        let gain = gain.unwrap_or_default();
        vec![format!("{copies} iterations of {outer} share one vector loop{gain}; {outer} counts those groups").into()]
    }

    pub fn no_jam(&self, refusal: &Refusal) -> Vec<Phrase> {
        vec![
            format!("running several iterations of {} together {}", self.index(LoopId::ROOT), self.objection(refusal))
                .into(),
        ]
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

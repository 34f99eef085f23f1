//! Takes back a division whose vector code would be slower on the modelled unit than the loop as written.

use super::{Division, Fate, Piece, Restraint};
use crate::depend::region::{LoopId, Region, StatementId};
use crate::transform::cost::{self, Work};
use crate::transform::{Target, Transform, Vectors};

/// The cycles in the arms of a statement that scalar code does not take, if it takes the longest.
fn passed_over(region: &Region, id: StatementId, target: &Target) -> f64 {
    let (statement, mut passed, mut longest) = (&region.statements[id], 0.0, 0.0_f64);
    for arm in statement.source.bodies() {
        let is_in_arm =
            |&child: &StatementId| arm.as_ptr_range().contains(&std::ptr::from_ref(region.statements[child].source));
        let inside: Vec<StatementId> = statement.children.iter().copied().filter(is_in_arm).collect();
        if !inside.is_empty() {
            let all = Work::of(region, &inside, 0, target).scalar(target.vectors) - cost::LOOP_OVERHEAD;
            longest = longest.max(all - inside.iter().map(|&child| passed_over(region, child, target)).sum::<f64>());
            passed += all;
        }
    }
    // An IF or a CASE costs a jump, too.
    (passed - longest - 1.0).max(0.0)
}

impl Division<'_> {
    /// Leaves an innermost loop whole and scalar, if the modelled unit would make it slower.
    pub(super) fn unless_slower(mut self) -> Self {
        let (region, target @ &Target { vectors, .. }) = (&self.graph.region, self.target);
        let is_forced = [Transform::StripMining, Transform::Fission].iter().any(|&it| target.choices.enables(it));
        if !matches!(vectors, Vectors::Model(_)) || is_forced || region.loops.len() > 1 || self.tally().vector == 0 {
            return self;
        }
        // A loop of uncertain length gets the benefit of the doubt.
        let it = &region.loops[LoopId::ROOT];
        let trips = it.most_trips().map_or(cost::expected_trips(it), |most| most as f64);
        let work = |units: &[StatementId]| Work::of(region, units, 0, target).over(trips);
        let scalar = |units: &[StatementId]| {
            work(units).scalar(vectors) - units.iter().map(|&unit| passed_over(region, unit, target)).sum::<f64>()
        };
        let time = |piece: &Piece| match piece.fate {
            Fate::Scalar => scalar(&piece.units),
            _ => work(&piece.units).vector(vectors),
        };
        let (divided, whole) = (self.pieces.iter().map(time).sum::<f64>(), scalar(&self.cut.all));
        if divided > whole {
            self.restraint = Some(Restraint::Slower { vector: divided, scalar: whole });
            self.pieces = vec![Piece { fate: Fate::Scalar, units: self.cut.all.clone() }];
        }
        self
    }
}

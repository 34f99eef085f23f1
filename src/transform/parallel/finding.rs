//! What stands between a loop's iterations: something that no rewrite removes, or else the dependences that are
//! left once its temporaries are private and its reductions are taken out.

use super::privatisation::{Last, Private, is_only_named};
use super::reduction::{Care, Total};
use super::survey::{self, Survey};
use crate::depend::alias::Storage;
use crate::depend::barrier::Barrier;
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::{LoopId, Origin, Region, StatementId};
use crate::ir::visit::{self, Visitor};
use crate::ir::*;
use crate::transform::{Target, Transform};
use std::collections::BTreeSet;

/// What keeps a loop sequential whatever its dependences are.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The order in which iterations reach this statement can be seen.
    Barrier(StatementId),
    IndexType,
    /// This index is reached under another name, or is read outside its own loop.
    IndexShared(VariableId),
    /// It asks which process or processor it is on.
    Identity,
    /// A WHILE or REPEAT in it may be waiting for another process.
    MayWait,
}

/// How the iterations are to be dealt out, which limits what can be taken out of the way.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// In chunks of the root loop.
    Chunks,
    /// One by one, with signals between them.
    Signalled,
    /// In parts of the two outer loops of a perfect nest.
    Tiles,
}

#[derive(Clone)]
pub struct Finding<'g> {
    pub graph: &'g Graph<'g>,
    pub head: &'g For,
    /// Without the indices of the loops that are dealt out.
    pub privates: Vec<Private>,
    pub totals: Vec<Total>,
    /// The reductions that had to be left as they are.
    pub left: Vec<Total>,
    /// What the root loop still carries, and in [`Order::Tiles`] the loop inside it.
    pub carried: Vec<&'g Dependence<'g>>,
}

pub fn obstacle(region: &Region, survey: &Survey) -> Option<Obstacle> {
    let (program, facts, head) = (region.program, region.facts, region.root().as_for()?);
    let barriers = || region.statements.iter().skip(1).filter_map(|(id, it)| Some((id, it.barrier?.0)));
    let asks = |call: &Call| {
        survey::is_about_identity(call) || facts.calls.targets(&call.callee).iter().any(|&id| survey.asks_identity[id])
    };
    let is_forked =
        |named| facts.aliases.resolve(named).chain([Storage::Anything]).any(|it| survey.forked.contains(&it));
    let heads = region.accesses.values().filter(|it| matches!(it.origin, Origin::Head) && it.renewed == 0);
    let mut indices = heads.filter_map(|it| it.storage.variable());
    let is_own = |&index: &VariableId| {
        is_only_named(region, index) && (index == head.index || is_assigned_first(&head.body, index).is_some())
    };
    if let Some((statement, _)) = barriers().find(|(_, barrier)| barrier.is_observable()) {
        Some(Obstacle::Barrier(statement))
    } else if !program.types.is_integer(program.variables[head.index].ty) {
        Some(Obstacle::IndexType)
    } else if visit::calls(|v| v.statements(&head.body)).into_iter().any(asks) {
        Some(Obstacle::Identity)
    } else if barriers().next().is_some() && region.accesses.values().any(|it| is_forked(it.storage)) {
        Some(Obstacle::MayWait)
    } else {
        indices.find(|index| !is_own(index)).map(Obstacle::IndexShared)
    }
}

impl<'g> Finding<'g> {
    /// The loop has no [`obstacle`]. There is no finding if an inner index cannot be private in this order.
    pub fn new(graph: &'g Graph<'g>, survey: &Survey, target: &Target, order: Order) -> Option<Finding<'g>> {
        let (region, head) = (&graph.region, graph.region.root().as_for()?);
        let inner = if order == Order::Tiles { inner_loop(graph)? } else { head };
        let levels = if order == Order::Tiles { 2 } else { 1 };
        let carried = graph.dependences.iter().filter(|it| it.level < levels && it.is_carried()).collect();
        let mut finding = Finding { graph, head, privates: Vec::new(), totals: Vec::new(), left: Vec::new(), carried };

        let writes = region.accesses.values().filter(|it| it.writes && it.renewed == 0);
        let written: BTreeSet<VariableId> = writes.filter_map(|it| it.storage.variable()).collect();
        let colliding: BTreeSet<Storage> =
            finding.carried.iter().map(|it| region.accesses[it.source].storage).collect();
        for variable in written.into_iter().filter(|&it| it != head.index && it != inner.index) {
            let is_index = region.is_index(variable);
            if !(is_index || colliding.contains(&Storage::Variable(variable)) && is_only_named(region, variable)) {
                continue;
            }
            let private = Private::temporary(region, survey, &inner.body, variable)
                .or_else(|| Private::array(region, survey, variable).filter(|_| order != Order::Tiles))
                .filter(|it| it.last != Last::Latest || (order != Order::Tiles && (is_index || !survey.is_planned)))
                .filter(|_| is_index || target.allows(Transform::Privatisation));
            match private {
                Some(private) => finding.privates.push(private),
                None if is_index => return None,
                None => finding.left.extend(Total::new(region.program, head, variable, target.choices.fast_math)),
            }
        }
        // Nothing can be added to loops that may be vector code already: no mark, as above, and no watch.
        let can_repeat = !survey.is_planned && finding.can_repeat();
        let is_possible = |total: &mut Total| match total.care {
            _ if !target.allows(Transform::ParallelReduction) => false,
            Care::None => true,
            Care::InOrder => order == Order::Chunks,
            Care::Watched => order != Order::Signalled && can_repeat,
            Care::Rounds => false,
        };
        finding.totals = finding.left.extract_if(.., is_possible).collect();
        finding.carried = finding.carried.iter().copied().filter(|it| !finding.removes(it)).collect();
        Some(finding)
    }

    /// Whether a dependence goes through a variable that each worker has for itself.
    fn removes(&self, dependence: &Dependence) -> bool {
        let mut own = self.privates.iter().map(|it| it.variable).chain(self.totals.iter().map(|it| it.variable));
        own.any(|it| self.graph.region.accesses[dependence.source].storage == Storage::Variable(it))
    }

    /// Whether the loop overwrites nothing that it reads, its totals apart, so that it can run a second time.
    fn can_repeat(&self) -> bool {
        self.graph.dependences.iter().filter(|it| it.kind == Kind::Anti && !self.removes(it)).all(|it| {
            let access = &self.graph.region.accesses[it.source];
            access.renewed > 0 || self.left.iter().any(|total| access.storage == Storage::Variable(total.variable))
        })
    }

    /// Whether an iteration may never end. Then it matters which others have come before it.
    pub fn has_open_loop(&self) -> bool {
        self.graph.region.statements.values().any(|it| matches!(it.barrier, Some((Barrier::OpenLoop, _))))
    }

    /// Which of the statements directly in the root loop a statement is, or is in.
    pub fn position(&self, statement: StatementId) -> usize {
        self.graph.region.statements[StatementId::ROOT]
            .children
            .partition_point(|&it| it <= statement)
            .saturating_sub(1)
    }
}

/// The loop that is all the root's body, if its bounds are fixed, so that the two span a rectangle.
pub fn inner_loop<'g>(graph: &'g Graph<'g>) -> Option<&'g For> {
    let (region, program) = (&graph.region, graph.region.program);
    let [only] = region.statements[StatementId::ROOT].children[..] else { return None };
    let it = &region.loops[region.statements[only].as_loop?];
    let (outer, inner) = (region.loops[LoopId::ROOT].head?, it.head?);
    let ty = |head: &For| program.variables[head.index].ty;
    // If the inner loop were empty, nothing would check that the outer bounds fit a subrange.
    let is_checked = ty(outer) == TypeId::INTEGER || inner.runs().constant == Some(1);
    (it.is_fixed_from(0) && is_checked && program.types.is_integer(ty(inner)) && !inner.hints.scalar).then_some(inner)
}

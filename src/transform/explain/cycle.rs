//! Finds the cycle of dependences that keeps a statement scalar, and names its kind and its remedy.

use super::Wording;
use super::reason::because;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::pair::Doubt;
use crate::depend::region::{AccessId, LoopId, StatementId};
use crate::ir::*;
use crate::transform::division::Division;
use crate::transform::record::Reason;
use crate::transform::vector::vectorise::{is_blocking, transform_for};
use crate::transform::{Level, Target, Transform, cost, only_if};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

impl<'g> Wording<'g> {
    /// The cycle that a unit lies on, if it lies on one.
    pub(super) fn cycle(&self, division: &Division<'g>, unit: StatementId) -> Option<Reason> {
        // A cycle of proved flows says the most, and a variable that overwrites itself the least.
        let renewed = self.renewed_reads();
        let is_live = |it: &Dependence| !(it.kind == Kind::Flow && it.is_carried() && renewed.contains(&it.sink));
        let filters: [&dyn Fn(&Dependence) -> bool; 5] = [
            &|it| is_live(it) && it.doubt.is_none() && it.kind == Kind::Flow,
            &|it| is_live(it) && it.doubt.is_none() && it.kind != Kind::Output,
            &|it| is_live(it) && it.kind != Kind::Output,
            &is_live,
            &|_| true,
        ];
        let cycle = filters.into_iter().find_map(|counts| self.shortest_cycle(division, unit, counts))?;
        Some(Reason {
            cycle: cycle.iter().map(|it| self.link(it)).collect(),
            ..self.diagnose(division.target, unit, &cycle)
        })
    }

    /// The reads of an element that their own iteration has always written before. No earlier value reaches them.
    fn renewed_reads(&self) -> BTreeSet<AccessId> {
        let renews = |it: &&Dependence| {
            let [source, sink] = [it.source, it.sink].map(|id| self.region.accesses[id].place());
            matches!(self.region.statements[it.from].parent, Some((StatementId::ROOT, _)))
                && source.zip(sink).is_some_and(|(source, sink)| !source.steps.is_empty() && source.is_same(sink))
        };
        let within = |it: &&Dependence| it.kind == Kind::Flow && !it.is_carried() && it.doubt.is_none();
        self.graph.dependences.iter().filter(within).filter(renews).map(|it| it.sink).collect()
    }

    /// Searches breadth first from a unit back to it.
    fn shortest_cycle(
        &self,
        division: &Division<'g>,
        start: StatementId,
        counts: &dyn Fn(&Dependence) -> bool,
    ) -> Option<Vec<&'g Dependence<'g>>> {
        let (mut reached_by, mut pending) = (BTreeMap::new(), VecDeque::from([start]));
        while let (Some(unit), false) = (pending.pop_front(), reached_by.contains_key(&start)) {
            let leaving = || {
                self.region
                    .subtree(unit)
                    .flat_map(|id| self.graph.outgoing(id))
                    .filter(|it| counts(it) && division.candidate.must_keep(it))
            };
            // Of two ways to one statement, that within an iteration is the easier to see.
            for dependence in leaving().filter(|it| !it.is_carried()).chain(leaving().filter(|it| it.is_carried())) {
                let next = division.cut.of(dependence.to).filter(|&next| next != unit || is_blocking(dependence));
                if let Some(next) = next.filter(|next| !reached_by.contains_key(next)) {
                    reached_by.insert(next, (unit, dependence));
                    pending.push_back(next);
                }
            }
        }
        let back = |&&(unit, _): &&(StatementId, _)| reached_by.get(&unit).filter(|_| unit != start);
        let mut cycle: Vec<_> = std::iter::successors(reached_by.get(&start), back).map(|step| step.1).collect();
        cycle.reverse();
        (!cycle.is_empty()).then_some(cycle)
    }

    /// Names the kind of cycle, and the textbook's remedy for it.
    fn diagnose(&self, target: &Target, unit: StatementId, cycle: &[&Dependence]) -> Reason {
        let index = self.index(LoopId::ROOT);
        if let Some((dependence, doubt)) = cycle.iter().find_map(|it| Some((it, it.doubt?))) {
            let reason =
                because(format!("a cycle of dependences had to be assumed, because {}", self.doubt(dependence, doubt)));
            return reason.help(match doubt {
                Doubt::Subscript(_) => {
                    format!("write the subscript in terms of `{index}` alone, or promise {{$INDEPENDENT}}")
                }
                _ => "if the iterations never collide, say so with {$INDEPENDENT} before the loop".to_owned(),
            });
        }
        let false_one = cycle.iter().find(|it| it.kind != Kind::Flow);
        if let Some(place) = cycle.iter().find_map(|it| self.fixed_place(it)) {
            let name = print::place(self.program, place);
            return if self.is_temporary(place) {
                because(format!("every iteration uses the one variable `{name}`"))
                    .help(format!("give each its own in an array (scalar expansion), or do without `{name}`"))
            } else if cycle.iter().all(|it| it.kind != Kind::Flow) {
                because(format!("only some iterations assign `{name}`, so its last value could come from any of them"))
                    .help("assign a variable in the loop, and copy that afterwards")
            } else if false_one.is_some() {
                because(format!("it uses `{name}`, which each iteration passes on to the next"))
                    .help(format!("compute `{name}` from `{index}`, or keep its values in an array in an earlier loop"))
            } else {
                self.accumulation(target, unit, place)
            };
        }
        let turns_round = |it: &Dependence| {
            self.graph.outgoing(it.to).any(|back| (back.source, back.sink) == (it.sink, it.source) && back.level == 0)
        };
        match false_one {
            None => recurrence(target, cycle, !self.region.outer_indices.is_empty()),
            Some(dependence) if turns_round(dependence) => {
                because("two subscripts cross, so their dependence runs one way at first and the other way later")
                    .help(format!("split the range of `{index}` in two, where they cross"))
            }
            Some(dependence) if dependence.kind == Kind::Anti => {
                let read = self.access(dependence.source);
                because("it lies on a cycle that an anti-dependence closes")
                    .help(format!("copy `{read}` to a new array first in the loop, and read that (node splitting)"))
            }
            Some(_) => because("it lies on a cycle that an output dependence closes")
                .help("keep the value that is overwritten in a new array, and store it last (renaming)"),
        }
    }

    /// The place that a dependence of this loop goes through, if it is the same in every iteration.
    fn fixed_place(&self, dependence: &Dependence) -> Option<&'g Place> {
        let index = self.region.loops[LoopId::ROOT].head?.index;
        let [source, sink] = [dependence.source, dependence.sink].map(|id| self.region.accesses[id].place());
        source.filter(|place| {
            dependence.level == 0 && !place.varies_with(index) && sink.is_some_and(|it| it.is_same(place))
        })
    }

    /// Whether each iteration assigns a place before it does anything else with it.
    fn is_temporary(&self, place: &Place) -> bool {
        let first = self.region.accesses.values().find(|access| access.place().is_some_and(|it| it.is_same(place)));
        first.is_some_and(|access| {
            access.writes && matches!(self.region.statements[access.statement].parent, Some((StatementId::ROOT, _)))
        })
    }

    /// A variable that carries a value from each iteration to the next.
    fn accumulation(&self, target: &Target, unit: StatementId, place: &Place) -> Reason {
        use BinaryOp::*;
        let name = print::place(self.program, place);
        let carried = because(format!("each iteration needs the `{name}` that the one before it left"));
        let mut inside = self.region.subtree(unit).map(|id| self.region.statements[id].source);
        let is_product = |it: &Stmt| {
            let value = it.as_assignment().map(|(total, value)| (total, &value.kind));
            matches!(value, Some((total, ExprKind::Binary(Mul, a, b))) if a.is_load_of(total) || b.is_load_of(total))
        };
        let reduction = |danger| {
            because(format!(
                "it is a reduction into `{name}`, and partial results in another order could {danger} differently"
            ))
        };
        let op = inside.find_map(|it| if is_product(it) { Some(Mul) } else { it.as_update().map(|it| it.op) });
        if let Some(reason) = self.withheld(target, unit, place).filter(|_| op != Some(Mul)) {
            return reason;
        }
        match op {
            Some(_) if place.whole().is_none() && !target.allows(Transform::ScalarReplacement) => {
                let keep = format!("keep `{name}` in a variable through the loop (scalar replacement)");
                carried.help(match self.region.outer_indices.is_empty() {
                    true => keep,
                    false => format!("put innermost a loop in which the element changes (interchange), or {keep}"),
                })
            }
            Some(op) if op.rounds() && !target.choices.fast_math => {
                reduction("round").help("--fast-math allows another order")
            }
            Some(Mul) if place.ty != TypeId::REAL => reduction("overflow").help("multiply in a REAL, with --fast-math"),
            Some(_) => carried.help(format!(
                "a total can be vector code if one statement updates it, before anything else uses `{name}`"
            )),
            None => carried,
        }
    }

    /// A total that the planner would have made vector code, but for `-O1` or `--disable`.
    fn withheld(&self, target: &Target, unit: StatementId, place: &Place) -> Option<Reason> {
        let (head, variable) = (self.region.loops[LoopId::ROOT].head?, place.whole()?);
        let (role, name) = (head.role(variable)?, print::place(self.program, place));
        let transform = transform_for(head, variable, role);
        let (Role::Total(op) | Role::Running(op)) = role else { return None };
        only_if(!target.allows(transform))?;
        let kind = match op {
            _ if transform == Transform::Reduction => "a reduction into",
            BinaryOp::Max | BinaryOp::RealMax => "part of a running maximum in",
            BinaryOp::Min | BinaryOp::RealMin => "part of a running minimum in",
            _ => "part of a running total in",
        };
        if target.level == Level::Full {
            return Some(because(format!("it is {kind} `{name}`, and `{transform}` is disabled")));
        }
        let update = self.region.statements[unit].source.as_update();
        let steps = update.is_some_and(|it| matches!(op, BinaryOp::Add | BinaryOp::Sub) && it.term.constant.is_some());
        let needs = if op.rounds() && !target.choices.fast_math { ", given --fast-math" } else { "" };
        let help = match transform {
            _ if steps => format!("compute `{name}` from `{}` (an induction variable)", self.index(LoopId::ROOT)),
            Transform::Reduction => format!(
                "gather partial results in an array, a strip at a time, and combine them afterwards; \
                 without -O1 the compiler does that{needs}"
            ),
            _ => format!("without -O1 the compiler makes a scan of it{needs}"),
        };
        Some(because(format!("it is {kind} `{name}`, which -O1 leaves to you")).help(help))
    }
}

/// A cycle of flows: values that are really needed.
fn recurrence(target: &Target, cycle: &[&Dependence], is_nested: bool) -> Reason {
    let reason = because("it is part of a recurrence: it needs a result of its own from an earlier iteration");
    let distances: Option<Vec<Word>> = cycle.iter().map(|it| it.distances[0]).collect();
    match distances.and_then(|distances| distances.into_iter().filter(|&distance| distance > 0).min()) {
        Some(1) if is_nested => {
            reason.help("reordering cannot remove it: it takes another loop innermost, a run by diagonals (skewing), or another algorithm")
        }
        Some(1) => reason.help("no order of the statements removes a true recurrence: it takes another algorithm"),
        Some(distance) if !target.allows(Transform::StripMining) && distance as u64 >= cost::fewest_trips(target.vectors) => reason.help(format!(
            "at most {distance} iterations can run at a time, so put a loop over so many inside a loop over strips (strip mining)"
        )),
        Some(distance) => reason.help(format!(
            "at most {distance} iterations can run at a time, in strips that must be long enough to pay"
        )),
        None => reason.help("split the range of the index into parts within which no two iterations collide"),
    }
}

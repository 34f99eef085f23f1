//! Why a loop runs in parallel, or does not, in words that a student can check.

use super::alignment;
use super::choice::{Plan, Shape};
use super::finding::{self, Finding, Obstacle};
use super::privatisation::Last;
use super::reduction::{Care, Total};
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph, Kind};
use crate::depend::region::LoopId;
use crate::diagnostic::{count, list};
use crate::ir::*;
use crate::transform::explain::Wording;
use crate::transform::record::{Decision, Phrase};
use crate::transform::{Target, Transform};

pub const MULTICOMPUTER: &str = "on a multicomputer a child cannot read its parent's variables, so the data would \
    have to be divided up and sent. That is left to you; or try --arch 'shared(16)'";
pub const BUSY: &str = "it is run by child processes, among which the processors are shared out already";
pub const RECURSIVE: &str = "it calls the routine that it is in, so each worker would have workers of its own";
pub const NUMBERED: &str = "the program looks at %MYID, which more processes would change";
pub const TOO_LARGE: &str = "the loop is too large to analyse as a whole";

pub fn split(program: &Program, head: &For, point: &Expr) -> String {
    let (index, point) = (&program.variables[head.index].name, print::expression(program, point));
    format!("the iteration in which {index} = {point} runs by itself, since the others use what it writes or reads")
}

/// The decisions about one loop. They stay empty if nobody will read them.
pub struct Notes<'g> {
    words: Wording<'g>,
    target: &'g Target,
    explains: bool,
    pub decisions: Vec<Decision>,
}

impl<'g> Notes<'g> {
    pub fn new(graph: &'g Graph<'g>, target: &'g Target, explains: bool) -> Notes<'g> {
        Notes { words: Wording::new(graph), target, explains, decisions: Vec::new() }
    }

    fn note(&mut self, transform: Transform, is_applied: bool, why: impl FnOnce(&Self) -> Vec<Phrase>) {
        if self.explains {
            self.decisions.push(Decision { transform, at: self.words.region.root().span, is_applied, why: why(self) });
        }
    }

    /// Only a doall is expected of every loop. The others' refusals are for those who have asked for them.
    fn refuse(&mut self, transform: Transform, why: impl FnOnce(&Self) -> String) {
        if transform == Transform::Doall || self.target.choices.enables(transform) {
            self.note(transform, false, |this| vec![why(this).into()]);
        }
    }

    fn name(&self, variable: VariableId) -> String {
        format!("`{}`", self.words.program.variables[variable].name)
    }

    fn index(&self) -> &'g str {
        self.words.index(LoopId::ROOT)
    }

    fn inner_index(&self) -> String {
        finding::inner_loop(self.words.graph)
            .map(|it| self.words.program.variables[it.index].name.to_string())
            .unwrap_or_default()
    }

    pub fn obstacle(&mut self, obstacle: Obstacle) {
        let why = |this: &Self| match obstacle {
            Obstacle::Barrier(id) => vec![
                Phrase::Statements(vec![this.words.region.statements[id].source.span]),
                format!(
                    " {}, and the iterations must do that in their order",
                    this.words.barrier(id).unwrap_or_default()
                )
                .into(),
            ],
            Obstacle::IndexType => {
                vec![format!("`{}` is no INTEGER, so its range cannot be divided", this.index()).into()]
            }
            Obstacle::IndexShared(index) => {
                vec![format!(
                "the workers cannot each have their own {}: a routine or a VAR parameter reaches it, or it is read \
                outside its loop. Count in a variable that nothing else uses", this.name(index)).into()]
            }
            Obstacle::Identity => vec!["it looks at %SELF or %MYID, which would differ from worker to worker".into()],
            Obstacle::MayWait => vec!["a WHILE or REPEAT in it may be waiting for a FORK child".into()],
        };
        let asked_for =
            Transform::PARALLEL.into_iter().filter(|&it| it == Transform::Doall || self.target.choices.enables(it));
        asked_for.collect::<Vec<_>>().into_iter().for_each(|transform| self.note(transform, false, why));
    }

    /// The dependence that says the most: a proved one, and a flow.
    fn telling<'d>(dependences: impl Iterator<Item = &'d &'g Dependence<'g>>) -> Option<&'g Dependence<'g>>
    where
        'g: 'd,
    {
        dependences.min_by_key(|it| (it.doubt.is_some(), it.kind)).copied()
    }

    pub fn no_doall(&mut self, finding: &Finding<'g>) {
        let region = self.words.region;
        let through = |it: &Dependence| region.accesses[it.source].storage;
        let is_total =
            |it: &Dependence| finding.left.iter().any(|total| through(it) == Storage::Variable(total.variable));
        let other = Notes::telling(finding.carried.iter().filter(|it| !is_total(it)));
        let Some(dependence) = other.or_else(|| Notes::telling(finding.carried.iter())) else { return };
        self.refuse(Transform::Doall, |this| {
            let kind =
                if dependence.kind == Kind::Flow { "a flow".to_owned() } else { format!("an {}", dependence.kind) };
            let carries = if dependence.doubt.is_some() { "may carry" } else { "carries" };
            let help =
                if dependence.doubt.is_some() { ". If they never collide, say so with {$INDEPENDENT}" } else { "" };
            format!("the {} loop {carries} {kind} dependence: {}{help}", this.index(), this.words.example(dependence))
        });
        for total in
            finding.left.iter().filter(|_| other.is_none() || self.target.choices.enables(Transform::ParallelReduction))
        {
            self.note(Transform::ParallelReduction, false, |this| vec![this.no_reduction(total).into()]);
        }
        if finding.left.is_empty() && finding.totals.is_empty() {
            self.refuse(Transform::ParallelReduction, |_| "no variable only gathers terms by one operation".to_owned());
        }
        self.refuse(Transform::Privatisation, |this| {
            format!("`{}` is no temporary: {}", this.words.variable(dependence.source), this.words.example(dependence))
        });
    }

    fn no_reduction(&self, total: &Total) -> String {
        let name = self.name(total.variable);
        match total.care {
            _ if !self.target.allows(Transform::ParallelReduction) => {
                format!("it would serve for {name}, but is disabled")
            }
            Care::Watched => format!(
                "in another order {name} could overflow differently, and the loop cannot be run again to find out, \
                since it overwrites what it reads. Give the sum a loop of its own"
            ),
            _ => format!("in another order {name} could round differently; --fast-math allows that"),
        }
    }

    pub fn no_coalescing(&mut self, dependence: &Dependence) {
        self.refuse(Transform::Coalescing, |this| {
            format!("the two loops are not both parallel: {}", this.words.example(dependence))
        });
    }

    pub fn no_rectangle(&mut self, transform: Transform) {
        self.refuse(transform, |_| {
            "it takes a loop whose body is one FOR with fixed bounds, and sure to end".to_owned()
        });
    }

    pub fn no_wavefront(&mut self, dependence: &Dependence) {
        self.refuse(Transform::Wavefront, |this| {
            format!(
                "no skew keeps a dependence from running against {}: {}",
                this.inner_index(),
                this.words.example(dependence)
            )
        });
    }

    pub fn no_alignment(&mut self, refusal: &alignment::Refusal) {
        self.refuse(Transform::Alignment, |this| match refusal {
            alignment::Refusal::Conflict(it) => {
                format!("no shifts bring every dependence within one iteration: {}", this.words.example(it))
            }
            alignment::Refusal::Form => {
                "it takes an INTEGER index that starts at a constant, no WHILE, and no temporary that is read later"
                    .to_owned()
            }
        });
    }

    pub fn no_overlap(&mut self, finding: &Finding<'g>) {
        let upwards = finding.carried.iter().filter(|it| finding.position(it.to) <= finding.position(it.from));
        if let Some(dependence) = Notes::telling(upwards).or_else(|| Notes::telling(finding.carried.iter())) {
            self.refuse(Transform::Doacross, |this| {
                format!("no iteration could start before the last has ended: {}", this.words.example(dependence))
            });
        }
    }

    pub fn no_gain(&mut self, plan: &Plan) {
        let why = |this: &Self| {
            let work = plan.load.trips * plan.load.written;
            let starting = if this.target.team.is_threads() { "handing it to threads" } else { "creating processes" };
            match plan.way.shape {
                _ if this.target.team.size() < 2.0 => "it is legal, but the machine has only one processor".to_owned(),
                Shape::Doacross(_) => {
                    "it is legal, but the iterations would overlap too little to repay the signals".to_owned()
                }
                _ if plan.load.each > 1.5 * plan.load.written
                    && plan.way.totals.iter().any(|it| it.care == Care::Watched) =>
                {
                    "it is legal, but watching its sum for overflow would cost more than the workers save".to_owned()
                }
                _ => format!(
                    "it is legal, but its work of about {} instructions would not repay {starting}",
                    rounded(work)
                ),
            }
        };
        self.note(plan.way.shape.transform(), false, |this| vec![why(this).into()]);
    }

    pub fn applied(&mut self, plan: &Plan) {
        let transform = plan.way.shape.transform();
        // The other ways that were weighed are no news.
        let is_news =
            |it| matches!(it, Transform::Doall | Transform::ParallelReduction) || self.target.choices.enables(it);
        self.decisions.retain(|it| it.transform != transform && is_news(it.transform));
        self.note(transform, true, |this| this.shape(plan));
        let is_index = |variable| self.words.region.is_index(variable);
        let names = |keeps: &dyn Fn(Last) -> bool| -> Vec<String> {
            let privates = plan.way.privates.iter().filter(|it| keeps(it.last) && !is_index(it.variable));
            privates.map(|it| self.name(it.variable)).collect()
        };
        let (all, kept) = (names(&|_| true), names(&|last| last != Last::Unwanted));
        if !all.is_empty() {
            let them = if all.len() == 1 { "it" } else { "them" };
            let mut why = format!(
                "each worker has its own {}, since no iteration reads what another has left in {them}",
                list(&all, "and")
            );
            if !kept.is_empty() {
                why += &format!("; what the loop leaves in {} is copied back", list(&kept, "and"));
            }
            self.note(Transform::Privatisation, true, |_| vec![why.into()]);
        }
        if !plan.way.totals.is_empty() {
            let each = |this: &Self| plan.way.totals.iter().map(|it| this.reduction(it)).collect::<Vec<_>>().join("; ");
            self.note(Transform::ParallelReduction, true, |this| vec![each(this).into()]);
        }
    }

    fn reduction(&self, total: &Total) -> String {
        use BinaryOp::*;
        let kind = match total.op {
            Add | RealAdd => "sum",
            RealMul => "product",
            Max | RealMax => "maximum",
            Min | RealMin => "minimum",
            other => other.symbol(),
        };
        let care = match total.care {
            Care::Watched => {
                ", unless one is so large that the order could matter to an overflow: then the loop runs again, as written"
            }
            Care::InOrder => " in their order, which takes the block schedule",
            _ => "",
        };
        format!(
            "each worker keeps a partial {kind} for {}, and the parent combines those{care}",
            self.name(total.variable)
        )
    }

    fn shape(&self, plan: &Plan) -> Vec<Phrase> {
        let (outer, inner, body) = (self.index(), self.inner_index(), self.words.region.root().bodies()[0]);
        let line = |position: usize| Phrase::Statements(vec![body[position].span]);
        let dealt = match self.target.team.is_threads() {
            true => "in blocks that the threads take as they become free".to_owned(),
            false => format!("by the {} schedule", plan.schedule),
        };
        let words = match &plan.way.shape {
            Shape::Doall => format!("the iterations of {outer} are independent, and are dealt out {dealt}"),
            Shape::Columns => format!(
                "no dependence joins two values of {inner}, so those are dealt out {dealt}, and each worker runs the whole {outer} loop"
            ),
            Shape::Coalesced => {
                format!("the pairs of {outer} and {inner} are independent, and are dealt out as one range, {dealt}")
            }
            Shape::Wavefront { skew } => {
                let skewed = if *skew == 0 {
                    String::new()
                } else {
                    format!("{inner} is skewed by {skew} for each {outer}, and ")
                };
                format!(
                    "{skewed}the {outer} and {inner} loops are cut into tiles; each needs only those above it and to its left, so the tiles of a diagonal run together"
                )
            }
            Shape::Aligned(alignment) => {
                let mut why = Vec::new();
                for (position, &lead) in alignment.leads.iter().enumerate().filter(|(_, lead)| **lead > 0) {
                    why.extend([line(position), format!(" runs {} ahead, ", count(lead as usize, "iteration")).into()]);
                }
                why.push(
                    format!("so every dependence lies within one iteration, and those are dealt out {dealt}").into(),
                );
                return why;
            }
            Shape::Doacross(doacross) => {
                let mut why = vec![format!("the iterations of {outer} go to the workers in turn").into()];
                for signal in &doacross.signals {
                    let earlier = format!(" of the iteration {} earlier", signal.distance);
                    why.extend(["; ".into(), line(signal.to), " waits for ".into(), line(signal.from), earlier.into()]);
                }
                why.extend(
                    (doacross.implied > 0)
                        .then(|| format!("; that implies {}", count(doacross.implied, "other wait")).into()),
                );
                return why;
            }
        };
        vec![words.into()]
    }
}

/// To two digits.
fn rounded(value: f64) -> f64 {
    let unit = f64::powi(10.0, (value.max(1.0).log10() as i32 - 1).max(0));
    (value / unit).round() * unit
}

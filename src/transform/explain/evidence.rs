//! The evidence: the arithmetic that keeps two accesses apart, or the iterations in which they meet.

use super::Wording;
use crate::depend::affine::{Affine, Number, Unknown};
use crate::depend::graph::{Dependence, Independence, Kind};
use crate::depend::pair::{Doubt, Point, Proof, Test};
use crate::depend::region::{Access, AccessId, LoopId, Part};
use crate::diagnostic::list;
use crate::ir::*;
use crate::transform::record::{self, Link, Nest, Reference};
use cranelift_entity::PrimaryMap;
use std::sync::Arc;

/// A bound beyond this comes from the size of an INTEGER, not from the program.
const LARGEST_SHOWN: Number = 1 << 60;
/// A large loop has more proofs and examples than anyone would read about.
const MOST_PROOFS: usize = 50;

impl Wording<'_> {
    /// Records what the analysis found in a nest as it was written.
    pub fn describe(&self, nest: &mut Nest) {
        let spell = |id| {
            let statement = self.region.statements[self.region.accesses[id].statement].source.span;
            (self.variable(id), Reference { text: self.access(id).into(), statement })
        };
        let spelled: PrimaryMap<AccessId, (Name, Reference)> = self.region.accesses.keys().map(spell).collect();
        let around = |access: &Access| access.loops.iter().map(|&id| self.record_loop(id)).collect();
        let loops: PrimaryMap<AccessId, Arc<[record::Loop]>> = self.region.accesses.values().map(around).collect();
        let dependences = self.graph.dependences.iter().enumerate().map(|(position, it)| record::Dependence {
            kind: it.kind,
            variable: spelled[it.source].0.clone(),
            source: spelled[it.source].1.clone(),
            sink: spelled[it.sink].1.clone(),
            direction: it.directions.iter().map(|direction| direction.symbol()).collect(),
            distance: it.distances.to_vec(),
            test: it.test,
            is_certain: it.doubt.is_none(),
            example: (position < MOST_PROOFS && self.is_irregular(it)).then(|| self.example(it)),
            is_uniform: position < MOST_PROOFS && it.doubt.is_none() && !self.is_irregular(it),
            loops: loops[it.source].clone(),
        });
        nest.dependences = dependences.collect();
        let independences = self.graph.independences.iter().filter_map(|it| {
            let (test, arithmetic) = self.proof(it)?;
            let [first, second] = [it.first, it.second].map(|id| spelled[id].1.clone());
            Some(record::Independence { first, second, test, arithmetic })
        });
        nest.independences = independences.take(MOST_PROOFS).collect();
        nest.parallel = self.graph.parallel_loops().map(|id| self.index(id).into()).collect();
    }

    fn record_loop(&self, id: LoopId) -> record::Loop {
        let it = &self.region.loops[id];
        let ends = it.head.map(|head| (head.from.constant, head.to.constant, head.step));
        let is_integer = it.head.is_some_and(|head| self.program.types.is_integer(head.from.ty));
        record::Loop {
            index: self.index(id).into(),
            head: self.region.statements[it.statement].source.span,
            counts: ends.filter(|_| is_integer).and_then(|(first, _, step)| Some((first?, step))),
            trips: ends.and_then(|(first, last, step)| last?.checked_sub(first?)?.checked_div(step)?.checked_add(1)),
        }
    }

    /// Whether a proved dependence has a distance that varies with an index in its subscripts.
    fn is_irregular(&self, dependence: &Dependence) -> bool {
        let varies = |unknown| match unknown {
            Unknown::Index(depth) | Unknown::Primed(depth) => dependence.distances.get(depth) == Some(&None),
            Unknown::Symbol(_) => false,
        };
        dependence.doubt.is_none()
            && self.graph.pair(dependence).equations.iter().flat_map(Affine::unknowns).any(varies)
    }

    fn proof(&self, &Independence { first, second, ref proof }: &Independence) -> Option<(Test, String)> {
        let left = |equation: &Affine| self.form(&equation.clone().offset(-equation.constant), first, second);
        let stated = |equation: &Affine| format!("{} = {}", left(equation), -equation.constant);
        Some(match proof {
            Proof::Evident => return None,
            Proof::Ziv { difference } => (Test::Ziv, format!("the subscripts always differ by {difference}")),
            Proof::Gcd { equation } => {
                let (gcd, right) = (equation.gcd(), -equation.constant);
                (Test::Gcd, format!("they meet if {}, but the gcd, {gcd}, does not divide {right}", stated(equation)))
            }
            &Proof::Siv { depth, distance } => {
                let id = self.region.accesses[first].loops[depth];
                let (low, high) = self.region.loops[id].range;
                let objection = if distance.abs() > high - low {
                    format!("the loop has only {}", high - low + 1)
                } else {
                    "another subscript needs another distance".to_owned()
                };
                (
                    Test::Siv,
                    format!("they meet {} iterations of {} apart, but {objection}", distance.abs(), self.index(id)),
                )
            }
            Proof::Bounds { equation, least, most } => {
                let range = match (least - equation.constant, most - equation.constant) {
                    (least, most) if most > LARGEST_SHOWN => format!("is at least {least}"),
                    (least, most) if least < -LARGEST_SHOWN => format!("is at most {most}"),
                    (least, most) => format!("stays within {least}..{most}"),
                };
                (Test::Bounds, format!("they meet if {}, but the left side {range}", stated(equation)))
            }
            Proof::Exact { equations } => {
                let equations: Vec<_> = equations.iter().filter(|it| it.as_constant().is_none()).map(stated).collect();
                let condition = if equations.is_empty() { "both run".to_owned() } else { list(&equations, "and") };
                (Test::Exact, format!("they meet if {condition}, which the loops' bounds never allow"))
            }
        })
    }

    pub(super) fn link(&self, dependence: &Dependence) -> Link {
        let [from, to] = [dependence.from, dependence.to].map(|id| self.region.statements[id].source.span);
        Link { kind: dependence.kind, from, to, example: self.example(dependence) }
    }

    /// Two iterations that collide, or else why the dependence had to be assumed.
    pub fn example(&self, dependence: &Dependence) -> String {
        let (first, second) = match dependence.kind {
            Kind::Flow => ("written", "read"),
            Kind::Anti => ("read", "overwritten"),
            Kind::Output => ("written", "written again"),
        };
        let (source, sink) = (self.access(dependence.source), self.access(dependence.sink));
        let Some(point) = self.graph.pair(dependence).collision(&dependence.directions) else {
            let why =
                dependence.doubt.map_or("it would be outside the array".to_owned(), |it| self.doubt(dependence, it));
            return format!("what is {first} as `{source}` may be {second} as `{sink}`: {why}");
        };
        let settings = self.settings(dependence);
        let element = self.element(dependence.source, &point, &settings);
        let before = self.iteration(dependence.source, |depth| point.get(Unknown::Index(depth)));
        let after = self.iteration(dependence.sink, |depth| {
            point.get(if depth < dependence.level { Unknown::Index(depth) } else { Unknown::Primed(depth) })
        });
        let settings: Vec<String> = settings
            .iter()
            .map(|&symbol| {
                format!("{} = {}", self.form(&symbol.into(), dependence.source, dependence.sink), point.get(symbol))
            })
            .collect();
        let condition = if settings.is_empty() { String::new() } else { format!("if {}, ", list(&settings, "and")) };
        if before == after {
            format!("{condition}`{element}` is {first} and then {second} when {before}")
        } else {
            format!("{condition}`{element}` is {first} when {before} and {second} when {after}")
        }
    }

    /// The symbols whose values an example rests on: those in its equations, and those that start its loops.
    fn settings(&self, dependence: &Dependence) -> Vec<Unknown> {
        let pair = self.graph.pair(dependence);
        let loops = [dependence.source, dependence.sink].into_iter().flat_map(|id| &self.region.accesses[id].loops);
        let starts = loops.filter_map(|&id| Some(&self.region.loops[id].from.as_ref()?.affine));
        let unknowns = pair.equations.iter().chain(starts).flat_map(Affine::unknowns);
        let mut symbols: Vec<Unknown> = unknowns.filter(|unknown| matches!(unknown, Unknown::Symbol(_))).collect();
        symbols.sort();
        symbols.dedup();
        symbols
    }

    /// `i = 1, j = 2`
    fn iteration(&self, access: AccessId, value: impl Fn(usize) -> Number) -> String {
        let indices = self.region.accesses[access].loops.iter().enumerate().filter_map(|(depth, &id)| {
            let index = &self.program.variables[self.region.loops[id].head?.index];
            Some(format!("{} = {}", index.name, self.program.types.show_value(index.ty, value(depth) as Word)))
        });
        indices.collect::<Vec<_>>().join(", ")
    }

    /// What an access touches at a point. Symbols other than `settings` stay as they are.
    fn element(&self, access: AccessId, point: &Point, settings: &[Unknown]) -> String {
        let parts = self.region.accesses[access].path.iter().map(|part| match part {
            Part::Field { record, position } => format!(".{}", self.program.field(*record, *position).name),
            Part::Element { form: None, .. } => "[...]".to_owned(),
            Part::Element { form: Some(form), index, .. } => {
                let known =
                    form.affine.unknowns().filter(|it| matches!(it, Unknown::Index(_)) || settings.contains(it));
                let form = known.fold(form.affine.clone(), |form, it| form.substitute(it, &point.get(it).into()));
                let value = form.as_constant().map(|value| self.program.types.show_value(*index, value as Word));
                format!("[{}]", value.unwrap_or_else(|| self.form(&form, access, access)))
            }
        });
        self.variable(access).to_string() + &parts.collect::<String>().replace("][", ", ")
    }

    pub(super) fn doubt(&self, dependence: &Dependence, doubt: Doubt) -> String {
        match doubt {
            Doubt::Alias => {
                let [a, b] = [dependence.source, dependence.sink].map(|id| self.variable(id));
                format!("`{a}` and `{b}` may be the same variable")
            }
            Doubt::Pointer => "two pointers may be equal".to_owned(),
            Doubt::Variant => "the variants of a record overlap".to_owned(),
            Doubt::Call => "it is not known which part the routine touches".to_owned(),
            Doubt::Subscript(subscript) => {
                format!(
                    "the subscript `{}` is not a linear function of the indices",
                    print::expression(self.program, subscript)
                )
            }
            Doubt::Value(symbol) => format!("it depends on `{}`", self.region.symbols.show(self.program, symbol)),
            Doubt::Undecided => "the tests could not settle it".to_owned(),
        }
    }
}

//! Scratch arrays: those of which every iteration reads only what it has itself just written.
//!
//! The walk keeps the sections that the iteration is sure to have filled, and holds each read against them.

use crate::depend::affine::{Affine, Number, Unknown};
use crate::depend::alias::Storage;
use crate::depend::region::{Access, Form, Loop, Part, Region, StatementId};
use crate::ir::*;
use crate::transform::only_if;

/// Each worker has a copy to clear, and a larger one would not repay that.
const LARGEST_WORDS: u64 = 1 << 17;
const MOST_SECTIONS: usize = 32;

/// The first and last subscript in each dimension.
type Section = Vec<(Affine, Affine)>;

pub struct Filling {
    /// Whether every iteration writes the same elements, so that the last leaves no trace of the others.
    pub is_uniform: bool,
}

/// How the root loop fills an array, if it never reads what another iteration has left there.
pub fn filling(region: &Region, array: VariableId) -> Option<Filling> {
    let (types, mut whole) = (&region.program.types, Section::new());
    let mut ty = Some(region.program.variables[array].ty).filter(|&ty| types.words(ty) <= LARGEST_WORDS)?;
    while let Type::Array { index, element } = types[ty] {
        let (low, high) = types.range(index)?;
        whole.push((Number::from(low).into(), Number::from(high).into()));
        ty = element;
    }
    let walk = Walk { region, array, whole };
    let mut filled = Vec::new();
    let accesses = || region.accesses.values().filter(|it| it.storage == Storage::Variable(array));
    // One that is only written, or in other elements by each iteration, is a result, even if the program never uses it.
    let index = region.root().as_for()?.index;
    let is_reused = accesses().any(|it| !it.writes)
        && accesses().any(|it| it.writes && it.place().is_some_and(|it| !it.varies_with(index)));
    only_if(
        is_reused
            && accesses().all(|it| it.place().is_some())
            && walk.check(walk.body(StatementId::ROOT, 0), &mut filled),
    )?;
    filled.retain(|section| section.iter().all(|dimension| !moves(dimension, 0)));
    Some(Filling { is_uniform: accesses().filter(|it| it.writes).all(|it| walk.is_within(it, &filled)) })
}

struct Walk<'r, 'a> {
    region: &'r Region<'a>,
    array: VariableId,
    whole: Section,
}

impl<'r, 'a> Walk<'r, 'a> {
    fn body(&self, holder: StatementId, arm: usize) -> Vec<StatementId> {
        let children = self.region.statements[holder].children.iter().copied();
        children.filter(|&id| self.region.statements[id].parent == Some((holder, arm))).collect()
    }

    fn accesses(&self, id: StatementId) -> impl Iterator<Item = &'r Access<'a>> {
        let (region, storage) = (self.region, Storage::Variable(self.array));
        region.statements[id].accesses.iter().map(|&it| &region.accesses[it]).filter(move |it| it.storage == storage)
    }

    /// Whether the statements read only what is filled. Adds what they fill.
    fn check(&self, statements: Vec<StatementId>, filled: &mut Vec<Section>) -> bool {
        statements.into_iter().all(|id| {
            let mut inside = filled.clone();
            self.swept(id, false).into_iter().for_each(|section| add(&mut inside, section));
            let mut arms = 0..self.region.statements[id].source.bodies().len();
            let is_covered = self.accesses(id).all(|it| it.writes || self.is_within(it, filled))
                && arms.all(|arm| self.check(self.body(id, arm), &mut inside.clone()));
            self.fills(id).into_iter().for_each(|section| add(filled, section));
            is_covered
        })
    }

    /// What a statement is sure to write.
    fn fills(&self, id: StatementId) -> Vec<Section> {
        match self.region.statements[id].source.kind {
            StmtKind::Assign { .. } => {
                let is_exact = |part: &Part| matches!(part, Part::Element { form, .. } if steady(form).is_some());
                let writes = self.accesses(id).filter(|it| it.writes && it.path.iter().all(is_exact));
                writes.map(|it| self.section(it)).collect()
            }
            StmtKind::For(_) => self.swept(id, true),
            StmtKind::Block { .. } => self.all_fill(id, 0),
            StmtKind::If { .. } => {
                let otherwise = self.all_fill(id, 1);
                self.all_fill(id, 0).into_iter().filter(|section| otherwise.contains(section)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn all_fill(&self, holder: StatementId, arm: usize) -> Vec<Section> {
        let mut filled = Vec::new();
        self.body(holder, arm).into_iter().flat_map(|id| self.fills(id)).for_each(|it| add(&mut filled, it));
        filled
    }

    /// What a FOR loop has filled when it is over, or else before the iteration in progress.
    fn swept(&self, id: StatementId, is_over: bool) -> Vec<Section> {
        let statement = &self.region.statements[id];
        let Some((it, (low, high))) =
            statement.as_loop.map(|it| &self.region.loops[it]).and_then(|it| Some((it, ends(it)?)))
        else {
            return Vec::new();
        };
        let (depth, index) = (statement.loops.len(), Unknown::Index(statement.loops.len()));
        let (low, high) = match (is_over, it.step()) {
            (true, _) => (low.clone(), high.clone()),
            (false, 1) => (low.clone(), Affine::from(index).offset(-1)),
            (false, _) => (Affine::from(index).offset(1), high.clone()),
        };
        let sweep = |mut section: Section| {
            let mut moving = section.iter_mut().filter(|dimension| moves(dimension, depth));
            match (moving.next(), moving.next()) {
                (None, _) if is_over && it.trips().is_some_and(|trips| trips > 0) => {}
                (Some((first, last)), None) if first == last && first.coefficient(index).abs() == 1 => {
                    let [a, b] = if first.coefficient(index) > 0 { [&low, &high] } else { [&high, &low] };
                    (*first, *last) = (first.clone().substitute(index, a), last.clone().substitute(index, b));
                }
                _ => return None,
            }
            Some(section)
        };
        self.all_fill(id, 0).into_iter().filter_map(sweep).collect()
    }

    /// What an access may touch: all of a dimension whose subscript is not known.
    fn section(&self, access: &Access) -> Section {
        let dimension = |(position, whole): (usize, &(Affine, Affine))| match access.path.get(position) {
            Some(Part::Element { form, .. }) if let Some(form) = steady(form) => (form.clone(), form.clone()),
            _ => whole.clone(),
        };
        self.whole.iter().enumerate().map(dimension).collect()
    }

    fn is_within(&self, access: &Access, filled: &[Section]) -> bool {
        // The least that a difference can be, with each index at one end of its loop, the innermost first.
        let is_no_less = |a: &Affine, b: &Affine| {
            let least = access.loops.iter().enumerate().try_rfold(a.clone().plus(-1, b), |form, (depth, &id)| {
                let index = Unknown::Index(depth);
                match form.coefficient(index) {
                    0 => Some(form),
                    factor => {
                        let (low, high) = ends(&self.region.loops[id])?;
                        Some(form.substitute(index, if factor > 0 { low } else { high })).filter(Affine::is_tame)
                    }
                }
            });
            least.and_then(|least| least.as_constant()).is_some_and(|least| least >= 0)
        };
        let own = self.section(access);
        let holds = |section: &Section| {
            let mut dimensions = section.iter().zip(&own).zip(&self.whole);
            dimensions.all(|((it, own), whole)| it == whole || (is_no_less(&own.0, &it.0) && is_no_less(&it.1, &own.1)))
        };
        filled.iter().any(holds)
    }
}

/// Adds a section, and its unions with those that it adjoins.
fn add(filled: &mut Vec<Section>, section: Section) {
    if filled.contains(&section) || filled.len() >= MOST_SECTIONS {
        return;
    }
    let union = |other: &Section| {
        let mut differing = (0..section.len()).filter(|&position| section[position] != other[position]);
        let (position, None) = (differing.next()?, differing.next()) else { return None };
        let pairs = [(&section[position], &other[position]), (&other[position], &section[position])];
        let (lower, upper) = pairs.into_iter().find(|(lower, upper)| lower.1.clone().offset(1) == upper.0)?;
        let mut union = section.clone();
        union[position] = (lower.0.clone(), upper.1.clone());
        Some(union)
    };
    let unions: Vec<Section> = filled.iter().filter_map(union).collect();
    filled.push(section);
    unions.into_iter().for_each(|union| add(filled, union));
}

fn moves((first, last): &(Affine, Affine), depth: usize) -> bool {
    [first, last].iter().any(|end| end.coefficient(Unknown::Index(depth)) != 0)
}

/// A form whose symbols keep their values through the whole loop.
fn steady(form: &Option<Form>) -> Option<&Affine> {
    form.as_ref().filter(|form| form.holds_at(0, 1)).map(|form| &form.affine)
}

/// The least and greatest value of a loop's index.
fn ends<'l>(it: &'l Loop) -> Option<(&'l Affine, &'l Affine)> {
    let (from, to) = steady(&it.from).zip(steady(&it.to)).filter(|_| it.owns_index)?;
    Some(if it.step() > 0 { (from, to) } else { (to, from) })
}

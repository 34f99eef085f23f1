//! The dependence tests: whether two accesses can touch one place, in iterations that lie a given way.
//!
//! Each subscript gives an equation, source = sink. The cheap tests take one equation at a time: ZIV,
//! GCD, strong SIV and Banerjee's bounds. The exact test takes what they leave open, all together.

use super::affine::{Affine, Number, Unknown};
use super::alias::Storage;
use super::exact::Unsolved;
use super::region::{Access, Loop, Origin, Part, Region};
use crate::ir::*;
use num_integer::Integer;
use smallvec::SmallVec;

pub use super::direction::{Direction, Directions, Distances};
pub use super::exact::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Test {
    /// Zero index variables in each subscript.
    Ziv,
    /// A single one.
    Siv,
    Gcd,
    Bounds,
    Exact,
}

/// Why two accesses never meet. An equation is the form that would have to be 0.
#[derive(Clone, Debug)]
pub enum Proof {
    /// They are different fields, or a loop does not run often enough. That is not worth reporting.
    Evident,
    Ziv {
        difference: Number,
    },
    Gcd {
        equation: Box<Affine>,
    },
    /// They are this many iterations apart in the loop at `depth`, which cannot be.
    Siv {
        depth: usize,
        distance: Number,
    },
    Bounds {
        equation: Box<Affine>,
        least: Number,
        most: Number,
    },
    Exact {
        equations: Vec<Affine>,
    },
}

/// Why a dependence had to be assumed.
#[derive(Clone, Copy, Debug)]
pub enum Doubt<'a> {
    /// Two names may stand for one variable.
    Alias,
    /// Two pointers may be equal.
    Pointer,
    /// Two variants of a record overlap.
    Variant,
    /// It is not known which elements a routine touches.
    Call,
    /// This subscript is not affine, or reads what the loop changes.
    Subscript(&'a Expr),
    /// It depends on the value of this symbol.
    Value(usize),
    /// The exact test gave up.
    Undecided,
}

/// That the tests could not rule a dependence out.
pub struct Finding<'a> {
    pub distances: Distances,
    pub doubt: Option<Doubt<'a>>,
    /// An example, if it took the exact test.
    pub point: Option<Point>,
}

/// Two accesses that are in the same iteration of their first `level` loops.
pub struct Pair<'r, 'a> {
    region: &'r Region<'a>,
    source: &'r Access<'a>,
    sink: &'r Access<'a>,
    /// The number of loops around both.
    pub common: usize,
    level: usize,
    pub equations: SmallVec<[Affine; 2]>,
    /// The test that the subscripts call for.
    pub test: Test,
    doubt: Option<Doubt<'a>>,
    is_disjoint: bool,
}

impl<'r, 'a> Pair<'r, 'a> {
    pub fn new(region: &'r Region<'a>, source: &'r Access<'a>, sink: &'r Access<'a>, level: usize) -> Pair<'r, 'a> {
        let common = source.loops.iter().zip(&sink.loops).take_while(|(a, b)| a == b).count();
        let (equations, test) = (SmallVec::new(), Test::Ziv);
        let mut pair = Pair { region, source, sink, common, level, equations, test, doubt: None, is_disjoint: false };
        match (source.storage, sink.storage) {
            (Storage::Variable(a), Storage::Variable(b)) if a == b => pair.compare_paths(),
            (Storage::Variable(a), Storage::Variable(b)) => {
                pair.doubt = Some(Doubt::Alias);
                if region.facts.aliases.are_aligned(region.program, a, b) {
                    pair.compare_paths();
                }
            }
            (Storage::Heap, Storage::Heap) => pair.compare_objects(),
            _ => pair.doubt = Some(Doubt::Alias),
        }
        pair
    }

    fn suspect(&mut self, doubt: Doubt<'a>) {
        self.doubt = self.doubt.or(Some(doubt));
    }

    /// Two objects of one type are the same or lie apart, unless a variant record has forged a pointer.
    fn compare_objects(&mut self) {
        let types = &self.region.program.types;
        let pointers = [self.source, self.sink].map(|access| access.pointer(self.region.program));
        let ([Some(a), Some(b)], false) = (&pointers, types.has_variants()) else {
            return self.suspect(Doubt::Pointer);
        };
        let changes = |variable| self.region.assigns(self.source.loops[0], Storage::Variable(variable));
        if !a.is_same(b) || a.whole().is_none_or(changes) {
            self.suspect(Doubt::Pointer);
        }
        if types[a.ty] == types[b.ty] {
            self.compare_paths();
        }
    }

    fn compare_paths(&mut self) {
        let (source, sink) = (self.source, self.sink);
        for parts in source.path.iter().zip(&sink.path) {
            match parts {
                (&Part::Field { record, position: a }, &Part::Field { position: b, .. }) if a != b => {
                    let (a, b) = (self.region.extent(record, a), self.region.extent(record, b));
                    self.is_disjoint = a.end <= b.start || b.end <= a.start;
                    return self.suspect(Doubt::Variant);
                }
                // A flat view numbers the elements in its own way.
                (&Part::Element { index: a, .. }, &Part::Element { index: b, .. })
                    if self.region.program.types.viewed(a).is_some()
                        != self.region.program.types.viewed(b).is_some() =>
                {
                    return self.suspect(Doubt::Alias);
                }
                (Part::Element { .. }, _) => match (self.subscript(parts.0), self.subscript(parts.1)) {
                    (Ok(a), Ok(b)) => self.equate(a, b),
                    (Err(doubt), _) | (_, Err(doubt)) => self.suspect(doubt),
                },
                _ => {}
            }
        }
        let is_vague = |access: &Access| match (access.origin, access.storage) {
            (Origin::Call(_), Storage::Variable(id)) => {
                access.path.is_empty() && !self.region.program.types.is_scalar(self.region.program.variables[id].ty)
            }
            _ => false,
        };
        if is_vague(source) || is_vague(sink) {
            self.suspect(Doubt::Call);
        }
    }

    fn subscript(&self, part: &'r Part<'a>) -> Result<&'r Affine, Doubt<'a>> {
        match part {
            Part::Element { form: Some(form), .. } if form.holds_at(self.level, self.common) => Ok(&form.affine),
            Part::Element { source: Some(subscript), .. } => Err(Doubt::Subscript(subscript)),
            _ => Err(Doubt::Call),
        }
    }

    fn equate(&mut self, source: &Affine, sink: &Affine) {
        let mut indices = source.unknowns().chain(sink.unknowns()).filter(|it| matches!(it, Unknown::Index(_)));
        let test = indices.next().map(|first| if indices.all(|it| it == first) { Test::Siv } else { Test::Exact });
        self.test = self.test.max(test.unwrap_or(Test::Ziv));
        let equation = source.clone().plus(-1, &sink.primed(self.level));
        for unknown in equation.unknowns().filter(|unknown| !self.region.outer_indices.contains(unknown)) {
            if let Unknown::Symbol(symbol) = unknown {
                self.suspect(Doubt::Value(symbol));
            }
        }
        self.equations.push(equation);
    }

    fn shared_loop(&self, depth: usize) -> &'r Loop<'a> {
        &self.region.loops[self.source.loops[depth]]
    }

    fn all_loops(&self) -> impl Iterator<Item = &'r Loop<'a>> {
        self.source.loops.iter().chain(&self.sink.loops[self.common..]).map(|&id| &self.region.loops[id])
    }

    /// Runs the tests, cheapest first, until one proves that the accesses never meet in these directions.
    pub fn test(&self, directions: &[Direction]) -> Result<Finding<'a>, Proof> {
        let width = |it: &Loop| it.range.1 - it.range.0;
        let is_cramped = |depth: usize| !directions[depth].equal && width(self.shared_loop(depth)) < 1;
        if self.is_disjoint || self.all_loops().any(|it| width(it) < 0) || (0..self.common).any(is_cramped) {
            return Err(Proof::Evident);
        }
        let mut distances: Distances = directions.iter().map(|&it| (it == Direction::EQUAL).then_some(0)).collect();
        let mut is_settled = self.equations.is_empty() || self.all_loops().all(is_rectangular);
        for equation in &self.equations {
            match *equation.terms() {
                [] if equation.constant == 0 => {}
                [] => return Err(Proof::Ziv { difference: equation.constant.abs() }),
                _ if !equation.constant.is_multiple_of(&equation.gcd()) => {
                    return Err(Proof::Gcd { equation: equation.clone().into() });
                }
                [(Unknown::Index(depth), a), (Unknown::Primed(same), b)]
                    if depth == same && depth < self.common && a == -b =>
                {
                    let distance = equation.constant / a * self.shared_loop(depth).step();
                    let fits = distance.abs() <= width(self.shared_loop(depth))
                        && [Direction::ANY, Direction::of_distance(distance)].contains(&directions[depth])
                        && distances[depth].is_none_or(|known| distance == known.into());
                    if !fits {
                        return Err(Proof::Siv { depth, distance });
                    }
                    distances[depth] = distance.try_into().ok();
                }
                _ => {
                    let (least, most) = self.extremes(equation, directions);
                    if least > 0 || most < 0 {
                        return Err(Proof::Bounds { equation: equation.clone().into(), least, most });
                    }
                    is_settled = false;
                }
            }
        }
        let (point, doubt) = match (!is_settled).then(|| self.solve(directions, Vec::new())) {
            None => (None, self.doubt),
            Some(Ok(point)) => (Some(point), self.doubt),
            Some(Err(Unsolved::Undecided)) => (None, self.doubt.or(Some(Doubt::Undecided))),
            Some(Err(Unsolved::Impossible)) => return Err(Proof::Exact { equations: self.equations.to_vec() }),
        };
        Ok(Finding { distances, doubt, point })
    }

    /// Banerjee's bounds. A direction confines a loop's two indices to a line, a triangle or a square,
    /// and a linear function is at its least and greatest in corners.
    fn extremes(&self, equation: &Affine, directions: &[Direction]) -> (Number, Number) {
        let (mut least, mut most) = (equation.constant, equation.constant);
        let mut add = |values: &[Number]| {
            least += values.iter().min().unwrap_or(&0);
            most += values.iter().max().unwrap_or(&0);
        };
        for (depth, &direction) in directions.iter().enumerate() {
            let (a, b) = (equation.coefficient(Unknown::Index(depth)), equation.coefficient(Unknown::Primed(depth)));
            let it = self.shared_loop(depth);
            let ((first, last), step) = (if it.step() > 0 { it.range } else { (it.range.1, it.range.0) }, it.step());
            let at = |source, sink| a * source + b * sink;
            match direction {
                Direction::EQUAL => add(&[at(first, first), at(last, last)]),
                Direction::LESS => add(&[at(first, first + step), at(first, last), at(last - step, last)]),
                Direction::GREATER => add(&[at(first + step, first), at(last, first), at(last, last - step)]),
                _ => add(&[at(first, first), at(first, last), at(last, first), at(last, last)]),
            }
        }
        for &(unknown, coefficient) in equation.terms() {
            let (low, high) = match unknown {
                Unknown::Index(depth) | Unknown::Primed(depth) if depth < self.common => continue,
                Unknown::Index(depth) => self.region.loops[self.source.loops[depth]].range,
                Unknown::Primed(depth) => self.region.loops[self.sink.loops[depth]].range,
                Unknown::Symbol(_) => (Word::MIN.into(), Word::MAX.into()),
            };
            add(&[coefficient * low, coefficient * high]);
        }
        (least, most)
    }

    /// The sink's iteration of a shared loop less the source's.
    pub fn distance(&self, depth: usize) -> Affine {
        let index = Affine::from(Unknown::Index(depth));
        index.primed(self.level).plus(-1, &index).times(self.shared_loop(depth).step())
    }

    /// Solves the equations within the loops' bounds, with `at_least_zero` as further conditions.
    fn solve(&self, directions: &[Direction], mut at_least_zero: Vec<Affine>) -> Result<Point, Unsolved> {
        let mut zero = self.equations.to_vec();
        at_least_zero.extend(self.region.given.iter().cloned());
        for (access, primed_from) in [(self.source, usize::MAX), (self.sink, self.level)] {
            let limits = access.loops.iter().flat_map(|&id| &self.region.loops[id].limits);
            let valid = limits.filter(|form| form.holds_at(self.level, self.common));
            at_least_zero.extend(valid.map(|form| form.affine.primed(primed_from)));
        }
        for (depth, &direction) in directions.iter().enumerate().skip(self.level) {
            match direction {
                Direction::EQUAL => zero.push(self.distance(depth)),
                Direction::LESS => at_least_zero.push(self.distance(depth).offset(-1)),
                Direction::GREATER => at_least_zero.push(self.distance(depth).times(-1).offset(-1)),
                _ => {}
            }
        }
        self.region.facts.solver.solve(zero, at_least_zero)
    }

    /// Whether a form in the two accesses' indices may be 0 or more where they meet.
    pub fn may_reach_zero(&self, directions: &[Direction], form: Affine) -> bool {
        self.solve(directions, vec![form]).err() != Some(Unsolved::Impossible)
    }

    /// The distance in the loop at `depth`, if every solution has the one that `point` has.
    pub fn only_distance(&self, directions: &[Direction], depth: usize, point: &Point) -> Option<Word> {
        let form = self.distance(depth);
        let distance = form.evaluate(|unknown| point.get(unknown));
        let others = [1, -1].map(|sign| form.clone().offset(-distance).times(sign).offset(-1));
        let is_only = others.into_iter().all(|it| self.solve(directions, vec![it]).err() == Some(Unsolved::Impossible));
        distance.try_into().ok().filter(|_| is_only)
    }

    /// Two iterations that really collide, with every subscript inside its array.
    pub fn collision(&self, directions: &[Direction]) -> Option<Point> {
        if !matches!(self.doubt, None | Some(Doubt::Value(_))) {
            return None;
        }
        let mut inside = Vec::new();
        for part in &self.source.path {
            if let (Part::Element { index, .. }, Ok(subscript)) = (part, self.subscript(part))
                && let Some((low, high)) = self.region.program.types.range(*index)
            {
                inside.extend([subscript.clone().offset(-Number::from(low)), subscript.times(-1).offset(high.into())]);
            }
        }
        self.solve(directions, inside).ok()
    }
}

/// Whether the index can take any value in the loop's range, whatever the other indices are.
fn is_rectangular(it: &Loop) -> bool {
    let unknowns = [&it.from, &it.to].into_iter().flatten().flat_map(|bound| bound.affine.unknowns());
    it.limits.len() <= 2 && matches!(unknowns.collect::<SmallVec<[_; 2]>>()[..], [] | [Unknown::Symbol(_)])
}

//! Tiling: a nest runs once for each tile, with its inner loops clipped to that tile.
//!
//! Each loop that is cut gives an *axis*, on which every statement of the nest has a coordinate. Tiles run in the
//! order of their coordinates, and each keeps the order of the source. That is legal if no dependence leads to a
//! lower coordinate on any axis. Where one does, [skewing](super::time_skewing) may still mend it.

use super::bounds::{self, extreme, offset, sum, times};
use super::nest::NormalNest;
use super::reuse::Sweep;
use super::time_skewing::Skew;
use crate::depend::affine::{Affine, Unknown};
use crate::depend::alias::Storage;
use crate::depend::graph::{Dependence, Graph};
use crate::depend::region::{Form, LoopId, Part, Region, StatementId};
use crate::ir::*;
use crate::transform::vector::expansion;

/// A dependence that goes back further than this is taken to go back any distance.
const LONGEST_LAG: Word = 4;

pub struct Axis {
    /// The loop that it is named after, and whose direction it has.
    pub index: VariableId,
    step: Word,
    /// The iterations in a tile.
    pub side: Word,
    /// They cover the nest's statements, in the order of the source.
    pub sections: Vec<Section>,
    pub skew: Skew,
    /// Whether no dependence leads from one tile to another.
    pub is_free: bool,
}

/// A loop that runs along an axis, or a statement that lies at one point of it.
pub struct Section {
    statement: StatementId,
    /// That point.
    point: Option<Expr>,
    form: Affine,
    /// Its least and greatest coordinates.
    ends: [Expr; 2],
}

/// A dependence between two sections, and how far it may lead back along their axis, unless there is no limit.
pub struct Lag<'g> {
    pub dependence: &'g Dependence<'g>,
    pub from: usize,
    pub to: usize,
    pub distance: Option<Word>,
    /// Whether its two ends are sure to have one coordinate.
    pub is_level: bool,
}

impl Axis {
    /// The axis of one of the hottest sweep's loops, if every statement but those of the `books` has a place on it.
    pub fn new(
        region: &Region,
        nest: &NormalNest,
        hot: &Sweep,
        depth: usize,
        side: u64,
        books: &[StatementId],
    ) -> Option<Axis> {
        let head = hot.loops[depth];
        let (id, _) = region.loops.iter().find(|(_, it)| it.head.is_some_and(|it| std::ptr::eq(it, head)))?;
        let position = hot.references.iter().filter(|it| it.writes).find_map(|it| {
            let position = it.place.steps.iter().position(|step| step.names(head.index))?;
            Some((it.place.steps.len(), position))
        });
        let mut survey = Survey { region, nest, id, position, books, sections: Vec::new() };
        survey.visit(StatementId::ROOT)?;
        let (sections, side) = (survey.sections, side.try_into().ok()?);
        Some(Axis {
            index: head.index,
            step: head.step,
            side,
            skew: Skew::none(sections.len()),
            is_free: false,
            sections,
        })
    }

    /// What the dependences ask of the sections' places on the axis.
    pub fn lags<'g>(&self, graph: &'g Graph<'g>, nest: &NormalNest, books: &[StatementId]) -> Vec<Lag<'g>> {
        let section = |id| self.sections.iter().rposition(|it| it.statement <= id).expect("they cover the nest");
        let mut temporaries = temporaries(&graph.region, nest);
        temporaries.extend(counts(&graph.region));
        temporaries.extend(books.iter().flat_map(|&id| graph.region.accesses_in(id)).map(|it| it.storage));
        let binds = |it: &&Dependence| !temporaries.contains(&graph.region.accesses[it.source].storage);
        let lag = |dependence: &'g Dependence<'g>| {
            let (from, to) = (section(dependence.from), section(dependence.to));
            let sink = self.sections[to].form.primed(dependence.level);
            let (lag, pair) =
                (self.sections[from].form.clone().plus(-1, &sink).times(self.step.into()), graph.pair(dependence));
            // The subscripts often say outright what it is.
            let stated =
                pair.equations.iter().flat_map(|it| [1, -1].map(|sign| lag.clone().plus(sign, it).as_constant()));
            let stated = stated.flatten().chain(lag.as_constant()).find_map(|it| Word::try_from(it).ok());
            let is_limit =
                |&limit: &Word| !pair.may_reach_zero(&dependence.directions, lag.clone().offset((-limit - 1).into()));
            let distance = stated.map_or_else(
                || (0..=LONGEST_LAG).find(is_limit),
                |it| (it <= LONGEST_LAG).then_some(it.max(-LONGEST_LAG)),
            );
            Lag { dependence, from, to, distance, is_level: stated == Some(0) }
        };
        graph.dependences.iter().filter(binds).map(lag).collect()
    }

    /// The least or greatest coordinate of any statement, with its shift.
    fn end(&self, sign: Word) -> Expr {
        let own = |(section, &shift): (&Section, &Word)| {
            offset(&section.ends[usize::from(sign * self.step > 0)], shift * self.step)
        };
        let op = if sign * self.step > 0 { BinaryOp::Max } else { BinaryOp::Min };
        let ends = self.sections.iter().zip(&self.skew.shifts).map(own);
        ends.reduce(|a, b| bounds::choose(op, a, b)).expect("its own loop is a section")
    }
}

/// The variables that never outlast an iteration of an innermost loop, which no tile cuts.
fn temporaries(region: &Region, nest: &NormalNest) -> Vec<Storage> {
    let assigned = region.root().as_for().into_iter().flat_map(For::assigned_variables);
    let is_temporary = |&variable: &VariableId| {
        let mut touching =
            region.accesses.values().filter(|it| region.may_overlap(it.storage, Storage::Variable(variable)));
        nest.is_dead(variable)
            && touching.all(|it| {
                let body = it.loops.last().and_then(|&id| region.loops[id].head).map_or(&[][..], |head| &head.body);
                it.storage == Storage::Variable(variable)
                    && !body.iter().any(Stmt::has_loop)
                    && is_assigned_first(body, variable).is_some()
            })
    };
    assigned.filter(is_temporary).map(Storage::Variable).collect()
}

/// The totals that come out the same in any order, and overflow in all orders or in none.
fn counts(region: &Region) -> Vec<Storage> {
    let is_count = |variable: VariableId, op: BinaryOp| {
        let has_term =
            |it: &Stmt| it.as_update().is_some_and(|it| it.total.root == variable && it.term.constant.is_none());
        !op.takes_real() && (op != BinaryOp::Add || !region.root().any(has_term))
    };
    let roles = expansion::roles(region, LoopId::ROOT).into_iter();
    roles
        .filter(|&(it, role)| matches!(role, Role::Total(op) if is_count(it, op)))
        .map(|it| Storage::Variable(it.0))
        .collect()
}

/// Finds the sections of an axis.
struct Survey<'r, 'a> {
    region: &'r Region<'a>,
    nest: &'r NormalNest,
    /// The loop that gives the axis.
    id: LoopId,
    /// If that loop moves an element that it assigns: how many subscripts the element has, and which one it moves.
    position: Option<(usize, usize)>,
    books: &'r [StatementId],
    sections: Vec<Section>,
}

impl<'a> Survey<'_, 'a> {
    fn visit(&mut self, id: StatementId) -> Option<()> {
        let (region, statement) = (self.region, &self.region.statements[id]);
        let around: Vec<&For> = statement.loops.iter().filter_map(|&it| region.loops[it].head).collect();
        let ends = |low: &Expr, high: &Expr| [extreme(low, -1, &around), extreme(high, 1, &around)];
        if let Some(head) = statement.source.as_for().filter(|_| self.runs_along(id)) {
            let (form, ends) = (Unknown::Index(around.len()).into(), ends(head.end(-1), head.end(1)));
            self.sections.push(Section { statement: id, point: None, form, ends });
        } else if region.subtree(id).any(|inner| self.runs_along(inner)) {
            statement.children.iter().try_for_each(|&child| self.visit(child))?;
        } else if !self.books.contains(&id) {
            let (point, form) = self.point(id, &around)?;
            let (form, ends) = (form.affine.clone(), ends(point, point));
            self.sections.push(Section { statement: id, point: Some(point.clone()), form, ends });
        }
        Some(())
    }

    /// The subscripts that stand for the axis in the elements that a statement assigns.
    fn written(&self, id: StatementId) -> impl Iterator<Item = (&'a Expr, &Form)> {
        self.region.accesses_in(id).filter(|it| it.writes).filter_map(|access| {
            let (_, position) = self.position.filter(|it| it.0 == access.path.len())?;
            let Part::Element { source, form, .. } = &access.path[position] else { return None };
            source.zip(form.as_ref())
        })
    }

    fn runs_along(&self, id: StatementId) -> bool {
        let (own, statement) = (&self.region.loops[self.id], &self.region.statements[id]);
        let Some(head) = statement.source.as_for().filter(|_| id != StatementId::ROOT) else { return false };
        match self.written(id).next() {
            _ if self.region.subtree(id).any(|inner| inner == own.statement) => id == own.statement,
            Some((subscript, _)) => subscript.mentions(head.index),
            None => own.head.is_some_and(|it| it.index == head.index),
        }
    }

    /// Where a statement lies: at the element that it assigns, or else at the nearer end of the axis' own loop.
    fn point(&self, id: StatementId, around: &[&For]) -> Option<(&'a Expr, &Form)> {
        let (own, loops) = (&self.region.loops[self.id], &self.region.statements[id].loops);
        let shared = loops.iter().zip(&self.region.statements[own.statement].loops).take_while(|(a, b)| a == b).count();
        let end =
            if id < own.statement { (&own.head?.from, own.from.as_ref()?) } else { (&own.head?.to, own.to.as_ref()?) };
        let is_known = |(point, form): &(&Expr, &Form), depth: usize| {
            form.holds_at(0, 1) && self.nest.is_safe(point, &around[..depth])
        };
        self.written(id).find(|it| is_known(it, around.len())).or(Some(end).filter(|it| is_known(it, shared)))
    }
}

/// A nest cut into tiles.
pub struct Tiled {
    /// The loops over the tiles, from the outermost.
    pub heads: Vec<For>,
    /// What runs for each tile.
    pub tile: Stmt,
}

/// Cuts a nest along its axes. If any is skewed, the outermost loop is cut too, into bands of `height` iterations.
pub fn apply(program: &mut Program, nest: &mut NormalNest, root: &Stmt, axes: &[Axis], height: Option<Word>) -> Tiled {
    let (mut tile, span, mut heads) = (root.clone(), root.span, Vec::new());
    let StmtKind::For(outer) = &mut tile.kind else { unreachable!("a nest is a loop") };
    let number = |value| Expr::integer(value, span);
    let mut count = |program: &mut Program, index, suffix, length: Expr, side| {
        let counter = nest.declare(program, index, suffix, TypeId::INTEGER, span);
        heads.push(For::over(&counter, length.combined(BinaryOp::Div, number(side)), Vec::new()));
        Expr::load(counter)
    };
    // How many iterations of the outermost loop have run in this band.
    let mut elapsed = number(0);
    if let Some(height) = height {
        let (step, time) = (outer.step, Expr::load(program.place(outer.index, span)));
        if outer.known_trips().is_none_or(|trips| trips > height as u64) {
            let band = count(program, outer.index, "band", times(&sum(&outer.to, -1, &outer.from), step), height);
            outer.from = sum(&outer.from, step * height, &band);
            outer.clip(step, offset(&outer.from, step * (height - 1)));
        }
        elapsed = times(&sum(&time, -1, &outer.from), step);
    }
    let mut cuts = Vec::new();
    for axis in axes {
        let (first, last) =
            (axis.end(-1), offset(&axis.end(1), axis.step * axis.skew.slope * (height.unwrap_or(1) - 1)));
        let number = count(program, axis.index, "tile", times(&sum(&last, -1, &first), axis.step), axis.side);
        let start = sum(&sum(&first, axis.step * axis.side, &number), -axis.step * axis.skew.slope, &elapsed);
        for (section, shift) in axis.sections.iter().zip(&axis.skew.shifts) {
            let mut ends = [0, axis.side - 1].map(|along| offset(&start, axis.step * (along - shift)));
            ends.rotate_left(usize::from(axis.step < 0));
            cuts.push((section, ends));
        }
    }
    clip(&mut tile, &mut 0, &cuts, &Vec::from_iter(&heads));
    Tiled { heads, tile }
}

/// Confines each section to its least and greatest coordinate. `next` numbers the statements as a region does.
fn clip(statement: &mut Stmt, next: &mut usize, cuts: &[(&Section, [Expr; 2])], heads: &[&For]) {
    let own = cranelift_entity::EntityRef::new(std::mem::replace(next, *next + 1));
    statement.bodies_mut().into_iter().flatten().for_each(|inner| clip(inner, next, cuts, heads));
    let mut conditions = Vec::new();
    for (section, [low, high]) in cuts.iter().filter(|cut| cut.0.statement == own) {
        match (&section.point, &mut statement.kind) {
            (None, StmtKind::For(head)) => {
                [(-1, low), (1, high)].into_iter().for_each(|it| head.confine(it.0, it.1, heads))
            }
            (point, _) => conditions.extend(point.iter().flat_map(|point| {
                [(low, point), (point, high)].map(|(a, b)| a.clone().compared(Relation::LessOrEqual, b.clone()))
            })),
        }
    }
    if let Some(condition) = conditions.into_iter().reduce(Expr::and_then) {
        let then = vec![statement.clone()];
        statement.kind = StmtKind::If { condition, then, otherwise: Vec::new() };
    }
}

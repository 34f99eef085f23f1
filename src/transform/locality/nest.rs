//! A nest in the form that tiling, jamming and their kind take, and the code that goes around their results.
//!
//! In that form every loop has bounds that cannot fail, and no loop lies under an IF or in a block. The rewrites
//! may then compute with the bounds, and leave any values in the indices. A test before their code chooses
//! between it and the nest as it was, and a few assignments after it give each index its last value.

use super::bounds::{self, LARGEST_VARIABLE};
use crate::depend::Facts;
use crate::depend::alias::Storage;
use crate::depend::graph::Graph;
use crate::depend::region::{LoopId, MOST_LOOPS_DEEP, Region};
use crate::ir::edit::{Editor, Rename};
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::source::Span;
use crate::transform::planner::Planner;
use crate::transform::vector::fission::can_copy_head;
use crate::transform::{Vectors, only_if};
use std::collections::{BTreeMap, BTreeSet};

/// What holds of a nest in normal form, and what its rewrites have added to it.
pub struct NormalNest {
    routine: RoutineId,
    /// What must hold for the new code to run, in the order in which it is safe to ask.
    conditions: Vec<Expr>,
    /// The variables in the bounds and conditions, other than indices.
    symbols: BTreeSet<VariableId>,
    locals: Vec<VariableId>,
    /// The variables that the nest assigns, and that nothing reads afterwards.
    dead: BTreeSet<VariableId>,
    closing: Vec<Stmt>,
}

impl NormalNest {
    /// The normal form of some loops, if they have one. `read_later` has what the planner's own code reads after loops.
    pub fn new(
        planner: &mut Planner,
        code: &[Stmt],
        read_later: &BTreeSet<VariableId>,
    ) -> Option<(NormalNest, Vec<Stmt>)> {
        let (conditions, symbols, locals, dead, closing) = Default::default();
        let nest = NormalNest { routine: planner.routine, conditions, symbols, locals, dead, closing };
        let has_vectors = planner.target.vectors != Vectors::None;
        let mut normaliser = Normaliser { program: planner.program, nest, open: Vec::new(), has_vectors };
        let opened = normaliser.open_blocks(code)?;
        let normal = normaliser.sequence(&opened)?;
        let mut nest = normaliser.nest;
        visit::each_statement(&opened, |it| {
            nest.dead.extend(
                it.assigned_variable().filter(|it| planner.facts.scratch.contains(*it) && !read_later.contains(it)),
            );
        });
        nest.closing = last_values(planner.program, &opened, &|index| !nest.dead.contains(&index));
        Some((nest, normal))
    }

    /// The graph of a loop in normal form, if its heads can be evaluated anywhere in it.
    pub fn analyse<'g>(
        &self,
        program: &'g Program,
        facts: &'g Facts,
        enclosing: &'g [For],
        root: &'g Stmt,
    ) -> Option<Graph<'g>> {
        let graph = Graph::of(Region::new(program, facts, enclosing, root)?)?;
        let region = &graph.region;
        let is_steady = region.loops.keys().all(|id| can_copy_head(&graph, id))
            && !self.symbols.iter().any(|&it| region.assigns(LoopId::ROOT, Storage::Variable(it)));
        is_steady.then_some(graph)
    }

    /// Whether [`bounds`] may compute with an expression that stands inside these loops.
    pub fn is_safe(&self, value: &Expr, loops: &[&For]) -> bool {
        let mut of = |place: &Place| {
            let is_known = self.symbols.contains(&place.root) || loops.iter().any(|it| it.index == place.root);
            is_known.then_some(LARGEST_VARIABLE)
        };
        bounds::magnitude(value, &mut of).is_some()
    }

    pub fn is_dead(&self, variable: VariableId) -> bool {
        self.dead.contains(&variable)
    }

    pub fn require(&mut self, condition: Expr) {
        if condition.constant != Some(1) && !self.conditions.iter().any(|known| known.is_same(&condition)) {
            self.conditions.push(condition);
        }
    }

    /// The same, but gives up if the condition is sure to fail.
    pub fn require_possible(&mut self, condition: Expr) -> Option<()> {
        only_if(condition.constant != Some(0))?;
        self.require(condition);
        Some(())
    }

    /// A new variable of the nest, named after another.
    pub fn declare(&mut self, program: &mut Program, like: VariableId, suffix: &str, ty: TypeId, span: Span) -> Place {
        let place = program.declare(self.routine, &format!("{}_{suffix}", program.variables[like].name), ty, span);
        self.locals.push(place.root);
        self.dead.insert(place.root);
        place
    }

    /// For new code that leaves the indices as the old did.
    pub fn without_closing(self) -> NormalNest {
        NormalNest { closing: Vec::new(), ..self }
    }

    /// What runs in place of the `original`, now that its normal form has become `code`.
    pub fn finish(self, mut code: Vec<Stmt>, original: &[Stmt]) -> Vec<Stmt> {
        let span = original[0].span;
        code.extend(self.closing);
        let locals = self.locals.into_iter().filter(|&local| code.iter().any(|it| it.mentions(local))).collect();
        let code = Stmt::block(locals, code, span);
        match self.conditions.into_iter().reduce(Expr::and_then) {
            Some(condition) => Stmt::choice(condition, code, original.to_vec(), span),
            None => code,
        }
    }
}

struct Normaliser<'a> {
    program: &'a mut Program,
    nest: NormalNest,
    /// The loops around the statement at hand, each with the magnitude of its index.
    open: Vec<(For, Word)>,
    has_vectors: bool,
}

impl Normaliser<'_> {
    /// The statements without their blocks, whose variables become the nest's. None may rely on starting at zero.
    fn open_blocks(&mut self, code: &[Stmt]) -> Option<Vec<Stmt>> {
        let mut opened = Vec::new();
        for statement in code {
            if let StmtKind::Block { locals, body } = &statement.kind {
                locals.iter().try_for_each(|&local| is_assigned_first(body, local).map(drop))?;
                let mut renew = |&local: &VariableId| {
                    let copy = self.program.variables.push(self.program.variables[local].clone());
                    (local, copy)
                };
                let renamed: BTreeMap<_, _> = locals.iter().map(&mut renew).collect();
                self.nest.locals.extend(renamed.values());
                self.nest.dead.extend(renamed.values());
                let mut body = self.open_blocks(body)?;
                Rename(&|variable| renamed.get(&variable).copied()).statements(&mut body);
                opened.extend(body);
            } else {
                let mut statement = statement.clone();
                for body in statement.bodies_mut() {
                    *body = self.open_blocks(body)?;
                }
                opened.push(statement);
            }
        }
        Some(opened)
    }

    fn sequence(&mut self, code: &[Stmt]) -> Option<Vec<Stmt>> {
        let mut normal = Vec::new();
        for statement in code {
            match &statement.kind {
                StmtKind::For(head) => normal.push(self.counted_loop(head)?.at(statement.span)),
                StmtKind::If { condition, then, otherwise } if statement.has_loop() => {
                    self.unswitch(condition, then, otherwise)?;
                    normal.extend(self.sequence(then)?);
                }
                _ if !statement.is_plain() => return None,
                _ => normal.push(self.as_loops(statement).unwrap_or_else(|| statement.clone())),
            }
        }
        Some(normal)
    }

    fn counted_loop(&mut self, head: &For) -> Option<For> {
        only_if(!head.hints.scalar && self.open.len() < MOST_LOOPS_DEEP)?;
        let size = self.magnitude(&head.from)?.max(self.magnitude(&head.to)?);
        let around: Vec<&For> = self.open.iter().map(|it| &it.0).collect();
        let [low, high] = [-1, 1].map(|sign| bounds::extreme(head.end(sign), sign, &around));
        // The bounds are checked against the index's type, and new ones might be where the old were not.
        let (types, ty) = (&self.program.types, self.program.variables[head.index].ty);
        let (least, most) = types.range(ty).filter(|_| types.is_integer(ty))?;
        let mut conditions = vec![low.clone().compared(Relation::LessOrEqual, high.clone())];
        if ty != TypeId::INTEGER {
            conditions.push(low.clone().compared(Relation::GreaterOrEqual, Expr::integer(least, low.span)));
            conditions.push(high.compared(Relation::LessOrEqual, Expr::integer(most, low.span)));
        }
        for condition in conditions {
            self.nest.require_possible(condition)?;
        }
        self.open.push((head.head(), size));
        let body = self.sequence(&head.body)?;
        self.open.pop();
        Some(head.around(body))
    }

    /// The same of a bound, whose variables are required to be small.
    fn magnitude(&mut self, bound: &Expr) -> Option<Word> {
        bounds::magnitude(bound, &mut |place| {
            if let Some((_, size)) = self.open.iter().find(|it| it.0.index == place.root) {
                return Some(*size);
            }
            if self.nest.symbols.insert(place.root) {
                let (value, limit) = (Expr::load(place.clone()), |it| Expr::integer(it, place.span));
                self.nest.require(value.clone().compared(Relation::GreaterOrEqual, limit(-LARGEST_VARIABLE)));
                self.nest.require(value.compared(Relation::LessOrEqual, limit(LARGEST_VARIABLE)));
            }
            (self.program.types.is_integer(place.ty)).then_some(LARGEST_VARIABLE)
        })
    }

    /// Makes sure that `then` can run without its condition. Each part of that must be the same all through the
    /// nest, so that it can be tested beforehand, or else only ask whether a loop in `then` has any iterations.
    fn unswitch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Option<()> {
        match &condition.kind {
            ExprKind::AndThen(a, b) => [a, b].into_iter().try_for_each(|part| self.unswitch(part, then, otherwise)),
            ExprKind::Binary(BinaryOp::Compare(_), a, b)
                if !self.open.iter().any(|it| condition.mentions(it.0.index)) =>
            {
                self.magnitude(a).and(self.magnitude(b))?;
                self.nest.require_possible(condition.clone())
            }
            _ => {
                let mut perfect = std::iter::successors(only_loop(then), |outer| only_loop(&outer.body));
                let does_nothing = !visit::any_statement(otherwise, |it| it.as_for().is_none());
                (does_nothing && perfect.any(|it| it.runs().is_same(condition))).then_some(())
            }
        }
    }

    /// `a := b` for whole arrays, as loops that can be tiled with their neighbours.
    fn as_loops(&mut self, statement: &Stmt) -> Option<Stmt> {
        let (target, value) = statement.as_assignment()?;
        let (ExprKind::Load(source), span) = (&value.kind, statement.span) else { return None };
        let (mut places, mut heads) = ([target, source].map(Place::clone), Vec::new());
        only_if(places.iter().all(|it| it.steps.is_empty()))?;
        while let Type::Array { index, .. } = self.program.types[places[0].ty] {
            let Type::Subrange { host: TypeId::INTEGER, low, high } = self.program.types[index] else { return None };
            let counter =
                self.nest.declare(self.program, target.root, &format!("{}", heads.len() + 1), TypeId::INTEGER, span);
            places = places.map(|place| {
                let element = self.program.array(place.ty).1;
                place.select(Selector::Index(Expr::load(counter.clone())), element, span)
            });
            let [from, to] = [low, high].map(|bound| Expr::integer(bound, span));
            self.magnitude(&from).and(self.magnitude(&to))?;
            heads.push(For::new(&counter, [from, to], Vec::new()));
        }
        let [target, source] = places;
        heads.last_mut()?.vector = self.has_vectors && self.program.types.is_scalar(target.ty);
        let copy = Stmt::assignment(target, Expr::load(source), span);
        Some(heads.iter().rev().fold(copy, |inner, head| head.around(vec![inner]).at(span)))
    }
}

/// The indices of the loops in a statement.
pub fn indices(statement: &Stmt) -> BTreeSet<VariableId> {
    let inner = statement.bodies().into_iter().flatten().flat_map(indices);
    inner.chain(statement.as_for().map(|it| it.index)).collect()
}

pub fn only_loop(code: &[Stmt]) -> Option<&For> {
    if let [only] = code { only.as_for() } else { None }
}

/// Code that leaves in the indices that are `wanted` what some loops would, and takes far less time.
pub fn last_values(program: &Program, code: &[Stmt], wanted: &dyn Fn(VariableId) -> bool) -> Vec<Stmt> {
    let mut closing = Vec::new();
    for statement in code {
        let span = statement.span;
        match &statement.kind {
            StmtKind::For(head) => {
                let mut inner = last_values(program, &head.body, wanted);
                if inner.iter().any(|it| it.mentions(head.index)) {
                    closing.push(head.with_body(inner).at(span));
                    continue;
                }
                let index = program.place(head.index, head.index_span);
                inner.extend(wanted(head.index).then(|| Stmt::assignment(index, head.to.clone(), span)));
                if head.runs().constant == Some(1) {
                    let target = |it: &Stmt| it.as_assignment().and_then(|it| it.0.whole());
                    closing.retain(|old| target(old).is_none() || inner.iter().all(|new| target(new) != target(old)));
                }
                if !inner.is_empty() {
                    closing.extend(Stmt::choice(head.runs(), inner, Vec::new(), span));
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                let [then, otherwise] = [then, otherwise].map(|body| last_values(program, body, wanted));
                if !(then.is_empty() && otherwise.is_empty()) {
                    closing.extend(Stmt::choice(condition.clone(), then, otherwise, span));
                }
            }
            _ => {}
        }
    }
    closing
}

/// The indices that are read outside their own loops. The planner adds such reads, which `Scratch` has not seen.
pub fn read_after_loops(code: &[Stmt]) -> BTreeSet<VariableId> {
    #[derive(Default)]
    struct Reads {
        open: Vec<VariableId>,
        indices: BTreeSet<VariableId>,
        outside: BTreeSet<VariableId>,
    }
    impl<'a> Visitor<'a> for Reads {
        fn statement(&mut self, statement: &'a Stmt) {
            let Some(head) = statement.as_for() else { return visit::walk_statement(self, statement) };
            [&head.from, &head.to].into_iter().for_each(|bound| self.expression(bound));
            self.indices.insert(head.index);
            self.open.push(head.index);
            self.statements(&head.body);
            self.open.pop();
        }

        fn place(&mut self, place: &'a Place, usage: Use) {
            visit::walk_place(self, place);
            self.outside.extend(Some(place.root).filter(|it| usage != Use::Write && !self.open.contains(it)));
        }
    }
    let mut reads = Reads::default();
    reads.statements(code);
    &reads.indices & &reads.outside
}

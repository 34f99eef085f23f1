//! How much work a loop holds, in scalar instructions: as a guess, or as a formula for the run.
//!
//! The formula is in reals and reads only whole variables, so evaluating it can never fail.

use super::survey::Survey;
use crate::depend::affine::Symbols;
use crate::ir::visit::{self, Use, Visitor};
use crate::ir::*;
use crate::source::Span;
use crate::transform::cost::{LOOP_OVERHEAD, USUAL_TRIPS};
use crate::transform::{Target, Team, Vectors};

/// The iterations of a WHILE, or of a FOR whose bounds come from the data.
const DATA_TRIPS: f64 = 16.0;
/// Those of a loop that nothing limits.
const ENDLESS_TRIPS: f64 = 1e6;
/// What stands for every unknown, where only the shape of a nest matters.
const SUPPOSED: f64 = 1000.0;
const CALL_OVERHEAD: f64 = 4.0;
/// What the modelled vector unit saves, and the host's for each lane, with the addresses; and the start of a vector loop.
const MODEL_GAIN: f64 = 4.0;
const LANE_GAIN: f64 = 1.25;
pub const VECTOR_START: f64 = 20.0;
/// What watching a sum adds to each of its terms.
const WATCH: f64 = 6.0;
/// The middles of deeper loops are not followed, since each doubles the size of the formula.
const MOST_MIDDLES: usize = 4;

/// What to take for a number that is not known before the run.
#[derive(Clone, Copy)]
enum Unknowns<'a> {
    Guessed,
    /// As great as the arrays allow.
    Generous,
    /// Every variable has this value.
    Supposed(f64),
    /// These variables can be read before the loop.
    Read(&'a dyn Fn(VariableId) -> bool),
}

#[derive(Clone)]
pub struct Estimator<'a> {
    program: &'a Program,
    survey: &'a Survey,
    vectors: Vectors,
    unknowns: Unknowns<'a>,
    /// Whether what cannot be bounded is taken to be long.
    is_hopeful: bool,
    /// The sums that are to be watched for overflow.
    pub watched: Vec<VariableId>,
    /// The open loops' indices, each with the value in the middle of its range.
    open: Vec<(VariableId, Option<Expr>)>,
}

impl<'a> Estimator<'a> {
    pub fn new(program: &'a Program, survey: &'a Survey, target: &Target) -> Estimator<'a> {
        let lacks_unit = matches!(target.team, Team::Processors { have_vectors: false, .. });
        let (vectors, unknowns) = (if lacks_unit { Vectors::None } else { target.vectors }, Unknowns::Guessed);
        Estimator { program, survey, vectors, unknowns, is_hopeful: false, watched: Vec::new(), open: Vec::new() }
    }

    pub fn guess(&self, statements: &[Stmt]) -> f64 {
        value(&self.clone().sequence(statements))
    }

    /// Threads count the work when the loop runs, so for them it is enough that it may be large. If the loop runs only
    /// once, little is lost by hoping for much from a WHILE or a recursion.
    pub fn for_threads(self, is_repeated: bool) -> Estimator<'a> {
        Estimator { unknowns: Unknowns::Generous, is_hopeful: !is_repeated, ..self }
    }

    pub fn formula(&self, statement: &Stmt, can_read: &dyn Fn(VariableId) -> bool) -> Expr {
        Estimator { unknowns: Unknowns::Read(can_read), ..self.clone() }.statement(statement)
    }

    /// The work of a loop's first iteration, and of its last.
    pub fn ends(&self, head: &For) -> [f64; 2] {
        let supposing = Estimator { unknowns: Unknowns::Supposed(SUPPOSED), ..self.clone() };
        [&head.from, &head.to].map(|end| {
            Estimator { open: vec![(head.index, supposing.real(end))], ..supposing.clone() }.guess(&head.body)
        })
    }

    pub fn guess_trips(&self, head: &For) -> f64 {
        value(&self.trips(head)).max(1.0)
    }

    /// Whether a loop is, or is likely to become, vector code.
    pub fn is_vector(&self, head: &For) -> bool {
        let is_simple = |it: &Stmt| it.is_plain() && !it.has_loop();
        let has_total = || head.assigned_variables().into_iter().any(|it| is_assigned_first(&head.body, it).is_none());
        let is_watched = || head.assigned_variables().iter().any(|it| self.watched.contains(it));
        self.vectors != Vectors::None
            && (head.vector || (!self.survey.is_planned && head.body.iter().all(is_simple) && !has_total()))
            && !is_watched()
    }

    fn sequence(&mut self, statements: &[Stmt]) -> Expr {
        let (fixed, varying): (Vec<Expr>, Vec<Expr>) =
            statements.iter().map(|it| self.statement(it)).partition(|it| it.constant.is_some());
        let fixed = real(fixed.iter().map(value).sum());
        varying.into_iter().fold(fixed, |sum, term| apply(BinaryOp::RealAdd, term, sum))
    }

    fn statement(&mut self, statement: &Stmt) -> Expr {
        let mut own = Operations { survey: self.survey, is_hopeful: self.is_hopeful, count: 0.0 };
        visit::walk_statement(&mut own, statement);
        let is_watched = statement.as_assignment().is_some_and(|(place, _)| self.watched.contains(&place.root));
        let own = real(own.count + if is_watched { WATCH } else { 0.0 });
        let (sum, product) = (|a, b| apply(BinaryOp::RealAdd, a, b), |a, b| apply(BinaryOp::RealMul, a, b));
        match &statement.kind {
            StmtKind::For(head) => {
                let (trips, ends) = (self.trips(head), self.real(&head.from).zip(self.real(&head.to)));
                let middle =
                    ends.filter(|_| self.open.len() < MOST_MIDDLES).map(|(a, b)| product(sum(a, b), real(0.5)));
                self.open.push((head.index, middle));
                let each = sum(self.sequence(&head.body), real(LOOP_OVERHEAD));
                self.open.pop();
                let gain =
                    if let Vectors::Host { lanes } = self.vectors { LANE_GAIN * lanes as f64 } else { MODEL_GAIN };
                if self.is_vector(head) && trips.constant.is_none_or(|_| value(&trips) >= gain) {
                    sum(product(trips, product(each, real(1.0 / gain))), real(VECTOR_START))
                } else {
                    product(trips, each)
                }
            }
            StmtKind::While { body, .. } | StmtKind::Repeat { body, .. } => {
                product(sum(self.sequence(body), own), real(if self.is_hopeful { ENDLESS_TRIPS } else { DATA_TRIPS }))
            }
            _ => {
                let bodies = statement.bodies();
                let share = real(1.0 / bodies.len().max(1) as f64);
                let all = bodies.into_iter().fold(real(0.0), |all, body| sum(self.sequence(body), all));
                sum(product(all, share), own)
            }
        }
    }

    fn trips(&self, head: &For) -> Expr {
        let [low, high] = if head.step > 0 { [&head.from, &head.to] } else { [&head.to, &head.from] };
        let counted = self.real(high).zip(self.real(low)).map(|(high, low)| {
            let before = apply(BinaryOp::RealSub, low, real(1.0));
            apply(BinaryOp::RealMax, apply(BinaryOp::RealSub, high, before), real(0.0))
        });
        match (counted, width(head)) {
            (Some(counted), _) if counted.constant.is_some() => counted,
            (_, Some(width)) => real(width),
            (Some(counted), None) => counted,
            (None, None) => {
                let is_from_data = [low, high].iter().flat_map(|it| it.places()).any(|it| !it.steps.is_empty());
                let unknown = match self.unknowns {
                    _ if is_from_data => DATA_TRIPS,
                    Unknowns::Generous => ENDLESS_TRIPS,
                    _ => USUAL_TRIPS as f64,
                };
                real(unknown.min(extent(self.program, head)))
            }
        }
    }

    /// A bound as a real, with each open index in the middle of its range.
    fn real(&self, bound: &Expr) -> Option<Expr> {
        use BinaryOp::*;
        match (&bound.kind, bound.as_variable()) {
            _ if bound.constant.is_some() => Some(real(bound.constant? as f64)),
            (_, Some(variable)) => match (self.open.iter().rfind(|it| it.0 == variable), self.unknowns) {
                (Some((_, middle)), _) => middle.clone(),
                (None, Unknowns::Supposed(value)) => Some(real(value)),
                (None, Unknowns::Read(can_read)) if self.program.types.is_integer(bound.ty) => {
                    can_read(variable).then(|| Expr::unary(UnaryOp::ToReal, bound.clone(), TypeId::REAL, bound.span))
                }
                _ => None,
            },
            (ExprKind::Binary(Div, a, b), _) => {
                let divisor = b.constant.filter(|&it| it != 0)?;
                Some(apply(RealMul, self.real(a)?, real(1.0 / divisor as f64)))
            }
            (ExprKind::Binary(op, a, b), _) => {
                let twins = [(Add, RealAdd), (Sub, RealSub), (Mul, RealMul), (Min, RealMin), (Max, RealMax)];
                Some(apply(twins.iter().find(|it| it.0 == *op)?.1, self.real(a)?, self.real(b)?))
            }
            _ => None,
        }
    }
}

/// The most iterations that a loop can have, if two of its limits lie a fixed way apart.
fn width(head: &For) -> Option<f64> {
    let mut symbols = Symbols::default();
    let limits: Vec<_> = head.limits().into_iter().map(|(sign, bound)| (sign, symbols.form(bound))).collect();
    let side = |sign| limits.iter().filter(move |it| it.0 == sign).map(|it| &it.1);
    let gaps = side(-1).flat_map(|high| side(1).filter_map(|low| high.clone().plus(-1, low).as_constant()));
    gaps.min().map(|gap| (gap + 1).max(0) as f64)
}

/// The length of the shortest array dimension that a loop's index runs along.
fn extent(program: &Program, head: &For) -> f64 {
    let mut least = f64::INFINITY;
    visit::each_statement(&head.body, |statement| {
        for step in statement.own_places().into_iter().flat_map(|place| &place.steps) {
            if let Selector::Index(subscript) = &step.selector
                && subscript.is_polynomial()
                && subscript.mentions(head.index)
                && let Some((low, high)) = program.types.range(program.array(step.of).0)
            {
                least = least.min(high.abs_diff(low) as f64 + 1.0);
            }
        }
    });
    least
}

/// Counts the instructions of a statement, without those of the statements in it.
struct Operations<'a> {
    survey: &'a Survey,
    is_hopeful: bool,
    count: f64,
}

impl<'a> Visitor<'a> for Operations<'_> {
    fn statements(&mut self, _: &'a [Stmt]) {}

    fn expression(&mut self, expression: &'a Expr) {
        use UnaryOp::*;
        self.count += match expression.kind {
            _ if expression.constant.is_some() => return,
            ExprKind::Unary(Sqrt, _) => 8.0,
            ExprKind::Unary(UnaryOp::Elementary(_), _) => 20.0,
            ExprKind::Load(_) | ExprKind::Narrow(_) => 0.0,
            _ => 1.0,
        };
        visit::walk_expression(self, expression);
    }

    fn place(&mut self, place: &'a Place, _: Use) {
        self.count += place.steps.len() as f64;
        visit::walk_place(self, place);
    }

    fn call(&mut self, call: &'a Call) {
        self.count += CALL_OVERHEAD
            + match call.callee {
                Callee::Routine(id) if self.is_hopeful && self.survey.is_unbounded[id] => ENDLESS_TRIPS,
                Callee::Routine(id) => self.survey.costs[id],
                _ => 0.0,
            };
        visit::walk_call(self, call);
    }
}

pub fn real(value: f64) -> Expr {
    Expr::literal(op::from_real(value.min(1e300)), TypeId::REAL, Span::default())
}

/// An estimate as an integer. One that has grown beyond all reals is taken as large.
pub fn whole(estimate: Expr) -> Expr {
    let whole =
        Expr::unary(UnaryOp::Trunc, apply(BinaryOp::RealMin, real(1e15), estimate), TypeId::INTEGER, Span::default());
    whole.constant.map_or(whole, |value| Expr::integer(value, Span::default()))
}

/// The value of an estimate that is a constant.
pub fn value(estimate: &Expr) -> f64 {
    estimate.constant.map_or(f64::NAN, op::to_real)
}

/// A conversion, or a function of a real.
pub fn unary(op: UnaryOp, a: Expr) -> Expr {
    let (ty, span) = (if op.gives_real() { TypeId::REAL } else { TypeId::INTEGER }, a.span);
    Expr::unary(op, a, ty, span)
}

/// An operation on reals, folded as far as it can be.
pub fn apply(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    match (op, value(&b)) {
        (BinaryOp::RealAdd | BinaryOp::RealSub, 0.0) | (BinaryOp::RealMul, 1.0) => a,
        _ => {
            let result = Expr::binary(op, a, b, TypeId::REAL, Span::default());
            if result.constant.is_some() { real(value(&result)) } else { result }
        }
    }
}

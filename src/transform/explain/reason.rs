//! Why a statement is vector code or stays scalar, and what would help.

use super::Wording;
use crate::depend::barrier::Barrier;
use crate::depend::graph::{Dependence, Kind};
use crate::depend::pair::Doubt;
use crate::depend::region::{LoopId, MOST_LOOPS_DEEP, MOST_STATEMENTS, StatementId};
use crate::diagnostic::count;
use crate::ir::*;
use crate::transform::fission::Units;
use crate::transform::planner::Restraint;
use crate::transform::record::Reason;
use crate::transform::vectorise::{Candidate, Obstacle, is_recurrence};
use crate::transform::{Level, Target, Vectors};
use std::collections::{BTreeMap, VecDeque};

fn because(summary: impl Into<String>) -> Reason {
    Reason { summary: summary.into(), ..Reason::default() }
}

impl Reason {
    fn help(self, help: impl Into<String>) -> Reason {
        Reason { help: Some(help.into()), ..self }
    }
}

/// Why a loop, with all that is in it, must be left as written, if it must.
pub fn ban(target: &Target, statement: &Stmt) -> Option<Reason> {
    if target.level == Level::AsWritten {
        Some(because("-O0 leaves every loop as written"))
    } else if target.vectors == Vectors::None {
        Some(because("the machine has no vector unit").help("add the directive `VECTOR ON;`"))
    } else {
        statement.as_for().filter(|it| it.hints.scalar).map(|_| because("{$SCALAR} asks for the loop as written"))
    }
}

/// Why a loop was not even tested.
pub fn untested(statement: &Stmt) -> Reason {
    if statement.as_for().is_none() {
        return because("the number of iterations of a WHILE or REPEAT is not known when it starts")
            .help("if it can be worked out beforehand, write a FOR loop");
    }
    because("its loop is too large to analyse as a whole").help(format!(
        "split it: the limits are about {MOST_STATEMENTS} statements and {MOST_LOOPS_DEEP} levels of loops"
    ))
}

impl<'g> Wording<'g> {
    pub fn vector(&self, unit: StatementId) -> Reason {
        let reads_ahead = self.graph.outgoing(unit).any(|it| it.to == unit && it.is_carried());
        let why = if reads_ahead {
            "it only reads ahead of what it writes, and a vector is loaded before it is stored"
        } else {
            "it lies on no cycle of dependences"
        };
        because(format!("vector in {}: {why}", self.index(LoopId::ROOT)))
    }

    /// Why a unit directly in the loop stays scalar. What it is comes before what it depends on, and
    /// that before what is wrong with the loop as a whole.
    pub fn scalar(
        &self,
        cut: &Units<'g>,
        candidate: &Candidate<'g>,
        unit: StatementId,
        restraint: Option<Restraint>,
    ) -> Reason {
        if let Some(barrier) = self.barrier(unit) {
            return because(format!("it {barrier}"));
        }
        let obstacle = candidate.obstacle(unit).and_then(|obstacle| self.obstacle(unit, obstacle));
        obstacle.or_else(|| self.cycle(cut, unit)).unwrap_or_else(|| match restraint {
            Some(Restraint::Barrier(other)) => {
                let barrier = self.barrier(other).unwrap_or_default();
                because(format!("another statement of the loop {barrier}, and nothing may move across that"))
                    .help("give that statement a loop of its own")
            }
            Some(Restraint::Head) => {
                because("the loop would have to be split, but it may change its own bounds or index")
                    .help("put the bounds in variables that the loop leaves alone")
            }
            Some(Restraint::Level) => because("the loop would have to be rewritten first, and -O1 leaves that to you")
                .help("reorder its statements so that every dependence runs downwards, or split it"),
            None => because("it lies between inner loops that must keep their order, or assigns one place throughout"),
        })
    }

    /// What a statement does that nothing may be moved across.
    fn barrier(&self, id: StatementId) -> Option<String> {
        let (barrier, routine) = self.region.statements[id].barrier?;
        let does = match barrier {
            Barrier::InputOutput => "does input or output",
            Barrier::Synchronisation => "deals with processes, channels, locks or the clock",
            Barrier::Allocation => "uses NEW or DISPOSE",
            Barrier::Jump => "has a GOTO or a label",
            Barrier::OpenLoop => "runs a WHILE or REPEAT, which might not end",
        };
        Some(routine.map_or(does.to_owned(), |it| format!("calls `{}`, which {does}", print::callee(self.program, it))))
    }

    /// An obstacle in words, unless a cycle tells it better.
    fn obstacle(&self, unit: StatementId, obstacle: Obstacle) -> Option<Reason> {
        let (program, index) = (self.program, self.index(LoopId::ROOT));
        Some(match obstacle {
            Obstacle::Cycle | Obstacle::FixedTarget => return None,
            Obstacle::Statement => self.statement(self.region.statements[unit].source),
            Obstacle::Aggregate(place) => {
                because(format!("`{}` is a whole array, record or set, not one word", print::place(program, place)))
                    .help("assign its parts one by one")
            }
            Obstacle::Pointer(place) => {
                because(format!("`{}` is reached through a pointer", print::place(program, place)))
                    .help("pass the array to a procedure as a VAR parameter, and put the loop there")
            }
            Obstacle::Subscript(subscript) => because(format!(
                "the subscript `{}` does not move by a fixed stride, so it would need a gather or a scatter",
                print::expression(program, subscript)
            ))
            .help(format!("vector code needs subscripts of the form `c * {index} + d`")),
            Obstacle::Operation(value) => self.operation(value),
            Obstacle::Overwritten(dependence) => Reason {
                cycle: vec![self.link(dependence)],
                ..because("it reads a fixed element that it also writes, and vector code would read that only once")
                    .help("copy the element to a variable before the loop, if its first value is the one meant")
            },
            Obstacle::IndexType => because(format!("`{index}` is no INTEGER")).help("count in an INTEGER"),
            Obstacle::IndexShared => {
                because(format!("the index `{index}` may also be used under another name, or by a routine"))
                    .help("count in a local variable")
            }
            Obstacle::Short(trips) => because(format!(
                "a loop of {} is too short to repay starting a vector",
                count(trips as usize, "iteration")
            )),
        })
    }

    fn statement(&self, statement: &Stmt) -> Reason {
        match &statement.kind {
            StmtKind::Call(call) => self.call(call),
            StmtKind::With { .. } => because("it is inside a WITH").help("name the record in full, as in `r[i].x`"),
            StmtKind::Block { .. } => because("it is inside a block with variables of its own")
                .help("replace those variables by their expressions, or by arrays"),
            _ => because("it runs under a condition (a control dependence), so it would need a mask")
                .help("move the test out of the loop, or split the range where its outcome changes"),
        }
    }

    fn call(&self, call: &Call) -> Reason {
        let reason = because(format!(
            "it calls `{}`, which takes one iteration at a time",
            print::callee(self.program, call.callee)
        ));
        match call.callee {
            Callee::Builtin(_) => reason.help("if its value does not change, put that in a variable before the loop"),
            _ => reason.help("write the routine's work out in the loop, or move the loop into the routine"),
        }
    }

    fn operation(&self, value: &Expr) -> Reason {
        let text = print::expression(self.program, value);
        let lacking = |symbol| because(format!("this computer's vector code has no `{symbol}`"));
        match &value.kind {
            ExprKind::Call(call) => self.call(call),
            ExprKind::Unary(op, _) => lacking(op.symbol()),
            ExprKind::Binary(op, ..) => lacking(op.symbol()),
            ExprKind::Narrow(_) => {
                because(format!("`{text}` must be checked to fit {}", self.program.types.show(value.ty)))
                    .help("use INTEGER elements, which need no check")
            }
            ExprKind::AndThen(..) | ExprKind::OrElse(..) => {
                because(format!("`{text}` stops early, so it would need a mask"))
            }
            _ => because(format!("`{text}` works on sets or strings, which do not fit a vector element")),
        }
    }

    fn cycle(&self, cut: &Units<'g>, unit: StatementId) -> Option<Reason> {
        // A cycle of proved flows says the most, and a variable that overwrites itself the least.
        let filters: [fn(&Dependence) -> bool; 4] = [
            |it| it.doubt.is_none() && it.kind == Kind::Flow,
            |it| it.doubt.is_none() && it.kind != Kind::Output,
            |it| it.kind != Kind::Output,
            |_| true,
        ];
        let cycle = filters.into_iter().find_map(|counts| self.shortest_cycle(cut, unit, counts))?;
        Some(Reason { cycle: cycle.iter().map(|it| self.link(it)).collect(), ..self.diagnose(unit, &cycle) })
    }

    /// Searches breadth first from a unit back to it.
    fn shortest_cycle(
        &self,
        cut: &Units<'g>,
        start: StatementId,
        counts: fn(&Dependence) -> bool,
    ) -> Option<Vec<&'g Dependence<'g>>> {
        let (mut reached_by, mut pending) = (BTreeMap::new(), VecDeque::from([start]));
        while let (Some(unit), false) = (pending.pop_front(), reached_by.contains_key(&start)) {
            let leaving = || self.region.subtree(unit).flat_map(|id| self.graph.outgoing(id)).filter(|it| counts(it));
            // Of two ways to one statement, that within an iteration is the easier to see.
            for dependence in leaving().filter(|it| !it.is_carried()).chain(leaving().filter(|it| it.is_carried())) {
                let next = cut.of(dependence.to).filter(|&next| next != unit || is_recurrence(dependence));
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
    fn diagnose(&self, unit: StatementId, cycle: &[&Dependence]) -> Reason {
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
        let head = self.region.loops[LoopId::ROOT].head;
        let is_fixed =
            |id| self.region.accesses[id].place().zip(head).is_some_and(|(it, head)| !it.varies_with(head.index));
        let through_scalar = cycle.iter().find(|it| it.level == 0 && is_fixed(it.source) && is_fixed(it.sink));
        let false_one = cycle.iter().find(|it| it.kind != Kind::Flow);
        let is_carried_on = |it: &Dependence| {
            let passes_on = |own: &Dependence| own.to == own.from && own.kind == Kind::Flow && own.is_carried();
            [it.from, it.to].into_iter().any(|id| self.graph.outgoing(id).any(passes_on))
        };
        let turns_round = |it: &Dependence| {
            self.graph.outgoing(it.to).any(|back| (back.source, back.sink) == (it.sink, it.source) && back.level == 0)
        };
        match (through_scalar.map(|it| (it, self.access(it.source))), false_one) {
            (Some((_, name)), None) => self.accumulation(unit, &name),
            (Some((dependence, name)), _) if is_carried_on(dependence) => {
                because(format!("it needs its own iteration's `{name}`, which each iteration passes on to the next"))
                    .help(format!("compute `{name}` from `{index}`, or keep its values in an array in an earlier loop"))
            }
            (Some((_, name)), _) => because(format!("every iteration uses the one variable `{name}`")).help(format!(
                "give each its own in an array (scalar expansion), or put its expression in place of `{name}`"
            )),
            (None, Some(dependence)) if turns_round(dependence) => {
                because("two subscripts cross, so their dependence runs one way at first and the other way later")
                    .help(format!("split the range of `{index}` in two, where they cross"))
            }
            (None, Some(dependence)) if dependence.kind == Kind::Anti => {
                let read = self.access(dependence.source);
                because("it lies on a cycle that an anti-dependence closes").help(format!(
                    "copy `{read}` to a new array at the top of the loop, and read that (node splitting)"
                ))
            }
            (None, Some(_)) => because("it lies on a cycle that an output dependence closes")
                .help("keep the value that is overwritten in a new array, and store it last (renaming)"),
            (None, None) => recurrence(cycle),
        }
    }

    /// A variable that carries a value from each iteration to the next.
    fn accumulation(&self, unit: StatementId, name: &str) -> Reason {
        use BinaryOp::*;
        let index = self.index(LoopId::ROOT);
        let carried = because(format!("each iteration needs the `{name}` that the one before it left"));
        let StmtKind::Assign { place, value } = &self.region.statements[unit].source.kind else { return carried };
        let ExprKind::Binary(op, a, b) = &value.kind else { return carried };
        let is_target = |operand: &Expr| matches!(&operand.kind, ExprKind::Load(it) if it.is_same(place));
        let other = if is_target(a) { b } else { a };
        match op {
            _ if is_target(a) == is_target(b) => carried,
            Add | Sub if is_target(a) && other.constant.is_some() => {
                because(format!("`{name}` is an induction variable: it steps along with `{index}`"))
                    .help(format!("compute it from `{index}` where it is used"))
            }
            Add | Mul | RealAdd | RealMul | And | Or | Xor => {
                let risk = if op.gives_real() { "round differently" } else { "overflow differently" };
                because(format!("it is a reduction into `{name}`, and partial results in another order could {risk}"))
                    .help("compute the terms in a loop of their own, or reduce into an array so that another loop can go innermost")
            }
            _ => carried,
        }
    }
}

/// A cycle of flows: values that are really needed.
fn recurrence(cycle: &[&Dependence]) -> Reason {
    let reason = because("it is part of a recurrence: it needs a result of its own from an earlier iteration");
    let distances: Option<Vec<Word>> = cycle.iter().map(|it| it.distances[0]).collect();
    match distances.and_then(|distances| distances.into_iter().filter(|&distance| distance > 0).min()) {
        Some(1) => reason.help("no order of the statements removes a true recurrence: it takes another algorithm"),
        Some(distance) => reason.help(format!(
            "at most {distance} iterations can run at a time: an inner loop over that many would have no cycle"
        )),
        None => reason.help("split the range of the index into parts within which no two iterations collide"),
    }
}

//! Why a statement is vector code or stays scalar, and what would help.

use super::Wording;
use crate::depend::barrier::Barrier;
use crate::depend::graph::Kind;
use crate::depend::region::{LoopId, MOST_LOOPS_DEEP, MOST_STATEMENTS, StatementId};
use crate::diagnostic::count;
use crate::ir::*;
use crate::transform::division::{Division, Restraint};
use crate::transform::record::Reason;
use crate::transform::vector::fission::Units;
use crate::transform::vector::vectorise::{Obstacle, is_blocking};
use crate::transform::{Level, Target, Transform};

pub(super) fn because(summary: impl Into<String>) -> Reason {
    Reason { summary: summary.into(), ..Reason::default() }
}

impl Reason {
    pub(super) fn help(self, help: impl Into<String>) -> Reason {
        Reason { help: Some(help.into()), ..self }
    }
}

/// Why a loop, with all that is in it, must be left as written, if it must.
pub fn ban(target: &Target, statement: &Stmt) -> Option<Reason> {
    if target.level == Level::AsWritten {
        Some(because("-O0 leaves every loop as written"))
    } else {
        statement.as_for().filter(|it| it.hints.scalar).map(|_| because("{$SCALAR} asks for the loop as written"))
    }
}

/// Why a loop was not even tested.
pub fn untested(target: &Target, statement: &Stmt) -> Reason {
    if statement.as_for().is_none() && !target.allows(Transform::Counting) {
        let cause = if target.level == Level::Full { "`counting` is disabled" } else { "-O1 takes only FOR loops" };
        return because(format!("it is in a WHILE or REPEAT, and {cause}"))
            .help("write it as a FOR, if its iterations can be counted beforehand");
    } else if statement.as_for().is_none() {
        return because("the iterations of this WHILE or REPEAT cannot be counted beforehand, nor tested a strip at a time").help(
            "counting takes a condition on INTEGER variables that step by constants, and that no other process can see; \
             a search takes a WHILE whose test of elements cannot overflow",
        );
    }
    because("its loop is too large to analyse as a whole").help(format!(
        "split it: the limits are about {MOST_STATEMENTS} statements and {MOST_LOOPS_DEEP} levels of loops"
    ))
}

pub fn removed(transform: Transform) -> Reason {
    because(format!("it is no longer in the loop, after {transform}"))
}

pub fn only_counts() -> Reason {
    because("it only counts the iterations, and stays as long as the loop is scalar")
}

pub fn in_strips() -> Reason {
    because("vector in strips, within which it lies on no cycle of dependences")
}

impl<'g> Wording<'g> {
    pub fn vector(&self, unit: StatementId) -> Reason {
        let carried = || self.region.subtree(unit).flat_map(|id| self.graph.outgoing(id)).filter(|it| it.is_carried());
        let why = if carried().any(|it| self.region.accesses[it.source].path.is_empty()) {
            "its only cycles are through temporaries or totals, which vector registers take over"
        } else if carried().any(|it| it.to == unit && it.kind == Kind::Anti) {
            "it only reads ahead of what it writes, and a vector is loaded before it is stored"
        } else {
            "it lies on no cycle of dependences"
        };
        because(format!("vector in {}: {why}", self.index(LoopId::ROOT)))
    }

    /// Why a unit directly in the loop stays scalar. What it is comes before what it depends on, and
    /// that before what is wrong with the loop as a whole.
    pub fn scalar(&self, division: &Division<'g>, unit: StatementId) -> Reason {
        if let Some(barrier) = self.barrier(unit) {
            return because(format!("it {barrier}"));
        }
        let obstacle = division.candidate.obstacle(unit).and_then(|obstacle| self.obstacle(division, unit, obstacle));
        let own = obstacle.or_else(|| self.cycle(division, unit));
        own.unwrap_or_else(|| match division.restraint {
            Some(Restraint::Disabled(transform)) => because(format!("it would take {transform}, which is disabled")),
            Some(Restraint::Barrier(other)) => {
                let barrier = self.barrier(other).unwrap_or_default();
                because(format!("another statement of the loop {barrier}, and nothing may move across that"))
                    .help("give that statement a loop of its own")
            }
            Some(Restraint::Head) => {
                because("the loop would have to be split, but it may change its own bounds or index")
                    .help("put the bounds in variables that the loop leaves alone")
            }
            Some(Restraint::NoGain) => because("it could be vector code in a loop of its own, but the scalar rest would take as long as the whole does")
                .help("--enable fission splits the loop all the same"),
            Some(Restraint::Piecemeal) => because("it could be vector code, but this computer gathers and scatters one element at a time, and there is too little arithmetic to make up for that")
                .help("--enable gather-scatter makes it vector code all the same"),
            Some(Restraint::Slower { vector, scalar }) => because(format!("as vector code its loop would be slower on this vector unit: about {vector:.1} cycles an iteration, against {scalar:.1}"))
                .help("--enable strip-mining makes it vector code all the same"),
            Some(Restraint::Level) => self.left_to_user(division),
            None => self.shared_temporary(division, unit).unwrap_or_else(|| {
                because("it must run between two inner loops that share an index, and so share their outer loop")
            }),
        })
    }

    /// For a statement on no cycle, in a loop that `-O1` may not rewrite.
    fn left_to_user(&self, division: &Division<'g>) -> Reason {
        let reason = because("the loop would have to be rewritten first, and -O1 leaves that to you");
        let (candidate, cut) = (&division.candidate, Units::new(self.graph));
        let upward = self.graph.dependences.iter().find(|it| candidate.must_keep(it) && is_blocking(it));
        match upward.filter(|_| self.region.loops.len() == 1 && candidate.vector_order(&cut, &cut.all).is_some()) {
            Some(upward) => Reason { cycle: vec![self.link(upward)], ..reason }
                .help("reorder the statements so that every dependence runs downwards"),
            None => reason.help("split the loop (fission), in an order that keeps every dependence"),
        }
    }

    /// A register does not outlast its loop, so all that use a temporary share one fate.
    fn shared_temporary(&self, division: &Division, unit: StatementId) -> Option<Reason> {
        let piece = division.pieces.iter().find(|piece| piece.units.contains(&unit))?;
        let on_temporaries =
            division.cut.dependences(&piece.units).into_iter().filter(|it| division.candidate.is_on_temporary(it));
        let name = self.variable(on_temporaries.min_by_key(|it| division.cut.of(it.from) != Some(unit))?.source);
        let reason = because(format!(
            "it is tied, through the variable `{name}`, to a statement that is not vector code in this loop"
        ));
        Some(reason.help(format!("give each iteration its own `{name}` in an array, so that the loop can be split")))
    }

    /// What a statement does that nothing may be moved across.
    pub fn barrier(&self, id: StatementId) -> Option<String> {
        let (barrier, routine) = self.region.statements[id].barrier?;
        let does = match barrier {
            Barrier::InputOutput => "does input or output",
            Barrier::Synchronisation => "deals with processes, channels, locks, atomics or the clock",
            Barrier::Allocation => "uses NEW or DISPOSE",
            Barrier::Jump => "has a GOTO or a label",
            Barrier::OpenLoop => "runs a WHILE or REPEAT, which might not end",
        };
        Some(routine.map_or(does.to_owned(), |it| format!("calls `{}`, which {does}", print::callee(self.program, it))))
    }

    /// An obstacle in words, unless a cycle tells it better.
    fn obstacle(&self, division: &Division<'g>, unit: StatementId, obstacle: Obstacle) -> Option<Reason> {
        let (program, index) = (self.program, self.index(LoopId::ROOT));
        Some(match obstacle {
            Obstacle::Cycle => return None,
            Obstacle::NoUnit => because("the machine has no vector unit").help("add the directive `VECTOR ON;`"),
            Obstacle::FixedTarget => {
                self.cycle(division, unit).unwrap_or_else(|| because("it assigns the same place in every iteration"))
            }
            Obstacle::Statement(statement) => self.statement(statement),
            Obstacle::Aggregate(place) => {
                because(format!("`{}` is a whole array, record or set, not one word", print::place(program, place)))
                    .help("assign its parts one by one")
            }
            Obstacle::Pointer(place) => because(format!(
                "`{}` is reached through a pointer that changes, or that only some iterations follow",
                print::place(program, place)
            ))
            .help("pass the array to a procedure as a VAR parameter, and put the loop there"),
            Obstacle::Indexed(place) => {
                because(format!("`{}` would take gather/scatter, which is disabled", print::place(program, place)))
                    .help(format!("arrange the data so that the subscripts are of the form `c * {index} + d`"))
            }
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
            StmtKind::If { .. } | StmtKind::Case { .. } => {
                because("it runs under a condition, so it would take masking, which is disabled")
            }
            _ => because("its IF holds input, output, a jump or a loop, which no mask can cover")
                .help("give the assignments an IF of their own, in a loop of their own"),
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
        match &value.kind {
            ExprKind::Call(call) => self.call(call),
            ExprKind::AndThen(..) | ExprKind::OrElse(..) => {
                because(format!("`{text}` stops early, so it would take masking, which is disabled"))
            }
            _ => because(format!("`{text}` works on sets or strings, which do not fit a vector element")),
        }
    }
}

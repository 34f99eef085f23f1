//! Doacross: the iterations go to the workers in turn, and overlap as far as their dependences allow.
//!
//! After the source of a dependence, an iteration sends a signal to the one that has its sink, which waits for
//! that. A signal is left out if the others, with the order of the statements, already imply it.

use super::axis::apart;
use super::finding::Finding;
use super::gang::{Gang, number, truth};
use super::schedule::Deal;
use crate::depend::graph::Dependence;
use crate::ir::*;

/// Over a greater distance, no implication is looked for.
const FARTHEST: Word = 256;
/// Sifting takes time in the square of the signals, so one that orders everything replaces more than this.
const MOST_SIGNALS: usize = 200;

/// Statement `from` of each iteration comes before statement `to` of the one `distance` later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signal {
    pub distance: Word,
    pub from: usize,
    pub to: usize,
}

pub struct Doacross {
    pub signals: Vec<Signal>,
    /// How many were left out.
    pub implied: usize,
}

impl Doacross {
    pub fn new(finding: &Finding) -> Doacross {
        let signal = |it: &&Dependence| {
            let (from, to) = (finding.position(it.from), finding.position(it.to));
            match it.distances[0].filter(|&distance| distance <= i32::MAX.into()) {
                Some(distance) => Signal { distance, from, to },
                // From each iteration to the next, and up the page, a signal orders all the later ones too.
                None => Signal { distance: 1, from: from.max(to), to: from.min(to) },
            }
        };
        let mut signals: Vec<Signal> = finding.carried.iter().map(signal).collect();
        signals.sort();
        signals.dedup();
        let all = signals.len();
        if all > MOST_SIGNALS {
            let ends = || signals.iter().flat_map(|it| [it.from, it.to]);
            signals = Vec::from_iter(ends().max().zip(ends().min()).map(|(from, to)| Signal { distance: 1, from, to }));
        }
        for position in (0..signals.len()).rev() {
            let candidate = signals.remove(position);
            if !implies(&signals, candidate) {
                signals.insert(position, candidate);
            }
        }
        Doacross { implied: all - signals.len(), signals }
    }

    /// The least time between the starts of two iterations, if each statement takes its `times` and a signal
    /// `latency`. A cycle of signals sets it, and only one that leads up the page can close a cycle.
    pub fn delay(&self, times: &[f64], latency: f64) -> f64 {
        let delay = |it: &Signal| (times[it.to..=it.from].iter().sum::<f64>() + latency) / it.distance as f64;
        self.signals.iter().filter(|it| it.to <= it.from).map(delay).fold(0.0, f64::max)
    }

    /// The body, with its waits and its sends.
    pub fn apply(
        &self,
        program: &mut Program,
        gang: &mut Gang,
        deal: &Deal,
        [low, high]: [Expr; 2],
        body: &[Stmt],
    ) -> Vec<Stmt> {
        let (channel, token) =
            (program.types.add(Type::Channel(TypeId::BOOLEAN)), gang.own(program, "go", TypeId::BOOLEAN));
        let mut parts: Vec<Vec<Stmt>> = body.iter().map(|statement| vec![statement.clone()]).collect();
        let [now, _] = deal.ends();
        for (count, signal) in (1..).zip(&self.signals) {
            let name = if self.signals.len() == 1 { "signal".to_owned() } else { format!("signal{count}") };
            let (slots, distance) = (gang.slots(program, &name, channel), number(signal.distance));
            let partner = gang.worker.clone().plus(1, distance).combined(BinaryOp::Mod, deal.workers.clone());
            let partner = slots.array.select(Selector::Index(partner), channel, gang.span);
            let receive = ExprKind::Call(gang.call(Builtin::Receive, vec![Argument::Reference(slots.own)]));
            let wait = gang.assign(&token, Expr::new(receive, TypeId::BOOLEAN, gang.span));
            let send = gang.call(Builtin::Send, vec![Argument::Reference(partner), Argument::Value(truth(true))]);
            let send = Stmt { kind: StmtKind::Call(send), span: gang.span };
            let lies_between = |a: &Expr, b: &Expr| apart(&[a.clone(), b.clone()], signal.distance);
            parts[signal.to].splice(..0, gang.when(lies_between(&low, &now), vec![wait]));
            parts[signal.from].extend(gang.when(lies_between(&now, &high), vec![send]));
        }
        parts.concat()
    }
}

/// Whether a chain of signals leads from the source of another to its sink, or to a statement above that.
fn implies(signals: &[Signal], wanted: Signal) -> bool {
    if wanted.distance > FARTHEST {
        return false;
    }
    // For each iteration from the source's on, the first statement that is sure to come after the source.
    let mut earliest = vec![usize::MAX; wanted.distance as usize + 1];
    earliest[0] = wanted.from;
    for iteration in 0..earliest.len() {
        let start = earliest[iteration];
        for signal in signals.iter().filter(|it| it.from >= start) {
            if let Some(reached) = earliest.get_mut(iteration + signal.distance as usize) {
                *reached = signal.to.min(*reached);
            }
        }
    }
    earliest[wanted.distance as usize] <= wanted.to
}

//! Words for a deadlock or a stop: where each process stands, and what it waits for.

use super::{Wording, who};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::isa::Role;
use crate::runtime::outcome::{Wait, Whereabouts};
use crate::source::Span;
use crate::stdlib;
use std::collections::BTreeMap;

/// How many places are named before the rest are only counted.
const PLACES_NAMED: usize = 10;

impl Wording<'_> {
    /// Where every process stands, those at one place together.
    pub(super) fn standstill(&self, code: Code, message: &str, processes: &[Whereabouts]) -> Diagnostic {
        let mut places = BTreeMap::<(bool, Span, String, Option<Span>), Vec<&Whereabouts>>::new();
        for process in processes {
            // Those that only wait for their children come last: the cause is further down.
            let is_parent = matches!(process.waits_for, Some(Wait::Forall | Wait::Children | Wait::Join(1..)));
            let (span, doing, callers) = match self.library_call(process) {
                Some((call, callers)) => {
                    let doing = if process.waits_for.is_some() { "waiting" } else { "at work" };
                    (call.span, format!("{doing} in {}", self.quote(call.span)), callers)
                }
                None if is_parent && self.sources.is_library(process.span) => continue,
                None => (process.span, self.doing(process), process.calls.get(1..).unwrap_or_default()),
            };
            let caller = callers.iter().find(|call| self.executable.codes[call.code].role != Role::Adapter);
            let caller = caller.map(|call| call.span).filter(|&span| !self.sources.is_library(span));
            places.entry((is_parent, span, doing, caller)).or_default().push(process);
        }
        let first = places.keys().next().expect("the main program has not ended").1;
        let mut diagnostic = Diagnostic::new(code, first, message);
        let mut lines = Vec::new();
        for ((_, span, doing, caller), group) in places.iter().take(PLACES_NAMED) {
            let subject = match group[..] {
                [Whereabouts { number: 0, .. }] => "the main program".to_owned(),
                [Whereabouts { number, .. }] => format!("process {number}"),
                _ => count(group.len(), "process"),
            };
            diagnostic = diagnostic.related(*span, format!("{subject} {doing}"));
            let caller =
                caller.map_or(String::new(), |caller| format!(", called from line {}", self.sources.line(caller)));
            lines.push(format!("{}{caller}: {}", self.sources.place(*span), who(group)));
        }
        let others: usize = places.values().skip(PLACES_NAMED).map(Vec::len).sum();
        lines.extend((others > 0).then(|| format!("and {} elsewhere", count(others, "process"))));
        let mut waits = processes.iter().filter(|process| process.waits_for.is_some());
        let advice = waits.find_map(|process| stdlib::advice(process.span, self.sources));
        let advice = advice.or(deadlock_advice(processes)).filter(|_| code == Code::Deadlock);
        advice.into_iter().fold(diagnostic.note(lines.join("\n")), Diagnostic::help)
    }

    fn doing(&self, process: &Whereabouts) -> String {
        match process.waits_for {
            None => "at work here".to_owned(),
            Some(Wait::Channel) => format!("waiting to receive from {}", self.quote(process.span)),
            Some(Wait::Lock(holder)) if holder == process.number => "waiting for a lock that it took itself".to_owned(),
            Some(Wait::Lock(holder)) => format!("waiting for a lock that process {holder} took"),
            Some(Wait::Spin) => "going round a loop that nothing can end".to_owned(),
            Some(Wait::Forall) => "waiting for the children of this FORALL".to_owned(),
            Some(Wait::Join(0)) => "waiting to JOIN, with no FORK child left".to_owned(),
            Some(Wait::Join(_)) => "waiting for a FORK child to end".to_owned(),
            Some(Wait::Children) => "waiting to end, which it does after its FORK children".to_owned(),
        }
    }
}

/// What to look for, going by the first process that waits for something other than its children.
fn deadlock_advice(processes: &[Whereabouts]) -> Option<&'static str> {
    let has_ended = |number| processes.iter().all(|process| process.number != number);
    processes.iter().find_map(|process| match process.waits_for? {
        Wait::Join(0) => Some("each JOIN needs a FORK of its own in the same process; FORALL's children do not count"),
        Wait::Lock(holder) if has_ended(holder) => Some("the process that took the lock has ended without UNLOCK"),
        Wait::Lock(_) => Some("follow every LOCK with its UNLOCK, and take several locks always in the same order"),
        Wait::Channel => {
            Some("each use of a channel in an expression receives; is there a send for it, and can that come first?")
        }
        Wait::Spin => Some("which process is meant to write what the loop waits for, and what keeps it from that?"),
        Wait::Forall | Wait::Join(_) | Wait::Children => None,
    })
}

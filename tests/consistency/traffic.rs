//! The blocks that each lock and barrier moves over the bus, against the textbook's formulas.

use crate::common::{INTERPRETER, job};

const LOCKS: &str = include_str!("../../programs/consistency/lock_traffic.mpas");
const BARRIERS: &str = include_str!("../../programs/consistency/barrier_traffic.mpas");

/// The BRs of the variables whose names start with `by`.
fn blocks(source: &str, kind: &str, p: u64) -> u64 {
    let outcome = job(source).define(&format!("kind={kind}")).define(&format!("p={p}")).run(INTERPRETER);
    assert_eq!(outcome.output, format!("{p} have passed\n"));
    let variables = outcome.statistics.memory.expect("it has caches").variables.into_iter();
    let is_counted = |name: &Option<(String, _)>| name.as_ref().is_some_and(|(name, _)| name.starts_with("by"));
    variables.filter(|(name, _)| is_counted(name)).map(|(_, counts)| counts.signals[0]).sum()
}

#[test]
fn locks_move_what_the_formulas_say() {
    for p in [3, 7, 12] {
        // The formulas start with everyone waiting. To get there takes a read each, and the holder's own blocks.
        let formulas = [
            ("ttas", p * (3 * p - 1) / 2 + p + 1),
            ("llsc", p * p + p + 1),
            ("ticket", p * (p + 3) / 2 + p + 2),
            ("slots", 3 * p + p + 3),
        ];
        for (kind, expected) in formulas {
            assert_eq!(blocks(LOCKS, kind, p), expected, "{kind} with {p}");
        }
    }
}

#[test]
fn test_and_set_is_the_worst_and_backoff_helps() {
    let [tas, backoff, ttas] = ["tas", "backoff", "ttas"].map(|kind| blocks(LOCKS, kind, 7));
    assert!(tas > 3 * backoff && tas > 3 * ttas, "{tas} {backoff} {ttas}");
}

#[test]
fn barriers_move_what_the_formulas_say() {
    for p in [3, 7, 15] {
        // The textbook's 4P - 2 leaves out the first fetch of the flag.
        let formulas =
            [("locked", 4 * p - 2 + 1), ("sense", 3 * p - 1), ("tree", 4 * p - 4), ("counting", p * (p + 1) / 2)];
        for (kind, expected) in formulas {
            assert_eq!(blocks(BARRIERS, kind, p), expected, "{kind} with {p}");
        }
    }
}

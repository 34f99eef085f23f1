//! The locks, events, semaphores and barriers of `stdlib/Sync`.

use super::{MODELS, outputs, program, under};
use crate::common::{Job, Way};
use mpas::isa::Simd;

fn with_sync(source: &str) -> Job {
    program(&format!("USES Sync;\n{source}"))
}

/// Each lock's type, and the statements that take and release `l`.
fn locks() -> Vec<[String; 3]> {
    let plain = ["Tas", "Backoff", "Ttas", "Llsc", "Ticket"]
        .map(|kind| [format!("{kind}Lock"), format!("{kind}Acquire(l)"), format!("{kind}Release(l)")]);
    let others = [
        ["ArrayLock", "ArrayAcquire(l, ticket)", "ArrayRelease(l, ticket)"],
        ["Semaphore", "SemaphoreWait(l)", "SemaphoreSignal(l)"],
    ];
    plain.into_iter().chain(others.map(|lock| lock.map(str::to_owned))).collect()
}

/// It prints `processes * rounds`, if the lock excludes.
fn counting([ty, acquire, release]: &[String; 3], processes: u64, rounds: u64) -> Job {
    let opening = if ty == "Semaphore" { "SemaphoreInit(l, 1)" } else { "" };
    // A long run starts with a meeting, or one thread could be done before the next has woken.
    let meeting = if rounds > 10 { format!("CountingWait(start, {processes})") } else { String::new() };
    with_sync(&format!(
        "VAR l: {ty}; start: CountingBarrier; count, i: INTEGER;
         PROCEDURE Work;
         VAR k, ticket: INTEGER;
         BEGIN {meeting}; FOR k := 1 TO {rounds} DO BEGIN {acquire}; count := count + 1; {release} END END;
         BEGIN {opening}; FORALL i := 1 TO {processes} DO Work; WRITELN(count:1) END."
    ))
}

const BARRIERS: [(&str, &str); 3] = [
    ("CountingBarrier", "CountingWait(b, n)"),
    ("SenseBarrier", "SenseWait(b, n)"),
    ("TreeBarrier", "TreeWait(b, me, n)"),
];

/// It prints how often a process has found its neighbour in another round than its own.
fn in_step((ty, wait): (&str, &str), processes: u64, rounds: u64) -> Job {
    with_sync(&format!(
        "CONST n = {processes};
         VAR b: {ty}; reached: ARRAY [0..n - 1] OF INTEGER; wrong, i: INTEGER;
         PROCEDURE Work(me: INTEGER);
         VAR k: INTEGER;
         BEGIN
           FOR k := 1 TO {rounds} DO BEGIN
             reached[me] := k; {wait};
             IF reached[(me + 1) MOD n] <> k THEN FetchAndAdd(wrong, 1);
             {wait}
           END
         END;
         BEGIN FORALL i := 0 TO n - 1 DO Work(i); WRITELN(wrong:1) END."
    ))
}

const RELAY: &str = "VAR full, empty: Event; box, sum, i: INTEGER;
    BEGIN
      FORK FOR i := 1 TO 3 DO BEGIN box := i; EventPost(full); EventWait(empty); EventClear(empty) END;
      FORK FOR i := 1 TO 3 DO BEGIN EventWait(full); EventClear(full); sum := 10 * sum + box; EventPost(empty) END;
      JOIN; JOIN; WRITELN(sum:1)
    END.";

#[test]
fn they_hold_on_the_model() {
    for lock in locks() {
        assert_eq!(counting(&lock, 5, 4).set("ARCHITECTURE SHARED(3)").modelled().output, "20\n", "{lock:?}");
    }
    for (lock, model) in locks().iter().zip(MODELS.iter().rev().cycle()) {
        let cached = under(model, &counting(lock, 3, 4)).set("CACHE ON");
        assert_eq!(cached.run(super::INTERPRETER).output, "12\n", "{lock:?} under {model}");
    }
    for barrier in BARRIERS {
        assert_eq!(in_step(barrier, 6, 3).modelled().output, "0\n", "{barrier:?}");
    }
    assert_eq!(with_sync(RELAY).everywhere().output, "123\n");
}

#[test]
fn they_hold_in_every_schedule_under_every_model() {
    for model in MODELS {
        for lock in locks() {
            assert_eq!(outputs(&under(model, &counting(&lock, 2, 2))), ["4"], "{lock:?} under {model}");
            // With three, the lengths of the pauses make many states, and so do the weaker models.
            if std::env::var("MPAS_SEEDS").is_ok() || (model == "SC" && lock[0] != "BackoffLock") {
                assert_eq!(outputs(&under(model, &counting(&lock, 3, 1))), ["3"], "{lock:?} under {model}");
            }
        }
        for barrier in BARRIERS {
            assert_eq!(outputs(&under(model, &in_step(barrier, 3, 1))), ["0"], "{barrier:?} under {model}");
            assert_eq!(outputs(&under(model, &in_step(barrier, 2, 2))), ["0"], "{barrier:?} under {model}");
        }
        assert_eq!(outputs(&under(model, &with_sync(RELAY))), ["123"], "under {model}");
        let spread = with_sync(RELAY).set("ARCHITECTURE RING(3)").set("COHERENCE DIRECTORY");
        assert_eq!(outputs(&under(model, &spread)), ["123"], "under {model}");
    }
}

#[test]
fn a_lock_that_is_opened_by_a_plain_write_fails_where_writes_are_reordered() {
    let lock = ["TasLock", "TasAcquire(l)", "l.closed := FALSE"].map(str::to_owned);
    let fails = |model: &&str| outputs(&under(model, &counting(&lock, 2, 1))) == ["1", "2"];
    assert_eq!(Vec::from_iter(MODELS.into_iter().filter(fails)), ["PSO", "WO", "RC"]);
}

#[test]
fn they_hold_under_real_threads() {
    // With as many threads as processes, and with fewer. A fair lock is slow if its next holder has no core.
    for (processes, threads, rounds) in [(2, 2, 200), (3, 1, 20)] {
        let way = Way::native(Simd::best(), threads);
        for lock in locks() {
            let rounds = rounds * if matches!(&lock[0][..], "TicketLock" | "ArrayLock") { 1 } else { 100 };
            let expected = format!("{}\n", processes * rounds);
            assert_eq!(counting(&lock, processes, rounds).run(way).output, expected, "{lock:?}");
        }
        for barrier in BARRIERS {
            assert_eq!(in_step(barrier, processes, rounds / 4).run(way).output, "0\n", "{barrier:?}");
        }
    }
}

#[test]
fn more_processes_than_slots_can_wait_for_an_array_lock() {
    let source = "VAR l: ArrayLock; count, first, i: INTEGER;
        PROCEDURE Work; VAR mine: INTEGER; BEGIN ArrayAcquire(l, mine); count := count + 1; ArrayRelease(l, mine) END;
        BEGIN
          ArrayAcquire(l, first);
          FOR i := 0 TO ArraySlots DO FORK Work;
          DURATION(100); count := 1000; ArrayRelease(l, first);
          FOR i := 0 TO ArraySlots DO JOIN;
          WRITELN(count:1)
        END.";
    assert_eq!(with_sync(source).modelled().output, "1065\n");
}

#[test]
fn a_wrong_use_is_explained_at_the_call() {
    for (ty, call, words) in [
        ("TreeBarrier", "TreeWait(v, i, 3)", "`me` must be from 0 to n - 1"),
        ("TreeBarrier", "TreeWait(v, i - 1, 300)", "n at most 256"),
        ("TreeBarrier", "TreeWait(v, i - 1, 4)", "each `me` from 0 to n - 1 must come"),
        ("SenseBarrier", "SenseWait(v, 4)", "exactly n processes"),
        ("CountingBarrier", "CountingWait(v, 2)", "exactly n processes"),
        ("CountingBarrier", "CountingWait(v, 0)", "at least one process"),
        ("Semaphore", "SemaphoreWait(v)", "SemaphoreInit"),
    ] {
        let job = with_sync(&format!("VAR v: {ty}; i: INTEGER; BEGIN FORALL i := 1 TO 3 DO BEGIN {call} END END."));
        let report = job.modelled().report;
        assert!(report.contains(words) && report.contains("test.mpas:3"), "{report}");
    }
}

//! Waiting for another process is no work, however it is written.

use crate::common::{Job, job};

/// Three children wait as `wait` says, while the main program works for so many trips.
fn waiting(wait: &str, trips: u64) -> Job {
    job(&format!(
        "PROGRAM t; USES Sync;
        VAR c: ARRAY [0..3] OF CHANNEL OF INTEGER; flag, closed: BOOLEAN; wants: ARRAY [1..3] OF BOOLEAN;
          l: SPINLOCK; b: BackoffLock; e: Event; s: Semaphore; i, k, next: INTEGER; link: ARRAY [0..1] OF INTEGER;
        FUNCTION Try: BOOLEAN; BEGIN Try := NOT TestAndSet(closed) END;
        PROCEDURE Turn(VAR it: BOOLEAN); BEGIN it := NOT it END;
        PROCEDURE Wait(me: INTEGER); VAR n, m: INTEGER; x: REAL; key: BOOLEAN; BEGIN {wait} END;
        BEGIN
          closed := TRUE; BackoffAcquire(b); FORK FORALL i := 1 TO 3 DO Wait(i);
          FOR k := 1 TO {trips} DO;
          flag := TRUE; closed := FALSE; c[0] := 1; BackoffRelease(b); EventPost(e); SemaphoreInit(s, 3)
        END."
    ))
}

const WAITS: [&str; 16] = [
    "REPEAT UNTIL flag",
    "WHILE NOT c[0]? DO",
    "WHILE NOT c[n]? DO n := (n + 1) MOD 4",
    "WHILE TestAndSet(closed) DO; closed := FALSE",
    "WHILE TestAndSet(closed) DO n := n + 1; closed := FALSE",
    "REPEAT WHILE closed DO UNTIL NOT TestAndSet(closed); closed := FALSE",
    "key := TRUE; REPEAT key := Swap(closed, key) UNTIL NOT key; closed := FALSE",
    "REPEAT IF CompareAndSwap(closed, FALSE, TRUE) THEN key := TRUE UNTIL key; closed := FALSE",
    "WHILE Swap(closed, TRUE) DO; closed := FALSE",
    "WHILE NOT Try DO; closed := FALSE",
    "WHILE NOT flag DO DURATION(20)",
    "WHILE NOT flag DO IF closed THEN BEGIN wants[me] := FALSE; wants[me] := TRUE END",
    "REPEAT LOCK(l); key := flag; UNLOCK(l) UNTIL key",
    "BackoffAcquire(b); BackoffRelease(b)",
    "EventWait(e)",
    "SemaphoreWait(s)",
];

#[test]
fn a_longer_wait_adds_no_sequential_time() {
    for wait in WAITS {
        let [short, long] = [500, 1500].map(|trips| waiting(wait, trips).modelled_in_order().statistics);
        // An empty trip is two instructions of four units.
        assert_eq!(long.sequential_time - short.sequential_time, 1000 * 8, "{wait}");
    }
}

#[test]
fn a_loop_that_gets_somewhere_is_work() {
    for work in [
        "WHILE NOT flag DO BEGIN n := n + 1; IF n = MAXINT THEN flag := TRUE END",
        "REPEAT n := n + 1 UNTIL flag OR (n < 0)",
        "WHILE NOT flag DO wants[me] := NOT wants[me]",
        "WHILE NOT flag DO x := (x + 2) / 3",
        "WHILE NOT flag DO BEGIN m := next; n := n + m * m END",
        "WHILE NOT flag DO n := n + link[0]",
        "REPEAT n := next; key := CompareAndSwap(next, n, n + 1) UNTIL flag",
        "REPEAT n := LoadLinked(next); key := StoreConditional(next, n + 1) UNTIL flag",
        "REPEAT UNTIL (Swap(next, link[next]) < 0) OR flag",
        "WHILE NOT flag DO Turn(wants[me])",
        "WHILE NOT flag DO FetchAndAdd(i, 1)",
        "WHILE NOT flag DO BEGIN c[me] := 1; n := c[me] END",
    ] {
        let run = waiting(work, 1000).modelled().statistics;
        assert!(run.sequential_time > 3 * run.parallel_time, "{work}: {run:?}");
    }
}

#[test]
fn the_first_try_is_work_and_seqoff_outlasts_a_wait() {
    let time = |wait| waiting(wait, 500).modelled().statistics.sequential_time;
    assert_eq!(time("WHILE NOT flag DO"), time("IF NOT flag THEN"));
    assert_eq!(time("%SEQOFF; EventWait(e); FOR n := 1 TO 100 DO"), time("%SEQOFF"));
}

//! Deadlocks, and what their reports say.

use super::*;

#[track_caller]
fn stuck(statements: &str, words: &[&str]) {
    let source = format!("VAR a, b: CHANNEL OF INTEGER; l: SPINLOCK; i: INTEGER; BEGIN {statements} END.");
    let report = fails(&source, Code::Deadlock);
    words.iter().for_each(|words| assert!(report.contains(words), "{report}"));
}

#[test]
fn each_waits_for_the_other() {
    stuck("FORK a := b; b := a", &["receive from `a`", "receive from `b`"]);
}

#[test]
fn a_lock_that_nobody_will_open() {
    stuck("LOCK(l); FORALL i := 1 TO 3 DO LOCK(l)", &["3 processes waiting for a lock that process 0 took"]);
}

#[test]
fn a_surplus_join() {
    stuck("FORALL i := 1 TO 2 DO a := i; JOIN", &["FORALL's children do not count"]);
}

#[test]
fn the_main_program_cannot_end_before_its_child() {
    stuck("FORK i := a", &["waiting to end"]);
}

/// Natively a process that spins is never taken for stuck, so these run on the model alone.
fn spinning(declarations: &str, statements: &str) -> crate::common::Job {
    let variables = "flag: BOOLEAN; i, k: INTEGER; c: CHANNEL OF INTEGER; l: SPINLOCK";
    crate::common::job(&format!("PROGRAM t; USES Sync; VAR {variables}; {declarations} BEGIN {statements} END."))
}

#[test]
fn processes_that_spin_for_ever_are_in_a_deadlock() {
    let twice = |call| format!("FORALL i := 0 TO 2 DO BEGIN {call}; {call} END");
    for (declarations, statements) in [
        ("x: TasLock;", twice("TasAcquire(x)")),
        ("x: BackoffLock;", twice("BackoffAcquire(x)")),
        ("x: TtasLock;", twice("TtasAcquire(x)")),
        ("x: LlscLock;", twice("LlscAcquire(x)")),
        ("x: TicketLock;", twice("TicketAcquire(x)")),
        ("x: ArrayLock;", twice("ArrayAcquire(x, k)")),
        ("x: Event;", twice("EventWait(x)")),
        ("x: Semaphore;", twice("SemaphoreWait(x)")),
        ("x: CountingBarrier;", twice("CountingWait(x, 4)")),
        ("x: SenseBarrier;", twice("SenseWait(x, 4)")),
        ("x: TreeBarrier;", twice("TreeWait(x, i, 4)")),
        ("", "FORK k := 1; REPEAT UNTIL flag".to_owned()),
        ("", "FORK k := 1; WHILE NOT flag DO".to_owned()),
        ("", "FORK k := c; WHILE NOT c? DO".to_owned()),
        ("", "LOCK(l); FORK BEGIN LOCK(l); k := 1 END; WHILE NOT CompareAndSwap(k, 1, 2) DO DURATION(7)".to_owned()),
    ] {
        let job = spinning(declarations, &statements).time_limit(1 << 20);
        let advice = match declarations {
            "x: Semaphore;" => "can the signal come first?",
            _ if declarations.contains("Barrier") => "must come to the barrier",
            _ => "meant to write what the loop waits for",
        };
        for job in [job.clone(), job.clone().set("CACHE ON"), job.clone().set("CONSISTENCY RC")] {
            for way in [crate::common::INTERPRETER, crate::common::JIT] {
                let outcome = job.run(way);
                assert_eq!(outcome.diagnostic.map(|it| it.code), Some(Code::Deadlock), "{statements}");
                assert!(outcome.report.contains(advice), "{}", outcome.report);
            }
        }
    }
}

#[test]
fn a_directorys_traffic_hides_no_deadlock() {
    let job = spinning("x: TasLock;", "FORALL i := 0 TO 2 DO TasAcquire(x)").time_limit(1 << 20);
    let outcome = job.set("ARCHITECTURE RING(4)").set("COHERENCE DIRECTORY").modelled();
    assert!(outcome.report.contains("2 processes waiting in `TasAcquire(x)`"), "{}", outcome.report);
}

#[test]
fn a_long_wait_is_no_deadlock() {
    let wait = "WHILE NOT LoadAcquire(flag) DO DURATION(500)";
    for (directive, statements) in [
        ("CACHE OFF", format!("FORK BEGIN DURATION(99000); flag := TRUE END; {wait}")),
        ("CACHE ON", format!("FORK BEGIN FOR i := 1 TO 9000 DO k := k + 1; flag := TRUE END; {wait}")),
        (
            "CONSISTENCY WO",
            format!("FORK BEGIN REPEAT DURATION(900) UNTIL FetchAndAdd(k, 1) = 99; flag := TRUE END; {wait}"),
        ),
        ("CACHE OFF", format!("FORK BEGIN REPEAT DURATION(900) UNTIL CLOCK > 99000; flag := TRUE END; {wait}")),
        ("ARCHITECTURE RING(2)", "FORK (@1) c := 1; WHILE NOT c? DO DURATION(500)".to_owned()),
    ] {
        let outcome = spinning("", &statements).set(directive).set("DELAY 50000").modelled();
        assert!(outcome.diagnostic.is_none() && outcome.statistics.parallel_time > 1 << 16, "{}", outcome.report);
    }
}

#[test]
fn a_loop_that_a_stale_value_may_yet_end_is_no_deadlock() {
    let statements = "FORK BEGIN DURATION(99000); WHILE k = 1 DO END; DURATION(100); k := 1; DURATION(3000)";
    let outcomes =
        (1..=8).map(|seed| spinning("", statements).set("CONSISTENCY WO").set(&format!("VARIATION {seed}")).modelled());
    let (ended, stuck): (Vec<_>, Vec<_>) = outcomes.partition(|it| it.diagnostic.is_none());
    assert!(!ended.is_empty() && !stuck.is_empty());
    assert!(stuck.iter().all(|it| it.statistics.parallel_time > 99000 && it.report.contains("deadlock")));
}

#[test]
fn nor_is_one_that_will_fail() {
    for (wait, error) in
        [("REPEAT UNTIL flag", Code::RemoteAccess), ("REPEAT UNTIL LoadAcquire(flag)", Code::LockOnMulticomputer)]
    {
        let job = spinning("", &format!("FORK (@1) BEGIN DURATION(99000); {wait} END")).set("ARCHITECTURE LINE(2)");
        assert_eq!(job.modelled().diagnostic.map(|it| it.code), Some(error), "{wait}");
    }
}

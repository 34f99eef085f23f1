//! What `explore` finds in programs of locks, channels and loops, and how it says so.

use super::{SETTINGS, explore_with, outputs, program, texts, under};
use crate::common::job;
use mpas::explore::{Settings, Shortfall};

fn report(source: &str) -> String {
    format!("{source}\n\n{}", explore_with(&job(source), SETTINGS).1)
}

#[test]
fn a_schedule_shows_buffers_and_stale_reads() {
    insta::assert_snapshot!(report(
        "PROGRAM Flag;
CONSISTENCY WO;
VAR data: REAL; ready: BOOLEAN;
BEGIN
  FORK BEGIN data := 2.5; WriteFence; ready := TRUE END;
  WHILE NOT ready DO;
  WRITELN(data:3:1)
END."
    ));
}

#[test]
fn a_deadlock_and_an_error_each_get_a_schedule() {
    insta::assert_snapshot!(report(
        "PROGRAM Crossed;
VAR a, b: SPINLOCK; n: INTEGER;
BEGIN
  FORK BEGIN LOCK(a); LOCK(b); n := 1; UNLOCK(b); UNLOCK(a) END;
  LOCK(b); LOCK(a); WRITELN(1 DIV n:1); UNLOCK(a); UNLOCK(b)
END."
    ));
}

#[test]
fn processes_that_spin_for_one_another_are_deadlocked() {
    insta::assert_snapshot!(report(
        "PROGRAM Polite;
VAR wants: ARRAY [0..1] OF BOOLEAN; i: INTEGER;
BEGIN
  FORALL i := 0 TO 1 DO BEGIN
    wants[i] := TRUE;
    WHILE wants[1 - i] DO;
    wants[i] := FALSE
  END
END."
    ));
}

#[test]
fn a_loop_is_a_deadlock_only_if_nothing_can_end_it() {
    let loops = [
        ("WHILE TRUE DO", true),
        ("WHILE y = 0 DO x := 1 - x", true),
        ("WHILE NOT c? DO", true),
        ("WHILE TRUE DO BEGIN c := 1; y := c END", true),
        ("WHILE (y = 0) AND (x = 0) DO", false),
        ("WHILE x = 0 DO y := 1 - y", false),
        ("WHILE x = 0 DO DURATION(5)", false),
    ];
    for (statement, is_stuck) in loops {
        let job = program(&format!("VAR x, y: INTEGER; c: CHANNEL OF INTEGER; BEGIN FORK x := 1; {statement} END."));
        let (found, text) = explore_with(&job, SETTINGS);
        assert_eq!(
            (found.shortfall, found.can_deadlock(), found.outputs.is_empty()),
            (None, is_stuck, is_stuck),
            "{text}"
        );
    }
}

#[test]
fn lost_updates_can_go_as_low_as_two() {
    let source = "VAR n, i, k: INTEGER; BEGIN FORALL i := 1 TO 2 DO FOR k := 1 TO 4 DO n := n + 1; WRITELN(n:1) END.";
    assert_eq!(outputs(&program(source)), ["2", "3", "4", "5", "6", "7", "8"]);
}

#[test]
fn messages_overtake_one_another_only_on_a_multicomputer() {
    let relay = program(
        "VAR near, far: CHANNEL OF INTEGER;
         BEGIN
           FORK (@1 PORT near) far := near;
           FORK (@2) BEGIN far := 1; far := 2; near := 3 END;
           WRITELN(far:1, far:1, far:1)
         END.",
    );
    assert_eq!(outputs(&relay), ["123"]);
    assert_eq!(outputs(&relay.set("ARCHITECTURE RING(3)")), ["123", "132", "312"]);
}

#[test]
fn a_send_to_oneself_may_wait_behind_a_remote_write() {
    let source = "ARCHITECTURE LINE(2); VAR n: INTEGER;
        PROCEDURE Child(VAR far: INTEGER); VAR c: CHANNEL OF INTEGER; BEGIN far := 1; c := 2; WRITELN(ORD(c?):1) END;
        BEGIN FORK (@1) Child(n) END.";
    assert_eq!(outputs(&program(source)), ["0", "1"]);
}

#[test]
fn processes_that_only_pass_messages_along_need_few_states() {
    let sieve = job(include_str!("../../programs/sieve.mpas")).define("n=30");
    assert!(explore_with(&sieve, SETTINGS).0.states < 20);
    let (found, text) = explore_with(&job(include_str!("../../programs/ring_sum.mpas")), SETTINGS);
    assert_eq!(found.outputs, [include_bytes!("../../programs/ring_sum.out")], "{text}");
    assert_eq!((found.shortfall, found.replays), (None, 1));
}

#[test]
fn every_run_reads_the_input_from_its_start() {
    let source = "VAR a, b: INTEGER; BEGIN FORK READ(a); READ(b); JOIN; WRITELN(a:1, b:1) END.";
    assert_eq!(outputs(&program(source)), ["57", "75"]);
}

#[test]
fn a_new_variable_has_nothing_stale_in_it() {
    let source = "VAR p, q: ^INTEGER; done: BOOLEAN;
        BEGIN
          FORK BEGIN NEW(q); q^ := 7; q^ := 0; DISPOSE(q); NEW(q); WriteFence; p := q END;
          WHILE p = NIL DO; WRITELN(p^:1)
        END.";
    assert_eq!(outputs(&under("WO", &program(source))), ["0"]);
}

#[test]
fn a_search_that_stops_short_says_so_and_keeps_what_it_has_found() {
    let counting =
        program("VAR x, n: INTEGER; BEGIN FORK x := 1; WHILE x = 0 DO n := n + 1; WRITELN(MIN(n, 1):1) END.");
    let (found, text) = explore_with(&counting, Settings { most_states: 300, ..SETTINGS });
    assert_eq!((texts(&found), found.shortfall), (vec!["0".to_owned(), "1".to_owned()], Some(Shortfall::States)));
    assert!(found.failures.is_empty() && text.contains("NOT complete"), "{text}");

    let (found, text) = explore_with(&program("BEGIN WRITELN(CLOCK > 100) END."), SETTINGS);
    assert!(matches!(found.shortfall, Some(Shortfall::Clock(_))) && text.contains("test.mpas:2:15"), "{text}");
}

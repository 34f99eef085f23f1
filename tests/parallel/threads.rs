//! Loops that threads share. The blocks here are long enough for the helpers to take some.

use super::enabling;
use crate::common::{INTERPRETER, JIT, Job, Way, job};
use mpas::isa::Simd;
use mpas::report::statistics::Status;
use mpas::transform::Transform;

const DECLARATIONS: &str =
    "PROGRAM T; VAR a, b: ARRAY [0..65] OF INTEGER; i, j, step: INTEGER; done: CHANNEL OF INTEGER;
FUNCTION Slow(n: INTEGER): INTEGER; VAR k, x: INTEGER;
BEGIN FOR k := 1 TO 3000 DO x := (x * 31 + n) MOD 1009; Slow := x END;
FUNCTION Ratio(n: INTEGER): INTEGER; BEGIN Ratio := 100 DIV n END;
FUNCTION Deep(n: INTEGER): INTEGER; VAR frame: ARRAY [1..50] OF INTEGER;
BEGIN frame[7] := n; IF n > 0 THEN Deep := Deep(n - 1) + frame[7] END;";

fn program(rest: &str) -> Job {
    job(&format!("{DECLARATIONS}\n{rest} END.")).choose(enabling(&[Transform::Doall]))
}

fn ways() -> impl Iterator<Item = Way> {
    [(2, JIT), (5, JIT), (3, INTERPRETER)]
        .into_iter()
        .map(|(threads, way)| Way { engine: way.engine, ..Way::native(Simd::best(), threads) })
}

/// Every run on threads gives what one thread does, down to the words of its error.
fn agrees(rest: &str) -> Status {
    let job = program(rest);
    let expected = job.run(Way::native(Simd::best(), 1));
    for way in ways() {
        assert!(job.emitted(way).source().contains("FORALL worker"), "{rest}");
        let outcome = job.run(way);
        assert_eq!((&outcome.output, &outcome.report), (&expected.output, &expected.report), "{way:?}");
    }
    expected.status
}

#[test]
fn each_sweep_sees_all_of_the_last() {
    let sweeps = "BEGIN FOR step := 1 TO 400 DO BEGIN
          FOR i := 1 TO 64 DO b[i] := (a[i - 1] + a[i + 1] + a[65 - i] + i * step) MOD 1009;
          FOR i := 1 TO 64 DO a[i] := b[65 - i];
          IF step MOD 100 = 0 THEN DURATION(1000)
        END; FOR i := 1 TO 64 DO WRITE(a[i]:5)";
    assert_eq!(agrees(sweeps), Status::Ok);
}

/// Unasked, short loops are tried both shared and alone, and tiny ones run in a copy of their own.
#[test]
fn a_loop_may_change_its_way_from_one_run_to_the_next() {
    let source = "PROGRAM T; VAR u: ARRAY [1..200, 1..200] OF INTEGER; i, j, n, step: INTEGER;
        BEGIN FOR step := 1 TO 600 DO BEGIN
          n := 200 - step MOD 3 * 98;
          FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := (3 * u[i, j] + i + step) AND 1023;
          u[n, 1] := u[1, n]
        END; FOR i := 1 TO 200 DO WRITE(u[i, i]:5, u[i, 1]:5) END.";
    let [one, two] = [1, 2].map(|threads| Way::native(Simd::best(), threads));
    assert!(job(source).emitted(two).source().contains("FORALL worker"));
    assert_eq!(job(source).run(two).output, job(source).run(one).output);
}

#[test]
fn helpers_have_frames_of_their_own() {
    assert_eq!(agrees("BEGIN FOR i := 1 TO 64 DO a[i] := Deep(40 * i); WRITE(a[1], a[33], a[64])"), Status::Ok);
}

#[test]
fn other_processes_run_beside_a_shared_loop() {
    let text = "BEGIN FORK BEGIN FOR j := 1 TO 64 DO b[j] := Slow(j); done := b[9] END;
        FOR i := 1 TO 64 DO a[i] := Slow(2 * i); WRITE(a[5], a[60], done)";
    assert_eq!(agrees(text), Status::Ok);
}

#[test]
fn the_earliest_failure_is_reported_with_its_calls() {
    for first in [1, 30, 47, 64] {
        let text = format!(
            "PROCEDURE Fill; VAR i: INTEGER;
            BEGIN FOR i := 1 TO 64 DO IF i < {first} THEN a[i] := Slow(i) ELSE IF i = {first} THEN a[i] := Ratio(0) ELSE a[i] := b[i + 99] END;
            BEGIN WRITE('before'); Fill; WRITE('after')"
        );
        assert_eq!(agrees(&text), Status::Error);
    }
}

const SPIN: &str = "WHILE b[0] = 0 DO a[i] := 1 - a[i]";

#[test]
fn a_failure_ends_the_later_iterations_that_never_would() {
    let text = format!(
        "BEGIN FOR i := 1 TO 64 DO IF i < 20 THEN a[i] := Slow(i) ELSE IF i = 20 THEN a[i] := Ratio(0) ELSE {SPIN}"
    );
    assert_eq!(agrees(&text), Status::Error);
}

#[test]
fn a_failure_after_an_endless_iteration_is_never_reached() {
    let job = program(&format!("BEGIN FOR i := 1 TO 64 DO IF i = 2 THEN {SPIN} ELSE IF i > 40 THEN a[i] := Ratio(0)"));
    ways().for_each(|way| assert_eq!(job.run_briefly(way).status, Status::Limit, "{way:?}"));
}

#[test]
fn the_blocks_of_a_triangle_leave_out_no_row() {
    for head in ["i := 1 TO step", "i := step DOWNTO 1"] {
        for inner in ["j := 1 TO i", "j := i TO step"] {
            let text = format!(
                "BEGIN FOR step := 0 TO 64 DO BEGIN WRITE(i:3, j:3); FOR {head} DO FOR {inner} DO a[i] := (3 * a[i] + j) MOD 997 END;
                FOR i := 1 TO 64 DO WRITE(a[i]:4)"
            );
            assert!(program(&text).emitted(Way::native(Simd::best(), 2)).source().contains("SQRT"));
            assert_eq!(agrees(&text), Status::Ok);
        }
    }
}

#[test]
fn a_few_iterations_of_unknown_length_get_threads() {
    for iteration in ["WHILE a[i] < 9 DO a[i] := a[i] + 1", "a[i] := Deep(i)"] {
        let unasked = job(&format!("{DECLARATIONS} BEGIN FOR i := 1 TO 40 DO {iteration} END."));
        assert!(unasked.emitted(Way::native(Simd::best(), 2)).source().contains("FORALL worker"), "{iteration}");
    }
}

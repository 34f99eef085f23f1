//! FORK and JOIN, and frames that outlive their call.

use super::*;

#[test]
fn the_parent_goes_on_and_join_waits() {
    prints("VAR go: CHANNEL OF CHAR; BEGIN FORK WRITE(go); WRITE('a'); go := 'b'; JOIN; WRITE('c') END.", "abc");
}

#[test]
fn join_takes_whichever_child_ends() {
    prints("VAR go: CHANNEL OF CHAR; BEGIN FORK WRITE(go); FORK WRITE('a'); JOIN; go := 'b'; JOIN END.", "ab");
}

#[test]
fn a_process_ends_after_its_children() {
    prints(
        "BEGIN FORK FORK BEGIN DURATION(500); WRITE('a') END; JOIN; FORK BEGIN DURATION(500); WRITE('b') END END.",
        "ab",
    );
}

#[test]
fn value_arguments_are_taken_at_once() {
    prints(
        "TYPE v = ARRAY [1..2] OF INTEGER; VAR a: v; s: SET OF 0..9; go: CHANNEL OF CHAR;
         PROCEDURE Show(x: v; inside: BOOLEAN); BEGIN WRITE(go, x[2]:1, inside) END;
         BEGIN a[2] := 1; FORK Show(a, 1 IN s); a[2] := 2; s := [1]; go := '>' END.",
        ">1false",
    );
}

/// Each `Start(n)` leaves a child behind, which sends 10 * n once all the calls have returned.
#[track_caller]
fn outlives(declarations: &str) {
    let source = format!(
        "TYPE v = ARRAY [1..2] OF INTEGER; VAR go, back: CHANNEL OF INTEGER; i: INTEGER; a: v;
         {declarations};
         BEGIN
           FOR i := 1 TO 3 DO BEGIN a[2] := 10 * i; Start(i, a) END;
           FOR i := 1 TO 3 DO go := 0;
           WRITE(back + back + back:1)
         END."
    );
    prints(&source, "60");
}

#[test]
fn locals_and_parameters_outlive_their_call() {
    outlives("PROCEDURE Start(n: INTEGER; a: v); VAR x: INTEGER; BEGIN x := 9 * n; FORK back := go + x + n END");
    outlives("PROCEDURE Start(n: INTEGER; a: v); BEGIN FORK back := go + a[2] END");
}

#[test]
fn a_conformant_value_outlives_its_call() {
    outlives("PROCEDURE Start(n: INTEGER; a: ARRAY [l..h: INTEGER] OF INTEGER); BEGIN FORK back := go + a[h] END");
}

#[test]
fn a_callers_frame_outlives_its_call() {
    outlives(
        "PROCEDURE Leave(VAR x: INTEGER); BEGIN FORK back := go + x END;
         PROCEDURE Start(n: INTEGER; a: v); BEGIN Leave(a[2]) END",
    );
}

#[test]
fn a_routine_that_is_passed_outlives_its_call() {
    outlives(
        "PROCEDURE Send(FUNCTION F: INTEGER); BEGIN back := go + F END;
         PROCEDURE Start(n: INTEGER; a: v); FUNCTION Ten: INTEGER; BEGIN Ten := 10 * n END; BEGIN FORK Send(Ten) END",
    );
}

#[test]
fn a_frame_outlives_a_goto_out_of_it() {
    outlives(
        "PROCEDURE Start(n: INTEGER; a: v); LABEL 1;
           PROCEDURE Leave; BEGIN VAR x: INTEGER; BEGIN x := a[2]; FORK back := go + x; GOTO 1 END END;
         BEGIN Leave; WRITE('x'); 1: END",
    );
}

#[test]
fn each_turn_of_a_loop_has_its_own_variables_for_its_child() {
    prints(
        "VAR go, back: CHANNEL OF INTEGER; i: INTEGER;
         BEGIN
           FOR i := 1 TO 3 DO VAR mine: INTEGER; BEGIN mine := i; FORK back := go * mine END;
           FOR i := 1 TO 3 DO go := 10;
           WRITE(back + back + back:1)
         END.",
        "60",
    );
}

#[test]
fn a_child_keeps_the_record_of_a_with() {
    prints(
        "VAR a: ARRAY [1..2] OF RECORD x: INTEGER END; i: INTEGER;
         BEGIN FOR i := 1 TO 2 DO WITH a[i] DO FORK x := x + 1; JOIN; JOIN; WRITE(a[1].x:1, a[2].x:1) END.",
        "11",
    );
}

//! Channels within one memory.

use super::*;

#[test]
fn a_channel_is_a_queue_without_a_bound() {
    prints(
        "VAR c: CHANNEL OF INTEGER; i: INTEGER;
         BEGIN
           FOR i := 1 TO 1000 DO c := i; FOR i := 1 TO 997 DO IF c <> i THEN WRITE('x');
           c := c; WRITE(c - c:1, c:4)
         END.",
        "-1 998",
    );
}

#[test]
fn a_test_does_not_wait_or_take() {
    prints(
        "VAR c: CHANNEL OF REAL; BEGIN WRITE(c?); c := 2; WRITE(c?, c?, c:4:1, c?) END.",
        "false true true 2.0false",
    );
}

#[test]
fn a_receive_that_is_not_reached_does_not_wait() {
    prints("VAR c: CHANNEL OF BOOLEAN; BEGIN WRITE(c? AND c) END.", "false");
}

#[test]
fn records_arrays_sets_strings_and_pointers() {
    prints(
        "TYPE r = RECORD x: REAL; a: ARRAY [1..2] OF CHAR END; word = PACKED ARRAY [1..2] OF CHAR;
         VAR records: CHANNEL OF r; sets: CHANNEL OF SET OF CHAR; words: CHANNEL OF word; pointers: CHANNEL OF ^r;
             v: r;
         PROCEDURE Show(v: r); BEGIN WRITE(v.x:3:1, v.a[2]) END;
         BEGIN
           FORK BEGIN Show(records); WRITE('z' IN sets - sets, words < words, words) END;
           v.x := 1.5; v.a[2] := 'k'; records := v; v.x := 0;
           sets := ['a'..'z']; sets := ['a']; words := 'ab'; words := 'ac'; words := 'ok';
           pointers := NIL; JOIN; WRITE(pointers = NIL)
         END.",
        "1.5k true trueok true",
    );
}

#[test]
fn an_empty_record_is_a_signal() {
    prints(
        "ARCHITECTURE LINE(2); TYPE signal = RECORD END; VAR c: CHANNEL OF signal; s: signal;
         PROCEDURE Wait; VAR s: signal; BEGIN s := c; WRITE('b') END;
         BEGIN FORK (@1 PORT c) Wait; WRITE('a'); c := s END.",
        "ab",
    );
}

#[test]
fn a_value_is_checked_as_it_is_sent() {
    fails("VAR c: CHANNEL OF 1..9; i: INTEGER; BEGIN c := i END.", Code::ValueRange);
}

#[test]
fn in_records_on_the_heap_and_as_parameters() {
    prints(
        "TYPE pipe = CHANNEL OF INTEGER; box = RECORD c: pipe END; VAR p: ^box; a: ARRAY [1..2] OF pipe;
         PROCEDURE Double(VAR from, into: pipe); BEGIN into := 2 * from END;
         BEGIN NEW(p); FORK Double(p^.c, a[2]); a[1] := 2; WITH p^ DO c := 21; WRITE(a[a[1]]:1) END.",
        "42",
    );
}

#[test]
fn a_new_channel_is_empty_whatever_the_last_one_held() {
    prints("PROCEDURE P; VAR c: CHANNEL OF CHAR; BEGIN WRITE(c?); c := 'x' END; BEGIN P; P END.", "falsefalse");
}

#[test]
fn each_value_goes_to_one_receiver() {
    prints(
        "VAR c: CHANNEL OF INTEGER; got: ARRAY [1..3] OF INTEGER; i: INTEGER;
         BEGIN
           FORK BEGIN c := 2; c := 3; c := 5 END;
           FORALL i := 1 TO 3 DO got[i] := c; WRITE(got[1] * got[2] * got[3]:1)
         END.",
        "30",
    );
}

#[test]
fn values_left_in_a_channel_go_with_its_variable() {
    // Kept for ever, these messages would come to more than the limit for all messages.
    let source = "TYPE block = ARRAY [1..100000] OF INTEGER; VAR b: block; i: INTEGER;
        PROCEDURE Leave; VAR c: CHANNEL OF block; BEGIN IF c? THEN WRITE('stale'); c := b END;
        BEGIN FOR i := 1 TO 1000 DO Leave; WRITE('done') END.";
    assert_eq!(super::program(source).run(crate::common::JIT).output, "done");
}

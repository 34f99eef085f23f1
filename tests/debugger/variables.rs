//! WRITE finds a variable wherever it lives, and shows any type.

use super::{Debugging, exhibit, lines, replies, transcript};
use insta::assert_snapshot;

#[track_caller]
fn check(source: &str, script: &str, expected: &[&str]) {
    let transcript = transcript(source, &lines(script));
    let written: Vec<&str> =
        script.split('|').zip(replies(&transcript)).filter(|it| it.0.contains("WRITE")).map(|it| it.1).collect();
    assert_eq!(written, expected, "{transcript}");
}

#[test]
fn every_type() {
    let source = "PROGRAM Types;
ARCHITECTURE LINE(2);
CONST n = 1000; pi = 3.5;
TYPE colour = (red, green, blue); link = ^node; node = RECORD value: INTEGER; next: link END;
  point = RECORD x, y: INTEGER END;
  shape = RECORD CASE round: BOOLEAN OF TRUE: (radius: REAL); FALSE: (corner: point) END;
VAR i, j: INTEGER; c: colour; letter: CHAR; name: PACKED ARRAY [1..8] OF CHAR; digits: SET OF 0..20; head, gone: link;
  shapes: ARRAY [colour] OF shape; long, sparse: ARRAY [1..n] OF INTEGER; grid: ARRAY [1..50, 1..4] OF REAL;
  here, there: CHANNEL OF point; p: point; f: TEXT;
BEGIN
  c := green; letter := 'q'; name := 'it''s'; digits := [1, 3..7, 9, 10];
  NEW(head); NEW(head^.next); head^.next^.value := 7; NEW(gone); DISPOSE(gone);
  shapes[red].round := TRUE; shapes[red].radius := 0.5; shapes[blue].corner.y := 2;
  FOR i := 1 TO n DO long[i] := i * i;
  sparse[500] := 1; grid[2, 3] := pi; j := 3;
  FORK (@1 PORT there) DURATION(1000);
  FOR i := 1 TO 2 DO BEGIN p.x := i; here := p; there := p END;
  WRITELN
END.";
    let script = "BREAK 18 | RUN | WRITE pi | WRITE c | WRITE letter | WRITE name | WRITE digits | WRITE head | WRITE head^.next^.value
        WRITE head^.next^.next^ | WRITE gone | WRITE gone^ | WRITE shapes | WRITE shapes[blue].corner | WRITE shapes[c].radios
        WRITE long | WRITE long[n - j] | WRITE long[990..n] | WRITE sparse | WRITE grid | WRITE grid[2] | WRITE grid[2, 2..j]
        WRITE here | WRITE there | WRITE f";
    assert_snapshot!(exhibit(source, script));
}

#[test]
fn scopes_are_pascals_and_then_the_callers() {
    let source = "PROGRAM t; VAR unused, g, x: INTEGER; r: RECORD x, y: INTEGER END; v: ARRAY [3..5] OF INTEGER;
        PROCEDURE Outer(depth: INTEGER; VAR out: INTEGER; VAR a: ARRAY [lo..hi: INTEGER] OF INTEGER);
          CONST k = 6; VAR shared, private: INTEGER;
          PROCEDURE Inner; VAR x: REAL;
          BEGIN x := shared;
            out := 9
          END;
        BEGIN shared := 10 * depth; private := depth; IF depth < 3 THEN Outer(depth + 1, out, a) ELSE Inner END;
        BEGIN unused := 4; x := 5; g := 8; v[4] := 1; r.x := 2; WITH r DO VAR y: CHAR; BEGIN y := 'y';
          Outer(1, g, v) END
        END.";
    check(source, "BREAK 10 | RUN | WRITE x | WRITE y", &["x = 2", "y = 'y'"]);
    check(
        source,
        "BREAK 6 | RUN | WRITE x | WRITE shared | WRITE private | WRITE out | WRITE a | WRITE a[hi - 1] | WRITE k | WRITE UNUSED | WRITE y",
        &[
            "x = 30.0",
            "shared = 30",
            "private = 3",
            "out = 8",
            "a = (0, 1, 0)",
            "a[4] = 1",
            "k = 6",
            "unused = 4",
            "y = 'y'",
        ],
    );
    check(source, "WRITE g | RUN | WRITE g | WRITE 0 unused", &["g = 0", "g = 9", "unused = 4"]);
}

#[test]
fn a_constant_may_be_a_string_or_a_set() {
    let source = "PROGRAM t; CONST title = 'Sums'; small = [1..3]; BEGIN END.";
    check(source, "WRITE title | WRITE small", &["title = 'Sums'", "small = [1..3]"]);
}

#[test]
fn a_child_sees_its_own_indices_and_the_call_that_created_it() {
    let source = "PROGRAM t; VAR i, j, k, mine: INTEGER;
        PROCEDURE Work(n: INTEGER); BEGIN
          DURATION(n) END;
        PROCEDURE Split(depth: INTEGER); BEGIN
          IF depth = 1 THEN FORK BEGIN DURATION(50);
            DURATION(1) END;
          IF depth < 3 THEN Split(depth + 1) ELSE DURATION(500) END;
        BEGIN mine := 7;
          FORALL i := 1 TO 2 DO FORALL j := 3 TO 6 GROUPING 2 DO FOR k := 8 TO 9 DO
            DURATION(k);
          FORALL i := 5 TO 5 DO Work(1);
          Split(1)
        END.";
    check(
        source,
        "BREAK 10 | RUN | WRITE i | WRITE j | WRITE k | WRITE mine | WRITE 0 k",
        &["i = 1", "j = 3", "k = 8", "mine = 7", "k = 0"],
    );
    check(source, "BREAK 3 | RUN | WRITE i", &["i = 0\ni of its FORALL = 5"]);
    check(source, "BREAK 6 | RUN | WRITE depth | WRITE 0 depth", &["depth = 1", "depth = 3"]);
}

#[test]
fn a_trace_ends_with_its_variable_and_only_a_global_one_outlives_the_run() {
    let source = "PROGRAM t; VAR g: INTEGER;
        FUNCTION F: INTEGER; VAR local: INTEGER; BEGIN
          F := 3 END;
        BEGIN g := F END.";
    let transcript = transcript(source, &lines("BREAK 3 | RUN | TRACE local | TRACE g | CLEAR BREAK | CONT | RUN"));
    let replies = replies(&transcript);
    assert!(replies[5].starts_with("Trace 1 is cleared") && replies[5].ends_with("g = 3"), "{transcript}");
    assert!(replies[6].starts_with("Trace 2 at time") && replies[6].ends_with("g = 3"), "{transcript}");
}

#[test]
fn a_write_that_is_still_in_a_store_buffer_is_shown() {
    let source = "PROGRAM t; VAR x, i: INTEGER; BEGIN FORALL i := 1 TO 2 DO BEGIN x := i; DURATION(0) END END.";
    let debugging = Debugging { source, directives: &["CONSISTENCY TSO"], ..Default::default() };
    let transcript = debugging.transcript("TRACE x\nRUN\n");
    assert!(
        replies(&transcript)[1].ends_with("x = 1\nThe 1 that process 1 has written is still in its store buffer."),
        "{transcript}"
    );
}

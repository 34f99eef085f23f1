//! FORALL and GROUPING.

use super::*;

#[test]
fn each_child_has_its_own_index_and_the_declared_one_is_left_alone() {
    prints(
        "VAR a: ARRAY [1..3] OF INTEGER; i: INTEGER;
         BEGIN i := 9; FORALL i := 1 TO 3 DO a[i] := i * i; WRITE(a[1]:1, a[2]:1, a[3]:1, i:2) END.",
        "149 9",
    );
}

#[test]
fn any_ordinal_range_will_do() {
    prints(
        "VAR seen: ARRAY [CHAR] OF BOOLEAN; c: CHAR; i: INTEGER;
         BEGIN
           FORALL c := 'b' TO 'c' DO seen[c] := TRUE; WRITE(seen['a'], seen['c']);
           FORALL i := 1 TO 0 DO WRITE('x');
           FORALL i := MAXINT - 2 TO MAXINT GROUPING 2 DO WRITE('.');
           FORALL i := -MAXINT - 1 TO -MAXINT GROUPING MAXINT DO WRITE('-')
         END.",
        "false true...--",
    );
}

#[test]
fn a_group_runs_in_order_where_its_first_value_says() {
    let source = "VAR log: ARRAY [0..9] OF INTEGER; i: INTEGER;
         BEGIN
           FORALL i := 1 TO 7 GROUPING 3 DO (@i) log[%SELF] := 10 * log[%SELF] + i;
           WRITE(log[1]:1, log[4]:4, log[7]:2)
         END.";
    prints(source, "123 456 7");
    assert_eq!(program(source).modelled().statistics.processes, 4);
}

#[test]
fn grouping_must_be_positive() {
    fails("VAR i, g: INTEGER; BEGIN FORALL i := 1 TO 3 GROUPING g DO WRITE(i) END.", Code::ValueRange);
}

#[test]
fn foralls_nest() {
    prints(
        "VAR a: ARRAY [1..3, 1..3] OF INTEGER; i, j: INTEGER;
         BEGIN
           FORALL i := 1 TO 3 GROUPING 2 DO FORALL j := i TO 3 DO a[i, j] := 10 * i + j;
           FOR i := 1 TO 3 DO FOR j := 1 TO 3 DO WRITE(a[i, j]:3)
         END.",
        " 11 12 13  0 22 23  0  0 33",
    );
}

#[test]
fn the_index_of_a_for_in_a_child_is_private() {
    prints(
        "VAR sum: ARRAY [1..2] OF INTEGER; i, j: INTEGER;
         BEGIN
           j := 7; FORALL i := 1 TO 2 DO FOR j := 1 TO 100 DO sum[i] := sum[i] + j;
           FORK FOR j := 1 TO 3 DO; JOIN; WRITE(sum[1]:1, sum[2]:5, j:2)
         END.",
        "5050 5050 7",
    );
}

#[test]
fn a_childs_statement_may_have_variables() {
    prints(
        "VAR a: ARRAY [1..4] OF INTEGER; i: INTEGER;
         BEGIN
           FORALL i := 1 TO 4 GROUPING 2 DO VAR t: INTEGER; BEGIN t := t + i; DURATION(5); a[i] := t END;
           WRITE(a[1]:1, a[2]:1, a[3]:1, a[4]:1)
         END.",
        "1234",
    );
}

#[test]
fn the_parent_evaluates_the_arguments_of_a_call() {
    for grouping in ["", "GROUPING 2"] {
        let source = format!(
            "VAR a: ARRAY [1..3] OF REAL; i, n: INTEGER;
             FUNCTION Next: INTEGER; BEGIN n := n + 1 + %SELF; Next := n END;
             PROCEDURE Put(VAR x: REAL; y: REAL; s: PACKED ARRAY [l..h: INTEGER] OF CHAR); BEGIN x := y * h END;
             BEGIN FORALL i := 1 TO 3 {grouping} DO Put(a[i], Next, 'ab'); WRITE(a[1]:1:0, a[2]:1:0, a[3]:1:0) END."
        );
        prints(&source, "246");
    }
}

#[test]
fn in_a_recursive_function() {
    prints(
        "FUNCTION Fib(n: INTEGER): INTEGER; VAR part: ARRAY [1..2] OF INTEGER; i: INTEGER;
         BEGIN
           IF n < 2 THEN Fib := n ELSE BEGIN FORALL i := 1 TO 2 DO part[i] := Fib(n - i); Fib := part[1] + part[2] END
         END;
         BEGIN WRITE(Fib(10):1) END.",
        "55",
    );
}

#[test]
fn a_childs_error_ends_the_run() {
    let report =
        fails("VAR i: INTEGER; BEGIN FORALL i := 1 TO 3 DO IF 1 DIV (i - 2) = 0 THEN END.", Code::DivisionByZero);
    assert!(report.contains("process 2"), "{report}");
}

#[test]
fn a_goto_cannot_leave_a_child() {
    fails(
        "LABEL 1; VAR i: INTEGER; PROCEDURE P; BEGIN GOTO 1 END; BEGIN FORALL i := 1 TO 2 DO P; 1: END.",
        Code::GotoLeavesProcess,
    );
}

#[test]
fn groups_may_span_all_the_integers() {
    // Each child fails at once, which shows that it was created.
    let source = "VAR i, z: INTEGER; BEGIN FORALL i := -MAXINT TO MAXINT GROUPING MAXINT DO WRITE(1 DIV z) END.";
    super::check(source, Err(mpas::diagnostic::Code::DivisionByZero));
}

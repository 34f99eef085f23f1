//! Programs that are wrong in the ways that beginners' are, and all that is said of each.

use crate::common::{job, render};
use mpas::diagnostic::Remark;

/// Snapshots the source above its errors, or above the report of its run.
fn check(name: &str, source: &str) {
    let said = match job(source).analyse() {
        (sources, Err(errors)) => render(&errors, &sources),
        (_, Ok(_)) => job(source).modelled().report,
    };
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(name, format!("{source}\n{said}")) });
}

#[test]
fn several_slips_in_one_file() {
    check(
        "several_slips_in_one_file",
        "\
PROGRAM p;
VAR i: INTEGER
    x: REAL;
BEGIN
  i = 1;
  IF i == 1
    WRITELN(\"one\");
  ELSE
    writln(x);
  whlie i < 3 DO j := i / 2
END
",
    );
}

#[test]
fn an_end_missing_in_a_routine() {
    check(
        "an_end_missing_in_a_routine",
        "\
PROGRAM p;
VAR i: INTEGER;
PROCEDURE a;
BEGIN
  IF i > 0 THEN
  BEGIN
    i := 1;
END;
PROCEDURE b;
BEGIN
END;
BEGIN
END.
",
    );
}

#[test]
fn a_begin_missing() {
    check(
        "a_begin_missing",
        "\
PROGRAM p;
VAR i: INTEGER;
PROCEDURE q;
BEGIN
  IF i > 0 THEN
    i := 1;
    i := 2
  ELSE
    i := 3
END;
PROCEDURE r;
BEGIN
  WHILE i > 0 DO
    i := 1;
    i := 2
  END;
  i := 4
END;
BEGIN
  q
END.
",
    );
}

#[test]
fn a_missing_begin_is_placed_whatever_stands_around_it() {
    let heads = [
        "FOR i := 1 TO 3 DO",
        "IF i > 0 THEN",
        "IF i > 0 THEN i := 1 ELSE",
        "WHILE (i > 0)\n        AND (i < 9) DO",
        "WITH r DO",
        "FORALL i := 1 TO 3 DO",
        "FORALL i := 1 TO 3 DO (@i)",
        "FORK",
    ];
    let bodies = ["PROGRAM p;\nBEGIN\n#\nEND.", "PROGRAM p;\nPROCEDURE q;\nBEGIN\n#\nEND;\nBEGIN\n  q\nEND."];
    let surroundings = ["#", "#;", "#;\n    WRITELN(0)", "  WHILE b DO\n#;\n  i := 0", "  REPEAT\n#;\n  UNTIL b"];
    for (head, semicolon) in heads.into_iter().flat_map(|head| [(head, ""), (head, ";")]) {
        let block = format!("    {head}‸\n      i := 1;\n      WRITELN(i){semicolon}\n    END");
        for text in bodies.iter().flat_map(|body| surroundings.map(|it| body.replace('#', &it.replace('#', &block)))) {
            let (sources, checked) = job(&text.replace('‸', "")).analyse();
            let errors = checked.err().unwrap();
            let is_right = |remark: &Remark| {
                matches!(remark, Remark::Label(span, words)
                    if words.ends_with("BEGIN belongs here") && text.find('‸') == Some(span.start as usize))
            };
            assert!(
                errors.len() == 1 && errors[0].remarks.iter().any(is_right),
                "{text}\n{}",
                render(&errors, &sources)
            );
        }
    }
}

#[test]
fn an_unfinished_line() {
    check(
        "an_unfinished_line",
        "\
PROGRAM p;
VAR i, j: INTEGER;
BEGIN
  CASE i OF 1: j := 1;
  FOR i := 1 TO 3 DO j := i;
  FORALL i := 1 TO 3 DO j := i;
  j := 2
END.
",
    );
}

#[test]
fn the_first_begin_missing() {
    check(
        "the_first_begin_missing",
        "\
PROGRAM p;
VAR i: INTEGER;
  i := 1;
  WRITELN(i)
END.
",
    );
}

#[test]
fn an_end_missing_with_no_indentation() {
    check(
        "an_end_missing_with_no_indentation",
        "\
PROGRAM p; VAR i: INTEGER; BEGIN IF i > 0 THEN BEGIN i := 1 END.
",
    );
}

#[test]
fn a_routine_among_the_statements() {
    check(
        "a_routine_among_the_statements",
        "\
PROGRAM p;
VAR i: INTEGER;
BEGIN
  PROCEDURE q;
  BEGIN i := 1 END;
  q
END.
",
    );
}

#[test]
fn no_main_program() {
    check(
        "no_main_program",
        "\
PROGRAM p;
VAR i: INTEGER;
PROCEDURE q;
BEGIN
  i := 1
END.
BEGIN q END.
",
    );
}

#[test]
fn semicolons_in_odd_places() {
    check(
        "semicolons_in_odd_places",
        "\
PROGRAM p;
VAR i: INTEGER;;
PROCEDURE q(a: INTEGER, b: REAL);
BEGIN END
PROCEDURE r(a: INTEGER;);
BEGIN END;
BEGIN
  IF i > 0; THEN i := 1;
  FOR i := 1 TO 3; DO WRITELN(i)
END;
",
    );
}

#[test]
fn misspelt_keywords() {
    check(
        "misspelt_keywords",
        "\
PROGRAM p;
VAR i: INTEGER;
procedur work;
bgein
  IF i > 1 THEN BEGIN
    i := 1;
  edn;
END;
BEGIN
  work
  i := 1
END.
",
    );
}

#[test]
fn loops_from_c() {
    check(
        "loops_from_c",
        "\
PROGRAM p;
VAR i: INTEGER;
BEGIN
  for (i = 0; i < 3; i++) {
    writeln(i);
  }
  while (i > 0) { i := i - 1; }
  i++;
  if (i > 0) { i := 1; } else { i := 2; }
END.
",
    );
}

#[test]
fn values_in_declarations() {
    check(
        "values_in_declarations",
        "\
PROGRAM p;
CONST n: INTEGER = 5;
  a: ARRAY [1..2] OF INTEGER = (1, 2);
VAR k: INTEGER = 0;
BEGIN WRITELN(n) END.
",
    );
}

#[test]
fn declarations_from_other_languages() {
    check(
        "declarations_from_other_languages",
        "\
PROGRAM p;
i: INTEGER;
TYPE t: ARRAY [1..3] OF INTEGER;
VAR a: ARRAY (1..3) OF INTEGER;
    b: ARRAY OF REAL;
    size, to: INTEGER;
    int n;
ARCHITECTURE RING(4);
PROCEDURE q(CONST a: INTEGER); BEGIN END;
PROCEDURE r: INTEGER; BEGIN END;
BEGIN
  VAR k: INTEGER;
  k := 1
END.
",
    );
}

#[test]
fn statements_from_other_languages() {
    check(
        "statements_from_other_languages",
        "\
PROGRAM p;
BEGIN
  x := 2 ** 3;
  x := 2x + 1;
  x := .5;
  x := 3,5;
  x : = 1;
  WRITELN 'a';
  IF x > 1 DO x := 1;
  IF a THEN b ELSEIF c THEN d;
  FOR i := 1 TO 9 STEP 2 DO x := 1;
  REPEAT x := 1 END;
  return x
END.
",
    );
}

#[test]
fn comparisons_without_parentheses() {
    check(
        "comparisons_without_parentheses",
        "\
PROGRAM p;
VAR i, j: INTEGER; b: BOOLEAN;
BEGIN
  IF i > 0 AND j > 0 THEN i := 1;
  IF 0 < i < 3 THEN i := 1;
  IF i = 1 OR i = 2 THEN i := 2;
END.
",
    );
}

#[test]
fn wrong_forall_and_placement() {
    check(
        "wrong_forall_and_placement",
        "\
PROGRAM p;
BEGIN
  FORALL i := 0 TO 3 DO @i w(i);
  FORALL i := 0 TO 3 DO (@i, PORT c[i]) w(i);
  FORALL i = 0 TO 3 DO w(i);
  FOR ALL i := 0 TO 3 DO w(i);
  FORALL i := 3 DOWNTO 0 DO w(i);
  FORALL i := 0 TO 3 DO GROUPING 2 w(i);
  FOR i := 0 TO 3 DO (@i) w(i)
END.
",
    );
}

#[test]
fn wrong_names() {
    check(
        "wrong_names",
        "\
PROGRAM p;
CONST n = 3;
VAR count: INTEGER; s: string;
    c: CHANNEL;
    a: ARRAY [1..n] OF REAL;
    r: RECORD width: REAL END;
PROCEDURE early;
VAR local: INTEGER;
BEGIN late END;
PROCEDURE late; BEGIN END;
BEGIN
  s := 'no second error'; c := 1;
  cuont := 1; cuont := 2;
  local := 1;
  WITH r DO widht := 1;
  a(1) := 2;
  READ('n? ', count);
  FORK(late)
END.
",
    );
}

#[test]
fn an_error_deep_in_a_child() {
    check(
        "an_error_deep_in_a_child",
        "\
PROGRAM p;
VAR a: ARRAY [1..3] OF INTEGER; i: INTEGER;
FUNCTION f(k: INTEGER): INTEGER;
BEGIN
  IF k < 4 THEN f := f(k + 1) ELSE f := a[k]
END;
PROCEDURE w(k: INTEGER); BEGIN a[1] := f(k) END;
BEGIN
  FORALL i := 1 TO 2 DO w(i)
END.
",
    );
}

#[test]
fn a_deadlock_of_many_kinds() {
    check(
        "a_deadlock_of_many_kinds",
        "\
PROGRAM p;
VAR a, b: SPINLOCK; c: ARRAY [1..9] OF CHANNEL OF INTEGER; i, x: INTEGER;
PROCEDURE w(VAR first, second: SPINLOCK);
BEGIN LOCK(first); DURATION(100); LOCK(second) END;
PROCEDURE get(VAR from: CHANNEL OF INTEGER);
BEGIN x := from END;
PROCEDURE one; BEGIN get(c[1]) END;
BEGIN
  FORK w(a, b); FORK w(b, a); FORK one;
  FORALL i := 1 TO 9 DO x := c[i]
END.
",
    );
}

#[test]
fn a_lock_taken_twice() {
    check(
        "a_lock_taken_twice",
        "\
PROGRAM p;
VAR a: SPINLOCK;
BEGIN LOCK(a);
LOCK(a) END.
",
    );
}

//! Statements, names and units.

use super::*;

#[test]
fn case_does_not_matter_and_comments_have_three_forms() {
    prints("var Abc: Integer; { one } (* two *) // three\n bEgIn aBC := 1; Write(ABC:1, '{}') end.", "1{}");
}

#[test]
fn else_goes_with_the_nearest_if() {
    prints("VAR b: BOOLEAN; BEGIN IF NOT b THEN IF b THEN WRITE('a') ELSE WRITE('b'); IF b THEN ELSE ;; END.", "b");
}

#[test]
fn while_tests_first_and_repeat_last() {
    prints(
        "VAR i: INTEGER;
         BEGIN WHILE i > 0 DO WRITE('w'); REPEAT WRITE('r') UNTIL TRUE; WHILE i < 3 DO i := i + 1; WRITE(i:1) END.",
        "r3",
    );
}

#[test]
fn for_evaluates_its_bounds_once() {
    prints("VAR i, n: INTEGER; BEGIN n := 3; FOR i := 1 TO n DO BEGIN n := n + 1; WRITE(i:1) END END.", "123");
    prints("VAR i: INTEGER; BEGIN i := 2; FOR i := i + 1 DOWNTO i - 1 DO WRITE(i:1) END.", "321");
}

#[test]
fn an_empty_for_does_not_check_its_bounds() {
    prints("VAR i: 1..5; n: INTEGER; BEGIN FOR i := 1 TO n DO WRITE('x'); WRITE('.') END.", ".");
}

#[test]
fn for_reaches_the_ends_of_a_type() {
    prints(
        "VAR i, n: INTEGER; c: CHAR; b: BOOLEAN;
         BEGIN
           FOR i := MAXINT - 1 TO MAXINT DO n := n + 1; FOR i := -MAXINT DOWNTO -MAXINT - 1 DO n := n + 1;
           FOR c := CHR(0) TO CHR(255) DO n := n + 1; FOR b := TRUE DOWNTO FALSE DO n := n + 1; WRITE(n:1)
         END.",
        "262",
    );
}

#[test]
fn a_routine_sees_the_index_of_its_callers_loop() {
    prints("VAR i: INTEGER; PROCEDURE P; BEGIN WRITE(i:1) END; BEGIN FOR i := 1 TO 3 DO P END.", "123");
}

#[test]
fn dense_and_sparse_cases() {
    prints(
        "VAR i: INTEGER;
         BEGIN
           FOR i := -2 TO 6 DO CASE i OF -1, 5: WRITE('a'); 0: WRITE('b'); 2..4: WRITE('c'); ELSE WRITE('-') END;
           FOR i := -1 TO 2 DO CASE i * (MAXINT DIV 2) OF
             0: WRITE('z'); MAXINT - 1: WRITE('m'); -MAXINT..-1: WRITE('n'); 1: ; OTHERWISE WRITE('o'); WRITE('!') END
         END.",
        "-ab-ccca-nzo!m",
    );
}

#[test]
fn a_case_with_no_arm() {
    fails("VAR c: CHAR; BEGIN CASE c OF 'a': END END.", Code::NoCaseArm);
    fails("VAR i: INTEGER; BEGIN i := -MAXINT; CASE i OF 2: ; 3: ; 4: ; 5: END END.", Code::NoCaseArm);
}

#[test]
fn with_finds_its_record_once() {
    prints(
        "TYPE r = RECORD x: INTEGER; inner: RECORD x, y: INTEGER END END;
         VAR a: ARRAY [1..2] OF r; p: ^r; i, x: INTEGER;
         BEGIN
           i := 1; WITH a[i] DO BEGIN i := 2; x := 5 END; WITH a[i], inner DO x := 6;
           NEW(p); WITH p^ DO BEGIN NEW(p); x := 7 END;
           WRITE(a[1].x:1, a[2].x:1, a[2].inner.x:1, p^.x:1, x:1)
         END.",
        "50600",
    );
}

#[test]
fn goto_forwards_backwards_and_out_of_loops() {
    prints(
        "LABEL 1, 2, 0003; VAR i, j, n: INTEGER;
         BEGIN
           1: n := n + 1; IF n < 3 THEN GOTO 1;
           FOR i := 1 TO 5 DO BEGIN
             FOR j := 1 TO 5 DO BEGIN IF j > i THEN GOTO 2; IF i * j = 6 THEN GOTO 3 END;
             2: WRITE(i:1)
           END;
           3: WRITE(n:2, i:2, j:2)
         END.",
        "12 3 3 2",
    );
}

#[test]
fn a_statement_has_fresh_variables_each_time() {
    prints(
        "VAR i, x: INTEGER;
         BEGIN
           x := 9;
           FOR i := 1 TO 2 DO VAR x: INTEGER; a: ARRAY [1..2] OF INTEGER;
             BEGIN x := x + i; a[1] := a[1] + i; WRITE(x:1, a[1]:1) END;
           WRITE(x:1)
         END.",
        "11229",
    );
}

#[test]
fn words_of_standard_pascal_as_names() {
    prints(
        "VAR in, set, file, label, goto, packed: INTEGER;
         BEGIN in := 1; set := 2; file := 3; label := 4; goto := 5; packed := 6;
           WRITE(in + set + file + label + goto + packed:1) END.",
        "21",
    );
}

#[test]
fn words_of_multi_pascal_as_names() {
    prints(
        "TYPE channel = 0..9; VAR forall, port, grouping, delay, uses, otherwise, xor, shl: channel;
         PROCEDURE Fork(n: INTEGER); BEGIN WRITE(n:1) END; PROCEDURE Join; BEGIN WRITE('j') END;
         BEGIN forall := 1; port := 2; xor := 3; shl := xor; otherwise := 1; Fork(forall + port + shl); Join END.",
        "6j",
    );
}

#[test]
fn built_ins_can_be_redeclared() {
    prints(
        "CONST maxint = 5; TYPE real = INTEGER; VAR clock, true: real;
         FUNCTION Abs(x: real): real; BEGIN Abs := x + maxint END; PROCEDURE WriteLn; BEGIN WRITE('!') END;
         BEGIN clock := -1; true := Abs(clock); WRITE(true:1); WriteLn END.",
        "4!",
    );
}

#[test]
fn units_keep_their_own_names_and_start_in_order() {
    let counter = "UNIT Counter; INTERFACE CONST step = 2; FUNCTION Next: INTEGER;
                   IMPLEMENTATION VAR n: INTEGER; FUNCTION Next: INTEGER; BEGIN n := n + step; Next := n END;
                   BEGIN n := 10 END.";
    let first = "UNIT First; INTERFACE USES Counter; VAR taken: INTEGER; IMPLEMENTATION BEGIN taken := Next END.";
    let job = program("USES First, Counter; VAR n: INTEGER; BEGIN n := 1; WRITE(taken:1, Next:3, n:2, step:2) END.");
    check(job.unit("Counter", counter).unit("First", first), Ok("12 14 1 2"));
}

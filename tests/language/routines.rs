//! Procedures and functions: parameters, scopes, recursion, and jumps out of them.

use super::*;

#[test]
fn value_parameters_are_copies() {
    prints(
        "TYPE v = ARRAY [1..2] OF INTEGER; VAR a: v; i: INTEGER;
         PROCEDURE P(copy: v; VAR same: v; n: INTEGER; x: REAL);
         BEGIN same[1] := 5; copy[2] := 6; n := 7; WRITE(copy[1]:1, x:4:1) END;
         BEGIN a[1] := 1; i := 2; P(a, a, i, i); WRITE(a[1]:2, a[2]:1, i:1) END.",
        "1 2.0 502",
    );
}

#[test]
fn an_argument_is_copied_before_the_next_is_evaluated() {
    prints(
        "TYPE v = ARRAY [1..2] OF INTEGER; VAR a: v; FUNCTION Spoil: INTEGER; BEGIN a[1] := 9; Spoil := 0 END;
         PROCEDURE P(n: INTEGER; x: v; m: INTEGER); BEGIN WRITE(n:1, x[1]:1) END;
         BEGIN a[1] := 1; P(a[1], a, Spoil) END.",
        "11",
    );
}

#[test]
fn var_parameters_may_coincide() {
    prints(
        "VAR g: INTEGER; PROCEDURE P(VAR a, b: INTEGER); BEGIN a := 1; b := b + 1; g := g * 5; WRITE(a:1) END;
         BEGIN P(g, g) END.",
        "10",
    );
}

#[test]
fn many_parameters_of_both_kinds() {
    prints(
        "FUNCTION F(a, b, c, d, e, f1, g, h: INTEGER; p, q, r, s, t, u, v, w, x, y: REAL): REAL;
         BEGIN F := a - b + c - d + e - f1 + g * h + p - q + r - s + t - u + v - w + x / y END;
         BEGIN WRITE(F(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 2):1:1) END.",
        "53.5",
    );
}

#[test]
fn a_nested_routine_sees_its_own_activation() {
    prints(
        "FUNCTION Outer(n: INTEGER): INTEGER; VAR own: INTEGER;
           PROCEDURE Middle;
             PROCEDURE Inner; BEGIN IF n > 1 THEN own := Outer(n - 1); Outer := 10 * own + n END;
           BEGIN Inner END;
         BEGIN Middle END;
         BEGIN WRITE(Outer(4):1) END.",
        "1234",
    );
}

#[test]
fn forward_declarations() {
    prints(
        "FUNCTION IsOdd(n: INTEGER): BOOLEAN; FORWARD;
         FUNCTION IsEven(n: INTEGER): BOOLEAN; BEGIN IsEven := (n = 0) OR IsOdd(n - 1) END;
         FUNCTION IsOdd; BEGIN IsOdd := (n > 0) AND IsEven(n - 1) END;
         BEGIN WRITE(IsOdd(7), IsEven(7)) END.",
        " truefalse",
    );
}

#[test]
fn a_function_may_give_a_pointer() {
    prints(
        "TYPE p = ^INTEGER; VAR q: p; FUNCTION Box(n: INTEGER): p; VAR b: p; BEGIN NEW(b); b^ := n; Box := b END;
         BEGIN q := Box(4); WRITE(q^:1); DISPOSE(Box(5)) END.",
        "4",
    );
}

#[test]
fn routines_as_parameters() {
    prints(
        "FUNCTION Twice(FUNCTION F(x: REAL): REAL; x: REAL): REAL; BEGIN Twice := F(F(x)) END;
         PROCEDURE Each(PROCEDURE Visit(VAR n: INTEGER; c: CHAR)); VAR n: INTEGER;
         BEGIN Visit(n, 'a'); Visit(n, 'b') END;
         PROCEDURE Run(factor: REAL);
           FUNCTION Scale(x: REAL): REAL; BEGIN Scale := factor * x END;
           PROCEDURE Show(VAR n: INTEGER; c: CHAR); BEGIN n := n + 1; WRITE(c, Twice(Scale, n):1:0) END;
         BEGIN Each(Show) END;
         BEGIN Run(3) END.",
        "a9b18",
    );
}

#[test]
fn knuths_man_or_boy() {
    prints(
        "FUNCTION A(k: INTEGER; FUNCTION x1: INTEGER; FUNCTION x2: INTEGER; FUNCTION x3: INTEGER;
                    FUNCTION x4: INTEGER; FUNCTION x5: INTEGER): INTEGER;
           FUNCTION B: INTEGER; BEGIN k := k - 1; B := A(k, B, x1, x2, x3, x4) END;
         BEGIN IF k <= 0 THEN A := x4 + x5 ELSE A := B END;
         FUNCTION Plus: INTEGER; BEGIN Plus := 1 END; FUNCTION Minus: INTEGER; BEGIN Minus := -1 END;
         FUNCTION Zero: INTEGER; BEGIN Zero := 0 END;
         BEGIN WRITE(A(10, Plus, Minus, Minus, Plus, Zero):1) END.",
        "-67",
    );
}

#[test]
fn conformant_arrays() {
    prints(
        "VAR m: ARRAY [1..2, -1..1] OF INTEGER;
         FUNCTION Sum(VAR v: ARRAY [low..high: INTEGER] OF INTEGER): INTEGER; VAR i, s: INTEGER;
           PROCEDURE Add; BEGIN s := s + v[i] * (high - low) END;
         BEGIN FOR i := low TO high DO Add; Sum := s END;
         PROCEDURE Fill(VAR a: ARRAY [r0..r1: INTEGER; c0..c1: INTEGER] OF INTEGER); VAR i, j: INTEGER;
         BEGIN
           FOR i := r0 TO r1 DO BEGIN FOR j := c0 TO c1 DO a[i, j] := 10 * i + j; WRITE(Sum(a[i]):4) END;
           a[r0] := a[r1]
         END;
         BEGIN Fill(m); WRITE(m[1, 1]:3) END.",
        "  60 120 21",
    );
}

#[test]
fn a_conformant_value_is_a_copy() {
    prints(
        "VAR s: PACKED ARRAY [1..2] OF CHAR;
         PROCEDURE Say(t: PACKED ARRAY [one..n: INTEGER] OF CHAR); VAR i: INTEGER;
         BEGIN t[n] := '!'; FOR i := one TO n DO WRITE(t[i]) END;
         PROCEDURE Pass(PROCEDURE P(t: PACKED ARRAY [one..n: INTEGER] OF CHAR)); BEGIN P('three') END;
         BEGIN s := 'ab'; Say(s); Say('four'); Pass(Say); WRITE(s) END.",
        "a!fou!thre!ab",
    );
}

#[test]
fn a_conformant_array_is_checked_against_its_argument() {
    fails(
        "VAR a: ARRAY [1..3] OF REAL; PROCEDURE P(VAR v: ARRAY [l..h: INTEGER] OF REAL); BEGIN v[h + 1] := 0 END;
         BEGIN P(a) END.",
        Code::IndexRange,
    );
}

#[test]
fn the_bounds_of_a_conformant_array_must_fit_their_type() {
    fails(
        "TYPE digit = 1..9; VAR a: ARRAY [0..3] OF REAL;
         PROCEDURE Narrow(VAR v: ARRAY [l..h: digit] OF REAL); BEGIN END;
         PROCEDURE Wide(VAR v: ARRAY [l..h: INTEGER] OF REAL); BEGIN Narrow(v) END;
         BEGIN Wide(a) END.",
        Code::ValueRange,
    );
}

#[test]
fn goto_out_of_recursion() {
    prints(
        "LABEL 1; VAR n: INTEGER;
         FUNCTION Dive(depth: INTEGER): INTEGER;
         BEGIN IF depth = 0 THEN GOTO 1; Dive := Dive(depth - 1); WRITE('x') END;
         BEGIN 1: n := n + 1; IF n < 4 THEN n := 100 + Dive(50); WRITE(n:1) END.",
        "4",
    );
}

#[test]
fn goto_finds_the_activation_that_passed_the_routine() {
    prints(
        "PROCEDURE Level(n: INTEGER; PROCEDURE Leave); LABEL 9;
           PROCEDURE Here; BEGIN GOTO 9 END;
         BEGIN
           IF n = 4 THEN Leave ELSE IF n = 2 THEN Level(n + 1, Here) ELSE Level(n + 1, Leave);
           WRITE('r'); 9: WRITE(n:1)
         END;
         PROCEDURE Never; BEGIN END;
         BEGIN Level(1, Never) END.",
        "2r1",
    );
}

#[test]
fn goto_out_of_a_write_keeps_what_came_before() {
    prints("LABEL 1; FUNCTION F: CHAR; BEGIN F := 'f'; GOTO 1 END; BEGIN WRITE('a', F, 'b'); 1: END.", "a");
}

#[test]
fn deep_recursion() {
    prints(
        "FUNCTION Sum(n: INTEGER): INTEGER; VAR a: ARRAY [1..2] OF INTEGER;
         BEGIN a[2] := n; IF n > 0 THEN Sum := Sum(n - 1) + a[2] END;
         BEGIN WRITE(Sum(100000):1) END.",
        "5000050000",
    );
}

#[test]
fn endless_recursion() {
    let outcome = program("PROCEDURE P; BEGIN P END; BEGIN P END.").run(crate::common::JIT);
    assert_eq!(outcome.diagnostic.unwrap().code, Code::StackLimit);
}

//! Vector loops give what scalar loops do, on the model and in every kind of SIMD that this computer has:
//! at every length, with every operation, with more values than registers, and where a lane fails.

use crate::common::{JIT, Way, job};
use mpas::compile::Destination;
use mpas::ir::UnaryOp;
use mpas::isa::Simd;
use mpas::isa::{Frequency, Inst, VectorInst};
use mpas::transform::{Choices, Level, Transform};

/// Runs `body` as a loop of every length up to 40, after `setup`, and prints all the arrays each time.
fn program(setup: &str, head: &str, body: &str) -> String {
    format!(
        "PROGRAM t; TYPE reals = ARRAY [0..130] OF REAL; integers = ARRAY [0..130] OF INTEGER;
        VAR x, y, z: reals; a, b, c: integers; m: ARRAY [1..20] OF reals; i, j, n, k: INTEGER; s: REAL; h: INTEGER;
        BEGIN
          FOR n := 0 TO 40 DO BEGIN
            {{$SCALAR}} FOR i := 0 TO 130 DO BEGIN
              x[i] := i / 3 - 9.1; y[i] := 1 + i MOD 7; a[i] := i * 37 MOD 101 - 50; b[i] := 9 - i;
              {{$SCALAR}} FOR j := 1 TO 20 DO m[j, i] := j + i / 8
            END;
            k := 3; s := 1.5; {setup};
            FOR i := {head} DO BEGIN {body} END;
            WRITE(s, k, j, i); s := 0; h := 0;
            FOR i := 0 TO 130 DO BEGIN s := s / 2 + x[i] + z[i] + m[20, i]; h := (h * 31 + c[i] MOD 1000003) MOD 1000003 END;
            WRITELN(s, h)
          END
        END."
    )
}

fn check(setup: &str, head: &str, body: &str) -> crate::common::Outcome {
    let job =
        job(&program(setup, head, body)).choose(Choices::new(&[Transform::StripMining, Transform::GatherScatter], &[]));
    // Before scalar optimisation, which drops a vector loop that constants show will never be chosen.
    let executable =
        job.checked(Way::native(Simd::Portable, 1)).1.lower(Destination::Host(Simd::Portable), Level::Full);
    let mut lines = executable.codes.values().flat_map(|code| &code.lines);
    assert!(lines.any(|line| matches!(line.inst, Inst::VectorLoop(_))), "{body} is not vectorised");
    let expected = job.run(JIT.as_written());
    let native = Simd::available().into_iter().map(|simd| job.run(Way::native(simd, 1)));
    for outcome in native.chain([job.clone().set("VECTOR(length = 5)").modelled()]) {
        assert_eq!((&outcome.output, &outcome.report), (&expected.output, &expected.report), "{body}");
    }
    expected
}

#[test]
fn every_operation() {
    for body in [
        "z[i] := (x[i] + y[i]) * s - x[i] / y[i]",
        "z[i] := SQRT(ABS(x[i])) - SQR(-y[i]) + a[i] + i",
        "c[i] := a[i] * b[i] - ABS(a[i]) + SQR(-b[i]) + SUCC(i) - PRED(k)",
        "c[i] := (a[i] AND b[i]) OR (NOT a[i] XOR k)",
        "c[i] := a[i] DIV 4 + a[i] MOD 8 + b[i] DIV 1 + a[i] SHR 59 + TRUNC(x[i]) + TRUNC(y[i] * 1e15)",
        "c[i] := a[i] DIV 7 + a[i] MOD 6 + (a[i] * 1000003) DIV (b[i] * 2 + 1) + a[i] MOD i + ROUND(x[i] * 1.5)",
        "c[i] := a[i] SHL (3 * i - 9) + a[i] SHR b[i] MOD 5 + MIN(a[i], b[i]) - MAX(i, k); z[i] := MAX(x[i], MIN(y[i], s))",
        "c[i] := 7; z[i] := s; x[i] := z[i] + c[i] + x[i + 1]",
    ] {
        assert_eq!(check("", "1 TO n", body).report, "");
        assert_eq!(check("", "n DOWNTO 1", &body.replace("i + 1", "i - 1")).report, "");
    }
}

/// From 64 iterations on, a first short strip brings the stores to the start of a cache line.
#[test]
fn long_loops() {
    for body in [
        "z[i] := x[i] * s + z[i + 1]",
        "c[i] := a[i] * b[i]; k := k XOR a[i]",
        "k := k + a[i]; c[i] := k",
        "k := k XOR a[i]; c[i] := k",
        "IF a[i] > 9 THEN z[i] := x[i]; c[i] := a[i] * b[i] + c[i]; IF c[i] < 0 THEN s := x[i]",
    ] {
        // Some strip is in doubt: the short first one, the last, or one between.
        let setup =
            "a[n] := 1 SHL 40; IF ODD(n) THEN a[n MOD 9 + n MOD 3] := 1 SHL 35 ELSE a[3 * n - n MOD 7] := 1 SHL 35";
        assert_eq!(check(setup, "n MOD 9 TO 3 * n", body).report, "");
        assert_eq!(check(setup, "3 * n DOWNTO n MOD 9", &body.replace("i + 1", "i")).report, "");
    }
}

/// AVX-512 shifts or transposes these out of fewer loads, unless the loop changes their array.
#[test]
fn neighbouring_loads() {
    for body in [
        "z[i] := x[i - 1] * 3 + x[i + 1] - y[i] * y[i + 1]",
        "z[i] := x[i - 2] - 2 * x[i - 1] + 3 * x[i] + 5 * x[i + 2] + 7 * x[i + 5] - x[i + 6] * x[i + 9]",
        "x[i] := y[i - 1] + y[i]; IF y[i + 1] > 3 THEN z[i] := y[i - 2] + x[i - 1] ELSE z[i] := y[i - 1]",
        "x[i - 2] := x[i - 1] + x[i + 1]; c[i] := a[i - 1] * a[i + 1] + a[i - 1]; k := k XOR a[i]",
        "z[i] := m[1, i - 1] * m[1, i] - m[2, i - 1] * m[2, i] + m[3, i - 1] * m[3, i] - m[4, i - 1] * m[4, i]
           + m[5, i - 1] * m[5, i] - m[6, i - 1] * m[6, i] + m[20 - k, i - 1] * m[20 - k, i]",
    ] {
        assert_eq!(check("a[n] := 1 SHL 40", "2 + n MOD 9 TO 3 * n", body).report, "");
    }
    let columns = "z[i] := m[i, k] - 2 * m[i, k + 1] + m[i, k + 2] / m[i, k + 3] + m[i, k + 4] * x[4 * i + 1]
        + x[4 * i] / x[4 * i + 3] - x[4 * i + 2] * y[i - 1] + y[i + 1]";
    assert_eq!(check("k := n", "1 + n MOD 3 TO n DIV 2", columns).report, "");
}

/// With AVX-512, the scalar copy of such a loop is compiled only if it is going to fail.
#[test]
fn a_kernel_of_plain_reals_runs_short_loops_too() {
    let body = "z[i] := x[i] + x[i + 1] * y[i + 95] - m[3, i] / y[i]; m[20, i] := SQRT(y[i])";
    assert!(check("", "1 TO n", body).report.contains("131"));
    assert!(check("y[21] := 0", "1 TO n", body).report.contains("/ 0.0"));
    let is_put_off = |simd| {
        let way = Way::native(simd, 1);
        let executable = job(&program("", "1 TO n", body)).checked(way).1.build(way.destination, Level::Full);
        let is_root = |inst: &Inst| matches!(inst, Inst::Unary { op: UnaryOp::Sqrt, .. });
        let mut roots = executable.codes.values().flat_map(|code| &code.lines).filter(|line| is_root(&line.inst));
        roots.all(|line| line.frequency == Frequency::Doomed)
    };
    assert_eq!([Simd::Avx512, Simd::Avx2].map(is_put_off), [true, false]);
}

#[test]
fn a_gather_with_little_arithmetic_stays_scalar() {
    let is_vector = |body| {
        let way = Way::native(Simd::Avx512, 1);
        let executable = job(&program("", "1 TO 3 * n", body)).checked(way).1.lower(way.destination, Level::Full);
        executable.codes.values().flat_map(|code| &code.lines).any(|line| matches!(line.inst, Inst::VectorLoop(_)))
    };
    assert_eq!(
        ["z[c[i]] := x[i]", "z[i] := x[c[i]]", "z[i] := x[c[i]] * y[i] + SQR(y[i] - s) * x[i]"].map(is_vector),
        [false, false, true]
    );
}

/// Division is shorter for numbers that are known to be small and not negative.
#[test]
fn operations_on_known_ranges() {
    let body = "c[i] := i DIV 4 + i MOD 7 + (a[i] + 50) DIV 3 + (a[i] + 49) DIV 8 + (a[i] + 49) MOD 5
        + (i * 9000000 MOD 1000000007) DIV 11 + ABS(a[i]) MOD (1 + i) + MIN(a[i], 9) DIV 2; z[i] := x[i] / 8";
    assert_eq!(check("", "1 TO n", body).report, "");
}

#[test]
fn masks_and_temporaries() {
    for body in [
        "s := x[i] + y[i]; z[i] := s * s; x[i] := s",
        "IF x[i] > 0 THEN z[i] := SQRT(x[i]) ELSE IF x[i] <= -5 THEN z[i] := s ELSE c[i] := i",
        "k := a[i]; IF k < 0 THEN k := -k; c[i] := k",
        "IF (b[i] <> 0) AND (a[i] / b[i] >= 1) OR ODD(i) THEN c[i] := 1 ELSE z[3 * i] := 2",
        "IF x[i] = y[i] THEN s := 1 ELSE s := y[i]; z[i] := s; z[i] := z[i] + 1",
        "IF i > 50 THEN BEGIN c[i] := MAXINT * k; z[i] := x[1000 * k] END",
        "IF i > 3 THEN z[i - 4] := x[i]",
        "IF x[i] > 1 THEN x[i] := 1 ELSE IF x[i] < -5 THEN x[i] := -5; z[i] := x[i]",
        "IF a[i] > 9 THEN c[i] := a[i] ELSE IF a[i] = 0 THEN c[i] := c[i] + 1 ELSE c[i] := 100 DIV a[i]",
        "IF a[i] > 45 THEN z[i] := SIN(x[i]) + a[i] MOD i; x[i] := SIN(x[i]) + a[i] MOD i",
        "IF a[i] > -40 THEN IF b[i] < 5 THEN IF x[i] < 3 THEN IF y[i] > 1 THEN IF ODD(a[i]) THEN IF a[i] < 30 THEN
           c[i] := 1 ELSE c[i] := i ELSE z[i] := 1 ELSE z[i] := 2 ELSE x[i] := 3 ELSE x[i] := 4 ELSE c[i] := 5",
        "CASE a[i] MOD 7 OF 0: z[i] := 1; 1, 3..5: c[i] := i; ELSE x[i] := s END",
    ] {
        assert_eq!(check("", "1 TO n", body).report, "");
        assert_eq!(check("", "n DOWNTO 1", body).report, "");
    }
}

#[test]
fn gathers_and_scatters() {
    for body in [
        "z[i] := x[a[i] + 50] + m[1 + ABS(b[i]) AND 15, i]",
        "c[ABS(a[i]) AND 7] := i",
        "k := a[i]; IF k >= 0 THEN z[k] := x[2 * k]",
        "IF i < 11 THEN z[i * i] := x[b[1] + i]",
    ] {
        assert_eq!(check("", "1 TO n", body).report, "");
        assert_eq!(check("", "n DOWNTO 1", body).report, "");
    }
}

#[test]
fn a_recurrence_in_strips() {
    assert_eq!(check("", "30 TO 3 * n", "x[i] := x[i - 30] * 0.5 + y[i]").report, "");
    assert_eq!(check("", "2 * n DOWNTO 1", "IF a[i] > 0 THEN c[i] := c[i + 41] + i").report, "");
}

#[test]
fn what_a_register_holds_is_not_loaded_again() {
    let job = job(&program("", "1 TO n", "z[i] := x[i] + y[i]; z[i] := z[i] * x[i]; m[20, i] := z[i]"));
    let executable = job.set("VECTOR ON").analyse().1.ok().unwrap().build(Destination::Model, Level::Full);
    let count = |test: fn(&Inst) -> bool| {
        executable.codes.values().flat_map(|code| &code.lines).filter(|line| test(&line.inst)).count()
    };
    assert_eq!(count(|inst| matches!(inst, Inst::Vector(VectorInst::Load { .. }))), 2);
    assert_eq!(count(|inst| matches!(inst, Inst::Vector(VectorInst::Store { .. }))), 2);
}

#[test]
fn a_store_in_one_field_leaves_the_others_in_their_registers() {
    let job = job("PROGRAM t; VAR r: ARRAY [0..40] OF RECORD x, v, w: REAL END; i: INTEGER;
        BEGIN
          {$SCALAR} FOR i := 0 TO 40 DO BEGIN r[i].x := i MOD 5; r[i].v := 2 - i MOD 7 END;
          FOR i := 1 TO 39 DO BEGIN
            r[i].v := r[i].v - 1; r[i].x := r[i].x + r[i].v; r[i].w := r[i].v * r[i + 1].w;
            IF r[i].x < 0 THEN r[i].v := -r[i].v
          END;
          FOR i := 0 TO 40 DO WRITE(r[i].x, r[i].v, r[i].w)
        END.");
    let executable = job.clone().set("VECTOR ON").analyse().1.ok().unwrap().build(Destination::Model, Level::Full);
    let lines = executable.codes.values().flat_map(|code| &code.lines);
    assert_eq!(lines.filter(|line| matches!(line.inst, Inst::Vector(VectorInst::Load { .. }))).count(), 3);
    assert_eq!(job.everywhere().report, "");
}

#[test]
fn a_loop_through_an_array_of_pointers_is_planned() {
    let source = "PROGRAM t; TYPE cell = RECORD n: INTEGER; v: ARRAY [1..2] OF INTEGER END;
        VAR cells: ARRAY [1..20] OF ^cell; a: ARRAY [1..20] OF INTEGER; i: INTEGER;
        BEGIN
          FOR i := 1 TO 20 DO BEGIN NEW(cells[i]); cells[i]^.n := i END;
          FOR i := 1 TO 20 DO BEGIN a[i] := 2 * i; cells[i]^.v[2] := cells[i]^.n + a[i] END;
          WRITE(cells[7]^.v[2]:1)
        END.";
    assert_eq!(job(source).everywhere().output, "21");
}

#[test]
fn totals_and_last_values() {
    for body in [
        "k := k + a[i]; j := j XOR b[i]; IF x[i] * a[i] < s THEN s := x[i] * a[i]",
        "IF a[i] > 0 THEN k := k - b[i]; c[i] := k",
        "IF a[i] >= k THEN BEGIN j := i; k := a[i] END ELSE c[i] := k",
        "IF x[i] * a[i] > s THEN BEGIN s := x[i] * a[i]; j := i END",
        "IF a[i] > 20 THEN BEGIN k := k + 1; z[k] := x[i] END ELSE IF a[i] < -40 THEN j := 7",
        "IF a[i] > 40 THEN s := x[i] ELSE IF a[i] < -45 THEN s := y[i]",
    ] {
        assert_eq!(check("", "1 TO n", body).report, "");
        assert_eq!(check("a[n DIV 2] := 1 SHL 60", "n DOWNTO 1", body).report, "");
    }
}

#[test]
fn a_maximum_keeps_the_first_zero_and_passes_over_what_is_no_number() {
    let setup = "s := -99; x[3] := 1e308 * y[2]; x[3] := x[3] - x[3]; x[n DIV 2] := 0 * x[1]; x[n DIV 3] := 0";
    for body in ["IF x[i] > s THEN s := x[i]", "IF s < x[i] THEN BEGIN s := x[i]; k := i END", "s := MAX(s, x[i])"] {
        for head in ["1 TO n MOD 27", "n MOD 27 DOWNTO 1"] {
            assert_eq!(check(setup, head, body).report, "");
        }
    }
}

/// Every size of argument, and those around the multiples of pi / 4 and ln 2 / 2, where the methods change.
#[test]
fn the_functions_give_the_digits_of_scalar_code() {
    let rounds = std::env::var("MPAS_SEEDS").unwrap_or("40".to_owned());
    let source = format!(
        "PROGRAM t; CONST n = 512; VAR x: ARRAY [1..n] OF REAL; y, z: ARRAY [1..5, 1..n] OF REAL;
          i, f, round, seed, wrong: INTEGER; r: REAL;
        BEGIN
          FOR round := 1 TO {rounds} DO BEGIN
            FOR i := 1 TO n DO BEGIN
              seed := (seed * 48271 + 11) MOD 2147483647; r := seed / 1073741823.7 - 1;
              CASE round MOD 8 OF
                0: x[i] := r * EXP(round MOD 61 - 45);
                1: x[i] := (i - n DIV 2) * ARCTAN(1) + r * EXP(-round MOD 31 - (seed MOD 9));
                2: x[i] := (i MOD 9 - 4) * LN(2) / 2 + r * EXP(round MOD 23 - 30);
                3: x[i] := (i MOD 64) / 16;
                ELSE x[i] := r * (1 SHL (round MOD 11))
              END
            END;
            FOR i := 1 TO n DO y[1, i] := EXP(x[i]);
            FOR i := 1 TO n DO IF x[i] <> 0 THEN y[2, i] := LN(ABS(x[i])) ELSE y[2, i] := 0;
            FOR i := 1 TO n DO y[3, i] := SIN(x[i]);
            FOR i := 1 TO n DO y[4, i] := COS(x[i]);
            FOR i := 1 TO n DO y[5, i] := ARCTAN(x[i]);
            {{$SCALAR}} FOR i := 1 TO n DO BEGIN
              z[1, i] := EXP(x[i]); z[3, i] := SIN(x[i]); z[4, i] := COS(x[i]); z[5, i] := ARCTAN(x[i]);
              IF x[i] <> 0 THEN z[2, i] := LN(ABS(x[i])) ELSE z[2, i] := 0;
              FOR f := 1 TO 5 DO IF y[f, i] <> z[f, i] THEN BEGIN wrong := wrong + 1; IF wrong < 9 THEN WRITELN(f, x[i]) END
            END
          END;
          WRITE(wrong:1)
        END."
    );
    for simd in Simd::available() {
        assert_eq!(job(&source).run(Way::native(simd, 1)).output, "0", "{simd:?}");
    }
}

/// Each way to give an element a large value must bring the checks back.
#[test]
fn only_arrays_that_are_sure_to_be_small_go_unchecked() {
    for (spoil, fails) in [
        ("k := a[1] * 99; IF k > 255 THEN k := 255; a[9] := k", false),
        ("k := MAXINT - a[2]; IF k < 255 THEN k := 255; a[9] := k", true),
        ("k := 1; Grow(k); a[9] := k", true),
        ("k := 1; a[9] := Raise + k", true),
        ("k := 1; FOR i := 1 TO 63 DO BEGIN a[9] := k; k := k + k MOD (1 SHL 62) END", true),
        ("k := 1; 1: a[9] := k; IF k = 1 THEN BEGIN k := MAXINT; GOTO 1 END", true),
        ("k := 1; IF a[1] > 0 THEN WHILE k < 9 DO k := MAXINT; a[9] := k", true),
        ("Grow(a[9])", true),
        ("READ(a[9])", true),
        ("b[9] := MAXINT; a := b", true),
        ("b[9] := MAXINT; UNPACK(b, a, 1)", true),
        ("FORK pipe := MAXINT; a[9] := pipe", true),
        ("FOR k := MAXINT TO MAXINT DO a[9] := k", true),
    ] {
        let source = format!(
            "PROGRAM t; LABEL 1; VAR a, b: ARRAY [1..40] OF INTEGER; i, k: INTEGER; pipe: CHANNEL OF INTEGER;
            PROCEDURE Grow(VAR x: INTEGER); BEGIN x := MAXINT END;
            FUNCTION Raise: INTEGER; BEGIN k := MAXINT; Raise := 0 END;
            BEGIN FOR i := 1 TO 40 DO a[i] := i * i MOD 256; {spoil}; {}
              FOR i := 1 TO 40 DO b[i] := a[i] + a[i]; WRITE(b[9])
            END.",
            if spoil.contains("GOTO") { "" } else { "1:" }
        );
        let outcome = job(&source).input(i64::MAX.to_string()).run(Way::native(Simd::best(), 1));
        assert_eq!(outcome.report.contains("overflow"), fails, "{spoil}");
    }
}

#[test]
fn a_loop_that_no_array_bounds_runs_in_several_calls() {
    let source =
        "PROGRAM t; VAR i, sum: INTEGER; BEGIN FOR i := 1 TO 9000001 DO sum := sum + i MOD 7; WRITE(sum:1) END.";
    assert_eq!(job(source).run(Way::native(Simd::best(), 1)).output, "27000000");
}

/// Quarters add up exactly in any order, so `--fast-math` must print the same too.
#[test]
fn reductions() {
    let source =
        "PROGRAM t; VAR x: ARRAY [1..1300] OF REAL; i, n, bits, count: INTEGER; sum, product, most, least: REAL;
        BEGIN
          FOR i := 1 TO 1300 DO x[i] := (i * 37 MOD 101 - 50) / 4;
          FOR n := 0 TO 20 DO BEGIN
            sum := 1; product := 3; bits := -1; most := -99; least := 99;
            FOR i := n * 61 DOWNTO 1 DO BEGIN
              sum := sum - x[i] + 0.5; bits := bits AND NOT (i * 4);
              IF x[i] > most THEN most := x[i];
              IF least >= x[i] + i THEN least := x[i] + i;
              IF x[i] > 12 THEN BEGIN count := count + 2; product := product * 0.5 END
            END;
            WRITELN(sum, product, most, least, bits, count, i)
          END
        END.";
    let job = job(source).choose(Choices::new(&[Transform::Reduction], &[]).with_fast_math(true));
    assert_eq!(job.everywhere().report, "");
}

#[test]
fn strides() {
    let heavy = "SQRT(SQRT(SQR(SQR(y[i])) + 1) * 2 + 3) * 4 + SQR(y[i] + 5) * 6 + 7";
    for place in ["z[3 * i + 1] := x[i]", "z[i] := x[k * i]", "z[100 - 2 * i] := s", "z[i] := x[41 - i]"] {
        assert_eq!(check("", "1 TO n", &format!("{place} + {heavy}")).report, "");
    }
}

#[test]
fn more_values_than_registers() {
    // Nested to the right, every left operand stays live; and each has a stream and a constant of its own.
    let nested =
        (1..40).fold("y[i]".to_owned(), |inner, n| format!("(m[{} + k - 3, i + {n}] * {n}.5 - {inner})", 1 + n % 19));
    assert_eq!(check("", "1 TO n", &format!("z[i] := {nested} + i")).report, "");
}

#[test]
fn lanes_beyond_the_fast_sequence() {
    let body = "x[i] := x[i] + 1; c[i] := a[i] * b[i]; z[i] := a[i]";
    assert_eq!(check("a[n DIV 2] := 1 SHL 40; a[n] := -(1 SHL 55) - 1", "1 TO n", body).report, "");
    let masked = "s := x[i]; x[i] := 0; IF s < 0 THEN BEGIN z[i] := s; c[i] := a[i] * b[i] END ELSE z[i] := -s";
    assert_eq!(check("a[n DIV 2] := 1 SHL 40", "1 TO n", masked).report, "");
    let sums = "c[i] := a[i] + a[i + 1] - 2 * a[i + 2] + b[i] + ABS(a[i] - k)";
    assert_eq!(check("a[n] := 1 SHL 47; a[n DIV 2] := -(1 SHL 60)", "1 TO n", sums).report, "");
    assert_eq!(check("a[n] := 1 SHL 31; a[n DIV 2] := -(1 SHL 31)", "1 TO n", body).report, "");
}

#[test]
fn a_failing_lane_is_reported_with_its_values() {
    for (setup, body, message) in [
        ("a[19] := MAXINT", "c[i] := a[i] + 1", "9223372036854775807 + 1"),
        ("a[21] := -MAXINT", "c[i] := a[i] - k", "-9223372036854775807 - 3"),
        ("a[17] := -MAXINT - 1", "c[i] := ABS(a[i])", "ABS(-9223372036854775808)"),
        ("a[12] := MAXINT", "c[i] := a[i] * b[i]", "9223372036854775807 * -3"),
        ("y[33] := 0", "x[i] := 2; z[i] := 1 / y[i]", "1.0 / 0.0"),
        ("y[20] := 0", "z[i] := 1; s := 1 / y[i]", "1.0 / 0.0"),
        ("", "IF i = 9 THEN c[i] := MAXINT * k", "9223372036854775807 * 3"),
        ("a[30] := 81", "z[i] := x[a[i] + 50]", "131"),
        ("a[9] := -51", "z[a[i] + 50] := 1", "-1"),
        ("y[8] := 1e30", "c[i] := TRUNC(y[i])", "TRUNC"),
        ("a[25] := MAXINT", "c[i] := b[i] - b[i] + 1 + a[i] - i", "1 + 9223372036854775807"),
        ("y[8] := 0", "z[i] := LN(y[i])", "LN"),
        ("", "c[i] := a[i] DIV b[i]", "DIV 0"),
        ("", "c[i] := a[i] MOD b[i]", "MOD 0"),
        ("", "CASE i OF 1..30: c[i] := 1 END", "31"),
        ("a[20] := MAXINT - 300; a[21] := 500; a[22] := -MAXINT", "k := k + a[i]", "+ 500"),
        ("a[20] := MAXINT - 300; a[21] := 500; a[22] := -MAXINT", "k := k + a[i]; c[i] := k", "+ 500"),
        ("k := MAXINT - 20", "c[i] := i + k", "21 + 9223372036854775787"),
        ("s := 0", "z[i] := x[i] / s", "/ 0.0"),
        ("y[8] := -4", "z[i] := SQRT(y[i])", "-4.0"),
        ("", "z[i] := x[i + 100]", "131"),
    ] {
        let report = check(setup, "1 TO n", body).report;
        assert!(report.contains(message), "{report}");
    }
}

//! What the report says, and the program that is printed. Each snapshot shows a loop above both.

use super::{AUTO, enabling};
use crate::common::{JIT, Job, Way, job};
use mpas::isa::Simd;
use mpas::report;
use mpas::transform::{Choices, Transform};

/// One line, so that the text under test starts at line 2.
const DECLARATIONS: &str = "PROGRAM T; ARCHITECTURE SHARED(8); CONST n = 100; VAR a, b, c, d, t: ARRAY [-9..999] OF REAL; \
    u, v: ARRAY [0..101, 0..101] OF REAL; ix: ARRAY [1..n] OF INTEGER; i, j, k, m: INTEGER; s, x: REAL;";

/// `text` is statements, or declarations and then the main program's `BEGIN` at the start of a line.
fn program(text: &str) -> Job {
    job(&format!("{DECLARATIONS}{}\n{text}\n\nEND.", if text.contains("\nBEGIN") { "" } else { " BEGIN" }))
}

/// The headlines and the decisions of the report, and the main program if that has changed.
fn report(text: &str, job: Job, way: Way) -> String {
    let (nests, sources) = job.planned(way);
    let full = report::loops::text(&nests, &sources, false);
    let is_wanted =
        |part: &&str| ["test.mpas", "  Transformations", "  Expected gain"].iter().any(|it| part.starts_with(it));
    let parts: Vec<&str> = full.split("\n\n").filter(is_wanted).collect();
    let printed = job.emitted(way);
    let is_parallel = nests.iter().any(|nest| !nest.speedups.is_empty());
    let main = printed.source().rsplit_once("\nBEGIN\n").filter(|_| is_parallel).map_or("", |parts| parts.1);
    format!("{text}\n\n{}\n\n{}", parts.join("\n"), main.trim_end_matches("END.\n"))
}

macro_rules! reports {
    ($($name:ident $(with $choices:expr)? => $text:expr;)*) => {$(
        #[test]
        fn $name() {
            let text = report($text, program($text).choose([$($choices,)? AUTO][0]), JIT);
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
        }
    )*};
}

const GRID: &str = "FOR i := 1 TO n DO\n  FOR j := 1 TO n DO\n    ";

reports! {
    doall => "FOR i := 1 TO n DO a[i] := b[i] + c[i]";
    unknown_length => "FOR i := m DOWNTO 1 DO a[i] := b[i] + c[i];\nWRITE(i)";
    too_little_work => "FOR i := 1 TO 4 DO a[i] := 0";
    recurrence => "FOR i := 1 TO n DO a[i] := a[i - 1] + b[i]";
    assumed => "FOR i := 1 TO n DO a[ix[i]] := b[i];\n{$INDEPENDENT} FOR i := 1 TO n DO a[ix[i]] := b[i]";
    last_values => "FOR i := 1 TO n DO BEGIN\n  s := a[i] * 2;\n  IF s > 1 THEN k := i\nEND;\nWRITE(s, k)";
    scratch_array => "FOR i := 1 TO n DO BEGIN\n  t[0] := 0;\n  FOR j := 1 TO n DO t[j] := t[j - 1] + u[i, j];\n  \
        FOR j := 1 TO n DO v[i, j] := t[n - j]\nEND";
    count_and_maximum => "FOR i := 1 TO n DO BEGIN\n  IF a[i] > 0 THEN k := k + 1;\n  s := MAX(s, ABS(SIN(a[i])))\nEND";
    watched_sum => &format!("{GRID}k := k + ix[j] * i");
    sum_that_cannot_be_repeated => "FOR i := 1 TO n DO BEGIN\n  k := k + ix[i];\n  ix[i] := 0\nEND";
    sum_of_reals => "FOR i := 1 TO n DO s := s + a[i]";
    sum_with_fast_math with AUTO.with_fast_math(true) => "FOR i := 1 TO n DO s := s + a[i] * b[i]";
    triangle => "FOR i := 1 TO n DO\n  FOR j := 1 TO i DO u[i, j] := 0";
    guided => "{$SCHEDULE guided 2} FOR i := 1 TO n DO\n  WHILE a[i] > 1 DO a[i] := a[i] / 2";
    subscript_in_a_temporary => "FOR i := 0 TO 9 DO\n  FOR j := 1 TO 10 DO BEGIN\n    k := 10 * i + j;\n    a[k] := SIN(a[k])\n  END";
    pivot_row => "FOR i := 1 TO n DO\n  FOR j := 1 TO n DO u[i, j] := u[i, j] + v[i, k] * u[k, j]";
    columns => &format!("{GRID}u[i, j] := u[i - 1, j] + 1");
    coalescing => "FOR i := 1 TO 3 DO\n  FOR j := 1 TO n DO u[i, j] := SQRT(v[i, j])";
    alignment => "FOR i := 1 TO n DO BEGIN\n  a[i] := b[i] + c[i];\n  d[i] := a[i - 1]\nEND";
    wavefront => &format!("{GRID}u[i, j] := (u[i - 1, j] + u[i, j - 1] + u[i + 1, j] + u[i, j + 1]) / 4");
    skewed_wavefront => &format!("{GRID}u[i, j] := SIN(u[i - 1, j + 1] + u[i, j - 1])");
    doacross => "FOR i := 1 TO n DO BEGIN\n  x := SIN(b[i]) * COS(c[i]) * EXP(d[i]);\n  a[i] := a[i - 1] + a[i - 2] + x;\n  \
        t[i] := SIN(a[i - 3])\nEND";
    all_refused with enabling(&Transform::PARALLEL) => &format!("{GRID}a[ix[j]] := a[j] + 1");
    output => "FOR i := 1 TO n DO BEGIN\n  a[i] := SIN(i);\n  WRITE(a[i])\nEND";
    shared_index => "FUNCTION F: REAL; VAR bit: 0..1; BEGIN F := b[i] END;\nBEGIN\nFOR i := 1 TO n DO a[i] := F";
    in_a_child => "FORALL i := 1 TO n DO\n  FOR j := 1 TO n DO u[i, j] := 0";
    recursion => "PROCEDURE P(depth: INTEGER); VAR i: INTEGER;\n  BEGIN FOR i := 1 TO depth DO P(depth - 1) END;\nBEGIN P(9)";
    waiting_for_a_child => "FORK k := 1;\nFOR i := 1 TO n DO BEGIN\n  WHILE k = 0 DO;\n  a[i] := 1\nEND";
}

#[test]
fn multicomputer() {
    let text = "FOR i := 1 TO n DO a[i] := b[i] + c[i]";
    let text = report(text, program(text).set("ARCHITECTURE RING(8)").choose(AUTO), JIT);
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
}

#[test]
fn threads() {
    let text = "FOR k := 1 TO 50 DO\n  FOR i := 1 TO m DO\n    FOR j := 1 TO m DO BEGIN\n      \
        x := SIN(u[j, i] + k);\n      u[j, i] := x * x\n    END";
    let text = report(text, program(text), Way::native(Simd::Portable, 2));
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
}

#[test]
fn json_describes_a_nest_whether_or_not_it_is_made_parallel() {
    for (text, expected) in [
        ("FOR i := 1 TO 2 DO a[i] := 0", "doall"),
        ("FOR i := 1 TO n DO BEGIN s := a[i]; b[i] := s END", "doall"),
        ("FOR i := 1 TO n DO k := k + ix[i]", "doall"),
        ("FOR i := 1 TO n DO BEGIN a[i] := b[i]; d[i] := a[i - 1] END", "doacross"),
        ("FOR i := 1 TO n DO a[ix[i]] := b[i]", "none"),
        ("FOR i := 1 TO n DO BEGIN a[i] := b[i]; a[i + 2] := a[i] * d[i] END", "doacross"),
        ("FOR i := 1 TO n DO a[i] := a[i] / a[m]", "doacross"),
        ("WHILE s < 1 DO FOR i := 1 TO n DO a[i] := 0", "doall"),
        ("FOR i := 1 TO n DO a[i] := a[i - 3] * 3", "doacross"),
        ("FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := u[i - 1, j] + u[i, j - 1]", "doacross"),
        ("FOR i := 1 TO n DO a[i] := a[i - 1] * 3", "none"),
        ("FOR i := 1 TO n DO BEGIN a[i] := b[i - 1] + 1; b[i] := a[i] END", "none"),
        ("FOR i := 1 TO n DO s := s + a[i]", "none"),
        ("FOR i := 1 TO n DO WRITE(i)", "none"),
    ] {
        for choices in [Choices::NONE, AUTO] {
            let (nests, sources) = program(text).choose(choices).planned(JIT);
            let json: serde_json::Value = serde_json::from_str(&report::loops::json(&nests, &sources)).unwrap();
            assert_eq!(json["nests"][0]["parallel"], expected, "{text}");
        }
    }
}

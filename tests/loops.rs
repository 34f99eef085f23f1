//! The vectorisation report. Each snapshot shows a loop above what is said about it.

use mpas::compile::{self, Destination, Options};
use mpas::depend::Facts;
use mpas::report;
use mpas::source::Sources;
use mpas::transform::{self, Choices, Level, Memory, Nest, Target, Team, Transform, Vectors};

const MODEL: Target = Target {
    vectors: Vectors::Model(mpas::isa::VectorUnit::USUAL),
    memory: Memory::FLAT,
    team: Team::None,
    level: Level::Full,
    choices: Choices::NONE,
};
const HOST: Target = Target { vectors: Vectors::Host { lanes: 4 }, ..MODEL };

fn choosing(enabled: &[Transform], disabled: &[Transform]) -> Target {
    Target { choices: Choices::new(enabled, disabled), ..MODEL }
}

/// One line, so that the text under test starts at line 2.
const DECLARATIONS: &str = "PROGRAM T; CONST n = 100; TYPE Row = ARRAY [-10..1000] OF REAL; \
    Grid = ARRAY [0..101, 0..101] OF REAL; VAR a, b, c, d, x, y, z: Row; u, v, w: Grid; \
    ix: ARRAY [1..n] OF INTEGER; i, j, k, m, p, q: INTEGER; s: REAL;";

fn plan(source: &str, target: Target) -> (Vec<Nest>, Sources) {
    let mut sources = Sources::default();
    let no_units = |name: &str| Err(format!("no unit {name}"));
    let checked = compile::analyse(&mut sources, "t.mpas", source.as_bytes(), &no_units, &Options::default());
    let mut checked = checked.unwrap_or_else(|errors| panic!("{errors:?}"));
    if let Vectors::Model(unit) = target.vectors {
        (checked.machine.vector, checked.choices) = (Some(unit), target.choices);
        return (checked.optimise(Destination::Model, target.level), sources);
    }
    let facts = Facts::new(&checked.program);
    (transform::optimise(&mut checked.program, &facts, &target), sources)
}

/// `text` is statements, or declarations and then the main program's `BEGIN` at the start of a line.
fn program(text: &str) -> String {
    let opening = if text.contains("\nBEGIN") { "" } else { " BEGIN" };
    format!("{DECLARATIONS}{opening}\n{text}\n\nEND.")
}

fn report(text: &str, target: Target) -> String {
    let (nests, sources) = plan(&program(text), target);
    format!("{text}\n\n{}", report::loops::text(&nests, &sources, false))
}

macro_rules! reports {
    ($($name:ident $(for $target:expr)? => $text:expr;)*) => {$(
        #[test]
        fn $name() {
            let text = report($text, [$($target,)? MODEL][0]);
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
        }
    )*};
}

/// A loop over `i` from 1 to `n`.
fn each(statements: &[&str]) -> String {
    format!("FOR i := 1 TO n DO BEGIN\n  {}\nEND", statements.join(";\n  "))
}

/// Loops over `i` and, inside it, `j`.
fn each_pair(statements: &[&str]) -> String {
    format!("FOR i := 1 TO n DO\n  FOR j := 1 TO n DO BEGIN\n    {}\n  END", statements.join(";\n    "))
}

reports! {
    flow_in_one_iteration => &each(&["a[i] := b[i] + c[i]", "d[i] := a[i]"]);
    forward_flow => &each(&["a[i] := b[i] + c[i]", "d[i] := a[i - 1]"]);
    reordering => &each(&["a[i] := b[i] + c[i]", "d[i] := a[i + 1]"]);
    cycle_of_flows => &each(&["a[i] := b[i - 1] + 1", "b[i] := a[i]"]);
    recurrence_at_a_distance => &each(&["a[i] := a[i - 3] * 3"]);
    three_at_a_time for choosing(&[Transform::StripMining], &[]) => &each(&["a[i] := a[i - 3] * 3"]);
    distant_recurrence => "FOR i := 51 TO 1000 DO\n  a[i] := a[i - 50] * 3";
    maximum => "FOR i := 1 TO m DO\n  IF ix[i] > k THEN k := ix[i]";
    fission => &each(&["a[i] := b[i]", "b[i] := b[i - 1]"]);
    gcd_test => &each(&["x[2 * i + 3] := x[2 * i] * 5"]);
    bounds_test => "FOR i := 5 TO 100 DO\n  a[i - 5] := a[2 * i + 90]";
    distant_flow => &each(&["a[3 * i + 100] := b[i]", "c[i] := a[2 * i - 1]"]);
    crossing_dependences => &each(&["a[6 * i + 3] := b[i]", "c[i] := a[3 * i + 81]"]);
    induction_variable => &format!("j := 2; k := 2;\n{}", each(&["j := j + 5", "a[k] := a[j] + 1", "k := k + 3"]));
    forward_substitution => "p := m + 1; q := m + 2;\nFOR j := 1 TO n DO\n  u[j, p] := u[j - 1, q] * c[j] + 1";
    temporary_on_a_cycle => &each(&["s := a[i] * 2", "b[i] := b[i - 1] + s"]);
    conditional_temporary => &each(&["IF a[i] > 0 THEN BEGIN s := a[i]; b[i] := s END"]);
    maximum_of_reals => &each(&["IF a[i] > s THEN s := a[i]"]);
    fixed_element_with_unknown_bounds => "FOR i := 1 TO m DO\n  a[i] := a[i] / a[m]";
    wrap_around => &each(&["a[i] := b[i] + p + q", "q := p", "p := ix[i]"]);
    two_steps => &each(&["a[k] := b[i]", "k := k + 1", "a[k] := c[i]", "k := k + 1"]);
    both_arms => &each(&["IF (b[i] > 0) AND (c[i] / b[i] < 2) THEN s := b[i] ELSE s := 1", "a[i] := s"]);
    cycle_with_an_anti => &each(&["a[i] := b[i] + c[i]", "d[i] := a[i] + a[i + 1]"]);
    cycle_with_an_output => &each(&["a[i] := b[i] + c[i]", "a[i + 2] := a[i] * d[i]"]);
    reuse_in_one_iteration => &each(&["y[i] := x[i] / s", "x[i] := x[i] + s", "z[i] := y[i] + s", "y[i] := s - y[i]"]);
    temporary => &each(&["s := a[i] + b[i]", "c[i] := s * s", "d[i] := s * 2"]);
    inner_product => &each_pair(&["s := 0", "FOR k := 1 TO n DO s := s + u[i, k] * v[k, j]", "w[i, j] := s"]);
    reduction => &each(&["s := s + a[i]"]);
    reduction_with_fast_math for Target { choices: Choices::NONE.with_fast_math(true), ..MODEL } =>
        "FOR i := 1 TO 1000 DO\n  s := s + a[i] * b[i]";
    sum_of_integers => &each(&["k := k + ix[i]"]);
    maximum_with_its_index => &each(&["IF a[i] > a[k] THEN k := i"]);
    scan => "FOR i := 2 TO n DO\n  ix[i] := ix[i - 1] + i";
    packing => &each(&["IF b[i] > 0 THEN BEGIN\n    d[k] := b[i];\n    k := k + 1\n  END"]);
    counted_while => "WHILE p < q DO BEGIN\n  s := a[p]; a[p] := a[q]; a[q] := s;\n  p := p + 1; q := q - 1\nEND";
    counted_recurrence => "REPEAT\n  a[i] := a[i - 1] / 2;\n  i := i + 1\nUNTIL i > m";
    search => "WHILE (i <= m) AND (a[i] <> s) DO\n  i := i + 1";
    unknown_step => &each(&["a[i] := b[k]", "k := k + m"]);
    rerolling for HOST => &each(&["a[2 * i] := b[2 * i] * s", "a[2 * i + 1] := b[2 * i + 1] * s"]);
    case => &each(&["CASE ix[i] OF\n    1, 2: a[i] := 0;\n    3: a[i] := b[i]\n  END"]);
    unknown_rows => &each(&["u[p, i] := u[q, i - 1]"]);
    triangular_interchange => "FOR i := 2 TO n DO\n  FOR j := 1 TO i - 1 DO\n    a[i] := a[i] - u[j, i] * a[j]";
    reversal for HOST => &each_pair(&["u[j, i] := u[j + 1, i - 1]"]);
    illegal_reversal for choosing(&[Transform::Reversal], &[]) => &each(&["a[i] := a[i + 1]"]);
    illegal_reordering for choosing(&[Transform::Reordering], &[]) => &each(&["a[i] := b[i - 1]", "b[i] := a[i]"]);
    outer_loop => &each(&["s := 0", "FOR j := 1 TO n DO s := s + SQR(x[i] - x[j])", "a[i] := a[i] + SQRT(s)"]);
    while_in_step => &each(&["s := a[i]; k := 0", "WHILE (k < m) AND (s < 4) DO BEGIN s := s * s + b[i]; k := k + 1 END", "ix[i] := k"]);
    function_with_a_state => "FUNCTION Next: INTEGER; BEGIN k := k * 5 MOD 7; Next := k END;\nBEGIN\nFOR i := 1 TO n DO a[i] := Next";
    count => "FOR i := 1 TO m DO\n  IF a[i] > 0 THEN k := k + 1";
    guarded_subscript => &each(&["IF i > 1 THEN a[i] := ix[i - 1]"]);
    condition => &each(&["IF b[i] > 5.0 THEN a[i] := a[i] + 1.5", "c[i] := a[i]"]);
    gather => &each(&["a[i * i] := b[i * i] + 1", "c[i] := d[ix[i]]"]);
    unknown_offset => &each(&["x[i] := y[i] + x[i + m]"]);
    hints => "{$INDEPENDENT} FOR i := 1 TO n DO x[i] := y[i] + x[i + m];\n{$SCALAR} FOR i := 1 TO n DO a[i] := 0";
    fixed_element => &each(&["a[i] := a[i] / a[n]"]);
    downwards => "FOR i := m DOWNTO 1 DO\n  a[i + 1] := a[i] + i";
    output_in_the_loop => &each(&["a[i] := b[i]", "WRITELN(a[i])"]);
    while_loop => "WHILE s < 1 DO BEGIN\n  FOR i := 1 TO n DO a[i] := a[i] / 2;\n  s := s + a[1]\nEND";
    short_loop => "FOR i := 1 TO 3 DO a[i] := 0";

    interchange => &each_pair(&["u[i, j] := u[i, j - 1] + 1"]);
    illegal_interchange for choosing(&[Transform::Fission], &[]) => &each_pair(&["u[i, j] := v[i - 1, j + 1] + 1", "v[i, j] := u[i, j - 1]"]);
    fission_then_interchange => &each_pair(&["u[i, j] := u[i - 1, j] + 1", "v[i, j] := v[i, j - 1] * 2"]);
    wavefront => &each_pair(&["u[i, j] := u[i - 1, j] + u[i, j - 1]"]);
    longer_vectors => "FOR i := 1 TO 100 DO\n  FOR j := 1 TO 10 DO\n    u[i, j] := u[i, j] + 1";
    unit_stride => "FOR i := 1 TO n DO BEGIN\n  a[i] := EXP(-s * b[i]);\n  FOR j := 1 TO n DO\n    \
        u[j, i] := u[j, i] + a[i] * d[j]\nEND";
    guarded_interchange => "FOR i := 1 TO p DO\n  FOR j := 2 TO q - 1 DO\n    u[j, i] := 0";
    triangle => "FOR i := 1 TO n DO\n  FOR j := 1 TO i - 1 DO\n    u[i, j] := u[j, i]";
    matrix_product for HOST =>
        &each_pair(&["w[i, j] := 0.0", "FOR k := 1 TO n DO\n      w[i, j] := w[i, j] + u[i, k] * v[k, j]"]);
    unroll_and_jam for HOST => "FOR i := 1 TO n DO\n  FOR j := 1 TO m DO\n    a[i] := a[i] + u[j, i] * c[j]";
    illegal_jam for choosing(&[Transform::UnrollAndJam], &[]) => &each_pair(&["u[i, j] := u[i - 1, j + 1]"]);
    enabled_interchange for choosing(&[Transform::Interchange], &[]) => &each_pair(&["u[i, j] := 0"]);
    disabled_fission for choosing(&[], &[Transform::Fission]) => &each(&["a[i] := b[i]", "b[i] := b[i - 1]"]);
    disabled_reordering for choosing(&[], &[Transform::Reordering]) => &each(&["a[i] := b[i]", "d[i] := a[i - 1]", "c[i] := x[i]", "x[i + 1] := 0"]);

    fusion => "FOR i := 1 TO n DO z[i] := x[i] + y[i];\nFOR i := 1 TO n DO a[i] := z[i] + 1";
    illegal_fusion => "FOR i := 1 TO n DO z[i] := x[i] + y[i];\nFOR i := 1 TO n DO a[i] := z[i + 1]";

    parameters_that_never_coincide =>
        "PROCEDURE Step(VAR f, g: Row);\n  BEGIN FOR i := 1 TO n DO f[i] := g[i - 1] END;\n\
        BEGIN Step(a, b); Step(b, a)";
    parameters_that_may_coincide =>
        "PROCEDURE Step(VAR f, g: Row);\n  BEGIN FOR i := 1 TO n DO f[i] := g[i - 1] END;\n\
        BEGIN Step(a, b); Step(a, a)";
    call => "PROCEDURE Clear(row: INTEGER); BEGIN u[row, 0] := 0 END;\nBEGIN\n\
        FOR i := 1 TO n DO BEGIN\n  Clear(i);\n  a[i] := u[i, 1]\nEND";
    no_rewrites for Target { level: Level::VectorsOnly, ..MODEL } => &each(&["a[i] := b[i]", "d[i] := a[i + 1]"]);
}

/// `-O1` leaves the rewrite to the student, so its help has to be true of the loop, and following it has to work.
#[test]
fn what_o1_asks_for_makes_vector_code() {
    let by_hand = Target { level: Level::VectorsOnly, choices: Choices::NONE.with_fast_math(true), ..MODEL };
    for (written, help, mended) in [
        (
            "FOR i := 1 TO n DO BEGIN a[i] := b[i - 1]; b[i] := c[i] END",
            "reorder",
            "FOR i := 1 TO n DO BEGIN b[i] := c[i]; a[i] := b[i - 1] END",
        ),
        (
            "FOR i := 1 TO n DO BEGIN a[i] := 1; FOR j := 1 TO n DO u[i, j] := a[i] END",
            "fission",
            "FOR i := 1 TO n DO a[i] := 1; FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := a[i]",
        ),
        (
            "FOR i := 0 TO 99 DO s := s + a[i]",
            "partial results",
            "FOR k := 0 TO 1 DO FOR i := 0 TO 49 DO b[i] := b[i] + a[50 * k + i]",
        ),
        (
            "FOR i := 1 TO n DO BEGIN k := k + 2; a[k] := 0 END",
            "compute `k` from `i`",
            "FOR i := 1 TO n DO a[k + 2 * i] := 0",
        ),
        (
            "FOR i := 50 TO 640 DO a[i] := a[i - 50]",
            "strip mining",
            "FOR k := 1 TO 12 DO FOR i := 50 * k TO MIN(640, 50 * k + 49) DO a[i] := a[i - 50]",
        ),
        (
            "FOR i := 1 TO n DO FOR j := 1 TO n DO a[i] := a[i] + u[i, j]",
            "interchange",
            "FOR j := 1 TO n DO FOR i := 1 TO n DO a[i] := a[i] + u[i, j]",
        ),
        ("WHILE i <= n DO BEGIN a[i] := 0; i := i + 1 END", "as a FOR", "FOR j := i TO n DO a[j] := 0"),
        // The second statement reads what the first has just written, so it is no recurrence.
        (
            "FOR i := 1 TO n DO BEGIN a[i] := b[i]; a[i + 2] := a[i] * d[i] END",
            "store it last",
            "FOR i := 1 TO n DO BEGIN x[i] := b[i]; a[i + 2] := x[i] * d[i]; a[i] := x[i] END",
        ),
    ] {
        let verdicts = |text| plan(&program(text), by_hand).0.into_iter().flat_map(|nest| nest.verdicts);
        let reasons = Vec::from_iter(verdicts(written).filter(|it| !it.is_vector).map(|it| it.reason));
        assert!(!reasons.is_empty(), "{written}");
        assert!(reasons.iter().all(|it| it.help.as_ref().unwrap().contains(help)), "{reasons:?}");
        assert!(verdicts(mended).all(|it| it.is_vector), "{mended}");
    }
}

#[test]
fn only_a_nest_that_needs_skewing_gets_it_whatever_its_bounds() {
    for (target, columns) in [MODEL, HOST].into_iter().flat_map(|it| ["1 TO n", "1 TO m", "p TO q"].map(|to| (it, to)))
    {
        let is_skewed = |value| {
            let nest = format!("FOR i := 1 TO n DO FOR j := {columns} DO u[i, j] := {value}");
            plan(&program(&nest), target).0[0].transforms().contains(&Transform::Skewing)
        };
        assert!(!is_skewed("u[i - 1, j] + 1"), "{columns}");
        assert!(is_skewed("u[i - 1, j] + u[i, j - 1]"), "{columns}");
    }
}

#[test]
fn a_total_names_the_transformation_that_is_disabled() {
    let text = report(&each(&["k := k + ix[i]"]), choosing(&[], &[Transform::Reduction]));
    assert!(text.contains("It is a reduction into `k`, and `reduction` is disabled."), "{text}");
    let text = report(&each(&["IF a[i] > s THEN BEGIN s := a[i]; k := i END"]), choosing(&[], &[Transform::Scan]));
    assert!(text.contains("part of a running maximum in `s`, and `scan` is disabled."), "{text}");
}

#[test]
fn json() {
    let (nests, sources) = plan(&program(&each_pair(&["u[i, j] := u[i, j - 1] + 1"])), MODEL);
    let report: serde_json::Value = serde_json::from_str(&report::loops::json(&nests, &sources)).unwrap();
    let expected = serde_json::json!({ "nests": [{
        "file": "t.mpas", "line": 2, "vector": "full", "parallel": "doall", "transforms": ["interchange"],
        "dependences": [{ "kind": "flow", "variable": "u", "source_line": 4, "sink_line": 4,
                          "direction": ["=", "<"], "distance": [0, 1], "test": "siv", "certain": true }],
        "statements": [{ "line": 4, "vector": true, "reason": "vector in i: it lies on no cycle of dependences" }],
        "vector_loops": [{ "line": 4, "set_up": 2, "start_up": 13.0, "loop_overhead": 3, "per_element": 1.0,
                           "scalar_per_element": 8.0, "flops": 1, "r_infinity": 100.0, "n_half": 16, "break_even": 3,
                           "iterations": 100, "iterations_guessed": false, "cycles": 134, "speedup": 5.97 }],
    }] });
    assert_eq!(report, expected);
}

#[test]
fn dot() {
    let (nests, sources) =
        plan(&program(&each(&["a[i] := b[i - 1] + x[i + m]", "b[i] := a[i + 1]", "x[i] := 0"])), MODEL);
    insta::assert_snapshot!(report::loops::dot(&nests, &sources));
}

#[test]
fn the_example_program_teaches_what_its_comments_say() {
    let (nests, sources) = plan(include_str!("../programs/loops.mpas"), MODEL);
    let report = report::loops::text(&nests, &sources, false);
    let headlines: Vec<&str> = report.lines().filter(|line| line.starts_with("t.mpas")).collect();
    insta::assert_snapshot!(headlines.join("\n"));
}

/// Plans on a stack of the size that the compiler is given.
fn plan_large(text: String) -> Vec<Nest> {
    let thread = std::thread::Builder::new().stack_size(mpas::limits::THREAD_STACK_BYTES);
    let run = move || {
        let (nests, sources) = plan(&program(&text), MODEL);
        assert!(report::loops::text(&nests, &sources, false).lines().count() < 400 * nests.len());
        nests
    };
    thread.spawn(run).unwrap().join().unwrap()
}

#[test]
fn a_long_body() {
    let statements: Vec<String> = (0..200).map(|s| format!("a[i + {s}] := a[i + {}] + b[i]", s * 7 % 200)).collect();
    let nests = plan_large(each(&statements.iter().map(String::as_str).collect::<Vec<_>>()));
    assert_eq!(nests[0].verdicts.len(), 200);
}

#[test]
fn a_nest_six_deep() {
    let heads = ["i := 1 TO n", "j := 1 TO i", "k := j TO n", "m := 1 TO n", "p := 1 TO k", "q := 1 TO n"];
    let body = "BEGIN u[i + j + k, m + p - q] := u[i + m - q, j + 2 * p] + v[k, q]; v[k, q] := u[p, q] END";
    let nests = plan_large(heads.map(|head| format!("FOR {head} DO ")).concat() + body);
    assert_eq!(nests[0].verdicts.len(), 2);
}

#[test]
fn the_deepest_nest() {
    let depth = mpas::limits::LOOP_NESTING;
    let indices: Vec<String> = (0..depth).map(|level| format!("i{level}")).collect();
    let heads: String = indices.iter().map(|index| format!("FOR {index} := 1 TO n DO\n")).collect();
    let nests = plan_large(format!("VAR {}: INTEGER;\nBEGIN {heads} a[i{}] := 0", indices.join(", "), depth - 1));
    assert!(nests[0].verdicts[0].is_vector);
}

#[test]
fn a_long_program() {
    let nests = plan_large(vec![each(&["a[i] := b[i] + c[i]", "d[i] := a[i + 1]"]); 5_000].join(";\n"));
    assert_eq!(nests.len(), 5_000);
}

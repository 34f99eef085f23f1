//! The locality rewrites and those of straight-line code: that they change nothing, and what they report.
//!
//! `MPAS_SEEDS=20000 cargo test --release locality::` tries more programs.

mod kernels;

use crate::common::seeds;
use crate::common::{INTERPRETER, JIT, Job, Way, job};
use clap::ValueEnum;
use fastrand::Rng;
use mpas::compile::{Checked, Destination};
use mpas::isa::Simd;
use mpas::report;
use mpas::source::Sources;
use mpas::transform::{Choices, Level, Transform};
use std::collections::BTreeMap;

fn checked(job: &Job, choices: Choices) -> (Checked, Sources) {
    let (sources, checked) = job.analyse();
    (
        Checked { choices, ..checked.unwrap_or_else(|errors| panic!("{}", crate::common::render(&errors, &sources))) },
        sources,
    )
}

fn own_transforms() -> impl Iterator<Item = Transform> {
    Transform::value_variants().iter().copied().filter(|&it| it >= Transform::Fusion || it == Transform::Renaming)
}

/// A program, on a machine whose caches are too small even for it, with some rewrites asked for and some forbidden.
fn random_job(seed: u64) -> (String, Job, Choices) {
    let rng = &mut Rng::with_seed(seed);
    let source = if seed % 5 == 4 { crate::common::nests::tangle(rng) } else { kernels::program(rng) };
    let cache = format!("CACHE(size = {}, line = 16, ways = {})", 64 << rng.u8(..6), rng.u8(1..=2));
    let vector = rng.choice(["VECTOR OFF", "VECTOR(length = 3)", "VECTOR(length = 32, banks = 8)"]).unwrap();
    let mut some = |one_in| Vec::from_iter(own_transforms().filter(|_| rng.u8(..one_in) == 0));
    let (mut enabled, disabled) = (some(3), some(10));
    // Threads then share even the smallest tiles.
    enabled.extend((seed % 4 == 1).then_some(Transform::Doall));
    let choices = Choices::new(&enabled, &disabled);
    let job = job(&source).set(&cache).set(vector).choose(choices);
    (source, job, choices)
}

#[test]
fn locality_is_invisible() {
    for seed in seeds(30) {
        let (source, job, choices) = random_job(seed);
        let expected = job.run(INTERPRETER.as_written());
        let (simd, printed) = (Rng::with_seed(seed).choice(Simd::available()).unwrap(), job.emitted(JIT));
        // Compiling takes longer than the rest together.
        let native = Way {
            engine: if seed % 3 == 0 { JIT.engine } else { INTERPRETER.engine },
            ..Way::native(simd, 1 + seed as usize % 2)
        };
        for (way, outcome) in [
            ("modelled", job.run(INTERPRETER)),
            ("native", job.run(native)),
            ("printed", printed.run(INTERPRETER.as_written())),
        ] {
            let is_same = (&outcome.output, outcome.status) == (&expected.output, expected.status);
            let plan = || mpas::ir::print::program(&checked(&printed, choices).0.program, &[]);
            assert!(is_same, "seed {seed}, {way}\n{source}\n{}\n{}\n{}", expected.report, outcome.report, plan());
        }
    }
}

#[test]
fn the_generator_provokes_every_rewrite() {
    let mut counts = BTreeMap::<Transform, usize>::new();
    for seed in seeds(70) {
        let (_, job, choices) = random_job(seed);
        let (mut checked, _) = checked(&job, choices);
        let blocks = checked.blocks(Destination::Model, Level::Full);
        let in_blocks = blocks.iter().flat_map(|block| &block.stages).filter_map(|stage| stage.after);
        let nests = checked.optimise(Destination::Model, Level::Full);
        let applied = nests.iter().flat_map(|nest| nest.transforms());
        applied
            .chain(in_blocks.filter(|&it| it != Transform::Renaming))
            .for_each(|it| *counts.entry(it).or_default() += 1);
    }
    println!("{counts:?}");
    assert_eq!(Vec::from_iter(own_transforms().filter(|it| !counts.contains_key(it))), []);
}

/// One line, so that the text under test starts at line 2.
const DECLARATIONS: &str = "PROGRAM T; CONST n = 100; big = 500; TYPE Row = ARRAY [0..101] OF REAL; \
    Matrix = ARRAY [1..big, 1..big] OF REAL; VAR a, b, c, r, x, y, z: Row; e, f: ARRAY [0..20001] OF REAL; \
    u, v, w: Matrix; narrow: ARRAY [1..n, 1..10] OF REAL; wide: ARRAY [1..n, 1..512] OF REAL; \
    i, j, k, m, p, q, t: INTEGER; s, d, g, h: REAL;";

/// `text` is statements, or declarations and then the main program's `BEGIN` at the start of a line.
fn example(text: &str, directives: &[&str], choices: Choices) -> (Checked, Sources) {
    let opening = if text.contains("\nBEGIN") { "" } else { " BEGIN" };
    let job = job(&format!("{DECLARATIONS}{opening}\n{text}\n\nEND."));
    checked(&directives.iter().fold(job, |job, directive| job.set(directive)), choices)
}

fn loops_report(text: &str, directives: &[&str], enabled: &[Transform]) -> String {
    let (mut checked, sources) = example(text, directives, Choices::new(enabled, &[]));
    let nests = checked.optimise(Destination::Model, Level::Full);
    format!("{directives:?} {enabled:?}\n{text}\n\n{}", report::loops::text(&nests, &sources, false))
}

macro_rules! reports {
    ($($name:ident on $directives:expr $(, with $enabled:ident)? => $text:expr;)*) => {$(
        #[test]
        fn $name() {
            let text = loops_report($text, $directives, &[$(Transform::$enabled)?]);
            insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(text) });
        }
    )*};
}

const VECTOR: &[&str] = &["VECTOR ON"];
const CACHE: &[&str] = &["CACHE ON"];
const BOTH: &[&str] = &["VECTOR ON", "CACHE ON"];

const READS_AHEAD: &str = "FOR i := 1 TO n DO z[i] := x[i] + y[i];\nFOR i := 1 TO n DO r[i] := z[i + 1] + 1";
const COLUMN: &str = "FOR i := 1 TO n DO\n  a[i] := wide[i, 7]";

reports! {
    collapsing on VECTOR => "FOR i := 1 TO n DO\n  FOR j := 1 TO 10 DO\n    narrow[i, j] := narrow[i, j] + 1";
    collapsing_refused on VECTOR, with Collapsing =>
        "FOR i := 2 TO n DO\n  FOR j := 1 TO 10 DO\n    narrow[i, j] := narrow[i - 1, j] + 1";
    fusion_of_two_indices on VECTOR => "FOR i := 1 TO n DO z[i] := x[i] + y[i];\nFOR j := 1 TO n DO r[j] := z[j] + 1";
    fusion_of_scalar_loops on CACHE => "FOR i := 1 TO n DO z[i] := z[i - 1] + y[i];\nFOR i := 1 TO n DO s := s + z[i]";
    fusion_refused on VECTOR => READS_AHEAD;
    shifting on VECTOR, with Shifting => READS_AHEAD;
    fusion_of_whole_nests on BOTH => "FOR i := 1 TO big DO\n  FOR j := 2 TO big DO v[i, j] := u[i, j - 1] + u[i, j];\n\
        FOR i := 1 TO big - 1 DO\n  FOR j := 1 TO big DO w[i, j] := v[i, j] + v[i + 1, j]";
    unroll_and_jam on CACHE => "FOR i := 1 TO n DO\n  FOR j := 1 TO n DO\n    a[i] := a[i] + u[i, j] * c[j]";
    unroll_and_jam_refused on VECTOR, with UnrollAndJam =>
        "FOR i := 2 TO n DO\n  FOR j := 1 TO n DO\n    u[i, j] := u[i - 1, j + 1] + 1";
    unrolling on &[], with Unrolling => "FOR i := 1 TO n - 1 DO\n  a[i] := b[i + 2] * c[i - 1]";
    unrolling_in_full on BOTH =>
        "FOR i := 1 TO n DO BEGIN\n  s := 0;\n  FOR k := -1 TO 1 DO s := s + c[k + 1] * x[i + k];\n  y[i] := s\nEND";
    scalar_replacement on CACHE => "FOR j := 1 TO m DO\n  a[k] := a[k] + x[j]";
    padding_for_banks on &["VECTOR(banks = 8)"] => COLUMN;
    padding_for_a_cache on CACHE => COLUMN;
    padding_refused on CACHE => &format!(
        "PROCEDURE Any(VAR grid: ARRAY [i0..i1: INTEGER; j0..j1: INTEGER] OF REAL); BEGIN END;\nBEGIN Any(wide);\n{COLUMN}"
    );
    tiled_transpose on &["CACHE(size = 8192)"] => "FOR i := 1 TO big DO\n  FOR j := 1 TO big DO\n    v[i, j] := u[j, i]";
    tiled_product on BOTH =>
        "FOR i := 1 TO big DO\n  FOR k := 1 TO big DO\n    FOR j := 1 TO big DO\n      w[i, j] := w[i, j] + u[i, k] * v[k, j]";
    copying on VECTOR, with Copying => "FOR i := 1 TO n DO\n  FOR j := 1 TO n DO\n    FOR k := 1 TO n DO\n      w[i, j] := w[i, j] + u[i, k] * v[j, k]";
    tiling_refused on VECTOR, with Tiling =>
        "FOR i := 2 TO n DO\n  FOR j := 1 TO n DO\n    u[i, j] := u[i - 1, j + 1] + 1";
    time_skewing on BOTH => "FOR t := 1 TO 1000 DO BEGIN\n  FOR i := 1 TO 20000 DO f[i] := (e[i - 1] + e[i + 1]) / 2;\n  \
        FOR i := 1 TO 20000 DO e[i] := f[i]\nEND";
    time_skewing_with_a_swap on &["VECTOR ON", "CACHE(size = 4096)"] =>
        "FOR t := 1 TO 50 DO BEGIN\n  FOR i := 2 TO big - 1 DO u[3 - p, i] := u[p, i - 1] + u[p, i + 1];\n  p := 3 - p\nEND";
    time_skewing_through_calls on BOTH =>
        "PROCEDURE Smooth(VAR old, new: ARRAY [0..20001] OF REAL; last: INTEGER);\nVAR i: INTEGER;\n  \
        BEGIN FOR i := 1 TO last DO new[i] := (old[i - 1] + old[i + 1]) / 2 END;\n\
        BEGIN\nFOR t := 1 TO 100 DO BEGIN\n  Smooth(e, f, 20000);\n  Smooth(f, e, 20000)\nEND";
    renaming_in_a_loop on VECTOR, with Renaming =>
        "FOR i := 1 TO n DO BEGIN\n  y[i] := x[i] / s;\n  x[i] := x[i] + s;\n  z[i] := y[i] + s;\n  y[i] := s - y[i]\nEND";
}

/// The rewrites that a host needs for large arrays, on two threads, against the loops as written.
#[test]
fn threads_share_waves_of_tiles() {
    let source = "PROGRAM T; CONST n = 40; VAR a, b: ARRAY [0..n + 1, 0..n + 1] OF INTEGER; i, j, t: INTEGER;
        BEGIN
          FOR i := 0 TO n + 1 DO a[i, i] := i * i;
          FOR t := 1 TO 20 DO BEGIN
            FOR i := 1 TO n DO FOR j := 1 TO n DO b[i, j] := (a[i - 1, j] + a[i + 1, j + 1]) XOR a[i, j - 1];
            FOR i := 1 TO n DO FOR j := 1 TO n DO a[i, j] := (b[i, j] + t) AND 65535
          END;
          FOR i := 1 TO n DO WRITE(a[i, 7], a[33, i], j, t)
        END.";
    let choices = Choices::new(&[Transform::TimeSkewing, Transform::Doall], &[]);
    let (job, way) = (job(source).choose(choices), Way::native(Simd::best(), 2));
    let mut checked = checked(&job, choices).0;
    checked.choices.threads = 2;
    let nest = checked.optimise(way.destination, Level::Full).remove(1);
    assert!(nest.result.as_ref().unwrap().contains("t_wave") && nest.transforms().contains(&Transform::Doall));
    assert_eq!(job.run(way).output, job.run(INTERPRETER.as_written()).output);
}

/// On two threads, a table is jammed within the tiles of its wavefront, and a count goes along with waves of tiles.
#[test]
fn threads_keep_jammed_tables_and_skewed_counts() {
    let table = "FOR i := 1 TO n DO FOR j := 1 TO n DO BEGIN
          t := (i XOR j) MOD 3; a[i, j] := Least(a[i - 1, j - 1] + t, a[i, j - 1] + 1)
        END";
    let sweeps = "FOR t := 1 TO 9 DO BEGIN
          FOR i := 1 TO n DO FOR j := 1 TO n DO b[i, j] := a[i - 1, j] XOR a[i + 1, j + 1];
          FOR i := 1 TO n DO FOR j := 1 TO n DO BEGIN IF b[i, j] > t THEN count := count + 1; a[i, j] := b[i, j] DIV 2 + t END
        END";
    for (nest, asked, expected) in [
        (table, &[Transform::Wavefront][..], [Transform::Wavefront, Transform::UnrollAndJam]),
        (sweeps, &[Transform::TimeSkewing, Transform::Doall], [Transform::TimeSkewing, Transform::ParallelReduction]),
    ] {
        let source = format!(
            "PROGRAM T; CONST n = 61; VAR a, b: ARRAY [0..n + 1, 0..n + 1] OF INTEGER; i, j, t, count: INTEGER;
            FUNCTION Least(a, b: INTEGER): INTEGER; BEGIN IF a < b THEN Least := a ELSE Least := b END;
            BEGIN FOR i := 0 TO n DO a[i, 0] := i * i; {nest}; FOR i := 1 TO n DO WRITE(a[i, 9], a[n, i], j, count) END."
        );
        let choices = Choices { threads: 2, ..Choices::new(asked, &[]) };
        let (job, way) = (job(&source).choose(choices), Way::native(Simd::best(), 2));
        let applied = checked(&job, choices).0.optimise(way.destination, Level::Full).remove(1).transforms();
        assert!(expected.iter().all(|it| applied.contains(it)), "{applied:?}");
        assert_eq!(job.run(way).output, job.run(INTERPRETER.as_written()).output);
    }
}

#[test]
fn a_machine_without_caches_keeps_its_loops() {
    let product =
        "FOR i := 1 TO big DO FOR k := 1 TO big DO FOR j := 1 TO big DO w[i, j] := w[i, j] + u[i, k] * v[k, j]";
    let nests =
        example(&format!("{product}; {COLUMN}"), VECTOR, Choices::NONE).0.optimise(Destination::Model, Level::Full);
    assert_eq!(Vec::from_iter(nests.iter().flat_map(|nest| nest.transforms())), []);
}

#[test]
fn padded_and_collapsed_arrays_keep_their_bounds() {
    for (body, transform) in [
        ("FOR i := 1 TO 16 DO a[i, n] := 1", Transform::Padding),
        ("FOR i := 1 TO n DO FOR j := 1 TO 16 DO a[i, j] := 1", Transform::Collapsing),
    ] {
        let source =
            format!("PROGRAM T; VAR a: ARRAY [1..16, 1..16] OF REAL; i, j, n: INTEGER; BEGIN n := 17; {body} END.");
        let job = job(&source).set("VECTOR(banks = 8)");
        let nests = checked(&job, Choices::NONE).0.optimise(Destination::Model, Level::Full);
        assert_eq!(nests[0].transforms(), [transform]);
        let expected = job.run(INTERPRETER.as_written());
        assert!(expected.report.contains("1..16"), "{}", expected.report);
        assert_eq!(job.modelled().report, expected.report);
        assert!(job.emitted(JIT).run(INTERPRETER.as_written()).report.contains("1..16"));
    }
}

#[test]
fn padding_keeps_every_way_to_pass_an_array() {
    let source = "PROGRAM T; CACHE(size = 256, line = 16, ways = 1);
        TYPE Row = ARRAY [1..16] OF INTEGER; Plane = ARRAY [1..16] OF Row;
        VAR a: Plane; b: ARRAY [1..16, 1..16] OF INTEGER; cube: ARRAY [1..16] OF Plane; i, j: INTEGER;
        FUNCTION Sum(VAR x: ARRAY [low..high: INTEGER] OF INTEGER): INTEGER;
        VAR i, s: INTEGER; BEGIN FOR i := low TO high DO s := s + i * x[i]; Sum := s END;
        PROCEDURE Show(copy: Plane; VAR row: Row);
        VAR i: INTEGER; BEGIN FOR i := 1 TO 16 DO copy[i, 3] := row[i] + copy[i, 2]; WRITELN(Sum(copy[5]), Sum(row)) END;
        BEGIN
          FOR i := 1 TO 16 DO FOR j := 1 TO 16 DO a[i, j] := i * i - j;
          b := a; b[2] := a[9]; cube[3] := b; cube[4, 5] := b[2];
          FOR i := 1 TO 16 DO cube[i, 5, 2] := cube[i, 5, 1] + i;
          Show(b, a[4]); Show(cube[3], cube[4, 5])
        END.";
    let (mut checked, _) = checked(&job(source), Choices::NONE);
    checked.optimise(Destination::Model, Level::Full);
    assert_eq!(mpas::ir::print::program(&checked.program, &[]).matches("padding:").count(), 2);
    let expected = job(source).everywhere();
    assert_eq!(job(source).emitted(JIT).run(INTERPRETER.as_written()).output, expected.output);
}

#[test]
fn the_host_aligns_the_vectors_along_a_row() {
    let source = "PROGRAM T; VAR a, b: ARRAY [0..9, 0..69] OF INTEGER; i, j: INTEGER;
        BEGIN a[3, 0] := 5; b := a; FOR i := 1 TO 8 DO FOR j := 1 TO 68 DO b[i, j] := a[i, j - 1] + j; WRITE(b[3, 1], b[8, 68]) END.";
    let printed = job(source).emitted(Way::native(Simd::Portable, 1));
    let printed = mpas::ir::print::program(&checked(&printed, Choices::NONE).0.program, &[]);
    assert!(
        printed.contains("margin: ARRAY [1..1] OF INTEGER") && printed.contains("padding: ARRAY [1..1]"),
        "{printed}"
    );
    assert_eq!(Vec::from_iter(job(source).everywhere().output.split_whitespace()), ["6", "68"]);
}

/// A child may assign its parent's array through a VAR parameter, but not read it.
#[test]
fn a_remote_argument_is_read_where_it_was() {
    for (body, fails) in [
        ("FOR i := 1 TO 20 DO d[2] := i", false),
        ("d[2] := 1; i := d[2]; d[2] := 3", true),
        ("d[2] := i XOR j XOR 4; i := d[2] XOR 1 XOR j", true),
    ] {
        let source = format!(
            "PROGRAM T; ARCHITECTURE RING(2); CACHE ON; TYPE Row = ARRAY [1..9] OF INTEGER; VAR a: Row;
            PROCEDURE Fill(VAR d: Row); VAR i, j: INTEGER; BEGIN {body} END;
            BEGIN FORK (@1) Fill(a); JOIN END."
        );
        let choices = Choices::new(&[Transform::Renaming, Transform::TreeHeightReduction], &[]);
        assert_eq!(!job(&source).choose(choices).run(INTERPRETER).report.is_empty(), fails, "{body}");
    }
}

#[test]
fn caches_are_described_and_checked() {
    let describe = |directives: &[&str]| {
        let (sources, checked) = directives.iter().fold(job("PROGRAM T; BEGIN END."), |job, it| job.set(it)).analyse();
        let text = checked.map_or_else(
            |errors| crate::common::render(&errors, &sources),
            |it| it.machine.changed_directives().join("\n"),
        );
        format!("{directives:?}\n{text}\n\n")
    };
    let cases: [&[&str]; 10] = [
        &["CACHE ON", "VECTOR(banks = 16)"],
        &["CACHE ORIGIN2000", "CACHE(level = 2, miss = 80)"],
        &["CACHE(size = 256)", "CACHE(ways = 2)"],
        &["CACHE ORIGIN2000", "CACHE OFF", "VECTOR(banks = 16)", "VECTOR(banks = OFF)"],
        &["CACHE(size = 256)"],
        &["CACHE(line = 48)"],
        &["CACHE(level = 3)"],
        &["CACHE(level = 2, size = 4096)"],
        &["CACHE LARGE"],
        &["VECTOR(banks = 0)"],
    ];
    insta::assert_snapshot!(cases.map(describe).concat());
}

/// The blocks of some text, as `mpas loops --blocks` has them in text, JSON and dot.
fn block_reports(text: &str, fast_math: bool) -> [String; 3] {
    let (checked, sources) = example(text, &[], Choices::NONE.with_fast_math(fast_math));
    let blocks = checked.blocks(Destination::Model, Level::Full);
    [
        format!("{text}\n\n{}", report::loops::blocks::text(&blocks, &sources, false)),
        report::loops::blocks::json(&[], &blocks, &sources),
        report::loops::blocks::dot(&[], &blocks, &sources),
    ]
}

#[test]
fn straight_line_code() {
    let chain = "d := x[1];\ng := d + x[2];\nh := g + x[3];\ns := h + x[4]";
    let cases = [
        ("g := d + h;\nd := x[1] + y[1];\ns := d + z[1]", false),
        ("d := g + h;\ns := d * 2;\nd := x[1] + y[1]", false),
        (chain, false),
        (chain, true),
        (&format!("s := a[1]{}", (2..=8).map(|at| format!(";\ns := s + a[{at}]")).collect::<String>()), true),
        ("i := j + k + m + p;\nq := j XOR k XOR m XOR p;\nt := j MOD 9 + k MOD 9 - m MOD 9 + 1", false),
        ("a[i] := 1 + s;\nd := a[j];\na[i] := 2", false),
    ];
    insta::assert_snapshot!(cases.map(|(text, fast_math)| block_reports(text, fast_math)[0].clone()).join("\n"));
}

#[test]
fn straight_line_code_for_scripts() {
    let [_, json, dot] = block_reports("d := g + h;\nd := s * s", false);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    insta::assert_snapshot!(format!("{json:#}\n{dot}"));
}

/// Small whole numbers add up exactly as reals, in any order.
#[test]
fn regrouped_reals_keep_their_signs() {
    for seed in seeds(10) {
        let rng = &mut Rng::with_seed(seed);
        let mut name = || ["a", "b", "c", "d", "x[1]", "x[i]"][rng.usize(..6)];
        let signs = ["+", "-", "- 1 -", "+ 2 *"];
        let statement = |at: usize| {
            format!("{} := {} {} {} - ({} {} 3);", name(), name(), signs[at % 4], name(), name(), signs[at % 3])
        };
        let source = format!(
            "PROGRAM T; VAR a, b, c, d: REAL; x: ARRAY [1..2] OF REAL; i: INTEGER;
            BEGIN a := 1; b := 20; c := 300; i := {}; WRITE(''); {} WRITE(a + 0.5, b + 0.5, c + 0.5, d + 0.5, x[1] + 0.5) END.",
            1 + seed % 2,
            (0..8).map(statement).collect::<String>()
        );
        let choices = Choices::new(&[Transform::Renaming, Transform::TreeHeightReduction], &[]).with_fast_math(true);
        let job = job(&source).choose(choices);
        assert_eq!(job.run(INTERPRETER).output, job.run(INTERPRETER.as_written()).output, "{source}");
    }
}

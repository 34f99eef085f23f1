//! Properties of the dependence tests, the rewrites and the printer, on seeded random programs.
//!
//! `MPAS_SEEDS=100000 cargo test --release vectoriser::` tries more of them.

use crate::common::nests::{Collision, Node};
use crate::common::seeds;
use crate::common::{INTERPRETER, JIT, Job, Way, job};
use clap::ValueEnum;
use fastrand::Rng;
use mpas::depend::Facts;
use mpas::ir::{self, Program};
use mpas::isa::Simd;
use mpas::source::Sources;
use mpas::transform::record::{Dependence, Kind};
use mpas::transform::{self, Choices, Level, Memory, Target, Team, Transform, Vectors};

const MODEL: Target = Target {
    vectors: Vectors::Model(mpas::isa::VectorUnit::USUAL),
    memory: Memory::FLAT,
    team: Team::None,
    level: Level::Full,
    choices: Choices::NONE,
};

fn analyse(job: &Job) -> (Program, Sources) {
    let (sources, checked) = job.analyse();
    (checked.unwrap_or_else(|errors| panic!("{}", crate::common::render(&errors, &sources))).program, sources)
}

fn covers(reported: &Dependence, real: &Collision, sources: &Sources) -> bool {
    let kind = match real.writes {
        (true, false) => Kind::Flow,
        (false, _) => Kind::Anti,
        (true, true) => Kind::Output,
    };
    let fits = |((&direction, distance), &real): ((&char, &Option<i64>), &i64)| {
        ['*', ['>', '=', '<'][(real.signum() + 1) as usize]].contains(&direction)
            && distance.is_none_or(|it| it == real)
    };
    (reported.kind, &*reported.variable.replace('f', "a")) == (kind, real.array)
        && (sources.line(reported.source.statement), sources.line(reported.sink.statement)) == real.lines
        && reported.direction.len() == real.distances.len()
        && reported.direction.iter().zip(&reported.distance).zip(&real.distances).all(fits)
}

#[test]
fn the_tests_agree_with_brute_force() {
    let (mut reported, mut spurious) = (0, 0);
    for seed in seeds(300) {
        let is_plain = seed % 3 > 0;
        let nest = Node::affine(&mut Rng::with_seed(seed), is_plain);
        let source = nest.program();
        let (mut program, sources) = analyse(&job(&source));
        let facts = Facts::new(&program);
        let (found, real) = (&transform::optimise(&mut program, &facts, &MODEL)[0].dependences, nest.collisions());
        for collision in &real {
            assert!(found.iter().any(|it| covers(it, collision, &sources)), "missed {collision:?} in\n{source}");
        }
        if is_plain {
            reported += found.len();
            spurious += found.iter().filter(|it| !real.iter().any(|collision| covers(it, collision, &sources))).count();
        }
    }
    println!("{spurious} of {reported} dependences are not there");
    assert!(spurious * 50 <= reported);
}

/// The generator's loops are too short for most rewrites to pay, so some are asked for.
fn random_choices(rng: &mut Rng) -> Choices {
    let mut some = |one_in| {
        Vec::from_iter(
            Transform::value_variants().iter().copied().filter(|&it| it <= Transform::Fusion && rng.u8(..one_in) == 0),
        )
    };
    Choices::new(&some(2), &some(12))
}

#[test]
fn optimisation_is_invisible() {
    for seed in seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        let source = crate::common::nests::tangle_anywhere(rng);
        let expected = job(&source).run(INTERPRETER.as_written());
        let length = format!("VECTOR(length = {})", [2, 3, 8, 64][rng.usize(..4)]);
        let vector = job(&source).set(&length).choose(random_choices(rng));
        let simd = rng.choice(Simd::available()).unwrap();
        for (way, outcome) in [
            ("modelled", if seed % 4 == 0 { vector.modelled() } else { vector.run(INTERPRETER) }),
            ("-O1", vector.run(Way { level: Level::VectorsOnly, ..INTERPRETER })),
            (&format!("{simd:?}"), vector.run(Way::native(simd, 1))),
            ("printed", vector.emitted(JIT).run(INTERPRETER.as_written())),
        ] {
            let is_same = (&outcome.output, outcome.status) == (&expected.output, expected.status);
            assert!(is_same, "seed {seed}, {way}\n{source}\n{}\n{}", expected.report, outcome.report);
        }
    }
}

#[test]
fn the_generator_provokes_every_transformation() {
    let mut counts = std::collections::BTreeMap::<Transform, usize>::new();
    for seed in seeds(250) {
        let rng = &mut Rng::with_seed(seed);
        let mut program = analyse(&job(&crate::common::nests::tangle(rng))).0;
        let (facts, target) = (Facts::new(&program), Target { choices: random_choices(rng), ..MODEL });
        let nests = transform::optimise(&mut program, &facts, &target);
        nests.iter().flat_map(|nest| nest.transforms()).for_each(|it| *counts.entry(it).or_default() += 1);
    }
    println!("{counts:?}");
    // The rest are for parallel loops and for locality, and have tests of their own.
    let own =
        Transform::value_variants().iter().filter(|it| (Transform::InductionVariables..Transform::Fusion).contains(it));
    assert_eq!(Vec::from_iter(own.filter(|it| !counts.contains_key(it))), [] as [&Transform; 0]);
}

/// The generator has no processes, conformant arrays or functions' results.
#[test]
fn rewrites_hold_in_every_kind_of_routine() {
    let source = "PROGRAM T; CONST n = 21; TYPE Row = ARRAY [0..n + 1] OF INTEGER;
        VAR a, b, c: ARRAY [1..n] OF Row; i, j, k, strip: INTEGER; letters: ARRAY ['a'..'z'] OF INTEGER;
            word: ARRAY [1..n] OF CHAR; flags: ARRAY [1..n] OF BOOLEAN;
        FUNCTION Fold(VAR x: ARRAY [low..high: INTEGER] OF INTEGER): INTEGER;
        VAR i, most, old_x: INTEGER;
        BEGIN
          FOR i := low TO high - 1 DO BEGIN x[i] := i * 5 + old_x; b[1, i] := x[i] + x[i + 1] END;
          FOR i := low TO high DO IF x[high - ABS(i - 9)] > most THEN most := x[high - ABS(i - 9)];
          FOR i := low TO high DO Fold := x[i] + most
        END;
        PROCEDURE Count(VAR x: Row);
        VAR i, odds: INTEGER;
        BEGIN
          FORK WRITE('');
          FOR i := 1 TO n DO IF ODD(x[i]) THEN odds := odds + 1;
          JOIN; WRITELN(odds, i)
        END;
        BEGIN
          FOR i := 1 TO n DO FOR j := 1 TO n DO BEGIN a[i, j] := i - j; b[i, j] := i * j MOD 7 END;
          FORALL i := 1 TO n DO
            VAR sum: INTEGER;
            BEGIN
              FOR j := 1 TO n DO BEGIN
                sum := 0;
                FOR k := 1 TO n DO sum := sum + a[i, k] * b[k, j];
                c[i, j] := sum
              END;
              FOR j := 1 TO n DO sum := sum XOR c[i, j];
              c[i, 0] := sum
            END;
          FOR i := 1 TO n DO word[i] := CHR(97 + i * i MOD 26);
          FOR i := 1 TO n DO BEGIN letters[word[i]] := i; flags[i] := (i > 3) AND (c[i - 3, 0] > 0) END;
          FOR i := 1 TO n DO BEGIN Count(c[i]); WRITELN(c[i, 0], Fold(c[i]), b[1, i], letters[word[i]], flags[i]) END;
          WRITELN(j, k, strip)
        END.";
    let rewrites: Vec<_> =
        Transform::value_variants().iter().copied().filter(|&it| it != Transform::Interchange).collect();
    for choices in [Choices::NONE, Choices::new(&rewrites, &[])] {
        assert_eq!(job(source).choose(choices).everywhere().report, "");
    }
}

#[test]
fn the_report_is_of_the_code_that_runs() {
    for seed in seeds(20) {
        let mut explained = analyse(&job(&crate::common::nests::tangle(&mut Rng::with_seed(seed)))).0;
        let (facts, mut unexplained) = (Facts::new(&explained), explained.clone());
        transform::optimise(&mut explained, &facts, &MODEL);
        transform::rewrite(&mut unexplained, &facts, &MODEL);
        assert_eq!(ir::print::program(&explained, &[]), ir::print::program(&unexplained, &[]));
    }
}

#[test]
fn every_construct_prints_as_source_that_means_the_same() {
    let original = job(include_str!("printer/everything.mpas")).unit("Counter", include_str!("printer/unit.mpas"));
    let printed = ir::print::program(&analyse(&original).0, &[]);
    assert_eq!(ir::print::program(&analyse(&job(&printed)).0, &[]), printed);
    let [expected, outcome] = [original, job(&printed)].map(|job| job.run(INTERPRETER));
    assert_eq!((&outcome.output, &outcome.report), (&expected.output, &String::new()));
    insta::assert_snapshot!(printed);
}

#[test]
fn the_verifier_catches_a_false_promise() {
    let mut program = analyse(&job("PROGRAM T; VAR i: INTEGER; BEGIN FOR i := 1 TO 9 DO WRITE(i) END.")).0;
    assert_eq!(ir::verify::program(&program), Ok(()));
    if let ir::StmtKind::For(counted) = &mut program.routines[ir::RoutineId::MAIN].body[0].kind {
        counted.vector = true;
    }
    assert!(ir::verify::program(&program).is_err());
}

#[test]
fn a_process_touches_no_variable_that_its_loop_as_written_would_not() {
    for (architecture, body, expected) in [
        ("SHARED(9)", "IF own[i] + i = 7 * me - 49 THEN total := total + 1", "1"),
        ("RING(9)", "IF own[i] < 0 THEN total := total + 1", "0"),
        ("RING(9)", "IF me = 0 THEN IF own[i] + i > total THEN total := own[i] + i", "300"),
        ("RING(9)", "flags[i] := (me = 0) AND flags[i + total]", "0"),
    ] {
        let source = format!(
            "PROGRAM t; ARCHITECTURE {architecture}; VAR total, p: INTEGER;
            PROCEDURE Work(me: INTEGER); VAR i: INTEGER; own: ARRAY [1..400] OF INTEGER; flags: ARRAY [1..400] OF BOOLEAN;
            BEGIN FOR i := 1 TO 300 DO {body} END;
            BEGIN FORALL p := 0 TO 8 DO (@p) Work(p); WRITE(total:1) END."
        );
        assert_eq!(job(&source).set("VECTOR(length = 8)").everywhere().output, expected, "{body}");
    }
}

#[test]
fn a_hint_of_independence_leaves_the_order_within_an_iteration() {
    let source = "PROGRAM t; VAR a, b: ARRAY [1..100] OF INTEGER; i, m: INTEGER;
        BEGIN m := 50; {$INDEPENDENT} FOR i := 1 TO 100 DO BEGIN a[i] := i; IF i = m THEN b[i] := a[m] END;
        WRITE(b[50]:1) END.";
    assert_eq!(job(source).everywhere().output, "50");
}

#[test]
fn a_limit_that_is_never_reached_may_be_as_far_as_it_likes() {
    let source = "PROGRAM t; VAR a: ARRAY [1..100] OF INTEGER; i, k, limit: INTEGER;
        BEGIN i := 1; k := -5; limit := MAXINT;
        WHILE (i <= 100) AND (k <= limit) DO BEGIN a[i] := k; i := i + 1; k := k + 1 END; WRITE(a[100]:1) END.";
    assert_eq!(job(source).everywhere().output, "94");
}

#[test]
fn what_an_inlined_routine_assigns_outlasts_a_parallel_loop() {
    let source = "PROGRAM t; VAR p: ARRAY [1..1000] OF INTEGER;
        FUNCTION Last(z: INTEGER): INTEGER; VAR i: INTEGER;
          PROCEDURE Try(k: INTEGER); BEGIN IF p[k] > z THEN Last := k END;
        BEGIN FOR i := 1 TO 1000 DO Try(i) END;
        BEGIN p[700] := 5; WRITE(Last(3):1) END.";
    assert_eq!(job(source).choose(Choices::new(&[Transform::Doall], &[])).everywhere().output, "700");
}

#[test]
fn only_a_childs_own_loops_make_an_index_private() {
    let source = "PROGRAM t; VAR w, k, i, j: INTEGER; u: ARRAY [0..9, 0..9] OF INTEGER;
        BEGIN w := 7; i := 5;
          FORALL k := 1 TO 1 DO BEGIN
            WRITE(w:1); VAR w: INTEGER; BEGIN FOR w := 1 TO 2 DO END;
            FOR i := 1 TO 9 DO FOR j := 1 TO 9 DO u[i, j] := u[i - 1, j] + u[i, j - 1] + 1
          END;
          WRITE(i:1)
        END.";
    assert_eq!(job(source).choose(Choices::new(&[Transform::Skewing], &[])).everywhere().output, "75");
}

#[test]
fn a_remote_argument_is_read_exactly_where_the_loop_as_written_reads_it() {
    for (body, fails) in [
        ("s := 0; FOR j := 1 TO 40 DO s := s + own[j] + i; d[i] := s", false),
        ("d[2] := i; own[i] := d[2]", true),
        ("d[i] := own[i]; d[i + 2] := d[i] * 2", true),
        ("d[i] := 1; own[i] := d[i]; d[i] := 2", true),
    ] {
        let source = format!(
            "PROGRAM t; ARCHITECTURE RING(2); TYPE Row = ARRAY [1..50] OF INTEGER; VAR r: Row;
            PROCEDURE Work(VAR d: Row); VAR i, j, s: INTEGER; own: Row; BEGIN FOR i := 1 TO 40 DO BEGIN {body} END END;
            BEGIN FORK (@1) Work(r); JOIN; WRITE(r[3]) END."
        );
        for choices in [Choices::NONE, Choices::new(&[Transform::Renaming, Transform::ScalarReplacement], &[])] {
            assert_eq!(job(&source).choose(choices).everywhere().diagnostic.is_some(), fails, "{body}");
        }
    }
}

#[test]
fn a_while_sees_another_process_move_its_limit() {
    let source = "PROGRAM t; VAR best, k, s: INTEGER;
        BEGIN best := MAXINT; FORK BEGIN DURATION(500); best := 0 END;
        WHILE k < best DO BEGIN s := s XOR k; k := k + 1 END; WRITE('done') END.";
    assert_eq!(job(source).everywhere().output, "done");
}

#[test]
fn a_rerolled_loop_still_checks_its_index() {
    let source = "PROGRAM t; VAR a: ARRAY [1..99] OF INTEGER; i: 1..20; m: INTEGER;
        BEGIN m := 21; FOR i := 1 TO m DO BEGIN a[2 * i] := 0; a[2 * i + 1] := 0 END END.";
    assert!(job(source).everywhere().diagnostic.is_some());
}

#[test]
fn printed_source_keeps_the_names_in_an_inlined_routine_apart() {
    let source = "PROGRAM t; VAR a: ARRAY [1..20] OF INTEGER; i, j, g: INTEGER; r: RECORD g, max: INTEGER END;
        FUNCTION Index: INTEGER; BEGIN Index := i END;
        FUNCTION Global: INTEGER; BEGIN Global := MAX(g, 1) END;
        BEGIN i := 9; g := 7; r.g := 100;
          FORALL i := 1 TO 1 DO FOR j := 1 TO 20 DO a[j] := Index;
          WITH r DO FOR j := 1 TO 20 DO a[j] := a[j] + Global + g + max;
          WRITE(a[5]:1)
        END.";
    assert_eq!(job(source).everywhere().output, "116");
}

#[test]
fn an_index_error_points_at_its_subscript_after_a_rewrite() {
    for (nest, transform) in [
        (
            "FOR i := 1 TO n + 1 DO BEGIN s := 0; FOR j := 1 TO n DO s := s + u[i, j]; s := s * 2; a[i] := s + 1 END",
            Transform::OuterLoop,
        ),
        ("FOR i := 1 TO n DO BEGIN k := i + 2; a[k] := 1 END", Transform::ForwardSubstitution),
        ("FOR i := 1 TO n DO FOR j := 2 TO n DO u[i, j] := u[i - 1, j] + u[i, j - 1]", Transform::Skewing),
        (
            "FOR i := 2 TO n DO FOR j := 2 TO n + 1 DO u[i, j] := u[i - 1, j - 1] + u[i, j - 1] + u[i - 1, j]",
            Transform::Skewing,
        ),
    ] {
        let job = job(&format!(
            "PROGRAM p; VECTOR ON; CONST n = 100; VAR a: ARRAY [1..n] OF REAL; u: ARRAY [1..n, 1..n] OF REAL;
             i, j, k: INTEGER; s: REAL; BEGIN {nest} END."
        ));
        assert!(job.planned(JIT).0[0].transforms().contains(&transform), "{nest}");
        let [rewritten, written] = [JIT, JIT.as_written()].map(|way| job.run(way).diagnostic.unwrap().span);
        assert_eq!(rewritten, written, "{nest}");
    }
}

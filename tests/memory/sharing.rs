//! Processes that share a bus.

use super::{figures, of_variable, program, run};
use crate::common::Job;
use mpas::machine::coherence::protocol::Protocol;
use strum::IntoEnumIterator;

const TRUE: usize = 3;
const FALSE: usize = 4;

fn two_counters(declarations: &str, second: &str) -> Job {
    program(&format!(
        "COHERENCE MESI; {declarations} k: INTEGER;
        BEGIN FORK FOR k := 1 TO 50 DO a := a + 1; FORK FOR k := 1 TO 50 DO {second} := {second} + 1 END."
    ))
}

#[test]
fn false_sharing_is_told_from_true_and_its_variables_are_named() {
    let [falsely, truly] = ["b", "a"].map(|second| run(&two_counters("VAR a, b: INTEGER;", second)));
    let [false_kinds, true_kinds] = [&falsely, &truly].map(|it| figures(it).total.misses[0]);
    assert!(false_kinds[FALSE] > 20 && false_kinds[TRUE] == 0, "{false_kinds:?}");
    assert!(true_kinds[TRUE] > 20 && true_kinds[FALSE] == 0, "{true_kinds:?}");
    let [block] = &figures(&falsely).falsely_shared[..] else { panic!("one block is shared") };
    assert_eq!((block.count, block.words.join(" ")), (false_kinds[FALSE], "a b".to_owned()));
    assert!(figures(&truly).falsely_shared.is_empty());
}

#[test]
fn so_are_false_broadcasts() {
    let [falsely, truly] =
        ["b", "a"].map(|second| run(&two_counters("VAR a, b: INTEGER;", second).set("COHERENCE DRAGON")));
    let [falsely, truly] = [&falsely, &truly].map(figures);
    assert!(falsely.total.signals[2] > 90 && truly.total.signals[2] > 90);
    assert_eq!(falsely.false_broadcasts, falsely.total.signals[2]);
    assert_eq!(falsely.falsely_shared[0].words, ["a", "b"]);
    assert!(truly.false_broadcasts < 10 && truly.falsely_shared.is_empty());
}

#[test]
fn reading_the_results_makes_only_the_last_broadcasts_true() {
    let source = "VAR a: ARRAY [1..4] OF INTEGER; i, k: INTEGER;
        BEGIN FORALL i := 1 TO 4 DO FOR k := 1 TO 50 DO a[i] := a[i] + k; WRITE(a[1] + a[2] + a[3] + a[4]) END.";
    for protocol in ["DRAGON", "FIREFLY"] {
        let outcome = run(&program(&format!("COHERENCE {protocol}; {source}")));
        let figures = figures(&outcome);
        assert_eq!(figures.false_broadcasts, figures.total.signals[2] - 4);
        assert_eq!(figures.falsely_shared[0].words, ["a[1]", "a[2]", "a[3]", "a[4]"]);
    }
}

#[test]
fn padding_or_align_mends_it() {
    let together = run(&two_counters("VAR a, b: INTEGER;", "b")).statistics;
    let mended = [
        "VAR a: INTEGER; pad: ARRAY [1..7] OF INTEGER; b: INTEGER;",
        "VAR a, p1, p2, p3, p4, p5, p6, p7, b: INTEGER;",
        "VAR a: INTEGER; {$ALIGN} b: INTEGER;",
        "VAR a: INTEGER; {$align} VAR b: INTEGER;",
        "VAR {$ALIGN} a, b: INTEGER;",
    ];
    for declarations in mended {
        let job = two_counters(declarations, "b");
        for outcome in [run(&job), run(&job.emitted(super::JIT))] {
            assert_eq!(figures(&outcome).total.misses[0], [2, 0, 0, 0, 0], "{declarations}");
            assert!(3 * outcome.statistics.parallel_time < together.parallel_time);
            assert_eq!(outcome.statistics.sequential_time, together.sequential_time);
        }
    }
}

#[test]
fn align_works_on_locals_and_fields_and_is_a_comment_elsewhere() {
    let source = "CACHE(line = 256);
        TYPE cell = RECORD tag: CHAR; HINT n: INTEGER END;
        VAR first: INTEGER; cells: ARRAY [1..2] OF cell; spare: cell; i, k: INTEGER;
        PROCEDURE Count; VAR a: INTEGER; HINT b: INTEGER;
        BEGIN HINT FORALL i := 1 TO 2 DO FOR k := 1 TO 20 DO IF i = 1 THEN a := a + 1 ELSE b := b + 1; WRITE(a + b:3) END;
        PROCEDURE Outer(HINT n: INTEGER); VAR odd: ARRAY [1..27] OF INTEGER; BEGIN odd[n] := 1; Count END;
        BEGIN
          Outer(1);
          FORALL i := 1 TO 2 DO FOR k := 1 TO 20 DO cells[i].n := cells[i].n + 1;
          spare := cells[2];
          CASE 1 OF HINT 1: WRITE(spare.n:3) END
        END.";
    let [plain, aligned] = ["", "{$ALIGN}"].map(|hint| program(&source.replace("HINT", hint)));
    let names: Vec<String> = figures(&run(&plain)).falsely_shared.iter().map(|it| it.words.join(" ")).collect();
    assert!(names.contains(&"a b".to_owned()) && names.contains(&"cells[1].n cells[2].n".to_owned()), "{names:?}");
    assert_eq!(figures(&run(&aligned)).falsely_shared, []);
    assert_eq!(figures(&run(&aligned.emitted(super::JIT))).falsely_shared, []);
    assert_eq!(aligned.everywhere().output, " 40 20");
}

#[test]
fn the_planner_does_not_hide_it() {
    let source = "COHERENCE MESI; VAR n: ARRAY [1..2] OF INTEGER; i, k: INTEGER;
        BEGIN FORALL i := 1 TO 2 DO FOR k := 1 TO 50 DO n[i] := n[i] + k END.";
    assert_eq!(figures(&program(source).modelled()).writes, 100);
}

#[test]
fn processes_never_share_a_line_through_their_frames() {
    let source = "CACHE(line = 512); VAR i, round: INTEGER;
        PROCEDURE Work; VAR own: ARRAY [1..2] OF INTEGER; k: INTEGER; BEGIN FOR k := 1 TO 20 DO own[1] := own[2] + k END;
        BEGIN FOR round := 1 TO 3 DO FORALL i := 1 TO 4 DO (@(i + round) MOD 4) Work END.";
    let kinds = figures(&run(&program(source))).total.misses[0];
    assert!(kinds[FALSE] == 0 && kinds.iter().sum::<u64>() <= 12, "{kinds:?}");
}

#[test]
fn the_bus_saturates() {
    let time = |processors: u64| {
        let source = "CACHE ON; CONST p = 1; VAR a: ARRAY [0..8191] OF REAL; me: INTEGER;
            BEGIN FORALL me := 0 TO p - 1 DO VAR i: INTEGER; x: REAL;
              BEGIN FOR i := 0 TO 1024 DIV p - 1 DO x := a[8 * (i * p + me)] END END.";
        run(&program(source).define(&format!("p={processors}"))).statistics.parallel_time
    };
    let [one, four, sixteen, thirty_two] = [1, 4, 16, 32].map(time);
    assert!(one as f64 / four as f64 > 3.9);
    // 1,024 blocks, at nine cycles each.
    for saturated in [sixteen, thirty_two] {
        assert!((1024 * 9 * 4..1060 * 9 * 4).contains(&saturated), "{saturated}");
    }
}

#[test]
fn a_lock_makes_traffic_that_grows_with_the_square_of_its_spinners() {
    let source = "COHERENCE MESI; CONST p = 1; VAR guard: SPINLOCK; {$ALIGN} total: INTEGER; i: INTEGER;
        BEGIN
          LOCK(guard);
          FORK BEGIN DURATION(10000); UNLOCK(guard) END;
          FORALL i := 1 TO p DO BEGIN LOCK(guard); total := total + i; UNLOCK(guard) END;
          WRITE(total:1)
        END.";
    for p in [1, 7, 20] {
        let outcome = run(&program(source).define(&format!("p={p}")));
        assert_eq!(outcome.output, (p * (p + 1) / 2).to_string());
        // The first taking and opening, each spinner's first read, and two more for each holder before it and one of its own.
        assert_eq!(of_variable(&outcome, "guard").signals[0], 2 + p + p * (p - 1) + p);
    }
}

#[test]
fn an_atomic_is_a_write_but_a_failed_store_conditional_is_nothing() {
    let traffic = |statement: &str| {
        let outcome = run(&program(&format!("COHERENCE MSI; VAR v, n: INTEGER; ok: BOOLEAN; BEGIN {statement} END.")));
        (figures(&outcome).reads, figures(&outcome).writes, figures(&outcome).total.signals)
    };
    assert_eq!(traffic("n := FetchAndAdd(v, 1)"), (0, 1, [1, 1, 0, 0]));
    assert_eq!(traffic("ok := CompareAndSwap(v, 5, 6)"), (0, 1, [1, 1, 0, 0]));
    assert_eq!(traffic("n := LoadLinked(v); ok := StoreConditional(v, 1)"), (1, 1, [1, 1, 0, 0]));
    assert_eq!(traffic("ok := StoreConditional(v, 1); Fence"), (0, 0, [0; 4]));
}

#[test]
fn a_store_that_hits_still_breaks_a_link() {
    let source = "ARCHITECTURE SHARED(1); CACHE ON; VAR v, n: INTEGER;
        BEGIN v := 1; n := LoadLinked(v); FORK BEGIN v := 1; v := 1 END; JOIN; WRITE(StoreConditional(v, 2)) END.";
    assert_eq!(run(&program(source)).output, "false");
}

#[test]
fn no_protocol_changes_what_a_program_without_races_prints() {
    let source = "ARCHITECTURE SHARED(3); CACHE(size = 128, line = 32, ways = 2); VECTOR(length = 4);
        VAR a: ARRAY [1..40] OF INTEGER; guard: SPINLOCK; total, taken, i, k: INTEGER;
        BEGIN
          FORALL i := 1 TO 7 DO BEGIN
            LOCK(guard); FOR k := 1 TO 40 DO a[k] := a[k] + i; UNLOCK(guard);
            FOR k := 1 TO 5 DO IF FetchAndAdd(taken, 1) < 0 THEN WRITE('never')
          END;
          FOR k := 1 TO 40 DO total := total + a[k];
          WRITE(total:1, ' ', taken:1)
        END.";
    for protocol in Protocol::iter() {
        let machine = if protocol.needs_network() { "ARCHITECTURE RING(3)" } else { "VARIATION 3" };
        let outcome = program(source).set(machine).set(&format!("COHERENCE {protocol}")).modelled();
        assert_eq!((&outcome.output[..], figures(&outcome).protocol), ("1120 35", protocol), "{}", outcome.report);
    }
    for (model, machine) in [("TSO", "SHARED(3)"), ("PC", "SHARED(8)"), ("RC", "RING(3)")] {
        let job = program(source).set(&format!("CONSISTENCY {model}")).set(&format!("ARCHITECTURE {machine}"));
        assert_eq!(run(&job.set("COHERENCE DIRECTORY")).output, "1120 35");
    }
}

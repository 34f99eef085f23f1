//! What accesses cost one processor, and whom they are put down to.

use super::{figures, of_variable, program, run};
use crate::common::JIT;

const SWEEPS: &str = "VAR a: ARRAY [1..2048] OF REAL; i, k: INTEGER; x: REAL;
BEGIN FOR k := 1 TO 2 DO FOR i := 1 TO 2048 DO x := x + a[i] END.";

/// The cycles that caches add to a program.
fn extra_cycles(source: &str, directives: &[&str]) -> u64 {
    let cached = run(&directives.iter().fold(program(source), |job, it| job.set(it))).statistics;
    assert_eq!(cached.sequential_time, cached.parallel_time);
    (cached.parallel_time - run(&program(source)).statistics.parallel_time) / 4
}

#[test]
fn a_hit_takes_hit_cycles_and_a_miss_so_many_more() {
    assert_eq!(extra_cycles(SWEEPS, &["CACHE ON"]), 256 * 50);
    assert_eq!(extra_cycles(SWEEPS, &["CACHE(size = 8192, miss = 7)"]), 512 * 7);
    assert_eq!(extra_cycles(SWEEPS, &["CACHE(hit = 3, line = 128)"]), 4096 * 2 + 128 * 50);
}

#[test]
fn each_level_that_is_tried_adds_its_own_times() {
    let levels = ["CACHE(size = 1024, miss = 3)", "CACHE(level = 2, line = 128, hit = 5, miss = 70)"];
    assert_eq!(extra_cycles(SWEEPS, &levels), 512 * (3 + 5) + 128 * 70);
    assert_eq!(extra_cycles(SWEEPS, &["CACHE ORIGIN2000"]), 384 * (15 - 1) + 128 * (100 - 1));
}

#[test]
fn only_the_last_level_has_a_miss_unless_one_is_given() {
    let [first, second] = ["CACHE(size = 1024)", "CACHE(level = 2, line = 128)"];
    assert_eq!(extra_cycles(SWEEPS, &[first, second]), 512 * 10 + 128 * 50);
    assert_eq!(extra_cycles(SWEEPS, &[second, first]), 512 * 10 + 128 * 50);
    assert_eq!(extra_cycles(SWEEPS, &["CACHE(miss = 9)", "CACHE OFF", first, second]), 512 * 10 + 128 * 50);
    assert_eq!(extra_cycles(SWEEPS, &["CACHE(miss = 50)", first, second]), 512 * (50 + 10) + 128 * 50);
    assert_eq!(extra_cycles(SWEEPS, &[first, second, "CACHE(level = 3, line = 128)"]), 512 * 10 + 128 * (30 + 50));
}

#[test]
fn a_write_back_keeps_nobody_waiting_but_an_upgrade_does() {
    let source = "VAR a: ARRAY [1..2048] OF REAL; i: INTEGER; BEGIN FOR i := 1 TO 2048 DO a[i] := a[i] + 1 END.";
    assert_eq!(extra_cycles(source, &["CACHE(size = 1024)"]), 256 * 50);
    assert_eq!(extra_cycles(source, &["COHERENCE MSI"]), 256 * 51);
    let outcome = run(&program(source).set("CACHE(size = 1024)"));
    let figures = figures(&outcome);
    assert_eq!((figures.reads, figures.writes, figures.total.signals), (2048, 2048, [256, 0, 0, 240]));
    assert_eq!((figures.total.words_read, figures.total.words_written, figures.words_left_dirty), (2048, 1920, 128));
}

#[test]
fn variables_lie_in_order_of_declaration_and_so_may_conflict() {
    let misses = |between: &str| {
        let source = format!(
            "CACHE(size = 512, ways = 1); VAR a: ARRAY [1..64] OF REAL; {between} b: ARRAY [1..64] OF REAL; i: INTEGER;
            BEGIN FOR i := 1 TO 64 DO a[i] := b[i] END."
        );
        figures(&run(&program(&source))).total.misses[0]
    };
    assert_eq!(misses(""), [16, 0, 112, 0, 0]);
    assert_eq!(misses("p1, p2, p3, p4, p5, p6, p7, p8: INTEGER;"), [16, 0, 0, 0, 0]);
    assert_eq!(misses("p: INTEGER; {$ALIGN}"), [16, 0, 0, 0, 0]);
}

#[test]
fn vector_instructions_go_through_the_caches() {
    let source = "VECTOR ON; VAR a, b: ARRAY [1..512] OF REAL; at: ARRAY [1..512] OF INTEGER; i: INTEGER;
        BEGIN
          FOR i := 1 TO 512 DO at[i] := 513 - i;
          FOR i := 1 TO 512 DO IF i <= 256 THEN a[i] := b[at[i]]
        END.";
    let job = |directive| program(source).set(directive);
    let vectors_only = crate::common::Way { level: mpas::transform::Level::VectorsOnly, ..JIT };
    let [plain, cached] = ["CACHE OFF", "CACHE ON"].map(|directive| job(directive).run(vectors_only));
    assert!(plain.statistics.parallel_time < run(&job("CACHE OFF")).statistics.parallel_time);
    assert_eq!(["at", "a", "b"].map(|name| of_variable(&cached, name).misses_at(0)), [64, 32, 32]);
    assert_eq!(cached.statistics.parallel_time - plain.statistics.parallel_time, 128 * 50 * 4);
    job("CACHE ORIGIN2000").modelled();
}

#[test]
fn misses_are_put_down_to_locals_copies_and_the_heap_too() {
    let source = "CACHE(line = 8);
        TYPE row = ARRAY [1..10] OF INTEGER; link = ^node; node = RECORD next: link; n: INTEGER END;
        VAR global: row; list: link;
        PROCEDURE Deep(depth: INTEGER); VAR local: row;
        BEGIN local[2] := 1; IF depth > 0 THEN Deep(depth - 1) END;
        PROCEDURE Take(r: row); BEGIN r[1] := r[2] END;
        BEGIN Take(global); Deep(2); NEW(list); NEW(list^.next); list^.n := 1; list^.next^.n := 2 END.";
    let outcome = run(&program(source));
    let misses =
        ["global", "copied global", "local", "list^", "next^"].map(|it| of_variable(&outcome, it).misses_at(0));
    assert_eq!(misses, [10, 10, 3, 2, 1]);
    assert_eq!(figures(&outcome).total.misses_at(0), 26);
}

#[test]
fn on_a_multicomputer_each_cache_has_a_memory_to_itself() {
    let source = "ARCHITECTURE RING(4); CACHE ON; VAR results: ARRAY [0..3] OF INTEGER; i, k: INTEGER;
        PROCEDURE Work(VAR result: INTEGER); VAR own: ARRAY [1..64] OF INTEGER; j: INTEGER;
        BEGIN FOR j := 1 TO 64 DO own[j] := j; result := own[64] END;
        BEGIN FOR k := 1 TO 3 DO FORALL i := 1 TO 3 DO (@(i + k) MOD 3 + 1) Work(results[i]) END.";
    let outcome = run(&program(source));
    assert_eq!(of_variable(&outcome, "results").misses_at(0), 0);
    assert_eq!((&figures(&outcome).total.misses[0][1..], figures(&outcome).bus_wait), (&[0; 4][..], 0));
}

#[test]
fn a_huge_copy_is_refused_or_can_be_interrupted() {
    let copy = |words: u64| {
        program(&format!("CACHE(line = 8); VAR a, b: ARRAY [1..{words}] OF INTEGER; BEGIN a := b; WRITELN(a[1]) END."))
    };
    let refused = copy(100_000_000).run(JIT.as_written());
    assert_eq!(refused.diagnostic.as_ref().unwrap().code, mpas::diagnostic::Code::MemoryLimit);
    assert_eq!(figures(&refused).reads, 0);
    let stopped = copy(10_000_000).run_briefly(JIT.as_written());
    assert_eq!(stopped.output, "");
    assert!(figures(&stopped).writes < 10_000_000);
}

//! The classic small programs that tell the consistency models apart.

use super::{MODELS, outputs, program, under};
use crate::common::Job;

/// Runs the statements side by side, and prints the results `a`, `b` and so on, as many as `results`.
fn litmus(results: usize, processes: &[&str]) -> Job {
    let arms: String = processes.iter().enumerate().map(|(i, body)| format!("{i}: BEGIN {body} END;\n")).collect();
    let shown = ["a:1", "b:1", "c:1", "d:1"][..results].join(", ");
    program(&format!(
        "VAR x, y, a, b, c, d, i: INTEGER;
         BEGIN FORALL i := 0 TO {} DO CASE i OF\n{arms}END; WRITELN({shown}) END.",
        processes.len() - 1
    ))
}

/// Every model gives the `usual` outputs, and just those that are named give the `odd` one too.
#[track_caller]
fn check(job: &Job, usual: &str, odd: &str, models: &str) {
    for model in MODELS {
        let mut expected =
            Vec::from_iter(usual.split(' ').chain(models.split(' ').any(|it| it == model).then_some(odd)));
        expected.sort();
        assert_eq!(outputs(&under(model, job)), expected, "under {model}\n{}", job.source());
    }
}

fn store_buffering(between: &str) -> Job {
    litmus(2, &[&format!("x := 1; {between}; a := y"), &format!("y := 1; {between}; b := x")])
}

fn message_passing(writer: &str, reader: &str) -> Job {
    litmus(1, &[&format!("x := 1; {writer}; y := 1"), &format!("WHILE y = 0 DO; {reader}; a := x")])
}

fn causality(between: &str) -> Job {
    litmus(1, &["x := 1", &format!("WHILE x = 0 DO; {between}; y := 1"), &format!("WHILE y = 0 DO; {between}; a := x")])
}

#[test]
fn a_read_passes_a_write() {
    check(&store_buffering(""), "01 10 11", "00", "TSO PC PSO WO RC");
    check(&store_buffering("WriteFence; ReadFence"), "01 10 11", "00", "TSO PC PSO WO RC");
    check(&store_buffering("Fence"), "01 10 11", "00", "");
    check(&store_buffering("FetchAndAdd(d, 1)"), "01 10 11", "00", "");
}

#[test]
fn only_release_consistency_tells_an_acquire_from_a_release() {
    let both = |write: &str, read: &str| {
        let half =
            |own, other, result| format!("{}; {result} := {}", write.replace('_', own), read.replace('_', other));
        litmus(2, &[&half("x", "y", "a"), &half("y", "x", "b")])
    };
    check(&both("StoreRelease(_, 1)", "_"), "01 10 11", "00", "RC");
    check(&both("_ := 1", "LoadAcquire(_)"), "01 10 11", "00", "RC");
    check(&both("StoreRelease(_, 1)", "LoadAcquire(_)"), "01 10 11", "00", "");
}

#[test]
fn a_flag_passes_its_message() {
    check(&message_passing("", ""), "1", "0", "PSO WO RC");
    check(&message_passing("WriteFence", ""), "1", "0", "WO RC");
    check(&message_passing("", "ReadFence"), "1", "0", "PSO WO RC");
    check(&message_passing("WriteFence", "ReadFence"), "1", "0", "");
    check(&message_passing("Fence", "Fence"), "1", "0", "");
    check(&litmus(1, &["x := 1; StoreRelease(y, 1)", "WHILE LoadAcquire(y) = 0 DO; a := x"]), "1", "0", "");
}

#[test]
fn a_write_reaches_one_process_before_another() {
    check(&causality(""), "1", "0", "PC WO RC");
    check(&causality("ReadFence"), "1", "0", "PC");
    check(&causality("Fence"), "1", "0", "");
}

#[test]
fn two_readers_disagree_on_the_order_of_two_writes() {
    for (between, models) in [("", "PC WO RC"), ("ReadFence", "PC"), ("Fence", "")] {
        let readers = [format!("WHILE x = 0 DO; {between}; a := y"), format!("WHILE y = 0 DO; {between}; b := x")];
        check(&litmus(2, &["x := 1", "y := 1", &readers[0], &readers[1]]), "01 10 11", "00", models);
    }
}

#[test]
fn no_model_reorders_the_accesses_to_one_word_or_lets_a_write_pass_a_read() {
    check(&litmus(2, &["x := 1; x := 2", "a := x; b := x"]), "00 01 02 11 12 22", "", "");
    check(&litmus(2, &["a := x; y := 1", "b := y; x := 1"]), "00 01 10", "", "");
}

#[test]
fn dekkers_algorithm_needs_fences() {
    let dekker = crate::common::job(include_str!("../../programs/consistency/dekker.mpas"));
    check(&dekker, "2", "1", "TSO PC PSO WO RC");
    check(&dekker.define("fenced=TRUE"), "2", "1", "");
}

#[test]
fn a_run_shows_each_reordering_within_a_few_seeds() {
    let cases = [
        (store_buffering(""), "00\n", &["TSO", "PC", "PSO", "WO", "RC"][..], 4),
        (crate::common::job(include_str!("../../programs/consistency/store_buffering.mpas")), "0 0\n", &["TSO"], 3),
        (message_passing("", ""), "0\n", &["PSO", "WO", "RC"], 20),
        (message_passing("WriteFence", ""), "0\n", &["WO", "RC"], 20),
        (causality(""), "0\n", &["PC", "WO", "RC"], 20),
    ];
    for (job, odd, models, seeds) in cases {
        for model in models {
            let run = |seed| under(model, &job).set(&format!("VARIATION {seed}")).run(super::INTERPRETER).output;
            assert!((1..=seeds).any(|seed| run(seed) == odd), "under {model}\n{}", job.source());
        }
    }
}

#[test]
fn a_program_without_races_prints_the_same_and_takes_the_same_time_under_every_model() {
    let job = program(
        "TYPE Row = ARRAY [1..20] OF INTEGER; Cell = ^INTEGER;
         VAR l: SPINLOCK; rows: CHANNEL OF Row; total, last: Row; cells: CHANNEL OF Cell; i: INTEGER;
         FUNCTION Sum(r: Row): INTEGER;
         VAR parts: ARRAY [0..1] OF INTEGER; half, k, s: INTEGER;
         BEGIN
           s := 1;
           FORALL half := 0 TO 1 DO FOR k := 1 TO 10 DO parts[half] := parts[half] + s * r[10 * half + k];
           s := parts[0]; Sum := s + parts[1]
         END;
         PROCEDURE Work(me: INTEGER);
         VAR own: Row; k: INTEGER; p: Cell;
         BEGIN
           FOR k := 1 TO 20 DO own[k] := me * k;
           NEW(p); p^ := p^ + Sum(own); cells := p; rows := own;
           p := cells; own := rows;
           LOCK(l); FOR k := 1 TO 20 DO total[k] := total[k] + own[k] + p^; last := total; UNLOCK(l);
           DISPOSE(p)
         END;
         BEGIN FOR i := 1 TO 2 DO FORK Work(i); Work(3); JOIN; JOIN; Work(4); WRITELN(Sum(last):1) END.",
    );
    let expected = job.modelled();
    assert_eq!(expected.output, "44100\n");
    for model in MODELS {
        let outcome = under(model, &job).modelled();
        assert_eq!((&outcome.output, &outcome.statistics), (&expected.output, &expected.statistics), "under {model}");
    }
}

#[test]
fn a_lock_acquires_however_it_is_handed_over() {
    let job = program(
        "VAR l: SPINLOCK; n, i, k: INTEGER;
         BEGIN FORALL i := 0 TO 3 DO (@i) FOR k := 1 TO 5 DO BEGIN LOCK(l); n := n + 1; UNLOCK(l) END; WRITELN(n:1) END.",
    );
    for (topology, memory) in [("SHARED", "CACHE OFF"), ("SHARED", "CACHE ON"), ("RING", "COHERENCE DIRECTORY")] {
        let job = job.clone().set(&format!("ARCHITECTURE {topology}(4)")).set(memory);
        for model in MODELS {
            assert_eq!(under(model, &job).run(super::INTERPRETER).output, "20\n", "{memory} under {model}");
        }
    }
}

#[test]
fn assembly_has_the_outputs_of_its_source() {
    let jobs = [store_buffering(""), store_buffering("Fence"), message_passing("", ""), causality("ReadFence")];
    for job in jobs.iter().flat_map(|job| MODELS.map(|model| under(model, job))) {
        let listing = job.as_assembly(mpas::transform::Level::AsWritten);
        assert_eq!(outputs(&listing), outputs(&job), "{}", listing.source());
    }
}

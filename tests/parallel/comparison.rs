//! Parallel runs against `-O0`. Set `MPAS_SEEDS` for more programs than the quick run has.

use super::{AUTO, SCHEDULES, enabling, generator};
use crate::common::nests;
use crate::common::seeds;
use crate::common::{INTERPRETER, JIT, Job, Outcome, Way, job};
use fastrand::Rng;
use mpas::ir::Schedule;
use mpas::isa::Simd;
use mpas::report::statistics::Status;
use mpas::transform::{Choices, Transform};
use std::collections::BTreeSet;

/// Most loops here are too short to pay, so most transformations are asked for.
fn random_choices(rng: &mut Rng) -> Choices {
    let mut some = |one_in| Vec::from_iter(Transform::PARALLEL.into_iter().filter(|_| rng.u8(..one_in) == 0));
    let (mut enabled, disabled) = (some(2), some(16));
    enabled.extend((rng.u8(..4) > 0).then_some(Transform::Doall));
    let schedule =
        rng.choice(SCHEDULES).filter(|_| rng.u8(..4) > 0).map(|name| Schedule::parse(name, |_| None).unwrap());
    Choices { auto_parallel: true, schedule, ..Choices::new(&enabled, &disabled) }
}

fn compare(source: &str, rng: &mut Rng, seed: u64) {
    let expected = job(source).run(INTERPRETER.as_written());
    let agrees = |outcome: Outcome, how: &str, job: &Job| {
        let is_same = (&outcome.output, outcome.status) == (&expected.output, expected.status);
        assert!(is_same, "seed {seed}, {how}:\n{source}\n{}\n{outcome:?}\n{expected:?}", job.source());
    };
    let machine = format!("ARCHITECTURE SHARED({})", rng.choice([1, 2, 3, 5, 16, 256]).unwrap());
    let vector = rng.choice(["VECTOR OFF", "VECTOR OFF", "VECTOR(length = 3)", "VECTOR ON"]).unwrap();
    let modelled = job(source).set(&machine).set(vector).choose(random_choices(rng));
    let printed = modelled.emitted(JIT);
    agrees(modelled.run(if seed.is_multiple_of(4) { JIT } else { INTERPRETER }), "on the model", &printed);
    agrees(printed.run(INTERPRETER.as_written()), "as printed", &printed);
    let threads = Way::native(rng.choice(Simd::available()).unwrap(), rng.usize(2..=4));
    let native = job(source).choose(random_choices(rng));
    let printed = native.emitted(threads);
    let engine = if seed.is_multiple_of(2) { JIT } else { INTERPRETER }.engine;
    agrees(native.run(Way { engine, ..threads }), "on threads", &printed);
    agrees(printed.run(INTERPRETER.as_written()), "as printed for threads", &printed);
}

#[test]
fn nearly_parallel_loops() {
    for seed in seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        compare(&generator::program(rng), rng, seed);
    }
}

#[test]
fn tangled_nests() {
    for seed in seeds(6) {
        let rng = &mut Rng::with_seed(seed);
        compare(&nests::tangle(rng), rng, seed);
    }
}

#[test]
fn the_generator_provokes_every_transformation() {
    let mut seen = BTreeSet::new();
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (nests, _) = job(&generator::program(rng)).choose(random_choices(rng)).planned(JIT);
        seen.extend(nests.iter().flat_map(|nest| nest.transforms()));
    }
    assert_eq!(Vec::from_iter(Transform::PARALLEL.iter().filter(|it| !seen.contains(it))), [] as [&Transform; 0]);
}

/// Runs statements as written, on the model and on threads, and gives what all print.
fn forced(statements: &str) -> (String, Status) {
    let source = format!("PROGRAM T; VAR a: ARRAY [1..8] OF INTEGER; i, s: INTEGER; k: 1..5; BEGIN {statements} END.");
    let expected = job(&source).run(INTERPRETER.as_written());
    for name in SCHEDULES {
        let choices = Choices { schedule: Schedule::parse(name, |_| None).ok(), ..enabling(&[Transform::Doall]) };
        let job = job(&source).set("ARCHITECTURE SHARED(4)").choose(choices);
        assert!(job.emitted(JIT).source().contains("FORALL"), "{statements}");
        for way in [INTERPRETER, Way { engine: INTERPRETER.engine, ..Way::native(Simd::Portable, 2) }] {
            let outcome = job.run(way);
            assert_eq!((&outcome.output, outcome.status), (&expected.output, expected.status), "{name}: {statements}");
        }
    }
    (expected.output.trim().to_owned(), expected.status)
}

#[test]
fn a_sum_overflows_exactly_when_it_does_as_written() {
    let sum = |start: &str, terms: &str| {
        forced(&format!("s := {start}; {terms}; FOR i := 1 TO 8 DO s := s + a[i]; WRITE(s)"))
    };
    // One worker's partial sum would overflow, but the total never does.
    assert_eq!(sum("-MAXINT", "a[3] := MAXINT; a[4] := MAXINT"), (i64::MAX.to_string(), Status::Ok));
    // The total overflows on the way, although no partial sum does and it ends small.
    assert_eq!(sum("0", "a[1] := MAXINT; a[3] := 1; a[4] := -1; a[8] := -MAXINT").1, Status::Error);
    assert_eq!(sum("MAXINT", "a[3] := 1; a[4] := -1").1, Status::Error);
    assert_eq!(sum("MAXINT", "a[3] := -1; a[4] := 1"), (i64::MAX.to_string(), Status::Ok));
}

#[test]
fn bounds_at_the_ends_of_their_types() {
    let (output, _) =
        forced("FOR i := MAXINT - 7 TO MAXINT DO a[MAXINT - i + 1] := i MOD 10; WRITE(i, a[1]:2, a[8]:2)");
    assert_eq!(output, format!("{} 7 0", i64::MAX));
    let (output, _) = forced("s := -MAXINT - 1; FOR i := s + 7 DOWNTO s DO a[i - s + 1] := 1; WRITE(i, a[1]:2)");
    assert_eq!(output, format!("{} 1", i64::MIN));
    assert_eq!(forced("s := 6; FOR k := 1 TO s DO a[k] := 1").1, Status::Error);
    assert_eq!(forced("s := 0; i := 77; FOR i := 1 TO s DO a[i] := 1; WRITE(i)").0, "77");
}

#[test]
fn a_printed_program_takes_the_same_time_and_draws_no_warning() {
    let auto = job(include_str!("../../programs/parallel.mpas")).choose(AUTO);
    let printed = auto.emitted(JIT);
    assert!(printed.analyse().1.is_ok_and(|checked| checked.warnings.is_empty()));
    let (run, rerun, written) = (auto.run(JIT), printed.run(JIT), auto.run(JIT.as_written()));
    assert_eq!((&run.output, &run.statistics), (&rerun.output, &rerun.statistics));
    assert_eq!(run.output, written.output);
    assert!(8 * run.statistics.parallel_time < written.statistics.parallel_time);
}

#[test]
fn a_temporary_that_stays_shared_is_still_waited_for() {
    let source = "PROGRAM T; VAR a: ARRAY [1..40] OF INTEGER; i, h: INTEGER;
        BEGIN FOR i := 1 TO 40 DO BEGIN h := i; a[i] := ROUND(SIN(i) + COS(i)); a[i] := h END; WRITE(a[7]:1) END.";
    let choices = Choices { auto_parallel: true, ..Choices::new(&[Transform::Doacross], &[Transform::Privatisation]) };
    assert_eq!(job(source).choose(choices).run(INTERPRETER).output, "7");
}

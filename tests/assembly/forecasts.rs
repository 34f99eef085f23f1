//! What `mpas loops` foretells of a vector loop, against what a run takes.

use crate::common::{JIT, Job, job};
use mpas::isa::pipeline::forecast::Figures;
use mpas::isa::pipeline::record::Totals;
use mpas::transform::record::Coverage;
use mpas::transform::{Choices, Transform};
use std::collections::BTreeMap;

fn around(statement: &str) -> Job {
    job(&format!(
        "PROGRAM p; TIMING(cycle = 1); VECTOR ON; CONST n = 500; VAR a, b, c: ARRAY [1..8000] OF REAL; i: INTEGER;
         BEGIN FOR i := 1 TO n DO {statement} END."
    ))
}

fn figures(job: &Job) -> Figures {
    job.planned(JIT).0[0].figures[0]
}

#[test]
fn the_figures_are_the_textbooks() {
    let job = around("c[i] := a[i] + b[i]");
    for (settings, start_up, each) in
        [("buses = 3", 14.0, 1.0), ("buses = 2", 9.0, 2.0), ("buses = 1, chaining = OFF", 16.0, 4.0)]
    {
        let job = job.clone().set(&format!("VECTOR({settings})"));
        let it = figures(&job);
        assert_eq!((it.start_up, it.overhead, it.per_element, it.scalar), (start_up, 3, each, 6.0));
        assert_eq!(it.peak_rate, 100.0 / each);
        assert_eq!(it.half_length as f64, ((start_up + 3.0) / each).ceil());
        assert_eq!(it.break_even.unwrap() as f64, ((start_up + 3.0) / (6.0 - each)).ceil());
        // Either loop sets its index first.
        let [vector, scalar] = [JIT, JIT.as_written()].map(|way| job.run(way).statistics.parallel_time as f64 - 1.0);
        assert_eq!((it.cycles, it.speedup), (vector, scalar / vector));
    }
}

#[test]
fn the_bounds_of_a_tile_or_a_strip_give_its_length() {
    for (head, iterations, is_guessed) in [
        ("32 * i TO 32 * i + 31", 32, false),
        ("i + 40 DOWNTO i", 41, false),
        ("20 * i TO MIN(n, 20 * i + 19)", 20, true),
    ] {
        let source = format!(
            "PROGRAM p; VECTOR ON; CONST n = 500; VAR a: ARRAY [1..900] OF REAL; i, j: INTEGER;
             BEGIN READ(i); FOR j := {head} DO a[j] := 1 END."
        );
        let it = figures(&job(&source));
        assert_eq!((it.iterations, it.is_guessed), (iterations, is_guessed), "{head}");
    }
}

/// Subscripts cost the scalar loop much and the vector loop nothing, and a rewrite's own arithmetic costs neither.
#[test]
fn the_gain_of_a_run_is_near_that_over_the_loops_as_written() {
    for nest in [
        "FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := v[i, j] + v[j, i]",
        "FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := u[i, j - 1] + 1",
        "FOR i := 1 TO n DO FOR j := 1 TO n DO u[i, j] := u[i - 1, j] + u[i, j - 1]",
        "FOR i := 1 TO n DO FOR j := 1 TO n DO IF i < j THEN u[i, j] := 1 ELSE u[i, j] := v[i, j]",
        "FOR i := 1 TO 2000 DO a[3 * i] := a[3 * i + 1] * 2",
        "FOR i := 50 TO 6000 DO a[i] := a[i - 50] / 2",
    ] {
        let job = job(&format!(
            "PROGRAM p; VECTOR ON; CONST n = 100; VAR u, v: ARRAY [0..n, 0..n] OF REAL; a: ARRAY [0..7000] OF REAL;
             i, j: INTEGER; BEGIN {nest} END."
        ));
        let [vector, scalar] = [JIT, JIT.as_written()].map(|way| job.run(way).statistics);
        let reckoned = serde_json::json!(mpas::report::vector::Figures::of(&vector))["speedup"].as_f64().unwrap();
        let measured = scalar.parallel_time as f64 / vector.parallel_time as f64;
        assert!((reckoned / measured - 1.0).abs() < 0.1, "{nest}: {reckoned} for {measured}");
    }
}

#[test]
fn a_loop_that_would_be_slower_stays_scalar() {
    let forced = Choices::new(&[Transform::StripMining], &[]);
    for (statement, n, settings, is_vector) in [
        ("a[i] := b[i] / (c[i] + 1)", 4, "buses = 3", false),
        ("a[i] := b[i] / (c[i] + 1)", 9, "buses = 3", true),
        ("a[i] := b[8 * i]", 500, "banks = 8, memory = 12", false),
        ("a[i] := b[9 * i]", 500, "banks = 64, memory = 12", true),
        ("a[i] := b[i] + 1", 500, "length = 9, add = 40", false),
    ] {
        let job = around(statement).define(&format!("n={n}")).set(&format!("VECTOR({settings})"));
        let nest = &job.planned(JIT).0[0];
        assert_eq!(nest.coverage() == Coverage::Full, is_vector, "{statement} {settings}");
        assert_eq!(nest.verdicts[0].reason.summary.contains("slower"), !is_vector);
        let [vector, scalar] =
            [JIT, JIT.as_written()].map(|way| job.clone().choose(forced).run(way).statistics.parallel_time);
        assert_eq!(vector < scalar, is_vector, "{statement} {settings}");
    }
}

#[test]
fn a_loop_can_be_weighed_that_follows_an_array_of_pointers() {
    let source = "PROGRAM p; TYPE Cell = RECORD n: INTEGER; x: REAL END;
        VAR p: ARRAY [1..50] OF ^Cell; a: ARRAY [1..50] OF REAL; i: INTEGER; s: REAL;
        BEGIN FOR i := 1 TO 50 DO NEW(p[i]);
          FOR i := 1 TO 50 DO BEGIN a[i] := 2 * i; s := s + p[i]^.x + 1 END; WRITELN(a[50] + s:1:0) END.";
    assert_eq!(job(source).everywhere().output, "150\n");
}

#[test]
fn the_planner_takes_short_vectors_over_a_stride_that_stalls() {
    let source = "PROGRAM p; VAR a: ARRAY [1..64, 1..8] OF REAL; i, j: INTEGER;
        BEGIN FOR j := 1 TO 8 DO FOR i := 1 TO 64 DO a[i, j] := a[i, j] + 1 END.";
    let plain = Choices::new(&[], &[Transform::Padding, Transform::Collapsing]);
    let interchanges = |settings: &str| {
        job(source).choose(plain).set(settings).planned(JIT).0[0].transforms().contains(&Transform::Interchange)
    };
    assert_eq!(["VECTOR ON", "VECTOR(banks = 8, memory = 4)"].map(interchanges), [false, true]);
}

/// A loop of known length by its cycles, and any other by its start-up and its time for each element.
/// `MPAS_SET` takes a directive for another machine.
#[test]
fn the_suites_loops_take_what_is_foretold() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/programs/suite")).unwrap();
    let paths =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "mpas"));
    let (mut loops, mut worst, mut wrong) = (0, 0.0_f64, Vec::new());
    for path in paths {
        let job = job(&std::fs::read_to_string(&path).unwrap()).keeping_timetable();
        let job = std::env::var("MPAS_SET").into_iter().fold(job, |job, directive| job.set(&directive));
        let (sources, executable, machine) = job.built(JIT);
        let unit = machine.vector.unwrap();
        let reported: Vec<Figures> = job.planned(JIT).0.into_iter().flat_map(|nest| nest.figures).collect();
        let places = job.run(crate::common::INTERPRETER).statistics.vector.unwrap().record.timetable.places;
        let mut foretold = BTreeMap::<_, Vec<Figures>>::new();
        for it in &executable.strip_loops {
            let figures = it.figures(unit, machine.timing.megahertz, mpas::transform::USUAL_TRIPS);
            assert!(reported.contains(&figures), "{}", sources.place(it.place.1));
            foretold.entry(it.place).or_default().push(figures);
        }
        for (place, Totals { strips, elements, cycles }) in places {
            let error = |it: &Figures| {
                let overhead = (strips * it.overhead) as f64;
                let time = match it.is_guessed || foretold[&place].len() > 1 {
                    true => overhead + strips as f64 * it.start_up + elements as f64 * it.per_element,
                    false => (it.cycles - it.set_up as f64) * elements as f64 / it.iterations as f64,
                };
                (time / (overhead + cycles as f64) - 1.0).abs()
            };
            // The copies of one loop are counted together.
            let error = foretold[&place].iter().map(error).fold(f64::INFINITY, f64::min);
            (loops, worst) = (loops + 1, worst.max(error));
            wrong.extend((error > 0.05).then(|| {
                format!(
                    "{path:?}:{} {error:.3} {strips} {elements} {cycles} {:?}",
                    sources.line(place.0),
                    foretold[&place]
                )
            }));
        }
    }
    println!("{loops} loops, at worst {:.1}% out", 100.0 * worst);
    assert!(loops > 130 && wrong.is_empty(), "{}", wrong.join("\n"));
}

//! The scalar optimiser and the change of engine must be invisible, down to the wording of an error.
//!
//! `MPAS_SEEDS=5000 cargo test --release native::` tries more random programs.

mod generator;

use crate::common::{INTERPRETER, Job, Outcome, Way, job};
use mpas::compile::Destination;
use mpas::isa::Simd;
use mpas::isa::{Code, Frequency, Inst, Service};
use mpas::report::statistics::Status;
use mpas::run::EngineKind;
use mpas::transform::Level;

/// Runs a program as written on the interpreter, which it gives, and optimised on each engine and on both in turn.
fn compare(job: &Job) -> Outcome {
    let (expected, jit) = (job.run(INTERPRETER.as_written()), Way::native(Simd::Portable, 1));
    for way in [Way { engine: EngineKind::Interpreter, ..jit }, jit, Way { warm_up: 1, ..jit }] {
        let outcome = job.run(way);
        assert_eq!(outcome.report, expected.report, "{way:?}\n{}", job.source());
        assert_eq!(outcome.output, expected.output, "{way:?}\n{}", job.source());
    }
    expected
}

#[test]
fn random_programs_end_as_they_do_unoptimised() {
    let seeds = 0..std::env::var("MPAS_SEEDS").map_or(16, |seeds| seeds.parse().expect("MPAS_SEEDS is a number"));
    let finishes = |&seed: &u64| {
        let (source, input) = generator::generate(seed);
        compare(&job(&source).input(input)).status == Status::Ok
    };
    let (finished, all) = (seeds.clone().filter(finishes).count(), seeds.count());
    assert!((all / 5..=all * 4 / 5).contains(&finished), "{finished} of {all} finish, but many should and many not");
}

/// A program with the usual variables, and `n` read from the input.
fn program(routines: &str, body: &str) -> String {
    format!(
        "PROGRAM t; TYPE link = ^cell; cell = RECORD key: INTEGER; next: link END;
        VAR a: ARRAY [1..100] OF INTEGER; n, g: INTEGER; p, q: link; c: CHAR;
        {routines}
        VAR i, j: INTEGER;
        BEGIN READLN(n); {body} END."
    )
}

/// The main program as it is optimised.
fn optimised(source: &str) -> Code {
    let (_, mut checked) = job(source).checked(Way::native(Simd::Portable, 1));
    checked.build(Destination::Host(Simd::Portable), Level::Full).codes[mpas::isa::MAIN].clone()
}

/// How many of the instructions that its loops usually run are of a kind.
fn in_loops(code: &Code, is_wanted: fn(&Inst) -> bool) -> usize {
    let jumps =
        (0..).zip(&code.lines).flat_map(|(at, line)| line.inst.targets().iter().map(move |&to| code.labels[to]..=at));
    let loops: Vec<_> = jumps.filter(|it| code.lines[*it.end() as usize].frequency == Frequency::Usual).collect();
    let looped = (0..).zip(&code.lines).filter(|(at, _)| loops.iter().any(|it| it.contains(at)));
    looped.filter(|(_, line)| line.frequency == Frequency::Usual && is_wanted(&line.inst)).count()
}

#[test]
fn each_optimisation_takes_what_it_is_for_out_of_a_loop() {
    type Case = (&'static str, &'static str, fn(&Inst) -> bool, usize);
    let checks = |inst: &Inst| matches!(inst, Inst::Check { .. } | Inst::Binary { .. }) && inst.has_effect();
    let loads = |inst: &Inst| matches!(inst, Inst::Load { .. });
    let requests = |inst: &Inst| matches!(inst, Inst::Request { service, .. } if !matches!(service, Service::Fail(_)));
    let cases: [Case; 10] = [
        (
            "PROCEDURE Add(k: INTEGER); BEGIN g := g + k END;",
            "REPEAT Add(3) UNTIL g > n",
            |it| matches!(it, Inst::Call { .. }),
            0,
        ),
        ("PROCEDURE Add(k: INTEGER); BEGIN g := g + k END;", "REPEAT Add(3) UNTIL g > n", loads, 0),
        (
            "PROCEDURE Halve(VAR k: INTEGER); BEGIN k := k DIV 2 END;
          FUNCTION Half(k: INTEGER): INTEGER; BEGIN Halve(k); Half := k END;",
            "REPEAT n := Half(n) UNTIL n = 0",
            |it| it.address().is_some(),
            0,
        ),
        ("", "i := 1; WHILE i < 100 DO BEGIN a[i + 1] := i * i; i := i + 2 END", checks, 0),
        ("", "{$SCALAR} FOR i := 2 TO n DO a[i] := a[i - 1] XOR a[i + 1]", checks, 0),
        ("", "{$SCALAR} FOR i := 2 TO n DO a[i] := a[i - 1] XOR i", loads, 0),
        ("", "{$SCALAR} FOR i := 2 TO n DO a[i] := i", |it| matches!(it, Inst::Poll), 0),
        ("", "REPEAT IF ODD(n) THEN n := 3 * n + 1 ELSE n := n DIV 2 UNTIL n = 1", |it| !it.targets().is_empty(), 1),
        (
            "",
            "NEW(p); WHILE p <> NIL DO BEGIN p^.key := p^.key + n; p := p^.next END",
            |it| matches!(it, Inst::Follow { .. }),
            1,
        ),
        ("", "WHILE NOT EOLN DO BEGIN NEW(p); READ(c); WRITE(c); DISPOSE(p) END", requests, 0),
    ];
    for (routines, body, is_wanted, expected) in cases {
        let source = program(routines, &format!("{body}; WRITELN(n, g, a[9])"));
        assert_eq!(in_loops(&optimised(&source), is_wanted), expected, "{body}");
        assert_eq!(compare(&job(&source).input("27\nsome text\n")).status, Status::Ok);
    }
}

#[test]
fn an_error_in_an_inlined_call_names_every_caller() {
    let routines = "FUNCTION Get(k: INTEGER): INTEGER; BEGIN Get := a[k] END;
        FUNCTION Sum(k: INTEGER): INTEGER; BEGIN IF k < n THEN Sum := Sum(k + 1) ELSE Sum := Get(k) END;";
    for (n, times) in [(101, "(3 times)"), (102, "(4 times)")] {
        let report = compare(&job(&program(routines, "WRITELN(Sum(98))")).input(format!("{n}\n"))).report;
        assert!(report.contains("in Get") && report.contains(times), "{report}");
    }
}

#[test]
fn a_loop_whose_hoisted_check_fails_runs_until_it_would_have() {
    let source = program("", "{$SCALAR} FOR i := 97 TO n DO BEGIN WRITE(i:4); a[i] := i END");
    assert!(optimised(&source).lines.iter().any(|line| line.frequency == Frequency::Doomed));
    let outcome = compare(&job(&source).input(format!("{}\n", i64::MAX)));
    assert_eq!((outcome.output.as_str(), outcome.status), ("  97  98  99 100 101", Status::Error));
}

/// Each way out of the unrolled loop hands on its sums, up and down, and the last row fails.
#[test]
fn short_rows_of_every_length_are_summed() {
    for head in ["i TO i + i MOD 11 - 2", "i + i MOD 11 - 2 DOWNTO i"] {
        let body = format!(
            "FOR i := 1 TO 100 DO a[i] := i * i MOD 17;
            FOR i := 1 TO n DO BEGIN s := t; t := 1; FOR j := {head} DO s := s / 2 + a[j]; t := t + s / 8; WRITELN(s, j) END"
        );
        assert_eq!(compare(&job(&program("VAR s, t: REAL;", &body)).input("99\n")).status, Status::Error);
    }
}

#[test]
fn a_search_for_an_extreme_keeps_its_branch() {
    let selects = |test: &str| {
        let body = format!("READ(a[5]); j := 1; {{$SCALAR}} FOR i := 2 TO 100 DO IF {test} THEN j := i; WRITE(j)");
        in_loops(&optimised(&program("", &body)), |it| matches!(it, Inst::Select { .. }))
    };
    assert_eq!(["a[i] < a[j]", "a[i] < n"].map(selects), [0, 1]);
}

/// Counts on either side of what a shelf holds.
#[test]
fn objects_come_fresh_and_go_stale_however_many_there_are() {
    let body = "FOR j := 1 TO 3 DO BEGIN
          FOR i := 1 TO n DO BEGIN NEW(q); g := g + q^.key; q^.key := i; q^.next := p; p := q END;
          WHILE p <> NIL DO BEGIN q := p; p := p^.next; g := g + q^.key; DISPOSE(q) END
        END;
        WRITE(g:1); FOR i := 1 TO n DO NEW(p); WRITE(q^.key)";
    for n in [1, 128, 129, 257, 1000] {
        let outcome = compare(&job(&program("", body)).input(format!("{n}\n")));
        assert_eq!(outcome.output, (3 * n * (n + 1) / 2).to_string());
        assert!(outcome.report.contains("points to nothing any more"), "{}", outcome.report);
    }
}

#[test]
fn characters_keep_their_order_among_other_input_and_output() {
    let routines = "FUNCTION Echo(VAR f: TEXT): CHAR; BEGIN READ(f, c); WRITE(c); Echo := f^ END;";
    let body = "WHILE NOT EOF DO
          IF EOLN THEN BEGIN READLN; WRITELN END
          ELSE IF input^ = '7' THEN BEGIN READ(g); WRITE(g + 1:1) END
          ELSE BEGIN READ(c); WRITE(c); IF c = '!' THEN WRITE('<', Echo(input), '>') END;
        READ(c)";
    let long = "x".repeat(600);
    let outcome = compare(&job(&program(routines, body)).input(format!("0\r\na!bc 79d\n\n{long}7{long}")));
    assert_eq!(outcome.output, format!("a!<bc>c 80d\n\n{long}8{long}\n"));
    assert_eq!(outcome.status, Status::Error);
}

#[test]
fn a_deep_recursion_changes_engine_on_its_way_down() {
    let routines = "FUNCTION Depth(k: INTEGER): INTEGER; BEGIN IF k > 0 THEN Depth := Depth(k - 1) + 1 END;";
    assert_eq!(compare(&job(&program(routines, "WRITE(Depth(n):1)")).input("100000\n")).output, "100000");
}

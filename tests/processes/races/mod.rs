//! `--races`.
//!
//! `MPAS_SEEDS=20000 cargo test --release processes::races` tries more random programs.

mod brute_force;

use crate::common::{INTERPRETER, JIT, Job, Outcome, job, render};
use mpas::machine::Statistics;
use mpas::report::statistics::Status;
use mpas::transform::{Choices, Level};
use std::fs;

/// The two lines of each race, the lower first.
fn lines(source: &str, outcome: &Outcome) -> Vec<[usize; 2]> {
    let races = outcome.statistics.races.as_ref().unwrap();
    assert!(races.is_complete);
    let line = |start: u32| source[..start as usize].matches('\n').count() + 1;
    let pairs = races.found.iter().map(|race| [race.earlier, race.later].map(|side| line(side.span.start)));
    pairs.map(|[a, b]| [a.min(b), a.max(b)]).collect()
}

fn program(declarations: &str, statements: &str) -> Job {
    job(&format!(
        "PROGRAM t; USES Sync, Collectives; VAR i, j, x, y, flag: INTEGER; {declarations}\nBEGIN {statements} END."
    ))
    .finding_races()
}

/// What is raced on, in the order of the reports.
fn raced(job: &Job) -> Vec<String> {
    let outcome = job.modelled();
    assert_eq!(job.clone().ordering_every_access().run(INTERPRETER).statistics, outcome.statistics, "{}", job.source());
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    outcome.races.iter().map(|race| race.message.replace("data race on ", "").replace('`', "")).collect()
}

#[test]
fn seeded_races_are_found_and_named() {
    let data = "TYPE Cell = RECORD n: INTEGER; r: REAL END; Row = ARRAY [1..40] OF INTEGER;
        VAR m: ARRAY [1..3, 5..6] OF Cell; a, b: Row; p: ^Cell; l, other: SPINLOCK; c: CHANNEL OF Row;
        PROCEDURE Put(VAR v: INTEGER); BEGIN v := 1 END;
        PROCEDURE Local; VAR t: INTEGER; BEGIN FORALL i := 1 TO 2 DO t := i END;
        PROCEDURE Copied(r: Row); BEGIN FORALL i := 1 TO 2 DO r[7] := i END;";
    for (statements, expected) in [
        ("FORALL i := 1 TO 100 DO x := x + i", &["x", "x"][..]),
        ("FORK m[2, 6].r := 1; DURATION(999); WRITELN(m[2, 6].r)", &["m[2, 6].r"]),
        ("FORALL i := 1 TO 9 DO a[i] := a[i + 1]", &["a[2]"]),
        ("FORK a[9] := 1; b := a", &["a[9]"]),
        ("FORK a[9] := 1; c := a", &["a[9]"]),
        ("c := b; FORK x := a[3]; a := c", &["a[3]"]),
        ("FORK a[33] := 1; FOR j := 1 TO 40 DO b[j] := a[j] + 1", &["a[33]"]),
        ("NEW(p); FORALL i := 1 TO 2 DO p^.n := i", &["p^.n"]),
        ("NEW(p); FORK x := p^.n; DURATION(999); DISPOSE(p)", &["p^.n"]),
        ("FORALL i := 1 TO 2 DO Put(a[4])", &["a[4]"]),
        ("FORK Local", &["t"]),
        ("Copied(a)", &["copied a[7]"]),
        ("FORK Copied(a)", &["r[7]"]),
        ("FORK BEGIN LOCK(l); x := 1; UNLOCK(l) END; LOCK(other); x := 2; UNLOCK(other)", &["x"]),
        ("FORK y := FetchAndAdd(x, 1); WRITELN(x)", &["x"]),
        ("FORK BEGIN x := 1; flag := 1 END; WHILE flag = 0 DO; y := x", &["flag", "x"]),
        ("FORK BEGIN x := 1; Fence; flag := 1 END; WHILE flag = 0 DO; y := x", &["flag", "x"]),
        ("FORK BEGIN x := 1; WriteFence; flag := 1 END; WHILE flag = 0 DO; ReadFence; y := x", &["flag"]),
        (
            "FORK BEGIN x := 1; IF CompareAndSwap(flag, 1, 2) THEN END; DURATION(999); y := LoadAcquire(flag) + x",
            &["x"],
        ),
        // The JOIN is for the child that ends first.
        ("FORK BEGIN DURATION(50); x := 1 END; FORK y := 1; DURATION(999); JOIN; WRITELN(x, y)", &["x"]),
    ] {
        let job = program(data, statements);
        assert_eq!(raced(&job), expected, "{statements}");
        for machine in ["VECTOR ON", "CACHE ON"] {
            assert_eq!(
                job.clone().set(machine).run(INTERPRETER).races.len(),
                expected.len(),
                "{machine}: {statements}"
            );
        }
    }
}

#[test]
fn remote_writes_race_unless_a_message_orders_them() {
    let put = "VAR c: CHANNEL OF INTEGER; PROCEDURE Put(VAR v: INTEGER); BEGIN v := 1; c := 0 END;";
    let raced = |statements| raced(&program(put, statements).set("ARCHITECTURE RING(4)"));
    assert_eq!(raced("FORALL i := 1 TO 3 DO (@i) Put(x)"), ["x"]);
    assert_eq!(raced("FORK (@2) Put(x); DURATION(999); y := x"), ["x"]);
    assert!(raced("FORK (@2) Put(x); y := c; y := x").is_empty());
}

#[test]
fn a_loop_that_is_wrongly_said_to_be_independent_races() {
    let statements = "{$INDEPENDENT} FOR i := 1 TO 2000 DO a[bin[i]] := a[bin[i]] + SIN(i)";
    let job = program("VAR a: ARRAY [0..9] OF REAL; bin: ARRAY [1..2000] OF INTEGER;", statements);
    assert_eq!(raced(&job.choose(Choices { auto_parallel: true, ..Choices::NONE })), ["a[0]", "a[0]"]);
}

#[test]
fn assembly_is_searched_too() {
    let source = program("", "FORALL i := 1 TO 2 DO x := i");
    let listing = job(source.source()).as_assembly(Level::Full).finding_races();
    assert_eq!(raced(&listing), ["x"]);
}

#[test]
fn memory_that_is_used_again_has_no_past() {
    let routines = "TYPE Row = ARRAY [1..5] OF INTEGER; VAR g: Row;
        PROCEDURE Share(r: Row); VAR own: Row; l: SPINLOCK; p: ^Row;
        BEGIN NEW(p); FORALL i := 1 TO 5 DO BEGIN own[i] := r[i]; r[i] := 1; p^[i] := i END; DISPOSE(p) END;
        PROCEDURE Leave(r: Row); VAR own: Row; BEGIN FORK BEGIN own[1] := r[1]; r[2] := 1 END END;
        PROCEDURE Deep(n: INTEGER); VAR own: Row; BEGIN own[1] := n; IF n > 0 THEN Deep(n - 1) ELSE Share(own) END;";
    for child in ["Share(g)", "Leave(g)", "Deep(9)", "BEGIN Leave(g); Leave(g); Share(g); Deep(20) END"] {
        let statements = format!("FOR j := 1 TO 12 DO BEGIN FORK {child}; DURATION(100 * j) END");
        assert_eq!(raced(&program(routines, &statements)), [""; 0], "{child}");
    }
    let blocks = "FOR j := 1 TO 9 DO VAR t: INTEGER; BEGIN t := j; FORK t := t + 1; DURATION(50) END";
    assert_eq!(raced(&program("", blocks)), [""; 0]);
}

#[test]
fn elements_that_a_mask_leaves_out_are_not_touched() {
    let arrays = "VAR a, b, owner: ARRAY [1..64] OF INTEGER;";
    let statements = "FOR j := 1 TO 64 DO owner[j] := j MOD 2;
        FORALL i := 0 TO 1 DO FOR j := 1 TO 64 DO IF owner[j] = i THEN a[j] := a[j] + b[j]";
    assert_eq!(raced(&program(arrays, statements).set("VECTOR ON")), [""; 0]);
}

#[test]
fn vector_code_races_only_on_what_the_source_reads() {
    let arrays = "VAR a, b: ARRAY [1..200] OF INTEGER; ok: BOOLEAN;";
    // With `a[40] = 1` no loop comes to what the child writes, and with 0 each does.
    for (written, reader) in [
        ("a[50]", "i := 1; WHILE (i <= 200) AND (a[i] = 0) DO i := i + 1"),
        ("a[50]", "ok := TRUE; FOR i := 1 TO 200 DO ok := ok AND (a[i] = 0)"),
        ("x", "FOR i := 1 TO 200 DO IF a[i] + i = 40 THEN b[i] := x"),
        ("x", "FOR i := 1 TO 100 DO IF a[i] + i = 40 THEN b[i] := a[i + x]"),
        ("x", "FOR i := 1 TO 200 DO IF a[i] + i = 40 THEN x := i"),
        ("x", "FOR i := 1 TO 200 DO IF a[i] + i = 40 THEN x := x + i"),
    ] {
        for (value, expected) in [(1, vec![]), (0, vec![written])] {
            let statements = format!("a[40] := {value}; FORK {written} := 7; {reader}; JOIN; WRITE(i, ok, b[40])");
            let mut found = raced(&program(arrays, &statements).set("VECTOR ON"));
            found.dedup();
            assert_eq!(found, expected, "{statements}");
        }
    }
}

#[test]
fn a_vector_register_does_not_hide_a_shared_temporary() {
    let arrays = "VAR a, b: ARRAY [1..4, 1..100] OF INTEGER;";
    let statements = "FORALL i := 1 TO 4 DO FOR j := 1 TO 100 DO BEGIN x := a[i, j] + i; b[i, j] := x * x END";
    assert_eq!(raced(&program(arrays, statements).set("VECTOR ON")), ["x"; 3]);
}

#[test]
fn the_example_programs_have_no_race_and_run_as_they_do_without_the_search() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/programs")).unwrap();
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "mpas")) {
        if path.ends_with("loops.mpas") {
            // It is slow to compile, and has no processes.
            continue;
        }
        let choices = Choices { auto_parallel: path.ends_with("parallel.mpas"), ..Choices::NONE };
        let job = job(&fs::read_to_string(&path).unwrap()).choose(choices);
        let (plain, searched) = (job.run(JIT), job.clone().ordering_every_access().finding_races().run(JIT));
        assert_eq!(lines(job.source(), &searched), [[0; 2]; 0], "{path:?}");
        assert_eq!(
            (searched.output, Statistics { races: None, ..searched.statistics }),
            (plain.output, plain.statistics)
        );
    }
}

#[test]
fn what_the_library_guards_has_no_race() {
    let guarded = ["Tas", "Backoff", "Ttas", "Llsc", "Ticket"]
        .map(|it| (format!("{it}Lock"), format!("{it}Acquire(s); # {it}Release(s)")));
    let others = [
        ("ArrayLock", "ArrayAcquire(s, k); # ArrayRelease(s, k)"),
        ("Semaphore", "IF i + round = 1 THEN SemaphoreSignal(s); SemaphoreWait(s); # SemaphoreSignal(s)"),
        ("ARRAY [0..15] OF Event", "k := 5 * round - 5 + i; IF k > 0 THEN EventWait(s[k]); # EventPost(s[k + 1])"),
        ("CountingBarrier", "FOR k := 0 TO 4 DO BEGIN IF k = i THEN # CountingWait(s, 5) END"),
        ("SenseBarrier", "FOR k := 0 TO 4 DO BEGIN IF k = i THEN # SenseWait(s, 5) END"),
        ("TreeBarrier", "FOR k := 0 TO 4 DO BEGIN IF k = i THEN # TreeWait(s, i, 5) END"),
        ("INTEGER", "FOR k := 0 TO 4 DO BEGIN IF k = i THEN # Barrier END"),
    ];
    for (ty, round) in guarded.into_iter().chain(others.map(|(ty, round)| (ty.to_owned(), round.to_owned()))) {
        let races = |round: String| {
            let statements = format!(
                "FORALL i := 0 TO 4 DO (@i) VAR k, round: INTEGER; BEGIN FOR round := 1 TO 3 DO BEGIN {round} END END"
            );
            let outcome = program(&format!("VAR s: {ty};"), &statements).set("ARCHITECTURE SHARED(5)").run(INTERPRETER);
            (outcome.status, outcome.races.len())
        };
        assert_eq!(races(round.replace('#', "x := x + 1;")), (Status::Ok, 0), "{ty}");
        assert_eq!(races(round.replace('#', ";") + "; x := 1"), (Status::Ok, 1), "{ty}");
    }
}

#[test]
fn a_race_is_shown_at_both_accesses_and_at_the_users_calls() {
    let source = "PROGRAM t; USES Random;
VAR s: RandomStream; sum: REAL; i: INTEGER;
BEGIN
  SeedStream(s, 1, 0);
  FORALL i := 1 TO 9 DO
    sum := sum + RandomReal(s)
END.";
    let job = job(source).finding_races();
    insta::assert_snapshot!(render(&job.modelled().races, &job.analyse().0));
}

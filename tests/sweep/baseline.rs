//! The run on one scalar processor that speed-up is measured against.

use super::{KNOWN, column, figure, shipped, with};
use crate::common::{JIT, job, seeds};
use fastrand::Rng;
use mpas::run::{self, EngineKind, Settings, Statistics};
use mpas::runtime::files::Streams;
use mpas::runtime::outcome::Ending;
use mpas::sweep::baseline::Baseline;
use mpas::transform::Level;

fn baseline(source: &str, directive: &str) -> (Baseline, u128) {
    let (sources, checked) = job(source).set(directive).analyse();
    let baseline = Baseline::new(&checked.unwrap(), Level::Full, None);
    let fingerprint = baseline.fingerprint(&sources);
    (baseline, fingerprint)
}

/// Its output and its time.
fn run(Baseline { executable, machine, .. }: &Baseline, engine: EngineKind) -> (String, u64) {
    let mut output = Vec::new();
    let streams = Streams { input: Box::new(&[][..]), output: Box::new(&mut output), bound: Default::default() };
    match run::run(executable, machine, Settings::model(engine, Some(1 << 32)), streams, &Default::default()).unwrap() {
        (Ending::Finished, Statistics::Model(figures)) if figures.processors_used == 1 && figures.messages == 0 => {
            (String::from_utf8(output).unwrap(), figures.parallel_time)
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn it_is_a_run_on_one_scalar_processor() {
    let folder = shipped("matrix_product");
    let alone = folder.statistics(&["--arch", "shared(1)", "--set", "TIMING(switch = 0)"]);
    for machine in [&[][..], &["--set", "VECTOR ON", "--set", "VARIATION 3", "--auto-parallel"]] {
        let both = folder.statistics(&[&["--baseline"], machine].concat());
        assert_eq!(both["baseline_time"], alone["parallel_time"]);
        let speedup = figure(&alone, "/parallel_time") / figure(&both, "/parallel_time");
        assert!((figure(&both, "/baseline_efficiency") * 32.0 - speedup).abs() < 0.01);
    }
    assert_eq!(folder.typed("run t.mpas --baseline").out, folder.typed("run t.mpas").out);
}

#[test]
fn its_processes_do_not_fight_over_the_cache() {
    let figures = shipped("matrix_product").statistics(&["--baseline", "--set", "CACHE(size = 2048, ways = 2)"]);
    assert!(figure(&figures, "/baseline_time") < 1.1 * figure(&figures, "/sequential_time"));
}

#[test]
fn programs_that_place_their_processes_print_the_same() {
    for name in ["ring_sum", "cannon", "all_reduce", "monte_carlo", "jacobi", "queens_pool"] {
        let read = |ending| std::fs::read_to_string(format!("{}/programs/{name}.{ending}", env!("CARGO_MANIFEST_DIR")));
        assert_eq!(
            run(&baseline(&read("mpas").unwrap(), "DELAY 10").0, EngineKind::Jit).0,
            read("out").unwrap(),
            "{name}"
        );
    }
}

#[test]
fn waiting_is_no_work() {
    let waits = ["WHILE NOT c[i]? DO", "REPEAT UNTIL flag", "BEGIN LOCK(l); UNLOCK(l) END"];
    let spins = ["REPEAT UNTIL LoadAcquire(flag)", "WHILE NOT flag DO DURATION(500000)"];
    for (wait, caches) in waits.into_iter().chain(spins).flat_map(|wait| [(wait, "OFF"), (wait, "ON")]) {
        let folder = with(format!(
            "PROGRAM t; ARCHITECTURE SHARED(9); CACHE {caches};
            VAR c: ARRAY [1..7] OF CHANNEL OF INTEGER; flag: BOOLEAN; l: SPINLOCK; i, k: INTEGER;
            BEGIN LOCK(l); FORK FORALL i := 1 TO 7 DO {wait};
              FOR k := 1 TO 100000 DO; flag := TRUE; UNLOCK(l); FOR k := 1 TO 7 DO c[k] := 1 END."
        ));
        // The main program's loop takes 800,000.
        let time = figure(&folder.statistics(&["--baseline"]), "/baseline_time");
        assert!((800_000.0..810_000.0).contains(&time), "{wait}, {caches}: {time}");
    }
}

#[test]
fn a_sleep_takes_its_time_while_others_spin() {
    for (pause, sleep) in [("", 50_000), ("DURATION(70000000)", 3_000_000_000)] {
        let source = format!(
            "PROGRAM t; VAR flag: BOOLEAN; i: INTEGER;
            BEGIN FORK FORALL i := 1 TO 3 DO REPEAT {pause} UNTIL LoadAcquire(flag); DURATION({sleep}); flag := TRUE END."
        );
        let times = [EngineKind::Jit, EngineKind::Interpreter].map(|it| run(&baseline(&source, "DELAY 10").0, it).1);
        assert!(times[0] == times[1] && (sleep..sleep + 500).contains(&times[0]), "{times:?}");
    }
}

#[test]
fn one_problem_has_one_baseline() {
    let source = include_str!("../../programs/rank_sort.mpas");
    let fingerprint = |source: &str, directive| baseline(source, directive).1;
    let usual = fingerprint(source, "DELAY 1");
    assert!(
        ["ARCHITECTURE SHARED(3)", "VECTOR ON", "CONSISTENCY TSO"].iter().all(|it| fingerprint(source, it) == usual)
    );
    assert!(["CACHE ON", "TIMING(cycle = 1)"].iter().all(|it| fingerprint(source, it) != usual));
    for source in [KNOWN, "PROGRAM t; VAR i: INTEGER; BEGIN FORALL i := 1 TO 9 DO IF %SELF = 3 THEN DURATION(99) END."]
    {
        assert_ne!(fingerprint(source, "ARCHITECTURE RING(2)"), fingerprint(source, "ARCHITECTURE RING(4)"));
    }
    let times = column(&shipped("rank_sort").points("--processors 1,2,4"), "/baseline_time");
    assert!(times.split(' ').all(|time| times.starts_with(time)), "{times}");
}

#[test]
fn a_baseline_that_fails_leaves_the_point_standing() {
    // It is late only if the children have to share a processor.
    let source = "PROGRAM t; VAR i, k: INTEGER; BEGIN FORALL k := 1 TO 2 DO FOR i := 1 TO 9000 DO;
        IF CLOCK > 0.9 * SEQTIME THEN JOIN END.";
    let folder = with(source);
    let said = folder.typed("run t.mpas --baseline --html p.html");
    assert!(folder.read("p.html").contains("in the baseline"));
    assert!(said.status == 3 && said.err.contains("in the baseline") && said.err.contains("Speed-up"), "{}", said.err);
    let points = folder.points("");
    assert!(points[0]["status"] == "ok" && points[0]["baseline_error"]["line"] == 2, "{}", points[0]);
}

/// Processes that pass values round in several ways, with a result that does not depend on timing.
fn relay(rng: &mut Rng) -> String {
    let step = |rng: &mut Rng, n: usize| match rng.u8(..6) {
        0 => format!("FOR k := 1 TO (me * 7 + round) MOD {} DO", rng.u32(1..90)),
        1 => format!("c[next, {n}] := x; WHILE NOT c[me, {n}]? DO; x := (3 * x + c[me, {n}]) MOD 1009"),
        2 => format!("c[next, {n}] := x + %SELF; x := (5 * x + c[me, {n}]) MOD 1009"),
        3 => format!("flags[next, {n}] := round; REPEAT UNTIL flags[me, {n}] >= round"),
        4 => "LOCK(l); sum := sum + x; FOR k := 1 TO 20 DO; UNLOCK(l)".to_owned(),
        _ => format!("DURATION({})", rng.u32(..200)),
    };
    let steps = Vec::from_iter((0..rng.usize(1..7)).map(|n| step(rng, n))).join("; ");
    format!(
        "PROGRAM t; ARCHITECTURE SHARED({}); CONST p = %PROCESSORS;
        VAR c: ARRAY [0..p, 0..6] OF CHANNEL OF INTEGER; flags: ARRAY [0..p, 0..6] OF INTEGER; l: SPINLOCK; i, sum: INTEGER;
        PROCEDURE Node(me, next: INTEGER); VAR x, k, round: INTEGER;
        BEGIN x := me; FOR round := 1 TO 9 DO BEGIN {steps} END; LOCK(l); sum := sum + x * me; UNLOCK(l) END;
        BEGIN FORALL i := 0 TO p - 1 DO (@p - 1 - i) Node(i, (i + 1) MOD p); WRITELN(sum) END.",
        rng.u8(1..7)
    )
}

#[test]
fn folding_changes_no_result() {
    for seed in seeds(25) {
        let mut rng = Rng::with_seed(seed);
        let (source, timing) =
            (relay(&mut rng), format!("TIMING(slice = {}, cycle = {})", rng.u8(1..70), rng.u8(1..5)));
        let baseline = baseline(&source, &timing).0;
        let [compiled, interpreted] = [EngineKind::Jit, EngineKind::Interpreter].map(|engine| run(&baseline, engine));
        assert_eq!(compiled, interpreted, "{source}");
        assert_eq!(compiled.0, job(&source).run(JIT).output, "{source}");
    }
}

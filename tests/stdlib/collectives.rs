use super::{error_at, output, seeds};
use crate::common::{INTERPRETER, JIT, Job, Way, job};
use fastrand::Rng;
use mpas::diagnostic::Code;
use mpas::isa::Simd;
use std::fmt::Write;

/// A value stands for the function `x -> a * x + b`, modulo 251. Composing those is associative, but not commutative.
fn compose(f: i64, g: i64) -> i64 {
    (f / 256 * (g / 256) % 251) * 256 + (f % 256 * (g / 256) + g % 256) % 251
}

fn given(step: usize, member: usize, index: usize) -> i64 {
    ((1 + (step * 7 + member * 3 + index) % 250) * 256 + (step + member * member + 5 * index) % 251) as i64
}

/// A REAL holds a quarter of the value that it stands for.
const PREAMBLE: &str = "
    FUNCTION Compose(f, g: INTEGER): INTEGER;
    BEGIN Compose := (f DIV 256 * (g DIV 256) MOD 251) * 256 + (f MOD 256 * (g DIV 256) + g MOD 256) MOD 251 END;
    FUNCTION ComposeReal(f, g: REAL): REAL; BEGIN ComposeReal := Compose(ROUND(4 * f), ROUND(4 * g)) / 4 END;
    FUNCTION Given(step, i: INTEGER): INTEGER;
    BEGIN Given := (1 + (step * 7 + %SELF * 3 + i) MOD 250) * 256 + (step + SQR(%SELF) + 5 * i) MOD 251 END;
    PROCEDURE Fill(VAR a: ARRAY [l..h: INTEGER] OF INTEGER; step: INTEGER); VAR i: INTEGER;
    BEGIN FOR i := l TO h DO a[i] := Given(step, i - l) END;
    PROCEDURE FillReal(VAR a: ARRAY [l..h: INTEGER] OF REAL; step: INTEGER); VAR i: INTEGER;
    BEGIN FOR i := l TO h DO a[i] := Given(step, i - l) / 4 END;
    PROCEDURE Show(VAR a: ARRAY [l..h: INTEGER] OF INTEGER; step: INTEGER); VAR i: INTEGER;
    BEGIN FOR i := l TO h DO WRITELN(step, %SELF, i - l, a[i]) END;
    PROCEDURE ShowReal(VAR a: ARRAY [l..h: INTEGER] OF REAL; step: INTEGER); VAR i: INTEGER;
    BEGIN FOR i := l TO h DO WRITELN(step, %SELF, i - l, ROUND(4 * a[i])) END;";

/// A run of random collectives, which members enter at different times, and the lines that it must print.
fn random_program(rng: &mut Rng, p: usize) -> (String, Vec<String>) {
    let (mut steps, mut expected) = (String::new(), Vec::new());
    for step in 0..10 {
        let kinds = ["Broadcast", "Reduce", "AllReduce", "Scan", "Gather", "Scatter", "AllToAll"];
        let (kind, root, is_array) = (rng.choice(kinds).unwrap(), rng.usize(..p), rng.bool());
        let (real, ty) = rng.choice([("", "INTEGER"), ("Real", "REAL")]).unwrap();
        let (n, array, part) = if is_array { (rng.usize(1..4), "Array", "a") } else { (1, "", "a[2]") };
        let (name, result) = (format!("{kind}{real}{array}"), if is_array { "" } else { "a[2] := " });
        let (call, shown) = match kind {
            "Broadcast" => (format!("{name}({part}, {root})"), "a"),
            "Reduce" => (format!("{result}{name}({part}, Compose{real}, {root})"), "a"),
            "AllReduce" | "Scan" => (format!("{result}{name}({part}, Compose{real})"), "a"),
            "Gather" => (format!("{name}({part}, w, {root})"), "w"),
            "Scatter" => (format!("{name}(w, {part}, {root})"), "a"),
            _ => (format!("{kind}{real}(w, w)"), "w"),
        };
        let delay = format!("IF (me + {}) MOD {} = 0 THEN DURATION({})", rng.u8(..), rng.u8(1..9), rng.u16(..3000));
        let (last, length) = (n + 1, n * p);
        _ = writeln!(
            steps,
            "VAR a: ARRAY [2..{last}] OF {ty}; w: ARRAY [1..{length}] OF {ty};
            BEGIN Fill{real}(a, {step}); Fill{real}(w, {step}); {delay}; {call}; Show{real}({shown}, {step}) END;"
        );
        for (me, i) in (0..p).flat_map(|me| (0..if shown == "w" { length } else { n }).map(move |i| (me, i))) {
            let combined = |members| (0..members).map(|member| given(step, member, i)).reduce(compose).unwrap();
            let value = match kind {
                "Broadcast" => given(step, root, i),
                "Reduce" | "Gather" if me != root => given(step, me, i),
                "Reduce" | "AllReduce" => combined(p),
                "Scan" => combined(me + 1),
                "Gather" => given(step, i / n, i % n),
                "Scatter" => given(step, root, me * n + i),
                _ => given(step, i / n, me * n + i % n),
            };
            expected.push(format!("{step:11}{me:11}{i:11}{value:11}"));
        }
    }
    let start = ["OnEachProcessor(Node)", "PrepareCollectives; FORALL i := 0 TO %PROCESSORS - 1 DO (@i) Node(i)"];
    let source = format!(
        "PROGRAM t; USES Collectives; VAR i: INTEGER; {PREAMBLE}
        PROCEDURE Node(me: INTEGER); BEGIN {steps} END; BEGIN {} END.",
        rng.choice(start).unwrap()
    );
    (source, expected)
}

fn random_machine(rng: &mut Rng) -> (String, usize) {
    let (n, side) = (rng.usize(1..14), rng.usize(1..5));
    let (kind, size, processors) = match rng.u8(..8) {
        0 => ("SHARED", n, n),
        1 => ("LINE", n, n),
        2 => ("RING", n, n),
        3 => ("FULLCONNECT", n, n),
        4 => ("MESH2", side, side * side),
        5 => ("TORUS", side, side * side),
        6 => ("MESH3", side.min(2), side.min(2).pow(3)),
        _ => ("HYPERCUBE", side, 1 << side),
    };
    (format!("ARCHITECTURE {kind}({size})"), processors)
}

fn sorted_lines(job: &Job, way: Way) -> Vec<String> {
    let mut lines: Vec<String> = output(job.run(way)).lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn any_way(seed: u64) -> Way {
    [INTERPRETER, JIT, INTERPRETER, Way::native(Simd::best(), 2)][seed as usize % 4]
}

#[test]
fn collectives_in_any_order_give_the_sequential_answers() {
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let (machine, p) = random_machine(&mut rng);
        let (source, expected) = random_program(&mut rng, p);
        let job = job(&source).set(&machine).set(rng.choice(["CONGESTION ON", "DELAY 1", "DELAY 900"]).unwrap());
        let job = if seed % 8 == 2 { job.emitted(INTERPRETER) } else { job };
        assert!(sorted_lines(&job, any_way(seed)) == expected, "seed {seed} on {machine}:\n{source}");
    }
}

/// Each task n below a limit makes 2n and 2n + 1, some of them slowly. Three pools follow one another.
#[test]
fn a_work_pool_does_every_task_once_and_ends() {
    for seed in seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let ((machine, p), limit) = (random_machine(&mut rng), rng.usize(2..60));
        let (first, slow) = (rng.usize(..p), rng.u8(1..9));
        let source = format!(
            "PROGRAM t; USES Collectives;
            PROCEDURE Node(me: INTEGER); VAR pool: WorkPool; round, task: INTEGER;
            BEGIN FOR round := 1 TO 3 DO BEGIN
              IF (me = {first}) AND (round <> 2) THEN BEGIN DURATION(500); PutWork(pool, 1) END;
              WHILE GetWork(pool, task) DO BEGIN
                IF task MOD {slow} = 0 THEN DURATION(700);
                WRITELN(round, task, ODD(task) AND (task > 1) AND (me <> task MOD {p}));
                IF 2 * task < {limit} THEN PutWork(pool, 2 * task);
                IF 2 * task + 1 < {limit} THEN PutWorkOn(pool, 2 * task + 1, (2 * task + 1) MOD {p})
              END
            END END;
            BEGIN OnEachProcessor(Node) END."
        );
        let expected = [1, 3].map(|round| (1..limit).map(move |task| format!("{round:11}{task:11}false")));
        let expected = Vec::from_iter(expected.into_iter().flatten());
        assert_eq!(sorted_lines(&job(&source).set(&machine), any_way(seed)), expected, "seed {seed} on {machine}");
    }
}

fn on_each(declarations: &str, statements: &str, machine: &str) -> Job {
    job(&format!(
        "PROGRAM t; USES Collectives; ARCHITECTURE {machine};
        PROCEDURE Node(me: INTEGER); VAR {declarations}; BEGIN {statements} END; BEGIN OnEachProcessor(Node) END."
    ))
}

#[test]
fn no_member_leaves_a_barrier_before_all_have_come() {
    for machine in ["RING(7)", "HYPERCUBE(3)", "SHARED(5)"] {
        let rounds = "FOR k := 0 TO %PROCESSORS - 1 DO BEGIN IF me = k THEN DURATION(5000); WRITELN(k); Barrier END";
        let said = output(on_each("k: INTEGER", rounds, machine).modelled());
        assert!(said.lines().is_sorted() && said.lines().count() >= 25, "{said}");
    }
}

#[test]
fn a_sum_of_reals_has_the_same_bits_for_every_member_and_root() {
    let sums = "x := EXP(me) / 3 * (1 - 2 * ORD(ODD(me))); a[1] := x; AllReduceRealArray(a, PlusReal);
        WRITELN(a[1]); WRITELN(AllReduceReal(x, PlusReal));
        FOR root := 0 TO %PROCESSORS - 1 DO BEGIN y := ReduceReal(x, PlusReal, root); IF me = root THEN WRITELN(y) END";
    for machine in ["RING(13)", "HYPERCUBE(4)"] {
        let mut lines =
            sorted_lines(&on_each("x, y: REAL; a: ARRAY [1..1] OF REAL; root: INTEGER", sums, machine), INTERPRETER);
        lines.dedup();
        assert_eq!(lines.len(), 1, "{lines:?}");
    }
}

#[test]
fn the_named_operations_combine_as_they_say() {
    let calls = ["Plus", "Times", "Least", "Greatest"]
        .map(|op| format!("AllReduce(2 * me - 3, {op}):3, AllReduceReal(me - 1.5, {op}Real):8:4"));
    let job = on_each("unused: INTEGER", &format!("WRITELN({})", calls.join(", ")), "LINE(5)");
    assert_eq!(output(job.modelled()), "  5  2.5000 45  1.4063 -3 -1.5000  5  2.5000\n".repeat(5));
}

#[test]
fn twice_the_dimensions_take_at_most_twice_the_time() {
    let work = "Broadcast(x, 1); x := Reduce(1, Plus, 2); x := Scan(AllReduce(1, Plus), Plus); Barrier;
        IF GetWork(pool, x) THEN WRITELN";
    for machines in [["HYPERCUBE(4)", "HYPERCUBE(8)"], ["FULLCONNECT(15)", "FULLCONNECT(225)"]] {
        let [few, many] = machines.map(|it| on_each("x: INTEGER; pool: WorkPool", work, it).run(INTERPRETER));
        assert_eq!(many.report, "");
        assert!(many.statistics.parallel_time <= 2 * few.statistics.parallel_time, "{few:?} {many:?}");
    }
}

#[test]
fn wrong_calls_are_errors_at_the_call() {
    let arrays = "a: ARRAY [1..2] OF INTEGER; w: ARRAY [1..5] OF INTEGER; v: ARRAY [1..6] OF INTEGER; x: INTEGER";
    for (statement, call, words) in [
        ("{}", "GatherArray(a, w, 1)", "too short"),
        ("{}", "ScatterArray(w, a, 2)", "too short"),
        ("{}", "AllToAll(w, w)", "equal part"),
        ("IF me = 0 THEN GatherArray(a, v, 0) ELSE {}", "Gather(x, v, 0)", "not as long"),
        ("IF me = 0 THEN ScatterArray(v, a, 0) ELSE {}", "Scatter(v, x, 0)", "not as long"),
        ("x := {}", "MeshNeighbour(6, North, 2, 3)", "no such cell"),
    ] {
        let (code, message) = error_at(&on_each(arrays, &statement.replace("{}", call), "RING(3)"), call);
        assert!(code == Code::LibraryCall && message.contains(words), "{call}: {message}");
    }
    assert_eq!(error_at(&on_each(arrays, "Broadcast(x, me + 3)", "RING(3)"), "me + 3").0, Code::ValueRange);
    let unprepared = "PROGRAM t; USES Collectives; ARCHITECTURE RING(3); VAR i: INTEGER;
        BEGIN FORALL i := 0 TO 2 DO (@i) Barrier END.";
    assert!(error_at(&job(unprepared), "Barrier").1.contains("PrepareCollectives"));
}

#[test]
fn gray_codes_and_neighbours() {
    let source = "PROGRAM t; USES Collectives; VAR i, rows, columns: INTEGER; way: Direction;
        BEGIN
          FOR i := 0 TO 40 DO WRITELN(Gray(i), GrayInverse(Gray(i * 99991 SHL 40)) = i * 99991 SHL 40);
          FOR rows := 1 TO 3 DO FOR columns := 1 TO 3 DO FOR i := 0 TO rows * columns - 1 DO FOR way := North TO West DO
            WRITELN(MeshNeighbour(i, way, rows, columns), TorusNeighbour(i, way, rows, columns))
        END.";
    // The reflected code: each half is the other in reverse, with one more bit.
    let codes = (0..6)
        .fold(vec![0], |half, bit| [half.clone(), half.iter().rev().map(|it| it + (1 << bit)).collect()].concat());
    let mut expected: String = codes[..=40].iter().map(|code: &i32| format!("{code:11} true\n")).collect();
    for (rows, columns) in (1..=3).flat_map(|rows| (1..=3).map(move |columns| (rows, columns))) {
        for (cell, (down, right)) in
            (0..rows * columns).flat_map(|i| [(-1, 0), (0, 1), (1, 0), (0, -1)].map(|to| (i, to)))
        {
            let (row, column): (i32, i32) = (cell / columns + down, cell % columns + right);
            let torus = row.rem_euclid(rows) * columns + column.rem_euclid(columns);
            let mesh = if (0..rows).contains(&row) && (0..columns).contains(&column) { torus } else { -1 };
            _ = writeln!(expected, "{mesh:11}{torus:11}");
        }
    }
    assert_eq!(output(job(source).modelled()), expected);
}

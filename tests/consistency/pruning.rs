//! On random programs, pruning loses no outcome, and a timed run has none that the search lacks.

use super::{MODELS, SETTINGS, explore_with, program, seeds, texts, under};
use crate::common::{INTERPRETER, Job};
use fastrand::Rng;
use mpas::explore::{Pruning, Settings};
use mpas::report::statistics::Status;
use mpas::runtime::outcome::Ending;

/// `$` stands for a word, `@` for a channel, and `#` for a small number. `r` is each process's own.
const SHARED: &[&str] = &[
    "$ := #",
    "$ := r + 1",
    "r := 3 * r + $",
    "r := 3 * r + $",
    "$ := $ + 1",
    "IF $ = 1 THEN $ := 2",
    "r := 3 * r + FetchAndAdd($, 1)",
    "IF CompareAndSwap($, 0, #) THEN r := r + 1",
    "IF StoreConditional(x, LoadLinked(x) + 1) THEN r := r + 1",
    "StoreRelease($, #)",
    "r := 3 * r + LoadAcquire($)",
    "Fence",
    "WriteFence",
    "ReadFence",
    "LOCK(l); $ := $ + 1; UNLOCK(l)",
    "LOCK(l); r := 3 * r + x; x := #; UNLOCK(l)",
    "LOCK(l); x := x + 1; LOCK(m); y := y + 1; UNLOCK(l); r := r + y; UNLOCK(m)",
    "LOCK(m); y := 2 * y; WRITE(me:1); UNLOCK(m)",
    "LOCK(l)",
    "UNLOCK(l)",
    "@ := #",
    "@ := #; r := 3 * r + @",
    "IF @? THEN r := 3 * r + @",
    "WRITE(#:1)",
    "r := r DIV ($ - 2)",
    "FORK $ := #",
    "pair.a := #; pair.b := #",
    "own := pair; r := 3 * r + own.a - own.b",
    "own.a := #; pair := own",
    "NEW(p); p^ := #",
    "IF p <> NIL THEN r := r + p^",
    "IF p <> NIL THEN DISPOSE(p)",
    "r := r + %SELF",
    "r := r + %MYID",
    "READ(r)",
];
const SPINS: &[&str] = &["WHILE $ = 0 DO", "WHILE (x = 1) AND (y = 0) DO", "WHILE TestAndSet(x) <> 0 DO; x := 0"];

const MESSAGES: &[&str] = &[
    "c[#] := me",
    "c[#] := r + 1",
    "d[#] := me",
    "r := 3 * r + c[me]",
    "IF c[me]? THEN r := 3 * r + c[me] ELSE r := r + 1",
    "IF d[me]? THEN r := 3 * r + d[me] ELSE r := r + 1",
    "c[0] := me; c[0] := 6",
    "c[0] := me",
    "far := me",
    "far := me; c[me] := 7",
    "WRITE(me:1)",
    "FORK (@ # PORT d[me]) c[0] := 5",
];

fn statements(rng: &mut Rng, choices: &[&str], count: usize, channels: bool) -> String {
    let text: String = (0..count).map(|_| format!("{}; ", choices[rng.usize(..choices.len())])).collect();
    let fill = |letter| match letter {
        '$' => ["x", "y"][rng.usize(..2)].to_owned(),
        '@' if channels => ["c", "d"][rng.usize(..2)].to_owned(),
        '#' => rng.u8(1..=2).to_string(),
        letter => letter.to_string(),
    };
    text.chars().map(fill).collect()
}

/// The main program takes part too, in one of several ways.
fn shared_program(rng: &mut Rng, length: usize, has_loops: bool) -> Job {
    let all = [SHARED, if has_loops { SPINS } else { &[] }].concat();
    // A few kinds at a time meet one another more often.
    let choices: Vec<&str> = (0..6).map(|_| all[rng.usize(..all.len())]).collect();
    let arms: String =
        (0..3).map(|me| format!("{me}: BEGIN {} END;\n", statements(rng, &choices, length, true))).collect();
    let main = [
        "FORK Work(0); Work(1); JOIN",
        "FORALL i := 0 TO 1 DO Work(i); Work(2)",
        "FORK Work(0); FORK Work(1); JOIN; Work(2); JOIN",
        "FORALL i := 0 TO 2 DO Work(i)",
        "FORK Work(0); FORALL i := 1 TO 2 DO Work(i)",
    ][rng.usize(..if has_loops { 5 } else { 2 })];
    let job = program(&format!(
        "TYPE Two = RECORD a, b: INTEGER END;
         VAR x, y, i: INTEGER; pair: Two; l, m: SPINLOCK; c, d: CHANNEL OF INTEGER; p: ^INTEGER; results: ARRAY [0..2] OF INTEGER;
         PROCEDURE Work(me: INTEGER);
         VAR r: INTEGER; own: Two;
         BEGIN CASE me OF\n{arms}END; results[me] := r END;
         BEGIN {main}; WRITELN(results[0]:3, results[1]:3, results[2]:3, x:2, y:2, pair.a:2) END."
    ));
    job.input("5 7").set(["CACHE OFF", "CACHE OFF", "COHERENCE MESI"][rng.usize(..3)])
}

fn message_program(rng: &mut Rng) -> Job {
    let arms: String = (0..3).map(|me| format!("{me}: BEGIN {} END;\n", statements(rng, MESSAGES, 2, false))).collect();
    let main = [
        "FORALL i := 1 TO 2 DO (@i PORT c[i]; d[i]) Work(i, results[i], last); Work(0, results[0], last)",
        "c[1] := 4; FOR i := 1 TO 2 DO FORK (@i PORT c[i]; d[i]) Work(i, results[i], last); Work(0, results[0], last); JOIN",
        "FORALL i := 1 TO 2 DO (PORT c[i]; d[i]) Work(i, results[i], last)",
        "FORK (@1 PORT c[1]; d[1]) Work(1, results[1], last); Work(0, results[0], last); JOIN",
    ][rng.usize(..4)];
    program(&format!(
        "ARCHITECTURE LINE(3);
         VAR c, d: ARRAY [0..2] OF CHANNEL OF INTEGER; results: ARRAY [0..2] OF INTEGER; i, last: INTEGER;
         PROCEDURE Work(me: INTEGER; VAR result, far: INTEGER);
         VAR r: INTEGER;
         BEGIN CASE me OF\n{arms}END; result := r END;
         BEGIN {main}; WRITELN(results[0]:3, results[1]:3, results[2]:3, last:2, ORD(c[0]?):2) END."
    ))
}

/// The outputs, whether it can deadlock, and where it can fail; unless the search is too long.
fn outcomes(job: &Job, pruning: Pruning) -> Option<(Vec<String>, bool, Vec<u32>)> {
    let most_states = if std::env::var("MPAS_SEEDS").is_ok() { 50_000 } else { 1_500 };
    let (found, _) = explore_with(job, Settings { pruning, most_states, ..SETTINGS });
    let errors = found.failures.iter().filter_map(|run| match &run.ending {
        Ending::Failed(_, process) => Some(process.span.start),
        _ => None,
    });
    found.shortfall.is_none().then(|| (texts(&found), found.can_deadlock(), errors.collect()))
}

/// Tells whether both searches were short enough to compare.
fn compare(seed: u64, job: &Job, weaker: Pruning) -> bool {
    let Some(pruned) = outcomes(job, Pruning::Full) else { return false };
    for variation in 1..4 {
        let run = job.clone().set(&format!("VARIATION {variation}")).time_limit(100_000).run(INTERPRETER);
        let is_known = match run.status {
            Status::Ok => pruned.0.iter().any(|output| output == run.output.trim_end()),
            Status::Error => !pruned.2.is_empty(),
            Status::Deadlock | Status::Limit => pruned.1 || job.source().contains("WHILE"),
        };
        assert!(is_known, "seed {seed}: {run:?} is not in {pruned:?}\n{}", job.source());
    }
    outcomes(job, weaker).inspect(|whole| assert_eq!(&pruned, whole, "seed {seed}\n{}", job.source())).is_some()
}

fn compare_many(quick: u64, weaker: Pruning, make: impl Fn(&mut Rng, &str) -> Job) {
    let is_compared = |&seed: &u64| compare(seed, &make(&mut Rng::with_seed(seed), MODELS[seed as usize % 6]), weaker);
    let (compared, all) = (seeds(quick).filter(is_compared).count(), seeds(quick).count());
    assert!(3 * compared > all, "only {compared} of {all} were short enough");
}

#[test]
fn the_pruned_search_finds_what_every_schedule_does() {
    compare_many(18, Pruning::None, |rng, model| under(model, &shared_program(rng, 1, false)));
}

#[test]
fn hidden_moves_lose_no_outcome() {
    compare_many(18, Pruning::States, |rng, model| under(model, &shared_program(rng, 2, true)));
}

#[test]
fn nor_do_they_on_a_multicomputer() {
    compare_many(8, Pruning::States, |rng, _| message_program(rng));
}

//! Model time: every figure here is worked out from the machine's definition.

mod networks;
mod random;
mod spinning;
mod streams;
mod timeline;

use crate::common::{Job, job};
use mpas::report::statistics::Status;

fn numbers(job: &Job) -> Vec<u64> {
    let outcome = job.modelled();
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    outcome.output.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

const SUM: &str = "PROGRAM t; VAR a: ARRAY [1..100] OF INTEGER; i, sum: INTEGER; l: SPINLOCK;
    BEGIN FOR i := 1 TO 100 DO a[i] := i; FORALL i := 1 TO 100 DO STATEMENT; WRITELN(sum) END.";

#[test]
fn an_unlocked_sum_loses_updates() {
    // Children start 9 apart, and take 12 from loading the sum to storing it. So each misses the update of
    // the child just before it, and only the even ones survive.
    assert_eq!(numbers(&job(&SUM.replace("STATEMENT", "sum := sum + a[i]"))), [2550]);
    let locked = job(&SUM.replace("STATEMENT", "BEGIN LOCK(l); sum := sum + a[i]; UNLOCK(l) END"));
    assert_eq!(locked.everywhere().output.trim(), "5050");
    assert_eq!(numbers(&locked.set("ARCHITECTURE SHARED(3)")), [5050]);
}

#[test]
fn children_go_to_the_emptiest_processor() {
    let source = "PROGRAM t; ARCHITECTURE SHARED(4); VAR at: ARRAY [1..8] OF INTEGER; i, k: INTEGER;
        BEGIN
          FORALL i := 1 TO 8 DO BEGIN at[i] := %SELF; FOR k := 1 TO 1000 DO END;
          FOR i := 1 TO 8 DO WRITE(at[i]);
          FORK (@2) WRITE(%SELF); JOIN; FORK WRITE(%SELF)
        END.";
    assert_eq!(numbers(&job(source)), [1, 2, 3, 0, 1, 2, 3, 0, 2, 1]);
    let source = "PROGRAM t; BEGIN FORK (@7); JOIN; FORK WRITE(%SELF) END.";
    assert_eq!(numbers(&job(source)), [7], "an empty processor that has been used comes before a new one");
}

#[test]
fn a_parent_creates_children_one_after_another() {
    let source = "PROGRAM t; VAR t: ARRAY [1..4] OF REAL; i: INTEGER;
        BEGIN FORALL i := 1 TO 4 DO BEGIN t[i] := CLOCK; DURATION(99) END; FOR i := 1 TO 4 DO WRITELN(t[i]:1:0) END.";
    // `create` and a cycle for each, and a cycle to read the clock.
    assert_eq!(numbers(&job(source)), [13, 22, 31, 40]);
    assert_eq!(numbers(&job(source).set("TIMING(create = 100, cycle = 1)")), [102, 203, 304, 405]);
}

/// Two children that each work for 1,000 cycles and more, on the processors given.
fn two_workers(first: u32, second: u32, timing: &str) -> mpas::machine::Statistics {
    let source = format!(
        "PROGRAM t; TIMING(cycle = 1, create = 0, {timing}); VAR k: INTEGER;
        BEGIN FORK (@{first}) FOR k := 1 TO 500 DO; FORK (@{second}) FOR k := 1 TO 500 DO END."
    );
    job(&source).modelled().statistics
}

#[test]
fn processes_on_one_processor_take_turns() {
    // Each child sets its index, and then counts and branches 500 times. They are created at 1 and 2.
    let apart = two_workers(1, 2, "slice = 50");
    assert_eq!((apart.sequential_time, apart.parallel_time, apart.processors_used), (2002, 1003, 3));
    assert_eq!(two_workers(1, 1, "slice = 50, switch = 0").parallel_time, 1 + 2002);
    // 1,001 cycles are 21 turns each, with a switch between any two turns.
    let together = two_workers(1, 1, "slice = 50, switch = 5");
    assert_eq!((together.sequential_time, together.parallel_time), (2002, 1 + 2002 + 41 * 5));
    assert_eq!(two_workers(1, 1, "slice = 5000, switch = 7").parallel_time, 1 + 2002 + 7);
}

#[test]
fn sleeping_and_seqoff_are_no_sequential_time() {
    let statistics = |body| job(&format!("PROGRAM t; VAR k: INTEGER; BEGIN {body} END.")).modelled().statistics;
    let slept = statistics("DURATION(1000)");
    assert_eq!((slept.sequential_time, slept.parallel_time), (4, 1004));
    let partly = statistics("%SEQOFF; k := 1; k := 2; %SEQON; k := 3");
    assert_eq!((partly.sequential_time, partly.parallel_time), (4, 12));
}

#[test]
fn seqtime_counts_only_work_whose_time_has_come() {
    let source = "PROGRAM t; TIMING(cycle = 1, create = 0); VAR k: INTEGER;
        BEGIN FORK FOR k := 1 TO 5000 DO; DURATION(100); WRITELN(SEQTIME:1:0) END.";
    // The child has worked from 1 to 103, and the parent for two cycles.
    assert_eq!(numbers(&job(source)), [104]);
}

#[test]
fn a_spinning_process_keeps_its_turns() {
    let source = "PROGRAM t; ARCHITECTURE SHARED(1); TIMING(cycle = 1, create = 0, switch = 0, slice = 10);
        VAR l: SPINLOCK; k: INTEGER;
        BEGIN LOCK(l); FORK LOCK(l); FOR k := 1 TO 500 DO; UNLOCK(l) END.";
    let statistics = job(source).modelled().statistics;
    // The holder's 1,004 cycles are 101 turns, and the spinner has one after each but the last.
    assert_eq!((statistics.sequential_time, statistics.parallel_time), (1004, 1004 + 100 * 10));
}

#[test]
fn a_time_limit_stops_an_endless_run() {
    let outcome = job("PROGRAM t; BEGIN WRITE('a'); FORK WHILE TRUE DO; DURATION(600); WRITE('b') END.")
        .time_limit(500)
        .modelled();
    assert_eq!((outcome.status, &*outcome.output, outcome.statistics.parallel_time), (Status::Limit, "a", 500));
}

#[test]
fn an_interrupted_run_has_got_as_far_as_its_work() {
    let run = job("PROGRAM t; BEGIN WHILE TRUE DO END.").run_briefly(crate::common::INTERPRETER).statistics;
    assert!(run.parallel_time == run.sequential_time && run.parallel_time > 0, "{run:?}");
}

#[test]
fn polling_for_a_very_long_time_is_no_long_run() {
    let source = "PROGRAM t; TIMING(cycle = 1); VAR c: CHANNEL OF INTEGER; flag: BOOLEAN;
        BEGIN
          FORK BEGIN REPEAT UNTIL c?; WRITELN(CLOCK:1:0) END; FORK BEGIN WHILE NOT flag DO; WRITELN(CLOCK:1:0) END;
          DURATION(50000000000); c := 1; DURATION(1000); flag := TRUE
        END.";
    let late = Vec::from_iter(numbers(&job(source)).into_iter().map(|time| time - 50_000_000_000));
    assert!(matches!(late[..], [17..=22, 1019..=1024]), "{late:?}");
}

#[test]
fn a_vector_unit_makes_a_vector_loop_faster() {
    let source = "PROGRAM t; TIMING(cycle = 1); CONST n = 640; VAR a, b, c: ARRAY [1..n] OF REAL; i: INTEGER;
        BEGIN FOR i := 1 TO n DO c[i] := a[i] + b[i] END.";
    let time = |job: Job| job.modelled().statistics.parallel_time;
    assert_eq!(time(job(source)), 1 + 6 * 640);
    // Ten more strips, each of 14 + 64 cycles, with two cycles before it to set its length and a branch after.
    let vector = job(source).set("VECTOR ON");
    assert_eq!(time(vector.clone().define("n=1280")) - time(vector), 10 * (2 + 78 + 1));
}

#[test]
fn a_very_long_routine_runs_as_a_short_one_does() {
    // It is compiled in pieces, and the loop, the GOTO and the child's turns all cross them.
    let steps: String =
        (0..900).map(|k| format!("IF ODD(x) THEN x := (3 * x + {k}) MOD 1009 ELSE x := x DIV 2 + n;")).collect();
    let source = format!(
        "PROGRAM t; ARCHITECTURE SHARED(1); VAR i: INTEGER; r: ARRAY [1..2] OF INTEGER;
        FUNCTION Long(x: INTEGER): INTEGER; LABEL 1; VAR n: INTEGER;
        BEGIN 1: FOR n := 1 TO 2 DO BEGIN {steps} DURATION(1) END; IF x MOD 3 = 0 THEN GOTO 1; Long := x END;
        BEGIN FORALL i := 1 TO 2 DO r[i] := Long(i); WRITELN(r[1], r[2]) END."
    );
    let long = |mut x: u64| loop {
        for (n, k) in (1..=2).flat_map(|n| (0..900).map(move |k| (n, k))) {
            x = if x % 2 == 1 { (3 * x + k) % 1009 } else { x / 2 + n };
        }
        if !x.is_multiple_of(3) {
            return x;
        }
    };
    assert_eq!(numbers(&job(&source)), [long(1), long(2)]);
}

/// When each of several children on one processor finishes, found a time unit at a time. Child k arrives
/// at k + 1, works for a cycle, sleeps for `plans[k].0`, and works for `plans[k].1`.
fn finishing_times(plans: &[(u64, u64)], slice: u64, switch: u64) -> Vec<u64> {
    let mut finished = vec![0; plans.len()];
    // The children that can run, with their work left and whether they have slept; and those asleep.
    let (mut queue, mut asleep) = (std::collections::VecDeque::new(), Vec::new());
    let (mut switching, mut turn) = (0, 0);
    for now in 1.. {
        let woken =
            asleep.extract_if(.., |&mut (_, alarm)| alarm == now).map(|(k, _): (usize, u64)| (k, plans[k].1, true));
        for arrival in woken.chain((now <= plans.len() as u64).then_some((now as usize - 1, 1, false))) {
            (switching, turn) = if queue.is_empty() { (0, slice) } else { (switching, turn) };
            queue.push_back(arrival);
        }
        if let Some((k, _, has_slept)) = queue.pop_front_if(|child| child.1 == 0) {
            if has_slept {
                finished[k] = now
            } else {
                asleep.push((k, now + plans[k].0))
            }
            (switching, turn) = (switch, slice);
        }
        if !finished.contains(&0) {
            break;
        }
        if turn == 0 && !queue.is_empty() {
            queue.rotate_left(1);
            (switching, turn) = (if queue.len() > 1 { switch } else { 0 }, slice);
        }
        match queue.front_mut() {
            Some(_) if switching > 0 => switching -= 1,
            Some(child) => (child.1, turn) = (child.1 - 1, turn - 1),
            None => {}
        }
    }
    finished
}

#[test]
fn turns_agree_with_a_simulation_unit_by_unit() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (slice, switch) = (rng.u64(1..12), rng.u64(0..4));
        let plans: Vec<(u64, u64)> = (0..rng.usize(1..7)).map(|_| (rng.u64(1..150), rng.u64(1..80))).collect();
        let child =
            |(sleep, count): &(u64, u64)| format!("FORK (@1) BEGIN DURATION({sleep}); FOR k := 1 TO {count} DO END;");
        let children: String = plans.iter().map(child).collect();
        let source = format!(
            "PROGRAM t; TIMING(cycle = 1, create = 0, slice = {slice}, switch = {switch}); VAR k: INTEGER;
            BEGIN {children} END."
        );
        let works: Vec<(u64, u64)> = plans.iter().map(|&(sleep, count)| (sleep, 1 + 2 * count)).collect();
        let expected = finishing_times(&works, slice, switch).into_iter().max();
        assert_eq!(Some(job(&source).run(crate::common::INTERPRETER).statistics.parallel_time), expected, "{source}");
    }
}

#[test]
fn variation_slows_each_processor_by_a_factor_that_the_seed_decides() {
    let source = "PROGRAM t; VAR t: ARRAY [1..40] OF REAL; i, k: INTEGER;
        BEGIN
          FORALL i := 1 TO 40 DO (@i) BEGIN t[i] := CLOCK; FOR k := 1 TO 5000 DO; t[i] := CLOCK - t[i] END;
          FOR i := 1 TO 40 DO WRITELN(t[i]:1:0)
        END.";
    let times = |variation| numbers(&job(source).set(&format!("VARIATION {variation}")));
    let (even, uneven) = (times("OFF"), times("7"));
    assert!(even.iter().all(|&time| time == even[0]));
    assert!(uneven.iter().all(|time| (even[0]..=3 * even[0]).contains(time)), "{uneven:?}");
    assert!(uneven.iter().max() > Some(&(2 * uneven.iter().min().unwrap())));
    assert!(uneven == times("7") && uneven != times("8") && times("ON") == times("1"));
}

#[test]
fn variation_shakes_out_a_race() {
    let source = "PROGRAM t; VAR x, k: INTEGER;
        BEGIN FORK BEGIN FOR k := 1 TO 100 DO; x := 1 END; FORK BEGIN FOR k := 1 TO 120 DO; WRITELN(x) END END.";
    let seen = |seed| numbers(&job(source).set(&format!("VARIATION {seed}")))[0];
    assert_eq!(numbers(&job(source)), [1]);
    assert!((1..10).map(seen).any(|x| x == 0));
}

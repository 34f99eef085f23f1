//! The record of a run changes nothing about it, and its totals add up.

use crate::common::{INTERPRETER, JIT, Job, job, seeds};
use fastrand::Rng;
use mpas::machine::Statistics;
use mpas::machine::timeline::{Interval, Profile, Recording, State, StateGrid, Timeline, Times};
use mpas::report::profile;
use mpas::report::statistics::Status;
use mpas::source::Span;
use std::collections::BTreeMap;

const EVERYTHING: Recording = Recording { profile: Profile { processors: None, step: None }, details: usize::MAX };

fn sum(lines: &[(Span, Times)]) -> Times {
    lines.iter().map(|(_, times)| times).sum()
}

/// The integral of each layer of a grid must be the time that was spent in its state.
fn assert_holds(grid: &StateGrid, expected: Times, until: u64) {
    let lengths = || (0..until).step_by(grid.step() as usize).map(|start| grid.step().min(until - start) as f64);
    for (state, time) in expected.iter() {
        let cells = (0..grid.rows()).flat_map(|row| grid.levels(row, until).zip(lengths()));
        let found: f64 = cells.map(|(levels, length)| levels[state as usize] * length).sum();
        assert!((found - time as f64).abs() < 0.01, "{state:?}: {found} for {time}");
    }
}

fn assert_in_order<'a>(intervals: impl Iterator<Item = &'a Interval>, until: u64) -> u64 {
    let (end, total) = intervals.fold((0, 0), |(end, total), Interval { time, .. }| {
        assert!(end <= time.start && time.start < time.end, "{time:?} after {end}");
        (time.end, total + time.end - time.start)
    });
    assert!(end <= until);
    total
}

fn assert_adds_up(run: &Statistics, timeline: &Timeline) {
    let Timeline { utilisation, details, critical_path, groups, .. } = timeline;
    let (by_line, by_processor) = (sum(&timeline.lines), utilisation.processors.values().sum::<Times>());
    assert_eq!((by_line.work(), by_processor.work()), (run.sequential_time, run.sequential_time));
    assert_eq!(by_line[State::Creating], by_processor[State::Creating]);
    assert_eq!(groups.iter().map(|group| &group.times).sum::<Times>(), by_line);
    assert_eq!(groups.iter().map(|group| group.count).sum::<u64>(), run.processes);
    assert_eq!(utilisation.processors.len() as u64, run.processors_used);
    assert_holds(&timeline.processes, by_line, run.parallel_time);
    assert_holds(&timeline.processors, by_processor, run.parallel_time);

    assert_eq!(sum(&critical_path.lines).total(), run.parallel_time);
    assert_eq!(critical_path.visits.last().unwrap().to, run.parallel_time);
    assert!(critical_path.visits.is_sorted_by(|a, b| a.to <= b.from));

    for (number, life) in (0..).zip(&details.lives) {
        let intervals = details.of_processes.iter().filter(|interval| interval.process == Some(number));
        let lifetime = life.ended.unwrap_or(run.parallel_time) - life.created;
        assert_eq!(assert_in_order(intervals, run.parallel_time), lifetime, "process {number}");
    }
    for (&number, times) in &utilisation.processors {
        let intervals = details.of_processors.iter().filter(|interval| interval.processor == number);
        assert_eq!(assert_in_order(intervals, run.parallel_time), times.total(), "processor {number}");
    }
    let sent: u64 = timeline.channels.variables.iter().map(|channel| channel.sent).sum();
    assert_eq!(sent, details.transfers.len() as u64);
}

#[test]
fn recording_changes_nothing_and_adds_up() {
    for seed in seeds(48) {
        let mut rng = Rng::with_seed(seed);
        let source = crate::common::racy::program(&mut rng).replace("; ", ";\n");
        let settings: &[&str] = match source.contains("SHARED(") {
            true => &["DELAY 1", "CACHE ON", "CONSISTENCY TSO", "VECTOR ON", "TIMING(slice = 1)"],
            false => &["DELAY 7", "NETWORK(send = 9, receive = 14)", "COHERENCE DIRECTORY", "VECTOR ON"],
        };
        let mut job = job(&source).time_limit(if rng.u8(..5) == 0 { rng.u64(100..3000) } else { 15_000 });
        job = (0..2).fold(job, |job, _| job.set(settings[rng.usize(..settings.len())]));
        job = if rng.u8(..5) == 0 { job.finding_races() } else { job };
        let _context = Context(seed, &source);
        let (plain, mut recorded) = (job.run(INTERPRETER), job.clone().recording(EVERYTHING).run(INTERPRETER));
        let timeline = recorded.statistics.timeline.take().unwrap();
        if seed % 12 == 0 {
            let mut compiled = job.recording(EVERYTHING).run(JIT).statistics;
            let other = compiled.timeline.take().unwrap();
            assert_eq!(compiled, plain.statistics);
            // The JIT makes no request of a hit in the cache, so it enters the same times in other pieces.
            assert_adds_up(&compiled, &other);
            assert_eq!((&other.lines, &other.critical_path), (&timeline.lines, &timeline.critical_path));
            assert_eq!((&other.groups, &other.details.transfers), (&timeline.groups, &timeline.details.transfers));
        }
        assert_eq!((&plain.output, plain.status), (&recorded.output, recorded.status));
        // One that is still at work is shown where it has run ahead to, which is less far without the shortcuts.
        let is_at_work = plain.status == Status::Limit || plain.report.contains("going round a loop");
        assert!(is_at_work || plain.report == recorded.report);
        assert_eq!(plain.statistics, recorded.statistics);
        assert_adds_up(&plain.statistics, &timeline);
    }
}

/// Shows the program if its test fails.
struct Context<'a>(u64, &'a str);

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}:\n{}", self.0, self.1);
        }
    }
}

/// The record of a run, which is the same on both engines.
fn record(job: &Job, recording: Recording) -> Timeline {
    let [jit, mut run] = [JIT, INTERPRETER].map(|way| job.clone().recording(recording).run(way).statistics);
    assert_eq!(jit, run);
    let timeline = *run.timeline.take().unwrap();
    assert_eq!(run, job.run(JIT).statistics);
    if recording.details == usize::MAX {
        assert_adds_up(&run, &timeline);
    }
    timeline
}

fn by_line(job: &Job, lines: &[(Span, Times)], state: State) -> BTreeMap<usize, u64> {
    let sources = job.analyse().0;
    lines.iter().filter(|it| it.1[state] > 0).map(|(span, times)| (sources.line(*span), times[state])).collect()
}

#[test]
fn the_critical_path_follows_the_message_that_was_waited_for() {
    let job = job("PROGRAM t; ARCHITECTURE LINE(4); DELAY 100; VAR c: CHANNEL OF INTEGER; x: INTEGER;
        BEGIN
          FORK (@1) BEGIN DURATION(50);
            c := 1 END;
          FORK (@3) BEGIN DURATION(1000);
            c := 2 END;
          x := c + c;
          DURATION(7)
        END.");
    let Timeline { critical_path: path, channels, .. } = record(&job, EVERYTHING);
    assert_eq!(Vec::from_iter(path.visits.iter().map(|visit| visit.processor)), [0, 3, 0]);
    assert_eq!(by_line(&job, &path.lines, State::Starting), [(5, 300)].into());
    assert_eq!(by_line(&job, &path.lines, State::Sleeping), [(5, 1000), (8, 7)].into());
    assert_eq!(by_line(&job, &path.lines, State::Receiving), [(6, 300)].into());
    assert_eq!((channels.variables[0].delay, channels.variables[0].most_values), (400, 1));
}

#[test]
fn the_critical_path_follows_a_lock_to_its_holder() {
    let job = job("PROGRAM t; ARCHITECTURE SHARED(5); VAR l: SPINLOCK; i: INTEGER;
        BEGIN FORALL i := 1 TO 4 DO (@i) BEGIN
          LOCK(l);
          DURATION(1000);
          UNLOCK(l)
        END END.");
    let path = record(&job, EVERYTHING).critical_path;
    assert_eq!(Vec::from_iter(path.visits.iter().map(|visit| visit.process)), [0, 1, 2, 3, 4, 0]);
    assert_eq!(by_line(&job, &path.lines, State::Sleeping), [(4, 4000)].into());
    assert_eq!(sum(&path.lines)[State::Spinning], 0);

    // With caches, the new holder still has to fetch the lock.
    let path = record(&job.set("COHERENCE DIRECTORY").set("CACHE ON"), EVERYTHING).critical_path;
    assert_eq!(sum(&path.lines)[State::Sleeping], 4000);
}

#[test]
fn a_long_path_is_summed_up_and_keeps_its_parts() {
    let job = job("PROGRAM t; ARCHITECTURE LINE(2); DELAY 10; VAR ping, pong: CHANNEL OF INTEGER; i, x: INTEGER;
        PROCEDURE Echo; VAR i: INTEGER; BEGIN FOR i := 1 TO 2000 DO
          pong := ping END;
        BEGIN FORK (@1 PORT ping) Echo; DURATION(100); FOR i := 1 TO 2000 DO BEGIN
          ping := i;
          x := pong END END.");
    let Timeline { critical_path: path, details, .. } = record(&job, Recording { details: 100, ..EVERYTHING });
    // The run ends with the news of Echo's end, which follows its last answer.
    assert_eq!(by_line(&job, &path.lines, State::Receiving), [(3, 19_990), (5, 20_000)].into());
    assert_eq!(by_line(&job, &path.lines, State::Joining), [(6, 10)].into());
    assert!(path.is_sampled && path.visits.len() <= 1024);
    assert!(details.cut_at.is_some() && details.of_processes.len() < 100);
}

#[test]
fn work_is_put_down_to_its_line_and_the_librarys_to_the_call() {
    let job = job("PROGRAM t; USES Random; TIMING(cycle = 1); VAR i, k: INTEGER; s: RandomStream;
        FUNCTION Twice(n: INTEGER): INTEGER;
        BEGIN Twice := 2 * n END;
        BEGIN FOR i := 1 TO 1000 DO BEGIN
          k := i + 1;
          IF i MOD 10 = 0 THEN
            k := Twice(k) END;
          SeedStream(s, 1, 2)
        END.");
    let work = by_line(&job, &record(&job, EVERYTHING).lines, State::Computing);
    assert_eq!((work[&3] % 100, work[&5] % 1000, work[&7] % 100), (0, 0, 0));
    assert!(work[&7] < 1000 && work[&5] <= 3000 && work[&8] > 20, "{work:?}");
    assert_eq!(work.keys().max(), Some(&8));
}

#[test]
fn many_turns_are_not_told_one_by_one() {
    let job = job("PROGRAM t; ARCHITECTURE SHARED(1); TIMING(cycle = 1000000); VAR i, k: INTEGER;
        BEGIN FORALL i := 1 TO 3 DO VAR k: INTEGER; BEGIN FOR k := 1 TO 1000 * i DO END END.");
    let Timeline { details, utilisation, .. } = record(&job, EVERYTHING);
    assert!(details.of_processors.len() < 2000 && utilisation.until > 1_000_000_000);
    assert_eq!(utilisation.processors[&0].busy(), utilisation.until);
}

#[test]
fn the_profile_shows_each_quarter_of_utilisation() {
    // Processor p works for about p fifths of each 1000 units.
    let job = job("PROGRAM t; TIMING(cycle = 1, create = 0); VAR p: INTEGER;
        PROCEDURE Part(p: INTEGER); VAR round: INTEGER;
        BEGIN FOR round := 1 TO 2 DO BEGIN
          WHILE CLOCK < 1000 * (round - 1) + 200 * p DO; DURATION(1000 * round - TRUNC(CLOCK)) END END;
        BEGIN FORALL p := 1 TO 4 DO (@p + p DIV 4) Part(p) END.");
    let profile = Profile { processors: Some((1, 9)), step: Some(1000) };
    let chart = profile::chart(&record(&job, Recording { profile, details: 0 }).utilisation, 0);
    let lines = Vec::from_iter(chart.lines().skip(3).take(3));
    assert_eq!(lines[0], "Time  Busy  1");
    assert!(lines[1].ends_with("%  . - +   *") && lines[2].starts_with("1000   5"), "{chart}");
}

#[test]
fn details_are_whole_up_to_their_limit() {
    let job = job(include_str!("../../programs/ring_sum.mpas"));
    let [all, some] = [usize::MAX, 200].map(|details| record(&job, Recording { details, ..EVERYTHING }).details);
    let cut = some.cut_at.unwrap();
    let before_cut = |intervals: &[Interval]| {
        let clip = |it: &Interval| (it.process, it.time.start, it.time.end.min(cut), it.state);
        std::collections::BTreeSet::from_iter(intervals.iter().filter(|it| it.time.start < cut).map(clip))
    };
    assert_eq!(before_cut(&some.of_processes), before_cut(&all.of_processes));
    assert_eq!(before_cut(&some.of_processors), before_cut(&all.of_processors));
    assert!(cut > 100 && some.of_processes.len() + some.of_processors.len() < 200);
}

#[test]
fn a_loop_that_only_waits_is_shown_as_spinning() {
    let job = job("PROGRAM t; USES Sync; VAR e: Event;
        BEGIN
          FORK EventWait(e);
          DURATION(5000); EventPost(e)
        END.");
    for job in [job.clone(), job.set("CACHE ON")] {
        let spinning = by_line(&job, &record(&job, EVERYTHING).lines, State::Spinning);
        assert!(spinning.len() == 1 && (4700..5100).contains(&spinning[&3]), "{spinning:?}");
    }
}

//! Stopping changes no result and no time, and what is shown at a stop is the state at that time.

use super::{Debugging, replies, transcript};
use crate::common::racy;
use crate::common::{INTERPRETER, seeds};
use fastrand::Rng;
use mpas::report::statistics::{self, Status};
use mpas::run::Statistics;
use mpas::source::Sources;
use mpas::transform::Choices;
use std::fs;
use std::path::Path;

const MACHINES: [&[&str]; 9] = [
    &[],
    &[],
    &["VECTOR(length = 16, banks = 8)"],
    &["VECTOR ON", "CACHE ON", "VARIATION 5"],
    &["CACHE(size = 256, line = 16, ways = 1)"],
    &["CONSISTENCY PSO"],
    &["CONSISTENCY RC", "COHERENCE DRAGON"],
    &["NETWORK(send = 7, receive = 9)"],
    &["COHERENCE DIRECTORY"],
];

/// Commands of every kind, on lines, names and processes that may or may not exist.
fn script(rng: &mut Rng, source: &str, duration: u64) -> String {
    let names: Vec<&str> =
        source.split(|c: char| !c.is_alphabetic()).filter(|it| it.starts_with(char::is_lowercase)).collect();
    let command = |_| match (rng.u8(..16), rng.u8(..5), rng.choice(&names).unwrap()) {
        (0 | 1, ..) => format!("BREAK {}\n", rng.usize(1..=source.lines().count())),
        (2..=4, ..) => "CONT\n".to_owned(),
        (5 | 6, ..) => format!("STEP {}\n", rng.u32(1..30)),
        (7, process, _) => format!("STEP PROCESS {process}\n"),
        (8, ..) => format!("BACK {}\n", rng.u32(1..10)),
        (9 | 10, process, name) => format!("TRACE {process} {name}\nTRACE {name}\n"),
        (11 | 12, ..) => format!("ALARM {}\nCONT\n", rng.u64(..=duration)),
        (13, process, name) => format!("STATUS\nWHERE {process}\nWRITE {process}\nWRITE {name}\nTIME\n"),
        (14, 0, _) => format!("PROFILE 0:3 {}\n", duration / 5 + 1),
        (14, 1, _) => "UTILIZATION\n".to_owned(),
        _ => ["CLEAR BREAK\n", "CLEAR TRACE\n"][rng.usize(..2)].to_owned(),
    };
    (0..30).map(command).collect()
}

/// Gives whether the program could be compared: it must compile for its machine, and end within the time.
fn compare(debugging: &Debugging, rng: &mut Rng, time_limit: u64) -> bool {
    let job = debugging.job();
    let (sources, Ok(_)) = job.analyse() else { return false };
    let plain = job.time_limit(time_limit).run(INTERPRETER);
    if plain.status == Status::Limit {
        return false;
    }
    let (output, time) = (tempfile::NamedTempFile::new().unwrap(), plain.statistics.parallel_time);
    let script = format!(
        "OUTPUT = {}\nSTEP\n{}CLEAR BREAK\nCLEAR TRACE\nALARM OFF\nPROFILE OFF\nCONT\nTIME\n",
        output.path().display(),
        script(rng, debugging.source, time)
    );
    let transcript = debugging.transcript(script);
    let context = format!("{:?}\n{}\n{transcript}", debugging.directives, debugging.source);
    assert_eq!(String::from_utf8_lossy(&fs::read(&output).unwrap()), plain.output, "{context}");

    // Processes that spin are found out a little later if none runs ahead.
    if plain.status == Status::Deadlock && time >= 4096 && time.is_power_of_two() {
        assert!(transcript.contains("Deadlock at time"), "{context}");
        return true;
    }
    let replies = replies(&transcript);
    let figure =
        |row: usize| replies[replies.len() - 2].lines().nth(row).unwrap().split_whitespace().nth(2).unwrap().parse();
    assert_eq!([figure(1), figure(2)], [Ok(plain.statistics.sequential_time), Ok(time)], "{context}");
    let ending = ending(plain.status, plain.report, plain.statistics, &sources);
    assert!(transcript.contains(&ending), "{ending}\n{context}");
    true
}

fn ending(status: Status, report: String, figures: mpas::machine::Statistics, sources: &Sources) -> String {
    if status == Status::Ok { statistics::text(&Statistics::Model(figures), sources) } else { report }
}

#[test]
fn racy_programs_end_as_they_do_without_the_debugger() {
    let compared = seeds(40).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let source = racy::program(&mut rng).replace("; ", ";\n");
        compare(
            &Debugging { source: &source, directives: rng.choice(MACHINES).unwrap(), ..Default::default() },
            &mut rng,
            30_000,
        )
    });
    assert!(compared.count() >= seeds(40).count() / 3);
}

#[test]
fn so_do_the_example_programs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let folders =
        ["", "memory", "consistency", "suite", "bench"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "mpas") && !path.with_extension("in").exists());
    paths.sort();
    let compared = seeds(30).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let source = fs::read_to_string(rng.choice(&paths).unwrap()).unwrap();
        let choices = Choices { auto_parallel: rng.u8(..4) == 0, ..Choices::default() };
        let debugging =
            Debugging { source: &source, directives: rng.choice(MACHINES).unwrap(), choices, ..Default::default() };
        // A thorough run can afford the long ones.
        compare(&debugging, &mut rng, if seeds(30).end > 30 { 400_000 } else { 60_000 })
    });
    assert!(compared.count() >= 5);
}

/// Each process counts in a register and in memory, and prints the time just after each count.
#[test]
fn at_an_alarm_every_process_has_done_what_is_due_and_no_more() {
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let source = format!(
            "PROGRAM t; ARCHITECTURE SHARED({}); TIMING(slice = {}); VAR i: INTEGER; stored: ARRAY [1..3] OF INTEGER;
            PROCEDURE Count(me: INTEGER); VAR k, held: INTEGER; x: REAL;
            BEGIN FOR k := 1 TO 9 DO BEGIN
              x := SIN(x + me); held := held + 1; WRITELN('tick ', me:1, ' ', TRUNC(CLOCK):1);
              x := SQRT(ABS(x)); stored[me] := k; WRITELN('tock ', me:1, ' ', TRUNC(CLOCK):1) END; DURATION(9999) END;
            BEGIN FORALL i := 1 TO 3 DO Count(i) END.",
            rng.u8(1..5),
            rng.u8(10..90),
        );
        let times = crate::common::job(&source).run(INTERPRETER).output;
        let counted = |word: &str, me: u64, by: u64| {
            let own = times.lines().filter_map(|line| line.strip_prefix(&format!("{word} {me} ")));
            own.filter(|time| time.parse::<u64>().unwrap() <= by).count()
        };
        let (alarm, me) = (rng.u64(700..1500), rng.u64(1..4));
        let transcript =
            transcript(&source, &format!("ALARM {alarm}\nRUN\nWRITE {me} held\nWRITE 0 stored[{me}]\nWRITE {me} x\n"));
        for (word, reply) in ["tick", "tock"].into_iter().zip(&replies(&transcript)[2..]) {
            // CLOCK comes a few instructions after the count, which may be a round of turns later.
            let shown: usize = reply.rsplit(' ').next().unwrap().parse().unwrap();
            let slack = if source.contains("SHARED(4)") { 16 } else { 250 };
            assert!(
                (counted(word, me, alarm)..=counted(word, me, alarm + slack)).contains(&shown),
                "{source}\n{transcript}"
            );
        }
    }
}

/// What is shown after each step is shown again on the way back, and after the replay that UTILIZATION makes.
#[test]
fn a_replay_comes_to_the_same_state() {
    const LOOK: &str = "STATUS\nWRITE 0\nWRITE 1\nWRITE 2\nWRITE 3\nWRITE 4\n";
    for seed in seeds(25) {
        let mut rng = Rng::with_seed(seed);
        let source = racy::program(&mut rng).replace("; ", ";\n");
        let debugging = Debugging { source: &source, directives: rng.choice(MACHINES).unwrap(), ..Default::default() };
        if debugging.job().analyse().1.is_err() {
            continue;
        }
        let (process, steps, name) =
            (rng.u8(1..4), rng.u8(1..9), rng.choice(["x", "inbox", "total", "r", "k"]).unwrap());
        let start = format!("ALARM {}\nRUN\nALARM 20000\nSTEP PROCESS {process}\nSTEP\n", rng.u64(100..900));
        let script =
            format!("{start}{LOOK}STEP {steps}\nBACK {steps}\n{LOOK}TRACE {name}\nCONT\n{LOOK}UTILIZATION\n{LOOK}");
        let transcript = debugging.transcript(script);
        let replies = replies(&transcript);
        if [4, 11]
            .iter()
            .all(|&step| replies[step].lines().any(|it| it.starts_with("Step") && it.contains(" on processor ")))
        {
            assert_eq!(replies[5..11], replies[13..19], "{source}\n{transcript}");
        }
        assert_eq!(replies[21..27], replies[28..34], "{source}\n{transcript}");
    }
}

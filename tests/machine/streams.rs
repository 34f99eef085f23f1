//! The model guesses that a channel which has long had one sender gets no other. Right or wrong, nobody can tell.

use crate::common::{INTERPRETER, JIT, Job, Way, job, seeds};
use fastrand::Rng;
use mpas::report::statistics::Status;
use mpas::runtime::tape::Tape;
use std::io::{self, BufReader, Read};

/// Gives the output, which must be that of a run that orders every access and so never guesses.
fn compared(job: &Job, way: Way) -> (Status, String) {
    let (fast, ordered) = (job.run(way), job.clone().ordering_every_access().run(INTERPRETER));
    let [fast, ordered] = [fast, ordered].map(|run| (run.status, run.output, run.statistics));
    assert_eq!(fast, ordered, "{}", job.source());
    (fast.0, fast.1)
}

#[test]
fn a_late_second_sender_is_heard_in_its_place_and_input_and_output_happen_once() {
    let source = "PROGRAM t; ARCHITECTURE LINE(4); TIMING(cycle = 1); VAR c: CHANNEL OF INTEGER; n: INTEGER;
        PROCEDURE Steady(n: INTEGER); VAR i: INTEGER; BEGIN FOR i := 1 TO n DO c := i END;
        PROCEDURE Late; BEGIN DURATION(1000); c := 0 END;
        PROCEDURE Listen; VAR last, next: INTEGER;
        BEGIN next := c; REPEAT last := next; next := c UNTIL next = 0; WRITELN('after ', last:1) END;
        BEGIN READLN(n); WRITELN('sending ', n:1); FORK (@2 PORT c) Listen; FORK (@1) Steady(n); FORK (@3) Late END.";
    for way in [JIT, INTERPRETER] {
        let (status, output) = compared(&job(source).input("1000\n"), way);
        let last = output.strip_prefix("sending 1000\nafter ").and_then(|rest| rest.trim().parse::<u32>().ok());
        assert!(status == Status::Ok && last.is_some_and(|last| (100..1000).contains(&last)), "{output}");
    }
}

#[test]
fn a_sender_does_not_get_ahead_of_the_disposal_of_its_channel() {
    let source =
        "PROGRAM t; ARCHITECTURE LINE(4); TYPE pipe = CHANNEL OF INTEGER; link = ^pipe; VAR news: CHANNEL OF link;
        PROCEDURE Fill(VAR c: pipe); VAR i: INTEGER; BEGIN FOR i := 1 TO 300 DO c := i END;
        PROCEDURE Send; VAR p: link; BEGIN p := news; Fill(p^) END;
        PROCEDURE Take; VAR p: link; i, x: INTEGER;
        BEGIN NEW(p); news := p; FOR i := 1 TO 100 DO x := p^; DISPOSE(p); NEW(p); DURATION(9000); WRITELN(p^) END;
        BEGIN FORK (@1 PORT news) Send; FORK (@2) Take END.";
    assert_eq!(compared(&job(source), JIT).0, Status::Ok);
}

#[test]
fn input_that_has_ended_is_not_asked_for_again() {
    /// Goes on after an end, as a terminal does.
    struct Keys(std::array::IntoIter<&'static [u8], 3>);
    impl Read for Keys {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.next().unwrap_or_default().read(buffer)
        }
    }
    let keys = Keys([&b"1"[..], b"", b"2"].into_iter());
    let mut tape = Tape::new(Box::new(BufReader::new(keys)), Box::new(io::sink()));
    for _ in 0..2 {
        assert_eq!(io::read_to_string(tape.rewind().unwrap().input).unwrap(), "1");
    }
}

const STAGES: u32 = 4;

/// Something that a stage does once in many rounds, or in each.
fn incident(rng: &mut Rng) -> String {
    let other = format!("(me + {}) MOD {STAGES}", rng.u32(..STAGES));
    let what = match rng.u32(..24) {
        0..=3 => format!("inbox[{other}] := x"),
        4 => format!("FOR k := 1 TO 40 DO inbox[{other}] := k"),
        5 => "x := (x + inbox[me]) MOD 1009".to_owned(),
        6..=8 => format!("FOR k := 1 TO x MOD {} DO", [3, 10, 200][rng.usize(..3)]),
        9 | 10 => format!("DURATION(x MOD {})", rng.u32(1..300)),
        11 | 12 => "x := (x + TRUNC(CLOCK)) MOD 1009".to_owned(),
        13 => "x := (x + TRUNC(SEQTIME)) MOD 1009".to_owned(),
        14 | 15 => "WRITELN(me, x)".to_owned(),
        16 | 17 => "result := x".to_owned(),
        18 => "x := 1000 DIV (x MOD 3)".to_owned(),
        19 => ["%SEQOFF", "%SEQON"][rng.usize(..2)].to_owned(),
        20 | 21 => "log := x".to_owned(),
        _ => format!("BEGIN r[2] := x; rows[(me + 1) MOD {STAGES}] := r; r := rows[me]; x := (x + r[2]) MOD 1009 END"),
    };
    match rng.u8(..4) {
        _ if what.contains("rows") => what,
        0 if what.starts_with("log") => format!("IF me = 1 THEN {what}"),
        0 if !what.contains("inbox") => what,
        1 => format!("IF round MOD {} = 0 THEN {what}", rng.u32(20..70)),
        _ => format!("IF (round = {}) AND (me = {}) THEN {what}", rng.u32(30..150), rng.u32(..STAGES)),
    }
}

fn program(rng: &mut Rng) -> String {
    let send = format!("inbox[(me + {}) MOD {STAGES}] := x", [1, STAGES - 1][rng.usize(..2)]);
    let receive = "x := (3 * x + inbox[me]) MOD 1009";
    let mut body = match rng.u8(..3) {
        0 => vec![send, receive.to_owned()],
        1 => vec![format!("IF me > 0 THEN {receive} ELSE x := round"), send],
        _ => vec![format!("IF ODD(me) THEN {receive} ELSE {send}")],
    };
    for _ in 0..rng.usize(..4) {
        body.insert(rng.usize(..=body.len()), incident(rng));
    }
    let child = format!(
        "(@(i + phase) MOD {} + {} PORT inbox[i]; rows[i]) Stage(i, total[i])",
        STAGES - u32::from(rng.u8(..9) == 0),
        rng.u8(..2)
    );
    let creation = match rng.bool() {
        true => format!("FORALL i := 0 TO {STAGES} - 1 DO {child}"),
        false => format!("FOR i := 0 TO {STAGES} - 1 DO FORK {child}; FOR i := 1 TO {STAGES} DO JOIN"),
    };
    format!(
        "PROGRAM t; ARCHITECTURE {architecture}; DELAY {delay}; VARIATION {variation};
        TIMING(cycle = {cycle}, slice = {slice}, switch = {switch}, channel = {channel});
        TYPE row = ARRAY [1..7] OF INTEGER;
        VAR inbox: ARRAY [0..{STAGES}] OF CHANNEL OF INTEGER; rows: ARRAY [0..{STAGES}] OF CHANNEL OF row;
            log: CHANNEL OF INTEGER; total: ARRAY [0..{STAGES}] OF INTEGER; i, phase: INTEGER;
        PROCEDURE Stage(me: INTEGER; VAR result: INTEGER); VAR x, k, round: INTEGER; r: row;
        BEGIN x := me; FOR round := 1 TO 150 DO BEGIN {body} END; result := x END;
        BEGIN
          FOR phase := 1 TO {phases} DO BEGIN {creation} END;
          FOR i := 0 TO {STAGES} DO WRITELN(total[i]);
          FOR i := 1 TO {logged} DO WRITE(log)
        END.",
        architecture = ["RING(5)", "LINE(5)", "MESH2(3)", "HYPERCUBE(3)", "FULLCONNECT(5)"][rng.usize(..5)],
        delay = [1, 2, 10, 37, 400][rng.usize(..5)],
        variation = ["3", "OFF", "OFF"][rng.usize(..3)],
        cycle = rng.u8(1..5),
        slice = rng.u8(5..60),
        switch = rng.u8(..3),
        channel = rng.u8(..4),
        logged = if body.iter().any(|it| it.contains("log")) { 150 } else { 0 },
        body = body.join("; "),
        phases = rng.u8(1..=2),
    )
}

#[test]
fn guessing_changes_no_output_and_no_time() {
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let job = job(&program(&mut rng));
        compared(&if rng.u8(..5) == 0 { job.time_limit(rng.u64(500..9000)) } else { job }, INTERPRETER);
    }
}

//! Transcripts of every command.

use super::{Debugging, exhibit, lines, replies, transcript};
use insta::assert_snapshot;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const RING: &str = "PROGRAM Ring;
ARCHITECTURE RING(p);
DELAY 30;
CONST p = 4;
VAR inbox: ARRAY [0..p - 1] OF CHANNEL OF INTEGER;
    total: ARRAY [0..p - 1] OF INTEGER;
    i: INTEGER;

PROCEDURE Node(me: INTEGER; VAR result: INTEGER);
VAR step, passing, sum: INTEGER;
BEGIN
  passing := me;
  FOR step := 1 TO p DO BEGIN
    inbox[(me + 1) MOD p] := passing;
    passing := inbox[me];
    sum := sum + passing
  END;
  result := sum
END;

BEGIN
  FORALL i := 0 TO p - 1 DO (@i PORT inbox[i]) Node(i, total[i]);
  WRITELN(total[0]:1)
END.";

const RACE: &str = "PROGRAM Race;
ARCHITECTURE SHARED(2);
VAR sum, i: INTEGER; guard: SPINLOCK;
BEGIN
  FORALL i := 1 TO 2 DO
    sum := sum + i;
  FORALL i := 1 TO 4 DO BEGIN
    LOCK(guard);
    DURATION(100);
    UNLOCK(guard)
  END;
  WRITELN(sum:1)
END.";

#[test]
fn every_command() {
    let script = "HELP | LIST 9:19 | BREAK 16 | RUN | STATUS | WRITE 0 inbox | WRITE 1 passing | WHERE | STEP 2 | view 13:16
        CLEAR BREAK 16 | STEP PROCESS 3 | step 4 | WRITE 3 | BACK 2 | TRACE 3 sum | cont | CLEAR TRACE | ALARM 300 | DISPLAY
        CONTINUE | STATUS 2:3 | TIME | UTILIZATION | UTILIZATION 1:2 | PROFILE 0:3 40 | TRACE 0 total[2] | CONT
        PROFILE OFF | ALARM OFF | CLEAR TRACE 2 | WRITE 0 total | CONT | INPUT = | OUTPUT = | EXIT | RUN";
    assert_snapshot!(exhibit(RING, script));
}

#[test]
fn directives_hold_from_the_next_run() {
    let script =
        "*DELAY 100 | BREAK 23 | RUN | delay 10; | CONGESTION ON | VARIATION ON | DELAY 10 | DISPLAY | CONT | RUN
        DELAY -1 | ARCHITECTURE SHARD(8) | ARCHITECTURE SHARED(p) | DELAY 5 | CACHE ON | CLEAR BREAK | RUN";
    assert_snapshot!(exhibit(RING, script));
}

#[test]
fn mistakes_get_help_and_lose_nothing() {
    let script = "BACK | UTILIZATION | BREAK 16 | RUN | brake 3 | frobnicate | BREAK | BREAK x | BREAK 0 | BREAK 99 | BREAK 11
        BREAK 3 IN Queues | CLEAR | CLEAR BREAK 14 | CLEAR BREAK 11 | CLEAR TRACE 7 | STEP 0 | STEP -1 | STEP PROCESS 9
        STATUS 5:2 | STATUS 7:9 | WRITE 9 x | WRITE 0 sum | WRITE 1 pasing | WRITE 0 total[4] | WRITE 0 total[TRUE]
        WRITE 0 i[1] | WRITE 0 total[ | WRITE 0 total[3..1] | WRITE 0 total.x | WRITE 0 i^ | WRITE 0 total[1 DIV 0]
        TRACE 0 p | TRACE | ALARM soon | ALARM 1 | PROFILE 0:3 | PROFILE 8:9 10 | UTILIZATION 9 | LIST 90:99 | RUN now
        INPUT = . | HELP step | HELP delay | HELP me | # a comment | WRITE sum | CLEAR BREAK | CONT | CONT | STEP | STATUS";
    assert_snapshot!(exhibit(RING, script));
}

#[test]
fn a_race_and_a_lock() {
    let script =
        "TRACE 0 sum | RUN | CONT | CONT | CONT | CLEAR TRACE sum | TRACE 0 guard | CONT | ALARM 130 | CONT | STATUS
        CONT | STEP 5 | STEP 5 | STEP";
    assert_snapshot!(exhibit(RACE, script));
}

#[test]
fn an_error_stops_at_the_prompt() {
    let source = "PROGRAM Fall;
VAR a: ARRAY [1..3] OF INTEGER;
FUNCTION Down(n: INTEGER): INTEGER;
VAR half: INTEGER;
BEGIN
  half := n DIV 2;
  IF n > 0 THEN Down := Down(half)
  ELSE Down := a[n]
END;
BEGIN
  WRITE('so far');
  a[1] := Down(9)
END.";
    assert_snapshot!(exhibit(source, "RUN | WRITE | WHERE | CONT | BACK | BACK 3 | WRITE n | BACK 100 | BACK | CONT"));
}

#[test]
fn a_deadlock_stops_at_the_prompt() {
    let source = RING.replace("inbox[(me + 1) MOD p] := passing", "IF me <> 2 THEN inbox[(me + 1) MOD p] := passing");
    let transcript = transcript(&source, &lines("RUN | STATUS | WRITE 0 inbox | STEP | BACK | WRITE step"));
    assert_snapshot!(transcript);
}

#[test]
fn so_does_one_of_processes_that_spin() {
    let source = "PROGRAM t; VAR flag: BOOLEAN; i: INTEGER; BEGIN FORALL i := 1 TO 2 DO\nREPEAT UNTIL flag END.";
    let transcript = transcript(source, &lines("ALARM 5000 | RUN | CONT | STATUS"));
    let time = crate::common::job(source).run(crate::common::JIT).statistics.parallel_time;
    assert!(replies(&transcript)[2].contains(&format!("Deadlock at time {time}: process 1")), "{transcript}");
    assert_eq!(replies(&transcript)[3].matches("spinning for ever").count(), 2, "{transcript}");
}

#[test]
fn status_names_the_process_that_has_failed() {
    let source =
        "PROGRAM t; VAR i: INTEGER; BEGIN FORALL i := 1 TO 3 DO BEGIN DURATION(99); WRITE(1 DIV (i - 2)) END END.";
    let transcript = transcript(source, &lines("RUN | STATUS | BACK | STATUS"));
    let failed = Vec::from_iter(transcript.lines().filter(|line| line.ends_with("stopped by the error")));
    assert!(matches!(failed[..], [row] if row.trim_start().starts_with("2 ")), "{transcript}");
}

#[test]
fn a_newcomer_is_shown_the_way() {
    for (typed, hint) in [
        ("util", "Did you mean UTILIZATION?"),
        ("c", "Did you mean CONT?"),
        ("print sum", "Did you mean WRITE?"),
        ("3 10 20", "If that is input"),
        ("WRITE input", "The standard files"),
    ] {
        let transcript = transcript(RING, typed);
        assert!(transcript.contains(hint), "{transcript}");
    }
}

#[test]
fn the_fields_of_a_with_are_not_listed_as_variables() {
    let source = "PROGRAM t; VAR v: RECORD CASE b: BOOLEAN OF TRUE: (r: REAL); FALSE: (n: INTEGER) END;
        BEGIN WITH v DO BEGIN n := 4;\nn := 5 END END.";
    let transcript = transcript(source, &lines("BREAK 3 | RUN | WRITE | WRITE n"));
    assert_eq!(replies(&transcript)[2..4], ["v = (b: FALSE, n: 4)", "n = 4"]);
}

#[test]
fn a_vector_loop_stops_at_each_strip() {
    let source = "PROGRAM Strips;
VECTOR ON;
VAR a, b: ARRAY [1..150] OF INTEGER; i: INTEGER;
BEGIN
  FOR i := 1 TO 150 DO
    a[i] := b[i] + i;
  WRITELN(a[150])
END.";
    assert_snapshot!(exhibit(
        source,
        "BREAK 6 | RUN | WRITE i | CONT | WRITE i | WRITE a | CLEAR BREAK | TRACE a[130] | CONT | CONT"
    ));
}

#[test]
fn a_unit_has_its_own_lines_and_the_library_none() {
    let source = "PROGRAM t;\nUSES Twice, Random;\nVAR x: INTEGER; s: RandomStream;\nBEGIN\n  SeedStream(s, 1, 1); x := Double(RandomInteger(s, 1, 1));\n  WRITELN(x)\nEND.";
    let unit = "UNIT Twice;\nINTERFACE\nFUNCTION Double(n: INTEGER): INTEGER;\nIMPLEMENTATION\nFUNCTION Double;\nBEGIN\n  Double := 2 * n\nEND;\nEND.";
    let script = lines("BREAK 7 IN twice | STEP | STEP | LIST 6:8 IN Twice | WHERE | WRITE n | STEP 2");
    assert_snapshot!(Debugging { source, unit: Some(unit), ..Default::default() }.transcript(script));
}

#[test]
fn ctrl_c_stops_a_run_without_end() {
    let debugging = Debugging {
        source: "PROGRAM t; VAR n: INTEGER;\nBEGIN\nREPEAT n := n + 1 UNTIL FALSE\nEND.",
        ..Default::default()
    };
    let transcript = std::thread::scope(|scope| {
        let session = scope.spawn(|| debugging.transcript("RUN\nWRITE n\nBACK 2\nWRITE n\n"));
        while !session.is_finished() {
            std::thread::sleep(Duration::from_millis(20));
            debugging.ctrl_c.store(true, Relaxed);
        }
        session.join().unwrap()
    });
    assert!(replies(&transcript)[0].starts_with("Ctrl-C at time"), "{transcript}");
    assert!(replies(&transcript)[1].starts_with("n = "), "{transcript}");
}

#[test]
fn a_script_may_be_saved_in_any_way() {
    let (debugging, script) = (Debugging { source: RING, ..Default::default() }, lines("BREAK 16 | RUN | WRITE sum"));
    let utf_16 = script.encode_utf16().flat_map(u16::to_le_bytes);
    let saved =
        [script.replace('\n', "\r\n"), script.replace('\n', "\r"), format!("\u{FEFF}{script}")].map(String::into_bytes);
    for bytes in saved.into_iter().chain([[0xFF, 0xFE].into_iter().chain(utf_16).collect()]) {
        assert_eq!(debugging.transcript(bytes), debugging.transcript(&script));
    }
}

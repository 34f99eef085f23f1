//! `{$SCHEDULE name}` before a FORALL.

use super::SCHEDULES;
use crate::common::{INTERPRETER, Job, job, render};

fn program(hint: &str, statements: &str) -> Job {
    job(&format!(
        "PROGRAM T; ARCHITECTURE SHARED(4); CONST four = 4;
        VAR a: ARRAY [-9..99] OF INTEGER; i, j, n: INTEGER; letter: CHAR;
        PROCEDURE Add(VAR z: INTEGER; amount: INTEGER); BEGIN z := z + amount END;
        BEGIN n := 37;\n{}\nEND.",
        statements.replace('#', &format!("{{$SCHEDULE {hint}}}"))
    ))
}

#[test]
fn every_value_is_run_once() {
    let loops = "i := 5; j := 6; #FORALL i := -3 TO n DO FOR j := 1 TO 2 DO a[i] := a[i] + 1;
        #FORALL i := n TO 0 DO a[i] := 1000; #FORALL i := 2 TO 3 DO Add(a[i], i);
        #FORALL i := 40 TO 49 DO FORK BEGIN DURATION(50); a[i] := i END;
        #FORALL i := 6 TO 7 DO #FORALL j := 0 TO 9 DO a[10 * i + j] := 1;
        WRITE(i:1, j:1); FOR i := -9 TO 99 DO WRITE(a[i]:3)";
    let expected = program("", &loops.replace('#', "")).run(INTERPRETER).output;
    for name in SCHEDULES {
        let scheduled = program(name, loops);
        assert_eq!(scheduled.run(INTERPRETER).output, expected, "{name}");
        assert_eq!(scheduled.emitted(INTERPRETER).run(INTERPRETER).output, expected, "{name}");
    }
    assert_eq!(program("trapezoid", loops).everywhere().output, expected);
}

/// The lengths of the runs of values that go to one child. Every value takes as long, and far longer than a lock.
fn runs(hint: &str, last: usize) -> Vec<usize> {
    let text = format!(
        "#FORALL i := 1 TO {last} DO BEGIN a[i] := %MYID; DURATION(1000) END; FOR i := 1 TO {last} DO WRITE(a[i]:1)"
    );
    program(hint, &text).run(INTERPRETER).output.as_bytes().chunk_by(|a, b| a == b).map(<[u8]>::len).collect()
}

#[test]
fn each_schedule_deals_its_own_sizes() {
    assert_eq!(runs("block", 30), [8, 8, 8, 6]);
    assert_eq!(runs("cyclic", 6), [1; 6]);
    assert_eq!(runs("CYCLIC(3)", 20), [3, 3, 3, 3, 3, 3, 2]);
    assert_eq!(runs("self", 9), [1; 9]);
    assert_eq!(runs("chunk four", 18), [4, 4, 4, 4, 2]);
    // A child that is free first may take two runs in a row, so only the first few tell.
    assert_eq!(runs("guided", 96)[..3], [24, 18, 14]);
    assert_eq!(runs("guided 20", 96)[..3], [24, 20, 20]);
    assert_eq!(runs("trapezoid", 96)[..3], [12, 12, 11]);
}

#[test]
fn a_multicomputer_deals_blocks() {
    let outcome = program("guided", "#FORALL i := 1 TO n DO DURATION(i)").set("ARCHITECTURE RING(4)").modelled();
    assert_eq!((outcome.report.as_str(), outcome.statistics.processes), ("", 5));
}

#[test]
fn mistakes() {
    let forall = "#FORALL i := 1 TO n DO a[i] := 0";
    let errors = [
        ("guidded", forall),
        ("round robin", "#FOR i := 1 TO n DO a[i] := 0"),
        ("", forall),
        ("chunk", forall),
        ("chunk 0", forall),
        ("cyclic n", forall),
        ("block 4", forall),
        ("chunk 4 4", forall),
        ("self", "#FORALL i := 1 TO n GROUPING 2 DO a[i] := 0"),
        ("self", "#FORALL letter := 'a' TO 'z' DO WRITE(letter)"),
    ];
    let text = errors.map(|(hint, statements)| match program(hint, statements).analyse() {
        (sources, Err(errors)) => render(&errors, &sources),
        _ => panic!("`{hint}` was accepted"),
    });
    insta::assert_snapshot!(text.concat());
}

//! Locks, races, loops that wait, and shared files.

use super::*;

#[test]
fn a_lock_keeps_every_update() {
    for machine in ["SHARED(1)", "SHARED(8)"] {
        let source = format!(
            "ARCHITECTURE {machine}; VAR l: SPINLOCK; sum, i, j: INTEGER;
             BEGIN
               FORALL i := 1 TO 10 DO FOR j := 1 TO 50 DO BEGIN LOCK(l); sum := sum + i; UNLOCK(l) END;
               WRITE(sum:1)
             END."
        );
        prints(&source, "2750");
    }
}

#[test]
fn a_race_is_seen_however_the_variable_is_reached() {
    for child in ["r.n := r.n + 1", "Add(r.n)", "WITH r DO n := n + 1", "Call(Bump)", "Own(a[i], r)"] {
        let source = format!(
            "TYPE t = RECORD n: INTEGER END; VAR r: t; a: ARRAY [1..50] OF t; i: INTEGER;
             PROCEDURE Add(VAR n: INTEGER); BEGIN n := n + 1 END; PROCEDURE Bump; BEGIN Add(r.n) END;
             PROCEDURE Call(PROCEDURE P); BEGIN P END;
             PROCEDURE Own(VAR mine, ours: t); BEGIN Add(mine.n); Add(ours.n) END;
             BEGIN FORALL i := 1 TO 50 DO {child}; WRITE(r.n < 50) END."
        );
        assert_eq!(program(&source).set("TIMING(create = 0)").modelled().output, " true", "{child}");
    }
}

#[test]
fn a_variable_costs_no_more_for_being_contended() {
    let time = |touched: &str| {
        let source = format!(
            "TYPE v = ARRAY [1..2] OF INTEGER; bits = SET OF 0..9; VAR a, b: v; s: bits; never: BOOLEAN;
             PROCEDURE P(x: v; y: bits); BEGIN END;
             BEGIN IF never THEN FORK {touched}[1] := 1; FORK P(a, s) END."
        );
        program(&source).modelled().statistics.parallel_time
    };
    assert_eq!(time("a"), time("b"));
}

#[test]
fn any_process_may_open_a_lock() {
    prints(
        "VAR l: SPINLOCK; BEGIN UNLOCK(l); LOCK(l); FORK BEGIN WRITE('a'); UNLOCK(l) END; LOCK(l); WRITE('b') END.",
        "ab",
    );
}

#[test]
fn a_loop_that_waits_lets_the_other_process_run() {
    for wait in [
        "WHILE NOT flag DO",
        "REPEAT UNTIL IsSet(flag)",
        "1: IF NOT flag THEN GOTO 1",
        "WHILE NOT c? DO",
        "WHILE p^ = 0 DO",
        "WHILE s = [] DO",
        "REPEAT copy := a UNTIL copy[2] = 1",
        "FOR i := 1 TO MAXINT DO IF flag THEN GOTO 1; 1:",
    ] {
        let source = format!(
            "ARCHITECTURE SHARED(1); {}
             VAR flag: BOOLEAN; c: CHANNEL OF CHAR; p: ^INTEGER; s: SET OF 0..9;
                 a, copy: ARRAY [1..2] OF INTEGER; i: INTEGER;
             FUNCTION IsSet(VAR b: BOOLEAN): BOOLEAN; BEGIN IsSet := b END;
             BEGIN
               NEW(p); FORK BEGIN DURATION(200); WRITE('a'); flag := TRUE; c := 'c'; p^ := 1; s := [1]; a[2] := 1 END;
               {wait}; WRITE('b')
             END.",
            if wait.contains("GOTO") { "LABEL 1;" } else { "" }
        );
        prints(&source, "ab");
    }
}

#[test]
fn siblings_take_turns_by_spinning() {
    prints(
        "VAR done: ARRAY [0..4] OF BOOLEAN; i: INTEGER;
         BEGIN
           done[4] := TRUE; FORALL i := 0 TO 3 DO BEGIN WHILE NOT done[i + 1] DO; WRITE(i:1); done[i] := TRUE END
         END.",
        "3210",
    );
}

#[test]
fn siblings_may_meet_in_the_variants_of_a_record() {
    let source =
        "VAR u: RECORD CASE BOOLEAN OF TRUE: (a: ARRAY [1..3] OF INTEGER); FALSE: (b: ARRAY [0..2] OF INTEGER) END;
             i, j: INTEGER;
         BEGIN
           FORALL i := 1 TO 2 DO
             IF i = 1 THEN BEGIN FOR j := 1 TO 999 DO; u.b[i] := 1 END ELSE WRITE(u.a[i]:1);
           WRITE(u.a[2]:1)
         END.";
    assert_eq!(program(source).modelled().output, "01");
}

/// Two processes write lines of four equal digits, and give way to each other in the middle of each.
#[track_caller]
fn lines_stay_whole(slowly: &str) {
    let job = program(&format!(
        "VAR i, j: INTEGER; FUNCTION Slow(n: INTEGER): INTEGER; VAR log: TEXT; BEGIN {slowly}; Slow := n END;
         BEGIN FORALL i := 1 TO 2 DO FOR j := 1 TO 20 DO WRITELN(i:1, Slow(i):1, Slow(i):1, i:1) END."
    ));
    for output in [job.modelled().output, job.run(Way::native(Simd::Portable, 2)).output] {
        let mut lines: Vec<&str> = output.lines().collect();
        lines.sort();
        assert_eq!(lines, [["1111"; 20], ["2222"; 20]].concat());
    }
}

#[test]
fn a_write_is_never_split() {
    lines_stay_whole("DURATION(30)");
}

#[test]
fn a_write_of_components_is_never_split() {
    prints(
        "VAR f: FILE OF INTEGER; i, j, sum: INTEGER;
         BEGIN
           REWRITE(f); FORALL i := 1 TO 9 DO FOR j := 1 TO 20 DO WRITE(f, i, i);
           RESET(f); WHILE NOT EOF(f) DO BEGIN READ(f, i, j); sum := sum + i * j END; WRITE(sum:1)
         END.",
        "5700",
    );
}

#[test]
fn a_write_is_not_split_by_one_to_another_file_inside_it() {
    lines_stay_whole("REWRITE(log); WRITELN(log, n); DURATION(30)");
}

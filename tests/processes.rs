//! Processes, channels and locks, and the rules of a multicomputer's memory.

mod common;

use common::{Job, Way};
use mpas::diagnostic::Code;
use mpas::engine::simd::Simd;

/// `source` is a program without its heading.
fn program(source: &str) -> Job {
    common::job(&format!("PROGRAM Test;\n{source}"))
}

/// Runs a program in every way, and gives its report.
#[track_caller]
fn check(source: &str, expected: Result<&str, Code>) -> String {
    let outcome = program(source).everywhere();
    let found = outcome.diagnostic.map_or(Ok(&outcome.output[..]), |diagnostic| Err(diagnostic.code));
    assert_eq!(found, expected, "{source}\n{}", outcome.report);
    outcome.report
}

#[track_caller]
fn prints(source: &str, expected: &str) {
    check(source, Ok(expected));
}

#[track_caller]
fn fails(source: &str, code: Code) -> String {
    check(source, Err(code))
}

mod forall {
    use super::*;

    #[test]
    fn each_child_has_its_own_index_and_the_declared_one_is_left_alone() {
        prints(
            "VAR a: ARRAY [1..3] OF INTEGER; i: INTEGER;
             BEGIN i := 9; FORALL i := 1 TO 3 DO a[i] := i * i; WRITE(a[1]:1, a[2]:1, a[3]:1, i:2) END.",
            "149 9",
        );
    }

    #[test]
    fn any_ordinal_range_will_do() {
        prints(
            "VAR seen: ARRAY [CHAR] OF BOOLEAN; c: CHAR; i: INTEGER;
             BEGIN
               FORALL c := 'b' TO 'c' DO seen[c] := TRUE; WRITE(seen['a'], seen['c']);
               FORALL i := 1 TO 0 DO WRITE('x');
               FORALL i := MAXINT - 2 TO MAXINT GROUPING 2 DO WRITE('.');
               FORALL i := -MAXINT - 1 TO -MAXINT GROUPING MAXINT DO WRITE('-')
             END.",
            "false true...--",
        );
    }

    #[test]
    fn a_group_runs_in_order_where_its_first_value_says() {
        let source = "VAR log: ARRAY [0..9] OF INTEGER; i: INTEGER;
             BEGIN
               FORALL i := 1 TO 7 GROUPING 3 DO (@i) log[%SELF] := 10 * log[%SELF] + i;
               WRITE(log[1]:1, log[4]:4, log[7]:2)
             END.";
        prints(source, "123 456 7");
        assert_eq!(program(source).modelled().statistics.processes, 4);
    }

    #[test]
    fn grouping_must_be_positive() {
        fails("VAR i, g: INTEGER; BEGIN FORALL i := 1 TO 3 GROUPING g DO WRITE(i) END.", Code::ValueRange);
    }

    #[test]
    fn foralls_nest() {
        prints(
            "VAR a: ARRAY [1..3, 1..3] OF INTEGER; i, j: INTEGER;
             BEGIN
               FORALL i := 1 TO 3 GROUPING 2 DO FORALL j := i TO 3 DO a[i, j] := 10 * i + j;
               FOR i := 1 TO 3 DO FOR j := 1 TO 3 DO WRITE(a[i, j]:3)
             END.",
            " 11 12 13  0 22 23  0  0 33",
        );
    }

    #[test]
    fn the_index_of_a_for_in_a_child_is_private() {
        prints(
            "VAR sum: ARRAY [1..2] OF INTEGER; i, j: INTEGER;
             BEGIN
               j := 7; FORALL i := 1 TO 2 DO FOR j := 1 TO 100 DO sum[i] := sum[i] + j;
               FORK FOR j := 1 TO 3 DO; JOIN; WRITE(sum[1]:1, sum[2]:5, j:2)
             END.",
            "5050 5050 7",
        );
    }

    #[test]
    fn a_childs_statement_may_have_variables() {
        prints(
            "VAR a: ARRAY [1..4] OF INTEGER; i: INTEGER;
             BEGIN
               FORALL i := 1 TO 4 GROUPING 2 DO VAR t: INTEGER; BEGIN t := t + i; DURATION(5); a[i] := t END;
               WRITE(a[1]:1, a[2]:1, a[3]:1, a[4]:1)
             END.",
            "1234",
        );
    }

    #[test]
    fn the_parent_evaluates_the_arguments_of_a_call() {
        for grouping in ["", "GROUPING 2"] {
            let source = format!(
                "VAR a: ARRAY [1..3] OF REAL; i, n: INTEGER;
                 FUNCTION Next: INTEGER; BEGIN n := n + 1 + %SELF; Next := n END;
                 PROCEDURE Put(VAR x: REAL; y: REAL; s: PACKED ARRAY [l..h: INTEGER] OF CHAR); BEGIN x := y * h END;
                 BEGIN FORALL i := 1 TO 3 {grouping} DO Put(a[i], Next, 'ab'); WRITE(a[1]:1:0, a[2]:1:0, a[3]:1:0) END."
            );
            prints(&source, "246");
        }
    }

    #[test]
    fn in_a_recursive_function() {
        prints(
            "FUNCTION Fib(n: INTEGER): INTEGER; VAR part: ARRAY [1..2] OF INTEGER; i: INTEGER;
             BEGIN
               IF n < 2 THEN Fib := n ELSE BEGIN FORALL i := 1 TO 2 DO part[i] := Fib(n - i); Fib := part[1] + part[2] END
             END;
             BEGIN WRITE(Fib(10):1) END.",
            "55",
        );
    }

    #[test]
    fn a_childs_error_ends_the_run() {
        let report =
            fails("VAR i: INTEGER; BEGIN FORALL i := 1 TO 3 DO IF 1 DIV (i - 2) = 0 THEN END.", Code::DivisionByZero);
        assert!(report.contains("process 2"), "{report}");
    }

    #[test]
    fn a_goto_cannot_leave_a_child() {
        fails(
            "LABEL 1; VAR i: INTEGER; PROCEDURE P; BEGIN GOTO 1 END; BEGIN FORALL i := 1 TO 2 DO P; 1: END.",
            Code::GotoLeavesProcess,
        );
    }
}

mod fork {
    use super::*;

    #[test]
    fn the_parent_goes_on_and_join_waits() {
        prints("VAR go: CHANNEL OF CHAR; BEGIN FORK WRITE(go); WRITE('a'); go := 'b'; JOIN; WRITE('c') END.", "abc");
    }

    #[test]
    fn join_takes_whichever_child_ends() {
        prints("VAR go: CHANNEL OF CHAR; BEGIN FORK WRITE(go); FORK WRITE('a'); JOIN; go := 'b'; JOIN END.", "ab");
    }

    #[test]
    fn a_process_ends_after_its_children() {
        prints(
            "BEGIN FORK FORK BEGIN DURATION(500); WRITE('a') END; JOIN; FORK BEGIN DURATION(500); WRITE('b') END END.",
            "ab",
        );
    }

    #[test]
    fn value_arguments_are_taken_at_once() {
        prints(
            "TYPE v = ARRAY [1..2] OF INTEGER; VAR a: v; s: SET OF 0..9; go: CHANNEL OF CHAR;
             PROCEDURE Show(x: v; inside: BOOLEAN); BEGIN WRITE(go, x[2]:1, inside) END;
             BEGIN a[2] := 1; FORK Show(a, 1 IN s); a[2] := 2; s := [1]; go := '>' END.",
            ">1false",
        );
    }

    /// Each `Start(n)` leaves a child behind, which sends 10 * n once all the calls have returned.
    #[track_caller]
    fn outlives(declarations: &str) {
        let source = format!(
            "TYPE v = ARRAY [1..2] OF INTEGER; VAR go, back: CHANNEL OF INTEGER; i: INTEGER; a: v;
             {declarations};
             BEGIN
               FOR i := 1 TO 3 DO BEGIN a[2] := 10 * i; Start(i, a) END;
               FOR i := 1 TO 3 DO go := 0;
               WRITE(back + back + back:1)
             END."
        );
        prints(&source, "60");
    }

    #[test]
    fn locals_and_parameters_outlive_their_call() {
        outlives("PROCEDURE Start(n: INTEGER; a: v); VAR x: INTEGER; BEGIN x := 9 * n; FORK back := go + x + n END");
        outlives("PROCEDURE Start(n: INTEGER; a: v); BEGIN FORK back := go + a[2] END");
    }

    #[test]
    fn a_conformant_value_outlives_its_call() {
        outlives("PROCEDURE Start(n: INTEGER; a: ARRAY [l..h: INTEGER] OF INTEGER); BEGIN FORK back := go + a[h] END");
    }

    #[test]
    fn a_callers_frame_outlives_its_call() {
        outlives(
            "PROCEDURE Leave(VAR x: INTEGER); BEGIN FORK back := go + x END;
             PROCEDURE Start(n: INTEGER; a: v); BEGIN Leave(a[2]) END",
        );
    }

    #[test]
    fn a_routine_that_is_passed_outlives_its_call() {
        outlives(
            "PROCEDURE Send(FUNCTION F: INTEGER); BEGIN back := go + F END;
             PROCEDURE Start(n: INTEGER; a: v); FUNCTION Ten: INTEGER; BEGIN Ten := 10 * n END; BEGIN FORK Send(Ten) END",
        );
    }

    #[test]
    fn a_frame_outlives_a_goto_out_of_it() {
        outlives(
            "PROCEDURE Start(n: INTEGER; a: v); LABEL 1;
               PROCEDURE Leave; BEGIN VAR x: INTEGER; BEGIN x := a[2]; FORK back := go + x; GOTO 1 END END;
             BEGIN Leave; WRITE('x'); 1: END",
        );
    }

    #[test]
    fn each_turn_of_a_loop_has_its_own_variables_for_its_child() {
        prints(
            "VAR go, back: CHANNEL OF INTEGER; i: INTEGER;
             BEGIN
               FOR i := 1 TO 3 DO VAR mine: INTEGER; BEGIN mine := i; FORK back := go * mine END;
               FOR i := 1 TO 3 DO go := 10;
               WRITE(back + back + back:1)
             END.",
            "60",
        );
    }

    #[test]
    fn a_child_keeps_the_record_of_a_with() {
        prints(
            "VAR a: ARRAY [1..2] OF RECORD x: INTEGER END; i: INTEGER;
             BEGIN FOR i := 1 TO 2 DO WITH a[i] DO FORK x := x + 1; JOIN; JOIN; WRITE(a[1].x:1, a[2].x:1) END.",
            "11",
        );
    }
}

mod channels {
    use super::*;

    #[test]
    fn a_channel_is_a_queue_without_a_bound() {
        prints(
            "VAR c: CHANNEL OF INTEGER; i: INTEGER;
             BEGIN FOR i := 1 TO 1000 DO c := i; FOR i := 1 TO 997 DO IF c <> i THEN WRITE('x'); c := c; WRITE(c - c:1, c:4) END.",
            "-1 998",
        );
    }

    #[test]
    fn a_test_does_not_wait_or_take() {
        prints(
            "VAR c: CHANNEL OF REAL; BEGIN WRITE(c?); c := 2; WRITE(c?, c?, c:4:1, c?) END.",
            "false true true 2.0false",
        );
    }

    #[test]
    fn a_receive_that_is_not_reached_does_not_wait() {
        prints("VAR c: CHANNEL OF BOOLEAN; BEGIN WRITE(c? AND c) END.", "false");
    }

    #[test]
    fn records_arrays_sets_strings_and_pointers() {
        prints(
            "TYPE r = RECORD x: REAL; a: ARRAY [1..2] OF CHAR END; word = PACKED ARRAY [1..2] OF CHAR;
             VAR records: CHANNEL OF r; sets: CHANNEL OF SET OF CHAR; words: CHANNEL OF word; pointers: CHANNEL OF ^r;
                 v: r;
             PROCEDURE Show(v: r); BEGIN WRITE(v.x:3:1, v.a[2]) END;
             BEGIN
               FORK BEGIN Show(records); WRITE('z' IN sets - sets, words < words, words) END;
               v.x := 1.5; v.a[2] := 'k'; records := v; v.x := 0;
               sets := ['a'..'z']; sets := ['a']; words := 'ab'; words := 'ac'; words := 'ok';
               pointers := NIL; JOIN; WRITE(pointers = NIL)
             END.",
            "1.5k true trueok true",
        );
    }

    #[test]
    fn an_empty_record_is_a_signal() {
        prints(
            "ARCHITECTURE LINE(2); TYPE signal = RECORD END; VAR c: CHANNEL OF signal; s: signal;
             PROCEDURE Wait; VAR s: signal; BEGIN s := c; WRITE('b') END;
             BEGIN FORK (@1 PORT c) Wait; WRITE('a'); c := s END.",
            "ab",
        );
    }

    #[test]
    fn a_value_is_checked_as_it_is_sent() {
        fails("VAR c: CHANNEL OF 1..9; i: INTEGER; BEGIN c := i END.", Code::ValueRange);
    }

    #[test]
    fn in_records_on_the_heap_and_as_parameters() {
        prints(
            "TYPE pipe = CHANNEL OF INTEGER; box = RECORD c: pipe END; VAR p: ^box; a: ARRAY [1..2] OF pipe;
             PROCEDURE Double(VAR from, into: pipe); BEGIN into := 2 * from END;
             BEGIN NEW(p); FORK Double(p^.c, a[2]); a[1] := 2; WITH p^ DO c := 21; WRITE(a[a[1]]:1) END.",
            "42",
        );
    }

    #[test]
    fn a_new_channel_is_empty_whatever_the_last_one_held() {
        prints("PROCEDURE P; VAR c: CHANNEL OF CHAR; BEGIN WRITE(c?); c := 'x' END; BEGIN P; P END.", "falsefalse");
    }

    #[test]
    fn each_value_goes_to_one_receiver() {
        prints(
            "VAR c: CHANNEL OF INTEGER; got: ARRAY [1..3] OF INTEGER; i: INTEGER;
             BEGIN FORK BEGIN c := 2; c := 3; c := 5 END; FORALL i := 1 TO 3 DO got[i] := c; WRITE(got[1] * got[2] * got[3]:1) END.",
            "30",
        );
    }
}

mod sharing {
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
                 VAR flag: BOOLEAN; c: CHANNEL OF CHAR; p: ^INTEGER; s: SET OF 0..9; a, copy: ARRAY [1..2] OF INTEGER; i: INTEGER;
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
             BEGIN done[4] := TRUE; FORALL i := 0 TO 3 DO BEGIN WHILE NOT done[i + 1] DO; WRITE(i:1); done[i] := TRUE END END.",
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
}

mod time_and_place {
    use super::*;

    #[test]
    fn processes_know_their_numbers() {
        prints(
            "ARCHITECTURE MESH2(3); CONST last = %PROCESSORS - 1;
             BEGIN WRITE(%SELF:1, %MYID:1); FORK (@last) WRITE(%SELF:2, %MYID:1, %PROCESSORS:2) END.",
            "00 81 9",
        );
    }

    #[test]
    fn the_processor_must_exist() {
        for number in ["4", "-1", "1 SHL 32"] {
            fails(
                &format!("ARCHITECTURE RING(4); VAR n: INTEGER; BEGIN n := {number}; FORK (@n) WRITE(1) END."),
                Code::NoSuchProcessor,
            );
        }
    }

    #[test]
    fn a_sleep_takes_time() {
        prints("VAR t: REAL; BEGIN t := CLOCK; DURATION(1000); DURATION(0); WRITE(CLOCK - t >= 1000) END.", " true");
        fails("VAR t: INTEGER; BEGIN DURATION(t - 1) END.", Code::ValueRange);
    }

    #[test]
    fn sleepers_leave_their_processor_free_and_do_no_work() {
        let source = "ARCHITECTURE SHARED(1); VAR i: INTEGER;
             BEGIN FORALL i := 1 TO 5 DO DURATION(10000); WRITE(TRUNC(CLOCK) DIV 1000:1, TRUNC(SEQTIME) DIV 1000:2) END.";
        assert_eq!(program(source).modelled().output, "10 0");
    }

    #[test]
    fn work_can_be_left_out_of_the_sequential_time() {
        let source = "VAR i, n: INTEGER;
             BEGIN
               %SEQOFF; FOR i := 1 TO 1000 DO n := n + i; %SEQON; WRITE(SEQTIME < 100, CLOCK > 4000);
               FOR i := 1 TO 1000 DO n := n + i; WRITE(SEQTIME > 4000)
             END.";
        assert_eq!(program(source).modelled().output, " true true true");
    }
}

mod multicomputers {
    use super::*;

    fn on_a_line(statements: &str) -> String {
        format!(
            "ARCHITECTURE LINE(3); TYPE v = ARRAY [1..2] OF INTEGER; word = PACKED ARRAY [1..2] OF CHAR;
             VAR g, i: INTEGER; a: v; w: word; s: SET OF 0..9; p: ^INTEGER; r: RECORD x: INTEGER END; l: SPINLOCK;
                 c: CHANNEL OF INTEGER; d: ARRAY [1..2, 1..2] OF CHANNEL OF INTEGER; vs: CHANNEL OF v;
             PROCEDURE Give(VAR x: INTEGER; n: INTEGER); BEGIN x := n END;
             PROCEDURE Take(VAR x: INTEGER); BEGIN WRITE(x:1) END;
             PROCEDURE Swap(from: v; VAR into: v); VAR t: v; BEGIN t[1] := from[2]; t[2] := from[1]; into := t END;
             PROCEDURE Relay(VAR x: INTEGER); VAR own: INTEGER; BEGIN FORK (@2) Give(own, 4); JOIN; Give(x, own + 1) END;
             BEGIN NEW(p); {statements} END."
        )
    }

    #[test]
    fn values_travel_with_the_child_and_results_come_back() {
        prints(&on_a_line("a[1] := 7; FORK (@2) Swap(a, a); FORK (@1) Relay(g); JOIN; JOIN; WRITE(a[2]:1, g:1)"), "75");
    }

    #[test]
    fn a_child_on_the_same_processor_may_use_anything() {
        prints(&on_a_line("FORK (@0) BEGIN g := 3; p^ := g; c := p^; Give(i, c); Take(i) END"), "3");
    }

    #[test]
    fn any_other_remote_access_is_an_error() {
        let reads = ["WRITE(g)", "Take(g)", "WRITE(w)", "WRITE(w = 'ab')", "WRITE(1 IN s)", "vs := a", "WRITE(p^)"];
        let writes = ["g := 1", "a[1] := 1", "s := []", "w := 'ab'", "WITH r DO x := 1", "NEW(p)"];
        for access in reads.into_iter().chain(writes) {
            let report = fails(&on_a_line(&format!("FORK (@2) {access}")), Code::RemoteAccess);
            assert!(report.contains("is on processor 0, and processor 2 cannot"), "{report}");
        }
    }

    #[test]
    fn a_variable_lives_where_it_was_declared() {
        prints(&on_a_line("FORK (@1) VAR x: v; BEGIN Give(x[1], 2); Take(x[1]) END"), "2");
        fails(&on_a_line("FORK (@1) VAR x: INTEGER; BEGIN FORK (@0) WRITE(x) END"), Code::RemoteAccess);
    }

    #[test]
    fn only_a_channels_processor_may_receive() {
        prints(&on_a_line("FORK (@2) c := 5; WRITE(c:1)"), "5");
        for statements in ["FORK (@1) WRITE(c)", "FORK (@1) WRITE(c?)", "FORK (@1 PORT c) c := 1; WRITE(c)"] {
            fails(&on_a_line(statements), Code::RemoteReceive);
        }
    }

    #[test]
    fn port_moves_rows_of_channels_with_what_is_in_them() {
        prints(
            &on_a_line("d[2, 2] := 1; FORK (@2 PORT d[2]; c) WRITE(d[2, 2]:1, d[2, 2]:1, c:1); d[2, 2] := 2; c := 3"),
            "123",
        );
        fails(&on_a_line("FORK (@2 PORT d[2]) WRITE(d[1, 2])"), Code::RemoteReceive);
    }

    #[test]
    fn there_are_no_locks() {
        fails(&on_a_line("LOCK(l)"), Code::LockOnMulticomputer);
    }
}

mod deadlocks {
    use super::*;

    #[track_caller]
    fn stuck(statements: &str, words: &[&str]) {
        let source = format!("VAR a, b: CHANNEL OF INTEGER; l: SPINLOCK; i: INTEGER; BEGIN {statements} END.");
        let report = fails(&source, Code::Deadlock);
        words.iter().for_each(|words| assert!(report.contains(words), "{report}"));
    }

    #[test]
    fn each_waits_for_the_other() {
        stuck("FORK a := b; b := a", &["receive from `a`", "receive from `b`"]);
    }

    #[test]
    fn a_lock_that_nobody_will_open() {
        stuck("LOCK(l); FORALL i := 1 TO 3 DO LOCK(l)", &["3 processes waiting for a lock that process 0 took"]);
    }

    #[test]
    fn a_surplus_join() {
        stuck("FORALL i := 1 TO 2 DO a := i; JOIN", &["FORALL's children do not count"]);
    }

    #[test]
    fn the_main_program_cannot_end_before_its_child() {
        stuck("FORK i := a", &["waiting to end"]);
    }
}

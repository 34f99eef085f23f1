//! What a process may do with another processor's variables and channels.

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

#[test]
fn nothing_that_a_process_does_later_gets_ahead_of_its_remote_writes() {
    for (then, main) in [
        ("c := 0", "FORK (@3) Fill(x); k := c; WRITE(x[1]:1)"),
        ("FORK (@0) WRITE(y[1]:1)", "FORK (@3) Fill(x)"),
        ("FORK (@3) c := 0", "FORK (@3) Fill(x); k := c; WRITE(x[1]:1)"),
        ("near := 0", "FORK (@3 PORT near) c := near; FORK (@3) Fill(x); k := c; WRITE(x[1]:1)"),
    ] {
        let source = format!(
            "ARCHITECTURE LINE(4); DELAY 100; TYPE row = ARRAY [1..300] OF INTEGER;
             VAR x: row; c, near: CHANNEL OF INTEGER; k: INTEGER;
             PROCEDURE Fill(VAR y: row); VAR own: row; BEGIN own[1] := 7; y := own; {then} END;
             BEGIN {main} END."
        );
        super::check(&source, Ok("7"));
    }
}

#[test]
fn a_port_cannot_take_a_channel_from_under_its_receiver() {
    let source = "ARCHITECTURE LINE(2); VAR c: CHANNEL OF INTEGER;
        BEGIN FORK (@0) WRITE(c); DURATION(1000); FORK (@1 PORT c) c := 1 END.";
    super::check(source, Err(mpas::diagnostic::Code::RemoteReceive));
}

#[test]
fn a_forged_pointer_to_the_end_of_the_heap_harms_only_the_heap() {
    let source = "ARCHITECTURE RING(2);
        TYPE small = ARRAY [1..7] OF INTEGER; big = ARRAY [1..131064] OF INTEGER;
        VAR v: RECORD CASE INTEGER OF 1: (s: ^small); 2: (b: ^big); 3: (i: INTEGER) END;
        BEGIN NEW(v.s); v.s^[7] := v.i + 7; v.i := v.i + 7; DISPOSE(v.b); NEW(v.b); WRITE('alive') END.";
    super::check(source, Ok("alive"));
}

//! Sleeping, the clocks, and the numbers of processes and processors.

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

//! Deadlocks, and what their reports say.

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

//! One address space on a multicomputer.

use super::{figures, program, run};
use crate::common::Job;
use mpas::diagnostic::Code;

/// The time that the last statement takes on processor 3 of a line, beyond what it takes with its block at hand,
/// and its messages. The others run before it, each on the processor that it names.
fn cost(directives: &[&str], before: &str, statement: &str) -> (u64, u64) {
    let job = |last: &str| -> Job {
        let source = format!(
            "ARCHITECTURE LINE(4); COHERENCE DIRECTORY; VAR v, w: INTEGER;
            PROCEDURE Get; VAR x: INTEGER; BEGIN x := v END;
            PROCEDURE Put; BEGIN v := 1 END;
            PROCEDURE Time; VAR t, u: REAL;
            BEGIN t := CLOCK; {last}; u := CLOCK; {last}; WRITE(2 * u - t - CLOCK + 4:1:0) END;
            BEGIN {before}; FORK (@3) Time; JOIN END."
        );
        directives.iter().fold(program(&source), |job, it| job.set(it))
    };
    let [with, without] = [statement, ""].map(|last| run(&job(last)));
    let time = |outcome: &super::Outcome| outcome.output.parse::<i64>().unwrap();
    ((time(&with) - time(&without)) as u64, with.statistics.messages - without.statistics.messages)
}

/// A request takes 30 over three links, and a line's three packets 40. The miss itself takes 200.
#[test]
fn a_miss_asks_the_home() {
    assert_eq!(cost(&[], "", "Get"), (30 + 40 + 200, 2));
    assert_eq!(cost(&["CONGESTION ON"], "", "Put"), (30 + 40 + 200, 2));
    assert_eq!(cost(&["DELAY 100"], "Put", "Get"), (300 + 400 + 200, 2));
}

#[test]
fn the_home_recalls_a_dirty_block_and_invalidates_the_sharers_at_once() {
    assert_eq!(cost(&[], "FORK (@2) Put; JOIN", "Get"), (30 + 20 + 30 + 40 + 200, 4));
    assert_eq!(cost(&[], "FORK (@1) Get; FORK (@2) Get; JOIN; JOIN", "Get"), (30 + 40 + 200, 2));
    assert_eq!(cost(&[], "FORK (@1) Get; FORK (@2) Get; JOIN; JOIN", "Put"), (30 + 20 + 20 + 40 + 200, 6));
    assert_eq!(cost(&[], "FORK (@3) Get; JOIN", "Put"), (30 + 30, 2));
}

#[test]
fn a_page_is_171_packets_and_outlasts_the_cache() {
    assert_eq!(cost(&["COHERENCE PAGES"], "", "Get"), (30 + (3 + 85) * 10 + 200, 2));
    let source =
        "ARCHITECTURE LINE(2); COHERENCE PAGES; CACHE(size = 512); VAR a: ARRAY [1..1024] OF REAL; i, k: INTEGER;
        BEGIN FORK (@1) FOR k := 1 TO 3 DO FOR i := 1 TO 1024 DO a[i] := k END.";
    let [pages, directory] = ["PAGES", "DIRECTORY"].map(|it| run(&program(source).set(&format!("COHERENCE {it}"))));
    assert_eq!((figures(&pages).total.misses_at(1), pages.statistics.messages), (2, 2 + 2 * 2));
    // Every line is fetched each time, and all but the last eight are written back.
    assert_eq!(directory.statistics.messages, 2 + 384 * 2 + 376);
}

#[test]
fn its_messages_pay_the_software_overheads() {
    let (time, messages) = cost(&["NETWORK(send = 1000, receive = 3000)"], "DURATION(20000)", "Get");
    assert_eq!((time, messages), (30 + 40 + 200 + 2 * (1000 + 3000), 2));
}

#[test]
fn remote_variables_the_heap_locks_and_atomics_become_legal() {
    let source = "ARCHITECTURE HYPERCUBE(2);
        VAR guard: SPINLOCK; total, count, i: INTEGER; p: ARRAY [0..3] OF ^INTEGER;
        PROCEDURE Add(VAR sum: INTEGER; n: INTEGER); BEGIN LOCK(guard); sum := sum + n; UNLOCK(guard) END;
        BEGIN
          FORALL i := 0 TO 3 DO (@i) BEGIN NEW(p[i]); p[i]^ := 10 * i + FetchAndAdd(count, 1) END;
          FORALL i := 0 TO 3 DO (@3 - i) BEGIN Add(total, p[i]^); DISPOSE(p[i]) END;
          WRITE(total:1)
        END.";
    assert_eq!(program(source).modelled().diagnostic.unwrap().code, Code::RemoteAccess);
    for protocol in ["COHERENCE DIRECTORY", "COHERENCE PAGES"] {
        let job = program(source).set(protocol);
        assert!(job.analyse().1.unwrap().warnings.is_empty());
        assert_eq!(job.everywhere().output, "66");
        assert_eq!(run(&job.set("CONGESTION ON").set("NETWORK ATM")).output, "66");
    }
}

#[test]
fn a_protocol_that_does_not_suit_the_machine_gets_a_warning() {
    for directives in ["COHERENCE PAGES;", "ARCHITECTURE RING(4); COHERENCE ILLINOIS;"] {
        let checked = program(&format!("{directives} BEGIN END.")).analyse().1.unwrap();
        assert_eq!(Vec::from_iter(checked.warnings.iter().map(|it| it.code)), [Code::NoEffect]);
    }
    for directives in
        ["COHERENCE MISE;", "COHERENCE 3;", "ARCHITECTURE RING(4); COHERENCE PAGES; CACHE(line = 8192, ways = 1);"]
    {
        let errors = program(&format!("{directives} BEGIN END.")).analyse().1.err().unwrap();
        assert_eq!(errors[0].code, Code::DirectiveValue);
    }
}

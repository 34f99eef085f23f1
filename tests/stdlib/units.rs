//! How the library is found, trimmed and kept out of the user's way.

use super::output;
use crate::common::{INTERPRETER, JIT, Way, job, render};
use mpas::compile::Destination;
use mpas::isa::Simd;
use mpas::stdlib::UNITS;
use mpas::transform::Level;
use std::fs;

#[test]
fn every_file_of_the_library_is_built_in_and_uses_no_other() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/stdlib")).unwrap();
    assert_eq!(files.count(), UNITS.len());
    assert!(UNITS.iter().all(|unit| !unit.text.lines().any(|line| line.trim().starts_with("USES"))));
}

#[test]
fn what_is_not_called_leaves_no_trace() {
    let all = Vec::from_iter(UNITS.iter().map(|unit| unit.name)).join(", ");
    let size = |uses: &str| {
        let source = format!("PROGRAM t; ARCHITECTURE HYPERCUBE(24); {uses} BEGIN WRITELN(Gray(5)) END.");
        let executable = job(&source).checked(JIT).1.build(Destination::Model, Level::Full);
        (executable.codes.len(), executable.static_words, executable.has_processes)
    };
    assert_eq!(size(&format!("USES {all};")), size("FUNCTION Gray(n: INTEGER): INTEGER; BEGIN Gray := n END;"));
}

#[test]
fn the_users_own_units_and_names_come_first() {
    let own = "UNIT Maths; INTERFACE CONST Pi = 3; IMPLEMENTATION END.";
    let program = job("PROGRAM t; USES maths; BEGIN WRITELN(Pi + 0.0:4:2) END.");
    assert_eq!(output(program.run(INTERPRETER)), "3.14\n");
    assert_eq!(output(program.clone().unit("Maths", own).run(INTERPRETER)), "3.00\n");
    assert_eq!(output(program.clone().unit("Maths", program.source()).run(INTERPRETER)), "3.14\n");

    let tools = "UNIT Tools; INTERFACE USES Maths; FUNCTION Six: INTEGER;
        IMPLEMENTATION FUNCTION Six; BEGIN Six := Lcm(2, 3) END; END.";
    let program = job("PROGRAM t; USES Maths, Tools; VAR gcd: INTEGER; BEGIN gcd := Six; WRITELN(gcd:1) END.");
    assert_eq!(output(program.unit("Tools", tools).everywhere()), "6\n");
}

#[test]
fn the_report_on_loops_has_only_the_users() {
    let source = "PROGRAM t; USES Maths; VAR i: INTEGER; BEGIN FOR i := 1 TO 9 DO WRITELN(Gcd(i, 6)) END.";
    let (nests, sources) = job(source).planned(Way::native(Simd::Portable, 1));
    assert_eq!(Vec::from_iter(nests.iter().map(|nest| sources.text(nest.head))), ["FOR i := 1 TO 9"]);
}

#[test]
fn an_error_is_at_the_call_even_if_that_is_inlined() {
    for call in ["ArcSin(a[i])", "Floor(a[i])", "TorusNeighbour(i, North, 9, 9)"] {
        let source = format!(
            "PROGRAM t; USES Maths, Collectives; VECTOR ON; VAR a, b: ARRAY [0..99] OF REAL; i: INTEGER;
            PROCEDURE Work; BEGIN FOR i := 0 TO 99 DO b[i] := {call} END; BEGIN a[50] := 1e30; Work END."
        );
        for way in [JIT.as_written(), JIT, Way::native(Simd::best(), 1)] {
            let outcome = job(&source).run(way);
            let span = outcome.diagnostic.unwrap().span;
            assert_eq!(source.get(span.start as usize..span.end as usize), Some(call), "{way:?}\n{}", outcome.report);
        }
    }
}

#[test]
fn diagnostics_lead_to_the_users_line() {
    let deadlock = "PROGRAM t; USES Collectives; ARCHITECTURE RING(20);
PROCEDURE Node(me: INTEGER);
VAR x: REAL;
BEGIN
  IF me = 0 THEN x := AllReduceReal(x, PlusReal)
  ELSE BroadcastReal(x, 0)
END;
BEGIN OnEachProcessor(Node) END.";
    let overflow = "PROGRAM t; USES Maths;\nBEGIN WRITELN(IntegerPower(10, 19)) END.";
    let mut said = String::from_iter([deadlock, overflow].map(|source| job(source).modelled().report));
    for source in [
        "PROGRAM t; USES Math; BEGIN END.",
        "PROGRAM t; BEGIN WRITELN(gcd(4, 6)) END.",
        "PROGRAM t; USES Random; VAR s: RandomStream; i: INTEGER; x: ARRAY [1..9] OF REAL;
BEGIN SeedStream(s, 1, 0); x[1] := RandomReal(i) END.",
    ] {
        let (sources, checked) = job(source).analyse();
        said += &render(&checked.map_or_else(|errors| errors, |checked| checked.warnings), &sources);
    }
    insta::assert_snapshot!(said);
}

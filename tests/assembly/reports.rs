//! The commands on `.s` files, `--timing`, `--dump` and the vector statistics.

use crate::common::folder::in_repository;
use serde_json::{Value, json};

/// The exit status, the output and the remarks.
fn mpas(arguments: &[&str]) -> (i32, String, String) {
    in_repository(arguments, "").parts()
}

fn json_of(arguments: &[&str]) -> Value {
    let remarks = mpas(&[&["run", "--format", "json"], arguments].concat()).2;
    serde_json::from_str(remarks.lines().next().unwrap()).unwrap()
}

#[test]
fn the_table_is_the_textbooks() {
    let arguments = ["programs/assembly/increment.s", "--timing", "--set", "VECTOR(buses = 2, banks = 8)"];
    let rows = &json_of(&arguments)["timing"]["strips"][0]["rows"];
    let cells = |row: usize| json!(["start", "chained", "latency", "first", "last"].map(|key| &rows[row][key]));
    assert_eq!(
        [0, 1, 2].map(cells),
        [json!([3, false, 3, 7, 70]), json!([7, true, 2, 10, 73]), json!([14, true, 3, 18, 81])]
    );
    assert_eq!(rows[2]["waits"][1], json!({ "cause": "banks", "what": "the banks", "cycles": 4 }));
    insta::assert_snapshot!(mpas(&[&["run"], &arguments[..]].concat()).2);
}

#[test]
fn a_long_run_shows_its_first_strips_and_counts_the_rest() {
    let timing = &json_of(&["programs/assembly/daxpy.s", "--timing", "-D", "N=64000"])["timing"];
    assert_eq!(timing["strips"].as_array().unwrap().len(), 4);
    assert_eq!([&timing["places"][0]["strips"], &timing["places"][0]["elements"]], [1000, 64000]);
}

#[test]
fn the_table_says_that_it_leaves_out_the_misses() {
    let says = |directive| mpas(&["run", "programs/labs/triad.s", "--timing", "--set", directive]).2.contains("on top");
    assert_eq!(["CACHE ON", "CACHE OFF"].map(says), [true, false]);
}

#[test]
fn the_registers_and_the_memory_can_be_seen() {
    insta::assert_snapshot!(mpas(&["run", "programs/assembly/sparse.s", "--quiet", "--dump"]).2);
    let dump = json_of(&["programs/assembly/sparse.s", "--dump=r1,V2"]);
    assert_eq!(dump, json!({ "registers": { "R1": 4, "V2": [1.0, 4.0, 7.0, 11.0] }, "memory": {} }));
    assert_eq!(mpas(&["run", "programs/assembly/sparse.s", "--dump=B"]).0, 2);
}

#[test]
fn the_other_commands_take_assembly_or_say_why_not() {
    let file = "programs/assembly/columns.s";
    assert_eq!(mpas(&["check", file]), (0, String::new(), String::new()));
    let machine = |more: &[&str]| {
        serde_json::from_str::<Value>(&mpas(&[&["machine", file, "--format", "json"], more].concat()).1).unwrap()
    };
    assert_eq!([&machine(&[])["vector"]["banks"], &machine(&[])["timing"]["cycle"]], [16, 1]);
    let bare = machine(&["--ignore-directives"]);
    assert!(bare["vector"]["banks"].is_null() && bare["vector"]["length"] == 64);
    for arguments in
        [&["loops", file][..], &["emit", file, "--as", "asm"], &["emit", file, "--as", "source"], &["debug", file]]
    {
        let (status, _, remarks) = mpas(arguments);
        assert!(status == 2 && remarks.contains("`mpas run") && remarks.contains("--timing"), "{remarks}");
    }
    for arguments in [&["run", file, "--native"][..], &["run", "programs/sieve.mpas", "--dump"]] {
        assert_eq!(mpas(arguments).0, 2, "{arguments:?}");
    }
}

#[test]
fn a_listing_reads_like_the_textbook_and_binds_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let [source, listing, written] =
        ["p.mpas", "p.s", "out.txt"].map(|name| folder.path().join(name).display().to_string());
    let program = "PROGRAM Clip(f1);\nVECTOR ON;\nVAR a, b: ARRAY [1..100] OF REAL; i: INTEGER; f1: TEXT;\nBEGIN
  FOR i := 1 TO 100 DO\n    IF b[i] < 5.0 THEN a[i] := a[i] + 1.5;\n  REWRITE(f1); WRITELN(f1, 'a is ', a[7]:1:1)\nEND.\n";
    std::fs::write(&source, program).unwrap();
    let printed = mpas(&["emit", &source, "--as", "asm"]).1;
    insta::assert_snapshot!(printed);
    std::fs::write(&listing, printed).unwrap();
    let [assembled, compiled] = [&listing, &source].map(|file| {
        let said = mpas(&["run", file, "--file", &format!("f1={written}")]);
        assert_eq!(std::fs::read_to_string(&written).unwrap(), "a is 1.5\n");
        said
    });
    assert_eq!(assembled, compiled);
}

/// The fraction is of a scalar run's time, so `-O0` can check it.
#[test]
fn the_fraction_vectorised_gives_the_gain_by_amdahls_law() {
    let source = "PROGRAM p; VECTOR ON; VAR a, b, c: ARRAY [1..1000] OF REAL; i: INTEGER; s: REAL;
        BEGIN FOR i := 1 TO 1000 DO c[i] := a[i] * b[i] + 1; FOR i := 1 TO 1000 DO s := s * 0.5 + c[i] END.";
    let job = crate::common::job(source);
    let (vector, scalar) = (job.modelled().statistics, job.run(crate::common::JIT.as_written()).statistics);
    let figures = json!(mpas::report::vector::Figures::of(&vector).unwrap());
    let is_near = |key: &str, expected: f64| (figures[key].as_f64().unwrap() / expected - 1.0).abs() < 0.02;
    // The loops take 7 and 5 cycles an iteration.
    assert!(is_near("fraction", 7.0 / 12.0) && is_near("amdahl_bound", 12.0 / 5.0), "{figures}");
    assert!(is_near("speedup", scalar.parallel_time as f64 / vector.parallel_time as f64), "{figures}");
    assert!(scalar.vector.is_none());
}

//! What `mpas cache` and `mpas run` print.

use crate::common::folder::Folder;
use serde_json::{Value, json};

/// Runs a command on a file with some text. Gives its status, its output and its remarks.
fn mpas(command: &str, text: &str, options: &[&str]) -> (i32, String, String) {
    Folder::empty().file("file", text).mpas(&[&[command, "file"], options].concat()).parts()
}

const TRACE: &str = "0 r 0\n1 r 8\n1 w 8\n0 r 0\n2 w 10\n2 r 100\n0 w 200\n";
const SMALL: [&str; 4] = ["--protocol", "moesi", "--set", "CACHE(size = 64, line = 32, ways = 1)"];

#[test]
fn a_trace_has_json_and_a_summary() {
    let json = |options: &[&str]| {
        let output = mpas("cache", TRACE, &[&SMALL, options, &["--format", "json"]].concat()).1;
        serde_json::from_str::<Value>(&output).unwrap()
    };
    let (all, summary) = (json(&[]), json(&["--summary"]));
    let expected = json!({
        "line": 5, "processor": 2, "operation": "w", "address": 16, "block": 0, "set": 0, "hit": false, "level": null, "miss": "cold",
        "states": ["I", "I", "M"], "signals": ["BR", "INV", "BW"], "source": "P1", "evicted": null,
    });
    assert_eq!((&all["accesses"][4], &all["processors"]), (&expected, &json!([0, 1, 2])));
    assert_eq!(all["memory"]["bus"], json!({ "BR": 6, "INV": 3, "BC": 0, "BW": 2 }));
    assert_eq!((&summary["memory"], &summary["accesses"]), (&all["memory"], &json!([])));
    let stats = tempfile::NamedTempFile::new().unwrap();
    json(&["--stats", stats.path().to_str().unwrap()]);
    assert_eq!(
        serde_json::from_slice::<Value>(&std::fs::read(stats.path()).unwrap()).unwrap()["memory"],
        all["memory"]
    );
}

#[test]
fn a_blocks_set_is_its_number_mod_the_sets() {
    let options = ["--set", "CACHE(size = 96, line = 16, ways = 2)", "--format", "json"];
    let output = serde_json::from_str::<Value>(&mpas("cache", "r F\nr 10\nr 2F\nr 30", &options).1).unwrap();
    assert_eq!([0, 1, 2, 3].map(|it| output["accesses"][it]["set"].as_u64().unwrap()), [0, 1, 2, 0]);
}

#[test]
fn the_plan_for_caches_alone_can_be_seen() {
    let source = "PROGRAM t; CACHE ON; VAR u: ARRAY [1..99, 1..99] OF REAL; i, j: INTEGER;
        BEGIN FOR j := 1 TO 99 DO FOR i := 1 TO 99 DO u[i, j] := 1 END.";
    assert!(mpas("loops", source, &[]).1.contains("give `--no-vectors`"));
    let plan = mpas("loops", source, &["--no-vectors"]).1;
    assert!(plan.contains("scalar, with interchange") && !plan.contains("the default one"), "{plan}");
    assert_eq!(mpas("loops", source, &["--no-vectors", "--set", "VECTOR ON"]).1, plan);
}

#[test]
fn a_wrong_trace_and_a_wrong_call_differ_in_their_status() {
    let (status, output, remarks) = mpas("cache", "0 r 0\n0 q 0", &[]);
    assert!(status == 1 && output.is_empty() && remarks.contains("file:2:3") && remarks.contains("E0531"), "{remarks}");
    assert_eq!(mpas("cache", "0 r 0", &["--protocol", "mise"]).0, 2);
    assert!(mpas("cache", "0 r 0", &["--protocol", "msi,mesi"]).2.contains("takes one name"));
    assert!(mpas("cache", "0 r 0", &["--set", "CACHE(size = 4KB)"]).2.contains("`32 * 1024`"));
    assert_eq!(mpas("cache", "0 r 0", &["--stats", "file"]).0, 2);
    assert_eq!(mpas("cache", "0 r 0", &["--set", "CACHE OFF"]).0, 2);
    assert_eq!(mpas("cache", "0 w FFFFFFFFFFFFFFFF\n9 r FFFFFFFFFFFFFFFF", &["--set", "CACHE ORIGIN2000"]).0, 0);
}

#[test]
fn the_statistics_of_a_run_have_the_memorys_in_json() {
    let source = "PROGRAM t; VAR a: ARRAY [1..96] OF REAL; i: INTEGER;\nBEGIN FOR i := 1 TO 96 DO a[i] := 1 END.";
    let memory = |directive| {
        let remarks = mpas("run", source, &["--format", "json", "--set", directive]).2;
        serde_json::from_str::<Value>(&remarks).unwrap()["memory"].take()
    };
    assert_eq!(memory("CACHE OFF"), Value::Null);
    let one = memory("CACHE ON");
    assert_eq!((&one["misses"], &one["bus"]), (&json!(12), &json!({ "BR": 12, "INV": 12, "BC": 0, "BW": 0 })));
    assert_eq!((&one["lines"][0]["line"], &one["variables"][0]["name"]), (&json!(2), &json!("a")));
    let two = memory("CACHE ORIGIN2000");
    assert_eq!((&two["misses"], &two["levels"][1]["cold"]), (&json!(24), &json!(6)));
}

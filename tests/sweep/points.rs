//! Which points the options stand for, and that each is what `mpas run` would give.

use super::{KNOWN, column, shipped, with};
use mpas::compile::Options;
use mpas::sweep::grid::Grid;

/// The directives of each point that some `--set` options stand for.
fn expanded(sets: &[&str]) -> Vec<String> {
    let directives = sets.iter().map(|&set| ("--set".to_owned(), set.to_owned())).collect();
    let plans = Grid::new(&Options { directives, ..Options::default() }, &[]).unwrap().plans().unwrap();
    let texts = |options: Options| Vec::from_iter(options.directives.into_iter().map(|it| it.1)).join("; ");
    plans.into_iter().map(|plan| texts(plan.options.unwrap())).collect()
}

#[test]
fn lists_inside_directives() {
    assert_eq!(
        expanded(&["CACHE(size = 1024..2048:x2, ways = 1,2)"]),
        [(1024, 1), (1024, 2), (2048, 1), (2048, 2)].map(|(size, ways)| format!("CACHE(size = {size}, ways = {ways})"))
    );
    assert_eq!(expanded(&["COHERENCE msi, mesi;"]), ["COHERENCE msi", "COHERENCE mesi"]);
    assert_eq!(expanded(&["DELAY(1,2)", "DELAY 2, DELAY (1 + 2) * 3"]), ["DELAY 1", "DELAY 2", "DELAY (1 + 2) * 3"]);
    assert_eq!(
        expanded(&["NETWORK(ATM,ETHERNET, send = 0)"]),
        ["NETWORK(ATM, send = 0)", "NETWORK(ETHERNET, send = 0)"]
    );
    assert_eq!(
        expanded(&["ARCHITECTURE ring(2,p + 1),line(3)"]).join("|").replace("ARCHITECTURE ", ""),
        "ring(2)|ring(p + 1)|line(3)"
    );
}

#[test]
fn values_of_one_setting_are_alternatives_and_settings_are_crossed() {
    assert_eq!(expanded(&["VECTOR(buses = 1)", "vector(BUSES=2)"]), ["VECTOR(buses = 1)", "vector(buses = 2)"]);
    assert_eq!(expanded(&["VECTOR(buses = 1, chaining = OFF)", "VECTOR(chaining = ON, buses = 2)"]).len(), 2);
    assert_eq!(expanded(&["VECTOR(buses = 1..3)", "VECTOR(chaining = ON,OFF)"]).len(), 6);
    assert_eq!(expanded(&["CACHE(level = 1, ways = 1..3)", "CACHE(level = 2, ways = 1,2)"]).len(), 6);
    assert_eq!(
        expanded(&["NETWORK ATM", "NETWORK(send = 0,9)"]),
        ["0", "9"].map(|it| format!("NETWORK ATM; NETWORK(send = {it})"))
    );
    let with_off = ["VECTOR OFF", "VECTOR(buses = 1); VECTOR(banks = 8)", "VECTOR(buses = 1); VECTOR(banks = 9)"];
    assert_eq!(expanded(&["VECTOR OFF", "VECTOR(buses = 1)", "VECTOR(banks = 8,9)"]), with_off);
    assert_eq!(
        expanded(&["VECTOR(buses = 1,2)", "VECTOR OFF"]),
        ["VECTOR(buses = 1)", "VECTOR(buses = 2)", "VECTOR OFF"]
    );
}

#[test]
fn one_value_is_one_point_however_it_is_written() {
    let folder = with(KNOWN);
    for (options, path, values) in [
        ("--arch 'ring(4)' --arch 'RING( 4 )' --arch 'Ring(04, 5)'", "/settings/arch", "ring(4) Ring(5)"),
        ("--arch ring,RING --processors 4,04 --arch 'ring(3..4)'", "/settings/arch", "ring(4) ring(3)"),
        ("--arch ring --processors 0,2", "/status", "error ok"),
        ("-D 'serial=1+1,1 + 1,4 div 2,4 DIV 2'", "/settings/serial", "1+1 4 div 2"),
        (
            "--set 'VECTOR(buses = 1, chaining = on)' --set 'VECTOR(chaining = ON, buses = 1,2)'",
            "/settings/vector.chaining",
            "on on",
        ),
    ] {
        assert_eq!(column(&folder.points(&format!("{options} --no-baseline")), path), values, "{options}");
    }
    let folder = with("PROGRAM t; CONST c = 'a'; BEGIN WRITE(c) END.");
    assert_eq!(column(&folder.points("-D \"c='a','A'\""), "/output"), "1 2");
}

#[test]
fn topologies_at_equal_sizes() {
    let folder = with(KNOWN);
    let points = folder.points("--processors 4,64 --arch ring,mesh2,hypercube --arch 'line(3)' --no-baseline");
    assert_eq!(
        column(&points, "/settings/arch"),
        "ring(4) ring(64) mesh2(2) mesh2(8) hypercube(2) hypercube(6) line(3)"
    );
    assert_eq!(column(&points, "/processors_used"), "4 64 4 64 4 64 3");
    assert_eq!(column(&folder.points("--processors 1..3"), "/settings/arch"), "shared(1) shared(2) shared(3)");
}

#[test]
fn a_constant_can_follow_the_machine() {
    let folder = shipped("ring_sum");
    let points = folder.points("--processors 4,16 --arch ring,torus -D p=%PROCESSORS");
    assert_eq!(column(&points, "/processors_used"), "4 16 4 16");
    assert_eq!(column(&folder.points("-D p=3,5"), "/processors"), "3 5");
    assert!(folder.sweep("--processors 8,16").out.contains("-D p=%PROCESSORS"));
}

#[test]
fn each_point_is_what_a_run_gives() {
    let folder = shipped("all_reduce");
    let common = "-D d=2 --set 'VECTOR ON' --races -O1";
    let lists =
        "--arch 'hypercube(2..3)' --arch 'ring(4)' --delay 10,100 --congestion on --set 'CACHE(size = 512,1024)'";
    let points = folder.points(&format!("{common} {lists}"));
    assert_eq!(points.len(), 12);
    for point in &points {
        let [arch, delay, size] = ["arch", "delay", "cache.size"].map(|name| &point["settings"][name]);
        let own = format!("--arch {arch} --delay {delay} --congestion on --set 'CACHE(size = {size})'");
        folder.typed(&format!("run t.mpas {common} {own} --baseline --stats s.json"));
        let statistics: serde_json::Value = serde_json::from_str(&folder.read("s.json")).unwrap();
        assert!(statistics["status"] == "ok" && statistics["baseline_time"].is_u64());
        statistics
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&point[key], value, "{key} at {own}"));
    }
}

#[test]
fn threads_change_nothing() {
    let folder = shipped("rank_sort");
    let said = |threads| {
        folder.sweep(&format!("--processors 1..4 -D g=0,7,50 --time-limit 200000 --format json --threads {threads}"))
    };
    let (one, many) = (said(1), said(5));
    assert!(["ok", "limit", "error"].iter().all(|status| one.out.contains(&format!("\"status\":\"{status}\""))));
    assert_eq!((one.status, one.out, one.err), (many.status, many.out, many.err));
}

#[test]
fn every_point_reads_all_of_the_input() {
    let source = "PROGRAM t; CONST k = 1; VAR n, i: INTEGER; BEGIN READ(n); FOR i := 1 TO k * n DO END.";
    let folder = with(source).file("stdin", "1000").file("other", "2000");
    let times = |options| column(&folder.points(options), "/baseline_time");
    assert_eq!(times("-D k=2,4"), times("-D k=1,2 --input other"));
    assert_eq!(times("-D k=2"), folder.statistics(&["-D", "k=2", "--baseline"])["baseline_time"].to_string());
}

#[test]
fn assembly_is_swept_too() {
    let folder = with("").file(
        "t.s",
        "A: .space 64\nB: .space 64\nC: .space 64\nLV V1,A(R1)\nLV V2,B(R1)\nADDV V3,V1,V2\nSV C(R1),V3\n",
    );
    folder.typed("sweep t.s --set 'VECTOR(buses = 1..3)' --stats s.json");
    assert_eq!(
        column(&serde_json::from_str::<Vec<_>>(&folder.read("s.json")).unwrap(), "/parallel_time"),
        "204 137 78"
    );
}

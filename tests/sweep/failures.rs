//! Points that fail, and calls that are refused.

use super::{KNOWN, column, with};

/// Each `k` but 1 fails in its own way.
const FAILING: &str = "PROGRAM t; CONST k = 1; VAR a: ARRAY [1..k] OF INTEGER; c: CHANNEL OF INTEGER; x: INTEGER;
BEGIN CASE k OF 1: ; 2: x := c; 3: x := 1 DIV x; 4: WHILE TRUE DO x := 1 - x END END.";

#[test]
fn a_failed_point_does_not_lose_the_others() {
    let folder = with(FAILING);
    let points = folder.points("-D k=0..4 --time-limit 1000");
    assert_eq!(column(&points, "/status"), "error ok deadlock error limit");
    assert_eq!(column(&points, "/error/line"), "1 - 2 2 2");
    let said = folder.sweep("-D k=4,3,2,1 --timeout 0.3");
    assert_eq!(said.status, 3);
    for words in ["timeout\n", "run-time error\n", "deadlock\n", "ok\n", "k = 3: [E0402] t.mpas:2:41"] {
        assert!(said.out.contains(words), "{}", said.out);
    }
    assert_eq!(folder.sweep("-D k=0,1").status, 1);
}

#[test]
fn a_size_that_a_topology_lacks_is_a_failed_point() {
    let points = with(KNOWN).points("--processors 8,9 --arch mesh2,hypercube");
    assert_eq!(column(&points, "/status"), "error ok ok error");
    assert_eq!(points[0]["error"]["message"], "no mesh2 has 8 processors");
}

#[test]
fn an_error_at_every_point_is_shown_once() {
    let said = with("PROGRAM t; BEGIN x := 1 END.").sweep("--delay 1..50");
    assert_eq!((said.status, &*said.out, said.err.matches("[E0201]").count()), (1, "", 1));
}

#[test]
fn wrong_calls() {
    let folder = with(KNOWN);
    for (options, words) in [
        ("-D serial=1..1000000000000", "limit of 10000"),
        (
            "-D serial=1..5000 -D parallel=1..5000 --delay 1..5000 --processors 1..5000 --set 'VARIATION 1..5000'",
            "limit",
        ),
        ("--set 'CACHE(size = 1..9000, ways = 1..9000)'", "limit"),
        ("--delay 9..1", "in --delay: `9..1` is empty"),
        ("-D serial", "NAME=VALUE"),
        ("-D serail=1,2", "did you mean `serial`"),
        ("--set 'CASH(size = 1,2)'", "no directive `CASH`"),
        ("--arch ring", "--processors"),
        ("--arch rnig --processors 4", "did you mean `ring`"),
        ("--arch 'ring(4)' --processors 4", "bare names"),
        ("--processors many", "`many`"),
        ("--native", "modelled machine"),
        ("--format dot", "only `mpas loops`"),
        ("--input missing", "cannot read missing"),
        ("--html t.mpas", "would overwrite"),
        ("--stats no/such/folder", "cannot write"),
    ] {
        let said = folder.sweep(options);
        assert!(said.status == 2 && said.out.is_empty() && said.err.contains(words), "{options}: {}", said.err);
    }
    assert_eq!(folder.typed("run t.mpas --format csv").status, 2);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_what_has_finished() {
    use std::io::Write;
    use std::process::{Command, Stdio};
    let source = "PROGRAM t; CONST k = 1; VAR x: INTEGER; BEGIN READ(x); WHILE k = 2 DO x := 1 - x END.";
    let folder = with(source);
    let mut command =
        folder.call(&["sweep", "t.mpas", "-D", "k=1..3", "--threads", "1", "--timeout", "20", "--format", "json"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // More than a pipe holds, so the sweep has begun once this is written.
    child.stdin.take().unwrap().write_all("1 ".repeat(1 << 19).as_bytes()).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    let points: Vec<_> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &*column(&points, "/status")), (Some(3), "ok limit limit"));
    assert!(points[2]["error"]["message"].as_str().unwrap().contains("Ctrl-C"));
}

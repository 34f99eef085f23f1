//! When the files are written, and when they are refused.

use super::{DEADLOCK, example, with};

const ALL: [&str; 5] = ["--html", "t.html", "--trace", "t.json", "--profile"];

#[test]
fn the_options_change_no_output_and_no_figure() {
    let folder = with(example("ring_sum.mpas"));
    let plain = folder.run(&["--stats", "plain.json"]);
    for engine in ["jit", "interpreter"] {
        let said = folder.mpas(&[&["run", "t.mpas", "--engine", engine, "--stats", "s.json"], &ALL[..]].concat());
        assert_eq!((said.status, &said.out, folder.read("s.json")), (0, &plain.out, folder.read("plain.json")));
        assert!(said.err.contains(&plain.err) && said.err.contains("Time  Busy  0"), "{}", said.err);
    }
}

#[test]
fn they_are_written_however_the_run_ends() {
    let endless = "PROGRAM t; BEGIN WHILE TRUE DO END.";
    let cases = [
        (DEADLOCK, &[][..], "deadlock: no process can ever move again"),
        ("PROGRAM t; VAR i: INTEGER; BEGIN i := 7; WRITELN(i DIV (i - 7)) END.", &[], "by zero"),
        ("PROGRAM t; VAR go: BOOLEAN; BEGIN FORK REPEAT UNTIL go; JOIN END.", &["--time-limit", "99999"], "deadlock"),
        (endless, &["--time-limit", "1000"], "the time limit of 1000"),
        (endless, &["--timeout", "0.2"], "the timeout of 0.2 seconds"),
    ];
    for (source, options, words) in cases {
        let folder = with(source);
        let (said, page) = (folder.run(&[&ALL, options].concat()), folder.read("t.html"));
        assert!(said.status == 3 && said.err.contains("Time  Busy"), "{}", said.err);
        assert!(page.contains(words) && page.contains("<h2>Critical path"), "{words}");
        assert!(folder.read("t.json").contains("\"computing\""));
    }
}

#[test]
fn an_error_in_the_source_leaves_no_earlier_run_behind() {
    let folder = with("PROGRAM t; BEGIN x END.").file("t.html", "earlier").file("t.json", "earlier");
    assert_eq!(folder.run(&ALL).status, 1);
    assert!(folder.read("t.html").contains("There is no record of this run"));
    assert_eq!(folder.read("t.json"), "{\"traceEvents\":[]}\n");
}

#[test]
fn they_overwrite_nothing_that_the_run_uses() {
    let (source, unit) = ("PROGRAM t(input, output, log); USES u; VAR log: TEXT; BEGIN WRITELN(1) END.", "UNIT u;");
    let folder = with(source).file("u.mpas", unit).file("in", "5");
    for option in ["--html", "--trace", "--stats"] {
        for path in ["t.mpas", "./t.mpas", "u.mpas", "in", "new"] {
            let said = folder.run(&[option, path, "--input", "in", "--file", "log=new"]);
            assert!(said.status == 2 && said.err.contains(&format!("{option} would overwrite")), "{}", said.err);
        }
    }
    assert_eq!(["t.mpas", "u.mpas", "in"].map(|name| folder.read(name)), [source, unit, "5"]);
    assert!(folder.run(&["--html", "x", "--trace", "./x"]).err.contains("would overwrite"));
}

#[test]
fn a_wrong_call_is_refused_before_the_run() {
    let folder = with("PROGRAM t; BEGIN WRITELN(1) END.");
    let calls: [(&[&str], &str); 7] = [
        (&["--html", "nowhere/t.html"], "cannot write nowhere/t.html"),
        (&["--trace", "."], "cannot write ."),
        (&["--native", "--html", "t.html"], "cannot be used with"),
        (&["--native", "--trace", "t.json"], "cannot be used with"),
        (&["--native", "--profile"], "cannot be used with"),
        (&["--profile", "--profile-range", "3:1"], "as in 0:15"),
        (&["--profile", "--profile-step", "0"], "--profile-step"),
    ];
    for (options, words) in calls {
        let said = folder.run(options);
        assert!(said.status == 2 && said.out.is_empty() && said.err.contains(words), "{}", said.err);
    }
}

#[test]
fn the_profile_is_json_where_the_rest_is() {
    let said = with(DEADLOCK).run(&["--profile", "--profile-range", "1:2", "--format", "json"]);
    let lines = Vec::from_iter(said.err.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()));
    let profile = &lines.last().unwrap()["profile"];
    assert_eq!((&profile["step"], &profile["columns"][0]["processors"]), (&10.into(), &serde_json::json!([2, 2])));
}

//! The command line: its streams, exit statuses, files and JSON, which scripts rely on.

use crate::common::folder::{Folder, Said, with};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::process::Stdio;

const RING: &str = include_str!("../programs/ring_sum.mpas");
const ENDLESS: &str = "PROGRAM t;\nBEGIN\n  WRITELN('begun');\n  WHILE TRUE DO\nEND.";
const ENGINES: [&[&str]; 3] = [&[], &["--engine", "interpreter"], &["--native"]];

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_program_owns_standard_output() {
    let folder = with(RING);
    for engine in ENGINES {
        let said = folder.run(engine);
        assert_eq!((said.status, &*said.out), (0, "28\n"));
        assert!(said.err.contains(if engine == ["--native"] { "Threads used" } else { "Speed-up" }), "{}", said.err);
        assert_eq!(folder.run(&[engine, &["--quiet"]].concat()).err, "");
    }
}

#[test]
fn exit_statuses() {
    with("PROGRAM t;\nBEGIN x := 1 END.").run(&[]).fails(1, &["E0201", "t.mpas:2:7"]);
    with("PROGRAM t; VAR x: INTEGER;\nBEGIN x := 1 DIV x END.").run(&[]).fails(3, &["E0402", "t.mpas:2:12"]);
    with("PROGRAM t;\nBEGIN JOIN END.").run(&[]).fails(3, &["E0416", "t.mpas:2:7"]);
    with("PROGRAM t; ARCHITECTURE CUBE(3); BEGIN END.").run(&[]).fails(1, &["E0302"]);
    with([0xFF, 0, 1, 2, 200, 7]).run(&[]).fails(1, &["t.mpas:1:1"]);
    with(vec![b' '; 17 << 20]).run(&[]).fails(2, &["limit of 16 MiB"]);
    let folder = with(RING);
    folder.mpas(&["run", "absent.mpas"]).fails(2, &["cannot read absent.mpas"]);
    folder.mpas(&["run", "."]).fails(2, &["cannot read ."]);
    for (options, words) in [
        (&["--arch", "cube(3)"][..], "no topology"),
        (&["--arch", "hypercube(99)"], "processors"),
        (&["--delay", "-1"], "from 0"),
        (&["--congestion", "maybe"], "ON or OFF"),
        (&["--set", "VECTOR(bus = 1)"], "no setting"),
        (&["-D", "q=1"], "no CONST `q`"),
        (&["-D", "p=1.5"], "INTEGER"),
        (&["-D", "p"], "="),
        (&["--input", "absent"], "cannot read absent"),
        (&["--file", "f=x"], "no file"),
        (&["--stats", "absent/s.json"], "cannot write"),
        (&["--stats", "t.mpas"], "would overwrite"),
        (&["--threads", "2"], "--native"),
        (&["--timeout", "soon"], "seconds"),
    ] {
        folder.run(options).fails(2, &[words]);
    }
    assert_eq!(folder.read("t.mpas"), RING);
}

#[test]
fn options_override_directives_and_constants() {
    let folder = with(RING);
    assert_eq!(folder.run(&["-D", "p=5"]).out, "10\n");
    let machine =
        |options: &[&str]| parse(&folder.mpas(&[&["machine", "t.mpas", "--format", "json"], options].concat()).out);
    let fields =
        |machine: Value| json!([machine["architecture"], machine["delay"], machine["congestion"], machine["diameter"]]);
    assert_eq!(fields(machine(&[])), json!(["RING(8)", 30, true, 4]));
    assert_eq!(fields(machine(&["-D", "p=20", "--delay", "7"])), json!(["RING(20)", 7, true, 10]));
    assert_eq!(fields(machine(&["--arch", "mesh2(p)", "--congestion", "off"])), json!(["MESH2(8)", 30, false, 14]));
    assert_eq!(fields(machine(&["--ignore-directives", "--arch", "line(9)"])), json!(["LINE(9)", 10, false, 8]));
    let vector = &machine(&["--set", "VECTOR(buses = 1)", "--set", "vector(length = 8)"])["vector"];
    assert_eq!(json!(["length", "chaining", "buses", "banks"].map(|key| &vector[key])), json!([8, true, 1, null]));
    assert_eq!(machine(&["--arch", "shared(8)", "--set", "CONSISTENCY TSO"])["consistency"], "TSO");
    folder.mpas(&["check", "t.mpas", "--arch", "shared(8)"]).fails(0, &["W0901", "DELAY has no effect"]);
    insta::assert_snapshot!(folder.mpas(&["machine", "--arch", "hypercube(4)"]).out);
}

#[test]
fn statistics_are_written_however_the_run_ends() {
    let statistics = with(RING).statistics(&[]);
    // 64 sends, and a creation, a write and an end for each of the seven children that are not on processor 0.
    assert_eq!(json!([statistics["status"], statistics["processes"], statistics["messages"]]), json!(["ok", 9, 85]));
    let ratio = statistics["sequential_time"].as_f64().unwrap() / statistics["parallel_time"].as_f64().unwrap();
    assert!((statistics["speedup"].as_f64().unwrap() - ratio).abs() < 0.001);
    for engine in ENGINES {
        assert_eq!(with("PROGRAM t; BEGIN WRITE(SQRT(-1)) END.").statistics(engine)["status"], "error");
        assert_eq!(with("PROGRAM t; BEGIN JOIN END.").statistics(engine)["status"], "deadlock");
        assert_eq!(with(ENDLESS).statistics(&[engine, &["--time-limit", "900"]].concat())["status"], "limit");
    }
}

#[test]
fn check_prints_a_line_of_json_for_each_diagnostic() {
    let said = with("PROGRAM t;\nBEGIN\n  x := 1; y := 2\nEND.").mpas(&["check", "t.mpas", "--format", "json"]);
    let lines: Vec<Value> = said.out.lines().map(parse).collect();
    let fields = |line: &Value| json!(["code", "severity", "message", "file", "line", "column"].map(|key| &line[key]));
    assert_eq!((said.status, lines.len()), (1, 2));
    assert_eq!(fields(&lines[1]), json!(["E0201", "error", "`y` is not declared", "t.mpas", 3, 11]));
}

#[test]
fn colour_goes_into_a_pipe_only_when_asked_for() {
    let folder = with("PROGRAM t; BEGIN x END.");
    assert!(!folder.run(&[]).err.contains('\x1B'));
    assert!(folder.run(&["--color", "always"]).err.contains('\x1B'));
}

#[test]
fn loops_and_emit() {
    let source = "PROGRAM t; CONST n = 100; VAR a, b: ARRAY [1..n] OF REAL; i: INTEGER;
BEGIN
  FOR i := 1 TO n DO a[i] := b[i] + 1.5;
  WRITELN(a[n]:1:1)
END.";
    let folder = with(source);
    assert!(folder.mpas(&["loops", "t.mpas"]).out.contains("add `VECTOR ON;`"));
    let verdict =
        |level| parse(&folder.mpas(&["loops", "t.mpas", "--format", "json", level]).out)["nests"][0]["vector"].clone();
    assert_eq!([verdict("-O0"), verdict("-O1")], ["none", "full"]);
    let emit = |stage, options: &[&str]| folder.mpas(&[&["emit", "t.mpas", "--as", stage], options].concat()).out;
    insta::assert_snapshot!(emit("asm", &["--set", "VECTOR ON"]));
    assert!(!emit("asm", &[]).contains("LV") && emit("asm", &["--native"]).contains("VLOOP"));
    assert!(emit("clif", &[]).contains("fadd"));
    assert_eq!(with(emit("source", &["--native"])).run(&[]).out, "1.5\n");
}

#[test]
fn a_program_reaches_only_the_files_that_are_bound() {
    let source = "PROGRAM t(data, log); USES Tools; VAR data, log: TEXT; x, y: INTEGER;
        BEGIN RESET(data); REWRITE(log); READ(data, x); READ(y); WRITELN(log, Twice(x + y):1); x := x DIV 0 END.";
    let unit = "UNIT Tools; INTERFACE FUNCTION Twice(n: INTEGER): INTEGER;
        IMPLEMENTATION FUNCTION Twice; BEGIN Twice := 2 * n END; END.";
    let folder = with(source).file("TOOLS.PAS", unit).file("x.txt", "\u{FEFF}20\r\n").file("y.txt", "1");
    folder.run(&[]).fails(3, &["--file data=PATH"]);
    folder.run(&["--file", "DATA=x.txt", "--file", "log=log.txt", "--input", "y.txt"]).fails(3, &["division by zero"]);
    assert_eq!(folder.read("log.txt"), "42\n", "what was written survives the error");
}

#[test]
fn a_timeout_says_where_the_run_stood_and_keeps_its_output() {
    for engine in ENGINES {
        let said = with(ENDLESS).run(&[engine, &["--timeout", "0.5"]].concat());
        said.fails(3, &["E0418", "timeout of 0.5 seconds", "t.mpas:4:3"]);
        assert_eq!(said.out, "begun\n");
    }
}

#[test]
fn a_run_that_waits_for_input_can_be_stopped_and_holds_up_no_other_thread() {
    let folder = with("PROGRAM t; VAR x: INTEGER;\nBEGIN FORK BEGIN DURATION(9000); WRITE('child') END;\nREAD(x) END.");
    for engine in ENGINES {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"  ").unwrap();
        let said = Said::by(folder.call(&["run", "t.mpas", "--timeout", "1"]).args(engine).stdin(reader));
        said.fails(3, &["E0418", "t.mpas:3:6"]);
        assert_eq!(said.out, if engine == ["--native"] { "child" } else { "" });
    }
}

#[test]
fn input_may_come_a_byte_at_a_time() {
    let folder =
        with("PROGRAM t; VAR x, y: INTEGER; BEGIN READLN(x); WRITE(input^); READ(y); WRITE(x + y:4, EOLN) END.");
    for engine in ENGINES {
        let mut child = folder.call(&["run", "t.mpas"]).args(engine).stdin(Stdio::piped()).spawn().unwrap();
        for byte in b"12 x\r\n30" {
            child.stdin.as_mut().unwrap().write_all(&[*byte]).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(30));
        }
        assert_eq!(child.wait_with_output().unwrap().stdout, b"3  42 true");
    }
}

#[test]
fn comments_in_code_pages_whose_second_bytes_are_braces() {
    let (shift_jis, latin) = (&b"\x83}\x83g\x96{"[..], &b"caf\xE9"[..]);
    for (open, close) in [("{", "}"), ("{ ", " }"), ("(* ", " *)")] {
        for text in [shift_jis, latin] {
            let comment = [open.as_bytes(), text, close.as_bytes()].concat();
            let source =
                [&b"PROGRAM t; BEGIN "[..], &comment, b" WRITE('}'); ", &comment, b" WRITE(1:1) END."].concat();
            assert_eq!(with(source).run(&[]).out, "}1", "{open}");
        }
    }
}

#[test]
fn too_many_parameters_for_the_jit() {
    let names: Vec<String> = (0..9000).map(|n| format!("p{n}")).collect();
    let folder = with(format!("PROGRAM t; PROCEDURE Wide({}: INTEGER); BEGIN END; BEGIN END.", names.join(", ")));
    folder.run(&[]).fails(2, &["`Wide`", "--engine interpreter"]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = with("PROGRAM t; BEGIN WHILE TRUE DO WRITELN('more') END.");
    for engine in ENGINES {
        let mut child = folder.call(&["run", "t.mpas"]).args(engine).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_says_where_each_process_stands() {
    use std::io::{BufRead, BufReader};
    // Looking at the input lets the output out, which tells the test that the run is under way.
    let source = "PROGRAM t; VAR c: CHANNEL OF INTEGER; x: INTEGER;\nBEGIN\nFORK x := c;\nDURATION(50000);
        WRITELN('begun'); IF EOF THEN\nWHILE TRUE DO END.";
    let folder = with(source);
    for engine in ENGINES {
        let mut child = folder.call(&["run", "t.mpas"]).args(engine).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Said::by(&mut folder.command("sh", &["-c", &format!("kill -INT {}", child.id())]));
        let said = Said::at_end(child);
        said.fails(3, &["Ctrl-C", "t.mpas:3:", "process 1", "the main program"]);
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_options_and_their_values() {
    let folder = with("");
    let script = folder.mpas(&["completions", "bash"]).out;
    let offers = |line: &str| {
        let ask = format!(
            "COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _mpas_words mpas \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; echo ${{COMPREPLY[@]}}"
        );
        std::fs::write(folder.0.path().join("ask.sh"), script.clone() + &ask).unwrap();
        Said::by(&mut folder.command("bash", &["ask.sh"])).out
    };
    assert_eq!(offers("mpas expl"), "explore explain\n");
    assert_eq!(offers("mpas run --eng"), "--engine\n");
    assert_eq!(offers("mpas loops t.mpas --enable til"), "tiling\n");
    assert_eq!(offers("mpas sweep t.mpas --arch hy"), "hypercube\n");
    assert_eq!(offers("mpas cache --protocol dr"), "dragon\n");
    assert_eq!(offers("mpas explain E0101"), "E0101\n");
    // With no offer, bash lists the files.
    assert_eq!(offers("mpas run ''"), "\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_runaway_program_is_refused_within_a_small_memory() {
    for (declarations, code) in [
        ("PROCEDURE P; BEGIN FORK P; FORK P END;", "E0411"),
        ("PROCEDURE P; BEGIN P; P END;", "E0410"),
        ("PROCEDURE P; VAR a: ARRAY [1..9000] OF REAL; BEGIN P; WRITE(a[ROUND(CLOCK)]) END;", "E0411"),
        ("PROCEDURE P; VAR a: ^block; BEGIN WHILE TRUE DO NEW(a) END;", "E0411"),
        ("PROCEDURE P; VAR c: CHANNEL OF block; a: block; BEGIN WHILE TRUE DO c := a END;", "E0411"),
    ] {
        let folder =
            with(format!("PROGRAM t; TYPE block = ARRAY [1..99] OF REAL; {declarations} BEGIN WRITE('begun'); P END."));
        for engine in ENGINES {
            let script = format!("ulimit -d 120000; exec \"$0\" run t.mpas {}", engine.join(" "));
            let said = Said::by(&mut folder.command("sh", &["-c", &script, crate::common::folder::MPAS]));
            said.fails(3, &[code, "t.mpas:1:"]);
            assert_eq!(said.out, "begun");
        }
    }
}

#[test]
fn races_are_reported_in_text_and_json_and_counted() {
    let folder =
        with("PROGRAM t; VAR a: ARRAY [1..3] OF INTEGER;\nBEGIN FORK a[2] := 1; DURATION(99);\nWRITELN(a[2]:1) END.");
    let said = folder.run(&["--races"]);
    assert_eq!((said.status, &said.out[..]), (0, "1\n"));
    assert!(said.err.contains("data race on `a[2]`") && said.err.contains("t.mpas:3:9"), "{}", said.err);

    let race = parse(&folder.run(&["--races", "--quiet", "--format", "json"]).err);
    assert_eq!([&race["code"], &race["variable"], &race["element"]], ["W0905", "a", "a[2]"]);
    let access = |kind, line, column, process| json!({ "kind": kind, "atomic": false, "file": "t.mpas", "line": line, "column": column, "process": process, "processor": process });
    assert_eq!(race["accesses"], json!([access("write", 2, 12, 1), access("read", 3, 9, 0)]));

    assert_eq!(
        (&folder.statistics(&["--races"])["races"], &folder.statistics(&[])["races"]),
        (&json!(1), &Value::Null)
    );
    assert_eq!(folder.run(&["--races", "--native"]).status, 2);
}

#[test]
fn explore_lists_outputs_and_says_how_it_ended() {
    let summary = |said: Said| {
        let found: Value = serde_json::from_str(&said.out).unwrap();
        (said.status, json!([found["outputs"], found["deadlock"], found["complete"]]))
    };
    let explore = |folder: &Folder, more: &[&str]| {
        summary(folder.mpas(&[&["explore", "t.mpas", "--format", "json"], more].concat()))
    };
    let buffering = with(include_str!("../programs/consistency/store_buffering.mpas"));
    assert_eq!(explore(&buffering, &[]), (0, json!([["0 0\n", "0 1\n", "1 0\n", "1 1\n"], false, true])));
    assert_eq!(
        explore(&buffering, &["--set", "CONSISTENCY SC"]),
        (0, json!([["0 1\n", "1 0\n", "1 1\n"], false, true]))
    );
    assert_eq!(explore(&with(ENDLESS), &[]), (3, json!([[], true, true])));
    let counting = with("PROGRAM t; VAR n: INTEGER; BEGIN WHILE n >= 0 DO n := n + 1 END.");
    assert_eq!(explore(&counting, &["--timeout", "0.05"]), (3, json!([[], false, false])));
}

#[test]
fn a_new_users_wrong_calls_are_told_the_right_one() {
    let folder = with(RING).file("t.s", "A: .space 64\nLV V1,A");
    folder.mpas(&["t.mpas"]).fails(2, &["mpas run t.mpas"]);
    folder.run(&["--vector"]).fails(2, &["--set 'VECTOR ON'"]);
    folder.run(&["--set", "switching=store"]).fails(2, &["NETWORK(switching = STORE)"]);
    folder.run(&["--arch", "torus(4,4)"]).fails(2, &["4 by 4"]);
    folder.run(&["--arch", "hypercube 4"]).fails(2, &["hypercube(4)"]);
    folder.run(&["--set", "CACHE(ways = full)"]).fails(2, &["fully associative"]);
    folder.mpas(&["explore", "t.s"]).fails(2, &["vector instructions"]);
    folder.mpas(&["emit", "t.s", "--as", "source"]).fails(2, &["assembly already"]);
    assert!(folder.mpas(&["emit", "t.s", "--as", "clif"]).out.contains("block0"));
    with("PROGRAM t; VAR l: TasLock; BEGIN END.").run(&[]).fails(1, &["USES Sync"]);
    with("PROGRAM t; CONST d = 3; p = 2**d; BEGIN END.").run(&[]).fails(1, &["1 SHL n"]);
}

#[cfg(unix)]
#[test]
fn the_users_text_steers_no_terminal_and_no_graph() {
    let source = "PROGRAM t; VAR i, n: INTEGER; a: ARRAY [1..9] OF INTEGER; c: ARRAY [1..2] OF CHANNEL OF INTEGER;
        BEGIN FOR i := 2 TO 9 DO a[i] := a[i - 1] # + 1; FORALL i := 1 TO 2 DO n := n # + i; n := c[# 1] END.";
    let name = "\x1b[2J.mpas";
    let folder = with("").file(name, source.replace('#', "{ \x1b[2J \0 &lt; \\ \" }"));
    for call in
        ["run --races", "explore", "sweep", "loops", "loops --format dot", "emit --as asm", "sweep --delay 1..\x1b"]
    {
        let said = folder.mpas(&Vec::from_iter(call.split(' ').chain([name])));
        let all = said.out + &said.err;
        assert!(said.status != 1 && !all.contains(['\x1b', '\0']), "{call}: {all:?}");
    }
    assert!(folder.mpas(&["loops", name, "--format", "dot"]).out.contains(r#"{ [2J &amp;lt; \\ \" } + 1""#));
}

#[test]
fn the_examples_in_the_help_work() {
    let sum = "PROGRAM sum; VAR i, n: INTEGER; c: CHANNEL OF INTEGER;
        BEGIN FORALL i := 0 TO %PROCESSORS - 1 DO (@i) c := i; WHILE c? DO n := n + c END.";
    let folder = Folder::empty()
        .file("sum.mpas", sum)
        .file("stencil.mpas", include_str!("../programs/jacobi.mpas"))
        .file("dekker.mpas", include_str!("../programs/consistency/dekker.mpas"))
        .file("trace.txt", "0 w 1F40")
        .file("labs/ring.mpas", RING);
    // The other two need an editor and a shell.
    for command in ["run", "sweep", "check", "loops", "emit", "explore", "debug", "machine", "cache", "fmt", "explain"]
    {
        let help = folder.mpas(&["help", command]).out;
        let examples = Vec::from_iter(help.lines().filter_map(|line| line.strip_prefix("  mpas ")));
        assert!(!examples.is_empty(), "{command}");
        for example in examples {
            let words = shlex::split(example).unwrap();
            let said = folder.mpas(&Vec::from_iter(words.iter().map(String::as_str)));
            assert_eq!(said.status, 0, "{example}: {}", said.err);
        }
    }
}

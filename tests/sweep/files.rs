//! The files that a sweep or a baseline reads, and those that it must leave alone.

use super::{KNOWN, column, with};

/// It counts to the number in `data`, and then puts a larger one there.
const COUNTER: &str = "PROGRAM t(output, data, log); CONST k = 1; VAR data, log: TEXT; i, n: INTEGER;
BEGIN RESET(data); READ(data, n); FOR i := 1 TO n DO; REWRITE(data); WRITELN(data, 100 * n:1);
REWRITE(log); WRITELN(log, k * n:1); RESET(log); READ(log, n); WRITELN(n:1) END.";

#[test]
fn each_point_has_its_own_copy_of_a_bound_file() {
    let folder = with(COUNTER).file("d", "7\n");
    let said = folder.sweep("-D k=1..3 --file data=d --file log=l");
    let outputs = Vec::from_iter(said.out.lines().skip(2).take(3).filter_map(|row| row.split(' ').next_back()));
    assert_eq!((said.status, outputs), (0, vec!["7", "14", "21"]), "{}{}", said.out, said.err);
    assert!(folder.read("d") == "7\n" && !folder.0.path().join("l").exists());
    let points = folder.points("--file data=absent.txt");
    assert!(column(&points, "/error/message").contains("absent.txt"), "{}", points[0]);
    assert_eq!(folder.sweep("--file other=d").status, 2);
}

#[test]
fn the_baseline_finds_the_files_as_the_run_did() {
    let folder = with(COUNTER).file("d", "7\n");
    let figures = folder.statistics(&["--baseline", "--file", "data=d", "--file", "log=l"]);
    assert_eq!(figures["baseline_time"], figures["parallel_time"]);
    assert_eq!(["d", "l"].map(|name| folder.read(name)), ["700\n", "7\n"]);
}

#[test]
fn no_command_overwrites_a_program_an_input_or_its_other_output() {
    let names = ["other.mpas", "unit.PAS", "code.s", "in", "stdin"];
    let folder = names.iter().fold(with(KNOWN), |folder, name| folder.file(name, "kept"));
    std::fs::create_dir(folder.0.path().join("sub")).unwrap();
    std::fs::hard_link(folder.0.path().join("in"), folder.0.path().join("twin")).unwrap();
    let mut calls = Vec::new();
    for command in ["run", "sweep", "loops"] {
        calls.extend(names[..3].iter().map(|name| format!("{command} t.mpas --html {name}")));
    }
    for command in ["run", "sweep"] {
        calls.push(format!("{command} t.mpas --input in --stats ./in"));
        calls.push(format!("{command} t.mpas --input in --stats twin"));
        calls.push(format!("{command} t.mpas --file f=in --html in"));
        calls.push(format!("{command} t.mpas --stats new --html sub/../new"));
        calls.extend(cfg!(target_os = "linux").then(|| format!("{command} t.mpas --html stdin")));
    }
    for call in calls {
        let said = folder.typed(&call);
        assert!(said.status == 2 && said.err.contains("would overwrite"), "{call}: {}", said.err);
    }
    assert_eq!(names.map(|name| folder.read(name)), ["kept"; 5]);
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_the_statistics_once() {
    let statuses = |out: String| out.matches("\"status\"").count();
    assert_eq!(statuses(with(KNOWN).typed("run t.mpas --stats /dev/stdout").out), 1);
    assert_eq!(statuses(with("PROGRAM t; BEGIN x END.").typed("run t.mpas --stats /dev/stdout").out), 1);
    assert!(with(KNOWN).sweep("--stats /dev/stdout").out.starts_with("[\n{"));
}

#[test]
fn statistics_follow_the_output_into_its_file() {
    let folder = with(KNOWN);
    let mut command = folder.call(&["run", "t.mpas", "--quiet", "--stats", "all"]);
    command.stdout(std::fs::File::create(folder.path("all")).unwrap());
    assert!(command.status().unwrap().success());
    let all = folder.read("all");
    assert!(all.starts_with("done\n{\"status\":\"ok\"") && all.lines().count() == 2, "{all}");
}

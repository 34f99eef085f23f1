//! Times each command on generated programs of three lengths, beside `fpc`: `cargo bench --bench compile`.
//!
//! The programs do next to no work, so a run's time is that of compiling it.

mod common;

use std::path::Path;
use std::process::Command;

const COMMANDS: [&[&str]; 4] = [&["check"], &["loops"], &["run"], &["run", "--native"]];

fn statements(numbers: std::ops::Range<usize>) -> String {
    let statement = |k: usize| match k % 5 {
        0 => format!("x := (y + {k}) MOD 97;\n"),
        1 => format!("IF x > {} THEN y := y + 1 ELSE z := (z * 3 + x) MOD 1001;\n", k % 90),
        2 => format!("a[x + 1] := b[z MOD 100 + 1] + {k}.5;\n"),
        3 => "FOR i := 1 TO 100 DO b[i] := a[i] * 0.5;\n".to_owned(),
        _ => "WRITELN(x, y);\n".to_owned(),
    };
    numbers.map(statement).collect()
}

/// A program of about so many lines: in procedures of 20, or all in the main program.
fn program(lines: usize, has_procedures: bool) -> String {
    let heading = "PROGRAM long(output); VAR a, b: ARRAY [1..100] OF REAL; i, x, y, z: INTEGER;";
    if !has_procedures {
        return format!("{heading}\nBEGIN\n{}END.\n", statements(0..lines));
    }
    let procedure = |p| format!("PROCEDURE p{p}; VAR i: INTEGER; BEGIN\n{}END;\n", statements(p..p + 17));
    let calls: String = (0..lines / 20).map(|p| format!("p{p};\n")).collect();
    format!("{heading}\n{}BEGIN\n{calls}END.\n", (0..lines / 20).map(procedure).collect::<String>())
}

fn main() {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("long.pas");
    let has_fpc = common::is_installed("fpc");
    println!("| Shape | Lines | `check`, s | `loops`, s | `run`, s | `run --native`, s | `fpc -Miso -O2`, s |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (has_procedures, lines) in [(true, 100), (true, 2_000), (true, 20_000), (false, 2_000), (false, 20_000)] {
        std::fs::write(&source, program(lines, has_procedures)).expect("the target folder can be written");
        let command = |program: &str, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.args(arguments).arg(&source);
            command
        };
        let mut commands = Vec::from(COMMANDS.map(|arguments| command(env!("CARGO_BIN_EXE_mpas"), arguments)));
        // fpc refuses a routine that is too long for its registers' numbers.
        let fpc = || command("fpc", &["-Miso", "-O2"]);
        commands.extend((has_fpc && fpc().output().is_ok_and(|output| output.status.success())).then(fpc));
        let (times, outputs) = common::race(&mut Vec::from_iter(commands.into_iter().map(|it| vec![it])), None);
        assert_eq!(outputs[2], outputs[3]);
        let mut cells: Vec<String> = times.iter().map(|time| format!("{time:.3}")).collect();
        cells.resize(COMMANDS.len() + 1, "-".to_owned());
        println!("| {} | {lines} | {} |", if has_procedures { "Procedures" } else { "One block" }, cells.join(" | "));
    }
}

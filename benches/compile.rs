//! Times each command on generated programs of three lengths, beside `fpc`: `cargo bench --bench compile`.
//!
//! The programs do next to no work, so a run's time is that of compiling it.

mod common;

use common::long::program;
use std::path::Path;
use std::process::Command;

const COMMANDS: [&[&str]; 4] = [&["check"], &["loops"], &["run"], &["run", "--native"]];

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

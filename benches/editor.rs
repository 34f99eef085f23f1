//! Times `mpas fmt` beside Free Pascal's `ptop`, and the language server's answers: `cargo bench --bench editor`.

#[allow(dead_code)]
#[path = "../tests/editor/client.rs"]
mod client;
mod common;

use client::{Client, marked};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 3;

/// From a change of the text to the answer, in milliseconds. `method` may be `diagnostics`, which come unasked.
fn answer(client: &mut Client, method: &str, text: &str) -> f64 {
    let (text, position) = marked(text);
    let mut round = || {
        let start = Instant::now();
        client.write("t.mpas", &text);
        assert!(method == "diagnostics" || !client.at(method, "t.mpas", &position).is_null());
        let answered = start.elapsed();
        client.diagnostics("t.mpas");
        if method == "diagnostics" { start.elapsed() } else { answered }
    };
    (0..ROUNDS).map(|_| round().as_secs_f64() * 1e3).fold(f64::INFINITY, f64::min)
}

fn formatters(text: &str) -> Vec<f64> {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("untidy.pas");
    std::fs::write(&source, text).expect("the target folder can be written");
    let (mut ours, mut theirs) = (Command::new(env!("CARGO_BIN_EXE_mpas")), Command::new("ptop"));
    ours.args(["fmt", "-"]);
    theirs.arg(&source).arg(source.with_extension("tidy"));
    let mut commands = vec![vec![ours]];
    commands.extend(common::is_installed("ptop").then(|| vec![theirs]));
    let times = common::race(&mut commands, Some(&source)).0;
    vec![times[0] * 1e3, times.get(1).map_or(f64::NAN, |time| time * 1e3)]
}

fn main() {
    println!(
        "| Lines | `fmt` | `ptop` | Diagnostics | with an error | Hover | with an error | Completion | Verdicts |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for lines in [1_000, 10_000] {
        let text = common::long::program(lines, true);
        let ending_in = |last: &str| text.replace("END.", &format!("{last}\nEND."));
        let (right, wrong, mut client) = (ending_in("x := ‸y"), ending_in("x := (‸y +"), Client::new());
        let cases = [
            ("diagnostics", &right),
            ("diagnostics", &wrong),
            ("hover", &right),
            ("hover", &wrong),
            ("completion", &wrong),
            ("inlayHint", &right),
        ];
        let times = formatters(&text).into_iter().chain(cases.map(|(method, text)| answer(&mut client, method, text)));
        println!("| {lines} | {} |", Vec::from_iter(times.map(|time| format!("{time:.0}"))).join(" | "));
    }
}

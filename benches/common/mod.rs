//! What the benchmarks share: finding the peers, printing twins in C, and timing whole commands.

// Each benchmark uses its own part of this.
#![allow(dead_code)]

pub mod long;
pub mod twin;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

const ROUNDS: usize = 5;

/// A contestant that has run for so many seconds sits out the remaining rounds.
const PATIENCE: f64 = 1.5;

/// The names on the command line, each of which must be one of these.
pub fn wanted(names: &[&str]) -> Vec<String> {
    let wanted: Vec<String> = env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("`{unknown}` is not one of {}", names.join(", "));
        std::process::exit(2);
    }
    wanted
}

/// Runs a command that must succeed, and gives its output and its messages.
pub fn output_of(command: &mut Command) -> (String, String) {
    let output = command.output().expect("it starts");
    let [printed, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {printed}{messages}");
    (printed, messages)
}

/// Says so if a peer is missing.
pub fn is_installed(peer: &str) -> bool {
    let is_installed = Command::new(peer).arg("--version").output().is_ok();
    if !is_installed {
        println!("{peer} is not installed, so the comparison with it is skipped.\n");
    }
    is_installed
}

/// The `clang-N` on the PATH with the highest N, or else plain `clang`.
pub fn newest_clang() -> String {
    let path = env::var_os("PATH").unwrap_or_default();
    let files = env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten();
    let versions = files.filter_map(|file| file.file_name().to_str()?.strip_prefix("clang-")?.parse::<u32>().ok());
    versions.max().map_or("clang".to_owned(), |version| format!("clang-{version}"))
}

/// Runs the contestants by turns, and gives the best time of each, in seconds, and what each printed.
/// A contestant is one or more commands, which run one after another, each with the same file as its input.
pub fn race(contestants: &mut [Vec<Command>], input: Option<&Path>) -> (Vec<f64>, Vec<String>) {
    let mut results = vec![(f64::INFINITY, String::new()); contestants.len()];
    let mut spent = vec![0.0; contestants.len()];
    for _ in 0..ROUNDS {
        for ((commands, (best, printed)), spent) in contestants.iter_mut().zip(&mut results).zip(&mut spent) {
            if *spent < PATIENCE {
                let time = commands.iter_mut().map(|command| time(command, input, printed)).sum();
                *best = best.min(time);
                *spent += time;
            }
        }
    }
    results.into_iter().unzip()
}

/// Runs a command that must succeed. Its output goes to a file, so that no reader competes with it for a core.
fn time(command: &mut Command, input: Option<&Path>, printed: &mut String) -> f64 {
    let output = tempfile::NamedTempFile::new().expect("there is a folder for temporary files");
    command.stdin(input.map_or(Stdio::null(), |path| fs::File::open(path).expect("the input is there").into()));
    command.stdout(output.reopen().expect("it has just been made"));
    let start = Instant::now();
    output_of(command);
    let time = start.elapsed().as_secs_f64();
    *printed = fs::read_to_string(output).expect("it prints text");
    time
}

//! Times the modelled machine: `cargo bench --bench model`. Arguments pick subjects by name.
//!
//! The programs are in `programs/bench/model/`. Each time is that of the whole process, compilation included.

mod caches;
#[path = "../common/mod.rs"]
mod common;
mod processes;
mod vectors;
mod watching;

use std::path::{Path, PathBuf};
use std::process::Command;

const SUBJECTS: &[(&str, fn())] = &[
    ("ring", processes::ring),
    ("compute", processes::compute),
    ("congestion", processes::congestion),
    ("million", processes::million),
    ("requests", processes::requests),
    ("vectors", vectors::against_scalar),
    ("caches", caches::accesses),
    ("debugger", watching::debugger),
    ("charts", watching::charts),
    ("sweeps", watching::sweeps),
];

fn path(program: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("programs").join(program)
}

fn run(program: &str, options: &str) -> Command {
    command("run", program, options)
}

/// One of `mpas` on a file in `programs/`, with options that are separated by spaces.
fn command(name: &str, program: &str, options: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
    command.arg(name).arg(path(program)).args(options.split_whitespace());
    command
}

/// The best time of each command, in seconds. They run by turns, and must all print the same.
fn race<const N: usize>(commands: [Command; N]) -> [f64; N] {
    let (times, outputs) = common::race(&mut commands.map(|command| vec![command]), None);
    assert!(outputs.iter().all(|output| *output == outputs[0]), "{outputs:?}");
    times.try_into().expect("there is one for each")
}

fn main() {
    let wanted = common::wanted(&Vec::from_iter(SUBJECTS.iter().map(|subject| subject.0)));
    for (_, measure) in SUBJECTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name)) {
        measure();
        println!();
    }
}

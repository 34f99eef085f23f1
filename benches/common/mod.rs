//! Times whole commands.

use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

/// Says so if a peer is missing.
pub fn is_installed(peer: &str) -> bool {
    let is_installed = Command::new(peer).arg("--version").output().is_ok();
    if !is_installed {
        println!("{peer} is not installed, so the comparison with it is skipped.\n");
    }
    is_installed
}

/// Runs the commands by turns, and gives the best time of each, in seconds, and what each printed.
pub fn race(commands: &mut [Command]) -> (Vec<f64>, Vec<String>) {
    let mut results = vec![(f64::INFINITY, String::new()); commands.len()];
    for _ in 0..ROUNDS {
        for (command, (best, printed)) in commands.iter_mut().zip(&mut results) {
            let start = Instant::now();
            let output = command.output().expect("it starts");
            *best = best.min(start.elapsed().as_secs_f64());
            assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
            *printed = String::from_utf8_lossy(&output.stdout).into_owned();
        }
    }
    results.into_iter().unzip()
}

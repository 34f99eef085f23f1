//! Times the kernels in `benches/kernels/` beside their twins in C: `cargo bench --bench kernels [NAME]`.
//!
//! Our time is the whole process, compilation included; gcc's is its program's run alone. The contestants
//! take turns, each keeps its best time, and all must print the same checksum.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

/// A program, its twin in C, `n` and `steps`: in the first-level cache, in the second, and beyond.
const CASES: [(&str, &str, u64, u64); 10] = [
    ("triad", "triad", 1_000, 2_000_000),
    ("triad", "triad", 30_000, 40_000),
    ("triad", "triad", 8_000_000, 50),
    ("stencil", "stencil", 50, 200_000),
    ("stencil", "stencil", 200, 12_000),
    ("stencil", "stencil", 3_000, 30),
    ("product", "product", 40, 20_000),
    ("product", "product", 200, 200),
    ("product", "product", 1_000, 1),
    ("rows", "product", 200, 200),
];

/// Our contestants, by their options.
const WAYS: [&[&str]; 3] = [&["--native", "--threads", "1"], &["--native", "--threads", "1", "-O0"], &[]];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let kernels = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/kernels");
    let twin = Path::new(env!("CARGO_TARGET_TMPDIR")).join("twin");
    let has_gcc = Command::new("gcc").arg("--version").output().is_ok();
    if !has_gcc {
        println!("gcc is not installed, so the comparison with it is skipped.\n");
    }
    println!(
        "| Kernel | n | gcc, s | Native, s | Speed against gcc | Native -O0, s | Modelled, s | Time against -O0 |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (name, in_c, n, steps) in
        CASES.into_iter().filter(|case| wanted.is_empty() || wanted.iter().any(|name| name == case.0))
    {
        let sizes = [format!("-Dn={n}"), format!("-Dsteps={steps}")];
        let mut commands = Vec::from(WAYS.map(|options| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
            command.args(["run", "--quiet"]).arg(kernels.join(name).with_extension("mpas")).args(&sizes).args(options);
            command
        }));
        if has_gcc {
            let mut gcc = Command::new("gcc");
            gcc.args(["-O3", "-march=native", "-o"])
                .arg(&twin)
                .args(&sizes)
                .arg(kernels.join(in_c).with_extension("c"));
            assert!(gcc.status().expect("gcc starts").success());
            commands.push(Command::new(&twin));
        }
        let times = race(&mut commands);
        let (native, plain, modelled) = (times[0], times[1], times[2]);
        let gcc = times
            .get(3)
            .map_or(format!("| {native:.3} |"), |gcc| format!("{gcc:.3} | {native:.3} | {:.2}x", gcc / native));
        println!("| {name} | {n} | {gcc} | {plain:.3} | {modelled:.3} | {:.2}x |", modelled / plain);
    }
}

/// The best time of each command, in seconds.
fn race(commands: &mut [Command]) -> Vec<f64> {
    let (mut best, mut checksum) = (vec![f64::INFINITY; commands.len()], None);
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            let output = command.output().expect("it starts");
            *best = best.min(start.elapsed().as_secs_f64());
            let printed = String::from_utf8_lossy(&output.stdout).trim().parse::<f64>();
            let printed =
                printed.unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
            // gcc fuses multiplications with additions, which changes the last digits.
            let expected = *checksum.get_or_insert(printed);
            assert!(
                (printed - expected).abs() <= 1e-9 * expected.abs(),
                "{command:?} printed {printed}, not {expected}"
            );
        }
    }
    best
}

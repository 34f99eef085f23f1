//! Times the kernels in `benches/kernels/` beside their twins in C: `cargo bench --bench kernels [NAME]`.
//!
//! Our time is the whole process, compilation included; gcc's is its program's run alone. The contestants
//! take turns, each keeps its best time, and all must print the same checksum.

mod common;

use std::path::Path;
use std::process::Command;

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
    let has_gcc = common::is_installed("gcc");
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
        let (times, outputs) = common::race(&mut commands);
        // gcc fuses multiplications with additions, which changes the last digits.
        let sums: Vec<f64> =
            outputs.iter().map(|output| output.trim().parse().expect("it prints a checksum")).collect();
        assert!(sums.iter().all(|sum| (sum - sums[0]).abs() <= 1e-9 * sums[0].abs()), "{name}: {sums:?}");
        let (native, plain, modelled) = (times[0], times[1], times[2]);
        let gcc = times
            .get(3)
            .map_or(format!("| {native:.3} |"), |gcc| format!("{gcc:.3} | {native:.3} | {:.2}x", gcc / native));
        println!("| {name} | {n} | {gcc} | {plain:.3} | {modelled:.3} | {:.2}x |", modelled / plain);
    }
}

//! The ways to see a run: the debugger, charts and sweeps.

use super::{command, common, race, run};
use std::path::Path;

/// The best time of a command whose standard input is `script`.
fn scripted(command: std::process::Command, script: &str) -> f64 {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("script");
    std::fs::write(&file, script).expect("the folder is there");
    common::race(&mut [vec![command]], Some(&file)).0[0]
}

pub fn debugger() {
    println!("| Program | `run`, s | `--order-every-access`, s | RUN, s | RUN and BACK, s |\n|---|--:|--:|--:|--:|");
    let programs = [
        ("ring_sum.mpas", ""),
        ("bench/product.mpas", "-Dn=100"),
        ("bench/model/caches.mpas", "-Dn=256 -Dp=8"),
        ("bench/model/ring.mpas", "-Dp=500"),
        ("bench/model/compute.mpas", "-Dn=60"),
    ];
    for (program, size) in programs {
        let [plain, ordered] = race([run(program, size), run(program, &format!("{size} --order-every-access"))]);
        let source = std::fs::read_to_string(super::path(program)).expect("it has just run");
        let script = format!("BREAK {}\nRUN\n", source.lines().count());
        let [there, back] =
            ["", "BACK 1\n"].map(|more| scripted(command("debug", program, size), &(script.clone() + more)));
        println!("| {program} {size} | {plain:.3} | {ordered:.3} | {there:.3} | {back:.3} |");
    }
}

pub fn charts() {
    println!(
        "| Program | Plain, s | `--profile`, s | `--trace`, s | `--html`, s | The page, kB |\n|---|--:|--:|--:|--:|--:|"
    );
    let programs = [
        ("ring_sum.mpas", ""),
        ("bench/model/compute.mpas", ""),
        ("bench/model/ring.mpas", "-Dp=4096 -Drounds=50"),
        ("bench/model/ring.mpas", "-Dp=4096 -Drounds=500"),
    ];
    let [trace, page] = ["trace.json", "page.html"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    for (program, size) in programs {
        let mut commands = [(); 4].map(|()| run(program, size));
        commands[1].arg("--profile");
        commands[2].arg("--trace").arg(&trace);
        commands[3].arg("--html").arg(&page);
        let times = race(commands).map(|time| format!("{time:.3}")).join(" | ");
        println!("| {program} {size} | {times} | {} |", page.metadata().expect("it was written").len() / 1000);
    }
}

pub fn sweeps() {
    println!("| Program | Points | One by one, s | `sweep`, s | Ratio |\n|---|--:|--:|--:|--:|");
    let delays = |p| (1..=5).map(move |tens| format!("-Dp={p} --delay {tens}0"));
    let sizes = (0..8).map(|power| format!("-Dn=5000 -Dg=40 --arch shared({})", 1 << power));
    let cases: [(_, _, Vec<String>); 2] = [
        ("ring_sum.mpas", "-Dp=2..21 --delay 10..50:10", (2..=21).flat_map(delays).collect()),
        ("rank_sort.mpas", "-Dn=5000 -Dg=40 --processors 1..128:x2", sizes.collect()),
    ];
    for (program, ranges, points) in cases {
        let one_by_one = points.iter().map(|point| run(program, &format!("{point} --baseline"))).collect();
        let (times, _) = common::race(&mut [one_by_one, vec![command("sweep", program, ranges)]], None);
        let (count, ratio) = (points.len(), times[0] / times[1]);
        println!("| {program} {ranges} | {count} | {:.2} | {:.2} | {ratio:.1}x |", times[0], times[1]);
    }
}

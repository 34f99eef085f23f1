//! Processes, messages and networks.

use super::{race, run};
use std::path::Path;
use std::process::{Command, Stdio};
use wait4::Wait4;

/// Builds the twin of the ring, if SimGrid is installed.
fn simgrid_ring(processes: u64, rounds: u64) -> Option<Command> {
    let (source, twin) =
        (Path::new(file!()).with_file_name("ring.cpp"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("ring"));
    let built = Command::new("g++").args(["-O3", "-std=c++17", "-o"]).args([&twin, &source]).arg("-lsimgrid").output();
    let mut command = Command::new(twin);
    command.args(["--cfg=network/model:Constant", "--log=root.thres:critical"]);
    command.args([processes, rounds].map(|count| count.to_string()));
    built.is_ok_and(|built| built.status.success()).then_some(command)
}

pub fn ring() {
    println!("| Processes on a ring | Million messages a second | SimGrid's | Ratio |\n|--:|--:|--:|--:|");
    for processes in [10, 1_000, 10_000] {
        // Each runs for about a second, so that neither is timed on its start.
        let (rounds, few_rounds) = (20_000_000 / processes, 400_000 / processes);
        let ours = |rounds| run("bench/model/ring.mpas", &format!("-Dp={processes} -Drounds={rounds}"));
        let rate = |rounds, seconds: f64| (processes * rounds) as f64 / seconds / 1e6;
        let theirs =
            simgrid_ring(processes, few_rounds).map(|twin| rate(few_rounds, race([twin, ours(few_rounds)])[0]));
        let ours = rate(rounds, race([ours(rounds)])[0]);
        let beside =
            theirs.map_or("not installed | -".to_owned(), |theirs| format!("{theirs:.2} | {:.0}x", ours / theirs));
        println!("| {processes} | {ours:.1} | {beside} |");
    }
}

pub fn compute() {
    println!("| A FORALL that computes | Modelled, s | `--native -O0 --threads 1`, s | Ratio |\n|---|--:|--:|--:|");
    let programs =
        [("bench/model/compute.mpas", "-Dn=1200"), ("rank_sort.mpas", "-Dn=20000"), ("matrix_product.mpas", "-Dn=500")];
    for (program, size) in programs {
        let [model, native] = race([run(program, size), run(program, &format!("{size} --native -O0 --threads 1"))]);
        println!("| {program} {size} | {model:.2} | {native:.2} | {:.2}x |", model / native);
    }
}

pub fn congestion() {
    println!(
        "| All-to-all on MESH2(16) | Million messages a second | Time, to that without congestion |\n|---|--:|--:|"
    );
    let networks = [
        "CONGESTION OFF",
        "NETWORK(switching=PACKET)",
        "NETWORK(switching=STORE)",
        "NETWORK(switching=WORMHOLE)",
        "NETWORK(ports=NODE)",
    ];
    let times = race(networks.map(|network| {
        let mut command = run("bench/model/all_to_all.mpas", "-Drounds=40");
        command.args(["--set", "CONGESTION ON", "--set", network]);
        command
    }));
    for (network, time) in networks.iter().zip(times) {
        println!("| `{network}` | {:.1} | {:.1}x |", 40.0 * 256.0 * 255.0 / time / 1e6, time / times[0]);
    }
}

/// The messages of a run, and the most memory that it takes, in MiB.
fn messages_and_memory(mut command: Command) -> (f64, u64) {
    let statistics = Path::new(env!("CARGO_TARGET_TMPDIR")).join("statistics.json");
    let child = command.arg("--quiet").arg("--stats").arg(&statistics).stdout(Stdio::null()).spawn();
    let usage = child.and_then(Wait4::wait4).expect("it runs").rusage;
    let statistics: serde_json::Value = serde_json::from_slice(&std::fs::read(statistics).unwrap()).unwrap();
    (statistics["messages"].as_f64().expect("it has counted them"), usage.maxrss >> 20)
}

pub fn million() {
    println!("| All-reduce on | Processors | Seconds | Nanoseconds a message | MiB |\n|---|--:|--:|--:|--:|");
    for dimensions in [12, 16, 20] {
        let command = || run("all_reduce.mpas", &format!("-Dd={dimensions}"));
        let ([time], (messages, memory)) = (race([command()]), messages_and_memory(command()));
        let each = time * 1e9 / messages;
        println!("| `HYPERCUBE({dimensions})` | {} | {time:.2} | {each:.0} | {memory} |", 1 << dimensions);
    }
}

pub fn requests() {
    println!("| Case | Million a second | On the interpreter |\n|---|--:|--:|");
    let cases = [
        ("Messages, 1,000 processes on 1,000 processors", "ring", "-Drounds=3000", 3.0),
        ("Messages, 1,000 processes on 4 processors", "ring", "-Drounds=3000 --arch ring(4)", 3.0),
        ("Messages, 1,000 processes on shared memory", "ring", "-Drounds=3000 --arch shared(1000)", 3.0),
        ("Messages, 64 processes swapping with both neighbours", "halo", "-Dsteps=25000", 3.15),
        ("Processes of 1,000 cycles, 200,000 on 4 processors", "crowd", "-Dp=200000", 0.2),
        ("Locks taken, 64 processes on 64 processors", "locks", "-Drounds=30000", 1.92),
        ("Locks taken, 64 processes on 4 processors", "locks", "-Drounds=30000 --arch shared(4)", 1.92),
        ("Tokens passed, 15 processes polling their channels", "polling", "-Drounds=20000", 0.32),
        ("Tokens passed, 15 processes polling a variable", "polling", "-Drounds=20000 -DbyChannel=FALSE", 0.32),
    ];
    for (case, program, options, millions) in cases {
        let on = |engine| run(&format!("bench/model/{program}.mpas"), &format!("{options} --engine {engine}"));
        let [jit, interpreter] = race([on("jit"), on("interpreter")]).map(|time| millions / time);
        println!("| {case} | {jit:.2} | {interpreter:.2} |");
    }
}

//! Times the programs of `programs/bench/` beside gcc, clang, Polly and Free Pascal: `cargo bench --bench native`.
//! Arguments pick programs by name, or all the `nests`, `fresh`, `calls` or `text`, or the time from source to
//! result, `start`.
//!
//! Our time is the whole process, compilation included; a peer's is its program's run alone. All must print the
//! same. The peers' sources and executables are left in `target/tmp/native/`.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod peers;

use cases::{Case, Kind};
use peers::{CHECKED_PASCAL, Language, Peer};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const KINDS: [(Kind, &str); 4] =
    [(Kind::Nests, "nests"), (Kind::Fresh, "fresh"), (Kind::Calls, "calls"), (Kind::Text, "text")];

/// The times of one case, in seconds.
struct Row {
    case: Case,
    two_threads: f64,
    one_thread: f64,
    best_c: Option<f64>,
    checked_pascal: Option<f64>,
}

fn main() {
    let cases = cases::all();
    let mut names = Vec::from_iter(KINDS.iter().map(|kind| kind.1).chain(cases.iter().map(|it| it.name)));
    names.dedup();
    let wanted = common::wanted(&[&["start"], &names[..]].concat());
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|it| it == name);

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("native");
    fs::create_dir_all(&folder).expect("the target folder can be written");
    let bench = Bench { peers: peers::installed(&folder), folder };
    let mut rows = Vec::new();
    for (kind, name) in KINDS {
        let cases = cases.iter().filter(|case| case.kind == kind && (is_wanted(name) || is_wanted(case.name)));
        rows.extend(bench.table(kind, &Vec::from_iter(cases.copied())));
    }
    let start = is_wanted("start").then(|| bench.source_to_result()).flatten();
    print_summary(&rows, start);
}

struct Bench {
    peers: Vec<Peer>,
    folder: PathBuf,
}

impl Bench {
    fn table(&self, kind: Kind, cases: &[Case]) -> Vec<Row> {
        if cases.is_empty() {
            return Vec::new();
        }
        let ours = match kind {
            Kind::Nests | Kind::Fresh => "Two threads | One thread | Speed against C, two | Speed against C, one",
            Kind::Calls | Kind::Text => "mpas | Speed against checked fpc | Speed against C",
        };
        let titles: String = self.peers.iter().map(|peer| format!("{} | ", peer.title)).collect();
        let columns = self.peers.len() + ours.split('|').count();
        println!("| Program | Size | {titles}{ours} |\n|---|---|{}", "--:|".repeat(columns));
        let rows = cases.iter().map(|case| self.row(case)).collect();
        println!();
        rows
    }

    fn row(&self, case: &Case) -> Row {
        let input = case.writer.map(|name| {
            let (text, path) =
                (common::output_of(&mut mpas(&Case { name, writer: None, ..*case }, 1)).0, self.folder.join(name));
            let path = path.with_extension("txt");
            fs::write(&path, text).expect("the target folder can be written");
            path
        });
        let mut contestants = vec![vec![mpas(case, 2)], vec![mpas(case, 1)]];
        for peer in &self.peers {
            let (mut compiler, executable) = peer.compiler(case, &self.folder);
            common::output_of(&mut compiler);
            contestants.push(vec![Command::new(executable)]);
        }
        let (times, outputs) = common::race(&mut contestants, input.as_deref());
        assert!(outputs[0] == outputs[1], "{} prints something else on two threads", case.name);
        for (peer, output) in self.peers.iter().zip(&outputs[2..]) {
            let difference = first_difference(&outputs[0], output);
            assert!(difference.is_none(), "{} by {}: {difference:?}", case.name, peer.title);
        }

        let best = |is_rival: fn(&Peer) -> bool| {
            self.peers.iter().zip(&times[2..]).filter(|(peer, _)| is_rival(peer)).map(|it| *it.1).reduce(f64::min)
        };
        let (two_threads, one_thread) = (times[0], times[1]);
        let (best_c, checked_pascal) = (best(|it| it.language == Language::C), best(|it| it.title == CHECKED_PASCAL));
        let mut cells: Vec<_> = times[2..].iter().chain([&two_threads]).map(|time| format!("{time:.3}")).collect();
        let speed = |theirs: Option<f64>, ours: f64| ratio(theirs.map(|theirs| theirs / ours));
        cells.extend(match case.kind {
            Kind::Nests | Kind::Fresh => {
                vec![format!("{one_thread:.3}"), speed(best_c, two_threads), speed(best_c, one_thread)]
            }
            Kind::Calls | Kind::Text => vec![speed(checked_pascal, two_threads), speed(best_c, two_threads)],
        });
        println!("| {} | {} | {} |", case.name, case.sizes, cells.join(" | "));
        Row { case: *case, two_threads, one_thread, best_c, checked_pascal }
    }

    /// Our time and fpc's, each compiling a short program and running it.
    fn source_to_result(&self) -> Option<(f64, f64)> {
        let fpc = self.peers.iter().find(|peer| peer.title == CHECKED_PASCAL)?;
        let (compiler, executable) = fpc.compiler(&cases::SHORT, &self.folder);
        let mut contestants = [vec![mpas(&cases::SHORT, 2)], vec![compiler, Command::new(executable)]];
        let (times, outputs) = common::race(&mut contestants, None);
        assert_eq!(outputs[0], outputs[1]);
        Some((times[0], times[1]))
    }
}

fn mpas(case: &Case, threads: usize) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
    command.args(["run", "--quiet", "--native", "--threads", &threads.to_string(), &case.path()]);
    command.args(case.definitions().map(|definition| format!("-D{definition}")));
    command
}

/// Words and integers must be the same. A peer that fuses products with sums may differ in a real's last digits.
fn first_difference<'a>(ours: &'a str, theirs: &'a str) -> Option<(&'a str, &'a str)> {
    let words = |text: &'a str| text.split_whitespace().chain(["the end"]);
    let real = |word: &str| word.parse::<f64>().ok().filter(|_| word.contains('.'));
    let is_close = |a, b| real(a).zip(real(b)).is_some_and(|(x, y)| (x - y).abs() <= 1e-5 * x.abs());
    words(ours).zip(words(theirs)).find(|&(a, b)| a != b && !is_close(a, b))
}

fn print_summary(rows: &[Row], start: Option<(f64, f64)>) {
    let speeds = |kind: Kind, speed: fn(&Row) -> Option<f64>| -> Vec<(f64, Case)> {
        rows.iter().filter(|row| row.case.kind == kind).filter_map(|row| Some((speed(row)?, row.case))).collect()
    };
    let [two, fresh_two] =
        [Kind::Nests, Kind::Fresh].map(|kind| speeds(kind, |row| Some(row.best_c? / row.two_threads)));
    let [one, fresh_one] =
        [Kind::Nests, Kind::Fresh].map(|kind| speeds(kind, |row| Some(row.best_c? / row.one_thread)));
    let against_fpc = |kind| speeds(kind, |row| Some(row.checked_pascal? / row.two_threads));

    println!("| Measure | Target | Speed |\n|---|--:|--:|");
    println!("| Loop nests against the fastest C peer of each, two threads | 2x | {} |", geometric_mean(&two));
    println!("| The same on one thread | 1.2x | {} |", geometric_mean(&one));
    for (threads, speeds) in [("two threads", &two), ("one thread", &one)] {
        if let Some((speed, case)) = speeds.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            println!("| The worst nest on {threads}: {}, {} | 0.8x | {speed:.2}x |", case.name, case.sizes);
        }
    }
    for (threads, speeds) in [("two threads", &fresh_two), ("one thread", &fresh_one)] {
        println!("| Fresh nests against the fastest C peer of each, {threads} | | {} |", geometric_mean(speeds));
    }
    let [calls, text] = [Kind::Calls, Kind::Text].map(|kind| geometric_mean(&against_fpc(kind)));
    println!("| Calls, pointers and branches against `fpc -O3 -Cr -Co` | 1.3x | {calls} |");
    println!("| Text input and output against the same | | {text} |");
    if let Some((ours, theirs)) = start {
        let times = format!("{:.1} ms against fpc's {:.1} ms", ours * 1e3, theirs * 1e3);
        println!("| Source to result for a 100-line program: {times} | 5x | {:.2}x |", theirs / ours);
    }
}

fn geometric_mean(speeds: &[(f64, Case)]) -> String {
    let logarithms: f64 = speeds.iter().map(|speed| speed.0.ln()).sum();
    ratio((!speeds.is_empty()).then(|| (logarithms / speeds.len() as f64).exp()))
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"))
}

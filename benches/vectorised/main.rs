//! Counts the kernels of `programs/suite/` that we, gcc and clang vectorise: `cargo bench --bench vectorised`.
//! With `each` as its argument it lists every kernel, and with the names of kinds, the kernels of those.
//!
//! A kernel counts if any loop in it is vector code, by the compiler's own account. The peers compile twins in C,
//! which are printed from the checked program and left in `target/tmp/twins/`.

#[path = "../common/mod.rs"]
mod common;
mod peer;
mod suite;

use common::twin;
use peer::{Maths, Peer};
use std::fs;
use std::path::Path;
use std::process::Command;
use suite::Kind;

/// A peer with one kind of arithmetic. Each has a column after ours.
type Rival<'a> = (&'a Peer, Maths);

/// A kernel, and for each column whether it is vectorised.
struct Row {
    kernel: String,
    verdicts: Vec<bool>,
}

fn main() {
    let mut kinds = suite::kinds();
    let wanted = common::wanted(&Vec::from_iter(kinds.iter().map(|kind| &*kind.name).chain(["each"])));
    if wanted.iter().any(|name| name != "each") {
        kinds.retain(|kind| wanted.contains(&kind.name));
    }

    let peers = peer::installed();
    let rivals: Vec<Rival> =
        [Maths::Exact, Maths::Fast].into_iter().flat_map(|maths| peers.iter().map(move |peer| (peer, maths))).collect();
    let mut columns = vec!["mpas".to_owned(), "mpas, fast maths".to_owned()];
    columns.extend(rivals.iter().map(|(peer, maths)| match maths {
        Maths::Exact => peer.title.clone(),
        Maths::Fast => format!("{}, fast maths", peer.title),
    }));

    let results: Vec<_> = kinds.iter().map(|kind| (kind.name.as_str(), judge(kind, &rivals))).collect();
    if !wanted.is_empty() {
        print_kernels(&columns, &results);
    }
    print_counts(&columns, &results);
}

fn judge(kind: &Kind, rivals: &[Rival]) -> Vec<Row> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("twins");
    let executable = folder.join(&kind.name);
    let source = executable.with_extension("c");
    let program = kind.checked().program;
    fs::create_dir_all(&folder).unwrap();
    fs::write(&source, twin::print(&program, twin::Scope::Kernels)).unwrap();

    let checksums = kind.checksums();
    let mut columns = vec![kind.vectorised(Maths::Exact), kind.vectorised(Maths::Fast)];
    for &(peer, maths) in rivals {
        columns.push(peer.compile(&source, &executable, maths));
        if maths == Maths::Exact {
            assert_eq!(
                common::output_of(&mut Command::new(&executable)).0,
                checksums,
                "{} by {}",
                kind.name,
                peer.title
            );
        }
    }
    let row = |kernel: suite::Kernel| Row {
        verdicts: columns.iter().map(|vectorised| kernel.is_among(vectorised)).collect(),
        kernel: kernel.name,
    };
    suite::kernels(&program).into_iter().map(row).collect()
}

fn print_kernels(columns: &[String], results: &[(&str, Vec<Row>)]) {
    println!("| Kind | Kernel | {} |\n|---|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
    for (kind, rows) in results {
        for row in rows {
            let cells: Vec<_> = row.verdicts.iter().map(|&is_vector| if is_vector { "vector" } else { "-" }).collect();
            println!("| {kind} | {} | {} |", row.kernel, cells.join(" | "));
        }
    }
    println!();
}

fn print_counts(columns: &[String], results: &[(&str, Vec<Row>)]) {
    let print = |title: &str, rows: &[&Row], verdict: bool| {
        let count = |column: usize| rows.iter().filter(|row| row.verdicts[column] == verdict).count().to_string();
        let cells: Vec<_> = (0..columns.len()).map(count).collect();
        println!("| {title} | {} | {} |", rows.len(), cells.join(" | "));
    };
    println!("| Kind | Kernels | {} |\n|---|--:|{}", columns.join(" | "), "--:|".repeat(columns.len()));
    for (kind, rows) in results {
        print(kind, &Vec::from_iter(rows), true);
    }
    let all: Vec<_> = results.iter().flat_map(|(_, rows)| rows).collect();
    print("**Vectorised**", &all, true);
    print("**Left scalar**", &all, false);
}

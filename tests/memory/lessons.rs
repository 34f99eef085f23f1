//! The programs in `programs/memory` show in their traffic what their comments say.

use super::{figures, of_lines};
use crate::common::{JIT, Job, Outcome};
use std::path::Path;

fn lesson(name: &str) -> (Job, Outcome) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs/memory").join(name);
    let read = |extension| std::fs::read_to_string(path.with_extension(extension)).unwrap().replace("\r\n", "\n");
    let job = crate::common::job(&read("mpas"));
    let outcome = job.run(JIT.as_written());
    assert_eq!(outcome.output, read("out"), "{}", outcome.report);
    (job, outcome)
}

/// The words that two versions of a loop read. Left to itself, the planner must save misses and time too.
fn words_read(name: &str, versions: [&str; 2]) -> [u64; 2] {
    let (job, written) = lesson(name);
    let planned = job.run(JIT);
    assert_eq!(planned.output, written.output);
    assert!(4 * figures(&planned).total.misses_at(0) < 3 * figures(&written).total.misses_at(0));
    assert!(5 * planned.statistics.parallel_time < 4 * written.statistics.parallel_time);
    versions.map(|text| of_lines(&job, &written, text).words_read)
}

#[test]
fn interchange_uses_all_four_words_of_a_line() {
    assert_eq!(words_read("interchange", ["by columns", "by rows"]), [4 * 3 * 100 * 100, 3 * 100 * 100]);
}

#[test]
fn unrolling_the_outer_loop_does_too() {
    let [b, x, sums] = [100 * 100, 100, 100];
    assert_eq!(
        words_read("unrolling", ["one at a time", "four at a time"]),
        [4 * b + 100 * x + sums, b + 25 * x + sums]
    );
}

#[test]
fn fusion_reads_the_common_array_once() {
    assert_eq!(words_read("fusion", ["{ apart }", "{ fused }"]), [5 * 4000, 4 * 4000]);
}

#[test]
fn fission_makes_way_for_an_interchange() {
    let [nested, split] = words_read("fission", ["in one nest", "split and interchanged"]);
    assert!(nested > 4 * 100 * 100 && split < 11 * 100 * 100 / 10, "{nested} {split}");
}

#[test]
fn a_matrix_vector_product_reads_n_squared_plus_2n_words_and_writes_n() {
    let (job, outcome) = lesson("matvec");
    for (n, outcome) in [(64, outcome), (40, job.clone().define("n=40").run(JIT))] {
        let product = of_lines(&job, &outcome, "{ the product }");
        assert_eq!((product.words_read, product.words_written), (n * n + 2 * n, n));
    }
}

#[test]
fn counters_in_one_line_miss_nearly_every_time() {
    let (job, outcome) = lesson("false_sharing");
    assert!(of_lines(&job, &outcome, "{ together }").misses[0][4] > 7900);
    assert_eq!(of_lines(&job, &outcome, "{ apart }").misses_at(0), 4);
    assert_eq!(figures(&outcome).falsely_shared[0].words, ["together[1]", "together[2]", "together[3]", "together[4]"]);
}

#[test]
fn pages_take_fewer_messages_and_more_packets_than_a_directory() {
    let (job, directory) = lesson("directory");
    let pages = job.set("COHERENCE PAGES").run(JIT.as_written());
    assert_eq!(pages.output, directory.output);
    assert!(pages.statistics.messages < directory.statistics.messages);
    assert!(pages.statistics.packets > directory.statistics.packets);
}

#[test]
fn tiling_cuts_the_misses_of_a_product_and_a_transpose() {
    let nests = [
        "FOR i := 1 TO n DO FOR j := 1 TO n DO a[i, j] := b[j, i]",
        "FOR i := 1 TO n DO FOR j := 1 TO n DO FOR k := 1 TO n DO a[i, j] := a[i, j] + b[i, k] * c[k, j]",
    ];
    for (nest, n) in nests.into_iter().zip([150, 44]) {
        let job = super::program(&format!(
            "CACHE(size = 2048, ways = 4); CONST n = {n}; VAR a, b, c: ARRAY [1..n, 1..n] OF REAL; i, j, k: INTEGER;
            BEGIN {nest}; WRITE(a[n, n]) END."
        ));
        let [written, planned] = [JIT.as_written(), JIT].map(|way| job.run(way));
        let [before, after] = [&written, &planned].map(|it| figures(it).total.misses_at(0));
        assert!(2 * after < before, "{nest}: {before} {after}");
        assert!(3 * planned.statistics.parallel_time < 2 * written.statistics.parallel_time, "{nest}");
    }
}

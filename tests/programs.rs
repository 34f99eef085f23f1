//! Every program in `programs/` prints what its `.out` file holds, however it is run.

use crate::common::{INTERPRETER, Job, Outcome, Way};
use mpas::isa::Simd;
use mpas::report::statistics::Status;
use std::fs;
use std::path::Path;

#[test]
fn every_program_prints_its_expected_output() {
    check_programs_in("programs", Job::everywhere);
}

#[test]
fn every_kernel_of_the_loop_suite_prints_its_checksum() {
    check_programs_in("programs/suite", Job::everywhere);
}

/// At the small sizes in their sources, and in two ways only, as there are many.
#[test]
fn every_benchmark_prints_its_expected_output() {
    check_programs_in("programs/bench", |job| {
        let (expected, native) = (job.run(INTERPRETER.as_written()), job.run(Way::native(Simd::best(), 2)));
        assert_eq!(native.output, expected.output, "{}", native.report);
        expected
    });
}

fn check_programs_in(folder: &str, run: fn(&Job) -> Outcome) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mpas")).collect();
    assert!(!programs.is_empty());
    for path in programs {
        let source = fs::read_to_string(&path).unwrap();
        let job = crate::common::job(&source).input(fs::read(path.with_extension("in")).unwrap_or_default());
        let outcome = run(&job);
        assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
        let expected =
            fs::read_to_string(path.with_extension("out")).unwrap_or_else(|_| panic!("{path:?} has no .out"));
        assert_eq!(outcome.output, expected.replace("\r\n", "\n"), "{path:?}");
    }
}

/// The figures are those of C*, the successor of Multi-Pascal.
#[test]
fn the_default_timing_gives_the_speed_ups_of_the_original_within_15_percent() {
    let (sort, mesh) = (include_str!("../programs/rank_sort.mpas"), include_str!("../programs/mesh_integral.mpas"));
    let runs = [
        (sort, "g=10", 11, 9.24),
        (mesh, "m=2", 4, 3.90),
        (mesh, "m=4", 16, 15.48),
        (mesh, "m=8", 64, 57.84),
        (mesh, "m=12", 144, 107.10),
    ];
    for (source, size, processors, original) in runs {
        let statistics = crate::common::job(source).define(size).run(crate::common::JIT).statistics;
        let speedup = statistics.sequential_time as f64 / statistics.parallel_time as f64;
        assert_eq!(statistics.processors_used, processors);
        assert!((speedup / original - 1.0).abs() <= 0.15, "{size}: {speedup} against {original}");
    }
}

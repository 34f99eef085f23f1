//! Every program in `programs/` prints what its `.out` file holds, however it is run.

mod common;

use common::{INTERPRETER, Job, Outcome, Way};
use mpas::engine::simd::Simd;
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
        let job = common::job(&source).input(fs::read(path.with_extension("in")).unwrap_or_default());
        let outcome = run(&job);
        assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
        let expected =
            fs::read_to_string(path.with_extension("out")).unwrap_or_else(|_| panic!("{path:?} has no .out"));
        assert_eq!(outcome.output, expected.replace("\r\n", "\n"), "{path:?}");
    }
}

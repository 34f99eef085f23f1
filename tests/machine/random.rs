//! Random programs full of races for channels and variables. Running ahead must change nothing about them:
//! they print the same, and take the same time, when every access waits for its turn.

use crate::common::racy::program;
use crate::common::{INTERPRETER, job, seeds};
use fastrand::Rng;

#[test]
fn running_ahead_changes_no_output_and_no_time() {
    for seed in seeds(120) {
        let mut rng = Rng::with_seed(seed);
        let job = job(&program(&mut rng));
        // Some poll for ever.
        let job = job.time_limit(if rng.u8(..5) == 0 { rng.u64(100..3000) } else { 15_000 });
        let (fast, ordered) = (job.run(INTERPRETER), job.clone().ordering_every_access().run(INTERPRETER));
        let [fast, ordered] = [fast, ordered].map(|run| (run.status, run.output, run.statistics));
        assert_eq!(fast, ordered, "{}", job.source());
    }
}

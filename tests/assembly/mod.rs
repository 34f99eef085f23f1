//! The assembler, and the vector unit as assembly shows it.

mod cycles;
mod errors;
mod forecasts;
mod meaning;
mod reports;

use crate::common::{JIT, Job, assembly};
use mpas::report::statistics::Status;
use serde_json::Value;

/// The parallel time of a program that must end well, on both engines and with every access ordered too.
fn cycles(job: &Job) -> u64 {
    let outcome = job.modelled_in_order();
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    outcome.statistics.parallel_time
}

/// The registers and the areas at the end of a program, all in one object.
fn state(job: Job) -> Value {
    let job = job.dumping();
    let outcome = job.modelled_in_order();
    assert_eq!(outcome.status, Status::Ok, "{}", outcome.report);
    let mut dump = mpas::report::dump::json(&job.built(JIT).1, &outcome.statistics.vector.unwrap().record);
    let memory = dump["memory"].take();
    dump["registers"].as_object_mut().unwrap().extend(memory.as_object().unwrap().clone());
    dump["registers"].take()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|it| it.as_f64().unwrap()).collect()
}

fn example(name: &str) -> Job {
    assembly(&std::fs::read_to_string(format!("{}/programs/assembly/{name}.s", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

#[test]
fn the_examples_do_what_they_say() {
    assert_eq!(numbers(&state(example("increment"))["A"]), Vec::from_iter((1..=64).map(f64::from)));
    let expected = Vec::from_iter((1..=130).map(|x| 2.5 * f64::from(x) + 100.0));
    assert_eq!(numbers(&state(example("daxpy").define("n=130"))["Y"]), expected);
    assert_eq!(numbers(&state(example("columns"))["M"]), [2.0; 256]);
    assert!(cycles(&example("columns")) > 2 * cycles(&example("columns").define("PAD=1")));
    assert_eq!(numbers(&state(example("sparse"))["A"]), [3, 8, 7, 12, 9, 5, 9, 10, 2, 30, 49, 12].map(f64::from));
    assert_eq!(example("dot").modelled_in_order().output, "X . Y = 2525.0\n");
}

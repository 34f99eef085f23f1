//! Automatic parallelisation and schedules. Whatever the workers and their schedule, the output is that of `-O0`.

mod comparison;
mod generator;
mod reports;
mod schedules;
mod threads;

use mpas::transform::{Choices, Transform};

const AUTO: Choices = Choices { auto_parallel: true, ..Choices::NONE };

fn enabling(transforms: &[Transform]) -> Choices {
    Choices { auto_parallel: true, ..Choices::new(transforms, &[]) }
}

const SCHEDULES: [&str; 9] =
    ["block", "cyclic", "cyclic 3", "self", "chunk 4", "chunk 1000", "guided", "guided 3", "trapezoid"];

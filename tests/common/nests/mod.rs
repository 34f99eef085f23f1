//! Random loop nests.

mod affine;
mod tangle;

pub use affine::{Collision, Node};
pub use tangle::{tangle, tangle_anywhere};

const INDICES: [&str; 3] = ["i", "j", "k"];

fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

//! Text, JSON and pages, from plain data.

pub mod diagnostics;
pub mod dump;
pub mod ending;
pub mod explain;
pub mod explore;
pub mod html;
pub mod loops;
pub mod machine;
pub mod memory;
pub mod perfetto;
pub mod profile;
pub mod races;
pub mod record;
pub mod statistics;
pub mod sweep;
pub mod text;
pub mod timing;
pub mod trace;
mod traffic;
pub mod vector;

/// A ratio as JSON has it.
fn rounded(ratio: f64) -> f64 {
    (ratio * 1e4).round() / 1e4
}

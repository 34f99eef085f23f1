//! Text and JSON, from plain data.

pub mod diagnostics;
pub mod ending;
pub mod explain;
pub mod loops;
pub mod machine;
pub mod statistics;

/// Names on the left, and their values lined up on the right.
fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0) + 1;
    rows.iter().map(|(name, value)| format!("{:<width$} {value}\n", format!("{name}:"))).collect()
}

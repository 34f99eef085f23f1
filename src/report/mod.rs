//! Text, JSON and pages, from plain data.

pub mod assembly;
pub mod diagnostics;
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
pub mod timing;
pub mod trace;
mod traffic;
pub mod vector;

/// Names on the left, and their values lined up on the right. A row without a name goes on from the last.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0) + 1;
    let title = |name: &str| if name.is_empty() { String::new() } else { format!("{name}:") };
    rows.iter().map(|(name, value)| format!("{:<width$} {value}\n", title(name))).collect()
}

/// Rows of cells, the first column to the left and the others to the right.
fn grid(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let cell = |(column, text): (usize, &String)| match widths[column] {
        width if column == 0 => format!("{text:<width$}"),
        width => format!("  {text:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "\n").collect()
}

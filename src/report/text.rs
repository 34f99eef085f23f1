//! Plain text for a terminal: tables, and the user's own words in them.

use crate::source::{Sources, Span};
use comfy_table::{CellAlignment, Row, Table, presets};

/// Names on the left, and their values lined up on the right. A row without a name goes on from the last.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0) + 1;
    let title = |name: &str| if name.is_empty() { String::new() } else { format!("{name}:") };
    rows.iter().map(|(name, value)| format!("{:<width$} {value}\n", title(name))).collect()
}

/// Rows of cells, in columns. Those that `is_number` picks stand to the right.
pub fn grid(rows: impl IntoIterator<Item: Into<Row>>, is_number: impl Fn(usize) -> bool) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if is_number(position) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt() + "\n"
}

/// The user's text, without what would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// At most so many characters, the last of which shows if there were more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The source at a place, on one line of at most so many characters.
pub fn quote(span: Span, sources: &Sources, most: usize) -> String {
    let words = sources.text(span).split(|it: char| it.is_whitespace() || it.is_control()).filter(|it| !it.is_empty());
    shortened(&Vec::from_iter(words.take(most)).join(" "), most)
}

//! The original's chart of utilisation, in text: a column for each processor, and a line for each step of time.

use crate::machine::Time;
use crate::machine::timeline::Utilisation;
use serde_json::json;
use std::fmt::Write;

/// For each quarter of utilisation, from the lowest.
const SYMBOLS: [char; 4] = ['.', '-', '+', '*'];
/// So many columns are set apart by blanks.
const SPACED_COLUMNS: usize = 33;

/// The lines that end after `since`. A processor that has not been used stays blank.
pub fn chart(utilisation: &Utilisation, since: Time) -> String {
    let Utilisation { until, profile, .. } = utilisation;
    if profile.rows() == 0 {
        return "None of these processors has been used.\n".to_owned();
    }
    let used = Vec::from_iter((0..profile.rows()).map(|row| utilisation.within(profile.numbers(row)).count() as f64));
    let levels = Vec::from_iter((0..profile.rows()).map(|row| Vec::from_iter(profile.levels(row, *until))));
    let (width, margin) = (if used.len() <= SPACED_COLUMNS { 2 } else { 1 }, until.to_string().len().max(4));

    let column = match profile.numbers(0).count() {
        1 => "processor".to_owned(),
        group => format!("{group} processors"),
    };
    let mut text = format!("Utilisation: a column for each {column}, a line for each {} time units\n", profile.step());
    text += "* 75-100%   + 50-75%   - 25-50%   . 0-25%\n\n";
    let labels = (0..used.len()).step_by(10 / width).map(|row| format!("{:<10}", profile.numbers(row).start));
    let labels = labels.collect::<String>();
    _ = writeln!(text, "{:>margin$}  Busy  {}", "Time", labels.trim_end());
    for line in (since / profile.step()) as usize..levels[0].len() {
        let busy = levels.iter().map(|levels| levels[line][0]);
        let percent = 100.0 * busy.clone().sum::<f64>() / used.iter().sum::<f64>();
        let symbols = busy.zip(&used).map(|(busy, &used)| format!("{:<width$}", symbol(busy, used)));
        let (time, symbols) = (line as Time * profile.step(), symbols.collect::<String>());
        _ = writeln!(text, "{time:>margin$}  {percent:>3.0}%  {}", symbols.trim_end());
    }
    text
}

/// The same on one line: for each column that is in use, its first and last processor and its busy share of each step.
pub fn json(utilisation: &Utilisation) -> String {
    let Utilisation { until, profile, .. } = utilisation;
    let column = |row| {
        let used = Vec::from_iter(utilisation.within(profile.numbers(row)).map(|(&number, _)| number));
        let busy = profile.levels(row, *until).map(|[busy]| (1e3 * busy / used.len() as f64).round() / 1e3);
        Some(json!({ "processors": [used.first()?, used.last()?], "busy": Vec::from_iter(busy) }))
    };
    let columns = Vec::from_iter((0..profile.rows()).filter_map(column));
    format!("{}\n", json!({ "profile": { "step": profile.step(), "columns": columns } }))
}

fn symbol(busy: f64, processors: f64) -> char {
    // The levels are rounded, and exactly three quarters must not come out as less.
    let quarter = (4.0 * busy / processors + 1e-9) as usize;
    if processors == 0.0 { ' ' } else { SYMBOLS[quarter.min(SYMBOLS.len() - 1)] }
}

//! A sweep's results for other programs: JSON and CSV.

use super::Findings;
use crate::report::text::printable;
use crate::sweep::fit::{Fit, Law};
use crate::sweep::{self, PROCESSORS, Point};
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

/// Columns that hold no more of an error than a table needs.
const LEFT_OUT_OF_CSV: [&str; 6] = [
    "error.severity",
    "error.file",
    "baseline_error.severity",
    "baseline_error.file",
    "error.column",
    "baseline_error.column",
];

impl Findings<'_> {
    /// For each point, its statistics with what the sweep adds to them.
    fn objects(&self) -> impl Iterator<Item = Value> {
        let mut fitted: Vec<&[Fit]> = vec![&[]; self.points.len()];
        for (series, fits) in self.scaling.iter().flat_map(|scaling| &scaling.series).zip(&self.fits) {
            series.members.iter().for_each(|&member| fitted[member] = fits);
        }
        self.points.iter().zip(&self.outputs).zip(fitted).map(|((point, output), fitted)| {
            let mut object = json!({ "settings": settings(point), "processors": point.processors });
            object
                .as_object_mut()
                .expect("it is one")
                .extend(point.statistics.as_object().cloned().unwrap_or_default());
            object["output"] = json!(output);
            for fit in fitted {
                let law = if fit.law == Law::Amdahl { "amdahl" } else { "gustafson" };
                let [fraction, misfit] = [fit.serial_fraction, fit.misfit].map(|it| (it * 1e6).round() / 1e6);
                object[law] = json!({ "serial_fraction": fraction, "misfit": misfit });
            }
            for (key, failure) in [("error", &point.failure), ("baseline_error", &point.baseline_failure)] {
                failure.iter().for_each(|failure| object[key] = failure.diagnostic.clone());
            }
            object
        })
    }

    /// An array, with a line for each point.
    pub fn json(&self) -> String {
        format!("[\n{}\n]\n", Vec::from_iter(self.objects().map(|object| object.to_string())).join(",\n"))
    }

    /// A column for each setting, and for each figure that JSON has outside a list. A failed point has no figures.
    pub fn csv(&self) -> String {
        let mut rows = Vec::new();
        for (point, object) in self.points.iter().zip(self.objects()) {
            let mut row = Map::new();
            flatten("", object, &mut row);
            row.retain(|key, _| !key.starts_with("settings.") && !LEFT_OUT_OF_CSV.contains(&key.as_str()));
            let is_kept = |key: &str| key == "status" || key == "processors" || key.starts_with("error.");
            row.retain(|key, _| point.failure.is_none() || is_kept(key));
            rows.push(row);
        }
        let mut columns: IndexSet<&str> = rows.iter().flat_map(Map::keys).map(String::as_str).collect();
        columns.sort_by_key(|key| key.contains("error."));
        let names = Vec::from_iter(sweep::names(self.points).into_iter().filter(|&name| name != PROCESSORS));
        let title =
            |&name: &&str| as_text(&if columns.contains(name) { format!("const.{name}") } else { name.to_owned() });
        let mut records =
            vec![Vec::from_iter(names.iter().map(title).chain(columns.iter().map(|&key| key.to_owned())))];
        for (point, row) in self.points.iter().zip(&rows) {
            let settings = names.iter().map(|name| cell(&point.setting(name).map(value).unwrap_or_default()));
            let figures = columns.iter().map(|&key| row.get(key).map(cell).unwrap_or_default());
            records.push(settings.chain(figures).collect());
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        records.iter().try_for_each(|record| writer.write_record(record)).expect("the records are of one length");
        String::from_utf8(writer.into_inner().expect("writing to memory cannot fail")).expect("the cells are text")
    }
}

fn settings(point: &Point) -> Map<String, Value> {
    point.settings.iter().map(|setting| (setting.name.clone(), value(&setting.value))).collect()
}

/// A number, if that is what it is.
fn value(text: &str) -> Value {
    text.parse().map_or_else(|_| text.into(), Value::Number)
}

/// Names what is inside an object by its path, as in `memory.bus.BR`.
fn flatten(path: &str, value: Value, row: &mut Map<String, Value>) {
    match value {
        Value::Object(object) => {
            let dot = if path.is_empty() { "" } else { "." };
            object.into_iter().for_each(|(key, value)| flatten(&format!("{path}{dot}{key}"), value, row))
        }
        Value::Array(_) => {}
        value => _ = row.insert(path.to_owned(), value),
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => as_text(text),
        _ => value.to_string(),
    }
}

/// A spreadsheet would work out a cell that starts like a formula. An apostrophe tells it not to.
fn as_text(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

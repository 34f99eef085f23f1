//! The registers and the memory at the end of a run of assembly.

use crate::ir::{Word, op};
use crate::isa::pipeline::record::Record;
use crate::isa::{Executable, Shown};
use serde_json::{Map, Value, json};

const VALUES_IN_A_ROW: usize = 8;

/// A word has no type. But taken for an integer a real is enormous, unless it is 0 or has all but vanished.
pub(super) fn is_real(word: Word) -> bool {
    word.unsigned_abs() >= 1 << 52
}

fn value(word: Word, is_real: bool) -> Value {
    match op::to_real(word) {
        _ if !is_real => word.into(),
        real if real.is_finite() => real.into(),
        real => real.to_string().into(),
    }
}

/// A run that has failed shows its memory, and no registers.
fn entries<'a>(executable: &'a Executable, record: &'a Record) -> impl Iterator<Item = (&'a str, Shown, Vec<Value>)> {
    record.shown.iter().map(|(&position, words)| {
        let (name, shown) = &executable.shown[position as usize];
        // A zero among reals is one of them.
        let has_reals = words.iter().any(|&word| is_real(word));
        let show = |&word: &Word| match *shown {
            Shown::Scalar { is_real } => value(word, is_real),
            _ => value(word, is_real(word) || (word == 0 && has_reals)),
        };
        (&**name, *shown, words.iter().map(show).collect())
    })
}

pub fn json(executable: &Executable, record: &Record) -> Value {
    let (mut registers, mut memory) = (Map::new(), Map::new());
    for (name, shown, mut values) in entries(executable, record) {
        match shown {
            Shown::Scalar { .. } => registers.insert(name.to_owned(), values.remove(0)),
            Shown::Vector(_) | Shown::Mask => registers.insert(name.to_owned(), values.into()),
            Shown::Words { .. } => memory.insert(name.to_owned(), values.into()),
        };
    }
    json!({ "registers": registers, "memory": memory })
}

pub fn text(executable: &Executable, record: &Record) -> String {
    let mut rows: Vec<(String, String)> = Vec::new();
    for (name, shown, values) in entries(executable, record) {
        let values: Vec<String> =
            values.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).collect();
        let width = values.iter().map(String::len).max().unwrap_or(0);
        let label = |at: usize| match shown {
            _ if at == 0 => name.to_owned(),
            Shown::Words { .. } => format!("{name}+{at}"),
            _ => format!("{name}[{at}]"),
        };
        match shown {
            Shown::Mask => rows.push((label(0), values.concat())),
            _ if values.is_empty() => rows.push((label(0), "nothing".to_owned())),
            _ if values.len() > VALUES_IN_A_ROW && values.iter().all(|it| *it == values[0]) => {
                rows.push((label(0), format!("{}, {} times", values[0], values.len())))
            }
            _ => rows.extend(values.chunks(VALUES_IN_A_ROW).enumerate().map(|(row, values)| {
                let cells: Vec<String> = values.iter().map(|it| format!("{it:>width$}")).collect();
                (label(row * VALUES_IN_A_ROW), cells.join("  "))
            })),
        }
        if let Shown::Words { words, all, .. } = shown
            && words < all
        {
            rows.push((label(words as usize), format!("and {} more", all - words)));
        }
    }
    super::text::table(&Vec::from_iter(rows.iter().map(|(label, values)| (label.as_str(), values.clone()))))
}

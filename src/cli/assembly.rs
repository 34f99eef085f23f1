//! The commands' dealings with `.s` files, and with `--timing` and `--dump`.

use super::arguments::{Format, Machine, Run};
use super::console::Console;
use super::{Done, read_source};
use crate::compile::Wishes;
use crate::compile::assembly::{self, Assembled, is_assembly};
use crate::isa::Executable;
use crate::isa::pipeline::record::Record;
use crate::report::{dump, timing};
use crate::run::Statistics;
use crate::source::Sources;
use serde_json::json;
use std::path::Path;

pub fn load(path: &Path, machine: &Machine, wishes: &Wishes, console: &mut Console) -> Done<Assembled> {
    let (text, mut sources) = (read_source(path).map_err(|message| console.refuse(message))?, Sources::default());
    let assembled = assembly::assemble(&mut sources, &path.display().to_string(), &text, &machine.options(), wishes);
    console.sources = sources;
    let assembled = assembled.map_err(|errors| console.errors(&errors))?;
    console.warnings(&assembled.warnings);
    Ok(assembled)
}

/// Shows what `--timing` and `--dump` ask for.
pub fn show(arguments: &Run, executable: &Executable, figures: &Statistics, console: &Console) {
    let (Statistics::Model(figures), nothing) = (figures, Record::default()) else { return };
    let (record, is_json) = (figures.vector.as_ref().map_or(&nothing, |it| &it.record), console.format == Format::Json);
    if arguments.timing {
        let table =
            timing::Table::new(&record.timetable, executable, &console.sources, is_assembly(&arguments.build.file));
        console.remark(&match is_json {
            true => format!("{}\n", json!({ "timing": table })),
            false => format!("\n{}", table.text(console.colours_remarks())),
        });
    }
    if arguments.dump.is_some() {
        console.remark(&match is_json {
            true => format!("{}\n", dump::json(executable, record)),
            false => format!("\n{}", dump::text(executable, record)),
        });
    }
}

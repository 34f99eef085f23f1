//! `mpas run --timing` and `--dump`

use super::arguments::Run;
use crate::cli::arguments::Format;
use crate::cli::console::Console;
use crate::compile::assembly::is_assembly;
use crate::isa::Executable;
use crate::isa::pipeline::record::Record;
use crate::report::{dump, timing};
use crate::run::Statistics;
use serde_json::json;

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

//! `mpas cache`

use super::arguments::{Format, Machine};
use super::console::Console;
use super::{Done, Failure, input, load, outputs};
use crate::compile::holds_program;
use crate::diagnostic::list;
use crate::limits;
use crate::machine::coherence::protocol::Protocol;
use crate::machine::coherence::trace::{Replay, Trace};
use crate::machine::memory::Figures;
use crate::report::statistics::Status;
use crate::report::{memory, trace};
use crate::runtime::headroom::Growth;
use crate::source::Origin;
use clap::Args;
use std::path::PathBuf;
use strum::IntoEnumIterator;

/// So many rows are printed at a time.
const BATCH: usize = 1024;

#[derive(Args)]
pub struct Cache {
    /// A file with one access a line
    trace: PathBuf,
    #[arg(long, value_name = "NAME", help = protocol_help())]
    protocol: Option<String>,
    /// Print only the totals
    #[arg(long)]
    summary: bool,
    /// Write the totals here as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

fn protocol_help() -> String {
    let snooping = Protocol::iter().filter(|it| !it.needs_network());
    format!("Override COHERENCE: {}", list(&Vec::from_iter(snooping.map(|it| it.to_string().to_lowercase())), "or"))
}

pub fn run(arguments: &Cache, console: &mut Console) -> Done {
    outputs::check(&[("--stats", &arguments.stats)], [&arguments.trace], console)?;
    if holds_program(&arguments.trace) {
        let hint = "`mpas run --set 'CACHE ON'` gives a program's misses";
        return Err(console.refuse(format!("`mpas cache` takes a trace of accesses; {hint}")));
    } else if arguments.protocol.as_ref().is_some_and(|names| names.contains(',')) {
        return Err(console.refuse("--protocol takes one name; run the trace once for each"));
    }
    let mut options = arguments.machine.options();
    options.directives.insert(0, ("--set".to_owned(), "CACHE ON".to_owned()));
    options
        .directives
        .extend(arguments.protocol.iter().map(|name| ("--protocol".to_owned(), format!("COHERENCE {name}"))));
    let machine = load::bare_machine(&options, console)?;
    let (levels, protocol) = (machine.cache_levels(), machine.protocol());
    if levels.is_empty() {
        return Err(console.refuse("a trace needs caches, and this machine has CACHE OFF"));
    }
    let text =
        input::at_most(Some(&arguments.trace), limits::TRACE_BYTES, "a trace").map_err(|it| console.refuse(it))?;
    let trace = Trace::read(console.sources.add(&arguments.trace.display().to_string(), Origin::File, &text));
    let trace = trace.map_err(|error| console.errors(&[error]))?;

    let (mut replay, mut growth) = (Replay::new(&trace, levels.clone(), protocol), Growth::new(limits::CACHE_BYTES));
    let (is_json, table) = (console.format == Format::Json, trace::Table::new(&trace, replay.last));
    console.print(&match (is_json, arguments.summary) {
        (true, _) => format!("{{\"protocol\":\"{protocol}\",\"processors\":{:?},\"accesses\":[", trace.processors),
        (false, true) => String::new(),
        (false, false) => table.heading(),
    })?;
    let mut separator = "";
    for batch in trace.entries.chunks(BATCH) {
        let mut rows = String::new();
        for &entry in batch {
            replay.step(entry);
            if is_json && !arguments.summary {
                rows = rows + std::mem::replace(&mut separator, ",") + "\n" + &trace::json_row(entry, &replay);
            } else if !arguments.summary {
                rows += &table.row(entry, &replay);
            }
        }
        console.print(&rows)?;
        if !growth.allows(replay.caches.bytes()) {
            console.refuse(format!("out of memory for the record of the caches, at line {}", batch[0].line));
            return Err(Failure::Run);
        }
    }

    let writes = trace.entries.iter().filter(|entry| entry.is_write).count() as u64;
    let figures = Figures {
        protocol,
        levels,
        reads: trace.entries.len() as u64 - writes,
        writes,
        total: replay.total[0],
        words_left_dirty: replay.caches.dirty_words(),
        false_broadcasts: replay.caches.false_broadcasts().flatten().map(|(_, count)| count).sum(),
        ..Figures::default()
    };
    let object = serde_json::json!({ "status": Status::Ok, "memory": memory::totals_json(&figures) });
    outputs::write(&arguments.stats, || format!("{object}\n"), console)?;
    console.print(&match is_json {
        true => format!("],\n\"memory\":{}}}\n", memory::totals_json(&figures)),
        false => format!("{}{}", if arguments.summary { "" } else { "\n" }, trace::totals(&figures)),
    })
}

//! `mpas loops`

use super::arguments::{Build, Format};
use super::console::Console;
use super::{Done, load, outputs};
use crate::compile::Destination;
use crate::report::{self, html::loops::Report};
use crate::transform::Level;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Loops {
    /// Show the straight-line code too: its dependences, and how short its critical path can be made
    #[arg(long)]
    blocks: bool,
    /// Plan for the modelled machine without a vector unit: the rewrites for its caches or its processors alone
    #[arg(long, conflicts_with = "native")]
    no_vectors: bool,
    /// Write a page here, with each nest's dependence graph, iteration space and timing chart
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    build: Build,
}

pub fn loops(Loops { build, blocks: with_blocks, no_vectors, html }: &Loops, console: &mut Console) -> Done {
    let destination = build.destination().map_err(|message| console.refuse(message))?;
    outputs::check(&[("--html", html)], [&build.file], console)?;
    let mut checked = load::to_build(build, console)?;
    checked.machine.vector.take_if(|_| *no_vectors);
    let lacks_unit = !no_vectors && checked.suppose_vector_unit(destination);
    let blocks = with_blocks.then(|| checked.blocks(destination, build.level()));
    let (nests, sources) = (checked.optimise(destination, build.level()), &console.sources);
    if html.is_some() {
        let executable = (destination == Destination::Model).then(|| checked.lower(destination, Level::AsWritten));
        let target = match destination {
            Destination::Model if lacks_unit => "the default vector unit, which VECTOR ON would give this machine",
            Destination::Model => "the modelled machine",
            Destination::Host(_) => "this computer",
        };
        let report = Report { nests: &nests, sources, executable: executable.as_ref(), target };
        outputs::write(html, || report.page(&build.file.display().to_string()), console)?;
    }
    match (console.format, &blocks) {
        (Format::Json, None) => return console.print(&report::loops::json(&nests, sources)),
        (Format::Json, Some(blocks)) => return console.print(&report::loops::blocks::json(&nests, blocks, sources)),
        (Format::Dot, None) => return console.print(&report::loops::dot(&nests, sources)),
        (Format::Dot, Some(blocks)) => return console.print(&report::loops::blocks::dot(&nests, blocks, sources)),
        (Format::Text | Format::Csv, _) => {}
    }
    let mut text = report::loops::text(&nests, &console.sources, console.colours_output());
    if lacks_unit && !nests.is_empty() {
        text += "\nThis machine has no vector unit, so the plan is for the default one.\n";
        text += "To run it that way, add `VECTOR ON;` after the program's heading.\n";
        if checked.machine.caches.first().is_some() || checked.choices.auto_parallel {
            text += "For the plan that runs on this machine as it is, give `--no-vectors`.\n";
        }
    }
    if let Some(blocks) = &blocks {
        text = text + "\n" + &report::loops::blocks::text(blocks, &console.sources, console.colours_output());
    }
    console.print(&text)
}

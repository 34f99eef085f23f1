//! `mpas debug`

use super::arguments::{Build, binding};
use super::console::Console;
use super::load::{SourceFile, find_unit};
use super::{Done, Failure, terminal};
use crate::compile::Destination;
use crate::compile::assembly::is_assembly;
use crate::debugger::{self, Setup, Terminal};
use clap::Args;
use std::io::{self, BufWriter, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Args)]
#[command(mut_args = |arg| match arg.get_id().as_str() {
    "native" | "simd" | "threads" => arg.hide(true),
    _ => arg,
})]
pub struct Debug {
    /// What the program reads, as INPUT = FILE sets it
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Bind a file in the program's heading to a file of yours
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = binding)]
    files: Vec<(String, PathBuf)>,
    #[command(flatten)]
    build: Build,
}

pub fn debug(Debug { input, files, build }: &Debug, console: &mut Console) -> Done {
    if is_assembly(&build.file) {
        let advice =
            "`mpas run` takes --dump to show its registers and memory, and --timing for its vector instructions";
        let file = build.file.display();
        return Err(
            console.refuse(format!("{file} is assembly, and `mpas debug` steps through Multi-Pascal; {advice}"))
        );
    } else if build.destination() != Ok(Destination::Model) {
        return Err(console.refuse("`mpas debug` runs a program on the modelled machine, not with --native"));
    }
    let (file, options) = (SourceFile::read(&build.file, console)?, build.machine.options());
    file.check(&options, console)?;

    let ctrl_c = Arc::new(AtomicBool::new(false));
    let pressed = ctrl_c.clone();
    // If the last Ctrl-C has not been heeded, the debugger is blocked on a pipe, and a second one ends it.
    let _ = ctrlc::set_handler(move || {
        if pressed.swap(true, Relaxed) {
            std::process::exit(Failure::Run as i32)
        }
    });
    let setup = Setup {
        path: &build.file,
        text: &file.text,
        find_unit: &|name| find_unit(&build.file, name),
        options,
        choices: build.choices(),
        level: build.level(),
        input: input.clone(),
        files,
        has_colour: console.colours_output(),
        ctrl_c: &ctrl_c,
    };
    let screen = if io::stdout().is_terminal() { terminal::output() } else { Box::new(BufWriter::new(io::stdout())) };
    debugger::debug(setup, Terminal::standard(screen)).map_err(|message| console.refuse(message))
}

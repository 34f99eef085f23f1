//! The `mpas` command. Nothing else prints or exits.

mod arguments;
mod assembly;
mod baseline;
mod cache;
mod charts;
mod completions;
mod console;
mod copies;
mod debug;
#[cfg(test)]
mod examples;
mod explore;
mod fmt;
mod input;
mod loops;
mod lsp;
mod outputs;
mod progress;
mod run;
mod sweep;
mod terminal;
mod tips;
mod watchdog;

use crate::compile::assembly::is_assembly;
use crate::compile::{self, Checked, Destination};
use crate::engine::jit::Jit;
use crate::engine::simd::Simd;
use crate::machine::description::Description;
use crate::runtime::memory::Memory;
use crate::source::Sources;
use crate::{ir, isa, limits, report};
use arguments::{Build, Cli, Command, Format, Machine, Stage};
use clap::Parser;
use console::Console;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

/// Why a command failed, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    Source = 1,
    /// A wrong call, or a file that cannot be read or written.
    Call = 2,
    /// A run-time error, a deadlock or a limit.
    Run = 3,
}

type Done<T = ()> = Result<T, Failure>;

/// For a command that needs only a machine.
const NO_PROGRAM: &[u8] = b"PROGRAM none; BEGIN END.";

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| tips::improve(error).exit());
    let mut console = Console::new(&cli);
    // The main thread's stack is too small for a deeply nested program on some systems.
    let thread = std::thread::Builder::new().stack_size(limits::THREAD_STACK_BYTES);
    let done = std::thread::scope(|scope| {
        let worker = thread.spawn_scoped(scope, || command(&cli.command, &mut console))?;
        Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let done = done.unwrap_or_else(|error: std::io::Error| {
        console.refuse(format!("there is not enough memory to start: {error}"));
        Err(Failure::Run)
    });
    ExitCode::from(done.map_or_else(|failure| failure as u8, |()| 0))
}

fn command(command: &Command, console: &mut Console) -> Done {
    match command {
        _ if console.format == Format::Csv && !matches!(command, Command::Sweep(_)) => {
            Err(console.refuse("only `mpas sweep` has `--format csv`"))
        }
        Command::Loops(arguments) => loops::loops(arguments, console),
        _ if console.format == Format::Dot => Err(console.refuse("only `mpas loops` has `--format dot`")),
        Command::Run(arguments) => run::run(arguments, console),
        Command::Sweep(arguments) => sweep::sweep(arguments, console),
        Command::Cache(arguments) => cache::run(arguments, console),
        Command::Debug(arguments) => debug::debug(arguments, console),
        Command::Explore(arguments) => explore::explore(arguments, console),
        Command::Lsp(_) => lsp::lsp(console),
        Command::Fmt(arguments) => fmt::fmt(arguments, console),
        Command::Check { file, machine } => {
            console.diagnostics_are_output = console.format == Format::Json;
            machine_of(file, machine, console).map(drop)
        }
        Command::Emit { build, stage } => emit(build, *stage, console),
        Command::Machine { file, machine } => {
            let machine = match file {
                Some(file) => machine_of(file, machine, console)?,
                None => analyse(Path::new("-"), NO_PROGRAM, &machine.options(), console)?.machine,
            };
            let describe = if console.format == Format::Json { report::machine::json } else { report::machine::text };
            console.print(&describe(&machine))
        }
        Command::Completions(arguments) => completions::print(arguments, console),
        Command::Explain { code } => console.print(&code.map_or_else(report::explain::list, report::explain::text)),
    }
}

fn read_source(path: &Path) -> Result<Vec<u8>, String> {
    read_at_most(path, limits::SOURCE_BYTES, "a source file")
}

fn read_at_most(path: &Path, bytes: u64, what: &str) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(bytes + 1).read_to_end(&mut text));
    match read.map_err(|error| format!("cannot read {}: {error}", path.display()))? as u64 {
        length if length <= bytes => Ok(text),
        _ => Err(format!("{} is larger than the limit of {} MiB for {what}", path.display(), bytes >> 20)),
    }
}

/// A unit is beside the program, in a file of its name in any letter case.
fn find_unit(program: &Path, name: &str) -> Result<Option<(String, Vec<u8>)>, String> {
    let folder = program.parent().unwrap_or(Path::new(""));
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    let wanted = compile::EXTENSIONS.map(|extension| format!("{name}.{extension}"));
    let found = wanted.iter().find_map(|wanted| names.iter().find(|file| file.eq_ignore_ascii_case(wanted)));
    found.map(|file| folder.join(file)).map(|path| Ok((path.display().to_string(), read_source(&path)?))).transpose()
}

fn load(path: &Path, machine: &Machine, console: &mut Console) -> Done<Checked> {
    let text = read_source(path).map_err(|message| console.refuse(message))?;
    analyse(path, &text, &machine.options(), console)
}

/// Checks a program or a file of assembly.
fn machine_of(path: &Path, machine: &Machine, console: &mut Console) -> Done<Description> {
    match is_assembly(path) {
        true => Ok(assembly::load(path, machine, &Default::default(), console)?.machine),
        false => Ok(load(path, machine, console)?.machine),
    }
}

fn load_to_build(build: &Build, console: &mut Console) -> Done<Checked> {
    if is_assembly(&build.file) {
        return Err(
            console.refuse("assembly runs as written, with no plan for its loops; `mpas run --timing` times them")
        );
    }
    Ok(Checked { choices: build.choices(), ..load(&build.file, &build.machine, console)? })
}

fn analyse(path: &Path, text: &[u8], options: &compile::Options, console: &mut Console) -> Done<Checked> {
    let mut sources = Sources::default();
    let checked =
        compile::analyse(&mut sources, &path.display().to_string(), text, &|name| find_unit(path, name), options);
    console.sources = sources;
    let checked = checked.map_err(|errors| console.errors(&errors))?;
    console.warnings(&checked.warnings);
    Ok(checked)
}

fn emit(build: &Build, stage: Stage, console: &mut Console) -> Done {
    let destination = build.destination().map_err(|message| console.refuse(message))?;
    let clif = |executable: &isa::Executable, console: &Console| {
        let memory = Memory::new(executable)
            .map_err(|_| console.refuse("there is not enough memory for the program's variables"))?;
        let simd = if let Destination::Host(simd) = destination { simd } else { Simd::Portable };
        Ok(Jit::new(executable, &memory, simd).map_err(|message| console.refuse(message))?.listing())
    };
    if is_assembly(&build.file) {
        if !matches!((stage, destination), (Stage::Clif, Destination::Model)) {
            return Err(console.refuse("this is assembly already; it has only `--as clif`, without --native"));
        }
        let assembled = assembly::load(&build.file, &build.machine, &Default::default(), console)?;
        return console.print(&clif(&assembled.executable, console)?);
    }
    let mut checked = load_to_build(build, console)?;
    let (executable, directives) = (checked.build(destination, build.level()), checked.machine.changed_directives());
    let text = match stage {
        Stage::Source => ir::print::program(&checked.program, &directives),
        Stage::Asm => {
            let directives = checked.machine.directives_from(&Description::for_assembly());
            isa::print::executable(&executable, &directives, &console.sources)
        }
        Stage::Clif => clif(&executable, console)?,
    };
    console.print(&text)
}

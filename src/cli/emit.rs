//! `mpas emit`

use super::arguments::Build;
use super::console::Console;
use super::{Done, load};
use crate::compile::assembly::is_assembly;
use crate::compile::{Destination, Wishes};
use crate::engine::jit::Jit;
use crate::isa::Executable;
use crate::isa::Simd;
use crate::machine::description::Description;
use crate::runtime::memory::Memory;
use crate::{ir, isa};
use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Emit {
    /// What to print
    #[arg(long = "as", value_enum, value_name = "STAGE")]
    stage: Stage,
    #[command(flatten)]
    build: Build,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// The program after its loops have been rewritten, as valid source
    Source,
    /// The instructions
    Asm,
    /// Cranelift's IR
    Clif,
}

pub fn emit(Emit { stage, build }: &Emit, console: &mut Console) -> Done {
    let destination = build.destination().map_err(|message| console.refuse(message))?;
    if is_assembly(&build.file) {
        if !matches!(stage, Stage::Clif) {
            return Err(console.refuse(
                "this is assembly already, and has only `--as clif`; \
                 `mpas check FILE` checks it, and `mpas run FILE --timing` shows its cycles",
            ));
        }
        let assembled = load::assembly(&build.file, &build.machine.options(), &Wishes::default(), console)?;
        return console.print(&clif(&assembled.executable, destination, console)?);
    }
    let mut checked = load::to_build(build, console)?;
    let executable = checked.build(destination, build.level());
    console.print(&match stage {
        Stage::Source => ir::print::program(&checked.program, &checked.machine.changed_directives()),
        Stage::Asm => {
            let directives = checked.machine.directives_from(&Description::for_assembly());
            isa::print::executable(&executable, &directives, &console.sources)
        }
        Stage::Clif => clif(&executable, destination, console)?,
    })
}

fn clif(executable: &Executable, destination: Destination, console: &Console) -> Done<String> {
    let memory = Memory::new(executable)
        .map_err(|_| console.refuse("there is not enough memory for the program's variables"))?;
    let simd = if let Destination::Host(simd) = destination { simd } else { Simd::Portable };
    Ok(Jit::new(executable, &memory, simd).map_err(|message| console.refuse(message))?.listing())
}

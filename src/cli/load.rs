//! From the name of a file to a checked program, with its errors and warnings on the console.

use super::arguments::Build;
use super::console::Console;
use super::{Done, input};
use crate::compile::assembly::{self, Assembled, is_assembly};
use crate::compile::{self, Checked, Options, Wishes};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::machine::description::Description;
use crate::source::Sources;
use std::path::Path;

type Compiled<T> = Result<T, Vec<Diagnostic>>;

/// A program, or a file of assembly. It is read once, however often it is compiled.
pub struct SourceFile<'a> {
    path: &'a Path,
    pub text: Vec<u8>,
}

impl<'a> SourceFile<'a> {
    pub fn read(path: &'a Path, console: &Console) -> Done<SourceFile<'a>> {
        Ok(SourceFile { path, text: read_source(Some(path)).map_err(|message| console.refuse(message))? })
    }

    pub fn analyse(&self, options: &Options, sources: &mut Sources) -> Compiled<Checked> {
        let find_unit = |name: &str| find_unit(self.path, name);
        compile::analyse(sources, &self.path.display().to_string(), &self.text, &find_unit, options)
    }

    pub fn assemble(&self, options: &Options, wishes: &Wishes, sources: &mut Sources) -> Compiled<Assembled> {
        assembly::assemble(sources, &self.path.display().to_string(), &self.text, options, wishes)
    }

    /// Checks either kind of file. Gives its machine and its warnings.
    pub fn machine(&self, options: &Options, sources: &mut Sources) -> Compiled<(Description, Vec<Diagnostic>)> {
        match is_assembly(self.path) {
            true => self.assemble(options, &Wishes::default(), sources).map(|it| (it.machine, it.warnings)),
            false => self.analyse(options, sources).map(|it| (it.machine, it.warnings)),
        }
    }

    /// As [`SourceFile::machine`], with the diagnostics shown.
    pub fn check(&self, options: &Options, console: &mut Console) -> Done<Description> {
        let (machine, warnings) = self.machine(options, &mut console.sources).map_err(|it| console.errors(&it))?;
        console.warnings(&warnings);
        Ok(machine)
    }
}

pub fn program(path: &Path, options: &Options, console: &mut Console) -> Done<Checked> {
    let checked = SourceFile::read(path, console)?.analyse(options, &mut console.sources);
    checked.map_err(|errors| console.errors(&errors)).inspect(|it| console.warnings(&it.warnings))
}

pub fn assembly(path: &Path, options: &Options, wishes: &Wishes, console: &mut Console) -> Done<Assembled> {
    let assembled = SourceFile::read(path, console)?.assemble(options, wishes, &mut console.sources);
    assembled.map_err(|errors| console.errors(&errors)).inspect(|it| console.warnings(&it.warnings))
}

/// A program whose loops are to be planned.
pub fn to_build(build: &Build, console: &mut Console) -> Done<Checked> {
    if is_assembly(&build.file) {
        return Err(console.refuse(
            "assembly runs as written, so its loops have no plan; `mpas run FILE --timing` shows their cycles",
        ));
    }
    Ok(Checked { choices: build.choices(), ..program(&build.file, &build.machine.options(), console)? })
}

pub fn machine(path: &Path, options: &Options, console: &mut Console) -> Done<Description> {
    SourceFile::read(path, console)?.check(options, console)
}

/// The machine that the options alone describe.
pub fn bare_machine(options: &Options, console: &mut Console) -> Done<Description> {
    SourceFile { path: Path::new("-"), text: b"PROGRAM none; BEGIN END.".to_vec() }.check(options, console)
}

/// From a file, or else from standard input.
pub fn read_source(path: Option<&Path>) -> Result<Vec<u8>, String> {
    input::at_most(path, limits::SOURCE_BYTES, "a source file")
}

/// A unit is beside the program, in a file of its name in any letter case.
pub fn find_unit(program: &Path, name: &str) -> Result<Option<(String, Vec<u8>)>, String> {
    let folder = program.parent().unwrap_or(Path::new(""));
    let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    let wanted = compile::EXTENSIONS.map(|extension| format!("{name}.{extension}"));
    let found = wanted.iter().find_map(|wanted| names.iter().find(|file| file.eq_ignore_ascii_case(wanted)));
    let Some(path) = found.map(|file| folder.join(file)) else { return Ok(None) };
    Ok(Some((path.display().to_string(), read_source(Some(&path))?)))
}

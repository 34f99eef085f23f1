//! INPUT and OUTPUT: the files that take the place of the terminal for the program.

use super::Reply;
use super::session::Session;
use crate::compile::holds_program;
use crate::runtime::files::{Input, Output};
use crate::runtime::paths::{STANDARD_INPUT, is_same_file};
use crate::source::Origin;
use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

impl Session<'_> {
    pub fn set_input(&mut self, path: Option<PathBuf>) -> Reply {
        // To try a named pipe would use it up.
        if let Some(path) = path.as_deref().filter(|path| path.is_file() || path.is_dir() || !path.exists()) {
            open(path)?;
        }
        self.setup.input = path;
        Ok(format!("From the next RUN, the program reads {}.\n", self.input_name()))
    }

    pub fn set_output(&mut self, path: Option<PathBuf>) -> Reply {
        path.iter().try_for_each(|path| self.may_overwrite(path))?;
        self.settings.output = path;
        Ok(format!("From the next RUN, the program writes {}.\n", self.output_name()))
    }

    pub fn input_name(&self) -> String {
        self.setup.input.as_ref().map_or("the standard input".to_owned(), |path| path.display().to_string())
    }

    pub fn output_name(&self) -> String {
        self.settings.output.as_ref().map_or("the standard output".to_owned(), |path| path.display().to_string())
    }

    pub fn open_input(&self) -> Reply<Input<'static>> {
        let Some(path) = &self.setup.input else { return Ok(self.terminal.input()) };
        Ok(Box::new(BufReader::new(open(path)?)))
    }

    pub fn open_output(&self) -> Reply<Output<'static>> {
        let Some(path) = &self.settings.output else { return Ok(Box::new(self.terminal.clone())) };
        self.may_overwrite(path)?;
        let file = File::create(path).map_err(|error| format!("Cannot write {}: {error}.", path.display()))?;
        Ok(Box::new(BufWriter::new(file)))
    }

    fn may_overwrite(&self, output: &Path) -> Reply<()> {
        let sources = self.compiled.sources.all().iter().filter(|source| source.origin == Origin::File);
        let data = self.setup.files.iter().map(|(_, path)| path).chain(&self.setup.input).map(PathBuf::as_path);
        let mut used = sources.map(|source| Path::new(&source.name)).chain(data).chain([Path::new(STANDARD_INPUT)]);
        if used.any(|used| is_same_file(used, output)) {
            Err(format!("OUTPUT would overwrite {}, which the run uses.", output.display()))
        } else if holds_program(output) {
            Err(format!("OUTPUT would overwrite {}, which is a program or a unit.", output.display()))
        } else {
            Ok(())
        }
    }
}

fn open(path: &Path) -> Reply<File> {
    let file = if path.is_dir() { Err(io::Error::other("it is a folder")) } else { File::open(path) };
    file.map_err(|error| format!("Cannot read {}: {error}.", path.display()))
}

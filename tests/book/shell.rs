//! Runs the commands of one page, in a folder of their own.

use super::page::{read, repository};
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Shell {
    folder: TempDir,
    /// The exit status of the last command.
    pub status: i32,
}

impl Shell {
    pub fn new() -> Shell {
        Shell { folder: TempDir::new().unwrap(), status: 0 }
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), String> {
        let path = self.path(name)?;
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).map_err(|it| it.to_string())
    }

    /// Gives what a terminal would show, but for what is typed.
    pub fn run(&mut self, line: &str, typed: &str) -> Result<String, String> {
        let words = shlex::split(line).ok_or("a quote is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        words.iter().for_each(|word| self.fetch(word));
        let status = std::mem::take(&mut self.status);
        match words[..] {
            ["echo", "$?"] => Ok(format!("{status}\n")),
            ["cat", name] => read(&self.path(name)?).map_err(|error| format!("{name}: {error}")),
            ["mpas", ref arguments @ ..] if !words.contains(&"|") => self.mpas(arguments, typed),
            _ => Err("a transcript may have only `mpas`, `cat FILE` and `echo $?`, and no pipe".to_owned()),
        }
    }

    fn mpas(&mut self, mut arguments: &[&str], typed: &str) -> Result<String, String> {
        let (mut keyboard, mut screen) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        keyboard.write_all(typed.as_bytes()).and_then(|()| keyboard.rewind()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_mpas"));
        command.current_dir(self.folder.path()).stdin(keyboard);
        command.stdout(screen.try_clone().unwrap()).stderr(screen.try_clone().unwrap());
        while let [before @ .., sign @ ("<" | ">"), name] = arguments {
            let refusal = |error| format!("{name}: {error}");
            match *sign {
                "<" => command.stdin(File::open(self.path(name)?).map_err(refusal)?),
                _ => command.stdout(File::create(self.path(name)?).map_err(refusal)?),
            };
            arguments = before;
        }
        self.status = command.args(arguments).status().unwrap().code().ok_or("it was killed")?;
        let mut shown = String::new();
        screen.rewind().and_then(|()| screen.read_to_string(&mut shown)).map_err(|it| it.to_string())?;
        Ok(shown)
    }

    fn path(&self, name: &str) -> Result<PathBuf, String> {
        let is_inside = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        is_inside.then(|| self.folder.path().join(name)).ok_or(format!("{name} is outside the page's folder"))
    }

    /// Copies in the file or the folder of the repository that a word names, so that no command can change that.
    fn fetch(&self, word: &str) {
        let (source, is_example) =
            (repository().join(word), word.starts_with("programs") || word.starts_with("stdlib"));
        if !is_example || self.path(word).is_ok_and(|copy| copy.is_file()) {
        } else if let Ok(entries) = fs::read_dir(&source) {
            entries.for_each(|entry| self.fetch(&format!("{word}/{}", entry.unwrap().file_name().display())));
        } else if let Ok(text) = read(&source) {
            self.write(word, &text).unwrap();
        }
    }
}

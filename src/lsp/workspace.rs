//! The open documents, and the files beside them. Each is known by its *name*: its path, or else its URI.

use super::texts::{Texts, saved};
use crate::check::Survey;
use crate::compile::{self, Checked, UnitFinder};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::{Sources, Span};
use crate::syntax::unit_name;
use lsp_types::Url;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// Reads the unit of some name from beside a file, as a [`UnitFinder`] does.
pub type UnitReader = fn(&Path, &str) -> Result<Option<(String, Vec<u8>)>, String>;

#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    /// That of the workspace, when this last changed.
    pub revision: u64,
    pub text: Arc<str>,
}

#[derive(Clone)]
pub struct Workspace {
    open: BTreeMap<String, Document>,
    /// It grows with every change.
    pub revision: u64,
    read_unit: UnitReader,
}

pub fn name_of(uri: &Url) -> String {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file");
    let Some(mut name) = path.map(|path| path.display().to_string()) else { return uri.to_string() };
    // Editors write a drive's letter in either case.
    if name.get(1..2) == Some(":") {
        name[..1].make_ascii_uppercase();
    }
    name
}

/// The name of a source file without its folder and its ending.
fn stem(name: &str) -> Option<&str> {
    Path::new(name).file_stem()?.to_str().filter(|_| compile::is_source(Path::new(name)))
}

impl Workspace {
    pub fn new(read_unit: UnitReader) -> Workspace {
        Workspace { open: BTreeMap::new(), revision: 0, read_unit }
    }

    /// Gives a document a new version and text, or closes it. Says whose diagnostics may have changed.
    pub fn change(&mut self, uri: Url, contents: Option<(i32, String)>) -> Vec<Url> {
        let new = contents.map(|(version, text)| Document {
            uri: uri.clone(),
            version,
            revision: self.revision + 1,
            text: text.into(),
        });
        let old = match &new {
            Some(new) => self.open.insert(name_of(&uri), new.clone()),
            None => self.open.remove(&name_of(&uri)),
        };
        let is_unit = [old, new].iter().flatten().any(|document| unit_name(&document.text).is_some());
        let others = self.touch().into_iter().filter(|other| is_unit && *other != uri);
        Vec::from_iter([uri.clone()].into_iter().chain(others))
    }

    /// Takes it that any file may have changed, and gives the open documents.
    pub fn touch(&mut self) -> Vec<Url> {
        self.revision += 1;
        self.open.values().map(|document| document.uri.clone()).collect()
    }

    pub fn document(&self, uri: &Url) -> Option<&Document> {
        self.open.get(&name_of(uri))
    }

    /// An open document's text, unless it is past the limit.
    pub fn text(&self, uri: &Url) -> Option<&str> {
        self.document(uri).map(|document| &*document.text).filter(|text| text.len() as u64 <= limits::SOURCE_BYTES)
    }

    pub fn uri(&self, name: &str) -> Option<Url> {
        self.open.get(name).map(|document| document.uri.clone()).or_else(|| Url::from_file_path(name).ok())
    }

    /// A document without its units.
    pub fn alone(&self, uri: &Url) -> Option<Texts> {
        Some(Texts::of(&name_of(uri), self.text(uri)?))
    }

    /// The names and texts of the sources in a file's folder, itself included, whether they are open or saved.
    pub fn neighbours(&self, name: &str) -> BTreeMap<String, Arc<str>> {
        let folder = Path::new(name).parent().filter(|folder| folder.is_absolute());
        let entries = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let files = entries.filter(|entry| entry.path().is_file()).map(|entry| entry.path().display().to_string());
        let read = |file: String| {
            let (file, bytes) = (self.read_unit)(Path::new(name), stem(&file)?).ok()??;
            Some((file, encoding_rs::UTF_8.decode(&bytes).0.into()))
        };
        let open = self.open.iter().filter(|(other, _)| *other == name || self.are_neighbours(name, other));
        files.filter_map(read).chain(open.map(|(name, document)| (name.clone(), document.text.clone()))).collect()
    }

    fn are_neighbours(&self, a: &str, b: &str) -> bool {
        Path::new(a).is_absolute() && Path::new(a).parent() == Path::new(b).parent()
    }

    /// An open unit counts before a saved one.
    fn find_unit(&self, user: &str, unit: &str) -> Result<Option<(String, Vec<u8>)>, String> {
        let is_it =
            |name: &str| self.are_neighbours(user, name) && stem(name).is_some_and(|it| it.eq_ignore_ascii_case(unit));
        match self.open.iter().find(|(name, document)| is_it(name) && self.text(&document.uri).is_some()) {
            Some((name, document)) => Ok(Some((name.clone(), saved(&document.text)))),
            None if Path::new(user).is_absolute() => (self.read_unit)(Path::new(user), unit),
            None => Ok(None),
        }
    }

    /// Hands a text to the compiler. A unit goes as part of a program without a name, which does nothing but use it.
    fn compile<T>(
        &self,
        name: &str,
        text: &str,
        pass: impl FnOnce(&mut Sources, &str, &[u8], UnitFinder) -> T,
    ) -> (Texts, T) {
        let (mut sources, own) = (Sources::default(), unit_name(text));
        let find_unit = |unit: &str| match &own {
            Some(own) if own.eq_ignore_ascii_case(unit) => Ok(Some((name.to_owned(), saved(text)))),
            _ => self.find_unit(name, unit),
        };
        let result = match &own {
            Some(unit) => {
                pass(&mut sources, "", format!("PROGRAM main; USES {unit}; BEGIN END.").as_bytes(), &find_unit)
            }
            None => pass(&mut sources, name, &saved(text), &find_unit),
        };
        (Texts::new(sources, name), result)
    }

    /// As `mpas check`.
    pub fn check(&self, name: &str, text: &str) -> (Texts, Result<Checked, Vec<Diagnostic>>) {
        if text.len() as u64 > limits::SOURCE_BYTES {
            let message =
                format!("this is larger than the limit of {} MiB for a source file", limits::SOURCE_BYTES >> 20);
            return (Texts::of(name, ""), Err(vec![Diagnostic::new(Code::CompilerLimit, Span::default(), message)]));
        }
        self.compile(name, text, |sources, root, bytes, units| {
            compile::analyse(sources, root, bytes, units, &Default::default())
        })
    }

    pub fn survey(&self, name: &str, text: &str, probe: Option<u32>) -> (Texts, Option<Survey>) {
        let probe = probe.map(|offset| (name, offset));
        self.compile(name, text, |sources, root, bytes, units| compile::survey(sources, root, bytes, units, probe))
    }
}

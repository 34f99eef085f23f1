//! From a name to its declaration and its uses, and renaming.

use super::view::View;
use super::workspace::Workspace;
use crate::check::{Kind, Meaning};
use crate::source::{Source, Span};
use crate::syntax::token::Keyword;
use crate::syntax::unit_name;
use lsp_types::{Location, Position, TextEdit, Url, WorkspaceEdit};
use std::path::Path;
use tempfile::TempDir;

/// The standard units are built in, and an editor can only show a file. So it gets copies, which go with the server.
#[derive(Default)]
pub struct Library(Option<TempDir>);

impl Library {
    fn copy(&mut self, unit: &Source) -> Option<Url> {
        if self.0.is_none() {
            self.0 = TempDir::with_prefix("mpas-stdlib-").ok();
        }
        let path = self.0.as_ref()?.path().join(Path::new(&unit.name).file_name()?);
        if !path.exists() {
            std::fs::write(&path, &unit.text).ok()?;
            let mut permissions = path.metadata().ok()?.permissions();
            permissions.set_readonly(true);
            std::fs::set_permissions(&path, permissions).ok()?;
        }
        Url::from_file_path(path).ok()
    }
}

pub fn definition(workspace: &Workspace, view: &View, position: Position, library: &mut Library) -> Option<Location> {
    let declared = view.mention_at(position)?.1.declared?;
    let source = view.texts.sources.of(declared);
    let uri = if view.texts.sources.is_library(declared) { library.copy(source) } else { workspace.uri(&source.name) };
    Some(Location { uri: uri?, range: view.texts.range(declared) })
}

/// What a name stands for, in a form that means the same in every view: a file and an offset, or a built-in name.
fn identity<'v>(view: &'v View, meaning: &'v Meaning) -> (&'v str, Option<usize>) {
    let source = meaning.declared.map(|span| (view.texts.sources.of(span), span));
    source.map_or((&meaning.name, None), |(source, span)| (&source.name, Some(source.range(span).start)))
}

/// The places in a view's own text that mean the same.
fn mentions<'v>(view: &'v View, wanted: (&'v str, Option<usize>)) -> impl Iterator<Item = (Span, &'v Meaning)> {
    let all = view.survey.mentions.iter().map(|(&span, meaning)| (span, meaning));
    all.filter(move |&(span, meaning)| view.texts.is_own(span) && identity(view, meaning) == wanted)
}

/// The other files that could be touched by a name from a user's unit: those beside it that have one of `words`.
fn others(workspace: &Workspace, view: &View, meaning: &Meaning, words: &[&str]) -> Vec<View> {
    let is_in_unit =
        |&span: &Span| !view.texts.sources.is_library(span) && unit_name(&view.texts.sources.of(span).text).is_some();
    let files = meaning.declared.filter(is_in_unit).map(|_| workspace.neighbours(&view.texts.name)).unwrap_or_default();
    let has_word = |text: &str| words.iter().any(|word| text.to_ascii_lowercase().contains(&word.to_ascii_lowercase()));
    let files = files.iter().filter(|(name, text)| **name != view.texts.name && has_word(text));
    files.filter_map(|(name, text)| View::new(workspace, name, text)).collect()
}

pub fn references(
    workspace: &Workspace,
    view: &View,
    position: Position,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    let meaning = view.mention_at(position)?.1;
    let (wanted, others) = (identity(view, meaning), others(workspace, view, meaning, &[&meaning.name]));
    let mut locations = Vec::new();
    for view in [view].into_iter().chain(&others) {
        let uri = workspace.uri(&view.texts.name)?;
        let places = mentions(view, wanted).filter(|(span, it)| with_declaration || it.declared != Some(*span));
        locations.extend(places.map(|(span, _)| Location { uri: uri.clone(), range: view.texts.range(span) }));
    }
    Some(locations)
}

/// Makes the edits on a copy first, and requires that there are no errors and that every name means what it did.
pub fn rename(workspace: &Workspace, view: &View, position: Position, new: &str) -> Result<WorkspaceEdit, String> {
    let meaning = view.mention_at(position).ok_or("there is no name here")?.1;
    let is_word =
        new.starts_with(|c: char| !c.is_ascii_digit()) && new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match view.survey.kind(meaning) {
        _ if meaning.declared.is_none_or(|span| view.texts.sources.is_library(span)) => {
            return Err(format!("`{}` is not declared in a file of yours", meaning.name));
        }
        Kind::Unit => return Err("a unit has the name of its file, so rename both by hand".to_owned()),
        Kind::Label if new.parse::<u16>().is_err() => return Err("a label is a number".to_owned()),
        Kind::Label => {}
        _ if !is_word || new.parse().is_ok_and(Keyword::is_reserved) => {
            return Err(format!("`{new}` cannot be a name"));
        }
        _ => {}
    }
    let (wanted, others) = (identity(view, meaning), others(workspace, view, meaning, &[&meaning.name, new]));
    let (mut after, mut changes, mut texts) = (workspace.clone(), Vec::new(), Vec::new());
    for view in [view].into_iter().chain(&others) {
        let (source, uri) = (view.texts.own(), workspace.uri(&view.texts.name).ok_or("a file has no URI")?);
        let (mut text, mut edits, mut copied) = (String::new(), Vec::new(), 0);
        for (span, _) in mentions(view, wanted) {
            text = text + &source.text[copied..source.range(span).start] + new;
            copied = source.range(span).end;
            edits.push(TextEdit { range: view.texts.range(span), new_text: new.to_owned() });
        }
        text += &source.text[copied..];
        after.change(uri.clone(), Some((0, text.clone())));
        texts.push((view, text, !edits.is_empty()));
        changes.extend((!edits.is_empty()).then_some((uri, edits)));
    }
    for (view, text, is_edited) in texts {
        let (name, file) = (&view.texts.name, Path::new(&view.texts.name).file_name().unwrap_or_default().display());
        let before = workspace.check(name, &view.texts.own().text).1.ok();
        match before.map(|before| (before, after.check(name, &text).1)) {
            None if is_edited => {
                return Err(format!("{file} has errors, which could hide a use of `{}`", meaning.name));
            }
            Some((_, Err(errors))) => return Err(format!("that would make an error in {file}: {}", errors[0].message)),
            // A directive takes a word such as OFF for its own, even if a constant has that name.
            Some((before, Ok(renamed))) if before.machine.directives() != renamed.machine.directives() => {
                return Err(format!("that would change the machine that {file} describes"));
            }
            _ => {}
        }
        if View::new(&after, name, &text).is_none_or(|renamed| bindings(&renamed) != bindings(view)) {
            return Err(format!("that would change what some name in {file} stands for"));
        }
    }
    Ok(WorkspaceEdit::new(changes.into_iter().collect()))
}

/// For each name in order, which of them is its declaration.
fn bindings(view: &View) -> Vec<Option<usize>> {
    let spans = Vec::from_iter(view.survey.mentions.keys());
    view.survey.mentions.values().map(|meaning| spans.binary_search(&&meaning.declared?).ok()).collect()
}

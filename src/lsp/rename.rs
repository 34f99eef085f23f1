//! Renaming. The edits are made on a copy first, which must have no errors, and every name must mean what it did.

use super::names::{Identity, others};
use super::view::View;
use super::workspace::Workspace;
use crate::check::{Kind, Meaning};
use crate::syntax::token::Keyword;
use lsp_types::{Position, TextEdit, WorkspaceEdit};
use std::path::Path;

/// One file with the new name in it.
struct Renamed<'v> {
    original: &'v View,
    text: String,
    edits: Vec<TextEdit>,
}

pub fn rename(workspace: &Workspace, view: &View, position: Position, new: &str) -> Result<WorkspaceEdit, String> {
    let meaning = view.mention_at(position).ok_or("there is no name here")?.1;
    check_name(view, meaning, new)?;
    let (wanted, others) = (Identity::of(view, meaning), others(workspace, view, meaning, &[&meaning.name, new]));
    let files = Vec::from_iter([view].into_iter().chain(&others).map(|view| Renamed::new(view, wanted, new)));
    let (mut after, mut changes) = (workspace.clone(), Vec::new());
    for file in &files {
        let uri = workspace.uri(&file.original.texts.name).ok_or("a file has no URI")?;
        after.change(uri.clone(), Some((0, file.text.clone())));
        changes.extend((!file.edits.is_empty()).then(|| (uri, file.edits.clone())));
    }
    files.iter().try_for_each(|file| file.check(workspace, &after, &meaning.name))?;
    Ok(WorkspaceEdit::new(changes.into_iter().collect()))
}

fn check_name(view: &View, meaning: &Meaning, new: &str) -> Result<(), String> {
    let is_word =
        new.starts_with(|c: char| !c.is_ascii_digit()) && new.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match view.survey.kind(meaning) {
        _ if meaning.declared.is_none_or(|span| view.texts.sources.is_library(span)) => {
            Err(format!("`{}` is not declared in a file of yours", meaning.name))
        }
        Kind::Unit => Err("a unit has the name of its file, so rename both by hand".to_owned()),
        Kind::Label => new.parse::<u16>().map(drop).map_err(|_| "a label is a number".to_owned()),
        _ if !is_word || new.parse().is_ok_and(Keyword::is_reserved) => Err(format!("`{new}` cannot be a name")),
        _ => Ok(()),
    }
}

impl<'v> Renamed<'v> {
    fn new(original: &'v View, wanted: Identity<'v>, new: &str) -> Renamed<'v> {
        let source = original.texts.own();
        let (mut text, mut edits, mut copied) = (String::new(), Vec::new(), 0);
        for (span, _) in wanted.mentions(original) {
            text = text + &source.text[copied..source.range(span).start] + new;
            copied = source.range(span).end;
            edits.push(TextEdit { range: original.texts.range(span), new_text: new.to_owned() });
        }
        Renamed { original, text: text + &source.text[copied..], edits }
    }

    fn check(&self, before: &Workspace, after: &Workspace, old_name: &str) -> Result<(), String> {
        let name = &self.original.texts.name;
        let file = Path::new(name).file_name().unwrap_or_default().display();
        match before.check(name, &self.original.texts.own().text).1 {
            Err(_) if self.edits.is_empty() => {}
            Err(_) => return Err(format!("{file} has errors, which could hide a use of `{old_name}`")),
            Ok(old) => {
                let new = after.check(name, &self.text).1;
                let new = new.map_err(|errors| format!("that would make an error in {file}: {}", errors[0].message))?;
                // A directive takes a word such as OFF for its own, even if a constant has that name.
                if old.machine.directives() != new.machine.directives() {
                    return Err(format!("that would change the machine that {file} describes"));
                }
            }
        }
        if View::new(after, name, &self.text).is_none_or(|renamed| bindings(&renamed) != bindings(self.original)) {
            return Err(format!("that would change what some name in {file} stands for"));
        }
        Ok(())
    }
}

/// For each name in order, which of them is its declaration.
fn bindings(view: &View) -> Vec<Option<usize>> {
    let spans = Vec::from_iter(view.survey.mentions.keys());
    view.survey.mentions.values().map(|meaning| spans.binary_search(&&meaning.declared?).ok()).collect()
}

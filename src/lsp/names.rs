//! From a name to its declaration and its uses.

use super::library::Library;
use super::view::View;
use super::workspace::Workspace;
use crate::check::Meaning;
use crate::source::Span;
use crate::syntax::unit_name;
use lsp_types::{Location, Position};

pub fn definition(workspace: &Workspace, view: &View, position: Position, library: &mut Library) -> Option<Location> {
    let declared = view.mention_at(position)?.1.declared?;
    let source = view.texts.sources.of(declared);
    let uri = if view.texts.sources.is_library(declared) { library.copy(source) } else { workspace.uri(&source.name) };
    Some(Location { uri: uri?, range: view.texts.range(declared) })
}

/// What a name stands for, in a form that means the same in every view.
#[derive(Clone, Copy, PartialEq)]
pub enum Identity<'v> {
    Declared { file: &'v str, offset: usize },
    BuiltIn(&'v str),
}

impl<'v> Identity<'v> {
    pub fn of(view: &'v View, meaning: &'v Meaning) -> Identity<'v> {
        let Some(span) = meaning.declared else { return Identity::BuiltIn(&meaning.name) };
        let source = view.texts.sources.of(span);
        Identity::Declared { file: &source.name, offset: source.range(span).start }
    }

    /// The places in a view's own text that mean it.
    pub fn mentions(self, view: &'v View) -> impl Iterator<Item = (Span, &'v Meaning)> {
        let all = view.survey.mentions.iter().map(|(&span, meaning)| (span, meaning));
        all.filter(move |&(span, meaning)| view.texts.is_own(span) && Identity::of(view, meaning) == self)
    }
}

/// The other files that could be touched by a name from a user's unit: those beside it that have one of `words`.
pub fn others(workspace: &Workspace, view: &View, meaning: &Meaning, words: &[&str]) -> Vec<View> {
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
    let (wanted, others) = (Identity::of(view, meaning), others(workspace, view, meaning, &[&meaning.name]));
    let mut locations = Vec::new();
    for view in [view].into_iter().chain(&others) {
        let uri = workspace.uri(&view.texts.name)?;
        let places = wanted.mentions(view).filter(|(span, it)| with_declaration || it.declared != Some(*span));
        locations.extend(places.map(|(span, _)| Location { uri: uri.clone(), range: view.texts.range(span) }));
    }
    Some(locations)
}

//! What a name, a directive or a word of the language is.

use super::comments::Comments;
use super::glossary::{self, Entry};
use super::view::View;
use crate::check::{Kind, Meaning};
use crate::source::Span;
use crate::syntax::{self, token::Token};
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

/// A piece of code, and prose under it.
pub fn markdown(language: &str, code: &str, prose: &str) -> MarkupContent {
    MarkupContent {
        kind: MarkupKind::Markdown,
        value: format!("```{language}\n{code}\n```\n{prose}").trim_end().to_owned(),
    }
}

pub fn explain(entry: &Entry) -> MarkupContent {
    markdown("pascal", entry.form, entry.meaning)
}

pub fn hover(view: &View, position: Position) -> Option<Hover> {
    let (span, contents) = match view.mention_at(position) {
        Some((span, meaning)) => (span, describe(view, meaning)),
        None => word(view, view.texts.offset(position))?,
    };
    Some(Hover { contents: HoverContents::Markup(contents), range: Some(view.texts.range(span)) })
}

fn describe(view: &View, meaning: &Meaning) -> MarkupContent {
    let declaration = view.survey.full_declaration(meaning);
    match (meaning.declared, glossary::built_in(&meaning.name)) {
        (Some(declared), _) => markdown("pascal", &declaration, &comment(view, declared).unwrap_or_default()),
        (None, Some(entry)) if view.survey.kind(meaning) == Kind::Routine => explain(entry),
        (None, entry) => markdown("pascal", &declaration, entry.map_or("", |entry| entry.meaning)),
    }
}

/// That of the declaration, or else of a routine's second heading.
fn comment(view: &View, declared: Span) -> Option<String> {
    let comments = Comments::new(&view.texts.sources, view.texts.sources.of(declared));
    let again =
        view.survey.mentions.iter().filter(|(span, it)| it.declared == Some(declared) && comments.is_heading(**span));
    let words = [declared].iter().chain(again.map(|(span, _)| span)).find_map(|&name| comments.about(name))?;
    // A comment is not Markdown, though it may quote code as Markdown does.
    let mut is_code = false;
    let escape = |character: char| {
        is_code ^= character == '`';
        (!is_code && "*_<[#\\".contains(character)).then_some('\\').into_iter().chain([character])
    };
    Some(words.chars().flat_map(escape).collect())
}

/// A word that is not a name: a keyword, or part of a directive.
fn word(view: &View, offset: u32) -> Option<(Span, MarkupContent)> {
    let tokens = syntax::tokens(view.texts.own());
    let at = tokens.iter().position(|(_, span)| span.start <= offset && offset < span.end)?;
    let entry = match (glossary::directive_around(&tokens[..=at]), tokens[at].0) {
        (Some(entry), _) => entry,
        (_, Token::Keyword(keyword)) => glossary::keyword(&keyword.to_string())?,
        (_, Token::Name(word)) => glossary::keyword(word)?,
        _ => return None,
    };
    Some((tokens[at].1, explain(entry)))
}

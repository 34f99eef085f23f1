//! What may be written at the cursor.
//!
//! A name is declared before it is used, so only the text before the cursor matters. That is cut off there, given a
//! *probe* in place of the word being typed, and closed by the lenient parser. The checker then says what it would
//! have accepted for the probe.

use super::glossary::{self, Entry};
use super::hover::explain;
use super::texts::Texts;
use super::view::View;
use super::workspace::Workspace;
use crate::check::{Kind, Meaning, Survey};
use crate::machine::topology::FAMILIES;
use crate::source::Span;
use crate::syntax::token::{Keyword, Spanned, Symbol, Token};
use crate::{stdlib, syntax};
use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, Documentation, TextEdit};
use strum::IntoEnumIterator;

const PROBE: &str = "probe_";

pub fn complete(workspace: &Workspace, request: &CompletionParams) -> Option<Vec<CompletionItem>> {
    let at = &request.text_document_position;
    let whole = workspace.alone(&at.text_document.uri)?;
    let cursor = whole.offset(at.position);
    let before = whole.own().text[..cursor as usize].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let before = before.strip_suffix('%').unwrap_or(before);
    let typed = Span::new(before.len() as u32, cursor);

    let text = format!("{before}{PROBE}");
    let cut = Texts::of(&whole.name, &text);
    let tokens = syntax::tokens(cut.own());
    // In a comment or a string, or after the program's end, the probe is no token.
    let (_, earlier) =
        tokens.split_last().filter(|((token, span), _)| *token == Token::Name(PROBE) && span.start == typed.start)?;
    let follows_dot = earlier.last().is_some_and(|last| last.0 == Symbol::Dot.into());
    let was_dot_typed = request.context.as_ref().is_some_and(|it| it.trigger_character.as_deref() == Some("."));
    if was_dot_typed && !follows_dot || whole.sources.text(typed).starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }

    let mut items = if is_in_uses(earlier) {
        units(workspace, &whole.name)
    } else if let Some(directive) = glossary::directive_around(earlier) {
        settings(directive, earlier, View::new(workspace, &whole.name, &whole.own().text))
    } else if glossary::header_line(earlier).is_some() {
        glossary::directives().map(|it| explained(it, CompletionItemKind::PROPERTY)).chain(keywords()).collect()
    } else {
        let survey = workspace.survey(&whole.name, &text, Some(typed.start)).1;
        let names = survey.iter().flat_map(|survey| survey.candidates.iter().map(move |it| (survey, it)));
        // The probe may have been read as a declaration too.
        let names = names.filter(|(_, it)| !["", PROBE].contains(&&*it.name)).map(|(survey, it)| named(survey, it));
        names.chain(keywords().filter(|_| !follows_dot)).collect()
    };
    items.sort_by(|a, b| (&a.sort_text, &a.label).cmp(&(&b.sort_text, &b.label)));
    items.dedup_by(|a, b| a.label == b.label);
    // Editors do not all take `%` for part of a word.
    let range = whole.range(typed);
    items.iter_mut().for_each(|item| item.text_edit = Some(TextEdit::new(range, item.label.clone()).into()));
    Some(items)
}

fn is_in_uses(tokens: &[Spanned]) -> bool {
    let is_listed = |token: &Token| matches!(token, Token::Name(_) | Token::Symbol(Symbol::Comma));
    tokens.iter().rev().map(|it| it.0).find(|token| !is_listed(token)) == Some(Keyword::Uses.into())
}

/// The user's names come first, then the built-in ones, then keywords.
fn item(label: &str, kind: CompletionItemKind, rank: u8) -> CompletionItem {
    let sort_text = Some(format!("{rank}{}", label.to_ascii_lowercase()));
    CompletionItem { label: label.to_owned(), kind: Some(kind), sort_text, ..Default::default() }
}

fn documented(item: CompletionItem, entry: Option<&Entry>) -> CompletionItem {
    CompletionItem { documentation: entry.map(|entry| Documentation::MarkupContent(explain(entry))), ..item }
}

fn explained(entry: &Entry, kind: CompletionItemKind) -> CompletionItem {
    documented(item(entry.name(), kind, 1), Some(entry))
}

fn named(survey: &Survey, meaning: &Meaning) -> CompletionItem {
    let kind = match survey.kind(meaning) {
        Kind::Constant => CompletionItemKind::CONSTANT,
        Kind::Type => CompletionItemKind::STRUCT,
        Kind::Field => CompletionItemKind::FIELD,
        Kind::Routine => CompletionItemKind::FUNCTION,
        Kind::Variable | Kind::Label | Kind::Unit | Kind::Unknown => CompletionItemKind::VARIABLE,
    };
    match meaning.declared {
        Some(_) => CompletionItem { detail: Some(survey.declaration(meaning)), ..item(&meaning.name, kind, 0) },
        None => documented(item(&meaning.name, kind, 1), glossary::built_in(&meaning.name)),
    }
}

fn keywords() -> impl Iterator<Item = CompletionItem> {
    let words =
        Keyword::iter().map(|keyword| keyword.to_string()).chain(glossary::keywords().map(|it| it.name().to_owned()));
    words.map(|word| documented(item(&word, CompletionItemKind::KEYWORD, 2), glossary::keyword(&word)))
}

fn units(workspace: &Workspace, user: &str) -> Vec<CompletionItem> {
    let own = workspace
        .neighbours(user)
        .into_iter()
        .filter(|(name, _)| name != user)
        .filter_map(|(_, text)| syntax::unit_name(&text).map(str::to_owned));
    let names = own.chain(stdlib::UNITS.iter().map(|unit| unit.name.to_owned()));
    names.map(|name| item(&name, CompletionItemKind::MODULE, 0)).collect()
}

/// A directive's own words, or after `key =` those of the key. Also the constants, which it may name though they are
/// declared below.
fn settings(directive: &Entry, earlier: &[Spanned], view: Option<View>) -> Vec<CompletionItem> {
    let topologies = FAMILIES.iter().map(|family| family.name).filter(|_| directive.name() == "ARCHITECTURE");
    let words: Vec<_> = match earlier {
        [.., (Token::Name(key), _), (Token::Symbol(Symbol::Equal), _)] => directive.values(key).collect(),
        _ => directive.words().chain(topologies).collect(),
    };
    let mut items = Vec::from_iter(words.into_iter().map(|word| item(word, CompletionItemKind::ENUM_MEMBER, 0)));
    if let Some(View { survey, .. }) = &view {
        let constants = survey.outermost.iter().filter(|it| it.declared.is_some() && survey.kind(it) == Kind::Constant);
        items.extend(constants.map(|it| named(survey, it)));
    }
    items
}

//! A line about each built-in name, directive and word of Multi-Pascal, from `glossary.md`.

use crate::syntax::token::{Keyword, SEMICOLON, Spanned, Token};
use std::sync::LazyLock;

pub struct Entry {
    section: &'static str,
    pub form: &'static str,
    pub meaning: &'static str,
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.form.split([' ', '(', ':']).next().unwrap_or_default()
    }

    /// What may be written in a directive: the words that its meaning quotes.
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.meaning.split('`').skip(1).step_by(2)
    }

    /// The words that a directive's key takes: those in capitals that are quoted next after it.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &'static str> {
        let is_value = |word: &&str| word.starts_with(char::is_uppercase);
        let from_key = self.words().skip_while(move |word| is_value(word) || !word.eq_ignore_ascii_case(key));
        from_key.skip(1).take_while(is_value)
    }
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let sections = include_str!("glossary.md").split("\n## ").filter_map(|section| section.split_once('\n'));
    let entries = sections.flat_map(|(section, lines)| {
        let items = lines.lines().filter_map(|line| line.strip_prefix("- `")?.split_once("` "));
        items.map(move |(form, meaning)| Entry { section, form, meaning })
    });
    entries.collect()
});

fn section(title: &str) -> impl Iterator<Item = &'static Entry> {
    ENTRIES.iter().filter(move |entry| entry.section == title)
}

fn find(title: &str, name: &str) -> Option<&'static Entry> {
    section(title).find(|entry| entry.name().eq_ignore_ascii_case(name))
}

pub fn built_in(name: &str) -> Option<&'static Entry> {
    find("Built-in names", name)
}

pub fn keyword(word: &str) -> Option<&'static Entry> {
    find("Words", word)
}

pub fn keywords() -> impl Iterator<Item = &'static Entry> {
    section("Words")
}

pub fn directives() -> impl Iterator<Item = &'static Entry> {
    section("Directives")
}

/// The tokens since the last `;`, if these are the start of a program and no declaration has begun.
pub fn header_line<'t, 'a>(tokens: &'t [Spanned<'a>]) -> Option<&'t [Spanned<'a>]> {
    let is_over = tokens.iter().any(|(token, _)| matches!(token, Token::Keyword(keyword) if keyword.ends_header()));
    let start = tokens.iter().rposition(|(token, _)| *token == SEMICOLON)? + 1;
    (!is_over && tokens[0].0 == Keyword::Program.into()).then(|| &tokens[start..])
}

/// The directive that the last of these tokens is part of.
pub fn directive_around(tokens: &[Spanned]) -> Option<&'static Entry> {
    let [(Token::Name(name), _), ..] = header_line(tokens)? else { return None };
    find("Directives", name)
}

//! Finds the comment that speaks of a declaration.

use crate::source::{Source, Sources, Span};
use crate::syntax::token::{Keyword, Token};
use crate::syntax::{self, Trivia};
use std::collections::BTreeMap;

struct Comment {
    span: Span,
    /// Whether no token stands before it on its line.
    is_alone: bool,
}

/// The comments of one text that are not hints, by the lines on which they end.
pub struct Comments<'a> {
    sources: &'a Sources,
    source: &'a Source,
    all: BTreeMap<usize, Comment>,
    /// The names that follow PROCEDURE, FUNCTION, PROGRAM or UNIT.
    headings: Vec<Span>,
}

impl<'a> Comments<'a> {
    pub fn new(sources: &'a Sources, source: &'a Source) -> Comments<'a> {
        let mut comments = Comments { sources, source, all: BTreeMap::new(), headings: Vec::new() };
        let (mut read, mut is_heading) = (source.start, false);
        for (token, span) in syntax::tokens(source) {
            for (_, span) in syntax::trivia(source, Span::new(read, span.start)).filter(|it| it.0 == Trivia::Comment) {
                let is_alone = read == source.start || sources.line(Span::new(read, read)) < sources.line(span);
                if !inside(sources.text(span)).starts_with(['$', '!', '?']) {
                    comments
                        .all
                        .entry(sources.line(Span::new(span.end, span.end)))
                        .or_insert(Comment { span, is_alone });
                }
            }
            comments.headings.extend(is_heading.then_some(span));
            is_heading = matches!(
                token,
                Token::Keyword(Keyword::Procedure | Keyword::Function | Keyword::Program | Keyword::Unit)
            );
            read = span.end;
        }
        comments
    }

    pub fn is_heading(&self, name: Span) -> bool {
        self.headings.binary_search(&name).is_ok()
    }

    /// The comment at the end of a name's line, or else those just above. A routine's or a unit's may also
    /// stand just below, or above with a blank line between.
    pub fn about(&self, name: Span) -> Option<String> {
        let line = self.sources.line(name);
        let starting =
            |line| self.all.range(line..).next().map(|it| it.1).filter(|it| self.sources.line(it.span) == line);
        let is_blank = |line: usize| self.sources.text(self.source.line_span(line)).trim().is_empty();
        let shares_heading = self.first_heading(line).is_some_and(|it| it < name);
        let beside = starting(line).filter(|comment| comment.span.start > name.start);
        if shares_heading {
            None
        } else if beside.is_some() || !self.is_heading(name) {
            // A comment just under a heading speaks of the whole routine or program.
            let is_own = self.all.get(&(line - 1)).is_some_and(|it| !self.has_heading(self.sources.line(it.span) - 1));
            beside.map(|it| self.words(it)).or_else(|| self.above(line).filter(|_| is_own))
        } else {
            // In the library's interfaces, one comment speaks for all the headings down to the next blank line.
            let paragraph = (2..line).rev().take_while(|&line| self.sources.is_library(name) && !is_blank(line));
            let below =
                || starting(line + 1).filter(|it| it.is_alone && !self.is_before_heading(it)).map(|it| self.words(it));
            let apart = || (line > 2 && is_blank(line - 1)).then(|| self.above(line - 1))?;
            [line].into_iter().chain(paragraph).find_map(|line| self.above(line)).or_else(below).or_else(apart)
        }
    }

    fn is_before_heading(&self, comment: &Comment) -> bool {
        self.has_heading(self.sources.line(Span::new(comment.span.end, comment.span.end)) + 1)
    }

    fn has_heading(&self, line: usize) -> bool {
        self.first_heading(line).is_some()
    }

    fn first_heading(&self, line: usize) -> Option<Span> {
        let first = self.headings.partition_point(|&it| self.sources.line(it) < line);
        self.headings.get(first).copied().filter(|&it| self.sources.line(it) == line)
    }

    fn above(&self, line: usize) -> Option<String> {
        let ending = |line: usize| self.all.get(&(line - 1)).filter(|comment| comment.is_alone);
        let run = std::iter::successors(ending(line), |below| ending(self.sources.line(below.span)));
        let mut paragraphs = Vec::from_iter(run.map(|comment| self.words(comment)));
        paragraphs.reverse();
        (!paragraphs.is_empty()).then(|| paragraphs.join("\n"))
    }

    fn words(&self, comment: &Comment) -> String {
        Vec::from_iter(inside(self.sources.text(comment.span)).trim().lines().map(str::trim)).join("\n")
    }
}

fn inside(comment: &str) -> &str {
    let rest = ["{", "(*"].iter().find_map(|opener| comment.strip_prefix(opener));
    match rest {
        Some(rest) => ["}", "*)"].iter().find_map(|closer| rest.strip_suffix(closer)).unwrap_or(rest),
        None => comment.trim_start_matches('/'),
    }
}

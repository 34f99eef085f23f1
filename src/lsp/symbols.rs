//! A document's outline.

use super::texts::Texts;
use crate::source::Span;
use crate::syntax::ast::{self, Body, Declaration, Name, TypeKind};
use crate::syntax::parse_leniently;
use bumpalo::Bump;
use lsp_types::{DocumentSymbol, SymbolKind};

/// Editors' parsers of JSON refuse much more nesting than this.
const DEEPEST: usize = 30;
/// In characters.
const LONGEST_DETAIL: usize = 100;

pub fn symbols(texts: &Texts) -> Option<Vec<DocumentSymbol>> {
    let (arena, outline) = (Bump::new(), Outline { texts, depth: 0 });
    match parse_leniently(&arena, texts.own())? {
        ast::Text::Program(program) => Some(outline.declarations(program.block.declarations)),
        ast::Text::Unit(unit) => {
            Some(outline.declarations(&[unit.interface, unit.implementation.declarations].concat()))
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Outline<'a> {
    texts: &'a Texts,
    depth: usize,
}

impl Outline<'_> {
    fn declarations(self, declarations: &[Declaration]) -> Vec<DocumentSymbol> {
        let mut symbols = Vec::new();
        for declaration in declarations.iter().filter(|_| self.depth < DEEPEST) {
            match *declaration {
                Declaration::Labels(_) => {}
                Declaration::Constants(all) => symbols.extend(all.iter().filter_map(|&(name, value)| {
                    self.symbol(name, SymbolKind::CONSTANT, value.span, value.span, Vec::new())
                })),
                Declaration::Types(all) => {
                    symbols.extend(all.iter().filter_map(|&(name, ty)| self.typed(name, SymbolKind::STRUCT, ty)))
                }
                Declaration::Variables(groups) => symbols.extend(self.groups(groups, SymbolKind::VARIABLE)),
                Declaration::Routine(heading, body) => symbols.extend(self.routine(heading, body)),
            }
        }
        symbols
    }

    fn deeper(self) -> Self {
        Outline { depth: self.depth + 1, ..self }
    }

    fn routine(self, heading: &ast::Heading, body: Body) -> Option<DocumentSymbol> {
        let result = heading.result.map_or(Span::new(heading.name.span.end, heading.name.span.end), |ty| ty.span);
        let (end, inner) = match body {
            Body::Block(block) => (block.end, self.deeper().declarations(block.declarations)),
            Body::Word(word) => (word.span, Vec::new()),
            Body::Absent => (result, Vec::new()),
        };
        self.symbol(heading.name, SymbolKind::FUNCTION, result, end, inner)
    }

    /// Only the first name of a group shows the fields that all of them have.
    fn groups(self, groups: &[ast::Typed], kind: SymbolKind) -> Vec<DocumentSymbol> {
        let names =
            groups.iter().flat_map(|group| group.names.iter().enumerate().map(|(at, &name)| (at, name, group.ty)));
        let symbol = |(at, name, ty): (usize, Name, &ast::Type)| match at {
            0 => self.typed(name, kind, ty),
            _ => self.symbol(name, kind, ty.span, ty.span, Vec::new()),
        };
        names.filter_map(symbol).collect()
    }

    fn typed(self, name: Name, kind: SymbolKind, ty: &ast::Type) -> Option<DocumentSymbol> {
        let inner = if let TypeKind::Record(fields) = ty.kind { self.deeper().fields(fields) } else { Vec::new() };
        self.symbol(name, kind, ty.span, ty.span, inner)
    }

    fn fields(self, fields: &ast::Fields) -> Vec<DocumentSymbol> {
        if self.depth >= DEEPEST {
            return Vec::new();
        }
        let mut symbols = self.groups(fields.fixed, SymbolKind::FIELD);
        if let Some(ast::Variants { tag, ty, arms }) = fields.variants {
            symbols.extend(tag.and_then(|tag| self.symbol(tag, SymbolKind::FIELD, ty.span, ty.span, Vec::new())));
            symbols.extend(arms.iter().flat_map(|(_, fields)| self.deeper().fields(fields)));
        }
        symbols
    }

    /// None for a name that the repair of a syntax error has put in.
    fn symbol(
        self,
        name: Name,
        kind: SymbolKind,
        detail: Span,
        end: Span,
        inner: Vec<DocumentSymbol>,
    ) -> Option<DocumentSymbol> {
        let detail = self.texts.sources.text(detail).chars().take_while(|&it| it != '\n').take(LONGEST_DETAIL);
        #[expect(deprecated, reason = "the field has to be given")]
        (!name.text.is_empty()).then(|| DocumentSymbol {
            name: name.text.to_owned(),
            detail: Some(String::from_iter(detail)).filter(|detail| !detail.is_empty()),
            kind,
            range: self.texts.range(Span::new(name.span.start, end.end.max(name.span.end))),
            selection_range: self.texts.range(name.span),
            children: Some(inner).filter(|inner| !inner.is_empty()),
            tags: None,
            deprecated: None,
        })
    }
}

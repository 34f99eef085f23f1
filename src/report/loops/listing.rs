//! The lines of a nest as it was written, each with its verdict.

use crate::source::{Sources, Span};
use crate::transform::record::{Coverage, Nest};
use std::collections::BTreeMap;

pub struct Listed<'a> {
    pub number: usize,
    /// Without the indentation of the nest's first line.
    pub text: &'a str,
    pub mark: Option<Coverage>,
}

pub fn listed<'a>(nest: &Nest, sources: &'a Sources) -> Vec<Listed<'a>> {
    let (source, first) = (sources.of(nest.head), sources.line(nest.head));
    let mut marks = BTreeMap::new();
    for verdict in &nest.verdicts {
        let own = if verdict.is_vector { Coverage::Full } else { Coverage::None };
        let mark = marks.entry(sources.line(verdict.statement)).or_insert(own);
        *mark = if *mark == own { own } else { Coverage::Partial };
    }
    let end = nest.verdicts.last().map_or(nest.head.end, |verdict| verdict.statement.end);
    let end = Span::new(end, end);
    // The tree does not keep where a loop ends, but the lines that close it are easy to tell.
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let margin = indentation(source.line(first));
    let closes = |line: &&str| {
        let word = line.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        indentation(line) >= margin && ["END", "UNTIL"].iter().any(|closer| word.eq_ignore_ascii_case(closer))
    };
    let closing = source.text[source.range(end).start..].lines().skip(1).take_while(closes).count();
    let listed = |number| {
        let line = source.line(number);
        Listed {
            number,
            text: line.get(margin.min(indentation(line))..).unwrap_or(line),
            mark: marks.get(&number).copied(),
        }
    };
    (first..=sources.line(end) + closing).map(listed).collect()
}

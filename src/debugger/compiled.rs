//! A program that has been compiled for the debugger, and how its instructions and its source lines correspond.

use super::{Reply, Setup};
use crate::compile::{self, Checked, Destination, Options, Wishes};
use crate::diagnostic::{Diagnostic, list};
use crate::ir::Program;
use crate::isa::symbols::{Mark, MarkId, MarkKind};
use crate::isa::{CodeId, Executable, Site};
use crate::machine::description::Description;
use crate::source::{Origin, Source, Sources, Span};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::path::Path;

pub struct Compiled {
    pub sources: Sources,
    /// As it runs, with its loops rewritten.
    pub program: Program,
    pub executable: Executable,
    pub machine: Description,
    pub warnings: Vec<Diagnostic>,
    /// The marks at which a process comes to each line.
    pub stops: BTreeMap<SourceLine, Vec<MarkId>>,
    /// The marks of each code, in order, after the numbers of their lines.
    marks: SecondaryMap<CodeId, Vec<(u32, MarkId)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    /// A position among the sources, where the program is first.
    pub source: usize,
    pub number: usize,
}

impl Compiled {
    pub fn new(setup: &Setup, options: &Options) -> Result<Compiled, (Sources, Vec<Diagnostic>)> {
        let (mut sources, name) = (Sources::default(), setup.path.display().to_string());
        let wishes = Wishes { marks_statements: true, ..Wishes::default() };
        let mut checked = match compile::analyse(&mut sources, &name, setup.text, setup.find_unit, options) {
            Ok(checked) => Checked { choices: setup.choices, wishes, ..checked },
            Err(errors) => return Err((sources, errors)),
        };
        let executable = checked.build(Destination::Model, setup.level);
        let (Checked { program, machine, warnings, .. }, (stops, marks)) = (checked, Default::default());
        let mut compiled = Compiled { sources, program, executable, machine, warnings, stops, marks };
        for (id, code) in &compiled.executable.codes {
            for (line, mark) in (0..).zip(&code.lines).filter_map(|(at, line)| Some((at, MarkId::of(&line.inst)?))) {
                compiled.marks[id].push((line, mark));
                for line in compiled.lines_begun_at(&compiled.executable.symbols.marks[mark]) {
                    compiled.stops.entry(line).or_default().push(mark);
                }
            }
        }
        Ok(compiled)
    }

    /// A line of several statements is begun by its first. The library has no lines to stop at.
    fn lines_begun_at(&self, mark: &Mark) -> Vec<SourceLine> {
        let inside = if let MarkKind::Strip(strip) = &mark.kind { &strip.statements[..] } else { &[] };
        let spans = [&mark.span].into_iter().chain(inside).filter(|&&span| !self.sources.is_library(span));
        let passed = mark.follows.map(|span| self.line_of(span));
        spans.map(|&span| self.line_of(span)).filter(|&line| Some(line) != passed).collect()
    }

    pub fn line_of(&self, span: Span) -> SourceLine {
        let source = self.sources.all().partition_point(|source| source.start <= span.start) - 1;
        SourceLine { source, number: self.sources.line(span) }
    }

    /// That of the statement which a site is in. There is none while a code sets itself up.
    pub fn mark_at(&self, site: Site) -> Option<&Mark> {
        let marks = Some(&self.marks[site.code]).filter(|_| site.line != Site::BEFORE_FIRST)?;
        let &(_, mark) = marks[..marks.partition_point(|&(line, _)| line <= site.line)].last()?;
        Some(&self.executable.symbols.marks[mark])
    }

    pub fn first_mark(&self, code: CodeId) -> Option<&Mark> {
        self.marks[code].first().map(|&(_, mark)| &self.executable.symbols.marks[mark])
    }

    /// The position of a unit's source, or else of the program's.
    pub fn source_named(&self, unit: Option<&str>) -> Reply<usize> {
        let Some(wanted) = unit.map(stem) else { return Ok(0) };
        let files = || self.sources.all().iter().enumerate().filter(|(_, source)| source.origin == Origin::File);
        let found = files().find(|(_, source)| stem(&source.name).eq_ignore_ascii_case(wanted));
        found.map(|(position, _)| position).ok_or_else(|| {
            let names: Vec<&str> = files().map(|(_, source)| stem(&source.name)).collect();
            format!("There is no unit `{wanted}` of yours here, only {}.", list(&names, "and"))
        })
    }

    pub fn source(&self, position: usize) -> &Source {
        &self.sources.all()[position]
    }

    /// `12`, or `12 of queues.mpas`.
    pub fn name_line(&self, SourceLine { source, number }: SourceLine) -> String {
        if source == 0 { number.to_string() } else { format!("{number} of {}", self.source(source).name) }
    }

    /// A line after its number and a sign, without what would steer a terminal.
    pub fn quote(&self, SourceLine { source, number }: SourceLine, sign: &str) -> String {
        let text = self.source(source).line(number).replace(|c: char| c.is_control() && c != '\t', " ");
        format!("{sign:<2}{number:>4}  {text}").trim_end().to_owned() + "\n"
    }
}

fn stem(name: &str) -> &str {
    Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name)
}

//! A program that has been compiled for the debugger, and how its instructions and its source lines correspond.

use super::command::Range;
use super::{Reply, Setup};
use crate::compile::{self, Checked, Destination, Options, Wishes};
use crate::diagnostic::{Diagnostic, list};
use crate::ir::{Program, RoutineId, Word};
use crate::isa::symbols::{Mark, MarkId, MarkKind};
use crate::isa::{CodeId, Executable, Operand, Site};
use crate::machine::description::Description;
use crate::report::diagnostics;
use crate::runtime::request::Strand;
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
    /// The marks of each code in order, each after its position among the instructions.
    marks: SecondaryMap<CodeId, Vec<(u32, MarkId)>>,
}

/// A position among the sources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceId(usize);

const PROGRAM: SourceId = SourceId(0);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceLine {
    pub source: SourceId,
    pub number: usize,
}

impl Compiled {
    /// Fails with the first error, as it is shown.
    pub fn new(setup: &Setup, options: &Options) -> Reply<Compiled> {
        let (mut sources, name) = (Sources::default(), setup.path.display().to_string());
        let checked = compile::analyse(&mut sources, &name, setup.text, setup.find_unit, options)
            .map_err(|errors| diagnostics::text(&errors[0], &sources, setup.has_colour))?;
        let wishes = Wishes { marks_statements: true, ..Wishes::default() };
        let mut checked = Checked { choices: setup.choices, wishes, ..checked };
        let executable = checked.build(Destination::Model, setup.level);
        let Checked { program, machine, warnings, .. } = checked;
        let (stops, marks) = (BTreeMap::new(), SecondaryMap::new());
        let mut compiled = Compiled { sources, program, executable, machine, warnings, stops, marks };
        for (id, code) in &compiled.executable.codes {
            for (at, mark) in (0..).zip(&code.lines).filter_map(|(at, line)| Some((at, MarkId::of(&line.inst)?))) {
                compiled.marks[id].push((at, mark));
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
        SourceLine { source: SourceId(source), number: self.sources.line(span) }
    }

    /// The mark of the statement that a site is in. There is none while a code sets itself up.
    pub fn mark_at(&self, site: Site) -> Option<&Mark> {
        let marks = Some(&self.marks[site.code]).filter(|_| site.line != Site::BEFORE_FIRST)?;
        let &(_, mark) = marks[..marks.partition_point(|&(line, _)| line <= site.line)].last()?;
        Some(&self.executable.symbols.marks[mark])
    }

    pub fn first_mark(&self, code: CodeId) -> Option<&Mark> {
        self.marks[code].first().map(|&(_, mark)| &self.executable.symbols.marks[mark])
    }

    /// Where each call of a process stands, with its registers; the outermost first.
    pub fn calls_of<'s>(&self, strand: &'s Strand) -> impl Iterator<Item = (Site, &'s [Word])> {
        let mut rest = &strand.registers[..];
        let count = |site: Site| self.executable.codes[site.code].registers as usize;
        strand.sites.iter().map(move |&site| (site, rest.split_off(..count(site)).unwrap_or_default()))
    }

    /// A unit's source, or else the program's.
    pub fn source_named(&self, unit: Option<&str>) -> Reply<SourceId> {
        let Some(wanted) = unit.map(stem) else { return Ok(PROGRAM) };
        let files = || self.sources.all().iter().enumerate().filter(|(_, source)| source.origin == Origin::File);
        let found = files().find(|(_, source)| stem(&source.name).eq_ignore_ascii_case(wanted));
        found.map(|(position, _)| SourceId(position)).ok_or_else(|| {
            let names: Vec<&str> = files().map(|(_, source)| stem(&source.name)).collect();
            format!("There is no unit `{wanted}` of yours here, only {}.", list(&names, "and"))
        })
    }

    fn source(&self, id: SourceId) -> &Source {
        &self.sources.all()[id.0]
    }

    /// Those of the wanted lines that a source has, which must be some.
    pub fn existing_lines(&self, source: SourceId, wanted: Range<usize>) -> Reply<Range<usize>> {
        let Source { name, text, .. } = self.source(source);
        let length = text.lines().count();
        let lines = 1.max(*wanted.start())..=length.min(*wanted.end());
        if lines.is_empty() { Err(format!("{name} has only the lines 1 to {length}.")) } else { Ok(lines) }
    }

    /// `12`, or `12 of queues.mpas`.
    pub fn name_line(&self, SourceLine { source, number }: SourceLine) -> String {
        if source == PROGRAM { number.to_string() } else { format!("{number} of {}", self.source(source).name) }
    }

    /// `Sort, line 12`
    pub fn name_place(&self, routine: RoutineId, line: SourceLine) -> String {
        format!("{}, line {}", self.program.routines[routine].name, self.name_line(line))
    }

    /// A line after a sign and its number. Control characters, which would steer a terminal, become blanks.
    pub fn quote(&self, SourceLine { source, number }: SourceLine, sign: &str) -> String {
        let text = self.source(source).line(number).replace(|c: char| c.is_control() && c != '\t', " ");
        format!("{sign:<2}{number:>4}  {text}").trim_end().to_owned() + "\n"
    }
}

/// A call that has not begun has no registers, and they count as 0.
pub fn value_of(operand: Operand, registers: &[Word]) -> Word {
    operand.reg().map_or(operand.word(), |reg| registers.get(reg.number as usize).copied()).unwrap_or(0)
}

fn stem(name: &str) -> &str {
    Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name)
}

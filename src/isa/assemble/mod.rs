//! The assembler: from a `.s` file to an [`Executable`] for the model.
//!
//! [`Assembly::read`] parses it. The machine's directives may name its constants, and its code may name the machine's
//! `Lmax`, so the caller settles the machine before [`Assembly::assemble`] lays out the areas and makes the code.

mod data;
mod guards;
mod lexer;
mod mistakes;
mod mixing;
mod nesting;
mod operands;
mod parse;
mod program;
mod progress;
mod routine;
mod sharing;
mod shown;
mod symbols;
mod unwritten;

use super::notation::Register;
use super::{Executable, Inst, MAIN, Platform, Role, Service, Target, VectorReg};
use crate::diagnostic::{Code, Diagnostic, list};
use crate::ir::{Atomic, Type, TypeId, Word};
use crate::limits;
use crate::source::Span;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use data::{FILE_WORDS, Reserving};
use lexer::{Lexeme, Token};
use parse::{Expression, Listing, Name, Statement};
use program::{Heading, Opening, Program, Section};
use routine::Routine;
use strum::VariantNames;
use symbols::{Meaning, Number, Symbols};

pub use mistakes::example;

type Parsed<T> = Result<T, Diagnostic>;
type Reported<T> = Result<T, Vec<Diagnostic>>;

/// A text, with the offset that it has among the sources.
pub type Text<'a> = (&'a str, u32);

pub struct Assembly<'a> {
    listing: Listing<'a>,
    /// Those of `-D`.
    definitions: Vec<(Name<'a>, Expression<'a>)>,
}

/// What a statement is.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Instruction,
    Data(Reserving),
    Code(Opening),
    /// `.equ N, 64`
    Constant,
    /// `.extern name, area`: a file that `--file` may bind.
    External,
    /// Other assemblers want `.data` and `.text`. This one has no need of them.
    Ignored,
}

impl Kind {
    fn of(Statement { head, operands, .. }: &Statement) -> Parsed<Kind> {
        let Some(word) = head.text.strip_prefix('.').map(str::to_ascii_lowercase) else { return Ok(Kind::Instruction) };
        match word.as_str() {
            "equ" | "set" => return Ok(Kind::Constant),
            "extern" => return Ok(Kind::External),
            "data" | "text" | "code" | "end" if operands.is_empty() => return Ok(Kind::Ignored),
            _ => {}
        }
        word.parse().map(Kind::Data).or_else(|_| word.parse().map(Kind::Code)).map_err(|_| {
            let known = [&["equ", "extern"], Reserving::VARIANTS, Opening::VARIANTS].concat();
            let known: Vec<String> = known.iter().map(|word| format!(".{word}")).collect();
            let error = Diagnostic::new(Code::UnknownInstruction, head.span, format!("there is no `{}`", head.text));
            let error = error.suggest(head.text, &known);
            if error.remarks.is_empty() { error.help(format!("choose {}", list(&known, "or"))) } else { error }
        })
    }
}

impl<'a> Assembly<'a> {
    /// `is_directive` tells the words that start a line for the machine.
    pub fn read(
        (text, start): Text<'a>,
        definitions: &[Text<'a>],
        is_directive: &dyn Fn(&str) -> bool,
    ) -> Reported<Self> {
        let listing = parse::listing(text, start, is_directive)?;
        let definitions = definitions.iter().map(|&(text, start)| parse::definition(text, start));
        Ok(Assembly { listing, definitions: definitions.collect::<Parsed<_>>().map_err(|error| vec![error])? })
    }

    pub fn directives(&self) -> &[Span] {
        &self.listing.directives
    }

    /// The names of the constants and the areas, and the errors in their definitions.
    fn symbols(&'a self) -> (Symbols<'a>, Vec<Diagnostic>) {
        let (mut symbols, mut errors) = (Symbols::default(), Vec::new());
        for statement in &self.listing.statements {
            match Kind::of(statement) {
                Ok(Kind::Constant) => errors.extend(
                    constant(statement).and_then(|(name, value)| symbols.define(name, Meaning::Formula(value))).err(),
                ),
                Ok(Kind::Data(_)) => {
                    let defined = statement.labels.iter().map(|&label| symbols.define(label, Meaning::Area(None)));
                    errors.extend(defined.filter_map(Result::err));
                }
                kind => errors.extend(kind.err()),
            }
            if errors.len() > limits::DIAGNOSTICS {
                break;
            }
        }
        for (name, value) in &self.definitions {
            match symbols.meaning(name.text) {
                Some(Meaning::Formula(_)) => symbols.redefine(*name, Meaning::Formula(value)),
                _ => errors.extend(symbols.define(*name, Meaning::Formula(value)).err()),
            }
        }
        (symbols, errors)
    }

    /// The integer constants among these names that are known before the machine is.
    pub fn constants(&'a self, names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, Word)> {
        let (mut symbols, _) = self.symbols();
        let value = |text| match symbols.meaning(text) {
            Some(Meaning::Formula(_)) => {
                symbols.look_up(Lexeme { token: Token::Name, text, span: self.listing.start }).ok()
            }
            Some(Meaning::Constant(number)) => Some(number),
            _ => None,
        };
        let names: Vec<&str> = names.collect();
        let values = names.iter().copied().map(value).zip(names.iter().copied());
        values
            .filter_map(|it| {
                if let (Some(Number::Integer(value)), name) = it { Some((name, value.try_into().ok()?)) } else { None }
            })
            .collect()
    }

    /// `used` has the constants that the directives name, and `shown` the names of `--dump`, if that is given.
    /// Gives the warnings too.
    pub fn assemble(
        &'a self,
        target: Target,
        used: &[&str],
        shown: Option<&[Text<'a>]>,
    ) -> Reported<(Executable, Vec<Diagnostic>)> {
        let mut program = self.start(target)?;
        let sections = self.lay_out(&mut program);
        if let Some(shown) = shown {
            let span = |text: &str, start| Span::new(start, start + text.len() as u32);
            let names = shown.iter().map(|&(text, start)| Lexeme { token: Token::Name, text, span: span(text, start) });
            let done = program.show(&Vec::from_iter(names), &sections[MAIN]);
            program.report(done);
        }
        for id in program.headings.keys() {
            let code = Routine::assemble(&mut program, id, &sections[id]);
            program.executable.codes.push(code);
        }
        for error in program.data.fill(&mut program.executable, &mut program.symbols) {
            program.report::<()>(Err(error));
        }
        self.check_constants(&mut program, used);
        if !program.errors.is_empty() {
            program.errors.sort_by_key(|error| error.span.start);
            return Err(program.errors);
        }
        let Program { mut executable, data, mixing, unwritten, mut warnings, .. } = program;
        warnings.extend(mixing.warnings(|area| data.is_used_for_reals(area)));
        warnings.extend(unwritten.warnings());
        executable.globals = data.areas.iter().map(|it| (it.name.clone(), it.offset as Word, it.words)).collect();
        executable.names.globals = executable.names.area(data.areas);
        Ok((executable, warnings))
    }

    fn start(&'a self, target: Target) -> Reported<Program<'a>> {
        let (mut symbols, errors) = self.symbols();
        if !errors.is_empty() {
            return Err(errors);
        }
        symbols.most_elements =
            if let Platform::Model(Some(unit)) = target.platform { Some(unit.length) } else { None };
        let statements = &self.listing.statements;
        let holds = |is_it: fn(&Inst) -> bool| statements.iter().any(|it| it.blank().is_some_and(is_it));
        let vectors = statements.iter().flat_map(Statement::registers).filter_map(|register| match register {
            Register::Vector(number) if number < limits::VECTOR_REGISTERS => Some(number + 1),
            _ => None,
        });
        let mut executable = Executable::empty(target);
        executable.has_processes = holds(|inst| matches!(inst, Inst::Request { service: Service::Spawn { .. }, .. }));
        let main = Heading {
            name: "the main program".into(),
            span: self.listing.start,
            role: Role::Process,
            parameters: &[],
            kinds: Vec::new(),
            returns_real: false,
            number: None,
        };
        Ok(Program {
            set_type: executable.types.add(Type::Set(TypeId::INTEGER)),
            executable,
            symbols,
            data: Default::default(),
            mixing: Default::default(),
            unwritten: Default::default(),
            headings: PrimaryMap::from_iter([main]),
            codes: Default::default(),
            has_vector_code: holds(|inst| matches!(inst, Inst::Vector(_))),
            has_links: holds(|inst| matches!(inst, Inst::Request { service: Service::Atomic(Atomic::LoadLinked), .. })),
            spare_vector: VectorReg(vectors.max().unwrap_or(0)),
            shown_registers: Vec::new(),
            lines: 0,
            errors,
            warnings: Vec::new(),
        })
    }

    /// Places the areas, and shares the instructions out among the codes.
    fn lay_out(&'a self, program: &mut Program<'a>) -> SecondaryMap<super::CodeId, Section<'a>> {
        let (mut sections, mut current) = (SecondaryMap::<_, Section>::new(), Some(MAIN));
        for statement in &self.listing.statements {
            let kind = Kind::of(statement).expect("the symbols have been gathered");
            if let (Some(id), false) = (current, matches!(kind, Kind::Data(_) | Kind::Constant)) {
                sections[id].lines.push((&statement.labels, (kind == Kind::Instruction).then_some(statement)));
            }
            match kind {
                _ if program.has_said_enough() => break,
                Kind::Data(kind) => {
                    let placed = program.data.place(statement, kind, &mut program.symbols);
                    program.report(placed);
                }
                Kind::Code(opening) => {
                    let opened = program.open(statement, opening);
                    current = program.report(opened);
                }
                _ => {}
            }
        }
        if let Some(id) = current {
            sections[id].lines.push((&self.listing.last_labels, None));
        }
        self.place_files(program);
        sections
    }

    fn place_files(&'a self, program: &mut Program<'a>) {
        let Program { executable, data, symbols, .. } = program;
        executable.static_words = data.end as u64;
        executable.input = data.input.unwrap_or(executable.spare_words());
        executable.output = data.output.unwrap_or(executable.spare_words() + FILE_WORDS);
        for (text, address) in [("input", executable.input), ("output", executable.output)] {
            let name = Lexeme { token: Token::Name, text, span: self.listing.start };
            // The program may have a use of its own for the name.
            _ = symbols.define(name, Meaning::Area(Some(address)));
        }
        for statement in self.listing.statements.iter().filter(|it| matches!(Kind::of(it), Ok(Kind::External))) {
            let file = match &statement.operands[..] {
                [name, area] | [name @ area] if let (Some(name), true) = (name.name(), area.is_plain()) => {
                    program.symbols.integer(area, 0..=program.data.end - 1).map(|address| (name.text.into(), address))
                }
                _ => Err(mistakes::wrong_use(statement, "name, area")),
            };
            let file = program.report(file);
            program.executable.external_files.extend(file);
        }
    }

    /// Every constant must have a value, and each `-D` a use.
    fn check_constants(&'a self, program: &mut Program<'a>, used: &[&str]) {
        let constants = self.listing.statements.iter().filter(|it| matches!(Kind::of(it), Ok(Kind::Constant)));
        for (name, _) in constants.filter_map(|it| constant(it).ok()) {
            if !program.has_said_enough() {
                let value = program.symbols.look_up(name);
                program.report(value);
            }
        }
        let is_used = |name: &str| program.symbols.is_used(name) || used.iter().any(|it| it.eq_ignore_ascii_case(name));
        if let Some((name, _)) = self.definitions.iter().find(|it| program.errors.is_empty() && !is_used(it.0.text)) {
            let message = format!("the program has no constant `{}`", name.text);
            let others = program.symbols.names().filter(|&it| it != name.text);
            program.errors.push(Diagnostic::new(Code::UnknownSymbol, name.span, message).suggest(name.text, others));
        }
    }
}

/// The name and the formula of `.equ N, 64` or `N: .equ 64`.
fn constant<'a>(statement: &'a Statement<'a>) -> Parsed<(Name<'a>, &'a [parse::Term<'a>])> {
    match (&statement.labels[..], &statement.operands[..]) {
        ([], [name, value]) if let (Some(name), true) = (name.name(), value.is_plain()) => Ok((name, &value.value)),
        (&[name], [value]) if value.is_plain() => Ok((name, &value.value)),
        ([label, ..], [_, _]) => {
            Err(Diagnostic::new(Code::AssemblySyntax, label.span, "a label cannot stand before `.equ`"))
        }
        _ => Err(mistakes::wrong_use(statement, "N, 64")),
    }
}

//! What all of a program's routines share while they are assembled.

use super::Parsed;
use super::data::Data;
use super::lexer::Token;
use super::mistakes::{mismatch, wrong_use};
use super::mixing::Mixing;
use super::parse::{Name, Statement, Written};
use super::symbols::{Symbols, duplicate, require_free};
use super::unwritten::Unwritten;
use crate::diagnostic::{Code, Diagnostic, count};
use crate::ir::{self, TypeId, Word};
use crate::isa::notation::{Kind, Register};
use crate::isa::{CodeId, Executable, MAIN, Role, VectorReg};
use crate::limits;
use crate::source::Span;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

/// The words that start a code.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Opening {
    /// `.program name`
    Program,
    /// `.process name(R1)`
    Process,
    /// `.routine name(R1,F1), real`
    Routine,
    /// `.adapter 7, name(R1,F1), real`
    Adapter,
}

#[derive(Clone)]
pub struct Heading<'a> {
    pub name: ir::Name,
    pub span: Span,
    pub role: Role,
    pub parameters: &'a [Written<'a>],
    pub kinds: Vec<Kind>,
    pub returns_real: bool,
    /// By which an adapter is called.
    pub number: Option<Word>,
}

/// The statements of a code, each after its labels. There may be labels after the last.
#[derive(Clone, Default)]
pub struct Section<'a> {
    pub lines: Vec<(&'a [Name<'a>], Option<&'a Statement<'a>>)>,
}

impl<'a> Section<'a> {
    pub fn statements(&self) -> impl Iterator<Item = &'a Statement<'a>> {
        self.lines.iter().filter_map(|&(_, statement)| statement)
    }
}

pub struct Program<'a> {
    pub executable: Executable,
    pub symbols: Symbols<'a>,
    pub data: Data<'a>,
    pub mixing: Mixing,
    pub unwritten: Unwritten,
    pub headings: PrimaryMap<CodeId, Heading<'a>>,
    /// By their names in lower case.
    pub codes: FxHashMap<String, CodeId>,
    pub has_vector_code: bool,
    pub has_links: bool,
    /// A register that the program does not name.
    pub spare_vector: VectorReg,
    pub set_type: TypeId,
    /// The registers that the user wants to see, with their positions among all that is shown.
    pub shown_registers: Vec<(u32, Register)>,
    /// The instructions in the codes that are finished.
    pub lines: usize,
    pub errors: Vec<Diagnostic>,
    /// Those that one instruction alone gives rise to.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Program<'a> {
    pub fn has_said_enough(&self) -> bool {
        self.errors.len() > limits::DIAGNOSTICS
    }

    /// Keeps an error. A name that is missing, or a missing vector unit, is reported once.
    pub fn report<T>(&mut self, result: Parsed<T>) -> Option<T> {
        let keep = |error: Diagnostic| {
            let is_general = matches!(error.code, Code::UnknownSymbol | Code::NoVectorUnit | Code::CompilerLimit);
            let is_repeat = |it: &Diagnostic| it.message == error.message && (is_general || it.span == error.span);
            if !self.has_said_enough() && !self.errors.iter().any(is_repeat) {
                self.errors.push(error);
            }
        };
        result.map_err(keep).ok()
    }

    pub fn shares_vector_unit(&self) -> bool {
        self.has_vector_code && self.executable.has_processes
    }

    pub fn require_vector_unit(&self, span: Span) -> Parsed<()> {
        let error = || Diagnostic::new(Code::NoVectorUnit, span, "this machine has no vector unit");
        self.symbols.most_elements.map(drop).ok_or_else(|| error().help("take away `VECTOR OFF`"))
    }

    /// Starts a code. The main program is there from the first.
    pub fn open(&mut self, statement: &'a Statement<'a>, opening: Opening) -> Parsed<CodeId> {
        let (role, usage) = match opening {
            Opening::Program => (Role::Process, "name"),
            Opening::Process => (Role::Process, "name(R1)"),
            Opening::Routine => (Role::Routine, "name(R1,F1)`, with `, real` after it if it gives one"),
            Opening::Adapter => (Role::Adapter, "7, name(R1,F1)"),
        };
        let (mut rest, mut number) = (&statement.operands[..], None);
        if opening == Opening::Adapter && rest.len() > 1 {
            number = Some(self.symbols.integer(rest.split_off_first().expect("there are two"), 0..=Word::MAX)?);
        }
        let is_real = |it: &Written| it.name().is_some_and(|it| it.text.eq_ignore_ascii_case("real"));
        let (written, returns_real) = match rest {
            [written] if number.is_some() == (opening == Opening::Adapter) => (written, false),
            [written, real] if role != Role::Process && is_real(real) => (written, true),
            _ => return Err(wrong_use(statement, usage)),
        };
        let name = written.word().filter(|it| it.token == Token::Name).ok_or_else(|| wrong_use(statement, usage))?;
        require_free(name)?;
        let parameters = written.inside.as_deref().unwrap_or_default();
        let kind = |it: &Written| match it.register() {
            Some(Register::Integer(_)) => Ok(Kind::Integer),
            Some(Register::Real(_)) => Ok(Kind::Real),
            _ => Err(mismatch(it, "an R or an F register")),
        };
        let kinds = parameters.iter().map(kind).collect::<Parsed<Vec<_>>>()?;
        if !matches!((opening, &kinds[..]), (_, []) | (Opening::Process, [Kind::Integer])) && role == Role::Process {
            return Err(wrong_use(statement, usage));
        }
        let heading =
            Heading { name: name.text.into(), span: name.span, role, parameters, kinds, returns_real, number };
        if opening == Opening::Program {
            (self.headings[MAIN], self.mixing.is_meant) = (heading, true);
            return Ok(MAIN);
        }
        match self.codes.insert(name.text.to_lowercase(), self.headings.next_key()).map(|id| self.headings.get(id)) {
            Some(earlier) => Err(duplicate(name, earlier.map_or(name.span, |it| it.span))),
            None => Ok(self.headings.push(heading)),
        }
    }

    fn code(&self, name: Name, is_process: bool) -> Parsed<CodeId> {
        let what = if is_process { "process" } else { "routine" };
        let found = self.codes.get(&name.text.to_lowercase()).filter(|&&id| self.headings.is_valid(id));
        match found {
            Some(&id) if (self.headings[id].role == Role::Process) == is_process => Ok(id),
            Some(&id) => Err(Diagnostic::new(Code::Structure, name.span, format!("`{}` is no {what}", name.text))
                .related(self.headings[id].span, "it starts here")),
            None => Err(Diagnostic::new(Code::UnknownSymbol, name.span, format!("there is no {what} `{}`", name.text))
                .suggest(name.text, self.headings.values().skip(1).map(|it| &*it.name))
                .note(format!("one starts with `.{what} {}`", name.text))),
        }
    }

    pub fn process(&self, written: &Written) -> Parsed<CodeId> {
        self.code(written.name().ok_or_else(|| mismatch(written, "the name of a process"))?, true)
    }

    pub fn routine(&self, name: Name, arguments: usize) -> Parsed<(CodeId, &Heading<'a>)> {
        let id = self.code(name, false)?;
        let heading = &self.headings[id];
        if heading.kinds.len() == arguments {
            return Ok((id, heading));
        }
        let message = format!("`{}` takes {}, and has {arguments}", name.text, count(heading.kinds.len(), "argument"));
        Err(Diagnostic::new(Code::Operands, name.span, message)
            .related(heading.span, "it starts here")
            .help("give one for each register in its heading"))
    }
}

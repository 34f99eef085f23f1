//! The areas of memory, which lie end to end from address 0, and what they hold at first.

use super::parse::{Statement, Written};
use super::symbols::{Meaning, Symbols};
use super::{Parsed, lexer::Token, mistakes};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Word;
use crate::isa::{Executable, Initial, Operand, Slot, StaticString};
use crate::limits;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Reserving {
    /// `.space words, first, step`
    Space,
    /// Values, which are reals if the area is used for those, or if no instruction names it and others are.
    Word,
    #[strum(serialize = "int", serialize = "integer")]
    Integer,
    #[strum(serialize = "double", serialize = "float", serialize = "real")]
    Real,
    /// `.string "text", words`
    #[strum(serialize = "ascii", serialize = "string")]
    String,
    /// The variables of the standard files.
    Input,
    Output,
}

/// The words of a text file's variable.
pub const FILE_WORDS: Word = 2;

/// A statement that has values, with its own address and that of its area.
struct Filled<'a> {
    statement: &'a Statement<'a>,
    kind: Reserving,
    address: Word,
    words: u64,
    area: Word,
}

#[derive(Default)]
pub struct Data<'a> {
    /// Each runs from its label to the next. Of two labels at one address, the first has no words.
    pub areas: Vec<Slot>,
    /// For each that an instruction names, by its address: whether any such instruction is on reals.
    uses: FxHashMap<Word, bool>,
    /// Whether any instruction at all loads or stores reals.
    has_reals: bool,
    pub input: Option<Word>,
    pub output: Option<Word>,
    pub end: Word,
    filled: Vec<Filled<'a>>,
    strings: Vec<StaticString>,
}

impl<'a> Data<'a> {
    /// Gives a statement its words, after those of the one before.
    pub fn place(&mut self, statement: &'a Statement<'a>, kind: Reserving, symbols: &mut Symbols<'a>) -> Parsed<()> {
        let address = self.end;
        for &label in &statement.labels {
            symbols.redefine(label, Meaning::Area(Some(address)));
            self.areas.push(Slot {
                name: label.text.into(),
                span: label.span,
                ty: None,
                offset: address as u64,
                words: 0,
            });
        }
        if let Some(operand) = statement.operands.iter().find(|it| !it.is_plain()) {
            return Err(Diagnostic::new(Code::Operands, operand.span, "expected a constant"));
        }
        let most = limits::VARIABLE_WORDS as Word;
        let words = match (kind, &statement.operands[..]) {
            (Reserving::Space, [words, ..]) if statement.operands.len() <= 3 => symbols.integer(words, 0..=most)?,
            (Reserving::Word | Reserving::Integer | Reserving::Real, values @ [_, ..]) => values.len() as Word,
            (Reserving::String, [text, rest @ ..])
                if let Some(text) = text.word().filter(|it| it.token == Token::Text && rest.len() <= 1) =>
            {
                let text = text.bytes()?;
                let words = rest.first().map_or(Ok(text.len() as Word), |it| symbols.integer(it, 0..=most))?;
                self.strings.push(StaticString { address, words: words as u64, text: text.into() });
                words
            }
            (Reserving::Input | Reserving::Output, []) => {
                let file = if kind == Reserving::Input { &mut self.input } else { &mut self.output };
                if file.replace(address).is_some() {
                    let message = format!("there is a `{}` already", statement.head.text);
                    return Err(Diagnostic::new(Code::DuplicateSymbol, statement.span, message));
                }
                FILE_WORDS
            }
            _ => return Err(mistakes::wrong_use(statement, usage(kind))),
        };
        if address + words > most {
            let message = format!("the areas take more than the limit of {most} words");
            return Err(Diagnostic::new(Code::CompilerLimit, statement.span, message));
        }
        self.end += words;
        let area = self.areas.last_mut().map_or(address, |area| {
            area.words += words as u64;
            area.offset as Word
        });
        self.filled.push(Filled { statement, kind, address, words: words as u64, area });
        Ok(())
    }

    /// Notes an instruction that goes to memory, with the area that it names.
    pub fn note_use(&mut self, area: Option<Word>, is_real: bool) {
        self.has_reals |= is_real;
        if let Some(area) = area {
            *self.uses.entry(area).or_default() |= is_real;
        }
    }

    pub fn is_used_for_reals(&self, area: Word) -> bool {
        self.uses.get(&area) == Some(&true)
    }

    /// Works out the values, now that it is known what each area is used for.
    pub fn fill(&mut self, executable: &mut Executable, symbols: &mut Symbols<'a>) -> Vec<Diagnostic> {
        executable.strings = std::mem::take(&mut self.strings);
        let errors = self.filled.iter().map(|filled| self.values(filled, symbols, &mut executable.initial));
        errors.filter_map(Result::err).take(limits::DIAGNOSTICS + 1).collect()
    }

    fn values(&self, filled: &Filled, symbols: &mut Symbols, initial: &mut Vec<Initial>) -> Parsed<()> {
        let &Filled { statement, kind, address, words, area } = filled;
        let written = match kind {
            Reserving::Space => &statement.operands[1..],
            Reserving::Word | Reserving::Integer | Reserving::Real => &statement.operands[..],
            Reserving::String | Reserving::Input | Reserving::Output => &[],
        };
        let mut is_real = kind == Reserving::Real
            || (kind != Reserving::Integer && self.uses.get(&area).copied().unwrap_or(self.has_reals));
        for value in written {
            is_real |= symbols.constant(value, is_real)?.is_real();
        }
        let value = |it: &Written| match kind {
            Reserving::Integer => symbols.integer(it, Word::MIN..=Word::MAX).map(Operand::Int),
            _ => symbols.constant(it, is_real),
        };
        let (values, none) = (written.iter().map(value).collect::<Parsed<Vec<_>>>()?, Operand::Int(0));
        match values[..] {
            [first, ..] if kind == Reserving::Space => {
                initial.push(Initial { address, words, first, step: values.get(1).copied().unwrap_or(none) })
            }
            _ => initial.extend((address..).zip(values).map(|(address, first)| Initial {
                address,
                words: 1,
                first,
                step: none,
            })),
        }
        Ok(())
    }
}

fn usage(kind: Reserving) -> &'static str {
    match kind {
        Reserving::Space => "64`, or with a first value and a step, `.space 64, 0, 1",
        Reserving::Word | Reserving::Integer | Reserving::Real => "1, 2, 3",
        Reserving::String => "\"text\"",
        Reserving::Input | Reserving::Output => "",
    }
}

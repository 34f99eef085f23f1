//! Words for the mistakes that are made in assembly.

use super::lexer::{Lexeme, Token};
use super::parse::{Statement, Written};
use crate::diagnostic::{Code, Diagnostic, count, nearest};
use crate::ir::Word;
use crate::isa::notation::{self, Form, Kind, Register, Slot};
use crate::isa::{Operand, VectorOperand};
use crate::source::Span;

/// What a line that does not parse may have been meant as.
pub fn in_line(lexemes: &[Lexeme], error: Diagnostic) -> Diagnostic {
    let is_mnemonic = |it: &Lexeme| it.token == Token::Name && notation::named(it.text).is_some();
    let blamed = lexemes.iter().find(|it| it.span == error.span);
    match lexemes {
        [first, second, ..] if first.token == Token::Name && !is_mnemonic(first) && is_mnemonic(second) => {
            Diagnostic::new(Code::AssemblySyntax, first.span, "a label needs a colon")
                .help(format!("write `{}: {}`", first.text, second.text))
        }
        [_, second, ..] if second.token == Token::Equals => error.help("a constant is named so: `.equ N, 64`"),
        _ if !error.remarks.is_empty() => error,
        _ if blamed.is_some_and(is_mnemonic) => error.help("each instruction has a line of its own"),
        _ if blamed.is_some_and(|it| it.token == Token::Hash) => error.note("a comment starts with `;`, not with `#`"),
        _ => error,
    }
}

pub fn unknown_instruction(head: Lexeme) -> Diagnostic {
    let error =
        Diagnostic::new(Code::UnknownInstruction, head.span, format!("there is no instruction `{}`", head.text));
    let upper = head.text.to_ascii_uppercase();
    let stem = upper.split('.').next().unwrap_or_default();
    // A short mnemonic may be one letter off too, and the textbook's are the likeliest.
    let is_near = |it: &&str| strsim::osa_distance(it, stem) <= 1 && stem.len() > 1;
    let known = || notation::forms().map(|(mnemonic, _)| mnemonic);
    let common = COMMON.iter().copied().filter(|_| stem.len() < 10).find(is_near);
    match notation::named(stem).map(|_| stem).or(common).or_else(|| nearest(&upper, known())) {
        _ if upper == "PROGRAM" => error.help("this looks like Pascal, but a file whose name ends in `.s` is assembly"),
        _ if upper == "MTC1" || upper == "MOVI2S" => error.help("the vector length is a register: `MOV VL,R1`"),
        _ if upper == "LVWS" || upper == "SVWS" => error.help("LV and SV take the stride from a register: `MOV VS,R1`"),
        _ if ["SUMV", "VSUM", "VREDSUM"].contains(&stem) => {
            error.help("`ADDRV S,V1` adds the elements to the word `S`")
        }
        _ if ["MOVV", "VMOV"].contains(&stem) => error.help("`MULVI V1,V2,#1` copies a vector register"),
        _ if upper == "VLOOP" || upper == "VEND" => error.help("a listing made with `--native` does not assemble"),
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error,
    }
}

const COMMON: [&str; 22] = [
    "ADDV", "SUBV", "MULV", "DIVV", "ADDVS", "SUBVS", "MULVS", "DIVVS", "ADDVI", "SUBVI", "MULVI", "DIVVI", "LV", "SV",
    "FLD", "FST", "MOV", "MOVI", "ADDI", "SUBI", "BNZ", "JMP",
];

/// For a statement with too many or too few operands. `usage` shows the right ones.
pub fn wrong_use(statement: &Statement, usage: &str) -> Diagnostic {
    let head = statement.head.text;
    Diagnostic::new(Code::Operands, statement.span, format!("`{head}` does not take these operands"))
        .help(format!("write, for example, `{}`", format!("{head} {usage}").trim_end()))
}

pub fn wrong_count(statement: &Statement, form: &Form, wanted: usize) -> Diagnostic {
    let (head, found) = (statement.head.text, statement.operands.len());
    let message = format!("`{head}` takes {}, and has {found}", count(wanted, "operand"));
    let error = Diagnostic::new(Code::Operands, statement.span, message);
    let is_digits = |it: &Written| it.word().is_some_and(|it| it.token == Token::Integer) && it.is_plain();
    match &statement.operands[..] {
        [.., whole, fraction] if found == wanted + 1 && whole.is_immediate && is_digits(fraction) => {
            error.help("a decimal point is written `.`, not `,`")
        }
        _ => with_example(error, form),
    }
}

pub fn with_example(error: Diagnostic, form: &Form) -> Diagnostic {
    error.help(format!("write, for example, `{}`", example(form)))
}

/// An instruction with operands of the right kinds.
pub fn example(form: &Form) -> String {
    let (mut form, mnemonic, mut numbers) = (form.clone(), form.mnemonic(), [0; 3]);
    let is_real = form.inst.dst().is_some_and(|dst| dst.is_real);
    let mut next = |letter: usize| {
        numbers[letter] += 1;
        format!("{}{}", ['R', 'F', 'V'][letter], numbers[letter])
    };
    let letter = |kind| usize::from(kind == Kind::Real || (kind == Kind::Alike && is_real));
    let operand = |slot| match slot {
        Slot::Value(Operand::Int(_), _) | Slot::Vector(VectorOperand::Scalar(Operand::Int(_)), _) => "#1".to_owned(),
        Slot::Result(_, kind) | Slot::Value(_, kind) | Slot::Vector(VectorOperand::Scalar(_), kind) => {
            next(letter(kind))
        }
        Slot::VectorResult(_) | Slot::Vector(..) => next(2),
        Slot::Words(_) | Slot::Payload(_) | Slot::Step(_) => "#1".to_owned(),
        Slot::Address(_) | Slot::Stream(_) => format!("A({})", next(0)),
        Slot::Place(_) => "A".to_owned(),
        Slot::Indexed(..) => format!("A({})", next(2)),
        Slot::Fixed(register) => register.to_string(),
        Slot::Label(_) | Slot::Labels(_) => "loop".to_owned(),
        Slot::Process(_) => "child".to_owned(),
        Slot::Call(..) => format!("name({})", next(0)),
        Slot::Returned(_) => next(0),
    };
    let operands: Vec<String> = form.slots().into_iter().map(operand).collect();
    format!("{mnemonic} {}", operands.join(",")).trim_end().to_owned()
}

/// For an operand of another kind than is wanted.
pub fn mismatch(written: &Written, wanted: &str) -> Diagnostic {
    let found = match written.register() {
        Some(Register::Integer(_) | Register::Length | Register::Stride) => "an integer register",
        Some(Register::Real(_)) => "a real register",
        Some(Register::Vector(_)) => "a vector register",
        Some(Register::Mask) => "the mask",
        None if written.is_immediate => "a constant",
        None => "an address",
    };
    let error = Diagnostic::new(Code::Operands, written.span, format!("expected {wanted}"));
    let error = error.label(format!("this is {found}"));
    match written.word() {
        Some(word) if word.text.eq_ignore_ascii_case("VLR") => error.help("the vector length is `VL`"),
        _ => error,
    }
}

/// For a constant that VL cannot take.
pub fn long_vector(span: Span, length: Word, most: Word) -> Diagnostic {
    Diagnostic::new(Code::LongVector, span, format!("VL becomes {most}, not {length}"))
        .label(format!("a vector register holds {}", count(most as usize, "element")))
        .help("go through a longer vector in a loop, at most `Lmax` elements at a time (strip mining)")
}

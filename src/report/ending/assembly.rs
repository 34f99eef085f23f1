//! Words for the run-time errors that only assembly can have.

use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Word, op};
use crate::isa::{Executable, Failure};
use crate::report::dump::is_real;
use crate::source::Span;

pub fn failure(executable: &Executable, failure: Failure, [a, b, c]: [Word; 3], span: Span) -> Diagnostic {
    let error = |message: String| Diagnostic::new(Code::OperandValue, span, message);
    match failure {
        Failure::Address if b < 0 => error(format!("the number of words is {b}")),
        Failure::Address => {
            let message = match b {
                1 => format!("there is no word at address {a}"),
                _ => format!("there are no {b} words from address {a} on"),
            };
            let error = Diagnostic::new(Code::Address, span, message);
            match executable.globals.last() {
                Some((name, address, _)) => error
                    .note(format!(
                        "the areas end at address {}, and the last is `{name}`, at {address}",
                        executable.static_words as Word - 1
                    ))
                    .help("addresses count words, not bytes; LV and SV go through VL of them, each VS after the last"),
                None => error.help("reserve memory with `A: .space 64`"),
            }
        }
        Failure::Fraction if is_real(a) => error(format!("the index {:?} is no whole number", op::to_real(a))),
        Failure::Fraction => error(format!("the index {a} is an integer, and this instruction takes reals"))
            .help("LVI.I and SVI.I take integers"),
        Failure::Adapter => error(format!("no adapter that takes these arguments has the number {a}")),
        _ => error(format!("an operand is {a}, and must be from {b} to {c}")),
    }
}

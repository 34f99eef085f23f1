//! Words for each run-time error, with the values that caused it.

use super::{Wording, assembly};
use crate::diagnostic::{Code, Diagnostic, count, remote_help};
use crate::ir::{BinaryOp, Type, TypeId, UnaryOp, Word, op};
use crate::isa::{Failure, Reach};
use crate::limits;
use crate::runtime::files::FileFault;
use crate::runtime::outcome::{Fault, Hoard, Whereabouts};
use crate::source::Span;

impl Wording<'_> {
    pub(super) fn fault(&self, fault: &Fault, process: &Whereabouts) -> Diagnostic {
        let (span, here) = (process.span, process.processor);
        let error = |code, message: String| Diagnostic::new(code, span, message);
        match *fault {
            Fault::Instruction(failure, operands) => self.failure(failure, operands, span),
            Fault::Remote { home, reach, is_write } => {
                let verb = if is_write { "write" } else { "read" };
                let message =
                    format!("{} is on processor {home}, and processor {here} cannot {verb} it", self.quote(span));
                error(Code::RemoteAccess, message).label(format!("on processor {home}")).help(match (reach, is_write) {
                    (Reach::Argument, _) => remote_help::READ_ARGUMENT,
                    (_, true) => remote_help::WRITE,
                    (_, false) => remote_help::READ,
                })
            }
            Fault::RemoteReceive { home } => {
                let message = format!(
                    "the channel {} is on processor {home}, and processor {here} cannot receive from it",
                    self.quote(span)
                );
                error(Code::RemoteReceive, message).help(remote_help::RECEIVE)
            }
            Fault::LockOnMulticomputer => {
                error(Code::LockOnMulticomputer, "a multicomputer has no shared memory to keep a spinlock in".into())
                    .help("synchronise through channels, or choose `ARCHITECTURE SHARED(n)`")
            }
            Fault::AtomicOnMulticomputer(op) => {
                error(Code::LockOnMulticomputer, format!("a multicomputer has no shared memory for {op} to work on"))
                    .help("synchronise through channels, or choose `ARCHITECTURE SHARED(n)`")
            }
            Fault::NoSuchProcessor { wanted, processors } => {
                error(Code::NoSuchProcessor, format!("there is no processor {wanted}"))
                    .label(format!("this is {wanted}"))
                    .note(format!("the machine has {}, numbered from 0", count(processors as usize, "processor")))
                    .help("choose a larger ARCHITECTURE, or size the program by %PROCESSORS")
            }
            Fault::TooManyProcesses => {
                error(Code::ProcessLimit, format!("more than {} processes exist at once", limits::PROCESSES))
                    .help("if that is meant, GROUPING gives each child more to do")
            }
            Fault::Goto(goto) => {
                Diagnostic::new(Code::GotoLeavesProcess, goto, "a GOTO cannot jump out of a FORK or a FORALL")
                    .label("this jumps to a label in the parent")
                    .related(span, "the routine was called from here")
                    .help("let the routine return, and pass the news on in a variable or a channel")
            }
            Fault::StackLimit => self.failure(Failure::Recursion, [0; 4], span),
            Fault::OutOfMemory(hoard) => {
                let (what, help) = match hoard {
                    Hoard::Globals => ("the global variables", "make the arrays smaller: each scalar takes 8 bytes"),
                    Hoard::Frames => {
                        ("local variables", "each process and each call has its own copy of every local array")
                    }
                    Hoard::Caches => {
                        ("the record of the caches", "use fewer processors or smaller arrays, or longer lines")
                    }
                    Hoard::Heap => ("NEW", "DISPOSE of what is no longer needed, or make the variables smaller"),
                    Hoard::Messages => {
                        ("messages that nobody has received", "is a sender running on without its receiver?")
                    }
                    Hoard::Processes => ("more processes", "is a process creating others without end?"),
                    Hoard::Files => ("temporary files", "is a loop writing without end?"),
                };
                error(Code::MemoryLimit, format!("there is no more memory for {what}")).help(help)
            }
            Fault::File(ref fault) => file_fault(fault, span),
        }
    }

    fn failure(&self, failure: Failure, [a, b, c, d]: [Word; 4], span: Span) -> Diagnostic {
        let types = &self.executable.types;
        let error = |code, message: &str| Diagnostic::new(code, span, message);
        let show = |value, is_real| types.show_value(if is_real { TypeId::REAL } else { TypeId::INTEGER }, value);
        let overflow = |sum: String| {
            error(Code::Overflow, "integer overflow")
                .label(format!("{sum} does not fit an INTEGER"))
                .note(format!("MAXINT is {}", Word::MAX))
        };
        let range = |ty| format!("{}..{}", types.show_value(ty, b), types.show_value(ty, c));
        match failure {
            Failure::Unary(op @ (UnaryOp::Sqrt | UnaryOp::Elementary(_))) => {
                let kind = if op::to_real(a) < 0.0 { "a negative number" } else { "zero" };
                error(Code::Domain, &format!("{} of {kind}", op.symbol()))
                    .label(format!("the argument is {}", show(a, true)))
            }
            Failure::Unary(op) => overflow(format!("{}({})", op.symbol(), show(a, op.takes_real()))),
            Failure::Binary(op) => {
                let sum = format!("{} {} {}", show(a, op.takes_real()), op.symbol(), show(b, op.takes_real()));
                match op {
                    BinaryOp::Mod if b < 0 => {
                        error(Code::Domain, "MOD by a negative number").label(format!("this is {sum}"))
                    }
                    BinaryOp::Div if b != 0 => overflow(sum),
                    BinaryOp::Div | BinaryOp::Mod | BinaryOp::RealDiv => {
                        error(Code::DivisionByZero, "division by zero").label(format!("this is {sum}"))
                    }
                    _ => overflow(sum),
                }
            }
            Failure::Index { ty, array } => {
                let value = types.show_value(ty, a);
                let error = error(Code::IndexRange, &format!("the index {value} is outside {}", range(ty)))
                    .label(format!("this is {value}"));
                if array.end <= span.start || self.sources.of(array).start != self.sources.of(span).start {
                    error.related(array, format!("{} is declared here", self.quote(array)))
                } else {
                    error
                }
            }
            Failure::Range(ty) if let Type::Set(element) = types[ty] => {
                let (word, bits) = (0..).zip([a, b, c, d]).find(|(_, bits)| *bits != 0).unwrap_or_default();
                let value = types.show_value(element, 64 * word + Word::from(bits.trailing_zeros()));
                error(Code::ValueRange, &format!("this set holds {value}, and a {} cannot", types.show_structure(ty)))
            }
            Failure::Range(ty) => {
                let value = types.show_value(ty, a);
                error(Code::ValueRange, &format!("the value {value} is outside {}", range(ty)))
                    .label(format!("it must fit {}", types.show(ty)))
            }
            Failure::Element(ty) => error(Code::ValueRange, &format!("a set cannot hold {}", types.show_value(ty, a)))
                .note(format!("a set holds the ordinals {b} to {c}")),
            Failure::Grouping => error(Code::ValueRange, "GROUPING must be at least 1").label(format!("this is {a}")),
            Failure::Duration => error(Code::ValueRange, &format!("DURATION takes a time from {b} to {c}"))
                .label(format!("the time is {a}")),
            Failure::Pointer if a == 0 => error(Code::Pointer, "this pointer is NIL")
                .help("give it a variable with NEW, or test it with `<> NIL` first"),
            Failure::Pointer => error(Code::Pointer, "this pointer points to nothing any more")
                .note("its variable has been given back with DISPOSE"),
            Failure::NoArm(ty) => {
                let value = types.show_value(ty, a);
                error(Code::NoCaseArm, &format!("this CASE has no arm for {value}"))
                    .label(format!("this is {value}"))
                    .help("add one, or an ELSE")
            }
            Failure::Recursion => error(Code::StackLimit, "the stack is full")
                .help("does the recursion ever reach the case that ends it?"),
            Failure::Address | Failure::Operand | Failure::Adapter | Failure::Fraction => {
                assembly::failure(self.executable, failure, [a, b, c], span)
            }
            Failure::Goto => unreachable!("the runtime makes a `Fault::Goto` of it"),
        }
    }
}

fn file_fault(fault: &FileFault, span: Span) -> Diagnostic {
    let input = |message: String| Diagnostic::new(Code::BadInput, span, message);
    let file = |message: &str| Diagnostic::new(Code::File, span, message);
    match fault {
        FileFault::EndOfFile(wanted) => input(format!("the input ended where {wanted} was expected"))
            .help("give the program more input, or test EOF first")
            .note(
                "EOF is still false before a line's end or a blank line: READLN passes a line's end, and READ does not",
            ),
        FileFault::NotANumber { wanted, found, line } => {
            let error = input(format!("expected {wanted}, but line {line} of the input has `{found}`"));
            match found {
                _ if found.contains(',') => {
                    error.help("numbers are separated by blanks, and a decimal point is written `.`, not `,`")
                }
                _ if found.contains(['−', '–']) => {
                    error.help("that is a dash, as a word processor makes it: retype it as `-`")
                }
                _ if found.contains("\\0") => {
                    error.help("it looks like UTF-16 without a byte-order mark: save it as UTF-8")
                }
                _ if found.trim_start_matches('-').starts_with('.') => {
                    error.help("a number needs a digit before its point")
                }
                _ => error,
            }
        }
        FileFault::TooLarge { wanted, found, line } => {
            input(format!("`{found}`, on line {line} of the input, is too large for {wanted}"))
        }
        FileFault::DecimalComma { found, line } => {
            input(format!("line {line} of the input has `{found}`, with a decimal comma"))
                .help("write a decimal point as `.`, and separate numbers by blanks")
        }
        FileFault::LongLine => input(format!("a line of the input is longer than {} MiB", limits::LINE_BYTES >> 20)),
        FileFault::NotReading => file("this file is not open for reading").help("RESET opens a file for reading"),
        FileFault::NotWriting => file("this file is not open for writing").help("REWRITE opens a file for writing"),
        FileFault::NeverWritten(Some(name)) => {
            file(&format!("`{name}` is not bound to a file")).help(format!("run with `--file {name}=PATH`"))
        }
        FileFault::NeverWritten(None) => file("this temporary file has never been written")
            .help("to read a file of your own, name it in the program's heading and run with `--file name=PATH`"),
        FileFault::Width(width) => Diagnostic::new(
            Code::ValueRange,
            span,
            format!("a field of {width} characters is wider than the limit of {}", limits::FIELD_WIDTH),
        ),
        FileFault::Host(Some(path), error) => file(&format!("cannot use {}: {error}", path.display())),
        FileFault::Host(None, error) => file(&format!("cannot use the standard input or output: {error}")),
    }
}

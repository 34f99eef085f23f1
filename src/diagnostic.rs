//! Errors and warnings as plain data. Each is worded where it is found; `report` draws them.

use crate::source::Span;
use std::fmt;
use std::str::FromStr;
use strum::IntoEnumIterator;

/// The kinds of diagnostic. `mpas explain` has a page for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Code {
    // Words and grammar.
    StrayCharacter = 101,
    Unterminated = 102,
    NumberTooLarge = 103,
    Encoding = 104,
    Syntax = 105,
    ForeignHabit = 106,
    CompilerLimit = 107,
    Unit = 108,
    // Names and types.
    UnknownName = 201,
    Redeclared = 202,
    WrongKindOfName = 203,
    TypeMismatch = 204,
    BadOperands = 205,
    BadSelector = 206,
    Arguments = 207,
    NotAVariable = 208,
    NotConstant = 209,
    BadType = 210,
    LoopIndex = 211,
    CaseLabel = 212,
    Goto = 213,
    RoutineBody = 214,
    NotCopyable = 215,
    // The machine's description.
    UnknownDirective = 301,
    DirectiveValue = 302,
    // Run time.
    Overflow = 401,
    DivisionByZero = 402,
    Domain = 403,
    IndexRange = 404,
    ValueRange = 405,
    Pointer = 406,
    NoCaseArm = 407,
    BadInput = 408,
    File = 409,
    StackLimit = 410,
    MemoryLimit = 411,
    NoSuchProcessor = 412,
    RemoteAccess = 413,
    RemoteReceive = 414,
    LockOnMulticomputer = 415,
    Deadlock = 416,
    ProcessLimit = 417,
    Stopped = 418,
    GotoLeavesProcess = 419,
    LibraryCall = 430,
    // Assembly.
    AssemblySyntax = 501,
    UnknownInstruction = 502,
    Operands = 503,
    UnknownSymbol = 504,
    DuplicateSymbol = 505,
    AssemblyValue = 506,
    Structure = 507,
    NoVectorUnit = 508,
    Address = 511,
    OperandValue = 512,
    // Traces of accesses.
    Trace = 531,
    // Warnings.
    NoEffect = 901,
    Race = 902,
    LoneJoin = 903,
    SureRemoteAccess = 904,
    DataRace = 905,
    PrivateLock = 906,
    MixedArea = 910,
    EmptyBody = 911,
    UnwrittenRegister = 912,
    LongVector = 913,
}

impl Code {
    pub fn is_warning(self) -> bool {
        self as u16 > 900
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{:04}", if self.is_warning() { 'W' } else { 'E' }, *self as u16)
    }
}

/// `E0204` in any letter case, or the number alone.
impl FromStr for Code {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Code, Self::Err> {
        let is_it = |code: &Code| code.to_string().eq_ignore_ascii_case(text) || text.parse() == Ok(*code as u16);
        Code::iter().find(is_it).ok_or("there is no such code; `mpas explain` lists them")
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug)]
pub enum Remark {
    /// Words attached to a place in the source: the diagnostic's own place, or a related one.
    Label(Span, String),
    Note(String),
    Help(String),
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code, span, message: message.into(), remarks: Vec::new() }
    }

    /// Says what is wrong at the diagnostic's own place.
    pub fn label(self, text: impl Into<String>) -> Diagnostic {
        let span = self.span;
        self.related(span, text)
    }

    pub fn related(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.remarks.push(Remark::Label(span, text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Diagnostic {
        self.remarks.push(Remark::Note(text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.remarks.push(Remark::Help(text.into()));
        self
    }

    /// Adds "did you mean" if one of `known` is spelled nearly as `name` is.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        match nearest(name, known) {
            Some(meant) => self.help(format!("did you mean `{}`?", meant.as_ref())),
            None => self,
        }
    }
}

/// The one of `known` that `name` is most likely a misspelling of.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name = name.to_ascii_lowercase();
    let tolerance = (name.len() / 3).min(3);
    known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= tolerance)
        .filter(|_| name.len() <= 100)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.as_ref().to_ascii_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by(|(a, first), (b, second)| (a, first.as_ref()).cmp(&(b, second.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// `count(2, "argument")` is "2 arguments".
pub fn count(n: usize, noun: &str) -> String {
    let ending = match n {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{n} {noun}{ending}")
}

/// "a, b or c", with `conjunction` before the last.
pub fn list(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The ways round a remote access, for the warning before the run and for the error in it.
pub mod remote_help {
    pub const READ: &str = "pass it to the child's procedure as a value argument, or send it through a channel";
    pub const READ_ARGUMENT: &str =
        "a remote VAR argument may be written, not read: work in a local variable, and assign it once at the end";
    pub const WRITE: &str = "hand the child a VAR argument to write to, or send the value through a channel";
    pub const RECEIVE: &str = "give it to the child that reads it: `(@i PORT channel) ...`";
}

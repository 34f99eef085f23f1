//! The tokens that the grammar reads.

use super::ast::Hint;
use crate::source::Span;
use std::fmt;
use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Integer(i64),
    Real(f64),
    String(&'a str),
    Hint(Hint<'a>),
    /// `{$ALIGN}`
    Align,
    Keyword(Keyword),
    Symbol(Symbol),
    // These open the value of a command-line option, so that one parser serves for all texts.
    StartOfDirective,
    StartOfDefinition,
}

pub type Spanned<'a> = (Token<'a>, Span);

pub const SEMICOLON: Token = Token::Symbol(Symbol::Semicolon);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, EnumIter)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Keyword {
    And,
    Array,
    Begin,
    Case,
    Const,
    Div,
    Do,
    Downto,
    Else,
    End,
    For,
    Function,
    If,
    Mod,
    Nil,
    Not,
    Of,
    Or,
    Procedure,
    Program,
    Record,
    Repeat,
    Then,
    To,
    Type,
    Until,
    Var,
    While,
    With,
    // From here on they are not reserved: each is a keyword only where a name could not stand.
    Forall,
    Fork,
    Goto,
    Grouping,
    Implementation,
    In,
    Interface,
    Label,
    Otherwise,
    Packed,
    Port,
    Shl,
    Shr,
    Unit,
    Uses,
    Xor,
}

impl Keyword {
    pub fn is_reserved(self) -> bool {
        (self as u8) < Keyword::Forall as u8
    }

    /// Whether no directive can come after it.
    pub fn ends_header(self) -> bool {
        use Keyword::*;
        matches!(self, Label | Const | Type | Var | Procedure | Function | Begin)
    }
}

impl From<Keyword> for Token<'_> {
    fn from(keyword: Keyword) -> Self {
        Token::Keyword(keyword)
    }
}

impl From<Symbol> for Token<'_> {
    fn from(symbol: Symbol) -> Self {
        Token::Symbol(symbol)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
pub enum Symbol {
    #[strum(to_string = "+")]
    Plus,
    #[strum(to_string = "-")]
    Minus,
    #[strum(to_string = "*")]
    Star,
    #[strum(to_string = "/")]
    Slash,
    #[strum(to_string = "=")]
    Equal,
    #[strum(to_string = "<>")]
    NotEqual,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    LessOrEqual,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    GreaterOrEqual,
    #[strum(to_string = "(")]
    Open,
    #[strum(to_string = ")")]
    Close,
    #[strum(to_string = "[", serialize = "(.")]
    OpenBracket,
    #[strum(to_string = "]", serialize = ".)")]
    CloseBracket,
    #[strum(to_string = ":=")]
    Becomes,
    #[strum(to_string = ":")]
    Colon,
    #[strum(to_string = ";")]
    Semicolon,
    #[strum(to_string = ",")]
    Comma,
    #[strum(to_string = ".")]
    Dot,
    #[strum(to_string = "..")]
    DotDot,
    #[strum(to_string = "^")]
    Caret,
    #[strum(to_string = "@")]
    At,
    #[strum(to_string = "?")]
    Question,
}

impl Token<'_> {
    /// Whether an expression can end here, so that an operator may follow.
    pub fn ends_operand(self) -> bool {
        use Symbol::{Caret, Close, CloseBracket, Question};
        self.is_operand() || matches!(self, Token::Symbol(Close | CloseBracket | Caret | Question))
    }

    pub fn starts_operand(self) -> bool {
        use Symbol::{Minus, Open, OpenBracket, Plus};
        self.is_operand()
            || matches!(self, Token::Symbol(Open | OpenBracket | Plus | Minus) | Token::Keyword(Keyword::Not))
    }

    /// Whether an END closes it, inside the block that `around` has opened. The CASE of a record shares the record's.
    pub fn opens_block(self, around: Option<Token>) -> bool {
        match self {
            Token::Keyword(Keyword::Case) => around != Some(Keyword::Record.into()),
            _ => matches!(self, Token::Keyword(Keyword::Begin | Keyword::Record)),
        }
    }

    fn is_operand(self) -> bool {
        matches!(
            self,
            Token::Name(_) | Token::Integer(_) | Token::Real(_) | Token::String(_) | Token::Keyword(Keyword::Nil)
        )
    }
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Token::Name(name) => write!(f, "`{name}`"),
            Token::Integer(_) | Token::Real(_) => write!(f, "a number"),
            Token::String(_) => write!(f, "a string"),
            Token::Align => write!(f, "`{{$ALIGN}}`"),
            Token::Hint(_) => write!(f, "a hint for a loop"),
            Token::Keyword(keyword) => write!(f, "{keyword}"),
            Token::Symbol(symbol) => write!(f, "`{symbol}`"),
            Token::StartOfDirective | Token::StartOfDefinition => write!(f, "an option"),
        }
    }
}

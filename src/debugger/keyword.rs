//! The word that a command starts with.

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
pub enum Keyword {
    Run,
    #[strum(to_string = "CONT", serialize = "CONTINUE")]
    Cont,
    Step,
    Back,
    Break,
    Clear,
    Trace,
    Alarm,
    Status,
    Where,
    Write,
    Time,
    #[strum(to_string = "UTILIZATION", serialize = "UTILISATION")]
    Utilization,
    Profile,
    #[strum(to_string = "LIST", serialize = "VIEW")]
    List,
    Display,
    Input,
    Output,
    Help,
    #[strum(to_string = "EXIT", serialize = "QUIT")]
    Exit,
}

/// The first word of a text, and the rest.
pub fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    (word, rest.trim_start())
}

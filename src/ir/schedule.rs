//! The ways in which the iterations of a parallel loop are dealt out to its workers.

use super::Word;
use crate::diagnostic;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// One run of consecutive iterations for each worker.
    Block,
    /// Runs of this size go to the workers in turn.
    Cyclic(Word),
    /// A worker that is free takes the next run of this size. With a size of 1, this is self-scheduling.
    Chunk(Word),
    /// It takes its share of what is left, but no less than this.
    Guided(Word),
    /// It takes a run that is shorter than the last by a fixed amount.
    Trapezoid,
}

const LARGEST_SIZE: Word = 1 << 32;

impl Schedule {
    pub const NAMES: [&'static str; 6] = ["block", "cyclic", "self", "chunk", "guided", "trapezoid"];

    /// Reads `guided` or `chunk 8`. `constant` gives the value of a size that is written as a name.
    pub fn parse(text: &str, constant: impl FnOnce(&str) -> Option<Word>) -> Result<Schedule, String> {
        let mut words = text.split([' ', '\t', '\r', '\n', ',', '(', ')']).filter(|word| !word.is_empty());
        let all = || format!("the schedules are {}", diagnostic::list(&Schedule::NAMES, "and"));
        let name = words.next().ok_or_else(|| format!("a schedule needs a name: {}", all()))?.to_ascii_lowercase();
        if !Schedule::NAMES.contains(&&*name) {
            let nearest =
                diagnostic::nearest(&name, Schedule::NAMES).map(|nearest| format!("did you mean `{nearest}`?"));
            return Err(format!("there is no schedule `{name}`: {}", nearest.unwrap_or_else(all)));
        }
        let size = words.next().map(|word| {
            let size = word.parse().ok().or_else(|| constant(word)).filter(|size| (1..=LARGEST_SIZE).contains(size));
            size.ok_or_else(|| format!("a schedule's size is a number from 1 to {LARGEST_SIZE}, and `{word}` is none"))
        });
        match (&*name, size.transpose()?, words.next()) {
            (_, _, Some(more)) => Err(format!("nothing may follow a schedule's size, but `{more}` does")),
            ("block", None, _) => Ok(Schedule::Block),
            ("cyclic", size, _) => Ok(Schedule::Cyclic(size.unwrap_or(1))),
            ("self", None, _) => Ok(Schedule::Chunk(1)),
            ("chunk", size, _) => size.map(Schedule::Chunk).ok_or("`chunk` needs a size, as in `chunk 8`".to_owned()),
            ("guided", size, _) => Ok(Schedule::Guided(size.unwrap_or(1))),
            ("trapezoid", None, _) => Ok(Schedule::Trapezoid),
            _ => Err(format!("`{name}` takes no size; cyclic, chunk and guided do")),
        }
    }

    /// Whether the workers take their iterations as they go, from a counter under a lock.
    pub fn is_dynamic(self) -> bool {
        !matches!(self, Schedule::Block | Schedule::Cyclic(_))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Schedule::Block => f.write_str("block"),
            Schedule::Cyclic(1) => f.write_str("cyclic"),
            Schedule::Cyclic(size) => write!(f, "cyclic {size}"),
            Schedule::Chunk(1) => f.write_str("self"),
            Schedule::Chunk(size) => write!(f, "chunk {size}"),
            Schedule::Guided(1) => f.write_str("guided"),
            Schedule::Guided(size) => write!(f, "guided {size}"),
            Schedule::Trapezoid => f.write_str("trapezoid"),
        }
    }
}

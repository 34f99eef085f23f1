//! What the planner found and did, as plain data. The report is drawn from this and nothing else.

use crate::ir::{Name, Word};
use crate::isa::pipeline::forecast::Figures;
use crate::source::Span;
use std::sync::Arc;

pub use super::Transform;
pub use crate::depend::graph::Kind;
pub use crate::depend::pair::Test;

/// An outermost loop, with all that is in it.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    /// `FOR i := 1 TO n`
    pub head: Span,
    /// One for each statement that holds no other, in the order of the source.
    pub verdicts: Vec<Verdict>,
    /// Those of the nest as it was written.
    pub dependences: Vec<Dependence>,
    pub independences: Vec<Independence>,
    /// The indices of the loops whose iterations could all run at once.
    pub parallel: Vec<Name>,
    /// What could be made of it, whether or not that has been asked for.
    pub parallelism: Parallelism,
    pub speedups: Vec<Speedup>,
    pub decisions: Vec<Decision>,
    /// The code that runs in its place, in array sections, if any of that is vector code.
    pub result: Option<String>,
    pub gains: Vec<Gain>,
    /// On the model, the exact figures that take the place of those estimates.
    pub figures: Vec<Figures>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Coverage {
    None,
    Partial,
    Full,
}

impl Coverage {
    pub fn of<'a>(verdicts: impl Iterator<Item = &'a Verdict> + Clone) -> Coverage {
        match verdicts.clone().filter(|verdict| verdict.is_vector).count() {
            0 => Coverage::None,
            count if count < verdicts.count() => Coverage::Partial,
            _ => Coverage::Full,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Parallelism {
    #[default]
    None,
    /// The iterations of some loop depend on one another, but can overlap.
    Doacross,
    /// Those of some loop are independent, once its temporaries are private and its reductions are taken out.
    Doall,
}

/// The estimate for a loop that has been made parallel.
#[derive(Clone, Debug)]
pub struct Speedup {
    pub at: Span,
    pub workers: u64,
    pub is_threads: bool,
    /// The number of iterations that was assumed, if it is not known.
    pub iterations: Option<u64>,
    pub speedup: f64,
}

impl Nest {
    /// How many of its statements are vector code.
    pub fn coverage(&self) -> Coverage {
        Coverage::of(self.verdicts.iter())
    }

    /// The transformations that were applied, each once.
    pub fn transforms(&self) -> Vec<Transform> {
        let mut applied: Vec<_> = self.decisions.iter().filter(|it| it.is_applied).map(|it| it.transform).collect();
        applied.sort();
        applied.dedup();
        applied
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub statement: Span,
    pub is_vector: bool,
    pub reason: Reason,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reason {
    pub summary: String,
    /// The dependences that lead from the statement back to it, if that is what keeps it scalar.
    pub cycle: Vec<Link>,
    pub help: Option<String>,
}

/// One dependence of a cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub kind: Kind,
    pub from: Span,
    pub to: Span,
    /// "`a[103]` is written when i = 1 and read when i = 52"
    pub example: String,
}

/// An access to memory, as the source spells it, and the statement that makes it.
#[derive(Clone, Debug)]
pub struct Reference {
    pub text: Name,
    pub statement: Span,
}

#[derive(Clone, Debug)]
pub struct Dependence {
    pub kind: Kind,
    pub variable: Name,
    pub source: Reference,
    pub sink: Reference,
    /// `<`, `=`, `>` or `*`, for each loop around both.
    pub direction: Vec<char>,
    pub distance: Vec<Option<Word>>,
    pub test: Test,
    /// False if it had to be assumed.
    pub is_certain: bool,
    /// Two iterations that collide, where no fixed distance says which do.
    pub example: Option<String>,
    /// Whether it is known to hold at every distance that its directions allow, where it has no fixed one.
    pub is_uniform: bool,
    /// Those around its source, from the outermost.
    pub loops: Arc<[Loop]>,
}

impl Dependence {
    /// Its distances, with the direction in place of one that varies.
    pub fn vector(&self) -> Vec<String> {
        let part =
            |(distance, direction): (&Option<Word>, &char)| distance.map_or(direction.to_string(), |it| it.to_string());
        self.distance.iter().zip(&self.direction).map(part).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub index: Name,
    pub head: Span,
    /// The first value of an integer index and its step, and how many iterations there are, if they are constants.
    pub counts: Option<(Word, Word)>,
    pub trips: Option<Word>,
}

#[derive(Clone, Debug)]
pub struct Independence {
    pub first: Reference,
    pub second: Reference,
    pub test: Test,
    pub arithmetic: String,
}

/// A transformation that was applied or refused.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub transform: Transform,
    /// The head of the loop.
    pub at: Span,
    pub is_applied: bool,
    pub why: Vec<Phrase>,
}

/// Part of a sentence. The planner knows statements by their places, and the report by their lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Phrase {
    Words(String),
    Statements(Vec<Span>),
}

impl From<String> for Phrase {
    fn from(words: String) -> Phrase {
        Phrase::Words(words)
    }
}

impl From<&str> for Phrase {
    fn from(words: &str) -> Phrase {
        Phrase::Words(words.to_owned())
    }
}

/// The estimate for one vector loop.
#[derive(Clone, Debug)]
pub struct Gain {
    /// Its first statement.
    pub at: Span,
    pub iterations: u64,
    /// Whether the number of iterations is only a guess.
    pub is_guessed: bool,
    pub speedup: f64,
}

//! Where lines may end, and how far in the next ones start.
//!
//! Gaps belong to nested *groups*, such as a loop with its body. A group stays on one line if it was written so and
//! fits. Once a line ends anywhere inside it, lines end at all of its [`Break::Together`] gaps.

/// The columns of one level.
pub const STEP: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Break {
    /// Unless a comment is in the way.
    Never,
    /// Where the author has one.
    Kept,
    /// There, and where a line is too long.
    Allowed(Rank),
    Together,
    Always,
}

/// Of the gaps in a long line, the one of least rank is broken first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Structure { depth: usize },
    Phrase { brackets: usize, binding: Binding },
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Clause,
    Comma,
    Comparing,
    Adding,
    Multiplying,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Indent {
    /// The column, if there is no anchor or that is too far right.
    pub base: usize,
    /// An earlier piece to line up with, and how far right of its start.
    pub anchor: Option<(usize, isize)>,
}

impl Indent {
    pub fn deeper(self, columns: usize) -> Indent {
        Indent { base: self.base + columns, anchor: self.anchor.map(|(piece, by)| (piece, by + columns as isize)) }
    }

    pub fn aligned(self, piece: usize, by: isize) -> Indent {
        Indent { anchor: Some((piece, by)), ..self }
    }
}

/// What stands before a piece.
#[derive(Clone, Copy)]
pub struct Gap {
    pub rule: Break,
    pub indent: Indent,
    pub has_space: bool,
    pub is_broken: bool,
    pub has_blank_line: bool,
    pub group: usize,
}

#[derive(Default)]
pub struct Group {
    pub parent: usize,
    pub depth: usize,
    pub together: Vec<usize>,
    is_broken: bool,
}

pub struct Gaps {
    pub all: Vec<Gap>,
    pub groups: Vec<Group>,
}

impl Gaps {
    /// None yet, but the group of the whole text.
    pub fn with_capacity(pieces: usize) -> Gaps {
        Gaps { all: Vec::with_capacity(pieces), groups: vec![Group::default()] }
    }

    pub fn add_group(&mut self, parent: usize) -> usize {
        self.groups.push(Group { parent, depth: self.groups[parent].depth + 1, ..Group::default() });
        self.groups.len() - 1
    }

    pub fn rank(&self, at: usize) -> Option<Rank> {
        match self.all[at].rule {
            Break::Allowed(rank) => Some(rank),
            Break::Together => Some(Rank::Structure { depth: self.groups[self.all[at].group].depth }),
            _ => None,
        }
    }

    pub fn break_at(&mut self, at: usize) {
        self.all[at].is_broken = true;
        self.break_around(at);
    }

    /// Breaks the groups that a gap is in.
    pub fn break_around(&mut self, at: usize) {
        let mut group = self.all[at].group;
        while !std::mem::replace(&mut self.groups[group].is_broken, true) {
            self.groups[group].together.iter().for_each(|&at| self.all[at].is_broken = true);
            group = self.groups[group].parent;
        }
    }
}

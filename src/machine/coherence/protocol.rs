//! The coherence protocols, as tables.

use Event::*;
use State::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::EnumIter)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Protocol {
    Msi,
    #[default]
    #[strum(to_string = "MESI", serialize = "ILLINOIS")]
    Mesi,
    #[strum(to_string = "MOSI", serialize = "BERKELEY")]
    Mosi,
    Moesi,
    Firefly,
    Dragon,
    WriteThrough,
    WriteOnce,
    /// MSI over a network: each block's home lists its sharers.
    Directory,
    /// The same for pages, which each processor keeps in its own memory.
    Pages,
}

/// Modified, owned, exclusive, shared and invalid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
pub enum State {
    M,
    O,
    E,
    S,
    #[default]
    I,
}

impl State {
    /// Whether memory is out of date, and this copy is the one to put that right.
    pub fn is_dirty(self) -> bool {
        matches!(self, M | O)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Read,
    Write,
    SeesRead,
    /// It sees INV or BC, whichever the protocol has.
    SeesWrite,
}

/// A set of bus signals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signals(u8);

const NONE: Signals = Signals(0);
/// Reads a block.
pub const BR: Signals = Signals(1);
/// Invalidates the other copies.
pub const INV: Signals = Signals(2);
/// Broadcasts a word to them.
pub const BC: Signals = Signals(4);
/// Writes a block back.
pub const BW: Signals = Signals(8);
const BR_INV: Signals = BR.union(INV);
const BR_BC: Signals = BR.union(BC);

impl Signals {
    pub const NAMED: [(Signals, &str); 4] = [(BR, "BR"), (INV, "INV"), (BC, "BC"), (BW, "BW")];

    const fn union(self, other: Signals) -> Signals {
        Signals(self.0 | other.0)
    }

    pub fn has(self, signal: Signals) -> bool {
        self.0 & signal.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == NONE
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Signals::NAMED.into_iter().filter(move |&(signal, _)| self.has(signal)).map(|(_, name)| name)
    }
}

/// The next state, and what goes on the bus.
pub type Step = (State, Signals);

/// An event, the states that the row is for, and the step if no other cache has the block and if one has.
type Row = (Event, &'static [State], Step, Step);

const fn always(event: Event, states: &'static [State], next: State, signals: Signals) -> Row {
    (event, states, (next, signals), (next, signals))
}

// A state that no row lists for an event stays, in silence.

const MSI: &[Row] = &[
    always(Read, &[I], S, BR),
    always(Write, &[I], M, BR_INV),
    always(Write, &[S], M, INV),
    always(SeesRead, &[M], S, BW),
    always(SeesWrite, &[S], I, NONE),
    always(SeesWrite, &[M], I, BW),
];

const MESI: &[Row] = &[
    (Read, &[I], (E, BR), (S, BR)),
    always(Write, &[I], M, BR_INV),
    always(Write, &[E], M, NONE),
    always(Write, &[S], M, INV),
    always(SeesRead, &[E], S, NONE),
    always(SeesRead, &[M], S, BW),
    always(SeesWrite, &[E, S], I, NONE),
    always(SeesWrite, &[M], I, BW),
];

const MOSI: &[Row] = &[
    always(Read, &[I], S, BR),
    always(Write, &[I], M, BR_INV),
    always(Write, &[S, O], M, INV),
    always(SeesRead, &[M], O, NONE),
    always(SeesWrite, &[S], I, NONE),
    always(SeesWrite, &[M, O], I, BW),
];

const MOESI: &[Row] = &[
    (Read, &[I], (E, BR), (S, BR)),
    always(Write, &[I], M, BR_INV),
    always(Write, &[E], M, NONE),
    always(Write, &[S, O], M, INV),
    always(SeesRead, &[E], S, NONE),
    always(SeesRead, &[M], O, NONE),
    always(SeesWrite, &[E, S], I, NONE),
    always(SeesWrite, &[M, O], I, BW),
];

const FIREFLY: &[Row] = &[
    (Read, &[I], (E, BR), (S, BR)),
    (Write, &[I], (M, BR), (S, BR_BC)),
    always(Write, &[E], M, NONE),
    (Write, &[S], (E, BC), (S, BC)),
    always(SeesRead, &[E], S, NONE),
    always(SeesRead, &[M], S, BW),
];

const DRAGON: &[Row] = &[
    (Read, &[I], (E, BR), (S, BR)),
    (Write, &[I], (M, BR), (O, BR_BC)),
    always(Write, &[E], M, NONE),
    (Write, &[S, O], (M, NONE), (O, BC)),
    always(SeesRead, &[E], S, NONE),
    always(SeesRead, &[M], O, NONE),
    always(SeesWrite, &[O], S, NONE),
];

const WRITE_THROUGH: &[Row] = &[
    always(Read, &[I], S, BR),
    always(Write, &[I], S, BR_INV),
    always(Write, &[S], S, INV),
    always(SeesWrite, &[S], I, NONE),
];

/// Goodman's valid, reserved and dirty are S, E and M.
const WRITE_ONCE: &[Row] = &[
    always(Read, &[I], S, BR),
    always(Write, &[I], E, BR_INV),
    always(Write, &[S], E, INV),
    always(Write, &[E], M, NONE),
    always(SeesRead, &[E], S, NONE),
    always(SeesRead, &[M], S, BW),
    always(SeesWrite, &[E, S], I, NONE),
    always(SeesWrite, &[M], I, BW),
];

impl Protocol {
    /// Whether it is for a multicomputer, to which it gives one address space.
    pub fn needs_network(self) -> bool {
        matches!(self, Protocol::Directory | Protocol::Pages)
    }

    pub fn table(self) -> Table {
        let (rows, writes_through) = match self {
            Protocol::Msi | Protocol::Directory | Protocol::Pages => (MSI, false),
            Protocol::Mesi => (MESI, false),
            Protocol::Mosi => (MOSI, false),
            Protocol::Moesi => (MOESI, false),
            Protocol::Firefly => (FIREFLY, true),
            Protocol::Dragon => (DRAGON, false),
            Protocol::WriteThrough => (WRITE_THROUGH, true),
            Protocol::WriteOnce => (WRITE_ONCE, true),
        };
        let mut steps = [[M, O, E, S, I].map(|state| [(state, NONE); 2]); 4];
        for &(event, states, alone, shared) in rows {
            states.iter().for_each(|&state| steps[event as usize][state as usize] = [alone, shared]);
        }
        Table { steps, writes_through }
    }
}

pub struct Table {
    steps: [[[Step; 2]; 5]; 4],
    /// Whether memory too takes the word that goes with an INV or a BC.
    pub writes_through: bool,
}

impl Table {
    pub fn step(&self, event: Event, state: State, is_shared: bool) -> Step {
        self.steps[event as usize][state as usize][usize::from(is_shared)]
    }
}

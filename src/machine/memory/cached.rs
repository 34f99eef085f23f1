//! Runs accesses through the caches, and adds up what they cost.

use super::Stall;
use super::bus::{self, Bus};
use super::directory::{Directory, Errand};
use super::figures::{Figures, Ledger};
use super::names::Occupants;
use crate::ir::Word;
use crate::isa::Executable;
use crate::isa::cache::Cache;
use crate::limits;
use crate::machine::Time;
use crate::machine::coherence::Coherent;
use crate::machine::coherence::protocol::{BR, Protocol};
use crate::machine::description::Description;
use crate::machine::topology::Node;
use crate::runtime::headroom::Growth;
use crate::runtime::memory::Memory;
use crate::source::Span;

/// About how much of the host's memory an errand takes, with its messages.
const ERRAND_BYTES: u64 = 256;

/// What joins the caches to memory and to one another.
pub enum Fabric {
    /// Each has its own memory.
    Private,
    Bus(Bus),
    Network(Directory),
}

/// What one process's accesses have cost, that it has not yet paid for.
#[derive(Default)]
pub struct Bill {
    pub stall: Stall,
    pub errands: Vec<Errand>,
}

/// Who makes an access, where in the source, and when.
#[derive(Clone, Copy)]
pub struct Origin {
    pub processor: Node,
    pub span: Span,
    pub now: Time,
}

pub struct Cached<'a> {
    caches: Coherent,
    protocol: Protocol,
    levels: Vec<Cache>,
    cycle: Time,
    arena: &'a Memory,
    pub fabric: Fabric,
    /// The running process's.
    pub bill: Bill,
    ledger: Ledger,
    /// The reads, and the writes.
    accesses: [u64; 2],
    growth: Growth,
    /// Whether its record has outgrown the limit, so that the run must end.
    pub is_full: bool,
}

impl<'a> Cached<'a> {
    pub fn new(machine: &Description, arena: &'a Memory) -> Option<Cached<'a>> {
        let (levels, protocol) = (machine.cache_levels(), machine.protocol());
        let block_words = levels.last()?.words();
        let fabric = match machine.topology.is_multicomputer() {
            false => Fabric::Bus(Bus::default()),
            true if protocol.needs_network() => Fabric::Network(Directory::new(block_words)),
            true => Fabric::Private,
        };
        Some(Cached {
            caches: Coherent::new(levels.clone(), protocol, !matches!(fabric, Fabric::Private)),
            protocol,
            levels,
            cycle: machine.timing.cycle,
            arena,
            fabric,
            bill: Bill::default(),
            ledger: Ledger::default(),
            accesses: [0; 2],
            growth: Growth::new(limits::CACHE_BYTES),
            is_full: false,
        })
    }

    /// Whether the word is in another memory, so that a write to it is a message, and passes the caches by.
    #[inline]
    pub fn is_remote(&self, processor: Node, address: Word) -> bool {
        matches!(self.fabric, Fabric::Private) && self.arena.home(address) != Some(processor)
    }

    /// Whether the record of a copy between two places would be past the limit by itself.
    pub fn is_too_much(&self, processor: Node, [to, from]: [Word; 2], words: u64) -> bool {
        self.caches.least_bytes(words + words.min(to.abs_diff(from))) > limits::CACHE_BYTES
            && ![to, from].iter().any(|&address| self.is_remote(processor, address))
    }

    /// Does an access if it is a plain hit. Gives whether it was.
    #[inline(always)]
    pub fn hits(&mut self, processor: Node, address: Word, is_write: bool) -> bool {
        let is_hit = self.caches.hits(processor, address as u64, is_write);
        self.accesses[usize::from(is_write)] += u64::from(is_hit);
        is_hit
    }

    /// Bills scalar accesses for the part of a hit that their own cycle does not cover.
    pub fn bill_hits(&mut self, count: u64) {
        self.bill.stall.add((self.levels[0].hit.saturating_sub(1) * self.cycle).saturating_mul(count), false);
    }

    /// Does an access, and bills all that it costs beyond a hit.
    pub fn access(
        &mut self,
        Origin { processor, span, now }: Origin,
        address: Word,
        is_write: bool,
        names: &Occupants,
    ) {
        if self.hits(processor, address, is_write) {
            return;
        }
        self.is_full |= !self.growth.allows(self.bytes());
        if self.is_full {
            return;
        }
        self.accesses[usize::from(is_write)] += 1;
        let (cause, last) = (self.ledger.cause(span, names.at(address)), self.levels.last().expect("there is a level"));
        let outcome = self.caches.access(processor, address as u64, is_write, cause);
        self.ledger.enter(cause, address as u64, outcome, last, names);

        let missed = outcome.misses.len();
        let penalties = self.levels[..missed].iter().map(|level| level.miss);
        let mut cycles: u64 = penalties.chain(self.levels.iter().skip(1).take(missed).map(|level| level.hit)).sum();
        let stall = &mut self.bill.stall;
        match &mut self.fabric {
            Fabric::Network(directory) => {
                let home = |word: u64| self.arena.home((word - word % last.words()) as Word).expect("it has one");
                if let Some((word, Some(_))) = outcome.evicted {
                    directory.write_back(processor, home(word));
                }
                let errand = || Errand::new(processor, home(address as u64), address as u64 / last.words(), outcome);
                self.bill.errands.extend((!outcome.signals.is_empty()).then(errand).filter(|it| !it.is_local()));
            }
            _ if outcome.signals.is_empty() => {}
            fabric => {
                let [own, all] = bus::cycles(outcome, last);
                // The time of a miss includes its turn on the bus.
                cycles += if outcome.signals.has(BR) { 0 } else { own };
                if let Fabric::Bus(bus) = fabric {
                    let (wait, is_contended) = bus.take(processor, now, stall.total(), all * self.cycle);
                    stall.add(wait, is_contended);
                }
            }
        }
        let is_upgrade = !outcome.signals.has(BR) && !outcome.reached.is_empty();
        stall.add(cycles * self.cycle, is_upgrade || outcome.misses.iter().any(|miss| miss.is_sharing()));
    }

    pub fn renew(&mut self, address: Word, words: u64) {
        self.caches.renew(address as u64, words);
    }

    /// About how much of the host's memory it takes.
    fn bytes(&self) -> u64 {
        let under_way = if let Fabric::Network(directory) = &self.fabric { directory.under_way() } else { 0 };
        self.caches.bytes() + ERRAND_BYTES * (under_way + self.bill.errands.len()) as u64
    }

    pub fn figures(self, names: &Occupants, executable: &Executable) -> Figures {
        let Cached { protocol, levels, accesses: [reads, writes], .. } = self;
        let (bus_time, bus_wait) = if let Fabric::Bus(bus) = self.fabric { (bus.busy, bus.waited) } else { (0, 0) };
        let figures = Figures { protocol, levels, reads, writes, bus_time, bus_wait, ..Figures::default() };
        self.ledger.close(figures, &self.caches, names, executable)
    }
}

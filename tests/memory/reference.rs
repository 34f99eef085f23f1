//! The caches against the plainest simulation of them: lists in order of use, and a log of all writes.

use fastrand::Rng;
use mpas::isa::cache::Cache;
use mpas::machine::coherence::protocol::Protocol;
use mpas::machine::coherence::{Coherent, Miss};
use std::collections::HashMap;

#[derive(Clone)]
struct Level {
    cache: Cache,
    /// The blocks that it holds, and all that it has been asked for: the latest last.
    held: Vec<u64>,
    asked: Vec<u64>,
    /// The blocks that it has last lost to a write, with the position of that in the log.
    invalidated: HashMap<u64, usize>,
}

impl Level {
    /// Gives the name of the miss, if it is one.
    fn look(&mut self, word: u64, writes: &[u64]) -> Option<&'static str> {
        let block = word / self.cache.words();
        let age = self.asked.iter().rev().position(|&other| other == block);
        self.asked.retain(|&other| other != block);
        self.asked.push(block);
        if let Some(position) = self.held.iter().position(|&other| other == block) {
            self.held[position..].rotate_left(1);
            return None;
        }
        Some(match (age, self.invalidated.remove(&block)) {
            (None, _) => "cold",
            (_, Some(since)) if writes[since..].contains(&word) => "true sharing",
            (_, Some(_)) => "false sharing",
            (Some(age), _) if (age as u64) < self.cache.size / self.cache.line => "conflict",
            _ => "capacity",
        })
    }

    /// Gives the block that makes room.
    fn fill(&mut self, word: u64) -> Option<u64> {
        let (block, sets) = (word / self.cache.words(), self.cache.sets());
        let in_set: Vec<u64> = self.held.iter().copied().filter(|other| other % sets == block % sets).collect();
        let victim = (in_set.len() as u64 == self.cache.ways).then(|| in_set[0]);
        self.held.retain(|&other| Some(other) != victim);
        self.held.push(block);
        victim
    }

    /// Gives up the parts of a block of another level.
    fn give_up(&mut self, block: u64, of: Cache) -> Vec<u64> {
        self.held.extract_if(.., |own| *own * self.cache.line / of.line == block).collect()
    }
}

#[test]
fn every_miss_is_of_the_kind_that_a_plain_simulation_gives() {
    let mut seen = [0; Miss::NAMES.len()];
    for seed in super::seeds(40) {
        let rng = &mut Rng::with_seed(seed);
        let (mut caches, mut line, mut least) = (Vec::new(), 8, 0);
        for _ in 0..rng.usize(1..=3) {
            line <<= rng.u32(..3);
            let ways = rng.u64(1..=4);
            least = (line * ways * rng.u64(1..=5)).max(least).next_multiple_of(line * ways);
            caches.push(Cache { size: least, line, ways, ..Cache::USUAL });
        }
        let protocol = [Protocol::Msi, Protocol::Moesi, Protocol::WriteOnce, Protocol::Dragon][rng.usize(..4)];
        let level = |&cache| Level { cache, held: Vec::new(), asked: Vec::new(), invalidated: HashMap::new() };
        let mut plain = vec![Vec::from_iter(caches.iter().map(level)); rng.usize(1..=3)];
        let (mut engine, last) = (Coherent::new(caches.clone(), protocol, true), caches[caches.len() - 1]);
        let (mut writes, mut word) = (Vec::new(), 0);
        for step in 0..600 {
            word = if rng.bool() { word + 1 } else { rng.u64(..least / 4 + 4) };
            let (me, is_write) = (rng.usize(..plain.len()), rng.u8(..4) == 0);
            let expected: Vec<&str> = plain[me].iter_mut().map_while(|level| level.look(word, &writes)).collect();
            for depth in (0..expected.len()).rev() {
                let Some(victim) = plain[me][depth].fill(word) else { continue };
                plain[me][..depth].iter_mut().for_each(|nearer| _ = nearer.give_up(victim, caches[depth]));
            }
            if is_write && protocol != Protocol::Dragon {
                for level in plain.iter_mut().enumerate().filter(|it| it.0 != me).flat_map(|it| it.1) {
                    let lost = level.give_up(word / last.words(), last);
                    level.invalidated.extend(lost.into_iter().map(|block| (block, writes.len())));
                }
                writes.push(word);
            }
            let misses = match engine.hits(me as u32, word, is_write) {
                true => Vec::new(),
                false => engine.access(me as u32, word, is_write, 0).misses.to_vec(),
            };
            misses.iter().for_each(|miss| seen[miss.number()] += 1);
            let found: Vec<&str> = misses.iter().map(|miss| Miss::NAMES[miss.number()]).collect();
            assert_eq!(found, expected, "seed {seed}, step {step}: {protocol} {caches:?}");
        }
    }
    assert!(seen.iter().all(|&count| count > 100), "{seen:?}");
}

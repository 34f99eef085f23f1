//! Which processor a child goes to when no `@` says.

use std::collections::BTreeSet;

pub struct Placement {
    /// For each processor, 0 if it has never been used, and else one more than the processes on it.
    counts: Vec<u32>,
    /// The used processors, the emptiest and then the lowest first. Kept from the first choice on, so
    /// that a program that places every child itself pays nothing for it.
    by_load: Option<BTreeSet<(u32, u32)>>,
    used: Vec<u32>,
    /// Every processor below this has been used.
    fresh: u32,
}

impl Placement {
    pub fn new(processors: u32) -> Placement {
        Placement { counts: vec![0; processors as usize], by_load: None, used: Vec::new(), fresh: 0 }
    }

    pub fn processors(&self) -> u32 {
        self.counts.len() as u32
    }

    /// The processors that have had a process.
    pub fn used(&self) -> &[u32] {
        &self.used
    }

    #[inline]
    pub fn has_processes(&self, processor: u32, count: u32) -> bool {
        self.counts[processor as usize] == count + 1
    }

    /// The lowest empty processor that has been used; else the lowest never used; else the emptiest.
    pub fn choose(&mut self) -> u32 {
        let by_load = self
            .by_load
            .get_or_insert_with(|| self.used.iter().map(|&used| (self.counts[used as usize], used)).collect());
        let &(count, emptiest) = by_load.first().expect("the main program has used one");
        while self.counts.get(self.fresh as usize).is_some_and(|&count| count > 0) {
            self.fresh += 1;
        }
        if count > 1 && self.fresh < self.processors() { self.fresh } else { emptiest }
    }

    pub fn arrive(&mut self, processor: u32) {
        let count = self.counts[processor as usize];
        if count == 0 {
            self.used.push(processor);
        }
        self.set(processor, count.max(1) + 1);
    }

    pub fn leave(&mut self, processor: u32) {
        self.set(processor, self.counts[processor as usize] - 1);
    }

    fn set(&mut self, processor: u32, count: u32) {
        let before = std::mem::replace(&mut self.counts[processor as usize], count);
        if let Some(by_load) = &mut self.by_load {
            by_load.remove(&(before, processor));
            by_load.insert((count, processor));
        }
    }
}

//! What has been done to each word.
//!
//! FastTrack keeps a word's last write, and so finds only its first race. To find every pair of places that race, this
//! keeps the last access from each place. As in FastTrack, that is one epoch, unless several were not ordered.

use super::clock::Epoch;
use super::order::Thread;
use crate::ir::Word;
use slab::Slab;
use std::ops::Range;

const PAGE: usize = 1 << 10;
/// Ends a list. No entry has this number.
const NONE: u32 = 0;
/// In the place of a process: the time is the key of a crowd.
const CROWD: u32 = u32::MAX;

/// A place in the source and a manner of access, by its number.
pub type Site = u32;

#[derive(Clone, Copy)]
struct Entry {
    site: Site,
    next: u32,
    last: Epoch,
}

/// Accesses from one site that were not ordered with one another, such as all children's reads of a global.
struct Crowd {
    epochs: Vec<Epoch>,
    /// One that is known to come after them all, which saves looking at each.
    cover: Option<Epoch>,
}

pub struct History {
    /// The first entry of each word's list.
    pages: Vec<Option<Box<[u32; PAGE]>>>,
    entries: Vec<Entry>,
    free: u32,
    crowds: Slab<Crowd>,
    /// The memory of the pages and the crowds.
    scattered_bytes: usize,
}

/// What the history asks of its user about an earlier site.
pub trait Judge {
    /// Whether a race between that site and the present access would be news.
    fn matters(&self, earlier: Site) -> bool;
    fn race(&mut self, earlier: Site, process: u32);
}

impl Crowd {
    fn bytes(&self) -> usize {
        size_of::<Crowd>() + 16 + self.epochs.capacity() * size_of::<Epoch>()
    }

    /// An access that is not ordered before the present one.
    fn stranger(&mut self, thread: &Thread, now: Epoch) -> Option<Epoch> {
        if self.cover.is_some_and(|cover| thread.knows(cover)) {
            return None;
        }
        let stranger = self.epochs.iter().copied().find(|&epoch| !thread.knows(epoch));
        self.cover = if stranger.is_none() { Some(now) } else { self.cover };
        stranger
    }

    /// Those that the new access comes after can go: whatever races with them races with it too.
    fn add(&mut self, thread: &Thread, now: Epoch) {
        if self.cover.take().is_some_and(|cover| thread.knows(cover)) {
            self.epochs.clear();
        } else if self.epochs.len() == self.epochs.capacity() {
            self.epochs.retain(|&epoch| !thread.knows(epoch));
            self.epochs.sort_by(|a, b| a.process.cmp(&b.process).then(b.time.cmp(&a.time)));
            self.epochs.dedup_by_key(|epoch| epoch.process);
            // So the next tidying comes only after as many accesses again.
            self.epochs.reserve_exact(self.epochs.len());
        }
        self.epochs.push(now);
    }
}

impl History {
    pub fn new() -> History {
        let unused = Entry { site: 0, next: NONE, last: Epoch { process: 0, time: 0 } };
        History { pages: Vec::new(), entries: vec![unused], free: NONE, crowds: Slab::new(), scattered_bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.scattered_bytes + self.entries.len() * size_of::<Entry>()
    }

    fn head(&mut self, address: Word) -> &mut u32 {
        let (page, offset) = (address as usize / PAGE, address as usize % PAGE);
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        let page = self.pages[page].get_or_insert_with(|| {
            self.scattered_bytes += size_of::<[u32; PAGE]>();
            Box::new([NONE; PAGE])
        });
        &mut page[offset]
    }

    /// Records an access, and tells the judge of each earlier one that it is not ordered with.
    pub fn access(&mut self, address: Word, site: Site, thread: &mut Thread, judge: &mut impl Judge) {
        let (now, first) = (thread.act(), *self.head(address));
        let (mut next, mut own) = (first, None);
        while next != NONE {
            let entry = self.entries[next as usize];
            if entry.site == site {
                // Each access since the last from here has been compared with that one.
                if entry.last == now {
                    return;
                }
                own = Some(next as usize);
            }
            let stranger = match entry.last {
                Epoch { process: CROWD, time: key } => {
                    judge.matters(entry.site).then(|| self.crowds[key as usize].stranger(thread, now)).flatten()
                }
                last => Some(last).filter(|&last| !thread.knows(last) && judge.matters(entry.site)),
            };
            if let Some(stranger) = stranger {
                judge.race(entry.site, stranger.process);
            }
            next = entry.next;
        }
        match own {
            Some(own) => self.entries[own].last = self.after(self.entries[own].last, thread, now),
            None => *self.head(address) = self.insert(Entry { site, next: first, last: now }),
        }
    }

    /// What a site's entry holds after one more access.
    fn after(&mut self, last: Epoch, thread: &Thread, now: Epoch) -> Epoch {
        if last.process == CROWD {
            let crowd = &mut self.crowds[last.time as usize];
            if crowd.epochs.last() != Some(&now) {
                self.scattered_bytes -= crowd.bytes();
                crowd.add(thread, now);
                self.scattered_bytes += crowd.bytes();
            }
            last
        } else if thread.knows(last) {
            now
        } else {
            let crowd = Crowd { epochs: vec![last, now], cover: None };
            self.scattered_bytes += crowd.bytes();
            Epoch { process: CROWD, time: self.crowds.insert(crowd) as u32 }
        }
    }

    fn insert(&mut self, entry: Entry) -> u32 {
        if self.free == NONE {
            self.entries.push(entry);
            return self.entries.len() as u32 - 1;
        }
        let number = self.free;
        self.free = std::mem::replace(&mut self.entries[number as usize], entry).next;
        number
    }

    pub fn forget(&mut self, words: Range<Word>) {
        let (start, end) = (words.start as usize, words.end as usize);
        for number in start / PAGE..end.div_ceil(PAGE).min(self.pages.len()) {
            let (Some(page), base) = (&mut self.pages[number], number * PAGE) else { continue };
            for head in &mut page[start.max(base) - base..end.min(base + PAGE) - base] {
                while *head != NONE {
                    let entry = &mut self.entries[*head as usize];
                    if entry.last.process == CROWD {
                        self.scattered_bytes -= self.crowds.remove(entry.last.time as usize).bytes();
                    }
                    (*head, entry.next, self.free) = (entry.next, self.free, *head);
                }
            }
        }
    }
}

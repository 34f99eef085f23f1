//! A number for each link or port, which takes memory only near those that are used.

use rustc_hash::FxHashMap;

const PAGE: u64 = 16;
const RECENT: usize = 1 << 9;

pub struct Sparse {
    /// Some of `places` again, each in the one slot that it may have: a packet looks two up at every hop.
    recent: Box<[(u64, usize); RECENT]>,
    places: FxHashMap<u64, usize>,
    pages: Vec<[u64; PAGE as usize]>,
}

impl Default for Sparse {
    fn default() -> Sparse {
        Sparse { recent: Box::new([(u64::MAX, 0); _]), places: FxHashMap::default(), pages: Vec::new() }
    }
}

impl Sparse {
    #[inline(always)]
    fn page(&mut self, key: u64) -> &mut [u64; PAGE as usize] {
        let slot = ((key / PAGE).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT.ilog2())) as usize;
        if self.recent[slot].0 != key / PAGE {
            let place = self.places.get(&(key / PAGE)).copied().unwrap_or_else(|| self.add_page(key));
            self.recent[slot] = (key / PAGE, place);
        }
        &mut self.pages[self.recent[slot].1]
    }

    #[cold]
    fn add_page(&mut self, key: u64) -> usize {
        self.places.insert(key / PAGE, self.pages.len());
        self.pages.push([0; _]);
        self.pages.len() - 1
    }

    #[inline]
    pub fn entry(&mut self, key: u64) -> &mut u64 {
        &mut self.page(key)[(key % PAGE) as usize]
    }

    pub fn get(&self, key: u64) -> u64 {
        self.places.get(&(key / PAGE)).map_or(0, |&place| self.pages[place][(key % PAGE) as usize])
    }

    /// Takes an amount from one number and adds it to another, wrapping round.
    #[inline]
    pub fn shift(&mut self, from: u64, to: u64, amount: u64) {
        let mut page = self.page(to);
        page[(to % PAGE) as usize] = page[(to % PAGE) as usize].wrapping_add(amount);
        if from / PAGE != to / PAGE {
            page = self.page(from);
        }
        page[(from % PAGE) as usize] = page[(from % PAGE) as usize].wrapping_sub(amount);
    }

    /// The numbers that are not 0, in the order of their keys.
    pub fn entries(&self) -> impl Iterator<Item = (u64, u64)> {
        let mut places: Vec<_> = self.places.iter().map(|(&page, &place)| (page, place)).collect();
        places.sort_unstable();
        places.into_iter().flat_map(|(page, place)| (page * PAGE..).zip(self.pages[place])).filter(|entry| entry.1 != 0)
    }
}

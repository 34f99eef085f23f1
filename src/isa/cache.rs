//! The sizes and times of a processor's caches, which the planner tiles for and the machine models.

/// One level. Sizes are in bytes, and times in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cache {
    pub size: u64,
    pub line: u64,
    pub ways: u64,
    pub hit: u64,
    pub miss: u64,
}

impl Cache {
    /// What `CACHE ON` gives.
    pub const USUAL: Cache = Cache { size: 32 << 10, line: 64, ways: 8, hit: 1, miss: 50 };

    /// A processor's own memory under `COHERENCE PAGES`, as a cache that is never full.
    pub const PAGES: Cache = Cache { size: 1 << 52, line: 4096, ways: 1 << 40, hit: 0, miss: 0 };

    /// The words in a line.
    pub fn words(self) -> u64 {
        self.line / 8
    }

    pub fn sets(self) -> u64 {
        self.size / (self.line * self.ways)
    }
}

/// The levels, from the one nearest the processor, with no gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caches(pub [Option<Cache>; Caches::MOST_LEVELS]);

impl Caches {
    pub const MOST_LEVELS: usize = 3;
    pub const NONE: Caches = Caches([None; Caches::MOST_LEVELS]);
    /// An access takes 1, 15 or 100 cycles, as that machine's take about 5, 75 and 500 ns.
    pub const ORIGIN_2000: Caches = Caches([
        Some(Cache { line: 32, ways: 2, miss: 13, ..Cache::USUAL }),
        Some(Cache { size: 4 << 20, line: 128, ways: 2, miss: 85, ..Cache::USUAL }),
        None,
    ]);
    /// For a host that does not tell. Tiles that are too small cost far less than tiles that are too large.
    const MODEST_HOST: Caches =
        Caches([Some(Cache { miss: 10, ..Cache::USUAL }), Some(Cache { size: 512 << 10, ..Cache::USUAL }), None]);

    pub fn levels(&self) -> impl Iterator<Item = Cache> + use<> {
        self.0.into_iter().flatten()
    }

    pub fn first(&self) -> Option<Cache> {
        self.0[0]
    }

    /// This computer's data caches.
    pub fn of_host() -> Caches {
        #[cfg(target_arch = "x86_64")]
        if let Some(described) = raw_cpuid::CpuId::new().get_cache_parameters() {
            let mut caches = Caches::MODEST_HOST;
            for it in described.filter(|it| it.cache_type() != raw_cpuid::CacheType::Instruction) {
                let [line, ways, sets] = [it.coherency_line_size(), it.associativity(), it.sets()].map(|n| n as u64);
                let level = caches.0.get_mut(usize::from(it.level()).wrapping_sub(1));
                if let Some(level) = level.filter(|_| line >= 8) {
                    *level = Some(Cache { size: line * ways * sets, line, ways, ..level.unwrap_or(Cache::USUAL) });
                }
            }
            return caches;
        }
        Caches::MODEST_HOST
    }
}

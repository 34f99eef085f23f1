//! Each cell of the protocols' table, and what must hold of any trace.

use fastrand::Rng;
use mpas::isa::cache::Cache;
use mpas::machine::coherence::Coherent;
use mpas::machine::coherence::protocol::{BC, BR, Protocol, State};
use strum::IntoEnumIterator;

/// Runs accesses such as `0r 1w` to one block, where `0e` evicts it from a cache. Gives the three caches' states
/// after the last, its signals, and the cache that supplied the block.
fn after(protocol: Protocol, accesses: &str) -> String {
    let mut caches = Coherent::new(vec![Cache { size: 64, ways: 1, ..Cache::USUAL }], protocol, true);
    let mut last = Vec::new();
    for (other_block, access) in (1..).zip(accesses.split(' ')) {
        let (processor, kind) = access.split_at(1);
        let word = if kind == "e" { 8 * other_block } else { 0 };
        let outcome = caches.access(processor.parse().unwrap(), word, kind == "w", 0);
        last = outcome.signals.names().filter(|_| kind != "e").map(str::to_owned).collect();
        last.extend(outcome.write_backs().map(|_| "BW".to_owned()));
        last.extend(outcome.is_written_through.then(|| "through".to_owned()));
        last.extend(outcome.supplier.map(|supplier| format!("from {supplier}")));
    }
    let states = (0..3).map(|processor| caches.state(processor, 0).map_or("-".to_owned(), |state| state.to_string()));
    last.insert(0, states.collect());
    last.join(" ")
}

macro_rules! cells {
    ($($module:ident: $protocol:ident { $($cell:ident: $($accesses:literal => $expected:literal),+;)+ })+) => {$(
        mod $module {$(
            #[test]
            fn $cell() {
                $(assert_eq!(super::after(super::Protocol::$protocol, $accesses), $expected, $accesses);)+
            }
        )+}
    )+};
}

cells! {
    msi: Msi {
        read_miss: "0r" => "S-- BR", "0r 1r" => "SS- BR";
        write_miss: "0w" => "M-- BR INV";
        write_hit: "0r 0w" => "M-- INV", "0w 0w" => "M--";
        sees_read: "0w 1r" => "SS- BR BW from 0";
        sees_write: "0r 1r 2w" => "IIM BR INV", "0r 1r 1w" => "IM- INV", "0w 1w" => "IM- BR INV BW from 0";
        eviction: "0r 0e" => "---", "0w 0e" => "--- BW";
    }
    mesi: Mesi {
        read_miss: "0r" => "E-- BR", "0r 1r 2r" => "SSS BR", "0r 0e 1r" => "-E- BR";
        write_miss: "0w" => "M-- BR INV";
        write_hit: "0r 0w" => "M--", "0r 1r 0w" => "MI- INV", "0r 1r 1e 0w" => "M-- INV", "0w 0w" => "M--";
        sees_read: "0r 1r" => "SS- BR", "0w 1r" => "SS- BR BW from 0";
        sees_write: "0r 1w" => "IM- BR INV", "0r 1r 2w" => "IIM BR INV", "0w 1w" => "IM- BR INV BW from 0";
        eviction: "0r 0e" => "---", "0w 0e" => "--- BW";
    }
    mosi: Mosi {
        read_miss: "0r" => "S-- BR", "0r 1r" => "SS- BR";
        write_miss: "0w" => "M-- BR INV";
        write_hit: "0r 0w" => "M-- INV", "0w 1r 0w" => "MI- INV", "0w 0w" => "M--";
        sees_read: "0w 1r" => "OS- BR from 0", "0w 1r 2r" => "OSS BR from 0";
        sees_write: "0r 1w" => "IM- BR INV", "0w 1w" => "IM- BR INV BW from 0", "0w 1r 1w" => "IM- INV BW";
        eviction: "0w 1r 1e" => "O--", "0w 1r 0e" => "-S- BW", "0w 0e" => "--- BW";
    }
    moesi: Moesi {
        read_miss: "0r" => "E-- BR", "0r 1r 2r" => "SSS BR";
        write_miss: "0w" => "M-- BR INV";
        write_hit: "0r 0w" => "M--", "0r 1r 0w" => "MI- INV", "0w 1r 0w" => "MI- INV";
        sees_read: "0r 1r" => "SS- BR", "0w 1r" => "OS- BR from 0", "0w 1r 2r" => "OSS BR from 0";
        sees_write: "0r 1w" => "IM- BR INV", "0w 1w" => "IM- BR INV BW from 0", "0w 1r 2w" => "IIM BR INV BW from 0";
        eviction: "0r 0e" => "---", "0w 1r 0e" => "-S- BW", "0w 0e" => "--- BW";
    }
    firefly: Firefly {
        read_miss: "0r" => "E-- BR", "0r 1r 2r" => "SSS BR";
        write_miss: "0w" => "M-- BR", "0r 1w" => "SS- BR BC through";
        write_hit: "0r 0w" => "M--", "0r 1r 0w" => "SS- BC through", "0r 1r 1e 0w" => "E-- BC through";
        sees_read: "0r 1r" => "SS- BR", "0w 1r" => "SS- BR BW from 0";
        sees_write: "0r 1r 2w" => "SSS BR BC through", "0w 1w" => "SS- BR BC BW through from 0";
        eviction: "0r 1w 1e" => "S--", "0w 0e" => "--- BW";
    }
    dragon: Dragon {
        read_miss: "0r" => "E-- BR", "0r 1r 2r" => "SSS BR";
        write_miss: "0w" => "M-- BR", "0r 1w" => "SO- BR BC";
        write_hit: "0r 0w" => "M--", "0r 1r 0w" => "OS- BC", "0r 1r 1e 0w" => "M--", "0w 1r 0w" => "OS- BC",
            "0w 1r 1e 0w" => "M--";
        sees_read: "0r 1r" => "SS- BR", "0w 1r" => "OS- BR from 0", "0r 1w 2r" => "SOS BR from 1";
        sees_write: "0w 1r 1w" => "SO- BC", "0w 1w" => "SO- BR BC from 0";
        eviction: "0r 1w 0e" => "-O-", "0r 1w 1e" => "S-- BW", "0w 0e" => "--- BW";
    }
    write_through: WriteThrough {
        read_miss: "0r" => "S-- BR";
        write_miss: "0w" => "S-- BR INV through";
        write_hit: "0w 0w" => "S-- INV through";
        sees_read: "0w 1r" => "SS- BR";
        sees_write: "0r 1r 1w" => "IS- INV through";
        eviction: "0w 0e" => "---";
    }
    write_once: WriteOnce {
        read_miss: "0r" => "S-- BR";
        write_miss: "0w" => "E-- BR INV through";
        write_hit: "0r 0w" => "E-- INV through", "0w 0w" => "M--";
        sees_read: "0w 1r" => "SS- BR", "0w 0w 1r" => "SS- BR BW from 0";
        sees_write: "0r 1w" => "IE- BR INV through", "0w 1w" => "IE- BR INV through",
            "0w 0w 1w" => "IE- BR INV BW through from 0";
        eviction: "0w 0e" => "---", "0w 0w 0e" => "--- BW";
    }
}

/// Moves values as the outcomes say that they move, so a signal that is missing leaves a stale one.
#[test]
fn there_is_one_writer_at_a_time_and_no_stale_read() {
    const WORDS: usize = 24;
    let first = Cache { size: 16, line: 8, ways: 1, ..Cache::USUAL };
    let last = Cache { size: 64, line: 16, ways: 2, ..Cache::USUAL };
    for (seed, protocol) in super::seeds(4).flat_map(|seed| Protocol::iter().map(move |it| (seed, it))) {
        let (mut rng, levels) = (Rng::with_seed(seed), if seed % 2 == 0 { vec![last] } else { vec![first, last] });
        let mut caches = Coherent::new(levels, protocol, true);
        let (mut truth, mut memory, mut copies) = ([0; WORDS], [0; WORDS], [[0; WORDS]; 4]);
        for value in 1..1500 {
            let (me, word, is_write) = (rng.usize(..4), rng.usize(..WORDS), rng.u8(..3) == 0);
            let block = |word: usize| word / 2 * 2..word / 2 * 2 + 2;
            let states = |caches: &Coherent| [0, 1, 2, 3].map(|it| caches.state(it, word as u64).unwrap_or(State::I));
            let owner = states(&caches).iter().position(|state| state.is_dirty());
            if !caches.hits(me as u32, word as u64, is_write) {
                let outcome = caches.access(me as u32, word as u64, is_write, 0);
                if let Some((first, Some(_))) = outcome.evicted {
                    block(first as usize).for_each(|at| memory[at] = copies[me][at]);
                }
                if outcome.written_back.is_some() {
                    block(word).for_each(|at| memory[at] = copies[owner.unwrap()][at]);
                }
                if outcome.signals.has(BR) {
                    let source = outcome.supplier.map_or(memory, |supplier| copies[supplier as usize]);
                    block(word).for_each(|at| copies[me][at] = source[at]);
                }
                for &other in outcome.reached.iter().filter(|_| outcome.signals.has(BC)) {
                    copies[other as usize][word] = value;
                }
                memory[word] = if outcome.is_written_through { value } else { memory[word] };
            }
            if is_write {
                (truth[word], copies[me][word]) = (value, value);
            }
            let states = states(&caches);
            let count = |wanted: &[State]| states.iter().filter(|state| wanted.contains(state)).count();
            assert_ne!(states[me], State::I);
            assert!(count(&[State::M, State::O, State::E]) <= 1, "{protocol} {seed} {states:?}");
            assert!(count(&[State::M, State::E]) == 0 || count(&[State::I]) == 3, "{protocol} {seed} {states:?}");
            for holder in (0..4).filter(|&it| states[it] != State::I) {
                assert_eq!(copies[holder][block(word)], truth[block(word)], "{protocol} {seed} {states:?}");
            }
        }
    }
}

//! The arena that holds all of a program's data.
//!
//! Its addresses are reserved once and never move: first the global variables, then room for frames, then
//! the heap. Pages are made usable as the frames and the heap grow, and stay so until the run is over.
//!
//! Lowering checks every subscript and pointer, and the assembler every address, so no engine leaves those pages.
//! A forged pointer can at worst reach other heap data, and nothing that is trusted lies there.

use super::headroom;
use crate::ir::Word;
use crate::isa::{Executable, POINTER_ADDRESS, Service, StaticString};
use crate::limits;
use std::sync::atomic::{AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};
use virtual_buffer::Allocation;

/// Memory is handed to processors in blocks of `1 << GRANULE_BITS` words.
pub const GRANULE_BITS: u32 = 3;
pub const GRANULE: u64 = 1 << GRANULE_BITS;
/// Pages are made usable this many words at a time. Their homes then take 64 KiB, the largest page of any host.
const STEP: u64 = 1 << 17;
/// The host's vector loops may load this many words beyond the end of an array, and make no use of them.
const READ_AHEAD: u64 = 16;

/// The host has no more memory to give, or a limit is reached.
#[derive(Debug)]
pub struct Exhausted;

/// Reserved addresses, which hold zeros once they are made usable. Until then they cost nothing, on Windows either.
struct Reservation(Allocation);

impl Reservation {
    fn new(bytes: u64) -> Result<Reservation, Exhausted> {
        Allocation::new(bytes as usize).map(Reservation).map_err(|_| Exhausted)
    }

    fn at<T>(&self, index: u64) -> *mut T {
        assert!(index as usize <= self.0.size() / size_of::<T>());
        self.0.ptr().cast::<T>().wrapping_add(index as usize)
    }

    fn commit<T>(&self, from: u64, to: u64) -> Result<(), Exhausted> {
        let bytes = self.at::<T>(to).addr() - self.at::<T>(from).addr();
        self.0.commit(self.at::<T>(from).cast(), bytes).map_err(|_| Exhausted)
    }
}

/// A part of the arena that is used from its start upwards.
pub struct Area {
    pub start: u64,
    words: u64,
    /// How much must be usable beyond what is used: a forged pointer may take the last word for an object.
    slack: u64,
    used: AtomicU64,
    committed: AtomicU64,
}

pub struct Memory {
    words: Reservation,
    /// On a multicomputer, the processor that each granule is on.
    homes: Option<Reservation>,
    pub frames: Area,
    pub heap: Area,
    /// The address of a copy of `heap.used`, after the global variables, where compiled code reaches it cheaply.
    pub heap_used: Word,
}

impl Memory {
    pub fn new(executable: &Executable) -> Result<Memory, Exhausted> {
        let area = |start, words: u64, slack| Area { start, words, slack, used: 0.into(), committed: 0.into() };
        let end = |area: &Area| (area.start + area.words + area.slack).next_multiple_of(STEP);
        let has_heap = executable.asks(|it| matches!(it, Service::New));
        let statics =
            area(0, limits::VARIABLE_WORDS.min(executable.static_words), Executable::SPARE_WORDS + READ_AHEAD);
        let frames = area(
            end(&statics),
            if executable.has_processes { limits::FRAME_WORDS } else { 2 * limits::STACK_WORDS },
            READ_AHEAD,
        );
        let heap =
            area(end(&frames), if has_heap { limits::HEAP_WORDS } else { 0 }, executable.largest_object + READ_AHEAD);
        let homes =
            executable.target.is_multicomputer.then(|| Reservation::new(end(&heap) / GRANULE * 4)).transpose()?;
        let memory =
            Memory { words: Reservation::new(end(&heap) * 8)?, homes, frames, heap, heap_used: statics.words as Word };
        memory.extend(&statics, executable.static_words)?;
        memory.store_first_values(executable);
        Ok(memory)
    }

    fn store_first_values(&self, executable: &Executable) {
        for StaticString { address, words, text } in &executable.strings {
            let padded = text.iter().copied().chain(std::iter::repeat(b' ')).take(*words as usize);
            (*address..).zip(padded).for_each(|(at, byte)| self.store(at, byte.into()));
        }
        for initial in &executable.initial {
            (initial.address..).zip(initial.values()).for_each(|(at, value)| self.store(at, value));
        }
    }

    /// The first word and the size of each part that has been used.
    fn parts(&self) -> [(Word, u64); 3] {
        let part = |area: &Area| (area.start as Word, area.used.load(Relaxed));
        [(0, self.heap_used as u64 + 1), part(&self.frames), part(&self.heap)]
    }

    /// Makes it as it was when it was new, for another run.
    pub fn reset(&self, executable: &Executable) {
        self.parts().into_iter().for_each(|(address, words)| self.clear(address, words));
        [&self.frames, &self.heap].into_iter().for_each(|area| area.used.store(0, Relaxed));
        self.store_first_values(executable);
    }

    /// The bytes of each part that has been used.
    ///
    /// # Safety
    /// Nothing writes to the arena while they are looked at.
    pub unsafe fn in_use(&self) -> [&[u8]; 3] {
        // SAFETY: the parts are usable, and the caller's promise keeps them as they are.
        self.parts().map(|(address, words)| unsafe {
            std::slice::from_raw_parts(self.pointer(address).cast(), 8 * words as usize)
        })
    }

    /// Takes fresh words from the top of an area. Only the runtime does, so one thread at a time.
    pub fn extend(&self, area: &Area, words: u64) -> Result<Word, Exhausted> {
        let (used, committed) = (area.used.load(Relaxed), area.committed.load(Relaxed));
        if words > area.words - used {
            return Err(Exhausted);
        }
        let needed = (used + words + area.slack).next_multiple_of(STEP);
        if needed > committed {
            let (from, to) = (area.start + committed, area.start + needed);
            headroom::has_room(9 * (to - from)).then_some(()).ok_or(Exhausted)?;
            self.words.commit::<Word>(from, to)?;
            self.homes.as_ref().map(|homes| homes.commit::<u32>(from / GRANULE, to / GRANULE)).transpose()?;
            area.committed.store(needed, Relaxed);
        }
        area.used.store(used + words, Relaxed);
        self.store(self.heap_used, self.heap.used.load(Relaxed) as Word);
        Ok((area.start + used) as Word)
    }

    /// Whether so many words from an address on are all in use. An address from assembly may be anything.
    pub fn holds(&self, address: Word, words: u64) -> bool {
        let is_in = |start: u64, size: u64| {
            (address as u64)
                .checked_sub(start)
                .and_then(|before| size.checked_sub(before))
                .is_some_and(|it| it >= words)
        };
        let is_in_area = |area: &Area| match area.used.load(Relaxed) {
            0 => false,
            used => is_in(area.start, used + area.slack),
        };
        is_in(0, self.heap_used as u64) || is_in_area(&self.frames) || is_in_area(&self.heap)
    }

    /// Where a word lies in the host's memory.
    #[inline]
    pub fn pointer(&self, address: Word) -> *mut Word {
        self.words.at(address as u64)
    }

    /// The start of the table of homes; null on a shared-memory machine.
    pub fn homes(&self) -> *const u32 {
        self.homes.as_ref().map_or(std::ptr::null_mut(), |homes| homes.at(0))
    }

    #[inline]
    pub(super) fn cell(&self, address: Word) -> &AtomicI64 {
        // SAFETY: the word is in the arena, which outlives `self`, and is usable: see the top of the file.
        unsafe { AtomicI64::from_ptr(self.pointer(address)) }
    }

    #[inline]
    pub fn load(&self, address: Word) -> Word {
        self.cell(address).load(Relaxed)
    }

    #[inline]
    pub fn store(&self, address: Word, value: Word) {
        self.cell(address).store(value, Relaxed);
    }

    pub fn read(&self, address: Word, words: u64) -> impl Iterator<Item = Word> {
        (0..words as usize).map(move |offset| self.load(address + offset as Word))
    }

    #[inline]
    fn cells(&self, address: Word, words: usize) -> &[AtomicI64] {
        // SAFETY: as for `cell`.
        unsafe { std::slice::from_raw_parts(self.pointer(address).cast(), words) }
    }

    pub fn read_into(&self, address: Word, values: &mut [Word]) {
        self.cells(address, values.len()).iter().zip(values).for_each(|(cell, value)| *value = cell.load(Relaxed));
    }

    pub fn write(&self, address: Word, values: &[Word]) {
        self.cells(address, values.len()).iter().zip(values).for_each(|(cell, &value)| cell.store(value, Relaxed));
    }

    pub fn copy(&self, to: Word, from: Word, words: u64) {
        // SAFETY: as for `cell`. If the program races, it gets some mixture of words, and any word is valid.
        unsafe { std::ptr::copy(self.pointer(from), self.pointer(to), words as usize) }
    }

    pub fn clear(&self, address: Word, words: u64) {
        // SAFETY: as for `copy`.
        unsafe { self.pointer(address).write_bytes(0, words as usize) }
    }

    fn home_cell(homes: &Reservation, granule: u64) -> &AtomicU32 {
        // SAFETY: a granule's home is made usable together with its words.
        unsafe { AtomicU32::from_ptr(homes.at(granule)) }
    }

    /// The processor that a word is on, unless there is one memory for all.
    #[inline]
    pub fn home(&self, address: Word) -> Option<u32> {
        self.homes.as_ref().map(|homes| Memory::home_cell(homes, address as u64 / GRANULE).load(Relaxed))
    }

    pub fn set_home(&self, address: Word, words: u64, processor: u32) {
        // Assembly may pass any words off as a parcel.
        if let Some(homes) = self.homes.as_ref().filter(|_| self.holds(address, words)) {
            let granules = address as u64 / GRANULE..(address as u64 + words).div_ceil(GRANULE);
            granules.for_each(|granule| Memory::home_cell(homes, granule).store(processor, Relaxed));
        }
    }

    /// The address that a pointer points to, if it is a live object's.
    ///
    /// A pointer is that address in its low half and a generation in its high half. The word before an
    /// object holds the one pointer that is valid for it.
    #[inline]
    pub fn follow(&self, pointer: Word) -> Option<Word> {
        let address = pointer & POINTER_ADDRESS;
        let is_on_heap = ((address - 1) as u64).wrapping_sub(self.heap.start) < self.heap.used.load(Relaxed);
        (is_on_heap && self.load(address - 1) == pointer).then_some(address)
    }
}

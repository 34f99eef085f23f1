//! Deals out the blocks of one loop at a time among its *owner* and some helping threads, without a lock.
//!
//! Each thread has a seat, which holds its share of the blocks. It takes those from the front, and then what the
//! others have left, from the back. So a thread meets the same data in every sweep, and none waits for a block that
//! has not been started. A helper that has nothing to do spins for a while, and then sleeps.

use crate::ir::Word;
use crate::isa::CodeId;
use cranelift_entity::EntityRef;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// A thread that waits keeps its core for the first of these. It then offers it to others until the second, and
/// after that sleeps: to wake it costs the waker some microseconds, and takes tens.
const SPINNING: Duration = Duration::from_micros(20);
const YIELDING: Duration = Duration::from_micros(500);
const SPINS_PER_LOOK: u32 = 32;
/// An owner that has gone to sleep looks this often whether the run has been stopped.
const NAP: Duration = Duration::from_millis(1);

/// A block, counted from the first of its loop.
pub type Block = u16;
const IDLE: u32 = Block::MAX as u32;

/// A loop that has been put out.
#[derive(Clone, Copy)]
pub struct Job {
    /// Tells it from those before and after it.
    pub serial: u32,
    pub helper: CodeId,
    pub parcel: Word,
    /// The number of its first block.
    pub first: Word,
}

/// The blocks that a seat still holds, and the job that they belong to, in one word.
#[derive(Clone, Copy)]
struct Share {
    serial: u32,
    next: Block,
    end: Block,
}

impl Share {
    fn of(word: u64) -> Share {
        Share { serial: (word >> 32) as u32, next: (word >> 16) as Block, end: word as Block }
    }

    fn word(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.next) << 16 | u64::from(self.end)
    }
}

/// All that passes between the owner and one helper, in a pair of cache lines of its own.
#[repr(align(128))]
struct Seat {
    share: AtomicU64,
    /// The block that its thread is running, or is about to claim.
    current: AtomicU32,
    is_asleep: AtomicBool,
    helper: AtomicUsize,
    parcel: AtomicI64,
    first: AtomicI64,
    thread: OnceLock<Thread>,
}

pub struct Crew {
    /// The owner's is the first.
    seats: Box<[Seat]>,
    /// How many of them have a thread.
    manned: AtomicUsize,
    /// The owner may move from thread to thread, so it says where it sleeps.
    sleeper: Mutex<Option<Thread>>,
    is_owner_asleep: AtomicBool,
    is_dismissed: AtomicBool,
}

impl Crew {
    pub const OWNER: usize = 0;

    pub fn new(threads: usize) -> Crew {
        let seat = |_| Seat {
            share: 0.into(),
            current: IDLE.into(),
            is_asleep: false.into(),
            helper: 0.into(),
            parcel: 0.into(),
            first: 0.into(),
            thread: OnceLock::new(),
        };
        let (seats, manned) = ((0..threads).map(seat).collect(), 1.into());
        Crew { seats, manned, sleeper: None.into(), is_owner_asleep: false.into(), is_dismissed: false.into() }
    }

    fn manned(&self) -> &[Seat] {
        &self.seats[..self.manned.load(Relaxed)]
    }

    pub fn has_helpers(&self) -> bool {
        self.manned().len() > 1
    }

    /// Starts helpers until there are `wanted` threads, as far as there are seats and the host has threads to give.
    pub fn hire(&self, wanted: usize, start: impl Fn(usize) -> Option<Thread>) {
        for position in self.manned().len()..wanted.min(self.seats.len()) {
            let Some(thread) = start(position) else { return };
            self.seats[position].thread.get_or_init(|| thread);
            self.manned.store(position + 1, Relaxed);
        }
    }

    /// Puts out a job, once the last is done.
    pub fn open(&self, job: Job, blocks: Block) {
        let seats = self.manned();
        let threads = seats.len().min(blocks.into());
        let start = |position: usize| (usize::from(blocks) * position).div_ceil(threads) as Block;
        // The owner's share comes first, since the others may help with that.
        for (position, seat) in seats[..threads].iter().enumerate() {
            seat.helper.store(job.helper.index(), Relaxed);
            seat.parcel.store(job.parcel, Relaxed);
            seat.first.store(job.first, Relaxed);
            seat.share
                .store(Share { serial: job.serial, next: start(position), end: start(position + 1) }.word(), SeqCst);
            if seat.is_asleep.load(SeqCst) && seat.is_asleep.swap(false, SeqCst) {
                seat.thread.get().into_iter().for_each(Thread::unpark);
            }
        }
    }

    /// Waits for a job other than the one with this serial number; none comes once the crew is dismissed.
    ///
    /// What is read here may be of a later job. But then this one is over, and none of its blocks can be claimed.
    pub fn next_job(&self, position: usize, last: u32) -> Option<Job> {
        let seat = &self.seats[position];
        let serial = || Share::of(seat.share.load(SeqCst)).serial;
        let has_news = || serial() != last || self.is_dismissed.load(SeqCst);
        while !linger(has_news) {
            seat.is_asleep.store(true, SeqCst);
            if !has_news() {
                thread::park();
            }
            seat.is_asleep.store(false, SeqCst);
        }
        let (serial, helper) = (serial(), CodeId::new(seat.helper.load(Relaxed)));
        let job = Job { serial, helper, parcel: seat.parcel.load(Relaxed), first: seat.first.load(Relaxed) };
        (!self.is_dismissed.load(Relaxed)).then_some(job)
    }

    /// Ends the block that a seat's thread was running, and gives it another of the same job if one is left.
    pub fn claim(&self, position: usize, serial: u32) -> Option<Block> {
        let (seats, own) = (self.manned(), &self.seats[position]);
        let others = seats.iter().filter(|other| !std::ptr::eq(*other, own));
        let block = [own].into_iter().chain(others).find_map(|seat| {
            let mut word = seat.share.load(Acquire);
            loop {
                let share = Some(Share::of(word)).filter(|it| it.serial == serial && it.next < it.end);
                let Some(Share { next, end, .. }) = share else {
                    own.current.store(IDLE, SeqCst);
                    return None;
                };
                let (block, Range { start: next, end }) =
                    if std::ptr::eq(seat, own) { (next, next + 1..end) } else { (end - 1, next..end - 1) };
                // Said beforehand, so that the block is never both gone from its share and with nobody.
                own.current.store(block.into(), Release);
                match seat.share.compare_exchange(word, Share { serial, next, end }.word(), SeqCst, Acquire) {
                    Ok(_) => return Some(block),
                    Err(changed) => word = changed,
                }
            }
        });
        if block.is_none() && self.is_owner_asleep.load(SeqCst) {
            self.sleeper.lock().iter().for_each(Thread::unpark);
        }
        block
    }

    /// The block that a seat's thread is running.
    pub fn current(&self, position: usize) -> Block {
        self.seats[position].current.load(Relaxed) as Block
    }

    /// Whether every block before this one has been run to its end.
    pub fn is_done_before(&self, block: Block) -> bool {
        let seats = self.manned();
        seats.iter().map(|seat| Share::of(seat.share.load(Acquire))).all(|share| share.next >= share.end.min(block))
            && seats.iter().all(|seat| seat.current.load(Acquire) >= block.into())
    }

    /// Waits for the blocks before this one, unless the run is stopped first. Gives whether they are done.
    pub fn wait_for(&self, block: Block, is_stopped: impl Fn() -> bool) -> bool {
        if !linger(|| self.is_done_before(block)) {
            *self.sleeper.lock() = Some(thread::current());
            self.is_owner_asleep.store(true, SeqCst);
            while !self.is_done_before(block) && !is_stopped() {
                thread::park_timeout(NAP);
            }
            self.is_owner_asleep.store(false, Relaxed);
            return self.is_done_before(block);
        }
        true
    }

    pub fn dismiss(&self) {
        self.is_dismissed.store(true, SeqCst);
        self.seats.iter().filter_map(|seat| seat.thread.get()).for_each(Thread::unpark);
    }

    pub fn is_dismissed(&self) -> bool {
        self.is_dismissed.load(Relaxed)
    }
}

/// Waits a short while for something, without sleeping. Gives whether it has come.
fn linger(has_come: impl Fn() -> bool) -> bool {
    let mut since = None;
    loop {
        for _ in 0..SPINS_PER_LOOK {
            if has_come() {
                return true;
            }
            std::hint::spin_loop();
        }
        match since.get_or_insert_with(Instant::now).elapsed() {
            waited if waited > YIELDING => return false,
            waited if waited > SPINNING => thread::yield_now(),
            _ => {}
        }
    }
}

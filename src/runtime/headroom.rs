//! Notices that the host's memory is running out while there is still enough to say so.
//!
//! A failed allocation aborts the process, with no place named and buffered output lost. So whatever a
//! program can grow without end asks here first, which matters under `ulimit -d` and on small computers.

/// What is kept free for all that does not ask.
const MARGIN: u64 = 4 << 20;

/// Whether the host would give this many more bytes. Asking touches none of them.
pub fn has_room(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact((bytes + MARGIN) as usize).is_ok();
    // An allocation that nothing looks at may be optimised away.
    std::hint::black_box(&probe);
    is_granted
}

/// Watches something that grows in Rust's collections.
pub struct Growth {
    limit: u64,
    /// The size up to which it may grow without asking again.
    granted: u64,
}

impl Growth {
    pub fn new(limit: u64) -> Growth {
        Growth { limit, granted: MARGIN / 4 }
    }

    #[inline]
    pub fn allows(&mut self, bytes: u64) -> bool {
        bytes <= self.granted || self.ask(bytes)
    }

    #[cold]
    fn ask(&mut self, bytes: u64) -> bool {
        // On the way to the next question, a collection may double.
        let is_granted = bytes <= self.limit && has_room(2 * bytes);
        self.granted = if is_granted { (bytes + bytes / 4).min(self.limit) } else { self.granted };
        is_granted
    }
}

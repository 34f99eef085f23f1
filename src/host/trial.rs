//! Finds out whether sharing short loops pays, by trying both ways.
//!
//! The planner only guesses at a loop's work. It cannot know how long data takes from one core's cache to another's,
//! which slows the code between the loops too, nor what else the computer is doing. So the run is cut into *windows*,
//! and now and then one of them goes the other way. The way that gets through more work in its time is kept.

use std::time::Duration;

/// A window has at least this time and these loops in it. One that follows a change of way starts with a shorter
/// stretch that does not count, in which helpers wake and data moves.
const WINDOW: Stretch = Stretch { time: Duration::from_micros(400), loops: 4 };
const WARM_UP: Stretch = Stretch { time: Duration::from_micros(150), loops: 2 };
/// The windows from one trial to the next. They double while a way keeps winning.
const SHORTEST_STAY: u32 = 4;
const LONGEST_STAY: u32 = 128;
/// The factors by which a way must be faster to take over, and slower than the other was to be tried before its time.
const MARGIN: f64 = 1.03;
const ALARM: f64 = 1.25;
/// The weight of the earlier windows against the latest.
const MEMORY: f64 = 0.75;

#[derive(Clone, Copy, Default)]
struct Stretch {
    time: Duration,
    loops: u32,
}

/// What is known of one way.
#[derive(Clone, Copy)]
struct Record {
    work: f64,
    seconds: f64,
    stay: u32,
}

impl Record {
    fn is_faster(&self, other: &Record, factor: f64) -> bool {
        self.work * other.seconds > factor * other.work * self.seconds
    }
}

pub struct Trial {
    is_sharing: bool,
    /// Of the way in use, and of the other.
    records: [Record; 2],
    /// The windows until the next trial; none during one.
    left: u32,
    is_warm: bool,
    window: Stretch,
    work: f64,
}

impl Default for Trial {
    fn default() -> Trial {
        let records = [Record { work: 0.0, seconds: 0.0, stay: SHORTEST_STAY }; 2];
        Trial { is_sharing: true, records, left: SHORTEST_STAY, is_warm: false, window: Stretch::default(), work: 0.0 }
    }
}

impl Trial {
    pub fn is_sharing(&self) -> bool {
        self.is_sharing
    }

    /// Counts a loop, with the time from its start to that of the next.
    pub fn count(&mut self, work: f64, time: Duration) {
        self.window = Stretch { time: self.window.time + time, loops: self.window.loops + 1 };
        self.work += work;
        let needed = if self.is_warm { WINDOW } else { WARM_UP };
        if self.window.time >= needed.time && self.window.loops >= needed.loops {
            let (work, window) = (std::mem::take(&mut self.work), std::mem::take(&mut self.window));
            if std::mem::replace(&mut self.is_warm, true) {
                self.close_window(work, window.time.as_secs_f64());
            }
        }
    }

    fn close_window(&mut self, work: f64, seconds: f64) {
        let [own, other] = &mut self.records;
        let memory = if self.left == 0 { 0.0 } else { MEMORY };
        (own.work, own.seconds) = (memory * own.work + work, memory * own.seconds + seconds);
        if self.left > 0 {
            self.left = if other.is_faster(own, ALARM) { 0 } else { self.left - 1 };
            if self.left == 0 {
                self.change_way();
            }
        } else if own.is_faster(other, MARGIN) {
            // One window may have been luck, so the other way keeps its long stay until this one has held its own.
            self.left = own.stay;
            own.stay = LONGEST_STAY.min(2 * own.stay);
        } else {
            (own.stay, other.stay) = (SHORTEST_STAY.max(own.stay / 2), LONGEST_STAY.min(2 * other.stay));
            self.left = other.stay;
            self.change_way();
        }
    }

    fn change_way(&mut self) {
        self.records.swap(0, 1);
        (self.is_sharing, self.is_warm) = (!self.is_sharing, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time of 20,000 loops, of which the one with a number takes `time` microseconds in either way.
    fn run(time: impl Fn(u64, bool) -> u64) -> u64 {
        let mut trial = Trial::default();
        let each = |number| {
            let time = time(number, trial.is_sharing());
            trial.count(1.0, Duration::from_micros(time));
            time
        };
        (0..20_000).map(each).sum()
    }

    #[test]
    fn it_comes_close_to_the_better_way() {
        let is_close = |time: u64, best: u64| time <= 20_000 * best * 110 / 100;
        assert!(is_close(run(|_, is_shared| if is_shared { 16 } else { 30 }), 16));
        assert!(is_close(run(|_, is_shared| if is_shared { 30 } else { 10 }), 10));
        // Halfway, the computer gets busy.
        assert!(is_close(
            run(|number, is_shared| [[30, 16], [30, 90]][usize::from(number > 10_000)][usize::from(is_shared)]),
            23
        ));
        // Sharing looks good until a helper loses its core in the middle of a block.
        assert!(is_close(
            run(|number, is_shared| [30, 16 + 3_000 * u64::from(number % 60 == 0)][usize::from(is_shared)]),
            30
        ));
    }
}

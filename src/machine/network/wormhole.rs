//! Congestion without buffers. A message is a worm that lies in the ports along its route, and while its
//! head waits for a port, the whole of it stands still and keeps those that it has.
//!
//! Worms on a ring can so come to wait for one another. The one that would close the circle is taken into
//! memory where its head is, which frees its ports, and goes on from there.

use super::pace::Pace;
use super::ports::{Map, Port, Position};
use super::traffic::Meter;
use crate::machine::events::{Events, HalfUnits, Tag};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::collections::VecDeque;
use std::iter::successors;

pub struct Worms<'a> {
    map: Map<'a>,
    /// For each port that is taken.
    claims: FxHashMap<Port, Claim>,
    worms: Slab<Worm>,
}

struct Claim {
    holder: usize,
    waiting: VecDeque<Tag>,
}

struct Worm {
    /// The next port to take, until it has taken the last.
    head: Option<Position>,
    pace: Pace,
    letter: usize,
    /// How long it has been moving. The other times of a worm are on this clock.
    moved: HalfUnits,
    head_arrives: HalfUnits,
    /// The ports that it lies in, and when its tail leaves each.
    body: VecDeque<(Port, HalfUnits)>,
    /// The port that it waits for, and since which model time.
    blocked: Option<(Port, HalfUnits)>,
}

impl<'a> Worms<'a> {
    pub fn new(map: Map<'a>) -> Worms<'a> {
        Worms { map, claims: FxHashMap::default(), worms: Slab::new() }
    }

    /// Gives the worm's slot.
    pub fn add(&mut self, head: Position, pace: Pace, letter: usize) -> usize {
        let body = VecDeque::new();
        self.worms.insert(Worm { head: Some(head), pace, letter, moved: 0, head_arrives: 0, body, blocked: None })
    }

    /// Lets a worm's head take the port that it has reached, and then its tail leave any that it has passed.
    pub fn hop(&mut self, tag: Tag, now: HalfUnits, meter: &mut Meter, events: &mut Events) {
        let id = tag.slot();
        while let worm = &mut self.worms[id]
            && let Some(head) = worm.head.as_mut().filter(|_| worm.head_arrives == worm.moved)
        {
            let port = self.map.port(head);
            let claim = self.claims.entry(port).or_insert(Claim { holder: id, waiting: VecDeque::new() });
            if claim.holder != id {
                claim.waiting.push_back(tag);
                worm.blocked = Some((port, now));
                return self.break_circle(id, now, meter, events);
            }
            let Pace { hold, step, tail, .. } = worm.pace;
            worm.body.push_back((port, worm.moved.saturating_add(hold)));
            worm.head_arrives += step;
            if !self.map.next_port(head) {
                worm.head = None;
                let arrival = (now + step).saturating_add(tail).div_ceil(2);
                events.deliver(arrival, Tag::new(tag.serial(), worm.letter));
            }
        }
        let moved = self.worms[id].moved;
        while let Some((port, _)) = self.worms[id].body.pop_front_if(|&mut (_, leaves)| leaves <= moved) {
            self.release(port, now, meter, events);
        }
        let worm = &mut self.worms[id];
        match worm.head.map(|_| worm.head_arrives).into_iter().chain(worm.body.front().map(|port| port.1)).min() {
            Some(next) => events.hop(now.saturating_add(next - std::mem::replace(&mut worm.moved, next)), tag),
            None => _ = self.worms.remove(id),
        }
    }

    fn release(&mut self, port: Port, now: HalfUnits, meter: &mut Meter, events: &mut Events) {
        let claim = self.claims.get_mut(&port).expect("a worm lay in it");
        let Some(next) = claim.waiting.pop_front() else {
            self.claims.remove(&port);
            return;
        };
        claim.holder = next.slot();
        let worm = &mut self.worms[next.slot()];
        let ((_, since), head) = worm.blocked.take().zip(worm.head).expect("its head was waiting");
        meter.wait(head.link(), now - since);
        events.hop(now, next);
    }

    /// Frees the ports of a worm that has just been blocked, if those that it waits for wait for it.
    fn break_circle(&mut self, id: usize, now: HalfUnits, meter: &mut Meter, events: &mut Events) {
        let waits_for = |worm: &usize| self.worms[*worm].blocked.map(|(port, _)| self.claims[&port].holder);
        if !self.worms[id].body.is_empty() && successors(waits_for(&id), waits_for).any(|worm| worm == id) {
            for (port, _) in std::mem::take(&mut self.worms[id].body) {
                self.release(port, now, meter, events);
            }
        }
    }
}

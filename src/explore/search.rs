//! The search through a program's states. There are no snapshots: a state is reached again by replay.
//!
//! A run goes on until it ends or meets a known state, and the moves that it passes over wait in a queue. So the
//! schedules with the fewest surprises come first, and a search that is cut short has still seen whole runs.
//!
//! A spin needs no care of its own: it leads back to a known state. Where no way leads out of such a cycle, the
//! processes are stuck just as if they were asleep.

use super::digest::Digest;
use super::moves::{Move, Turn};
use super::pruning::Pruner;
use super::stage::Stage;
use super::story::Story;
use super::world::World;
use super::{Exploration, Pruning, Run, Settings, Shortfall};
use crate::ir::Word;
use crate::limits;
use crate::runtime::headroom::Growth;
use crate::runtime::interrupt::Interrupt;
use crate::runtime::outcome::Ending;
use crate::source::Span;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// A run changes to another process this often, so that one which waits in a loop that counts lets the others on.
const FAIRNESS: usize = 64;

/// The first way that was found to a state: some turns from an earlier one, or from the start.
#[derive(Clone)]
struct Way {
    from: Option<NodeIndex>,
    turns: Range<u32>,
}

struct State {
    way: Way,
    /// Whether a run can end straight from here.
    has_exit: bool,
}

/// All that one attempt has found.
#[derive(Default)]
struct Map {
    graph: DiGraph<State, ()>,
    seen: FxHashMap<Digest, NodeIndex>,
    turns: Vec<Turn>,
    untried: VecDeque<(NodeIndex, Move)>,
    outputs: BTreeMap<Vec<u8>, Way>,
    output_bytes: usize,
    /// By whether it is an error, and where it happens.
    failures: BTreeMap<(bool, Vec<Span>), Way>,
}

impl Map {
    /// From the start.
    fn turns_to(&self, way: &Way) -> impl Iterator<Item = Turn> {
        let ways = std::iter::successors(Some(way), |way| Some(&self.graph[way.from?].way));
        let parts: SmallVec<[Range<u32>; 128]> = ways.map(|way| way.turns.clone()).collect();
        parts.into_iter().rev().flat_map(|part| &self.turns[part.start as usize..part.end as usize]).copied()
    }

    fn bytes(&self) -> u64 {
        let edges = 16 * (self.graph.edge_count() + self.untried.len());
        (128 * self.graph.node_count() + edges + size_of_val(&self.turns[..]) + self.output_bytes) as u64
    }
}

pub struct Search<'s, 'a> {
    stage: &'s Stage<'a>,
    settings: Settings,
    pruner: Pruner,
    map: Map,
    /// The places at which a step has been seen to change nothing.
    spins: FxHashSet<Word>,
    growth: Growth,
    replays: u64,
    /// Why the search has stopped, and what the runs have had to leave out.
    stop: Option<Shortfall>,
    shortfall: Option<Shortfall>,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(stage: &'s Stage<'a>, settings: Settings) -> Search<'s, 'a> {
        let (pruner, map, spins) = Default::default();
        let growth = Growth::new(limits::EXPLORE_BYTES);
        Search { stage, settings, pruner, map, spins, growth, replays: 0, stop: None, shortfall: None }
    }

    pub fn run(&mut self, interrupt: &Interrupt) {
        self.follow(None, interrupt);
        while self.stop.is_none() {
            if self.pruner.has_erred {
                self.pruner.start_again();
                self.map = Map::default();
                self.follow(None, interrupt);
            } else if let Some(untried) = self.map.untried.pop_front() {
                self.follow(Some(untried), interrupt);
            } else {
                break;
            }
        }
    }

    pub fn sum_up(mut self) -> Exploration {
        let (states, replays) = (self.map.graph.node_count(), self.replays);
        // A move that was wrongly hidden may have been the way out of one.
        for trap in if self.pruner.has_erred { Vec::new() } else { self.traps() } {
            let way = self.map.graph[trap].way.clone();
            self.note_ending(&mut self.replay(&way, None), way);
        }
        let tell = |way: &Way| {
            let mut world = self.replay(way, Some(Story::default()));
            let (ending, output) = world.close();
            Run { output, ending, schedule: world.story.map(Story::finish).unwrap_or_default() }
        };
        // Deadlocks and errors each get their share.
        let failures = |is_error| self.map.failures.iter().filter(move |((kind, _), _)| *kind == is_error);
        let failures =
            [false, true].into_iter().flat_map(|kind| failures(kind).take(self.settings.most_schedules.max(1)));
        Exploration {
            runs: self.map.outputs.values().take(self.settings.most_schedules).map(tell).collect(),
            failures: failures.map(|(_, way)| tell(way)).collect(),
            outputs: self.map.outputs.keys().cloned().collect(),
            states,
            replays,
            shortfall: self.stop.or(self.shortfall),
        }
    }

    fn replay(&self, way: &Way, story: Option<Story>) -> World<'s, 'a> {
        let mut world = World::new(self.stage, story);
        self.map.turns_to(way).for_each(|turn| world.play(turn));
        world
    }

    /// Makes an untried move, or starts the program, and goes on for as long as the states are new.
    fn follow(&mut self, untried: Option<(NodeIndex, Move)>, interrupt: &Interrupt) {
        self.replays += 1;
        let mut here = untried.map(|(state, _)| state);
        let mut world = World::new(self.stage, None);
        if let Some(here) = here {
            let turns = self.map.turns_to(&self.map.graph[here].way);
            turns.take_while(|_| !interrupt.is_raised()).for_each(|turn| world.play(turn));
        }
        // The moves from here that are still to be made, the next one last.
        let mut moves = Vec::from_iter(untried.map(|(_, what)| what));
        for depth in 1.. {
            if self.must_stop(interrupt) {
                break;
            }
            let (first, what) = (self.map.turns.len(), moves.last().copied());
            let site = what.and_then(Move::stepper).and_then(|actor| world.actors[actor].site);
            if let Some(what) = what {
                world.play(*self.map.turns.push_mut(Turn { what, is_hidden: false }));
            }
            if self.settings.pruning == Pruning::Full {
                let is_full = |turns| (turns * size_of::<Turn>()) as u64 > limits::EXPLORE_BYTES;
                self.pruner.settle(&mut world, &mut self.map.turns, |turns| interrupt.is_raised() || is_full(turns));
            }
            self.shortfall = self.shortfall.or(world.shortfall);
            if self.must_stop(interrupt) {
                break;
            }
            moves.pop();
            let way = Way { from: here, turns: first as u32..self.map.turns.len() as u32 };
            if world.runtime.is_over() {
                if let Some(here) = here {
                    self.map.graph[here].has_exit = true;
                }
                if !self.note_ending(&mut world, way) {
                    self.map.turns.truncate(first);
                }
                break;
            }
            let (next, is_new) = self.state_of(&mut world, way);
            if Some(next) == here {
                self.spins.extend(site.map(|site| site.to_word()));
            } else if let Some(here) = here {
                self.map.graph.add_edge(here, next, ());
            }
            if is_new {
                self.put_off(here, &mut moves);
                here = Some(next);
                self.list_moves(&mut world, what, depth, &mut moves);
            } else {
                self.map.turns.truncate(first);
            }
            // After a move that has changed nothing, the next can be tried without a replay.
            if here != Some(next) || moves.is_empty() {
                break;
            }
        }
        self.put_off(here, &mut moves);
    }

    fn put_off(&mut self, state: Option<NodeIndex>, moves: &mut Vec<Move>) {
        self.map.untried.extend(moves.drain(..).rev().filter_map(|what| Some((state?, what))));
    }

    fn must_stop(&mut self, interrupt: &Interrupt) -> bool {
        if interrupt.is_raised() {
            self.stop = Some(Shortfall::Interrupt);
        } else if self.map.graph.node_count() > self.settings.most_states {
            self.stop = Some(Shortfall::States);
        } else if !self.growth.allows(self.map.bytes()) {
            self.stop = Some(Shortfall::Memory);
        }
        self.stop.is_some()
    }

    /// Gives a world's state, and whether it is new.
    fn state_of(&mut self, world: &mut World, way: Way) -> (NodeIndex, bool) {
        let Map { graph, seen, .. } = &mut self.map;
        let (before, add) = (graph.node_count(), || graph.add_node(State { way, has_exit: false }));
        let state = match self.settings.pruning {
            Pruning::None => add(),
            _ => *seen.entry(world.digest()).or_insert_with(add),
        };
        (state, state.index() == before)
    }

    /// Lists all that can happen, the one to try first at the end.
    fn list_moves(&mut self, world: &mut World, last: Option<Move>, depth: usize, moves: &mut Vec<Move>) {
        (0..world.actors.len()).for_each(|actor| world.moves_of(actor, moves));
        let letters = (0..world.mail.letters.len()).filter(|&letter| world.mail.can_arrive(letter));
        moves.extend(letters.map(|letter| Move::Deliver { letter: letter as u32 }));
        self.shortfall = self.shortfall.or(world.shortfall);
        let running = if let Some(Move::Step { actor, .. } | Move::Commit { actor, .. }) = last { actor } else { 0 };
        let spins = |actor: u32| world.actors[actor as usize].site.is_some_and(|it| self.spins.contains(&it.to_word()));
        moves.sort_by_key(|&what| match what {
            Move::Step { actor, .. } if spins(actor) => (0, 0),
            Move::Commit { .. } | Move::Deliver { .. } => (1, 0),
            Move::Step { actor, .. } => (2, actor.wrapping_sub(running)),
        });
        if depth.is_multiple_of(FAIRNESS) && !moves.is_empty() {
            let by = depth / FAIRNESS % moves.len();
            moves.rotate_left(by);
        }
        moves.reverse();
    }

    /// Tells whether it is the first of its kind.
    fn note_ending(&mut self, world: &mut World, way: Way) -> bool {
        let Map { outputs, failures, output_bytes, .. } = &mut self.map;
        let before = outputs.len() + failures.len();
        match world.close() {
            (Ending::Failed(_, process), _) => _ = failures.entry((true, vec![process.span])).or_insert(way),
            (Ending::Deadlock(processes), _) => {
                let mut places: Vec<Span> = processes.iter().map(|process| process.span).collect();
                places.sort();
                places.dedup();
                failures.entry((false, places)).or_insert(way);
            }
            (_, output) => {
                outputs.entry(output).or_insert_with_key(|output| {
                    *output_bytes += 64 + output.len();
                    way
                });
            }
        }
        outputs.len() + failures.len() > before
    }

    /// The first state of each set from which no way leads out, and in which no run ends.
    fn traps(&self) -> Vec<NodeIndex> {
        let graph = &self.map.graph;
        let mut is_open: Vec<bool> = graph.node_weights().map(|state| state.has_exit).collect();
        self.map.untried.iter().for_each(|(state, _)| is_open[state.index()] = true);
        let mut component = vec![0; graph.node_count()];
        let components = petgraph::algo::kosaraju_scc(graph);
        for (number, states) in components.iter().enumerate() {
            states.iter().for_each(|state| component[state.index()] = number);
        }
        let stays = |&state: &NodeIndex| {
            !is_open[state.index()]
                && graph.neighbors(state).all(|next| component[next.index()] == component[state.index()])
        };
        let traps = components.iter().filter(|states| states.iter().all(stays));
        let mut firsts: Vec<NodeIndex> = traps.filter_map(|states| states.iter().copied().min()).collect();
        firsts.sort();
        firsts.truncate(limits::EXPLORE_TRAPS);
        firsts
    }
}

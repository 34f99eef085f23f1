//! One run of the program, which goes on only by the moves that it is given.

use super::Shortfall;
use super::digest::{Bytes, mixed};
use super::mail::Mail;
use super::moves::{Digits, Move, Turn};
use super::stage::Stage;
use super::story::Story;
use crate::ir::Word;
use crate::isa::{Kinship, POINTER_ADDRESS, Service, Site, Stack};
use crate::machine::consistency::Relaxed;
use crate::runtime::outcome::{Ending, Fault};
use crate::runtime::request::{Request, Server};
use crate::runtime::{self, Action, ProcessId, Runtime, Served};
use crate::source::Span;
use smallvec::SmallVec;
use std::hash::Hasher;
use std::sync::atomic::Ordering;

/// The cycles after which a process that has asked for nothing makes a step all the same.
const FUEL: u64 = 1 << 12;

/// A process that has not ended.
#[derive(Default)]
pub struct Actor {
    /// Known once it has started.
    pub id: Option<ProcessId>,
    pub number: u64,
    /// Made from its line of descent, so that it is the same in every run.
    pub name: u64,
    pub next: Next,
    pub site: Option<Site>,
    pub notes: Notes,
}

#[derive(Default)]
pub enum Next {
    #[default]
    Start,
    Serve(Request),
    /// It has been served, and waits to be woken.
    Wake(Request),
    Fail(Box<(Fault, Span)>),
}

/// What the runtime holds for a process, as far as that bears on the future.
#[derive(Default, Hash)]
pub struct Notes {
    pub children: u64,
    /// The FORK children that no JOIN has counted, and the open FORALLs.
    unjoined: u64,
    pub ports: SmallVec<[(Word, Word); 1]>,
    /// The locks that it has taken and not opened.
    pub locks: SmallVec<[Word; 2]>,
    clock: u64,
}

pub struct World<'s, 'a> {
    pub stage: &'s Stage<'a>,
    pub runtime: Runtime<'s>,
    pub relaxed: Option<Relaxed>,
    /// In order of their numbers.
    pub actors: Vec<Actor>,
    pub mail: Mail,
    /// A hash of all input and output so far.
    pub files: u64,
    /// How many children the main program had had when it was last alone.
    pub phase: u64,
    pub shortfall: Option<Shortfall>,
    pub story: Option<Story>,
}

impl<'s, 'a> World<'s, 'a> {
    /// There can be only one at a time, since they share the arena.
    pub fn new(stage: &'s Stage<'a>, story: Option<Story>) -> World<'s, 'a> {
        let runtime = stage.start();
        let relaxed = Relaxed::new(stage.machine.consistency, &runtime);
        let mut actors = Vec::with_capacity(8);
        actors.push(Actor::default());
        let mut world = World {
            stage,
            runtime,
            relaxed,
            actors,
            mail: Mail::default(),
            files: 0,
            phase: 0,
            shortfall: None,
            story,
        };
        world.take_actions(0);
        world
    }

    /// Whether the main program has waited for every child that it has had.
    pub fn is_alone(&self) -> bool {
        self.actors.first().is_some_and(|main| main.number == 0 && main.notes.unjoined == 0)
    }

    /// Adds what an actor can do now.
    pub fn moves_of(&mut self, actor: usize, moves: &mut impl Extend<Move>) {
        let (Actor { number, next, .. }, relaxed, actor) = (&self.actors[actor], self.relaxed.as_ref(), actor as u32);
        let positions = relaxed.into_iter().flat_map(|relaxed| relaxed.free_to_leave(*number));
        moves.extend(positions.map(|position| Move::Commit { actor, position: position as u8 }));
        let choices = match (next, relaxed) {
            (Next::Start | Next::Wake(_), _) => 0,
            (Next::Serve(request), _) if self.is_locked_out(request) => 0,
            (Next::Serve(request), Some(relaxed)) if relaxed.writes_awaited(*number, request) > 0 => 0,
            (Next::Serve(request), Some(relaxed)) => u16::try_from(relaxed.alternatives(*number, request))
                .unwrap_or_else(|_| {
                    self.shortfall = Some(Shortfall::Copy(request.span));
                    u16::MAX
                }),
            _ => 1,
        };
        moves.extend((0..choices).map(|choice| Move::Step { actor, choice }));
    }

    /// Such a process joins no queue here, so that any of those who wait may be the next to get the lock.
    fn is_locked_out(&self, request: &Request) -> bool {
        matches!(request.service, Service::Lock) && self.runtime.holder(request.operands[0]).is_some()
    }

    pub fn play(&mut self, Turn { what, is_hidden }: Turn) {
        if let Some(relaxed) = &mut self.relaxed {
            relaxed.is_watched = !is_hidden;
        }
        let sender = match what {
            Move::Step { actor, choice } => self.step(actor as usize, choice),
            Move::Commit { actor, position } => {
                let is_alone = self.is_alone();
                let (relaxed, number) =
                    (self.relaxed.as_mut().expect("it has a buffer"), self.actors[actor as usize].number);
                if let Some(story) = &mut self.story {
                    story.commit(number, relaxed.buffer(number)[position as usize], is_alone);
                }
                return relaxed.commit(&mut self.runtime, number, position.into());
            }
            Move::Deliver { letter } => {
                let sent = self.mail.take(letter as usize);
                if let Some(story) = &mut self.story {
                    story.arrival(&sent);
                }
                self.runtime.deliver(sent.letter);
                sent.sender
            }
        };
        self.take_actions(sender);
    }

    /// Gives the actor's name.
    fn step(&mut self, index: usize, choice: u16) -> u64 {
        let (is_alone, actor) = (self.is_alone(), &mut self.actors[index]);
        let (id, name, number) = (actor.id.expect("it has started"), actor.name, actor.number);
        let request = match std::mem::take(&mut actor.next) {
            Next::Serve(request) => request,
            Next::Fail(failure) => {
                self.runtime.fail(id, failure.0, failure.1);
                return name;
            }
            _ => unreachable!("it has no step to make"),
        };
        actor.next = Next::Wake(request);
        if let Service::Write = request.service {
            let mut text = Bytes::default();
            self.runtime.hash_unfinished(id, &mut text);
            self.files = mixed(self.files, text.finish());
        }
        let served = self.serve(index, &request, choice);
        if let (Some(mut story), Ok(served)) = (self.story.take(), &served) {
            story.step(self, index, &request, served, is_alone);
            self.story = Some(story);
        }
        let a = request.operands[0];
        match (request.service, &served) {
            (_, Err(_)) => {}
            (Service::Spawn { kinship, .. }, _) => self.add_child(index, kinship),
            (Service::File(op, _), _) => {
                self.files = [op as Word, a, self.stage.memory.load(a + 1)]
                    .into_iter()
                    .fold(self.files, |all, word| mixed(all, word as u64))
            }
            (Service::Lock, _) => self.actors[index].notes.locks.push(a),
            (Service::Unlock, _) => self.actors[index].notes.locks.retain(|lock| *lock != a),
            (Service::Send(_), _) => self.mail.note_send(name, a),
            (Service::End, _) => {
                if let Some(relaxed) = &mut self.relaxed {
                    relaxed.retire(&mut self.runtime, number);
                }
                self.actors.remove(index);
            }
            _ => {}
        }
        self.mail.origin = (number, request.span);
        match served {
            Ok(Served::Reply(reply)) => self.resume(index, reply),
            Ok(_) => {}
            Err(fault) => self.runtime.fail(id, fault, request.span),
        }
        name
    }

    fn serve(&mut self, index: usize, request: &Request, choice: u16) -> Result<Served, Fault> {
        let (actor, a) = (&mut self.actors[index], request.operands[0]);
        let id = actor.id.expect("it has started");
        let served = match (request.service, &mut self.relaxed) {
            // Any process may be held up for any time, so a sleep adds nothing.
            (Service::Yield | Service::Sleep, _) => Served::Reply(0),
            (Service::Clock | Service::SeqTime, _) => {
                self.shortfall = Some(Shortfall::Clock(request.span));
                actor.notes.clock += 1;
                Served::Reply(runtime::clock_reading(actor.notes.clock))
            }
            (_, Some(relaxed)) => relaxed.serve(&mut self.runtime, id, request, 0, &mut Digits(choice.into()))?,
            (_, None) => self.runtime.serve(id, request, 0)?,
        };
        if let (Service::New, Served::Reply(pointer), Some(relaxed)) = (request.service, &served, &mut self.relaxed) {
            relaxed.forget(pointer & POINTER_ADDRESS, a as u64);
        }
        Ok(served)
    }

    fn add_child(&mut self, parent: usize, kinship: Kinship) {
        let Actor { name, notes, .. } = &mut self.actors[parent];
        notes.unjoined += u64::from(kinship == Kinship::Fork);
        notes.children += 1;
        notes.ports.clear();
        let (number, name) = (self.runtime.processes_created() - 1, mixed(*name, notes.children));
        self.actors.push(Actor { number, name, ..Actor::default() });
    }

    /// `sender` is the name of the process that has caused them.
    fn take_actions(&mut self, sender: u64) {
        while let Some(action) = self.runtime.actions.pop_front() {
            match action {
                Action::Wake { process, reply, .. } => {
                    let number = self.runtime.number_of(process);
                    let index = self.actors.binary_search_by_key(&number, |actor| actor.number).expect("it is alive");
                    self.actors[index].id = Some(process);
                    if let Some(relaxed) = &mut self.relaxed {
                        relaxed.wake(number);
                    }
                    if let Some(story) = &mut self.story {
                        story.wake(&self.actors[index], reply, self.stage.executable);
                    }
                    self.resume(index, reply);
                }
                Action::Post(message) if message.from == message.to => self.runtime.deliver(message.letter),
                Action::Post(message) => self.mail.post(message, sender, &self.runtime),
                Action::Settle { .. } => unreachable!("there are no streams"),
            }
        }
    }

    /// Runs an actor up to its next request that others can tell the moment of.
    fn resume(&mut self, index: usize, reply: Word) {
        let (actor, allowance) = (&mut self.actors[index], self.stage.allowance);
        let id = actor.id.expect("it has started");
        if let Next::Wake(Request { service: Service::Join | Service::Await, .. }) = actor.next {
            actor.notes.unjoined -= 1;
            if actor.number == 0 && actor.notes.unjoined == 0 {
                self.phase = actor.notes.children;
            }
        }
        allowance.processor.store(self.runtime.processor_of(id).into(), Ordering::Relaxed);
        allowance.fuel.store(FUEL, Ordering::Relaxed);
        let mut strand = self.runtime.take_strand(id);
        self.stage.runner.borrow_mut().run(&mut strand, reply, &mut Running { world: self, index });
        self.actors[index].site = strand.sites.last().copied();
        self.runtime.put_strand(id, strand);
    }

    /// How the run has ended. If it has not, it is taken to be stuck for ever.
    pub fn close(&mut self) -> (Ending, Vec<u8>) {
        for actor in self.actors.iter().filter(|_| !self.runtime.is_over()).collect::<Vec<_>>() {
            if let (Some(id), Next::Serve(request)) = (actor.id, &actor.next)
                && self.is_locked_out(request)
            {
                _ = self.runtime.serve(id, request, 0);
            }
        }
        (self.runtime.close(None), std::mem::take(&mut self.stage.output.lock()))
    }
}

/// Serves on the spot what no other process can see, and sets an actor aside at anything else.
struct Running<'w, 's, 'a> {
    world: &'w mut World<'s, 'a>,
    index: usize,
}

impl Server for Running<'_, '_, '_> {
    fn serve(&mut self, request: &Request, _: u64) -> Option<Word> {
        let World { runtime, relaxed, actors, .. } = self.world;
        let (Actor { id, next, notes, .. }, [a, b, ..]) = (&mut actors[self.index], request.operands);
        if request.service.is_ordered() {
            *next = Next::Serve(*request);
            return None;
        }
        let reply = match runtime.serve(id.expect("it has started"), request, 0) {
            Ok(Served::Reply(reply)) => reply,
            Ok(_) => unreachable!("only an ordered request waits"),
            Err(fault) => {
                *next = Next::Fail(Box::new((fault, request.span)));
                return None;
            }
        };
        match (request.service, relaxed) {
            (Service::Open, _) => notes.unjoined += 1,
            (Service::Port, _) => notes.ports.push((a, b)),
            (Service::Grow, Some(relaxed)) => relaxed.forget(reply & Stack::ADDRESS_MASK, Stack::room(reply)),
            (Service::Keep, Some(relaxed)) => relaxed.forget(reply, a as u64),
            _ => {}
        }
        Some(reply)
    }
}

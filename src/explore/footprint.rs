//! What each move touches. Two moves can change places unless one writes what the other touches.

use super::digest::mixed;
use super::mail::Contents;
use super::moves::Move;
use super::world::{Actor, Next, World};
use crate::ir::Word;
use crate::isa::Service;
use crate::runtime::ProcessId;
use crate::runtime::request::Request;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Word(Word),
    /// The ends of a channel. A send and a receive give the same in either order, so they touch different ones.
    Tail(Word),
    Head(Word),
    /// The values for a channel that have left one processor, and where the channel is.
    Outbox(Word, u32),
    Place(Word),
    /// A process's remote writes on their way, behind which even its sends on its own processor wait.
    Backlog(u64),
    /// That only their holders open locks. While that is so, nobody can get in the way of an UNLOCK.
    Custody,
    Files,
    /// Which pointers are valid.
    Heap,
    /// The numbers and the processors that are to be given out.
    Processes,
}

#[derive(Clone, Copy)]
pub struct Touch<'w> {
    pub object: Object,
    pub writes: bool,
    /// The name of a process, and the locks that it holds.
    pub by: u64,
    pub locks: &'w [Word],
}

/// The name in which a process's messages travel. They can race with the process itself, which may poll for one.
fn courier(sender: u64) -> u64 {
    mixed(sender, 0)
}

impl World<'_, '_> {
    pub fn footprint(&self, what: Move, touch: &mut impl FnMut(Touch)) {
        match what {
            Move::Step { actor, .. } => self.footprint_of_next(actor as usize, touch),
            Move::Commit { actor, position } => {
                let (actor, relaxed) = (&self.actors[actor as usize], self.relaxed.as_ref().expect("it has a buffer"));
                let object = Object::Word(relaxed.buffer(actor.number)[usize::from(position)].address);
                touch(Touch { object, writes: true, by: actor.name, locks: &actor.notes.locks });
            }
            Move::Deliver { letter } => {
                let sent = &self.mail.letters[letter as usize];
                let mut write = |object| {
                    let by = if let Object::Word(_) = object { sent.sender } else { courier(sent.sender) };
                    touch(Touch { object, writes: true, by, locks: &[] })
                };
                match &sent.contents {
                    Contents::Value { channel } => write(Object::Tail(*channel)),
                    Contents::Write(words) => {
                        words.clone().map(Object::Word).chain([Object::Backlog(sent.sender)]).for_each(&mut write)
                    }
                    Contents::Other => {}
                }
                sent.holds_back.iter().for_each(|&channel| write(Object::Tail(channel)));
            }
        }
    }

    /// Of an actor's next request, whether or not that can be served now.
    pub fn footprint_of_next(&self, actor: usize, touch: &mut impl FnMut(Touch)) {
        let Actor { id, name, number, notes, next: Next::Serve(request), .. } = &self.actors[actor] else { return };
        let &Request { service, operands: [a, b, c, d], .. } = request;
        let mut own = |object, writes| touch(Touch { object, writes, by: *name, locks: &notes.locks });
        match service {
            _ if self.relaxed.as_ref().is_some_and(|relaxed| relaxed.only_buffers(service)) => {}
            Service::Load(_) => own(Object::Word(a), false),
            Service::Store(_) | Service::Lock => own(Object::Word(a), true),
            Service::Atomic(op) if op.has_variable() => own(Object::Word(a), op.may_write()),
            Service::Copy { .. } => {
                (b..b + c).for_each(|address| own(Object::Word(address), false));
                (a..a + c).for_each(|address| own(Object::Word(address), true));
            }
            Service::Unlock if self.runtime.holder(a) == Some(*number) => own(Object::Custody, false),
            Service::Unlock => [Object::Custody, Object::Word(a)].into_iter().for_each(|object| own(object, true)),
            // All that others can tell of a remote send is when it arrives, unless PORT has a say in that.
            Service::Send(_) if let Some(processor) = self.sends_afar(*id, a) => {
                own(Object::Outbox(a, processor), true);
                own(Object::Place(a), false);
            }
            Service::Send(_) if self.stage.executable.target.is_multicomputer => {
                if id.map(|id| self.runtime.processor_of(id)) == self.runtime.channel_home(a) {
                    own(Object::Backlog(*name), false);
                }
                touch(Touch { object: Object::Tail(a), writes: true, by: courier(*name), locks: &[] })
            }
            Service::Send(_) => own(Object::Tail(a), true),
            Service::Receive(_) => own(Object::Head(a), true),
            Service::Ready => [Object::Head(a), Object::Tail(a)].into_iter().for_each(|object| own(object, false)),
            Service::Write | Service::File(..) => own(Object::Files, true),
            // A process yields before it follows a pointer that another may dispose of.
            Service::Yield | Service::New => own(Object::Heap, false),
            Service::Dispose => own(Object::Heap, true),
            Service::End if self.stage.places_matter => own(Object::Processes, false),
            Service::Spawn { placed, .. } => {
                if self.stage.places_matter || self.stage.numbers_matter {
                    own(Object::Processes, true);
                }
                // PORT takes a channel from whoever else receives from it.
                let channels = notes.ports.iter().flat_map(|&(first, count)| first..first + count);
                let by = mixed(*name, notes.children + 1);
                for channel in channels {
                    touch(Touch { object: Object::Head(channel), writes: true, by, locks: &[] });
                    if !placed || self.runtime.channel_home(channel).is_some_and(|home| Word::from(home) != d) {
                        touch(Touch { object: Object::Place(channel), writes: true, by: *name, locks: &[] });
                    }
                }
            }
            // No order of these matters. They are listed so that a new one is not missed.
            Service::Atomic(_) | Service::Direct(_) | Service::Clear | Service::Strip | Service::IsLocal => {}
            Service::Grow | Service::Keep | Service::Release | Service::Parcel | Service::Port | Service::Open => {}
            Service::Await | Service::Join | Service::End | Service::Fail(_) | Service::Escape | Service::Escaping => {}
            Service::Offer | Service::Share { .. } | Service::Claim | Service::Library | Service::Cue(_) => {}
            Service::Sleep | Service::Clock | Service::SeqTime | Service::Count(_) | Service::Spin(_) => {}
            Service::Processor | Service::Process | Service::Format(_) => {}
        }
    }

    /// A process's processor, if a channel is on another, where it was declared.
    fn sends_afar(&self, id: Option<ProcessId>, channel: Word) -> Option<u32> {
        let (here, declared) = (self.runtime.processor_of(id?), self.stage.memory.home(channel)?);
        (declared != here && self.runtime.channel_home(channel) == Some(declared)).then_some(here)
    }
}

//! Follows each process from its creation to its end: what it owes, what it waits for, and who ends the wait.

use super::account::Account;
use super::books::Books;
use super::channels::{ChannelCounter, Counted};
use super::debts::Cost;
use super::groups::Groups;
use super::meter::{Charge, Meter};
use super::path::{Paths, Segment, SegmentId};
use super::{ChannelName, Life, LineId, Moment, Recording, State, Timeline, Transfer, Utilisation};
use crate::ir::Word;
use crate::isa::{Cue, POINTER_ADDRESS, Service, cues};
use crate::machine::Time;
use crate::machine::memory::Occupants;
use crate::machine::network::LinkTraffic;
use crate::machine::processor::{Occupation, Stint};
use crate::machine::topology::Node;
use crate::runtime::happening::{Happening, ValueId};
use crate::runtime::request::Request;
use crate::runtime::{ProcessId, Runtime, Served};
use crate::source::Span;
use std::ops::{Index, IndexMut};

pub struct Recorder<'a> {
    pub(super) books: Books,
    accounts: Accounts,
    /// By their ids, those that have been sent and not received.
    values: Vec<Option<Value>>,
    meter: Meter,
    paths: Paths,
    channels: ChannelCounter,
    groups: Groups,
    names: Occupants<'a>,
    requests: u64,
    /// The first operand and the place of the latest request, which for a send are its channel and its statement.
    latest: (Word, Span),
    /// The latest process to open a lock. If another was spinning on that, it gets it at once.
    opener: Option<ProcessId>,
}

struct Value {
    counted: Counted,
    origin: Origin,
    /// Its place among the details.
    transfer: Option<u32>,
}

/// What can end a wait: the sending of a value, the end of a child or the opening of a lock.
#[derive(Clone, Copy)]
struct Origin {
    /// The critical path up to there.
    path: SegmentId,
    line: LineId,
    time: Time,
}

/// For each place in the runtime's table of processes.
#[derive(Default)]
struct Accounts(Vec<Option<Account>>);

impl Index<ProcessId> for Accounts {
    type Output = Account;

    fn index(&self, process: ProcessId) -> &Account {
        self.0[process.index()].as_ref().expect("its creation has been heard of")
    }
}

impl IndexMut<ProcessId> for Accounts {
    fn index_mut(&mut self, process: ProcessId) -> &mut Account {
        self.0[process.index()].as_mut().expect("its creation has been heard of")
    }
}

/// The place at `index`, for which the table grows if need be.
fn slot<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    table.resize_with(table.len().max(index + 1), || None);
    &mut table[index]
}

impl<'a> Recorder<'a> {
    pub fn new(recording: Recording, runtime: &mut Runtime<'a>) -> Box<Recorder<'a>> {
        runtime.watch();
        let lines = cues::lines(runtime.executable());
        let mut recorder = Box::new(Recorder {
            meter: Meter::new(lines.len()),
            books: Books::new(recording, lines),
            accounts: Accounts::default(),
            values: Vec::new(),
            paths: Paths::default(),
            channels: ChannelCounter::new(),
            groups: Groups::default(),
            names: Occupants::new(runtime.executable()),
            requests: 0,
            latest: Default::default(),
            opener: None,
        });
        recorder.open(0, Account::new(0, 0, 0), None);
        recorder
    }

    /// The running process comes to a line, so many cycles after its last charge. Gives whether the next is due.
    #[inline]
    pub fn cue(&mut self, line: Word, cycles: u64) -> bool {
        self.meter.move_to(LineId(line as u32), cycles)
    }

    /// The running process has run up to a request.
    #[inline(never)]
    pub fn charge(&mut self, process: ProcessId, request: &Request, charge: Charge) {
        self.meter.read(charge, &mut self.accounts[process]);
        if let Request { service: Service::Cue(Cue::Frame), operands: [base, index, offset, words], span } = *request {
            self.names.make(span, base + index + offset, words as u64);
        }
    }

    /// A process has to wait for memory: for so long as it would alone, and for so long because of others.
    pub fn stall(&mut self, process: ProcessId, alone: Time, for_others: Time, is_counted: bool) {
        self.wake(process);
        let uncounted = self.accounts[process].uncounted();
        let &mut Account { ref mut debts, line, .. } = &mut self.accounts[process];
        debts.add(Cost { line, state: if is_counted { State::Missing } else { uncounted }, time: alone });
        debts.add(Cost { line, state: State::Stalled, time: for_others });
    }

    pub fn enter(&mut self, processor: Node, stint @ Stint { from, to, time, .. }: Stint) {
        match stint.occupation {
            Occupation::Turn(process) => self.books.turn(&mut self.accounts[process], stint),
            Occupation::Switch => self.books.occupy(processor, None, State::Switching, from..to, time),
            Occupation::Message(process) => {
                self.books.occupy(processor, None, State::Messaging, from..to, time);
                if let Some(account) = process.map(|process| &mut self.accounts[process])
                    && account.waits.is_none()
                {
                    self.books.wait(account, from);
                    self.books.spend(account, State::Messaging, to);
                }
            }
        }
    }

    /// A request is about to take effect.
    pub fn request(&mut self, process: ProcessId, request: &Request) {
        self.requests += 1;
        self.latest = (request.operands[0], request.span);
        let account = &mut self.accounts[process];
        self.books.wait(account, self.books.now);
        account.last_request = self.requests;
        match request.service {
            Service::End => (account.is_ending, account.waits) = (true, Some(State::Joining)),
            Service::Spin(is_on) => account.is_spinning = is_on,
            _ => {}
        }
        if self.paths.is_crowded() {
            let effort = self.accounts.0.len() + self.values.len();
            let of_processes = self.accounts.0.iter_mut().flatten().filter_map(|it| it.segment.before.as_mut());
            let of_values = self.values.iter_mut().flatten().map(|value| &mut value.origin.path);
            self.paths.tidy(of_processes.chain(of_values).collect(), effort);
        }
    }

    /// It has taken effect, and what it has led to has been heard of.
    pub fn served(&mut self, process: ProcessId, request: &Request, served: &Served) {
        let waits = match (served, request.service) {
            (&Served::Reply(pointer), Service::New) => {
                self.names.make(request.span, pointer & POINTER_ADDRESS, request.operands[0] as u64);
                return;
            }
            (Served::Spinning, _) => State::Spinning,
            (Served::Blocked, Service::Receive(_)) => State::Receiving,
            (Served::Blocked, Service::Await | Service::Join) => State::Joining,
            (Served::Blocked, Service::Sleep) => State::Sleeping,
            _ => return,
        };
        self.accounts[process].waits = Some(waits);
    }

    pub fn wake(&mut self, process: ProcessId) {
        let account = &mut self.accounts[process];
        self.books.wait(account, self.books.now);
        if account.waits.take() == Some(State::Starting) {
            account.since = account.as_of;
        }
    }

    pub fn hear(&mut self, happening: &Happening) {
        match *happening {
            Happening::Created { parent, child, number, processor, .. } => {
                let Origin { path, line, .. } = self.origin_at(parent);
                self.accounts[parent].live_children += 1;
                let (segment, depth) = (Segment::after(path), self.accounts[parent].depth + 1);
                let account = Account { segment, line, depth, ..Account::new(number, processor, self.books.now) };
                self.open(child.index(), account, Some(parent));
            }
            Happening::Ended { parent, child, .. } => {
                let origin = Origin { line: self.accounts[parent].line, ..self.origin_at(child) };
                self.end_wait(parent, State::Joining, origin);
                self.accounts[parent].live_children -= 1;
                let child = self.accounts.0[child.index()].take().expect("it has been alive");
                self.close(&child);
            }
            Happening::Sent { process, value } => self.send(process, value),
            Happening::Received { process, value } => self.receive(process, value),
            Happening::Unlocked { process, .. } => self.opener = Some(process),
            Happening::Locked { process, .. } if self.accounts[process].waits == Some(State::Spinning) => {
                let origin = self.origin_at(self.opener.expect("a spinner is handed its lock"));
                self.end_wait(process, State::Spinning, origin);
            }
            _ => {}
        }
    }

    fn send(&mut self, process: ProcessId, value: ValueId) {
        let ((address, span), now) = (self.latest, self.books.now);
        // An id is used again once its value has gone with its channel.
        if let Some(lost) = slot(&mut self.values, value as usize).take() {
            self.channels.remove(lost.counted, now);
        }
        let channel = self.names.at(address).map_or(ChannelName::At(span), ChannelName::Of);
        let sent = Moment { process: self.accounts[process].number, time: now };
        self.values[value as usize] = Some(Value {
            counted: self.channels.send(address, channel, now),
            origin: Origin { time: now, ..self.origin_at(process) },
            transfer: self.books.details.add_transfer(Transfer { channel, sent, received: None }),
        });
    }

    fn receive(&mut self, process: ProcessId, value: ValueId) {
        let Value { counted, origin, transfer } = self.values[value as usize].take().expect("it was sent");
        self.channels.receive(counted, origin.time..self.books.now);
        self.end_wait(process, State::Receiving, origin);
        if let Some(transfer) = transfer {
            let received = Moment { process: self.accounts[process].number, time: self.books.now };
            self.books.details.transfers[transfer as usize].received = Some(received);
        }
    }

    /// Where a process stands, for others to take its path on from there.
    fn origin_at(&mut self, process: ProcessId) -> Origin {
        let account = &mut self.accounts[process];
        let visit = account.visit();
        account.since = account.as_of;
        Origin { path: self.paths.close(&mut account.segment, visit), line: account.line, time: account.as_of }
    }

    /// If a process is in that kind of wait, the path of what ends the wait becomes its own.
    fn end_wait(&mut self, process: ProcessId, wait: State, origin: Origin) {
        let (account, now) = (&mut self.accounts[process], self.books.now);
        if account.waits == Some(wait) {
            self.books.wait(account, now);
            (account.segment, account.since) = (Segment::after(origin.path), now);
            account.segment.add(Cost { line: origin.line, state: wait, time: now - origin.time });
        }
    }

    fn open(&mut self, index: usize, mut account: Account, parent: Option<ProcessId>) {
        let parent = parent.map(|parent| &self.accounts[parent]);
        account.group = self.groups.number(parent, self.books.span_of(account.line));
        self.books.open(&account);
        let Account { processor, group, as_of: created, .. } = account;
        let parent = parent.map(|parent| parent.number);
        self.books.details.add_life(Life { parent, processor, group, created, ended: None, work: 0 });
        *slot(&mut self.accounts.0, index) = Some(account);
    }

    fn close(&mut self, account: &Account) {
        self.groups.add(account);
        if let Some(life) = self.books.details.lives.get_mut(account.number as usize) {
            life.ended = account.is_over().then_some(account.as_of);
            life.work = account.times.work();
        }
    }

    /// Every processor's time has been entered up to the end of the run.
    pub fn finish(mut self, utilisation: Utilisation, links: Vec<LinkTraffic>) -> Timeline {
        let mut live: Vec<Account> = std::mem::take(&mut self.accounts.0).into_iter().flatten().collect();
        for account in &mut live {
            if !account.is_over() {
                self.books.wait(account, self.books.now);
            }
            self.close(account);
        }
        let last = live.iter_mut().max_by_key(|it| it.claim_to_end()).expect("the main program is there");
        let visit = last.visit();
        let end = self.paths.close(&mut last.segment, visit);
        let critical_path = self.paths.finish(end, |line| self.books.span_of(line));
        let Books { mut lines, processes, processors, details, .. } = self.books;
        lines.retain(|(_, times)| times.total() > 0);
        let (channels, groups) = (self.channels.finish(), self.groups.finish());
        Timeline { utilisation, processors, processes, lines, critical_path, channels, groups, links, details }
    }
}

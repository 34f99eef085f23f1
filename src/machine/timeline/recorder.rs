//! Follows each process from its creation to its end: what it owes, what it waits for, and who ends the wait.

use super::books::{Account, Books, COLUMNS};
use super::channels::{Gauge, Stay};
use super::debts::{Debt, Meter};
use super::path::{Leg, LegId, Paths};
use super::{Brood, ChannelName, Life, Place, State, Timeline, Times, Transfer, Utilisation, Wishes};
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
use rustc_hash::FxHashMap;

pub struct Recorder<'a> {
    pub(super) books: Books,
    /// For each place in the runtime's table of processes.
    accounts: Vec<Option<Account>>,
    /// By their ids, those that have been sent and not received.
    values: Vec<Option<Value>>,
    meter: Meter,
    paths: Paths,
    gauge: Gauge,
    names: Occupants<'a>,
    broods: Vec<Brood>,
    brood_of: FxHashMap<Place, usize>,
    /// How many requests there have been, and the channel and the span of the latest.
    requests: u64,
    latest: (Word, Span),
}

struct Value {
    stay: Stay,
    /// The path up to its sending, and the line of that.
    leg: LegId,
    place: Place,
    /// Its place among the details.
    transfer: Option<u32>,
}

fn account(accounts: &mut [Option<Account>], process: ProcessId) -> &mut Account {
    accounts[process.index()].as_mut().expect("its creation has been heard of")
}

impl<'a> Recorder<'a> {
    pub fn new(wishes: Wishes, runtime: &mut Runtime<'a>) -> Box<Recorder<'a>> {
        runtime.watch();
        let mut recorder = Box::new(Recorder {
            books: Books::new(wishes, cues::lines(runtime.executable())),
            accounts: Vec::new(),
            values: Vec::new(),
            meter: Meter::default(),
            paths: Paths::default(),
            gauge: Gauge::new(COLUMNS),
            names: Occupants::new(runtime.executable()),
            broods: Vec::new(),
            brood_of: FxHashMap::default(),
            requests: 0,
            latest: Default::default(),
        });
        recorder.open(0, Account::new(0, 0, 0), None);
        recorder
    }

    /// The running process has run up to a request, through so much `work`, and will have paid at `reached`.
    #[inline(never)]
    pub fn charge(&mut self, process: ProcessId, request: &Request, times @ [work, ..]: [Time; 3], counts: bool) {
        // Most are cues, which never set a process aside.
        if let Service::Cue(Cue::Line) = request.service {
            let place = &mut account(&mut self.accounts, process).place;
            self.meter.add(std::mem::replace(place, request.operands[0] as Place), work);
            if self.meter.is_due() {
                self.book(process, request, [0, 0, times[2]], counts);
            }
        } else {
            self.book(process, request, times, counts);
        }
    }

    /// Turns all that has been charged into debts.
    #[cold]
    fn book(&mut self, process: ProcessId, request: &Request, [work, creation, reached]: [Time; 3], counts: bool) {
        let Account { debts, place, .. } = account(&mut self.accounts, process);
        self.meter.add(*place, work);
        self.meter.read(if counts { State::Computing } else { State::Uncounted }, debts, reached);
        debts.add(Debt { place: *place, state: State::Creating, time: creation });
        if let Request { service: Service::Cue(Cue::Frame), operands: [base, index, offset, words], span } = *request {
            self.names.make(span, base + index + offset, words as u64);
        }
    }

    /// A process has to wait for memory: for so long as it would alone, and for so long because of others.
    pub fn stall(&mut self, process: ProcessId, alone: Time, for_others: Time, counts: bool) {
        self.wake(process);
        let Account { debts, place, .. } = account(&mut self.accounts, process);
        debts.add(Debt { place: *place, state: if counts { State::Missing } else { State::Uncounted }, time: alone });
        debts.add(Debt { place: *place, state: State::Stalled, time: for_others });
    }

    pub fn enter(&mut self, processor: Node, stint @ Stint { from, to, time, .. }: Stint) {
        match stint.occupation {
            Occupation::Turn(process) => self.books.turn(account(&mut self.accounts, process), stint),
            Occupation::Switch => self.books.occupy(processor, None, State::Switching, from..to, time),
            Occupation::Message(process) => {
                self.books.occupy(processor, None, State::Messaging, from..to, time);
                let account = process.map(|process| account(&mut self.accounts, process));
                if let Some(account) = account.filter(|account| account.waits.is_none()) {
                    self.books.wait(account, from);
                    self.books.spend(account, State::Messaging, to);
                }
            }
        }
    }

    /// A request is about to take effect.
    pub fn request(&mut self, process: ProcessId, request: &Request) {
        (self.requests, self.latest) = (self.requests + 1, (request.operands[0], request.span));
        let account = account(&mut self.accounts, process);
        self.books.wait(account, self.books.now);
        account.acted = self.requests;
        if let Service::End = request.service {
            (account.is_ending, account.waits) = (true, Some(State::Joining));
        }
        if self.paths.is_crowded() {
            let effort = self.accounts.len() + self.values.len();
            let of_processes = self.accounts.iter_mut().flatten().filter_map(|it| it.leg.before.as_mut());
            let of_values = self.values.iter_mut().flatten().map(|value| &mut value.leg);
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
        account(&mut self.accounts, process).waits = Some(waits);
    }

    pub fn wake(&mut self, process: ProcessId) {
        let account = account(&mut self.accounts, process);
        self.books.wait(account, self.books.now);
        if account.waits.take() == Some(State::Starting) {
            account.since = account.as_of;
        }
    }

    pub fn hear(&mut self, happening: &Happening) {
        match *happening {
            Happening::Created { parent, child, number, processor, .. } => {
                let leg = Leg::after(self.close_leg(parent));
                let parent = account(&mut self.accounts, parent);
                parent.live_children += 1;
                let (mut new, parent) = (Account::new(number, processor, self.books.now), &*parent);
                (new.leg, new.place, new.depth) = (leg, parent.place, parent.depth + 1);
                let parent = (parent.number, parent.brood);
                self.open(child.index(), new, Some(parent));
            }
            Happening::Ended { parent, child, .. } => {
                let leg = self.close_leg(child);
                let child = self.accounts[child.index()].take().expect("it has been alive");
                let place = account(&mut self.accounts, parent).place;
                self.take_over(parent, State::Joining, leg, place, child.as_of);
                account(&mut self.accounts, parent).live_children -= 1;
                self.close(child);
            }
            Happening::Sent { process, value } => self.send(process, value),
            Happening::Received { process, value } => {
                let Value { stay, leg, place, transfer } = self.values[value as usize].take().expect("it was sent");
                self.gauge.receive(stay, self.books.now);
                self.take_over(process, State::Receiving, leg, place, stay.since);
                if let Some(transfer) = transfer {
                    let receiver = account(&mut self.accounts, process).number;
                    self.books.details.transfers[transfer as usize].received = Some((receiver, self.books.now));
                }
            }
            _ => {}
        }
    }

    fn send(&mut self, process: ProcessId, value: ValueId) {
        let (leg, (address, span), now) = (self.close_leg(process), self.latest, self.books.now);
        let channel = self.names.at(address).map_or(ChannelName::At(span), ChannelName::Of);
        self.values.resize_with(self.values.len().max(value as usize + 1), || None);
        // An id is used again once its value has gone with its channel.
        if let Some(lost) = self.values[value as usize].take() {
            self.gauge.leave(lost.stay, now);
        }
        let (&mut Account { number, place, .. }, details) =
            (account(&mut self.accounts, process), &mut self.books.details);
        let transfer = details.add_transfer(Transfer { channel, sent: (number, now), received: None });
        self.values[value as usize] =
            Some(Value { stay: self.gauge.enter(address, channel, now), leg, place, transfer });
    }

    fn close_leg(&mut self, process: ProcessId) -> LegId {
        let account = account(&mut self.accounts, process);
        let visit = account.visit();
        account.since = account.as_of;
        self.paths.close(&mut account.leg, visit)
    }

    /// If a process waits for a message that was `sent` at the end of a path, that path becomes its own.
    fn take_over(&mut self, process: ProcessId, wait: State, path: LegId, place: Place, sent: Time) {
        let (account, now) = (account(&mut self.accounts, process), self.books.now);
        if account.waits == Some(wait) {
            self.books.wait(account, now);
            (account.leg, account.since) = (Leg::after(path), now);
            account.leg.add(Debt { place, state: wait, time: now - sent });
        }
    }

    /// `parent` is the parent's number and its brood.
    fn open(&mut self, index: usize, mut account: Account, parent: Option<(u64, usize)>) {
        account.brood = parent.map_or(0, |_| *self.brood_of.entry(account.place).or_insert(self.broods.len()));
        if account.brood == self.broods.len() {
            let (span, parent) = (self.books.lines[account.place as usize].0, parent.map(|parent| parent.1));
            self.broods.push(Brood { span, parent, count: 0, depth: 0, times: Times::default(), work: (Time::MAX, 0) });
        }
        self.books.open(&account);
        let Account { processor, brood, as_of: created, .. } = account;
        let parent = parent.map(|parent| parent.0);
        self.books.details.add_life(Life { parent, processor, brood, created, ended: None, work: 0 });
        self.accounts.resize_with(self.accounts.len().max(index + 1), || None);
        self.accounts[index] = Some(account);
    }

    fn close(&mut self, account: Account) {
        let (brood, work) = (&mut self.broods[account.brood], account.times.work());
        brood.count += 1;
        brood.times += account.times;
        (brood.depth, brood.work) = (brood.depth.max(account.depth), (brood.work.0.min(work), brood.work.1.max(work)));
        if let Some(life) = self.books.details.lives.get_mut(account.number as usize) {
            (life.ended, life.work) = (account.is_over().then_some(account.as_of), work);
        }
    }

    /// Every processor's time has been entered up to the end of the run.
    pub fn finish(mut self, utilisation: Utilisation, links: Vec<LinkTraffic>) -> Timeline {
        let mut live: Vec<Account> = std::mem::take(&mut self.accounts).into_iter().flatten().collect();
        // A run that is cut short has no last process. Then the path is that of one which could have gone on.
        let rank = |it: &&mut Account| match it.waits {
            _ if it.is_over() => (if it.number == 0 { 4 } else { 0 }, 0),
            None => (3, it.acted),
            Some(State::Sleeping | State::Starting) => (2, it.acted),
            Some(_) => (1, it.acted),
        };
        live.iter_mut().filter(|it| !it.is_over()).for_each(|account| self.books.wait(account, self.books.now));
        let last = live.iter_mut().max_by_key(rank).expect("the main program is there");
        let visit = last.visit();
        let end = self.paths.close(&mut last.leg, visit);
        live.into_iter().for_each(|account| self.close(account));
        let Books { mut lines, processes, processors, details, .. } = self.books;
        let critical_path = self.paths.finish(end, |place| lines[place as usize].0);
        lines.retain(|(_, times)| times.total() > 0);
        let (channels, broods) = (self.gauge.channels, self.broods);
        Timeline { utilisation, processors, processes, lines, critical_path, channels, broods, links, details }
    }
}

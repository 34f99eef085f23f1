//! The boundary between an engine, which runs one process, and a scheduler, which serves its requests.

use crate::ir::Word;
use crate::isa::pipeline::record::Record;
use crate::isa::{CodeId, Executable, Service, Site};
use crate::source::Span;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64};

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub service: Service,
    pub operands: [Word; 4],
    pub span: Span,
}

impl Request {
    /// Whether an access is the compiler's own. Only one that is a request because all are says so.
    pub fn is_bookkeeping(&self) -> bool {
        self.operands[3] != 0
    }
}

/// A word that a vector instruction has read or written.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub address: Word,
    pub is_write: bool,
    /// A load also fetches the elements that the mask leaves out.
    pub is_chosen: bool,
    pub span: Span,
}

pub trait Engine: Sync {
    /// A runner for the calling thread.
    fn runner<'a>(&'a self, allowance: &'a Allowance) -> Box<dyn Runner + 'a>;
}

pub trait Runner {
    /// Goes on with a process, giving it the reply to its last request, until `server` sets it aside.
    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server);

    /// Zeroes what a process that is set aside will never look at, so that two which will do the same are equal.
    fn clear_dead_registers(&mut self, _: &mut Strand) {}

    /// Those of the innermost call of a process that is set aside, by their numbers. Dead ones may hold anything.
    fn innermost_registers(&mut self, _: &Strand) -> Option<Vec<Word>> {
        None
    }
}

pub trait Server {
    /// The reply, or `None` to set the process aside. `work` counts from the start of this run.
    fn serve(&mut self, request: &Request, work: u64) -> Option<Word>;

    /// In place of the request that tells of a new line, of which a recorded run has very many.
    fn cue(&mut self, _line: Word, _work: u64) {}

    /// Where every access is ordered: does a load, or a store of a value, if it can do without its request.
    fn try_access(&mut self, _address: Word, _stored: Option<Word>, _work: u64) -> Option<Word> {
        None
    }

    /// The same as `serve` for the end of a vector strip, where every access is ordered.
    fn end_strip(&mut self, _elements: Vec<Element>, _span: Span, _work: u64) -> Option<Word> {
        Some(0)
    }
}

/// A process that is not running: its calls in progress, and their registers.
#[derive(Default)]
pub struct Strand {
    /// Where each call stands, the innermost last.
    pub sites: Vec<Site>,
    /// In a form that only the engine knows. A process that has not started has just its parcel's address.
    pub registers: Vec<Word>,
    /// The sum of the weights of the calls.
    pub weight: u64,
}

impl Strand {
    /// Makes it that of a code which has not started.
    pub fn start(&mut self, code: CodeId, parcel: Word, executable: &Executable) {
        self.sites.clear();
        self.sites.reserve_exact(2);
        self.registers.clear();
        self.registers.reserve_exact(1);
        self.registers.push(parcel);
        self.weight = 0;
        self.push(Site { code, line: Site::BEFORE_FIRST }, executable);
    }

    #[inline]
    pub fn push(&mut self, site: Site, executable: &Executable) {
        self.sites.push(site);
        self.weight += executable.codes[site.code].weight();
    }

    #[inline]
    pub fn pop(&mut self, executable: &Executable) -> Site {
        let site = self.sites.pop().expect("a process ends by a request, and never returns");
        self.weight -= executable.codes[site.code].weight();
        site
    }
}

/// How far the running process may go without asking. Compiled code reads this directly.
#[derive(Default)]
#[repr(C)]
pub struct Allowance {
    /// The work at which it yields.
    pub fuel: AtomicU64,
    /// The work from which on another process may be due first, so that a contended access must ask.
    pub horizon: AtomicU64,
    /// The number of its processor.
    pub processor: AtomicU64,
    /// For a modelled vector unit: the cycle that work 0 stands for, and whether the work is sequential time.
    pub origin: AtomicU64,
    pub is_counted: AtomicBool,
    /// What that unit has done, once the runner is gone.
    pub vector_record: Mutex<Record>,
}

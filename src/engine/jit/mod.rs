//! Compiles instructions to machine code with Cranelift, as they are first needed.
//!
//! A call is a native call. When a process has to be set aside, each call in progress saves its live
//! registers and returns, so the native stack is empty between processes. Later the innermost call is
//! entered again where it stopped, and when it returns, the one before it.
//!
//! Ways into the middle of its loops would spoil a routine's code, so they are in other versions of it,
//! which most routines never need.

mod arithmetic;
mod atomic;
mod batch;
mod calls;
mod compiler;
mod context;
mod exits;
mod memory;
mod pieces;
mod translate;
mod translator;

use crate::ir::Word;
use crate::isa::Simd;
use crate::isa::{CodeId, Executable, Failure, Platform, Service, Site};
use crate::limits;
use crate::runtime::headroom::Growth;
use crate::runtime::memory::Memory;
use crate::runtime::request::{Allowance, Engine, Request, Runner, Server, Strand};
use compiler::{Compiler, Entry};
use context::Context;
use cranelift_entity::EntityRef;
use parking_lot::Mutex;
use pieces::Pieces;
use std::sync::OnceLock;

/// The weight of the calls that may be on the native stack at once. Deeper recursion is set aside and
/// taken up again, so it needs no large stack.
const NATIVE_WEIGHT: u64 = 1 << 16;

/// What compiled code returns in place of its work when it has saved itself.
const UNWINDING: i64 = -1;

/// Enters a code at a [`Point`], with its saved registers and its reply. Gives the work when it returns, with
/// its result in the context.
type Reenter =
    unsafe extern "C" fn(&mut Context, work: i64, room: i64, point: u64, saved: *const Word, reply: Word) -> i64;

/// Natively, the first so many points at which a code is entered get a version each, whose loops are whole.
const OWN_VERSIONS: usize = 2;

/// A way into a piece: before a line that is reached from elsewhere, or after one that was set aside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Point {
    line: u32,
    is_door: bool,
}

impl Point {
    fn number(self) -> u64 {
        2 * u64::from(self.line) + u64::from(!self.is_door)
    }

    /// The first line to run.
    fn next(self) -> u32 {
        self.line + u32::from(!self.is_door)
    }
}

/// The ways into a code that have been compiled for the trampoline.
struct Entries {
    pieces: Pieces,
    start: OnceLock<Reenter>,
    own: [OnceLock<(Point, Reenter)>; OWN_VERSIONS],
    /// For each piece, one for all its points.
    general: Vec<OnceLock<Reenter>>,
}

pub struct Jit<'a> {
    pub(super) executable: &'a Executable,
    pub(super) memory: &'a Memory,
    simd: Simd,
    compiler: Mutex<Compiler<'a>>,
    entries: Vec<Entries>,
}

impl<'a> Jit<'a> {
    /// Fails if Cranelift does not know this computer, or cannot make one of the calls.
    pub fn new(executable: &'a Executable, memory: &'a Memory, simd: Simd) -> Result<Jit<'a>, String> {
        if let Some(code) = executable.codes.values().find(|code| code.parameters.len() > limits::JIT_PARAMETERS) {
            return Err(format!(
                "the JIT cannot compile `{}`, which has more than {} parameters",
                code.name,
                limits::JIT_PARAMETERS
            ));
        }
        let compiler = Mutex::new(Compiler::new(executable, memory, simd)?);
        let entries = executable.codes.values().map(Pieces::of).map(|pieces| Entries {
            start: OnceLock::new(),
            own: Default::default(),
            general: vec![OnceLock::new(); pieces.count()],
            pieces,
        });
        Ok(Jit { executable, memory, simd, compiler, entries: entries.collect() })
    }

    /// Lets it compile on so many threads.
    pub fn with_threads(mut self, threads: usize) -> Jit<'a> {
        self.compiler.get_mut().threads = threads;
        self
    }

    /// Cranelift's IR for every code, as it is before optimisation.
    pub fn listing(&self) -> String {
        self.compiler.lock().listing()
    }

    fn compile(&self, code: CodeId, entry: Entry) -> Reenter {
        let address = self.compiler.lock().compile(code, entry);
        // SAFETY: every entry but `Call` is compiled with this signature, and the code lives as long as `self`.
        unsafe { std::mem::transmute::<*const u8, Reenter>(address) }
    }

    #[inline]
    fn entry(&self, code: CodeId, point: Point) -> Reenter {
        let Entries { pieces, start, own, general } = &self.entries[code.index()];
        if point.line == Site::BEFORE_FIRST {
            return *start.get_or_init(|| self.compile(code, Entry::Start));
        }
        let piece = pieces.holding(point.line);
        let own = if self.executable.target.platform == Platform::Host { &own[..] } else { &[] };
        let mut own = own.iter().map(|version| version.get_or_init(|| (point, self.compile(code, Entry::At(point)))));
        match own.find(|version| version.0 == point) {
            Some(&(_, enter)) => enter,
            None => *general[piece].get_or_init(|| self.compile(code, Entry::Resume(piece))),
        }
    }

    pub(super) fn trampoline<'t>(&'t self, allowance: &'t Allowance) -> Trampoline<'t, 'a> {
        let state = context::State::new(self.executable, self.memory, allowance, self.simd);
        Trampoline { jit: self, allowance, state, calls: Growth::new(limits::CALL_BYTES) }
    }
}

impl Engine for Jit<'_> {
    fn runner<'a>(&'a self, allowance: &'a Allowance) -> Box<dyn Runner + 'a> {
        Box::new(self.trampoline(allowance))
    }
}

pub(super) struct Trampoline<'a, 'j> {
    jit: &'a Jit<'j>,
    allowance: &'a Allowance,
    state: context::State<'a>,
    calls: Growth,
}

impl Runner for Trampoline<'_, '_> {
    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server) {
        self.bounce(strand, reply, false, server);
    }

    fn innermost_registers(&mut self, strand: &Strand) -> Option<Vec<Word>> {
        let (site, (_, saved)) = (strand.sites.last()?, strand.registers.split_last()?);
        let analysis = self.jit.compiler.lock().analysis(site.code, Entry::Start);
        let mut registers = vec![0; self.jit.executable.codes[site.code].registers as usize];
        for (reg, &value) in analysis.liveness.after.get(&site.line)?.iter().rev().zip(saved.iter().rev()) {
            registers[reg.number as usize] = value;
        }
        Some(registers)
    }
}

impl Trampoline<'_, '_> {
    /// Goes on with a process from the interpreter, whose innermost call stands before its line.
    /// This must be the JIT's first run, since only a version of its own has a way in there.
    pub fn take_over(&mut self, strand: &mut Strand, server: &mut dyn Server) {
        let (all, mut compiler) = (std::mem::take(&mut strand.registers), self.jit.compiler.lock());
        let mut rest = &all[..];
        for (depth, site) in (1..).zip(&strand.sites) {
            let point = Point { line: site.line, is_door: depth == strand.sites.len() };
            let registers = self.jit.executable.codes[site.code].registers as usize;
            let registers = rest.split_off(..registers).expect("the interpreter keeps them all");
            let analysis = compiler.analysis(site.code, Entry::At(point));
            let live = analysis.liveness.at(point.line, point.is_door);
            strand.registers.extend(live.iter().map(|reg| registers[reg.number as usize]).chain([live.len() as Word]));
        }
        drop(compiler);
        self.bounce(strand, 0, true, server);
    }

    fn bounce(&mut self, strand: &mut Strand, mut reply: Word, mut is_door: bool, server: &mut dyn Server) {
        let executable = self.jit.executable;
        let mut context = Context::new(&mut self.state, self.allowance, server, strand);
        let mut work = 0;
        loop {
            let strand = &mut *context.strand;
            let site = strand.pop(executable);
            // A saved call is its registers and then their number; a new process is its parcel alone.
            let is_start = site.line == Site::BEFORE_FIRST;
            let count = if is_start { 1 } else { strand.registers.pop().expect("the call was saved") as usize };
            let base = strand.registers.len() - count;
            let room = NATIVE_WEIGHT.min((limits::CALL_BYTES / 8).saturating_sub(strand.weight)) as i64;
            let point = Point { line: site.line, is_door: std::mem::take(&mut is_door) };
            let enter = self.jit.entry(site.code, point);
            let (depth, saved) = (strand.sites.len(), strand.registers.as_ptr().wrapping_add(base));
            strand.registers.truncate(base);
            // SAFETY: the code was compiled from checked instructions, and it saved these registers itself.
            // They are still in the vector's buffer, and it loads them all before anything is saved again.
            work = unsafe { enter(&mut context, work, room, point.number(), saved, reply) };
            if work != UNWINDING {
                reply = context.reply;
                continue;
            }
            let Some(work_so_far) = context.collect(depth, base) else { return };
            work = work_so_far as i64;
            match context.take_request() {
                None => is_door = true,
                // Only the native stack was full, and now it is empty.
                Some(Request { service: Service::Fail(Failure::Recursion), .. })
                    if self.calls.allows(8 * context.strand.weight) => {}
                Some(request) => match context.server.serve(&request, work_so_far) {
                    Some(value) => reply = value,
                    None => return,
                },
            }
        }
    }
}

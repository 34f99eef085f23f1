//! Compiles instructions to machine code with Cranelift, as they are first needed.
//!
//! A call is a native call. When a process has to be set aside, each call in progress saves its live
//! registers and returns, so the native stack is empty between processes. Later the innermost call is
//! entered again where it stopped, and when it returns, the one before it.
//!
//! Ways into the middle of its loops would spoil a routine's code, so they are in a second version of it,
//! which most routines never need.

mod arithmetic;
mod compiler;
mod context;
mod exits;
mod pieces;
mod translate;

use super::simd::Simd;
use crate::ir::Word;
use crate::isa::{Executable, Failure, Service, Site};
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

/// Enters a code at an [`entry_point`], with its saved registers and its reply. Gives the work when it returns, with
/// its result in the context.
type Reenter =
    unsafe extern "C" fn(&mut Context, work: i64, room: i64, point: u64, saved: *const Word, reply: Word) -> i64;

/// Names a way into a piece: at a line that another piece jumps to, or after one that was set aside.
fn entry_point(line: u32, is_door: bool) -> u64 {
    2 * u64::from(line) + u64::from(!is_door)
}

pub struct Jit<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    simd: Simd,
    compiler: Mutex<Compiler<'a>>,
    /// For each code, the way in at its start, and then the way into each of its pieces.
    entries: Vec<(Pieces, Vec<OnceLock<Reenter>>)>,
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
        let entries = executable.codes.values().map(Pieces::of).map(|pieces| {
            let entries = vec![OnceLock::new(); 1 + pieces.count()];
            (pieces, entries)
        });
        Ok(Jit { executable, memory, simd, compiler, entries: entries.collect() })
    }

    /// Cranelift's IR for every code, as it is before optimisation.
    pub fn listing(&self) -> String {
        self.compiler.lock().listing()
    }

    fn entry(&self, site: Site) -> Reenter {
        let (pieces, entries) = &self.entries[site.code.index()];
        let piece = (site.line != Site::BEFORE_FIRST).then(|| pieces.holding(site.line));
        *entries[piece.map_or(0, |piece| piece + 1)].get_or_init(|| {
            let address = self.compiler.lock().compile(site.code, piece.map_or(Entry::Start, Entry::Resume));
            // SAFETY: both entries are compiled with this signature, and the code lives as long as `self`.
            unsafe { std::mem::transmute::<*const u8, Reenter>(address) }
        })
    }
}

impl Engine for Jit<'_> {
    fn runner<'a>(&'a self, allowance: &'a Allowance) -> Box<dyn Runner + 'a> {
        let state = context::State::new(self.executable, self.memory, self.simd);
        Box::new(Trampoline { jit: self, allowance, state, calls: Growth::new(limits::CALL_BYTES) })
    }
}

struct Trampoline<'a, 'j> {
    jit: &'a Jit<'j>,
    allowance: &'a Allowance,
    state: context::State<'a>,
    calls: Growth,
}

impl Runner for Trampoline<'_, '_> {
    fn run(&mut self, strand: &mut Strand, mut reply: Word, server: &mut dyn Server) {
        let executable = self.jit.executable;
        let mut context = Context::new(&mut self.state, self.allowance, server);
        let (mut work, mut is_door) = (0, false);
        loop {
            let site = strand.pop(executable);
            // A saved call is its registers and then their number; a new process is its parcel alone.
            let is_start = site.line == Site::BEFORE_FIRST;
            let count = if is_start { 1 } else { strand.registers.pop().expect("the call was saved") as usize };
            let base = strand.registers.len() - count;
            let room = NATIVE_WEIGHT.min((limits::CALL_BYTES / 8).saturating_sub(strand.weight)) as i64;
            let (enter, point) = (self.jit.entry(site), entry_point(site.line, std::mem::take(&mut is_door)));
            // SAFETY: the code was compiled from checked instructions, and it saved these registers itself.
            work = unsafe { enter(&mut context, work, room, point, strand.registers[base..].as_ptr(), reply) };
            strand.registers.truncate(base);
            if work != UNWINDING {
                reply = context.reply;
                continue;
            }
            let Some(work_so_far) = context.collect(strand) else { return };
            work = work_so_far as i64;
            match context.take_request(strand) {
                None => is_door = true,
                // Only the native stack was full, and now it is empty.
                Some(Request { service: Service::Fail(Failure::Recursion), .. })
                    if self.calls.allows(8 * strand.weight) => {}
                Some(request) => match context.server.serve(&request, work_so_far) {
                    Some(value) => reply = value,
                    None => return,
                },
            }
        }
    }
}

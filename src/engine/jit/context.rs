//! What compiled code reaches through the pinned register, and the Rust functions that it calls.

use super::{NATIVE_WEIGHT, UNWINDING};
use crate::engine::simd;
use crate::engine::vector::Vectors;
use crate::ir::Word;
use crate::isa::Simd;
use crate::isa::{Executable, Inst, Line, Site};
use crate::runtime::memory::Memory;
use crate::runtime::request::{Allowance, Request, Server, Strand};

/// What one thread keeps from run to run.
pub struct State<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    simd: Simd,
    vectors: Vectors<'a>,
    /// A failure that a helper has found.
    failure: Option<Request>,
}

impl<'a> State<'a> {
    pub fn new(executable: &'a Executable, memory: &'a Memory, allowance: &'a Allowance, simd: Simd) -> State<'a> {
        let vectors = Vectors::new(executable, memory, allowance);
        State { executable, memory, simd, vectors, failure: None }
    }
}

#[repr(C)]
pub struct Context<'c, 'a> {
    /// The arena's first word, and the first entry in its table of homes.
    pub words: *mut Word,
    pub homes: *const u32,
    pub allowance: &'c Allowance,
    pub operands: [Word; 4],
    pub reply: Word,
    /// What [`serve`] last gave, where it was called on a rare path.
    pub status: i64,
    /// The work at which the innermost call left of its own accord, or else [`UNWINDING`].
    pub left_at: i64,
    /// Not 0 if it left for another piece, and not with a request.
    pub is_door: i64,
    /// Natively, the stack pointer below which the native stack is emptied.
    pub floor: usize,
    /// What the trampoline had in the pinned register.
    pub displaced: usize,
    pub server: &'c mut dyn Server,
    /// Calls save themselves at its end, the innermost first.
    pub strand: &'c mut Strand,
    state: &'c mut State<'a>,
}

impl<'c, 'a> Context<'c, 'a> {
    #[inline]
    pub fn new(
        state: &'c mut State<'a>,
        allowance: &'c Allowance,
        server: &'c mut dyn Server,
        strand: &'c mut Strand,
    ) -> Context<'c, 'a> {
        let (words, homes) = (state.memory.pointer(0), state.memory.homes());
        let floor = (&raw const words).addr().saturating_sub(8 * NATIVE_WEIGHT as usize);
        Context {
            words,
            homes,
            allowance,
            operands: [0; 4],
            reply: 0,
            status: 0,
            left_at: UNWINDING,
            is_door: 0,
            floor,
            displaced: 0,
            server,
            strand,
            state,
        }
    }

    /// Puts the calls in order that have saved themselves since the strand had so many sites and registers.
    /// Gives the work so far, unless it was the server that set the process aside.
    #[inline]
    pub fn collect(&mut self, sites: usize, registers: usize) -> Option<u64> {
        if self.strand.sites.len() > sites + 1 {
            self.strand.sites[sites..].reverse();
            let mut rest = &mut self.strand.registers[registers..];
            rest.reverse();
            // Each call now has its count first, and is turned back.
            while let Some(&count) = rest.first() {
                rest.split_off_mut(..=count as usize).expect("it has saved so many").reverse();
            }
        }
        u64::try_from(std::mem::replace(&mut self.left_at, UNWINDING)).ok()
    }

    /// The request that the innermost call left with. There is none if it only left for another piece.
    #[inline(always)]
    pub fn take_request(&mut self) -> Option<Request> {
        let site = *self.strand.sites.last().filter(|_| std::mem::take(&mut self.is_door) == 0)?;
        if self.state.failure.is_some() { self.state.failure.take() } else { Some(self.request(site, self.operands)) }
    }

    #[inline]
    fn request(&self, site: Site, operands: [Word; 4]) -> Request {
        let line = self.state.executable.line(site);
        Request { service: line.inst.service().expect("it has asked"), operands, span: line.span }
    }
}

/// Makes the request of a line, without leaving its function.
/// Gives 0 with the reply in the context, or [`UNWINDING`].
pub extern "C" fn serve(context: &mut Context, site: Word, work: u64, a: Word, b: Word, c: Word, d: Word) -> i64 {
    let &Line { ref inst, span, .. } = context.state.executable.line(Site::from_word(site));
    let service =
        if let Inst::Request { service, .. } = inst { *service } else { inst.service().expect("it has asked") };
    let request = Request { service, operands: [a, b, c, d], span };
    context.server.serve(&request, work).map(|reply| context.reply = reply).map_or(UNWINDING, |()| 0)
}

/// As [`serve`], for a load, or with `is_store` for a store, which the server may take a short way with.
pub extern "C" fn access(
    context: &mut Context,
    site: Word,
    work: u64,
    address: Word,
    value: Word,
    is_store: Word,
) -> i64 {
    match context.server.try_access(address, (is_store != 0).then_some(value), work) {
        Some(reply) => context.reply = reply,
        None => return serve(context, site, work, address, value, 0, 0),
    }
    0
}

/// Saves one call.
///
/// # Safety
/// `registers` points to `count` words.
pub unsafe extern "C" fn save(context: &mut Context, site: Word, registers: *const Word, count: usize) {
    // SAFETY: the caller's promise.
    let registers = unsafe { std::slice::from_raw_parts(registers, count) };
    context.strand.push(Site::from_word(site), context.state.executable);
    context.strand.registers.reserve(count + 1);
    context.strand.registers.extend_from_slice(registers);
    context.strand.registers.push(count as Word);
}

/// Runs a line's vector instruction. Gives the work after it, or [`UNWINDING`] if it fails.
pub extern "C" fn vector(context: &mut Context, site: Word, work: u64) -> i64 {
    let State { executable, vectors, .. } = context.state;
    let &Line { inst: Inst::Vector(ref inst), span, .. } = executable.line(Site::from_word(site)) else {
        unreachable!("it is a vector instruction")
    };
    let [x, y, z, _] = context.operands;
    let done = vectors.execute(inst, [x, y, z], span, work).map_err(|operands| context.operands = operands);
    done.map_or(UNWINDING, |work| work as i64)
}

pub extern "C" fn cue(context: &mut Context, line: Word, work: u64) {
    context.server.cue(line, work);
}

pub extern "C" fn population(context: &mut Context) -> Word {
    context.state.vectors.population()
}

/// Shows the server what a strip has touched. Gives 0, or [`UNWINDING`].
pub extern "C" fn end_strip(context: &mut Context, site: Word, work: u64) -> i64 {
    let State { executable, vectors, .. } = context.state;
    let span = executable.line(Site::from_word(site)).span;
    context.server.end_strip(vectors.take_touched(), span, work).map_or(UNWINDING, |_| 0)
}

/// Finishes the strip that a SIMD loop has left half done. Gives the iterations done, or [`UNWINDING`].
///
/// # Safety
/// `inputs` points to the values of the loop's inputs, and what the kernel has saved after them.
pub unsafe extern "C" fn finish_strip(
    context: &mut Context,
    site: Word,
    inputs: *const Word,
    count: Word,
    doubt: Word,
) -> i64 {
    let State { executable, simd, vectors, failure, .. } = context.state;
    let Inst::VectorLoop(region) = &executable.line(Site::from_word(site)).inst else {
        unreachable!("it is a vector loop")
    };
    // SAFETY: the caller's promise.
    let inputs = unsafe { std::slice::from_raw_parts(inputs, simd::words_left(region, doubt)) };
    simd::finish_strip(region, inputs, count, doubt, *simd, vectors)
        .map_err(|request| *failure = Some(request))
        .unwrap_or(UNWINDING)
}

pub extern "C" fn copy(context: &mut Context, to: Word, from: Word, words: u64) {
    context.state.memory.copy(to, from, words);
}

pub extern "C" fn clear(context: &mut Context, at: Word, words: u64) {
    context.state.memory.clear(at, words);
}

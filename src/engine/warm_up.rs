//! Interprets the start of a native run, and hands over to the JIT only if the run goes on for long enough to repay
//! compiling it. Most short programs end first.

use super::interpreter::Core;
use super::jit::{Jit, Trampoline};
use crate::ir::Word;
use crate::runtime::request::{Allowance, Engine, Runner, Server, Strand};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Compiling an instruction takes as long as interpreting some thousands, so a long run loses little by this many.
pub const WARM_UP: u64 = 400;

pub struct WarmUp<'a> {
    jit: Jit<'a>,
    /// The instructions still to be interpreted. Until that is 0, there is only the main process.
    patience: AtomicU64,
}

impl<'a> WarmUp<'a> {
    /// It interprets `each` instructions for each that there is to compile.
    pub fn new(jit: Jit<'a>, each: u64) -> WarmUp<'a> {
        let lines: usize = jit.executable.codes.values().map(|code| code.lines.len()).sum();
        WarmUp { jit, patience: AtomicU64::new(each * lines as u64) }
    }
}

impl Engine for WarmUp<'_> {
    fn runner<'a>(&'a self, allowance: &'a Allowance) -> Box<dyn Runner + 'a> {
        let interpreter = Core::new(self.jit.executable, self.jit.memory, allowance);
        Box::new(Both { interpreter, jit: self.jit.trampoline(allowance), patience: &self.patience })
    }
}

struct Both<'a, 'j> {
    interpreter: Core<'a>,
    jit: Trampoline<'a, 'j>,
    patience: &'a AtomicU64,
}

impl Runner for Both<'_, '_> {
    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server) {
        let patience = self.patience.load(Relaxed);
        if patience == 0 {
            return self.jit.run(strand, reply, server);
        }
        let left = self.interpreter.run_for(patience, strand, reply, server);
        self.patience.store(left.map_or(0, |left| left.max(1)), Relaxed);
        if left.is_none() {
            self.jit.take_over(strand, server);
        }
    }
}

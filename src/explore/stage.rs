//! What stays the same from one run of a search to the next.

use super::digest::Bytes;
use crate::engine::interpreter::Interpreter;
use crate::isa::{Executable, Service};
use crate::machine::description::Description;
use crate::runtime::Runtime;
use crate::runtime::files::Streams;
use crate::runtime::memory::Memory;
use crate::runtime::request::{Allowance, Engine, Runner};
use parking_lot::Mutex;
use std::cell::RefCell;

pub struct Stage<'a> {
    pub executable: &'a Executable,
    pub memory: &'a Memory,
    pub machine: &'a Description,
    input: &'a [u8],
    pub output: Mutex<Vec<u8>>,
    pub runner: RefCell<Box<dyn Runner + 'a>>,
    pub scratch: RefCell<Bytes>,
    pub allowance: &'a Allowance,
    /// Whether the program can tell in which order its processes were numbered, and placed.
    pub numbers_matter: bool,
    pub places_matter: bool,
}

impl<'a> Stage<'a> {
    pub fn new(
        engine: &'a Interpreter<'a>,
        allowance: &'a Allowance,
        machine: &'a Description,
        input: &'a [u8],
    ) -> Stage<'a> {
        let Interpreter { executable, memory } = *engine;
        Stage {
            executable,
            memory,
            machine,
            input,
            output: Mutex::default(),
            scratch: RefCell::default(),
            runner: RefCell::new(engine.runner(allowance)),
            allowance,
            numbers_matter: executable.asks(|service| matches!(service, Service::Process)),
            places_matter: executable.asks(|service| matches!(service, Service::Spawn { placed: false, .. }))
                && (executable.target.is_multicomputer
                    || executable.asks(|service| matches!(service, Service::Processor))),
        }
    }

    /// Clears away the last run, and gives the runtime for the next.
    pub fn start(&self) -> Runtime<'_> {
        self.memory.reset(self.executable);
        self.output.lock().clear();
        let streams =
            Streams { input: Box::new(self.input), output: Box::new(Sink(&self.output)), bound: Default::default() };
        Runtime::new(self.executable, self.memory, self.machine.topology.processors(), streams)
    }
}

struct Sink<'a>(&'a Mutex<Vec<u8>>);

impl std::io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

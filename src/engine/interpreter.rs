//! Runs instructions one by one. It is the plain statement of what they mean.

use super::vector::Vectors;
use crate::ir::Word;
use crate::isa::liveness::Liveness;
use crate::isa::{
    Access, Address, Assembled, Callee, CodeId, Cue, Executable, Inst, Line, Operand, Order, Reach, Service, Site,
    Stack, Test, VectorInst,
};
use crate::limits;
use crate::runtime::headroom::Growth;
use crate::runtime::memory::Memory;
use crate::runtime::request::{Allowance, Element, Engine, Request, Runner, Server, Strand};
use crate::source::Span;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;

pub struct Interpreter<'a> {
    pub executable: &'a Executable,
    pub memory: &'a Memory,
}

impl Engine for Interpreter<'_> {
    fn runner<'a>(&'a self, allowance: &'a Allowance) -> Box<dyn Runner + 'a> {
        Box::new(Core::new(self.executable, self.memory, allowance))
    }
}

/// Sees each line before it runs, and may hold its process there.
pub trait Probe {
    /// Whether the line at the process's site has been held back, and has yet to run.
    fn is_holding(&self) -> bool;

    /// Adds the line's work, once, and says what becomes of the line.
    fn charge(&mut self, site: Site, line: &Line, registers: &[Word], work: &mut u64) -> Verdict;

    /// A vector strip has ended, and has touched these.
    fn see_strip(&mut self, _: &[Element]) {}
}

#[derive(Clone, Copy)]
pub enum Verdict {
    Run,
    Skip,
    /// The process yields, and then comes to the same line again.
    Hold,
}

struct NoProbe;

impl Probe for NoProbe {
    #[inline(always)]
    fn is_holding(&self) -> bool {
        false
    }

    #[inline(always)]
    fn charge(&mut self, _: Site, line: &Line, _: &[Word], work: &mut u64) -> Verdict {
        *work += line.work;
        Verdict::Run
    }
}

pub struct Core<'a> {
    executable: &'a Executable,
    memory: &'a Memory,
    allowance: &'a Allowance,
    vectors: Vectors<'a>,
    orders_every_access: bool,
    calls: Growth,
    work: u64,
    liveness: FxHashMap<CodeId, Liveness>,
    /// About how many more instructions it may run, if another engine is waiting to take over.
    patience: Option<u64>,
}

/// The registers of one call. A strand holds those of all its calls, end to end.
struct Registers<'a>(&'a mut [Word]);

impl Registers<'_> {
    #[inline]
    fn get(&self, operand: Operand) -> Word {
        match operand {
            Operand::Reg(reg) => self.0[reg.number as usize],
            Operand::Int(value) | Operand::Real(value) => value,
        }
    }

    #[inline]
    fn address(&self, address: Address) -> Word {
        address.registers().fold(address.offset, |sum, reg| sum.wrapping_add(self.get(reg.into())))
    }
}

/// Why the lines of one call have stopped running.
enum Exit<'a> {
    Ask([Word; 4]),
    /// A vector strip has ended, and the machine is to see what it touched.
    Strip,
    Call(CodeId, &'a [Operand]),
    Return(Word),
    /// A probe holds it before the line that the site names.
    Hold,
    /// Its patience has ended, before the line that the site names.
    HandOver,
}

/// The request of a load, a store, a copy or a clear.
fn access_of(line: &Line, [a, b, c]: [Word; 3]) -> Exit<'static> {
    Exit::Ask([a, b, c, (line.work == 0).into()])
}

impl Runner for Core<'_> {
    fn run(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server) {
        self.run_on(strand, reply, server, &mut NoProbe);
    }

    fn innermost_registers(&mut self, strand: &Strand) -> Option<Vec<Word>> {
        let count = self.executable.codes[strand.sites.last()?.code].registers as usize;
        Some(strand.registers[strand.registers.len().checked_sub(count)?..].to_vec())
    }

    fn clear_dead_registers(&mut self, strand: &mut Strand) {
        let mut rest = &mut strand.registers[..];
        for site in &strand.sites {
            let code = &self.executable.codes[site.code];
            let registers = rest.split_off_mut(..code.registers as usize).expect("every call has its registers");
            let liveness =
                self.liveness.entry(site.code).or_insert_with(|| Liveness::of(code, self.executable.target, &[]));
            let Some(live) = liveness.after.get(&site.line) else { continue };
            let mut from = 0;
            for number in live.iter().map(|reg| reg.number as usize).chain([registers.len()]) {
                registers[from.min(number)..number].fill(0);
                from = number + 1;
            }
        }
    }
}

impl<'a> Core<'a> {
    pub fn new(executable: &'a Executable, memory: &'a Memory, allowance: &'a Allowance) -> Core<'a> {
        let (vectors, calls) = (Vectors::new(executable, memory, allowance), Growth::new(limits::CALL_BYTES));
        let orders_every_access = executable.target.orders_every_access;
        Core {
            executable,
            memory,
            allowance,
            vectors,
            orders_every_access,
            calls,
            work: 0,
            liveness: FxHashMap::default(),
            patience: None,
        }
    }

    /// Runs about so many instructions, and none that could start another process. If the process is set aside
    /// first, gives how many are left. If not, its innermost call stands before the line that its site names.
    pub fn run_for(&mut self, patience: u64, strand: &mut Strand, reply: Word, server: &mut dyn Server) -> Option<u64> {
        self.patience = Some(patience);
        self.run_on(strand, reply, server, &mut NoProbe).and(self.patience)
    }

    /// As [`Runner::run`], under a probe.
    pub fn run_probed(&mut self, strand: &mut Strand, reply: Word, server: &mut dyn Server, probe: &mut impl Probe) {
        self.vectors.lists_elements = true;
        self.run_on(strand, reply, server, probe);
    }

    /// Gives nothing if it hands over.
    fn run_on(
        &mut self,
        strand: &mut Strand,
        mut reply: Word,
        server: &mut dyn Server,
        probe: &mut impl Probe,
    ) -> Option<()> {
        let executable = self.executable;
        self.work = 0;
        if let [Site { code, line: Site::BEFORE_FIRST }] = strand.sites[..] {
            let (code, parcel) = (&executable.codes[code], strand.registers[0]);
            strand.registers.resize(code.registers as usize, 0);
            strand.registers[code.parameters[0].number as usize] = parcel;
        }
        loop {
            let site = strand.sites.last_mut().expect("a process ends by a request, and never returns");
            let base = strand.registers.len() - executable.codes[site.code].registers as usize;
            match self.go_on(site, Registers(&mut strand.registers[base..]), reply, strand.weight, probe) {
                Exit::Ask(operands) => {
                    let line = executable.line(*site);
                    let service = line.inst.service().expect("it has asked");
                    if let Service::Cue(Cue::Line) = service {
                        server.cue(operands[0], self.work);
                        continue;
                    }
                    match server.serve(&Request { service, operands, span: line.span }, self.work) {
                        Some(value) => reply = value,
                        None => return Some(()),
                    }
                }
                Exit::Hold => {
                    let request = Request { service: Service::Yield, operands: [0; 4], span: Span::default() };
                    if server.serve(&request, self.work).is_none() {
                        return Some(());
                    }
                }
                Exit::Strip => {
                    let touched = self.vectors.take_touched();
                    probe.see_strip(&touched);
                    if server.end_strip(touched, executable.line(*site).span, self.work).is_none() {
                        return Some(());
                    }
                }
                Exit::Call(code, arguments) => {
                    let (top, callee) = (strand.registers.len(), &executable.codes[code]);
                    strand.registers.resize(top + callee.registers as usize, 0);
                    let (caller, registers) = strand.registers[base..].split_at_mut(top - base);
                    for (parameter, &argument) in callee.parameters.iter().zip(arguments) {
                        registers[parameter.number as usize] = Registers(caller).get(argument);
                    }
                    strand.push(Site { code, line: Site::BEFORE_FIRST }, executable);
                }
                Exit::HandOver => return None,
                Exit::Return(value) => {
                    strand.registers.truncate(base);
                    strand.pop(executable);
                    reply = value;
                }
            }
        }
    }

    /// Charges for a line. A loop is handed over at its top, so that it is compiled whole.
    #[inline]
    fn must_hand_over(&mut self, inst: &Inst, r: &Registers, is_top: bool) -> bool {
        let Some(patience) = &mut self.patience else { return false };
        *patience = patience.saturating_sub(1);
        match inst {
            Inst::Request { service, .. } if !service.is_solitary() => true,
            Inst::VectorLoop(region) => {
                (r.get(region.count) as u64).saturating_mul(region.body.len() as u64) > *patience
            }
            _ => *patience == 0 && is_top,
        }
    }

    /// Gives the line at `site` its reply, and runs on from there. `weight` is that of all the calls.
    fn go_on(&mut self, site: &mut Site, r: Registers, reply: Word, weight: u64, probe: &mut impl Probe) -> Exit<'a> {
        let (code, memory) = (&self.executable.codes[site.code], self.memory);
        let is_held = probe.is_holding();
        if let Some(dst) = code.lines.get(site.line as usize).filter(|_| !is_held).and_then(|line| line.inst.dst()) {
            r.0[dst.number as usize] = reply;
        }
        let mut next = site.line.wrapping_add((!is_held).into());
        loop {
            let line = &code.lines[next as usize];
            let is_top = next <= site.line;
            (site.line, next) = (next, next + 1);
            if self.must_hand_over(&line.inst, &r, is_top) {
                return Exit::HandOver;
            }
            match probe.charge(*site, line, r.0, &mut self.work) {
                Verdict::Run => {}
                Verdict::Skip => continue,
                Verdict::Hold => return Exit::Hold,
            }
            let (dst, value) = match line.inst {
                Inst::Move { dst, value } => (dst, r.get(value)),
                Inst::Unary { op, dst, a } => match op.apply(r.get(a)) {
                    Some(value) => (dst, value),
                    None => return Exit::Ask([r.get(a), 0, 0, 0]),
                },
                Inst::Binary { op, dst, a, b } => match op.apply(r.get(a), r.get(b)) {
                    Some(value) => (dst, value),
                    None => return Exit::Ask([r.get(a), r.get(b), 0, 0]),
                },
                Inst::Min { dst, a, b } => (dst, (r.get(a) as u64).min(r.get(b) as u64) as Word),
                Inst::Divide { op, dst, a, b } => (dst, op.apply(r.get(a), r.get(b)).expect("the divisor is positive")),
                Inst::Select { dst, test: Test { op, a, b }, yes, no } => {
                    (dst, r.get(if op.apply(r.get(a), r.get(b)) == Some(1) { yes } else { no }))
                }
                Inst::Load { dst, from, access } => match r.address(from) {
                    address if self.must_ask(access, address) => return access_of(line, [address, 0, 0]),
                    address => (dst, memory.load(address)),
                },
                Inst::Follow { dst, pointer } => match memory.follow(r.get(pointer)) {
                    Some(address) => (dst, address),
                    None => return Exit::Ask([r.get(pointer), 0, 0, 0]),
                },
                Inst::Reserve { dst, stack, words } if Stack::room(r.get(stack)) >= words => (dst, r.get(stack)),
                Inst::Reserve { stack, words, .. } => return Exit::Ask([r.get(stack), words as Word, 0, 0]),
                Inst::VectorLoop(ref region) => (region.done, 0),
                Inst::Vector(VectorInst::Assembled(Assembled::Population { dst })) => (dst, self.vectors.population()),
                Inst::Jump(target) => {
                    next = code.labels[target];
                    continue;
                }
                Inst::Branch { op, a, b, when, target } => {
                    next = if op.apply(r.get(a), r.get(b)) == Some(when.into()) { code.labels[target] } else { next };
                    continue;
                }
                Inst::Switch { value, ref targets } => {
                    next = targets.get(r.get(value) as usize).map_or(next, |&target| code.labels[target]);
                    continue;
                }
                _ => match self.effect(line, &r, weight) {
                    Some(exit) => return exit,
                    None => continue,
                },
            };
            r.0[dst.number as usize] = value;
        }
    }

    /// The instructions that neither set a register by themselves nor jump.
    #[inline(always)]
    fn effect(&mut self, line: &'a Line, r: &Registers, weight: u64) -> Option<Exit<'a>> {
        let ask_if = |must: bool, operands| must.then_some(Exit::Ask(operands));
        match line.inst {
            Inst::Store { to, value, access } => match r.address(to) {
                address if self.must_ask(access, address) => return Some(access_of(line, [address, r.get(value), 0])),
                address => self.memory.store(address, r.get(value)),
            },
            Inst::Copy { to, from, words } if self.orders_every_access => {
                return Some(access_of(line, [to, from, words].map(|operand| r.get(operand))));
            }
            Inst::Clear { at, words } if self.orders_every_access => {
                return Some(access_of(line, [r.address(at), words as Word, 0]));
            }
            Inst::Copy { to, from, words } => self.memory.copy(r.get(to), r.get(from), r.get(words) as u64),
            Inst::Clear { at, words } => self.memory.clear(r.address(at), words),
            Inst::Check { value, low, high, .. } => {
                let [value, low, high] = [value, low, high].map(|operand| r.get(operand));
                return ask_if(value < low || value > high, [value, low, high, 0]);
            }
            Inst::Assume { .. } => {}
            Inst::Call { callee: Callee::Direct(code), ref arguments, .. } => return Some(Exit::Call(code, arguments)),
            Inst::Call { callee: Callee::Indirect(code), ref arguments, .. } => {
                return Some(Exit::Call(CodeId::new(r.get(code.into()) as usize), arguments));
            }
            Inst::Return(value) => return Some(Exit::Return(value.map_or(0, |value| r.get(value)))),
            Inst::Descend => return ask_if(!self.calls.allows(8 * weight), [0; 4]),
            Inst::Poll => return ask_if(self.work >= self.allowance.fuel.load(Relaxed), [0; 4]),
            Inst::Sync => return ask_if(self.work >= self.allowance.horizon.load(Relaxed), [0; 4]),
            Inst::Request { ref operands, .. } => {
                return Some(Exit::Ask(std::array::from_fn(|n| operands.get(n).map_or(0, |&operand| r.get(operand)))));
            }
            Inst::Vector(ref inst) => {
                let scalars = inst.scalars().map(|scalar| r.get(scalar));
                match self.vectors.execute(inst, scalars, line.span, self.work) {
                    Ok(work) => self.work = work,
                    Err(operands) => return Some(Exit::Ask(operands)),
                }
                return (self.vectors.lists_elements && matches!(inst, VectorInst::Wait)).then_some(Exit::Strip);
            }
            _ => unreachable!("the caller runs this"),
        }
        None
    }

    #[inline]
    fn must_ask(&self, access: Access, address: Word) -> bool {
        let is_remote =
            || self.memory.home(address).is_some_and(|home| u64::from(home) != self.allowance.processor.load(Relaxed));
        (self.orders_every_access && !self.executable.target.spares(access))
            || (access.order == Order::Timed && self.work >= self.allowance.horizon.load(Relaxed))
            || (access.reach != Reach::Local && is_remote())
    }
}

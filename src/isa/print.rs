//! Prints an executable as assembly, with the source lines that it came from.
//!
//! The model's listing assembles to the same program. It leaves out what the assembler puts in by itself.

use super::notation::{Form, Kind, MOST_ELEMENTS, Register, Slot};
use super::*;
use crate::ir::op;
use crate::source::Sources;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{self, Write};

pub fn executable(executable: &Executable, directives: &[String], sources: &Sources) -> String {
    let mut text = String::new();
    Printer::new(executable, sources).all(&mut text, directives).expect("writing to a string cannot fail");
    text
}

/// A variable or a string, under a name that is its alone.
struct Area<'a> {
    name: String,
    address: Word,
    words: u64,
    text: Option<&'a [u8]>,
}

pub struct Printer<'a> {
    executable: &'a Executable,
    sources: &'a Sources,
    /// In order of address.
    areas: Vec<Area<'a>>,
    /// Their positions, by their names in the source, in lower case.
    variables: FxHashMap<String, usize>,
    codes: Vec<String>,
}

/// Gives out names that differ from one another, and from those that assembly keeps for itself.
#[derive(Default)]
struct Namer(FxHashMap<String, usize>);

impl Namer {
    fn name(&mut self, wanted: &str) -> String {
        let is_kept = Register::named(wanted).is_some() || wanted.eq_ignore_ascii_case(MOST_ELEMENTS);
        let uses = self.0.entry(wanted.to_lowercase()).or_insert(is_kept.into());
        *uses += 1;
        if *uses == 1 { wanted.to_owned() } else { format!("{wanted}.{uses}") }
    }
}

impl<'a> Printer<'a> {
    pub fn new(executable: &'a Executable, sources: &'a Sources) -> Printer<'a> {
        let variables = executable.globals.iter().map(|(name, address, words)| (&**name, *address, *words, None));
        let strings = executable.strings.iter().map(|it| ("text", it.address, it.words, Some(&*it.text)));
        let mut all: Vec<_> = variables.chain(strings).collect();
        all.sort_by_key(|&(_, address, words, _)| (address, words));
        let variables = all.iter().enumerate().rev().map(|(position, it)| (it.0.to_lowercase(), position)).collect();
        let (mut of_areas, mut of_codes) = (Namer::default(), Namer::default());
        let area = |(name, address, words, text)| Area { name: of_areas.name(name), address, words, text };
        let codes = executable.codes.values().map(|code| of_codes.name(&code.name)).collect();
        Printer { executable, sources, areas: all.into_iter().map(area).collect(), variables, codes }
    }

    fn all(&self, out: &mut String, directives: &[String]) -> fmt::Result {
        directives.iter().try_for_each(|directive| writeln!(out, "{directive}"))?;
        match self.executable.target.platform {
            Platform::Host => writeln!(out, "\n; This is for the host, and does not assemble.\n")?,
            Platform::Model(_) => writeln!(out, "\n; An instruction after `~` takes no time.\n")?,
        }
        self.data(out)?;
        self.executable.codes.iter().filter(|(_, code)| !code.lines.is_empty()).try_for_each(|it| self.code(out, it))
    }

    fn data(&self, out: &mut String) -> fmt::Result {
        let mut end = 0;
        let mut line = |name: &str, content: String, address| writeln!(out, "{name:<15} {content:<23} ; at {address}");
        for &Area { ref name, address, words, text } in &self.areas {
            if address > end {
                line("", format!(".space {}", address - end), end)?;
            }
            let content = match text {
                Some(text) if text.len() as u64 == words => format!(".string {}", quoted(text)),
                Some(text) => format!(".string {}, {words}", quoted(text)),
                None if address == self.executable.input => ".input".to_owned(),
                None if address == self.executable.output => ".output".to_owned(),
                None => format!(".space {words}"),
            };
            line(&format!("{name}:"), content, address)?;
            end = address + words as Word;
        }
        if self.executable.static_words > end as u64 {
            line("", format!(".space {}", self.executable.static_words - end as u64), end)?;
        }
        let mut files = self.executable.external_files.iter();
        files.try_for_each(|(name, address)| writeln!(out, ".extern {name}, {}", self.symbol(*address)))
    }

    fn code(&self, out: &mut String, (id, code): (CodeId, &Code)) -> fmt::Result {
        let (name, real) = (&self.codes[id.index()], if code.returns_real { ", real" } else { "" });
        let parameters = join(&code.parameters);
        match code.role {
            Role::Process if id == MAIN => writeln!(out, "\n.program {name}")?,
            Role::Process => writeln!(out, "\n.process {name}({parameters})")?,
            Role::Adapter => writeln!(out, "\n.adapter {}, {name}({parameters}){real}", id.index())?,
            Role::Routine | Role::Block => writeln!(out, "\n.routine {name}({parameters}){real}")?,
        }
        let mut labels = FxHashMap::<u32, Vec<Label>>::default();
        let used: FxHashSet<Label> = code.lines.iter().flat_map(|line| line.inst.targets()).copied().collect();
        for (label, &line) in code.labels.iter().filter(|(label, _)| used.contains(label)) {
            labels.entry(line).or_default().push(label);
        }
        let is_model = self.executable.target.platform != Platform::Host;
        let (mut shown, mut is_masked) = (None, false);
        for (number, line) in code.lines.iter().enumerate() {
            labels.remove(&(number as u32)).into_iter().flatten().try_for_each(|label| writeln!(out, "{label}:"))?;
            if is_model && matches!(line.inst, Inst::Poll | Inst::Descend | Inst::Vector(VectorInst::Wait)) {
                continue;
            }
            self.comment(out, line.span, &mut shown)?;
            let (mnemonic, mut operands) = self.written(&line.inst, line.span, &mut is_masked);
            // The strips then suit a vector unit of any length.
            if let Some(Inst::Vector(VectorInst::Length(_))) = code.lines.get(number + 1).map(|next| &next.inst) {
                operands.pop();
                operands.push(format!("#{MOST_ELEMENTS}"));
            }
            let mark = if is_model && line.work == 0 { '~' } else { ' ' };
            writeln!(out, "{}", format!("  {mark} {mnemonic:<8} {}", join(operands)).trim_end())?;
            if let Inst::VectorLoop(region) = &line.inst {
                for &(inst, span) in &region.body {
                    let (mnemonic, operands) = self.written(&Inst::Vector(inst), span, &mut is_masked);
                    writeln!(out, "{}", format!("      {mnemonic:<6} {}", join(operands)).trim_end())?;
                }
                writeln!(out, "    VEND")?;
            }
        }
        Ok(())
    }

    /// Quotes a line of the source, unless it is the one last `shown`.
    fn comment(&self, out: &mut String, span: Span, shown: &mut Option<(u32, usize)>) -> fmt::Result {
        let (source, line) = (self.sources.of(span), self.sources.line(span));
        if shown.replace((source.start, line)) == Some((source.start, line)) {
            return Ok(());
        }
        let is_main = source.start == self.sources.of(self.executable.codes[MAIN].span).start;
        let file = if is_main { String::new() } else { format!("{}:", source.name.escape_debug()) };
        let text: String = source.line(line).trim().chars().take(100).collect();
        writeln!(out, "    ; {}", format!("{file}{line}: {text}").replace(char::is_control, " "))
    }

    /// An instruction on one line.
    pub fn instruction(&self, inst: &Inst, span: Span) -> String {
        let (mnemonic, operands) = self.written(inst, span, &mut false);
        format!("{mnemonic} {}", join(operands))
    }

    /// With every element in the mask, the compiler's load and comparison are the textbook's.
    fn written(&self, inst: &Inst, span: Span, is_masked: &mut bool) -> (String, Vec<String>) {
        let is_textbook = !*is_masked && matches!(inst, Inst::Vector(VectorInst::Load { .. } | VectorInst::Mask(_)));
        if let Inst::Vector(inst @ (VectorInst::Mask(_) | VectorInst::Unmask)) = inst {
            *is_masked = *inst != VectorInst::Unmask;
        }
        let (mut form, is_real) = (Form { inst: inst.clone(), is_textbook }, inst.dst().is_some_and(|it| it.is_real));
        let operands = form.slots().into_iter().map(|slot| self.operand(slot, span, is_real));
        let mut operands: Vec<String> = operands.filter(|it| !it.is_empty()).collect();
        if let Inst::VectorLoop(region) = inst {
            let bindings = region.inputs.iter().zip(&region.arguments).filter(|&(&reg, &value)| value != reg.into());
            operands.extend(bindings.map(|(reg, value)| format!("{reg}={value}")));
        }
        (form.mnemonic(), operands)
    }

    fn operand(&self, slot: Slot, span: Span, gives_real: bool) -> String {
        let value = |operand: Operand, kind| match (operand.word(), kind) {
            (Some(word), Kind::Alike) => Operand::constant(word, gives_real).to_string(),
            (Some(word), Kind::Integer | Kind::Real) => Operand::constant(word, kind == Kind::Real).to_string(),
            _ => operand.to_string(),
        };
        match slot {
            Slot::Result(reg, _) => reg.to_string(),
            Slot::Value(operand, kind) | Slot::Vector(VectorOperand::Scalar(operand), kind) => value(*operand, kind),
            Slot::Words(words) => format!("#{words}"),
            Slot::Payload(words) => format!("#{words}"),
            Slot::Step(step) => format!("#{step}"),
            Slot::Address(address) => self.address(*address, None, span),
            Slot::Place(operand) => self.address((*operand).into(), None, span),
            Slot::Stream(&mut Stream { base, offset, stride }) => {
                let first = self.address(Address::from(base).plus(offset), None, span);
                if stride == Operand::Int(1) { first } else { format!("{first}:{stride}") }
            }
            Slot::Indexed(base, offsets) => self.address((*base).into(), Some(*offsets), span),
            Slot::VectorResult(reg) | Slot::Vector(VectorOperand::Vector(reg), _) => reg.to_string(),
            Slot::Fixed(register) => register.to_string(),
            Slot::Label(label) => label.to_string(),
            Slot::Labels(labels) => join(labels.iter()),
            Slot::Process(code) => self.codes[code.index()].clone(),
            Slot::Call(dst, callee, arguments) => {
                let callee = match callee {
                    Callee::Direct(code) => self.codes[code.index()].clone(),
                    Callee::Indirect(reg) => reg.to_string(),
                };
                join(dst.iter().map(Reg::to_string).chain([format!("{callee}({})", join(arguments.iter()))]))
            }
            Slot::Returned(value) => join(value.iter()),
        }
    }

    fn address(&self, address: Address, offsets: Option<VectorOperand>, span: Span) -> String {
        let added = join(address.registers().map(|reg| reg.to_string()).chain(offsets.map(|it| it.to_string())));
        if added.is_empty() {
            return self.symbol(address.offset);
        }
        // An offset may lie before its array, so the source has to say which array that is.
        let text = self.sources.text(span);
        let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let named = self.variables.get(&name.to_lowercase()).map(|&position| &self.areas[position]);
        match named.filter(|area| area.address.abs_diff(address.offset) < area.words) {
            Some(area) => format!("{}({added})", area.relative(address.offset)),
            None => format!("{}({added})", address.offset),
        }
    }

    fn symbol(&self, address: Word) -> String {
        let area = self.areas[..self.areas.partition_point(|area| area.address <= address)].last();
        let area = area.filter(|area| area.address.abs_diff(address) < area.words.max(1));
        area.map_or_else(|| address.to_string(), |area| area.relative(address))
    }
}

impl Area<'_> {
    fn relative(&self, address: Word) -> String {
        if address == self.address { self.name.clone() } else { format!("{}{:+}", self.name, address - self.address) }
    }
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn quoted(text: &[u8]) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
    let shown = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() || c == char::REPLACEMENT_CHARACTER => escaped(c.to_string().as_bytes()),
        _ => c.to_string(),
    };
    let parts = text.utf8_chunks().flat_map(|it| it.valid().chars().map(shown).chain([escaped(it.invalid())]));
    format!("\"{}\"", parts.collect::<String>())
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_real { Register::Real(self.number) } else { Register::Integer(self.number) }.fmt(f)
    }
}

impl fmt::Display for VectorReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Register::Vector(self.0).fmt(f)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Operand::Reg(reg) => reg.fmt(f),
            Operand::Int(value) => write!(f, "#{value}"),
            Operand::Real(bits) if op::to_real(bits).is_finite() => write!(f, "#{:?}", op::to_real(bits)),
            Operand::Real(bits) => write!(f, "#0d{bits:016X}"),
        }
    }
}

impl fmt::Display for VectorOperand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            VectorOperand::Vector(reg) => reg.fmt(f),
            VectorOperand::Scalar(scalar) => scalar.fmt(f),
        }
    }
}

//! Makes a program tell a recorded run which line it is at, and where its channels lie. That takes no model time.

use super::{Area, Code, Cue, Executable, Inst, Line, MAIN, Names, Operand, Service};
use crate::ir::{Type, TypeId, Types, Word};
use crate::source::{Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn add(executable: &mut Executable, sources: &Sources) {
    let Executable { codes, names, types, .. } = executable;
    let mut prompter = Prompter { sources, numbers: FxHashMap::default(), names, types, answers: FxHashMap::default() };
    codes.values_mut().for_each(|code| prompter.add_to(code));
}

/// Some place in each line, by its number. The first stands for the program's heading.
pub fn lines(executable: &Executable) -> Vec<Span> {
    let mut spans = vec![executable.codes[MAIN].span];
    for line in executable.codes.values().flat_map(|code| &code.lines) {
        if let Inst::Request { service: Service::Cue(Cue::Line), operands, .. } = &line.inst {
            // They have been numbered in this order.
            spans.extend((operands[0].word() == Some(spans.len() as Word)).then_some(line.span));
        }
    }
    spans
}

struct Prompter<'a> {
    sources: &'a Sources,
    /// For each line, by its text's start and its own number: a small number, from 1 on.
    numbers: FxHashMap<(u32, usize), Word>,
    names: &'a Names,
    types: &'a Types,
    /// Whether a type has a channel in it.
    answers: FxHashMap<TypeId, bool>,
}

impl Prompter<'_> {
    fn add_to(&mut self, code: &mut Code) {
        let labelled: FxHashSet<u32> = code.labels.values().copied().collect();
        let (mut moved_to, mut known) = (Vec::new(), None);
        for (position, line) in (0..).zip(std::mem::take(&mut code.lines)) {
            moved_to.push(code.lines.len() as u32);
            known = known.filter(|_| !labelled.contains(&position));
            let cue = |cue, operands: &[Operand]| {
                let inst = Inst::Request { service: Service::Cue(cue), dst: None, operands: operands.into() };
                Line { work: 0, ..line.with(inst) }
            };
            // The library's time is put down to the line that has called it.
            let takes_time = line.work > 0 || matches!(line.inst, Inst::Request { .. } | Inst::Vector(_));
            if takes_time && !self.sources.is_library(line.span) {
                let number = self.number(line.span);
                code.lines.extend((known.replace(number) != Some(number)).then(|| cue(Cue::Line, &[number.into()])));
            }
            match line.inst {
                Inst::Call { .. } => known = None,
                Inst::Clear { at, words } if self.makes_channel(line.span, words) => {
                    let [base, index] = [at.base, at.index].map(|it| it.map_or(0.into(), Operand::from));
                    code.lines.push(cue(Cue::Frame, &[base, index, at.offset.into(), (words as Word).into()]));
                }
                _ => {}
            }
            code.lines.push(line);
        }
        let end = code.lines.len() as u32;
        code.labels.values_mut().for_each(|line| *line = moved_to.get(*line as usize).copied().unwrap_or(end));
    }

    fn number(&mut self, span: Span) -> Word {
        let next = self.numbers.len() as Word + 1;
        *self.numbers.entry((self.sources.of(span).start, self.sources.line(span))).or_insert(next)
    }

    fn makes_channel(&mut self, span: Span, words: u64) -> bool {
        let names = self.names;
        let types = |&area: &Area| names.slots_of(area).iter().filter_map(|slot| slot.ty);
        names.made.get(&(span, words)).into_iter().flat_map(types).any(|ty| self.has_channel(ty))
    }

    fn has_channel(&mut self, ty: TypeId) -> bool {
        if let Some(&answer) = self.answers.get(&ty) {
            return answer;
        }
        let answer = match &self.types[ty] {
            Type::Array { element, .. } => self.has_channel(*element),
            Type::Record(record) => record.fields.iter().any(|field| self.has_channel(field.ty)),
            other => matches!(other, Type::Channel(_)),
        };
        self.answers.insert(ty, answer);
        answer
    }
}

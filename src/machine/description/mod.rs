//! The machine in force. Directives in the source and options on the command line both come here.

mod baseline;
mod cache;
mod consistency;
mod network;
mod setting;
mod timing;
mod vector;

pub use network::{Communication, Ports, Switching, Wire};
pub use timing::Timing;

use super::coherence::protocol::Protocol;
use super::consistency::Consistency;
use super::topology::{Count, FAMILIES, Family, Topology};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Directive, Setting, Value, Word};
use crate::isa::VectorUnit;
use crate::isa::cache::Caches;
use crate::limits;
use crate::source::Span;
use setting::{Parsed, number, only, switch, unknown, wrong};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub topology: Topology,
    pub network: Communication,
    pub timing: Timing,
    /// The seed from which each processor's speed is drawn.
    pub variation: Option<u64>,
    pub vector: Option<VectorUnit>,
    pub caches: Caches,
    /// As it was asked for. See [`Description::protocol`].
    pub coherence: Protocol,
    pub consistency: Consistency,
    /// What it is to record of a run, which changes no time. No directive sets this.
    pub record: Option<super::timeline::Recording>,
    /// For a baseline: how many processors its one stands for.
    pub stands_for: Option<u32>,
}

pub const DIRECTIVES: [&str; 10] = [
    "ARCHITECTURE",
    "DELAY",
    "CONGESTION",
    "NETWORK",
    "TIMING",
    "VARIATION",
    "VECTOR",
    "CACHE",
    "COHERENCE",
    "CONSISTENCY",
];

/// In any letter case.
pub fn is_directive(word: &str) -> bool {
    DIRECTIVES.iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// The directives that mean nothing on a shared-memory machine.
const OF_NETWORKS: [&str; 3] = ["DELAY", "CONGESTION", "NETWORK"];

impl Description {
    pub fn new(directives: &[Directive]) -> Result<(Description, Vec<Diagnostic>), Vec<Diagnostic>> {
        Description::default().changed_by(directives)
    }

    /// The machine of a `.s` file that has no directives.
    pub fn for_assembly() -> Description {
        let mut machine = Description { vector: Some(VectorUnit::default()), ..Description::default() };
        machine.timing.cycle = 1;
        machine
    }

    /// Applies the directives in order, so that a later one overrides an earlier. Gives the warnings too.
    pub fn changed_by(self, directives: &[Directive]) -> Result<(Description, Vec<Diagnostic>), Vec<Diagnostic>> {
        let mut machine = self;
        let errors: Vec<_> = directives.iter().filter_map(|directive| machine.apply(directive).err()).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        machine.settle_misses(directives);
        machine.check_caches(directives).map_err(|error| vec![error])?;
        let mut warnings = machine.warnings(directives);
        warnings.extend(machine.consistency_warning(directives));
        Ok((machine, warnings))
    }

    /// About each setting that changes nothing, at the last place where it is given.
    fn warnings(&self, directives: &[Directive]) -> Vec<Diagnostic> {
        let mut places = Vec::new();
        for directive in directives.iter().rev().filter(|it| OF_NETWORKS.contains(&it.name.as_str())) {
            places.push((directive.name.as_str(), directive.span));
            places.extend(directive.settings.iter().filter_map(|it| Some((it.key.as_deref()?, it.span))));
        }
        let reason = |name| match self.topology.is_multicomputer() {
            true => self.network.ignores(name).map(str::to_owned),
            false => OF_NETWORKS.contains(&name).then(|| format!("on {}, which has no network", self.topology)),
        };
        let warning = |(name, span)| {
            Some(Diagnostic::new(Code::NoEffect, span, format!("{name} has no effect {}", reason(name)?)))
        };
        places.sort_by_key(|&(name, _)| name);
        places.dedup_by_key(|&mut (name, _)| name);
        places.sort_by_key(|&(_, span)| span.start);
        places.into_iter().filter_map(warning).chain(self.check_coherence(directives)).collect()
    }

    fn apply(&mut self, directive: &Directive) -> Parsed<()> {
        match directive.name.as_str() {
            "ARCHITECTURE" => self.topology = topology(only(directive)?)?,
            "DELAY" => self.network.delay = number(only(directive)?, 0..=limits::DELAY)?,
            "CONGESTION" => self.network.congestion = switch(only(directive)?)?,
            "NETWORK" => self.network.apply(directive)?,
            "TIMING" => self.timing.apply(directive)?,
            "VARIATION" => self.variation = seed(only(directive)?)?,
            "VECTOR" => self.apply_vector(directive)?,
            "CACHE" => self.apply_cache(directive)?,
            "COHERENCE" => self.apply_coherence(directive)?,
            "CONSISTENCY" => self.apply_consistency(directive)?,
            name => {
                let span = Span::new(directive.span.start, directive.span.start + name.len() as u32);
                return Err(unknown(Code::UnknownDirective, span, "directive", name, &DIRECTIVES));
            }
        }
        Ok(())
    }

    /// The directives that turn the default machine into this one.
    pub fn changed_directives(&self) -> Vec<String> {
        self.directives_from(&Description::default())
    }

    /// Those that turn another machine into it.
    pub fn directives_from(&self, other: &Description) -> Vec<String> {
        let defaults = other.all_directives();
        self.directives().into_iter().filter(|directive| !defaults.contains(directive)).collect()
    }

    /// The directives that describe this machine, every parameter included.
    pub fn directives(&self) -> Vec<String> {
        let has_effect =
            |line: &String| self.topology.is_multicomputer() || !OF_NETWORKS.iter().any(|name| line.starts_with(name));
        self.all_directives().into_iter().filter(has_effect).collect()
    }

    fn all_directives(&self) -> Vec<String> {
        let mut lines = vec![format!("ARCHITECTURE {}", self.topology)];
        lines.extend(self.network.directives());
        lines.push(self.timing.directive());
        lines.push(self.variation.map_or("VARIATION OFF".to_owned(), |seed| format!("VARIATION {seed}")));
        lines.push(self.vector_directive());
        lines.extend(self.cache_directives());
        lines.push(format!("CONSISTENCY {}", self.consistency));
        lines
    }
}

fn topology(setting: &Setting) -> Parsed<Topology> {
    let Value::Sized(name, size) = &setting.value else {
        return Err(wrong(setting.span, "expected a topology with its size").help("write, for example, `HYPERCUBE(4)`"));
    };
    let family = Family::named(name).ok_or_else(|| {
        let known: Vec<&str> = FAMILIES.iter().map(|family| family.name).collect();
        unknown(Code::DirectiveValue, setting.span, "topology", name, &known)
    })?;
    family.of_size(*size).ok_or_else(|| {
        let error = wrong(setting.span, format!("a machine has from 1 to {} processors", limits::PROCESSORS));
        match family.count {
            Count::Power(1) => error,
            Count::Power(power) => error.note(format!("{name}(n) has n to the power {power}")),
            Count::TwoToTheN => error.note(format!("{name}(n) has 2 to the power n")),
        }
    })
}

fn seed(setting: &Setting) -> Parsed<Option<u64>> {
    match (switch(setting), &setting.value) {
        (Ok(is_on), _) => Ok(is_on.then_some(1)),
        (_, Value::Number(_) | Value::Word(_, Some(_))) => number(setting, 0..=Word::MAX).map(Some),
        _ => Err(wrong(setting.span, "expected ON, OFF or an integer to use as the seed")),
    }
}

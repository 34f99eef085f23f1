//! The machine in force. Directives in the source and options on the command line both come here.

use super::Time;
use super::cache::{Cache, Caches};
use super::topology::{Kind, Topology};
use crate::diagnostic::{self, Code, Diagnostic};
use crate::ir::{Directive, Setting, Value, Word};
use crate::isa::VectorUnit;
use crate::limits;
use crate::source::Span;
use std::ops::RangeInclusive;
use strum::IntoEnumIterator;

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub topology: Topology,
    /// The time for one packet to cross one link.
    pub delay: Time,
    pub congestion: bool,
    /// The values in one packet.
    pub packet: u64,
    pub timing: Timing,
    pub vector: Option<VectorUnit>,
    pub caches: Caches,
}

/// Costs, in time units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// One scalar instruction.
    pub cycle: Time,
    pub create: Time,
    /// A change from one process to another.
    pub switch: Time,
    /// A process's turn on its processor.
    pub slice: Time,
    /// What a send or a receive costs beyond its instruction.
    pub channel: Time,
}

impl Default for Description {
    fn default() -> Description {
        Description {
            topology: Topology::new(Kind::Shared, 256).expect("within the limit"),
            delay: 10,
            congestion: false,
            packet: 3,
            timing: Timing { cycle: 4, create: 5, switch: 5, slice: 50, channel: 3 },
            vector: None,
            caches: Caches::NONE,
        }
    }
}

/// The directives that mean nothing on a shared-memory machine.
const OF_NETWORKS: [&str; 3] = ["DELAY", "CONGESTION", "NETWORK"];

type Parsed<T> = Result<T, Diagnostic>;

impl Description {
    /// Applies the directives in order, so that a later one overrides an earlier. Gives the warnings too.
    pub fn new(directives: &[Directive]) -> Result<(Description, Vec<Diagnostic>), Vec<Diagnostic>> {
        let mut machine = Description::default();
        let errors: Vec<_> = directives.iter().filter_map(|directive| machine.apply(directive).err()).collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        machine.check_caches(directives).map_err(|error| vec![error])?;
        let mut warnings = Vec::new();
        for name in OF_NETWORKS.into_iter().filter(|_| !machine.topology.is_multicomputer()) {
            if let Some(directive) = directives.iter().rfind(|directive| directive.name == name) {
                let message = format!("{name} has no effect on {}, which has no network", machine.topology);
                warnings.push(Diagnostic::new(Code::NoEffect, directive.span, message));
            }
        }
        Ok((machine, warnings))
    }

    fn apply(&mut self, directive: &Directive) -> Parsed<()> {
        let cost = 0..=1_000_000;
        match directive.name.as_str() {
            "ARCHITECTURE" => self.topology = topology(only(directive)?)?,
            "DELAY" => self.delay = number(only(directive)?, 0..=limits::DELAY)?,
            "CONGESTION" => self.congestion = switch(only(directive)?)?,
            "NETWORK" => {
                for setting in &directive.settings {
                    key(setting, &["PACKET"])?;
                    self.packet = number(setting, 1..=Word::MAX)?;
                }
            }
            "TIMING" => {
                for setting in &directive.settings {
                    match key(setting, &["CYCLE", "CREATE", "SWITCH", "SLICE", "CHANNEL"])? {
                        "CYCLE" => self.timing.cycle = number(setting, 1..=*cost.end())?,
                        "CREATE" => self.timing.create = number(setting, cost.clone())?,
                        "SWITCH" => self.timing.switch = number(setting, cost.clone())?,
                        "SLICE" => self.timing.slice = number(setting, 1..=*cost.end())?,
                        _ => self.timing.channel = number(setting, cost.clone())?,
                    }
                }
            }
            "VECTOR" => {
                let mut unit = self.vector.unwrap_or_default();
                if let [setting @ Setting { key: None, .. }] = &directive.settings[..] {
                    self.vector = switch(setting)?.then_some(unit);
                    return Ok(());
                }
                for setting in &directive.settings {
                    match key(setting, &["LENGTH", "CHAINING", "BUSES", "BANKS"])? {
                        "LENGTH" => unit.length = number(setting, 1..=4096)?,
                        "CHAINING" => unit.chaining = switch(setting)?,
                        "BUSES" => unit.buses = number(setting, 1..=64)?,
                        _ if matches!(switch(setting), Ok(false)) => unit.banks = None,
                        _ => unit.banks = Some(number(setting, 1..=4096)?),
                    }
                }
                self.vector = Some(unit);
            }
            "CACHE" => self.apply_cache(directive)?,
            name => {
                let known = ["ARCHITECTURE", "DELAY", "CONGESTION", "NETWORK", "TIMING", "VECTOR", "CACHE"];
                let span = Span::new(directive.span.start, directive.span.start + name.len() as u32);
                return Err(unknown(Code::UnknownDirective, span, "directive", name, &known));
            }
        }
        Ok(())
    }

    fn apply_cache(&mut self, directive: &Directive) -> Parsed<()> {
        if let [Setting { key: None, value, span }] = &directive.settings[..] {
            match value {
                Value::Word(word, _) if word == "ON" => _ = self.caches.0[0].get_or_insert(Cache::USUAL),
                Value::Word(word, _) if word == "OFF" => self.caches = Caches::NONE,
                Value::Word(word, _) if word == "ORIGIN2000" => self.caches = Caches::ORIGIN_2000,
                _ => return Err(wrong(*span, "expected ON, OFF, ORIGIN2000 or `key = value`")),
            }
            return Ok(());
        }
        self.caches.0[0].get_or_insert(Cache::USUAL);
        let cache = self.caches.0[cache_level(directive)? - 1].get_or_insert(Cache::USUAL);
        for setting in &directive.settings {
            match key(setting, &["LEVEL", "SIZE", "LINE", "WAYS", "HIT", "MISS"])? {
                "LEVEL" => {}
                "SIZE" => cache.size = number(setting, 8..=1 << 32)?,
                "LINE" => {
                    cache.line = number(setting, 8..=1 << 16)?;
                    if !cache.line.is_power_of_two() {
                        return Err(wrong(setting.span, format!("this must be a power of two, and is {}", cache.line)));
                    }
                }
                "WAYS" => cache.ways = number(setting, 1..=1 << 16)?,
                "HIT" => cache.hit = number(setting, 0..=1_000_000)?,
                _ => cache.miss = number(setting, 0..=1_000_000)?,
            }
        }
        Ok(())
    }

    /// Whether the caches can be built. One directive may mend what another has left, so this comes last.
    fn check_caches(&self, directives: &[Directive]) -> Parsed<()> {
        for (level, cache) in (1..).zip(self.caches.0).filter_map(|(level, cache)| Some((level, cache?))) {
            let Cache { size, line, ways, .. } = cache;
            let message = match (level > 1).then(|| self.caches.0[level - 2]) {
                _ if !size.is_multiple_of(line * ways) => {
                    format!("a size of {size} bytes is no whole number of sets, each {ways} ways of {line} bytes")
                }
                Some(None) => format!("there is a cache at level {level}, but none at level {}", level - 1),
                Some(Some(nearer)) if size < nearer.size || line < nearer.line => {
                    format!("level {level} has a smaller size or line than level {}", level - 1)
                }
                _ => continue,
            };
            let mut settings = directives.iter().rev().filter(|it| it.name == "CACHE");
            let blamed = settings.clone().find(|it| cache_level(it).is_ok_and(|own| own == level)).or(settings.next());
            return Err(wrong(blamed.expect("only a directive makes a cache").span, message));
        }
        Ok(())
    }

    /// The directives that turn the default machine into this one.
    pub fn changed_directives(&self) -> Vec<String> {
        let defaults = Description::default().all_directives();
        self.directives().into_iter().filter(|directive| !defaults.contains(directive)).collect()
    }

    /// The directives that describe this machine, every parameter included.
    pub fn directives(&self) -> Vec<String> {
        let has_effect =
            |line: &String| self.topology.is_multicomputer() || !OF_NETWORKS.iter().any(|name| line.starts_with(name));
        self.all_directives().into_iter().filter(has_effect).collect()
    }

    fn all_directives(&self) -> Vec<String> {
        let on = |is_on| if is_on { "ON" } else { "OFF" };
        let Timing { cycle, create, switch, slice, channel } = self.timing;
        let mut lines = vec![format!("ARCHITECTURE {}", self.topology)];
        lines.push(format!("DELAY {}", self.delay));
        lines.push(format!("CONGESTION {}", on(self.congestion)));
        lines.push(format!("NETWORK(packet = {})", self.packet));
        lines.push(format!(
            "TIMING(cycle = {cycle}, create = {create}, switch = {switch}, slice = {slice}, channel = {channel})"
        ));
        lines.push(self.vector.map_or("VECTOR OFF".to_owned(), |VectorUnit { length, chaining, buses, banks }| {
            let banks = banks.map_or("OFF".to_owned(), |banks| banks.to_string());
            format!("VECTOR(length = {length}, chaining = {}, buses = {buses}, banks = {banks})", on(chaining))
        }));
        lines.extend(self.caches.first().is_none().then(|| "CACHE OFF".to_owned()));
        lines.extend((1..).zip(self.caches.levels()).map(|(level, Cache { size, line, ways, hit, miss })| {
            format!("CACHE(level = {level}, size = {size}, line = {line}, ways = {ways}, hit = {hit}, miss = {miss})")
        }));
        lines
    }
}

fn wrong(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::DirectiveValue, span, message)
}

fn unknown(code: Code, span: Span, what: &str, name: &str, known: &[impl AsRef<str>]) -> Diagnostic {
    let error = Diagnostic::new(code, span, format!("there is no {what} `{name}`")).suggest(name, known);
    if error.remarks.is_empty() { error.help(format!("choose {}", diagnostic::list(known, "or"))) } else { error }
}

fn only(directive: &Directive) -> Parsed<&Setting> {
    match &directive.settings[..] {
        [setting @ Setting { key: None, .. }] => Ok(setting),
        _ => Err(wrong(directive.span, format!("{} takes one value", directive.name))),
    }
}

fn key<'a>(setting: &'a Setting, known: &[&str]) -> Parsed<&'a str> {
    match setting.key.as_deref() {
        Some(key) if known.contains(&key) => Ok(key),
        Some(key) => Err(unknown(Code::DirectiveValue, setting.span, "setting", key, known)),
        None => Err(wrong(setting.span, "expected `key = value`")
            .help(format!("the keys are {}", diagnostic::list(known, "and")))),
    }
}

fn number(setting: &Setting, range: RangeInclusive<Word>) -> Parsed<u64> {
    match setting.value {
        Value::Number(n) | Value::Word(_, Some(n)) if range.contains(&n) => Ok(n as u64),
        Value::Number(n) | Value::Word(_, Some(n)) => {
            Err(wrong(setting.span, format!("this must be from {} to {}, and is {n}", range.start(), range.end())))
        }
        _ => Err(wrong(setting.span, "expected an integer, or the name of an integer CONST")),
    }
}

fn cache_level(directive: &Directive) -> Parsed<usize> {
    let setting = directive.settings.iter().rfind(|it| it.key.as_deref() == Some("LEVEL"));
    Ok(setting.map_or(Ok(1), |it| number(it, 1..=Caches::MOST_LEVELS as Word))? as usize)
}

fn switch(setting: &Setting) -> Parsed<bool> {
    match &setting.value {
        Value::Word(word, _) if word == "ON" || word == "OFF" => Ok(word == "ON"),
        _ => Err(wrong(setting.span, "expected ON or OFF")),
    }
}

fn topology(setting: &Setting) -> Parsed<Topology> {
    let Value::Sized(name, size) = &setting.value else {
        return Err(wrong(setting.span, "expected a topology with its size").help("write, for example, `HYPERCUBE(4)`"));
    };
    let kind = name.parse().map_err(|_| {
        let known: Vec<String> = Kind::iter().map(|kind| kind.to_string()).collect();
        unknown(Code::DirectiveValue, setting.span, "topology", name, &known)
    })?;
    Topology::new(kind, *size).ok_or_else(|| {
        let error = wrong(setting.span, format!("a machine has from 1 to {} processors", limits::PROCESSORS));
        match kind {
            Kind::Hypercube => error.note("HYPERCUBE(n) has 2 to the power n"),
            Kind::Mesh2 | Kind::Torus | Kind::Mesh3 => error.note(format!("{kind}(n) has n on each side")),
            _ => error,
        }
    })
}

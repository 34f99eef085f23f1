//! The directives CACHE and COHERENCE.

use super::Description;
use super::setting::{Parsed, key, number, only, unknown, wrong};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::ir::{Directive, Setting, Value, Word};
use crate::isa::cache::{Cache, Caches};
use crate::machine::coherence::protocol::Protocol;
use strum::IntoEnumIterator;

/// The `hit` of a level that is given none.
const USUAL_HITS: [u64; Caches::MOST_LEVELS] = [Cache::USUAL.hit, 10, 30];

impl Description {
    pub(super) fn apply_cache(&mut self, directive: &Directive) -> Parsed<()> {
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
        let level = cache_level(directive)?;
        let cache = self.caches.0[level - 1].get_or_insert(Cache { hit: USUAL_HITS[level - 1], ..Cache::USUAL });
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
                "WAYS" => {
                    let help = "a direct-mapped cache has 1 way, and a fully associative one has size DIV line";
                    cache.ways = number(setting, 1..=1 << 16).map_err(|error| error.help(help))?
                }
                "HIT" => cache.hit = number(setting, 0..=1_000_000)?,
                _ => cache.miss = number(setting, 0..=1_000_000)?,
            }
        }
        Ok(())
    }

    /// A `miss` that no directive gives is the time of memory, so it is 0 for a level that has another behind it.
    pub(super) fn settle_misses(&mut self, directives: &[Directive]) {
        let mut is_given = [false; Caches::MOST_LEVELS];
        for directive in directives.iter().filter(|it| it.name == "CACHE") {
            match &directive.settings[..] {
                [Setting { key: None, value: Value::Word(word, _), .. }] if word != "ON" => {
                    is_given = [word == "ORIGIN2000", false, false]
                }
                settings => {
                    is_given[cache_level(directive).unwrap_or(1) - 1] |=
                        settings.iter().any(|it| it.key.as_deref() == Some("MISS"))
                }
            }
        }
        let nearer = self.caches.levels().count().saturating_sub(1);
        for (cache, _) in self.caches.0.iter_mut().flatten().zip(is_given).take(nearer).filter(|it| !it.1) {
            cache.miss = 0;
        }
    }

    pub(super) fn apply_coherence(&mut self, directive: &Directive) -> Parsed<()> {
        let Setting { value: Value::Word(name, _), span, .. } = only(directive)? else {
            return Err(
                wrong(directive.span, "expected the name of a protocol").help("write, for example, `COHERENCE MESI`")
            );
        };
        self.coherence = name.parse().map_err(|_| {
            let known: Vec<String> = Protocol::iter().map(|protocol| protocol.to_string()).collect();
            unknown(Code::DirectiveValue, *span, "protocol", name, &known)
        })?;
        self.caches.0[0].get_or_insert(Cache::USUAL);
        Ok(())
    }

    /// The protocol in force: the one that was asked for, if it suits the machine.
    pub fn protocol(&self) -> Protocol {
        let suits = self.caches.first().is_some() && self.coherence.needs_network() == self.topology.is_multicomputer();
        if suits { self.coherence } else { Protocol::default() }
    }

    /// Whether a processor can reach only its own memory.
    pub fn has_remote_memory(&self) -> bool {
        self.topology.is_multicomputer() && !self.protocol().needs_network()
    }

    /// The levels that an access may go through, the pages included.
    pub fn cache_levels(&self) -> Vec<Cache> {
        self.caches.levels().chain((self.protocol() == Protocol::Pages).then_some(Cache::PAGES)).collect()
    }

    /// The words in the longest line, or in a page.
    pub fn line_words(&self) -> Option<u64> {
        self.cache_levels().last().map(|last| last.words())
    }

    /// The warning for a protocol that has no effect.
    pub(super) fn check_coherence(&self, directives: &[Directive]) -> Option<Diagnostic> {
        let span = directives.iter().rfind(|it| it.name == "COHERENCE").filter(|_| self.caches.first().is_some())?.span;
        let (lack, help) = match (self.coherence.needs_network(), self.topology.is_multicomputer()) {
            (true, false) => ("network", "its caches snoop on the bus, with MESI"),
            (false, true) => ("bus", "DIRECTORY and PAGES give a multicomputer one address space"),
            _ => return None,
        };
        let message = format!("{} has no effect on {}, which has no {lack}", self.coherence, self.topology);
        Some(Diagnostic::new(Code::NoEffect, span, message).note(help))
    }

    /// Whether the caches can be built. One directive may mend what another has left, so this comes last.
    pub(super) fn check_caches(&self, directives: &[Directive]) -> Parsed<()> {
        for (level, cache) in (1..).zip(self.caches.0).filter_map(|(level, cache)| Some((level, cache?))) {
            let Cache { size, line, ways, .. } = cache;
            let message = match (level > 1).then(|| self.caches.0[level - 2]) {
                _ if !size.is_multiple_of(line * ways) => {
                    let ways = count(ways as usize, "way");
                    format!("a size of {size} bytes is no whole number of sets, each {ways} of {line} bytes")
                }
                Some(None) => format!("there is a cache at level {level}, but none at level {}", level - 1),
                Some(Some(nearer)) if size < nearer.size || line < nearer.line => {
                    format!("level {level} has a smaller size or line than level {}", level - 1)
                }
                _ if self.protocol() == Protocol::Pages && line > Cache::PAGES.line => {
                    format!("a line of {line} bytes is longer than a page")
                }
                _ => continue,
            };
            let mut settings = directives.iter().rev().filter(|it| it.name == "CACHE");
            let blamed = settings.clone().find(|it| cache_level(it).is_ok_and(|own| own == level)).or(settings.next());
            return Err(wrong(blamed.expect("only a directive makes a cache").span, message));
        }
        Ok(())
    }

    pub(super) fn cache_directives(&self) -> Vec<String> {
        let level = |(level, Cache { size, line, ways, hit, miss })| {
            format!("CACHE(level = {level}, size = {size}, line = {line}, ways = {ways}, hit = {hit}, miss = {miss})")
        };
        let off = self.caches.first().is_none().then(|| "CACHE OFF".to_owned());
        let is_coherent = self.caches.first().is_some() && !self.has_remote_memory();
        let coherence = is_coherent.then(|| format!("COHERENCE {}", self.protocol()));
        off.into_iter().chain((1..).zip(self.caches.levels()).map(level)).chain(coherence).collect()
    }
}

fn cache_level(directive: &Directive) -> Parsed<usize> {
    let setting = directive.settings.iter().rfind(|it| it.key.as_deref() == Some("LEVEL"));
    Ok(setting.map_or(Ok(1), |it| number(it, 1..=Caches::MOST_LEVELS as Word))? as usize)
}

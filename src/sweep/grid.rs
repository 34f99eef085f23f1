//! The points of a sweep. Values of one setting are alternatives, and different settings are crossed.

use super::settings::{self, ARCH, Alternative, Effect, Setting};
use super::values::{cross, join};
use crate::compile::Options;
use crate::diagnostic::nearest;
use crate::limits;
use crate::machine::topology::{Count, FAMILIES, Family};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// A point that has not been run.
#[derive(Debug)]
pub struct Plan {
    pub settings: Vec<Setting>,
    /// As `mpas run` would be given them; or why there is no such machine.
    pub options: Result<Options, String>,
}

impl Plan {
    /// What sets it apart. A topology that has been given its size says how many processors there are.
    fn identity(&self) -> BTreeSet<Setting> {
        self.settings.iter().filter(|it| it.name != settings::PROCESSORS || self.options.is_err()).cloned().collect()
    }
}

/// For each setting, its alternatives.
pub struct Grid {
    dimensions: Vec<Vec<Alternative>>,
    ignore_directives: bool,
}

impl Grid {
    /// From options that may hold lists and ranges.
    pub fn new(options: &Options, processors: &[String]) -> Result<Grid, String> {
        let mut grid = Grid { dimensions: Vec::new(), ignore_directives: options.ignore_directives };
        let blame = |option: &str, reason: String| format!("in {option}: {reason}");
        for (option, text) in &options.directives {
            grid.add(settings::directives(option, text).map_err(|reason| blame(option, reason))?)?;
        }
        for text in &options.definitions {
            grid.add(settings::definitions(text).map_err(|reason| blame("-D", reason))?)?;
        }
        for text in processors {
            grid.add(settings::processors(text).map_err(|reason| blame("--processors", reason))?)?;
        }
        Ok(grid)
    }

    /// `VECTOR OFF` is an alternative to `VECTOR(buses = 1)` too, though they share no key.
    fn add(&mut self, new: Vec<Alternative>) -> Result<(), String> {
        let known = names(&new);
        let is_off = |it: &[Alternative]| it.iter().any(Alternative::turns_off);
        let same = self.dimensions.iter().position(|old| !names(old).is_disjoint(&known)).or_else(|| {
            let is_rival = |old: &Vec<_>| (is_off(old) && names(old).len() == 1) || is_off(&new);
            self.dimensions.iter().position(|old| old[0].directive() == new[0].directive() && is_rival(old))
        });
        let old = same.map_or_else(Vec::new, |same| self.dimensions.remove(same));
        let (mut all, mut seen) = (join([Ok(old), Ok(new)])?, FxHashSet::default());
        all.retain(|alternative| seen.insert(BTreeSet::from_iter(alternative.settings.iter().map(Setting::normal))));
        self.dimensions.insert(same.unwrap_or(self.dimensions.len()), all);
        Ok(())
    }

    fn has(&self, name: &str) -> bool {
        self.dimensions.iter().any(|dimension| dimension[0].settings[0].name == name)
    }

    /// Whether `--processors` is to resize the program's own topology, which [`Grid::use_family`] then names.
    pub fn lacks_family(&self) -> bool {
        self.has(settings::PROCESSORS) && !self.has(ARCH)
    }

    pub fn use_family(&mut self, name: &str) {
        self.dimensions.insert(0, vec![Alternative::new(ARCH, name, Effect::Family(name.to_owned()))]);
    }

    /// In the order of a table: the topology changes slowest, and the number of processors fastest.
    pub fn plans(mut self) -> Result<Vec<Plan>, String> {
        self.check_families()?;
        self.dimensions.sort_by_key(|dimension| dimension[0].settings[0].name != ARCH);
        let mut plans = Vec::from_iter(cross(&self.dimensions)?.into_iter().map(|choice| self.plan(choice)));
        // Reports tell values apart by their text, so each is written everywhere as it was first.
        let mut spellings = FxHashMap::default();
        for setting in plans.iter_mut().flat_map(|plan| &mut plan.settings) {
            *setting = spellings.entry(setting.normal()).or_insert_with(|| setting.clone()).clone();
        }
        let mut seen = FxHashSet::default();
        plans.retain(|plan| seen.insert(plan.identity()));
        Ok(plans)
    }

    fn check_families(&self) -> Result<(), String> {
        let families = self.dimensions.iter().flatten().filter_map(|it| match &it.effect {
            Effect::Family(name) => Some(name),
            _ => None,
        });
        for name in families.clone() {
            if Family::named(&name.to_uppercase()).is_none() {
                let meant = nearest(name, FAMILIES.iter().map(|family| family.name));
                let help = meant.map(|meant| format!("; did you mean `{}`?", meant.to_lowercase()));
                return Err(format!("there is no topology `{name}`{}", help.unwrap_or_default()));
            } else if !self.has(settings::PROCESSORS) {
                return Err(format!("`{name}` has no size; write --arch '{name}(2..4)', or add --processors 4,16"));
            }
        }
        match self.has(settings::PROCESSORS) && families.count() == 0 {
            true => Err("--processors gives the sizes, so --arch takes bare names, as in --arch ring,mesh2".to_owned()),
            false => Ok(()),
        }
    }

    fn plan(&self, mut choice: Vec<&Alternative>) -> Plan {
        // What is turned off has no parameters, and a topology with a size of its own needs no other.
        let off = Vec::from_iter(choice.iter().filter(|it| it.turns_off()).map(|it| it.directive()));
        let family = choice.iter().find_map(|it| if let Effect::Family(name) = &it.effect { Some(name) } else { None });
        choice.retain(|it| match it.effect {
            Effect::Processors(_) => family.is_some(),
            _ => it.turns_off() || !off.contains(&it.directive()),
        });
        let mut settings = Vec::from_iter(choice.iter().flat_map(|it| it.settings.clone()));
        let mut options = Options { ignore_directives: self.ignore_directives, ..Options::default() };
        for alternative in choice {
            match (&alternative.effect, family) {
                (Effect::Directive(option, text), _) => options.directives.push((option.clone(), text.clone())),
                (Effect::Definition(text), _) => options.definitions.push(text.clone()),
                (&Effect::Processors(count), Some(name)) => {
                    let Some(size) = size_for(name, count) else {
                        return Plan { settings, options: Err(format!("no {name} has {count} processors")) };
                    };
                    settings[0].value = format!("{name}({size})");
                    options.directives.push(("--arch".to_owned(), format!("ARCHITECTURE {name}({size})")));
                }
                _ => {}
            }
        }
        Plan { settings, options: Ok(options) }
    }
}

fn names(alternatives: &[Alternative]) -> FxHashSet<String> {
    alternatives.iter().flat_map(|it| &it.settings).map(|setting| setting.name.clone()).collect()
}

/// The n for which `family(n)` has just so many processors.
fn size_for(family: &str, processors: u64) -> Option<u64> {
    let size = match Family::named(&family.to_uppercase())?.count {
        _ if !(1..=limits::PROCESSORS).contains(&processors) => return None,
        Count::TwoToTheN => return processors.is_power_of_two().then(|| processors.ilog2().into()),
        Count::Power(power) => (num_integer::nth_root(processors, power), power),
    };
    (size.0.pow(size.1) == processors).then_some(size.0)
}

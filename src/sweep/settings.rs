//! What one option of a sweep stands for: several options of `mpas run`.

use super::values::{self, cross, join, split};
use crate::machine::description::is_directive;

/// A value at one point, under a name such as `arch`, `delay`, `cache.size` or that of a CONST.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    pub name: String,
    pub value: String,
}

impl Setting {
    /// The same for all ways to write it.
    pub(super) fn normal(&self) -> Setting {
        Setting { name: self.name.clone(), value: values::normal(&self.value) }
    }
}

pub const ARCH: &str = "arch";
pub const PROCESSORS: &str = "processors";

/// One of the alternatives that an option lists.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// More than one, for a directive with several keys.
    pub settings: Vec<Setting>,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// After the option that gave it.
    Directive(String, String),
    Definition(String),
    /// A topology without a size, which it takes from the number of processors.
    Family(String),
    Processors(u64),
}

impl Alternative {
    pub fn new(name: &str, value: &str, effect: Effect) -> Alternative {
        Alternative { settings: vec![Setting { name: name.to_owned(), value: value.to_owned() }], effect }
    }

    /// `vector`, for `VECTOR(buses = 1)`.
    pub fn directive(&self) -> Option<&str> {
        let name = self.settings[0].name.split('.').next()?;
        matches!(self.effect, Effect::Directive(..)).then(|| name.trim_end_matches(char::is_numeric))
    }

    /// Whether it is `VECTOR OFF` or the like.
    pub fn turns_off(&self) -> bool {
        self.directive() == Some(&self.settings[0].name) && self.settings[0].value.eq_ignore_ascii_case("off")
    }
}

type Alternatives = Result<Vec<Alternative>, String>;

pub fn processors(text: &str) -> Alternatives {
    let alternative = |value: &String| match value.parse() {
        Ok(count) => Ok(Alternative::new(PROCESSORS, value, Effect::Processors(count))),
        Err(_) => Err(format!("`{value}` is no number of processors")),
    };
    values::list(text)?.iter().map(alternative).collect()
}

/// `n=100,200`
pub fn definitions(text: &str) -> Alternatives {
    let (name, list) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let name = name.trim().to_lowercase();
    let is_taken = name == ARCH || name == PROCESSORS || is_directive(&name);
    let title = if is_taken { format!("const.{name}") } else { name.clone() };
    let alternative = |value: &String| Alternative::new(&title, value, Effect::Definition(format!("{name}={value}")));
    Ok(values::list(list)?.iter().map(alternative).collect())
}

/// `DELAY 10,100`, `ARCHITECTURE ring(4,8),mesh2`, or `CACHE(size = 1024,2048, ways = 2)`.
pub fn directives(option: &str, text: &str) -> Alternatives {
    let (name, rest) = first_word(text.trim().trim_end_matches(';'));
    if !is_directive(name) || rest.is_empty() {
        return Ok(vec![Alternative::new(name, rest, Effect::Directive(option.to_owned(), text.to_owned()))]);
    }
    let directive = Directive { option, name };
    join(split(rest, ',').into_iter().map(|member| match first_word(member) {
        (again, member) if again.eq_ignore_ascii_case(name) && !member.is_empty() => directive.member(member),
        _ => directive.member(member),
    }))
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(text.len()));
    (word, rest.trim())
}

/// What is between brackets that hold all of the text.
fn inside(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    let depth = inside.chars().try_fold(0u32, |depth, character| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth.map(|_| inside)
}

struct Directive<'a> {
    option: &'a str,
    name: &'a str,
}

impl Directive<'_> {
    fn member(&self, text: &str) -> Alternatives {
        match inside(text) {
            Some(keys) if split(keys, '=').len() > 1 => self.keys(keys),
            Some(list) => join(split(list, ',').into_iter().map(|value| self.values(value))),
            None if split(text, '=').len() > 1 => self.keys(text),
            None => self.values(text),
        }
    }

    fn values(&self, text: &str) -> Alternatives {
        let effect = |value: &str| Effect::Directive(self.option.to_owned(), format!("{} {value}", self.name));
        let all = |name: &str, values: Vec<String>| {
            values.iter().map(|value| Alternative::new(name, value, effect(value))).collect()
        };
        if !self.name.eq_ignore_ascii_case("ARCHITECTURE") {
            return Ok(all(&self.name.to_lowercase(), values::values(text)?));
        }
        let (family, sizes) = first_word(text);
        match inside(sizes) {
            Some(sizes) => Ok(all(ARCH, values::list(sizes)?.iter().map(|size| format!("{family}({size})")).collect())),
            None if family == text && !text.is_empty() => {
                Ok(vec![Alternative::new(ARCH, family, Effect::Family(family.to_owned()))])
            }
            None => Ok(all(ARCH, values::values(text)?)),
        }
    }

    /// A value that has no key of its own is one more for the key before it.
    fn keys(&self, text: &str) -> Alternatives {
        let (mut keys, mut lists) = (Vec::new(), Vec::<Vec<String>>::new());
        for member in split(text, ',') {
            match (&split(member, '=')[..], lists.last_mut()) {
                (&[value], Some(list)) => *list = join([Ok(std::mem::take(list)), values::values(value)])?,
                (&[.., value], _) => {
                    keys.push(member.split_once('=').map(|(key, _)| key.trim().to_lowercase()));
                    lists.push(values::values(value)?);
                }
                _ => unreachable!("a text has at least one part"),
            }
        }
        // Each level of cache has settings of its own, unless it is the level that is swept.
        let level = keys.iter().zip(&lists).position(|(key, list)| key.as_deref() == Some("level") && list.len() == 1);
        let level = level.filter(|_| keys.len() > 1);
        let number = level.map(|level| lists[level][0].as_str()).filter(|&number| number != "1");
        let prefix = self.name.to_lowercase() + number.unwrap_or("");
        let alternative = |values: Vec<&String>| {
            let (mut settings, mut parts) = (Vec::new(), Vec::new());
            for (place, (key, value)) in keys.iter().zip(values).enumerate() {
                parts.push(key.as_ref().map_or(value.clone(), |key| format!("{key} = {value}")));
                let name = key.as_ref().map_or(prefix.clone(), |key| format!("{prefix}.{key}"));
                settings.extend((Some(place) != level).then(|| Setting { name, value: value.clone() }));
            }
            let text = format!("{}({})", self.name, parts.join(", "));
            Alternative { settings, effect: Effect::Directive(self.option.to_owned(), text) }
        };
        Ok(cross(&lists)?.into_iter().map(alternative).collect())
    }
}

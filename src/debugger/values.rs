//! Values as text: on one line if they fit, and else part by part, with what repeats left out.

use super::identity::Pid;
use super::object::{Location, Object};
use super::run::Run;
use crate::diagnostic::{count, list};
use crate::ir::{Field, FieldList, Record, SET_WORDS, Type, TypeId, Types, Word};
use crate::isa::POINTER_ADDRESS;

const WIDTH: usize = 100;
/// The most lines for one variable.
const LINES: usize = 40;
/// The scalars of an array that share a line. So many equal ones in a row are shown as one.
const ROW: u64 = 10;
/// A longer array of CHAR is not shown as a string.
const CHARACTERS: u64 = 1000;
/// The most values, and the most waiting processes, that are shown of a channel.
const QUEUED: usize = 12;

/// Where the words of a value are.
#[derive(Clone, Copy)]
enum Words<'w> {
    Memory(Word),
    Copy(&'w [Word]),
}

impl Words<'_> {
    fn after(self, words: u64) -> Self {
        match self {
            Words::Memory(address) => Words::Memory(address + words as Word),
            Words::Copy(copy) => Words::Copy(copy.get(words as usize..).unwrap_or_default()),
        }
    }
}

pub struct Printer<'s> {
    pub run: &'s Run<'s>,
    pub types: &'s Types,
}

/// The lines so far, and the first part for which there was no more room.
#[derive(Default)]
struct Page {
    lines: Vec<String>,
    left_out: Option<String>,
}

impl Page {
    fn add(&mut self, name: &str, value: &str) {
        if self.lines.len() < LINES {
            self.lines.push(format!("{name} = {value}\n"));
        } else {
            self.left_out.get_or_insert_with(|| name.to_owned());
        }
    }
}

/// `a[3]` and `4` give `a[3, 4]`. In a slice, the subscript takes the place of the range.
pub fn subscripted(array: &str, subscript: &str) -> String {
    let Some(open) = array.strip_suffix(']') else { return format!("{array}[{subscript}]") };
    match open.rfind(['[', ' ']).map(|at| open.split_at(at + 1)) {
        Some((start, last)) if last.contains("..") => format!("{start}{subscript}]"),
        _ => format!("{open}, {subscript}]"),
    }
}

impl Printer<'_> {
    pub fn show(&self, object: &Object) -> String {
        let (Object { name, ty, location, .. }, mut page) = (object, Page::default());
        match *location {
            // A variant record can forge a pointer to what is smaller than it takes it for.
            Location::Memory(address) if !self.run.runtime().memory().holds(address, self.types.words(*ty)) => {
                page.add(name, "not in the program's memory")
            }
            Location::Memory(address) => self.spread(name, *ty, Words::Memory(address), &mut page),
            _ => self.spread(name, *ty, Words::Copy(self.run.read(object).as_slice()), &mut page),
        }
        let rest =
            page.left_out.map(|next| format!("... and so on from {next}. WRITE can show a part, such as a[10..20].\n"));
        page.lines.into_iter().chain(rest).collect()
    }

    /// Under a relaxed consistency model: the writes of a process to an object that have yet to reach memory.
    pub fn buffered(&self, object: &Object, process: Pid) -> String {
        let Location::Memory(start) = object.location else { return String::new() };
        let words = start..start + self.types.words(object.ty) as Word;
        let buffer = self.run.machine.buffered_writes(process.0);
        match &Vec::from_iter(buffer.iter().filter(|write| words.contains(&write.address)))[..] {
            [] => String::new(),
            [.., last] if self.types.is_scalar(object.ty) => {
                let value = self.types.show_value(object.ty, last.value);
                format!("The {value} that process {process} has written is still in its store buffer.\n")
            }
            writes => {
                format!("Process {process} still has {} to it in its store buffer.\n", count(writes.len(), "write"))
            }
        }
    }

    fn word(&self, words: Words, offset: u64) -> Word {
        match words.after(offset) {
            Words::Memory(address) => self.run.runtime().memory().load(address),
            Words::Copy(copy) => copy.first().copied().unwrap_or(0),
        }
    }

    /// On one line if it fits, and else part by part.
    fn spread(&self, name: &str, ty: TypeId, words: Words, page: &mut Page) {
        match (&self.types[ty], words) {
            _ if page.left_out.is_some() => {}
            (&Type::Channel(element), Words::Memory(address)) => self.channel(name, element, address, page),
            _ if let Some(text) = self.inline(ty, words, WIDTH.saturating_sub(name.len() + 3)) => page.add(name, &text),
            (&Type::Array { index, element }, _) => self.array(name, index, element, words, page),
            (Type::Record(record), _) => {
                for field in self.fields(record, &record.shape, words) {
                    self.spread(&format!("{name}.{}", field.name), field.ty, words.after(field.offset), page);
                }
            }
            _ => unreachable!("any other value has no parts"),
        }
    }

    /// On one line. An array or a record has to fit into so many columns.
    fn inline(&self, ty: TypeId, words: Words, room: usize) -> Option<String> {
        let (types, first) = (self.types, self.word(words, 0));
        let enclose = |parts: &mut dyn Iterator<Item = Option<String>>| {
            let mut text = String::new();
            for part in parts {
                text = Some(text + ", " + &part?).filter(|text| text.len() <= room)?;
            }
            Some(format!("({})", text.get(2..).unwrap_or_default()))
        };
        Some(match &types[ty] {
            Type::Array { .. } if let Some(string) = self.string(ty, words) => string,
            &Type::Array { element, .. } => {
                let offsets = (0..types.words(ty)).step_by(types.words(element) as usize);
                enclose(&mut offsets.map(|offset| self.inline(element, words.after(offset), room)))?
            }
            Type::Record(record) => {
                let value = |field: &Field| self.inline(field.ty, words.after(field.offset), room);
                let fields = self.fields(record, &record.shape, words);
                enclose(&mut fields.into_iter().map(|field| Some(format!("{}: {}", field.name, value(field)?))))?
            }
            Type::Channel(_) if matches!(words, Words::Memory(_)) => return None,
            &Type::Set(element) => self.set(element, words),
            Type::Pointer(_) if first != 0 => {
                let memory = self.run.runtime().memory();
                let place = (first & POINTER_ADDRESS).wrapping_sub(memory.heap.start as Word);
                format!("@{place}{}", if memory.follow(first).is_some() { "" } else { " (disposed)" })
            }
            Type::Spinlock if first == 0 => "unlocked".to_owned(),
            Type::Spinlock => format!("locked by process {}", first.wrapping_sub(1)),
            Type::File(_) | Type::Text => if first == 0 { "a file, not opened yet" } else { "an open file" }.to_owned(),
            Type::Routine(_) => format!("a {}", types.show(ty)),
            _ => types.show_value(ty, first),
        })
    }

    /// An array of CHAR that holds text, and after that perhaps what has never been set.
    fn string(&self, ty: TypeId, words: Words) -> Option<String> {
        let length = Some(self.types.words(ty)).filter(|&length| self.types.is_string(ty) && length <= CHARACTERS)?;
        let bytes: Option<Vec<u8>> = (0..length).map(|at| u8::try_from(self.word(words, at)).ok()).collect();
        let whole = String::from_utf8(bytes?).ok()?;
        let text = Some(whole.trim_end_matches('\0')).filter(|text| !text.contains(char::is_control))?;
        let unset = (text.len() < whole.len()).then(|| format!(" and {} CHR(0)", whole.len() - text.len()));
        Some(format!("'{}'{}", text.replace('\'', "''"), unset.unwrap_or_default()))
    }

    fn set(&self, element: TypeId, words: Words) -> String {
        let has = |&member: &Word| self.word(words, member as u64 / 64) >> (member % 64) & 1 == 1;
        let members: Vec<Word> = (0..64 * SET_WORDS as Word).filter(has).collect();
        let show = |member: &Word| self.types.show_value(element, *member);
        let runs = members.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
            [first, _, .., last] => vec![format!("{}..{}", show(first), show(last))],
            _ => run.iter().map(show).collect(),
        });
        format!("[{}]", runs.collect::<Vec<_>>().join(", "))
    }

    /// The fixed fields, and those of the variant that the tag chooses. Without a tag, those of all.
    fn fields<'r>(&self, record: &'r Record, shape: &FieldList, words: Words) -> Vec<&'r Field> {
        let mut fields: Vec<&Field> = shape.fixed.iter().map(|&position| &record.fields[position]).collect();
        if let Some(variants) = &shape.variants {
            let tag = variants.tag.map(|position| self.word(words, fields.push_mut(&record.fields[position]).offset));
            let is_chosen =
                |labels: &[(Word, Word)]| tag.is_none_or(|tag| labels.iter().any(|it| (it.0..=it.1).contains(&tag)));
            let arms = variants.arms.iter().filter(|(labels, _)| is_chosen(labels));
            fields.extend(arms.flat_map(|(_, arm)| self.fields(record, arm, words)));
        }
        fields
    }

    fn array(&self, name: &str, index: TypeId, element: TypeId, words: Words, page: &mut Page) {
        let (types, size) = (self.types, self.types.words(element));
        let (low, high) = types.range(index).expect("an index is an ordinal");
        let (length, at) = (high.abs_diff(low) + 1, |position: u64| words.after(position * size));
        let part = |first: u64, count: u64| {
            let [from, to] = [first, first + count - 1].map(|it| types.show_value(index, low + it as Word));
            subscripted(name, &if count == 1 { from } else { format!("{from}..{to}") })
        };
        // The word of a channel says nothing of what is in it, unless it is 0.
        let is_plain = types.resource(element).is_none();
        let is_same = |a, b| {
            (0..size).all(|it| self.word(at(a), it) == self.word(at(b), it) && (is_plain || self.word(at(a), it) == 0))
        };
        let run_from = |first: u64| 1 + (first + 1..length).take_while(|&next| is_same(first, next)).count() as u64;
        let mut position = 0;
        while position < length && page.left_out.is_none() {
            let mut taken = run_from(position);
            if taken >= ROW || !types.is_scalar(element) {
                let first = part(position, 1);
                match self.inline(element, at(position), WIDTH.saturating_sub(first.len() + 20)) {
                    Some(text) if taken > 1 => page.add(&part(position, taken), &format!("all {text}")),
                    _ => {
                        self.spread(&first, element, at(position), page);
                        if taken > 1 {
                            page.add(&part(position + 1, taken - 1), &format!("the same as {first}"));
                        }
                    }
                }
            } else {
                let values = (position..length).take(ROW as usize).filter_map(|it| self.inline(element, at(it), WIDTH));
                let mut row: Vec<String> = values.collect();
                if name.len() + row.iter().map(|value| value.len() + 2).sum::<usize>() > WIDTH - 10 {
                    row.truncate(ROW as usize / 2);
                }
                taken = row.len() as u64;
                page.add(&part(position, taken), &row.join(", "));
            }
            position += taken;
        }
    }

    fn channel(&self, name: &str, element: TypeId, address: Word, page: &mut Page) {
        let (runtime, contents) = (self.run.runtime(), self.run.runtime().contents_of(address));
        let home = runtime.channel_home(address).map(|home| format!(" on processor {home}")).unwrap_or_default();
        let mut summary = match (contents.arrived.len(), contents.in_flight.len()) {
            (0, 0) => format!("an empty channel{home}"),
            (0, in_flight) => format!("an empty channel{home}, with {} in flight", count(in_flight, "value")),
            (arrived, 0) => format!("a channel{home} with {}", count(arrived, "value")),
            (arrived, in_flight) => {
                format!("a channel{home} with {}, and {in_flight} in flight", count(arrived, "value"))
            }
        };
        let more = |all: usize| (all > QUEUED).then(|| format!("{} more", all - QUEUED));
        let waiting = contents.receivers.iter().take(QUEUED).map(u64::to_string).chain(more(contents.receivers.len()));
        match &Vec::from_iter(waiting)[..] {
            [] => {}
            [one] => summary += &format!("; process {one} waits for it"),
            all => summary += &format!("; processes {} wait for it", list(all, "and")),
        }
        let mut values = Page::default();
        for (position, value) in (1..).zip(&contents.arrived).take(QUEUED) {
            self.spread(&format!("  value {position}"), element, Words::Copy(value), &mut values);
        }
        let more = |all| more(all).map(|more| format!("  and {more}\n"));
        values.lines.extend(more(contents.arrived.len()));
        for value in contents.in_flight.iter().take(QUEUED) {
            let name = format!("  in flight from processor {} since time {}: value", value.from, value.sent);
            self.spread(&name, element, Words::Copy(value.words), &mut values);
        }
        values.lines.extend(more(contents.in_flight.len()).or(values.left_out.map(|_| "  and so on\n".to_owned())));
        page.add(name, &summary);
        if page.left_out.is_none() {
            page.lines.extend(values.lines);
        }
    }
}

//! A run in the JSON of Chrome's trace events, which Perfetto opens. A time unit is shown as a microsecond.

use super::record::{Record, name_of};
use crate::machine::Time;
use crate::machine::timeline::{Interval, Moment, State, Transfer};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::io::{self, Write};

/// A trace of nothing.
pub const EMPTY: &str = "{\"traceEvents\":[]}\n";

/// The groups of tracks, which the format calls processes.
const PATH: u64 = 1;
const PROCESSORS: u64 = 2;
const PROCESSES: u64 = 3;
const CHANNELS: u64 = 4;

#[derive(Default, Serialize)]
struct Event<'a> {
    name: &'a str,
    /// `X` for a slice, `C` for a counter's value, and `M` for a track's name.
    ph: char,
    ts: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<Time>,
    pid: u64,
    tid: u64,
    #[serde(flatten)]
    flow: Option<Flow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Argument<'a>>,
}

/// An arrow leads from one slice to another with the same id.
#[derive(Serialize)]
struct Flow {
    bind_id: usize,
    flow_out: bool,
    flow_in: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Argument<'a> {
    Name(&'a str),
    SortIndex(u64),
    Line(usize),
    State(&'a str),
    Values(i64),
}

struct Trace<'a, W> {
    record: Record<'a>,
    out: W,
    is_first: bool,
    /// Where the details end.
    until: Time,
    /// A power of ten. A track's id must be unique, and so ends in its processor's or its process's number.
    ids: u64,
}

pub fn write(record: Record, mut out: impl Write) -> io::Result<()> {
    let highest = record.run.processes.max(record.machine.topology.processors().into());
    let until = record.timeline.details.cut_at.unwrap_or(record.run.parallel_time);
    out.write_all(b"{\"traceEvents\":[\n")?;
    let mut trace = Trace { record, out, is_first: true, until, ids: 10u64.pow(highest.ilog10() + 1) };
    trace.names()?;
    trace.intervals()?;
    trace.transfers()?;
    trace.out.write_all(b"\n]}\n")?;
    trace.out.flush()
}

impl<W: Write> Trace<'_, W> {
    fn put(&mut self, group: u64, track: u64, event: Event) -> io::Result<()> {
        self.out.write_all(if std::mem::take(&mut self.is_first) { b"" } else { b",\n" })?;
        Ok(serde_json::to_writer(&mut self.out, &Event { pid: group, tid: group * self.ids + track, ..event })?)
    }

    fn describe(&mut self, group: u64, track: u64, name: &str, value: Argument) -> io::Result<()> {
        self.put(group, track, Event { name, ph: 'M', args: Some(value), ..Event::default() })
    }

    fn names(&mut self) -> io::Result<()> {
        let groups =
            [(PATH, "Critical path"), (PROCESSORS, "Processors"), (PROCESSES, "Processes"), (CHANNELS, "Channels")];
        for (group, name) in groups {
            self.describe(group, 0, "process_name", Argument::Name(name))?;
            self.describe(group, 0, "process_sort_index", Argument::SortIndex(group))?;
        }
        let timeline = self.record.timeline;
        let path = if timeline.critical_path.is_sampled { "samples of the path" } else { "path" };
        self.describe(PATH, 0, "thread_name", Argument::Name(path))?;
        let processors = timeline.details.lives.iter().map(|life| life.processor);
        for number in std::collections::BTreeSet::from_iter(processors) {
            self.describe(PROCESSORS, number.into(), "thread_name", Argument::Name(&format!("processor {number}")))?;
        }
        for (number, life) in (0..).zip(&timeline.details.lives) {
            let name = match life.parent {
                None => "main program".to_owned(),
                Some(_) => format!("process {number} on {}", life.processor),
            };
            self.describe(PROCESSES, number, "thread_name", Argument::Name(&name))?;
        }
        Ok(())
    }

    fn intervals(&mut self) -> io::Result<()> {
        let Record { timeline, sources, .. } = self.record;
        let words = |state: Option<State>| state.map_or("taking turns", name_of);
        let slice =
            |name, from, to, args| Event { name, ph: 'X', ts: from, dur: Some(to - from), args, ..Event::default() };
        for &Interval { process, state, ref time, span, .. } in &timeline.details.of_processes {
            let line = span.map(|span| Argument::Line(sources.line(span)));
            self.put(PROCESSES, process.unwrap_or(0), slice(words(state), time.start, time.end, line))?;
        }
        for &Interval { process, processor, state, ref time, .. } in &timeline.details.of_processors {
            let name = process.map_or(words(state).to_owned(), |process| format!("process {process}"));
            let event = slice("", time.start, time.end, Some(Argument::State(words(state))));
            self.put(PROCESSORS, processor.into(), Event { name: &name, ..event })?;
        }
        for visit in &timeline.critical_path.visits {
            let name = format!("process {}", visit.process);
            self.put(PATH, 0, Event { name: &name, ..slice("", visit.from, visit.to, None) })?;
        }
        Ok(())
    }

    fn transfers(&mut self) -> io::Result<()> {
        let (record, until, mut changes) = (self.record, self.until, Vec::new());
        for (bind_id, &Transfer { channel, sent, received }) in (1..).zip(&record.timeline.details.transfers) {
            let (name, received) = (record.channel(channel), received.filter(|it| it.time <= until));
            for (end, verb, change) in
                [(Some(sent).filter(|it| it.time <= until), "send", 1), (received, "receive", -1)]
            {
                let Some(Moment { process, time: ts }) = end else { continue };
                let flow = received.map(|_| Flow { bind_id, flow_out: change > 0, flow_in: change < 0 });
                let name = &format!("{verb} {name}");
                self.put(PROCESSES, process, Event { name, ph: 'X', ts, dur: Some(0), flow, ..Event::default() })?;
                changes.push((ts, channel, change));
            }
        }
        changes.sort_by_key(|&(time, ..)| time);
        let (are_few, mut depths) = (record.timeline.channels.singles.is_some(), FxHashMap::<String, i64>::default());
        for (ts, channel, change) in changes {
            let name = if are_few { record.channel(channel) } else { record.variable(channel) };
            let depth = *depths.entry(name.clone()).and_modify(|depth| *depth += change).or_insert(change);
            self.put(
                CHANNELS,
                0,
                Event { name: &name, ph: 'C', ts, args: Some(Argument::Values(depth)), ..Event::default() },
            )?;
        }
        Ok(())
    }
}

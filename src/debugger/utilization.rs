//! UTILIZATION and PROFILE. A run that has not been recorded as they need is made again, up to the same moment.

use super::Reply;
use super::command::Range;
use super::inquiry::{ROWS, table};
use super::motion::Order;
use super::run::{Phase, Run};
use super::session::{Next, Session};
use crate::limits;
use crate::machine::Time;
use crate::machine::timeline::Profile;
use crate::machine::topology::Node;
use crate::report;

pub enum Question {
    Utilization(Option<Range>),
    Profile,
}

impl Question {
    pub fn answer(self, run: &Run) -> String {
        match self {
            Question::Utilization(processors) => utilization(run, processors),
            Question::Profile => chart(run, 0).unwrap_or_default(),
        }
    }
}

pub fn chart(run: &Run, since: Time) -> Option<String> {
    Some(report::profile::chart(run.machine.utilisation()?, since))
}

/// The part of a range that a machine has.
fn within(range: &Range, processors: Node) -> Reply<(Node, Node)> {
    match Node::try_from(*range.start()) {
        Ok(first) if first < processors => Ok((first, (*range.end()).min((processors - 1).into()) as Node)),
        _ => Err(format!("The machine has only the processors 0 to {}.", processors - 1)),
    }
}

impl Session<'_> {
    pub fn utilization(&mut self, processors: Option<Range>, run: &Run) -> Reply<Next> {
        processors.as_ref().map(|range| within(range, run.compiled.machine.topology.processors())).transpose()?;
        if run.machine.now() == 0 {
            return Err("No time has passed yet.".to_owned());
        }
        self.wants_utilization = true;
        let question = Question::Utilization(processors);
        Ok(if run.record.is_some() {
            Next::Say(question.answer(run))
        } else {
            Next::Replay(Order::Revisit(run.bookmark(), question))
        })
    }

    pub fn set_profile(&mut self, wish: Option<(Range, Time)>, run: &Run) -> Reply<Next> {
        let profile = |(range, step): (Range, Time)| -> Reply<Profile> {
            // The next machine may be a larger one.
            within(
                &range,
                self.compiled.machine.topology.processors().max(run.compiled.machine.topology.processors()),
            )?;
            Ok(Profile {
                processors: Some(within(&range, limits::PROCESSORS as Node)?),
                step: Some(step.min(limits::TIME)),
            })
        };
        self.profile = wish.map(profile).transpose()?;
        Ok(match self.profile {
            Some(_) if run.phase != Phase::Unbegun => Next::Replay(Order::Revisit(run.bookmark(), Question::Profile)),
            _ => Next::Say(format!("The profile is {}.\n", self.describe_profile())),
        })
    }

    pub fn describe_profile(&self) -> String {
        match self.profile {
            Some(Profile { processors: Some((first, last)), step: Some(step) }) => {
                format!("of processors {first} to {last}, every {step} time units")
            }
            _ => "off".to_owned(),
        }
    }
}

fn utilization(run: &Run, range: Option<Range>) -> String {
    let (now, since, mut busy) = (run.machine.now(), run.before.parallel, run.busy());
    busy.retain(|&number, _| range.as_ref().is_none_or(|range| range.contains(&number.into())));
    let lately = |(number, time): (&Node, &Time)| time.saturating_sub(*run.busy_before.get(number).unwrap_or(&0));
    let percent =
        |busy: f64, time: Time| if time == 0 { "-".to_owned() } else { format!("{:.0}%", 100.0 * busy / time as f64) };
    let row = |name: String, all: f64, lately: f64| [name, percent(all, now), percent(lately, now - since)];
    let mean = |times: &mut dyn Iterator<Item = Time>| times.map(|time| time as f64).sum::<f64>() / busy.len() as f64;
    if busy.is_empty() {
        return "None of these processors has been used.\n".to_owned();
    }
    let shown = if range.is_some() { busy.len() } else { ROWS };
    let rows = busy.iter().take(shown).map(|it| row(it.0.to_string(), *it.1 as f64, lately(it) as f64));
    let total = row("Mean".to_owned(), mean(&mut busy.values().copied()), mean(&mut busy.iter().map(lately)));
    let text = table(["Processor", "In all", &format!("Since {since}")], &[0, 1, 2], rows.chain([total]));
    match (busy.keys().nth(shown), busy.keys().next_back()) {
        (Some(next), Some(last)) => {
            format!("{text}The mean is of all {}: UTILIZATION {next}:{last} shows the rest.\n", busy.len())
        }
        _ => text,
    }
}

//! UTILIZATION and PROFILE. A run that has not been recorded as they need is made again, up to the same moment.

use super::Reply;
use super::command::Range;
use super::inquiry::ROWS;
use super::run::{Phase, Run};
use super::session::{Bookmark, Next, Question, Session, Start};
use crate::limits;
use crate::machine::Time;
use crate::machine::timeline::Profile;
use crate::machine::topology::Node;
use crate::report::{self, text::grid};

impl Question {
    pub fn answer(self, run: &Run) -> String {
        match self {
            Question::Utilization(processors) => utilization(run, processors),
            Question::Profile => chart(run, 0),
        }
    }
}

pub fn chart(run: &Run, since: Time) -> String {
    run.machine.utilisation().map(|recorded| report::profile::chart(recorded, since)).unwrap_or_default()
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
        if let Some(range) = &processors {
            within(range, run.compiled.machine.topology.processors())?;
        }
        if run.machine.now() == 0 {
            return Err("No time has passed yet.".to_owned());
        }
        self.settings.wants_utilization = true;
        let question = Question::Utilization(processors);
        Ok(match run.machine.utilisation() {
            Some(_) => Next::Say(question.answer(run)),
            None => Next::Replay(Start::Revisit(Bookmark::of(run), question)),
        })
    }

    pub fn set_profile(&mut self, wish: Option<(Range, Time)>, run: &Run) -> Reply<Next> {
        let [now, next] = [run.compiled, &self.compiled].map(|it| it.machine.topology.processors());
        let profile = |(range, step): (Range, Time)| -> Reply<Profile> {
            within(&range, now.max(next))?;
            // The range is not cut to fit, since a later machine may be larger still.
            let processors = within(&range, limits::PROCESSORS as Node)?;
            Ok(Profile { processors: Some(processors), step: Some(step.min(limits::TIME)) })
        };
        self.settings.profile = wish.map(profile).transpose()?;
        Ok(if self.settings.profile.is_some() && run.phase != Phase::NotStarted {
            Next::Replay(Start::Revisit(Bookmark::of(run), Question::Profile))
        } else {
            Next::Say(format!("The profile is {}.\n", self.settings.describe_profile()))
        })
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
    let headings = ["Processor", "In all", &format!("Since {since}")].map(String::from);
    let text = grid([headings].into_iter().chain(rows).chain([total]), |_| true);
    match (busy.keys().nth(shown), busy.keys().next_back()) {
        (Some(next), Some(last)) => {
            format!("{text}The mean is of all {}: UTILIZATION {next}:{last} shows the rest.\n", busy.len())
        }
        _ => text,
    }
}

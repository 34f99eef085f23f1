//! The commands on the settings as a whole: a directive changes the machine, and DISPLAY lists everything.

use super::Reply;
use super::compiled::Compiled;
use super::run::{Phase, Run};
use super::session::{Next, Session};
use super::trace::Trace;
use crate::machine::description::Description;
use crate::report::{self, diagnostics};
use std::rc::Rc;

impl Session<'_> {
    /// The program is compiled anew, as if the directive were a last `--set`.
    pub fn set_directive(&mut self, directive: &str, run: &Run) -> Reply<Next> {
        let mut options = self.setup.options.clone();
        options.directives.push(("command".to_owned(), directive.to_owned()));
        let compiled = Compiled::new(&self.setup, &options).map_err(|error| error + "The machine stays as it was.")?;
        let start = compiled.sources.all().last().expect("the directive is a source").start;
        let warnings = compiled.warnings.iter().filter(|warning| warning.span.start >= start);
        let mut text: String =
            warnings.map(|it| diagnostics::text(it, &compiled.sources, self.setup.has_colour)).collect();
        text += &changes(&self.compiled.machine, &compiled.machine)
            .unwrap_or_else(|| "The machine is like that already.\n".to_owned());
        (self.setup.options, self.compiled) = (options, Rc::new(compiled));
        Ok(if run.phase == Phase::NotStarted { Next::preview(text) } else { Next::Say(text) })
    }

    pub fn display(&self, run: &Run) -> String {
        let (settings, compiled) = (&self.settings, run.compiled);
        let or_none = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let trace = |it: &Trace| format!("{} on {} of process {}", it.id, it.object.name, it.process);
        let mut text = report::text::table(&[
            ("Breakpoints", or_none(settings.breakpoints.iter().map(|&line| compiled.name_line(line)).collect())),
            ("Traces", or_none(run.traces().live.iter().map(trace).collect())),
            ("Alarm", settings.alarm.map_or("off".to_owned(), |time| format!("at time {time}"))),
            ("Profile", settings.describe_profile()),
            ("Step process", run.step_process().to_string()),
            ("Input", self.input_name()),
            ("Output", self.output_name()),
        ]);
        text.extend(compiled.machine.directives().iter().map(|directive| format!("{directive};\n")));
        text.extend(changes(&compiled.machine, &self.compiled.machine));
        text
    }
}

fn changes(old: &Description, new: &Description) -> Option<String> {
    (new != old).then(|| match &new.directives_from(old)[..] {
        [] => "The machine changes from the next RUN.\n".to_owned(),
        directives => format!("From the next RUN: {}.\n", directives.join("; ")),
    })
}

//! What a sweep's table does not say: the fits, why points have failed, and what looks wrong.

use super::Findings;
use crate::diagnostic::count;
use crate::report::text::printable;
use crate::sweep::fit::{Fit, Law};
use crate::sweep::series::{self, Series};
use crate::sweep::{Failure, PROCESSORS, Point};
use indexmap::IndexMap;

/// How many causes of failure are named before the rest are only counted.
const CAUSES_NAMED: usize = 20;
/// How many characters of an output are quoted.
const QUOTED: usize = 60;

impl Findings<'_> {
    /// Each paragraph after an empty line.
    pub fn remarks(&self) -> String {
        let fit = |(name, words): (&str, String)| match name {
            "" => format!("  {words}\n"),
            _ => format!("  {}: {words}\n", printable(name)),
        };
        let fits: String = self.fitted().into_iter().map(fit).collect();
        let failures: String = self.failures().iter().map(|line| format!("  {line}\n")).collect();
        let notes: String = self.notes().iter().map(|note| format!("note: {note}\n")).collect();
        let paragraphs =
            [(format!("{}:\n", self.fit_title()), fits), ("Failed:\n".to_owned(), failures), (String::new(), notes)];
        paragraphs.iter().filter(|(_, body)| !body.is_empty()).map(|(title, body)| format!("\n{title}{body}")).collect()
    }

    pub fn fit_title(&self) -> &'static str {
        match self.has("/baseline_time") {
            true => "Serial fractions, fitted to the speed-up over the baseline",
            false => "Serial fractions, fitted to the simulator's speed-up",
        }
    }

    /// The name of each series that has fits, with words for them.
    pub fn fitted(&self) -> Vec<(&str, String)> {
        let all = self.scaling.iter().flat_map(|scaling| &scaling.series).zip(&self.fits);
        all.filter(|(_, fits)| !fits.is_empty()).map(|(series, fits)| (&*series.name, describe_all(fits))).collect()
    }

    /// A line for each cause, after the first point that it has struck.
    pub fn failures(&self) -> Vec<String> {
        let mut causes = IndexMap::<(&str, &str), Vec<&Point>>::new();
        for point in self.points {
            for (whose, failure) in [("", &point.failure), ("the baseline of ", &point.baseline_failure)] {
                if let Some(Failure { message, .. }) = failure {
                    causes.entry((whose, message)).or_default().push(point);
                }
            }
        }
        let line = |((whose, message), points): (&(&str, &str), &Vec<&Point>)| {
            let others = match points.len() - 1 {
                0 => String::new(),
                others => format!(" and {}", count(others, "other point")),
            };
            printable(&format!("{whose}{}{others}: {message}", self.name_of(points[0])))
        };
        let rest = (causes.len() > CAUSES_NAMED).then(|| format!("and {} more", causes.len() - CAUSES_NAMED));
        causes.iter().take(CAUSES_NAMED).map(line).chain(rest).collect()
    }

    pub fn notes(&self) -> Vec<String> {
        [self.note_on_outputs(), self.note_on_idleness()].into_iter().flatten().map(|note| printable(&note)).collect()
    }

    fn name_of(&self, point: &Point) -> String {
        let mut names = series::free_names(self.points);
        names.extend(point.processors.is_none().then_some(PROCESSORS));
        Some(series::label(point, &names)).filter(|label| !label.is_empty()).unwrap_or("the point".to_owned())
    }

    fn note_on_outputs(&self) -> Option<String> {
        let first = |number| self.outputs.iter().position(|&it| it == Some(number)).map(|place| &self.points[place]);
        let (one, two, kinds) = (first(1)?, first(2)?, self.outputs.iter().flatten().max()?);
        let example = one.output.difference(&two.output).filter(|_| !self.are_outputs_short()).map(|(line, texts)| {
            let common = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
            let skipped = if common < QUOTED { 0 } else { common - QUOTED / 2 };
            let [a, b] = texts.map(|text| String::from_iter(text.chars().skip(skipped).take(QUOTED)));
            format!(": line {line} has `{}` in #1, and `{}` in #2", a.trim(), b.trim())
        });
        Some(format!("the points print {kinds} different outputs{}", example.unwrap_or_default()))
    }

    /// The commonest mistake: the machine grows, and the program does not know.
    fn note_on_idleness(&self) -> Option<String> {
        let is_stuck = |series: &Series| {
            let points = series.members.iter().map(|&member| &self.points[member]);
            let sizes = Vec::from_iter(points.filter_map(|it| Some((it.processors?, it.figure("/processors_used")?))));
            matches!(sizes[..], [first, .., last] if first.0 < last.0 && first.1 == last.1)
        };
        self.scaling.as_ref()?.series.iter().any(is_stuck).then(|| {
            "the program uses no more processors on a larger machine. If a CONST says how many it uses, sweep that, \
             or tie it to the machine, as in -D p=%PROCESSORS"
                .to_owned()
        })
    }
}

fn describe_all(fits: &[Fit]) -> String {
    // A poor fit at an end of the range means that only a fraction beyond that end would do.
    let are_beyond = |end: f64| fits.iter().all(|fit| fit.serial_fraction == end && !fit.is_good());
    if are_beyond(0.0) {
        "none, since the speed-up is above the number of processors, as vectors or caches can make it".to_owned()
    } else if are_beyond(1.0) {
        "none, since on the whole more processors only make the program slower".to_owned()
    } else {
        Vec::from_iter(fits.iter().map(|fit| describe(fit, fits.len() > 1))).join("; ")
    }
}

fn describe(fit: &Fit, does_problem_grow: bool) -> String {
    let (fraction, percent) = (fit.serial_fraction, fit.percent());
    let quality = match (100.0 * fit.misfit).ceil() {
        off if !fit.is_good() => format!("a poor fit, up to {off}% off"),
        off => format!("fits within {}%", off.max(1.0)),
    };
    match fit.law {
        Law::Gustafson => format!("the problem grows, and by Gustafson's law {percent} ({quality})"),
        Law::Amdahl if does_problem_grow || !fit.is_good() || fraction < 1e-5 => {
            format!("{percent} by Amdahl's law ({quality})")
        }
        Law::Amdahl => {
            format!("{percent} by Amdahl's law ({quality}), for a speed-up of at most {:.1}", 1.0 / fraction)
        }
    }
}

//! The report for people. Each nest is shown as it was written, with a verdict beside each statement;
//! then come the reasons, the evidence, and what runs in the end.

use super::listing::{Listed, listed};
use crate::diagnostic::{count, list};
use crate::report::text::{grid, printable};
use crate::source::{Sources, Span};
use crate::transform::record::{Coverage, Decision, Dependence, Nest, Phrase, Reason, Reference, Test};
use ariadne::{Color, Fmt};
use indexmap::IndexSet;
use std::collections::BTreeSet;

/// Prose is wrapped at this column, and source lines are cut there.
const WIDTH: usize = 100;
/// The most rows in a list of evidence. The JSON has every dependence.
const MOST_ROWS: usize = 12;
/// The most lines of source, or of its result, that are shown for one nest.
const MOST_LINES: usize = 60;

pub fn text(nests: &[Nest], sources: &Sources, colour: bool) -> String {
    let mut page = Page::new(sources, colour);
    nests.iter().for_each(|nest| page.nest(nest));
    let having = |coverage| nests.iter().filter(|nest| nest.coverage() == coverage).count();
    let [full, partial, none] = [Coverage::Full, Coverage::Partial, Coverage::None].map(having);
    page.line(
        0,
        &format!("{}: {full} vector, {partial} partly vector, {none} scalar.", count(nests.len(), "loop nest")),
    );
    page.text
}

/// All that is said of a nest but its code, before and after.
pub fn explanation(nest: &Nest, sources: &Sources) -> String {
    let mut page = Page::new(sources, false);
    page.evidence(nest);
    page.gain(nest);
    page.text.trim_matches('\n').to_owned()
}

/// One nest's part of the report, without colour.
pub fn nest(nest: &Nest, sources: &Sources) -> String {
    let mut page = Page::new(sources, false);
    page.nest(nest);
    page.text
}

pub(super) struct Page<'a> {
    sources: &'a Sources,
    colour: bool,
    pub text: String,
}

impl<'a> Page<'a> {
    pub fn new(sources: &'a Sources, colour: bool) -> Page<'a> {
        Page { sources, colour, text: String::new() }
    }

    fn paint(&self, text: &str, colour: Color) -> String {
        text.fg(self.colour.then_some(colour)).to_string()
    }

    pub fn line(&mut self, indent: usize, text: &str) {
        self.text += format!("{:indent$}{text}", "").trim_end();
        self.text.push('\n');
    }

    /// Prose that hangs from a label. A line breaks between words, but not inside `code`.
    fn paragraph(&mut self, indent: usize, label: &str, prose: &str) {
        let margin = indent + label.chars().count();
        let (mut line, mut in_code) = (format!("{:indent$}{label}", ""), false);
        let breaks = |c: char| {
            in_code ^= c == '`';
            c == ' ' && !in_code
        };
        for word in prose.split(breaks) {
            if line.chars().count() > margin && line.chars().count() + word.chars().count() > WIDTH {
                self.line(0, &std::mem::replace(&mut line, " ".repeat(margin)));
            }
            line = line + word + " ";
        }
        self.line(0, &line);
    }

    pub fn heading(&mut self, title: &str) {
        self.line(0, "");
        self.line(2, &self.paint(title, Color::Cyan));
    }

    fn nest(&mut self, nest: &Nest) {
        let transforms: Vec<String> = nest.transforms().iter().map(ToString::to_string).collect();
        // It is not by its rewrites that a nest is scalar.
        let link = if nest.coverage() == Coverage::None && nest.speedups.is_empty() { "with" } else { "by" };
        let means =
            if transforms.is_empty() { String::new() } else { format!(", {link} {}", list(&transforms, "and")) };
        let verdict = self.verdict(nest.coverage(), "partly vector");
        let verdict = if nest.speedups.is_empty() {
            verdict
        } else {
            format!("{verdict} and {}", self.paint("parallel", Color::Green))
        };
        self.line(0, &format!("{}: {verdict}{means}", self.sources.place(nest.head)));
        self.line(0, "");
        self.listing(nest);
        self.evidence(nest);
        self.result(nest);
        self.gain(nest);
        self.line(0, "");
    }

    fn evidence(&mut self, nest: &Nest) {
        self.reasons(nest);
        self.dependences(&nest.dependences);
        self.independences(nest);
        self.decisions(&nest.decisions);
    }

    fn verdict(&self, coverage: Coverage, partial: &str) -> String {
        match coverage {
            Coverage::Full => self.paint("vector", Color::Green),
            Coverage::Partial => self.paint(partial, Color::Yellow),
            Coverage::None => self.paint("scalar", Color::Red),
        }
    }

    fn listing(&mut self, nest: &Nest) {
        let lines = listed(nest, self.sources);
        let digits = lines.last().map_or(0, |last| last.number.to_string().len());
        for &Listed { number, text, mark } in lines.iter().take(MOST_LINES) {
            let line: String = printable(&text.replace('\t', "  ")).chars().take(WIDTH).collect();
            let mark = mark.map_or(" ".repeat(6), |mark| self.verdict(mark, "partly"));
            self.line(2, &format!("{mark} {number:digits$} │ {line}"));
        }
        self.omitted(lines.len(), MOST_LINES);
    }

    fn omitted(&mut self, total: usize, shown: usize) {
        if total > shown {
            self.line(4, &format!("... and {} more", total - shown));
        }
    }

    /// "line 3", or "lines 3, 4 and 7".
    fn lines(&self, statements: &[Span]) -> String {
        let lines: BTreeSet<usize> = statements.iter().map(|&span| self.sources.line(span)).collect();
        let mut numbers: Vec<String> = lines.iter().take(MOST_ROWS).map(ToString::to_string).collect();
        numbers.extend((lines.len() > MOST_ROWS).then(|| format!("{} more", lines.len() - MOST_ROWS)));
        format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, list(&numbers, "and"))
    }

    /// Statements that stay scalar for one reason, or on one cycle, are explained together.
    fn reasons(&mut self, nest: &Nest) {
        let is_same = |a: &Reason, b: &Reason| {
            a.summary == b.summary
                && a.cycle.len() == b.cycle.len()
                && a.cycle.iter().all(|link| b.cycle.contains(link))
        };
        let mut groups: Vec<(&Reason, Vec<Span>)> = Vec::new();
        for verdict in nest.verdicts.iter().filter(|verdict| !verdict.is_vector) {
            match groups.iter_mut().take(MOST_ROWS).find(|(reason, _)| is_same(reason, &verdict.reason)) {
                Some((_, statements)) => statements.push(verdict.statement),
                None => groups.push((&verdict.reason, vec![verdict.statement])),
            }
        }
        for (reason, statements) in groups.iter().take(MOST_ROWS) {
            let lines = self.lines(statements);
            self.heading(&format!("What keeps {lines} scalar"));
            let of_each = reason.summary.strip_prefix("it ").filter(|_| lines.starts_with("lines"));
            self.paragraph(4, "", &sentence(&of_each.map_or(reason.summary.clone(), |rest| format!("each {rest}"))));
            for link in reason.cycle.iter().take(MOST_ROWS) {
                let (from, to) = (self.sources.line(link.from), self.sources.line(link.to));
                self.paragraph(6, &format!("{from} → {to}  {:6}  ", link.kind), &link.example);
            }
            self.omitted(reason.cycle.len(), MOST_ROWS);
            reason.help.iter().for_each(|help| self.paragraph(4, "Help: ", &format!("{help}.")));
        }
        self.omitted(groups.len(), MOST_ROWS);
    }

    fn reference(&self, reference: &Reference) -> String {
        format!("{}: {}", self.sources.line(reference.statement), reference.text)
    }

    fn dependences(&mut self, dependences: &[Dependence]) {
        if dependences.is_empty() {
            return;
        }
        self.heading("Dependences");
        let tuple = |parts: Vec<String>| format!("({})", parts.join(", "));
        let row = |it: &Dependence| {
            [
                it.kind.to_string(),
                self.reference(&it.source),
                self.reference(&it.sink),
                tuple(it.direction.iter().map(char::to_string).collect()),
                tuple(it.distance.iter().map(|it| it.map_or("*".to_owned(), |it| it.to_string())).collect()),
                if it.is_certain { test_name(it.test).to_owned() } else { "assumed".to_owned() },
            ]
        };
        let header = ["kind", "from", "to", "direction", "distance", "test"].map(str::to_owned);
        // Two uses of a variable on one line would give rows that nobody can tell apart.
        let distinct = IndexSet::<_>::from_iter(dependences.iter().map(|it| (row(it), it.example.as_ref())));
        let rows: Vec<_> = [header].into_iter().chain(distinct.iter().take(MOST_ROWS).map(|it| it.0.clone())).collect();
        let first_width = rows.iter().map(|row| row[0].len()).max().unwrap_or(0);
        let examples = [None].into_iter().chain(distinct.iter().map(|it| it.1));
        for (row, example) in aligned(&rows).iter().zip(examples) {
            self.line(4, row);
            example.into_iter().for_each(|example| self.paragraph(6 + first_width, "", example));
        }
        self.omitted(distinct.len(), MOST_ROWS);
    }

    fn independences(&mut self, nest: &Nest) {
        if !nest.independences.is_empty() {
            self.heading("Proved independent");
        }
        for it in nest.independences.iter().take(MOST_ROWS) {
            let (first, second) = (self.reference(&it.first), self.reference(&it.second));
            self.line(4, &format!("{first}  and  {second}, by the {} test:", test_name(it.test)));
            self.paragraph(6, "", &it.arithmetic);
        }
        if nest.independences.len() > MOST_ROWS {
            self.line(4, "... and more");
        }
    }

    pub fn decisions(&mut self, decisions: &[Decision]) {
        if !decisions.is_empty() {
            self.heading("Transformations");
        }
        for it in decisions {
            let label = if it.is_applied { "applied  " } else { "refused  " };
            let spell = |phrase: &Phrase| match phrase {
                Phrase::Words(words) => words.clone(),
                Phrase::Statements(statements) => self.lines(statements),
            };
            let why: String = it.why.iter().map(spell).collect();
            self.paragraph(4, label, &format!("{} at line {}: {why}", it.transform, self.sources.line(it.at)));
        }
    }

    fn result(&mut self, nest: &Nest) {
        if let Some(code) = &nest.result {
            self.heading("Result");
            code.lines().take(MOST_LINES).for_each(|line| self.line(4, line));
            self.omitted(code.lines().count(), MOST_LINES);
        }
    }

    fn gain(&mut self, nest: &Nest) {
        if !nest.gains.is_empty() || !nest.parallel.is_empty() || !nest.speedups.is_empty() {
            self.heading("Expected gain");
        }
        if !nest.figures.is_empty() {
            let shown = &nest.figures[..nest.figures.len().min(MOST_ROWS)];
            super::figures::lines(shown, self.sources).iter().for_each(|line| self.line(4, line));
            self.omitted(nest.figures.len(), MOST_ROWS);
        }
        for gain in nest.gains.iter().take(if nest.figures.is_empty() { MOST_ROWS } else { 0 }) {
            let (line, iterations) = (self.sources.line(gain.at), gain.iterations);
            let speed = match gain.speedup {
                speedup if speedup < 1.5 => "little or no faster than".to_owned(),
                speedup => format!("about {speedup:.0} times as fast as"),
            };
            let length = format!("{} {iterations} iterations", if gain.is_guessed { "given" } else { "over its" });
            self.line(4, &format!("The vector loop at line {line} is {speed} scalar code, {length}."));
        }
        for it in nest.speedups.iter().take(MOST_ROWS) {
            let team = count(it.workers as usize, if it.is_threads { "thread" } else { "processor" });
            let given = match it.iterations {
                Some(_) if it.is_threads => ", if it turns out long enough".to_owned(),
                Some(iterations) => format!(", given {iterations} iterations"),
                None => String::new(),
            };
            let (line, digits) = (self.sources.line(it.at), usize::from(it.speedup < 10.0));
            self.paragraph(
                4,
                "",
                &format!("The loop at line {line} runs about {:.digits$} times as fast on {team}{given}.", it.speedup),
            );
        }
        let mut parallel: Vec<&str> = nest.parallel.iter().map(|index| &**index).collect();
        parallel.sort_unstable();
        parallel.dedup();
        if !parallel.is_empty() && nest.speedups.is_empty() {
            let indices = list(&parallel, "or");
            self.paragraph(
                4,
                "",
                &format!("A loop over {indices} carries no dependence, so it could run in parallel."),
            );
        }
    }
}

/// The rows of a table, with its columns under one another.
pub fn aligned<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    grid(rows, |_| false).lines().map(str::to_owned).collect()
}

fn test_name(test: Test) -> &'static str {
    match test {
        Test::Ziv => "ZIV",
        Test::Siv => "SIV",
        Test::Gcd => "GCD",
        Test::Bounds => "bounds",
        Test::Exact => "exact",
    }
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).chain(['.']).collect()
}

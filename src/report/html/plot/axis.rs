//! An axis: the range that it shows, its ticks, and the pixel of each value.

use super::{FONT, width_of};

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// It reaches at least this far, whatever the values.
    pub reach: Option<f64>,
}

#[derive(Clone, PartialEq)]
pub enum Scale {
    /// From zero.
    Linear,
    Log,
    /// The values are 0, 1 and so on, and stand for these.
    Names(Vec<String>),
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Axis {
        Axis { label: label.into(), scale, reach: None }
    }

    pub fn linear(label: impl Into<String>) -> Axis {
        Axis::new(label, Scale::Linear)
    }

    pub fn up_to(self, reach: f64) -> Axis {
        Axis { reach: Some(reach), ..self }
    }

    /// `Processors: 16`
    pub(super) fn reading(&self, value: f64) -> String {
        match &self.scale {
            Scale::Names(names) => format!("{}: {}", self.label, names[value as usize]),
            _ => format!("{}: {}", self.label, (value * 1e3).round() / 1e3),
        }
    }

    fn stretch(&self, value: f64) -> f64 {
        if self.scale == Scale::Log { value.log2() } else { value }
    }

    /// The values that it can show, in order and each once.
    fn shown(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut values = Vec::from_iter(values.chain(self.reach).filter(|&value| self.stretch(value).is_finite()));
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    /// The lowest and the highest value to make room for, which are never the same.
    fn range(&self, values: &[f64]) -> (f64, f64) {
        let (low, high) = (*values.first().unwrap_or(&1.0), *values.last().unwrap_or(&1.0));
        match &self.scale {
            Scale::Linear if low >= 0.0 && high == 0.0 => (0.0, 1.0),
            Scale::Linear => (low.min(0.0), high.max(0.0)),
            Scale::Log if low == high => (low / 2.0, high * 2.0),
            Scale::Log => (low, high),
            Scale::Names(names) => (-0.5, names.len().max(1) as f64 - 0.5),
        }
    }

    /// Round values, about `count` steps from one at or below `low` to one at or above `high`.
    fn round_values(&self, (low, high): (f64, f64), count: f64, are_whole: bool) -> Vec<f64> {
        let steps = |low: f64, high: f64, step: f64| {
            // A value that is a pixel beyond a tick does not deserve another.
            let slack = (high - low) / step / 300.0;
            ((low / step + slack).floor() as i64..=(high / step - slack).ceil() as i64).map(move |it| it as f64 * step)
        };
        match &self.scale {
            Scale::Names(names) => (0..names.len()).map(|it| it as f64).collect(),
            Scale::Linear => {
                let least = ((high - low) / count).max(if are_whole { 1.0 } else { 0.0 });
                let mut round = [1.0, 2.0, 5.0, 10.0].into_iter().map(|it| it * 10f64.powf(least.log10().floor()));
                steps(low, high, round.find(|&step| step >= least).unwrap_or(least)).collect()
            }
            // Small numbers are mostly processors and speed-ups, which double.
            Scale::Log if low >= 1.0 / 16.0 && high <= 4096.0 && high / low <= (count + 2.0).exp2() => {
                steps(low.log2(), high.log2(), 1.0).map(f64::exp2).collect()
            }
            Scale::Log if high / low > 1e3 => {
                let decades = ((high / low).log10() / count).ceil();
                steps(low.log10(), high.log10(), decades).map(|it| 10f64.powf(it)).collect()
            }
            Scale::Log => {
                let decades = steps(low.log10(), high.log10(), 1.0).map(|it| 10f64.powf(it));
                let round = Vec::from_iter(decades.flat_map(|decade| [decade, 2.0 * decade, 5.0 * decade]));
                let first = round.iter().rposition(|&it| it <= low).unwrap_or(0);
                round[first..=round.iter().position(|&it| it >= high).unwrap_or(round.len() - 1)].to_vec()
            }
        }
    }
}

pub struct Tick {
    pub pixel: f64,
    pub label: String,
}

/// An axis that has been given its values and its place.
pub struct Ruler<'a> {
    axis: &'a Axis,
    range: (f64, f64),
    pixels: (f64, f64),
    pub ticks: Vec<Tick>,
}

impl<'a> Ruler<'a> {
    /// One that ends at round values.
    pub fn upright(axis: &'a Axis, values: impl Iterator<Item = f64>, bottom: f64, top: f64) -> Ruler<'a> {
        let values = axis.shown(values);
        let count = ((bottom - top) / (2.75 * FONT)).max(2.0);
        let round = axis.round_values(axis.range(&values), count, are_whole(&values));
        Ruler::new(axis, axis.range(&round), (bottom, top), &round, |_| FONT)
    }

    /// One that ends where its values do. On a logarithmic scale, a few values are their own ticks.
    pub fn level(axis: &'a Axis, values: impl Iterator<Item = f64>, left: f64, right: f64) -> Ruler<'a> {
        let values = axis.shown(values);
        let (range, count) = (axis.range(&values), ((right - left) / (4.0 * FONT)).clamp(2.0, 12.0));
        let ticks = match axis.scale {
            Scale::Log if values.len() <= 25 => values,
            _ => axis.round_values(range, count, are_whole(&values)),
        };
        Ruler::new(axis, range, (left, right), &ticks, width_of)
    }

    /// Leaves out the ticks that lie outside the range, or whose labels would touch the last one's.
    fn new(axis: &'a Axis, range: (f64, f64), pixels: (f64, f64), at: &[f64], room: fn(&str) -> f64) -> Ruler<'a> {
        let mut ruler = Ruler { axis, range, pixels, ticks: Vec::new() };
        for &value in at.iter().filter(|&&value| range.0 <= value && value <= range.1) {
            let Some(pixel) = ruler.pixel(value) else { continue };
            let label =
                if let Scale::Names(names) = &axis.scale { names[value as usize].clone() } else { short(value) };
            let is_clear = |last: &Tick| (pixel - last.pixel).abs() >= (room(&label) + room(&last.label)) / 2.0 + 4.0;
            if ruler.ticks.last().is_none_or(is_clear) {
                ruler.ticks.push(Tick { pixel, label });
            }
        }
        ruler
    }

    /// The pixel of its lowest value.
    pub fn start(&self) -> f64 {
        self.pixels.0
    }

    /// Whether a value is between its ends, give or take a few pixels.
    pub(super) fn holds(&self, value: f64) -> bool {
        let (middle, length) = ((self.pixels.0 + self.pixels.1) / 2.0, (self.pixels.1 - self.pixels.0).abs());
        self.pixel(value).is_some_and(|pixel| (pixel - middle).abs() <= length / 2.0 + 2.0)
    }

    /// To a tenth, which keeps a page small.
    pub fn pixel(&self, value: f64) -> Option<f64> {
        let [value, low, high] = [value, self.range.0, self.range.1].map(|it| self.axis.stretch(it));
        let pixel = self.pixels.0 + (value - low) / (high - low) * (self.pixels.1 - self.pixels.0);
        pixel.is_finite().then(|| (pixel * 10.0).round() / 10.0)
    }
}

fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}

/// `0.25`, `4096`, `20k`, `32768`, `1.5M`: with a prefix only where that loses no digit.
fn short(value: f64) -> String {
    let tidy = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    let prefixes = [(1e18, "E"), (1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match prefixes.into_iter().find(|&(unit, _)| value.abs() >= f64::max(unit, 1e4)) {
        _ if value != 0.0 && !(1e-4..1e21).contains(&value.abs()) => format!("{:e}", tidy(value)),
        Some((unit, prefix)) if tidy(value / unit * 100.0).fract() == 0.0 => format!("{}{prefix}", tidy(value / unit)),
        _ => tidy(value).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ruler: Ruler) -> String {
        Vec::from_iter(ruler.ticks.into_iter().map(|tick| tick.label)).join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let upright =
            |scale, values: &[f64]| labels(Ruler::upright(&Axis::new("", scale), values.iter().copied(), 350.0, 14.0));
        assert_eq!(upright(Scale::Linear, &[0.1, 0.7]), "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7");
        assert_eq!(upright(Scale::Linear, &[1.0, 3.0]), "0 1 2 3");
        assert_eq!(upright(Scale::Linear, &[2.2e6]), "0 500k 1M 1.5M 2M 2.5M");
        assert_eq!(upright(Scale::Linear, &[f64::NAN]), "0 1");
        assert_eq!(upright(Scale::Log, &[0.0, 0.9, 57.0]), "0.5 1 2 4 8 16 32 64");
        assert_eq!(upright(Scale::Log, &[7e3, 1.5e5]), "5000 10k 20k 50k 100k 200k");
        assert_eq!(upright(Scale::Log, &[30.0, 2e6]), "10 100 1000 10k 100k 1M 10M");
    }

    #[test]
    fn labels_do_not_touch() {
        let (axis, sizes) = (Axis::new("", Scale::Log), [1.0, 32768.0, 32769.0]);
        assert_eq!(labels(Ruler::level(&axis, sizes.into_iter(), 60.0, 600.0)), "1 32768");
    }
}

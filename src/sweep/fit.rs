//! The serial fraction that best explains a series' speed-ups, by Amdahl's law and by Gustafson's.

use super::Point;
use super::series::Series;

/// A problem has grown if one processor takes so many times as long for it. Less may be only more overhead.
const GROWTH: f64 = 1.2;
/// A law that is further than this from some point does not explain the series.
const POOR_FIT: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Law {
    /// The fraction is of the time on one processor, for a problem of one size.
    Amdahl,
    /// The fraction is of the time on all processors, for a problem that grows with them.
    Gustafson,
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub law: Law,
    /// From 0 to 1.
    pub serial_fraction: f64,
    /// How far the law is from the point that it explains worst, as a share of that speed-up.
    pub misfit: f64,
}

impl Fit {
    pub fn is_good(&self) -> bool {
        self.misfit <= POOR_FIT
    }

    pub fn percent(&self) -> String {
        format!("{:.*}%", if self.serial_fraction < 0.01 { 3 } else { 1 }, 100.0 * self.serial_fraction)
    }

    pub fn speedup(&self, processors: f64) -> f64 {
        match self.law {
            Law::Amdahl => 1.0 / (self.serial_fraction + (1.0 - self.serial_fraction) / processors),
            Law::Gustafson => processors - self.serial_fraction * (processors - 1.0),
        }
    }

    /// By least squares, from pairs of p and S. Each law is a line through the origin, with the fraction as its
    /// slope: 1/S - 1/p against 1 - 1/p, or p - S against p - 1. They are scaled so that errors are relative.
    fn new(law: Law, speedups: &[(f64, f64)]) -> Fit {
        let line = speedups.iter().map(|&(p, speedup)| match law {
            Law::Amdahl => (speedup - speedup / p, 1.0 - speedup / p),
            Law::Gustafson => ((p - 1.0) / speedup, p / speedup - 1.0),
        });
        let (products, squares) = line.fold((0.0, 0.0), |sums, (x, y)| (sums.0 + x * y, sums.1 + x * x));
        let fit = Fit { law, serial_fraction: f64::clamp(products / squares, 0.0, 1.0), misfit: 0.0 };
        let misfits = speedups.iter().map(|&(p, speedup)| (fit.speedup(p) / speedup - 1.0).abs());
        Fit { misfit: misfits.fold(0.0, f64::max), ..fit }
    }
}

/// Amdahl's fit, and then Gustafson's if the problem grows; none, without three sizes of machine that have run.
pub fn fits(points: &[Point], series: &Series) -> Vec<Fit> {
    let times = |point: &Point| Some((point.processors? as f64, point.time_alone()?, point.figure("/parallel_time")?));
    let times = series.members.iter().filter_map(|&member| times(&points[member]));
    let times = Vec::from_iter(times.filter(|&(_, alone, together)| alone > 0.0 && together > 0.0));
    let laws = match times[..] {
        [first, _, .., last] if first.0 < last.0 && last.1 > GROWTH * first.1 => &[Law::Amdahl, Law::Gustafson][..],
        [first, _, .., last] if first.0 < last.0 => &[Law::Amdahl],
        _ => &[],
    };
    let speedups = Vec::from_iter(times.iter().map(|&(p, alone, together)| (p, alone / together)));
    laws.iter().map(|&law| Fit::new(law, &speedups)).collect()
}

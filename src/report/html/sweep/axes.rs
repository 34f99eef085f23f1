//! The horizontal axes of a sweep's plots, each with every point's place on it.

use crate::report::html::plot::{Axis, Scale};
use crate::sweep::Point;
use indexmap::IndexSet;

pub fn of_processors(points: &[Point]) -> (Axis, Vec<f64>) {
    let places = Vec::from_iter(points.iter().map(|point| point.processors.map_or(f64::NAN, |it| it as f64)));
    (Axis::new("Processors", scale(points, &places)), places)
}

pub fn of_setting(points: &[Point], name: &str) -> (Axis, Vec<f64>) {
    let values = || points.iter().map(|point| point.setting(name));
    let parse =
        |value: Option<&str>| value.map_or(Some(f64::NAN), |it| it.parse().ok().filter(|it: &f64| it.is_finite()));
    if let Some(places) = values().map(parse).collect::<Option<Vec<f64>>>() {
        return (Axis::new(name, scale(points, &places)), places);
    }
    let finished = points.iter().filter(|point| point.failure.is_none());
    let names: IndexSet<&str> = finished.filter_map(|point| point.setting(name)).collect();
    let place = |value: Option<&str>| value.and_then(|it| names.get_index_of(it)).map_or(f64::NAN, |it| it as f64);
    let places = values().map(place).collect();
    (Axis::new(name, Scale::Names(names.into_iter().map(str::to_owned).collect())), places)
}

/// The places of the points that have finished, in order and each once.
pub fn taken(points: &[Point], places: &[f64]) -> Vec<f64> {
    let finished = points.iter().zip(places).filter(|(point, place)| point.failure.is_none() && place.is_finite());
    let mut places = Vec::from_iter(finished.map(|(_, &place)| place));
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

/// Logarithmic for places that are spread more by factors than by steps.
fn scale(points: &[Point], places: &[f64]) -> Scale {
    let values = taken(points, places);
    match values[..] {
        [low, _, .., high] if low > 0.0 && high >= 8.0 * low => {
            let middle = (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0;
            if middle < 0.4 * (low + high) { Scale::Log } else { Scale::Linear }
        }
        _ => Scale::Linear,
    }
}

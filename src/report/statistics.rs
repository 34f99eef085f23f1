//! The figures that close a run.

use super::text::table;
use super::{memory, rounded, traffic, vector};
use crate::diagnostic::count;
use crate::machine::{self, Baseline, Time};
use crate::run::Statistics;
use crate::source::Sources;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Error,
    Deadlock,
    Limit,
}

/// A run of no time at all is no faster than itself.
pub fn speedup(alone: Time, together: Time) -> f64 {
    if together == 0 { 1.0 } else { alone as f64 / together as f64 }
}

fn baseline_rows(Baseline { time, processors }: Baseline, parallel_time: Time) -> [(&'static str, String); 3] {
    let speedup = speedup(time, parallel_time);
    let team = count(processors as usize, "processor");
    [
        ("Baseline time", time.to_string()),
        ("Baseline speed-up", format!("{speedup:.2}")),
        ("Baseline efficiency", format!("{:.0}% of {team}", 100.0 * speedup / processors as f64)),
    ]
}

fn time(object: &Value, key: &str) -> Time {
    object[key].as_u64().expect("a run on the model has its times")
}

/// Adds to the [`object`] of a run on the model.
pub fn add_efficiency(object: &mut Value, processors: u64) {
    let speedup = speedup(time(object, "sequential_time"), time(object, "parallel_time"));
    object["efficiency"] = rounded(speedup / processors as f64).into();
}

/// The same.
pub fn add_baseline(object: &mut Value, baseline: Baseline) {
    let speedup = speedup(baseline.time, time(object, "parallel_time"));
    object["baseline_time"] = baseline.time.into();
    object["baseline_speedup"] = rounded(speedup).into();
    object["baseline_efficiency"] = rounded(speedup / baseline.processors as f64).into();
}

pub fn text(statistics: &Statistics, sources: &Sources) -> String {
    match statistics {
        Statistics::Model(model) => text_of_model(model, sources),
        Statistics::Host(host) => {
            table(&[("Seconds", format!("{:.3}", host.seconds)), ("Threads used", host.threads_used.to_string())])
        }
    }
}

pub(super) fn text_of_model(model: &machine::Statistics, sources: &Sources) -> String {
    let mut rows = vec![
        ("Sequential time", model.sequential_time.to_string()),
        ("Parallel time", model.parallel_time.to_string()),
        ("Speed-up", format!("{:.2}", speedup(model.sequential_time, model.parallel_time))),
        ("Processors used", model.processors_used.to_string()),
    ];
    rows.extend(model.baseline.iter().flat_map(|&it| baseline_rows(it, model.parallel_time)));
    rows.extend(traffic::rows(model));
    rows.extend(vector::Figures::of(model).iter().flat_map(|it| it.rows()));
    rows.extend(model.memory.iter().flat_map(|figures| memory::rows(figures, model.parallel_time)));
    rows.extend(model.races.as_ref().map(|races| ("Races", races.found.len().to_string())));
    let mut text = table(&rows);
    text.extend(traffic::note(model));
    text.extend(model.memory.as_ref().map(|figures| memory::tables(figures, sources)));
    text
}

pub fn json(statistics: &Statistics, status: Status, sources: &Sources) -> String {
    format!("{}\n", object(statistics, status, sources))
}

pub fn object(statistics: &Statistics, status: Status, sources: &Sources) -> Value {
    match statistics {
        Statistics::Model(model) => object_of_model(model, status, sources),
        Statistics::Host(host) => json!({
            "status": status,
            "seconds": host.seconds,
            "threads_used": host.threads_used,
            "processors_used": host.processors_used,
            "processes": host.processes,
        }),
    }
}

fn object_of_model(model: &machine::Statistics, status: Status, sources: &Sources) -> Value {
    let mut object = json!({
        "status": status,
        "sequential_time": model.sequential_time,
        "parallel_time": model.parallel_time,
        "speedup": rounded(speedup(model.sequential_time, model.parallel_time)),
        "processors_used": model.processors_used,
        "processes": model.processes,
        "messages": model.messages,
        "packets": model.packets,
        "network": traffic::json(model),
    });
    if let Some(figures) = vector::Figures::of(model) {
        object["vector"] = json!(figures);
    }
    if let Some(figures) = &model.memory {
        object["memory"] = memory::json(figures, sources);
    }
    if let Some(races) = &model.races {
        object["races"] = races.found.len().into();
        object["races_complete"] = races.is_complete.into();
    }
    if let Some(baseline) = model.baseline {
        add_baseline(&mut object, baseline);
    }
    object
}

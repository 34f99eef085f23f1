//! The machine in force, for `mpas machine`.

use crate::machine::description::Description;
use serde_json::json;

pub fn text(machine: &Description) -> String {
    let topology = &machine.topology;
    let mut rows = vec![("Processors", topology.processors().to_string())];
    if topology.is_multicomputer() {
        let (degree, diameter, mean_distance) = topology.figures();
        rows.push(("Degree", degree.to_string()));
        rows.push(("Diameter", diameter.to_string()));
        rows.push(("Mean distance", format!("{mean_distance:.2}")));
        rows.push(("Bisection", topology.bisection_width().to_string()));
    }
    let directives: String = machine.directives().iter().map(|directive| format!("{directive};\n")).collect();
    format!("{directives}\n{}", super::text::table(&rows))
}

pub fn json(machine: &Description) -> String {
    let topology = &machine.topology;
    let (degree, diameter, mean_distance) = topology.figures();
    let object = json!({
        "architecture": topology.to_string(),
        "processors": topology.processors(),
        "degree": degree,
        "diameter": diameter,
        "mean_distance": mean_distance,
        "bisection_width": topology.bisection_width(),
        "delay": machine.network.wire.is_none().then_some(machine.network.delay),
        "congestion": machine.network.congestion,
        "network": machine.network,
        "timing": machine.timing,
        "variation": machine.variation,
        "vector": machine.vector,
        "caches": machine.caches.levels().collect::<Vec<_>>(),
        "coherence": machine.caches.first().filter(|_| !machine.has_remote_memory()).map(|_| machine.protocol().to_string()),
        "consistency": machine.consistency.to_string(),
    });
    format!("{object}\n")
}

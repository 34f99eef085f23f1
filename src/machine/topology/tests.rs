//! Every route against a breadth-first search of the wiring, which is written here a second time.

use super::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

impl Topology {
    pub fn named(name: &str, size: Word) -> Topology {
        Family::named(name).unwrap().of_size(size).unwrap()
    }

    pub fn links(&self, from: Node, to: Node) -> Vec<Link> {
        self.legs(Route { from, to }).flat_map(|leg| leg.first..leg.first + Link::from(leg.links)).collect()
    }
}

/// The places one link away.
fn neighbours(topology: &Topology, place: Place) -> BTreeSet<Place> {
    let (Topology { name, size, processors, .. }, switch) = (topology, |level, number| Place::Switch { level, number });
    let at_level = |level, number| if level == 0 { Place::Processor(number) } else { switch(level, number) };
    match (*name, place) {
        ("TREE" | "FATTREE", Place::Processor(leaf)) => [switch(1, leaf / 2)].into(),
        ("TREE" | "FATTREE", Place::Switch { level, number }) => {
            let parent = (level < *size).then(|| switch(level + 1, number / 2));
            [0, 1].map(|side| at_level(level - 1, 2 * number + side)).into_iter().chain(parent).collect()
        }
        ("OMEGA", Place::Switch { level, number }) => {
            let output = |line| if level == *size { Place::Processor(line) } else { shuffled(topology, level, line) };
            [2 * number, 2 * number + 1].map(output).into()
        }
        ("OMEGA", _) => BTreeSet::new(),
        (_, Place::Processor(a)) => {
            let gaps =
                |b: u32| (0..3).map(move |axis| [a, b].map(|n| n / size.pow(axis) % size)).map(|[a, b]| a.abs_diff(b));
            let is_joined = |&b: &u32| match *name {
                "LINE" | "MESH2" | "MESH3" => gaps(b).sum::<u32>() == 1,
                "RING" | "TORUS" | "TORUS3" => gaps(b).map(|gap| gap.min(size - gap)).sum::<u32>() == 1,
                "HYPERCUBE" => (a ^ b).count_ones() == 1,
                "STAR" => (a == 0) != (b == 0),
                _ => a != b,
            };
            (0..*processors).filter(is_joined).map(Place::Processor).collect()
        }
        _ => unreachable!("{topology} has no {place}"),
    }
}

/// The switch of an omega network that a line goes to after so many stages.
fn shuffled(topology: &Topology, stages: u32, line: u32) -> Place {
    let rotated = (line << 1 | line >> (topology.size - 1)) % topology.processors;
    Place::Switch { level: stages + 1, number: rotated / 2 }
}

fn search(topology: &Topology, start: Place) -> BTreeMap<Place, usize> {
    let (mut distances, mut pending) = (BTreeMap::from([(start, 0)]), VecDeque::from([start]));
    while let Some(place) = pending.pop_front() {
        for next in neighbours(topology, place) {
            if !distances.contains_key(&next) {
                distances.insert(next, distances[&place] + 1);
                pending.push_back(next);
            }
        }
    }
    distances
}

#[test]
fn every_route_is_a_shortest_path_along_the_wiring() {
    let machines = FAMILIES[1..].iter().flat_map(|family| (1..=7).flat_map(|size| family.of_size(size)));
    for topology in machines.filter(|topology| (2..=64).contains(&topology.processors)) {
        let (nodes, mut lengths, mut degree) = (0..topology.processors, Vec::new(), 0);
        for from in nodes.clone() {
            let start = if topology.name == "OMEGA" { shuffled(&topology, 0, from) } else { Place::Processor(from) };
            let distances = search(&topology, start);
            for to in nodes.clone().filter(|&to| to != from) {
                let links = topology.links(from, to);
                assert_eq!(links.len(), distances[&Place::Processor(to)], "{topology}: {from} to {to}");
                lengths.push(links.len() as u32);
                if topology.name != "BUS" {
                    let end = links.iter().map(|&link| topology.shape.ends(link)).fold(start, |at, [near, far]| {
                        assert!(near == at && distances[&far] == distances[&at] + 1, "{topology}: {from} to {to}");
                        assert!(links.len() > 3 || neighbours(&topology, at).contains(&far));
                        far
                    });
                    assert_eq!(end, Place::Processor(to), "{topology}");
                }
            }
            degree = degree.max(neighbours(&topology, Place::Processor(from)).len() as u32);
        }
        let degree = if matches!(topology.name, "BUS" | "CROSSBAR" | "OMEGA") { 1 } else { degree };
        let (figures, mean) = (topology.figures(), f64::from(lengths.iter().sum::<u32>()) / lengths.len() as f64);
        assert_eq!((figures.0, Some(figures.1)), (degree, lengths.into_iter().max()), "{topology}");
        assert!((figures.2 - mean).abs() < 1e-9, "{topology}");
    }
}

#[test]
fn the_bisection_width_is_that_of_the_best_cut() {
    let is_switched = |name| matches!(name, "SHARED" | "BUS" | "CROSSBAR" | "OMEGA" | "TREE" | "FATTREE");
    let families = FAMILIES.iter().filter(|family| !is_switched(family.name));
    for topology in families.flat_map(|family| (1..=5).flat_map(|size| family.of_size(size))) {
        let nodes @ 2..=16 = topology.processors else { continue };
        let pairs = (0..nodes).flat_map(|a| (0..a).map(move |b| (a, b)));
        let is_link =
            |&(a, b): &(Node, Node)| neighbours(&topology, Place::Processor(a)).contains(&Place::Processor(b));
        let links = Vec::from_iter(pairs.filter(is_link));
        let halves = (0..1u32 << nodes).filter(|half| half.count_ones() == nodes / 2);
        let cuts = halves.map(|half| links.iter().filter(|&&(a, b)| (half >> a ^ half >> b) & 1 == 1).count() as u64);
        assert_eq!(Some(topology.bisection_width()), cuts.min(), "{topology}");
    }
    let widths = ["BUS", "CROSSBAR", "OMEGA", "TREE", "FATTREE"].map(|name| Topology::named(name, 4).bisection_width());
    assert_eq!(widths, [1, 2, 8, 1, 8]);
}

fn stops(name: &str, size: Word, from: Node, to: Node) -> String {
    let topology = Topology::named(name, size);
    let stops: Vec<_> =
        topology.links(from, to).into_iter().map(|link| topology.shape.ends(link)[1].to_string()).collect();
    stops.join(", ")
}

#[test]
fn of_several_shortest_routes_the_manual_names_one() {
    assert_eq!(stops("RING", 8, 1, 6), "0, 7, 6");
    assert_eq!(stops("RING", 8, 1, 5), "2, 3, 4, 5");
    assert_eq!(stops("RING", 8, 5, 1), "4, 3, 2, 1");
    assert_eq!(stops("MESH2", 3, 0, 8), "1, 2, 5, 8");
    assert_eq!(stops("TORUS", 4, 0, 15), "3, 15");
    assert_eq!(stops("MESH3", 2, 7, 0), "6, 4, 0");
    assert_eq!(stops("TORUS3", 3, 0, 26), "2, 8, 26");
    assert_eq!(stops("HYPERCUBE", 4, 0b0101, 0b1000), "4, 0, 8");
    assert_eq!(stops("OMEGA", 3, 2, 6), "switch 2.1, switch 3.3, 6");
    assert_eq!(stops("TREE", 3, 5, 6), "switch 1.2, switch 2.1, switch 1.3, 6");
}

#[test]
fn the_largest_machines_have_routes_too() {
    for (name, size, links) in
        [("RING", 1 << 24, 1), ("LINE", 1 << 24, (1 << 24) - 1), ("TREE", 24, 48), ("OMEGA", 24, 24)]
    {
        assert_eq!(Topology::named(name, size).distance(Route { from: (1 << 24) - 1, to: 0 }), links);
    }
}

#[test]
fn a_fat_tree_carries_any_permutation_without_sharing_a_link() {
    let mut goals = Vec::from_iter(0..32);
    fastrand::Rng::with_seed(1).shuffle(&mut goals);
    let shared = |name| {
        let links = Vec::from_iter((0..).zip(&goals).flat_map(|(from, &to)| Topology::named(name, 5).links(from, to)));
        links.len() - BTreeSet::from_iter(&links).len()
    };
    assert!(shared("FATTREE") == 0 && shared("TREE") > 0);
}

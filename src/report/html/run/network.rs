//! The topology, with its links coloured by load.

use super::curve::Curve;
use super::layout::{Figure, Layout, Point};
use super::percent;
use crate::machine::network::LinkTraffic;
use crate::machine::topology::{Leg, Link, Place, Route, Topology};
use crate::report::html::colour::{GREY, INK, heat};
use crate::report::html::{Length, WIDTH, svg, table, thousands};
use crate::report::record::Record;
use crate::report::traffic;
use maud::{Markup, html};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// The steps of the scale of colours.
const SHADES: u64 = 10;
/// It is logarithmic if the busiest link has more than so many times the median load.
const SKEW: u64 = 15;
/// Up to so many processors are drawn, and up to so many have their unused links drawn too.
const MOST_NODES: u32 = 1024;
const MOST_WIRED: u32 = 256;
/// The lines in one picture. The busiest links come first.
const MOST_LINES: usize = 30_000;
/// With so many pixels to a processor, it gets its number, and the two directions of a link are drawn apart.
const ROOMY: f64 = 30.0;
const LINKS_LISTED: usize = 5;
const UNUSED: &str = "#b4bbc3";

pub fn section(record @ Record { run, timeline, .. }: &Record) -> Option<Markup> {
    let (most, unit) = (timeline.links.first()?.load, traffic::unit(&run.traffic));
    let row = |link: &LinkTraffic| {
        let busy = percent(link.busy_time as f64, run.parallel_time as f64);
        [traffic::name(link.ends), thousands(link.load), busy, thousands(link.waiting_time)]
    };
    let rows = timeline.links.iter().take(LINKS_LISTED).map(row);
    let (layout, load) = (Layout::of(&record.machine.topology), format!("Load in {unit}s"));
    Some(html! {
        p.note {
            "Links used, if each direction counts as one: " (thousands(run.traffic.links_used)) ". "
            @if let Figure::Planes(_) = layout.figure { "A slanting stroke is a link to the next plane. " }
            @if layout.figure == Figure::Crosspoints { "Each sender has a row, and each receiver a column. " }
            @if !is_roomy(&layout, &timeline.links) { "Where links lie on one another, the busiest shows." }
        }
        (picture(record, &layout, most, &load))
        (table(&["Busiest links", &load, "Busy", "Time waited for it"], 1, rows))
        @if let Some(note) = traffic::note(run) { pre.alarm { (note) } }
    })
}

fn is_roomy(layout: &Layout, links: &[LinkTraffic]) -> bool {
    layout.pitch() >= ROOMY && links.len() <= if layout.figure == Figure::Cubes { 64 } else { 1000 }
}

fn picture(record @ Record { machine, timeline, .. }: &Record, layout: &Layout, most: u64, load: &str) -> Markup {
    let (pitch, is_roomy) = (layout.pitch(), is_roomy(layout, &timeline.links));
    let width = match layout.figure {
        Figure::Crosspoints => (0.7 * pitch).max(2.0),
        Figure::Bus => 8.0,
        Figure::Circle if machine.topology.name() == "RING" && !is_roomy => 6.0,
        Figure::Planes(_) => (pitch / 4.0).clamp(1.0, 4.0),
        Figure::Lattice(_) | Figure::Snake(_) if !is_roomy => (pitch / 3.0).clamp(1.5, 5.0),
        _ => (pitch / 14.0).clamp(1.0, 3.5),
    };
    let is_log = most / timeline.links[timeline.links.len() / 2].load > SKEW;
    let stretch = |load: u64| if is_log { libm::log(load as f64) } else { load as f64 };
    let shade_of =
        |link: &LinkTraffic| ((SHADES as f64 * (stretch(link.load) / stretch(most))).ceil() as u64).max(1) - 1;
    // In a tangle, the lightly loaded links give way to the others.
    let is_tangle = matches!(layout.figure, Figure::Cubes | Figure::Stages(_) | Figure::Circle)
        && machine.topology.name() != "RING";
    let least = (pitch / 50.0).clamp(0.2, 1.0);
    let thinned =
        |shade: u64| Length(if is_tangle { least + 3.0 * (shade as f64 / SHADES as f64).powi(2) } else { width });
    let colour = |shade: u64| heat(shade as f64 / (SHADES - 1) as f64);

    let (mut seen, mut drawn) = (FxHashSet::default(), Vec::<&LinkTraffic>::new());
    for link in &timeline.links {
        let mut pixels = layout.line(link.ends).map(|(x, y)| (x as i32, y as i32));
        if !is_roomy {
            pixels.sort();
        }
        drawn.extend((drawn.len() < MOST_LINES && seen.insert(pixels)).then_some(link));
    }
    drawn.reverse();
    let is_directed = is_roomy && !matches!(layout.figure, Figure::Bus | Figure::Crosspoints);
    let aside = if is_directed && !matches!(layout.figure, Figure::Stages(_)) { 0.9 * width } else { 0.0 };
    let content = html! {
        rect width="100%" height="100%" fill="#fff" {}
        path d=(wiring(&machine.topology, layout)) fill="none" stroke=(UNUSED) {}
        g fill="none" stroke-width=(Length(width)) stroke-linecap="round" stroke-linejoin="round" {
            @if is_roomy {
                @for link in &drawn {
                    @let curve = Curve::of(link.ends, layout).shifted(aside);
                    path d={ (curve.path()) @if is_directed { (curve.arrowhead(1.4 * width)) } }
                        stroke=(colour(shade_of(link))) {
                        title { (traffic::name(link.ends)) ": " (thousands(link.load)) }
                    }
                }
            } @else {
                @for alike in drawn.chunk_by(|a, b| shade_of(a) == shade_of(b)) {
                    path d={ @for link in alike { (Curve::of(link.ends, layout).path()) } }
                        stroke=(colour(shade_of(alike[0]))) stroke-width=(thinned(shade_of(alike[0]))) {}
                }
            }
        }
        (nodes(record, layout))
        g transform={ "translate(" (WIDTH / 2.0 - 120.0) " " (Length(layout.height)) ")" } {
            @for shade in 0..SHADES { rect x=(24 * shade) width="24" height="12" fill=(colour(shade)) {} }
            text x="-8" y="11" text-anchor="end" { (load) @if is_log { ", on a logarithmic scale: 1" } @else { ": 0" } }
            text x="248" y="11" { (thousands(most)) }
        }
    };
    svg(WIDTH, layout.height + 20.0, &format!("The links of {}, coloured by load", machine.topology), content)
}

/// All links, used or not, and the wires that are no links.
fn wiring(topology: &Topology, layout: &Layout) -> String {
    let processors = if topology.processors() <= MOST_WIRED { 0..topology.processors() } else { 0..0 };
    let wire = |from: Point, to: Point| Curve::straight(from, to).path();
    let of_processor = |number: u32| {
        let (at, entrance) = (layout.point(Place::Processor(number)), layout.entrance(number).unwrap_or_default());
        let far = layout.line([Place::Processor(processors.end - 1); 2])[0];
        match layout.figure {
            Figure::Bus => wire(at, (at.0, layout.point(Place::Bus).1)),
            Figure::Crosspoints => wire(at, (at.0, far.1)) + &wire(entrance, (far.0, entrance.1)),
            Figure::Stages(_) => {
                wire(entrance, layout.point(Place::Switch { level: 1, number: number % (processors.end / 2) }))
            }
            _ => String::new(),
        }
    };
    let routes = processors.clone().flat_map(|from| processors.clone().map(move |to| Route { from, to }));
    // Every link begins some leg.
    let links: BTreeSet<Link> = routes.flat_map(|route| topology.legs(route)).map(|Leg { first, .. }| first).collect();
    let sorted = |[a, b]: [Place; 2]| [a.min(b), a.max(b)];
    let mut pairs = BTreeSet::from_iter(links.into_iter().map(|link| sorted(topology.shape().ends(link))));
    pairs.retain(|_| layout.figure != Figure::Crosspoints);
    pairs.into_iter().map(|ends| Curve::of(ends, layout).path()).chain(processors.clone().map(of_processor)).collect()
}

fn nodes(Record { machine, timeline, run, .. }: &Record, layout: &Layout) -> Markup {
    let (count, pitch) = (machine.topology.processors(), layout.pitch());
    let radius = (0.3 * pitch).min(15.0).max(if pitch >= 20.0 { 9.0 } else { 0.0 });
    let processors = if count <= MOST_NODES && radius >= 1.5 { 0..count } else { 0..0 };
    let levels = match layout.figure {
        Figure::Stages(_) | Figure::Tree if !processors.is_empty() => 1..count.ilog2() + 1,
        _ => 0..0,
    };
    let switches = levels.flat_map(|level| {
        let count = count >> if layout.figure == Figure::Tree { level } else { 1 };
        (0..count).map(move |number| layout.point(Place::Switch { level, number }))
    });
    let side = 1.3 * radius;
    // Where there is no room for every number, a few show the way.
    let landmarks = match layout.figure {
        _ if radius >= 9.0 => vec![],
        Figure::Circle | Figure::Star => vec![0, count / 4, count / 2, count - count / 4],
        _ => vec![0, count - 1],
    };
    html! {
        @for (x, y) in switches {
            rect x=(Length(x - side / 2.0)) y=(Length(y - side / 2.0)) width=(Length(side)) height=(Length(side))
                fill=(GREY) {}
        }
        g text-anchor="middle" font-size=(Length((1.05 * radius).min(13.0))) {
            @for number in processors {
                @let times = timeline.utilisation.processors.get(&number);
                @let ink = if times.is_some() { INK } else { UNUSED };
                @for (x, y) in [layout.point(Place::Processor(number))].into_iter().chain(layout.entrance(number)) {
                    circle cx=(Length(x)) cy=(Length(y)) r=(Length(radius)) fill="#fff" stroke=(ink) {
                        title {
                            "Processor " (number) ": "
                            (percent(times.map_or(0, |it| it.busy()) as f64, run.parallel_time as f64)) " busy"
                        }
                    }
                    @if radius >= 9.0 {
                        text x=(Length(x)) y=(Length(y + 0.33 * radius)) fill=(ink) pointer-events="none" { (number) }
                    }
                }
            }
        }
        @for number in landmarks {
            @let (x, y) = layout.point(Place::Processor(number));
            @let beyond = if y < layout.height / 2.0 { -10.0 } else { 20.0 };
            text x=(Length(x)) y=(Length(y + beyond)) text-anchor="middle" stroke="#fff" stroke-width="4"
                paint-order="stroke" { (number) }
        }
    }
}

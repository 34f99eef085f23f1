//! The points that belong on one line: those that differ only in what is along the axis.

use super::settings::{ARCH, PROCESSORS};
use super::{Point, swept_names};
use indexmap::IndexMap;

#[derive(Debug)]
pub struct Series {
    /// What sets it apart from the others, such as `ring, delay = 10`.
    pub name: String,
    /// Places in the list of points.
    pub members: Vec<usize>,
}

/// `delay = 10`. A topology speaks for itself.
pub fn label(point: &Point, names: &[&str]) -> String {
    let part = |&name: &&str| {
        point.setting(name).map(|value| if name == ARCH { value.to_owned() } else { format!("{name} = {value}") })
    };
    Vec::from_iter(names.iter().filter_map(part)).join(", ")
}

fn group(points: &[Point], name_of: impl Fn(&Point) -> Option<String>) -> Vec<Series> {
    let mut all = IndexMap::<String, Vec<usize>>::new();
    for (member, name) in points.iter().enumerate().filter_map(|(member, point)| Some((member, name_of(point)?))) {
        all.entry(name).or_default().push(member);
    }
    all.into_iter().map(|(name, members)| Series { name, members }).collect()
}

/// The swept settings, less the number of processors, which the topology shows too.
pub fn free_names(points: &[Point]) -> Vec<&str> {
    swept_names(points).into_iter().filter(|&name| name != PROCESSORS).collect()
}

/// The series along one setting.
pub fn along(points: &[Point], name: &str) -> Vec<Series> {
    let others = Vec::from_iter(free_names(points).into_iter().filter(|&other| other != name));
    group(points, |point| point.setting(name).map(|_| label(point, &others)))
}

/// The series along the number of processors, each in order of that.
#[derive(Debug)]
pub struct Scaling<'a> {
    /// The setting that decides the number: the topology, or a CONST that its size follows.
    pub driver: &'a str,
    pub series: Vec<Series>,
}

/// Nothing, if no setting changes the number of processors.
pub fn scaling(points: &[Point]) -> Option<Scaling<'_>> {
    let names = free_names(points);
    let machines = || points.iter().filter(|point| point.processors.is_some());
    let has_families = machines().zip(machines().skip(1)).any(|(a, b)| a.family != b.family);
    let driven_by = |driver| {
        let others = Vec::from_iter(names.iter().copied().filter(|&other| other != driver));
        let name = |point: &Point| match label(point, &others) {
            rest if driver != ARCH || !has_families => rest,
            rest if rest.is_empty() => point.family.clone(),
            rest => format!("{}, {rest}", point.family),
        };
        let mut series = group(points, |point| point.processors.map(|_| name(point)));
        series.iter_mut().for_each(|series| series.members.sort_by_key(|&member| points[member].processors));
        let grows =
            |it: &Series| it.members.windows(2).any(|two| points[two[0]].processors < points[two[1]].processors);
        series.iter().any(grows).then_some(Scaling { driver, series })
    };
    names.iter().find_map(|&name| driven_by(name))
}

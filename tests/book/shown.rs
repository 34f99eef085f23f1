//! What a page shows of a command's output. A line of `...` stands for any number of lines.

use similar::{Algorithm, DiffOp, capture_diff_slices};

fn is_elision(line: &str) -> bool {
    line.trim() == "..."
}

/// What is left of a line without its figures, which also move its columns.
fn shape(line: &str) -> String {
    line.chars().filter(|it| !it.is_ascii_digit() && !it.is_whitespace() && !".,".contains(*it)).collect()
}

pub fn matches(shown: &[&str], printed: &[&str], figures_vary: bool) -> bool {
    let same = |a: &str, b: &str| if figures_vary { shape(a) == shape(b) } else { a.trim_end() == b.trim_end() };
    match (shown, printed) {
        ([first, rest @ ..], _) if is_elision(first) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..], figures_vary))
        }
        ([a, shown @ ..], [b, printed @ ..]) => same(a, b) && matches(shown, printed, figures_vary),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

/// What is printed, with the same parts left out as in what was shown.
pub fn refreshed<'a>(shown: &[&'a str], printed: &[&'a str]) -> Vec<&'a str> {
    let shapes = |lines: &[&str]| Vec::from_iter(lines.iter().map(|it| (!is_elision(it)).then(|| shape(it))));
    let mut lines = Vec::new();
    let changes = capture_diff_slices(Algorithm::Myers, &shapes(shown), &shapes(printed));
    for (_, old, new) in changes.iter().map(DiffOp::as_tag_tuple) {
        let (old, new) = (&shown[old], &printed[new]);
        match (old.iter().position(|it| is_elision(it)), old.iter().rposition(|it| is_elision(it))) {
            (Some(first), Some(last)) => {
                let (before, rest) = new.split_at(first.min(new.len()));
                let after = &rest[rest.len().saturating_sub(old.len() - 1 - last)..];
                lines.extend([before, &old[first..=first], after].concat());
            }
            _ => lines.extend(new),
        }
    }
    lines
}

#[test]
fn only_elided_lines_and_figures_that_vary_may_differ() {
    let printed = ["28", "", "Time: 934", "Links: 15"];
    assert!(matches(&["28", "...", "Links: 15"], &printed, false));
    assert!(matches(&["...", "28", "..."], &printed, false));
    assert!(!matches(&["28", "", "Time: 934"], &printed, false));
    assert!(!matches(&["...", "Time: 93", "..."], &printed, false));
    assert!(matches(&["...", "Time:  0.5", "..."], &printed, true));
    assert!(!matches(&["...", "Seconds: 934", "..."], &printed, true));
}

#[test]
fn refreshing_keeps_what_is_left_out() {
    let printed = ["sum", "", "Time: 934", "Speed-up: 3", "Links: 15"];
    assert_eq!(refreshed(&[], &printed), printed);
    assert_eq!(refreshed(&["...", "Time: 1", "..."], &printed), ["...", "Time: 934", "..."]);
    assert_eq!(refreshed(&["total", "...", "Ports: 1"], &printed), ["sum", "...", "Links: 15"]);
}

//! Lists and ranges: `10,100`, `0..6`, `0..100:25` and `1..64:x2`.

use crate::limits;

/// Cuts a text at each `mark` that is outside all brackets and quotes.
pub fn split(text: &str, mark: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_cut = |character| {
        match character {
            '\'' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        character == mark && depth == 0 && !is_quoted
    };
    text.split(is_cut).map(str::trim).collect()
}

/// The same for all ways to write one value, which differ in letter case or in blanks.
pub fn normal(text: &str) -> String {
    let join_words = |mut text: String, word: &str| {
        let is_needed = text.ends_with(char::is_alphanumeric) && word.starts_with(char::is_alphanumeric);
        text.extend(is_needed.then_some(' '));
        text + &word.to_lowercase()
    };
    // Every second part is a string, in which all that matters.
    let parts = text.split('\'').enumerate().map(|(place, part)| match place % 2 {
        0 => part.split_whitespace().fold(String::new(), join_words),
        _ => part.to_owned(),
    });
    Vec::from_iter(parts).join("'")
}

fn too_many() -> String {
    format!("that makes more points than the limit of {} for a sweep", limits::SWEEP_POINTS)
}

/// Joins lists, and stops as soon as they are too long.
pub fn join<T>(lists: impl IntoIterator<Item = Result<Vec<T>, String>>) -> Result<Vec<T>, String> {
    let mut all = Vec::new();
    for list in lists {
        all.extend(list?);
        if all.len() > limits::SWEEP_POINTS {
            return Err(too_many());
        }
    }
    Ok(all)
}

/// Every way to take one from each list. The last changes fastest.
pub fn cross<T>(lists: &[Vec<T>]) -> Result<Vec<Vec<&T>>, String> {
    let count = lists.iter().fold(1, |count: usize, list| count.saturating_mul(list.len()));
    let way = |mut number: usize| {
        let mut way = Vec::new();
        for list in lists.iter().rev() {
            way.push(&list[number % list.len()]);
            number /= list.len();
        }
        way.reverse();
        way
    };
    if count > limits::SWEEP_POINTS { Err(too_many()) } else { Ok((0..count).map(way).collect()) }
}

/// The values of a list. What is no range and no integer stays as it is written, for the compiler to judge.
pub fn list(text: &str) -> Result<Vec<String>, String> {
    join(split(text, ',').into_iter().map(values))
}

/// The values of one member of a list.
pub fn values(text: &str) -> Result<Vec<String>, String> {
    let has_two_dots = split(&format!("0{text}0"), '.').contains(&"");
    match text {
        "" => Err("a value is missing".to_owned()),
        _ if has_two_dots => range(text),
        _ => Ok(vec![text.parse::<i64>().map_or(text.to_owned(), |number| number.to_string())]),
    }
}

fn range(text: &str) -> Result<Vec<String>, String> {
    let wrong = || format!("`{text}` is no range; write, for example, 1..8, 0..100:25 or 1..64:x2");
    let (ends, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = ends.split_once("..").ok_or_else(wrong)?;
    let factor = step.trim().strip_prefix(['x', 'X']);
    // Reals are counted in units of their last digit, so that 0.1..0.3:0.1 does reach 0.3.
    let numbers = [first, last, if factor.is_some() { "1" } else { step }].map(str::trim);
    let places = numbers.iter().map(|number| number.split_once('.').map_or(0, |it| it.1.len())).max().unwrap_or(0);
    let [Some(first), Some(last), Some(step)] = numbers.map(|number| in_units(number, places)) else {
        return Err(wrong());
    };
    let factor = factor.map(|factor| factor.trim().parse::<i64>().map_err(|_| wrong())).transpose()?;
    if first > last {
        return Err(format!("`{text}` is empty, since a range counts upwards"));
    } else if factor.map_or(step <= 0, |factor| factor < 2 || first <= 0) {
        return Err(format!("`{text}` would never get to its end"));
    }
    let next = |value: &i64| factor.map_or(value.checked_add(step), |factor| value.checked_mul(factor));
    let values = std::iter::successors(Some(first), next).take_while(|&value| value <= last);
    join(values.map(|value| Ok(vec![decimal(value, places)])))
}

/// `1.5` in units of the second place is 150.
fn in_units(number: &str, places: usize) -> Option<i64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    format!("{whole}{fraction:0<width$}", width = places.min(20))
        .parse()
        .ok()
        .filter(|_| places < 20 && whole.ends_with(|it: char| it.is_ascii_digit()))
}

fn decimal(units: i64, places: usize) -> String {
    let digits = format!("{:0>width$}", units.unsigned_abs(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{}{whole}{}{fraction}", if units < 0 { "-" } else { "" }, if places > 0 { "." } else { "" })
}

#[cfg(test)]
mod tests {
    use super::list;

    #[test]
    fn lists_and_ranges() {
        for (text, values) in [
            ("1, 4..6,9", "1|4|5|6|9"),
            ("-2..1", "-2|-1|0|1"),
            ("0..100:30", "0|30|60|90"),
            ("3 .. 100 : x3", "3|9|27|81"),
            ("-0.1..0.3:0.1", "-0.1|0.0|0.1|0.2|0.3"),
            ("0.25..1:x2", "0.25|0.50|1.00"),
            ("9223372036854775806..9223372036854775807", "9223372036854775806|9223372036854775807"),
            ("'a,b..c',[1..3, 5],MAX(1, 2),1.5", "'a,b..c'|[1..3, 5]|MAX(1, 2)|1.5"),
        ] {
            assert_eq!(list(text).unwrap().join("|"), values);
        }
    }

    #[test]
    fn mistakes() {
        for (text, words) in [
            ("1,,2", "missing"),
            ("1..", "no range"),
            ("..4", "no range"),
            ("1...4", "no range"),
            ("1..n", "no range"),
            ("1..64*2", "1..64:x2"),
            ("1..99999999999999999999", "no range"),
            ("8..1", "upwards"),
            ("1..8:0", "never"),
            ("0..8:x2", "never"),
            ("1..8:x1", "never"),
            ("1..9999999999999", "limit"),
            ("1..9999,1..9999", "limit"),
        ] {
            assert!(list(text).unwrap_err().contains(words), "{text}");
        }
    }
}

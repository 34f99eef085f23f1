//! Colours that stay apart for readers with any common kind of colour blindness.

// Okabe and Ito's set.
pub const BLUE: &str = "#0072b2";
pub const ORANGE: &str = "#e69f00";
pub const GREEN: &str = "#009e73";
pub const VERMILION: &str = "#d55e00";
pub const PURPLE: &str = "#cc79a7";
pub const SKY: &str = "#56b4e9";
pub const YELLOW: &str = "#f0e442";
pub const INK: &str = "#1b1f24";

/// For axes and their labels, for grid lines, and for what is unused.
pub const GREY: &str = "#66707a";
pub const RULE: &str = "#d5dae0";
pub const PALE: &str = "#f1f3f5";

/// For the lines of a plot, in this order.
pub const SERIES: [&str; 8] = [BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK, YELLOW];

/// For a quantity from 0 to 1: from pale yellow through red to dark violet. It darkens all the way.
pub fn heat(fraction: f64) -> String {
    const STOPS: [[f64; 3]; 5] =
        [[250.0, 214.0, 110.0], [245.0, 140.0, 50.0], [205.0, 65.0, 75.0], [130.0, 30.0, 110.0], [45.0, 15.0, 85.0]];
    let position = fraction.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
    let below = (position as usize).min(STOPS.len() - 2);
    let mix = |n: usize| (STOPS[below][n] + (STOPS[below + 1][n] - STOPS[below][n]) * (position - below as f64)) as u8;
    format!("#{:02x}{:02x}{:02x}", mix(0), mix(1), mix(2))
}

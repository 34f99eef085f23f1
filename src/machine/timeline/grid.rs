//! Amounts over time, in a table of bounded size. When it is full, neighbouring rows or columns are joined.

use crate::machine::Time;
use std::ops::Range;

/// Each cell has `N` layers. A row is for a group of consecutive numbers, and a column for a step of time.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid<const N: usize> {
    rows: Vec<Vec<[Cell; N]>>,
    first: u64,
    /// A row has 2 to this power of numbers.
    grouping: u32,
    step: Time,
    most_rows: usize,
    most_columns: usize,
}

/// No cell is ever NaN.
impl<const N: usize> Eq for Grid<N> {}

/// Only changes of level are kept, so a long interval takes no longer to enter than a short one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    /// By how much the level changes within it, and what those changes come to by its end.
    rise: f64,
    amount: f64,
}

impl<const N: usize> Grid<N> {
    pub(super) fn new(first: u64, most_rows: usize, step: Time, most_columns: usize) -> Grid<N> {
        Grid { rows: Vec::new(), first, grouping: 0, step, most_rows, most_columns }
    }

    /// Raises the level of a layer from `time` on.
    #[inline]
    pub(super) fn raise(&mut self, number: u64, layer: usize, time: Time, rise: f64) {
        let (cell, left) = self.cell(number, layer, time);
        cell.rise += rise;
        cell.amount += rise * left as f64;
    }

    /// Spreads an amount evenly over a time that is not empty.
    #[inline]
    pub(super) fn spread(&mut self, number: u64, layer: usize, Range { start, end }: Range<Time>, amount: Time) {
        let (cell, left) = self.cell(number, layer, start);
        if end - start <= left {
            cell.amount += amount as f64;
        } else {
            let level = amount as f64 / (end - start) as f64;
            self.raise(number, layer, start, level);
            // In two steps, since `end` may lie in a column beyond the run's last.
            self.raise(number, layer, end - 1, -level);
            self.cell(number, layer, end - 1).0.amount += level;
        }
    }

    /// Also gives how much of the cell lies from `time` on.
    #[inline]
    fn cell(&mut self, number: u64, layer: usize, time: Time) -> (&mut Cell, Time) {
        self.make_room(number, time);
        let (row, column) = (((number - self.first) >> self.grouping) as usize, (time / self.step) as usize);
        let cells = &mut self.rows[row];
        if cells.len() <= column {
            cells.resize(column + 1, [Cell::default(); N]);
        }
        (&mut cells[column][layer], self.step - time % self.step)
    }

    #[inline]
    pub(super) fn make_room(&mut self, number: u64, time: Time) {
        while (number - self.first) >> self.grouping >= self.most_rows as u64 {
            self.join_rows();
        }
        while time >= self.step.saturating_mul(self.most_columns as Time) {
            self.join_columns();
        }
        let row = ((number - self.first) >> self.grouping) as usize;
        if self.rows.len() <= row {
            self.rows.resize(row + 1, Vec::new());
        }
    }

    #[cold]
    fn join_rows(&mut self) {
        let join = |pair: &[Vec<[Cell; N]>]| {
            let mut sums = vec![[Cell::default(); N]; pair.iter().map(Vec::len).max().unwrap_or(0)];
            for row in pair {
                for (sum, cell) in sums.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
                    *sum = Cell { rise: sum.rise + cell.rise, amount: sum.amount + cell.amount };
                }
            }
            sums
        };
        (self.rows, self.grouping) = (self.rows.chunks(2).map(join).collect(), self.grouping + 1);
    }

    #[cold]
    fn join_columns(&mut self) {
        let step = self.step as f64;
        let join = |pair: &[[Cell; N]]| {
            std::array::from_fn(|layer| {
                let (early, late) = (pair[0][layer], pair.get(1).map_or(Cell::default(), |late| late[layer]));
                Cell { rise: early.rise + late.rise, amount: early.amount + early.rise * step + late.amount }
            })
        };
        self.rows.iter_mut().for_each(|row| *row = row.chunks(2).map(join).collect());
        self.step *= 2;
    }

    /// The same, with no more than so many rows, and so many columns before `until`.
    pub fn coarsened(&self, most_rows: usize, most_columns: usize, until: Time) -> Grid<N> {
        let mut grid = self.clone();
        while grid.rows.len() > most_rows {
            grid.join_rows();
        }
        while until.div_ceil(grid.step) > most_columns as Time {
            grid.join_columns();
        }
        grid
    }

    pub fn step(&self) -> Time {
        self.step
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The numbers that a row is for.
    pub fn numbers(&self, row: usize) -> Range<u64> {
        let start = |row: usize| self.first + ((row as u64) << self.grouping);
        start(row)..start(row + 1)
    }

    /// The mean level of each layer, in each column before `until`. The last column may be shorter than a step.
    pub fn levels(&self, row: usize, until: Time) -> impl Iterator<Item = [f64; N]> {
        let mut levels = [0.0; N];
        (0..until.div_ceil(self.step)).map(move |column| {
            let cells = self.rows[row].get(column as usize).copied().unwrap_or([Cell::default(); N]);
            let length = self.step.min(until - column * self.step);
            std::array::from_fn(|layer| {
                let (before, Cell { rise, amount }) = (levels[layer], cells[layer]);
                levels[layer] += rise;
                (before + (amount - rise * (self.step - length) as f64) / length as f64).max(0.0)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_table_of_every_moment_does() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (until, mut moments) = (random.u64(1..300), vec![[0.0; 300]; 20]);
            let mut grid = Grid::<1>::new(5, random.usize(1..9), random.u64(1..8), random.usize(1..40));
            for _ in 0..30 {
                let (number, start) = (random.u64(5..20), random.u64(..until));
                let (end, amount) = (random.u64(start + 1..=until), random.u64(..100));
                grid.spread(number, 0, start..end, amount);
                (start..end)
                    .for_each(|it| moments[number as usize][it as usize] += amount as f64 / (end - start) as f64);
            }
            let grid = grid.coarsened(random.usize(1..9), random.usize(1..40), until);
            for row in 0..grid.rows() {
                for (column, [level]) in (0..).zip(grid.levels(row, until)) {
                    let times =
                        column * grid.step() as usize..((column + 1) * grid.step() as usize).min(until as usize);
                    let rows = grid.numbers(row).filter_map(|number| moments.get(number as usize));
                    let expected = rows.flat_map(|row| &row[times.clone()]).sum::<f64>() / times.len() as f64;
                    assert!((level - expected).abs() < 1e-6, "seed {seed}: {level} for {expected}");
                }
            }
        }
    }
}

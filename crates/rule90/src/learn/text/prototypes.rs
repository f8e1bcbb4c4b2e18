//! From counts of n-grams to prototypes.

use rule90_core::text::{Bytes, CELLS, Prototypes, Row, count_ones};

use super::counts::Class;
use crate::Result;
use crate::runtime::memory::Words;
use crate::runtime::{checkpoint, level};

/// An n-gram's weight grows with its share of the class up to about this share, and then with the
/// logarithm. Rarer n-grams would add more noise to the prototype than they tell.
const KNEE: f64 = 64e-6;
/// Binary digits in an n-gram's weight.
const DIGITS: usize = 6;

/// The weighted sum of a class's n-grams, scaled to bytes.
pub(super) fn prototype(class: &Class, dim: usize) -> Result<Vec<i8>> {
    let knee = KNEE * class.values().map(|&count| u128::from(count)).sum::<u128>() as f64;
    let curve = |count: u64| libm::log1p(count as f64 / knee);
    let scale = f64::from((1 << DIGITS) - 1) / curve(class.values().copied().max().unwrap_or(1));
    let weight = |count| (scale * curve(count)).round() as u8;
    let small: Vec<_> = (0..64).map(weight).collect();

    let mut by_digit: [Vec<u64>; DIGITS] = Default::default();
    for (&seed, &count) in class {
        let mut digits = if count < 64 { small[count as usize] } else { weight(count) };
        while digits != 0 {
            by_digit[digits.trailing_zeros() as usize].push(seed);
            digits &= digits - 1;
        }
    }
    let mut sums = vec![0_i64; dim];
    for (place, seeds) in by_digit.iter().enumerate() {
        let mut ones = vec![[0; 64]; dim.div_ceil(CELLS)];
        for seeds in seeds.chunks((1 << 30) / dim) {
            count_ones(level(), seeds, dim, &mut ones);
            checkpoint()?;
        }
        for (sums, ones) in sums.chunks_mut(CELLS).zip(&ones) {
            for (sum, &ones) in sums.iter_mut().zip(ones) {
                *sum += (seeds.len() as i64 - 2 * i64::from(ones)) << place;
            }
        }
    }

    let square = sums.iter().map(|&sum| sum as f64 * sum as f64).sum::<f64>();
    let scale = f64::from(Bytes::SCALE) / (square.max(1.0) / dim as f64).sqrt();
    // No sum rounds to zero, so the bytes keep every sign for a one-bit model.
    let byte =
        |sum: i64| (sum.abs() as f64 * scale + 0.5).clamp(1.0, 127.0) as i8 * sum.signum() as i8;
    Ok(sums.into_iter().map(byte).collect())
}

/// A byte for each class and position, in the layout that the scorer reads.
#[derive(Clone, Debug)]
pub(super) struct Weights {
    /// Each row of the automaton is a cache line.
    rows: Words,
    totals: Vec<i64>,
    dim: usize,
}

impl Weights {
    pub fn new(dim: usize) -> Self {
        Self { rows: Words::on_heap(0), totals: Vec::new(), dim }
    }

    /// A copy with `classes` prototypes, the new ones zero.
    pub fn grown(&self, classes: usize) -> Result<Self> {
        let mut rows = Words::zeros(classes, 8 * self.dim.div_ceil(CELLS))?;
        rows[..self.rows.len()].copy_from_slice(&self.rows);
        let mut totals = self.totals.clone();
        totals.resize(classes, 0);
        Ok(Self { rows, totals, dim: self.dim })
    }

    pub fn set(&mut self, class: usize, prototype: &[i8]) {
        let height = self.dim.div_ceil(CELLS);
        let rows: &mut [Row<i8>] = bytemuck::cast_slice_mut(&mut self.rows);
        for (row, cells) in rows[class * height..].iter_mut().zip(prototype.chunks(CELLS)) {
            row[..cells.len()].copy_from_slice(cells);
        }
        self.totals[class] = prototype.iter().map(|&weight| i64::from(weight)).sum();
    }

    /// Each class's `dim` weights.
    pub fn prototypes(&self) -> impl Iterator<Item = Vec<i8>> {
        let classes = self.bytes().rows.chunks(self.dim.div_ceil(CELLS));
        classes
            .map(|rows| rows.iter().flat_map(|row| &row[..CELLS]).take(self.dim).copied().collect())
    }

    pub fn bytes(&self) -> Bytes<'_> {
        Bytes { rows: bytemuck::cast_slice(&self.rows), totals: &self.totals, dim: self.dim }
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        *self.rows == *other.rows
    }
}

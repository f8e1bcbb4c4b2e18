//! From counts of n-grams to prototypes.

use rule90_core::text::{CELLS, Nibbles, Prototypes, count_ones};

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

    Ok(to_bytes(&sums))
}

/// Scales `sums` so that, rounded and clipped, they have the size that scores assume. Sums of
/// products have heavy tails, so what clipping takes differs by class.
fn to_bytes(sums: &[i64]) -> Vec<i8> {
    let wanted = f64::from(Nibbles::SCALE.pow(2)) * sums.len() as f64;
    let square: f64 = sums.iter().map(|&sum| sum as f64 * sum as f64).sum();
    let (mut scale, mut bytes) = ((wanted / square.max(1.0)).sqrt(), Vec::new());
    for _ in 0..10 {
        bytes.clear();
        // The offset makes the cast round down.
        bytes.extend(sums.iter().map(|&sum| ((sum as f64 * scale + 128.0) as u8 ^ 128) as i8));
        let square: i64 = bytes.iter().map(|&byte| i64::from(Nibbles::round(byte)).pow(2)).sum();
        scale *= (wanted / square as f64).sqrt();
    }
    bytes
}

/// The prototypes of all classes, in the layout that the scorer reads.
#[derive(Clone, Debug)]
pub(super) struct Weights {
    /// Each row is a cache line.
    rows: Words,
    totals: Vec<i64>,
    dim: usize,
}

impl Weights {
    pub fn new(dim: usize) -> Self {
        Self { rows: Words::on_heap(0), totals: Vec::new(), dim }
    }

    /// A copy with room for `classes` prototypes. The new ones have yet to be set.
    pub fn grown(&self, classes: usize) -> Result<Self> {
        let mut rows = Words::zeros(classes, 8 * Nibbles::rows_for(self.dim))?;
        rows[..self.rows.len()].copy_from_slice(&self.rows);
        let mut totals = self.totals.clone();
        totals.resize(classes, 0);
        Ok(Self { rows, totals, dim: self.dim })
    }

    pub fn set(&mut self, class: usize, prototype: &[i8]) {
        let height = Nibbles::rows_for(self.dim);
        let rows = &mut bytemuck::cast_slice_mut(&mut self.rows)[class * height..][..height];
        self.totals[class] = Nibbles::pack(prototype, rows);
    }

    /// Each class's `dim` weights.
    pub fn prototypes(&self) -> impl Iterator<Item = Vec<i8>> {
        let nibbles = self.nibbles();
        let prototype = move |class| (0..self.dim).map(|at| nibbles.get(class, at)).collect();
        (0..self.totals.len()).map(prototype)
    }

    pub fn nibbles(&self) -> Nibbles<'_> {
        Nibbles { rows: bytemuck::cast_slice(&self.rows), totals: &self.totals, dim: self.dim }
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        *self.rows == *other.rows
    }
}

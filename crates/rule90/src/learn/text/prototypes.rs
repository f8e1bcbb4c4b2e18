//! From counts of n-grams to prototypes.

use rule90_core::text::{CELLS, Nibbles, Prototypes, count_ones};
use rule90_core::{inlined, kernels};

use super::counts::Class;
use crate::runtime::memory::{self, Words};
use crate::runtime::{checkpoint, level};
use crate::{Hypervector, Result, limits};

/// An n-gram's weight grows with its share of the class up to about this share, and then with the
/// logarithm. Rarer n-grams would add more noise to the prototype than they tell.
const KNEE: f64 = 64e-6;
/// Binary digits in an n-gram's weight.
const DIGITS: usize = 6;

/// The weighted sum of a class's n-grams, scaled to bytes.
pub(super) fn prototype(class: &Class, dim: usize) -> Result<Vec<i8>> {
    limits::check_memory(14 * dim + 16 * DIGITS * class.len(), 1)?;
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
    let (mut sums, mut ones) = (vec![0.0; dim], vec![[0; 64]; dim.div_ceil(CELLS)]);
    for (place, seeds) in by_digit.iter().enumerate().filter(|(_, seeds)| !seeds.is_empty()) {
        ones.fill([0; 64]);
        for seeds in seeds.chunks((1 << 30) / dim) {
            count_ones(level(), seeds, dim, &mut ones);
            checkpoint()?;
        }
        // These are whole numbers, and far too small to be rounded.
        let (len, worth) = (seeds.len() as f64, f64::from(1 << place));
        level().vectorize(inlined!(|| {
            for (sums, ones) in sums.chunks_mut(CELLS).zip(&ones) {
                for (sum, &ones) in sums.iter_mut().zip(ones) {
                    *sum += (len - 2.0 * f64::from(ones)) * worth;
                }
            }
        }));
    }
    Ok(level().vectorize(inlined!(|| to_bytes(&sums))))
}

/// Scales `sums` so that, rounded and clipped, they have the size that scores assume. Sums of
/// products have heavy tails, so what clipping takes differs by class.
#[inline(always)]
fn to_bytes(sums: &[f64]) -> Vec<i8> {
    /// Adding this to a whole number leaves it in the low bits. A cast would not be vectorized.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let wanted = f64::from(Nibbles::SCALE.pow(2)) * sums.len() as f64;
    let square: f64 = sums.iter().map(|sum| sum * sum).sum();
    let (mut scale, mut bytes) = ((wanted / square.max(1.0)).sqrt(), vec![0; sums.len()]);
    for _ in 0..10 {
        let mut square = 0;
        for (byte, sum) in bytes.iter_mut().zip(sums) {
            let whole = (sum * scale + 128.0).clamp(0.0, 255.0).floor();
            *byte = ((whole + SHIFT).to_bits() as u8 ^ 128) as i8;
            square += i64::from(i32::from(Nibbles::round(*byte)).pow(2));
        }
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
    /// The size of the weights that stand for bits.
    pub const SMALLEST: i8 = Nibbles::round(0);

    pub fn new(dim: usize) -> Self {
        Self { rows: Words::on_heap(0), totals: Vec::new(), dim }
    }

    /// The smallest weights with these signs.
    pub fn of_signs(signs: &Hypervector) -> Result<Self> {
        let mut weights = Self::new(signs.dim()).grown(signs.len())?;
        let mut prototype = memory::zeros(signs.dim(), 1)?;
        for (class, signs) in signs.rows().iter().enumerate() {
            kernels::unpack(level(), signs, [Self::SMALLEST, -Self::SMALLEST], &mut prototype);
            weights.set(class, &prototype);
        }
        Ok(weights)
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
        (0..self.totals.len()).map(move |class| {
            let mut prototype = vec![0; self.dim];
            nibbles.unpack(class, &mut prototype);
            prototype
        })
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

//! Bundling: the sign of a sum of vectors.

use rule90_core::kernels::{self, WeightedSum};
use rule90_core::{Rows, bits, seeds};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Hypervector;
use crate::runtime::{checkpoint, level, memory};
use crate::{Result, limits};

/// Words of rows that are summed at a time, so that they stay in the cache.
const CHUNK_WORDS: usize = 1 << 16;

impl Hypervector {
    /// The majority of the batch, bit by bit: a vector that is close to each member.
    ///
    /// Ties are broken by a hash of the rest of the result. So the order of the members does not
    /// matter, half the bits stay set, and unrelated bundles stay unrelated.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_by(&vec![1; self.len])
    }

    /// The sign of the weighted sum of the batch's signs.
    ///
    /// Weights are rounded to a 2^30th of the largest, so whole numbers below 2^30 count exactly.
    pub fn bundle_weighted(&self, weights: &[f64]) -> Result<Self> {
        if let Some((at, weight)) =
            weights.iter().enumerate().find(|(_, weight)| !weight.is_finite())
        {
            return Err(invalid!("weight {at} is {weight}: weights must be finite"));
        }
        let largest = weights.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
        let scale = 30 - libm::frexp(largest).1;
        let whole: Vec<i32> =
            weights.iter().map(|&weight| libm::ldexp(weight, scale).round() as i32).collect();
        let shared_zeros = whole.iter().fold(1 << 30, |all, weight| all | weight).trailing_zeros();
        self.bundle_by(&whole.iter().map(|weight| weight >> shared_zeros).collect::<Vec<_>>())
    }

    fn bundle_by(&self, weights: &[i32]) -> Result<Self> {
        require!(!self.is_empty(), "there is nothing to bundle");
        self.check_weights(weights)?;
        if self.rows().words().len() > 4 * CHUNK_WORDS {
            let mut accumulator = Accumulator::new(self.dim)?;
            accumulator.add_weighted(self, weights)?;
            return accumulator.bundle();
        }
        let (mut bundle, mut ties) = (Self::zeros(1, self.dim)?, vec![0; self.stride()]);
        let mut sum = WeightedSum::default();
        sum.set_weights(level(), weights, self.stride());
        sum.signs(level(), self.rows(), bundle.row_mut(0), &mut ties);
        bundle.break_ties(&mut ties);
        Ok(bundle)
    }

    fn check_weights(&self, weights: &[i32]) -> Result<()> {
        require!(
            weights.len() == self.len,
            "there are {} weights for {} vectors",
            weights.len(),
            self.len
        );
        Ok(())
    }

    /// The signs of `sums`, with ties broken as in a bundle.
    pub(crate) fn from_sums<T: PartialOrd + Default>(sums: &[T]) -> Result<Self> {
        let mut signs = Self::zeros(1, sums.len())?;
        let (mut ties, zero) = (vec![0; signs.stride()], T::default());
        for ((negative, ties), sums) in
            signs.row_mut(0).iter_mut().zip(&mut ties).zip(sums.chunks(64))
        {
            for (bit, sum) in sums.iter().enumerate() {
                *negative |= u64::from(*sum < zero) << bit;
                *ties |= u64::from(*sum == zero) << bit;
            }
        }
        signs.break_ties(&mut ties);
        Ok(signs)
    }

    fn break_ties(&mut self, ties: &mut [u64]) {
        let (dim, words) = (self.dim, self.dim.div_ceil(64));
        let negative = self.row_mut(0);
        bits::truncate(negative, dim);
        bits::truncate(ties, dim);
        if ties.iter().any(|&word| word != 0) {
            let hash =
                |row: &[u64], seed| xxh3_64_with_seed(bytemuck::cast_slice(&row[..words]), seed);
            let key = hash(ties, hash(negative, 0));
            for ((word, ties), at) in negative.iter_mut().zip(&*ties).zip(0..) {
                *word |= ties & seeds::stream(key, at);
            }
        }
    }
}

/// A running sum of signs, for bundling a stream of vectors. It takes 8 bytes a bit, and is exact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accumulator {
    /// One for each bit of whole blocks; those past `dim` mean nothing.
    sums: Vec<i64>,
    dim: usize,
    count: u64,
    /// The total magnitude of the weights, which no sum exceeds.
    reach: i64,
}

impl Accumulator {
    /// An empty sum.
    pub fn new(dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        Ok(Self { sums: memory::zeros(bits::padded_words(dim), 64)?, dim, count: 0, reach: 0 })
    }

    pub(crate) fn resume(sums: &[i64], count: u64) -> Result<Self> {
        let mut resumed = Self::new(sums.len())?;
        resumed.sums[..sums.len()].copy_from_slice(sums);
        let reach = sums.iter().map(|sum| sum.saturating_abs()).max().unwrap_or(0);
        Ok(Self { count, reach, ..resumed })
    }

    /// Adds each vector of the batch once.
    pub fn add(&mut self, vectors: &Hypervector) -> Result<()> {
        self.add_weighted(vectors, &vec![1; vectors.len()])
    }

    /// Adds each vector of the batch as many times as its weight, at most 2^30. A negative weight
    /// subtracts.
    pub fn add_weighted(&mut self, vectors: &Hypervector, weights: &[i32]) -> Result<()> {
        require!(
            self.dim == vectors.dim(),
            "the dimensions differ: {} and {}",
            self.dim,
            vectors.dim()
        );
        vectors.check_weights(weights)?;
        let mut reach = self.reach;
        for weight in weights.iter().map(|weight| i64::from(*weight).abs()) {
            require!(
                weight <= WeightedSum::MAX_WEIGHT.into(),
                "a weight of {weight} is past the limit of 2^30"
            );
            reach =
                reach.checked_add(weight).ok_or_else(|| invalid!("the sums could pass 2^63"))?;
        }
        let chunk = (CHUNK_WORDS / vectors.stride()).max(256);
        if weights.len() <= chunk {
            add_rows(&mut self.sums, vectors.rows(), weights);
        } else {
            // On a copy, so that an interruption leaves the sums as they were.
            let mut sums = self.sums.clone();
            for (at, weights) in weights.chunks(chunk).enumerate() {
                add_rows(
                    &mut sums,
                    vectors.rows().slice(at * chunk..at * chunk + weights.len()),
                    weights,
                );
                checkpoint()?;
            }
            self.sums = sums;
        }
        (self.count, self.reach) = (self.count.saturating_add(weights.len() as u64), reach);
        Ok(())
    }

    /// Bits in each vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// How many vectors were added.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The sum of signs at each position.
    pub fn sums(&self) -> &[i64] {
        &self.sums[..self.dim]
    }

    /// The bundle of all that was added: the same bits as [`Hypervector::bundle`] gives.
    pub fn bundle(&self) -> Result<Hypervector> {
        require!(self.count > 0, "there is nothing to bundle");
        Hypervector::from_sums(self.sums())
    }
}

/// Adds the weighted signs of `rows` to `sums`, 64 for each word of a row.
fn add_rows(sums: &mut [i64], rows: Rows, weights: &[i32]) {
    let (level, words) = (level(), sums.len() / 64);
    if rows.len() < 16 {
        for (row, &weight) in rows.iter().zip(weights) {
            kernels::add_signs(level, row, weight.into(), sums);
        }
        return;
    }
    // Count in planes first. A sum of signs is `total - 2 * count`, and each binary digit of the
    // count is itself a row: `-2 * bit` is its sign, less 1. The digits' weights add up to -1.
    let mut sum = WeightedSum::default();
    sum.set_weights(level, weights, rows.stride());
    let mut digits = vec![0; sum.digit_count() * words];
    sum.digits(level, rows, &mut digits);
    for (place, digit) in digits.chunks_exact(words).enumerate() {
        let unit = if place + 1 == sum.digit_count() { -1_i64 } else { 1 };
        // The sums fit 64 bits, so digits past those only repeat the sign.
        let weight = unit.unbounded_shl(place as u32);
        kernels::add_signs(level, digit, weight, sums);
    }
    sums.iter_mut().for_each(|each| *each = each.wrapping_add(sum.total() + 1));
}

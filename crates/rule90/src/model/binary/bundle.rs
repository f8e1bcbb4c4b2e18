//! Bundling: the sign of a sum of vectors.

use std::iter::repeat_n;

use rule90_core::kernels::WeightedSum;
use rule90_core::{bits, inlined, seeds};
use twox_hash::XxHash3_64;

use super::{Accumulator, Hypervector};
use crate::Result;
use crate::error::{check_count, check_finite};
use crate::runtime::{level, memory};

/// Words of rows that are summed at a time, so that they stay in the cache.
pub(super) const CHUNK_WORDS: usize = 1 << 16;

impl Hypervector {
    /// The majority of the batch, bit by bit: a vector that is close to each member.
    ///
    /// Ties are broken by a hash of the rest of the result. So the order of the members does not
    /// matter, half the bits stay set, and unrelated bundles stay unrelated.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_by(&memory::collect(repeat_n(1, self.len))?)
    }

    /// The sign of the weighted sum of the batch's signs.
    ///
    /// Weights are rounded to a 2^30th of the largest, so whole numbers below 2^30 count exactly.
    pub fn bundle_weighted(&self, weights: &[f64]) -> Result<Self> {
        check_finite("weight", weights)?;
        let largest = weights.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
        let scale = 30 - libm::frexp(largest).1;
        let mut whole = memory::collect(
            weights.iter().map(|&weight| libm::ldexp(weight, scale).round() as i32),
        )?;
        let shared_zeros = whole.iter().fold(1 << 30, |all, weight| all | weight).trailing_zeros();
        whole.iter_mut().for_each(|weight| *weight >>= shared_zeros);
        self.bundle_by(&whole)
    }

    fn bundle_by(&self, weights: &[i32]) -> Result<Self> {
        require!(!self.is_empty(), "there is nothing to bundle");
        check_count((weights.len(), "weights"), (self.len, "vectors"))?;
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

    /// The signs of `sums`, with ties broken as in a bundle.
    pub(crate) fn from_sums<T: PartialOrd + Default>(sums: &[T]) -> Result<Self> {
        let mut signs = Self::zeros(1, sums.len())?;
        let mut ties = vec![0; signs.stride()];
        let marks = inlined!(|sums: &[T]| {
            let (mut negative, mut ties, zero) = (0, 0, T::default());
            for (bit, sum) in sums.iter().enumerate() {
                negative |= u64::from(*sum < zero) << bit;
                ties |= u64::from(*sum == zero) << bit;
            }
            (negative, ties)
        });
        let (negative, (whole, rest)) = (signs.row_mut(0), sums.as_chunks::<64>());
        level().vectorize(inlined!(|| {
            for (at, sums) in whole.iter().enumerate() {
                (negative[at], ties[at]) = marks(sums);
            }
        }));
        if !rest.is_empty() {
            (negative[whole.len()], ties[whole.len()]) = marks(rest);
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
            let hash = |row: &[u64], seed| {
                XxHash3_64::oneshot_with_seed(seed, bytemuck::cast_slice(&row[..words]))
            };
            let key = hash(ties, hash(negative, 0));
            for ((word, ties), at) in negative.iter_mut().zip(&*ties).zip(0..) {
                *word |= ties & seeds::stream(key, at);
            }
        }
    }
}

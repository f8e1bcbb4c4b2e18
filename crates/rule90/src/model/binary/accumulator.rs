//! Sums of signs, kept exactly.

use std::iter::repeat_n;

use rule90_core::kernels::{self, WeightedSum};
use rule90_core::{Rows, bits};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::Hypervector;
use super::bundle::CHUNK_WORDS;
use crate::error::{check_count, check_same_dim};
use crate::file::{Opened, Parcel, Save, Tensor};
use crate::runtime::{checkpoint, level, memory};
use crate::{Result, limits};

/// A running sum of signs, for bundling a stream of vectors. It takes 8 bytes a bit, and is exact.
#[derive(Clone, Debug, Eq)]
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

    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let (Settings { count }, sums) = (file.settings()?, &*file.numbers::<i64>("sums")?);
        let mut resumed = Self::new(sums.len())?;
        resumed.sums[..sums.len()].copy_from_slice(sums);
        let reach = sums.iter().map(|sum| sum.saturating_abs()).max().unwrap_or(0);
        Ok(Self { count, reach, ..resumed })
    }

    /// Adds each vector of the batch once.
    pub fn add(&mut self, vectors: &Hypervector) -> Result<()> {
        self.add_weighted(vectors, &memory::collect(repeat_n(1, vectors.len()))?)
    }

    /// Adds each vector of the batch as many times as its weight, at most 2^30. A negative weight
    /// subtracts.
    pub fn add_weighted(&mut self, vectors: &Hypervector, weights: &[i32]) -> Result<()> {
        check_same_dim(self.dim, vectors.dim())?;
        check_count((weights.len(), "weights"), (vectors.len(), "vectors"))?;
        let mut reach = self.reach;
        for weight in weights.iter().map(|weight| i64::from(*weight).abs()) {
            require!(
                weight <= WeightedSum::MAX_WEIGHT.into(),
                "a weight of {weight} is past the limit of 2^30"
            );
            reach =
                reach.checked_add(weight).ok_or_else(|| invalid!("the sums could pass 2^63"))?;
        }
        limits::check_memory(vectors.stride(), 8 * 64)?; // The digits of a count.
        let chunk = (CHUNK_WORDS / vectors.stride()).max(256);
        if weights.len() <= chunk {
            add_rows(&mut self.sums, vectors.rows(), weights);
        } else {
            // On a copy, so that an interruption leaves the sums as they were.
            let mut sums = memory::collect(self.sums.iter().copied())?;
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

impl PartialEq for Accumulator {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count && self.sums() == other.sums()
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

#[derive(Serialize, Deserialize)]
struct Settings {
    count: u64,
}

impl Save for Accumulator {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let sums = Tensor::list("sums", Dtype::I64, bytemuck::cast_slice(self.sums()));
        Parcel::new("accumulator", Settings { count: self.count() }, vec![sums])
    }
}

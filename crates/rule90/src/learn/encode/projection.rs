//! Random projection of many numbers at once, on packed patterns.
//!
//! Each position takes a sum of the features with random signs, and keeps one bit of it. That is the
//! sum's sign, or else one of its binary digits, which is a square wave of it: the one-bit form of
//! a random Fourier feature. The sums are bit-sliced, so no sine and no product is ever computed.

use rule90_core::bits;
use rule90_core::kernels::WeightedSum;

use super::patterns;
use crate::runtime::{level, parallel};
use crate::{Hypervector, Result};

/// A sum of at least this many patterns is close to normal, so each feature gets several.
const FEWEST_TERMS: usize = 128;
/// The most words of patterns, which is the limit of a weighted sum.
const MOST_WORDS: u128 = 1 << 32;

/// Encodes rows of numbers.
///
/// Without a bandwidth, the share of bits that differ is the angle between two rows over π. With
/// one, it follows their Euclidean distance: a quarter at one bandwidth, and a half from three on.
///
/// ```
/// use rule90::learn::Projection;
///
/// let encoder = Projection::new(2, None, 10_000, 1)?;
/// let distances = encoder.encode(&[5.0, 0.0, 0.0, 1.0])?.hamming(&encoder.encode(&[1.0, 0.0])?)?;
/// assert!(distances[0] == 0 && distances[1].abs_diff(5000) < 200);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    features: usize,
    bandwidth: Option<f64>,
    /// The shares of a feature's patterns. They differ, so that no sum is periodic in one feature.
    shares: Vec<f64>,
    /// The square wave repeats every `2^digits`.
    digits: usize,
    /// The features' patterns, the digits of a random phase, and a row of ones.
    patterns: Hypervector,
}

/// A thread's working memory.
#[derive(Default)]
pub(crate) struct Scratch {
    sum: WeightedSum,
    weights: Vec<i32>,
    words: Vec<u64>,
}

impl Projection {
    /// An encoder of rows of `features` numbers, whose random patterns grow from `seed`.
    pub fn new(features: usize, bandwidth: Option<f64>, dim: usize, seed: u64) -> Result<Self> {
        require!(features > 0, "there must be at least one feature");
        if let Some(width) = bandwidth {
            require!(
                width > 0.0 && width.is_finite(),
                "the bandwidth must be positive, not {width}"
            );
        }
        crate::limits::check_dim(dim)?;
        let copies = FEWEST_TERMS.div_ceil(features).max(2);
        require!(
            (features as u128 * copies as u128 + 64) * (bits::padded_words(dim) as u128)
                < MOST_WORDS,
            "the patterns for {features} features of {dim} bits would take more than 32 GB"
        );
        let raw = (0..copies).map(|copy| 1.0 + 0.618 * copy as f64 / copies as f64);
        let norm = raw.clone().map(|share| share * share).sum::<f64>().sqrt();
        let shares = raw.map(|share| share / norm).collect();

        // More terms bring more rounding, which a longer period absorbs.
        let terms = features * copies;
        let digits = 7 + (terms.ilog2() as usize).div_ceil(2);
        let mut patterns = patterns(terms + digits + 1, dim, seed)?;
        let ones = patterns.row_mut(terms + digits);
        ones.fill(0);
        bits::complement(ones, dim);
        Ok(Self { features, bandwidth, shares, digits, patterns })
    }

    /// Numbers in a row.
    pub fn features(&self) -> usize {
        self.features
    }

    /// A vector for each row of `values`, which lie end to end.
    pub fn encode(&self, values: &[f64]) -> Result<Hypervector> {
        let features = self.features;
        require!(
            values.len().is_multiple_of(features),
            "{} values do not make rows of {features}",
            values.len()
        );
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (row, feature, value) = (at / features, at % features, values[at]);
            return Err(invalid!("row {row}, feature {feature} is {value}: values must be finite"));
        }
        self.encode_with(values.len() / features, |index, row| {
            row.copy_from_slice(&values[index * features..][..features])
        })
    }

    /// `len` vectors, of the rows that `fill` writes.
    pub(crate) fn encode_with(
        &self,
        len: usize,
        fill: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<Hypervector> {
        let mut vectors = Hypervector::zeros(len, self.patterns.dim())?;
        let (stride, batch) = (vectors.stride(), parallel::batch_size(self.nanos()));
        parallel::fold(
            vectors.words_mut().chunks_mut(batch * stride).enumerate(),
            len as f64 * self.nanos(),
            || Ok((Scratch::default(), vec![0.0; self.features])),
            |(scratch, values), (at, rows)| {
                for (row, index) in rows.chunks_mut(stride).zip(at * batch..) {
                    fill(index, values);
                    self.write(values, scratch, row);
                }
                Ok(())
            },
        )?;
        Ok(vectors)
    }

    /// About how long a row takes.
    pub(crate) fn nanos(&self) -> f64 {
        self.patterns.nbytes() as f64 / 50.0
    }

    /// Overwrites `vector` with the encoding of one row.
    pub(crate) fn write(&self, values: &[f64], scratch: &mut Scratch, vector: &mut [u64]) {
        let Scratch { sum, weights, words } = scratch;
        let (rows, period) = (self.patterns.rows(), 1 << self.digits);
        if let Some(bandwidth) = self.bandwidth {
            self.set_weights(values, bandwidth * std::f64::consts::PI, weights);
            // The sum counts set bits. Less half the total, that is half the sum of signs.
            let total: i64 = weights.iter().map(|&weight| i64::from(weight)).sum();
            weights.extend((0..self.digits).map(|digit| 1 << digit));
            weights.push((-total / 2 % period) as i32);
            sum.set_weights(level(), weights, rows.stride());
            words.resize(sum.digit_count() * rows.stride(), 0);
            sum.digits(level(), rows, words);
            vector.copy_from_slice(&words[(self.digits - 1) * rows.stride()..][..rows.stride()]);
        } else {
            let largest =
                values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
            self.set_weights(values, largest, weights);
            // One odd weight among even ones leaves no tie.
            weights.iter_mut().for_each(|weight| *weight *= 2);
            weights.push(1);
            sum.set_weights(level(), weights, rows.stride());
            words.resize(rows.stride(), 0);
            sum.signs(level(), rows, vector, words);
        }
        bits::truncate(vector, self.patterns.dim());
    }

    /// Whole weights for the features' patterns, in which `unit` is `2^digits`. Twice that is a
    /// whole turn of the wave, and is dropped.
    fn set_weights(&self, values: &[f64], unit: f64, weights: &mut Vec<i32>) {
        let (period, half_turn) = (f64::from(1 << self.digits), 1_i64 << self.digits);
        weights.clear();
        weights.resize(values.len() * self.shares.len(), 0);
        for (weights, &value) in weights.chunks_exact_mut(self.shares.len()).zip(values) {
            if value != 0.0 {
                let value = value / unit * period;
                for (weight, share) in weights.iter_mut().zip(&self.shares) {
                    let whole = (value * share + 0.5_f64.copysign(value)) as i64;
                    *weight =
                        ((whole.wrapping_add(half_turn) & (2 * half_turn - 1)) - half_turn) as i32;
                }
            }
        }
    }
}

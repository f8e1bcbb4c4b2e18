//! Random projection of many numbers at once, on packed patterns.
//!
//! Each position takes a sum of the features with random signs, and keeps one bit of it. That is the
//! sum's sign, or else one of its binary digits, which is a square wave of it: the one-bit form of
//! a random Fourier feature. The sums are of whole numbers, so no sine and no product is ever computed.

use rule90_core::bits;
use rule90_core::kernels::{LaneSums, WeightedSum};

use super::digits::{add_digits, write_digit};
use super::patterns;
use crate::error::count_rows;
use crate::runtime::memory::{self, Words};
use crate::runtime::{cost, level, parallel};
use crate::{Error, Hypervector, Result};

/// A sum of at least this many patterns is close to normal, so each feature gets several.
const FEWEST_TERMS: usize = 128;
/// The most words of patterns.
const MOST_WORDS: u128 = 1 << 32;
/// The most patterns that are summed at a time. They stay in the cache while each row of a group
/// is summed over them.
const RUN: usize = 320;
/// The most memory for the sums of a group, and the most rows in it.
const GROUP_BYTES: usize = 1 << 19;
const GROUP: usize = 32;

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
    /// The features' patterns, and the digits of a random phase.
    patterns: Hypervector,
}

/// A thread's working memory.
pub(crate) struct Scratch {
    sum: WeightedSum,
    lanes: LaneSums,
    values: Vec<f64>,
    /// For each row of a group: a weight for each pattern, and if there are several runs, the
    /// binary digits of its sums.
    weights: Vec<i32>,
    totals: Words,
    /// The digits of the sums over one run.
    part: Vec<u64>,
    carries: Vec<u64>,
}

impl Projection {
    /// An encoder of rows of `features` numbers, whose random patterns grow from `seed`.
    pub fn new(features: usize, bandwidth: Option<f64>, dim: usize, seed: u64) -> Result<Self> {
        require!(features > 0, "there must be at least one feature");
        let width = bandwidth.unwrap_or(1.0);
        require!(width > 0.0 && width.is_finite(), "the bandwidth must be positive, not {width}");
        crate::limits::check_dim(dim)?;
        let copies = FEWEST_TERMS.div_ceil(features).max(2);
        let words = (features as u128 * copies as u128 + 64) * bits::padded_words(dim) as u128;
        require!(
            words < MOST_WORDS,
            "{features} features of {dim} bits need over 32 GB of patterns"
        );
        let raw = (0..copies).map(|copy| 1.0 + 0.618 * copy as f64 / copies as f64);
        let norm = raw.clone().map(|share| share * share).sum::<f64>().sqrt();
        let shares = raw.map(|share| share / norm).collect();

        // More terms bring more rounding, which a longer period absorbs.
        let terms = features * copies;
        let digits = 7 + (terms.ilog2() as usize).div_ceil(2);
        let patterns = patterns(terms + digits, dim, seed)?;
        Ok(Self { features, bandwidth, shares, digits, patterns })
    }

    /// Numbers in a row.
    pub fn features(&self) -> usize {
        self.features
    }

    /// A vector for each row of `values`, which lie end to end.
    pub fn encode(&self, values: &[f64]) -> Result<Hypervector> {
        let (features, len) = (self.features, count_rows(values.len(), self.features)?);
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (row, column, value) = (at / features, at % features, values[at]);
            let message = format!("row {row}, feature {column} is {value}: values must be finite");
            return Err(Error::Cell { row, column, message, setting: None });
        }
        self.encode_with(len, |index, row| {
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
        let batch = parallel::batch_size(self.nanos()).next_multiple_of(self.group());
        let words = batch * vectors.stride();
        let tasks = vectors.words_mut().chunks_mut(words).enumerate();
        let scratch = || self.scratch(len);
        parallel::fold(tasks, len as f64 * self.nanos(), scratch, |scratch, (at, rows)| {
            self.write(|row, values| fill(at * batch + row, values), scratch, rows);
            Ok(())
        })?;
        Ok(vectors)
    }

    /// About how long a row takes.
    pub(crate) fn nanos(&self) -> f64 {
        8.0 * self.patterns.nbytes() as f64 * cost::COUNTED_BIT
    }

    /// Working memory, for up to `len` rows at a time.
    pub(crate) fn scratch(&self, len: usize) -> Result<Scratch> {
        let (group, stride) = (self.group().min(len).max(1), self.patterns.stride());
        crate::limits::check_memory(64 * stride, 8)?;
        let totals = if self.patterns.len() > RUN { group } else { 0 };
        Ok(Scratch {
            sum: WeightedSum::default(),
            lanes: LaneSums::default(),
            values: memory::zeros(self.features, 1)?,
            weights: memory::zeros(group, self.patterns.len())?,
            totals: Words::zeros(totals, self.places() * stride)?,
            part: Vec::new(),
            carries: vec![0; stride],
        })
    }

    /// Overwrites `vectors` with the encodings of the rows that `fill` writes, from row 0 on.
    pub(crate) fn write(
        &self,
        fill: impl Fn(usize, &mut [f64]),
        scratch: &mut Scratch,
        vectors: &mut [u64],
    ) {
        let (patterns, stride) = (self.patterns.rows(), self.patterns.stride());
        let count = patterns.len();
        let group = scratch.weights.len() / count;
        for (vectors, first) in vectors.chunks_mut(group * stride).zip((0..).step_by(group)) {
            let Scratch { lanes, values, weights, .. } = scratch;
            let mut starts = [0; GROUP];
            let starts = &mut starts[..vectors.len() / stride];
            let weights = &mut weights[..starts.len() * count];
            for ((start, weights), row) in
                starts.iter_mut().zip(weights.chunks_mut(count)).zip(first..)
            {
                fill(row, values);
                *start = self.set_weights(values, weights);
            }
            let place = self.place(weights, starts);
            if lanes.suits(level(), patterns, weights, place) {
                lanes.write(level(), patterns, (weights, starts), place, vectors);
            } else {
                self.count_planes(scratch, starts, place, vectors);
            }
            vectors
                .chunks_mut(stride)
                .for_each(|vector| bits::truncate(vector, self.patterns.dim()));
        }
    }

    /// Which binary digit of a group's sums is the vectors' bit. For a sign, the `starts` are raised
    /// until every sum is above zero, and that digit then tells which had been below.
    fn place(&self, weights: &[i32], starts: &mut [i64]) -> usize {
        if self.bandwidth.is_some() {
            return self.digits - 1;
        }
        let reach = |weights: &[i32]| {
            weights.iter().map(|each| u64::from(each.unsigned_abs())).sum::<u64>() / 2 + 2
        };
        let place = weights.chunks(self.patterns.len()).map(reach).fold(0, u64::max).bit_width();
        starts.iter_mut().for_each(|start| *start += 1 << place);
        place as usize
    }

    /// Writes the vectors of a group, whose weights are set, with bit-sliced sums.
    fn count_planes(
        &self,
        scratch: &mut Scratch,
        starts: &[i64],
        place: usize,
        vectors: &mut [u64],
    ) {
        let Scratch { sum, weights, totals, part, carries, .. } = scratch;
        let (patterns, stride) = (self.patterns.rows(), self.patterns.stride());
        let (count, words) = (patterns.len(), self.places() * stride);
        let run = count.div_ceil(count.div_ceil(RUN));
        totals.fill(0);
        for run in (0..count).step_by(run).map(|first| first..count.min(first + run)) {
            for (at, (weights, vector)) in
                weights.chunks(count).zip(vectors.chunks_mut(stride)).enumerate()
            {
                sum.set_weights(level(), &weights[run.clone()], stride);
                part.resize(sum.digit_count() * stride, 0);
                sum.digits(level(), patterns.slice(run.clone()), part);
                if count > RUN {
                    add_digits(&mut totals[at * words..][..words], part, carries);
                }
                if run.end == count {
                    let total = if count > RUN { &totals[at * words..][..words] } else { &*part };
                    write_digit(total, starts[at], place, vector);
                }
            }
        }
    }

    /// How many rows are encoded together.
    fn group(&self) -> usize {
        let fitting = GROUP_BYTES / (8 * self.places() * self.patterns.stride());
        let rows = if self.patterns.len() <= RUN { GROUP } else { fitting.clamp(1, GROUP) };
        // Whole registers of sums are the quickest.
        if rows < LaneSums::MOST_LISTS { rows } else { rows - rows % LaneSums::MOST_LISTS }
    }

    /// The most binary digits of a sum that are needed. The last of them is the vector's bit.
    fn places(&self) -> usize {
        // For a sign, there has to be room for the whole sum.
        let room = self.patterns.len().ilog2() as usize + 4;
        self.digits + if self.bandwidth.is_some() { 0 } else { room }
    }

    /// Sets a whole weight for each pattern, and returns the number that their sum starts from.
    /// The sum counts set bits. Less half the total of the weights, that is half the sum of signs.
    fn set_weights(&self, values: &[f64], weights: &mut [i32]) -> i64 {
        let (terms, phase) = weights.split_at_mut(self.features * self.shares.len());
        if let Some(bandwidth) = self.bandwidth {
            let total = self.round(values, bandwidth * std::f64::consts::PI, terms);
            phase.iter_mut().zip(0..).for_each(|(weight, digit)| *weight = 1 << digit);
            -total / 2
        } else {
            let largest =
                values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
            let total = self.round(values, largest, terms);
            // An even total can leave a tie, which one more pattern decides.
            phase[0] = (total % 2 == 0).into();
            (-total - 1) >> 1
        }
    }

    /// Whole weights for the features' patterns, in which `unit` is `2^digits`, and their total.
    /// Twice that is a whole turn of the wave, and is dropped.
    fn round(&self, values: &[f64], unit: f64, weights: &mut [i32]) -> i64 {
        let (period, half_turn) = (f64::from(1 << self.digits), 1_i64 << self.digits);
        weights.fill(0);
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
        weights.iter().map(|&weight| i64::from(weight)).sum()
    }
}

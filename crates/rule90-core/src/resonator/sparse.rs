//! The sparse activation: add noise to the similarities, and keep those above a threshold.
//!
//! The idea is from Langenegger and others, who tune a fixed threshold for each size. Here the
//! threshold is set at every update so that a fixed number of items pass. That needs no tuning, and
//! takes a quarter fewer iterations, since no update is wasted on too few items or too many.

use crate::seeds;

/// Settings that a run goes through in turn. The query's own noise is unknown, and a noisy query
/// needs fewer items in each superposition.
const PHASES: usize = 4;
const KEEP_SHARES: [f64; PHASES] = [1.0, 1.0, 0.65, 0.4];
const NOISE_SIGMAS: [f64; PHASES] = [0.25, 0.25, 0.4, 0.8];
/// Similarities are counted in sixteenths, so that noise can break their ties.
const FINE: i32 = 16;

/// The settings of the sparse activation. They follow from the sizes.
#[derive(Clone, Copy, Debug)]
pub struct Sparse {
    /// What the noise follows from.
    pub seed: u64,
    /// Iterations in a phase.
    pub epoch: u64,
    /// A weight is `(similarity + lift) >> shift`.
    pub lift: u32,
    /// See `lift`.
    pub shift: u32,
    /// Noise is uniform from `-noise` to `noise`.
    pub noise: [u32; PHASES],
    /// How many items of a large codebook are best kept, for a query without noise.
    pub ideal: f64,
    /// The number of codebooks.
    pub factors: u64,
}

impl Sparse {
    /// For `factors` codebooks, whose dot products have the variance `dim` by chance.
    pub fn new(factors: usize, dim: f64, expected_iterations: f64, seed: u64) -> Self {
        let sigma = f64::from(FINE) * libm::sqrt(dim);
        // A member of a majority of K keeps a correlation of sqrt(2 / (pi K)) with it. When all other
        // estimates hold their true item, the last one's must stand out by about 2.1 sigma.
        let others = (factors - 1).max(1) as f64;
        Self {
            seed,
            epoch: ((2.5 * expected_iterations) as u64).max(32),
            lift: (sigma / 2.0) as u32,
            shift: (sigma as u32).ilog2() - 3,
            noise: NOISE_SIGMAS.map(|sigmas| (sigmas * sigma) as u32),
            ideal: core::f64::consts::FRAC_2_PI * libm::pow(dim / 4.5, 1.0 / others),
            factors: factors as u64,
        }
    }

    /// About how many iterations binary codebooks of `lens` items need without noise: a fit to
    /// measurements.
    pub fn expected_iterations(lens: impl Iterator<Item = usize> + Clone, dim: usize) -> f64 {
        // Every factor but the largest has to hold its item by luck. Tiny codebooks count for more.
        let odds = lens.map(|len| if len > 1 { len as f64 + 1.5 } else { 1.0 });
        4.0 + 9.0 * odds.clone().product::<f64>() / odds.fold(1.0, f64::max) / dim as f64
    }

    /// How many items of a codebook of `len` pass in a phase.
    #[inline(always)]
    pub fn keep(&self, len: usize, phase: usize) -> u32 {
        // An even majority has ties, and is no closer to its members than one of one more.
        let odd = (KEEP_SHARES[phase] * self.ideal.min(len as f64 / 4.0)) as u32 | 1;
        odd.max(3).min(len as u32)
    }

    /// Turns a factor's dot products into weights.
    #[inline(always)]
    pub fn weigh(
        &self,
        factor: usize,
        iteration: u64,
        dots: impl Iterator<Item = i32>,
        weights: &mut [i32],
    ) {
        let phase = (iteration / self.epoch) as usize % PHASES;
        let key = seeds::stream(self.seed, iteration * self.factors + factor as u64) as u32;
        let noise = self.noise[phase];
        // Each phase starts afresh, from noise alone. A wrong answer that is close by chance would
        // otherwise hold the run for good.
        let scale = if iteration > 0 && iteration.is_multiple_of(self.epoch) { 0 } else { FINE };
        for (item, (weight, dot)) in weights.iter_mut().zip(dots).enumerate() {
            let draw = scramble(key ^ item as u32) >> 20;
            *weight = scale * dot + ((draw * (2 * noise + 1)) >> 12) as i32 - noise as i32;
        }
        let threshold = highest_reached_by(self.keep(weights.len(), phase), weights);
        for weight in weights {
            *weight =
                if *weight >= threshold { (*weight + self.lift as i32) >> self.shift } else { 0 };
        }
    }
}

/// A 32-bit mixer, cheap in SIMD lanes and on a GPU.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = x.wrapping_mul(0x9e37_79b1);
    (x ^ x >> 15).wrapping_mul(0x85eb_ca6b)
}

/// A threshold that the `count` greatest values reach, with any that tie with them, and no others.
/// Bisection needs only counting, which SIMD does faster than a selection can branch.
#[inline(always)]
fn highest_reached_by(count: u32, values: &[i32]) -> i32 {
    let (mut low, mut high) = values
        .iter()
        .fold((i32::MAX, i32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    while low < high {
        let middle = low + (high - low + 1) / 2;
        let reached: u32 = values.iter().map(|&value| u32::from(value >= middle)).sum();
        if reached == count {
            return middle;
        }
        (low, high) =
            core::hint::select_unpredictable(reached > count, (middle, high), (low, middle - 1));
    }
    low
}

//! The statistics of the automaton.
//!
//! It is linear, so the difference of two expansions is the expansion of their seeds' difference.
//! These tasks grow that difference and count its ones.

use std::ops::Range;

use rule90::{Hypervector, Result, automaton};

use super::{Noise, Vectors, share};
use crate::job::Draws;

/// The numbers of rows at which [`freedom`] measures: up to step 5,000.
pub(crate) const FREEDOM_ROWS: [usize; 13] =
    [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 5001];
/// The last step that [`spread`] follows.
pub(crate) const SPREAD_STEPS: usize = 256;
/// The similarities, in standard deviations, that [`tails`] counts the pairs above.
pub(crate) const SIGMAS: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

fn ones(vectors: &Hypervector) -> Result<Vec<u32>> {
    vectors.hamming(&Hypervector::zeros(1, vectors.dim())?)
}

/// For each of [`FREEDOM_ROWS`], the mean square of the normalized distance of two vectors from
/// one half.
pub(super) fn freedom(
    cells: usize,
    independent: bool,
    trials: usize,
    draws: &mut Draws,
) -> Result<Vec<f64>> {
    let vectors = if independent { Vectors::Independent } else { Vectors::Expanded(cells) };
    let mut moments = Vec::new();
    for dim in FREEDOM_ROWS.map(|rows| rows.saturating_mul(cells)) {
        let distances = ones(&vectors.grow(vectors.sources(trials, dim, draws)?, dim)?)?;
        let shares = distances.iter().map(|&distance| f64::from(distance) / dim as f64);
        moments.push(shares.map(|share| (share - 0.5).powi(2)).sum::<f64>() / trials as f64);
    }
    Ok(moments)
}

/// The share of wrong bits at each step, after `noise` on the seed, or on each independent row.
pub(super) fn spread(
    cells: usize,
    noise: Noise,
    independent: bool,
    trials: usize,
    draws: &mut Draws,
) -> Result<Vec<f64>> {
    let clean = Hypervector::zeros(trials, cells)?;
    let (mut errors, mut rates) = (noise.add(&clean, draws)?, Vec::new());
    for _ in 0..=SPREAD_STEPS {
        let wrong: f64 = ones(&errors)?.into_iter().map(f64::from).sum();
        rates.push(wrong / (trials * cells) as f64);
        errors = if independent { noise.add(&clean, draws)? } else { automaton::jump(&errors, 1)? };
    }
    Ok(rates)
}

/// The share of unrelated pairs above each of [`SIGMAS`], then the mean square and the mean cube of
/// their similarity.
pub(super) fn tails(
    vectors: Vectors,
    dim: usize,
    trials: usize,
    draws: &mut Draws,
) -> Result<Vec<f64>> {
    const AT_A_TIME: usize = 256;
    let mut sums = [0.0; SIGMAS.len() + 2];
    for first in (0..trials).step_by(AT_A_TIME) {
        let sources = vectors.sources(AT_A_TIME.min(trials - first), dim, draws)?;
        for distance in ones(&vectors.grow(sources, dim)?)? {
            let z = (dim as f64 - 2.0 * f64::from(distance)) / (dim as f64).sqrt();
            let above = SIGMAS.iter().map(|&sigmas| f64::from(z > sigmas.into()));
            sums.iter_mut().zip(above.chain([z * z, z * z * z])).for_each(|(sum, x)| *sum += x);
        }
        rule90::checkpoint()?;
    }
    Ok(sums.map(|sum| sum / trials as f64).into())
}

/// The share of noisy expansions that decode to their seed, the share that are reported as
/// found with its complement, and the share with any other seed.
pub(super) fn decode(
    cells: usize,
    dim: usize,
    percent: u8,
    trials: usize,
    draws: &mut Draws,
) -> Result<Vec<f64>> {
    let vectors = Vectors::Expanded(cells);
    let seeds = vectors.sources(trials, dim, draws)?;
    let noisy = Noise::percent(percent).add(&vectors.grow(seeds.clone(), dim)?, draws)?;
    let (decoded, found) = automaton::decode(&noisy, cells)?;
    let distances = decoded.hamming(&seeds)?;
    let found_with = |wrong_bits: Range<usize>| {
        let verdicts = distances.iter().zip(&found);
        share(verdicts.map(|(&wrong, &found)| found && wrong_bits.contains(&(wrong as usize))))
    };
    Ok([0..1, cells..cells + 1, 1..cells].map(found_with).into())
}

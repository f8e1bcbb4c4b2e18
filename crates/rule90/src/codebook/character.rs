//! What stored vectors are like. Verdicts must not assume that their bits are independent.

use rule90_core::{Expansion, Steps, bits, inlined, kernels};

use crate::Hypervector;
use crate::runtime::level;
use crate::verdict::SURE_SIGMAS;

/// Items that stand for the whole codebook.
const SAMPLES: usize = 24;
/// The longest seed that is looked for. The tails of longer ones are all but normal.
const MOST_CELLS: usize = 4096;

fn samples(vectors: &Hypervector) -> impl Iterator<Item = &[u64]> + Clone {
    (0..vectors.len()).step_by(vectors.len().div_ceil(SAMPLES).max(1)).map(|at| vectors.row(at))
}

/// The mean and standard deviation of the distance between two items, or those of independent bits
/// where a sample does not clearly differ from them.
pub(crate) fn pair_distances(vectors: &Hypervector) -> (f64, f64) {
    let dim = vectors.dim() as f64;
    let (chance, sigma) = (dim / 2.0, dim.sqrt() / 2.0);
    let rows: Vec<_> = samples(vectors).collect();
    let pairs = rows.iter().enumerate().flat_map(|(at, a)| rows[..at].iter().map(move |b| (a, b)));
    // Duplicates and complements say nothing about the rest.
    let distances = pairs.map(|(a, b)| f64::from(kernels::distance(level(), a, b)));
    let distances: Vec<_> =
        distances.filter(|&distance| 0.0 < distance && distance < dim).collect();
    // A bias towards zeros or ones shows even in too few items to compare.
    let sampled = rows.len().max(1) as f64;
    let ones = rows.iter().map(|row| f64::from(bits::count(row))).sum::<f64>() / sampled;
    let biased = (ones - chance).abs() > SURE_SIGMAS * sigma / sampled.sqrt();
    let by_bias = if biased { 2.0 * ones * (1.0 - ones / dim) } else { chance };
    if distances.is_empty() {
        return (by_bias, sigma);
    }
    let count = distances.len() as f64;
    let mean = distances.iter().sum::<f64>() / count;
    let spread =
        (distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>() / count).sqrt();
    let error = sigma / count.sqrt();
    (
        if mean < chance - SURE_SIGMAS * error { by_bias.min(mean - 2.0 * error) } else { by_bias },
        if spread > sigma + SURE_SIGMAS * error { spread } else { sigma },
    )
}

/// The expansion that the vectors came from, if they did. They have its tails all the same, also
/// after they were permuted, bound to a role, inverted or given a little noise.
pub(crate) fn expansion(vectors: &Hypervector) -> Option<Expansion> {
    // The XOR of two items is an expansion too, and a role or an inversion drops out of it.
    let mut rows = samples(vectors);
    let first = rows.next()?;
    let mut sample = first.to_vec();
    if let Some(second) = rows.find(|&row| row != first) {
        bits::xor(&mut sample, second);
    }
    // Vectors that are mostly zeros pass any check.
    let dim = vectors.dim();
    if 5 * (bits::count(&sample) as usize) < 2 * dim {
        return None;
    }
    let code = |seed_bits, steps| Expansion { seed_bits, dim, steps };
    level().vectorize(inlined!(|| {
        let mut best = None;
        for cells in 3..=(dim / 2).min(MOST_CELLS) {
            // Rule 90 makes bit `i + cells` the XOR of bits `i - 1` and `i + 1`.
            let broken = inlined!(|at: usize| {
                bits::window(&sample, at)
                    ^ bits::window(&sample, at + 2)
                    ^ bits::window(&sample, at + 1 + cells)
            });
            let Some(last) = dim.checked_sub(cells + 65) else { break };
            if broken(0) & bits::low_mask(cells - 2) == 0
                && grows(&sample, code(cells, Steps::PowersOfTwo))
            {
                return Some(code(cells, Steps::PowersOfTwo));
            }
            // Most lengths are ruled out by a look at four places.
            if [0, last / 3, 2 * last / 3, last]
                .into_iter()
                .map(|at| broken(at).count_ones())
                .sum::<u32>()
                < 100
            {
                let (mut checks, mut failed) = (0.0, 0.0);
                for at in (0..=last).step_by(64) {
                    (checks, failed) = (checks + 64.0, failed + f64::from(broken(at).count_ones()));
                }
                let sigmas: f64 = (checks - 2.0 * failed) / f64::sqrt(checks);
                if failed < 0.38 * checks && sigmas > best.map_or(6.0, |(_, sigmas)| sigmas) {
                    best = Some((cells, sigmas));
                }
            }
        }
        best.map(|(cells, _)| code(cells, Steps::Consecutive))
    }))
}

/// Whether `vector` is the expansion of its own first row.
fn grows(vector: &[u64], code: Expansion) -> bool {
    let (mut seed, mut grown) = (vector[..code.seed_words()].to_vec(), vec![0; vector.len()]);
    bits::truncate(&mut seed, code.seed_bits);
    code.expand(&seed, &mut grown);
    grown == vector
}

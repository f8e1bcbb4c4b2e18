//! What stored vectors are like. Verdicts must not assume that their bits are independent.

use rule90_core::{Expansion, Rows, Steps, bits, inlined, kernels};

use crate::runtime::level;
use crate::verdict::SURE_SIGMAS;

/// Items that stand for the whole codebook.
const SAMPLES: usize = 24;
/// The longest seed that is looked for. The tails of longer ones are all but normal.
const MOST_CELLS: usize = 4096;

fn samples(rows: Rows<'_>) -> impl Iterator<Item = &[u64]> + Clone {
    (0..rows.len()).step_by(rows.len().div_ceil(SAMPLES).max(1)).map(move |at| rows.row(at))
}

/// The mean and standard deviation of the distance between two items, or those of independent bits
/// where a sample does not clearly differ from them.
pub(super) fn pair_distances(vectors: Rows, dim: usize) -> (f64, f64) {
    let dim = dim as f64;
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
pub(super) fn expansion(vectors: Rows, dim: usize) -> Option<Expansion> {
    // The XOR of two items is an expansion too, and a role or an inversion drops out of it.
    let mut rows = samples(vectors);
    let first = rows.next()?;
    let mut sample = first.to_vec();
    if let Some(second) = rows.find(|&row| row != first) {
        bits::xor(&mut sample, second);
    }
    // Vectors that are mostly zeros pass any check.
    if 5 * (bits::count(&sample) as usize) < 2 * dim {
        return None;
    }
    let (mut best, most_cells) = (None, (dim / 2).min(MOST_CELLS).min(dim.saturating_sub(65)));
    level().vectorize(inlined!(|| {
        for shortest in (0..=most_cells).step_by(64) {
            // Most lengths are ruled out by a look at four places, for 64 lengths at a time.
            let longest = most_cells.min(shortest + 63);
            let last = dim.saturating_sub(longest + 65);
            let (first, mut failed) = (broken_by_length(&sample, 0, shortest), [0; 64]);
            for at in [0, last / 3, 2 * last / 3, last] {
                for (failed, broken) in
                    failed.iter_mut().zip(broken_by_length(&sample, at, shortest))
                {
                    *failed += broken.count_ones();
                }
            }
            for cells in shortest.max(3)..=longest {
                let code = |steps| Expansion { seed_bits: cells, dim, steps };
                if first[cells - shortest] & bits::low_mask(cells - 2) == 0
                    && grows(&sample, code(Steps::PowersOfTwo))
                {
                    return Some(code(Steps::PowersOfTwo));
                }
                if failed[cells - shortest] < 100
                    && let Some(sigmas) = parity_score(&sample, dim, cells)
                    && sigmas > best.map_or(6.0, |(_, sigmas)| sigmas)
                {
                    best = Some((code(Steps::Consecutive), sigmas));
                }
            }
        }
        best.map(|(code, _)| code)
    }))
}

/// What rule 90 makes of the 64 bits after bit `at`: bit `i + cells` is the XOR of bits `i - 1` and
/// `i + 1`.
#[inline(always)]
fn stepped(vector: &[u64], at: usize) -> u64 {
    bits::window(vector, at) ^ bits::window(vector, at + 2)
}

/// For each of 64 ring lengths, which of those bits break the rule.
#[inline(always)]
fn broken_by_length(vector: &[u64], at: usize, shortest: usize) -> [u64; 64] {
    let (expected, mut broken) = (stepped(vector, at), [0; 64]);
    let (low, high) =
        (bits::window(vector, at + 1 + shortest), bits::window(vector, at + 65 + shortest));
    for (shift, broken) in broken.iter_mut().enumerate() {
        *broken = expected ^ (low >> shift | high << 1 << (63 - shift));
    }
    broken
}

/// By how many standard deviations `vector` passes the parity checks of rule 90 on a ring of `cells`, if it mostly does.
#[inline(always)]
fn parity_score(vector: &[u64], dim: usize, cells: usize) -> Option<f64> {
    let (mut checks, mut failed) = (0.0, 0.0);
    for at in (0..dim - cells - 64).step_by(64) {
        let broken = stepped(vector, at) ^ bits::window(vector, at + 1 + cells);
        (checks, failed) = (checks + 64.0, failed + f64::from(broken.count_ones()));
    }
    (failed < 0.38 * checks).then(|| (checks - 2.0 * failed) / f64::sqrt(checks))
}

/// Whether `vector` is the expansion of its own first row.
fn grows(vector: &[u64], code: Expansion) -> bool {
    let mut seed = vector[..code.seed_words()].to_vec();
    bits::truncate(&mut seed, code.seed_bits);
    // The first rows turn down nearly all that do not.
    [code.dim.min(2 * code.seed_bits + 64), code.dim].into_iter().all(|dim| {
        let (mut grown, mut start) =
            (vec![0; dim.div_ceil(64)], vector[..dim.div_ceil(64)].to_vec());
        Expansion { dim, ..code }.expand(&seed, &mut grown);
        bits::truncate(&mut start, dim);
        grown == start
    })
}

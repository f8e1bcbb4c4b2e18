//! How close a wrong answer can come by chance.

use core::f64::consts::LN_2;

use super::FALSE_RATE;
use crate::{Expansion, automaton, bits};

/// How unlikely, in nats, a distance has to be for one of `space` answers.
pub fn surprise_needed(space: f64) -> f64 {
    libm::log(space.max(1.0)) - libm::log(FALSE_RATE)
}

/// The greatest distance that `space` vectors of independent bits stay beyond. It is never below
/// zero: an exact copy is an answer however short the vectors are.
pub fn independent_limit(dim: usize, space: f64) -> u32 {
    let (n, needed) = (dim as f64, surprise_needed(space));
    let rare = |distance: u32| {
        // The binomial tail is at most its last term times a geometric series.
        let d = f64::from(distance);
        let term =
            libm::lgamma(n + 1.0) - libm::lgamma(d + 1.0) - libm::lgamma(n - d + 1.0) - n * LN_2;
        libm::log1p(-d / (n - d + 1.0)) - term >= needed
    };
    let (mut low, mut high) = (0, dim as u32 / 2);
    while high - low > 1 {
        let middle = low.midpoint(high);
        *if rare(middle) { &mut low } else { &mut high } = middle;
    }
    low
}

/// The same for expansions of random seeds, whose tails are far heavier.
///
/// Two expansions are close when one row of their difference is sparse, because the rows after it
/// are then sparse too: if a row's signs have mean `m`, those that are the XOR of `w` of its cells
/// have mean `m^w`. So the surprise can be spent partly on one sparse row, and partly on ordinary
/// fluctuation, which the automaton's three-bit checks skew. The limit allows for the best split.
/// This is a model, not a proof: `benchmarks/tails.py` measures the real tails against it.
pub(super) fn automaton_limit(code: Expansion, space: f64, scratch: &mut [u64]) -> u32 {
    let (cells, dim, rows) = (code.seed_bits as f64, code.dim as f64, code.rows());
    scratch[..scratch_words(code)].fill(0);
    let (bits_by_weight, rings) = scratch[..scratch_words(code)].split_at_mut(code.seed_bits + 1);
    let (mut pattern, mut next) = rings.split_at_mut(code.seed_words());
    pattern[0] = 1;
    let mut checks = 0.0;
    for (row, reach) in (0..rows).zip(code.reaches()) {
        let (weight, left) = (bits::count(pattern), code.dim - row * code.seed_bits);
        bits_by_weight[weight as usize] += left.min(code.seed_bits) as u64;
        checks += if weight == 2 { left as f64 } else { 0.0 };
        automaton::jump(pattern, code.seed_bits, reach, next);
        (pattern, next) = (next, pattern);
    }
    let skew = 6.0 * checks / (dim * libm::sqrt(dim));
    // The sparse row can be any row, and mostly ones as well as mostly zeros.
    let surprise = surprise_needed(space) + libm::log(2.0 * rows as f64);

    // Few weights occur. They move to the front, each beside its count.
    let mut kinds = 0;
    for weight in 0..bits_by_weight.len() {
        if bits_by_weight[weight] > 0 {
            bits_by_weight[kinds] = bits_by_weight[weight] << 32 | weight as u64;
            kinds += 1;
        }
    }
    let terms = bits_by_weight[..kinds].iter().map(|&both| ((both >> 32) as f64, both as u32));

    const SPLITS: u32 = 128;
    let similarities = |share: f64| {
        let terms = terms.clone();
        (0..=SPLITS).map_while(move |split| {
            let mean = f64::from(split) / f64::from(SPLITS);
            let nats = |odds: f64| if odds > 0.0 { odds * libm::log(2.0 * odds) } else { 0.0 };
            let rest =
                surprise - share * cells * (nats((1.0 + mean) / 2.0) + nats((1.0 - mean) / 2.0));
            let sparse: f64 = terms.clone().map(|(bits, weight)| bits * power(mean, weight)).sum();
            (rest >= 0.0).then(|| {
                share * sparse
                    + libm::sqrt(dim) * (libm::sqrt(2.0 * rest) + SKEW_SHARE * skew * rest)
            })
        })
    };
    // An even ring falls apart into interleaved ones, and each can be sparse by itself.
    let shares =
        (0..=code.seed_bits.trailing_zeros()).map(|halvings| 1.0 / f64::from(1 << halvings));
    ((dim - shares.flat_map(similarities).fold(0.0, f64::max)) / 2.0) as u32
}

/// By squaring, which takes a tenth of the time of `pow`.
fn power(base: f64, exponent: u32) -> f64 {
    (0..32 - exponent.leading_zeros()).rfold(1.0, |power, place| {
        power * power * if exponent >> place & 1 == 1 { base } else { 1.0 }
    })
}

/// How much each nat of fluctuation gains from the skew. A gamma distribution would give a third:
/// this covers every tail that was measured.
const SKEW_SHARE: f64 = 0.62;

/// A count for each weight that a row can have, and two rows.
pub(super) const fn scratch_words(code: Expansion) -> usize {
    code.seed_bits + 1 + 2 * code.seed_words()
}

//! Tells a noisy copy of an item from a stranger that resembles it.
//!
//! A copy is its item plus noise that is unrelated to everything else. If its similarity to the item
//! is `own`, its similarity to any vector that is `alike` to the item is therefore `own * alike`. A
//! stranger from the same source shares more than that with the item's neighbours.

use crate::model::ROUNDING;
use crate::verdict::SURE_SIGMAS;

/// The share of noisy copies that may be taken for strangers.
const MISS_RATE: f32 = 0.01;
/// The share of strangers that may come closer than expected.
const STRANGER_RATE: f32 = 1e-4;
/// The share of independent items that may seem to have a neighbour.
const NEIGHBOUR_RATE: f32 = 0.1;
/// A copy may be this share of the way from its item to a tie with a rival.
const DRIFT: f32 = 0.2;
/// The items whose nearest neighbours are looked up.
const PROBES: usize = 12;
/// However few the items are, chance explains a similarity of so many standard deviations.
const LEAST_SIGMAS: f32 = 4.0;

/// A vector that the query is compared with, beside the answer.
#[derive(Clone, Copy)]
pub struct Rival {
    /// Its similarity to the query.
    pub similarity: f32,
    /// Its similarity to the answer.
    pub alike: f32,
}

/// The claim that a query is a noisy copy of the answer.
pub struct Claim {
    /// The query's similarity to the answer.
    own: f32,
    /// The most that noise adds to the query's similarity to an unrelated vector.
    noise: f32,
}

impl Claim {
    /// A claim that is to be tested on so many `rivals`, with noise in `dim` independent components.
    pub fn new(own: f32, dim: usize, rivals: usize) -> Self {
        let variance = (1.0 - own * own).max(ROUNDING) / dim as f32;
        Self { own, noise: sigmas(rivals, MISS_RATE) * variance.sqrt() }
    }

    /// Noise counts only in the part of the rival that differs from the answer.
    fn noise_toward(&self, alike: f32) -> f32 {
        self.noise * (1.0 - alike * alike).max(ROUNDING).sqrt()
    }

    /// Whether no copy would have this similarity to the rival.
    pub fn is_refuted_by(&self, Rival { similarity, alike }: Rival) -> bool {
        let drift = DRIFT * self.own * (1.0 - alike);
        (similarity - self.own * alike).abs() > self.noise_toward(alike).max(drift)
    }

    /// Whether a stranger would be clearly closer to the rival than the query is, and than a copy
    /// would be. Where clusters nest, a stranger's similarity is the lesser of `own` and `alike`.
    pub fn is_confirmed_by(&self, Rival { similarity, alike }: Rival) -> bool {
        // One rival of many can side with a stranger by luck, so a weaker claim needs more.
        let needed = self.noise_toward(alike) / self.own.max(0.5);
        self.own.min(alike) - similarity.max(self.own * alike) > needed
    }
}

/// The greatest similarity that a stranger is likely to have to one of `len` items, judged by their
/// similarities to each other. `None` if they seem independent.
///
/// `spread` is the standard deviation of an unrelated pair's similarity. The `estimate` of a pair's
/// similarity may be rough: for an unrelated pair, its standard deviation is `rough_spread`.
pub fn stranger_similarity(
    len: usize,
    spread: f32,
    estimate: impl Fn(usize, usize) -> f32,
    rough_spread: f32,
) -> Option<f32> {
    let probes = len.min(PROBES);
    let mut nearest = vec![0.0_f32; probes];
    let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for item in 0..len {
        for (probe, nearest) in nearest.iter_mut().enumerate() {
            let alike = estimate(probe * len / probes, item);
            // The probe itself, its duplicates and its opposites say nothing about strangers.
            if alike.abs() < 1.0 - ROUNDING {
                *nearest = nearest.max(alike);
                let alike = f64::from(alike);
                (count, sum, squares) = (count + 1.0, sum + alike, squares + alike * alike);
            }
        }
    }
    let [mean, mean_square] = [sum, squares].map(|total| (total / f64::max(count, 1.0)) as f32);
    // The highest two are passed over, so that one pair of near duplicates does not speak for all.
    nearest.sort_by(|a, b| b.total_cmp(a));
    let nearest = nearest[(probes / 3).min(2)];

    // Clusters show in the nearest neighbours. A low rank shows in the scatter of all pairs, which
    // for independent items is chi-squared. A pair of probes is met twice.
    let chance = rough_spread * sigmas(len, NEIGHBOUR_RATE).max(LEAST_SIGMAS);
    let slack = LEAST_SIGMAS * LEAST_SIGMAS / count as f32;
    let scatter = rough_spread.powi(2) * (1.0 + 2.0 * (slack.sqrt() + slack));
    (nearest > chance || mean_square > scatter).then(|| {
        let excess = (mean_square - mean * mean - rough_spread.powi(2)).max(0.0);
        let luckiest = mean + sigmas(len, STRANGER_RATE) * (spread * spread + excess).sqrt();
        luckiest.max(nearest + SURE_SIGMAS as f32 * spread)
    })
}

/// The greatest of `count` normal deviates passes this with a chance below `rate`.
fn sigmas(count: usize, rate: f32) -> f32 {
    (2.0 * libm::logf(count as f32 / rate)).sqrt()
}

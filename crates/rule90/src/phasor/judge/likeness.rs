//! Tells a noisy copy of an item from a stranger that resembles it. Only cosines are needed, so
//! nothing here is particular to phasors.
//!
//! A copy is its item plus noise that is unrelated to everything else. If its similarity to the item
//! is `own`, its similarity to any vector that is `alike` to the item is therefore `own * alike`. A
//! stranger from the same source shares more than that with the item's neighbours.

/// What rounding can take from the similarity of a vector with itself.
pub const ROUNDING: f32 = 1e-5;
/// The share of noisy copies that may be taken for strangers.
const MISS_RATE: f32 = 0.01;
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
        let sigmas_squared = 2.0 * libm::logf(rivals as f32 / MISS_RATE);
        Self { own, noise: (sigmas_squared * (1.0 - own * own).max(ROUNDING) / dim as f32).sqrt() }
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
        self.own.min(alike) - similarity.max(self.own * alike) > self.noise_toward(alike)
    }
}

/// How close strangers come to `len` items, judged by how close the items come to each other.
///
/// `None` if chance explains that. `spread` is the standard deviation of an unrelated pair's
/// `similarity`.
pub fn stranger_similarity(
    len: usize,
    spread: f32,
    similarity: impl Fn(usize, usize) -> f32,
) -> Option<f32> {
    let probes = len.min(PROBES);
    // For each probe, its greatest similarity to another item, and its most negative one, negated.
    let (mut nearest, mut farthest) = (vec![0.0_f32; probes], vec![0.0_f32; probes]);
    for item in 0..len {
        for probe in 0..probes {
            let alike = similarity(probe * len / probes, item);
            // The probe itself, its duplicates and its opposites say nothing about strangers.
            if alike.abs() < 1.0 - ROUNDING {
                nearest[probe] = nearest[probe].max(alike);
                farthest[probe] = farthest[probe].max(-alike);
            }
        }
    }
    // The highest two are passed over, so that one pair of near duplicates does not speak for all.
    let [nearest, farthest] = [nearest, farthest].map(|mut values| {
        values.sort_by(|a, b| b.total_cmp(a));
        values[(probes / 3).min(2)]
    });
    let chance = spread * (2.0 * libm::logf(10.0 * len as f32)).sqrt().max(LEAST_SIGMAS);
    // Where similarities scatter to both sides, as at low rank, a lucky stranger beats the probes.
    (nearest.max(farthest) > chance).then_some(nearest + farthest)
}

//! Picks each look, without being told the noise.
//!
//! Each of a ladder of noise levels has a weight: the chance that it is the query's, and that every
//! look so far missed. The next look is the one that finds the most weight for its cost. So the search
//! starts with those that suit little noise, and moves on as they fail.

use super::Tolerant;
use super::sample::Ranking;
use crate::factorize::bits::BitSolver;
use crate::factorize::bits::exact::Sampled;
use crate::runtime::cost::joins::{LONG_LOOK, LOOK};

/// The levels of noise, as cosines between the query and its product.
const COSINES: [f64; 13] = [0.996, 0.98, 0.94, 0.88, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.22, 0.16, 0.1];
/// The numbers of positions that exact looks take.
const EXACT_WIDTHS: [usize; 7] = [128, 96, 72, 56, 44, 34, 24];
/// The first weight of a level that the magnitudes speak against, and of each in which they say
/// nothing, as where outliers are the largest of them.
const UNLIKELY: f64 = 0.05;
/// The most that one look is trusted to find, since real noise follows no model exactly.
const MOST_CHANCE: f64 = 0.9;
/// The search ends when all that is left of its budget would find less weight than this.
const HOPE: f64 = 1e-2;

/// A way to look.
pub(super) enum Kind {
    Exact(Sampled),
    Tolerant(Tolerant),
}

/// The ways to look that some codebooks allow, each with its positions and its cost.
pub(in crate::factorize::bits) struct Kinds(Vec<(Kind, usize, f64)>);

impl Kinds {
    pub fn new(solver: &BitSolver) -> Self {
        let (books, dim) = (&solver.books, solver.books[0].dim());
        let mut widths = EXACT_WIDTHS.map(|width| width.min(dim)).to_vec();
        widths.dedup();
        let exact = widths.into_iter().map(|width| {
            let join = solver.exact().on_sample(width);
            let nanos = join.nanos + super::sample::nanos(books, width);
            (Kind::Exact(join), width, LOOK + nanos)
        });
        let tolerant = Tolerant::new(books);
        let nanos = LOOK + tolerant.nanos;
        Self(exact.chain([(Kind::Tolerant(tolerant), Tolerant::WIDTH, nanos)]).collect())
    }

    pub(super) fn get(&self, at: usize) -> &Kind {
        &self.0[at].0
    }

    /// The cost of the cheapest look.
    pub fn least_nanos(&self) -> f64 {
        self.0.iter().map(|&(.., nanos)| nanos).fold(f64::INFINITY, f64::min)
    }
}

/// One draw of positions, and the join on them.
pub(super) struct Look {
    /// How many came before it.
    pub number: u64,
    pub kind: usize,
    /// How many positions it takes, and among how many each is drawn.
    pub width: usize,
    pub window: usize,
    pub nanos: f64,
}

impl Look {
    /// Whether it is too short to share among threads.
    pub fn is_short(&self) -> bool {
        self.nanos < LONG_LOOK
    }
}

/// What the looks so far have left to try.
#[derive(Clone)]
pub(super) struct Planner {
    /// The weights if any position is as good as another, and if greater magnitudes are safer.
    weights: [[f64; COSINES.len()]; 2],
    /// How often each kind, or one like it, has gone by the magnitudes.
    steered: [f64; EXACT_WIDTHS.len() + 1],
    looks: u64,
    nanos_left: f64,
}

impl Planner {
    pub fn new(ranking: &Ranking, nanos: f64, is_repeat: bool) -> Self {
        let magnitudes = &ranking.magnitudes;
        // A product in Gaussian noise has the fourth moment `3 - 2 cosine^4`. The margin is two
        // standard deviations of it.
        let moment = magnitudes.iter().map(|&each| power(each, 4)).sum::<f64>();
        let (count, margin) =
            (magnitudes.len() as f64, 2.0 * (24.0 * magnitudes.len() as f64).sqrt());
        let fits = |cosine| moment - margin <= (3.0 - 2.0 * power(cosine, 4)) * count;
        let weights = match magnitudes.len() {
            0 => [[1.0; _], [0.0; _]],
            _ => [[UNLIKELY; _], COSINES.map(|cosine| if fits(cosine) { 1.0 } else { UNLIKELY })],
        };
        Self { weights, steered: [is_repeat.into(); _], looks: 0, nanos_left: nanos }
    }

    /// The next look, if all earlier ones have failed and one is worth its cost.
    pub fn next(&mut self, kinds: &Kinds, ranking: &Ranking) -> Option<Look> {
        let (magnitudes, mut best, mut best_rate) =
            (&ranking.magnitudes, None, HOPE / self.nanos_left);
        let affordable = kinds.0.iter().enumerate().filter(|(_, kind)| kind.2 <= self.nanos_left);
        for (at, &(ref kind, width, nanos)) in affordable {
            for steered in 0..1 + usize::from(!magnitudes.is_empty()) {
                // The first look takes the largest magnitudes. Later ones have to differ from it.
                let critical = critical(kind, width) as f64;
                let window = 2.0 * critical * libm::log1p(self.steered[at]);
                let flips = |cosine: f64| match steered {
                    0 => (1.0 - cosine) / 2.0,
                    _ => {
                        let rank = ((critical + window) / 2.0) as usize;
                        let magnitude = magnitudes[rank.min(magnitudes.len() - 1)];
                        1.0 / (1.0 + libm::exp(2.0 * cosine * magnitude / (1.0 - cosine * cosine)))
                    }
                };
                let chances = COSINES.map(flips).map(|flips| match kind {
                    Kind::Exact(_) => power(1.0 - flips, width),
                    Kind::Tolerant(join) => join.chance(flips),
                });
                let chances = chances.map(|chance| chance.min(MOST_CHANCE));
                let gain: f64 = chances.iter().zip(self.weights[steered]).map(|(a, b)| a * b).sum();
                if gain / nanos > best_rate {
                    let window = if steered == 1 { 1 + window as usize } else { usize::MAX };
                    let look = Look { number: self.looks, kind: at, width, window, nanos };
                    (best, best_rate) = (Some((look, steered, chances)), gain / nanos);
                }
            }
        }
        let (look, steered, chances) = best?;
        for (weight, chance) in self.weights[steered].iter_mut().zip(chances) {
            *weight *= 1.0 - chance;
        }
        // A wrong position among a few is also among more, and probably among nearly as many.
        let failed = critical(kinds.get(look.kind), look.width);
        for (count, (kind, width, _)) in self.steered.iter_mut().zip(&kinds.0) {
            *count += if 3 * critical(kind, *width) >= 2 * failed { steered as f64 } else { 0.0 };
        }
        (self.looks, self.nanos_left) = (self.looks + 1, self.nanos_left - look.nanos);
        Some(look)
    }
}

/// How many of a look's `width` positions can be among those that have to be clean.
fn critical(kind: &Kind, width: usize) -> usize {
    if let Kind::Exact(_) = kind { width } else { 64 }
}

/// A power by squaring, which rounds alike on every machine.
pub(super) fn power(base: f64, exponent: usize) -> f64 {
    let bits = (0..usize::BITS - exponent.leading_zeros()).rev();
    bits.fold(1.0, |power, bit| power * power * if exponent >> bit & 1 == 1 { base } else { 1.0 })
}

//! How many terms a bundle has, and how much noise, from histograms.
//!
//! In standard deviations, the scores of absent terms lie around zero. Those of the others lie around a
//! mean that falls with their number and with the noise.

use rule90_core::greatest;

/// Bins to a standard deviation, and the bin of zero.
const BINS: f32 = 8.0;
const ZERO: f32 = 256.0;
/// Scores that fit some terms no better than this beyond none hold too little to read.
const LEAST_NATS: f64 = 3.0;
const REFITS: usize = 40;

/// A histogram, in standard deviations.
pub struct Census([u32; 512]);

impl Default for Census {
    fn default() -> Self {
        Self([0; 512])
    }
}

impl Census {
    pub fn count(&mut self, sigmas: impl Iterator<Item = f32>) {
        sigmas.for_each(|each| self.0[((each * BINS + ZERO + 0.5) as usize).min(511)] += 1);
    }

    /// The bins that are not empty: their scores and their counts.
    fn bins(&self) -> impl Iterator<Item = (f64, f64)> {
        let bins = (0_u16..512).zip(self.0).filter(|&(_, count)| count > 0);
        bins.map(|(bin, count)| (f64::from((f32::from(bin) - ZERO) / BINS), f64::from(count)))
    }

    fn total(&self) -> f64 {
        self.bins().map(|(_, count)| count).sum()
    }

    /// The likeliest number of terms, unless that is `known`, and the share of the bundle that is not
    /// noise. The squares of the terms' means add up to that share of `energy`. There is no estimate if
    /// chance explains the scores as well.
    pub fn estimate(&self, energy: f32, known: Option<f32>) -> Option<(f32, f32)> {
        let total = self.total();
        let likelihood = |&(terms, share): &(f32, f32)| {
            let mean = f64::from(energy * share / terms).sqrt();
            let odds = f64::from(terms) / (total + 1.0 - f64::from(terms));
            let each = |(score, count)| count * softplus(odds.ln() + mean * (score - mean / 2.0));
            // Where the scores cannot tell, little noise is the likelier.
            self.bins().map(each).sum::<f64>() - total * odds.ln_1p() + 2.0 * f64::from(share).ln()
        };
        let all = std::iter::successors(Some(1.0), |terms: &f32| Some(terms * 1.25));
        let all = all.take_while(|&terms| f64::from(terms) <= total);
        let all = known.map_or_else(|| all.collect(), |terms| vec![terms]);
        let grid = all.iter().flat_map(|&terms| (0..12).map(move |at| (terms, 0.7_f32.powi(at))));
        let grid = Vec::from_iter(grid);
        let best = grid[greatest(grid.iter().map(likelihood))];
        (likelihood(&best) - 2.0 * f64::from(best.1).ln() > LEAST_NATS).then_some(best)
    }

    /// A better number of `terms`, whose scores were expected around `mean`. The mean is fitted too. A
    /// majority does not show its scale, so too many faint terms would else bear each other out.
    pub fn refit(&self, terms: f32, mean: f32) -> f32 {
        let (total, mut terms, mut mean) = (self.total(), f64::from(terms), f64::from(mean));
        for _ in 0..REFITS {
            let prior = (terms / (total + 1.0 - terms)).ln();
            let (mut present, mut single, mut sum) = (0.0, 1.0, mean);
            for (score, count) in self.bins() {
                let count = count / (1.0 + libm::exp(-prior - mean * (score - mean / 2.0)));
                present += count;
                // A term that comes twice says nothing of the mean.
                if score < mean + 3.5 {
                    (single, sum) = (single + count, sum + count * score);
                }
            }
            (terms, mean) = (present.clamp(1.0, total), sum / single);
        }
        terms as f32
    }

    /// For leads of predicted signs, which are negative where those are wrong: the likeliest factor by
    /// which the predictions are less sure than they claim, and the likeliest share of flips. Flips
    /// fall anywhere, but a wrong prediction shows only where its lead is small.
    pub fn errors(&self) -> (f32, f32) {
        let total = self.total();
        let fit = |widening: f32| {
            let agreeing =
                |(lead, count): (f64, f64)| (f64::from(below(lead as f32 / widening)), count);
            let (bins, mut flips) = (Vec::from_iter(self.bins().map(agreeing)), 0.1);
            let chance = |agrees: f64, flips: f64| flips + (1.0 - 2.0 * flips) * agrees;
            for _ in 0..REFITS {
                let flipped = bins
                    .iter()
                    .map(|&(agrees, count)| count * flips * (1.0 - agrees) / chance(agrees, flips));
                flips = (flipped.sum::<f64>() / total).clamp(1e-4, 0.49);
            }
            let nats: f64 =
                bins.iter().map(|&(agrees, count)| count * chance(agrees, flips).ln()).sum();
            (nats - 2.0 * f64::from(widening).ln().abs(), (widening, flips as f32))
        };
        let fits =
            Vec::from_iter((-5..16).map(|at| fit(libm::exp2f((at * i32::abs(at)) as f32 / 64.0))));
        fits[greatest(fits.iter().map(|fit| fit.0))].1
    }
}

/// The chance that a standard normal deviate is below `sigmas`.
pub fn below(sigmas: f32) -> f32 {
    0.5 * libm::erfcf(-sigmas * std::f32::consts::FRAC_1_SQRT_2)
}

/// `ln(1 + exp(x))`.
fn softplus(x: f64) -> f64 {
    x.max(0.0) + libm::log1p(libm::exp(-x.abs()))
}

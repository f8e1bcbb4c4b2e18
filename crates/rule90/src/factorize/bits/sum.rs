//! The next term in a sum of signs, or in their majority.

use rule90_core::{inlined, kernels, seeds};

use super::BitSolver;
use super::majority::is_majority;
use crate::error::{Misfit, check_finite};
use crate::factorize::stage::Batch;
use crate::factorize::{Deadline, Fit, Lead, product};
use crate::runtime::level;
use crate::{Device, Hypervector, Method, Options, Result, verdict};

/// Quick looks at the residual, each through other noise, before a full search.
const QUICK_LOOKS: u64 = 8;
/// The most terms of other items that are taken out of a sum.
const MOST_FOREIGN: usize = 64;

impl BitSolver {
    pub(super) fn next_term(
        &self,
        fit: &Fit<Hypervector>,
        options: &Options,
        deadline: Deadline,
    ) -> Result<Lead<Hypervector>> {
        // The decoder is quick, and other noise can change where it ends. Other methods bring their own.
        let decodes = options.checked_method()? == Method::Auto && self.exact().decodes();
        let foreign = fit.columns.iter().filter(|column| column.answer.is_none()).count();
        let standing = fit.columns.iter().filter(|column| column.stands);
        let standing = Vec::from_iter(standing.map(|column| &column.product));
        // A majority that foreign terms help to rebuild is not worth a full search.
        let is_rebuilt = decodes && foreign > 0 && is_majority(&fit.total, &standing, true)?;
        let mut look = if decodes { 0 } else { QUICK_LOOKS };
        loop {
            let earlier_looks = fit.columns.len() as u64 * (QUICK_LOOKS + 1);
            let seed = seeds::stream(options.seed, earlier_looks + look);
            let query = as_query(fit, seed, look % QUICK_LOOKS)?;
            let quick = options.with_method(Method::Exact).with_device(Device::Cpu);
            let is_quick = look < QUICK_LOOKS || is_rebuilt;
            let options = if is_quick { quick } else { *options }.with_seed(seed);
            let values = [&fit.residual[..]];
            let batch = Batch::solve(self, &query, &values, &options, deadline)?;
            let is_foreign = batch.foreign[0] && foreign < MOST_FOREIGN;
            let answer = batch.into_answers().swap_remove(0);
            if answer.found && !fit.has(&product(&self.books, &answer.indices)?) {
                return Ok(Lead::Answer(answer));
            }
            // Left in, a foreign term would draw the decoder away from the others again and again.
            if is_foreign
                && let Some((distance, term)) = self.exact().decoded(&query)?
                && self.threshold.beats_chance(distance)
                && !fit.has(&term)
            {
                return Ok(Lead::Foreign(term));
            }
            if look == QUICK_LOOKS {
                return Ok(Lead::Answer(answer));
            }
            look += 1;
        }
    }
}

/// The sum as it is, or its signs if it is bits.
pub(super) fn as_signs(sum: &[f64], dim: usize) -> Result<Vec<f64>> {
    Misfit::Queries.check(dim, sum.len())?;
    check_finite("the sum's component", sum)?;
    // Signs never add up to nothing but 0 and 1, so those are bits.
    let bits = sum.iter().all(|value| [0.0, 1.0].contains(value))
        && sum.contains(&0.0)
        && sum.contains(&1.0);
    require!(
        sum.iter().any(|&value| value < 0.0) || sum.iter().all(|value| [0.0, 1.0].contains(value)),
        "no value is negative, as some in a sum of signs are: for the probabilities of a 1, give \
         `1 - 2 * array`, and for the counts of ones among n vectors, `n - 2 * array`"
    );
    Ok(sum.iter().map(|&value| if bits { 1.0 - 2.0 * value } else { value }).collect())
}

/// The residual as bits.
///
/// Its plain signs are best, but those of a majority still follow the products taken out of it.
/// Adding uniform noise first makes each bit's mean proportional to the residual, which does not.
/// A little noise, which grows with the `shakes`, breaks the balance between equal products.
fn as_query(fit: &Fit<Hypervector>, seed: u64, shakes: u64) -> Result<Hypervector> {
    let dithered = |reach: f64| {
        let noise = inlined!(|at| (seeds::stream(seed, at) as i64 as f64) / -(i64::MIN as f64));
        let mut sums = fit.residual.clone();
        level().vectorize(inlined!(|| {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += reach * noise(at as u64);
            }
        }));
        Hypervector::from_sums(&sums)
    };
    let (dim, typical) = (fit.total.len(), (fit.energy_left / fit.total.len() as f64).sqrt());
    let limit = verdict::independent_limit(dim, 1.0);
    let is_unrelated = |a: &Hypervector, b: &Hypervector| {
        (limit..=dim as u32 - limit).contains(&kernels::distance(level(), a.row(0), b.row(0)))
    };
    let mut reach = typical * if shakes > 0 { 1.05 + 0.05 * shakes as f64 } else { 1e-3 };
    for _ in 0..12 {
        let query = dithered(reach)?;
        if fit.columns.iter().all(|column| is_unrelated(&column.product, &query)) {
            return Ok(query);
        }
        reach += typical / 4.0;
    }
    dithered(reach)
}

//! The next term in a sum of signs, or in their majority.

use rule90_core::{inlined, kernels, seeds};

use super::BitSolver;
use crate::error::{Misfit, check_finite};
use crate::factorize::stage::Batch;
use crate::factorize::{Deadline, Fit, product};
use crate::runtime::level;
use crate::{Accumulator, Device, Factorization, Hypervector, Method, Options, Result, verdict};

/// Quick looks at the residual, each through other noise, before a full search.
const QUICK_LOOKS: u64 = 8;

/// A seed and its complement, if a query decodes.
type Decoded = Option<[Vec<u64>; 2]>;

impl BitSolver {
    /// `foreign_seeds` are those of terms that the codebooks do not make. Each took a whole search
    /// to rule out, and repeating that would use up the time of the other terms.
    pub(super) fn next_term(
        &self,
        fit: &mut Fit<Hypervector>,
        options: &Options,
        deadline: Deadline,
        foreign_seeds: &mut Vec<Decoded>,
    ) -> Result<Option<Factorization>> {
        // The decoder is quick, and other noise can change where it ends. Resonators bring their own.
        let decodes = options.checked_method()? == Method::Auto && self.exact().decodes();
        for look in if decodes { 0 } else { QUICK_LOOKS }..=QUICK_LOOKS {
            let earlier_looks = fit.products.len() as u64 * (QUICK_LOOKS + 1);
            let seed = seeds::stream(options.seed, earlier_looks + look);
            let query = as_query(fit, seed, look % QUICK_LOOKS > 0)?;
            let seeds = || self.exact().seeds_of(query.row(0));
            let is_quick = look < QUICK_LOOKS;
            if is_quick && !foreign_seeds.is_empty() && foreign_seeds.contains(&seeds()) {
                continue;
            }
            let quick = options.with_method(Method::Exact).with_device(Device::Cpu);
            let options = if is_quick { quick } else { *options }.with_seed(seed);
            let values = [&fit.residual[..]];
            let batch = Batch::solve(self, &query, &values, &options, deadline)?;
            if batch.foreign[0] {
                foreign_seeds.push(seeds());
            }
            let answer = batch.into_answers().swap_remove(0);
            if answer.found && fit.add(product(&self.books, &answer.indices)?)? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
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
    Ok(sum.iter().map(|&value| if bits { 1.0 - 2.0 * value } else { value }).collect())
}

/// Whether the sum is the majority of the products. Unless `any_ties`, the ties must be zeros or
/// broken as `bundle` breaks them: else they may be one more product's votes.
pub(super) fn is_majority(fit: &Fit<Hypervector>, any_ties: bool) -> Result<bool> {
    let mut votes = Accumulator::new(fit.total.len())?;
    votes.add(&Hypervector::concat(&Vec::from_iter(&fit.products))?)?;
    let signs = votes.bundle()?.to_signs()?.into_iter().map(f64::from);
    let mut cells = fit.total.iter().zip(signs).zip(votes.sums());
    Ok(cells.all(|((&value, sign), &votes)| {
        value == sign || (votes == 0 && (value == 0.0 || (any_ties && value == -sign)))
    }))
}

/// The residual as bits.
///
/// Its plain signs are best, but those of a majority still follow the products taken out of it.
/// Adding uniform noise first makes each bit's mean proportional to the residual, which does not.
/// A little noise, on request, breaks the balance between equal products.
fn as_query(fit: &Fit<Hypervector>, seed: u64, shake: bool) -> Result<Hypervector> {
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
    let mut reach = typical * if shake { 1.1 } else { 1e-3 };
    for _ in 0..12 {
        let query = dithered(reach)?;
        if fit.products.iter().all(|product| is_unrelated(product, &query)) {
            return Ok(query);
        }
        reach += typical / 4.0;
    }
    dithered(reach)
}

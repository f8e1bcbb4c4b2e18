//! Clean-up among seeded items, from a sample of their components.
//!
//! Seeded items are independent, so a verdict depends only on the best of them and on its close rivals.
//! If the query is clear enough, the sample rules out the other items, and few are compared in full.

use super::{Book, Cosines, RIVAL_SHARE};
use crate::Result;
use crate::model::Similar;
use crate::runtime::{cost, parallel};
use crate::store::{Glimpse, Items, Sample};
use crate::verdict::SURE_SIGMAS;

/// The items that the sample lists for a query. The last has to be no rival.
const LISTED: usize = 16;

/// For each query, its best item and then that one's rivals, unless it takes a scan to find them.
pub(super) fn contenders<M: Cosines>(
    items: &Items<M>,
    book: &Book<M>,
    queries: &M,
) -> Result<Vec<Option<Vec<Similar>>>> {
    let is_large = items.len() > 8 * LISTED;
    let glimpses = if is_large { M::scan_sample(items, queries, LISTED)? } else { None };
    let Some(glimpses) = glimpses else {
        return Ok(vec![None; queries.len()]);
    };
    let units = queries.units().len() / queries.len();
    let settle = |(): &mut (), at: usize| {
        let query = &queries.units()[at * units..][..units];
        let measure = |&Similar { index, .. }: &Similar| {
            let similarity = M::compare(items.select(&[index])?.units(), query, items.modulus());
            Ok(Similar { index, similarity })
        };
        let Glimpse { matches, error } = &glimpses[at];
        let [first, rest @ .., last] = &matches[..] else { return Ok(None) };
        let may_rival = |best: Similar, each: &Similar| {
            book.centred(each.similarity) >= least_estimate(book.centred(best.similarity), *error)
        };
        // The first estimate tells early that the query is too noisy.
        if may_rival(*first, last) {
            return Ok(None);
        }
        let own = measure(first)?;
        if may_rival(own, last) {
            return Ok(None);
        }
        let rivals = rest.iter().filter(|each| may_rival(own, each)).map(measure);
        let mut all = std::iter::once(Ok(own)).chain(rivals).collect::<Result<Vec<_>>>()?;
        all.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(a.index.cmp(&b.index)));
        Ok(Some(all))
    };
    parallel::map(queries.len(), 2.0 * cost::STEP * items.dim() as f64, || Ok(()), settle)
}

/// An item with a lower estimate is no rival to one at the similarity `own`, but for a chance of about
/// one in a million.
fn least_estimate(own: f32, error: f32) -> f32 {
    let reach = SURE_SIGMAS as f32 * error;
    // At worst the components of a run all err together. Even then, no better item may be missed.
    let worst = reach * (Sample::RUN as f32 * (1.0 - own * own).max(0.0)).sqrt();
    (RIVAL_SHARE * own - reach).min(own - worst)
}

//! Clean-up among seeded items, from a sample of their components.
//!
//! Seeded items are independent, so a verdict depends only on the best of them and on its close rivals.
//! If the query is clear enough, the sample rules out all other items, and few are compared in full.

use super::{Book, Cosines, RIVAL_SHARE};
use crate::Result;
use crate::model::Similar;
use crate::runtime::{cost, parallel};
use crate::store::{Glimpse, Items};
use crate::verdict::SURE_SIGMAS;

/// The items that the sample lists for a query. The last has to be no rival.
const LISTED: usize = 16;

/// For each query, its best item and then that one's rivals, unless it takes a scan to find them.
pub(super) fn contenders<M: Cosines>(
    items: &Items<M>,
    book: &Book<M>,
    queries: &M,
) -> Result<Vec<Option<Vec<Similar>>>> {
    let Some(Glimpse { matches, error }) = M::scan_sample(items, queries, LISTED)? else {
        return Ok(vec![None; queries.len()]);
    };
    let units = queries.units().len() / queries.len();
    let settle = |(): &mut (), at: usize| {
        let query = &queries.units()[at * units..][..units];
        let measure = |&Similar { index, .. }: &Similar| {
            let similarity = M::compare(items.select(&[index])?.units(), query, items.modulus());
            Ok(Similar { index, similarity })
        };
        let [first, rest @ .., last] = &matches[at][..] else { return Ok(None) };
        let may_rival = |best: f32, each: &Similar| {
            let least = RIVAL_SHARE * book.centred(best) - SURE_SIGMAS as f32 * error;
            book.centred(each.similarity) >= least
        };
        if may_rival(first.similarity, last) {
            return Ok(None);
        }
        // The sample may flatter the best item. It may also be so noisy that it belittles them all.
        let own = measure(first)?;
        let best = own.similarity.min(first.similarity);
        if may_rival(best, last) {
            return Ok(None);
        }
        let rivals = rest.iter().filter(|each| may_rival(best, each)).map(measure);
        let mut all = std::iter::once(Ok(own)).chain(rivals).collect::<Result<Vec<_>>>()?;
        all.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(a.index.cmp(&b.index)));
        Ok(Some(all))
    };
    parallel::map(queries.len(), 2.0 * cost::STEP * items.dim() as f64, || Ok(()), settle)
}

//! The dot product of every item with real numbers.

use rule90_core::scan::{Hits, WeightedScanner};
use rule90_core::{BLOCK_BITS, inlined};

use crate::model::Linear;
use crate::model::dense::kernels::{nearest_integer, norm};
use crate::runtime::{checkpoint, level};
use crate::store::Items;
use crate::{Hypervector, Result};

/// A query is rounded to so many steps in its root mean square. That adds a 768th to its energy.
const STEPS: f32 = 8.0;
/// Up to this many items, adding floats is quicker than rounding a query.
const FEW_ITEMS: usize = 40;
/// Items that are scanned between two looks at whether the call was interrupted.
const SPAN: usize = 64 * BLOCK_BITS;

pub(super) fn score(items: &Items<Hypervector>, queries: &[f32], scores: &mut [f32]) -> Result<()> {
    let (len, queries) = (items.len(), queries.chunks_exact(items.dim()));
    if len <= FEW_ITEMS {
        let all = items.all()?;
        for (query, scores) in queries.zip(scores.chunks_exact_mut(len)) {
            scores.iter_mut().zip(0..).for_each(|(score, item)| *score = all.dot(item, query));
        }
        return Ok(());
    }
    let (weights, units): (Vec<_>, Vec<_>) = queries.map(rounded).unzip();
    let lists = Vec::from_iter(weights.iter().map(Vec::as_slice));
    let scanner = WeightedScanner::new(level(), &lists, items.expansion(), len);
    let mut scratch = Vec::new();
    for first in (0..len).step_by(SPAN) {
        let mut every =
            Every(|query, item, distance| scores[query * len + first + item] = distance as f32);
        let rows = items.rows(first..len.min(first + SPAN), &mut scratch);
        scanner.scan(rows, &mut every);
        checkpoint()?;
    }
    for ((scores, weights), unit) in scores.chunks_exact_mut(len).zip(lists).zip(units) {
        let total: u32 = weights.iter().map(|weight| weight.unsigned_abs()).sum();
        scores.iter_mut().for_each(|each| *each = unit * (total as f32 - 2.0 * *each));
    }
    Ok(())
}

/// The query in whole multiples of a unit, and that unit.
fn rounded(query: &[f32]) -> (Vec<i32>, f32) {
    let unit = (norm(query) / (query.len() as f32).sqrt() / STEPS).max(f32::MIN_POSITIVE);
    let (mut weights, inverse) = (vec![0; query.len()], unit.recip());
    level().vectorize(inlined!(|| {
        for (weight, value) in weights.iter_mut().zip(query) {
            *weight = nearest_integer(value * inverse);
        }
    }));
    (weights, unit)
}

/// Hands a function every query and item of a scan, with their distance.
pub(crate) struct Every<F: FnMut(usize, usize, u32)>(pub F);

impl<F: FnMut(usize, usize, u32)> Hits for Every<F> {
    fn bound(&self, _: usize) -> u32 {
        u32::MAX
    }

    fn offer(&mut self, query: usize, item: usize, distance: u32) {
        self.0(query, item, distance);
    }
}

//! Tells noisy copies from strangers: vectors from the same source as a codebook's items, which can
//! come far closer to one than chance allows.

use rule90_core::{Match, bits, inlined};

use super::flips::Flips;
use super::{Book, NEIGHBOURS, Spacing};
use crate::Result;
use crate::runtime::{cost, level, parallel};
use crate::verdict::{SURE_SIGMAS, surprise_needed};

/// The evidence against a stranger that makes a copy, in nats. It comes from a model, and real
/// embeddings have heavier tails: up to one stranger in a thousand gets this much.
const EVIDENCE: f64 = 11.0;
/// Up to this share of the bits, flips that look like noise are taken for noise, however close the
/// items are to each other.
const LIGHT_NOISE: f64 = 0.08;
/// Flips that are predicted this well may be a stranger's. One copy in a hundred is lost to it.
const SUSPECT_SIGMAS: f64 = 2.5;

/// The places of those `answers` whose queries may be strangers to `book`. `query` gives the vector
/// that an answer was found for.
pub(crate) fn strangers<Q: std::ops::Deref<Target = [u64]>>(
    book: &Book,
    answers: &[Match],
    query: impl Fn(usize) -> Q + Sync,
) -> Result<Vec<usize>> {
    let Some(rows) = book.stored() else { return Ok(Vec::new()) };
    let (mut strangers, mut doubtful) = (Vec::new(), Vec::new());
    for (at, answer) in answers.iter().enumerate().filter(|(_, answer)| answer.distance > 0) {
        if shares_only_a_bias(book, rows.row(answer.index), answer.distance, || query(at)) {
            strangers.push(at);
        } else if let Some(spacing) = book.spacing()?
            && spacing.surprise(answer.distance) < EVIDENCE
        {
            doubtful.push((at, spacing));
        }
    }
    if doubtful.is_empty() {
        return Ok(strangers);
    }

    let items: Vec<_> = doubtful.iter().map(|&(at, _)| answers[at].index).collect();
    let neighbours = book.neighbours(&items)?;
    let copies = parallel::map(
        doubtful.len(),
        (NEIGHBOURS * NEIGHBOURS) as f64 * (10.0 * cost::STEP + cost::pair(book.dim())),
        || Ok(()),
        |(), number| {
            let (at, spacing) = doubtful[number];
            let near: Vec<_> = neighbours[number].iter().map(|each| rows.row(each.index)).collect();
            let flips = Flips::new(book.dim(), rows.row(items[number]), &near, &query(at));
            Ok(is_noise(&flips, answers[at].distance, book.dim(), spacing))
        },
    )?;
    strangers.extend(doubtful.iter().zip(copies).filter(|(_, copy)| !copy).map(|(&(at, _), _)| at));
    Ok(strangers)
}

/// Whether `flips`, which number `distance`, are noise.
fn is_noise(flips: &Flips, distance: u32, dim: usize, spacing: Spacing) -> bool {
    // Where a stranger would stand far out, no copy needs to be lost.
    let suspect = (flips.stranger_overlap / 3.0).clamp(SUSPECT_SIGMAS, SURE_SIGMAS);
    // Strangers vary far more than noise does, so a standard deviation only counts for a nat.
    let evidence = spacing.surprise(distance) + flips.stranger_overlap - flips.overlap;
    flips.predicted < suspect
        && (evidence >= EVIDENCE || f64::from(distance) <= LIGHT_NOISE * dim as f64)
}

/// Whether `item` is mostly zeros or mostly ones, and the query need not have more in common with it.
fn shares_only_a_bias<Q: std::ops::Deref<Target = [u64]>>(
    book: &Book,
    item: &[u64],
    distance: u32,
    query: impl Fn() -> Q,
) -> bool {
    let dim = book.dim() as f64;
    let minority = |vector: &[u64]| {
        let ones = f64::from(level().vectorize(inlined!(|| bits::count(vector))));
        ones.min(dim - ones)
    };
    // The nats that it takes to say which `count` of the bits are meant.
    let nats = |count: f64| {
        [count, dim - count].map(|part| part * (dim / part.max(1.0)).ln()).iter().sum::<f64>()
    };
    let marks = minority(item);
    // A copy is shorter to describe by its flips than by its own bits. An item with few ones cannot
    // save much that way, so it is asked for no more than a nat for each.
    dim - 2.0 * marks > SURE_SIGMAS * dim.sqrt()
        && nats(minority(&query())) - nats(f64::from(distance))
            < surprise_needed(book.len() as f64).min(marks)
}

//! Codebooks of residues.

use std::sync::Arc;

use rule90_core::{Match, inlined};

use super::dense::{block_rows, score_block};
use super::{Glimpse, Items, Sample, Shortlist, Source, Store, Wanted};
use crate::model::cyclic::{Cyclic, Geometry, grown, residue_bytes, similarities, write};
use crate::model::dense::BITS_A_COMPONENT;
use crate::model::{Distance, Model, reversed};
use crate::runtime::{checkpoint, cost, parallel, threads};
use crate::{Result, limits};

/// Bytes in a block of items, which stays in the cache for all queries.
const BLOCK_BYTES: usize = 1 << 17;

impl<G: Geometry> Store for Cyclic<G> {
    const GROWN_BITS: usize = BITS_A_COMPONENT;
    type Cache = ();

    fn item_bytes(dim: usize, modulus: usize) -> usize {
        dim * residue_bytes(modulus)
    }

    fn fetch(
        items: &Items<Self>,
        len: usize,
        index: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self> {
        let (dim, modulus) = (items.dim(), items.modulus());
        let Some(seeds) = items.seeds() else {
            return Self::from_rows(len, dim, modulus, |at, row| {
                row.copy_from_slice(items.row(index(at)))
            });
        };
        let bytes = Self::item_bytes(dim, modulus);
        let grow = inlined!(|first: usize, rows: &mut [u8]| {
            let convert = inlined!(|words: &[u64], row: &mut [u8]| write(
                row,
                modulus,
                grown(words, modulus)
            ));
            seeds.grow_into((first..).map(&index), rows.chunks_exact_mut(bytes), convert);
        });
        Self::from_runs(len, dim, modulus, grow)
    }

    fn scan(items: &Items<Self>, queries: &Self, wanted: Wanted) -> Result<Vec<Vec<Match>>> {
        scan(&items.expanded_if_small()?, queries, wanted)
    }

    fn scan_sample(
        items: &Items<Self>,
        queries: &Self,
        count: usize,
    ) -> Result<Option<Vec<Glimpse>>> {
        let (dim, modulus) = (items.dim(), items.modulus());
        let Some(seeds) = items.seeds().filter(|_| !items.is_small()) else { return Ok(None) };
        let Some(sample) = Sample::new(seeds.expansion(), dim).map(Arc::new) else {
            return Ok(None);
        };
        let pick = |at, row: &mut [u8]| {
            row.copy_from_slice(&sample.of(queries.row(at), residue_bytes(modulus)));
        };
        let queries = Self::from_rows(queries.len(), sample.len(), modulus, pick)?;
        let sampled = Source::Seeded(seeds.sampled(&sample)).into();
        let error = (sample.len() as f32).sqrt().recip();
        let glimpse = |matches| Glimpse { matches: f32::from_ranks(matches), error };
        Ok(Some(
            scan(&sampled, &queries, Wanted::nearest(count))?.into_iter().map(glimpse).collect(),
        ))
    }

    fn score(items: &Items<Self>, queries: &[f32], scores: &mut [f32]) -> Result<()> {
        let (len, width) = (items.len(), items.dim() * G::width(items.modulus()));
        let whole = items.expanded_if_small()?;
        for first in (0..len).step_by(block_rows(width)) {
            let block = Self::fetch(&whole, block_rows(width).min(len - first), |at| first + at)?;
            score_block(&block.to_floats()?, queries, width, &mut scores[first..], len)?;
        }
        Ok(())
    }

    fn scoring_nanos(items: &Items<Self>) -> f64 {
        let width = items.dim() * G::width(items.modulus());
        cost::scoring(width, items.len(), 2.0 * cost::MULTIPLY_ADD * width as f64)
    }
}

fn scan<G: Geometry>(
    items: &Items<Cyclic<G>>,
    queries: &Cyclic<G>,
    wanted: Wanted,
) -> Result<Vec<Vec<Match>>> {
    let (len, bytes) = (items.len(), Cyclic::<G>::item_bytes(items.dim(), items.modulus()));
    let rows = (BLOCK_BYTES / bytes).clamp(1, 1024);
    limits::check_memory(queries.len(), wanted.bytes_a_query(threads().min(len)))?;
    let scan = |lists: &mut Vec<Shortlist>, first: usize| {
        let block = items.block(first..len.min(first + rows))?;
        let (mut totals, mut ranks) = (vec![0; block.units().len() / bytes], Vec::new());
        for (list, query) in lists.iter_mut().zip(0..) {
            let all =
                similarities::<G>(block.units(), queries.row(query), items.modulus(), &mut totals);
            ranks.clear();
            ranks.extend(all.map(|similarity| reversed(similarity.to_bits())));
            list.offer_all(&ranks, first)?;
            checkpoint()?;
        }
        Ok(())
    };
    let nanos = len as f64 * queries.len() as f64 * (5.0 * cost::STEP + cost::BYTE * bytes as f64);
    let start = || Ok(vec![Shortlist::new(wanted); queries.len()]);
    Shortlist::merge(parallel::fold((0..len).step_by(rows), nanos, start, scan)?.into_iter())
}

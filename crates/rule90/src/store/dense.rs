//! Codebooks of floats.

use std::borrow::Cow;
use std::sync::OnceLock;

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rule90_core::{Match, inlined};

use super::{Block, Items, Shortlist, Source, Store, Stored, Wanted, waves};
use crate::model::dense::{BITS_A_COMPONENT, Binding, Dense, kernels};
use crate::model::reversed;
use crate::runtime::{checkpoint, cost, lazily, level, memory, parallel, threads};
use crate::{Result, limits};

/// Up to this many queries, a matrix product does not repay its setting up.
const FEW: usize = 4;
/// Floats in a block of items, which is regrown once for all queries. A small one stays in the
/// cache, and a large one makes a faster product.
const SMALL_BLOCK: usize = 1 << 16;
const LARGE_BLOCK: usize = 1 << 21;
/// The most items in a block, and the most queries that meet it at a time.
const BLOCK_ROWS: usize = 512;

impl<B: Binding> Store for Dense<B> {
    const GROWN_BITS: usize = BITS_A_COMPONENT;
    /// The length of each stored vector.
    type Cache = OnceLock<Vec<f32>>;

    fn item_bytes(dim: usize, _: usize) -> usize {
        dim * size_of::<B::Component>()
    }

    fn fetch(
        items: &Items<Self>,
        len: usize,
        index: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self> {
        let dim = items.dim();
        let Some(seeds) = items.seeds() else {
            let copy = |at, row: &mut [B::Component]| row.copy_from_slice(items.row(index(at)));
            let copies = Self::from_rows(len, dim, cost::WORD, copy)?;
            return match items.source() {
                Source::Stored(Stored::Given(all)) => Ok(copies.no_longer_than(all.longest())),
                _ => copies.checked(),
            };
        };
        let grow = inlined!(|first: usize, rows: &mut [B::Component]| {
            let convert = inlined!(|words: &[u64], row: &mut [B::Component]| B::grow(words, row));
            seeds.grow_into((first..).map(&index), rows.chunks_exact_mut(dim), convert);
        });
        Ok(Self::from_runs(len, dim, cost::STEP + cost::WORD, grow)?
            .no_longer_than(B::grown_length(dim)))
    }

    fn scan(items: &Items<Self>, queries: &Self, wanted: Wanted) -> Result<Vec<Vec<Match>>> {
        let (dim, width) = (items.dim(), Self::floats(items.dim()));
        limits::check_memory(queries.len(), wanted.bytes_a_query(threads().min(items.len())))?;
        let (floats, query_norms) = scaled_up(queries);
        // A matrix product rounds by its shape. So that a call always gives the same digits, a search
        // that may use estimates takes none. Small codebooks are kept expanded, and do better with one.
        let estimates =
            waves::pay(items, queries.len(), wanted) && (queries.len() <= FEW || !items.is_small());
        let (block, together) = if estimates || queries.len() <= FEW {
            (SMALL_BLOCK, FEW)
        } else {
            (LARGE_BLOCK, BLOCK_ROWS)
        };
        let rows = (block / width).clamp(1, BLOCK_ROWS);
        let norms = match items.seeds() {
            Some(_) => &vec![B::grown_length(dim); rows],
            None => items.norms()?,
        };

        let whole = items.expanded_if_small()?;
        let candidates = if estimates { waves::candidates(&whole, &floats, wanted)? } else { None };
        let len = candidates.as_ref().map_or(items.len(), Vec::len);
        let scan = |lists: &mut Vec<Shortlist>, first: usize| {
            let end = len.min(first + rows);
            let block = match &candidates {
                Some(candidates) => Block::Grown(items.select(&candidates[first..end])?),
                None => whole.block(first..end)?,
            };
            let norms = if items.are_stored() { &norms[first..end] } else { norms };
            let mut ranks = vec![0; end - first];
            for (batch, start) in floats.chunks(together * width).zip((0..).step_by(together)) {
                let dots = dots(cast_slice(block.units()), batch, width);
                for (column, query) in (start..start + dots.ncols()).enumerate() {
                    let (dots, own) = (dots.col_as_slice(column), query_norms[query]);
                    level().vectorize(inlined!(|| {
                        for (rank, (&dot, norm)) in ranks.iter_mut().zip(dots.iter().zip(norms)) {
                            // Adding zero takes the sign off a zero, so that all zeros tie.
                            *rank = reversed((kernels::scaled(dot, norm * own) + 0.0).to_bits());
                        }
                    }));
                    lists[query].offer_all(&ranks, first)?;
                }
                checkpoint()?;
            }
            Ok(())
        };
        let nanos = len as f64 * cost::dense_pairs(width, queries.len());
        let start = || Ok(vec![Shortlist::new(wanted); queries.len()]);
        let lists = parallel::fold((0..len).step_by(rows), nanos, start, scan)?;
        let mut found = Shortlist::merge(lists.into_iter())?;
        if let Some(candidates) = candidates {
            found.iter_mut().flatten().for_each(|each| each.index = candidates[each.index]);
        }
        Ok(found)
    }

    fn score(items: &Items<Self>, queries: &[f32], scores: &mut [f32]) -> Result<()> {
        let (len, width) = (items.len(), Self::floats(items.dim()));
        let whole = items.expanded_if_small()?;
        for first in (0..len).step_by(block_rows(width)) {
            let block = whole.block(first..len.min(first + block_rows(width)))?;
            score_block(cast_slice(block.units()), queries, width, &mut scores[first..], len)?;
        }
        Ok(())
    }

    fn scoring_nanos(items: &Items<Self>) -> f64 {
        let width = Self::floats(items.dim());
        cost::scoring(width, items.len(), cost::MULTIPLY_ADD * width as f64)
    }
}

impl<B: Binding> Items<Dense<B>> {
    /// The length of each stored vector.
    pub(crate) fn norms(&self) -> Result<&[f32]> {
        let measure = || memory::collect(self.units().chunks(self.dim()).map(kernels::norm));
        lazily(&self.cache, measure).map(Vec::as_slice)
    }
}

/// The items of so many floats that are scored at a time.
pub(super) fn block_rows(width: usize) -> usize {
    (LARGE_BLOCK / width).clamp(1, BLOCK_ROWS)
}

/// Writes the dot products of a `block` of items to the start of each query's row of `len` scores.
pub(super) fn score_block(
    block: &[f32],
    queries: &[f32],
    width: usize,
    scores: &mut [f32],
    len: usize,
) -> Result<()> {
    let dots = dots(block, queries, width);
    for (scores, column) in scores.chunks_mut(len).zip(0..) {
        scores[..dots.nrows()].copy_from_slice(dots.col_as_slice(column));
    }
    checkpoint()
}

/// The dot products, with a row for each item and a column for each query.
pub(crate) fn dots(items: &[f32], queries: &[f32], width: usize) -> Mat<f32> {
    let (rows, columns) = (items.len() / width, queries.len() / width);
    if columns <= FEW {
        let mut dots = Mat::zeros(rows, columns);
        for (row, item) in items.chunks_exact(width).enumerate() {
            for (column, query) in queries.chunks_exact(width).enumerate() {
                dots[(row, column)] = kernels::dot(item, query);
            }
        }
        return dots;
    }
    // The left matrix is copied into another layout first, so that is the smaller one.
    let matrix = |all, rows| MatRef::from_row_major_slice(all, rows, width);
    let product = |left: MatRef<f32>, right: MatRef<f32>| {
        let mut dots = Mat::zeros(left.nrows(), right.nrows());
        matmul(&mut dots, Accum::Replace, left, right.transpose(), 1.0, Par::Seq);
        dots
    };
    let (items, queries) = (matrix(items, rows), matrix(queries, columns));
    if columns < rows {
        product(queries, items).transpose().to_owned()
    } else {
        product(items, queries)
    }
}

/// The floats and the lengths of `queries`, with the faint ones brought to a length of one. Their
/// products with faint items would underflow.
fn scaled_up<B: Binding>(queries: &Dense<B>) -> (Cow<'_, [f32]>, Vec<f32>) {
    let mut floats = Cow::Borrowed(cast_slice(queries.components()));
    let width = Dense::<B>::floats(queries.dim());
    let mut norms: Vec<f32> = queries.rows().map(kernels::norm).collect();
    for (at, norm) in norms.iter_mut().enumerate() {
        if 0.0 < *norm && *norm < 1e-10 {
            floats.to_mut()[at * width..][..width].iter_mut().for_each(|each| *each /= *norm);
            *norm = 1.0;
        }
    }
    (floats, norms)
}

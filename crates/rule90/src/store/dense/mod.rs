//! Codebooks of floats.

mod estimates;
mod waves;

use std::borrow::Cow;
use std::sync::OnceLock;

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rule90_core::{Match, inlined};

use self::estimates::Estimates;
use super::{Glimpse, Items, Shortlist, Source, Store, Stored, Wanted};
use crate::model::dense::{BITS_A_COMPONENT, Binding, Dense, kernels};
use crate::model::reversed;
use crate::runtime::{checkpoint, cost, lazily, level, memory, parallel, threads};
use crate::{Hypervector, Phasor, Result, limits};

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
        limits::check_memory(queries.len(), wanted.bytes_a_query(threads().min(items.len())))?;
        let (whole, is_few) = (items.expanded_if_small()?, queries.len() <= FEW);
        // A matrix product rounds by its shape, and estimates lead to the digits of plain dot products.
        // A small codebook is expanded only some of the time, so that must not choose between them.
        if (is_few || !items.is_small())
            && let Some(search) = Estimates::new(&whole, queries, wanted)
        {
            return search.best();
        }
        scan_all(items, &whole, queries, wanted, !is_few)
    }

    fn scan_sample(
        items: &Items<Self>,
        queries: &Self,
        count: usize,
    ) -> Result<Option<Vec<Glimpse>>> {
        // Only about one of the listed items will be grown.
        match Estimates::new(items, queries, Wanted::nearest(1)) {
            Some(search) if !items.is_small() => search.glimpses(count),
            _ => Ok(None),
        }
    }

    fn grown_phases(items: &Items<Self>) -> Result<Option<Phasor>> {
        let Some(seeds) = items.seeds() else { return Ok(None) };
        let bits = |components| {
            let seeded = Source::Seeded(seeds.cut_to(BITS_A_COMPONENT * components));
            Hypervector::fetch(&seeded.into(), items.len(), |index| index)
        };
        B::grown_phasors(bits, items.dim())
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

/// Compares all `items` with each query. `whole` has the same items, perhaps expanded.
fn scan_all<B: Binding>(
    items: &Items<Dense<B>>,
    whole: &Items<Dense<B>>,
    queries: &Dense<B>,
    wanted: Wanted,
    by_matrices: bool,
) -> Result<Vec<Vec<Match>>> {
    let (len, Scaled { floats, norms: query_norms, width }) = (items.len(), Scaled::new(queries));
    let (block, together) =
        if by_matrices { (LARGE_BLOCK, BLOCK_ROWS) } else { (SMALL_BLOCK, FEW) };
    let rows = (block / width).clamp(1, BLOCK_ROWS);
    let norms = match items.seeds() {
        Some(_) => &vec![B::grown_length(items.dim()); rows],
        None => items.norms()?,
    };
    let scan = |lists: &mut Vec<Shortlist>, first: usize| {
        let end = len.min(first + rows);
        let block = whole.block(first..end)?;
        let norms = if items.are_stored() { &norms[first..end] } else { norms };
        let mut ranks = vec![0; end - first];
        for (batch, start) in floats.chunks(together * width).zip((0..).step_by(together)) {
            let dots = dots(cast_slice(block.units()), batch, width);
            for (column, query) in (start..start + dots.ncols()).enumerate() {
                let (dots, own) = (dots.col_as_slice(column), query_norms[query]);
                level().vectorize(inlined!(|| {
                    for (each, (&dot, norm)) in ranks.iter_mut().zip(dots.iter().zip(norms)) {
                        *each = rank(dot, norm * own);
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
    Shortlist::merge(parallel::fold((0..len).step_by(rows), nanos, start, scan)?.into_iter())
}

/// The rank of a cosine, from a dot product and the product of the two norms.
#[inline(always)]
fn rank(dot: f32, norms: f32) -> u32 {
    // Adding zero takes the sign off a zero, so that all zeros tie.
    reversed((kernels::scaled(dot, norms) + 0.0).to_bits())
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

/// Queries, with the faint ones brought to a length of one. Their products with faint items would
/// underflow.
struct Scaled<'a> {
    floats: Cow<'a, [f32]>,
    norms: Vec<f32>,
    width: usize,
}

impl<'a> Scaled<'a> {
    fn new<B: Binding>(queries: &'a Dense<B>) -> Self {
        let mut floats = Cow::Borrowed(cast_slice(queries.components()));
        let width = Dense::<B>::floats(queries.dim());
        let mut norms: Vec<f32> = queries.rows().map(kernels::norm).collect();
        for (at, norm) in norms.iter_mut().enumerate() {
            if 0.0 < *norm && *norm < 1e-10 {
                floats.to_mut()[at * width..][..width].iter_mut().for_each(|each| *each /= *norm);
                *norm = 1.0;
            }
        }
        Self { floats, norms, width }
    }

    fn row(&self, query: usize) -> &[f32] {
        &self.floats[query * self.width..][..self.width]
    }
}

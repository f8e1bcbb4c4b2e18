//! The exact scan for the most similar phasors.

use std::borrow::Cow;

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::{Complex32, Items, Phasor, PhasorCodebook, kernels};
use crate::runtime::{checkpoint, parallel, threads};
use crate::search::{Shortlist, Wanted};
use crate::{Match, Result, limits};

/// Up to this many queries, a matrix product does not repay its setting up.
const FEW: usize = 4;
/// Components in a block of items, which is regrown once for all queries. A small one stays in the
/// cache, and a large one makes a faster product.
const SMALL_BLOCK: usize = 1 << 15;
const LARGE_BLOCK: usize = 1 << 20;
/// The most items in a block, and the most queries that meet it at a time.
const BLOCK_ROWS: usize = 512;

/// An item, and how similar it is to a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similar {
    /// The item.
    pub index: usize,
    /// The cosine similarity, from -1 to 1.
    pub similarity: f32,
}

/// Turns the bits of a similarity into a distance, which falls as it rises, and back again.
fn reversed(bits: u32) -> u32 {
    if bits >> 31 == 0 { bits ^ u32::MAX >> 1 } else { bits }
}

/// The dot products, with a row for each item and a column for each query.
fn dots(items: &[Complex32], queries: &[Complex32], dim: usize) -> Mat<f32> {
    let mut dots = Mat::zeros(items.len() / dim, queries.len() / dim);
    if dots.ncols() <= FEW {
        for (row, item) in items.chunks_exact(dim).enumerate() {
            for (column, query) in queries.chunks_exact(dim).enumerate() {
                dots[(row, column)] = kernels::dot(item, query);
            }
        }
    } else {
        // The real part of a complex product is the dot product of the floats.
        let floats =
            |all, rows| MatRef::<f32>::from_row_major_slice(cast_slice(all), rows, 2 * dim);
        let (items, queries) = (floats(items, dots.nrows()), floats(queries, dots.ncols()));
        matmul(&mut dots, Accum::Replace, items, queries.transpose(), 1.0, Par::Seq);
    }
    dots
}

/// The components and the lengths of `queries`, with the faint ones brought to a length of one. Their
/// products with faint items would underflow.
fn scaled_up(queries: &Phasor) -> (Cow<'_, [Complex32]>, Vec<f32>) {
    let (mut components, dim) = (Cow::Borrowed(queries.components()), queries.dim());
    let mut norms: Vec<f32> = queries.rows().map(kernels::norm).collect();
    for (at, norm) in norms.iter_mut().enumerate() {
        if 0.0 < *norm && *norm < 1e-10 {
            components.to_mut()[at * dim..][..dim].iter_mut().for_each(|each| *each /= *norm);
            *norm = 1.0;
        }
    }
    (components, norms)
}

impl PhasorCodebook {
    /// For each query, the `k` most similar items, or all of them if there are fewer. Every item is
    /// compared, and ties go to the lower index.
    pub fn nearest(&self, queries: &Phasor, k: usize) -> Result<Vec<Vec<Similar>>> {
        require!(k > 0, "k must be at least 1");
        self.check_queries(queries)?;
        let (len, dim, k) = (self.len(), self.dim(), k.min(self.len()));
        // Each thread keeps a list for each query.
        limits::check_memory(
            queries.len(),
            4 * (k + 2) * threads().min(len) * size_of::<Similar>(),
        )?;
        let (components, query_norms) = scaled_up(queries);
        let block = if queries.len() <= FEW { SMALL_BLOCK } else { LARGE_BLOCK };
        let rows = (block / dim).clamp(1, BLOCK_ROWS);

        let unit_norms = vec![(dim as f32).sqrt(); rows];
        let scan = |lists: &mut Vec<Shortlist>, first: usize| {
            let end = len.min(first + rows);
            let grown;
            let (items, norms) = match &self.0 {
                Items::Stored { vectors, norms, .. } => {
                    (&vectors.components()[first * dim..end * dim], &norms[first..end])
                }
                Items::Grown(_) => {
                    grown = self.select(&Vec::from_iter(first..end))?;
                    (grown.components(), &unit_norms[..])
                }
            };
            let mut distances = Vec::new();
            let batches = components.chunks(BLOCK_ROWS * dim);
            for (batch, start) in batches.zip((0..).step_by(BLOCK_ROWS)) {
                let dots = dots(items, batch, dim);
                for (column, query) in (start..start + dots.ncols()).enumerate() {
                    // Adding zero takes the sign off a zero, so that all zeros tie.
                    let similarity =
                        |(&dot, norm)| kernels::scaled(dot, norm * query_norms[query]) + 0.0;
                    let similarities = dots.col_as_slice(column).iter().zip(norms).map(similarity);
                    distances.clear();
                    distances.extend(similarities.map(f32::to_bits).map(reversed));
                    for (&distance, index) in distances.iter().zip(first..) {
                        lists[query].offer(Match { distance, index })?;
                    }
                }
                checkpoint()?;
            }
            Ok(())
        };
        let nanos = len as f64 * dim as f64 * (0.5 + queries.len() as f64 / 16.0);
        let start = || Ok(vec![Shortlist::new(Wanted::nearest(k)); queries.len()]);
        let parts = parallel::fold((0..len).step_by(rows), nanos, start, scan)?;
        let similar = |Match { distance, index }| Similar {
            index,
            similarity: f32::from_bits(reversed(distance)),
        };
        let found = Shortlist::merge(parts.into_iter())?.into_iter();
        Ok(found.map(|matches| matches.into_iter().map(similar).collect()).collect())
    }
}

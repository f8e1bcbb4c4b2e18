//! The exact scan for the most similar phasors.

use std::borrow::Cow;
use std::cmp::Ordering;

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::{Complex32, Items, Phasor, PhasorCodebook, kernels};
use crate::runtime::{checkpoint, parallel, threads};
use crate::{Result, limits};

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

/// The items that one thread has found for a query. It meets them in the order of their indices.
#[derive(Clone)]
struct Shortlist {
    /// A later item must be more similar than this.
    bar: f32,
    items: Vec<Similar>,
}

fn best_first(a: &Similar, b: &Similar) -> Ordering {
    b.similarity.total_cmp(&a.similarity).then(a.index.cmp(&b.index))
}

/// Keeps the best `k` of at least as many items, and returns the least of their similarities.
fn keep_best(items: &mut Vec<Similar>, k: usize) -> f32 {
    let least = items.select_nth_unstable_by(k - 1, best_first).1.similarity;
    items.truncate(k);
    least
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

impl PhasorCodebook {
    /// For each query, the `k` most similar items, or all of them if there are fewer. Every item is
    /// compared, and ties go to the lower index.
    pub fn nearest(&self, queries: &Phasor, k: usize) -> Result<Vec<Vec<Similar>>> {
        require!(k > 0, "k must be at least 1");
        self.check_queries(queries)?;
        let (len, dim, k) = (self.len(), self.dim(), k.min(self.len()));
        // Each thread keeps a list for each query, and their merger is as long as all of them.
        limits::check_memory(
            queries.len(),
            4 * (k + 2) * threads().min(len) * size_of::<Similar>(),
        )?;
        let mut query_norms: Vec<f32> = queries.rows().map(kernels::norm).collect();
        // The products of a faint query with faint items would underflow.
        let mut components = Cow::Borrowed(queries.components());
        for (at, norm) in query_norms.iter_mut().enumerate() {
            if 0.0 < *norm && *norm < 1e-10 {
                components.to_mut()[at * dim..][..dim].iter_mut().for_each(|each| *each /= *norm);
                *norm = 1.0;
            }
        }
        let block = if queries.len() <= FEW { SMALL_BLOCK } else { LARGE_BLOCK };
        let rows = (block / dim).clamp(1, BLOCK_ROWS);

        let unit_norms = vec![(dim as f32).sqrt(); rows];
        let scan =
            |lists: &mut Vec<Shortlist>, first: usize| {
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
                let mut similarities = Vec::new();
                let batches = components.chunks(BLOCK_ROWS * dim);
                for (batch, start) in batches.zip((0..).step_by(BLOCK_ROWS)) {
                    let dots = dots(items, batch, dim);
                    for (column, query) in (start..start + dots.ncols()).enumerate() {
                        similarities.clear();
                        similarities.extend(dots.col_as_slice(column).iter().zip(norms).map(
                            |(&dot, norm)| kernels::scaled(dot, norm * query_norms[query]) + 0.0,
                        ));
                        let Shortlist { bar, items } = &mut lists[query];
                        for (&similarity, index) in similarities.iter().zip(first..) {
                            if similarity > *bar {
                                items.push(Similar { index, similarity });
                                if items.len() == 2 * k {
                                    *bar = keep_best(items, k);
                                }
                            }
                        }
                    }
                    checkpoint()?;
                }
                Ok(())
            };
        let nanos = len as f64 * dim as f64 * (0.5 + queries.len() as f64 / 16.0);
        let start = || Ok(vec![Shortlist { bar: f32::MIN, items: Vec::new() }; queries.len()]);
        let mut all = vec![Vec::new(); queries.len()];
        for lists in parallel::fold((0..len).step_by(rows), nanos, start, scan)? {
            all.iter_mut().zip(lists).for_each(|(all, list)| all.extend(list.items));
        }
        for items in &mut all {
            keep_best(items, k);
            items.sort_unstable_by(best_first);
        }
        Ok(all)
    }
}

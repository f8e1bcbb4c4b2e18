//! The exact scan for the most similar phasors.

use std::borrow::Cow;

use bytemuck::cast_slice;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::{Complex32, Items, Phasor, PhasorCodebook, kernels};
use crate::Result;
use crate::runtime::{checkpoint, memory, parallel};

/// Components in a block of items, which is regrown once for all queries.
const BLOCK_COMPONENTS: usize = 1 << 20;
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

fn keep_best(list: &mut Vec<Similar>, k: usize) {
    list.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(a.index.cmp(&b.index)));
    list.truncate(k);
}

/// The real part of a complex product is the dot product of the floats, so rows of floats do.
fn floats(components: &[Complex32], dim: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(cast_slice(components), components.len() / dim, 2 * dim)
}

impl PhasorCodebook {
    /// For each query, the `k` most similar items, or all of them if there are fewer. Every item is
    /// compared, and ties go to the lower index.
    pub fn nearest(&self, queries: &Phasor, k: usize) -> Result<Vec<Vec<Similar>>> {
        require!(k > 0, "k must be at least 1");
        self.check_queries(queries)?;
        let (len, dim, k) = (self.len(), self.dim(), k.min(self.len()));
        memory::reserve(&mut Vec::<Similar>::new(), k.saturating_mul(queries.len()))?;
        let query_norms: Vec<f32> = queries.rows().map(kernels::norm).collect();
        let rows = (BLOCK_COMPONENTS / dim).clamp(1, BLOCK_ROWS);

        let scan = |lists: &mut Vec<Vec<Similar>>, first: usize| {
            let (items, norms) = self.block(first, rows.min(len - first))?;
            let batches = queries.components().chunks(BLOCK_ROWS * dim);
            for (batch, start) in batches.zip((0..).step_by(BLOCK_ROWS)) {
                let (items, batch) = (floats(&items, dim), floats(batch, dim));
                let mut dots = Mat::zeros(items.nrows(), batch.nrows());
                matmul(&mut dots, Accum::Replace, items, batch.transpose(), 1.0, Par::Seq);
                for (column, query) in (start..start + batch.nrows()).enumerate() {
                    let list = &mut lists[query];
                    // Once `k` are kept in order, a worse item cannot get in.
                    let bar = list.get(k - 1).map_or(-1.0, |last| last.similarity);
                    for ((&dot, norm), index) in
                        dots.col_as_slice(column).iter().zip(&*norms).zip(first..)
                    {
                        let similarity = kernels::scaled(dot, norm * query_norms[query]) + 0.0;
                        list.extend((similarity >= bar).then_some(Similar { index, similarity }));
                    }
                    if list.len() >= k {
                        keep_best(list, k);
                    }
                }
                checkpoint()?;
            }
            Ok(())
        };
        let nanos = len as f64 * dim as f64 * (0.5 + queries.len() as f64 / 16.0);
        let start = || Ok(vec![Vec::new(); queries.len()]);
        let mut all = start()?;
        for lists in parallel::fold((0..len).step_by(rows), nanos, start, scan)? {
            all.iter_mut().zip(lists).for_each(|(all, list)| all.extend(list));
        }
        all.iter_mut().for_each(|list| keep_best(list, k));
        Ok(all)
    }

    /// `count` items from `first` on, and their norms.
    fn block(&self, first: usize, count: usize) -> Result<Block<'_>> {
        let dim = self.dim();
        Ok(match &self.0 {
            Items::Stored { vectors, norms, .. } => (
                vectors.components()[first * dim..][..count * dim].into(),
                norms[first..][..count].into(),
            ),
            Items::Grown(_) => {
                let items = self.select(&(first..first + count).collect::<Vec<_>>())?;
                (items.components.into(), vec![(dim as f32).sqrt(); count].into())
            }
        })
    }
}

type Block<'a> = (Cow<'a, [Complex32]>, Cow<'a, [f32]>);

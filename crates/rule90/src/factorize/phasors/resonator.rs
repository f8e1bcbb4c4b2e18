//! Resonators on phasors: `x <- phase(X f(Re X* (query / others)))`.
//!
//! Only the real parts of the similarities count. That halves the work and the noise, and leaves
//! the factors free to flip sign in pairs, but not to turn.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use rule90_core::resonator::Sparse;

use super::coarse::{Probe, Table};
use crate::factorize::circuit::Algebra;
use crate::model::dense::kernels::{add, dot};
use crate::model::phasor::{Complex32, kernels};
use crate::runtime::memory;
use crate::{Phasor, Result};

/// An estimate that stays this similar to the last one has not moved.
const STILL: f32 = 0.9999;

/// One query's resonator at work.
pub(super) struct Resonator<'a> {
    /// The phases of each codebook's items.
    tables: &'a [Arc<Phasor>],
    /// The query, scaled so that a dot product with an item is a cosine.
    query: &'a [Complex32],
    /// The sparse activation and the coarse tables. Without them, the activation is linear.
    sparse: Option<(Sparse, &'a [Table])>,
    /// The iteration at which it started.
    began: u64,
    pub estimates: Vec<Vec<Complex32>>,
    scratch: Vec<Complex32>,
    /// The weighted items.
    sum: Vec<Complex32>,
    probe: Probe,
    similarities: Vec<f32>,
    weights: Vec<i32>,
}

impl<'a> Resonator<'a> {
    #[inline(always)]
    pub fn new(
        tables: &'a [Arc<Phasor>],
        estimates: Vec<Vec<Complex32>>,
        query: &'a [Complex32],
        sparse: Option<(Sparse, &'a [Table])>,
        began: u64,
    ) -> Result<Self> {
        Ok(Self {
            tables,
            query,
            estimates,
            sparse,
            began,
            scratch: memory::zeros(1, query.len())?,
            sum: memory::zeros(1, query.len())?,
            probe: Probe::new(query)?,
            similarities: Vec::new(),
            weights: Vec::new(),
        })
    }
}

impl Algebra for Resonator<'_> {
    type Distance = f32;
    type Error = crate::Error;
    const FARTHEST: f32 = f32::INFINITY;

    fn factors(&self) -> usize {
        self.tables.len()
    }

    #[inline(always)]
    fn unbind(&mut self, factor: usize) {
        self.scratch.copy_from_slice(self.query);
        for (other, estimate) in self.estimates.iter().enumerate() {
            if other != factor {
                kernels::unbind(&mut self.scratch, estimate);
            }
        }
    }

    #[inline(always)]
    fn compare(&mut self, factor: usize) {
        let Self { similarities, scratch, sum, probe, .. } = self;
        similarities.clear();
        let Some((_, coarse)) = &self.sparse else {
            // Linear weights need not wait for each other, so items are added while in the cache.
            sum.fill(Complex32::ZERO);
            for item in self.tables[factor].rows() {
                let similarity = dot(item, scratch);
                add(sum, similarity, item);
                similarities.push(similarity);
            }
            return;
        };
        similarities.extend(probe.dots(scratch, &coarse[factor]));
    }

    #[inline(always)]
    fn activate(&mut self, factor: usize, iteration: u64) {
        if let Some((sparse, _)) = &self.sparse {
            // On this scale, the cosines of `D` phasors vary as the dot products of `2 D` signs.
            let floats = 2.0 * self.query.len() as f32;
            let dots = self.similarities.iter().map(|each| (each * floats) as i32);
            self.weights.resize(self.similarities.len(), 0);
            sparse.weigh(factor, iteration - self.began, dots, &mut self.weights);
        }
    }

    #[inline(always)]
    fn superpose(&mut self, factor: usize) -> Result<bool> {
        if let Some((_, coarse)) = &self.sparse {
            let sums: &mut [f32] = cast_slice_mut(&mut self.sum);
            sums.fill(0.0);
            for (item, &weight) in coarse[factor].rows().zip(&self.weights) {
                if weight != 0 {
                    sums.iter_mut()
                        .zip(item)
                        .for_each(|(sum, &each)| *sum += weight as f32 * f32::from(each));
                }
            }
        }
        self.sum.iter_mut().for_each(|each| *each = kernels::phase(each));
        std::mem::swap(&mut self.sum, &mut self.estimates[factor]);
        let overlap = dot(&self.sum, &self.estimates[factor]);
        Ok(overlap.abs() < STILL * self.query.len() as f32)
    }

    fn strongest(&self, _: usize) -> usize {
        rule90_core::greatest(self.similarities.iter().map(|each| each.abs()))
    }

    fn similarities(&self, _: usize) -> impl ExactSizeIterator<Item = f32> {
        self.similarities.iter().copied()
    }

    #[inline(always)]
    fn distance(&mut self, guess: &[usize]) -> f32 {
        self.scratch.copy_from_slice(self.query);
        for (table, &item) in self.tables.iter().zip(guess).skip(1) {
            kernels::unbind(&mut self.scratch, table.row(item));
        }
        1.0 - dot(&self.scratch, self.tables[0].row(guess[0]))
    }

    fn cycles(&mut self, moved: bool, _: u64) -> bool {
        !moved
    }
}

//! The algebra of dense vectors: all but binding is the same in every model.

use bytemuck::{cast_slice, cast_slice_mut};
use rule90_core::inlined;

use super::{Binding, Dense, kernels};
use crate::Result;
use crate::error::{check_count, check_finite, check_same_dim};
use crate::model::paired_len;
use crate::runtime::{checkpoint, cost, memory, parallel};

/// The floats of a bundle that are summed at a time. Their sums stay in the cache.
const STRIP: usize = 1 << 12;
/// The members that are added to them in one pass.
const GROUP: usize = 4;

impl<B: Binding> Dense<B> {
    /// The product of each pair. One vector pairs with every vector of a batch.
    pub fn bind(&self, other: &Self) -> Result<Self> {
        self.pairs(other).and_then(|_| B::bind(self, other))
    }

    /// Takes the factor `other` out of each product.
    pub fn unbind(&self, other: &Self) -> Result<Self> {
        self.pairs(other).and_then(|_| B::unbind(self, other))
    }

    /// `self + weight * other`: bundles two vectors, or with -1 takes one out of a bundle.
    pub fn add(&self, weight: f32, other: &Self) -> Result<Self> {
        self.zip(
            other,
            self.longest + weight.abs() * other.longest,
            inlined!(move |a: B::Component, b: B::Component| a + b * weight),
        )
    }

    /// The sum of the batch: one vector that is similar to each member.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_weighted(&memory::collect(std::iter::repeat_n(1.0, self.len()))?)
    }

    /// The sum of the batch, with a weight for each member. It is taken in double precision.
    pub fn bundle_weighted(&self, weights: &[f64]) -> Result<Self> {
        require!(!self.is_empty(), "there are no vectors to bundle");
        check_count((weights.len(), "weights"), (self.len, "vectors"))?;
        check_finite("weight", weights)?;
        let mut bundle: Vec<B::Component> = memory::zeros(1, self.dim)?;
        let strips = cast_slice_mut::<_, f32>(&mut bundle).chunks_mut(STRIP).enumerate();
        parallel::for_each(strips, cost::BYTE * self.nbytes() as f64, |(at, strip)| {
            let mut sums = vec![0.0; strip.len()];
            let part = |index| &cast_slice::<_, f32>(self.row(index))[at * STRIP..];
            let (groups, rest) = weights.as_chunks::<GROUP>();
            for (group, first) in groups.iter().zip((0..).step_by(GROUP)) {
                kernels::add_wide(&mut sums, group, std::array::from_fn(|at| part(first + at)));
                if first % 1024 == 1024 - GROUP {
                    checkpoint()?;
                }
            }
            for (&weight, index) in rest.iter().zip(GROUP * groups.len()..) {
                kernels::add_wide(&mut sums, &[weight], [part(index)]);
            }
            strip.iter_mut().zip(sums).for_each(|(each, sum)| *each = sum as f32);
            Ok(())
        })?;
        Self::from_slice(&bundle, self.dim)
    }

    /// Moves component `i` to `(i + shift) % dim`.
    pub fn permute(&self, shift: i64) -> Result<Self> {
        let shift = shift.rem_euclid(self.dim as i64) as usize;
        let permuted = Self::from_rows(self.len, self.dim, cost::WORD, |at, row| {
            let (head, tail) = self.row(at).split_at(self.dim - shift);
            kernels::copy(&mut row[..shift], tail);
            kernels::copy(&mut row[shift..], head);
        })?;
        Ok(permuted.no_longer_than(self.longest))
    }

    /// The cosine similarity of each pair, from -1 to 1. It is zero if either vector is.
    pub fn similarity(&self, other: &Self) -> Result<Vec<f32>> {
        let compare = |(): &mut (), at| {
            Ok(kernels::cosine(&self.paired_on(at)[..self.dim], &other.paired_on(at)[..self.dim]))
        };
        parallel::map(self.pairs(other)?, cost::WORD * self.dim as f64, || Ok(()), compare)
    }

    pub(crate) fn pairs(&self, other: &Self) -> Result<usize> {
        check_same_dim(self.dim, other.dim)?;
        paired_len(self.len(), other.len())
    }

    /// The components from the vector of a pair on.
    #[inline]
    pub(crate) fn paired_on(&self, pair: usize) -> &[B::Component] {
        &self.components()[if self.len == 1 { 0 } else { pair * self.dim }..]
    }

    /// Each pair, combined component by component into a vector that is no longer than `longest`.
    pub(crate) fn zip(
        &self,
        other: &Self,
        longest: f32,
        combine: impl Fn(B::Component, B::Component) -> B::Component + Copy + Sync,
    ) -> Result<Self> {
        let (len, dim, alike) = (self.pairs(other)?, self.dim, self.len() == other.len());
        let fill = inlined!(|first: usize, rows: &mut [B::Component]| {
            // Batches of one length are combined without regard to where their rows end.
            let (step, combine) = (if alike { rows.len() } else { dim }, combine);
            for (row, index) in rows.chunks_exact_mut(step).zip(first..) {
                let pairs = self.paired_on(index).iter().zip(other.paired_on(index));
                for (each, (&a, &b)) in row.iter_mut().zip(pairs) {
                    *each = combine(a, b);
                }
            }
        });
        Self { longest, ..Self::from_runs(len, dim, cost::WORD, fill)? }.checked()
    }

    /// Each component changed.
    pub(crate) fn map(&self, change: impl Fn(B::Component) -> B::Component + Sync) -> Result<Self> {
        let fill = inlined!(|first: usize, rows: &mut [B::Component]| {
            for (each, &old) in rows.iter_mut().zip(self.paired_on(first)) {
                *each = change(old);
            }
        });
        Self::from_runs(self.len, self.dim, cost::WORD, fill)
    }
}

//! Binding, bundling, powers and similarity.

use bytemuck::{cast_slice, cast_slice_mut};
use rule90_core::inlined;

use super::{Complex32, Phasor, kernels, write, write_rows};
use crate::Result;
use crate::model::binary::paired_len;
use crate::runtime::memory::Words;
use crate::runtime::{checkpoint, memory, parallel};

/// The floats of a bundle that are summed at a time. Their sums stay in the cache.
const STRIP: usize = 1 << 12;
/// The members that are added to them in one pass.
const GROUP: usize = 4;

impl Phasor {
    /// The product, component by component. One vector pairs with every vector of a batch.
    pub fn bind(&self, other: &Self) -> Result<Self> {
        self.zip(other, self.longest * other.longest, inlined!(|a, b| a * b))
    }

    /// The product with the conjugate of `other`, which undoes binding with it.
    pub fn unbind(&self, other: &Self) -> Result<Self> {
        self.zip(other, self.longest * other.longest, inlined!(|a, b: Complex32| a * b.conj()))
    }

    /// `self + weight * other`: bundles two vectors, or with -1 takes one out of a bundle.
    pub fn add(&self, weight: f32, other: &Self) -> Result<Self> {
        self.zip(
            other,
            self.longest + weight.abs() * other.longest,
            inlined!(move |a, b| a + weight * b),
        )
    }

    /// The sum of the batch: one vector that is similar to each member.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_weighted(&memory::collect(std::iter::repeat_n(1.0, self.len()))?)
    }

    /// The sum of the batch, with a weight for each member. It is taken in double precision.
    pub fn bundle_weighted(&self, weights: &[f64]) -> Result<Self> {
        require!(!self.is_empty(), "there are no vectors to bundle");
        require!(
            weights.len() == self.len(),
            "there are {} weights for {} vectors",
            weights.len(),
            self.len()
        );
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(invalid!("the weight of vector {at} is {}", weights[at]));
        }
        let mut bundle: Vec<Complex32> = memory::zeros(1, self.dim)?;
        let strips = cast_slice_mut::<_, f32>(&mut bundle).chunks_mut(STRIP).enumerate();
        parallel::for_each(strips, 0.2 * self.words.len() as f64, |(at, strip)| {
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

    /// The phases alone: every magnitude becomes one.
    pub fn normalize(&self) -> Result<Self> {
        Ok(Self::of_phases(self.map(inlined!(|each: Complex32| kernels::phase(&each)))?, self.dim))
    }

    /// The conjugate, which is the inverse under binding.
    pub fn conjugate(&self) -> Result<Self> {
        Ok(Self { words: self.map(inlined!(|each: Complex32| each.conj()))?, ..*self })
    }

    /// Moves component `i` to `(i + shift) % dim`.
    pub fn permute(&self, shift: i64) -> Result<Self> {
        let shift = shift.rem_euclid(self.dim as i64) as usize;
        let words = write_rows(self.len(), self.dim, 0.4, |at, row| {
            let (head, tail) = self.row(at).split_at(self.dim - shift);
            kernels::copy(&mut row[..shift], tail);
            kernels::copy(&mut row[shift..], head);
        })?;
        Ok(Self { words, ..*self })
    }

    /// Fractional powers: each phase, taken from -π to π, times an exponent. Magnitudes become one.
    /// One vector pairs with every exponent, and one exponent with every vector.
    ///
    /// For a random `X`, the similarity of `X^a` and `X^b` is `sinc(a - b)`.
    ///
    /// ```
    /// let x = rule90::phasor::Phasor::random(1, 10_000, Some(1))?;
    /// let similarities = x.power(&[2.0, 2.5, 3.0])?.similarity(&x.bind(&x)?)?;
    /// let expected = [1.0, 2.0 / std::f32::consts::PI, 0.0];
    /// assert!(similarities.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.03));
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn power(&self, exponents: &[f64]) -> Result<Self> {
        if let Some(at) = exponents.iter().position(|exponent| !exponent.is_finite()) {
            return Err(invalid!("exponent {at} is {}", exponents[at]));
        }
        let len = paired_len(self.len(), exponents.len())?;
        let shared = (self.len() == 1).then(|| kernels::turns(self.row(0)));
        let fill = inlined!(|index: usize, row: &mut [Complex32]| {
            let exponent = exponents[index % exponents.len()];
            let bases = match &shared {
                Some(bases) => bases,
                None => &kernels::turns(self.row(index)),
            };
            for (each, base) in row.iter_mut().zip(bases) {
                *each = kernels::turn(base * exponent);
            }
        });
        let nanos = if shared.is_some() { 1.0 } else { 3.0 };
        Ok(Self::of_phases(write_rows(len, self.dim, nanos, fill)?, self.dim))
    }

    /// The cosine similarity of each pair, from -1 to 1. It is zero if either vector is.
    pub fn similarity(&self, other: &Self) -> Result<Vec<f32>> {
        let compare = |(): &mut (), at| {
            Ok(kernels::cosine(&self.paired_on(at)[..self.dim], &other.paired_on(at)[..self.dim]))
        };
        parallel::map(self.pairs(other)?, 0.3 * self.dim as f64, || Ok(()), compare)
    }

    fn pairs(&self, other: &Self) -> Result<usize> {
        require!(self.dim == other.dim, "the dimensions differ: {} and {}", self.dim, other.dim);
        paired_len(self.len(), other.len())
    }

    /// The components from the vector of a pair on.
    #[inline]
    fn paired_on(&self, pair: usize) -> &[Complex32] {
        &self.components()[if self.words.len() == self.dim { 0 } else { pair * self.dim }..]
    }

    /// Each pair, combined component by component into a vector that is no longer than `longest`.
    fn zip(
        &self,
        other: &Self,
        longest: f32,
        combine: impl Fn(Complex32, Complex32) -> Complex32 + Copy + Sync,
    ) -> Result<Self> {
        let (len, dim, alike) = (self.pairs(other)?, self.dim, self.len() == other.len());
        let fill = inlined!(|first: usize, rows: &mut [Complex32]| {
            // Batches of one length are combined without regard to where their rows end.
            let (step, combine) = (if alike { rows.len() } else { dim }, combine);
            for (row, index) in rows.chunks_exact_mut(step).zip(first..) {
                let pairs = self.paired_on(index).iter().zip(other.paired_on(index));
                for (each, (&a, &b)) in row.iter_mut().zip(pairs) {
                    *each = combine(a, b);
                }
            }
        });
        Self { words: write(len, dim, 0.5, fill)?, dim, longest }.checked()
    }

    fn map(&self, change: impl Fn(Complex32) -> Complex32 + Sync) -> Result<Words> {
        let fill = inlined!(|first: usize, rows: &mut [Complex32]| {
            for (each, &old) in rows.iter_mut().zip(self.paired_on(first)) {
                *each = change(old);
            }
        });
        write(self.len(), self.dim, 0.5, fill)
    }
}

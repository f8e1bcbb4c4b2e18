//! Binding, bundling, powers and similarity.

use std::borrow::Cow;
use std::f64::consts::TAU;

use rule90_core::inlined;

use super::{Complex32, Phasor, kernels};
use crate::Result;
use crate::runtime::{checkpoint, level, memory, parallel};

/// How many pairs two batches make. One vector pairs with every vector of a batch.
fn pairs(a: usize, b: usize) -> Result<usize> {
    require!(a == b || a == 1 || b == 1, "the batches differ in length: {a} and {b}");
    Ok(if a == 1 { b } else { a })
}

impl Phasor {
    /// The product, component by component. One vector pairs with every vector of a batch.
    pub fn bind(&self, other: &Self) -> Result<Self> {
        self.zip(other, inlined!(|a, b| a * b))
    }

    /// The product with the conjugate of `other`, which undoes binding with it.
    pub fn unbind(&self, other: &Self) -> Result<Self> {
        self.zip(other, inlined!(|a, b: Complex32| a * b.conj()))
    }

    /// `self + weight * other`: bundles two vectors, or with -1 takes one out of a bundle.
    pub fn add(&self, weight: f32, other: &Self) -> Result<Self> {
        self.zip(other, inlined!(|a, b| a + weight * b))
    }

    /// The sum of the batch: one vector that is similar to each member.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_weighted(&vec![1.0; self.len()])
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
        let mut sums: Vec<f64> = memory::zeros(2, self.dim)?;
        for (row, &weight) in self.rows().zip(weights) {
            let row: &[f32] = bytemuck::cast_slice(row);
            level().vectorize(inlined!(|| {
                sums.iter_mut().zip(row).for_each(|(sum, &each)| *sum += weight * f64::from(each));
            }));
            checkpoint()?;
        }
        let narrow = |&[re, im]: &[f64; 2]| Complex32::new(re as f32, im as f32);
        Self::new(sums.as_chunks().0.iter().map(narrow).collect(), self.dim)
    }

    /// The phases alone: every magnitude becomes one.
    pub fn normalize(&self) -> Result<Self> {
        self.map(inlined!(|row: &mut [Complex32]| kernels::normalize(row)))
    }

    /// The conjugate, which is the inverse under binding.
    pub fn conjugate(&self) -> Result<Self> {
        self.map(inlined!(|row: &mut [Complex32]| row
            .iter_mut()
            .for_each(|each| *each = each.conj())))
    }

    /// Moves component `i` to `(i + shift) % dim`.
    pub fn permute(&self, shift: i64) -> Result<Self> {
        let shift = shift.rem_euclid(self.dim as i64) as usize;
        Self::from_fn(self.len(), self.dim, 0.5, |at, row| {
            let (head, tail) = self.row(at).split_at(self.dim - shift);
            row[..shift].copy_from_slice(tail);
            row[shift..].copy_from_slice(head);
        })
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
        let len = pairs(self.len(), exponents.len())?;
        let turns = |row: &[Complex32]| -> Vec<f64> {
            row.iter().map(|each| libm::atan2(each.im.into(), each.re.into()) / TAU).collect()
        };
        let shared = (self.len() == 1).then(|| turns(self.row(0)));
        let fill = inlined!(|index: usize, row: &mut [Complex32]| {
            let bases =
                shared.as_deref().map_or_else(|| Cow::Owned(turns(self.row(index))), Cow::Borrowed);
            let exponent = exponents[index % exponents.len()];
            for (each, base) in row.iter_mut().zip(&*bases) {
                *each = kernels::turn(base * exponent);
            }
        });
        Self::from_fn(len, self.dim, if shared.is_some() { 1.0 } else { 20.0 }, fill)
    }

    /// The cosine similarity of each pair, from -1 to 1. It is zero if either vector is.
    pub fn similarity(&self, other: &Self) -> Result<Vec<f32>> {
        let compare = |(): &mut (), at| Ok(kernels::cosine(self.paired(at), other.paired(at)));
        parallel::map(self.pairs(other)?, self.dim as f64, || Ok(()), compare)
    }

    fn pairs(&self, other: &Self) -> Result<usize> {
        require!(self.dim == other.dim, "the dimensions differ: {} and {}", self.dim, other.dim);
        pairs(self.len(), other.len())
    }

    fn paired(&self, index: usize) -> &[Complex32] {
        self.row(index % self.len())
    }

    fn zip(
        &self,
        other: &Self,
        combine: impl Fn(Complex32, Complex32) -> Complex32 + Sync,
    ) -> Result<Self> {
        let fill = inlined!(|at, row: &mut [Complex32]| {
            for ((each, &a), &b) in row.iter_mut().zip(self.paired(at)).zip(other.paired(at)) {
                *each = combine(a, b);
            }
        });
        Self::from_fn(self.pairs(other)?, self.dim, 1.0, fill)
    }

    fn map(&self, change: impl Fn(&mut [Complex32]) + Sync) -> Result<Self> {
        let fill = inlined!(|at, row: &mut [Complex32]| {
            row.copy_from_slice(self.row(at));
            change(row);
        });
        Self::from_fn(self.len(), self.dim, 1.0, fill)
    }
}

//! How a resonator turns similarities into the weights of the next superposition.

use faer::Mat;
use rule90_core::kernels;
use rule90_core::resonator::{self, Linear, Sparse};

use crate::error::check_range;
use crate::runtime::gram::{self, Gram};
use crate::runtime::{level, memory};
use crate::{Codebook, Result};

pub(super) enum Activation<'a> {
    /// The similarities as they are: outer-product weights.
    Linear,
    /// The similarities times the inverse of the items' Gram matrix.
    LeastSquares(&'a [Mat<f64>]),
    /// Only the similarities that pass a threshold, after noise (Langenegger and others).
    Sparse(Sparse),
}

impl resonator::Activation for Activation<'_> {
    fn repeats(&self) -> bool {
        !matches!(self, Self::Sparse(_))
    }

    #[inline(always)]
    fn activate(
        &self,
        factor: usize,
        iteration: u64,
        dim: u32,
        dots: impl Iterator<Item = i32>,
        weights: &mut [i32],
    ) {
        match self {
            Self::Linear => Linear.activate(factor, iteration, dim, dots, weights),
            Self::LeastSquares(inverses) => {
                let coefficients = gram::times(&inverses[factor], dots.map(f64::from));
                // Sixteen binary digits: rounding only moves sums that are all but zero.
                let largest = coefficients
                    .iter()
                    .fold(f64::MIN_POSITIVE, |largest, each| largest.max(each.abs()));
                for (weight, each) in weights.iter_mut().zip(coefficients) {
                    *weight = (each / largest * 32_767.0).round_ties_even() as i32;
                }
            }
            Self::Sparse(sparse) => sparse.weigh(factor, iteration, dots, weights),
        }
    }
}

/// The pseudo-inverse of the Gram matrix of a codebook's items.
pub(super) fn inverse(book: &Codebook) -> Result<Mat<f64>> {
    /// Their matrix takes a second to invert, which cannot be interrupted.
    const MOST_ITEMS: usize = 2048;
    let len = book.len();
    check_range("with least-squares weights, the size of a codebook", len, 1..=MOST_ITEMS)?;
    let (vectors, mut distances) = (book.items().all()?, memory::zeros(len, len)?);
    for (row, distances) in vectors.rows().iter().zip(distances.chunks_exact_mut(len)) {
        kernels::distances(level(), vectors.rows(), row, distances);
    }
    let dot = |a: usize, b: usize| book.dim() as f64 - 2.0 * f64::from(distances[a * len + b]);
    Ok(Gram::new(len, dot)?.pseudo_inverse())
}

//! How a resonator turns similarities into the weights of the next superposition.

use faer::{Mat, Side};
use rule90_core::kernels;
use rule90_core::resonator::{self, Linear, Sparse};

use super::Factorizer;
use crate::limits::check_memory;
use crate::runtime::level;
use crate::{Codebook, Hypervector, Result};

pub(super) enum Activation<'a> {
    /// The similarities as they are: outer-product weights.
    Linear,
    /// The similarities times the inverse of the items' Gram matrix.
    LeastSquares(&'a [Inverse]),
    /// Only the similarities that pass a threshold, after noise (Langenegger and others).
    Sparse(Sparse),
}

impl Activation<'_> {
    pub fn sparse(factorizer: &Factorizer, seed: u64) -> Self {
        let (factors, dim) = (factorizer.books.len(), factorizer.dim() as f64);
        Self::Sparse(Sparse::new(factors, dim, factorizer.expected_sparse_iterations(), seed))
    }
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
                let coefficients = inverses[factor].times(dots.map(f64::from));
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

/// The pseudo-inverse of the Gram matrix of some vectors.
pub(super) struct Inverse(Mat<f64>);

impl Inverse {
    /// The most items. Their matrix takes a second to invert, which cannot be interrupted.
    const MAX_ITEMS: usize = 2048;

    /// About how long the inverses of `books` take.
    pub fn nanos(books: &[Codebook]) -> f64 {
        books.iter().map(|book| 1e5 + (book.len() as f64).powi(3)).sum()
    }

    pub fn new(book: &Codebook) -> Result<Self> {
        require!(
            book.len() <= Self::MAX_ITEMS,
            "least-squares weights take codebooks of up to {} items, not {}",
            Self::MAX_ITEMS,
            book.len()
        );
        Self::of(&book.select_all()?)
    }

    pub fn of(vectors: &Hypervector) -> Result<Self> {
        let count = vectors.len();
        check_memory(count * count, 8 * size_of::<f64>())?;
        let mut distances = vec![0; count * count];
        for (row, distances) in vectors.rows().iter().zip(distances.chunks_exact_mut(count)) {
            kernels::distances(level(), vectors.rows(), row, distances);
        }
        let gram = Mat::from_fn(count, count, |a, b| {
            vectors.dim() as f64 - 2.0 * f64::from(distances[a * count + b])
        });
        let eigen = gram
            .self_adjoint_eigen(Side::Lower)
            .map_err(|cause| invalid!("the Gram matrix has no inverse: {cause:?}"))?;
        let (basis, values) = (eigen.U(), eigen.S().column_vector());
        let smallest = values[count - 1] * 1e-11;
        let scaled = Mat::from_fn(count, count, |a, b| {
            if values[b] > smallest { basis[(a, b)] / values[b] } else { 0.0 }
        });
        Ok(Self(scaled * basis.transpose()))
    }

    #[inline(always)]
    pub fn times(&self, dots: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut product = vec![0.0; self.0.nrows()];
        for (column, dot) in dots.enumerate() {
            product
                .iter_mut()
                .zip(self.0.col_as_slice(column))
                .for_each(|(sum, entry)| *sum += dot * entry);
        }
        product
    }
}

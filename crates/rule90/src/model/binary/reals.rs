//! Real-valued queries to binary codebooks.

use super::Hypervector;
use crate::error::check_finite;
use crate::{Result, limits};

/// A batch of real-valued queries, such as a network's outputs, for binary codebooks.
///
/// A positive value leans to the sign +1, which is bit 0, and a negative one to -1. Zero says nothing.
/// The scale of a query does not matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Reals {
    values: Vec<f64>,
    signs: Hypervector,
}

impl Reals {
    /// Queries of `dim` values each, end to end.
    pub fn new(values: Vec<f64>, dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        let count = values.len();
        require!(count.is_multiple_of(dim), "{count} values do not make rows of {dim}");
        check_finite("value", &values)?;
        let mut signs = Hypervector::zeros(count / dim, dim)?;
        for (at, row) in values.chunks_exact(dim).enumerate() {
            signs.row_mut(at).copy_from_slice(Hypervector::from_sums(row)?.row(0));
        }
        Ok(Self { values, signs })
    }

    /// Values in each query.
    pub fn dim(&self) -> usize {
        self.signs.dim()
    }

    /// Queries in the batch.
    pub fn len(&self) -> usize {
        self.signs.len()
    }

    /// Whether the batch holds no queries.
    pub fn is_empty(&self) -> bool {
        self.signs.is_empty()
    }

    /// The sign of each value. Those of zeros are drawn from a hash, as ties in a bundle are.
    pub fn signs(&self) -> &Hypervector {
        &self.signs
    }

    /// The values of the query at `index`.
    pub(crate) fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.dim()..][..self.dim()]
    }
}

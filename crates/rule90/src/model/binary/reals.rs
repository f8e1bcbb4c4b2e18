//! Real-valued queries to binary codebooks.

use rule90_core::inlined;

use super::{Coding, Dtype, Hypervector};
use crate::error::count_rows;
use crate::file::Source;
use crate::runtime::{level, memory};
use crate::{Error, Result, limits};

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
        let mut signs = Hypervector::zeros(count_rows(values.len(), dim)?, dim)?;
        if !largest_magnitude(&values).is_finite() {
            let at = values.iter().position(|value| !value.is_finite()).unwrap_or_default();
            let (row, column) = (at / dim, at % dim);
            let message =
                format!("the value {} at row {row}, column {column} is not finite", values[at]);
            return Err(Error::Cell { row, column, message, setting: None });
        }
        for (at, row) in values.chunks_exact(dim).enumerate() {
            signs.row_mut(at).copy_from_slice(Hypervector::from_sums(row)?.row(0));
        }
        Ok(Self { values, signs })
    }

    /// Bits as the values +1 and -1.
    pub fn from_signs(vectors: &Hypervector) -> Result<Self> {
        Self::new(memory::collect(vectors.to_signs()?.into_iter().map(f64::from))?, vectors.dim())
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

    /// The values, and their signs.
    pub(crate) fn into_parts(self) -> (Vec<f64>, Hypervector) {
        (self.values, self.signs)
    }

    /// The queries at `indices`, which are in range.
    pub(crate) fn select(&self, indices: &[usize]) -> Result<Self> {
        let mut values = memory::with_capacity(indices.len() * self.dim())?;
        indices.iter().for_each(|&index| values.extend_from_slice(self.row(index)));
        Ok(Self { values, signs: self.signs.select(indices)? })
    }

    /// The values of the query at `index`.
    pub(crate) fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.dim()..][..self.dim()]
    }

    /// The same, times the power of two that brings the largest near one.
    pub(crate) fn scaled(&self, index: usize) -> Vec<f64> {
        let exponent = libm::frexp(largest_magnitude(self.row(index))).1;
        let scale = libm::ldexp(1.0, -exponent.max(-1000));
        self.row(index).iter().map(|value| value * scale).collect()
    }
}

/// NaN counts as the largest.
pub(crate) fn largest_magnitude(values: &[f64]) -> f64 {
    // The bits of magnitudes have their order.
    let magnitudes = values.iter().map(|value| value.abs().to_bits() as i64);
    f64::from_bits(level().vectorize(inlined!(|| magnitudes.clone().fold(0, i64::max))) as u64)
}

/// What an array of queries to binary codebooks holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Nothing but 0 and 1, or nothing but +1 and -1.
    Bits(Hypervector),
    /// Any other values.
    Reals(Reals),
}

impl Query {
    /// As [`Hypervector::from_array`], but without a `coding`, other values are real-valued queries.
    /// Those need a negative value among them: else they are probably probabilities or packed bytes.
    pub fn from_array(
        bytes: &[u8],
        dtype: Dtype,
        dim: usize,
        coding: Option<Coding>,
    ) -> Result<Self> {
        Self::read_array(&bytes, dtype, dim, coding)
    }

    pub(crate) fn read_array(
        source: &dyn Source,
        dtype: Dtype,
        dim: usize,
        coding: Option<Coding>,
    ) -> Result<Self> {
        let (row, column) = match Hypervector::read_array(source, dtype, dim, coding) {
            Err(Error::Cell { row, column, setting: None, .. }) if coding.is_none() => {
                (row, column)
            }
            bits => return bits.map(Self::Bits),
        };
        let reals = Reals::new(dtype.values(source)?, dim)?;
        if reals.values.iter().any(|&value| value < 0.0) {
            return Ok(Self::Reals(reals));
        }
        let message = format!(
            "the value {} at row {row}, column {column} is no bit, and no value is negative, as some of a \
             real-valued query are: for the probabilities of a 1, give `1 - 2 * array`",
            reals.row(row)[column]
        );
        Err(Error::Cell { row, column, message, setting: None })
    }

    /// The bits, or the signs of the values.
    pub fn signs(&self) -> &Hypervector {
        match self {
            Self::Bits(vectors) => vectors,
            Self::Reals(reals) => reals.signs(),
        }
    }
}

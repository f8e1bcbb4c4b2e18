//! What a structure is read from.

use crate::{Dtype, Factorable, Hypervector, Query, Reals, Result};

/// One vector. For bits it can be [`Reals`] too, which are the sums of
/// the terms' signs, or any multiple of those with noise.
#[derive(Clone, Debug, PartialEq)]
pub struct Total<M = Hypervector> {
    pub(super) vector: M,
    pub(super) sums: Option<Vec<f64>>,
}

impl<M: Factorable> From<M> for Total<M> {
    fn from(vector: M) -> Self {
        Self { vector, sums: None }
    }
}

impl From<Reals> for Total {
    fn from(reals: Reals) -> Self {
        let (sums, vector) = reals.into_parts();
        Self { vector, sums: Some(sums) }
    }
}

impl<M: Factorable> Total<M> {
    /// One for each vector of a batch.
    pub fn each(vectors: &M) -> Result<Vec<Self>> {
        (0..vectors.len()).map(|at| vectors.select(&[at]).map(Self::from)).collect()
    }

    /// The vector, or the signs of the real values.
    pub fn vector(&self) -> &M {
        &self.vector
    }

    /// The real values, if it has those.
    pub fn sums(&self) -> Option<&[f64]> {
        self.sums.as_deref()
    }
}

impl Total {
    /// One for each row of an array of this `dtype`. In a signed or float type, nothing but zeros is the
    /// sum of no terms, and not bits.
    pub fn each_query(query: Query, dtype: Dtype) -> Result<Vec<Self>> {
        let (len, dim) = (query.signs().len(), query.signs().dim());
        let is_signed = !matches!(dtype, Dtype::Bool | Dtype::Unsigned(_));
        let reals = match query {
            Query::Bits(bits) if is_signed && bits == Hypervector::zeros(len, dim)? => {
                Reals::new(vec![0.0; len * dim], dim)?
            }
            Query::Bits(bits) => return Self::each(&bits),
            Query::Reals(reals) => reals,
        };
        (0..len).map(|at| reals.select(&[at]).map(Self::from)).collect()
    }
}

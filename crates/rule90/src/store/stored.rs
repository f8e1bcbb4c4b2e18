//! Items that are kept whole.

use std::sync::Arc;

use crate::Result;
use crate::error::check_same_dim;
use crate::model::{Model, check_same_modulus};
use crate::runtime::memory::AppendOnly;

#[derive(Clone)]
pub(crate) enum Stored<M: Model> {
    /// Shared with whoever gave them.
    Given(Arc<M>),
    /// Shared with the codebook's earlier and later states.
    Extended { units: AppendOnly<M::Unit>, len: usize, dim: usize, modulus: usize },
}

impl<M: Model> Stored<M> {
    pub fn dim(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.dim(),
            Self::Extended { dim, .. } => *dim,
        }
    }

    pub fn modulus(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.modulus(),
            Self::Extended { modulus, .. } => *modulus,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.len(),
            Self::Extended { len, .. } => *len,
        }
    }

    /// All vectors, end to end.
    #[inline]
    pub fn units(&self) -> &[M::Unit] {
        match self {
            Self::Given(vectors) => vectors.units(),
            Self::Extended { units, .. } => units,
        }
    }

    pub fn nbytes(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.nbytes(),
            Self::Extended { units, .. } => units.capacity() * size_of::<M::Unit>(),
        }
    }

    /// These vectors and then `more`.
    pub fn followed_by(&self, more: &M) -> Result<Self> {
        check_same_dim(self.dim(), more.dim())?;
        check_same_modulus::<M>(self.modulus(), more.modulus())?;
        let units = match self.clone() {
            Self::Given(vectors) => AppendOnly::joined(vectors.units(), more.units())?,
            Self::Extended { mut units, .. } => units.append(more.units()).map(|()| units)?,
        };
        Ok(Self::Extended {
            units,
            len: self.len() + more.len(),
            dim: self.dim(),
            modulus: self.modulus(),
        })
    }
}

impl<M: Model> PartialEq for Stored<M> {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (self.units(), other.units());
        (self.dim(), self.modulus()) == (other.dim(), other.modulus())
            && (std::ptr::eq(own, others) || own == others)
    }
}

//! The vectors of a codebook that keeps them whole.

use std::sync::Arc;

use bytemuck::cast_slice;
use rule90_core::{Rows, bits};

use crate::runtime::memory::{AppendOnly, Block};
use crate::{Hypervector, Result};

#[derive(Clone)]
pub(crate) enum Stored {
    /// Shared with whoever gave them.
    Given(Arc<Hypervector>),
    /// Shared with the codebook's earlier and later states.
    Extended { blocks: AppendOnly<Block>, dim: usize },
}

impl Stored {
    pub fn dim(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.dim(),
            Self::Extended { dim, .. } => *dim,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.len(),
            Self::Extended { .. } => self.rows().len(),
        }
    }

    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        match self {
            Self::Given(vectors) => vectors.rows(),
            Self::Extended { blocks, dim } => {
                Rows::new(cast_slice(blocks), bits::padded_words(*dim))
            }
        }
    }

    pub fn nbytes(&self) -> usize {
        match self {
            Self::Given(vectors) => vectors.nbytes(),
            Self::Extended { blocks, .. } => blocks.capacity() * size_of::<Block>(),
        }
    }

    pub fn append(&mut self, more: &Hypervector) -> Result<()> {
        let more = cast_slice(more.rows().words());
        match self {
            Self::Extended { blocks, .. } => blocks.append(more),
            Self::Given(vectors) => {
                let blocks = AppendOnly::joined(cast_slice(vectors.rows().words()), more)?;
                *self = Self::Extended { blocks, dim: vectors.dim() };
                Ok(())
            }
        }
    }
}

impl From<Hypervector> for Stored {
    fn from(vectors: Hypervector) -> Self {
        Self::Given(Arc::new(vectors))
    }
}

//! Phasor hypervectors: complex components of magnitude one, also known as FHRR.
//!
//! Binding adds phases, so a vector can be bound to itself any real number of times: `X^x` stands
//! for the value `x`, and `X^x * X^y` is `X^(x + y)`.
//!
//! ```
//! use rule90::phasor::{Phasor, PhasorCodebook, factorize};
//! use rule90::{Growth, Options};
//!
//! let shapes = PhasorCodebook::from_names(["circle", "square"], Growth::to(1000), 0)?;
//! let axis = Phasor::random(1, 1000, Some(1))?;
//! let places = PhasorCodebook::from_vectors(axis.power(&[0.0, 1.0, 2.0, 3.0])?)?;
//! let query = shapes.item(1)?.bind(&axis.power(&[2.1])?)?;
//!
//! let answer = &factorize(&query, &[shapes, places], &Options::default())?[0];
//! assert!(answer.found);
//! assert_eq!(answer.indices, [1, 2]);
//! # Ok::<(), rule90::Error>(())
//! ```

mod algebra;
mod codebook;
mod factorize;
mod judge;
pub(crate) mod kernels;
mod resonator;
mod search;

use rule90_core::inlined;

pub(crate) use codebook::Items;
pub use codebook::PhasorCodebook;
pub use factorize::factorize;
pub use num_complex::Complex32;
pub(crate) use resonator::uniform;
pub use search::Similar;

use crate::runtime::{level, memory, parallel};
use crate::vector::check_indices;
use crate::{Hypervector, Result, limits};

/// The bits that one phase is made from. Powers of such vectors repeat after `2^16`.
pub const PHASE_BITS: usize = 16;

/// A batch of complex vectors of one dimension. A single vector is a batch of one.
///
/// Items and their products have components of magnitude one. Sums keep their magnitudes, until
/// [`Self::normalize`] drops them.
#[derive(Clone, PartialEq)]
pub struct Phasor {
    /// The squares of each row have a finite sum, so no dot product can overflow.
    components: Vec<Complex32>,
    dim: usize,
}

impl Phasor {
    /// Vectors from `dim` components each, end to end.
    pub fn new(components: Vec<Complex32>, dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        crate::simd_level()?;
        require!(
            components.len().is_multiple_of(dim),
            "{} values do not make rows of {dim}",
            components.len()
        );
        let vectors = Self { components, dim };
        vectors.rows().enumerate().try_for_each(|(index, row)| check_row(index, row))?;
        Ok(vectors)
    }

    /// `len` vectors of independent, uniform phases. Without a seed, a fresh one is drawn.
    pub fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
        let bits = Hypervector::random(len, bits_for(dim)?, seed)?;
        Self::from_fn(
            len,
            dim,
            2.0,
            inlined!(|index, row: &mut [Complex32]| kernels::from_bits(bits.row(index), row)),
        )
    }

    /// Makes each vector with `fill`, which gets its index and its zeroed components, and takes
    /// about `nanos_each` for a component.
    pub(crate) fn from_fn(
        len: usize,
        dim: usize,
        nanos_each: f64,
        fill: impl Fn(usize, &mut [Complex32]) + Sync,
    ) -> Result<Self> {
        let (mut components, nanos) = (memory::zeros(len, dim)?, nanos_each * dim as f64);
        let batch = parallel::batch_size(nanos);
        let tasks = components.chunks_mut(batch * dim).enumerate();
        parallel::for_each(tasks, nanos * len as f64, |(at, rows)| {
            rows.chunks_exact_mut(dim).zip(at * batch..).try_for_each(|(row, index)| {
                level().vectorize(inlined!(|| fill(index, row)));
                check_row(index, row)
            })
        })?;
        Ok(Self { components, dim })
    }

    /// Components in each vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Vectors in the batch.
    pub fn len(&self) -> usize {
        self.components.len() / self.dim
    }

    /// Whether the batch holds no vectors.
    pub fn is_empty(&self) -> bool {
        self.components.is_empty()
    }

    /// The components of all vectors, end to end.
    pub fn components(&self) -> &[Complex32] {
        &self.components
    }

    /// The vector at `index`.
    pub fn item(&self, index: usize) -> Result<Self> {
        self.select(&[index])
    }

    /// The vectors at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        check_indices(indices, self.len())?;
        Self::from_fn(indices.len(), self.dim, 0.5, |at, row| {
            row.copy_from_slice(self.row(indices[at]))
        })
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[Complex32] {
        &self.components[index * self.dim..][..self.dim]
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = &[Complex32]> {
        self.components.chunks_exact(self.dim)
    }
}

fn check_row(index: usize, row: &[Complex32]) -> Result<()> {
    if kernels::dot(row, row).is_finite() {
        return Ok(());
    }
    Err(match row.iter().position(|component| !component.is_finite()) {
        Some(at) => {
            invalid!("component {at} of vector {index} is {}, which is not finite", row[at])
        }
        None => invalid!("vector {index} is too large for 32-bit floats: scale it down"),
    })
}

/// The bits that `dim` phases are made from.
fn bits_for(dim: usize) -> Result<usize> {
    const MOST: usize = limits::MAX_DIM / PHASE_BITS;
    require!((1..=MOST).contains(&dim), "the dimension must be from 1 to {MOST}, not {dim}");
    Ok(dim * PHASE_BITS)
}

impl std::fmt::Debug for Phasor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Phasor").field("len", &self.len()).field("dim", &self.dim).finish()
    }
}

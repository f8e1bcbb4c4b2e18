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
pub(crate) mod file;
mod judge;
pub(crate) mod kernels;
mod resonator;
mod search;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rule90_core::inlined;

pub(crate) use codebook::Items;
pub use codebook::PhasorCodebook;
pub use factorize::factorize;
pub use num_complex::Complex32;
pub(crate) use resonator::uniform;
pub use search::Similar;

use crate::error::check_indices;
use crate::runtime::memory::Words;
use crate::runtime::{level, parallel};
use crate::{Hypervector, Result, limits};

/// The bits that one phase is made from. Powers of such vectors repeat after `2^16`.
const PHASE_BITS: usize = 16;
/// The square of a length up to this is far from the end of single precision.
const SAFE_LENGTH: f32 = 1e18;
/// The components that a thread writes at a time. They fit in its cache.
const RUN_COMPONENTS: usize = 1 << 15;

/// A batch of complex vectors of one dimension. A single vector is a batch of one.
///
/// Items and their products have components of magnitude one. Sums keep their magnitudes, until
/// [`Self::normalize`] drops them.
#[derive(Clone)]
pub struct Phasor {
    /// One for each component. The squares of a row have a finite sum, so no dot product overflows.
    words: Words,
    dim: usize,
    /// No row is longer than this. It spares most results a pass to look for overflow.
    longest: f32,
}

impl Phasor {
    /// Vectors from `dim` components each, end to end.
    pub fn from_slice(components: &[Complex32], dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        let count = components.len();
        require!(count.is_multiple_of(dim), "{count} values do not make rows of {dim}");
        // Rows are measured while they are in the cache. The bits of lengths have their order.
        let longest = AtomicU32::new(0);
        let words = write(count / dim, dim, 0.5, |first, rows| {
            rows.copy_from_slice(&components[first * dim..][..rows.len()]);
            longest.fetch_max(kernels::norm(rows).abs().to_bits(), Relaxed);
        })?;
        Self { words, dim, longest: f32::from_bits(longest.into_inner()) }.checked()
    }

    /// `len` vectors of independent, uniform phases. Without a seed, a fresh one is drawn.
    pub fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
        let bits = Hypervector::random(len, bits_for(dim)?, seed)?;
        let fill =
            inlined!(|index, row: &mut [Complex32]| kernels::from_bits(bits.row(index), row));
        Ok(Self::of_phases(write_rows(len, dim, 1.0, fill)?, dim))
    }

    /// `len` vectors that `fill` overwrites, all at once.
    pub(crate) fn written(
        len: usize,
        dim: usize,
        fill: impl FnOnce(&mut [Complex32]) -> Result<()>,
    ) -> Result<Self> {
        let mut words = Words::stale(len, dim)?;
        fill(bytemuck::cast_slice_mut(&mut words))?;
        Self { words, dim, longest: f32::INFINITY }.checked()
    }

    /// Vectors whose components have magnitude one.
    fn of_phases(words: Words, dim: usize) -> Self {
        Self { words, dim, longest: (dim as f32).sqrt() }
    }

    /// Measures the rows, unless `longest` leaves no doubt that they are finite.
    fn checked(self) -> Result<Self> {
        if self.longest <= SAFE_LENGTH {
            return Ok(self);
        }
        let longer = |most: f32, (index, row)| length(index, row).map(|length| length.max(most));
        let longest = self.rows().enumerate().try_fold(0.0, longer)?;
        Ok(Self { longest, ..self })
    }

    /// Components in each vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Vectors in the batch.
    pub fn len(&self) -> usize {
        self.words.len() / self.dim
    }

    /// Whether the batch holds no vectors.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The components of all vectors, end to end.
    #[inline]
    pub fn components(&self) -> &[Complex32] {
        bytemuck::cast_slice(&self.words)
    }

    /// The vector at `index`.
    pub fn item(&self, index: usize) -> Result<Self> {
        self.select(&[index])
    }

    /// The vectors at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        check_indices(indices, self.len())?;
        let copy = |at, row: &mut [Complex32]| row.copy_from_slice(self.row(indices[at]));
        Ok(Self { words: write_rows(indices.len(), self.dim, 0.4, copy)?, ..*self })
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[Complex32] {
        &self.components()[index * self.dim..][..self.dim]
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = &[Complex32]> {
        self.components().chunks_exact(self.dim)
    }
}

/// The words of `len` new vectors. `fill` overwrites a run of them, from the index that it gets on,
/// and takes about `nanos_each` for a component.
fn write(
    len: usize,
    dim: usize,
    nanos_each: f64,
    fill: impl Fn(usize, &mut [Complex32]) + Sync,
) -> Result<Words> {
    let (mut words, nanos) = (Words::stale(len, dim)?, nanos_each * dim as f64);
    let batch = (RUN_COMPONENTS / dim).max(1);
    let tasks = words.chunks_mut(batch * dim).enumerate();
    parallel::for_each(tasks, nanos * len as f64, |(at, rows)| {
        level().vectorize(inlined!(|| fill(at * batch, bytemuck::cast_slice_mut(rows))));
        Ok(())
    })?;
    Ok(words)
}

/// The same, where `fill` overwrites one vector.
fn write_rows(
    len: usize,
    dim: usize,
    nanos_each: f64,
    fill: impl Fn(usize, &mut [Complex32]) + Sync,
) -> Result<Words> {
    let each = inlined!(|first: usize, rows: &mut [Complex32]| {
        for (row, index) in rows.chunks_exact_mut(dim).zip(first..) {
            fill(index, row);
        }
    });
    write(len, dim, nanos_each, each)
}

/// The length of the vector at `index`, which must be finite.
fn length(index: usize, row: &[Complex32]) -> Result<f32> {
    let length = kernels::norm(row);
    if length.is_finite() {
        return Ok(length);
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

impl PartialEq for Phasor {
    fn eq(&self, other: &Self) -> bool {
        self.dim == other.dim && self.components() == other.components()
    }
}

impl std::fmt::Debug for Phasor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Phasor").field("len", &self.len()).field("dim", &self.dim).finish()
    }
}

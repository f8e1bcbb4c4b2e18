//! Batches of vectors of floats. A [`Binding`] makes a model of them.

mod algebra;
pub(crate) mod kernels;
mod model;

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::{Add, Mul};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rule90_core::inlined;
use rule90_core::kernels::Wave;

use super::binary::Hypervector;
use super::phasor::{Complex32, Phasor};
use super::rows::{by_rows, write_runs};
use crate::error::{check_indices, check_range, check_same_dim, count_rows};
use crate::runtime::cost;
use crate::runtime::memory::Words;
use crate::{Result, limits};

/// The random bits that a vector takes for each component.
pub(crate) const BITS_A_COMPONENT: usize = 16;
/// The square of a length up to this is far from the end of single precision.
const SAFE_LENGTH: f32 = 1e18;

/// What sets one model of [`Dense`] vectors apart from the others.
pub trait Binding: Copy + std::fmt::Debug + Send + Sync + 'static {
    /// The model's name in files and in the command.
    const NAME: &'static str;
    /// As [`Angular::MAY_BE_SIGNS`](super::Angular::MAY_BE_SIGNS).
    #[doc(hidden)]
    const MAY_BE_SIGNS: bool = false;
    /// The shape of [`Self::waves`], if dot products with grown vectors are such sums.
    #[doc(hidden)]
    const WAVE: Option<Wave> = None;
    /// One or more `f32`.
    type Component: Pod
        + PartialEq
        + std::fmt::Display
        + Add<Output = Self::Component>
        + Mul<f32, Output = Self::Component>
        + Send
        + Sync;

    /// Makes a random vector from 16 random bits for each component.
    fn grow(bits: &[u64], vector: &mut [Self::Component]);
    /// The length of every such vector.
    fn grown_length(dim: usize) -> f32;
    /// Writes the vector that binding with changes nothing.
    fn identity(vector: &mut [Self::Component]);
    /// The products of two batches that pair up.
    fn bind(a: &Dense<Self>, b: &Dense<Self>) -> Result<Dense<Self>>;
    /// Takes `b` out of `a`.
    fn unbind(a: &Dense<Self>, b: &Dense<Self>) -> Result<Dense<Self>>;

    /// The vectors as phasors. If binding commutes, it multiplies those.
    fn phasors(vectors: &Dense<Self>) -> Result<Cow<'_, Phasor>>;

    /// The same for grown vectors of `dim` components, if that is quicker than by way of the vectors.
    /// `bits` grows the bits of so many components of each.
    #[doc(hidden)]
    fn grown_phasors(
        _bits: impl FnOnce(usize) -> Result<Hypervector>,
        _dim: usize,
    ) -> Result<Option<Phasor>> {
        Ok(None)
    }

    /// The dot product of these floats with any grown vector, as a sum of waves. Unless a model says
    /// otherwise, each component is the amplitude of a wave.
    #[doc(hidden)]
    fn waves(query: &[f32]) -> Result<Waves> {
        let amplitudes = match size_of::<Self::Component>() == size_of::<Complex32>() {
            true => cast_slice(query).to_vec(),
            false => query.iter().map(Into::into).collect(),
        };
        Ok(Waves { amplitudes, signs: Vec::new() })
    }

    /// Fails unless vectors can have `dim` components.
    fn check_dim(_dim: usize) -> Result<()> {
        Ok(())
    }

    /// How many different rotations a vector has.
    fn rotations(dim: usize) -> usize {
        dim
    }

    /// Rotates each vector. It must matter which factor of a product is rotated.
    fn rotate(vectors: &Dense<Self>, shift: usize) -> Result<Dense<Self>> {
        vectors.permute(shift as i64)
    }
}

/// A dot product with a grown vector, in terms of the bits that the vector grows from.
#[doc(hidden)]
pub struct Waves {
    /// Each 16 bits are mixed into an angle. Its wave has this height, and is shifted by this phase.
    pub(crate) amplitudes: Vec<Complex32>,
    /// The places of single bits, and what each adds. A bit that is set takes that away instead.
    pub(crate) signs: Vec<(usize, f32)>,
}

/// A batch of vectors of floats, all of one dimension: [`Phasor`], [`Hrr`](crate::Hrr),
/// [`Map`](crate::Map) or [`Vtb`](crate::Vtb). A single vector is a batch of one.
#[derive(Clone)]
pub struct Dense<B> {
    /// The squares of a row have a finite sum, so no dot product overflows.
    words: Words,
    len: usize,
    dim: usize,
    /// No row is longer than this. It spares most results a pass to look for overflow.
    longest: f32,
    binding: PhantomData<B>,
}

impl<B: Binding> Dense<B> {
    /// Vectors from `dim` components each, end to end.
    pub fn from_slice(components: &[B::Component], dim: usize) -> Result<Self> {
        limits::check_dim(dim).and_then(|()| B::check_dim(dim))?;
        // Rows are measured while they are in the cache. The bits of lengths have their order.
        let longest = AtomicU32::new(0);
        let vectors =
            Self::from_runs(count_rows(components.len(), dim)?, dim, cost::WORD, |first, rows| {
                rows.copy_from_slice(&components[first * dim..][..rows.len()]);
                longest.fetch_max(kernels::norm(rows).abs().to_bits(), Relaxed);
            })?;
        Self { longest: f32::from_bits(longest.into_inner()), ..vectors }.checked()
    }

    /// `len` independent vectors. Without a seed, a fresh one is drawn.
    pub fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
        check_range("the dimension", dim, 1..=limits::MAX_DIM / BITS_A_COMPONENT)?;
        B::check_dim(dim)?;
        let bits = Hypervector::random(len, dim * BITS_A_COMPONENT, seed)?;
        let grow = inlined!(|index, row: &mut [B::Component]| B::grow(bits.row(index), row));
        Ok(Self::from_rows(len, dim, cost::STEP, grow)?.no_longer_than(B::grown_length(dim)))
    }

    /// `len` vectors that `fill` overwrites, all at once.
    pub(crate) fn written(
        len: usize,
        dim: usize,
        fill: impl FnOnce(&mut [B::Component]) -> Result<()>,
    ) -> Result<Self> {
        let mut vectors = Self::unwritten(len, dim)?;
        fill(vectors.components_mut())?;
        vectors.checked()
    }

    /// `len` new vectors. `fill` overwrites a run of them, from the index that it gets on, and takes
    /// about `nanos_each` for a component.
    pub(crate) fn from_runs(
        len: usize,
        dim: usize,
        nanos_each: f64,
        fill: impl Fn(usize, &mut [B::Component]) + Sync,
    ) -> Result<Self> {
        let mut vectors = Self::unwritten(len, dim)?;
        write_runs(vectors.components_mut(), dim, nanos_each, fill).map(|()| vectors)
    }

    /// The same, where `fill` overwrites one vector.
    pub(crate) fn from_rows(
        len: usize,
        dim: usize,
        nanos_each: f64,
        fill: impl Fn(usize, &mut [B::Component]) + Sync,
    ) -> Result<Self> {
        Self::from_runs(len, dim, nanos_each, by_rows(dim, fill))
    }

    fn unwritten(len: usize, dim: usize) -> Result<Self> {
        let words = Words::stale(len, (dim * size_of::<B::Component>()).div_ceil(8))?;
        Ok(Self { words, len, dim, longest: f32::INFINITY, binding: PhantomData })
    }

    /// Notes that no component's magnitude is above one.
    pub(crate) fn of_unit_components(self) -> Self {
        Self { longest: (self.dim as f32).sqrt(), ..self }
    }

    pub(crate) fn no_longer_than(self, longest: f32) -> Self {
        Self { longest, ..self }
    }

    pub(crate) fn longest(&self) -> f32 {
        self.longest
    }

    /// Measures the rows, unless `longest` leaves no doubt that they are finite.
    pub(crate) fn checked(self) -> Result<Self> {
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
        self.len
    }

    /// Whether the batch holds no vectors.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Bytes of memory that the vectors take.
    pub fn nbytes(&self) -> usize {
        size_of_val(self.components())
    }

    /// The components of all vectors, end to end.
    #[inline]
    pub fn components(&self) -> &[B::Component] {
        &cast_slice(&self.words)[..self.len * self.dim]
    }

    fn components_mut(&mut self) -> &mut [B::Component] {
        &mut cast_slice_mut(&mut self.words)[..self.len * self.dim]
    }

    /// The vector at `index`.
    pub fn item(&self, index: usize) -> Result<Self> {
        self.select(&[index])
    }

    /// The vectors at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        check_indices(indices, self.len)?;
        let copy = |at, row: &mut [B::Component]| row.copy_from_slice(self.row(indices[at]));
        Ok(Self::from_rows(indices.len(), self.dim, cost::WORD, copy)?.no_longer_than(self.longest))
    }

    /// The vectors of all `batches`, in one.
    pub fn concat(batches: &[&Self]) -> Result<Self> {
        let dim = batches.first().ok_or_else(|| invalid!("there are no vectors"))?.dim;
        batches.iter().try_for_each(|batch| check_same_dim(dim, batch.dim))?;
        let mut all = Self::unwritten(batches.iter().map(|batch| batch.len).sum(), dim)?;
        let rows = batches.iter().flat_map(|batch| batch.rows());
        let places = all.components_mut().chunks_exact_mut(dim);
        places.zip(rows).for_each(|(place, row)| place.copy_from_slice(row));
        Ok(Self { longest: batches.iter().map(|batch| batch.longest).fold(0.0, f32::max), ..all })
    }

    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[B::Component] {
        &self.components()[index * self.dim..][..self.dim]
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = &[B::Component]> {
        self.components().chunks_exact(self.dim)
    }
}

/// The length of the vector at `index`, which must be finite.
fn length<T: Pod + std::fmt::Display>(index: usize, row: &[T]) -> Result<f32> {
    let length = kernels::norm(row);
    if length.is_finite() {
        return Ok(length);
    }
    let faulty = cast_slice::<_, f32>(row).iter().position(|float| !float.is_finite());
    Err(match faulty.map(|at| at * size_of::<f32>() / size_of::<T>()) {
        Some(at) => {
            invalid!(
                "component {at} of vector {index} is {}, which is not finite in 32 bits",
                row[at]
            )
        }
        None => invalid!("vector {index} is too large for 32-bit floats: scale it down"),
    })
}

impl<B: Binding> PartialEq for Dense<B> {
    fn eq(&self, other: &Self) -> bool {
        self.dim == other.dim && self.components() == other.components()
    }
}

impl<B: Binding> std::fmt::Debug for Dense<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct(B::NAME).field("len", &self.len).field("dim", &self.dim).finish()
    }
}

//! Batches of vectors of residues, which bind by addition. A [`Geometry`] makes a model of them.

mod model;
pub(crate) mod residue;

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use rule90_core::inlined;
use rule90_core::kernels::Residues;

use self::residue::{Residue, with_residue};
use super::binary::Hypervector;
use super::dense::BITS_A_COMPONENT;
use super::rows::{by_rows, write_runs};
use super::{mixed, paired_len};
use crate::error::{
    check_count, check_finite, check_indices, check_range, check_same_dim, count_rows,
};
use crate::runtime::memory::{self, Words};
use crate::runtime::{cost, level, parallel};
use crate::{Error, Result, limits};

/// What sets one model of [`Cyclic`] vectors apart from the other: how near two residues are.
pub trait Geometry: Copy + std::fmt::Debug + Send + Sync + 'static {
    /// The model's name in files and in the command.
    const NAME: &'static str;
    /// What it calls the modulus.
    const SETTING: &'static str;
    /// The modulus where none is given.
    const USUAL_MODULUS: usize;
    /// Whether residues lie on a circle, and are some steps apart. Else any two are one apart.
    #[doc(hidden)]
    const IS_CIRCLE: bool;

    /// What a distance of one takes from the similarity of two residues, which starts at one.
    #[doc(hidden)]
    fn step(modulus: usize) -> f64;
    /// The mean and the standard deviation of the similarity of two random residues.
    #[doc(hidden)]
    fn chance(modulus: usize) -> (f64, f64);
    /// As [`Angular::reach`](super::Angular::reach).
    #[doc(hidden)]
    fn reach(sigmas: f64, dim: usize, modulus: usize) -> f64;
    /// The residues that are nearest to those of the weighted `vectors`.
    #[doc(hidden)]
    fn bundle(vectors: &Cyclic<Self>, weights: &[f64]) -> Result<Vec<u16>>;

    /// How many real numbers a residue stands for.
    #[doc(hidden)]
    fn width(modulus: usize) -> usize;
    /// A table of the real numbers that each residue stands for. Their mean is zero.
    #[doc(hidden)]
    fn embedding(modulus: usize) -> Embedding;
    /// The dot product of the numbers of one component with those of `residue`.
    #[doc(hidden)]
    fn dot(numbers: &[f32], residue: usize, embedding: &Embedding) -> f32;
    /// Adds `residue` to what the numbers of one component stand for.
    #[doc(hidden)]
    fn shift(numbers: &mut [f32], residue: usize, embedding: &Embedding);
    /// The residue that is nearest to the numbers of one component.
    #[doc(hidden)]
    fn nearest(numbers: &[f32], modulus: usize) -> u16;
    /// The same for each component of what is left of a bundle, once some terms are taken out. Rounding
    /// would bring those terms back, so a faint component gets `None`. `lot` draws from zero to one.
    #[doc(hidden)]
    fn left_of(numbers: &[f32], modulus: usize, lot: impl Fn(usize) -> f32) -> Vec<Option<u16>>;
    /// How many multiples of each residue's angle its phasors take.
    #[doc(hidden)]
    fn harmonics(dim: usize, modulus: usize) -> usize;
}

/// The numbers that each residue stands for, as windows on one table.
#[doc(hidden)]
pub struct Embedding {
    pub table: Vec<f32>,
    pub width: usize,
    /// Where the window of zero starts, and how far each next one is.
    pub start: usize,
    pub stride: isize,
}

impl Embedding {
    #[inline(always)]
    pub(crate) fn of(&self, residue: usize) -> &[f32] {
        &self.table[self.start.wrapping_add_signed(self.stride * residue as isize)..][..self.width]
    }
}

/// A batch of vectors of residues, all of one dimension and modulus: [`Modular`](crate::Modular) or
/// [`BlockCode`](crate::BlockCode). A single vector is a batch of one.
///
/// A residue takes one byte, or two if the modulus is above 256.
#[derive(Clone)]
pub struct Cyclic<G> {
    words: Words,
    len: usize,
    dim: usize,
    modulus: usize,
    geometry: PhantomData<G>,
}

/// The bytes of one residue.
pub(crate) fn residue_bytes(modulus: usize) -> usize {
    1 + usize::from(modulus > 256)
}

impl<G: Geometry> Cyclic<G> {
    /// Vectors from `dim` whole numbers each, end to end, from zero to below `modulus`.
    pub fn from_slice<T>(values: &[T], dim: usize, modulus: usize) -> Result<Self>
    where
        T: Copy + TryInto<u16> + std::fmt::Display + Sync,
    {
        Self::check_shape(dim, modulus)?;
        let residue = |value: T| value.try_into().ok().filter(|&each| usize::from(each) < modulus);
        let len = count_rows(values.len(), dim)?;
        if let Some(at) = values.iter().position(|&value| residue(value).is_none()) {
            return Err(Self::misfit(values[at], at, dim, modulus));
        }
        Self::from_fn(len, dim, modulus, |at| {
            values[at * dim..][..dim].iter().map(|&value| residue(value).unwrap_or(0))
        })
    }

    /// The same from floats, which have to be whole.
    pub fn from_floats(values: &[f64], dim: usize, modulus: usize) -> Result<Self> {
        Self::check_shape(dim, modulus)?;
        let is_faulty = |&value: &f64| f64::from(value as u16) != value;
        if let Some(at) = values.iter().position(is_faulty) {
            return Err(Self::misfit(values[at], at, dim, modulus));
        }
        Self::from_slice(&memory::collect(values.iter().map(|&value| value as u16))?, dim, modulus)
    }

    fn misfit(value: impl std::fmt::Display, at: usize, dim: usize, modulus: usize) -> Error {
        let (row, column, setting) = (at / dim, at % dim, G::SETTING);
        let message = format!(
            "the value {value} at row {row}, column {column} is no whole number from 0 to below the {setting} {modulus}"
        );
        Error::Cell { row, column, message, setting: None }
    }

    pub(crate) fn check_shape(dim: usize, modulus: usize) -> Result<()> {
        limits::check_dim(dim)?;
        check_range(G::SETTING, modulus, 2..=limits::MAX_MODULUS)
    }

    /// `len` independent vectors. Without a seed, a fresh one is drawn.
    pub fn random(len: usize, dim: usize, modulus: usize, seed: Option<u64>) -> Result<Self> {
        check_range("the dimension", dim, 1..=limits::MAX_DIM / BITS_A_COMPONENT)?;
        let bits = Hypervector::random(len, dim * BITS_A_COMPONENT, seed)?;
        Self::from_fn(len, dim, modulus, |at| grown(bits.row(at), modulus))
    }

    /// `len` vectors, each of the first residues that `residues` gives for its index.
    pub(crate) fn from_fn<I: Iterator<Item = u16>>(
        len: usize,
        dim: usize,
        modulus: usize,
        residues: impl Fn(usize) -> I + Sync,
    ) -> Result<Self> {
        let fill = inlined!(|at, row: &mut [u8]| write(row, modulus, residues(at)));
        Self::from_rows(len, dim, modulus, fill)
    }

    /// `len` new vectors. `fill` overwrites the bytes of one.
    pub(crate) fn from_rows(
        len: usize,
        dim: usize,
        modulus: usize,
        fill: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<Self> {
        Self::from_runs(len, dim, modulus, by_rows(dim * residue_bytes(modulus), fill))
    }

    /// The same, where `fill` overwrites a run of them, from the index that it gets on.
    pub(crate) fn from_runs(
        len: usize,
        dim: usize,
        modulus: usize,
        fill: impl Fn(usize, &mut [u8]) + Sync,
    ) -> Result<Self> {
        Self::check_shape(dim, modulus)?;
        let bytes = dim * residue_bytes(modulus);
        let mut words = Words::stale(len, bytes.div_ceil(8))?;
        write_runs(&mut cast_slice_mut(&mut words)[..len * bytes], bytes, cost::BYTE, fill)?;
        Ok(Self { words, len, dim, modulus, geometry: PhantomData })
    }

    /// Residues in each vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// How many values a residue can have: for a block code, the size of a block.
    pub fn modulus(&self) -> usize {
        self.modulus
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
        self.len * self.dim * residue_bytes(self.modulus)
    }

    /// The residues of all vectors, end to end.
    pub fn residues(&self) -> impl ExactSizeIterator<Item = u16> {
        read(self.bytes(), self.modulus)
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.nbytes()]
    }

    /// The bytes of the vector at `index`. One vector is at every index.
    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[u8] {
        let bytes = self.dim * residue_bytes(self.modulus);
        &self.bytes()[if self.len == 1 { 0 } else { index * bytes }..][..bytes]
    }

    pub(crate) fn residues_of(&self, index: usize) -> impl ExactSizeIterator<Item = usize> {
        read(self.row(index), self.modulus).map(usize::from)
    }

    /// The vectors at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        check_indices(indices, self.len)?;
        Self::from_rows(indices.len(), self.dim, self.modulus, |at, row| {
            row.copy_from_slice(self.row(indices[at]))
        })
    }

    /// The vectors of all `batches`, in one.
    pub fn concat(batches: &[&Self]) -> Result<Self> {
        let first = batches.first().ok_or_else(|| invalid!("there are no vectors"))?;
        batches.iter().try_for_each(|batch| first.check_alike(batch))?;
        let rows =
            Vec::from_iter(batches.iter().flat_map(|batch| (0..batch.len).map(|at| batch.row(at))));
        Self::from_rows(rows.len(), first.dim, first.modulus, |at, row| {
            row.copy_from_slice(rows[at])
        })
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        check_same_dim(self.dim, other.dim)?;
        super::check_same_modulus::<Self>(self.modulus, other.modulus)
    }

    fn pairs(&self, other: &Self) -> Result<usize> {
        self.check_alike(other).and_then(|()| paired_len(self.len, other.len))
    }

    /// The sum of each pair, residue by residue. One vector pairs with every vector of a batch.
    pub fn bind(&self, other: &Self) -> Result<Self> {
        self.combined::<false>(other)
    }

    /// Their difference.
    pub fn unbind(&self, other: &Self) -> Result<Self> {
        self.combined::<true>(other)
    }

    fn combined<const SUBTRACT: bool>(&self, other: &Self) -> Result<Self> {
        let combine = inlined!(|at, row: &mut [u8]| with_residue!(self.modulus, T, modulus => {
            let pairs = cast_slice::<_, T>(self.row(at)).iter().zip(cast_slice::<_, T>(other.row(at)));
            for (each, (&a, &b)) in cast_slice_mut::<_, T>(row).iter_mut().zip(pairs) {
                *each = if SUBTRACT { a.minus(b, modulus) } else { a.plus(b, modulus) };
            }
        }));
        Self::from_rows(self.pairs(other)?, self.dim, self.modulus, combine)
    }

    /// Moves residue `i` to `(i + shift) % dim`.
    pub fn permute(&self, shift: i64) -> Result<Self> {
        let shift = shift.rem_euclid(self.dim as i64) as usize * residue_bytes(self.modulus);
        Self::from_rows(self.len, self.dim, self.modulus, |at, row| {
            let (head, tail) = self.row(at).split_at(row.len() - shift);
            row[..shift].copy_from_slice(tail);
            row[shift..].copy_from_slice(head);
        })
    }

    /// One vector that is similar to each of the batch.
    pub fn bundle(&self) -> Result<Self> {
        self.bundle_weighted(&memory::collect(std::iter::repeat_n(1.0, self.len))?)
    }

    /// The same, with a weight for each.
    pub fn bundle_weighted(&self, weights: &[f64]) -> Result<Self> {
        require!(!self.is_empty(), "there are no vectors to bundle");
        check_count((weights.len(), "weights"), (self.len, "vectors"))?;
        check_finite("weight", weights)?;
        Self::from_slice(&G::bundle(self, weights)?, self.dim, self.modulus)
    }

    /// The similarity of each pair, which is one for equal vectors.
    pub fn similarity(&self, other: &Self) -> Result<Vec<f32>> {
        let each = |(): &mut (), at| Ok(similarity::<G>(self.row(at), other.row(at), self.modulus));
        parallel::map(self.pairs(other)?, cost::BYTE * self.dim as f64, || Ok(()), each)
    }
}

/// The residues that 16 random bits each make.
#[inline(always)]
pub(crate) fn grown(bits: &[u64], modulus: usize) -> impl Iterator<Item = u16> {
    mixed(bits).map(move |each| ((u32::from(each) * modulus as u32) >> 16) as u16)
}

#[inline(always)]
fn read(bytes: &[u8], modulus: usize) -> impl ExactSizeIterator<Item = u16> {
    let size = residue_bytes(modulus);
    bytes
        .chunks_exact(size)
        .map(move |each| u16::from_le_bytes([each[0], if size == 2 { each[1] } else { 0 }]))
}

#[inline(always)]
pub(crate) fn write(row: &mut [u8], modulus: usize, residues: impl Iterator<Item = u16>) {
    match residue_bytes(modulus) {
        1 => row.iter_mut().zip(residues).for_each(|(each, residue)| *each = residue as u8),
        _ => cast_slice_mut::<_, u16>(row)
            .iter_mut()
            .zip(residues)
            .for_each(|(each, residue)| *each = residue),
    }
}

/// The similarity of two vectors, from their bytes.
pub(crate) fn similarity<G: Geometry>(a: &[u8], b: &[u8], modulus: usize) -> f32 {
    similarities::<G>(a, b, modulus, &mut [0]).sum()
}

/// The same for `query` and each of `rows`. It needs one of `totals` for each.
#[inline]
pub(crate) fn similarities<G: Geometry>(
    rows: &[u8],
    query: &[u8],
    modulus: usize,
    totals: &mut [u64],
) -> impl Iterator<Item = f32> {
    with_residue!(modulus, T, modulus => {
        let circle = G::IS_CIRCLE.then_some(modulus);
        T::distances(level(), cast_slice(rows), cast_slice(query), circle, totals)
    });
    let (step, dim) = (G::step(modulus), (query.len() / residue_bytes(modulus)) as f64);
    totals.iter().map(move |&total| (1.0 - step * total as f64 / dim) as f32)
}

impl<G: Geometry> PartialEq for Cyclic<G> {
    fn eq(&self, other: &Self) -> bool {
        (self.dim, self.modulus, self.bytes()) == (other.dim, other.modulus, other.bytes())
    }
}

impl<G: Geometry> std::fmt::Debug for Cyclic<G> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct(G::NAME);
        fields
            .field("len", &self.len)
            .field("dim", &self.dim)
            .field("modulus", &self.modulus)
            .finish()
    }
}

//! Conversion to and from bytes of eight bits.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rule90_core::bits;

use super::Hypervector;
use crate::file::{Opened, Source};
use crate::runtime::cost;
use crate::runtime::memory::{self, Words};
use crate::{Result, Setting, limits};

/// Which bit of a packed byte comes first, as NumPy's `packbits` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BitOrder {
    /// The lowest, as in FAISS: bit `i` is bit `i % 8` of byte `i / 8`.
    #[default]
    Little,
    /// The highest, as `packbits` has it by default.
    Big,
}
named!(BitOrder, "bit order", { Little = "little", Big = "big" });

impl Hypervector {
    /// [`Self::from_packed_in`] the order [`BitOrder::Little`].
    pub fn from_packed(bytes: &[u8], dim: usize) -> Result<Self> {
        Self::from_packed_in(bytes, dim, BitOrder::Little)
    }

    /// Vectors from `ceil(dim / 8)` bytes each. The padding after `dim` bits has to be 0.
    ///
    /// ```
    /// use rule90::{BitOrder, Hypervector};
    ///
    /// let vector = Hypervector::from_packed_in(&[0b1100_0000], 3, BitOrder::Big)?;
    /// assert_eq!((vector.to_bits()?, vector.to_packed()?), (vec![1, 1, 0], vec![0b011]));
    /// assert!(Hypervector::from_packed(&[0b1100_0000], 3).is_err());
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn from_packed_in(bytes: &[u8], dim: usize, order: BitOrder) -> Result<Self> {
        let (len, each) = shape(bytes.len(), dim)?;
        let dirty = AtomicBool::new(false);
        let vectors = Self::from_runs(len, dim, cost::WORD, |first, words| {
            if spread(&bytes[first * each..], dim, order, words) {
                dirty.store(true, Relaxed);
            }
        })?;
        order.check_padding(dirty.into_inner(), dim).map(|()| vectors)
    }

    /// The vectors in the packed bytes of `source`, and whether a padding bit was 1.
    pub(crate) fn read_packed(
        source: &dyn Source,
        dim: usize,
        order: BitOrder,
    ) -> Result<(Self, bool)> {
        let (len, each) = shape(source.size(), dim)?;
        let stride = bits::padded_words(dim);
        let mut words = Words::stale(len, stride)?;
        let mut dirty =
            source.fill_rows((&mut words, stride), each, |bytes, rows, dirty: &mut bool| {
                *dirty |= spread(bytes, dim, order, rows);
            })?;
        Ok((Self { words, dim, len }, dirty.any(|dirty| dirty)))
    }

    /// Takes the vectors of `dim` bits out of a saved file.
    pub(crate) fn saved_in(file: &Opened, dim: usize) -> Result<Self> {
        let words = file.take_vectors(dim)?;
        Ok(Self { len: words.len() / bits::padded_words(dim), words, dim })
    }

    /// [`Self::to_packed_in`] the order [`BitOrder::Little`].
    pub fn to_packed(&self) -> Result<Vec<u8>> {
        self.to_packed_in(BitOrder::Little)
    }

    /// The bytes that [`Self::from_packed_in`] reads.
    pub fn to_packed_in(&self, order: BitOrder) -> Result<Vec<u8>> {
        let (each, mut bytes) = (self.dim.div_ceil(8), Vec::new());
        memory::reserve(&mut bytes, self.len * each)?;
        for row in self.rows().iter() {
            let start = bytes.len();
            bytes.extend_from_slice(&bytemuck::cast_slice(row)[..each]);
            order.turn(&mut bytes[start..]);
        }
        Ok(bytes)
    }
}

impl BitOrder {
    /// From this order to the little one, or back.
    #[inline]
    fn turn(self, bytes: &mut [u8]) {
        if self == Self::Big {
            bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
    }

    /// Fails if a padding bit was 1. The likely cause is the other order, which has its padding at
    /// the other end of the last byte.
    #[inline]
    pub(crate) fn check_padding(self, dirty: bool, dim: usize) -> Result<()> {
        let (other, setting) = match self {
            _ if !dirty => return Ok(()),
            Self::Big => ("little", Setting::LittleOrder),
            Self::Little => ("big", Setting::BigOrder),
        };
        Err(setting.needed(format!(
            "a padding bit after the {dim} bits is 1, so the bit order is probably {other:?}, not \
             {:?}, or else the dimension is wrong",
            self.name()
        )))
    }
}

/// How many rows of `dim` bits there are in `size` bytes, and the bytes of each.
#[inline]
fn shape(size: usize, dim: usize) -> Result<(usize, usize)> {
    limits::check_dim(dim)?;
    let each = dim.div_ceil(8);
    require!(size.is_multiple_of(each), "{size} bytes do not make rows of {each}, for {dim} bits");
    Ok((size / each, each))
}

/// Overwrites the rows in `words` with those that `bytes` start with, and says whether a padding
/// bit was 1.
#[inline]
fn spread(bytes: &[u8], dim: usize, order: BitOrder, words: &mut [u64]) -> bool {
    let (each, mut padding) = (dim.div_ceil(8), 0);
    let rows = words.chunks_exact_mut(bits::padded_words(dim));
    for (row, bytes) in rows.zip(bytes.chunks_exact(each)) {
        let start = &mut bytemuck::cast_slice_mut(row)[..each];
        start.copy_from_slice(bytes);
        order.turn(start);
        padding |= start[each - 1] >> ((dim - 1) % 8) >> 1;
        bits::truncate(row, dim);
    }
    padding != 0
}

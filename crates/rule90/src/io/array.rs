//! An array of numbers from a file, in any layout.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Contents;
use crate::runtime::memory::{self, Words};
use crate::{Coding, Dtype, Hypervector, Result, limits};

/// How a file lays out an array.
#[derive(Debug)]
pub(super) struct Layout {
    /// Where its numbers lie. They fill that place.
    pub place: Range<usize>,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub big_endian: bool,
    pub by_columns: bool,
}

/// An array of real numbers, from a `.npy`, `.npz` or safetensors file.
#[derive(Debug)]
pub struct Array {
    contents: Contents,
    layout: Layout,
    path: PathBuf,
}

impl Array {
    pub(super) fn new(contents: Contents, layout: Layout, path: &Path) -> Self {
        Self { contents, layout, path: path.into() }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The length of a row, if the array is one row or a batch of them.
    pub fn row_length(&self) -> Result<usize> {
        match *self.shape() {
            [length] | [_, length] if length > 0 => Ok(length),
            ref shape => {
                Err(invalid!("its shape is {shape:?}, where vectors have (dim,) or (n, dim)")
                    .in_file(&self.path))
            }
        }
    }

    /// The rows as vectors of bits or signs, as [`Hypervector::from_array`] reads them.
    pub fn vectors(&self, coding: Option<Coding>) -> Result<Hypervector> {
        let dim = self.row_length()?;
        limits::check_dim(dim)
            .and_then(|()| {
                self.with_bytes(|bytes| {
                    Hypervector::from_array(bytes, self.layout.dtype, dim, coding)
                })
            })
            .map_err(|error| error.in_file(&self.path))
    }

    /// The rows as packed bytes. Without `dim`, every bit counts.
    pub fn packed_vectors(&self, dim: Option<usize>) -> Result<Hypervector> {
        let read = || {
            let length = self.row_length()?;
            let dim = dim.unwrap_or(length.saturating_mul(8));
            require!(
                self.layout.dtype == Dtype::Unsigned(1),
                "packed vectors must be of type uint8"
            );
            require!(
                dim.div_ceil(8) == length,
                "{dim} bits take {} bytes, but its rows have {length}",
                dim.div_ceil(8)
            );
            self.with_bytes(|bytes| Hypervector::from_packed(bytes, dim))
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// The numbers, row after row.
    pub fn values(&self) -> Result<Vec<f64>> {
        let dtype = self.layout.dtype;
        self.with_bytes(|bytes| {
            memory::collect(bytes.chunks_exact(dtype.size()).map(|bytes| dtype.value(bytes)))
        })
    }

    /// The bytes of the numbers, row after row and little-endian.
    #[doc(hidden)]
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self.as_stored() {
            Some(bytes) => Ok(bytes.into()),
            None => self.with_bytes(|bytes| memory::collect(bytes.iter().copied())).map(Cow::from),
        }
    }

    /// Those bytes, if the file has them in that order.
    fn as_stored(&self) -> Option<&[u8]> {
        let Layout { ref place, big_endian, by_columns, .. } = self.layout;
        (place.is_empty() || !(big_endian || by_columns)).then(|| &self.contents[place.clone()])
    }

    fn with_bytes<T>(&self, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        if let Some(bytes) = self.as_stored() {
            return read(bytes);
        }
        let stored = &self.contents[self.layout.place.clone()];
        let mut words = Words::zeros(stored.len().div_ceil(8), 1)?;
        let plain = &mut bytemuck::cast_slice_mut(&mut words)[..stored.len()];
        match self.layout.dtype.size() {
            1 => self.layout.arrange(stored, plain, u8::from_be_bytes, u8::from_le_bytes),
            2 => self.layout.arrange(stored, plain, u16::from_be_bytes, u16::from_le_bytes),
            4 => self.layout.arrange(stored, plain, u32::from_be_bytes, u32::from_le_bytes),
            _ => self.layout.arrange(stored, plain, u64::from_be_bytes, u64::from_le_bytes),
        }
        read(plain)
    }
}

impl Layout {
    /// Copies the numbers into their plain order.
    fn arrange<T: bytemuck::Pod, const SIZE: usize>(
        &self,
        stored: &[u8],
        plain: &mut [u8],
        from_big: impl Fn([u8; SIZE]) -> T,
        from_little: impl Fn([u8; SIZE]) -> T,
    ) {
        let (stored, plain) = (stored.as_chunks().0, bytemuck::cast_slice_mut(plain));
        match (self.by_columns, self.big_endian) {
            (true, true) => transpose(&self.shape, stored, plain, from_big),
            (true, false) => transpose(&self.shape, stored, plain, from_little),
            (false, _) => plain.iter_mut().zip(stored).for_each(|(to, &from)| *to = from_big(from)),
        }
    }
}

/// From the order in which the first axis runs fastest to that in which the last does. It goes by
/// tiles, so that both sides stay in the cache.
fn transpose<A: Copy, B>(shape: &[usize], stored: &[A], plain: &mut [B], read: impl Fn(A) -> B) {
    const TILE: usize = 128;
    let (height, between, width) = match *shape {
        [height, ref between @ .., width] => (height, between, width),
        _ => (1, &[][..], stored.len()),
    };
    let sheets: usize = between.iter().product();
    for sheet in 0..sheets {
        // By columns, the same digits of a place count in the opposite order.
        let digit = |(rest, sum), length: &usize| (rest / length, sum * length + rest % length);
        let (_, stored_sheet) = between.iter().rev().fold((sheet, 0), digit);
        for (top, left) in (0..height)
            .step_by(TILE)
            .flat_map(|top| (0..width).step_by(TILE).map(move |left| (top, left)))
        {
            for row in top..height.min(top + TILE) {
                let to = &mut plain[(row * sheets + sheet) * width..][left..width.min(left + TILE)];
                let from = stored[(left * sheets + stored_sheet) * height + row..].iter();
                to.iter_mut()
                    .zip(from.step_by(sheets * height))
                    .for_each(|(to, &from)| *to = read(from));
            }
        }
    }
}

//! An array of numbers from a file, in any layout.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Contents;
use crate::runtime::memory;
use crate::{Coding, Dtype, Hypervector, Result};

/// How a file lays out an array, from byte `start` to its end.
#[derive(Debug)]
pub(super) struct Layout {
    pub start: usize,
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
    pub(super) fn new(contents: Contents, layout: Layout, path: &Path) -> Result<Self> {
        layout.dtype.check()?;
        let there = contents.len() - layout.start;
        let needed = layout
            .shape
            .iter()
            .fold(layout.dtype.size(), |bytes, &length| bytes.saturating_mul(length));
        require!(
            needed <= there,
            "it is cut short: its shape needs {needed} bytes, and {there} are there"
        );
        require!(needed == there, "it has {} bytes after the end of its array", there - needed);
        Ok(Self { contents, layout, path: path.into() })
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
        Hypervector::from_array(&self.bytes()?, self.layout.dtype, dim, coding)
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
            Hypervector::from_packed(&self.bytes()?, dim)
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// The numbers, row after row.
    pub fn values(&self) -> Result<Vec<f64>> {
        let (bytes, dtype, mut values) = (self.bytes()?, self.layout.dtype, Vec::new());
        memory::reserve(&mut values, bytes.len() / dtype.size())?;
        values.extend(bytes.chunks_exact(dtype.size()).map(|bytes| dtype.value(bytes)));
        Ok(values)
    }

    /// The bytes of the numbers, row after row and little-endian.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        let Layout { start, dtype, ref shape, big_endian, by_columns } = self.layout;
        let (data, size) = (&self.contents[start..], dtype.size());
        if !big_endian && !by_columns {
            return Ok(data.into());
        }
        // By columns, the same digits of a place count in the opposite order.
        let transposed = |at: usize| {
            shape
                .iter()
                .rev()
                .fold((at, 0), |(rest, from), length| {
                    (rest / length, from * length + rest % length)
                })
                .1
        };
        let mut plain = memory::zeros(data.len(), 1)?;
        for (at, number) in plain.chunks_exact_mut(size).enumerate() {
            number.copy_from_slice(
                &data[size * if by_columns { transposed(at) } else { at }..][..size],
            );
            if big_endian {
                number.reverse();
            }
        }
        Ok(plain.into())
    }
}

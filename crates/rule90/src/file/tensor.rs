//! The tensors of a file that is to be written. They borrow from the object where they can.

use std::borrow::Cow;
use std::io::{Result, Write};

use rule90_core::Rows;
use safetensors::Dtype;

use super::{BLOCK_BYTES, Parcel};
use crate::runtime::memory;

/// A tensor to write.
pub struct Tensor<'a> {
    pub(crate) name: &'static str,
    pub(crate) dtype: Dtype,
    pub(crate) shape: Vec<usize>,
    data: Data<'a>,
}

enum Data<'a> {
    Bytes(Cow<'a, [u8]>),
    /// The first so many bytes of each row.
    Rows(Rows<'a>, usize),
    File(Parcel<'a>),
}

impl<'a> Tensor<'a> {
    /// Rows of `bits` bits, as packed bytes.
    pub(crate) fn packed(name: &'static str, rows: Rows<'a>, bits: usize) -> Self {
        let each = bits.div_ceil(8);
        Self { name, dtype: Dtype::U8, shape: vec![rows.len(), each], data: Data::Rows(rows, each) }
    }

    /// A list of numbers.
    pub(crate) fn list(name: &'static str, dtype: Dtype, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        let shape = vec![8 * bytes.len() / dtype.bitsize()];
        Self { name, dtype, shape, data: Data::Bytes(bytes) }
    }

    /// A list of `len` numbers, copied from its `parts`.
    pub(crate) fn joined<T: bytemuck::Pod>(
        name: &'static str,
        dtype: Dtype,
        len: usize,
        parts: impl IntoIterator<Item: AsRef<[T]>>,
    ) -> crate::Result<Self> {
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, len * size_of::<T>())?;
        for part in parts {
            bytes.extend_from_slice(bytemuck::cast_slice(part.as_ref()));
        }
        Ok(Self::list(name, dtype, bytes))
    }

    /// The whole file of another object.
    pub(crate) fn nested(name: &'static str, file: Parcel<'a>) -> Self {
        Self { name, dtype: Dtype::U8, shape: vec![file.size()], data: Data::File(file) }
    }

    /// Bytes in the file.
    pub(crate) fn size(&self) -> usize {
        self.shape.iter().product::<usize>() * (self.dtype.bitsize() / 8)
    }

    pub(crate) fn write(&self, stream: &mut dyn Write) -> Result<()> {
        match self.data {
            Data::Bytes(ref bytes) => stream.write_all(bytes),
            Data::Rows(rows, each) => write_starts(rows, each, stream),
            Data::File(ref file) => file.write(stream),
        }
    }
}

/// Writes the first `each` bytes of every row.
fn write_starts(rows: Rows, each: usize, stream: &mut dyn Write) -> Result<()> {
    let (bytes, whole): (&[u8], _) = (bytemuck::cast_slice(rows.words()), 8 * rows.stride());
    let count = BLOCK_BYTES.div_ceil(whole).min(rows.len()).max(1);
    let mut block = vec![0; count * each + 16];
    for run in bytes.chunks(count * whole) {
        for (at, row) in run.chunks_exact(whole).enumerate() {
            // A seed of the usual length is one move. The next one overwrites its padding.
            match row.len() {
                16 => block[at * each..][..16].copy_from_slice(row),
                _ => block[at * each..][..each].copy_from_slice(&row[..each]),
            }
        }
        stream.write_all(&block[..run.len() / whole * each])?;
    }
    Ok(())
}

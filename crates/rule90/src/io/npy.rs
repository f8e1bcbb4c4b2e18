//! NumPy's `.npy` arrays.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::{Contents, write_atomically};
use crate::runtime::memory;
use crate::{Coding, Dtype, Hypervector, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too. That of a plain array takes about 100 bytes.
const MAX_HEADER: usize = 10_000;

/// A `.npy` file of numbers, in one or two dimensions.
#[derive(Debug)]
pub struct Array {
    contents: Contents,
    path: PathBuf,
    start: usize,
    dtype: Dtype,
    rows: usize,
    columns: usize,
    big_endian: bool,
    by_columns: bool,
}

impl Array {
    pub(super) fn new(contents: Contents, path: &Path) -> Result<Self> {
        let length =
            if contents.get(6) == Some(&1) { contents.get(8..10) } else { contents.get(8..12) };
        let length = length.map_or(0.0, |bytes| Dtype::Unsigned(bytes.len()).value(bytes)) as usize;
        require!(
            length <= MAX_HEADER,
            "its header claims {length} bytes, and the limit is {MAX_HEADER}"
        );
        // The header's parser recurses at each bracket. Only arrays of records have more than two.
        let brackets =
            contents.iter().skip(10).take(length).filter(|byte| b"([{".contains(byte)).count();
        require!(brackets <= 3, "it holds records, not plain numbers");
        let mut data = &contents[..];
        let header = NpyHeader::from_reader(&mut data)
            .map_err(|cause| invalid!("its .npy header is damaged: {cause}"))?;
        let DType::Plain(kind) = header.dtype() else {
            return Err(invalid!("it holds records, not plain numbers"));
        };
        let size = kind.size_field() as usize;
        let dtype = match kind.type_char() {
            TypeChar::Bool => Dtype::Bool,
            TypeChar::Uint => Dtype::Unsigned(size),
            TypeChar::Int => Dtype::Signed(size),
            TypeChar::Float => Dtype::Float(size),
            _ => return Err(invalid!("it holds values of type {kind}, not real numbers")),
        };
        dtype.check()?;
        let (rows, columns) = match *header.shape() {
            [columns] => (1, columns as usize),
            [rows, columns] => (rows as usize, columns as usize),
            ref shape => {
                return Err(invalid!(
                    "its shape is {shape:?}, where vectors have (dim,) or (n, dim)"
                ));
            }
        };
        let needed = (rows as u128 * columns as u128).saturating_mul(size as u128);
        require!(
            needed <= data.len() as u128,
            "it is cut short: its shape needs {needed} bytes, and {} are there",
            data.len()
        );
        require!(
            needed == data.len() as u128,
            "it has {} bytes after the end of its array",
            data.len() as u128 - needed
        );
        let (big_endian, by_columns) =
            (kind.endianness() == Endianness::Big, header.order() == Order::Fortran);
        Ok(Self {
            start: contents.len() - data.len(),
            contents,
            path: path.into(),
            dtype,
            rows,
            columns,
            big_endian,
            by_columns,
        })
    }

    /// The rows as vectors of bits or signs, as [`Hypervector::from_array`] reads them.
    pub fn vectors(&self, coding: Option<Coding>) -> Result<Hypervector> {
        Hypervector::from_array(&self.plain_bytes()?, self.dtype, self.columns, coding)
            .map_err(|error| error.in_file(&self.path))
    }

    /// The rows as packed bytes. Without `dim`, every bit counts.
    pub fn packed_vectors(&self, dim: Option<usize>) -> Result<Hypervector> {
        let read = || {
            let dim = dim.unwrap_or(self.columns.saturating_mul(8));
            require!(self.dtype == Dtype::Unsigned(1), "packed vectors must be of type uint8");
            require!(
                dim.div_ceil(8) == self.columns,
                "{dim} bits take {} bytes, but its rows have {}",
                dim.div_ceil(8),
                self.columns
            );
            Hypervector::from_packed(&self.plain_bytes()?, dim)
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// The number of rows and of columns. An array in one dimension is one row.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// The numbers, row after row.
    pub fn values(&self) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        memory::reserve(&mut values, self.rows * self.columns)?;
        values.extend(
            self.plain_bytes()?
                .chunks_exact(self.dtype.size())
                .map(|bytes| self.dtype.value(bytes)),
        );
        Ok(values)
    }

    /// The numbers in row-major order, little-endian.
    fn plain_bytes(&self) -> Result<Cow<'_, [u8]>> {
        let (data, size) = (&self.contents[self.start..], self.dtype.size());
        if !self.big_endian && !self.by_columns {
            return Ok(data.into());
        }
        let mut plain = memory::zeros(data.len(), 1)?;
        for (at, number) in plain.chunks_exact_mut(size).enumerate() {
            let from = if self.by_columns {
                at % self.columns * self.rows + at / self.columns
            } else {
                at
            };
            number.copy_from_slice(&data[from * size..][..size]);
            if self.big_endian {
                number.reverse();
            }
        }
        Ok(plain.into())
    }
}

/// Saves vectors as a `.npy` array of 0 and 1, of type `uint8` and shape `(n, dim)`.
pub fn save_npy(vectors: &Hypervector, path: impl AsRef<Path>) -> Result<()> {
    let rows = (0..vectors.len()).map(|index| vectors.item(index));
    write_atomically(path.as_ref(), |file| write_npy([vectors.len(), vectors.dim()], rows, file))
}

/// Writes an array of this `shape`, whose rows come in `batches`.
pub(super) fn write_npy(
    shape: [usize; 2],
    batches: impl Iterator<Item = Result<Hypervector>>,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let options = npyz::WriteOptions::<u8>::new().default_dtype();
    let mut writer = options.shape(&shape.map(|size| size as u64)).writer(out).begin_nd()?;
    for batch in batches {
        writer.extend(batch.and_then(|rows| rows.to_bits()).map_err(std::io::Error::other)?)?;
    }
    writer.finish()
}

//! NumPy's `.npy` arrays.

use std::io::Write;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use rule90_core::kernels;

use super::array::Layout;
use super::disk::{write_atomically, write_rows};
use crate::runtime::level;
use crate::{Dtype, Hypervector, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too. That of a plain array takes about 100 bytes.
const MAX_HEADER: usize = 10_000;
/// The most bytes before the numbers.
pub(super) const MAX_START: usize = 12 + MAX_HEADER;

/// The layout of a file of `size` bytes, from its start.
pub(super) fn layout(start: &[u8], size: usize) -> Result<Layout> {
    let length = if start.get(6) == Some(&1) { start.get(8..10) } else { start.get(8..12) };
    let length = length.map_or(0.0, |bytes| Dtype::Unsigned(bytes.len()).value(bytes)) as usize;
    require!(
        length <= MAX_HEADER,
        "its header claims {length} bytes, and the limit is {MAX_HEADER}"
    );
    // The header's parser recurses at each bracket. Only arrays of records have more than two.
    let brackets = start.iter().skip(10).take(length).filter(|byte| b"([{".contains(byte)).count();
    require!(brackets <= 3, "it holds records, not plain numbers");
    // Python 2 wrote a length as `2L`.
    let mut head = start[..start.len().min(12 + length)].to_vec();
    for at in 11..head.len().saturating_sub(2) {
        if head[at] == b'L' && head[at - 1].is_ascii_digit() {
            head[at] = b' ';
        }
    }
    let mut rest = &head[..];
    let header = NpyHeader::from_reader(&mut rest)
        .map_err(|cause| invalid!("its .npy header is damaged: {cause}"))?;
    let DType::Plain(kind) = header.dtype() else {
        return Err(invalid!("it holds records, not plain numbers"));
    };
    let each = kind.size_field() as usize;
    let dtype = match kind.type_char() {
        TypeChar::Bool => Dtype::Bool,
        TypeChar::Uint => Dtype::Unsigned(each),
        TypeChar::Int => Dtype::Signed(each),
        TypeChar::Float => Dtype::Float(each),
        _ => return Err(invalid!("it holds values of type {kind}, not real numbers")),
    };
    dtype.check()?;
    let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
    let needed = shape.iter().fold(each, |bytes, &length| bytes.saturating_mul(length));
    let place = head.len() - rest.len()..size;
    let there = place.len();
    require!(
        needed <= there,
        "it is cut short: its shape needs {needed} bytes, and {there} are there"
    );
    require!(needed == there, "it has {} bytes after the end of its array", there - needed);
    let big_endian = kind.endianness() == Endianness::Big;
    Ok(Layout { place, dtype, shape, big_endian, by_columns: header.order() == Order::Fortran })
}

/// Saves vectors as a `.npy` array of 0 and 1, of type `uint8` and shape `(n, dim)`.
pub fn save_npy(vectors: &Hypervector, path: impl AsRef<Path>) -> Result<()> {
    write_atomically(path.as_ref(), |out| {
        write_header([vectors.len(), vectors.dim()], out)?;
        write_rows(vectors.rows(), out, |row, bytes| spell(row, vectors.dim(), bytes))
    })
}

/// Starts an array of `uint8`. As in NumPy's own files, the numbers then start at byte 128.
pub(super) fn write_header([len, dim]: [usize; 2], out: &mut dyn Write) -> std::io::Result<()> {
    let fields = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({len}, {dim}), }}");
    let fields = format!("{fields:117}\n");
    out.write_all(&[MAGIC, &[1, 0, fields.len() as u8, 0], fields.as_bytes()].concat())
}

/// Adds a byte to `bytes` for each of a row's `bits`.
pub(super) fn spell(row: &[u64], bits: usize, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    bytes.resize(start + bits.next_multiple_of(64), 0);
    kernels::unpack(level(), row, [0, 1], bytemuck::cast_slice_mut(&mut bytes[start..]));
    bytes.truncate(start + bits);
}

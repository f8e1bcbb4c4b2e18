//! NumPy's `.npy` arrays.

use std::io::Write;
use std::path::Path;

use py_literal::Value;
use rule90_core::kernels;

use super::array::Layout;
use crate::file::{write_atomically, write_rows};
use crate::runtime::level;
use crate::{Binding, Dense, Dtype, Error, Hypervector, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too. That of a plain array takes about 100 bytes.
const MAX_HEADER: usize = 10_000;
/// The most bytes before the numbers.
pub(super) const MAX_START: usize = 12 + MAX_HEADER;

/// The layout of a file of `size` bytes, from its start.
pub(super) fn layout(start: &[u8], size: usize) -> Result<Layout> {
    let (text, end) = header_text(start)?;
    let header = text.parse::<Value>().map_err(|_| damaged("it is no Python literal"))?;
    let field = |name: &str| {
        let mut fields = header.as_dict().into_iter().flatten();
        let field = fields.find(|(key, _)| key.as_string().is_some_and(|key| key == name));
        field.map(|(_, value)| value).ok_or_else(|| damaged(&format!("it lacks {name:?}")))
    };
    let code = field("descr")?.as_string().ok_or_else(records)?;
    let by_columns = field("fortran_order")?.as_boolean();
    let by_columns = by_columns.ok_or_else(|| damaged("its order is neither True nor False"))?;
    let lengths = field("shape").map(|shape| shape.as_tuple().or(shape.as_list()))?;
    let length = |length: &Value| usize::try_from(length.as_integer()?).ok();
    let shape = lengths.and_then(|lengths| lengths.iter().map(length).collect::<Option<Vec<_>>>());
    let shape = shape.ok_or_else(|| damaged("its shape is no list of lengths"))?;

    let (dtype, complex) = dtype(code)?;
    let each = dtype.size() << u8::from(complex);
    let needed = shape.iter().fold(each, |bytes, &length| bytes.saturating_mul(length));
    let there = size.saturating_sub(end);
    verify!(
        needed <= there,
        "it is cut short: its shape needs {needed} bytes, and {there} are there"
    );
    verify!(needed == there, "it has {} bytes after the end of its array", there - needed);
    Ok(Layout {
        place: end..size,
        dtype,
        complex,
        shape,
        big_endian: code.starts_with('>'),
        by_columns,
    })
}

/// The Python literal that describes the array, and where it ends.
fn header_text(start: &[u8]) -> Result<(String, usize)> {
    let text_start = match start.strip_prefix(MAGIC) {
        Some([1, 0, ..]) => 10,
        Some([2 | 3, 0, ..]) => 12,
        _ => return Err(damaged("it does not start as versions 1 to 3 do")),
    };
    let cut_short = || damaged!("it is cut short: its header is not whole");
    let length = start.get(8..text_start).ok_or_else(cut_short)?;
    let length = Dtype::Unsigned(length.len()).value(length) as usize;
    verify!(
        length <= MAX_HEADER,
        "its header claims {length} bytes, and the limit is {MAX_HEADER}"
    );
    let text = start.get(text_start..text_start + length).ok_or_else(cut_short)?;
    // The parser recurses at each bracket. Only arrays of records have more than two.
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 3 {
        return Err(records());
    }
    // Python 2 wrote a length as `2L`.
    Ok((String::from_utf8_lossy(text).trim().replace('L', ""), text_start + length))
}

/// The type that a code such as `<f4` stands for, and whether two such numbers make a complex one.
fn dtype(code: &str) -> Result<(Dtype, bool)> {
    let parts = code.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1);
    let dtype = match parts.map(|(kind, size)| (kind, size.parse())) {
        Some(("b", Ok(1))) => Dtype::Bool,
        Some(("u", Ok(size))) => Dtype::Unsigned(size),
        Some(("i", Ok(size))) => Dtype::Signed(size),
        Some(("f", Ok(size))) => Dtype::Float(size),
        Some(("c", Ok(size @ (8 | 16)))) => return Ok((Dtype::Float(size / 2), true)),
        _ => {
            return Err(invalid!(
                "it holds values of type {code:?}, not real numbers or complex ones of up to 16 bytes"
            ));
        }
    };
    dtype.check().map(|()| (dtype, false))
}

fn damaged(cause: &str) -> Error {
    damaged!("its .npy header is damaged: {cause}")
}

fn records() -> Error {
    invalid!("it holds records, not plain numbers")
}

/// Saves vectors as a `.npy` array of 0 and 1, of type `uint8` and shape `(n, dim)`.
pub fn save_npy(vectors: &Hypervector, path: impl AsRef<Path>) -> Result<()> {
    write_atomically(path.as_ref(), |out| {
        write_header([vectors.len(), vectors.dim()], out)?;
        write_rows(vectors.rows(), out, |row, bytes| spell(row, vectors.dim(), bytes))
    })
}

/// Saves vectors of floats as a `.npy` array of `complex64` or `float32`, of shape `(n, dim)`.
pub fn save_dense_npy<B: Binding>(vectors: &Dense<B>, path: impl AsRef<Path>) -> Result<()> {
    let code = if Dense::<B>::floats(1) == 2 { "<c8" } else { "<f4" };
    write_atomically(path.as_ref(), |out| {
        write_typed_header(code, [vectors.len(), vectors.dim()], out)?;
        out.write_all(bytemuck::cast_slice(vectors.components()))
    })
}

/// Saves residues or sums as a `.npy` array of type `int64` and shape `(n, dim)`.
pub fn save_integers_npy(
    values: impl ExactSizeIterator<Item = i64>,
    dim: usize,
    path: impl AsRef<Path>,
) -> Result<()> {
    let values = crate::runtime::memory::collect(values)?;
    let len = crate::error::count_rows(values.len(), dim.max(1))?;
    write_atomically(path.as_ref(), |out| {
        write_typed_header("<i8", [len, dim], out)?;
        out.write_all(bytemuck::cast_slice(&values))
    })
}

/// Starts an array of `uint8`.
pub(super) fn write_header(shape: [usize; 2], out: &mut dyn Write) -> std::io::Result<()> {
    write_typed_header("|u1", shape, out)
}

/// As in NumPy's own files, the numbers start at byte 128.
fn write_typed_header(
    code: &str,
    [len, dim]: [usize; 2],
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let fields =
        format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({len}, {dim}), }}");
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

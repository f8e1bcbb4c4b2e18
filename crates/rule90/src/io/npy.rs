//! NumPy's `.npy` arrays.

use std::io::Write;
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::array::Layout;
use super::{Array, Contents, write_atomically};

use crate::{Dtype, Hypervector, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too. That of a plain array takes about 100 bytes.
const MAX_HEADER: usize = 10_000;

pub(super) fn open(contents: Contents, path: &Path) -> Result<Array> {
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
    // Python 2 wrote a length as `2L`.
    let mut head = contents[..contents.len().min(12 + length)].to_vec();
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
    let size = kind.size_field() as usize;
    let dtype = match kind.type_char() {
        TypeChar::Bool => Dtype::Bool,
        TypeChar::Uint => Dtype::Unsigned(size),
        TypeChar::Int => Dtype::Signed(size),
        TypeChar::Float => Dtype::Float(size),
        _ => return Err(invalid!("it holds values of type {kind}, not real numbers")),
    };
    let layout = Layout {
        start: head.len() - rest.len(),
        dtype,
        shape: header.shape().iter().map(|&length| length as usize).collect(),
        big_endian: kind.endianness() == Endianness::Big,
        by_columns: header.order() == Order::Fortran,
    };
    Array::new(contents, layout, path)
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

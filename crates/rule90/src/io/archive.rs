//! Files that hold several arrays by name: NumPy's `.npz`, and other programs' safetensors.

use std::io::{Cursor, Read};
use std::path::Path;

use safetensors::{Dtype as Stored, SafeTensors};

use super::array::Layout;
use super::{Array, Contents, npy};
use crate::runtime::memory;
use crate::{Dtype, Result};

pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Deflate cannot shrink anything by more than this.
const BEST_COMPRESSION: u64 = 1032;

/// The place among `names` of the one that is `wanted`, or of the only one.
fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let chosen = match wanted {
        None => (names.len() == 1).then_some(0),
        Some(wanted) => names.iter().position(|&name| name == wanted),
    };
    chosen.ok_or_else(|| {
        let mut some = names.to_vec();
        some.sort_unstable();
        some.truncate(10);
        invalid!(
            "it holds {} arrays, such as {some:?}: name one after a colon, as FILE:NAME",
            names.len()
        )
    })
}

pub(super) fn from_npz(bytes: &[u8], wanted: Option<&str>, path: &Path) -> Result<Array> {
    let damaged = |cause: &dyn std::fmt::Display| invalid!("it is a damaged .npz archive: {cause}");
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(&cause))?;
    let names =
        archive.file_names().collect::<Result<Vec<_>, _>>().map_err(|cause| damaged(&cause))?;
    let names: Vec<_> =
        names.iter().map(|name| name.strip_suffix(".npy").unwrap_or(name)).collect();
    let chosen = choose(&names, wanted)?;
    let member = archive.by_index(chosen).map_err(|cause| damaged(&cause))?;
    let (size, mut unpacked) = (member.size(), Vec::new());
    require!(
        size / BEST_COMPRESSION <= bytes.len() as u64,
        "it is damaged: it claims an array of {size} bytes"
    );
    memory::reserve(&mut unpacked, size as usize + 1)?;
    // Reading to the end is what checks the member's CRC.
    member.take(size + 1).read_to_end(&mut unpacked).map_err(|cause| damaged(&cause))?;
    npy::open(Contents::Read(unpacked), path)
}

pub(super) fn from_safetensors(bytes: &[u8], wanted: Option<&str>, path: &Path) -> Result<Array> {
    let tensors = SafeTensors::deserialize(bytes)
        .map_err(|cause| invalid!("it is damaged: {cause}"))?
        .tensors();
    let names: Vec<_> = tensors.iter().map(|(name, _)| name.as_str()).collect();
    let (_, tensor) = &tensors[choose(&names, wanted)?];
    let size = tensor.dtype().bitsize() / 8;
    let dtype = match tensor.dtype() {
        Stored::BOOL => Dtype::Bool,
        Stored::U8 | Stored::U16 | Stored::U32 | Stored::U64 => Dtype::Unsigned(size),
        Stored::I8 | Stored::I16 | Stored::I32 | Stored::I64 => Dtype::Signed(size),
        Stored::F16 | Stored::F32 | Stored::F64 => Dtype::Float(size),
        Stored::BF16 => Dtype::Float(4),
        other => {
            return Err(invalid!("tensors of type {other} cannot be read: convert it to int8"));
        }
    };
    // A bfloat16 is the upper half of a float32.
    let mut data = memory::zeros(tensor.data().len() / size, dtype.size())?;
    for (wide, number) in data.chunks_exact_mut(dtype.size()).zip(tensor.data().chunks_exact(size))
    {
        wide[dtype.size() - size..].copy_from_slice(number);
    }
    let layout = Layout {
        start: 0,
        dtype,
        shape: tensor.shape().into(),
        big_endian: false,
        by_columns: false,
    };
    Array::new(Contents::Read(data), layout, path)
}

//! Picking one of a file's arrays by name, and reading other programs' safetensors.

use std::path::Path;

use half::{bf16, f16};
use safetensors::Dtype as Stored;

use super::array::Layout;
use super::{Array, Contents, Header};
use crate::runtime::memory;
use crate::{Dtype, Result};

/// The place among `names` of the one that is `wanted`, or of the only one.
pub(super) fn choose(names: &[&str], wanted: Option<&str>) -> Result<usize> {
    let chosen = match wanted {
        None => (names.len() == 1).then_some(0),
        Some(wanted) => names.iter().position(|&name| name == wanted),
    };
    chosen.ok_or_else(|| {
        let (count, mut some) = (names.len(), names.to_vec());
        some.sort_unstable();
        some.truncate(10);
        invalid!("it holds {count} arrays, such as {some:?}: name one after a colon, as FILE:NAME")
    })
}

pub(super) fn from_safetensors(
    file: Contents<'static>,
    header: Header,
    wanted: Option<&str>,
    path: &Path,
) -> Result<Array> {
    let tensors = Vec::from_iter(header.metadata.tensors());
    let names: Vec<_> = tensors.iter().map(|(name, _)| name.as_str()).collect();
    let (_, tensor) = tensors[choose(&names, wanted)?];
    let size = tensor.dtype.bitsize() / 8;
    let dtype = match tensor.dtype {
        Stored::BOOL => Dtype::Bool,
        Stored::U8 | Stored::U16 | Stored::U32 | Stored::U64 => Dtype::Unsigned(size),
        Stored::I8 | Stored::I16 | Stored::I32 | Stored::I64 => Dtype::Signed(size),
        Stored::F16 | Stored::F32 | Stored::F64 => Dtype::Float(size),
        Stored::BF16 | Stored::F8_E5M2 | Stored::F8_E4M3 => Dtype::Float(4),
        kind => return Err(invalid!("tensors of type {kind} cannot be read: convert it to int8")),
    };
    let place = header.place(tensor);
    let bytes = || file.get(place.clone());
    let widened = match tensor.dtype {
        Stored::BF16 => Some(widen(&bytes()?, |bytes| bf16::from_le_bytes(bytes).into())?),
        Stored::F8_E5M2 => Some(widen(&bytes()?, |[byte]| f16::from_le_bytes([0, byte]).into())?),
        Stored::F8_E4M3 => Some(widen(&bytes()?, e4m3)?),
        _ => None,
    };
    let place = widened.as_ref().map_or(place, |wide| 0..wide.len());
    let contents = widened.map_or(file, |wide| Contents::Memory(wide.into()));
    let shape = tensor.shape.clone();
    let layout =
        Layout { place, dtype, shape, complex: false, big_endian: false, by_columns: false };
    Ok(Array::new(contents, layout, path))
}

/// Floats of a type that NumPy lacks, as the bytes of float32.
fn widen<const SIZE: usize>(bytes: &[u8], value: impl Fn([u8; SIZE]) -> f32) -> Result<Vec<u8>> {
    let numbers = bytes.as_chunks().0.iter().map(|&number| value(number).to_le_bytes());
    memory::collect(numbers).map(Vec::into_flattened)
}

/// Its fields fit those of a float16, whose exponent has a bias that is 8 larger.
fn e4m3([byte]: [u8; 1]) -> f32 {
    let (sign, size) = (u16::from(byte & 0x80), u16::from(byte & 0x7f));
    if size == 0x7f { f32::NAN } else { 256.0 * f32::from(f16::from_bits(sign << 8 | size << 7)) }
}

//! Files that hold several arrays by name: NumPy's `.npz`, and other programs' safetensors.

use std::io::Read;
use std::path::Path;

use half::{bf16, f16};
use safetensors::Dtype as Stored;
use zip::{CompressionMethod, ZipArchive};

use super::array::Layout;
use super::{Array, Contents, npy};
use crate::file::Header;
use crate::file::{BLOCK_BYTES, Source};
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

pub(super) fn from_npz(
    file: Contents<'static>,
    wanted: Option<&str>,
    path: &Path,
) -> Result<Array> {
    let damaged = |cause: &dyn std::fmt::Display| invalid!("it is a damaged .npz archive: {cause}");
    let mut archive = ZipArchive::new(file.stream()).map_err(|cause| damaged(&cause))?;
    let names =
        archive.file_names().collect::<Result<Vec<_>, _>>().map_err(|cause| damaged(&cause))?;
    let names: Vec<_> =
        names.iter().map(|name| name.strip_suffix(".npy").unwrap_or(name)).collect();
    let mut member = archive.by_index(choose(&names, wanted)?).map_err(|cause| damaged(&cause))?;
    let size = member.size();
    require!(
        size / BEST_COMPRESSION <= file.size() as u64,
        "it is damaged: it claims an array of {size} bytes"
    );

    // The header comes first, so that nothing is unpacked that would be refused.
    let (size, mut unpacked) = (size as usize, Vec::new());
    let mut start = member.by_ref().take(npy::MAX_START as u64);
    start.read_to_end(&mut unpacked).map_err(|cause| damaged(&cause))?;
    let mut layout = npy::layout(&unpacked, size)?;
    require!(unpacked.len() <= size, "it is damaged: its array is longer than it claims");

    if let (CompressionMethod::Stored, Some(start)) = (member.compression(), member.data_start()) {
        let (start, sum) = (start as usize, member.crc32());
        drop(member);
        drop(archive);
        require!(start.saturating_add(size) <= file.size(), "it is cut short");
        let mut actual = crc32fast::Hasher::new();
        let (end, mut scratch) = (start + size, Vec::new());
        for at in (start..end).step_by(BLOCK_BYTES) {
            actual.update(file.read(at..end.min(at + BLOCK_BYTES), &mut scratch)?);
        }
        require!(
            actual.finalize() == sum,
            "it is damaged: its checksum does not match its contents"
        );
        layout.place = start + layout.place.start..start + size;
        return Ok(Array::new(file, layout, path));
    }
    // Reading past the end is what checks the member's CRC.
    let rest = size + 1 - unpacked.len();
    memory::reserve(&mut unpacked, rest)?;
    member.take(rest as u64).read_to_end(&mut unpacked).map_err(|cause| damaged(&cause))?;
    require!(
        unpacked.len() == size,
        "it is damaged: its array does not have the size that it claims"
    );
    Ok(Array::new(Contents::Memory(unpacked.into()), layout, path))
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
        other => {
            return Err(invalid!("tensors of type {other} cannot be read: convert it to int8"));
        }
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

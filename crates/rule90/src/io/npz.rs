//! NumPy's `.npz` archives: zip files of `.npy` arrays.

use std::io::Read;
use std::path::Path;

use zip::{CompressionMethod, ZipArchive};

use super::{Array, Contents, archive, npy};
use crate::file::{BLOCK_BYTES, Source};
use crate::runtime::memory;
use crate::{Error, Result};

/// Deflate cannot shrink anything by more than this.
const BEST_COMPRESSION: usize = 1032;

fn bad_zip(cause: impl std::fmt::Display) -> Error {
    damaged!("it is a damaged .npz archive: {cause}")
}

pub(super) fn read(file: Contents<'static>, wanted: Option<&str>, path: &Path) -> Result<Array> {
    let mut zip = ZipArchive::new(file.stream()).map_err(bad_zip)?;
    let names = zip.file_names().collect::<Result<Vec<_>, _>>().map_err(bad_zip)?;
    let names = Vec::from_iter(names.iter().map(|name| name.strip_suffix(".npy").unwrap_or(name)));
    let mut member = zip.by_index(archive::choose(&names, wanted)?).map_err(bad_zip)?;
    let (size, mut unpacked) = (usize::try_from(member.size()).map_err(bad_zip)?, Vec::new());
    verify!(size / BEST_COMPRESSION <= file.size(), "it is damaged: it claims {size} bytes");

    // The header comes first, so that nothing is unpacked that would be refused.
    member.by_ref().take(npy::MAX_START as u64).read_to_end(&mut unpacked).map_err(bad_zip)?;
    let mut layout = npy::layout(&unpacked, size)?;
    verify!(unpacked.len() <= size, "it is damaged: its array is longer than it claims");

    if let (CompressionMethod::Stored, Some(start)) = (member.compression(), member.data_start()) {
        let (start, stated) = (start as usize, member.crc32());
        drop(member);
        drop(zip);
        verify!(start.saturating_add(size) <= file.size(), "it is cut short");
        let (end, mut sum, mut scratch) = (start + size, crc32fast::Hasher::new(), Vec::new());
        for at in (start..end).step_by(BLOCK_BYTES) {
            sum.update(file.read(at..end.min(at + BLOCK_BYTES), &mut scratch)?);
        }
        verify!(sum.finalize() == stated, "it is damaged: its checksum does not match");
        layout.place = start + layout.place.start..end;
        return Ok(Array::new(file, layout, path));
    }
    // Reading past the end is what checks the member's CRC.
    let rest = size + 1 - unpacked.len();
    memory::reserve(&mut unpacked, rest)?;
    member.take(rest as u64).read_to_end(&mut unpacked).map_err(bad_zip)?;
    verify!(unpacked.len() == size, "it is damaged: its array is not of the size that it claims");
    Ok(Array::new(Contents::Memory(unpacked.into()), layout, path))
}

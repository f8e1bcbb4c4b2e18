//! Reading a file whole, and replacing one safely.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Read, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;
use rule90_core::Rows;

use crate::{Error, Result};

/// Up to this size, reading a file is quicker than mapping it.
const READ_BYTES: u64 = 1 << 20;
/// Output is gathered in blocks of this size, which stay in the cache.
pub(super) const BLOCK_BYTES: usize = 1 << 18;

/// The bytes of a file, or of a pipe.
#[derive(Debug)]
pub(super) enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Contents {
    #[allow(unsafe_code)]
    pub fn of(path: &Path) -> Result<Self> {
        let (mut size, mut bytes) = (0, Vec::new());
        let mut open = || {
            let mut file = File::open(path)?;
            size = file.metadata()?.len();
            if size > READ_BYTES {
                // SAFETY: the map is only read, as plain bytes, and is dropped once they are copied.
                // Saving replaces a file by renaming, which leaves a map of the old one intact.
                return unsafe { Mmap::map(&file) }.map(Some);
            }
            file.read_to_end(&mut bytes).map(|_| None)
        };
        match open() {
            Ok(map) => Ok(map.map_or(Self::Read(bytes), Self::Mapped)),
            Err(cause) if cause.kind() == ErrorKind::OutOfMemory => {
                Err(Error::OutOfMemory(size.max(2 * bytes.len() as u64).into()))
            }
            Err(cause) => Err(Error::Io { path: path.into(), cause }),
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

/// Writes a file whole or not at all: to a temporary file beside it, which is synced and renamed.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    let replace = || {
        // A link is followed, and a device or pipe is written to, not replaced.
        let (target, old) =
            (path.canonicalize().unwrap_or_else(|_| path.into()), path.metadata().ok());
        let descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|start| path.starts_with(start));
        if descriptor || old.as_ref().is_some_and(|old| !old.is_file()) {
            let mut stream = BufWriter::new(File::options().append(true).open(path)?);
            return write(&mut stream).and_then(|()| stream.flush());
        }
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut temporary = tempfile::Builder::new()
            .prefix(".rule90-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = old {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        let mut stream = BufWriter::new(temporary.as_file_mut());
        write(&mut stream)?;
        stream.into_inner()?.sync_all()?;
        temporary.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|cause| Error::Io { path: path.into(), cause })
}

/// Writes the bytes that `spell` adds to a block for each row.
pub(super) fn write_rows(
    rows: Rows,
    out: &mut dyn Write,
    mut spell: impl FnMut(&[u64], &mut Vec<u8>),
) -> std::io::Result<()> {
    let mut block = Vec::new();
    for row in rows.iter() {
        spell(row, &mut block);
        if block.len() >= BLOCK_BYTES {
            out.write_all(&block)?;
            block.clear();
        }
    }
    out.write_all(&block)
}

//! Reading a file that another program may be rewriting.
//!
//! A file is mapped only on request, since a map of one that gets shorter kills the process.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memmap2::Mmap;

use super::{BLOCK_BYTES, Source};
use crate::runtime::memory;
use crate::{Error, Result};

/// The bytes of a file, or of a pipe. Those of a large file stay there until they are asked for.
#[derive(Debug)]
pub(crate) enum Contents<'a> {
    Memory(Cow<'a, [u8]>),
    Mapped(Mmap),
    Disk(OpenFile),
}

#[derive(Debug)]
pub(crate) struct OpenFile {
    file: File,
    path: PathBuf,
    /// Its size and its time of change when it was opened.
    stamp: (u64, Option<SystemTime>),
}

pub(crate) trait Stream: Read + Seek {}
impl<T: Read + Seek> Stream for T {}

impl Contents<'_> {
    pub fn of(path: &Path) -> Result<Self> {
        let failed = |cause| Error::Io { path: path.into(), cause };
        let mut file = File::open(path).map_err(failed)?;
        let facts = file.metadata().map_err(failed)?;
        if facts.is_file() && facts.len() > 0 {
            let disk = Self::Disk(OpenFile { file, path: path.into(), stamp: stamp(&facts) });
            return Ok(match disk.size() {
                size @ ..=BLOCK_BYTES => Self::Memory(disk.get(0..size)?.into_owned().into()),
                _ => disk,
            });
        }
        let mut bytes = Vec::new();
        match file.read_to_end(&mut bytes) {
            Ok(_) => Ok(Self::Memory(bytes.into())),
            Err(cause) if cause.kind() == ErrorKind::OutOfMemory => {
                Err(Error::OutOfMemory(2 * bytes.len() as u128))
            }
            Err(cause) => Err(failed(cause)),
        }
    }

    /// The same bytes, mapped if they are on disk.
    #[allow(unsafe_code)]
    pub fn mapped(self) -> Result<Self> {
        let Self::Disk(OpenFile { file, path, .. }) = self else { return Ok(self) };
        // SAFETY: whoever asks for a map vouches that the file stays as it is.
        unsafe { Mmap::map(&file) }.map(Self::Mapped).map_err(|cause| Error::Io { path, cause })
    }

    /// All of the bytes if they are in memory, and else their file.
    fn in_memory(&self) -> Result<&[u8], &OpenFile> {
        match self {
            Self::Memory(bytes) => Ok(bytes),
            Self::Mapped(map) => Ok(map),
            Self::Disk(open) => Err(open),
        }
    }

    /// The bytes in `range`, or as many of them as there are.
    pub fn get(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        let range = range.start.min(self.size())..range.end.min(self.size());
        if let Ok(all) = self.in_memory() {
            return Ok(all[range].into());
        }
        let mut bytes = memory::zeros(range.len(), 1)?;
        self.copy(range.start, &mut bytes).map(|()| bytes.into())
    }

    /// Fills `bytes` with those from `start` on.
    pub fn copy(&self, start: usize, bytes: &mut [u8]) -> Result<()> {
        match self.in_memory() {
            Ok(all) => bytes.copy_from_slice(&all[start..][..bytes.len()]),
            Err(open) => open.if_unchanged(read_at(&open.file, start as u64, bytes))?,
        }
        Ok(())
    }

    /// A reader of the bytes, for a library that seeks in them.
    pub fn stream(&self) -> Box<dyn Stream + '_> {
        match self.in_memory() {
            Ok(all) => Box::new(Cursor::new(all)),
            Err(open) => Box::new(&open.file),
        }
    }
}

impl Source for Contents<'_> {
    fn size(&self) -> usize {
        self.in_memory().map_or_else(|open| open.stamp.0 as usize, <[u8]>::len)
    }

    fn read<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if let Ok(all) = self.in_memory() {
            return Ok(&all[range]);
        }
        let bytes = room(scratch, range.len())?;
        self.copy(range.start, bytes)?;
        Ok(bytes)
    }
}

/// The first `size` bytes of `scratch`, which grows if it has to.
pub(crate) fn room(scratch: &mut Vec<u8>, size: usize) -> Result<&mut [u8]> {
    if scratch.len() < size {
        drop(std::mem::take(scratch));
        *scratch = memory::zeros(size, 1)?;
    }
    Ok(&mut scratch[..size])
}

impl OpenFile {
    /// The `outcome` of a read, unless it could have mixed two versions of the file.
    fn if_unchanged(&self, outcome: io::Result<()>) -> Result<()> {
        let checked = self.file.metadata().and_then(|facts| match stamp(&facts) == self.stamp {
            true => outcome,
            false => Err(io::Error::other("it changed while it was being read")),
        });
        checked.map_err(|cause| Error::Io { path: self.path.clone(), cause })
    }
}

fn stamp(facts: &Metadata) -> (u64, Option<SystemTime>) {
    (facts.len(), facts.modified().ok())
}

#[cfg(unix)]
fn read_at(file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

/// Threads share the position in a file, so they take turns.
#[cfg(not(unix))]
fn read_at(mut file: &File, start: u64, bytes: &mut [u8]) -> io::Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    file.seek(io::SeekFrom::Start(start))?;
    file.read_exact(bytes)
}

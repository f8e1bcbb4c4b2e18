//! Files: saved objects, NumPy arrays, lists of names and memory images.

mod archive;
mod array;
pub(crate) mod container;
mod export;
mod npy;
mod objects;
mod phasors;
mod rows;
mod sequence;
mod structures;
mod text;

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

pub use array::Array;
pub use container::FORMAT_VERSION;
pub use export::{Format, Image};
pub use npy::save_npy;
pub use objects::{Object, Save};

use crate::{Error, Growth, Hypervector, Result};

/// What a file holds.
#[derive(Debug)]
pub enum Input {
    /// Something that rule90 saved.
    Saved(Object),
    /// An array of numbers.
    Array(Array),
    /// A text with one name a line.
    Names(Vec<String>),
    /// A text with one row of 0 and 1 a line, bit 0 last, as Verilog's `$readmemb` takes it.
    /// Seeds that rule90 exported come with their growth.
    Rows(Hypervector, Option<Growth>),
}

/// Opens a file that rule90 saved.
pub fn load(path: impl AsRef<Path>) -> Result<Object> {
    let path = path.as_ref();
    Object::from_bytes(&Contents::of(path)?).map_err(|error| error.in_file(path))
}

/// Opens a saved object, an array, rows of 0 and 1 or a list of names, whichever the file holds.
///
/// One of several arrays in a `.npz` or safetensors file is picked as `FILE:NAME`.
pub fn read(path: impl AsRef<Path>) -> Result<Input> {
    let path = path.as_ref();
    let parts = path.to_str().filter(|_| !path.exists()).and_then(|path| path.rsplit_once(':'));
    let (file, member) = parts
        .filter(|(file, _)| Path::new(file).is_file())
        .map_or((path, None), |(file, member)| (Path::new(file), Some(member)));
    let contents = Contents::of(file)?;
    // The ending counts too, so that a damaged file is reported and not taken for a text.
    let ends_in =
        |ending| file.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(ending));
    let input = if contents.starts_with(archive::ZIP_MAGIC) || ends_in("npz") {
        archive::from_npz(&contents, member, path).map(Input::Array)
    } else if container::is_foreign(&contents) && !ends_in("r9") {
        archive::from_safetensors(&contents, member, path).map(Input::Array)
    } else if member.is_some() {
        Err(invalid!("only a .npz file or another program's safetensors has arrays by name"))
    } else if contents.starts_with(npy::MAGIC) {
        npy::open(contents, path).map(Input::Array)
    } else if container::looks_like(&contents) || ends_in("r9") || ends_in("safetensors") {
        Object::from_bytes(&contents).map(Input::Saved)
    } else if ends_in("npy") {
        Err(invalid!("it does not start as a .npy file does"))
    } else if ends_in("memh") || ends_in("coe") {
        Err(invalid!("of the memory images, only memb is read: rows of 0 and 1"))
    } else {
        let text = text::Text::decode(&contents);
        if ends_in("memb") || rows::looks_like(&text) {
            rows::read(&text).map(|rows| Input::Rows(rows, rows::growth(&text)))
        } else {
            text.names().map(Input::Names)
        }
    };
    input.map_err(|error| error.in_file(path))
}

/// The bytes of a file, or of a pipe.
#[derive(Debug)]
enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Contents {
    #[allow(unsafe_code)]
    fn of(path: &Path) -> Result<Self> {
        let open = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            if file.metadata()?.len() > 1 << 20 {
                // SAFETY: the map is only read, as plain bytes, and is dropped once they are copied.
                // Saving replaces a file by renaming, which leaves a map of the old one intact.
                return unsafe { Mmap::map(&file) }.map(Self::Mapped);
            }
            file.read_to_end(&mut bytes).map(|_| Self::Read(bytes))
        };
        open().map_err(|cause| Error::Io { path: path.into(), cause })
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
        let mut stream = BufWriter::with_capacity(1 << 20, temporary.as_file_mut());
        write(&mut stream)?;
        stream.into_inner()?.sync_all()?;
        temporary.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|cause| Error::Io { path: path.into(), cause })
}

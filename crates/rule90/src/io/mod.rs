//! Files: saved objects, NumPy arrays, lists of names and memory images.

mod archive;
mod array;
mod codebook;
pub(crate) mod container;
mod disk;
mod export;
mod npy;
mod objects;
mod phasors;
mod rows;
mod sequence;
mod structures;
mod tensor;
mod text;

use std::path::Path;

pub use array::Array;
pub use container::FORMAT_VERSION;
pub use disk::write_atomically;
pub use export::{Format, Image};
pub use npy::save_npy;
pub use objects::{Object, Save};

use self::container::{Header, Opened};
use self::disk::Contents;
use crate::{Growth, Hypervector, Names, Result};

/// What a file holds.
#[derive(Debug)]
pub enum Input {
    /// Something that rule90 saved.
    Saved(Object),
    /// An array of numbers.
    Array(Array),
    /// A text with one name a line.
    Names(Names),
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
    identify(Contents::of(file)?, file, member, path).map_err(|error| error.in_file(path))
}

/// Reads the `contents` of `file`, which `path` names together with any `member` of it.
fn identify(contents: Contents, file: &Path, member: Option<&str>, path: &Path) -> Result<Input> {
    // The ending counts too, so that a damaged file is reported and not taken for a text.
    let ends_in =
        |ending| file.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(ending));
    if contents.starts_with(archive::ZIP_MAGIC) || ends_in("npz") {
        return archive::from_npz(contents, member, path).map(Input::Array);
    }
    let is_npy = contents.starts_with(npy::MAGIC);
    let has_header = container::looks_like(&contents) || ends_in("r9") || ends_in("safetensors");
    match (has_header && !is_npy).then(|| Header::read(&contents)).transpose()? {
        Some(header) if header.envelope().is_none() && !ends_in("r9") => {
            archive::from_safetensors(contents, header, member, path).map(Input::Array)
        }
        _ if member.is_some() => {
            Err(invalid!("only a .npz file or another program's safetensors has arrays by name"))
        }
        Some(header) => Object::open(Opened::under(header, &contents)?).map(Input::Saved),
        None if is_npy => {
            let layout = npy::layout(&contents, contents.len())?;
            Ok(Input::Array(Array::new(contents, layout, path)))
        }
        None if ends_in("npy") => Err(invalid!("it does not start as a .npy file does")),
        None if ends_in("memh") || ends_in("coe") => {
            Err(invalid!("of the memory images, only memb is read: rows of 0 and 1"))
        }
        None => read_text(&contents, ends_in("memb")),
    }
}

fn read_text(bytes: &[u8], named_as_rows: bool) -> Result<Input> {
    let text = text::Text::decode(bytes)?;
    if named_as_rows || rows::looks_like(&text) {
        Ok(Input::Rows(rows::read(&text)?, rows::growth(&text)))
    } else {
        text.names().map(Input::Names)
    }
}

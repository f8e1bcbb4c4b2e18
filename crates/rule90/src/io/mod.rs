//! Files: saved objects, NumPy arrays, lists of names, rows of digits and memory images.

mod archive;
mod array;
mod export;
mod npy;
#[cfg(feature = "npz")]
mod npz;
mod reading;
mod rows;
mod text;

use std::path::Path;

pub use array::Array;
pub use export::{Format, Image};
pub use npy::{save_dense_npy, save_integers_npy, save_npy};
pub use reading::{BitZero, Lines, Reading};

pub use crate::any::Object;
use crate::file::{self, Contents, Header, Opened, Source};
pub use crate::file::{FORMAT_VERSION, Save, write_atomically};
#[doc(hidden)]
pub use crate::model::file::Shaped;
use crate::{Growth, Hypervector, Names, Result};

/// What a file holds.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// Something that rule90 saved, or the codebook of a text whose rows have ids.
    Saved(Object),
    /// An array of numbers.
    Array(Array),
    /// A text with one name a line.
    Names(Names),
    /// A text with one vector a line, in 0 and 1 or in hex.
    /// Seeds that rule90 exported come with their growth.
    Rows(Hypervector, Option<Growth>),
}

/// Opens a file that rule90 saved.
pub fn load(path: impl AsRef<Path>) -> Result<Object> {
    Ok(Object::load_with_axes(path.as_ref())?.0)
}

/// Reads a saved object, an array, rows of digits or a list of names, whichever the file holds.
/// What happens to the file afterwards does not matter.
///
/// One of several arrays in a `.npz` or safetensors file is picked as `FILE:NAME`. Rows that do not
/// say where bit 0 is are refused: [`open`] takes their order.
pub fn read(path: impl AsRef<Path>) -> Result<Input> {
    match open(path, &Reading::default())? {
        Input::Array(array) => array.in_memory().map(Input::Array),
        other => Ok(other),
    }
}

/// As [`read`], with settings for what the file leaves open.
///
/// A large array stays in its file until it is converted, which saves time and memory. If the file
/// has changed by then, that is an error.
pub fn open(path: impl AsRef<Path>, reading: &Reading) -> Result<Input> {
    let path = path.as_ref();
    let parts = path.to_str().filter(|_| !path.exists()).and_then(|path| path.rsplit_once(':'));
    let (file, member) = parts
        .filter(|(file, _)| Path::new(file).is_file())
        .map_or((path, None), |(file, member)| (Path::new(file), Some(member)));
    identify(file, member, path, reading).map_err(|error| error.in_file(path))
}

/// The lines of a text that are not blank, trimmed as names are, each with its number.
pub fn read_lines(path: impl AsRef<Path>) -> Result<Vec<(String, usize)>> {
    let contents = Contents::of(path.as_ref())?;
    let lines = contents.get(0..contents.size()).and_then(|bytes| text::numbered_lines(&bytes));
    lines.map_err(|error| error.in_file(path.as_ref()))
}

/// Reads `file`, which `path` names together with any `member` of it.
fn identify(file: &Path, member: Option<&str>, path: &Path, reading: &Reading) -> Result<Input> {
    let contents = Contents::of(file)?;
    let contents = if reading.mmap { contents.mapped()? } else { contents };
    let start = contents.get(0..npy::MAX_START)?.into_owned();
    // The ending counts too, so that a damaged file is reported and not taken for a text.
    let ending = file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if start.starts_with(b"PK\x03\x04") || ending == "npz" {
        #[cfg(feature = "npz")]
        return npz::read(contents, member, path).map(Input::Array);
        #[cfg(not(feature = "npz"))]
        return Err(invalid!("it is a .npz archive, and this build lacks the feature \"npz\""));
    }
    let is_npy = start.starts_with(npy::MAGIC);
    let has_header = file::looks_like(&start) || ending == "r9" || ending == "safetensors";
    match (has_header && !is_npy).then(|| Header::read(&contents)).transpose()? {
        Some(header) if header.envelope().is_none() && ending != "r9" => {
            archive::from_safetensors(contents, header, member, path).map(Input::Array)
        }
        _ if member.is_some() => {
            Err(invalid!("only a .npz file or another program's safetensors has arrays by name"))
        }
        Some(header) => Ok(Input::Saved(Object::open(&Opened::under(header, &contents)?)?.0)),
        None if is_npy => {
            let layout = npy::layout(&start, contents.size())?;
            Ok(Input::Array(Array::new(contents, layout, path)))
        }
        None if ending == "npy" => Err(damaged!("it does not start as a .npy file does")),
        None => match rows::Form::of(&contents, &ending, reading.lines)? {
            Some(form) => rows::read(&contents, &form, reading),
            None => text::names(&contents.get(0..contents.size())?).map(Input::Names),
        },
    }
}

//! Reading and writing files, and the container that objects are saved in. Nothing here knows what
//! an object is: each concept saves itself, in its own `file.rs`.

mod bulk;
mod checksum;
mod container;
mod contents;
mod output;
mod source;
mod tensor;

use std::path::Path;

pub use container::{FORMAT_VERSION, Parcel};
pub(crate) use container::{Header, Opened, looks_like};
pub(crate) use contents::{Contents, room};
pub use output::write_atomically;
pub(crate) use output::write_rows;
pub(crate) use source::{BLOCK_BYTES, Source};
pub use tensor::Tensor;

use crate::Result;
use crate::runtime::memory;

/// Objects that can be saved. The same object always gives the same bytes.
pub trait Save {
    /// The file, ready to be written. Python writes it straight into a pickle.
    #[doc(hidden)]
    fn parcel(&self) -> Result<Parcel<'_>>;

    /// Writes one safetensors file. An existing file is replaced only once the new one is whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let parcel = self.parcel()?;
        write_atomically(path.as_ref(), |stream| parcel.write(stream))
    }

    /// The bytes that [`Self::save`] writes.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let (parcel, mut bytes) = (self.parcel()?, Vec::new());
        memory::reserve(&mut bytes, parcel.size())?;
        parcel.write(&mut bytes).expect("memory is reserved");
        Ok(bytes)
    }
}

/// A line or a cell without the blanks around it, visible or not.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    let is_blank =
        |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{200b}' | '\u{1a}');
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim_matches(is_blank),
    }
}

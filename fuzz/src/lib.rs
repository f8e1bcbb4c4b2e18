//! What the fuzz targets share. An error is a fine outcome; a panic, an abort or a hang is not.

mod mutation;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use mutation::mutate_saved;

/// A folder of this process's own.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());
    &FOLDER
}

/// Writes `bytes` to the file `name` in that folder.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

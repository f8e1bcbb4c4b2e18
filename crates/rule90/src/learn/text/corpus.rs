//! Folders of training texts.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// A file or a subfolder, and the label that it stands for.
pub(super) struct Source {
    pub label: String,
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
}

pub(super) fn sources(folder: &Path) -> Result<Vec<Source>> {
    let source = |path: PathBuf| {
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let label = name.unwrap_or_default().to_string_lossy().trim().nfc().collect();
        Ok(Source { label, files: files(&path)?, path })
    };
    let sources = entries(folder)?.into_iter().map(source).collect::<Result<Vec<_>>>()?;
    if sources.is_empty() {
        return Err(invalid!("it is empty: it needs a file or a subfolder a label").in_file(folder));
    }
    Ok(sources)
}

/// The files at or below `path`.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    Ok(entries(path)?.iter().map(|entry| files(entry)).collect::<Result<Vec<_>>>()?.concat())
}

/// What is in a folder, sorted, without what file managers and editors leave there.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect();
    let list: std::io::Result<Vec<PathBuf>> = list();
    let mut paths = list.map_err(|cause| Error::Io { path: folder.into(), cause })?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let litter = matches!(&*name, "thumbs.db" | "desktop.ini" | "__macosx");
        !(litter || name.starts_with('.') || name.ends_with('~'))
    });
    paths.sort_unstable();
    Ok(paths)
}

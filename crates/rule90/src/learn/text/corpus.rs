//! Folders of training texts.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// A file or a subfolder, and the label that it stands for.
pub(super) struct Source {
    pub label: String,
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
}

/// The usual names of the notes that people keep beside their data.
const NOTES: &str = "readme license licence copying copyright notice authors changelog \
                     contributing citation manifest source sources";

/// The labels of a folder. The paths of the notes that were passed over go to `notes`.
pub(super) fn sources(folder: &Path, notes: &mut Vec<PathBuf>) -> Result<Vec<Source>> {
    let paths = contents(folder, notes)?;
    if paths.is_empty() {
        return Err(invalid!("it is empty: it needs a file or a subfolder a label").in_file(folder));
    }
    check_labels(&paths)?;
    let source = |path: PathBuf| {
        let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
        let label = name.unwrap_or_default().to_string_lossy().trim().nfc().collect();
        Ok(Source { label, files: files(&path, notes)?, path })
    };
    paths.into_iter().map(source).collect()
}

/// Refuses a file that may be a stray: one named as a note, or of another kind than most labels.
fn check_labels(paths: &[PathBuf]) -> Result<()> {
    let ending = |path: &PathBuf| path.extension().unwrap_or_default().to_ascii_lowercase();
    let kinds = Vec::from_iter(paths.iter().map(|path| (!path.is_dir()).then(|| ending(path))));
    // If one kind has the majority, it is the median.
    let mut sorted = Vec::from_iter(&kinds);
    let usual = *sorted.select_nth_unstable(kinds.len() / 2).1;
    let has_usual = 2 * kinds.iter().filter(|&kind| kind == usual).count() > kinds.len();
    for (path, kind) in paths.iter().zip(&kinds) {
        let cause = match kind {
            Some(_) if note_named(&stem(path).to_lowercase()).is_some() => {
                "it is named as notes are"
            }
            Some(ending) if has_usual && kind != usual && ending != "txt" => {
                "it is another kind of file than the rest"
            }
            _ => continue,
        };
        let advice = "move it away, or if it is a label, into a subfolder of that name";
        return Err(invalid!("{cause}: {advice}").in_file(path));
    }
    Ok(())
}

/// The files at or below `path`.
fn files(path: &Path, notes: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let below = contents(path, notes)?.into_iter().map(|entry| files(&entry, notes));
    Ok(below.collect::<Result<Vec<_>>>()?.concat())
}

/// What is in a folder, but for the notes that stand out from the rest: a README, and any other
/// whose name is in capitals where the rest are not.
fn contents(folder: &Path, notes: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let topic = |path: &Path| {
        let stem = stem(path).to_lowercase();
        let word = stem.split(|each: char| !each.is_alphabetic()).next()?;
        note_named(word).filter(|_| !path.is_dir())
    };
    let in_capitals = |path: &Path| {
        let name = stem(path);
        let name = name.split('.').next().unwrap_or_default();
        name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
    };
    let mut paths = entries(folder)?;
    let rest = Vec::from_iter(paths.iter().filter(|path| topic(path).is_none()));
    let capitals_tell = !rest.iter().all(|path| in_capitals(path));
    // Where READMEs are most of a folder, they are its texts.
    let readmes = paths.iter().filter(|path| topic(path) == Some("readme")).count();
    let few_readmes = readmes <= rest.len();
    let is_plain =
        |path: &Path| stem(path).split('.').next().is_some_and(|name| name.len() == "readme".len());
    notes.extend(paths.extract_if(.., |path| match topic(path) {
        Some("readme") => few_readmes && (is_plain(path) || in_capitals(path)),
        Some(_) => capitals_tell && in_capitals(path),
        None => false,
    }));
    Ok(paths)
}

fn note_named(word: &str) -> Option<&'static str> {
    NOTES.split(' ').find(|&note| note == word)
}

fn stem(path: &Path) -> Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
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

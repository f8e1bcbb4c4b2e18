//! Writing a file whole or not at all.

mod signals;
mod unnamed;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rule90_core::Rows;
use tempfile::NamedTempFile;

use crate::file::BLOCK_BYTES;
use crate::{Error, Result};

/// Writes a file whole or not at all: to a temporary file beside it, which is synced and renamed.
/// A failure or an interruption leaves the old file, and nothing else.
///
/// A link is followed, even to a file that is not there yet. A device or a pipe is written to.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || match file_to_replace(path)? {
        Some(target) => replace(&target, unnamed::create(folder_of(&target)), write),
        None => fill(&File::options().append(true).open(path)?, write),
    };
    attempt().map_err(|cause| {
        cause.downcast().unwrap_or_else(|cause| Error::Io { path: path.into(), cause })
    })
}

/// Where the links from `path` end, unless that is a device, a pipe or an open descriptor.
fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    match path.metadata() {
        Ok(old) if !old.is_file() => return Ok(None),
        // That includes links which go round in a circle.
        Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
        _ => {}
    }
    let mut target = path.to_path_buf();
    while !["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|at| target.starts_with(at))
    {
        let Ok(next) = target.read_link() else { return Ok(Some(target)) };
        target = folder_of(&target).join(next);
    }
    Ok(None)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces `target` by way of an `unnamed` file if there is one, and else of a hidden one.
fn replace(
    target: &Path,
    unnamed: Option<File>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let complete = |file: &File| {
        if let Ok(old) = target.metadata() {
            file.set_permissions(old.permissions())?;
        }
        fill(file, write)?;
        file.sync_all().and_then(|()| check_interruption())
    };
    // The hidden name is gone again before a signal can end the process.
    match unnamed {
        Some(file) => {
            complete(&file)?;
            let _delay = signals::Delay::new();
            hidden_beside(target, |path| unnamed::link(&file, path))?.persist(target)?;
        }
        None => {
            let _delay = signals::Delay::new();
            let hidden = hidden_beside(target, |path| File::create_new(path))?;
            complete(hidden.as_file())?;
            hidden.persist(target).map_err(|failure| failure.error)?;
        }
    }
    Ok(())
}

/// Has `make` put a file beside `target`, which is removed again unless it is renamed.
fn hidden_beside<F>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".rule90-").make_in(folder_of(target), make)
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut stream = BufWriter::new(Interruptible(file));
    write(&mut stream).and_then(|()| stream.flush())
}

/// A file that stops taking bytes on Ctrl-C.
struct Interruptible<'a>(&'a File);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        /// This much is written within milliseconds.
        const MOST_BYTES: usize = 8 << 20;
        check_interruption()?;
        self.0.write(&bytes[..bytes.len().min(MOST_BYTES)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn check_interruption() -> io::Result<()> {
    let outcome =
        if signals::are_pending() { Err(Error::Interrupted) } else { crate::checkpoint() };
    outcome.map_err(io::Error::other)
}

/// Writes the bytes that `spell` adds to a block for each row.
pub(crate) fn write_rows(
    rows: Rows,
    out: &mut dyn Write,
    mut spell: impl FnMut(&[u64], &mut Vec<u8>),
) -> io::Result<()> {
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    /// The test starts itself again, to be the process that is ended.
    #[test]
    fn a_signal_leaves_no_hidden_file_where_files_need_a_name() {
        if let Some(target) = std::env::var_os("RULE90_TEST_TARGET") {
            let _ = replace(Path::new(&target), None, |out| {
                Command::new("sh").args(["-c", "kill -TERM $PPID"]).status()?;
                loop {
                    out.write_all(b"new")?;
                }
            });
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("file");
        replace(&target, None, |out| out.write_all(b"old")).unwrap();
        let mut again = Command::new(std::env::current_exe().unwrap());
        let ended = again.arg("leaves_no_hidden_file").env("RULE90_TEST_TARGET", &target).output();
        assert_eq!(ended.unwrap().status.signal(), Some(libc::SIGTERM));
        assert_eq!(std::fs::read(target).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

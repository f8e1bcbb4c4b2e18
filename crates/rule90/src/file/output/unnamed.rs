//! Linux's files without a name. They vanish with their process, however that ends.

use std::fs::File;
use std::io;
use std::path::Path;

cfg_select! {
    target_os = "linux" => {
        use std::os::fd::AsRawFd;
        use std::os::unix::fs::OpenOptionsExt;

        use rustix::fs::{AtFlags, CWD, fstatfs, linkat};

        /// A new one in `folder`, if its file system has them.
        pub fn create(folder: &Path) -> Option<File> {
            let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder).ok()?;
            Path::new(&address(&file)).exists().then_some(file)
        }

        /// Gives `file` the name `path`.
        pub fn link(file: &File, path: &Path) -> io::Result<()> {
            linkat(CWD, address(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?;
            // Btrfs does not sync a file until it has a name.
            let is_btrfs = fstatfs(file)?.f_type as u32 == libc::BTRFS_SUPER_MAGIC as u32;
            if is_btrfs { file.sync_all() } else { Ok(()) }
        }

        fn address(file: &File) -> String {
            format!("/proc/self/fd/{}", file.as_raw_fd())
        }
    }
    _ => {
        pub fn create(_: &Path) -> Option<File> {
            None
        }

        pub fn link(_: &File, _: &Path) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
